"""Rounds of candidate hyperplanes for one set of rows, from the sources that a method allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from time import monotonic

import numpy as np

from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.learn import directions, literal
from sosproof.learn.position import Array, Position, crowded, radial_position, remote
from sosproof.learn.score import Score

METHODS = {
    "auto": ("relaxation", "ascent", "ransac"),
    "relaxation": ("relaxation",),
    "program": ("program",),
    "ascent": ("ascent",),
    "ransac": ("ransac",),
}
LARGEST_SIDE = 2_000
_MOST_ROWS = 20_000
_DEGREES = (4, 6, 8)
_QUICK_SIDE = 400
_AUTOMATIC_SIDE = 700


def sampled(rows: Array, rng: np.random.Generator) -> Array:
    """A large table is searched through a sample of its rows."""
    return rows if len(rows) <= _MOST_ROWS else rows[rng.permutation(len(rows))[:_MOST_ROWS]]


@dataclass(frozen=True)
class Settings:
    """`degree` is that of the pseudo-distribution in v. Without one, the rounds cycle through a few."""

    method: str = "auto"
    polish: bool = True
    degree: int | None = None
    deadline: float = inf

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"the method must be one of {', '.join(METHODS)}, not {quoted(str(self.method))}"
            )
        if self.degree is not None and self.degree not in range(4, 17, 2):
            raise InputError(f"the degree must be an even number from 4 to 16, not {self.degree}")

    @property
    def expired(self) -> bool:
        return monotonic() > self.deadline

    def sources(self, dimension: int) -> tuple[str, ...]:
        side = directions.side(dimension, self.degree or 4)
        if self.method == "auto" and self.degree is None and side > _AUTOMATIC_SIDE:
            return METHODS["auto"][1:]
        if "relaxation" in METHODS[self.method] and side > LARGEST_SIDE:
            raise LimitExceeded(
                f"the relaxation needs a moment matrix of side {side:,}, past the limit of {LARGEST_SIDE:,}: "
                "use the default method and degree"
            )
        return METHODS[self.method]


class Search:
    """Looks for hyperplanes through the origin that are near many of `rows`.

    The paper's programs ask for `count` rows in the slab of one of the matrices `widths`, tried in order.
    """

    def __init__(
        self, rows: Array, settings: Settings, rng: np.random.Generator, count: int, widths: Sequence[Array]
    ) -> None:
        self._rows = sampled(rows, rng)
        self._settings, self._rng, self._count, self._widths = settings, rng, count, widths
        self._whole = radial_position(self._rows)
        self._relaxations: dict[tuple[int, int], directions.Relaxation] = {}
        self._turn = 0

    @cached_property
    def _positions(self) -> list[Position]:
        """Without the bunched or remote rows and then with them: they may be decoys, or the very inliers."""
        decoys = crowded(self._whole, self._rng) | remote(self._rows)
        if decoys.mean() < 0.02 or np.sum(~decoys) < 10 * self._whole.dimension:
            return [self._whole]
        return [radial_position(self._rows[~decoys]), self._whole]

    def _degree(self, source: str, cycle: int) -> int:
        sides = (directions.side(self._whole.dimension, k) for k in _DEGREES[1:])
        choices = 1 + sum(source != "relaxation" or side <= _QUICK_SIDE for side in sides)
        return self._settings.degree or _DEGREES[cycle % choices]

    def _by_program(self, keep: int) -> Array:
        whole, degree = self._whole, self._settings.degree or 4
        literal.check_size(len(self._rows), whole.dimension, degree)
        points = self._rows @ whole.matrix
        size = np.sqrt(np.mean(points**2))
        for width in self._widths:
            q, left = whole.matrix.T @ width @ whole.matrix / size**2, self._settings.deadline - monotonic()
            if solution := literal.slab_distribution(points / size, q, self._count, degree, left):
                found = literal.rounded(solution, points / size, self._rng)
                crowding = -np.sort(np.abs(found @ whole.units.T), axis=1)[:, self._count - 1]
                return directions.best_distinct(found, crowding, keep)
        return np.zeros((0, whole.dimension))

    def round(self, keep: int, steps: int) -> Iterator[tuple[str, Array]]:
        """Each source with about `keep` directions for the rows, polished in `steps` steps."""
        rng, settings, sources = self._rng, self._settings, self._settings.sources(self._whole.dimension)
        if self._whole.dimension < 2 or (sources == ("program",) and self._turn):
            return
        cycle, place = divmod(self._turn, len(self._positions))
        self._turn += 1
        for source in sources:
            position = self._whole if source == "program" else self._positions[place]
            if settings.expired or position.dimension < 2:
                return
            # The relaxation costs the most, so beside other sources it takes every third turn.
            own_turn, waiting = divmod(cycle, 3 if source == "relaxation" and len(sources) > 1 else 1)
            if waiting:
                continue
            score = Score(position.units, self._degree(source, own_turn))
            if source == "relaxation":
                if (key := (place, score.degree)) not in self._relaxations:
                    self._relaxations[key] = directions.Relaxation(score)
                found = self._relaxations[key](keep, rng, settings.deadline)
            elif source == "ascent":
                found = directions.ascent(score, keep, rng)
            else:
                found = (
                    self._by_program(keep)
                    if source == "program"
                    else directions.ransac(score.units, keep, rng)
                )
            if settings.polish and len(found):
                found = directions.polished(position.units, found, steps)
            yield source, found @ position.matrix.T
