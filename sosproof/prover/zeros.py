"""Facial reduction from equality cases.

Along a line that stays within the hypotheses no term of an identity is negative, so none can vanish more
slowly than the goal does. So each square, with some of its derivatives, vanishes at the line's foot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from math import gcd, lcm

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly

from sosproof.kernel.polynomial import Exponents, Poly, ring
from sosproof.prover.cases import Case, Point, constant_term, value_at
from sosproof.prover.proofs import Known
from sosproof.sos.gram import content

_NEVER = 1_000  # the order of a polynomial that is 0 along the whole line
_MOST_POINTS = 40
_MOST_DIRECTED = 14
_MOST_VARIABLES = 12  # beyond this, only the values at a zero are used


def _order(polynomial: Poly) -> tuple[int, fmpq]:
    """The lowest power of a polynomial in one variable, and its coefficient."""
    last = len(polynomial) - 1
    return (
        (int(polynomial.monomial(last)[0]), polynomial.coefficient(last)) if polynomial else (_NEVER, fmpq(0))
    )


@dataclass
class Line:
    """foot + t · direction for small t > 0. `orders` says how fast each fact vanishes along it."""

    foot: Point
    direction: Sequence[fmpq]
    orders: dict[Known, int]
    _series: dict[Exponents, fmpq_poly] = field(default_factory=dict)

    def series(self, monomial: Exponents) -> fmpq_poly:
        if monomial not in self._series:
            found = fmpq_poly([1])
            for j in compress(count(), monomial):
                found *= fmpq_poly([self.foot[j], self.direction[j]]) ** monomial[j]
            self._series[monomial] = found
        return self._series[monomial]

    @cached_property
    def _values(self) -> list[Poly]:
        t = ring(1).gen(0)
        return [a + t * d for a, d in zip(self.foot, self.direction, strict=True)]

    def along(self, polynomial: Poly) -> tuple[int, fmpq]:
        return _order(polynomial.compose(*self._values))


class Zeros:
    """Rational points at which a case's target is 0 and its hypotheses hold, if only weakly."""

    def __init__(self, case: Case) -> None:
        self._case, self._random = case, np.random.default_rng(0)
        self.points: list[Point] = []
        self.lines: list[Line] = []
        self._waiting: list[tuple[Point, list[Known]]] = []

    def add(self, candidates: Iterable[Point]) -> bool:
        """Keep those that are new zeros. Returns whether there was one."""
        case, before = self._case, len(self.points)
        for point in candidates:
            if case.homogeneous:
                unit = content(point)
                point = [value / unit for value in point]
            if (
                len(self.points) >= _MOST_POINTS
                or point in self.points
                or (case.homogeneous and not any(point))
            ):
                continue
            if case.target is None or value_at(case.target.polynomial, point):
                continue
            values = {known: value_at(known.polynomial, point) for known in case.constraints}
            if all(value == 0 if k.relation == "=" else value >= 0 for k, value in values.items()):
                self.points.append(point)
                orders = {known: _NEVER * (value == 0) for known, value in values.items()}
                self.lines.append(Line(point, [fmpq(0)] * len(point), orders))
                if len(self.points) <= _MOST_DIRECTED and len(case.variables) <= _MOST_VARIABLES:
                    self._waiting.append((point, [k for k in case.hypotheses if values.get(k) == 0]))
        return len(self.points) > before

    def cost(self) -> float:
        """Estimated seconds for the lines that the next conditions will need."""
        size = len(self._case.variables)
        return sum(1e-4 * size**2 * (1 + len(active)) for _, active in self._waiting)

    def _lines(self, point: Point, active: list[Known], target: Known) -> list[Line]:
        """The lines from `point` that tell more than the point alone."""
        lines = []
        for direction in self._directions(point, active, target):
            line = Line(point, direction, dict.fromkeys(self._case.constraints, 0))
            order, sign = line.along(target.polynomial)
            if order < (2 if active else 3) or sign > 0:
                continue
            line.orders[target] = order
            for known in active:
                line.orders[known], sign = line.along(known.polynomial)
                if sign < 0 or (sign and known.relation == "="):
                    break
            else:
                lines.append(line)
        return lines

    def _directions(self, point: Point, active: list[Known], target: Known) -> list[list[fmpq]]:
        """Directions in which the target is flat, within each face of the hypotheses that are tight."""
        variables, size = self._case.variables, len(point)

        def gradient(polynomial: Poly) -> list[fmpq]:
            return [value_at(polynomial.derivative(j), point) for j in variables]

        slope = gradient(target.polynomial)
        hessian = [gradient(target.polynomial.derivative(j)) for j in variables]
        normals = [(known.is_inequality, gradient(known.polynomial)) for known in active]
        walls = [normal for is_wall, normal in normals if is_wall]
        fixed = [slope, *(normal for is_wall, normal in normals if not is_wall)]
        fixed += [[point[j] for j in variables]] * (self._case.homogeneous and not walls)
        faces = [
            walls,
            *([w for w in walls if w is not open_] for open_ in walls),
            *([[]] * (len(walls) > 1)),
        ]
        found: dict[tuple[fmpq, ...], None] = {}
        for face in faces:
            space = _kernel([*fixed, *face])
            restricted = (fmpq_mat(space) * fmpq_mat(hessian)).tolist() if space else []
            flat = _kernel([*fixed, *face, *restricted])
            for span in (flat, space) if walls and len(flat) < len(space) else (flat,):
                mixed = self._random.integers(1, 6, (len(span) + 1) * len(span) * (len(span) > 1))
                mixtures = fmpq_mat(len(mixed) // len(span), len(span), mixed.tolist()) if span else None
                for vector in [*span, *((mixtures * fmpq_mat(span)).tolist() if span else ())]:
                    leaning = sum(a * b for wall in walls for a, b in zip(wall, vector, strict=True))
                    found[tuple(-v if leaning < 0 else v for v in vector)] = None
        directions = []
        for vector in found:
            placed = dict(zip(variables, vector, strict=True))
            directions.append([placed.get(j, fmpq(0)) for j in range(size)])
        return directions

    def exclude(self, term: Poly) -> bool:
        """Whether a term of an identity would be positive at one of the zeros."""
        return any(value_at(term, point) for point in self.points)

    def conditions(
        self, basis: Sequence[Exponents], facts: Sequence[Known], multiplier: Poly
    ) -> list[list[int]]:
        """Independent integer vectors that every square beside `facts` is orthogonal to.

        The identity has `multiplier` times the target in it, or None for an unknown multiplier.
        """
        target, rows = self._case.target, []
        if target is None or target in facts:
            return []
        while self._waiting:
            self.lines += self._lines(*self._waiting.pop(), target)
        for line in self.lines:
            order, own = line.orders[target], sum(line.orders[known] for known in facts)
            if own >= _NEVER:
                continue
            if not any(line.direction):
                order = 1
            elif multiplier is not None and not constant_term(multiplier):
                order += line.along(multiplier)[0]
            if (needed := (min(order, 2 * max(map(sum, basis)) + own + 1) - own + 1) // 2) > 0:
                series = [line.series(monomial) for monomial in basis]
                rows += [[each[k] for each in series] for k in range(needed)]
        return _independent(rows)


def _kernel(rows: list[list[fmpq]]) -> list[list[fmpq]]:
    columns, nullity = fmpq_mat(rows).numer_denom()[0].nullspace()
    vectors = [list(map(fmpq, vector)) for vector in columns.transpose().tolist()[:nullity]]
    return [[entry / unit for entry in vector] for vector in vectors for unit in [content(vector)]]


def _independent(rows: list[list[fmpq]]) -> list[list[int]]:
    """A basis of the rows' span in echelon form, scaled to integers."""
    if not rows:
        return []
    echelon, rank = fmpq_mat(rows).rref()
    found = []
    for row in echelon.tolist()[:rank]:
        common = lcm(*(int(entry.q) for entry in row))
        integers = [int(entry * common) for entry in row]
        divisor = gcd(*integers)
        found.append([entry // divisor for entry in integers])
    return found
