"""Multiplying a tree out to a quotient of polynomials. Sizes are estimated first, since FLINT would abort."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import comb, gcd, lcm, prod

from flint import fmpq

from sosproof.inputs.syntax import (
    Call,
    Definition,
    Expression,
    Name,
    Number,
    Place,
    Power,
    Product,
    Sum,
    Terms,
)
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.polynomial import Exponents, Poly, Ring, height, ring
from sosproof.kernel.statements.inequality import Quotient

MOST_TERMS = 1_000_000
_MOST_BITS = 30_000
_MOST_BYTES = 2**28
_MOST_WORK = 2 * 10**9  # products of words, for a whole problem
_MOST_NODES = 3_000_000  # definitions that use each other can double the work with each line


def primitive(polynomial: Poly) -> tuple[fmpq, Poly]:
    """A nonzero polynomial as a number times one with coprime integer coefficients, the first positive."""
    coefficients = polynomial.coeffs()
    unit = fmpq(gcd(*(int(c.p) for c in coefficients)), lcm(*(int(c.q) for c in coefficients)))
    unit = unit if coefficients[0] > 0 else -unit
    return unit, polynomial / unit


def factored(polynomial: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """A number and primitive factors with their powers. One that is too large to factor is left whole."""
    if len(polynomial) <= 3_000 and polynomial.total_degree() <= 100 and polynomial.context().nvars() <= 40:
        unit, factors = polynomial.factor()
        return unit, sorted(((factor, int(power)) for factor, power in factors), key=lambda f: str(f[0]))
    unit, rest = primitive(polynomial)
    return unit, [] if rest.is_constant() else [(rest, 1)]


@dataclass(frozen=True)
class _Value:
    numerator: Poly
    divisors: Counter[int] = field(default_factory=Counter)


class Evaluator:
    """`nonzero` grows to hold the irreducible factors of every divisor that is met."""

    def __init__(self, names: Sequence[str], definitions: Mapping[str, Definition]) -> None:
        self._index = {name: k for k, name in enumerate(names)}
        self._definitions = definitions
        self._bound: dict[str, _Value] = {}
        self._work = self._nodes = 0
        self.nonzero: list[Poly] = []

    @property
    def ring(self) -> Ring:
        return ring(len(self._index))

    def quotient(self, tree: Expression) -> Quotient:
        try:
            value = self._value(tree)
        except RecursionError:
            tree.place.refuse("this is nested too deeply", LimitExceeded)
        self._allow(
            len(value.numerator), value.numerator.total_degree(), height(value.numerator), 0, tree.place
        )
        return Quotient(value.numerator, tuple(sorted(value.divisors.elements())))

    def _allow(self, terms: int, degree: int, bits: int, pairs: int, place: Place) -> None:
        words = limits.words(bits) + len(self._index) // 8
        self._work += pairs * words
        if degree > limits.DEGREE:
            place.refuse(f"the degree is past the limit of {limits.DEGREE:,}", LimitExceeded)
        if bits > _MOST_BITS:
            place.refuse(f"a coefficient would have over {_MOST_BITS:,} bits", LimitExceeded)
        if terms > MOST_TERMS or 8 * terms * words > _MOST_BYTES or self._work > _MOST_WORK:
            place.refuse(f"this is too large to multiply out (at most {MOST_TERMS:,} terms)", LimitExceeded)

    def _times(self, left: Poly, right: Poly, place: Place) -> Poly:
        pairs, degree = len(left) * len(right), int(left.total_degree() + right.total_degree())
        terms = pairs if pairs < 1_000 else min(pairs, _room([left, right], 1))
        self._allow(terms, degree, height(left) + height(right), pairs, place)
        return left * right

    def _raised(self, base: Poly, power: int, place: Place) -> Poly:
        if base.is_zero() or power < 2:
            return base ** min(power, 1)
        bits = power * (height(base) - 2 + (len(base) - 1).bit_length()) + power // 2
        self._allow(0, int(base.total_degree()) * power, bits, 0, place)
        terms = comb(len(base) + power - 1, power)
        terms = terms if terms < 1_000 else min(terms, _room([base], power))
        self._allow(terms, 0, bits, terms * len(base), place)
        return base**power

    def _expanded(self, numerator: Poly, divisors: Counter[int], place: Place) -> Poly:
        for k, power in divisors.items():
            numerator = self._times(numerator, self._raised(self.nonzero[k], power, place), place)
        return numerator

    def _inverse(self, value: _Value, place: Place) -> _Value:
        if value.numerator.is_zero():
            place.refuse("this divisor is 0")
        unit, factors = factored(value.numerator)
        self.nonzero += [factor for factor, _ in factors if factor not in self.nonzero]
        divisors = Counter({self.nonzero.index(factor): power for factor, power in factors})
        return _Value(self._expanded(self.ring.constant(1 / unit), value.divisors, place), divisors)

    def _checked(self, numerator: Poly, divisors: Counter[int], place: Place) -> _Value:
        self._allow(0, sum(int(self.nonzero[k].total_degree()) * e for k, e in divisors.items()), 0, 0, place)
        return _Value(numerator, divisors)

    def _sum(self, values: list[_Value], place: Place) -> _Value:
        if len(values) == 1:
            return values[0]
        left, right = (
            self._sum(values[: len(values) // 2], place),
            self._sum(values[len(values) // 2 :], place),
        )
        if left.divisors == right.divisors:
            return _Value(left.numerator + right.numerator, left.divisors)
        common = left.divisors | right.divisors
        first, second = (self._expanded(v.numerator, common - v.divisors, place) for v in (left, right))
        return self._checked(first + second, common, place)

    def _product(self, left: _Value, right: _Value, place: Place) -> _Value:
        numerator = self._times(left.numerator, right.numerator, place)
        return self._checked(numerator, left.divisors + right.divisors, place)

    def _value(self, tree: Expression) -> _Value:
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            tree.place.refuse("this is too large to multiply out", LimitExceeded)
        match tree:
            case Number(number, _):
                return _Value(self.ring.constant(number))
            case Name(name, _) if name in self._bound:
                return self._bound[name]
            case Name(name, place) if name in self._definitions:
                return self._call(name, [Name(p, place) for p in self._definitions[name].parameters], place)
            case Name(name, _):
                return _Value(self.ring.gen(self._index[name]))
            case Terms():
                return self._terms(tree)
            case Sum(parts, place):
                values = [(sign, self._value(part)) for sign, part in parts]
                return self._sum([v if s > 0 else _Value(-v.numerator, v.divisors) for s, v in values], place)
            case Product(parts, place):
                result = None
                for exponent, part in parts:
                    factor = (
                        self._value(part) if exponent > 0 else self._inverse(self._value(part), part.place)
                    )
                    result = factor if result is None else self._product(result, factor, place)
                return result or _Value(self.ring.constant(1))
            case Power(base, exponent_tree, place):
                power, value = self.exponent(exponent_tree), self._value(base)
                value = value if power >= 0 else self._inverse(value, base.place)
                divisors = Counter({k: e * abs(power) for k, e in value.divisors.items() if power})
                return self._checked(self._raised(value.numerator, abs(power), place), divisors, place)
            case Call(name, arguments, place):
                return self._derivative(tree) if name == "diff" else self._call(name, arguments, place)

    def exponent(self, tree: Expression) -> int:
        value = self._value(tree)
        if value.divisors or not value.numerator.is_constant():
            tree.place.refuse("an exponent must be a whole number, without variables")
        number = sum(value.numerator.coeffs(), fmpq(0))
        if number.q != 1:
            tree.place.refuse("an exponent must be a whole number: name a root s, given s >= 0 and s^2 = ...")
        return int(number.p)

    def _terms(self, tree: Terms) -> _Value:
        powers = {}
        for factor in {factor for _, factors in tree.terms for factor in factors}:
            name, _, power = factor.partition("^")
            if name in self._bound:
                return self._value(spelt_out(tree))
            powers[factor] = self._index[name], int(power or 1)
        common = 1
        for denominator in {int(c.q) for c, _ in tree.terms if isinstance(c, fmpq)}:
            common = lcm(common, denominator)
            self._allow(len(tree.terms), 0, common.bit_length(), 0, tree.place)
        self._allow(len(tree.terms), 0, 0, 0, tree.place)
        terms: defaultdict[Exponents, fmpq | int] = defaultdict(int)
        for coefficient, factors in tree.terms:
            exponents = [0] * len(self._index)
            for factor in factors:
                variable, exponent = powers[factor]
                exponents[variable] += exponent
            terms[tuple(exponents)] += coefficient * common
        return _Value(self.ring.from_dict({key: c for key, c in terms.items() if c}) / common)

    def _call(self, name: str, arguments: list[Expression], place: Place) -> _Value:
        parameters, body = self._definitions[name]
        if len(arguments) != len(parameters):
            place.refuse(f"{quoted(name)} takes {len(parameters)} arguments, not {len(arguments)}")
        values, outer = [self._value(argument) for argument in arguments], self._bound
        self._bound = outer | dict(zip(parameters, values, strict=True))
        found = self._value(body)
        self._bound = outer
        return found

    def _derivative(self, tree: Call) -> _Value:
        if len(tree.arguments) != 2 or not isinstance(variable := tree.arguments[1], Name):
            tree.place.refuse("write diff(EXPRESSION, VARIABLE)")
        index = self._index.get(variable.name)
        if index is None or self._value(variable) != _Value(self.ring.gen(index)):
            variable.place.refuse("diff needs a variable here, and not a definition or an argument")
        if any(
            v.numerator.degrees()[index] > 0 or v.divisors
            for n, v in self._bound.items()
            if n != variable.name
        ):
            variable.place.refuse("an argument of this definition depends on the variable of its diff")
        value = self._value(tree.arguments[0])
        parts = [_Value(value.numerator.derivative(index), value.divisors)]
        for k, power in value.divisors.items():
            inner = _Value(-power * self.nonzero[k].derivative(index), Counter([k]))
            parts.append(self._product(value, inner, tree.place))
        return self._sum(parts, tree.place)


def _room(factors: list[Poly], power: int) -> int:
    """How many monomials a power of the factors' product can have, by its degrees."""
    degrees = [power * sum(map(int, each)) for each in zip(*(f.degrees() for f in factors), strict=True)]
    used = sum(degree > 0 for degree in degrees)
    highest = power * sum(int(f.total_degree()) for f in factors)
    lowest = power * sum(int(sum(f.monomial(len(f) - 1))) for f in factors)
    by_total = comb(used + highest, used) - (comb(used + lowest - 1, used) if lowest else 0)
    return min(by_total, prod(degree + 1 for degree in degrees))


def spelt_out(tree: Terms) -> Sum:
    """A run of plain terms as an ordinary tree."""
    place, parts = tree.place, list[tuple[int, Expression]]()
    for coefficient, factors in tree.terms:
        product: list[tuple[int, Expression]] = [(1, Number(fmpq(coefficient), place))]
        for name, _, power in (factor.partition("^") for factor in factors):
            product.append((1, Power(Name(name, place), Number(fmpq(int(power or 1)), place), place)))
        parts.append((1, Product(product, place)))
    return Sum(parts, place)
