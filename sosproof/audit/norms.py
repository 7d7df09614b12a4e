"""Squared coefficient norms of the multipliers in checked identities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from operator import mul
from typing import Any

from flint import fmpq

from sosproof.audit.bits import EQUATIONS, FREE, TIMES
from sosproof.kernel.polynomial import Poly
from sosproof.kernel.refutation import Identity, System
from sosproof.kernel.squares import Squares
from sosproof.runtime.squares import stored_squares


@dataclass(frozen=True)
class Norm:
    """A family's highest degree and largest squared norm. That of Σ p² is Σ‖p‖², its Gram matrix's trace."""

    degree: int
    squared: fmpq


def squared_norm(polynomial: Poly) -> fmpq:
    coefficients = polynomial.coeffs()
    return sum(map(mul, coefficients, coefficients, strict=True), fmpq(0))


def trace(squares: Squares) -> fmpq:
    monomials = {monomial for element in squares.basis for monomial in element}
    if squares.dominant or len(monomials) < len(squares.basis) or any(len(e) != 1 for e in squares.basis):
        return sum((weight * squared_norm(q) for weight, q in stored_squares(squares)), fmpq(0))
    by_weight = defaultdict(list)
    for weight, row in zip(squares.weights, squares.rows, strict=True):
        by_weight[weight].append(row + [0] * (len(squares.basis) - len(row)))
    scales = [scale * scale for element in squares.basis for scale in element.values()]
    return sum(
        (
            weight * scale * sum(map(mul, column, column, strict=True))
            for weight, rows in by_weight.items()
            for scale, column in zip(scales, zip(*rows, strict=True), strict=True)
        ),
        fmpq(0),
    )


def sums_of(identity: Identity) -> dict[tuple[int, ...], Norm]:
    """The sum of squares on each product of facts. The derived squares belong to the empty product."""
    remainder = identity.remainder
    derived = [
        *(Norm(2 * max(sum(a), sum(b)), w * (1 + ratio * ratio)) for w, a, ratio, b in remainder.binomials),
        *(Norm(2 * sum(monomial), w) for w, monomial in remainder.monomials),
    ]
    parts: dict[tuple[int, ...], list[Norm]] = defaultdict(list, {(): derived})
    for facts, squares in identity.sums:
        parts[tuple(sorted(facts))].append(Norm(int(squares.value.total_degree()), trace(squares)))
    return {
        facts: Norm(max((n.degree for n in norms), default=0), sum((n.squared for n in norms), fmpq(0)))
        for facts, norms in parts.items()
    }


def multiples_of(identity: Identity) -> dict[int, Norm]:
    summed: dict[int, Poly] = {}
    for fact, by in identity.multiples:
        summed[fact] = by + summed.get(fact, 0)
    return {fact: Norm(int(by.total_degree()), squared_norm(by)) for fact, by in summed.items()}


def largest(norms: Iterable[Norm], factor: Any = 1) -> Norm:
    listed = [Norm(0, fmpq(0)), *norms]
    return Norm(max(norm.degree for norm in listed), max(norm.squared for norm in listed) * factor)


def identities(record: Any) -> Iterator[Identity]:
    """Every identity within a record of any rule, or a list of them."""
    if isinstance(record, Identity):
        yield record
    elif isinstance(record, list | tuple):
        for item in record:
            yield from identities(item)
    elif is_dataclass(record) and not isinstance(record, System | Squares):
        yield from identities(list(vars(record).values()))


def raw_norms(steps: list[Any]) -> dict[str, Norm]:
    """Over all the identities of a proof, as they are written."""
    families: dict[str, list[Norm]] = defaultdict(list)
    for identity in identities(steps):
        for facts, norm in sums_of(identity).items():
            families[TIMES if facts else FREE].append(norm)
        families[EQUATIONS] += multiples_of(identity).values()
    return {family: largest(norms) for family, norms in families.items() if norms}
