"""The search for the `symmetric` rule, at a cost that does not depend on the dimension.

With u_i = v_i², every form here is symmetric of degree t in u ≥ 0. It has one coefficient for each
partition of t, that of the sum S over distinct coordinates, and is nonnegative if they all are. An SDP picks
sums of squares that lower the largest coefficient. Whatever their rounding leaves is read off exactly.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import comb, isqrt
from time import monotonic
from typing import Any

import numpy as np
from flint import fmpq
from scipy import sparse

from sosproof.concentration.whitening import unlimited
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.polynomial import Poly, ring
from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.moment_rules import DistinctSums, Target, symmetric_forms
from sosproof.runtime.encoding import Json
from sosproof.sos import solvers, steps
from sosproof.sos.conic import ConicProblem, Floats, pack
from sosproof.sos.gram import combination
from sosproof.theory.bounds import Bound, from_float, rounded_up

type Partition = tuple[int, ...]

HIGHEST_DEGREE = 40
_BITS = 48


def partitions(total: int, largest: int | None = None) -> list[Partition]:
    if total <= 0:
        return [()] if total == 0 else []
    firsts = range(min(total, largest or total), 0, -1)
    return [(first, *rest) for first in firsts for rest in partitions(total - first, first)]


def _sorted(*parts: int) -> Partition:
    return tuple(sorted(parts, reverse=True))


@cache
def _in_distinct_sums(product: Partition) -> Counter[Partition]:
    """∏ Σ_i u_i^a, as a combination of the S: a new index is apart from the others, or meets one."""
    if not product:
        return Counter({(): 1})
    first, result = product[0], Counter[Partition]()
    for parts, count in _in_distinct_sums(product[1:]).items():
        result[_sorted(*parts, first)] += count
        for j, part in enumerate(parts):
            result[_sorted(*parts[:j], part + first, *parts[j + 1 :])] += count
    return result


def _coefficients(form: Poly) -> dict[Partition, fmpq]:
    """On the S, of a polynomial in the even power sums."""
    result: dict[Partition, fmpq] = {}
    for exponents, c in form.terms():
        product = _sorted(*(j for j, repeats in enumerate(exponents[1::2], 1) for _ in range(repeats)))
        for parts, count in _in_distinct_sums(product).items():
            result[parts] = result.get(parts, 0) + c * count
    return result


@dataclass(frozen=True)
class Sum:
    """Σ weight · polynomial² over distinct coordinates, times the dense condition if `conditional`."""

    indices: int
    squares: list[tuple[fmpq, Poly]]
    conditional: bool = False


@dataclass(frozen=True)
class _Family:
    """Squares of combinations of t₁^a·∏ power sums of degree `half`, times u₂^`other` if that is not 0."""

    half: int
    other: int
    conditional: bool

    @property
    def basis(self) -> list[tuple[int, Partition]]:
        return [
            (a, rest)
            for a in range(self.half % 2, self.half + 1, 2)
            for rest in partitions((self.half - a) // 2)
        ]


class SymmetricSearch:
    def __init__(self, law: Law, degree: int, dense: fmpq | None) -> None:
        self.dimension, self._half, self._dense = law.dimension, degree // 2, dense
        self.forms = symmetric_forms(law, degree, unlimited())
        self._ring = self.forms[2].context()
        self._norm = self._ring.gen(1)
        self._variance = self.forms[2].coeffs()[0]
        degrees = [
            max(column, 0)
            for column in map(max, zip(*(f.degrees() for f in self.forms.values()), strict=True))
        ]
        self.is_even = not any(degrees[::2])
        self.is_spherical = self.is_even and not any(degrees[3:])
        if self.is_even and not self.is_spherical and degree > HIGHEST_DEGREE:
            raise LimitExceeded(f"degree {degree} is past the limit of {HIGHEST_DEGREE} for this law")

    def flat_moments(self, support: int) -> list[fmpq]:
        """E z^k along the direction with this many equal entries."""
        point = [fmpq(0) if j % 2 == 0 else fmpq(support) ** -(j // 2) for j in range(self._ring.nvars())]
        return [form(*point) / self._variance ** (k // 2) for k, form in self.forms.items()]

    def _monomial(self, indices: int, power_sums: Partition, coordinates: Sequence[int]) -> Poly:
        exponents = [0] * self._ring.nvars()
        for j in power_sums:
            exponents[2 * j - 1] += 1
        return ring(len(exponents) + indices).term(1, (*exponents, *coordinates))

    def _positive(self, weights: dict[Partition, fmpq], conditional: bool = False) -> list[Sum]:
        """Σ weight·S. With more parts than coordinates S is 0, and one more index changes its sign."""
        by_length: dict[int, list[tuple[fmpq, Poly]]] = {}
        for parts, weight in weights.items():
            if weight < 0:
                parts, weight = (*parts, 0), weight / (self.dimension - len(parts))
            if weight != 0:
                by_length.setdefault(len(parts), []).append((weight, self._monomial(len(parts), (), parts)))
        return [Sum(indices, squares, conditional) for indices, squares in by_length.items()]

    def _rule(
        self, target: Target, sums: Sequence[Sum], extra: Sequence[tuple[list[int], Json]] = ()
    ) -> Json:
        first = 1 + (self._dense is not None) + target.unit
        used = [([1] * item.conditional + [first + k], steps.constant(1)) for k, item in enumerate(sums)]
        stored = [{"indices": item.indices, "squares": steps.squares(item.squares)} for item in sums]
        return {"rule": "symmetric", "sums": stored, "proof": steps.identity([0], [*used, *extra])}

    def _finish(
        self, target: Target, sums: list[Sum], moments: list[fmpq], stated: fmpq | None = None
    ) -> Bound:
        """The least bound that these sums leave, or the one `stated`, if it is above that."""
        facts = target.symmetric_system(self.forms, unlimited()).facts
        distinct, form = DistinctSums(self._ring, self.dimension, unlimited()), facts[0].polynomial
        for item in sums:
            value = distinct.of(sum(weight * root**2 for weight, root in item.squares))
            form += value * facts[1].polynomial if item.conditional else value
        found, unit = _coefficients(form), _coefficients(self.forms[2] ** self._half)
        least = max(
            found.get(parts, 0) / size for parts, size in unit.items() if len(parts) <= self.dimension
        )
        bound = _tidy(least) if stated is None or stated < least else stated
        left = {parts: bound * size - found.get(parts, 0) for parts, size in unit.items()}
        return Bound(bound, self._rule(target, [*sums, *self._positive(left)]), moments)

    def _spherical(self, target: Target, stated: fmpq | None = None) -> Bound:
        form = target.symmetric_system(self.forms, unlimited()).facts[0].polynomial
        value = sum(form.coeffs(), fmpq(0)) / self._variance**self._half
        bound = _tidy(value) if stated is None else stated
        spare = (bound - value) * self._variance**self._half
        root = self._monomial(1, (1,) * (self._half // 2), [self._half % 2])
        sums = [Sum(1, [(spare / (1 if self._half % 2 else self.dimension), root)])]
        return Bound(bound, self._rule(target, sums), self.flat_moments(1))

    def _times_dense(self, weight: fmpq) -> list[Sum]:
        """weight · (the dense condition) · ‖v‖^(2t − 4)."""
        sizes = _coefficients(self._norm ** (self._half - 2))
        return self._positive({parts: weight * size for parts, size in sizes.items()}, True)

    def lemma(self, target: Target) -> Bound:
        """The constants of Lemmas 4.2 to 4.5, for a target that is ±E z^2k."""
        k, sign = self._half, target.coefficients[-1]
        if self.is_spherical and k < 2:
            return self._spherical(target)
        unit, found = _coefficients(self.forms[2] ** k), _coefficients(self.forms[2 * k])
        ratios = {parts: found.get(parts, 0) / size for parts, size in unit.items()}
        spread = ratios.pop((1,) * k)
        slope = comb(k, 2) * (spread if sign < 0 else max(max(ratios.values()) - spread, fmpq(0)))
        stated = sign * spread + slope * self._dense
        if target.projection.error(2) != 0:  # make room for the enclosure
            stated = rounded_up(stated + fmpq(1, 10**12))
        return self._finish(target, self._times_dense(slope * self._variance**k), [], stated)

    def _quartic_sums(self, target: Target) -> list[Sum]:
        """At degree 4 the form is linear in Σv⁴, so its greatest value is at one end of that range."""
        slope = target.coefficients[4] * self.forms[4][(0, 0, 0, 1)]
        if slope < 0:
            deviation = self._monomial(1, (), [2]) - self._monomial(1, (1,), [0]) / self.dimension
            return [Sum(1, [(-slope, deviation)])]
        return self._times_dense(slope) if self._dense is not None and self._dense < 1 else []

    @cached_property
    def _partitions(self) -> list[Partition]:
        return partitions(self._half)

    @cached_property
    def _conversion(self) -> Floats:
        """Products of power sums (rows) on the S that are not 0 (columns), each relative to ‖v‖^2t."""
        unit, kept = (
            _in_distinct_sums((1,) * self._half),
            [p for p in self._partitions if len(p) <= self.dimension],
        )
        return np.array([[_in_distinct_sums(row)[p] / unit[p] for p in kept] for row in self._partitions])

    def _vector(self, form: Poly) -> Floats:
        found, unit = _coefficients(form), _coefficients(self.forms[2] ** self._half)
        kept = (parts for parts in self._partitions if len(parts) <= self.dimension)
        return np.array([float(found.get(parts, 0) / unit[parts]) for parts in kept])

    @cached_property
    def _families(self) -> list[_Family]:
        """Markov and Lukács's form of a polynomial in u₁ that is nonnegative up to Σu, or to √Σu²."""
        shapes = [(0, 0, False), (1, 1, False), (2, 2, False)]
        shapes += [(2, 0, True), (3, 1, True)] if self._dense is not None else []
        return [
            _Family(self._half - less, other, dense) for less, other, dense in shapes if self._half > less
        ]

    def _scale(self, power: int) -> int:
        """What divides a basis element, since a sum of 1 over the coordinates is d."""
        return isqrt(self.dimension) if power == 0 else 1

    def _family_columns(self, family: _Family) -> Floats:
        rows, basis = dict(zip(self._partitions, self._conversion, strict=True)), family.basis

        def vector(*factors: int) -> Any:
            product = _sorted(*filter(None, factors))
            if not family.conditional:
                return rows[product] * (self.dimension if 0 in factors else 1)
            times_dense = float(self._dense or 0) * rows[_sorted(*product, 1, 1)] - rows[_sorted(*product, 2)]
            return times_dense * (self.dimension if 0 in factors else 1)

        def entry(power: int, rest: Partition) -> Any:
            if not family.other:
                return vector(power, *rest)
            return vector(power, family.other, *rest) - vector(power + family.other, *rest)

        grid = [
            [entry((a + b) // 2, p + q) / self._scale(a) / self._scale(b) for b, q in basis] for a, p in basis
        ]
        return pack(np.array(grid).transpose(2, 0, 1))

    def _family_sum(self, family: _Family, gram: Floats, unit: fmpq) -> Sum:
        indices, others = (2, [family.other]) if family.other else (1, [])
        basis = [self._monomial(indices, rest, [a, *others]) / self._scale(a) for a, rest in family.basis]
        values, vectors = np.linalg.eigh(gram)
        factor = np.ldexp(vectors * np.sqrt(np.maximum(values, 0)), _BITS // 2 + 12).T[values > 1e-13]
        roots = [combination([round(entry) for entry in row], basis) for row in factor.tolist()]
        return Sum(indices, [(unit / 2 ** (_BITS + 24), root) for root in roots], family.conditional)

    def _solve(self, target: Target, solver: str | None, deadline: float) -> tuple[list[Sum], list[fmpq]]:
        facts, unit = target.symmetric_system(self.forms, unlimited()).facts, self._variance**self._half
        form = self._vector(facts[0].polynomial)
        size = 2.0 ** round(np.log2(max(np.median(np.abs(form)), 1e-3)))
        shapes = partitions(self._half - 2) if self._dense is not None else []
        shapes = [parts for parts in shapes if len(parts) <= self.dimension]
        distinct, counts = (
            DistinctSums(self._ring, self.dimension, unlimited()),
            _in_distinct_sums((1,) * (self._half - 2)),
        )
        conditions = [
            self._vector(
                distinct.monomial([2 * a for a in parts]) * facts[1].polynomial * unit * counts[parts]
            )
            for parts in shapes
        ]
        columns = [
            -np.ones(len(form)),
            *conditions,
            np.eye(len(form)),
            *map(self._family_columns, self._families),
        ]
        matrix = np.column_stack(columns)
        cost, sides = np.eye(1, matrix.shape[1])[0], tuple(len(family.basis) for family in self._families)
        problem = ConicProblem(
            sparse.csr_matrix(matrix), -form / size, cost, 1, len(shapes) + len(form), sides
        )
        found = solvers.solve(problem, solver or "interior", 1e-10, deadline - monotonic())

        unit *= from_float(size)
        weights = {
            p: from_float(max(x, 0)) * unit * counts[p] for p, x in zip(shapes, found.x[1:], strict=False)
        }
        grams = zip(self._families, problem.matrices(found.x), strict=True)
        sums = [*self._positive(weights, True), *(self._family_sum(*pair, unit) for pair in grams)]
        dual = [from_float(share) for share in np.maximum(-found.y, 0)]
        return [item for item in sums if item.squares], self._dual_moments(dual)

    def _dual_moments(self, dual: list[fmpq]) -> list[fmpq]:
        kept, unit = (
            [p for p in self._partitions if len(p) <= self.dimension],
            _coefficients(self.forms[2] ** self._half),
        )
        moments = []
        for k, form in self.forms.items():
            found = _coefficients(form * self.forms[2] ** (self._half - k // 2))
            moments.append(sum(y * found.get(p, 0) / unit[p] for p, y in zip(kept, dual, strict=True)))
        return [moment / moments[0] for moment in moments] if moments[0] > 0 else []

    def bounds(self, target: Target, solver: str | None, deadline: float, _enough: float) -> Iterator[Bound]:
        if self.is_spherical:
            yield self._spherical(target)
        elif self._half == 2:
            yield self._finish(target, self._quartic_sums(target), [])
        else:
            sums, moments = self._solve(target, solver, deadline)
            yield min((self._finish(target, s, moments) for s in ([], sums)), key=lambda bound: bound.value)


def _tidy(value: fmpq) -> fmpq:
    """A bound that is exact if that is short."""
    return value if value.height_bits() <= 64 else rounded_up(value)
