"""A polynomial problem as its author typed it, wherever that text provably means what the kernel checked."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

from flint import fmpq

from sosproof.export.formulas import PRODUCT, Formula, added, eliminated, number, ratio, variable, written
from sosproof.inputs import syntax
from sosproof.inputs.problems import Draft
from sosproof.kernel.errors import InputError
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import Poly, product, ring
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation

_LONGEST_SOURCE = 20_000


@dataclass(frozen=True)
class Comparison:
    left: Formula
    relation: str  # one of the kernel's four, or <= or <
    right: Formula

    @property
    def sign(self) -> str:
        """The relation of `difference` to 0."""
        return self.relation.replace("<", ">")

    @property
    def difference(self) -> Formula:
        larger, smaller = (self.right, self.left) if "<" in self.relation else (self.left, self.right)
        return larger.at(PRODUCT) - smaller


@dataclass(frozen=True)
class Division:
    """Proofs treat a quotient as variable `index`, with an equation. The divisor's factors are `poles`."""

    index: int
    numerator: Formula
    divisor: Formula
    poles: Counter[int]

    @property
    def equation(self) -> Formula:
        return variable(self.index, self.divisor.value.context()) * self.divisor - self.numerator


@dataclass(frozen=True)
class Stated:
    """A comparison, and the relation of the certificate that it is equivalent to."""

    comparison: Comparison
    checked: Relation


class _UnwritableError(InputError):
    """This part of the source is replaced by the certificate's own form of it."""


class Claim:
    """`goals` holds an optimum's bound too. Variables past the problem's own are its `divisions`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._budget = problem, Budget()
        source = problem.source if len(problem.source or "") <= _LONGEST_SOURCE else None
        spare = (source or "").count("/") + len(problem.given) + len(problem.goals) + 1
        self.ring = ring(len(problem.variables) + spare * bool(problem.nonzero))
        if any(divisor.is_zero() for divisor in problem.nonzero):
            raise InputError("this statement divides by 0, so there is nothing to export")
        self.nonzero = [written(self.lifted(divisor)) for divisor in problem.nonzero]
        self.divisions: list[Division] = []
        draft = Draft()
        with suppress(InputError):
            draft.read_file(source or "", "the source")
        self.given = self._all(problem.given, draft.given)
        self.goals = self._all(problem.goals, draft.goals)
        if problem.objective is not None and problem.bound is not None:
            self.goals = [self._bound(problem.objective, problem.bound, draft)]

    def lifted(self, polynomial: Poly) -> Poly:
        return polynomial.project_to_context(self.ring)

    def _product(self, poles: Counter[int]) -> Poly:
        return product([self.nonzero[k].value for k in poles.elements()], self.ring, self._budget)

    def _divided(self, numerator: Formula, divisor: Formula, poles: Counter[int]) -> Formula:
        """The text is the quotient's variable, and the LaTeX is the quotient itself."""
        division = Division(len(self.problem.variables) + len(self.divisions), numerator, divisor, poles)
        self.divisions.append(division)
        named = variable(division.index, self.ring)
        return replace(named, latex=numerator.over(divisor)[1], level=PRODUCT, poles=numerator.poles + poles)

    def _normal(self, quotient: Quotient) -> Formula:
        numerator = written(self.lifted(quotient.numerator))
        if not quotient.divisors:
            return numerator
        divisor = reduce(mul, (self.nonzero[k] for k in quotient.divisors))
        return self._divided(numerator, divisor, Counter(quotient.divisors))

    def _typed_division(self, numerator: Formula, divisor: Formula) -> Formula:
        rest, poles = divisor.value, Counter[int]()
        if divisor.poles or rest.is_zero():
            raise _UnwritableError
        for k, factor in enumerate(self.nonzero):
            while not factor.value.is_constant() and (rest % factor.value).is_zero():
                rest /= factor.value
                poles[k] += 1
        if not rest.is_constant():
            raise _UnwritableError
        return self._divided(numerator, divisor, poles) if poles else numerator / divisor

    def _name(self, name: str) -> Formula:
        if name not in self.problem.variables:
            raise _UnwritableError
        return variable(self.problem.variables.index(name), self.ring)

    def _power(self, base: Formula, exponent: Formula) -> Formula:
        if not re.fullmatch("[0-9]{1,3}", exponent.text):
            raise _UnwritableError
        product(
            [base.value] * int(exponent.text), self.ring, self._budget
        )  # priced, as the source is untrusted
        return base ** int(exponent.text)

    def _plain_term(self, size: fmpq | int, factors: list[str]) -> Formula:
        parts = [number(size, self.ring)] * (size != 1)
        for name, *power in (re.split(r"\^|\*\*", factor) for factor in factors):
            parts.append(self._name(name) ** int(power[0]) if power else self._name(name))
        return reduce(mul, parts)

    def _summands(self, sign: int, tree: syntax.Expression) -> list[tuple[int, Formula]]:
        if sign > 0 and isinstance(tree, syntax.Terms):
            return [(1 if c >= 0 else -1, self._plain_term(abs(c), factors)) for c, factors in tree.terms]
        return [(sign, self._typed(tree))]

    def _typed(self, tree: syntax.Expression) -> Formula:
        match tree:
            case syntax.Number():
                return number(tree.value, self.ring)
            case syntax.Name():
                return self._name(tree.name)
            case syntax.Terms():
                return added(self._summands(1, tree))
            case syntax.Sum():
                return added([term for sign, part in tree.parts for term in self._summands(sign, part)])
            case syntax.Power():
                return self._power(self._typed(tree.base), self._typed(tree.exponent))
            case syntax.Product():
                result = self._typed(tree.parts[0][1])
                for direction, part in tree.parts[1:]:
                    factor = self._typed(part)
                    product([result.value, factor.value], self.ring, self._budget)
                    result = result * factor if direction > 0 else self._typed_division(result, factor)
                return result
        raise _UnwritableError

    def _means(self, comparison: Comparison, relation: Relation) -> bool:
        """Whether the difference is a positive multiple of the relation's quotient."""
        difference, divisors = comparison.difference, Counter(relation.quotient.divisors)
        common = difference.poles | divisors
        equations = {division.index: division.equation.value for division in self.divisions}
        typed, _ = eliminated(difference.value * self._product(common), equations)
        checked = self.lifted(relation.quotient.numerator) * self._product(common - divisors)
        factor = ratio(typed, checked)
        return bool(comparison.sign == relation.relation and factor > 0 and typed == checked * factor)

    def _stated(self, relation: Relation, typed: syntax.Comparison | None) -> Stated | None:
        before = len(self.divisions)
        with suppress(InputError):
            if typed is not None and isinstance(typed.difference, syntax.Sum):
                (_, larger), (_, smaller) = typed.difference.parts
                comparison = Comparison(self._typed(larger), typed.relation, self._typed(smaller))
                if smaller.place.start < larger.place.start:
                    comparison = Comparison(
                        comparison.right, typed.relation.replace(">", "<"), comparison.left
                    )
                if self._means(comparison, relation):
                    return Stated(comparison, relation)
        del self.divisions[before:]
        return None

    def _all(self, relations: tuple[Relation, ...], typed: list[syntax.Comparison]) -> list[Stated]:
        zero = number(0, self.ring)
        return [
            self._stated(relation, typed[k] if k < len(typed) else None)
            or Stated(Comparison(self._normal(relation.quotient), relation.relation, zero), relation)
            for k, relation in enumerate(relations)
        ]

    def _bound(self, objective: Quotient, bound: fmpq, draft: Draft) -> Stated:
        relation = self.problem.bounding(objective, bound, self._budget)
        sense, typed = ">=" if self.problem.sense == "minimize" else "<=", None
        if draft.objective is not None:
            tree = draft.objective[1]
            limit = syntax.Number(bound, tree.place._replace(start=tree.place.start + 1))
            typed = syntax.comparison(tree, sense, limit, tree.place)
        return self._stated(relation, typed) or Stated(
            Comparison(self._normal(objective), sense, number(bound, self.ring)), relation
        )
