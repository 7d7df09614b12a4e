"""Arithmetic as text, with its exact value. `#k` stands for variable k until `filled` names it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import gcd, lcm

from flint import fmpq

from sosproof.kernel.polynomial import Poly, Ring

SUM, PRODUCT, POWER, ATOM = range(4)
VARIABLE = re.compile(r"#([0-9]+)")
_RUN = 40  # terms in a row. Longer sums are bracketed in runs, or the assistants overflow their stacks


def filled(text: str, names: Sequence[str]) -> str:
    return VARIABLE.sub(lambda match: names[int(match[1])], text)


@dataclass(frozen=True)
class Formula:
    """`level` is that of the outermost operator. Times the divisors in `poles`, it is a polynomial."""

    text: str
    latex: str
    value: Poly
    level: int = ATOM
    poles: Counter[int] = field(default_factory=Counter)

    def at(self, level: int) -> Formula:
        """In brackets, if it binds more loosely than `level`."""
        if self.level >= level:
            return self
        return Formula(f"({self.text})", f"({self.latex})", self.value, ATOM, self.poles)

    def __neg__(self) -> Formula:
        inner = self.at(PRODUCT)
        return Formula(f"-{inner.text}", f"-{inner.latex}", -self.value, SUM, self.poles)

    def __add__(self, other: Formula) -> Formula:
        return added([(1, self), (1, other)])

    def __sub__(self, other: Formula) -> Formula:
        return added([(1, self), (-1, other)])

    def __mul__(self, other: Formula) -> Formula:
        left, right = self.at(PRODUCT), other.at(POWER)
        dot = r" \cdot " if right.latex[0].isdigit() or right.latex.startswith(r"\frac") else " "
        value, poles = self.value * other.value, self.poles + other.poles
        return Formula(f"{left.text} * {right.text}", left.latex + dot + right.latex, value, PRODUCT, poles)

    def __pow__(self, exponent: int) -> Formula:
        base, poles = self.at(ATOM), Counter({k: times * exponent for k, times in self.poles.items()})
        text, latex = f"{base.text}^{exponent}", f"{base.latex}^{{{exponent}}}"
        return Formula(text, latex, self.value**exponent, POWER, poles)

    def over(self, divisor: Formula) -> tuple[str, str]:
        """The text and the LaTeX of the quotient."""
        text = f"{self.at(PRODUCT).text} / {divisor.at(POWER).text}"
        if len(text) > 120:  # a \frac cannot be broken across lines
            return text, f"{self.at(ATOM).latex} / {divisor.at(ATOM).latex}"
        return text, rf"\frac{{{self.latex}}}{{{divisor.latex}}}"

    def __truediv__(self, constant: Formula) -> Formula:
        return Formula(*self.over(constant), self.value / constant.value, PRODUCT, self.poles)


def number(value: fmpq | int, context: Ring) -> Formula:
    exact = fmpq(value)
    if exact < 0:
        return -number(-exact, context)
    if exact.q != 1:
        return number(exact.p, context) / number(exact.q, context)
    return Formula(str(exact), str(exact), context.constant(exact))


def variable(index: int, context: Ring) -> Formula:
    return Formula(f"#{index}", f"#{index}", context.gen(index))


def _joined(terms: Sequence[tuple[int, str]], run: int | None = None) -> str:
    if run is not None and len(terms) > run:
        return _joined([(1, f"({_joined(terms[k : k + run])})") for k in range(0, len(terms), run)], run)
    texts = [f"{'-' if sign < 0 else '+'} {text}" for sign, text in terms[1:]]
    return " ".join(["-" * (terms[0][0] < 0) + terms[0][1], *texts])


def added(parts: Sequence[tuple[int, Formula]]) -> Formula:
    """The sum of one or more formulas, each with its sign."""
    if len(parts) == 1:
        return parts[0][1] if parts[0][0] > 0 else -parts[0][1]
    terms = [(sign, part.at(PRODUCT) if k or sign < 0 else part) for k, (sign, part) in enumerate(parts)]
    poles = Counter[int]()
    for _, part in parts:
        poles |= part.poles
    text = _joined([(sign, part.text) for sign, part in terms], _RUN)
    latex = _joined([(sign, part.latex) for sign, part in terms])
    return Formula(text, latex, sum(part.value * sign for sign, part in parts), SUM, poles)


def written(polynomial: Poly) -> Formula:
    """Term by term."""
    if polynomial.is_constant():
        return number(sum(polynomial.coeffs(), fmpq(0)), polynomial.context())
    texts, latexes = [], []
    for exponents, coefficient in polynomial.terms():
        sign, size = (1 if coefficient > 0 else -1), abs(coefficient)
        powers = [(j, e) for j, e in enumerate(exponents) if e]
        factors = [f"#{j}^{e}" if e > 1 else f"#{j}" for j, e in powers]
        symbols = [f"#{j}^{{{e}}}" if e > 1 else f"#{j}" for j, e in powers]
        if size != 1 or not powers:
            factors.insert(0, str(size))
            symbols.insert(0, str(size) if size.q == 1 else rf"\frac{{{size.p}}}{{{size.q}}}")
        texts.append((sign, "*".join(factors)))
        latexes.append((sign, " ".join(symbols)))
    text = _joined(texts, _RUN)
    level = SUM if len(texts) > 1 or text[0] == "-" else ATOM if VARIABLE.fullmatch(text) else PRODUCT
    return Formula(text, _joined(latexes), polynomial, level)


def content(polynomial: Poly) -> fmpq:
    """The positive number that leaves coprime integer coefficients when it is divided out."""
    coefficients = polynomial.coeffs() or [fmpq(1)]
    return fmpq(gcd(*(int(c.p) for c in coefficients)), lcm(*(int(c.q) for c in coefficients)))


def integral(polynomial: Poly) -> Formula:
    """A positive multiple with integer coefficients, which the assistants handle best."""
    return written(polynomial / content(polynomial))


def ratio(polynomial: Poly, other: Poly) -> fmpq:
    """The number that takes `other` to `polynomial`, if one does."""
    return polynomial.leading_coefficient() / other.leading_coefficient() if len(other) else fmpq(1)


def eliminated(polynomial: Poly, equations: dict[int, Poly]) -> tuple[Poly, dict[int, Poly]]:
    """Remove each variable j with its equation d·x_j − n, last first, and give the multiples taken off.

    d must divide what it has to: multiply a formula by its poles first.
    """
    multiples: dict[int, Poly] = {}
    for j in reversed(equations):
        while (degree := int(polynomial.degrees()[j])) > 0:
            top = polynomial
            for k in range(degree):
                top = top.derivative(j) / (k + 1)
            step = top / equations[j].derivative(j) * polynomial.context().gen(j) ** (degree - 1)
            polynomial -= step * equations[j]
            multiples[j] = multiples.get(j, 0) + step
    return polynomial, multiples
