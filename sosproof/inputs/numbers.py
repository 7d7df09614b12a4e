"""Exact numbers from options and arguments. A float means the shortest decimal that reads back as it."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

from flint import fmpq, fmpz

from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError

type Number = str | int | float | Fraction | Decimal

_NUMBER = re.compile(r"[-+]?([0-9]+/0*[1-9][0-9]*|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?0*[0-9]{1,3})?)")
_LONGEST = 1_000


def exact(value: Any, what: str) -> fmpq:
    """`value` as a rational. `what` names it in the error."""
    if isinstance(value, fmpq | fmpz):
        return fmpq(value)
    if isinstance(value, Rational) and not isinstance(value, bool):
        return fmpq(int(value.numerator), int(value.denominator))
    text = str(value).strip().replace("−", "-")
    if len(text) > _LONGEST or not _NUMBER.fullmatch(text):
        raise InputError(f"{what} must be a number such as 0.1, 1e-3 or 29/150, not {quoted(text)}")
    return fmpq(*Fraction(text).as_integer_ratio())


def check_search_options(time_limit: float, seed: int = 0, jobs: int | None = None) -> None:
    if not (time_limit > 0 and math.isfinite(time_limit)):
        raise InputError(f"the time limit must be a positive number of seconds, not {time_limit}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, but is {seed}")
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
