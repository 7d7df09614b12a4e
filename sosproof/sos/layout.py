"""A program as one homogeneous linear system on a cone, scaled for doubles.

The constants become one more block, of side 1, so a solution is any nonzero x in the cone with A x = 0.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from flint import fmpq
from scipy import sparse

from sosproof.sos.conic import ConicProblem, Floats, pack, packed_length, triangle, unpack
from sosproof.sos.gram import combination
from sosproof.sos.program import Block, Program, Rows, Scalar, block_triplets, scalar_triplets, side_by_side


@dataclass(frozen=True)
class Piece:
    """Block number `origin` of a program, on what is left of its basis. Origin −1 stands for the constants.

    The solver sees the basis multiplied by `scales`, which are powers of 2.
    """

    origin: int
    block: Block
    scales: Floats

    @property
    def side(self) -> int:
        return len(self.scales)

    def keeping(self, kept: list[int]) -> Piece:
        basis = [self.block.basis[k] for k in kept]
        return Piece(self.origin, replace(self.block, basis=basis), self.scales[kept])

    def on_span(self, vectors: list[list[int]]) -> Piece:
        """Restricted to these integer combinations of the basis."""
        basis = [combination(vector, self.block.basis) for vector in vectors]
        lengths = np.linalg.norm(np.array(vectors, float).reshape(-1, self.side) / self.scales, axis=1)
        return Piece(self.origin, replace(self.block, basis=basis), nearest_power(1 / lengths))


def nearest_power(values: Floats) -> Floats:
    return np.exp2(np.rint(np.log2(values)))


class Layout:
    """`matrix` has a column for each scalar, then for each packed Gram entry, and rows of length 1."""

    def __init__(self, program: Program, pieces: list[Piece]) -> None:
        constants, scalars = program.constants, program.scalars
        self.program, self.constants, self.scalars = program, constants, scalars
        self.pieces = [piece for piece in pieces if piece.side]
        self.rows = Rows(program.fold)
        parts = [scalar_triplets(scalar, self.rows) for scalar in scalars]
        parts += [
            block_triplets(piece.block, self.rows)
            if piece.origin >= 0
            else scalar_triplets(Scalar(dict(enumerate(constants))), self.rows)
            for piece in self.pieces
        ]
        widths = [1] * len(scalars) + [packed_length(piece.side) for piece in self.pieces]
        self.starts = np.cumsum([0, *widths])[len(scalars) :]
        units = [
            nearest_power(1 / np.array([np.abs(part[2]).max(initial=0) or 1]))
            for part in parts[: len(scalars)]
        ]
        for piece in self.pieces:
            left, right, _ = triangle(piece.side)
            units.append(piece.scales[left] * piece.scales[right])
        self.units = np.concatenate([[], *units])  # an unknown is its unit times the solver's value
        matrix = side_by_side(parts, widths, len(self.rows.places))
        matrix.eliminate_zeros()
        matrix.data *= self.units[matrix.indices]
        owners = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        self.lengths = np.sqrt(np.bincount(owners, matrix.data**2, matrix.shape[0]))
        self.lengths[self.lengths == 0] = 1
        matrix.data /= self.lengths[owners]
        self.matrix = matrix

    def with_pieces(self, pieces: list[Piece]) -> Layout:
        return Layout(self.program, pieces)

    @cached_property
    def identity(self) -> Floats:
        return np.concatenate([np.zeros(len(self.scalars)), *(pack(np.eye(p.side)) for p in self.pieces)])

    def grams(self, x: Floats) -> list[Floats]:
        return [unpack(x[start:stop]) for start, stop in pairwise(self.starts)]

    def deepest(self) -> ConicProblem:
        """Maximise t, entry 0, such that x = z + t·I has mean eigenvalue 1. The rest of the entries are z."""
        eye, (height, width) = self.identity, self.matrix.shape
        order, entries, diagonal = eye.sum(), self.matrix.tocoo(), np.flatnonzero(eye)
        rows = np.concatenate([entries.row, np.arange(height + 1), np.full(len(diagonal), height)])
        columns = np.concatenate([entries.col + 1, np.zeros(height + 1, int), diagonal + 1])
        values = np.concatenate([entries.data, self.matrix @ eye, [1], eye[diagonal] / order])
        a = sparse.csr_matrix((values, (rows, columns)), shape=(height + 1, width + 1))
        b, c = np.zeros(height + 1), np.zeros(width + 1)
        b[-1], c[0] = 1, -1
        return ConicProblem(a, b, c, len(self.scalars) + 1, 0, tuple(piece.side for piece in self.pieces))

    def exact_column(self, column: int) -> dict[int, fmpq]:
        """What one unknown, a scalar or the Gram entries (i, j) and (j, i), adds to each equation."""
        if column < len(self.scalars):
            return self.rows.entries(self.scalars[column].polynomials)
        k = int(np.searchsorted(self.starts, column, "right")) - 1
        piece = self.pieces[k]
        if piece.origin < 0:
            return self.rows.entries(dict(enumerate(self.constants)))
        i, j = (int(index[column - self.starts[k]]) for index in triangle(piece.side)[:2])
        block = piece.block
        return self.rows.entries(
            {block.identity: block.basis[i] * block.basis[j] * block.times * (1 + (i != j))}
        )

    def pruned(self) -> Layout:
        """Without the basis elements whose squares nothing can cancel. This finds the Newton polytope."""
        entries, (height, width) = self.matrix.tocoo(), self.matrix.shape
        ends = np.full((2, width), -1)  # the two basis elements of each column; −1 for a scalar
        firsts = np.cumsum([0, *(piece.side for piece in self.pieces)])
        for piece, start, first in zip(self.pieces, self.starts, firsts, strict=False):
            ends[:, start : start + packed_length(piece.side)] = first + np.array(triangle(piece.side)[:2])
        left, right = ends[:, entries.col]
        signed = (left == right) & (left >= 0)
        alive = np.ones(firsts[-1] + 1, dtype=bool)
        while True:
            live = alive[left] & alive[right]
            up = np.bincount(entries.row[live & (~signed | (entries.data > 0))], minlength=height)
            down = np.bincount(entries.row[live & (~signed | (entries.data < 0))], minlength=height)
            doomed = live & ((up == 0) | (down == 0))[entries.row]
            if not doomed.any():
                break
            alive[left[doomed]] = False
        if alive.all():
            return self
        kept = [np.flatnonzero(alive[a:b]).tolist() for a, b in pairwise(firsts)]
        return self.with_pieces([piece.keeping(k) for piece, k in zip(self.pieces, kept, strict=True)])
