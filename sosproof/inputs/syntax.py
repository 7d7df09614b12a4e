"""The trees that problem files and SymPy objects are read into. A tree is data: nothing in it is run."""

from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from flint import fmpq

from sosproof.kernel.errors import InputError
from sosproof.runtime.text import printable

_CONTEXT = 40


@dataclass(frozen=True)
class Source:
    """A text, and what to call it in a message."""

    text: str
    label: str


class Place(NamedTuple):
    source: Source
    start: int = 0
    stop: int = 0

    def refuse(self, problem: str, error: type[InputError] = InputError) -> NoReturn:
        raise error(self.located(problem))

    def located(self, problem: str) -> str:
        """The message with its line and column, and the text there with a mark under it."""
        text, start = self.source.text, self.start
        if not text:
            return f"{self.source.label}: {problem}"
        opening, line = text.rfind("\n", 0, start) + 1, text.count("\n", 0, start) + 1
        before = printable(text[max(opening, start - _CONTEXT) : start].replace("\t", " "))
        after = printable(text[start : start + _CONTEXT].partition("\n")[0].replace("\t", " ").rstrip())
        where = f"{self.source.label}, line {line}, column {start - opening + 1}"
        return f"{where}: {problem}\n  {before}{after}\n  {' ' * len(before)}^"


class Number(NamedTuple):
    value: fmpq
    place: Place


class Name(NamedTuple):
    name: str
    place: Place


class Terms(NamedTuple):
    """A run of plain terms such as 3*x^2*y, each a coefficient and the texts of its factors."""

    terms: list[tuple[fmpq | int, list[str]]]
    place: Place


class Sum(NamedTuple):
    parts: list[tuple[int, Expression]]  # each with its sign
    place: Place


class Product(NamedTuple):
    parts: list[tuple[int, Expression]]  # each with 1, or −1 for a divisor
    place: Place


class Power(NamedTuple):
    base: Expression
    exponent: Expression
    place: Place


class Call(NamedTuple):
    name: str
    arguments: list[Expression]
    place: Place


type Expression = Number | Name | Terms | Sum | Product | Power | Call


class Comparison(NamedTuple):
    """`difference relation 0`, with one of the kernel's four relations."""

    difference: Expression
    relation: str


def comparison(left: Expression, operator: str, right: Expression, place: Place) -> Comparison:
    if operator in ("<", "<="):
        left, right, operator = right, left, operator.replace("<", ">")
    return Comparison(Sum([(1, left), (-1, right)], place), operator)


class Definition(NamedTuple):
    parameters: list[str]
    body: Expression
