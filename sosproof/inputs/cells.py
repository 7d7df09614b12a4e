"""A column of cells, as people and spreadsheets write them, to exact numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm

from sosproof.kernel.document import quoted
from sosproof.kernel.errors import LimitExceeded

_DENOMINATOR_BITS = 5_000
_MISSING = re.compile(r"|na|#?n/a|-?nan|null|none|<na>|nat|missing|--|[-?–—.]", re.IGNORECASE)
_TRUTH = {"true": "1", "false": "0"}
_EXPONENT = r"(?:[eE][-+]?0{0,3}[0-9]{1,3})?"
_PLAIN = rf"[-+]?(?:[0-9]{{1,200}}(?:\.[0-9]{{0,400}})?|\.[0-9]{{1,400}}){_EXPONENT}"
_PLAIN_CELL = re.compile(_PLAIN)
_FRACTION = re.compile(r"[-+]?[0-9]{1,200}/0*[1-9][0-9]{0,200}")
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9][0-9]{{0,2}}([{other} '’\xa0\u202f])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_CURRENCY = re.compile(r"^([-+]?)[$€£¥]\s?|\s?[$€£¥]$")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}|[-+]?[0-9]+")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def plain(cell: str, mark: str) -> str | None:
    """The cell as a plain decimal or fraction, with `mark` as the decimal mark; None if it is no number."""
    text = _CURRENCY.sub(lambda match: match[1] or "", cell.strip().replace("−", "-"))
    if text.endswith("%"):
        share = plain(text[:-1], mark) if text.count("%") == 1 else None
        return None if share is None else str(Fraction(share) / 100)
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if mark == ",":
        if "." in text:
            return None
        text = text.replace(",", ".")
    return text if _PLAIN_CELL.fullmatch(text) or _FRACTION.fullmatch(text) else _TRUTH.get(text.lower())


def is_number(cell: str) -> bool:
    return plain(cell, ".") is not None or plain(cell, ",") is not None


@dataclass(frozen=True)
class Reading:
    """A column under each decimal mark that it allows. Cells that are no number are None."""

    by_mark: dict[str, Sequence[str | None]]

    def numbers(self) -> int:
        return max(len(cells) - cells.count(None) for cells in self.by_mark.values())


def read_column(cells: Sequence[str], mark: str | None, point_is_doubtful: bool) -> Reading:
    """Try both marks unless `mark` is given, and keep whichever read the most cells."""
    doubtful = mark is None and point_is_doubtful and all(map(_COULD_BE_THOUSANDS.fullmatch, cells))
    if mark != "," and not doubtful and all(map(_PLAIN_CELL.fullmatch, cells)):
        return Reading({".": cells, ",": cells} if not any("." in cell for cell in cells) else {".": cells})
    distinct = set(cells)
    readings: dict[str, Sequence[str | None]] = {}
    for candidate in mark or ".,":
        known = {cell: plain(cell, candidate) for cell in distinct}
        readings[candidate] = [known[cell] for cell in cells]
    if mark is None and not point_is_doubtful and not any("," in cell for cell in distinct):
        readings = readings if readings["."] == readings[","] else {".": readings["."]}
    fewest = min(reading.count(None) for reading in readings.values())
    return Reading({key: reading for key, reading in readings.items() if reading.count(None) == fewest})


def exact_column(cells: Sequence[str], name: str) -> tuple[list[int], int]:
    """Plain decimals or fractions as integers over one denominator."""
    if any("/" in cell for cell in cells):
        fractions = [Fraction(cell) for cell in cells]
        common = 1
        for denominator in {value.denominator for value in fractions}:
            common = lcm(common, denominator)
            if common.bit_length() > _DENOMINATOR_BITS:
                raise LimitExceeded(
                    f"column {quoted(name)}: its denominator is past the limit of {_DENOMINATOR_BITS} bits"
                )
        return [value.numerator * (common // value.denominator) for value in fractions], common
    digits, places = [], []
    for cell in cells:
        exponent = 0
        if "e" in cell or "E" in cell:
            cell, _, power = cell.lower().partition("e")
            exponent = int(power)
        whole, _, fraction = cell.partition(".")
        fraction = fraction.rstrip("0")
        value = int(whole + fraction) if fraction or whole.strip("+-") else 0
        digits.append(value)
        places.append(len(fraction) - exponent if value else 0)
    most = max(0, *set(places))
    powers = {count: 10 ** (most - count) for count in set(places)}
    return [value * powers[count] for value, count in zip(digits, places, strict=True)], 10**most
