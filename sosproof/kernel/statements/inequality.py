"""Statements about polynomials and their quotients: goals, infeasibility and optima."""

from dataclasses import dataclass, replace

from flint import fmpq

from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import (
    RELATIONS,
    Fact,
    Poly,
    evaluate,
    multiply,
    product,
    read_polynomial,
    read_ring,
    ring,
)
from sosproof.kernel.refutation import System, refute
from sosproof.kernel.statements.finding import Finding, read_proof


@dataclass(frozen=True)
class Quotient:
    """`divisors` index the problem's nonzero polynomials, so no denominator can vanish."""

    numerator: Poly
    divisors: tuple[int, ...] = ()


@dataclass(frozen=True)
class Relation:
    quotient: Quotient
    relation: str


@dataclass(frozen=True)
class Problem:
    """`kind` is "polynomial" (with goals), "infeasible", or "optimum" (with the last three fields)."""

    kind: str
    variables: tuple[str, ...]
    nonzero: tuple[Poly, ...]
    given: tuple[Relation, ...]
    goals: tuple[Relation, ...] = ()
    source: str | None = None
    sense: str | None = None
    objective: Quotient | None = None
    bound: fmpq | None = None

    def denominator(self, quotient: Quotient, budget: Budget) -> Poly:
        return product([self.nonzero[k] for k in quotient.divisors], ring(len(self.variables)), budget)

    def fact(self, relation: Relation, budget: Budget) -> Fact:
        polynomial = relation.quotient.numerator
        if relation.quotient.divisors and relation.relation in (">=", ">"):
            polynomial = multiply(polynomial, self.denominator(relation.quotient, budget), budget)
        return Fact(polynomial, relation.relation)

    def hypotheses(self, budget: Budget) -> System:
        facts = [Fact(p, "!=") for p in self.nonzero] + [self.fact(given, budget) for given in self.given]
        return System(ring(len(self.variables)), tuple(facts))

    def bounding(self, objective: Quotient, bound: fmpq, budget: Budget) -> Relation:
        """The goal that `bound` is a bound on `objective`, in this problem's sense."""
        gap = objective.numerator - self.denominator(objective, budget) * bound
        return Relation(Quotient(gap if self.sense == "minimize" else -gap, objective.divisors), ">=")


def _read_quotient(node: Node, problem: Problem, *other_keys: str) -> Quotient:
    numerator, divisors, *_ = node.fields("numerator", "divisors", *other_keys)
    indices = tuple(item.index(len(problem.nonzero)) for item in divisors.items())
    return Quotient(read_polynomial(numerator, ring(len(problem.variables))), indices)


def _read_relations(node: Node, problem: Problem) -> tuple[Relation, ...]:
    return tuple(
        Relation(_read_quotient(item, problem, "relation"), item["relation"].word(*RELATIONS))
        for item in node.items()
    )


def _read(node: Node, proof: Node, *own_keys: str) -> tuple[Problem, System, Node, list[fmpq] | None]:
    """The part that all three kinds share, and a witness that satisfies the hypotheses."""
    kind, variables, nonzero, given, *_ = node.fields(
        "kind", "variables", "nonzero", "given", *own_keys, optional=["source"]
    )
    names = tuple(variables.names())
    context = read_ring(len(names), node.budget)
    source = node["source"].text() if node.has("source") else None
    divisors = tuple(read_polynomial(item, context) for item in nonzero.items())
    problem = Problem(kind.text(), names, divisors, (), source=source)
    problem = replace(problem, given=_read_relations(given, problem))
    hypotheses = problem.hypotheses(node.budget)
    steps, witness = read_proof(proof, len(names))
    if witness is not None:
        for k, fact in enumerate(hypotheses.facts):
            proof["witness"].require(fact.holds_at(witness, node.budget), f"breaks hypothesis {k}")
    return problem, hypotheses, steps, witness


def check_polynomial(node: Node, proof: Node, _: Mapper) -> Finding:
    problem, hypotheses, steps, witness = _read(node, proof, "goals")
    problem = replace(problem, goals=_read_relations(node["goals"], problem))
    node["goals"].require(len(problem.goals) > 0, "there is no goal")
    goals = [problem.fact(goal, node.budget) for goal in problem.goals]
    if witness is not None and not all(goal.holds_at(witness, node.budget) for goal in goals):
        steps.exactly(0, "steps beside a counterexample")
        return Finding(problem, "disproved", [], witness)
    proofs = zip(steps.exactly(len(goals), "steps, one for each goal"), goals, strict=True)
    checked = [refute(step, hypotheses.assuming(goal.negation())) for step, goal in proofs]
    return Finding(problem, "proved", checked, witness)


def check_infeasible(node: Node, proof: Node, _: Mapper) -> Finding:
    problem, hypotheses, steps, witness = _read(node, proof)
    if witness is not None:
        steps.exactly(0, "steps beside a counterexample")
        return Finding(problem, "disproved", [], witness)
    (step,) = steps.exactly(1, "step")
    return Finding(problem, "proved", [refute(step, hypotheses)])


def check_optimum(node: Node, proof: Node, _: Mapper) -> Finding:
    problem, hypotheses, steps, witness = _read(node, proof, "sense", "objective", "bound")
    budget, objective = node.budget, _read_quotient(node["objective"], problem)
    bound = None if node["bound"].value is None else node["bound"].rational()
    problem = replace(
        problem, sense=node["sense"].word("minimize", "maximize"), objective=objective, bound=bound
    )
    attained = None
    if witness is not None:
        divisor = evaluate(problem.denominator(objective, budget), witness, budget)
        attained = evaluate(objective.numerator, witness, budget) / divisor
    lower, upper = (bound, attained) if problem.sense == "minimize" else (attained, bound)
    if bound is None:
        steps.exactly(0, "steps without a bound")
        proof.require(witness is not None, "there is neither a bound nor a witness")
        return Finding(problem, "undecided", [], witness, lower, upper)
    (step,) = steps.exactly(1, "step")
    goal = problem.fact(problem.bounding(objective, bound, budget), budget)
    return Finding(
        problem, "proved", [refute(step, hypotheses.assuming(goal.negation()))], witness, lower, upper
    )
