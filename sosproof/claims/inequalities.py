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


def _text(problem: Problem, polynomial: Poly) -> str:
    return polynomial_text(polynomial, problem.variables, _MOST_TERMS)


def quotient_text(problem: Problem, quotient: Quotient) -> str:
    numerator = _text(problem, quotient.numerator)
    if not quotient.divisors:
        return numerator
    return f"({numerator})" + "".join(f" / ({_text(problem, problem.nonzero[k])})" for k in quotient.divisors)


def relation_text(problem: Problem, relation: Relation) -> str:
    return f"{quotient_text(problem, relation.quotient)} {relation.relation} 0"


def describe(finding: Finding) -> list[str]:
    problem: Problem = finding.statement
    variables = listed(problem.variables) or "(no variables)"
    hypotheses = [f"  {relation_text(problem, given)}" for given in problem.given]
    hypotheses += [
        f"  {_text(problem, divisor)} != 0   (a divisor, assumed nonzero)" for divisor in problem.nonzero
    ]
    opening = "It is false that, for" if finding.status == "disproved" else "For"
    lines = [f"{opening} all real {variables}{' with' if hypotheses else ','}", *hypotheses]
    if problem.objective is not None:
        objective = quotient_text(problem, problem.objective)
        sign = ">=" if problem.sense == "minimize" else "<="
        lines += (
            [f"no bound is claimed on {objective}"]
            if problem.bound is None
            else ["it holds that", f"  {objective} {sign} {problem.bound}"]
        )
    elif problem.kind == "infeasible":
        lines.append("there is a contradiction: no such point exists.")
    else:
        lines += ["it holds that", *(f"  {relation_text(problem, goal)}" for goal in problem.goals)]
    if finding.witness is not None:
        point = listed(
            [f"{name} = {value}" for name, value in zip(problem.variables, finding.witness, strict=True)]
        )
        if finding.status == "disproved":
            lines.append(f"Counterexample: {point}")
        elif problem.objective is not None:
            lines.append(
                f"The value {finding.upper if problem.sense == 'minimize' else finding.lower} is attained at {point}"
            )
        else:
            lines.append(f"The hypotheses can be met: {point}")
    return lines


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    if expectation.problem is None:
        return ["No problem file was compared. Use --problem."]
    return compare_problem(finding, read_problem(expectation.problem))
