"""Telling a grid's titles, header and footnotes from its data, and refusing when that would be a guess."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from sosproof.inputs.cells import is_missing, is_number
from sosproof.inputs.grids import Grid
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError

_SAMPLE_ROWS = 200
_WHOLE = re.compile(r"\s*[0-9]{1,18}\s*")
_SUMMARY = re.compile(r"\s*(grand )?(totals?|sum|mean|average):?\s*", re.IGNORECASE)


@dataclass
class Columns:
    """Cells by column. `names` is None without a header; `lines` numbers the rows as the user sees them."""

    names: list[str] | None
    cells: list[Sequence[str]]
    lines: Sequence[int]
    separator: str = ""


def _cell(row: Sequence[str], j: int) -> str:
    return row[j] if j < len(row) else ""


def _filled(row: Sequence[str]) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    with_numbers = [row for row in rows if any(map(is_number, row))]
    counts = Counter(j for row in with_numbers for j, cell in enumerate(row) if is_number(cell))
    return [j for j in sorted(counts) if 2 * counts[j] > len(with_numbers)] or sorted(counts)


def _could_be_header(first: Sequence[str], rest: Sequence[Sequence[str]], numeric: list[int]) -> bool:
    """Whether a first row of numbers may be labels, such as 0, 1, 2 or years."""
    cells = [_cell(first, j) for j in numeric if _cell(first, j).strip()]
    if len(cells) < 2 or len(rest) < 2 or not all(map(_WHOLE.fullmatch, cells)):
        return False
    labels = list(map(int, cells))
    below = [_cell(row, j) for row in rest for j in numeric]
    mostly_decimals = 2 * sum(bool(re.search(r"[.,/]", cell)) for cell in below) > len(below)
    counting = len(labels) > 2 and labels == list(range(len(labels)))
    years = all(1800 < label < 2200 for label in labels)
    return all(a < b for a, b in pairwise(labels)) and (mostly_decimals or counting or years)


def _find_header(grid: Grid, header: bool | None) -> tuple[int | None, int]:
    """The index of the header row, if any, and of the first row of data."""
    sample = grid.rows[:_SAMPLE_ROWS]
    numeric = _numeric_columns(sample)
    if not numeric:
        raise InputError("the table has no numbers")

    def is_data(row: Sequence[str]) -> bool:
        return 2 * sum(is_number(_cell(row, j)) for j in numeric) > len(numeric)

    def is_labels(row: Sequence[str]) -> bool:
        filled = sum(not is_missing(cell) for cell in row)
        return not any(is_number(_cell(row, j)) for j in numeric) and 2 * filled > len(numeric)

    first = next((k for k, row in enumerate(sample) if is_data(row)), len(sample))
    labelled = [k for k in range(first) if is_labels(sample[k])]
    if labelled and header is not False:
        last = labelled[-1]
        if last - 1 in labelled and grid.lines[last - 1] == grid.lines[last] - 1:
            if len(numeric) == 1 and _filled(sample[last - 1]) >= _filled(sample[last]):
                return last - 1, last  # the second may be a bad cell, and is then reported as one
            if _filled(sample[last - 1]) >= _filled(sample[last]) and len(set(sample[last - 1]) - {""}) > 1:
                return last - 1, last + 1  # names, then their units
        return last, last + 1
    # Rows above the data are titles only if they hold no number and do not fill the table's width.
    start = next(
        k for k, row in enumerate(sample) if any(map(is_number, row)) or is_labels(row) or is_missing(row[0])
    )
    if header:
        return start, start + 1
    if header is None and _could_be_header(sample[start], sample[start + 1 :], numeric):
        raise InputError(
            f"row {grid.lines[start]} may be a header or data: it starts "
            f"{quoted(' '.join(sample[start][:4]))}. Say which with --header or --no-header"
        )
    return None, start


def _is_footnote(row: Sequence[str], width: int) -> bool:
    return width > 1 and _filled(row) == 1 and not is_number(row[0]) and not is_missing(row[0])


def arrange(grid: Grid, header: bool | None, decimal: str | None) -> Columns:
    if not grid.rows:
        raise InputError("the table is empty")
    header_at, start = _find_header(grid, header)
    names = None if header_at is None else [name.strip() for name in grid.rows[header_at]]
    if names and names[0].startswith("#") and (names[0] != "#" or grid.separator == " "):
        names = [names[0][1:].strip()] * (names[0] != "#") + names[1:]  # as numpy.savetxt writes it
    body = [k for k in range(start, len(grid.rows)) if not _is_comment(grid.rows[k])]
    if not body:
        raise InputError("the table has a header but no rows")
    width = Counter(len(grid.rows[k]) for k in body[:_SAMPLE_ROWS]).most_common(1)[0][0]
    while len(body) > 1 and _is_footnote(grid.rows[body[-1]], width):
        body.pop()
    rows, lines = [grid.rows[k] for k in body], [grid.lines[k] for k in body]

    two_integers = (
        grid.separator == "," and width <= 2 and not any("." in cell for r in rows[:50] for cell in r)
    )
    if two_integers and decimal is None and start > 0 and _filled(grid.rows[start - 1]) == 1:
        raise InputError(
            f"row {lines[0]} may be two columns under a title, or one with decimal commas. "
            "Say which with --decimal . or --decimal ,"
        )
    if names is not None:
        if len(names) == width - 1 and all(_filled(row) == width for row in rows[:_SAMPLE_ROWS]):
            if len({row[0] for row in rows}) < len(rows):
                raise InputError(f"row {lines[0]} has {width} cells, but the header has {len(names)}")
            names.insert(0, "")  # as R writes row names
        width = len(names)
    for row, line in zip(rows, lines, strict=True):
        # Between blanks, a short row does not show which cell is missing.
        if len(row) != width and (_filled(row) > width or grid.separator == " "):
            hint = "; if commas are decimal marks, use --decimal ," if grid.separator == "," else ""
            raise InputError(f"row {line} has {_filled(row)} cells, but the table has {width} columns{hint}")
    for j, cell in enumerate(rows[-1]):
        if _SUMMARY.fullmatch(cell) and sum(_cell(row, j) == cell for row in rows) == 1:
            raise InputError(
                f"row {lines[-1]} is labelled {quoted(cell)} and looks like a summary: remove it"
            )
    cells: list[Sequence[str]] = [*list(zip_longest(*rows, fillvalue=""))[:width]]
    return Columns(names, cells + [[""] * len(rows)] * (width - len(cells)), lines, grid.separator)


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("# ") and not any(map(is_number, row[1:]))
