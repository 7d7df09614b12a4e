"""The counting and moment rules of a checked proof, as text for people."""

from collections.abc import Sequence
from typing import Any

from sosproof.kernel.counting import Cells, Partition, Program, Rebase, Trivial
from sosproof.kernel.majorant import Majorant
from sosproof.kernel.refutation import Refutation
from sosproof.kernel.statements.mass import BoxProof
from sosproof.kernel.statements.moment_rules import Direct, Symmetric
from sosproof.prover.display import Printer, identities, indented, summands
from sosproof.runtime.text import decimal_text

_MOST_PARTS = 8
_SHORT = 1_500  # characters of a refutation that is worth printing in an outline


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{k + 1}" for k in range(count)]


def _refutation(title: str, proof: Refutation, names: Sequence[str], full: bool) -> list[str]:
    """The proof itself if it is short, and else its size."""
    sums = [squares for identity, _ in identities(proof) for _, squares in identity.sums]
    if full or sum(len(squares.basis) for squares in sums) <= 12:
        lines = Printer(names, full).refutation(proof)
        if full or sum(map(len, lines)) <= _SHORT:
            return [f"{title}:", *indented(lines)]
    terms = sum(len(summands(identity)) for identity, _ in identities(proof))
    degree = max((int(squares.value.total_degree()) for squares in sums), default=0)
    return [f"{title}: {terms:,} terms, with sums of squares of degree up to {degree} (--full prints them)."]


def _parts(rules: Sequence[Any], full: bool) -> list[str]:
    shown = rules if full else rules[:_MOST_PARTS]
    lines = [line for rule in shown for line in outline(rule, full)]
    return indented(lines + [f"... ({len(rules) - len(shown):,} more)"] * (len(shown) < len(rules)))


def _majorant(rule: Majorant, full: bool) -> list[str]:
    bound = decimal_text(rule.bound, 7, "ROUND_CEILING")
    lines = [
        f"Majorant of degree {rule.degree}: for a unit v, p(<x,v>/U) is >= 1 in the slab and >= 0 outside.",
        f"Its sum over the points is at most {bound}, so at most {rule.count:,} points are in the slab.",
    ]
    for group in rule.groups if full else rule.groups[:_MOST_PARTS]:
        terms = [f"{decimal_text(c)}*z^{m[0]}".removesuffix("*z^0") for m, c in group.p.terms()][::-1]
        rounded = " + ".join(terms).replace("+ -", "- ")
        text = f"= {Printer(['z'], full).polynomial(group.p)}" if full else f"is about {rounded}"
        lines.append(f"  For |x|^2 <= {group.radius}, U = {group.unit} and p(z) {text}")
    lines += [f"  ... ({len(rule.groups) - _MOST_PARTS} more groups)"] * (
        not full and len(rule.groups) > _MOST_PARTS
    )
    return lines + _refutation(
        "The bound on the sum", rule.proof, _names("v", rule.proof.system.ring.nvars()), full
    )


def outline(rule: Any, full: bool) -> list[str]:
    match rule:
        case Trivial():
            return [f"{rule.count:,} points count in full."]
        case Partition():
            title = f"The points fall into {len(rule.parts)} groups, whose counts add up to {rule.count:,}:"
            return [title, *_parts(rule.parts, full)]
        case Rebase():
            title = "Whiten the points and round them to integers. The slab widens to cover the rounding"
            return _refutation(title, rule.margin, _names("u", rule.matrix.nrows()), full) + outline(
                rule.proof, full
            )
        case Program():
            size = rule.proof.system.ring.nvars() - len(rule.points.numerators)
            names = _names("v", size) + _names("w", len(rule.points.numerators))
            title = (
                f"With w_i = 1 for the points in the slab of v, the sum of the w_i is at most {rule.bound}"
            )
            return _refutation(title, rule.proof, names, full)
        case Majorant():
            return _majorant(rule, full)
        case Cells():
            leaves = sum(int.from_bytes(tree.packed).bit_count() + 1 for tree in rule.trees) + len(rule.rules)
            title = (
                f"Split the directions into {leaves:,} boxes. In each, a slab holds at most {rule.count:,}."
            )
            return [title, *_parts([inner for _, inner in rule.rules], full)]
        case BoxProof():
            text = Printer(["z"], full).polynomial(rule.polynomial)
            return [
                f"With z the standardised projection, let P = {text}.",
                *_refutation("P is nowhere negative", rule.nonnegative, ["z"], full),
                *_refutation("P is at least 1 in the slab", rule.covering, ["z"], full),
                "So the slab's mass is at most the mean of P.",
                *outline(rule.mean, full),
            ]
        case Direct():
            title = "The moments are forms in the direction" + (
                "" if rule.matrix is None else ", after whitening"
            )
            return _refutation(title, rule.proof, _names("u", rule.proof.system.ring.nvars()), full)
        case Symmetric():
            title = "The moments are polynomials in the direction's power sums p1, p2, ..."
            title += f", which meet {len(rule.sums)} inequalities that are sums of squares" * bool(rule.sums)
            return _refutation(title, rule.proof, _names("p", rule.proof.system.ring.nvars()), full)
    raise TypeError(f"no outline for a {type(rule).__name__}")
