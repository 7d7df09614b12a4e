"""Strict reading of a certificate's JSON. Every value knows its path, so that errors name the place."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from flint import fmpq, fmpq_mat, fmpz

from sosproof.kernel import limits
from sosproof.kernel.errors import InputError, InvalidCertificate, LimitExceeded
from sosproof.kernel.limits import Budget

_RATIONAL = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")
_INTEGER = re.compile(r"-?[0-9]+")
_DIGITS_AND_SPACES = re.compile(r"[-0-9 ]*")
_PYTHON_DIGITS = 600  # `int` reads this many digits under any setting of the interpreter


def quoted(text: str) -> str:
    """A short, printable form of a string from the file."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


@dataclass(slots=True)
class Node:
    """A JSON value at a known place in the file: entry `key` of `parent`."""

    value: Any
    budget: Budget
    parent: Node | None = None
    key: str | int = ""
    depth: int = 1

    @property
    def path(self) -> str:
        """Spelt out only for a message: a long list deep in the file would hold gigabytes of paths."""
        above = self.parent.path if self.parent else ""
        return f"{above}[{self.key}]" if isinstance(self.key, int) else f"{above}.{self.key}".lstrip(".")

    def malformed(self, problem: str) -> NoReturn:
        raise InputError(f"{self.path or 'certificate'}: {problem}")

    def invalid(self, problem: str) -> NoReturn:
        raise InvalidCertificate(f"{self.path}: {problem}")

    def require(self, condition: bool, problem: str) -> None:
        if not condition:
            self.invalid(problem)

    def _typed[T](self, kind: type[T], description: str) -> T:
        if type(self.value) is not kind:  # not isinstance: True is an int
            self.malformed(f"expected {description}")
        if self.depth > limits.NESTING and kind in (dict, list):
            raise LimitExceeded(f"the file is nested deeper than the limit of {limits.NESTING} levels")
        return self.value

    def keys(self) -> Collection[str]:
        return self._typed(dict, "an object").keys()

    def has(self, key: str) -> bool:
        return key in self.keys()

    def __getitem__(self, key: str) -> Node:
        if not self.has(key):
            self.malformed(f"the key {quoted(key)} is missing")
        return Node(self.value[key], self.budget, self, key, self.depth + 1)

    def fields(self, *names: str, optional: Collection[str] = ()) -> list[Node]:
        """The values of exactly these keys."""
        for key in self.keys():
            if key not in names and key not in optional:
                self.malformed(f"unknown key {quoted(key)}")
        return [self[name] for name in names]

    def items(self) -> list[Node]:
        values = self._typed(list, "a list")
        self.budget.allow(len(values), limits.LIST_ENTRIES, "entries in one list")
        return [Node(item, self.budget, self, k, self.depth + 1) for k, item in enumerate(values)]

    def exactly(self, length: int, what: str) -> list[Node]:
        items = self.items()
        self.require(len(items) == length, f"expected {length} {what}, found {len(items)}")
        return items

    def text(self) -> str:
        return self._typed(str, "a string")

    def word(self, *allowed: str) -> str:
        if self.text() not in allowed:
            self.malformed(f"{quoted(self.value)} is not one of {', '.join(allowed)}")
        return self.text()

    def choose[T](self, table: Mapping[str, T]) -> T:
        return table[self.word(*table)]

    def flag(self) -> bool:
        return self._typed(bool, "true or false")

    def count(self) -> int:
        if self._typed(int, "a whole number") < 0:
            self.malformed("expected a number that is not negative")
        return int(self.value)

    def counts(self) -> list[int]:
        """A list that may be very long."""
        values = self._typed(list, "a list")
        if not all(type(value) is int and value >= 0 for value in values):
            self.malformed("expected whole numbers that are not negative")
        return values

    def index(self, length: int) -> int:
        self.require(self.count() < length, f"index {self.value} is out of range: there are {length}")
        return self.count()

    def names(self) -> list[str]:
        names = [item.text() for item in self.items()]
        self.require(len(set(names)) == len(names), "a name is repeated")
        return names

    def rational(self) -> fmpq:
        match = _RATIONAL.fullmatch(self.text())
        if match is None:
            self.malformed(f"{quoted(self.value)} is not a rational such as -3/4")
        numerator, denominator = match.groups("1")
        self.budget.allow(max(len(numerator), len(denominator)), limits.DIGITS, "digits in a number")
        if fmpz(denominator) == 0:
            self.malformed("the denominator is 0")
        return fmpq(fmpz(numerator), fmpz(denominator))

    def positive(self) -> fmpq:
        value = self.rational()
        self.require(value > 0, "must be positive")
        return value

    def nonnegative(self) -> fmpq:
        value = self.rational()
        self.require(value >= 0, "must not be negative")
        return value

    def rationals(self, length: int) -> list[fmpq]:
        return [item.rational() for item in self.exactly(length, "numbers")]

    def square_matrix(self, side: int) -> fmpq_mat:
        rows = [row.rationals(side) for row in self.exactly(side, "rows")]
        return fmpq_mat(side, side, [entry for row in rows for entry in row])

    def integers(self) -> list[int]:
        text = self.text()
        self.budget.allow(text.count(" "), limits.TABLE_CELLS, "integers in one string")
        parts = text.split(" ") if text else []
        longest = max(map(len, parts), default=0)
        self.budget.allow(longest, limits.DIGITS, "digits in a number")
        if longest > _PYTHON_DIGITS:
            if all(map(_INTEGER.fullmatch, parts)):
                return [int(fmpz(part)) for part in parts]
        elif _DIGITS_AND_SPACES.fullmatch(text):
            try:
                return list(map(int, parts))
            except ValueError:
                pass
        self.malformed("expected integers with single spaces between them")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {}
    for key, value in pairs:
        if key in result:
            raise InputError(f"the key {quoted(key)} is repeated in one object")
        result[key] = value
    return result


def _refuse_float(text: str) -> NoReturn:
    raise InputError(f'{quoted(text)} is a float; a certificate holds exact numbers such as "1/10"')


def parse(data: bytes, budget: Budget) -> Node:
    budget.allow(len(data), limits.FILE_BYTES, "bytes in the file")
    budget.allow(sum(map(data.count, (b",", b"[", b"{"))), limits.JSON_VALUES, "JSON values")
    try:
        value = json.loads(
            data.decode("utf-8"),
            object_pairs_hook=_unique_keys,
            parse_float=_refuse_float,
            parse_constant=_refuse_float,
        )
    except RecursionError:
        raise LimitExceeded(f"the file is nested deeper than the limit of {limits.NESTING} levels") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"not a certificate: the file is not complete JSON ({error})") from None
    return Node(value, budget)
