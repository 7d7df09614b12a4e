"""Solving for unknown numbers that enter the goals linearly, in one program with the goals' proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import floor, log10
from time import monotonic

from flint import fmpq

from sosproof.inputs.problems import Task
from sosproof.inputs.unknowns import linear_parts, with_values
from sosproof.kernel.errors import InputError
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import Poly
from sosproof.kernel.statements.inequality import Problem
from sosproof.prover import conclusion
from sosproof.prover.cases import Case, constant_term, leveller
from sosproof.prover.decide import denials_of, hypotheses_of, with_denial
from sosproof.prover.inference import by_signs
from sosproof.prover.points import rational
from sosproof.prover.proofs import Known, Proof, to_json
from sosproof.prover.racing import Effort, Search, race
from sosproof.prover.relaxation import Relaxation, Rung, Structure
from sosproof.runtime.encoding import Json
from sosproof.sos.exact import ExactSearch
from sosproof.sos.program import Program
from sosproof.sos.rounding import ExactSolution

_EXTRA_DEGREES = 6
_MOST_SECONDS = 600


@dataclass(frozen=True)
class Solved:
    """`problem` has the values in place of the unknowns, and `steps` prove its goals."""

    values: list[fmpq]
    problem: Problem
    steps: list[Json]


@dataclass(frozen=True)
class _Goal:
    """constant + Σ unknown · part, which is to be ≥ 0, > 0 or = 0. `shape` has all their monomials."""

    constant: Poly
    parts: list[Poly]
    relation: str

    @property
    def shape(self) -> Poly:
        monomials = {m: 1 for polynomial in [self.constant, *self.parts] for m in polynomial.monoms()}
        return self.constant.context().from_dict(monomials)


class Synthesis:
    def __init__(self, task: Task, effort: Effort) -> None:
        self._task, self._effort, problem = task, effort, task.problem
        self._all = hypotheses_of(with_values(task, [fmpq(0)] * task.unknowns))
        self._hypotheses = self._all.replacing(known for known in self._all.hypotheses if known.degree > 0)
        facts = [problem.fact(goal, Budget()) for goal in problem.goals]
        if any(fact.relation == "!=" for fact in facts):
            raise InputError("a goal with unknowns cannot be !=, which is not convex: choose > or <")
        self._goals = [_Goal(*linear_parts(task, fact.polynomial), fact.relation) for fact in facts]
        self.seems_unbounded = False
        self._costs = [fmpq(0)] * task.unknowns
        if task.cost is not None:
            constant, parts = linear_parts(task, task.cost.numerator)
            if task.cost.divisors or not all(part.is_constant() for part in [constant, *parts]):
                raise InputError("beside unknowns, the objective must be linear in them and have no variable")
            self._costs = [constant_term(part) for part in parts]

    def search(self) -> Search[Solved]:
        many = len(self._hypotheses.inequalities) > 1
        return race([(1, self._climb(1)), *([(2, self._climb(99))] * many)])

    def _climb(self, factors: int) -> Search[Solved]:
        given = [known.degree for known in self._hypotheses.constraints]
        limit, top = self._effort.degree, max(int(goal.shape.total_degree()) for goal in self._goals)
        for extra in count(0, 2):
            if (extra > _EXTRA_DEGREES * bool(given) and limit is None) or (
                limit is not None and top + extra > limit + 1
            ):
                break
            relaxations = [self._relaxation(goal, extra, factors) for goal in self._goals]
            if (cost := 2 * sum(each.cost() for each in relaxations)) > _MOST_SECONDS:
                break
            yield cost
            self._effort.note(
                "one program for the unknowns and all goals", max(r.rung.degree for r in relaxations)
            )
            if solved := self._solve(relaxations):
                return solved
            if not given:
                break
        return None

    def _relaxation(self, goal: _Goal, extra: int, factors: int) -> Relaxation:
        hypotheses, shape = self._hypotheses, goal.shape
        case = Case(
            hypotheses.ring,
            hypotheses.hypotheses,
            Known(shape or shape**0, ">=" if goal.relation == ">" else ">"),
        )
        degree = max(int(shape.total_degree()), 0)
        degree += extra + degree % 2 * (not case.homogeneous) if degree and not case.homogeneous else 0
        rung = Rung(min(degree, self._effort.degree or degree), factors)
        relaxation = Relaxation(Structure(case), rung, shape**0, symmetric=False)
        if goal.relation == "=":
            relaxation.blocks = []
        return relaxation

    def _program(self, relaxations: Sequence[Relaxation], ceiling: fmpq | None = None) -> Program:
        """The unknowns are its first scalars. With a `ceiling`, a last identity keeps the cost below it."""
        one, units = self._hypotheses.ring.constant(1), self._units()
        constants = [goal.constant * -unit for goal, unit in zip(self._goals, units, strict=True)]
        program = Program(*constants, *([] if ceiling is None else [one * -ceiling]))
        for k, cost in enumerate(self._costs):
            uses = {j: goal.parts[k] * -units[j] for j, goal in enumerate(self._goals)}
            program.add_scalar(uses | ({} if ceiling is None else {len(units): one * cost}), float(cost))
        for identity, relaxation in enumerate(relaxations):
            relaxation.add_to(program, identity)
        if ceiling is not None:
            program.add_squares([one], identity=len(units))
        return program

    def _units(self) -> list[fmpq]:
        return [
            min(leveller(p) for p in [goal.constant, *goal.parts] if p) if goal.shape else fmpq(1)
            for goal in self._goals
        ]

    def _ceilings(self, relaxations: Sequence[Relaxation]) -> Iterator[fmpq | None]:
        """Costs to ask for, from the optimum on. An optimal solution is singular, and may be irrational."""
        if any(self._costs):
            effort = self._effort
            found = self._program(relaxations).solve(effort.solver, 1e-9, effort.deadline - monotonic())
            best = found.objective
            if found.status == "unbounded":
                self.seems_unbounded = True
                yield None
            elif found.status != "infeasible":
                if abs(float(short := rational(best, 100)) - best) < 1e-7:
                    yield short
                for gap in (4e-7, 1e-5, 1e-3, 1e-1):
                    grid = fmpq(10) ** floor(log10(size := gap * max(1, abs(best))))
                    yield (floor((best + size) / float(grid)) + 1) * grid
        else:
            yield None

    def _solve(self, relaxations: Sequence[Relaxation]) -> Solved | None:
        for ceiling in self._ceilings(relaxations):
            search = ExactSearch(
                self._program(relaxations, ceiling), self._effort.solver, self._effort.deadline
            )
            needed = [
                each.strict_blocks
                for each, g in zip(relaxations, self._goals, strict=True)
                if g.relation == ">"
            ]
            if (solution := search.run(None, *needed)) is not None:
                return self._certified(relaxations, solution)
        return None

    def _certified(self, relaxations: Sequence[Relaxation], solution: ExactSolution) -> Solved | None:
        values = [value for _, value in solution.scalars[: self._task.unknowns]]
        problem = with_values(self._task, values)
        steps = []
        for relaxation, denial, unit in zip(relaxations, denials_of(problem), self._units(), strict=True):
            case, parts = with_denial(self._all, denial), relaxation.parts(solution)
            assert denial is not None and parts is not None
            proof: Proof | None = by_signs(denial, case) if denial.polynomial.is_constant() else None
            if proof is None and denial.relation == "!=":
                proof = conclusion.by_multiples(denial, [(known, by / unit) for known, by in parts.multiples])
            if (proof := proof or conclusion.plainly(parts, case, unit)) is None:
                return None
            steps.append(to_json(proof, case.facts))
        return Solved(values, problem, steps)
