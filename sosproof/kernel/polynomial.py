"""Polynomials and facts over the rationals, with every product priced before FLINT sees it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb, lcm, prod
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from sosproof.kernel import limits
from sosproof.kernel.document import Node, quoted
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.limits import Budget, words

type Poly = Any  # flint.fmpq_mpoly
type Ring = Any  # flint.fmpq_mpoly_ctx
type Exponents = tuple[int, ...]

RELATIONS = (">=", ">", "=", "!=")
_FACTOR = re.compile(r"x(0|[1-9][0-9]*)(?:\^([2-9]|[1-9][0-9]+))?")


def ring(variables: int) -> Ring:
    """The one ring in x0, x1, ... for this many variables. Users' names never reach FLINT."""
    return fmpq_mpoly_ctx.get(("x", variables), "deglex")


def read_ring(variables: int, budget: Budget) -> Ring:
    budget.allow(variables, limits.VARIABLES, "variables")
    budget.spend(2_000 * variables, 0, "a new set of variables")
    return ring(variables)


@dataclass(frozen=True)
class Fact:
    """`polynomial relation 0`."""

    polynomial: Poly
    relation: str

    def negation(self) -> Fact:
        if self.relation in ("=", "!="):
            return Fact(self.polynomial, "!=" if self.relation == "=" else "=")
        return Fact(-self.polynomial, ">" if self.relation == ">=" else ">=")

    def holds_at(self, point: Sequence[fmpq], budget: Budget) -> bool:
        value = evaluate(self.polynomial, point, budget)
        return bool({">=": value >= 0, ">": value > 0, "=": value == 0, "!=": value != 0}[self.relation])


def read_monomial(text: str, variables: int, node: Node) -> Exponents:
    exponents = [0] * variables
    previous, degree = -1, 0
    for factor in text.split("*") if text != "1" else ():
        match = _FACTOR.fullmatch(factor)
        if match is None:
            node.malformed(f"{quoted(text)} is not a monomial such as x0^2*x3")
        if len(factor) > 20 or (degree := degree + int(match[2] or 1)) > limits.DEGREE:
            raise LimitExceeded(f"{node.path}: {quoted(text)} is past the degree limit of {limits.DEGREE}")
        if int(match[1]) <= previous:
            node.malformed(f"the variables of {quoted(text)} are not in increasing order")
        previous = int(match[1])
        node.require(previous < variables, "a monomial uses a variable that does not exist")
        exponents[previous] = int(match[2] or 1)
    return tuple(exponents)


def read_terms(node: Node, variables: int) -> dict[Exponents, fmpq]:
    keys = node.keys()
    node.budget.spend(len(keys) * (3_000 + 40 * variables), len(keys) * 8 * variables, "reading a polynomial")
    return {read_monomial(key, variables, node): node[key].rational() for key in keys}


def read_polynomial(node: Node, context: Ring) -> Poly:
    return from_terms(read_terms(node, context.nvars()), context, node.budget)


def read_fact(node: Node, context: Ring) -> Fact:
    polynomial, relation = node.fields("polynomial", "relation")
    return Fact(read_polynomial(polynomial, context), relation.word(*RELATIONS))


def common_denominator(numbers: Sequence[fmpq], budget: Budget) -> int:
    """Unrelated denominators multiply, and every number is then held over their product."""
    common = 1
    for denominator in {int(number.q) for number in numbers}:
        common = lcm(common, denominator)
        size = words(common.bit_length())
        budget.spend(4 * size * words(denominator.bit_length()), 8 * size * len(numbers), "a denominator")
    return common


def from_terms(terms: dict[Exponents, fmpq], context: Ring, budget: Budget) -> Poly:
    # FLINT rescales all earlier terms at each new denominator, so it is handed integers.
    common = common_denominator(list(terms.values()), budget)
    return context.from_dict({key: value * common for key, value in terms.items()}) / common


def height(polynomial: Poly) -> int:
    """Bits in the coefficients when they are held as integers over one denominator."""
    coefficients = polynomial.coeffs()
    common = lcm(*{int(coefficient.q) for coefficient in coefficients})
    return common.bit_length() + max((int(c.p.bit_length()) for c in coefficients), default=0)


def _price(pairs: int, degree: int, variables: int, bits: int, budget: Budget, what: str) -> None:
    if degree > 4 * limits.DEGREE:
        raise LimitExceeded(f"{what} has degree {degree}, past the limit of {4 * limits.DEGREE}")
    terms = min(pairs, comb(variables + max(degree, 0), variables))
    size = words(bits) + variables // 8
    budget.spend(1_000 + pairs * (20 + 4 * size) + 400 * terms, terms * 8 * (4 + size), what)


def multiply(left: Poly, right: Poly, budget: Budget) -> Poly:
    degree = int(left.total_degree() + right.total_degree())
    bits = height(left) + height(right)
    _price(len(left) * len(right), degree, left.context().nvars(), bits, budget, "a product of polynomials")
    return left * right


def _foresee(factors: Sequence[Poly], budget: Budget) -> None:
    """Refuse a long product at once, and not only when its next partial result would be too large."""
    if len(factors) < 4:
        return
    if len(factors) > 4 * limits.DEGREE:
        raise LimitExceeded(f"a product has more than the limit of {4 * limits.DEGREE} factors")
    repeats = Counter(map(id, factors))
    powers = [(factor, repeats[key]) for key, factor in {id(factor): factor for factor in factors}.items()]
    degree = sum(k * max(int(factor.total_degree()), 0) for factor, k in powers)
    used = len({j for factor, _ in powers for j, e in enumerate(factor.degrees()) if e > 0})
    terms = min(prod(comb(len(factor) + k - 1, k) for factor, k in powers), comb(used + degree, used))
    size = words(sum(k * height(factor) for factor, k in powers))
    budget.allow(terms * 8 * (4 + size), limits.STEP_BYTES, "bytes of memory for a long product")


def product(factors: Sequence[Poly], context: Ring, budget: Budget) -> Poly:
    _foresee(factors, budget)
    result = None
    for factor in factors:
        result = factor if result is None else multiply(result, factor, budget)
    return context.constant(1) if result is None else result


def total(summands: Sequence[Poly], context: Ring, budget: Budget) -> Poly:
    """Add in halves, so that many short polynomials cost n log n."""
    if len(summands) <= 1:
        return summands[0] if summands else context.constant(0)
    middle = len(summands) // 2
    left, right = total(summands[:middle], context, budget), total(summands[middle:], context, budget)
    terms = len(left) + len(right)
    size = words(height(left) + height(right)) + context.nvars() // 8
    budget.spend(terms * (400 + 10 * size), terms * 8 * size, "a sum of polynomials")
    return left + right


def compose(polynomial: Poly, values: Sequence[Poly], context: Ring, budget: Budget) -> Poly:
    """Put `values`, which are polynomials of `context`, for the variables."""
    budget.spend(len(polynomial) * 100 * len(values), 0, "a substitution")
    for value, degree in zip(values, polynomial.degrees(), strict=True):
        _foresee([value] * int(degree), budget)
    powers = [[context.constant(1)] for _ in values]
    summands = []
    for exponents, coefficient in polynomial.terms():
        factors = [context.constant(coefficient)]
        for value, known, exponent in zip(values, powers, exponents, strict=True):
            while len(known) <= exponent:
                known.append(multiply(known[-1], value, budget))
            if exponent:
                factors.append(known[exponent])
        summands.append(product(factors, context, budget))
    return total(summands, context, budget)


def evaluate(polynomial: Poly, point: Sequence[fmpq], budget: Budget) -> fmpq:
    bits = sum(max(int(k), 0) * x.height_bits() for k, x in zip(polynomial.degrees(), point, strict=True))
    size = words(bits + height(polynomial))
    budget.spend(len(polynomial) * size * (50 + 10 * size.bit_length() ** 2), 64 * size, "an evaluation")
    return polynomial(*point) if point else sum(polynomial.coeffs(), fmpq(0))


def linear_form(coefficients: Iterable[Any], variables: Sequence[Poly]) -> Poly:
    return sum(variable * c for c, variable in zip(coefficients, variables, strict=True))


def quadratic_form(matrix: Any, variables: Sequence[Poly]) -> Poly:
    rows = matrix.tolist()
    return sum(v * linear_form(row, variables) for row, v in zip(rows, variables, strict=True))


def squared_norm(variables: Sequence[Poly]) -> Poly:
    return sum(variable * variable for variable in variables)
