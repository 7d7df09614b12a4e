"""A dense primal-dual interior-point method, with Nesterov-Todd scaling and Mehrotra's corrector.

Its cost grows with the number of equations and not with the square of a block's side, which suits sums of
squares. It takes dependent equations, and it stays close to the central path down to a gap near 10⁻¹³.
Facial reduction needs both: the limit of that path has the greatest rank.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from sosproof.sos.conic import ConicProblem, ConicSolution, Floats, Indices, Outcome, pack, triangle, unpack

_RANK_TOLERANCE = 1e-11
_ITERATIONS = 80
_PADDING = 4_000  # wasted entries that cost less than the calls for one more group
type _Projector = Callable[[Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Iterate:
    """`gap` is x·s over the cone's order, and `infeasibility` the larger residual."""

    solution: ConicSolution
    gap: float
    infeasibility: float


def independent_columns(matrix: Floats) -> tuple[Floats, Floats, Indices]:
    """Q, R and columns with matrix[:, columns] = Q R, where Q spans the range."""
    if not matrix.size:
        return np.zeros((len(matrix), 0)), np.zeros((0, 0)), np.zeros(0, dtype=np.intp)
    q, r, order = linalg.qr(matrix, mode="economic", pivoting=True, check_finite=False)
    rank = int(np.sum(np.abs(np.diag(r)) > _RANK_TOLERANCE * max(abs(r[0, 0]), 1e-2)))
    return q[:, :rank], r[:rank, :rank], order[:rank]


def _triangular(upper: Floats, right: Floats, transposed: bool = False) -> Floats:
    return lapack.dtrtrs(upper, right, trans=int(transposed))[0] if len(upper) else right


class _Reduced:
    """The problem with no free entries and with orthonormal equations: `basis`ᵀ x = `b`."""

    def __init__(self, problem: ConicProblem) -> None:
        self.problem = problem
        dense = sparse.csr_matrix(problem.a).toarray()
        norms = np.linalg.norm(dense, axis=1)
        self.norms = np.where(norms > 0, norms, 1)
        dense /= self.norms[:, None]
        self.cone, self.right = dense[:, problem.free :], problem.b / self.norms
        self.free_q, self.free_r, self.free_columns = independent_columns(dense[:, : problem.free])
        self.shift = self.free_q @ _triangular(self.free_r, problem.c[self.free_columns], True)
        self.c = problem.c[problem.free :] - self.cone.T @ self.shift
        projected, right = self._project(self.cone), self._project(self.right)
        self.basis, self.r, self.rows = independent_columns(projected.T)
        self.b = _triangular(self.r, right[self.rows], True)
        self.unreachable = right - projected @ (self.basis @ self.b)

    def _project(self, values: Floats) -> Floats:
        return values - self.free_q @ (self.free_q.T @ values)  # type: ignore[no-any-return]

    def restore(self, status: Outcome, x: Floats, y: Floats) -> ConicSolution:
        free, full = np.zeros(self.problem.free), np.zeros(len(self.norms))
        free[self.free_columns] = _triangular(self.free_r, self.free_q.T @ (self.right - self.cone @ x))
        full[self.rows] = _triangular(self.r, y)
        slack = np.concatenate([0 * free, self.c - self.basis @ y])
        dual = (self._project(full) + self.shift) / self.norms
        return ConicSolution(status, np.concatenate([free, x]), dual, slack)


class _Group:
    """Blocks padded to one side, so that one call serves them all. X = R Λ Rᵀ and S = R⁻ᵀ Λ R⁻¹."""

    def __init__(self, blocks: list[tuple[int, int]], data: Floats, start: int) -> None:
        self.count, self.side = len(blocks), blocks[0][0]
        rows, columns, _ = triangle(self.side)
        self.entries = slice(start, start + self.count * len(rows))
        self.sources = np.full((self.count, len(rows)), len(data) - 1)  # the last row of `data` is 0
        for k, (side, offset) in enumerate(blocks):
            self.sources[k, columns < side] = offset + np.arange(side * (side + 1) // 2)
        matrices = unpack(data[self.sources].transpose(0, 2, 1))
        self.data = np.ascontiguousarray(matrices.transpose(0, 2, 1, 3)).reshape(self.count, self.side, -1)
        self.identity = np.eye(self.side)
        self.r = np.tile(self.identity, (self.count, 1, 1))
        self.spectrum = np.ones((self.count, self.side))

    def scaled_data(self) -> Floats:
        count, side = self.count, self.side
        rows, columns, factors = triangle(side)
        both = ((self.r.mT @ self.data).reshape(count, -1, side) @ self.r).reshape(count, side, -1, side)
        scaled = both.transpose(0, 1, 3, 2)[:, rows, columns] * factors[:, None]
        return scaled.reshape(count * len(rows), -1)  # type: ignore[no-any-return]

    def centre(self) -> Floats:
        return self.spectrum[:, :, None] * self.identity

    def steepest(self, directions: Floats) -> Floats:
        """The least eigenvalues of a primal and a dual direction, relative to Λ."""
        root = self.spectrum**-0.5
        relative = directions * (root[:, :, None] * root[:, None, :])
        return np.linalg.eigvalsh(relative)[:, :, 0].min(axis=1)

    def aim(self, gap: float, directions: Floats | None) -> Floats:
        """The sum of the primal and dual directions that leads to the central point at `gap`."""
        wanted = 2 * gap * self.identity
        if directions is not None:
            product = directions[0] @ directions[1]
            wanted = wanted - product - product.mT
        return pack(wanted / (self.spectrum[:, :, None] + self.spectrum[:, None, :]) - self.centre()).ravel()

    def move(self, steps: Floats) -> None:
        primal, dual = np.linalg.cholesky(self.centre() + steps)
        _, self.spectrum, right = np.linalg.svd(dual.mT @ primal)
        self.r = self.r @ primal @ right.mT * self.spectrum[:, None, :] ** -0.5


def _groups(problem: ConicProblem, data: Floats) -> list[_Group]:
    blocks = [(1, k) for k in range(problem.nonnegative)]
    blocks += [
        (n, s.start - problem.free) for n, s in zip(problem.sides, problem.block_slices(), strict=True)
    ]
    batches: list[list[tuple[int, int]]] = []
    waste = 0
    for block in sorted(blocks, reverse=True):
        waste += (batches[-1][0][0] ** 2 - block[0] ** 2) * (data.shape[1] + 20) if batches else _PADDING
        if waste >= _PADDING:
            batches.append([])
            waste = 0
        batches[-1].append(block)
    groups: list[_Group] = []
    for batch in batches:
        groups.append(_Group(batch, data, groups[-1].entries.stop if groups else 0))
    return groups


def _projector(scaled: Floats, careful: bool) -> _Projector:
    """Maps u and r to u + scaled · y, and y, such that scaledᵀ (u + scaled · y) = r."""
    if not careful:
        upper, failed = lapack.dpotrf(scaled.T @ scaled)
        if not failed and len(upper) and upper.diagonal().min() > 1e-4 * upper.diagonal().max():

            def by_cholesky(u: Floats, r: Floats) -> tuple[Floats, Floats]:
                y = lapack.dpotrs(upper, r - scaled.T @ u)[0]
                return u + scaled @ y, y

            return by_cholesky
    count = scaled.shape[1]
    if not count:
        return lambda u, r: (u, r)
    (reflectors, scales), triangular = linalg.qr(scaled, mode="raw", check_finite=False)

    def by_qr(u: Floats, r: Floats) -> tuple[Floats, Floats]:
        turned = lapack.dormqr("L", "T", reflectors, scales, u[:, None], 1)[0]
        wanted = _triangular(triangular, r, True)
        change, turned[:count, 0] = _triangular(triangular, wanted - turned[:count, 0]), wanted
        return lapack.dormqr("L", "N", reflectors, scales, turned, 1)[0][:, 0], change

    return by_qr


def iterates(problem: ConicProblem) -> Iterator[Iterate]:
    """Ever better points, until doubles give out. The caller stops when one is good enough."""
    reduced = _Reduced(problem)
    size, rank = reduced.basis.shape
    if np.linalg.norm(reduced.unreachable) > 1e-8 * (1 + np.linalg.norm(reduced.right)):
        ray = reduced.unreachable / reduced.norms
        yield Iterate(ConicSolution("infeasible", 0 * problem.c, ray, 0 * problem.c), np.inf, np.inf)
        return
    primal_unit = max(float(np.abs(reduced.basis @ reduced.b).max(initial=0)), 1e-3) * 4
    dual_unit = max(float(np.abs(reduced.c).max(initial=0)), 1e-3) * 4
    eye = np.concatenate([np.ones(problem.nonnegative), *(pack(np.eye(side)) for side in problem.sides)])
    data = np.zeros((size + 1, rank + 1))  # the last column is the dual residual at the start
    data[:size, :rank], data[:size, rank] = reduced.basis, reduced.c / dual_unit - eye
    groups = _groups(problem, data)
    order = sum(group.spectrum.size for group in groups)
    b, y, dual_left, x = reduced.b / primal_unit, np.zeros(rank), 1.0, np.zeros(size + 1)
    stalls = 0
    for _ in range(_ITERATIONS):
        for group in groups:
            x[group.sources] = pack(group.r * group.spectrum[:, None, :] @ group.r.mT)
        residual = b - reduced.basis.T @ x[:size]
        gap = sum(float(np.vdot(group.spectrum, group.spectrum)) for group in groups) / max(order, 1)
        point = reduced.restore("inaccurate", x[:size] * primal_unit, y * dual_unit)
        yield Iterate(point, gap * primal_unit * dual_unit, max(dual_left, float(np.linalg.norm(residual))))
        if gap < 1e-17 or stalls > 3 or max(np.abs(x).max(), np.abs(y).max(initial=0)) > 1e14:
            return
        try:
            change, lengths = _step(groups, residual, dual_left, gap, order)
        except np.linalg.LinAlgError:
            return
        y, dual_left = y + lengths[1] * change, dual_left * (1 - lengths[1])
        stalls = stalls + 1 if lengths.min() < 0.05 else 0


def _step(
    groups: list[_Group], residual: Floats, dual_left: float, gap: float, order: int
) -> tuple[Floats, Floats]:
    """Move the groups. Returns the direction of y, and the primal and dual step lengths."""
    both = np.concatenate([group.scaled_data() for group in groups])
    project, dual_residual = _projector(both[:, :-1], gap < 1e-7), dual_left * both[:, -1]

    def direction(aim: Floats) -> tuple[list[Floats], Floats, Floats, Floats]:
        primal, change = project(aim - dual_residual, residual)
        pair = np.array([primal, aim - primal])
        matrices = [unpack(pair[:, g.entries].reshape(2, g.count, -1)) for g in groups]
        least = np.min([g.steepest(d) for g, d in zip(groups, matrices, strict=True)], axis=0)
        return matrices, pair, change, 1 / np.maximum(-least, 1e-9)

    centre = np.concatenate([pack(group.centre()).ravel() for group in groups])
    predicted, pair, _, room = direction(-centre)
    reached = centre + np.minimum(room, 1)[:, None] * pair
    shrink = min(1.0, max(float(reached[0] @ reached[1]) / (order * gap), 0.0) ** 2 + 0.02)
    aim = np.concatenate([g.aim(shrink * gap, d) for g, d in zip(groups, predicted, strict=True)])
    corrected, _, change, room = direction(aim)
    lengths = np.minimum(0.9 * room, 1)
    for group, matrices in zip(groups, corrected, strict=True):
        group.move(lengths[:, None, None, None] * matrices)
    return change, lengths


def solve(problem: ConicProblem, tolerance: float, time_limit: float) -> ConicSolution:
    deadline = time.monotonic() + time_limit
    status: Outcome = "inaccurate"
    for iterate in iterates(problem):
        point = iterate.solution
        if point.status == "infeasible":
            return point
        primal, dual = float(problem.c @ point.x), float(problem.b @ point.y)
        if iterate.infeasibility < tolerance and abs(primal - dual) < tolerance * (1 + abs(primal)):
            status = "solved"
        elif dual > 1e9 * (1 + abs(primal)):
            status = "infeasible"
        elif -primal > 1e9 * (1 + abs(dual)):
            status = "unbounded"
        if status != "inaccurate" or time.monotonic() > deadline:
            break
    return ConicSolution(status, point.x, point.y, point.s)
