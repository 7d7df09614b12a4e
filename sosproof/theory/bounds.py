"""What both moment rules' searches yield."""

from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpq

from sosproof.kernel.statements.moment_rules import Target
from sosproof.runtime.encoding import Json
from sosproof.runtime.text import decimal_text


@dataclass(frozen=True)
class Bound:
    """`rule` shows Σ c_k·E z^k ≤ `value`. `moments` are the Ẽ E z^k of the pseudo-distribution in its way."""

    value: fmpq
    rule: Json
    moments: list[fmpq]


def lowered(target: Target, bound: fmpq) -> Target:
    return replace(target, coefficients=[target.coefficients[0] - bound, *target.coefficients[1:]])


def from_float(value: float) -> fmpq:
    return fmpq(*float(value).as_integer_ratio())


def rounded_up(value: fmpq, digits: int = 7) -> fmpq:
    return fmpq(*Fraction(decimal_text(value, digits, "ROUND_CEILING")).as_integer_ratio())
