"""A case is a set of facts to refute."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from sosproof.kernel.polynomial import Poly, Ring
from sosproof.prover.proofs import Known
from sosproof.sos.gram import content, magnitude, power_of_two

Point = list[fmpq]


def variables_of(polynomial: Poly) -> list[int]:
    return [j for j, degree in enumerate(polynomial.degrees()) if degree > 0]


def lowest_degree(polynomial: Poly) -> int:
    return int(sum(polynomial.monomial(len(polynomial) - 1))) if polynomial else 0


def is_homogeneous(polynomial: Poly) -> bool:
    return lowest_degree(polynomial) >= int(polynomial.total_degree())


def constant_term(polynomial: Poly) -> fmpq:
    return (
        polynomial.coefficient(len(polynomial) - 1)
        if polynomial and not lowest_degree(polynomial)
        else fmpq(0)
    )


def integral(polynomial: Poly) -> Poly:
    """The positive multiple with coprime integer coefficients."""
    return polynomial / content(polynomial.coeffs())


def leveller(polynomial: Poly) -> fmpq:
    """The factor that gives every positive multiple the same dyadic coefficients, the largest near 1."""
    coefficients = polynomial.coeffs()
    unit = content(coefficients)
    return power_of_two(-magnitude(max(map(abs, coefficients), default=unit) / unit)) / unit


def value_at(polynomial: Poly, point: Point) -> fmpq:
    return polynomial(*point) if point else constant_term(polynomial)


def holds(relation: str, value: fmpq) -> bool:
    return bool(
        value >= 0
        if relation == ">="
        else value > 0
        if relation == ">"
        else bool(value) == (relation == "!=")
    )


@dataclass(frozen=True)
class Case:
    """`target`, if there is one, is the inequality that denies the goal. It is not among the `hypotheses`."""

    ring: Ring
    hypotheses: tuple[Known, ...]
    target: Known | None = None

    @property
    def facts(self) -> tuple[Known, ...]:
        return self.hypotheses if self.target is None else (*self.hypotheses, self.target)

    @cached_property
    def inequalities(self) -> list[Known]:
        return [known for known in self.hypotheses if known.is_inequality]

    @cached_property
    def equations(self) -> list[Known]:
        return [known for known in self.hypotheses if known.relation == "="]

    @cached_property
    def constraints(self) -> list[Known]:
        """All but the `!=` facts, which remove too little to matter to the shape of a search."""
        return [known for known in self.facts if known.relation != "!="]

    @cached_property
    def variables(self) -> list[int]:
        return sorted({j for known in self.constraints for j in variables_of(known.polynomial)})

    @cached_property
    def homogeneous(self) -> bool:
        return all(is_homogeneous(known.polynomial) for known in self.constraints)

    @cached_property
    def signs(self) -> dict[int, Known]:
        """The hypothesis, a multiple of the variable, that gives each variable's sign."""
        single = [k for k in self.inequalities if k.degree == 1 and len(k.polynomial) == 1]
        return {variables_of(k.polynomial)[0]: k for k in sorted(single, key=lambda k: k.is_strict)}

    @cached_property
    def bounds(self) -> tuple[dict[int, tuple[fmpq, Known]], dict[int, tuple[fmpq, Known]]]:
        """The best constant lower bounds and upper bounds on single variables."""
        lower: dict[int, tuple[fmpq, Known]] = {}
        upper: dict[int, tuple[fmpq, Known]] = {}
        for known in self.inequalities:
            if known.degree == 1 and len(used := variables_of(known.polynomial)) == 1:
                slope = known.polynomial.leading_coefficient()
                side, value = lower if slope > 0 else upper, -constant_term(known.polynomial) / slope
                if used[0] not in side or (value - side[used[0]][0]) * slope > 0:
                    side[used[0]] = value, known
        return lower, upper

    def replacing(self, hypotheses: Iterable[Known]) -> Case:
        return Case(self.ring, tuple(hypotheses), self.target)

    def assuming(self, *more: Known) -> Case:
        return self.replacing([*self.hypotheses, *more])

    def is_met_at(self, point: Point) -> bool:
        return all(holds(known.relation, value_at(known.polynomial, point)) for known in self.facts[::-1])
