"""Both bounds for one point set: its witness search, its methods, and the best proof that they offer."""

import time
from dataclasses import replace

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration import split
from sosproof.concentration.ladder import Ladder
from sosproof.concentration.majorant.method import MajorantMethod
from sosproof.concentration.methods import Candidate, Method, Options, Proof, Step
from sosproof.concentration.program import ProgramMethod
from sosproof.concentration.whitening import null_directions, second_moment, whiten
from sosproof.concentration.witness import Witness, WitnessSearch, as_witness
from sosproof.kernel.counting import Cells, Counting, Rebase
from sosproof.kernel.points import PointSet
from sosproof.runtime.executor import Executor

_PROBE_SHARE = 0.004  # of the time limit, for a rung of cells before any other method is weighed


def _on_coordinates(points: PointSet, kept: list[int]) -> PointSet:
    q = fmpq_mat([[points.q[i, j] for j in kept] for i in kept])
    return PointSet(points.numerators[:, kept], tuple(points.denominators[j] for j in kept), q)


class Campaign:
    """With `models`, a witness must have a nonzero last coordinate. `nulls` are orthogonal to every point."""

    def __init__(self, points: PointSet, models: bool, options: Options) -> None:
        self.size, self._dimension, self._options = points.size, points.dimension, options
        self._rng = np.random.default_rng(options.seed)
        self.proved = Proof(points.size, {"rule": "trivial"})
        self.best = Candidate(points.size, "trivial", 0.0, lambda: self.proved)
        self.methods: dict[str, Method] = {}
        self.witnesses: WitnessSearch | None = None
        self._flat: Witness | None = None
        self.nulls: list[list[fmpq]] = []
        if not points.size:
            return
        moment = second_moment(points)
        self.nulls = null_directions(moment)
        if usable := [null for null in self.nulls if null[-1] != 0 or not models]:
            self._flat = Witness(as_witness(usable[0], models), self.size)
            return
        dependent = {max(j for j, x in enumerate(null) if x != 0) for null in self.nulls}
        self._kept = [j for j in range(points.dimension) if j not in dependent]
        if dependent:
            points = _on_coordinates(points, self._kept)
            moment = second_moment(points)
        self._white = whiten(points, moment)
        self.witnesses = WitnessSearch(self._white, self._rng, models)

    def choose_methods(self, executor: Executor, checkers: int) -> None:
        if self.witnesses is None or self.nulls:
            return
        options, white = self._options, self._white
        if options.method in ("auto", "split") and self._dimension <= split.MOST_DIMENSIONS:
            self._ladder = Ladder(white, self.witnesses, self._rng)
            probe = _PROBE_SHARE * (options.deadline - time.monotonic())
            self.methods["split"] = split.Split(self._ladder, executor, executor.workers / checkers, probe)
        if options.method in ("auto", "majorant"):
            self.methods["majorant"] = MajorantMethod(white, options, checkers)
        if options.method == "program":
            self.methods["program"] = ProgramMethod(white, options.degree, options.solver)

    def start_from(self, proof: Proof, record: Counting, seconds: float) -> None:
        """Take over a checked proof, whose check took `seconds`."""
        while isinstance(record, Rebase):
            record = record.proof
        if isinstance(record, Cells) and "split" in self.methods:
            self._ladder.start_from(record, seconds)
        method = "split" if isinstance(record, Cells) else type(record).__name__.lower()
        self.proved, self.best = proof, Candidate(proof.count, method, seconds, lambda: proof)

    def fall_back(self) -> None:
        """Make the last checked proof the best one."""
        proof = self.proved
        self.best = replace(self.best, count=proof.count, build=lambda: proof)

    def offer(self, direction: list[fmpq]) -> None:
        if self.witnesses is not None and not self.nulls:
            self.witnesses.offer(self._white.whitened(fmpq_mat([direction])))

    @property
    def lower(self) -> int:
        """In floating point."""
        return self.size if self.witnesses is None else self.witnesses.count

    def witness(self) -> Witness | None:
        if self.witnesses is None:
            return self._flat
        found = self.witnesses.witness()
        entries = dict(zip(self._kept, found.direction, strict=True))
        return Witness([entries.get(j, fmpq(0)) for j in range(self._dimension)], found.inside)

    def plan(self, seconds: float, goal: int) -> Step | None:
        """The next step of the method that promises the lowest count."""
        if self.best.count <= goal:
            return None
        plans = [step for method in self.methods.values() if (step := method.plan(seconds, goal))]
        if len(self.methods) > 1:
            plans = [step for step in plans if step.promise < self.best.count]
        return min(plans, key=lambda step: step.promise, default=None)
