"""Conic problems in standard form, the numerical input of every solver.

    minimise c·x  subject to  A x = b,  x = (free entries, nonnegative entries, packed PSD blocks)
    maximise b·y  subject to  s = c − Aᵀy,  with s zero on the free entries and in the cone elsewhere

A block is packed as its upper triangle by rows, with off-diagonal entries times √2, so that the dot
product of two packed matrices is their trace product.
"""

from dataclasses import dataclass
from functools import cache
from math import isqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Outcome = Literal["solved", "inaccurate", "infeasible", "unbounded", "failed"]


def packed_length(side: int) -> int:
    return side * (side + 1) // 2


@cache
def triangle(side: int) -> tuple[Indices, Indices, Floats]:
    """The row, the column and the factor (1 or √2) of each packed entry."""
    rows, columns = np.triu_indices(side)
    return rows, columns, np.where(rows == columns, 1.0, np.sqrt(2))


def pack(matrix: Floats) -> Floats:
    """Pack a symmetric matrix, or a stack of them."""
    rows, columns, factors = triangle(matrix.shape[-1])
    return matrix[..., rows, columns] * factors


def unpack(packed: Floats) -> Floats:
    side = isqrt(2 * packed.shape[-1])
    rows, columns, factors = triangle(side)
    matrix = np.empty((*packed.shape[:-1], side, side))
    matrix[..., rows, columns] = matrix[..., columns, rows] = packed / factors
    return matrix


@dataclass(frozen=True)
class ConicProblem:
    """`a` is a SciPy sparse matrix with one column for each entry of x. `sides` are the PSD blocks'."""

    a: Any
    b: Floats
    c: Floats
    free: int = 0
    nonnegative: int = 0
    sides: tuple[int, ...] = ()

    def block_slices(self) -> list[slice]:
        start, slices = self.free + self.nonnegative, []
        for side in self.sides:
            slices.append(slice(start, start := start + packed_length(side)))
        return slices

    def matrices(self, vector: Floats) -> list[Floats]:
        """The PSD blocks of a primal point x or of a dual slack s."""
        return [unpack(vector[entries]) for entries in self.block_slices()]


@dataclass(frozen=True)
class ConicSolution:
    """A status is a hint and never evidence. When "infeasible", y is a ray: b·y > 0, −Aᵀy in the cone."""

    status: Outcome
    x: Floats
    y: Floats
    s: Floats
