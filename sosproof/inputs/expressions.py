"""The grammar of expressions and relations. What could be read in two ways is refused, with the likely fix.

relation = sum (comparison sum)+          sum   = term (("+" | "-") term)*
term     = power (("*" | "/")? power)*    power = sign* atom ("^" power | superscript)?
atom     = number | name | name "(" sum ("," sum)* ")" | "(" sum ")"
"""

import re
import unicodedata
from collections.abc import Collection
from typing import NoReturn

from flint import fmpq, fmpz

from sosproof.inputs import syntax
from sosproof.inputs.syntax import Call, Comparison, Expression, Name, Number, Place, Power, Product, Source
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import LimitExceeded

_NESTING = 100
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_SUPERSCRIPTS + "⁻", "0123456789-")
_TOKEN = re.compile(
    rf"""\s*(?:
    (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<superscript>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<name>[^\W\d](?:[^\W{_SUPERSCRIPTS}]|[\u0300-\u036f'′])*)
    |(?P<symbol>\*\*|[<>=!]=|=[<>]|<>|\S)
    |(?P<end>))""",
    re.VERBOSE,
)
_FACTOR = r"[A-Za-z][A-Za-z0-9_]*+(?:(?:\^|\*\*)[0-9]{1,3})?"
# A whole term in one match, which reads a long polynomial five times faster than tokens do.
_PLAIN_TERM = re.compile(
    rf"\s*([-+])\s*(?:([0-9]{{1,99}})(?:/([1-9][0-9]{{0,99}}))?\*)?({_FACTOR}(?:\*{_FACTOR})*+)(?=\s*[-+])"
)
_SPELLINGS = {"**": "^", "==": "=", "≥": ">=", "⩾": ">=", "≧": ">=", "≤": "<=", "⩽": "<=", "≦": "<="}
_SPELLINGS |= {"≠": "!=", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/"}
_COMPARISONS = (">=", "<=", ">", "<", "=", "!=")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ROOT = "name the root: write s, given s >= 0 and s^2 = ..."
_ABSOLUTE = "name the absolute value: write m, given m >= 0 and m^2 = (...)^2"
_APART = "write each relation by itself: on a line of its own, or with one --given each"
ADVICE = {
    "sqrt": _ROOT,
    "√": _ROOT,
    "abs": _ABSOLUTE,
    "|": _ABSOLUTE,
    "and": _APART,
    "&": _APART,
    ";": _APART,
}
ADVICE |= {
    ",": f"{_APART}; the decimal mark is a point",
    "=>": "write >=",
    "=<": "write <=",
    "<>": "write !=",
}


class Parser:
    """Reads the text between `start` and `stop`. `names` collects each name with the place of its first use.

    `functions` are the names that may take arguments.
    """

    def __init__(self, source: Source, start: int, stop: int, functions: Collection[str]) -> None:
        self._source, self._stop, self._functions = source, stop, functions
        self.names: dict[str, Place] = {}
        self.scientific: dict[str, Place] = {}  # numbers such as 2e-3, by their letter
        self._factors: set[str] = set()
        self._depth = 0
        self._seek(start)

    def _seek(self, position: int) -> None:
        match = _TOKEN.match(self._source.text, position, self._stop)
        assert match and match.lastgroup  # the last alternative is empty
        self._last_end, self._kind = position, match.lastgroup
        self._start, self._end = match.span(self._kind)
        self._token = _SPELLINGS.get(match[self._kind], match[self._kind])

    def _take(self) -> str:
        token = self._token
        self._seek(self._end)
        return token

    def _since(self, start: int) -> Place:
        return Place(self._source, start, self._last_end)

    def refuse(self, problem: str) -> NoReturn:
        Place(self._source, self._last_end if self._kind == "end" else self._start).refuse(problem)

    def _unexpected(self, wanted: str) -> NoReturn:
        found = "the line ends" if self._kind == "end" else f"found {quoted(self._token)}"
        advice = f": {ADVICE[self._token]}" if self._token in ADVICE else ""
        self.refuse(f"expected {wanted}, but {found}{advice}")

    def accept(self, token: str) -> bool:
        return self._token == token and bool(self._take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self._unexpected(quoted(token))

    def at_end(self) -> bool:
        return self._kind == "end"

    def finish(self) -> None:
        if not self.at_end():
            self._unexpected("an operator or the end of the line")

    def name(self) -> Name:
        start, name = self._start, unicodedata.normalize("NFC", self._token)
        if self._kind != "name" or not re.sub("[₀-₉'′]", "0", name).isidentifier():
            self._unexpected("a name")
        self._take()
        return Name(name, self._since(start))

    def count(self) -> int:
        if not re.fullmatch("[0-9]{1,3}", self._token):
            self._unexpected("a whole number below 1000")
        return int(self._take())

    def comparisons(self) -> list[Comparison]:
        """A relation, or the links of a chain of them."""
        start, left, found = self._start, self.sum(), list[Comparison]()
        while self._token in _COMPARISONS:
            if found and "!=" in (self._token, found[-1].relation):
                self.refuse(f"!= cannot be chained: {_APART}")
            operator, right = self._take(), self.sum()
            found.append(syntax.comparison(left, operator, right, self._since(start)))
            left = right
        if not found:
            self._unexpected("a comparison such as >= 0")
        return found

    def sum(self) -> Expression:
        start, parts = self._start, [(1, self._term())]
        while self._token in ("+", "-"):
            if run := self._plain_terms():
                parts.append((1, run))
            parts.append((1 if self._take() == "+" else -1, self._term()))
        return parts[0][1] if len(parts) == 1 else syntax.Sum(parts, self._since(start))

    def _plain_terms(self) -> syntax.Terms | None:
        start = position = self._start
        terms: list[tuple[fmpq | int, list[str]]] = []
        while match := _PLAIN_TERM.match(self._source.text, position, self._stop):
            sign, numerator, denominator, monomial = match.groups()
            factors = monomial.replace("**", "^").split("*")
            if not self._factors.issuperset(factors):
                names = [factor.partition("^")[0] for factor in factors]
                if any(name in self._functions for name in names):
                    break
                self._factors.update(factors)
                for name in names:
                    self.names.setdefault(name, Place(self._source, match.start(4) + monomial.find(name)))
            coefficient = int(sign + (numerator or "1"))
            terms.append((fmpq(coefficient, int(denominator)) if denominator else coefficient, factors))
            position = match.end()
        if not terms:
            return None
        self._seek(position)
        return syntax.Terms(terms, self._since(start))

    def _term(self) -> Expression:
        start, parts = self._start, [(1, self._power())]
        while True:
            if self._token in ("*", "/"):
                parts.append((1 if self._take() == "*" else -1, self._power()))
            elif self._kind in ("name", "number") or self._token in _CLOSING:
                self._allow_juxtaposition(*parts[-1])
                parts.append((1, self._power()))
            else:
                return parts[0][1] if len(parts) == 1 else Product(parts, self._since(start))

    def _allow_juxtaposition(self, exponent: int, before: Expression) -> None:
        if self._kind == "number" or self._token[0] == "_" or self._token in ADVICE:
            self._unexpected("an operator such as *")
        if isinstance(before, Name) and before.place.stop == self._last_end:
            fix = ADVICE.get(before.name, "write * between them for a product")
            self.refuse(f"{quoted(self._token)} follows the name {quoted(before.name)}: {fix}")
        if exponent < 0:
            self.refuse("this could be above or below the line: write (1/2)*x or 1/(2*x)")

    def _power(self) -> Expression:
        start = self._start
        if self._depth == _NESTING:
            self._since(start).refuse(f"this is nested deeper than {_NESTING} levels", LimitExceeded)
        self._depth += 1
        found: Expression
        if self._token in ("+", "-"):
            found = syntax.Sum([(1 if self._take() == "+" else -1, self._power())], self._since(start))
        else:
            found = self._atom()
            if self._kind == "superscript":
                exponent = Number(fmpq(fmpz(self._take().translate(_LOWERED))), self._since(start))
                found = Power(found, exponent, self._since(start))
            elif self.accept("^"):
                found = Power(found, self._power(), self._since(start))
        self._depth -= 1
        return found

    def _atom(self) -> Expression:
        if self._kind == "number":
            return self._number()
        if self._token in _CLOSING:
            closing, inside = _CLOSING[self._take()], self.sum()
            self.expect(closing)
            return inside
        if self._kind != "name":
            self._unexpected("a number, a name or a bracket")
        name = self.name()
        if self._token not in _CLOSING:
            self.names.setdefault(name.name, name.place)
            return name
        if name.name not in self._functions:
            fix = ADVICE.get(name.name.lower(), f"for a product, write {name.name}*{self._token}...")
            name.place.refuse(f"{quoted(name.name)} is not a function, as only polynomials are read: {fix}")
        self.expect("(")
        arguments = [self.sum()]
        while self.accept(","):
            arguments.append(self.sum())
        self.expect(")")
        return Call(name.name, arguments, self._since(name.place.start))

    def _number(self) -> Number:
        start, text = self._start, self._take().replace("−", "-")
        mantissa, letter, exponent = text.partition("E" if "E" in text else "e")
        whole, _, decimals = mantissa.partition(".")
        place = self._since(start)
        if len(exponent) > 6 or len(mantissa) + abs(int(exponent or 0)) > limits.DIGITS // 4:
            place.refuse(f"this number has over {limits.DIGITS // 4:,} digits", LimitExceeded)
        if letter and mantissa != "1":
            self.scientific.setdefault(letter, place)
        return Number(fmpz(whole + decimals) * fmpq(10) ** (int(exponent or 0) - len(decimals)), place)
