"""A certificate's table: in words, and compared cell by cell with the user's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import lcm

import numpy as np
from flint import fmpq

from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.inputs.cells import is_number
from sosproof.inputs.layout import Columns
from sosproof.inputs.tables import build_table, column_names, errors_named_for, is_file, read_columns
from sosproof.kernel.statements.table import Table
from sosproof.runtime.text import listed, number_text, printable


def describe_table(table: Table) -> list[str]:
    lines = [f"Table: {table.size:,} rows; columns {listed(table.names, 500)}."]
    if table.omitted_columns:
        lines.append(f"Columns left out: {listed(table.omitted_columns, 500)}.")
    if table.omitted_rows:
        lines.append(
            f"Rows left out: {len(table.omitted_rows):,}, at {listed(list(map(str, table.omitted_rows)))}."
        )
    return lines


def _matching_table(columns: Columns, claimed: Table, expectation: Expectation) -> Table:
    """The user's columns that correspond to the certificate's: by name, or by place if one side has none."""
    names, options = column_names(columns), replace(expectation.table, drop_missing=True)
    if set(claimed.names) <= set(names):
        recorded = {*claimed.names, *claimed.omitted_columns}
        for name, cells in zip(names, columns.cells, strict=True):
            if name not in recorded and 2 * sum(map(is_number, cells[:100])) > len(cells[:100]):
                raise Mismatch(
                    f"the certificate neither holds column {printable(name)} nor records leaving it out"
                )
        return build_table(columns, replace(options, columns=claimed.names, exclude=None))
    table = build_table(columns, options)
    nameless = columns.names is None or all(name == f"x{j}" for j, name in enumerate(claimed.names, 1))
    if not nameless or len(table.names) != len(claimed.names):
        raise Mismatch(
            f"the certificate has columns {listed(claimed.names)}, the table {listed(table.names)}"
        )
    return table


def _rows(table: Table, denominators: Sequence[int]) -> list[tuple[int, ...]]:
    factors = [common // own for common, own in zip(denominators, table.denominators, strict=True)]
    return list(map(tuple, (table.numerators * np.array(factors, dtype=object)).tolist()))


def _first_difference(claimed: Table, given: Table, lines: Sequence[int]) -> str | None:
    denominators = [lcm(*pair) for pair in zip(claimed.denominators, given.denominators, strict=True)]
    claimed_rows, given_rows = _rows(claimed, denominators), _rows(given, denominators)
    if claimed_rows == given_rows:
        return None
    unmatched, first = Counter(claimed_rows), None
    for line, row in zip(lines, given_rows, strict=True):
        if unmatched[row]:
            unmatched[row] -= 1
        elif first is None:
            first = line, row

    def shown(row: tuple[int, ...]) -> list[str]:
        return [number_text(fmpq(x, q)) for x, q in zip(row, denominators, strict=True)]

    spare = list(+unmatched)
    sizes = f"the certificate has {claimed.size:,} rows and the table {given.size:,}"
    if first is None:
        return f"{sizes}: the table lacks the row {listed(shown(spare[0]))}" if spare else None
    line, row = first
    if not spare:
        return f"{sizes}: the certificate lacks row {line}, {listed(shown(row))}"
    nearest = max(spare, key=lambda other: sum(a == b for a, b in zip(row, other, strict=True)))
    j = next(j for j, cell in enumerate(row) if cell != nearest[j])
    return (
        f"row {line}, column {printable(given.names[j])}: the table has {shown(row)[j]}, "
        f"and the certificate's nearest row has {shown(nearest)[j]}"
    )


def compare_table(claimed: Table, expectation: Expectation) -> str:
    """A line that says what was compared. Raises Mismatch at the first difference."""
    source = expectation.data
    if source is None:
        return "No table was compared: the claim is about the copy inside the certificate. Use --data."
    with errors_named_for(source):
        columns = read_columns(source, expectation.table)
        given = _matching_table(columns, claimed, expectation)
    if len(given.omitted_rows) > len(claimed.omitted_rows):
        raise Mismatch(
            f"row {given.omitted_rows[0]} has a missing value: the table has {len(given.omitted_rows)} such "
            f"rows, but the certificate records {len(claimed.omitted_rows)} as left out"
        )
    dropped = set(given.omitted_rows)
    difference = _first_difference(claimed, given, [line for line in columns.lines if line not in dropped])
    if difference is not None:
        raise Mismatch(difference)
    return f"Every cell matches {printable(str(source)) if is_file(source) else 'the given data'}."
