"""Problems with unknown numbers: their linear parts, and the plain problem that given values make."""

from collections.abc import Sequence
from dataclasses import replace

from flint import fmpq

from sosproof.inputs.problems import Task
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Exponents, Poly, ring
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation


def linear_parts(task: Task, polynomial: Poly) -> tuple[Poly, list[Poly]]:
    """The part without unknowns and what each unknown multiplies, in the other variables."""
    names = task.problem.variables
    count = len(names) - task.unknowns
    parts: list[dict[Exponents, fmpq]] = [{} for _ in range(task.unknowns + 1)]
    for exponents, coefficient in polynomial.terms():
        used = [k for k in range(count, len(names)) if exponents[k] for _ in range(min(exponents[k], 2))]
        if len(used) > 1:
            product = quoted(f"{names[used[0]]}*{names[used[1]]}")
            raise InputError(
                f"unknowns must enter linearly, but {product} is a product of two: fix one of them"
            )
        parts[used[0] - count if used else -1][exponents[:count]] = coefficient
    *linear, constant = map(ring(count).from_dict, parts)
    return constant, linear


def evaluated(task: Task, polynomial: Poly, values: Sequence[fmpq]) -> Poly:
    constant, parts = linear_parts(task, polynomial)
    return sum((part * value for part, value in zip(parts, values, strict=True)), constant)


def with_values(task: Task, values: Sequence[fmpq]) -> Problem:
    problem = task.problem
    for polynomial in [*problem.nonzero, *(given.quotient.numerator for given in problem.given)]:
        for name, degree in list(zip(problem.variables, polynomial.degrees(), strict=True))[-task.unknowns :]:
            if degree > 0:
                raise InputError(
                    f"the unknown {quoted(name)} stands in a divisor or a given, where it would not enter"
                    " linearly. To constrain an unknown, use a prove line"
                )

    def plain(relations: Sequence[Relation]) -> tuple[Relation, ...]:
        return tuple(
            Relation(Quotient(evaluated(task, r.quotient.numerator, values), r.quotient.divisors), r.relation)
            for r in relations
        )

    return replace(
        problem,
        variables=problem.variables[: -task.unknowns],
        nonzero=tuple(evaluated(task, divisor, values) for divisor in problem.nonzero),
        given=plain(problem.given),
        goals=plain(problem.goals),
    )
