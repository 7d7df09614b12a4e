"""Text files and workbooks to rows of cells."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sosproof.inputs.cells import is_number
from sosproof.kernel import limits
from sosproof.kernel.errors import InputError, LimitExceeded

_SEPARATORS = (",", "\t", ";", "|", " ")  # in order of preference
_DECLARED = re.compile(r"sep=(.)\r?\n", re.IGNORECASE)
_SAMPLE_ROWS = 200
_WIDEST_ROW = 20_000


@dataclass
class Grid:
    """The rows that are not empty, and the line or row number of each."""

    rows: list[list[str]]
    lines: list[int]
    separator: str = ""


def _collect(numbered: Iterator[tuple[int, list[str]]], separator: str = "") -> Grid:
    grid, cells = Grid([], [], separator), 0
    for line, row in numbered:
        cells += len(row) + 1
        if cells > 2 * limits.TABLE_CELLS or len(row) > _WIDEST_ROW:
            raise LimitExceeded(
                f"row {line}: past the limit of {limits.TABLE_CELLS:,} cells or {_WIDEST_ROW:,} columns"
            )
        if any(map(str.strip, row)):
            grid.rows.append(row)
            grid.lines.append(line)
    return grid


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"row {reader.line_num}: {error}; is a quotation mark left open?") from None


def _digits_read(sample: str, separator: str) -> int:
    """How many digits land in numeric cells of the usual row, if this is the separator."""
    rows = [row for _, row in islice(_split(sample, separator), _SAMPLE_ROWS) if any(map(is_number, row))]
    if not rows:
        return 0
    width = Counter(map(len, rows)).most_common(1)[0][0]
    numeric = (cell for row in rows if len(row) >= width for cell in row if is_number(cell))
    return sum(sum(map(str.isdigit, cell)) for cell in numeric) if width > 1 else 0


def read_text(data: bytes, decimal: str | None) -> Grid:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"row {line} is not UTF-8 text: save the table as CSV UTF-8 or as .xlsx") from None
    if "\0" in text:
        raise InputError("this is not UTF-8 text: save the table as CSV UTF-8 or as .xlsx")
    if declared := _DECLARED.match(text):
        return _collect(_split("\n" + text[declared.end() :], declared[1]), declared[1])
    sample = text[:100_000]
    # With decimal commas, a comma separates only cells that are quoted.
    candidates = [mark for mark in _SEPARATORS if mark != decimal or '"' in sample]
    scores = {mark: _digits_read(sample, mark) for mark in candidates if mark in sample or mark == " "}
    best = max(scores, key=lambda mark: scores[mark])
    separator = best if scores[best] else "\0"
    return _collect(_split(text.rstrip("\x1a"), separator), separator)


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    from openpyxl import load_workbook

    grids = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for page in workbook.worksheets:
                if sheet is None or page.title.casefold() == sheet.casefold():
                    page.reset_dimensions()  # some programs record them wrongly
                    rows = (
                        ["" if v is None else str(v) for v in row] for row in page.iter_rows(values_only=True)
                    )
                    grids[page.title] = _collect(enumerate(rows, 1))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of its zip and XML readers through
        raise InputError(f"this is not a readable .xlsx workbook ({error})") from None
    tables = [name for name, grid in grids.items() if sum(any(map(is_number, r)) for r in grid.rows[:50]) > 1]
    if len(tables) > 1 or not grids:
        raise InputError(f"choose a sheet with --sheet: {', '.join(tables or workbook.sheetnames)}")
    return grids[tables[0]] if tables else next(iter(grids.values()))
