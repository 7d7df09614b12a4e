"""The exact table inside a statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from sosproof.kernel import limits
from sosproof.kernel.document import Node
from sosproof.kernel.limits import words
from sosproof.kernel.points import Integers, magnitude

# A dot product of _CHUNK digits stays within 2^14 · (2^24)² = 2^62, and so fits an int64.
_CHUNK = 2**14
_DIGIT_BITS = 24


def _gram(columns: Integers) -> Integers:
    """columns · columnsᵀ. For short integers NumPy, digit by digit, is quicker than FLINT."""
    count = magnitude(columns).bit_length() // _DIGIT_BITS + 1
    if count > 6:
        matrix = fmpz_mat(columns.tolist())
        return np.array([list(map(int, row)) for row in (matrix * matrix.transpose()).tolist()], dtype=object)
    digits = []
    for _ in range(count - 1):
        digits.append((columns & (2**_DIGIT_BITS - 1)).astype(np.int64, order="C"))
        columns = columns >> _DIGIT_BITS
    digits.append(columns.astype(np.int64, order="C"))  # the top digit keeps the sign
    return np.asarray(
        sum(
            np.einsum("ik,jk->ij", left, right).astype(object) << (_DIGIT_BITS * (a + b))
            for a, left in enumerate(digits)
            for b, right in enumerate(digits)
        )
    )


@dataclass(frozen=True)
class Table:
    """Cell (i, j) is `numerators[i, j] / denominators[j]`, and the numerators are Python integers."""

    names: tuple[str, ...]
    numerators: Integers
    denominators: tuple[int, ...]
    omitted_columns: tuple[str, ...] = ()
    omitted_rows: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return len(self.numerators)

    @cached_property
    def mean(self) -> list[fmpq]:
        sums = self.numerators.sum(axis=0)
        return [fmpq(total, self.size * q) for total, q in zip(sums, self.denominators, strict=True)]

    @cached_property
    def second_moment(self) -> fmpq_mat:
        d, q = len(self.names), self.denominators
        gram = np.zeros((d, d), dtype=object)
        for start in range(0, self.size, _CHUNK):
            gram += _gram(self.numerators[start : start + _CHUNK].T.astype(object))
        return fmpq_mat([[fmpq(gram[i, j], self.size * q[i] * q[j]) for j in range(d)] for i in range(d)])

    def moment_about(self, centre: Sequence[fmpq]) -> fmpq_mat:
        mean = fmpq_mat([self.mean])
        offset = mean - fmpq_mat([list(centre)])
        return self.second_moment - mean.transpose() * mean + offset.transpose() * offset

    def minus(self, centre: Sequence[fmpq]) -> tuple[Integers, tuple[int, ...]]:
        """Numerators and denominators of the rows less `centre`."""
        shifts = [c * q for c, q in zip(centre, self.denominators, strict=True)]
        factors = np.array([int(shift.q) for shift in shifts], dtype=object)
        numerators = self.numerators * factors
        numerators -= np.array([int(shift.p) for shift in shifts], dtype=object)
        return numerators, tuple(q * factor for q, factor in zip(self.denominators, factors, strict=True))


def read_table(node: Node) -> Table:
    columns_node, omitted_columns, omitted_rows = node.fields("columns", "omitted_columns", "omitted_rows")
    budget, d = node.budget, len(columns_node.items())
    budget.allow(d, limits.TABLE_COLUMNS, "columns")
    fields = [column.fields("name", "denominator", "values") for column in columns_node.items()]
    budget.allow(sum(values.text().count(" ") + 1 for _, _, values in fields), limits.TABLE_CELLS, "cells")
    names = tuple(name.text() for name, _, _ in fields)
    denominators = [denominator.positive() for _, denominator, _ in fields]
    columns = [values.integers() for _, _, values in fields]
    columns_node.require(d > 0 and len(columns[0]) > 0, "the table is empty")
    columns_node.require(len({len(column) for column in columns}) == 1, "the columns differ in length")
    columns_node.require(len(set(names)) == d, "a name is repeated")
    columns_node.require(all(q.q == 1 for q in denominators), "a denominator is not an integer")
    numerators = np.array(columns, dtype=object).T
    size = words(magnitude(numerators).bit_length() + max(q.height_bits() for q in denominators))
    work = numerators.size * (200 + 2 * d * size * size) + d * d * 2_000 * size * size
    budget.spend(work, (numerators.size + 4 * d * d) * 8 * size, "the table's moments")
    return Table(
        names,
        numerators,
        tuple(int(q.p) for q in denominators),
        tuple(item.text() for item in omitted_columns.items()),
        tuple(omitted_rows.counts()),
    )
