"""SymPy objects to trees. They are walked, never printed and parsed again."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from flint import fmpq

from sosproof.inputs import syntax
from sosproof.inputs.expressions import ADVICE
from sosproof.inputs.numbers import exact
from sosproof.inputs.problems import Draft, unknown_terms
from sosproof.inputs.syntax import Comparison, Expression, Name, Number, Place, Source
from sosproof.kernel.document import quoted

_SIGNS = {
    "zero": "=",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


class Unknown(sympy.Symbol):  # type: ignore[misc]
    """A symbol that is to be solved for."""


def unknown_polynomial(name: str, variables: Sequence[Any], degree: int, lowest: int = 0) -> Any:
    """A SymPy polynomial with an unknown coefficient for each monomial of degree `lowest` to `degree`."""
    symbols = [sympy.Symbol(variable) if isinstance(variable, str) else variable for variable in variables]
    terms = unknown_terms(name, len(symbols), lowest, degree, Place(Source("", name)))
    return sympy.Add(*(sympy.Mul(Unknown(c), *(symbols[k] for k in factors)) for c, factors in terms))


class SymbolicReader:
    """Adds SymPy objects to a draft. What a symbol is assumed to be becomes a hypothesis."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.symbols: dict[str, Any] = {}

    def read(self, keyword: str, item: Any, label: str) -> None:
        place = Place(Source("", label))
        self._draft.lines = None
        if keyword == "unknown":
            if not isinstance(item, sympy.Symbol):
                place.refuse("an unknown is a name or a SymPy symbol")
            self._draft.unknowns += [item.name] * (item.name not in self._draft.unknowns)
        elif keyword in ("minimize", "maximize"):
            self._draft.objective = keyword, self._tree(item, place)
        elif keyword == "prove":
            self._draft.goals.extend(self._comparisons(item, place))
        elif item is not sympy.true:  # it followed from assumptions, which are hypotheses anyway
            self._draft.given.extend(self._comparisons(item, place))

    def _comparisons(self, item: Any, place: Place) -> Iterator[Comparison]:
        if isinstance(item, bool):
            place.refuse(f"Python has reduced this to {item}: for == and !=, use sympy.Eq and sympy.Ne")
        if item is sympy.true or item is sympy.false:
            place.refuse(f"SymPy has reduced this to {item}: use a string, or Ge(a, b, evaluate=False)")
        if isinstance(item, sympy.And):
            for part in item.args:
                yield from self._comparisons(part, place)
        elif isinstance(item, sympy.Rel):
            left, right = self._tree(item.lhs, place), self._tree(item.rhs, place)
            yield syntax.comparison(left, item.rel_op.replace("==", "="), right, place)
        else:
            place.refuse(f"expected a relation such as x**2 >= 0, not a {type(item).__name__}")

    def _tree(self, item: Any, place: Place) -> Expression:
        if isinstance(item, sympy.Poly):
            item = item.as_expr()
        if not isinstance(item, sympy.Basic):
            return Number(exact(item, place.source.label), place)
        if item.is_Symbol:
            return self._symbol(item, place)
        if item.is_Rational:
            return Number(fmpq(int(item.p), int(item.q)), place)
        if item.is_Float:
            return Number(exact(float(item) if item == sympy.Float(float(item)) else item, "a float"), place)
        if item.is_Add or item.is_Mul:
            parts = [(1, self._tree(part, place)) for part in item.args]
            return syntax.Sum(parts, place) if item.is_Add else syntax.Product(parts, place)
        if item.is_Pow:
            return syntax.Power(self._tree(item.base, place), self._tree(item.exp, place), place)
        advice = ADVICE.get(type(item).__name__.lower(), "use rationals, symbols, + - * / and whole powers")
        place.refuse(f"{quoted(str(item))} is not a quotient of polynomials: {advice}")

    def _symbol(self, symbol: Any, place: Place) -> Name:
        name = Name(symbol.name, place)
        if symbol.name in self.symbols:
            if self.symbols[symbol.name] != symbol:
                place.refuse(f"two different symbols are called {quoted(symbol.name)}")
            return name
        if symbol.is_real is False or (symbol.is_integer and not symbol.is_zero):
            place.refuse(f"variables range over the reals, but {quoted(symbol.name)} is assumed not to")
        self.symbols[symbol.name] = symbol
        if isinstance(symbol, Unknown):
            self.read("unknown", symbol, place.source.label)
            return name
        self._draft.declared.add(symbol.name)
        for assumption, operator in _SIGNS.items():
            if getattr(symbol, f"is_{assumption}"):
                self._draft.given.append(syntax.comparison(name, operator, Number(fmpq(0), place), place))
                break
        return name
