"""The majorant's semidefinite program, as a fraction of n, with x = ⟨point, v⟩ / its group's radius.

    minimise b   with   p_g = 1 + s0 + s1·(edge_g² − x²) = s2 + s3·(1 − x²)   for each group g,
    and   b·‖v‖^2t − Σ_points p_g(x)   a sum of squares.

Each s has an even and an odd block on Gegenbauer polynomials. All eight are padded to one side.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sosproof.concentration.majorant import gegenbauer
from sosproof.concentration.majorant.groups import Groups, moment_forms, power_scales
from sosproof.concentration.whitening import Floats
from sosproof.kernel.points import Integers
from sosproof.sos.conic import ConicProblem, pack, triangle
from sosproof.sos.solvers import solve

BLOCKS = 8


@dataclass(frozen=True)
class Iterate:
    """`small` is groups × 8 × side × side and `gram` the large block. `dual` weighs the block's products."""

    small: Floats
    gram: Floats
    objective: float
    dual: Floats


class MajorantProblem:
    """A polynomial p is a vector of coefficients on P_0, P_2, ..., P_2t."""

    def __init__(self, points: Integers, width: int, groups: Groups, half: int) -> None:
        self.dimension, self.half, self.groups = points.shape[1], half, groups
        self.block, powers = moment_forms(points, groups, half)
        self.to_powers = gegenbauer.coefficients(self.dimension, 2 * half)[::2, ::2]
        self.forms = (self.to_powers @ powers).reshape(-1, powers.shape[2])  # one for each coefficient
        self.sphere_gram = power_scales(self.block) / np.sqrt(self.block.weights.diagonal())
        self.sphere = self.block.coefficients(np.diag(self.sphere_gram))

        nodes, weights = gegenbauer.quadrature(self.dimension, 4 * half)
        basis = gegenbauer.values(self.dimension, 2 * half, nodes)
        self.degrees = [range(k % 2, half + 1 - k // 2 % 2, 2) for k in range(BLOCKS)]
        side = half // 2 + 1
        padded = np.zeros((BLOCKS, side, len(nodes)))
        for k, degrees in enumerate(self.degrees):
            padded[k, : len(degrees)] = basis[degrees]
        multipliers = np.ones((len(groups.radii), BLOCKS, len(nodes)))
        edges = width / np.array(groups.radii, dtype=float)
        multipliers[:, 2:4] = self.dimension * (edges[:, None, None] - nodes**2)  # x² is about 1/d
        multipliers[:, 6:] = 1 - nodes**2
        products = np.einsum("kn,ban,bcn->bkacn", basis[::2] * weights, padded, padded)
        self.maps = np.einsum("bkacn,gbn->gkbac", products, multipliers)  # blocks to coefficients
        self._from_squares = (basis[::2] * weights) @ (basis[: half + 1] ** 2).T

    def polynomials(self, small: Floats) -> Floats:
        """Each group's p, raised by the squares P_k² that make its two forms agree."""
        parts = np.einsum("gkbac,gbac->gkb", self.maps, small)
        p = parts[:, :, 4:].sum(axis=2)
        surplus = p - parts[:, :, :4].sum(axis=2) - np.eye(self.half + 1)[0]
        return np.asarray(
            p + np.maximum(-np.linalg.solve(self._from_squares, surplus.T), 0).T @ self._from_squares.T
        )

    def bound(self, polynomials: Floats, gram: Floats) -> tuple[float, Floats]:
        """The least b that `gram` proves for these polynomials, and the singular Gram matrix of that b."""
        block, total = self.block, polynomials.ravel() @ self.forms
        weighted = self.sphere / block.norms
        level = (total + block.coefficients(gram)) @ weighted / (self.sphere @ weighted)
        gram = block.project(gram, level * self.sphere - total)
        roots = np.sqrt(self.sphere_gram)
        least = np.linalg.eigvalsh(gram / roots / roots[:, None])[0]
        return float(level - least), gram - least * np.diag(self.sphere_gram)

    def conic(self) -> ConicProblem:
        """The free entries are b and the polynomials. The small blocks follow, and the large one is last."""
        count, length = self.maps.shape[:2]
        used = [k for k in range(BLOCKS) if self.degrees[k]]
        ties = []
        for maps in self.maps:
            packs = {k: pack(maps[:, k, : len(self.degrees[k]), : len(self.degrees[k])]) for k in used}
            ties.append(np.block([[packs[k] * (k // 4 == form) for k in used] for form in (0, 1)]))
        rows, columns, factors = triangle(len(self.block.basis))
        places = self.block.index[rows, columns], np.arange(len(rows))
        large = sparse.csr_matrix((self.block.weights[rows, columns] * factors, places))
        scale = sparse.diags(self.block.norms**-0.5)
        twice = sparse.kron(sparse.eye(count), np.vstack([-np.eye(length)] * 2))
        matrix = sparse.bmat(
            [
                [None, twice, sparse.block_diag(ties), None],
                [-scale @ self.sphere[:, None], scale @ self.forms.T, None, scale @ large],
            ],
            format="csr",
        )
        right, cost = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1])
        right[: 2 * count * length : 2 * length], cost[0] = -1, 1
        sides = [len(self.degrees[k]) for k in used] * count + [len(self.block.basis)]
        return ConicProblem(matrix, right, cost, 1 + count * length, 0, tuple(sides))

    def solved_by(self, solver: str, seconds: float) -> Iterate:
        conic = self.conic()
        found = solve(conic, solver, 1e-6, seconds)
        *blocks, gram = conic.matrices(found.x)
        small, remaining = np.zeros((len(self.maps), *self.maps.shape[2:])), iter(blocks)
        for g in range(len(small)):
            for k, degrees in enumerate(self.degrees):
                if degrees:
                    small[g, k, : len(degrees), : len(degrees)] = next(remaining)
        dual = -found.y[-len(self.sphere) :] / np.sqrt(self.block.norms)
        return Iterate(nearest_semidefinite(small), gram, float(found.x[0]), dual)


def nearest_semidefinite(matrices: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray((vectors * np.maximum(values, 0)[..., None, :]) @ vectors.swapaxes(-1, -2))
