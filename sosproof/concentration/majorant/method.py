"""The majorant method: which degrees to try in the time that is left."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from sosproof.concentration.frame import Frame, choose_frame
from sosproof.concentration.majorant.costs import Size
from sosproof.concentration.majorant.gegenbauer import best_case
from sosproof.concentration.methods import Candidate, Obstacle, Options, Step
from sosproof.concentration.whitening import Whitened

if TYPE_CHECKING:
    from sosproof.concentration.majorant.descent import Descent

_RESOLUTION = 128
_USUAL_DEGREE = 12  # where more is affordable, cells are far tighter
_DEGREE_FOR_A_GOAL = 24
_ITERATIONS = 80  # usually enough to beat the degree below
_FIRST_SHARE = 1 / 15  # of the time, for a lower degree that gives an early bound and tests the forecast


class MajorantMethod:
    def __init__(self, white: Whitened, options: Options, workers: int) -> None:
        self._white, self._degree, self._solver, self._workers = (
            white,
            options.degree,
            options.solver,
            workers,
        )
        self._highest = _USUAL_DEGREE if options.goal is None else _DEGREE_FOR_A_GOAL
        self._n, self._d = white.points.size, white.points.dimension
        lengths = np.linalg.norm(white.rows[:: self._n // 2000 + 1], axis=1)
        self._edges = np.sqrt(white.widths.max()) / np.maximum(lengths, 1e-30)
        self._excess = 0.0  # of the last optimum over its best case
        self._descent: Descent | None = None

    @cached_property
    def _frame(self) -> Frame:
        return choose_frame(self._white, _RESOLUTION, ball=True)

    def _cost(self, size: Size) -> float:
        iterations = _ITERATIONS * (10 if self._solver else 1)
        return size.setup_seconds + iterations * size.iteration_seconds + size.closing_seconds(self._workers)

    def _affordable(self, seconds: float) -> list[Size]:
        sizes = [Size(self._n, self._d, half) for half in range(1, self._highest // 2 + 1)]
        return [size for size in sizes if size.fits and self._cost(size) <= seconds]

    def _best_case(self, size: Size) -> float:
        return self._n * best_case(self._d, 2 * size.half, self._edges)

    def _forecast(self, size: Size) -> int:
        return min(int(self._best_case(size) + 0.7 * self._excess), self._n)

    def outlook(self, seconds: float) -> int:
        return min(map(self._forecast, self._affordable(seconds)), default=self._n)

    def obstacle(self) -> Obstacle | None:
        return self._descent.obstacle() if self._descent else None

    def plan(self, seconds: float, goal: int) -> Step | None:
        descent = self._descent
        done = descent.size.half if descent else 0
        higher = [] if self._degree else [size for size in self._affordable(seconds) if size.half > done]
        if descent and not descent.finished:
            expected = descent.stride * descent.iteration_seconds
            spent = descent.iterations * descent.iteration_seconds
            hopeless = goal < descent.optimum and spent > _FIRST_SHARE * seconds and descent.iterations > 100
            if not (higher and hopeless):
                if expected + 1.2 * descent.size.closing_seconds(self._workers) > seconds:
                    return None
                promise = min([descent.optimum, descent.count - 1, *map(self._forecast, higher)])
                return Step(promise, descent.optimum, expected, partial(self._advance, descent, seconds))
        if self._degree and not descent:
            size = top = Size(self._n, self._d, self._degree // 2)
        elif higher:
            quick = [size for size in higher if self._cost(size) <= _FIRST_SHARE * seconds]
            top = higher[-1]
            size = top if descent else quick[-1] if quick else higher[0]
        else:
            return None
        expected = size.setup_seconds + 10 * size.iteration_seconds
        return Step(self._forecast(top), self._forecast(size), expected, partial(self._start, size, seconds))

    def _start(self, size: Size, seconds: float) -> Candidate | None:
        from sosproof.concentration.majorant.descent import Descent  # SciPy is slow to load

        threadpool_limits(1)  # it brings a BLAS of its own

        self._descent = descent = Descent(self._frame, size, self._workers)
        return None if descent.finished else self._advance(descent, seconds - size.setup_seconds)

    def _advance(self, descent: Descent, seconds: float) -> Candidate | None:
        found = descent.advance(self._solver, 0.8 * (seconds - descent.size.closing_seconds(self._workers)))
        self._excess = max(descent.optimum - self._best_case(descent.size), 0)
        return found
