"""Exact solutions of sum-of-squares programs, with slack or without."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from sosproof.kernel.polynomial import Poly
from sosproof.sos import interior, solvers
from sosproof.sos.conic import ConicSolution, Floats
from sosproof.sos.faces import smaller_faces
from sosproof.sos.layout import Layout, Piece, nearest_power
from sosproof.sos.program import Block, Moments, Program
from sosproof.sos.refinement import Refinement, refinement_seconds
from sosproof.sos.rounding import ExactSolution, round_point

_SOLVES = 12


@dataclass(frozen=True)
class _Deepest:
    """A solution whose least eigenvalue is `depth`, the greatest possible up to `error`."""

    x: Floats
    dual: Floats
    depth: float
    error: float


def _deepest(layout: Layout, solver: str | None, deadline: float) -> _Deepest:
    problem = layout.deepest()

    def read(point: ConicSolution, error: float) -> _Deepest:
        depth = -inf if point.status == "infeasible" else float(point.x[0])
        return _Deepest(point.x[1:] + point.x[0] * layout.identity, point.y[:-1], depth, error)

    name = solver or solvers.default_solver(problem)
    if name.lower() != "interior":
        point = None
        for tolerance in (1e-4, 1e-7, 1e-10) if name.lower() == "scs" else (1e-11,):
            point = solvers.solve(problem, name, tolerance, deadline - time.monotonic(), point)
            residual = float(np.abs(problem.a @ point.x - problem.b).max())
            found = read(point, max(residual, abs(point.x[0] + point.y[-1]), tolerance))
            if abs(found.depth) > 30 * found.error:
                break
        return found
    best, order = None, layout.identity.sum()
    for iterate in interior.iterates(problem):
        found = read(iterate.solution, max(iterate.gap * order, iterate.infeasibility))
        if best is None or found.error < best.error:
            best = found
        decided = found.depth > 2 * found.error or found.depth < -30 * found.error - 1e-9
        if (decided and iterate.infeasibility < 1e-6) or found.error < 1e-13 or time.monotonic() > deadline:
            break
    return best or found


class ExactSearch:
    """Looks for an exact solution. After a failure, `narrow` says whether the program looked feasible."""

    def __init__(self, program: Program, solver: str | None = None, deadline: float = inf) -> None:
        self._program, self._solver, self._deadline = program, solver, deadline
        self.solves = 0
        self._narrow: list[tuple[Layout, Floats]] = []

    @property
    def narrow(self) -> bool:
        return bool(self._narrow)

    def pieces(self, scales: Sequence[Floats] | None = None) -> list[Piece]:
        """The whole cone. By default a block is scaled so that each of its squares has size about 1."""
        program, one = self._program, self._program.ring.constant(1)
        pieces = []
        for k, block in enumerate(program.blocks):
            sizes = np.array([_size(element) for element in block.basis]) * _size(block.times) ** 0.5
            pieces.append(Piece(k, block, nearest_power((1 if scales is None else scales[k]) / sizes)))
        if size := max(map(_size, program.constants)):
            pieces.insert(0, Piece(-1, Block([one], one), nearest_power(np.array([size**-0.5]))))
        return pieces

    def run(self, pieces: list[Piece] | None = None, *needed: Sequence[int]) -> ExactSolution | None:
        """Search within `pieces`. In each group of blocks that is `needed`, one must not vanish."""
        layout = self.prepare(pieces, *needed)
        return None if layout is None else self.descend(layout)

    def prepare(self, pieces: list[Piece] | None = None, *needed: Sequence[int]) -> Layout | None:
        """The first half of `run`: the pruned layout, or None if pruning shows that there is no solution."""
        pieces = self.pieces() if pieces is None else pieces
        constant = pieces and pieces[0].origin < 0
        self._needed = [{-1} if constant else {piece.origin for piece in pieces}, *map(set, needed)]
        return self._pruned(Layout(self._program, pieces))

    def _pruned(self, layout: Layout) -> Layout | None:
        layout = layout.pruned()
        left = {piece.origin for piece in layout.pieces}
        return None if any(group.isdisjoint(left) for group in self._needed) else layout

    def blocking_moments(self) -> list[Moments] | None:
        """Functionals that are positive on the constants and on every block, and 0 on the scalars.

        They show, in floating point, that the program has no solution.
        """
        layout = Layout(self._program, self.pieces())
        found = _deepest(layout, self._solver, self._deadline)
        if not -inf < found.depth < -10 * found.error:
            return None
        shape = len(layout.constants), self._program.ring.nvars()
        return layout.rows.moments(found.dual / layout.lengths, *shape)

    def descend(self, layout: Layout) -> ExactSolution | None:
        self.solves += 1
        found = _deepest(layout, self._solver, self._deadline)
        if not np.isfinite(found.x * layout.units).all():  # sizes past the range of doubles
            return None
        if found.depth > found.error / 10 and (solution := round_point(layout, found.x)):
            return solution
        if found.depth == -inf or found.depth < -10 * found.error - 1e-10:
            return None
        self._narrow.append((layout, found.x))
        noise = max(abs(found.depth), found.error / layout.identity.sum(), 1e-15)
        return self._on_faces(layout, layout.grams(found.x), noise)

    def _on_faces(self, layout: Layout, grams: list[Floats], noise: float) -> ExactSolution | None:
        for face in smaller_faces(layout.pieces, grams, noise):
            if self.solves >= _SOLVES or time.monotonic() > self._deadline:
                break
            smaller = self._pruned(layout.with_pieces(face))
            if smaller is not None and (solution := self.descend(smaller)):
                return solution
        return None

    def refinement_seconds(self) -> float | None:
        """What `refine` would take, or None if it has nothing to work on."""
        return refinement_seconds(self._narrow[0][0]) if self._narrow else None

    def refine(self) -> ExactSolution | None:
        """After a narrow failure: look for slack, and then for a face, with many more digits."""
        whole, smallest = self._narrow[0], self._narrow[1:][-1:]
        return next(filter(None, (self._refined(*each) for each in [whole, *smallest])), None)

    def _refined(self, layout: Layout, x: Floats) -> ExactSolution | None:
        try:
            refinement = Refinement(layout, x)
            for _ in refinement.stages():
                if time.monotonic() > self._deadline:
                    return None
        except np.linalg.LinAlgError:
            return None
        if refinement.depth > 0:
            return refinement.solution()
        self.solves = 0
        return self._on_faces(layout, refinement.grams(), 1e-15) if float(refinement.depth) > -1e-30 else None


def _size(polynomial: Poly) -> float:
    return max((abs(float(c)) for c in polynomial.coeffs()), default=0.0)


def solve_exactly(
    program: Program, solver: str | None = None, time_limit: float = inf
) -> ExactSolution | None:
    """Rational values that satisfy `program`, or None. Costs are ignored.

    If every constant is 0, the solution is one in which not all the sums of squares vanish.
    """
    return ExactSearch(program, solver, time.monotonic() + time_limit).run()
