"""A theorem and its proof as a LaTeX article. The body can be pasted into any paper that loads amsthm."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import count

from sosproof.claims.describe import describe
from sosproof.export.claims import Claim, Comparison
from sosproof.export.formulas import ATOM, PRODUCT, content, filled, number, written
from sosproof.kernel.polynomial import Fact, Poly
from sosproof.kernel.refutation import Cases, Identity, Lemma, Refutation, Scale, Substitute, Theorem
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem
from sosproof.prover.display import Summand, fresh_names, solved_for
from sosproof.prover.outline import outline

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath,amssymb,amsthm}
\newtheorem{theorem}{Theorem}
\begin{document}
"""
_RELATIONS = {">=": r"\ge", "<=": r"\le", "!=": r"\ne", ">": ">", "<": "<", "=": "="}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi"
_GREEK += " chi psi omega"
_SPECIAL = {"<=": r"$\le$", ">=": r"$\ge$", "<": "$<$", ">": "$>$", "|": "$|$", "^": r"\^{}", "%": r"\%"}
_INLINE = 60  # characters of a fact that is written out wherever it is used


def _greek(text: str) -> str | None:
    if len(text) == 1:
        text = (
            unicodedata.name(text, "").removeprefix("GREEK SMALL LETTER ").lower().replace("lamda", "lambda")
        )
    return f"\\{text}" if text in _GREEK.split() else None


def _character(match: re.Match[str]) -> str:
    text = match[0]
    if text in _SPECIAL:
        return _SPECIAL[text]
    if " " < text <= "~":
        return rf"\texttt{{\char{ord(text)}}}"
    return f"${_greek(text)}$" if _greek(text) else f"U+{ord(text):04X}"


def escaped(text: str) -> str:
    """Any text, as ASCII that runs no command but ours."""
    return re.sub(r"[<>]=|[^A-Za-z0-9 ,.:;=+*/()'-]", _character, text)


def _symbol(name: str) -> str:
    match = re.fullmatch(r"([^\W\d_]+)_?([0-9]*)", name)
    if match and (letter := match[1] if re.fullmatch("[A-Za-z]", match[1]) else _greek(match[1])):
        return f"{letter}_{{{match[2]}}}" if match[2] else letter
    return rf"\text{{\textit{{{escaped(name)}}}}}"


def _symbols(names: Sequence[str]) -> list[str]:
    """Two variables such as x1 and x_1 must not look alike."""
    symbols = list(map(_symbol, names))
    return symbols if len(set(symbols)) == len(symbols) else [rf"\text{{{escaped(name)}}}" for name in names]


def _display(mathematics: str) -> str:
    """TeX breaks only inline formulas into lines."""
    if len(mathematics) <= 130:
        return rf"\[ {mathematics} \]"
    return rf"\begin{{flushleft}} $\displaystyle {mathematics}$ \end{{flushleft}}"


class _Prose:
    """A refutation in paragraphs. A long fact gets a name when it is first cited."""

    def __init__(self, names: Sequence[str], taken: Sequence[str] = ()) -> None:
        self._taken, self._symbols, self._labels = [*taken, *names], _symbols(names), count(1)

    def _polynomial(self, polynomial: Poly, level: int = 0) -> str:
        return filled(written(polynomial).at(level).latex, self._symbols)

    def fact(self, fact: Fact) -> str:
        return f"${self._polynomial(fact.polynomial)} {_RELATIONS[fact.relation]} 0$"

    def _summand(self, term: Summand, cited: dict[int, str]) -> str:
        factors = [cited[k] for k in term.facts]
        if term.root is None:
            return " ".join([self._polynomial(term.weight, PRODUCT), *factors])
        weight, root = term.weight * content(term.root) ** 2, term.root / content(term.root)
        if not root.is_constant():
            factors.insert(0, f"{self._polynomial(root, ATOM)}^2")
        return " ".join([number(weight, root.context()).latex] * (weight != 1 or not factors) + factors)

    def _identity(self, step: Identity) -> list[str]:
        (left, terms), facts = solved_for(step), step.system.facts
        used = sorted({k for term in terms for k in term.facts})
        cited, notes = {k: self._polynomial(facts[k].polynomial, ATOM) for k in used}, []
        for k in (k for k in used if len(cited[k]) > _INLINE):
            cited[k] = rf"\mathsf{{g}}_{{{next(self._labels)}}}"
            notes.append(f"Write ${cited[k]} = {self._polynomial(facts[k].polynomial)}$.")
        right = " + ".join(self._summand(term, cited) for term in terms) or "0"
        head = self._polynomial(left)
        if len(step.strict_facts) > 1 or any(facts[k].relation == "!=" for k in step.strict_facts):
            strict = [facts[k] for k in step.strict_facts]
            head = "-" + " ".join(
                self._polynomial(f.polynomial, ATOM) + "^2" * (f.relation == "!=") for f in strict
            )
        closing = "The left side is negative, but no term on the right is: a contradiction."
        return [*notes, "Expanding both sides shows that", _display(f"{head} = {right}."), closing]

    def claim(self, proof: Refutation, place: str) -> list[str]:
        """The proof of the fact whose negation comes last in its system."""
        return [f"Suppose that {self.fact(proof.system.facts[-1])}.", *self.refutation(proof, place)]

    def _parts(self, title: str, parts: Sequence[tuple[Fact, Refutation]], place: str) -> list[str]:
        lines = []
        for k, (fact, proof) in enumerate(parts, 1):
            lines += [
                "",
                rf"\emph{{{title} {place}{k}:}} {self.fact(fact)}.",
                *self.claim(proof, f"{place}{k}."),
            ]
        return lines

    def refutation(self, step: Refutation, place: str = "") -> list[str]:
        """`place` is the number of the enclosing step, such as "2.1."."""
        match step:
            case Identity():
                return self._identity(step)
            case Lemma():
                last = f"{place}{len(step.steps) + 1}"
                closing = ["", rf"\emph{{Step {last}:}} we conclude from these steps."]
                return [
                    *self._parts("Step", step.steps, place),
                    *closing,
                    *self.refutation(step.then, f"{last}."),
                ]
            case Cases():
                lines = []
                for k, (sign, proof) in enumerate(((r"\ge", step.nonnegative), ("<", step.negative)), 1):
                    lines += ["", rf"\emph{{Case {place}{k}:}} ${self._polynomial(step.on)} {sign} 0$."]
                    lines += self.refutation(proof, f"{place}{k}.")
                return lines
            case Theorem():
                system = step.proof.system
                inner = _Prose(fresh_names(system.ring.nvars(), self._taken), self._taken)
                facts, label = ", ".join(map(inner.fact, system.facts)), len(system.theorems) + 1
                opening = [
                    "",
                    rf"\emph{{Claim {label}:}} no real point has {facts}.",
                    "Suppose that one has.",
                ]
                proof_lines = inner.refutation(step.proof, f"{place}1.")
                closing = [f"That proves Claim {label}.", ""]
                return [*opening, *proof_lines, *closing, *self.refutation(step.then, f"{place}2.")]
            case Substitute():
                needed = [(proof.system.facts[-1].negation(), proof) for proof in step.proofs]
                parts = [(fact, proof) for fact, proof in needed if fact not in step.system.facts]
                point = ", ".join(map(self._polynomial, step.values))
                opening = [
                    f"The point $({point})$ contradicts Claim {step.theorem + 1}, as it meets its conditions."
                ]
                return [*opening, *self._parts("Condition", parts, place)]
            case Scale():
                scaled = ", ".join(self._symbols[j] for j in step.variables)
                unit = self._polynomial(step.system.facts[step.fact].polynomial)
                opening = [
                    f"All that we know is homogeneous in ${scaled}$, so we may assume that ${unit} = 1$."
                ]
                return [*opening, *self.refutation(step.proof, place)]


def _problem(finding: Finding) -> tuple[list[str], list[str]]:
    claim = Claim(finding.statement)
    symbols, prose = _symbols(claim.problem.variables), _Prose(claim.problem.variables)

    def sentence(comparison: Comparison) -> str:
        return filled(
            f"{comparison.left.latex} {_RELATIONS[comparison.relation]} {comparison.right.latex}", symbols
        )

    divisors = [Comparison(divisor, "!=", number(0, claim.ring)) for divisor in claim.nonzero]
    given = ", ".join(f"${sentence(c)}$" for c in [*(stated.comparison for stated in claim.given), *divisors])
    subject = f"real ${', '.join(symbols)}$" if symbols else "points"
    goals = [_display(sentence(goal.comparison)) for goal in claim.goals]
    false = finding.status == "disproved"
    statement = [
        f"{'It is false that, for' if false else 'For'} all {subject}{f' with {given}' * bool(given)},",
        *goals,
    ]
    if not goals:
        statement = [f"There are {'' if false else 'no '}{subject}{f' with {given}' * bool(given)}."]
    if false:
        values = zip(symbols, finding.witness or [], strict=True)
        point = ", ".join(f"${symbol} = {number(x, claim.ring).latex}$" for symbol, x in values)
        return statement, [f"Evaluate at {point}." if point else "Evaluate."]
    if not goals:
        return statement, ["Suppose that there are.", *prose.refutation(finding.steps[0])]
    proof = ["We clear denominators, multiplying an inequality by their squares."] * bool(divisors)
    for k, step in enumerate(finding.steps, 1):
        proof += ["", rf"\emph{{Part {k}.}}"] * (len(goals) > 1) + prose.claim(
            step, f"{k}." * (len(goals) > 1)
        )
    return statement, proof


def _slabs(statement: AntiConcentration) -> list[str]:
    table, slab = statement.table, statement.slab
    n, d = table.size, len(table.names)
    opening = (
        rf"Let $x_1, \dots, x_{{{n}}} \in \mathbb{{Q}}^{{{d}}}$ be the rows of the table with the columns "
    )
    opening += ", ".join(rf"\textit{{{escaped(name)}}}" for name in table.names) + "."
    if isinstance(slab, Fit):
        target, kind = slab.target + 1, "affine" if slab.intercept else "linear"
        every = rf"For every {kind} function $\ell$ that does not depend on coordinate {target},"
        inside = rf"|\ell(x_i) - x_{{i,{target}}}| \le {slab.tolerance}"
    else:
        centre = {"mean": "their mean", "any": "their mean", "origin": "0"}.get(str(slab.center))
        centre = centre or f"$({', '.join(map(str, slab.center))})$"
        if isinstance(slab.covariance, str):
            matrix = rf"\frac{{1}}{{{n}}} \sum_i (x_i - m)(x_i - m)^T" if slab.covariance == "data" else "I"
        else:
            matrix = "(" + "; ".join(", ".join(map(str, row)) for row in slab.covariance.tolist()) + ")"
        shift = slab.center == "any"
        every = rf"Let $m$ be {centre}, and $C = {matrix}$. For every real $v \ne 0${' and $t$' * shift},"
        offset = r"(\langle x_i, v \rangle - t)" if shift else r"\langle x_i - m, v \rangle"
        inside = rf"{offset}^2 \le ({slab.delta})^2 \, v^T C v" + rf" + ({slab.phi}) \|v\|^2" * (
            slab.phi != 0
        )
    return [opening, every, _display(rf"\#\{{ i : {inside} \}} \le {statement.at_most}.")]


def _paragraphs(lines: Sequence[str]) -> list[str]:
    return [rf"{escaped(line.strip())} \par" for line in lines]


def article(finding: Finding, digest: str) -> str:
    if isinstance(finding.statement, Problem):
        statement, proof = _problem(finding)
    else:
        plain = not isinstance(finding.statement, AntiConcentration) or finding.status != "proved"
        statement = _paragraphs(describe(finding).split("\n")) if plain else _slabs(finding.statement)
        proof = [
            "By a computation in exact arithmetic, whose certificate has the SHA-256 digest",
            rf"\begin{{center}} \footnotesize \texttt{{{digest}}}. \end{{center}}",
            *_paragraphs([line for step in finding.steps for line in outline(step, False)]),
        ]
    lines = [r"\begin{theorem}", *statement, r"\end{theorem}", "", r"\begin{proof}", *proof, r"\end{proof}"]
    body = "\n".join(
        textwrap.fill(line, 110, break_long_words=False, break_on_hyphens=False) for line in lines
    )
    header = f"% Written by sosproof from the certificate with SHA-256 {digest}"
    return f"{header}\n{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"
