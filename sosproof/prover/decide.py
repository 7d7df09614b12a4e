"""Deciding a problem's goals: a proof of each, or a point against one."""

from dataclasses import dataclass, field

from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import Fact
from sosproof.kernel.statements.inequality import Problem
from sosproof.prover.cases import Case, Point
from sosproof.prover.counterexamples import counterexample, simple_point
from sosproof.prover.points import Terrain
from sosproof.prover.proofs import Known, Proof, assume, to_json
from sosproof.prover.racing import Effort, Search, race, within
from sosproof.prover.strategy import Strategy
from sosproof.runtime.encoding import Json

_CONSISTENCY_SECONDS = 2


@dataclass(frozen=True)
class Verdict:
    """A refutation for each goal, or else a point that meets the hypotheses and breaks a goal."""

    steps: list[Json] = field(default_factory=list)
    point: Point | None = None


def hypotheses_of(problem: Problem) -> Case:
    system = problem.hypotheses(Budget())
    return Case(system.ring, tuple(map(assume, system.facts)))


def with_denial(hypotheses: Case, denial: Known | None) -> Case:
    if denial is None or denial.is_inequality:
        return Case(hypotheses.ring, hypotheses.hypotheses, denial)
    return hypotheses.assuming(denial)


def denials_of(problem: Problem) -> list[Known | None]:
    goals: list[Fact] = [problem.fact(goal, Budget()) for goal in problem.goals]
    return [assume(goal.negation()) for goal in goals] or [None]


def verdict_of(proof: Proof | None, case: Case) -> Verdict | None:
    return None if proof is None else Verdict([to_json(proof, case.facts)])


def _refuted(case: Case, search: Search[Proof]) -> Search[Verdict]:
    proof = yield from search
    return verdict_of(proof, case)


def _met(terrain: Terrain, case: Case) -> Search[Verdict]:
    point = yield from counterexample(terrain, case)
    return None if point is None else Verdict(point=point)


def consistency(hypotheses: Case, effort: Effort) -> Search[Verdict]:
    """A brief search for a point of the hypotheses, or for their refutation if there seems to be none."""
    easier = yield from Strategy(effort).simplify(hypotheses)
    if isinstance(easier, Case) and (terrain := Terrain(easier, effort.seed)).effort(8) < 1:
        points = (p for *_, x in terrain.minima(terrain.starts(8))[:3] for p in terrain.approximations(x))
        for point in points:
            if hypotheses.is_met_at(point):
                return Verdict(point=point)
            if terrain.nearly_meets(point):
                return None
    return (yield from within(_CONSISTENCY_SECONDS, decide(hypotheses, None, effort)))


def decide(hypotheses: Case, denial: Known | None, effort: Effort) -> Search[Verdict]:
    """Refute the hypotheses with a goal's denial, or find a point that meets them all."""
    strategy, case = Strategy(effort), with_denial(hypotheses, denial)
    has_divisors = any(known.relation == "!=" for known in hypotheses.hypotheses)  # slow to simplify
    if has_divisors and (point := simple_point(Terrain(case, effort.seed), case)) is not None:
        return Verdict(point=point)
    easier: Case | Proof | None = case
    if effort.static:
        search = strategy.refute(case)
    elif denial is not None and denial.relation == "!=":
        search = strategy.refute_denial(hypotheses, denial)
    elif isinstance(easier := (yield from strategy.simplify(case)), Case):
        search = strategy.refute_simplified(easier)
    else:
        return verdict_of(easier, case)
    terrain = Terrain(easier if isinstance(easier, Case) else case, effort.seed)
    effort.note("a search for a counterexample")
    return (yield from race([(1, _refuted(case, search)), (4, _met(terrain, case))]))
