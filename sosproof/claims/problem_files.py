"""Whether a certificate's statement is that of a problem file, up to order and positive factors."""

from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq, fmpq_mat

from sosproof.claims.expectation import Mismatch
from sosproof.inputs.problems import Task
from sosproof.inputs.quotients import primitive
from sosproof.inputs.unknowns import linear_parts, with_values
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import Fact, Poly
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem
from sosproof.runtime.text import listed, polynomial_text


def _named(polynomial: Poly, names: Sequence[str]) -> dict[Any, fmpq]:
    terms = polynomial.terms()
    return {frozenset((n, int(e)) for n, e in zip(names, m, strict=True) if e): c for m, c in terms}


def _keyed(facts: Iterable[Fact], names: Sequence[str]) -> dict[Any, str]:
    """Each fact in words, under a key that it shares with its positive multiples."""
    keyed = {}
    for fact in facts:
        terms = _named(primitive(fact.polynomial)[1] if fact.polynomial else fact.polynomial, names)
        sign = -1 if fact.polynomial and fact.polynomial.leading_coefficient() < 0 else 1
        if terms and fact.relation in ("=", "!="):
            sign = 1 if terms[min(terms, key=sorted)] > 0 else -1
        key = fact.relation, frozenset((monomial, int(sign * c)) for monomial, c in terms.items())
        keyed[key] = f"{polynomial_text(fact.polynomial, names, 12)} {fact.relation} 0"
    return keyed


def _require(wanted: dict[Any, str], present: dict[Any, str], complaint: str) -> None:
    for key, text in wanted.items():
        if key not in present:
            raise Mismatch(complaint.format(text))


def _solved(task: Task, claimed: Problem) -> tuple[Problem, str]:
    """The task with those values of its unknowns that give the claimed goals."""
    if len(claimed.goals) != len(task.problem.goals):
        raise Mismatch("it has another number of goals than the problem file")
    rows: dict[Any, list[fmpq]] = {}
    for k, (goal, stated) in enumerate(zip(task.problem.goals, claimed.goals, strict=True)):
        constant, parts = linear_parts(task, goal.quotient.numerator)
        columns = [_named(part, task.problem.variables[: -task.unknowns]) for part in [*parts, constant]]
        for j, terms in enumerate([*columns, _named(-stated.quotient.numerator, claimed.variables)]):
            for monomial, c in terms.items():
                rows.setdefault((k, monomial), [fmpq(0)] * (task.unknowns + 1))[min(j, task.unknowns)] += c
    values = [fmpq(0)] * task.unknowns
    for row in fmpq_mat(list(rows.values())).rref()[0].tolist() if rows else ():
        if any(row[:-1]):
            values[row.index(1)] = -row[-1]
    names = task.problem.variables[-task.unknowns :]
    return with_values(task, values), listed([f"{n} = {v}" for n, v in zip(names, values, strict=True)])


def _objective(problem: Problem) -> Any:
    objective = problem.objective
    return objective and (
        problem.sense,
        _named(objective.numerator, problem.variables),
        _named(problem.denominator(objective, Budget()), problem.variables),
    )


def compare_problem(finding: Finding, task: Task) -> list[str]:
    """A proof may assume less and show more than the file asks. A point must answer the very question."""
    claimed, asked, lines = finding.statement, task.problem, []
    if task.unknowns:
        if finding.status != "proved":
            raise Mismatch("a counterexample for some values says nothing of a problem with unknowns")
        asked, values = _solved(task, claimed)
        lines.append(f"Its unknowns are {values}. Whether they are optimal is no part of the claim.")
    assumed, allowed = (_keyed(p.hypotheses(Budget()).facts, p.variables) for p in (claimed, asked))
    _require(assumed, allowed, "it assumes {}, which the problem file does not")
    if claimed.kind == "infeasible" != asked.kind and finding.status == "proved":
        return ["It shows that the hypotheses of the problem file contradict each other."]
    if claimed.kind != asked.kind:
        raise Mismatch(f"its statement is of the kind {claimed.kind}, and the problem file's {asked.kind}")
    shown, wanted = (_keyed((p.fact(g, Budget()) for g in p.goals), p.variables) for p in (claimed, asked))
    if finding.status == "proved":
        _require(wanted, shown, "it does not prove {}")
    else:
        _require(shown, wanted, "its goal {} is not in the problem file")
    if finding.status != "proved" or claimed.kind == "optimum":
        _require(allowed, assumed, "it leaves out the hypothesis {}")
    if _objective(claimed) != _objective(asked):
        raise Mismatch("its objective is not that of the problem file")
    return ["The statement is that of the problem file.", *lines]
