"""The cells method: how steeply to climb the ladder in the time that is left."""

from functools import partial

from sosproof.concentration.ladder import Ladder
from sosproof.concentration.methods import Candidate, Proof, Step
from sosproof.runtime.executor import Executor

MOST_DIMENSIONS = 24  # beyond this even the first useful rung has too many boxes
_GROWTH = 6
_STEEPEST = 12  # a forecast further ahead is not trusted with the last of the time
_SAFETY = 0.8
_QUICKEST = 1e-3
_OVERRUN = 4


class Split:
    """A check takes `check_ratio` times the search. A rung under `probe` seconds forecasts too little."""

    def __init__(self, ladder: Ladder, executor: Executor, check_ratio: float, probe: float) -> None:
        self._ladder, self._executor, self._check_ratio, self._probe = ladder, executor, check_ratio, probe

    def _most_growth(self, seconds: float) -> float:
        return _SAFETY * seconds / (1 + self._check_ratio) / max(self._ladder.last.seconds, _QUICKEST)

    def outlook(self, seconds: float) -> int:
        return self._ladder.forecast(max(self._most_growth(seconds) * _SAFETY, 1))

    def obstacle(self) -> None:
        """A crowded box yields a real direction, which goes to the witness search."""

    def plan(self, seconds: float, goal: int) -> Step | None:
        ladder, most = self._ladder, self._most_growth(seconds)
        if most <= 1:
            return None
        is_last = min(most, ladder.growth_to(goal)) <= _STEEPEST
        growth = min(most, _STEEPEST) if is_last else min(_GROWTH, most / _GROWTH)
        budget = ladder.next_budget(growth, goal, most)
        if budget is None:
            return None
        expected = max(ladder.last.seconds, _QUICKEST) * ladder.growth_to(budget)
        promise, allowed = min(budget, self.outlook(seconds)), 0.95 * seconds / (1 + self._check_ratio)
        if expected < self._probe:  # it goes before every other method, so it must be as brief as forecast
            promise, allowed = 0, min(allowed, _OVERRUN * self._probe)
        return Step(promise, budget, expected, partial(self._climb, budget, allowed))

    def _climb(self, budget: int, seconds: float) -> Candidate | None:
        ladder = self._ladder
        if not ladder.climb(budget, seconds, self._executor):
            return None
        proof = Proof(ladder.last.bound, ladder.proof)
        return Candidate(proof.count, "split", self._check_ratio * ladder.last.seconds, lambda: proof)
