"""Rational points: simple ones from a grid, and exact ones near a numerical one."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from operator import getitem

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.polynomial import Poly
from sosproof.prover.cases import Case, Point, holds, leveller, value_at, variables_of
from sosproof.prover.landscape import Descent, Landscape
from sosproof.prover.proofs import Known
from sosproof.sos.conic import Floats
from sosproof.sos.gram import magnitude, power_of_two

_INTEGERS = [fmpq(k) for k in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6)]
_SIMPLE = [*_INTEGERS[:5], fmpq(1, 2), fmpq(-1, 2), *_INTEGERS[5:7], fmpq(1, 3), fmpq(2, 3), *_INTEGERS[7:9]]
_GRID_POINTS = 2_500
_GRID_WORK = 1e6
_TINY = fmpq(10) ** -20
_LARGEST = fmpq(10) ** 100


def as_float(number: fmpq) -> float:
    return float(max(-_LARGEST, min(number, _LARGEST)))


def rational(value: float, denominator: int) -> fmpq:
    return fmpq(*Fraction(value).limit_denominator(denominator).as_integer_ratio())


class Terrain:
    """The set where a case's hypotheses hold, with a function on it to minimise.

    By default that is the goal, so that a negative value is a counterexample.
    """

    def __init__(self, case: Case, seed: int, numerator: Poly = None, denominator: Poly = None) -> None:
        self.case, self._random = case, np.random.default_rng(seed)
        one = case.ring.constant(1)
        self._on_sphere = numerator is None and case.homogeneous
        if numerator is None:
            numerator = 0 * one if case.target is None else -case.target.polynomial
        self._objective = numerator, one if denominator is None else denominator
        self._constraints = [*case.equations, *case.inequalities]
        polynomials = [*self._objective, *(known.polynomial for known in case.facts)]
        self.variables = sorted({j for polynomial in polynomials for j in variables_of(polynomial)})

    @cached_property
    def _landscape(self) -> Landscape:
        sphere = [sum(self.case.ring.gen(j) ** 2 for j in self.variables) - 1] if self._on_sphere else []
        return Landscape(
            [*self._objective, *(k.polynomial for k in self._constraints), *sphere], self.variables
        )

    def point(self, values: Sequence[fmpq]) -> Point:
        point = [fmpq(0)] * self.case.ring.nvars()
        for j, value in zip(self.variables, values, strict=True):
            point[j] = value
        return point

    def _choices(self, j: int) -> list[fmpq]:
        lower, upper = ([side[j][0]] if j in side else [] for side in self.case.bounds)
        middle = [(a + b) / 2 for a in lower for b in upper]
        simple = _INTEGERS if self._on_sphere else _SIMPLE
        values = [*lower, *upper, *middle, *simple, *(a + 1 for a in lower), *(b - 1 for b in upper)]
        return [v for v in dict.fromkeys(values) if all(v >= a for a in lower) and all(v <= b for b in upper)]

    @cached_property
    def grid(self) -> list[tuple[float, float, Point]]:
        """Simple points that nearly meet the hypotheses. Each comes after its value and its error."""
        if not self.variables:
            return [(0.0, 0.0, self.point([]))]
        choices = [self._choices(j) or [fmpq(0)] for j in self.variables]
        size, landscape = len(choices), self._landscape
        most = int(max(min(_GRID_POINTS, _GRID_WORK / (landscape.terms + size)), 20))
        width = min(int(most ** (1 / size) + 1e-9), 13)
        ranks = np.zeros((1, size), int)
        if width > 1:
            ranks = np.indices([min(width, len(values)) for values in choices]).reshape(size, -1).T
        even = np.repeat(np.arange(13), size).reshape(13, size)
        chance = self._random.integers(0, 3, (most * (width < 3), size))
        ranks = np.vstack([ranks[np.argsort(ranks.max(axis=1), kind="stable")], even, chance])
        ranks %= [len(values) for values in choices]
        table = np.array([[as_float(values[k % len(values)]) for k in range(18)] for values in choices])
        floats = table[np.arange(size), ranks]
        with np.errstate(all="ignore"):
            values, noise = landscape.values(floats), landscape.noise(floats)
            sides = values[:, 2 : 2 + len(self._constraints)].copy()
            sides[:, : len(self.case.equations)] = -np.abs(sides[:, : len(self.case.equations)])
            usable = (sides >= -noise[:, 2 : 2 + len(self._constraints)]).all(axis=1) & (values[:, 1] != 0)
            objective, error = values[:, 0] / values[:, 1], noise[:, 0] / np.abs(values[:, 1])
        level = np.where(np.abs(objective) <= error, 0, objective)
        order = np.flatnonzero(usable)[np.argsort(level[usable], kind="stable")]
        inside = np.flatnonzero(usable & (sides[:, len(self.case.equations) :] > 0).all(axis=1))
        if len(order) and level[order[0]] < 0:  # the simplest of those that are low
            inside = np.concatenate([np.flatnonzero(usable & (level < 0))[:20], inside])
        picked = np.concatenate([inside[:30], order[:150]])
        distinct = {tuple(ranks[k].tolist()): k for k in picked.tolist()}
        return [
            (objective[k], error[k], self.point(list(map(getitem, choices, rank, strict=True))))
            for rank, k in distinct.items()
        ]

    def simple_zeros(self) -> Iterator[Point]:
        return (point for value, error, point in self.grid if abs(value) <= error)

    def near_zeros(self, minima: Sequence[tuple[float, float, Floats]]) -> Iterator[Point]:
        """Points with short coordinates near those of `minima` whose value is about 0."""
        for value, size, x in minima[:16]:
            if abs(value) < 1e-6 * size + 1e-12:
                yield from (point for point in self.roundings(x) if max(v.q for v in point) < 1000)

    def far_points(self) -> Iterator[Point]:
        """Points whose coordinates are powers of one large number, where doubles see nothing."""
        count = len(self.variables)
        patterns = product((0, 1, -1, 2, -2)[: 5 if count <= 3 else 3], repeat=count)
        for powers in islice(patterns, 1, 130 if count <= 8 else 1):
            for signs in islice(product((1, -1), repeat=count), 8):
                for base in (fmpq(1000), fmpq(10) ** 20):
                    yield self.point([sign * base**power for sign, power in zip(signs, powers, strict=True)])

    def effort(self, starts: int) -> float:
        """Estimated seconds for `minima`."""
        size, terms = len(self.variables), self._landscape.terms
        return 0.02 + starts * (
            2e-5 * size**2 + 1e-8 * size**3 + 3e-6 * terms + 1e-8 * size**2 * len(self._constraints)
        )

    def starts(self, count: int, spread: float = 0.5) -> Floats:
        shape = count, len(self.variables)
        points = self._random.normal(size=shape) * np.exp(spread * self._random.normal(size=shape))
        points *= np.exp(spread * self._random.normal(size=(count, 1)))
        lower, upper = self.case.bounds
        for k, j in enumerate(self.variables):
            if j in lower and j in upper:
                low, high = as_float(lower[j][0]), as_float(upper[j][0])
                points[:, k] = low + (high - low) * self._random.random(count)
            elif j in lower or j in upper:
                bound = as_float((lower if j in lower else upper)[j][0])
                points[:, k] = bound + np.abs(points[:, k]) * (1 if j in lower else -1) * max(
                    abs(bound) / 8, 1
                )
        return points / np.linalg.norm(points, axis=1, keepdims=True) if self._on_sphere else points

    def floats(self, point: Point) -> Floats:
        return np.array([as_float(point[j]) for j in self.variables])

    def minima(self, starts: Floats) -> list[tuple[float, float, Floats]]:
        """Local minima, the best first. Each comes after its value and the size of the terms in that."""
        if not self.variables:
            return []
        equations = [known.relation == "=" for known in self._constraints] + [True] * self._on_sphere
        descent = Descent(self._landscape, equations, starts)
        descent.run(*((8, 8) if equations else (1, 80)))
        with np.errstate(all="ignore"):
            return [(v, 1e14 * self._landscape.noise(x[None])[0, 0], x) for v, x in descent.ranked()]

    def scale_of_values(self) -> fmpq:
        """What a value of `grid` or `minima` must be multiplied by to give the true one."""
        return self._landscape.units[1] / self._landscape.units[0]

    def roundings(self, x: Floats) -> Iterator[Point]:
        """Ever nearer points with short coordinates, on the equations if that is easy."""
        if self._on_sphere:
            x = x / np.abs(x).max()
        bounds = [[side[j][0] for side in self.case.bounds if j in side] for j in self.variables]
        previous = None
        for denominator in (1, 4, 12, 100, 10**3, 10**4, 10**6, 10**9):
            values = [
                next((b for b in ends if abs(as_float(b) - value) < 1e-7), None)
                or rational(value, denominator)
                for value, ends in zip(x.tolist(), bounds, strict=True)
            ]
            if values != previous:
                yield self.on_equations(self.point(previous := values))

    def approximations(self, x: Floats) -> Iterator[Point]:
        """The roundings, then points that are pushed inside the inequalities by ever smaller margins."""
        yield from self.roundings(x)
        for bits in (12, 32, 72):
            yield self.on_equations(self._settled(x, bits))

    def _settled(self, x: Floats, bits: int) -> Point:
        """Newton steps in exact arithmetic, towards equations that hold and inequalities with a margin."""
        landscape, count, margin = self._landscape, len(self._constraints), power_of_two(-bits)
        grids = [
            power_of_two(min(magnitude(fmpq(*v.as_integer_ratio()) or margin), 0) - bits - 12) for v in x
        ]
        values, held = [fmpq(*v.as_integer_ratio()) for v in x.tolist()], np.zeros(count, bool)
        for _ in range(6):
            point = self.point(values)
            misses = np.array(
                [
                    as_float(value_at(known.polynomial, point) * unit - margin * known.is_inequality)
                    for known, unit in zip(self._constraints, landscape.units[2:], strict=False)
                ]
            )
            held |= (misses < 0) | [known.relation == "=" for known in self._constraints] if count else held
            with np.errstate(all="ignore"):
                jacobian = landscape.jacobians(self.floats(point)[None])[0, 2 : 2 + count][held]
            if np.abs(misses[held]).max(initial=0) < float(margin) / 1e4 or not np.isfinite(jacobian).all():
                break
            step = np.linalg.lstsq(jacobian, -misses[held], rcond=1e-10)[0]
            moves = np.nan_to_num(step, posinf=0, neginf=0).tolist()
            values = [
                value + fmpq(*move.as_integer_ratio()) for value, move in zip(values, moves, strict=True)
            ]
        return self.point([(value / grid).round() * grid for value, grid in zip(values, grids, strict=True)])

    def on_equations(self, point: Point) -> Point:
        """`point` moved onto the equations: along a chord of a quadric, else in the linear variables."""
        equations, fixed = self.case.equations, set[int]()
        if not any(value_at(known.polynomial, point) for known in equations):
            return point
        for known in equations:
            used = variables_of(known.polynomial)
            curved = all(known.polynomial.degrees()[j] > 1 for j in used)
            if curved and known.degree == 2 and fixed.isdisjoint(used):
                point = _along_chord(known.polynomial, point, self._bases[known])
            fixed.update(used if curved else ())
        return _solved_linearly([k.polynomial for k in equations], point, fixed, self.case)

    @cached_property
    def _bases(self) -> dict[Known, list[Point]]:
        """Some rational points of each quadric."""
        found = {}
        for known in self.case.equations:
            if known.degree == 2:
                grid = Terrain(Case(self.case.ring, (known,)), 0).grid
                found[known] = [p for *_, p in grid[:12] if not value_at(known.polynomial, p)]
                found[known] = found[known] or _sparse_zeros(known.polynomial)
        return found

    def nearly_meets(self, point: Point) -> bool:
        """Whether the inequalities hold, and the equations too but for a tiny error."""
        values = {known: value_at(known.polynomial, point) for known in self.case.hypotheses}
        return all(
            abs(value * leveller(k.polynomial)) < _TINY if k.relation == "=" else holds(k.relation, value)
            for k, value in values.items()
        )


def _sparse_zeros(quadric: Poly) -> list[Point]:
    """Rational zeros that have small integers in all but the first coordinate."""
    first, *others = variables_of(quadric)
    found = []
    for values in islice(product(_INTEGERS, repeat=len(others[:3])), 600):
        point = [fmpq(0)] * quadric.context().nvars()
        for j, value in zip(others, values, strict=False):
            point[j] = value
        for factor, _ in quadric.subs({j: point[j] for j in others}).factor()[1]:
            if factor.total_degree() == 1:
                root = -value_at(factor, point) / factor.leading_coefficient()
                found.append([*point[:first], root, *point[first + 1 :]])
        if len(found) >= 4:
            break
    return found


def _along_chord(quadric: Poly, point: Point, bases: list[Point]) -> Point:
    """Where the line from a rational point of the quadric through `point` meets it again."""
    used, at_point = set(variables_of(quadric)), value_at(quadric, point)
    best, shortest = point, None
    for base in bases if at_point else ():
        direction = [(a - b) * (j in used) for j, (a, b) in enumerate(zip(point, base, strict=True))]
        opposite = value_at(quadric, [a - 2 * d for a, d in zip(point, direction, strict=True)])
        if curvature := (at_point + opposite) / 2:
            step = -at_point / curvature
            length = abs(step) * max(map(abs, direction))
            if shortest is None or length < shortest:
                best, shortest = [a + step * d for a, d in zip(point, direction, strict=True)], length
    return best


def _solved_linearly(equations: list[Poly], point: Point, fixed: set[int], case: Case) -> Point:
    """Solve for variables in which the equations are jointly linear, far from their bounds if possible."""

    def room(j: int) -> fmpq:
        return min((abs(point[j] - side[j][0]) for side in case.bounds if j in side), default=_LARGEST)

    chosen: list[int] = []
    columns: list[list[fmpq]] = []
    for j in sorted({j for equation in equations for j in variables_of(equation)} - fixed, key=room)[::-1]:
        slopes = [equation.derivative(j) for equation in equations]
        if all(slope.degrees()[k] <= 0 for slope in slopes for k in (*chosen, j)):
            column = [value_at(slope, point) for slope in slopes]
            if fmpq_mat([*columns, column]).rank() > len(chosen):
                chosen, columns = [*chosen, j], [*columns, column]
    moved = list(point)
    system = fmpq_mat([*columns, [-value_at(equation, point) for equation in equations]]).transpose()
    for j, row in zip(chosen, system.rref()[0].tolist(), strict=False):
        moved[j] += row[-1]
    return moved
