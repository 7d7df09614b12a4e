"""Coordinates in which a point set is isotropic and its Q diagonal, however ill-conditioned it came."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from sosproof.kernel.limits import Budget
from sosproof.kernel.points import PointSet
from sosproof.kernel.statements.table import Table

type Floats = NDArray[Any]

_PRECISION = 2**50
_BLUR = 1e-11  # so that doubles see the points that lie on a hyperplane exactly


def unlimited() -> Budget:
    """For kernel routines that a search borrows. The closing check applies the real limits."""
    return Budget(10**9)


def log2(number: fmpq) -> int:
    """Within 1 of the logarithm of a positive rational."""
    return int(number.p.bit_length() - number.q.bit_length())


def as_floats(matrix: fmpq_mat) -> Floats:
    return np.array([[int(entry.p) / int(entry.q) for entry in row] for row in matrix.tolist()])


def as_exact(matrix: Floats) -> fmpq_mat:
    """A matrix of doubles, to 53 bits of its largest entry."""
    shift = 53 - int(np.frexp(abs(matrix).max())[1])
    return fmpq_mat(np.rint(np.ldexp(matrix, shift)).astype(np.int64).tolist()) / fmpq(2) ** shift


def diagonal(entries: Sequence[Any]) -> fmpq_mat:
    return fmpq_mat([[entry * (i == j) for j in range(len(entries))] for i, entry in enumerate(entries)])


def second_moment(points: PointSet) -> fmpq_mat:
    return Table(("",) * points.dimension, points.numerators, points.denominators).second_moment


def null_directions(moment: fmpq_mat) -> list[list[fmpq]]:
    """A basis of the directions orthogonal to every point. Each ends at its own dependent coordinate."""
    d, integers = moment.nrows(), moment.numer_denom()[0]
    if integers.rank() == d:
        return []
    basis, nullity = fmpz_mat(integers).nullspace()
    columns = [[fmpq(basis[j, k]) for j in range(d)] for k in range(nullity)]
    return [[entry / next(filter(None, column)) for entry in column] for column in columns]


@dataclass(frozen=True)
class Whitened:
    """`rows` are `matrix` times the points. Row i is in the slab of u if ⟨row, u⟩² ≤ Σ widths[j]·u[j]²."""

    points: PointSet
    moment: fmpq_mat
    matrix: fmpq_mat
    rows: Floats
    widths: Floats

    def original(self, direction: Floats) -> list[fmpq]:
        return list((as_exact(direction[None, :]) * self.matrix).entries())

    def whitened(self, directions: fmpq_mat) -> Floats:
        """Unit vectors, as columns, for the rows of `directions`, which are in the points' coordinates."""
        rows = (directions * self.moment * self.matrix.transpose()).tolist()
        scaled = as_floats(diagonal([1 / max(map(abs, row)) for row in rows]) * fmpq_mat(rows))
        return np.asarray(scaled.T / np.linalg.norm(scaled, axis=1))


def whiten(points: PointSet, moment: fmpq_mat) -> Whitened:
    """`moment`, the points' second moment, must be definite."""
    d = points.dimension
    matrix = scaling = diagonal([fmpq(2) ** -(log2(moment[j, j]) // 2) for j in range(d)])
    settled = False
    while not settled:  # each pass removes as much ill-conditioning as doubles can see
        values, vectors = np.linalg.eigh(as_floats(matrix * moment * matrix.transpose()))
        settled = values[0] > values[-1] / 16
        matrix = as_exact((vectors / np.sqrt(np.maximum(values, 1e-13 * values[-1]))).T) * matrix
    q = matrix * points.q * matrix.transpose()
    exponent = log2(max(q[j, j] for j in range(d)) or fmpq(1))
    widths, vectors = np.linalg.eigh(as_floats(q / fmpq(2) ** exponent))
    matrix = as_exact(vectors.T) * matrix
    if max(map(abs, (matrix * scaling.inv()).entries())) < 1000 and points.largest < 2**500:
        on_numerators = matrix * diagonal([fmpq(1, denominator) for denominator in points.denominators])
        rows = points.numerators.astype(float) @ as_floats(on_numerators).T
    else:  # doubles would cancel or overflow
        rows = points.rounded_image(matrix * _PRECISION, unlimited()).astype(float) / _PRECISION
    return Whitened(
        points, moment, matrix, rows, np.ldexp(np.maximum(widths, 0), np.clip(exponent, -100, 100)) + _BLUR**2
    )
