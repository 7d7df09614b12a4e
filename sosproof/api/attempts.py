"""One search for each kind of problem. Each yields ever better results, and the caller keeps the last."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sosproof.api.outcomes import ProofResult, checked, named
from sosproof.claims import inequalities
from sosproof.inputs.problems import Task
from sosproof.inputs.solutions import read_solution
from sosproof.inputs.unknowns import evaluated
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.inequality import Problem, Quotient
from sosproof.prover import written
from sosproof.prover.cases import Case
from sosproof.prover.counterexamples import simple_point
from sosproof.prover.decide import (
    Verdict,
    consistency,
    decide,
    denials_of,
    hypotheses_of,
    verdict_of,
    with_denial,
)
from sosproof.prover.display import fresh_names
from sosproof.prover.obstruction import blocking_moments
from sosproof.prover.optimum import TOLERANCE, Bracket, Optimiser
from sosproof.prover.outside import Rounder
from sosproof.prover.points import Terrain
from sosproof.prover.proofs import Known, denial_of
from sosproof.prover.racing import Effort, Search, finish
from sosproof.prover.strategy import Strategy
from sosproof.prover.unknowns import Synthesis
from sosproof.runtime.encoding import Json
from sosproof.runtime.text import decimal_text, listed, printable
from sosproof.sos.program import Moments

_BEFORE_MOMENTS = 0.5  # estimated seconds


class Attempt:
    def __init__(self, task: Task, effort: Effort) -> None:
        self._task, self._problem, self._effort = task, task.problem, effort
        self._question = inequalities.question(task.problem, task.unknowns)
        self._moments: Moments | None = None

    def undecided(self, *notes: str, finished: bool = True) -> ProofResult:
        report = ["Undecided.", *self._question, *(notes or self._advice(finished))]
        return ProofResult(
            status="undecided",
            report="\n".join(report),
            variables=self._problem.variables,
            _moments=self._moments,
        )

    def _advice(self, finished: bool) -> list[str]:
        effort = self._effort
        tried = [f"{method} up to degree {top}" if top else method for method, top in effort.tried.items()]
        lines = [f"Tried: {'; '.join(tried)}."] if tried else []
        if self._moments is not None:
            degree = max(map(sum, self._moments))
            lines.append(f"A pseudo-distribution of degree {degree} meets the givens and breaks the goal.")
        steps = [] if finished else ["a longer --time-limit"]
        steps += ["a higher --degree"] * (effort.degree is not None) + [
            "leaving out --static"
        ] * effort.static
        if self._task.unknowns:
            steps += ["unknown polynomials of higher degree", "givens that narrow the region"]
        else:
            steps += [
                "bounds on the variables",
                "a little slack in the goal",
                "a lemma, or a proof in by lines",
            ]
        return [*lines, f"Try next: {'; '.join(steps)}."]

    def _watched[T](
        self, search: Search[T], case: Case | None = None
    ) -> Generator[ProofResult, None, T | None]:
        """Run a search, with a fresh account of what it has tried before each long step."""
        told, spent, pending = None, 0.0, case
        try:
            while True:
                cost = next(search)
                if pending and (spent := spent + cost) > _BEFORE_MOMENTS and self._effort.tried:
                    self._moments, pending, told = blocking_moments(pending, self._effort), None, None
                if told != self._effort.tried:
                    told = dict(self._effort.tried)
                    yield self.undecided(finished=False)
        except StopIteration as stop:
            if stop.value is None and pending:
                self._moments = blocking_moments(pending, self._effort)
            return stop.value  # type: ignore[no-any-return]

    def results(self) -> Iterator[ProofResult]:
        yield self.undecided(finished=False)
        if self._task.unknowns:
            yield from self._unknowns()
        elif self._problem.kind == "optimum":
            yield from self._optimum()
        else:
            yield from self._statement()

    def _goal(self, k: int, hypotheses: Case, denial: Known | None) -> Search[Verdict]:
        task, case = self._task, with_denial(hypotheses, denial)
        if k in task.proofs:
            proof = yield from written.by_identity(
                task, task.proofs[k], case, denial, Strategy(self._effort).refute
            )
        elif (
            denial is None
            or self._effort.degree
            or not (proof := written.as_typed(task, task.written[k], case))
        ):
            return (yield from decide(hypotheses, denial, self._effort))
        return verdict_of(proof, case)

    def _statement(self) -> Iterator[ProofResult]:
        problem, hypotheses, steps = self._problem, hypotheses_of(self._problem), list[Json]()
        denials = denials_of(problem)
        for denial in denials if len(denials) > 1 else ():  # a hard goal must not hide a plainly false one
            case = with_denial(hypotheses, denial)
            if (point := simple_point(Terrain(case, self._effort.seed), case)) is not None:
                yield checked(problem, [], point)
                return
        for k, denial in enumerate(denials):
            try:
                verdict = yield from self._watched(
                    self._goal(k, hypotheses, denial), with_denial(hypotheses, denial)
                )
            except written.WrongIdentity as error:
                yield replace(self.undecided(str(error)), status="invalid", report=f"Invalid: {error}")
                return
            if verdict is None:
                yield self.undecided()
                return
            if verdict.point is not None:
                yield checked(problem, [], verdict.point)
                return
            steps += verdict.steps
        yield from self._proved(problem, steps)

    def _proved(self, problem: Problem, steps: list[Json], *notes: str) -> Iterator[ProofResult]:
        """The result, with a point that meets the hypotheses or else with the news that there is none."""
        hypotheses = hypotheses_of(problem)
        if problem.kind == "infeasible" or not hypotheses.hypotheses:
            yield checked(problem, steps, None, *notes)
            return
        point = simple_point(Terrain(hypotheses, self._effort.seed), hypotheses)
        yield checked(problem, steps, point, *notes)
        verdict = (
            None if point is not None else finish(consistency(hypotheses, Effort(self._effort.deadline)))
        )
        if verdict is not None and verdict.point is not None:
            yield checked(problem, steps, verdict.point, *notes)
        elif verdict is not None:
            checked(_infeasible(problem), verdict.steps, None)
            warning = "The proof is vacuous: the givens contradict each other, so any goal would follow."
            yield replace(checked(problem, steps, None, *notes, warning), vacuous=True)

    def _optimum(self) -> Iterator[ProofResult]:
        optimiser = Optimiser(self._task, self._effort)
        told, search = optimiser.bracket, optimiser.search()
        for cost in search:
            if optimiser.bracket is not told and (cost > 0.2 or optimiser.bracket.step is not told.step):
                yield self._bracketed(told := optimiser.bracket, optimiser.sign, False)
        yield self._bracketed(optimiser.bracket, optimiser.sign, True)

    def _bracketed(self, bracket: Bracket, sign: int, finished: bool) -> ProofResult:
        problem, steps = self._problem, [] if bracket.step is None else [bracket.step]
        word, side = ("minimum", "below") if sign > 0 else ("maximum", "above")
        if bracket.is_infeasible:
            note = f"The problem is infeasible, so it has no {word}."
            return replace(checked(_infeasible(problem), steps, None, note), infeasible=True)
        if bracket.ray is not None:
            t = "t" if "t" not in problem.variables else fresh_names(1, problem.variables)[0]
            curve = listed(
                [f"{x} = {text}" for x, text in zip(problem.variables, bracket.ray.texts(t), strict=True)]
            )
            note = f"The objective is unbounded {side}: it passes every bound along {curve},"
            note += f" which is feasible for all large {t}."
            result = checked(problem, [], bracket.point, note)
            return replace(
                result, unbounded=True, report=result.report.replace("Undecided.", "Unbounded.", 1)
            )
        if bracket.bound is None:
            advice = self._advice(finished)
            return (
                self.undecided(*advice)
                if bracket.point is None
                else checked(problem, [], bracket.point, *advice)
            )
        notes = ["No rational point that meets the givens was found."]
        if bracket.attained is not None:
            low, high = sorted([sign * bracket.bound, sign * bracket.attained])
            ends = decimal_text(low, 10, "ROUND_FLOOR"), decimal_text(high, 10, "ROUND_CEILING")
            notes = [
                f"The {word} is exactly {low}."
                if low == high
                else f"The {word} is between {' and '.join(ends)}."
            ]
            notes += self._advice(finished) * (high - low > TOLERANCE * max(1, abs(high)))
        return checked(replace(problem, bound=sign * bracket.bound), steps, bracket.point, *notes)

    def _unknowns(self) -> Iterator[ProofResult]:
        task, synthesis = self._task, Synthesis(self._task, self._effort)
        solved = yield from self._watched(synthesis.search())
        if solved is None:
            yield self.undecided()
            return
        values = named(task.problem.variables[-task.unknowns :], solved.values)
        notes = []
        for name, quotient in task.polynomials.items():
            found = Quotient(evaluated(task, quotient.numerator, solved.values))
            notes.append(
                f"Found {printable(name)} = {inequalities.quotient_text(solved.problem, found, None)}"
            )
        own = [
            f"{name} = {value}"
            for name, value in values.items()
            if not any(name.startswith(f"{p}_") for p in task.polynomials)
        ]
        notes += [f"Found {listed(own, 200)}"] * bool(own)
        if synthesis.seems_unbounded:
            notes.append("The objective seems to have no optimum, so these values only meet the goals.")
        elif task.cost is not None:
            notes.append(
                "The values are optimal only as far as the solver can tell: that is no part of the claim."
            )
        yield from (
            replace(result, unknowns=values) for result in self._proved(solved.problem, solved.steps, *notes)
        )

    def rounded(self, entries: Mapping[str, Any], label: str) -> Iterator[ProofResult]:
        """The results of rounding a numerical solution. The last is undecided if that failed."""
        problem, hypotheses = self._problem, hypotheses_of(self._problem)
        if (
            self._task.unknowns
            or len(problem.goals) > 1
            or any(g.relation in ("=", "!=") for g in problem.goals)
        ):
            raise InputError(
                "a numerical solution goes with one inequality, an optimum or refute, and no unknowns"
            )
        if problem.objective is not None and problem.objective.divisors:
            raise InputError("a numerical solution goes with a polynomial objective, not a quotient")
        rounder = Rounder(
            read_solution(entries, problem, label), hypotheses, len(problem.nonzero), self._effort
        )
        for k, (claim, target) in enumerate(_claims(problem, rounder)):
            if k == 0:
                fit = rounder.fit(-target.polynomial)
                figures = (
                    f"Its residual is {fit.residual:.2g} and its least eigenvalue {fit.least_eigenvalue:.2g}."
                )
                measured: dict[str, Any] = {
                    "residual": fit.residual,
                    "least_eigenvalue": fit.least_eigenvalue,
                }
                reason = "did not round" if fit.is_near else "is not near a solution of this problem"
                offer = "Add --resolve (in Python, resolve=True) to solve again from scratch."
                yield replace(
                    self.undecided(f"The numerical solution {reason}. {figures}", offer), **measured
                )
            if fit.is_near and (found := rounder.round(target)):
                note = f"The numerical solution was rounded, and moved by at most {found[1]:.2g}. {figures}"
                steps = [rounder.step(found[0], target, problem.kind == "infeasible")]
                results = self._proved(claim, steps, note)
                yield from (replace(result, moved=found[1], **measured) for result in results)
                return


def _infeasible(problem: Problem) -> Problem:
    return Problem("infeasible", problem.variables, problem.nonzero, problem.given, (), problem.source)


def _claims(problem: Problem, rounder: Rounder) -> Iterator[tuple[Problem, Known]]:
    """The statements that a numerical solution may prove, best first, each with the denial of its goal."""
    if problem.objective is None:
        (denial,) = denials_of(problem)
        yield problem, denial or Known(hypotheses_of(problem).ring.constant(1), ">")
        return
    sign = 1 if problem.sense == "minimize" else -1
    objective = problem.objective.numerator * sign
    for bound in rounder.bounds(objective):
        yield replace(problem, bound=sign * bound), denial_of(objective - bound, ">=")
