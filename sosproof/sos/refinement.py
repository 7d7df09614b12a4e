"""The deepest point of a small layout, to far more digits than doubles hold.

The point and the directions in which it may move are exact. At each stage they are transformed so that the
point is about the identity and the directions are orthonormal. Doubles then gain a few more digits.
"""

from collections.abc import Iterator

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import linalg, sparse

from sosproof.sos import interior
from sosproof.sos.conic import ConicProblem, Floats, packed_length, triangle, unpack
from sosproof.sos.gram import magnitude, power_of_two
from sosproof.sos.layout import Layout
from sosproof.sos.rounding import ExactSolution, as_solution

STAGES = 10
_MOST_UNKNOWNS = 500
_GAIN = 1e-6  # the gap that a stage leaves


def refinement_seconds(layout: Layout) -> float | None:
    """Estimated seconds for all stages, or None if the layout is too large."""
    size = layout.matrix.shape[1]
    return 0.1 + 2e-5 * size**2 + 2e-7 * size**3 if size <= _MOST_UNKNOWNS else None


def _exact(matrix: Floats) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, [fmpq(*entry.as_integer_ratio()) for entry in matrix.ravel().tolist()])


def _floats(matrix: fmpq_mat) -> Floats:
    return np.array([float(entry) for entry in matrix.entries()]).reshape(matrix.nrows(), matrix.ncols())


def _solutions(layout: Layout) -> tuple[fmpq_mat, list[int]]:
    """Rows that span the exact solutions. Each is 1 in its own of the listed columns and 0 in the others."""
    height, width = layout.matrix.shape
    system = fmpq_mat(height, width)
    for column in range(width):
        for row, entry in layout.exact_column(column).items():
            system[row, column] = entry
    echelon, rank = system.rref()
    rows = echelon.tolist()[:rank]
    pivots = [row.index(1) for row in rows]
    free = [j for j in range(len(layout.scalars), width) if j not in pivots]
    span = fmpq_mat(len(free), width)
    for k, j in enumerate(free):
        span[k, j] = 1
        for pivot, row in zip(pivots, rows, strict=True):
            span[k, pivot] = -row[j]
    return span, free


def _congruence(whitener: Floats) -> fmpq_mat:
    """The exact map, on rows of upper triangles, of X to W X Wᵀ."""
    rows, columns, _ = triangle(len(whitener))
    w, pairs = _exact(whitener).tolist(), list(zip(rows.tolist(), columns.tolist(), strict=True))
    return fmpq_mat([[w[a][i] * w[b][j] + (i != j) * w[a][j] * w[b][i] for a, b in pairs] for i, j in pairs])


class Refinement:
    """Maximises t such that x − t·I is in the cone, over the exact solutions x with the trace of `start`.

    A row of `_state` holds a solution's coordinates and then t, and the same row of `_blocks` its whitened
    x − t·I. Row 0 is the point, and the others are the directions.
    """

    def __init__(self, layout: Layout, start: Floats) -> None:
        self._layout, (self._span, free) = layout, _solutions(layout)
        self._sides = tuple(piece.side for piece in layout.pieces)
        self._factors = np.concatenate([triangle(side)[2] for side in self._sides])
        first, count = len(layout.scalars), len(free)
        scaling = np.zeros((len(start), len(self._factors)))
        scaling[first:] = np.diag(1 / layout.units[first:])
        self._on_grams = self._span * _exact(scaling)
        eye = _exact(layout.identity[None, first:])
        traces = (self._on_grams * eye.transpose()).entries()
        coordinates = (start * layout.units)[free] / self._factors[np.array(free, int) - first]
        state = [[*_exact(coordinates[None]).entries(), fmpq(-1, 1024)], [*[0] * count, 1]]
        anchor = max(range(count), key=lambda k: abs(traces[k]), default=0)
        for k in (k for k in range(count) if k != anchor and traces[anchor]):
            state.append([(j == k) - (j == anchor) * traces[k] / traces[anchor] for j in range(count)] + [0])
        self._state = fmpq_mat(state)
        whole = fmpq_mat([*self._on_grams.tolist(), (-eye).entries()])
        rows, starts = (self._state * whole).tolist(), (layout.starts - first).tolist()
        self._blocks = [
            fmpq_mat([row[a : a + packed_length(side)] for row in rows])
            for a, side in zip(starts, self._sides, strict=False)
        ]

    @property
    def depth(self) -> fmpq:
        return self._state[0, self._state.ncols() - 1]

    def _combine(self, matrix: Floats) -> None:
        exact = _exact(matrix)
        self._state, self._blocks = exact * self._state, [exact * block for block in self._blocks]

    def _packed(self) -> Floats:
        return np.asarray(np.hstack([_floats(block) for block in self._blocks]) * self._factors)

    def _normalise(self) -> None:
        for k, (block, side) in enumerate(zip(self._blocks, self._sides, strict=True)):
            point = unpack(np.array([float(block[0, j]) for j in range(block.ncols())]) * triangle(side)[2])
            self._blocks[k] = block * _congruence(np.linalg.inv(np.linalg.cholesky(point)))
        upper = np.linalg.qr(self._packed()[1:].T, mode="r")
        self._combine(linalg.block_diag(1, np.linalg.inv(upper).T))

    def stages(self) -> Iterator[None]:
        """Yields after each stage. It ends early once the depth is positive, or is plainly negative."""
        for _ in range(STAGES):
            self._normalise()
            packed, last = self._packed(), self._state.ncols() - 1
            gains = [self._state[k, last] for k in range(1, self._state.nrows())]
            unit = max(map(abs, gains))
            wanted = np.array([float(gain / unit) for gain in gains])
            problem = ConicProblem(sparse.csr_matrix(-packed[1:]), wanted, packed[0], sides=self._sides)
            move = np.eye(len(packed))
            for iterate in interior.iterates(problem):
                point = iterate.solution
                if iterate.gap < _GAIN * 1e-2 or point.status == "infeasible":
                    break
                if all(np.linalg.eigvalsh(gram)[0] > 0 for gram in problem.matrices(point.s)):
                    move[0, 1:] = point.y
                    if iterate.gap < _GAIN:
                        break
            before = self.depth
            self._combine(move)
            yield None
            if self.depth > 0 or self.depth - before < -self.depth / 100:
                return

    def _coordinates(self) -> list[fmpq]:
        return [self._state[0, k] for k in range(self._state.ncols() - 1)]

    def solution(self) -> ExactSolution | None:
        """The point with its coordinates rounded, if that leaves it in the cone."""
        for extra in (2, 8, 24) if self.depth > 0 else ():
            grid = power_of_two(magnitude(self.depth) - extra)
            rounded = fmpq_mat([[(value / grid).round() * grid for value in self._coordinates()]])
            values = (rounded * self._span).entries()
            anchor = values[self._layout.starts[0]]
            if anchor > 0 and (found := as_solution(self._layout, [value / anchor for value in values])):
                return found
        return None

    def grams(self) -> list[Floats]:
        """The point's blocks, correct to the last digit of a double."""
        entries = _floats(fmpq_mat([self._coordinates()]) * self._on_grams)[0] * self._factors
        return self._layout.grams(np.concatenate([np.zeros(len(self._layout.scalars)), entries]))
