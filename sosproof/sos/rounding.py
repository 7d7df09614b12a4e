"""Rounding a point that is well inside a layout's cone to an exact solution with short numbers.

Most unknowns are rounded to a coarse grid. One pivot for each equation is then solved for exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import linalg
from scipy.sparse.linalg import splu

from sosproof.kernel.polynomial import Poly
from sosproof.runtime.encoding import Json
from sosproof.sos import steps
from sosproof.sos.conic import Floats, triangle
from sosproof.sos.elimination import Row, sparse_pivots, sparse_solve
from sosproof.sos.gram import SquareSum, as_squares, combination
from sosproof.sos.interior import independent_columns
from sosproof.sos.layout import Layout, nearest_power
from sosproof.sos.program import Block, Scalar

_BITS = (0, 1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 24, 28, 32, 38, 44, 52)
_DENSE_ENTRIES = 5e7


@dataclass(frozen=True)
class ExactSolution:
    """Rational values that satisfy a program. Blocks that came out as 0 are left out of `sums`."""

    sums: list[tuple[Block, SquareSum]]
    scalars: list[tuple[Scalar, fmpq]]

    def multiples(self, identity: int = 0) -> list[tuple[int, Poly]]:
        """Each equation that is used, by its fact, with its multiplier."""
        found: dict[int, Poly] = {}
        for scalar, value in self.scalars:
            if scalar.fact is not None and identity in scalar.polynomials:
                found[scalar.fact] = found.get(scalar.fact, 0) + scalar.by * value
        return [(fact, by) for fact, by in found.items() if not by.is_zero()]

    def identity_json(self, strict: Sequence[int], identity: int = 0, weight: int | fmpq = 1) -> Json:
        """The `identity` rule, where the program's constant was `weight` times the `strict` facts."""
        sums = [(block.facts, found.to_json()) for block, found in self.sums if block.identity == identity]
        return steps.identity(strict, sums, self.multiples(identity), weight)


def _is_sparse(rows: int, columns: int, entries: int) -> bool:
    return rows > 600 and entries < 0.004 * rows * columns


def _pivots(layout: Layout, room: Floats) -> tuple[list[int], list[int], int] | None:
    """Rows and columns of a square system that determines all rows, and the size of its first part.

    That part is dense, or sparse if the size is negative. After it, each column meets no earlier row.
    `room` says how far each unknown can safely move.
    """
    matrix = layout.matrix.multiply(room).tocsr()
    matrix.eliminate_zeros()
    owners, sizes = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), np.abs(matrix.data)
    largest = np.zeros(matrix.shape[0])
    np.maximum.at(largest, owners, sizes)
    waiting = largest > 0
    rows: list[int] = []
    columns: list[int] = []
    while True:
        live = waiting[owners]
        alone = np.bincount(matrix.indices[live], minlength=len(room)) == 1
        usable = np.flatnonzero(live & alone[matrix.indices] & (sizes > 1e-3 * largest[owners]))
        if not len(usable):
            break
        usable = usable[np.argsort(-sizes[usable], kind="stable")]
        peeled, best = np.unique(owners[usable], return_index=True)
        rows, columns = peeled.tolist() + rows, matrix.indices[usable[best]].tolist() + columns
        waiting[peeled] = False
    core_rows, core_columns = np.flatnonzero(waiting), np.unique(matrix.indices[waiting[owners]])
    if not len(core_rows):
        return rows, columns, 0
    if _is_sparse(len(core_rows), len(core_columns), int(waiting[owners].sum())):
        ends = zip(core_rows.tolist(), matrix.indptr[core_rows], matrix.indptr[core_rows + 1], strict=True)
        table = {
            k: dict(zip(matrix.indices[a:b].tolist(), matrix.data[a:b].tolist(), strict=True))
            for k, a, b in ends
        }
        pivots = sparse_pivots(table)
        return [row for row, _ in pivots] + rows, [column for _, column in pivots] + columns, -len(pivots)
    if len(core_rows) * len(core_columns) > _DENSE_ENTRIES:
        return None
    core = layout.matrix[core_rows][:, core_columns].toarray()
    span, _, independent = independent_columns(core.T)
    order = linalg.qr(span.T * room[core_columns], mode="r", pivoting=True)[1][: len(independent)]
    return core_rows[independent].tolist() + rows, core_columns[order].tolist() + columns, len(order)


def _exact_grams(layout: Layout, values: list[fmpq]) -> list[fmpq_mat]:
    grams = []
    for piece, start in zip(layout.pieces, layout.starts, strict=False):
        left, right, _ = triangle(piece.side)
        places = np.empty((piece.side, piece.side), dtype=int)
        places[left, right] = places[right, left] = start + np.arange(len(left))
        grams.append(fmpq_mat(piece.side, piece.side, [values[k] for k in places.ravel().tolist()]))
    return grams


def _residual(layout: Layout, values: list[fmpq]) -> dict[int, fmpq]:
    parts: list[list[Poly]] = [[0 * constant] for constant in layout.constants]
    for scalar, value in zip(layout.scalars, values, strict=False):
        for identity, polynomial in scalar.polynomials.items():
            parts[identity].append(polynomial * value)
    for piece, gram in zip(layout.pieces, _exact_grams(layout, values), strict=True):
        if piece.origin < 0:
            for part, constant in zip(parts, layout.constants, strict=True):
                part.append(constant * gram[0, 0])
        else:
            basis = piece.block.basis
            form = combination([combination(row, basis) for row in gram.tolist()], basis)
            parts[piece.block.identity].append(form * piece.block.times)
    return layout.rows.entries({identity: sum(part) for identity, part in enumerate(parts)})


def _dense_part(rows: list[int], columns: list[Row], residual: Row) -> list[fmpq]:
    places, matrix = {row: k for k, row in enumerate(rows)}, fmpq_mat(len(rows), len(rows))
    for k, column in enumerate(columns):
        for row in column.keys() & places.keys():
            matrix[places[row], k] = column[row]
    return list(matrix.solve(fmpq_mat(len(rows), 1, [-residual.get(row, 0) for row in rows])).entries())


def _sparse_part(rows: list[int], columns: list[Row], residual: Row) -> list[fmpq]:
    table: dict[int, Row] = {row: {-1: residual.get(row, fmpq(0))} for row in rows}
    for k, column in enumerate(columns):
        for row, entry in column.items():
            if row in table and entry:
                table[row][k] = entry
    values = sparse_solve(table, [(row, k) for k, row in enumerate(rows)])
    return [values[k] for k in range(len(rows))]


def _solve_pivots(layout: Layout, values: list[fmpq], rows: list[int], columns: list[int], core: int) -> bool:
    """Fill in the pivots of `values`, which hold 0. False if an equation is still broken."""
    residual = _residual(layout, values)
    entries = [layout.exact_column(column) for column in columns]
    try:
        first = (_dense_part if core >= 0 else _sparse_part)(
            rows[: abs(core)], entries[: abs(core)], residual
        )
        for k, column in enumerate(entries):
            value = first[k] if k < abs(core) else -residual.get(rows[k], fmpq(0)) / column.get(rows[k], 0)
            values[columns[k]] = value
            for row, entry in column.items():
                residual[row] = residual.get(row, 0) + entry * value
    except ZeroDivisionError:
        return False
    return not any(residual.values())


class _Depth:
    """The least eigenvalue of a point, relative to a positive definite one."""

    def __init__(self, layout: Layout, x: Floats) -> None:
        self._layout = layout
        self._whiteners = [np.linalg.inv(np.linalg.cholesky(gram)) for gram in layout.grams(x)]

    def exceeds(self, x: Floats, least: float) -> bool:
        pairs = zip(self._whiteners, self._layout.grams(x), strict=True)
        relative = (w @ gram @ w.T for w, gram in pairs)
        return all(np.isfinite(each).all() and np.linalg.eigvalsh(each)[0] > least for each in relative)


def round_point(layout: Layout, x: Floats, coarsest: int = 0) -> ExactSolution | None:
    """An exact solution near `x`, with at least `coarsest` bits of it kept and the first Gram entry 1."""
    anchor = layout.starts[0]
    if not x[anchor] > 0:
        return None
    x = x / (x[anchor] * layout.units[anchor])
    try:
        depth = _Depth(layout, x)
    except np.linalg.LinAlgError:
        return None
    free = len(layout.scalars)
    sizes, factors = [np.full(free, np.abs(x[free:]).max())], [np.ones(free)]
    for gram in layout.grams(x):
        left, right, packing = triangle(len(gram))
        sizes.append(np.sqrt(gram.diagonal()[left] * gram.diagonal()[right]))
        factors.append(packing)
    size, factor = np.concatenate(sizes), np.concatenate(factors)
    room = size / size.max()
    room[anchor] = 0
    for k, scalar in enumerate(layout.scalars):  # a user's own unknowns should come out shortest
        room[k] = 1 if scalar.fact is not None else 1e-5
    if (chosen := _pivots(layout, room)) is None:
        return None
    rows, columns, core = chosen
    equations = layout.matrix[rows]
    try:
        solve = splu(equations[:, columns].tocsc()).solve if rows else np.asarray
    except RuntimeError:  # singular
        return None
    attempts = 0
    for bits in (bits for bits in _BITS if bits >= coarsest):
        grid = nearest_power(size) * 2.0**-bits
        rounded = np.rint(x / factor / grid) * grid
        rounded[columns], rounded[anchor] = 0, 1 / layout.units[anchor]
        point = rounded * factor
        point[columns] = solve(-(equations @ point))
        if depth.exceeds(point, 0.02):
            values = [fmpq(*value.as_integer_ratio()) for value in (rounded * layout.units).tolist()]
            if not _solve_pivots(layout, values, rows, columns, core):
                return None
            if (found := as_solution(layout, values)) or (attempts := attempts + 1) == 2:
                return found
    return None


def as_solution(layout: Layout, values: list[fmpq]) -> ExactSolution | None:
    sums = []
    for piece, gram in zip(layout.pieces, _exact_grams(layout, values), strict=True):
        if (squares := as_squares(piece.block.basis, gram)) is None:
            return None
        if piece.origin >= 0:
            sums.append((piece.block, squares))
    return ExactSolution(sums, list(zip(layout.scalars, values, strict=False)))
