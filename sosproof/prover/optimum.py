"""Bracketing an optimum: a feasible point from local search, and a proved bound just beyond its value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import comb, floor, log10
from time import monotonic

import numpy as np
from flint import fmpq

from sosproof.inputs.problems import Task
from sosproof.kernel.limits import Budget
from sosproof.prover import conclusion, rays, written
from sosproof.prover.cases import Case, Point, constant_term, value_at
from sosproof.prover.decide import hypotheses_of
from sosproof.prover.points import Terrain, as_float, rational
from sosproof.prover.proofs import Known, Proof, denial_of, to_json
from sosproof.prover.racing import Effort, Search, borrowed, later, race, unless, within
from sosproof.prover.relaxation import Relaxation, Rung, Structure
from sosproof.prover.strategy import Strategy
from sosproof.runtime.encoding import Json
from sosproof.sos.conic import Floats
from sosproof.sos.program import Program

TOLERANCE = fmpq(1, 10**6)
_LOOSE_GAPS = (1e-4, 1e-2, 1, 1e2, 1e5)
_MOST_RELAXED = 200  # monomials in a block
_ROUNDS = 14


@dataclass(frozen=True)
class Bracket:
    """For the objective with the sign that makes it a minimum. `step` proves `bound`, or infeasibility."""

    bound: fmpq | None = None
    step: Json | None = None
    point: Point | None = None
    attained: fmpq | None = None
    ray: rays.Curve | None = None

    @property
    def is_infeasible(self) -> bool:
        return self.step is not None and self.bound is None


def _size(value: fmpq) -> fmpq:
    return max(fmpq(1), abs(value))


def _bits(point: Point) -> int:
    return max((int(value.height_bits()) for value in point), default=0)


def _below(value: fmpq, gap: float) -> fmpq:
    """A short decimal that is between one and two gaps below `value`, the gap relative if that is above 1."""
    size = gap * max(1, abs(as_float(value)))
    grid = fmpq(10) ** floor(log10(size))
    return (value / grid - fmpq(*(size / float(grid)).as_integer_ratio())).floor() * grid


class Optimiser:
    """`bracket` improves while `search` runs."""

    def __init__(self, task: Task, effort: Effort) -> None:
        problem = task.problem
        assert problem.objective is not None
        self._task, self._effort, self._strategy = task, effort, Strategy(effort)
        self._hypotheses, self.sign = hypotheses_of(problem), 1 if problem.sense == "minimize" else -1
        self._numerator = problem.objective.numerator * self.sign
        self._denominator = problem.denominator(problem.objective, Budget())
        self._estimate: fmpq | None = None  # the least value seen, perhaps at a point that is not exact
        self._directions: list[Point] = []
        self._rounds = 0
        self.bracket = Bracket()

    def search(self) -> Search[bool]:
        easier = (
            self._hypotheses
            if self._effort.static
            else (yield from self._strategy.simplify(self._hypotheses))
        )
        if not isinstance(easier, Case):
            return self._infeasible(easier)
        self._terrain = Terrain(easier, self._effort.seed, self._numerator, self._denominator)
        self._offer(point for *_, point in self._terrain.grid[:80])
        self._relaxed = self._look_where_relaxed()
        self._typed = None
        if self._effort.degree is None:
            self._typed = written.evident_bound(
                self._task, self._task.written[0], self._hypotheses, self.sign
            )
        if self._typed:
            yield from self._prove(self._typed[0])
        if not self._is_exact() and (self._estimate is None or self._terrain.effort(16) < 1):
            yield from self._look()
        if self._estimate is None:
            refuted = self._refuted(easier)
            if (yield from race([(1, refuted), (2, self._improve())])) is None or self.bracket.is_infeasible:
                return self.bracket.is_infeasible
        while not self._is_exact() and (yield from self._close_in()):
            pass
        return True

    def _infeasible(self, proof: Proof | None) -> bool | None:
        if proof is None:
            return None
        self.bracket = Bracket(step=to_json(proof, self._hypotheses.facts))
        return True

    def _refuted(self, case: Case) -> Search[bool]:
        return self._infeasible((yield from self._strategy.refute(case)))

    def _is_exact(self) -> bool:
        return self.bracket.bound is not None and self.bracket.bound == self.bracket.attained

    def _offer(self, points: Iterable[Point]) -> None:
        """Keep the best feasible point. A long one must be better by more than a trifle."""
        for point in points:
            if not (divisor := value_at(self._denominator, point)):
                continue
            value, best = value_at(self._numerator, point) / divisor, self.bracket
            trifle = TOLERANCE / 1000 * _size(value) * (_bits(point) > 16)
            if (best.attained is None or value < best.attained - trifle) and self._hypotheses.is_met_at(
                point
            ):
                self.bracket = replace(best, point=point, attained=value)
                self._estimate = value if self._estimate is None else min(value, self._estimate)

    def _look(self) -> Search[bool]:
        terrain, turn = self._terrain, self._rounds
        self._rounds += 1
        count = min(16 << turn, 256) if terrain.effort(16) < 1 else 1 + turn
        yield terrain.effort(count) * (1 + turn)
        starts = terrain.starts(count, 0.5 + turn % 4)
        if self.bracket.point is not None and terrain.variables and not turn:
            starts[0] = terrain.floats(self.bracket.point)
        self._descend(starts)
        return None

    def _look_where_relaxed(self) -> Search[bool]:
        """Start from the moments of the lowest relaxation. If it is tight, they are the minimisers'."""
        case, terrain, before = self._terrain.case, self._terrain, self._estimate
        if not self._denominator.is_constant() or self._numerator.is_constant():
            return None
        yield 0.05 + 1e-3 * len(terrain.variables)
        target = Known(-(self._numerator - constant_term(self._numerator) + 1), ">")
        structure = Structure(Case(case.ring, case.hypotheses, target))
        degree = max(known.degree for known in structure.case.constraints)
        if comb(max(map(len, structure.cliques)) + degree // 2, degree // 2) > _MOST_RELAXED:
            return None
        one = case.ring.constant(1)
        relaxation = Relaxation(
            structure, Rung(degree + degree % 2, sparsity="variables"), one, symmetric=False
        )
        yield relaxation.cost()
        program = Program(target.polynomial * structure.units[target])
        program.add_scalar(one, cost=-1)
        relaxation.add_to(program)
        moments = program.solve(self._effort.solver, 1e-8, self._effort.deadline - monotonic()).moments[0]
        units = np.eye(case.ring.nvars(), dtype=int)[terrain.variables]
        mean, square = (
            np.array([moments.get(tuple(row), 0.0) for row in (k * units).tolist()]) for k in (1, 2)
        )
        count = 16 if terrain.effort(16) < 1 else 1
        noise = np.random.default_rng(self._effort.seed).choice([-1, 1], (count, len(mean)))
        self._descend(np.nan_to_num(mean + noise * np.sqrt(np.maximum(square - mean**2, 0))))
        return self._dropped(before) or None

    def _dropped(self, before: fmpq | None) -> bool:
        now = self._estimate
        return now is not None and (before is None or now < before - TOLERANCE / 10 * _size(before))

    def _descend(self, starts: Floats) -> None:
        terrain = self._terrain
        for value, _, x in terrain.minima(starts)[:4]:
            if abs(x).max() > 1e3:
                ray = x / abs(x).max()
                self._directions += [
                    terrain.point([rational(v, limit) for v in ray.tolist()]) for limit in (1, 12, 1000)
                ]
            rough = fmpq(*value.as_integer_ratio()) * terrain.scale_of_values()
            if self._estimate is not None and rough > self._estimate + _size(rough) / 1000:
                break
            points = list(terrain.approximations(x))
            self._offer(points)
            if terrain.nearly_meets(last := points[-1]) and (divisor := value_at(self._denominator, last)):
                nearly = value_at(self._numerator, last) / divisor
                self._estimate = nearly if self._estimate is None else min(nearly, self._estimate)

    def _improve(self) -> Search[bool]:
        """Look on until the least value seen drops."""
        before = self._estimate
        while self._rounds < _ROUNDS:
            yield from self._look()
            if self._rounds == 3:
                self._offer(map(self._terrain.on_equations, self._terrain.far_points()))
            if self._dropped(before):
                return True
        return None

    def _escape(self) -> Search[bool]:
        if self.bracket.point is not None and self._terrain.variables:
            for curve in rays.curves(self.bracket.point, self._directions):
                yield 1e-4 + 2e-6 * len(self._numerator) * len(self.bracket.point)
                if curve.descends(self._hypotheses, self._numerator, self._denominator):
                    self.bracket = replace(self.bracket, ray=curve)
                    return False
        return None

    def _denial(self, bound: fmpq) -> Known:
        return denial_of((self._numerator - self._denominator * bound) * self._denominator, ">=")

    def _prove(self, bound: fmpq) -> Search[bool]:
        denial = self._denial(bound)
        case = Case(self._hypotheses.ring, self._hypotheses.hypotheses, denial)
        if self._typed and bound == self._typed[0]:
            proof = conclusion.plainly(self._typed[1], case, fmpq(1))
        else:
            proof = yield from unless(lambda: self._has(bound), self._strategy.refute(case))
        if proof is not None and not self._has(bound):
            self.bracket = replace(self.bracket, bound=bound, step=to_json(proof, case.facts))
        return None

    def _has(self, bound: fmpq) -> bool:
        return self.bracket.bound is not None and self.bracket.bound >= bound

    def _exact_candidates(self, estimate: fmpq) -> Iterator[fmpq]:
        point, attained = self.bracket.point, self.bracket.attained
        if point is not None and attained == estimate and _bits(point) <= 16:
            yield estimate
            return
        short = rational(as_float(estimate), 2_000)
        if abs(short - estimate) < TOLERANCE / 100 and (attained is None or short <= attained):
            yield short

    def _close_in(self) -> Search[bool]:
        """Race the bounds that are worth having. Returns True if a better point makes them obsolete."""
        assert self._estimate is not None
        tight = _below(self._estimate, 4e-7)
        exact = [self._prove(bound) for bound in self._exact_candidates(self._estimate)]
        loose = [
            (4.0, later(0.1 * (k + 1), self._prove(_below(self._estimate, gap))))
            for k, gap in enumerate(_LOOSE_GAPS)
        ]
        escape = unless(lambda: self.bracket.bound is not None, self._escape())
        is_attained = self.bracket.point is not None and _bits(self.bracket.point) <= 16
        entrants = [(1.0 if is_attained else 3.0, borrowed(search)) for search in exact]
        entrants += [
            (1.5, later(0.01 * len(exact), self._prove(tight))),
            (4, self._improve()),
            (4, escape),
            (2, borrowed(self._relaxed)),
            *loose,
        ]
        outcome = yield from unless(lambda: self._has(tight), race(entrants))
        if outcome is None and self._has(tight):
            yield from within(2 if is_attained else 0.5, race((1, search) for search in exact))
        return outcome
