"""Numbers, polynomials and users' names as text for a terminal."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from flint import fmpq

from sosproof.kernel.polynomial import Poly
from sosproof.kernel.statements.finding import Finding


def printable(text: str) -> str:
    """Users' text with control characters, which could redraw a terminal, spelt out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def exact_text(number: Any) -> str:
    """An integer, Fraction or fmpq as "-3/4", however many digits it has."""
    return str(fmpq(number.numerator, number.denominator))


def point_json(point: Mapping[str, Any] | None) -> dict[str, str] | None:
    return None if point is None else {name: exact_text(value) for name, value in point.items()}


def as_fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def bracket(finding: Finding) -> tuple[Fraction | None, Fraction | None]:
    """A finding's lower and upper ends, as a result holds them."""
    lower, upper = (None if end is None else as_fraction(end) for end in (finding.lower, finding.upper))
    return lower, upper


def decimal_text(number: Any, digits: int = 4, rounding: str = "ROUND_HALF_EVEN") -> str:
    """A rational to `digits` significant digits. Round a bound in the direction that keeps it true."""
    context = Context(prec=digits, rounding=rounding, Emax=10**9, Emin=-(10**9))
    value = context.divide(Decimal(int(number.numerator)), Decimal(int(number.denominator)))
    return format(context.normalize(value), "f" if -6 < value.adjusted() < max(digits, 7) else "g")


def number_text(number: Any) -> str:
    """A rational, exactly: as a decimal if it is a short one, else as a fraction."""
    decimal = decimal_text(number, 20)
    is_exact = Decimal(decimal) == Fraction(int(number.numerator), int(number.denominator))
    return decimal if is_exact else exact_text(number)


def polynomial_text(polynomial: Poly, names: Sequence[str], most_terms: int | None = None) -> str:
    """The polynomial in problem-file syntax. Past `most_terms` it says how many terms it leaves out."""
    shown = len(polynomial) if most_terms is None else min(most_terms, len(polynomial))
    parts = []
    for k in range(shown):
        coefficient, powers = polynomial.coefficient(k), zip(names, polynomial.monomial(k), strict=True)
        factors = [printable(name) + (f"^{power}" if power > 1 else "") for name, power in powers if power]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        sign = (" - " if coefficient < 0 else " + ") if k else "-" * (coefficient < 0)
        parts.append(sign + "*".join(factors))
    if shown < len(polynomial):
        parts.append(f" + ... ({len(polynomial) - shown:,} more terms)")
    return "".join(parts) or "0"


def listed(items: Sequence[str], most: int = 30) -> str:
    """Users' strings with commas between them. Past `most` it says how many it leaves out."""
    rest = f", ... ({len(items) - most:,} more)" if len(items) > most else ""
    return ", ".join(map(printable, items[:most])) + rest


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a quote before it. Pass numbers as numbers."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        ["'" * x.startswith(tuple("=+-@\t\r")) + printable(x) if isinstance(x, str) else x for x in row]
        for row in (header, *rows)
    )
    return out.getvalue()
