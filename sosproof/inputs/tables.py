"""Any table to exact numbers: choosing its columns, and naming every cell that cannot be read."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sosproof.inputs.arrays import from_npy, from_object
from sosproof.inputs.cells import Reading, exact_column, is_missing, read_column
from sosproof.inputs.grids import read_text, read_workbook
from sosproof.inputs.layout import Columns, arrange
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.statements.table import Table
from sosproof.runtime.files import file_errors

_INDEX_NAME = re.compile(
    r"|#|unnamed: 0|index|idx|(.*[ _.])?id|row([ _.]?names?)?|no\.?|nr\.?", re.IGNORECASE
)

Selection = str | Sequence[str | int] | None


@dataclass(frozen=True)
class TableOptions:
    """`columns` and `exclude` hold names or numbers from 1, as a list or with commas between them."""

    columns: Selection = None
    exclude: Selection = None
    drop_missing: bool = False
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None


def default_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(1, count + 1)]


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_columns(source: Any, options: TableOptions) -> Columns:
    """The cells of a file, of standard input ("-"), or of a Python object."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be . or , and not {quoted(str(options.decimal))}")
    if not is_file(source):
        return from_object(source)
    with file_errors("read", "it"):
        if os.fspath(source) == "-":
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        else:
            with Path(source).open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise LimitExceeded(f"the file is past the limit of {limits.FILE_BYTES:,} bytes")
    if data.startswith(b"\x93NUMPY"):
        return from_npy(data)
    is_workbook = data.startswith(b"PK\x03\x04")
    grid = read_workbook(data, options.sheet) if is_workbook else read_text(data, options.decimal)
    return arrange(grid, options.header, options.decimal)


def column_names(columns: Columns) -> list[str]:
    """Distinct names: a column without one is named by its place, and a repeat is numbered."""
    if columns.names is None:
        return default_names(len(columns.cells))
    names: dict[str, None] = {}
    for j, given in enumerate(columns.names, 1):
        name = given or f"column {j}"
        while name in names:
            name = f"{name} ({j})"
        names[name] = None
    return list(names)


def find_column(names: Sequence[str], wanted: str | int) -> int:
    """The index of a column given by its name, in any letter case, or by its number from 1."""
    text = str(wanted).strip()
    if text in names and not isinstance(wanted, int):
        return names.index(text)
    alike = [j for j, name in enumerate(names) if name.casefold() == text.casefold()]
    if len(alike) == 1 and not isinstance(wanted, int):
        return alike[0]
    if re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= len(names):
        return int(text) - 1
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise InputError(f"there is no column {quoted(text)}; the columns are {listed} (or 1 to {len(names)})")


def _select(names: Sequence[str], selection: Selection) -> list[int]:
    if isinstance(selection, str):
        selection = [selection] if selection in names else selection.split(",")
    chosen: list[int] = []
    for wanted in selection if selection is not None else ():
        span = None if wanted in names else re.fullmatch(r"\s*([0-9]{1,9})-([0-9]{1,9})\s*", str(wanted))
        first, last = (
            find_column(names, end) for end in (map(int, span.groups()) if span else (wanted, wanted))
        )
        chosen += range(first, last + 1)
    return list(dict.fromkeys(chosen))


def _is_index(columns: Columns, j: int) -> bool:
    """Whether column j of a file only numbers its rows."""
    cells = columns.cells[j]
    if j > 0 or len(columns.cells) == 1 or not all(re.fullmatch("[0-9]{1,18} *", cell) for cell in cells):
        return False
    if len(set(cells)) < len(cells):
        return False
    if columns.names is not None:
        return bool(_INDEX_NAME.fullmatch(columns.names[j]))
    numbers = list(map(int, cells))
    if (
        columns.separator
        and len(cells) > 4
        and min(numbers) <= 1
        and max(numbers) - min(numbers) < len(cells)
    ):
        raise InputError(
            f"column 1 counts the rows from row {columns.lines[0]} on, and may be an index or data. "
            f"Say which with --exclude 1 or --columns 1-{len(columns.cells)}"
        )
    return False


def _settle_marks(
    readings: dict[int, Reading], columns: Columns, names: list[str]
) -> dict[int, Sequence[Any]]:
    """Each column under its decimal mark. One that allows both follows the columns that allow only one."""
    shown = {next(iter(reading.by_mark)) for reading in readings.values() if len(reading.by_mark) == 1}
    settled = {}
    for j, reading in readings.items():
        first, *others = reading.by_mark.values()
        if others and first != others[0]:
            if len(shown) != 1:
                i = next(i for i, (a, b) in enumerate(zip(first, others[0], strict=True)) if a != b)
                raise InputError(
                    f"row {columns.lines[i]}, column {quoted(names[j])}: {quoted(columns.cells[j][i])} may "
                    "have a decimal mark or a thousands separator. Name the mark: --decimal . or --decimal ,"
                )
            first = reading.by_mark[min(shown)]
        settled[j] = first
    return settled


def _rows_to_drop(
    numbers: dict[int, Sequence[Any]], columns: Columns, names: list[str], options: TableOptions
) -> set[int]:
    unread = sorted(
        (i, j) for j, column in numbers.items() if None in column for i, v in enumerate(column) if v is None
    )
    for i, j in unread:
        cell, place = columns.cells[j][i], f"row {columns.lines[i]}, column {quoted(names[j])}"
        if not is_missing(cell):
            hint = "; if this row is a header, use --header" if i == 0 and columns.names is None else ""
            raise InputError(f"{place}: {quoted(cell.strip())} is not a finite number{hint}")
        if not options.drop_missing:
            raise InputError(
                f"{place}: the value is missing ({quoted(cell)}); --drop-missing leaves such rows out"
            )
    return {i for i, _ in unread}


def build_table(columns: Columns, options: TableOptions) -> Table:
    names = column_names(columns)
    named, excluded = _select(names, options.columns), _select(names, options.exclude)
    readings = {}
    for j in named or range(len(names)):
        if j in excluded or (not named and _is_index(columns, j)):
            continue
        reading = read_column(columns.cells[j], options.decimal, columns.separator == ";")
        numbers = reading.numbers()
        present = (
            numbers if numbers == len(columns.lines) else sum(not is_missing(c) for c in columns.cells[j])
        )
        if named or (numbers and 2 * numbers >= present):
            readings[j] = reading
    if not readings:
        raise InputError("no numeric column is left")
    if len(readings) > limits.TABLE_COLUMNS or len(readings) * len(columns.lines) > limits.TABLE_CELLS:
        raise LimitExceeded(
            f"{len(columns.lines):,} rows of {len(readings):,} columns are past the limit of "
            f"{limits.TABLE_COLUMNS} columns or {limits.TABLE_CELLS:,} cells"
        )
    settled = _settle_marks(readings, columns, names)
    dropped = _rows_to_drop(settled, columns, names, options)
    if len(dropped) == len(columns.lines):
        raise InputError("every row has a missing value")

    numerators = np.empty((len(columns.lines) - len(dropped), len(settled)), dtype=object)
    denominators = []
    for k, (j, cells) in enumerate(settled.items()):
        kept = [cell for i, cell in enumerate(cells) if i not in dropped] if dropped else cells
        numerators[:, k], denominator = exact_column(kept, names[j])
        denominators.append(denominator)
    unnamed = {j for j in range(len(names)) if columns.names is None or not columns.names[j]}
    omitted = [
        name
        for j, name in enumerate(names)
        if j not in settled and (j not in unnamed or any(map(str.strip, columns.cells[j])))
    ]
    return Table(
        tuple(names[j] for j in settled),
        numerators,
        tuple(denominators),
        tuple(omitted),
        tuple(columns.lines[i] for i in sorted(dropped)),
    )


@contextmanager
def errors_named_for(source: Any) -> Iterator[None]:
    """Put the file's name before the message of an error in it."""
    try:
        yield
    except InputError as error:
        if not is_file(source):
            raise
        raise type(error)(f"{'standard input' if os.fspath(source) == '-' else source}: {error}") from None


def load_table(source: Any, options: TableOptions = TableOptions()) -> Table:
    """A path, "-", an array, a data frame, a mapping of columns or a list of rows, as an exact table."""
    if isinstance(source, Table):
        return source
    with errors_named_for(source):
        return build_table(read_columns(source, options), options)


def float_rows(numerators: Any, denominators: Sequence[int]) -> Any:
    """Exact rows as doubles, for searches."""
    try:
        return (numerators / np.array(denominators, dtype=object)).astype(float)
    except OverflowError:
        raise InputError("a value is past the range of a double, about 1e308") from None
