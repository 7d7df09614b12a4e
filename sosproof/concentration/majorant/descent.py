"""One majorant of one degree, solved a few iterations at a time."""

import time
from functools import cache, partial
from itertools import islice
from math import prod

import numpy as np
from scipy import linalg

from sosproof.concentration.frame import Frame
from sosproof.concentration.majorant.costs import Size
from sosproof.concentration.majorant.groups import choose_groups
from sosproof.concentration.majorant.problem import Iterate, MajorantProblem
from sosproof.concentration.majorant.rounding import count_of, exact_majorant
from sosproof.concentration.majorant.splitting import iterates
from sosproof.concentration.methods import Candidate, Obstacle, Proof

_GAP = 1e-3  # between what is proved and the numerical optimum, as a fraction of n
_MOST_ITERATIONS = 5_000


class Descent:
    """`count` is the best so far, and `optimum` the best that the solver's own objective suggests."""

    def __init__(self, frame: Frame, size: Size, workers: int) -> None:
        self._frame, self.size, self._workers = frame, size, workers
        points, self._width = frame.points.numerators, max(frame.widths)
        groups = choose_groups(points, self._width, size.groups)
        self.count = self.optimum = size.n
        self.finished = not groups.radii
        if self.finished:
            return
        self._problem = MajorantProblem(points, self._width, groups, size.half)
        self._iterates = iterates(self._problem)
        self._objectives: list[float] = []
        self._last: Iterate | None = None
        self._improved_at = self.iterations = 0
        self.iteration_seconds = size.iteration_seconds

    @property
    def stride(self) -> int:
        return max(10, self.iterations // 10)

    def advance(self, solver: str | None, seconds: float) -> Candidate | None:
        """A stride of our own iterations, or all of another solver's."""
        problem, n, stride, started = self._problem, self.size.n, self.stride, time.monotonic()
        iterate = (
            problem.solved_by(solver, seconds) if solver else next(islice(self._iterates, stride - 1, None))
        )
        bound, _ = problem.bound(problem.polynomials(iterate.small), iterate.gram)
        self.iteration_seconds = (time.monotonic() - started) / stride
        self._last, self.iterations = iterate, self.iterations + stride
        self._objectives.append(iterate.objective)
        count, objective = count_of(problem, bound), min(self._objectives[-3:])
        improved = count < self.count
        if improved:
            self.count, self._improved_at = count, self.iterations
        # An objective above what is proved is as far from converged as one below it.
        gap = abs(self.count - count_of(problem, objective))
        self.optimum = self.count - gap
        stalled = self.iterations > 2 * self._improved_at + 100 and gap <= max(1, 4 * _GAP * n)
        settled = len(self._objectives) >= 3 and (gap <= _GAP * n or stalled)
        self.finished = bool(solver) or settled or self.iterations >= _MOST_ITERATIONS
        if not improved:
            return None
        build = cache(partial(self._rounded, iterate, count))
        return Candidate(count, "majorant", self.size.closing_seconds(self._workers), build)

    def _rounded(self, iterate: Iterate, count: int) -> Proof | None:
        proof = exact_majorant(self._problem, iterate, self._width, count)
        return proof and Proof(proof.count, self._frame.rebase(proof.rule))

    def obstacle(self) -> Obstacle | None:
        if self.count == self.size.n or self._last is None:
            return None
        problem, block = self._problem, self._problem.block
        uniform = np.array(
            [prod(0 if e % 2 else prod(range(1, e, 2)) for e in m) for m in block.products], float
        )
        # The solver stopped short of the cone: a little of the uniform law mends that.
        least = linalg.eigvalsh(block.adjoint(self._last.dual), block.adjoint(uniform))[0]
        dual = self._last.dual - min(least, 0) * uniform
        moments = dict(zip(block.products, (dual / (dual @ problem.sphere)).tolist(), strict=True))
        return Obstacle(moments, self._frame.whitening)
