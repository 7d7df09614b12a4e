"""An accelerated Douglas-Rachford method for the majorant's program.

The equations are a diagonal system for the large block plus one column for each polynomial coefficient, so
projecting onto them costs little beside the large block's eigendecomposition.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from sosproof.concentration.majorant.problem import Iterate, MajorantProblem, nearest_semidefinite
from sosproof.concentration.whitening import Floats

_MEMORY = 10
_SINGLE_PRECISION_SIDE = 100
_STEP = 0.01
_SMALL_WEIGHT = 0.15  # of the small blocks against the large one


class _Equations:
    """The proximal step of the objective on the equations, with the small blocks times `weights`."""

    def __init__(self, problem: MajorantProblem, weights: Floats, step: float) -> None:
        self._block, self._step = problem.block, step
        count, length = problem.maps.shape[:2]
        maps = problem.maps / weights[:, None, None, None, None]
        ranged = (maps * (np.arange(maps.shape[2]) >= 4)[:, None, None]).reshape(count, length, -1)
        self._ties = 2 * ranged - maps.reshape(count, length, -1)
        self._untie = np.linalg.pinv(self._ties)
        self._ranged = ranged
        self._freed = ranged - ranged @ self._untie @ self._ties
        self._roots = np.sqrt(problem.block.norms)
        self._forms, self._sphere = problem.forms / self._roots, problem.sphere / self._roots
        coupling = linalg.block_diag(*(self._freed @ self._freed.transpose(0, 2, 1)))
        self._woodbury = np.linalg.solve(
            np.eye(len(coupling)) + coupling @ (self._forms @ self._forms.T), coupling
        )
        self._along_sphere = self._solve(self._sphere)

    def _solve(self, right: Floats) -> Floats:
        return np.asarray(right - (self._woodbury @ (self._forms @ right)) @ self._forms)

    def nearest(self, small: Floats, gram: Floats) -> tuple[Floats, Floats, float, Floats]:
        """The new blocks, their b, and the dual."""
        flat = small.reshape(len(small), -1, 1)
        mismatch = self._ties @ flat
        mismatch[:, 0] -= 1
        flat = flat - self._untie @ mismatch
        dual = self._solve(
            (self._ranged @ flat).ravel() @ self._forms + self._block.coefficients(gram) / self._roots
        )
        level = (dual @ self._sphere - self._step) / (self._along_sphere @ self._sphere)
        dual -= level * self._along_sphere
        flat -= self._freed.transpose(0, 2, 1) @ (self._forms @ dual).reshape(len(small), -1, 1)
        dual /= self._roots
        return flat.reshape(small.shape), gram - self._block.adjoint(dual), float(level), dual / self._step


def _large_semidefinite(matrix: Floats) -> Floats:
    rough = matrix.astype(np.float32) if len(matrix) > _SINGLE_PRECISION_SIDE else matrix
    values, vectors = linalg.eigh(rough, driver="evd", check_finite=False)
    negative = vectors[:, values < 0] * np.sqrt(-values[values < 0])
    return np.asarray(matrix + negative @ negative.T)


class _Anderson:
    """Extrapolates a fixed-point iteration from its last steps, and falls back when that goes wrong."""

    def __init__(self, size: int) -> None:
        self._moves, self._changes = np.zeros((2, _MEMORY, size), dtype=np.float32)
        self._gram = np.zeros((_MEMORY, _MEMORY))
        self._count = 0
        self._previous: tuple[Floats, Floats, float] | None = None

    def next(self, point: Floats, residual: Floats) -> Floats:
        plain, norm, previous = point + residual, float(np.linalg.norm(residual)), self._previous
        if previous is not None and self._count and norm > 1.5 * previous[2]:
            self._count, self._previous = 0, None
            return previous[0]
        self._previous = plain, residual, norm
        if previous is None:
            return plain
        slot, self._count = self._count % _MEMORY, self._count + 1
        used = min(self._count, _MEMORY)
        self._moves[slot], self._changes[slot] = plain - previous[0], residual - previous[1]
        changes = self._changes[:used]
        self._gram[slot, :used] = self._gram[:used, slot] = changes @ changes[slot]
        gram = self._gram[:used, :used]
        damping = 1e-6 * np.trace(gram) + 1e-4 * norm**2 + 1e-30
        mix = np.linalg.solve(gram + damping * np.eye(used), changes @ residual.astype(np.float32))
        return np.asarray(plain - mix.astype(np.float32) @ self._moves[:used])


def iterates(problem: MajorantProblem) -> Iterator[Iterate]:
    """Ever better points of the cones, without end."""
    side, shape = len(problem.block.basis), (len(problem.maps), *problem.maps.shape[2:])
    weights = _SMALL_WEIGHT * np.sqrt(problem.groups.shares * side)
    equations = _Equations(problem, weights, _STEP * side)
    point, split = np.zeros(np.prod(shape) + side * side), int(np.prod(shape))
    anderson = _Anderson(len(point))
    while True:
        small_point, gram_point = point[:split].reshape(shape), point[split:].reshape(side, side)
        small, gram = nearest_semidefinite(small_point), _large_semidefinite(gram_point)
        new_small, new_gram, objective, dual = equations.nearest(
            2 * small - small_point, 2 * gram - gram_point
        )
        yield Iterate(small / weights[:, None, None, None], gram, objective, dual)
        point = anderson.next(
            point, 1.6 * np.concatenate([(new_small - small).ravel(), (new_gram - gram).ravel()])
        )
