"""Curves that run off within the hypotheses while an objective falls for ever. They are checked exactly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from flint import fmpq

from sosproof.kernel.polynomial import Poly, ring
from sosproof.prover.cases import Case, Point, holds

_PLANE = ring(2)  # in t and 1/t
_MOST_CURVES = 1_500


@dataclass(frozen=True)
class Curve:
    """Coordinate j is foot[j] + direction[j] · t^powers[j]."""

    foot: Point
    direction: Point
    powers: Sequence[int]

    def _leading(self, polynomial: Poly) -> tuple[int, fmpq]:
        """The highest power of t in the polynomial along the curve, and its coefficient."""
        t, inverse = _PLANE.gens()
        entries = zip(self.foot, self.direction, self.powers, strict=True)
        values = [a + d * (t if power > 0 else inverse) ** abs(power) for a, d, power in entries]
        series: defaultdict[int, fmpq] = defaultdict(fmpq)
        for (up, down), coefficient in polynomial.compose(*values).terms():
            series[int(up - down)] += coefficient
        return max(((power, c) for power, c in series.items() if c), default=(0, fmpq(0)))

    def descends(self, case: Case, numerator: Poly, denominator: Poly) -> bool:
        (above, top), (below, bottom) = self._leading(numerator), self._leading(denominator)
        falls = above > below and top * bottom < 0
        return falls and all(holds(k.relation, self._leading(k.polynomial)[1]) for k in case.hypotheses)

    def texts(self, parameter: str) -> list[str]:
        found = []
        for foot, slope, power in zip(self.foot, self.direction, self.powers, strict=True):
            if not slope or not power:
                found.append(str(foot + slope))
                continue
            term = parameter + (f"^{abs(power)}" if abs(power) > 1 else "")
            term = (
                f"{abs(slope)}/{term}" if power < 0 else term if abs(slope) == 1 else f"{abs(slope)}*{term}"
            )
            found.append(f"{foot} {'+' if slope > 0 else '-'} {term}" if foot else "-" * (slope < 0) + term)
        return found


def curves(start: Point, directions: Sequence[Point]) -> Iterator[Curve]:
    """Rays from a feasible point and from the origin, then curves whose coordinates are powers of t."""
    size = len(start)
    axes = [[fmpq(sign * (j == k)) for j in range(size)] for k in range(min(size, 50)) for sign in (1, -1)]
    origin = [fmpq(0)] * size
    for direction in [*directions, *axes]:
        yield from (Curve(foot, direction, [1] * size) for foot in (start, origin))
    moves = [(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1), (1, 2), (-1, 2), (1, 0), (-1, 0), (1, 3), (-1, 3)]
    width = max(k for k in range(1, len(moves) + 1) if k**size <= _MOST_CURVES or k == 1)
    for chosen in islice(product(moves[:width], repeat=size), 1, None):
        direction, powers = [fmpq(sign) for sign, _ in chosen], [power for _, power in chosen]
        yield Curve(origin, direction, powers)
        yield Curve([a * (power >= 0) for a, power in zip(start, powers, strict=True)], direction, powers)
