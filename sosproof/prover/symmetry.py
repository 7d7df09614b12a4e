"""Permutations of the variables that keep a case. A symmetric program needs one equation for each orbit of
monomials and one block for each orbit of blocks; summing its solution over the group gives the identity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.prover.cases import Case, integral, value_at
from sosproof.prover.proofs import Known
from sosproof.sos.gram import SquareSum, as_squares
from sosproof.sos.monomials import packed, unpacked

_ALL_PERMUTATIONS = 6
_MOST_VARIABLES = 12


@dataclass(frozen=True)
class Permutation:
    """Puts variable `images[j]` for variable j, which turns each fact into a multiple of `facts[fact]`."""

    images: tuple[int, ...]
    facts: dict[Known, Known]

    def of(self, polynomial: Poly) -> Poly:
        return _permuted(polynomial, self.images)

    def of_monomial(self, exponents: Exponents) -> Exponents:
        moved = [0] * len(exponents)
        for image, power in zip(self.images, exponents, strict=True):
            moved[image] = power
        return tuple(moved)


def _permuted(polynomial: Poly, images: Sequence[int]) -> Poly:
    context = polynomial.context()
    return polynomial.compose(*map(context.gen, images))


def _candidates(variables: list[int]) -> Iterator[Sequence[int]]:
    if len(variables) <= _ALL_PERMUTATIONS:
        yield from permutations(variables)
    else:
        for order in (variables, variables[::-1]):
            yield from (order[k:] + order[:k] for k in range(len(order)))


def symmetries(case: Case) -> list[Permutation]:
    """The group that keeps the target and permutes the other constraints, with the identity first."""
    if len(case.variables) > _MOST_VARIABLES:
        return []

    def key(polynomial: Poly, relation: str) -> tuple[str, str]:
        flipped = relation == "=" and polynomial.leading_coefficient() < 0
        return str(integral(-polynomial if flipped else polynomial)), relation

    hypotheses = [known for known in case.constraints if known is not case.target]
    named = {key(known.polynomial, known.relation): known for known in hypotheses}
    target = case.ring.constant(0) if case.target is None else case.target.polynomial
    probe = [fmpq(3**j + j * j + 1) for j in range(case.ring.nvars())]
    value, group = value_at(target, probe), []
    for order in _candidates(case.variables):
        moved = dict(zip(case.variables, order, strict=True))
        images = tuple(moved.get(j, j) for j in range(len(probe)))
        if value_at(target, [probe[j] for j in images]) != value or _permuted(target, images) != target:
            continue
        facts = {case.target: case.target} if case.target else {}
        for known in hypotheses:
            if (image := named.get(key(_permuted(known.polynomial, images), known.relation))) is None:
                break
            facts[known] = image
        else:
            group.append(Permutation(images, facts))
    return group


class Orbits:
    """Sends each packed monomial to one member of its orbit."""

    def __init__(self, group: Sequence[Permutation]) -> None:
        self._group, self._chosen = group, dict[int, int]()

    def __call__(self, key: int) -> int:
        if key not in self._chosen:
            monomial = unpacked(key, len(self._group[0].images))
            self._chosen.update((packed(each.of_monomial(monomial)), key) for each in self._group)
        return self._chosen[key]


def _summed(squares: SquareSum, stabiliser: Sequence[Permutation]) -> SquareSum | None:
    """Σ of the images of `squares`, with no more squares than their span has dimensions."""
    if len(stabiliser) == 1:
        return squares
    own = dict.fromkeys(monomial for element in squares.basis for monomial in element.monoms())
    monomials = list(dict.fromkeys(each.of_monomial(m) for each in stabiliser for m in own))
    places = {monomial: k for k, monomial in enumerate(monomials)}
    numerators, denominator = squares.gram_on(places).numer_denom()
    gram = np.array([int(entry) for entry in numerators.entries()], dtype=object).reshape(len(places), -1)
    orders = ([places[each.of_monomial(monomial)] for monomial in monomials] for each in stabiliser)
    total = fmpq_mat(sum(gram[np.ix_(order, order)] for order in orders).tolist()) / denominator  # type: ignore[union-attr]
    echelon, rank = total.rref()
    rows, context = echelon.tolist()[:rank], squares.basis[0].context()
    pivots = [row.index(1) for row in rows]
    basis = [context.from_dict({m: c for m, c in zip(monomials, row, strict=True) if c}) for row in rows]
    return as_squares(basis, fmpq_mat([[total[i, j] for j in pivots] for i in pivots]))


def spread(
    facts: Sequence[Known], squares: SquareSum, group: Sequence[Permutation]
) -> list[tuple[list[Known], SquareSum]] | None:
    """The sum over the group of squares · Π facts, as a few sums of squares. The facts count as levelled."""
    span = {monomial for element in squares.basis for monomial in element.monoms()}
    keeping = [each for each in group if sorted(map(id, facts)) == sorted(id(each.facts[k]) for k in facts)]
    images = {frozenset(map(each.of_monomial, span)) for each in keeping}
    apart = len(frozenset().union(*images)) == len(images) * len(span)
    stabiliser = [each for each in keeping if not apart or set(map(each.of_monomial, span)) == span]
    if (summed := _summed(squares, stabiliser)) is None:
        return None
    found, covered = [], set[tuple[int, ...]]()
    for each in group:
        if each.images not in covered:
            covered.update(tuple(each.images[j] for j in inner.images) for inner in stabiliser)
            basis = [each.of(element) for element in summed.basis]
            found.append(
                (
                    [each.facts[k] for k in facts],
                    SquareSum(basis, summed.weights, summed.rows, summed.dominant),
                )
            )
    return found


def spread_multiples(
    multiples: Sequence[tuple[Known, Poly]], group: Sequence[Permutation]
) -> list[tuple[Known, Poly]]:
    total: defaultdict[Known, Poly] = defaultdict(int)
    for equation, by in multiples:
        for each in group:
            image = each.facts[equation]
            total[image] += each.of(by * equation.polynomial) / image.polynomial
    return list(total.items())
