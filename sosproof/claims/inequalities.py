"""Polynomial claims: in words, and against a problem file."""

from sosproof.claims.expectation import Expectation
from sosproof.claims.problem_files import compare_problem
from sosproof.inputs.problems import read_problem
from sosproof.kernel.polynomial import Poly
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation
from sosproof.runtime.text import listed, polynomial_text

OPTIONS = frozenset({"problem"})
_MOST_TERMS = 60


def _text(problem: Problem, polynomial: Poly, most_terms: int | None = _MOST_TERMS) -> str:
    return polynomial_text(polynomial, problem.variables, most_terms)


def quotient_text(problem: Problem, quotient: Quotient, most_terms: int | None = _MOST_TERMS) -> str:
    numerator = _text(problem, quotient.numerator, most_terms)
    if not quotient.divisors:
        return numerator
    return f"({numerator})" + "".join(f" / ({_text(problem, problem.nonzero[k])})" for k in quotient.divisors)


def relation_text(problem: Problem, relation: Relation) -> str:
    return f"{quotient_text(problem, relation.quotient)} {relation.relation} 0"


def _setting(problem: Problem, opening: str, unknowns: int = 0) -> list[str]:
    variables = listed(problem.variables[: len(problem.variables) - unknowns]) or "(no variables)"
    hypotheses = [f"  {relation_text(problem, given)}" for given in problem.given]
    hypotheses += [f"  {_text(problem, p)} != 0   (a divisor, assumed nonzero)" for p in problem.nonzero]
    return [f"{opening} all real {variables}{' with' if hypotheses else ','}", *hypotheses]


def _conclusion(problem: Problem) -> list[str]:
    if problem.kind == "infeasible":
        return ["there is a contradiction: no such point exists."]
    if problem.objective is None:
        return ["it holds that", *(f"  {relation_text(problem, goal)}" for goal in problem.goals)]
    objective = quotient_text(problem, problem.objective)
    if problem.bound is None:
        return [f"no bound is claimed on {objective}"]
    return ["it holds that", f"  {objective} {'>=' if problem.sense == 'minimize' else '<='} {problem.bound}"]


def question(problem: Problem, unknowns: int = 0) -> list[str]:
    """The problem as something that is asked. Its last variables may be `unknowns`."""
    if problem.objective is not None:
        objective = quotient_text(problem, problem.objective)
        return [*_setting(problem, "The task is, over"), f"to {problem.sense} {objective}"]
    chosen = f", for some {listed(problem.variables[-unknowns:])} and" if unknowns else ","
    return [*_setting(problem, f"The question is whether{chosen} for", unknowns), *_conclusion(problem)]


def describe(finding: Finding) -> list[str]:
    problem: Problem = finding.statement
    is_false = finding.status == "disproved"
    lines = [*_setting(problem, "It is false that, for" if is_false else "For"), *_conclusion(problem)]
    if finding.witness is not None:
        point = listed(
            [f"{x} = {value}" for x, value in zip(problem.variables, finding.witness, strict=True)]
        )
        if is_false:
            lines.append(f"Counterexample: {point or 'there are no variables to choose'}")
        elif problem.objective is not None:
            attained = finding.upper if problem.sense == "minimize" else finding.lower
            lines.append(f"The value {attained} is attained at {point}")
        else:
            lines.append(f"The hypotheses can be met: {point}")
    return lines


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    if expectation.problem is None:
        return ["No problem file was compared. Use --problem."]
    return compare_problem(finding, read_problem(expectation.problem))
