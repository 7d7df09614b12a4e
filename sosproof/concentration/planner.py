"""The anytime search: it takes the most promising step, and has the kernel check what is worth keeping."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

from flint import fmpq
from threadpoolctl import threadpool_limits

from sosproof.concentration.campaign import Campaign
from sosproof.concentration.methods import Candidate, Obstacle, Options, Proof, Step
from sosproof.concentration.subjects import Statement, Subject
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InvalidCertificate, LimitExceeded
from sosproof.kernel.statements.finding import Finding
from sosproof.runtime.encoding import certificate_bytes
from sosproof.runtime.executor import Executor, open_executor

TOLERANCE = 0.002
_BRIEF = 0.25  # seconds: a step this short is worth taking to close the last point, and needs no checkpoint
_WITNESS_SHARE = 0.06
_FIRST_ROUNDS = 8
_ROUND_CELLS = 10**6  # a larger table gets fewer first rounds
_PATIENCE = 30  # rounds without a better witness
_OVERHEADS = 3  # one to read the table, one to rebase it, and one for the search to do so
_LONGER = 30  # the outlook is for a run this many times as long


@dataclass(frozen=True)
class Progress:
    """Counts that no kernel has checked yet."""

    lower: int
    upper: int


@dataclass(frozen=True)
class Checked:
    """What the kernel found in `data`. The finding's statement and steps stay behind: they are large."""

    data: bytes
    finding: Finding
    at_most: int
    method: str


@dataclass(frozen=True)
class Review:
    """Why the search ended. A much longer run should reach `outlook`, and no proof gets below `floor`."""

    nulls: list[list[fmpq]]
    outlook: int
    floor: int
    obstacle: Obstacle | None
    dropped: list[str]


Event = Progress | Checked | Review


class _Planner:
    def __init__(
        self, statement: Statement, options: Options, searchers: Executor, checkers: Executor
    ) -> None:
        self._options, self._checkers, self._started = options, checkers, time.monotonic()
        self._subject = subject = Subject(statement)
        self._campaigns = [
            Campaign(points, subject.models and points is subject.sets[-1], options)
            for points in subject.sets
        ]
        self._overhead = time.monotonic() - self._started  # until a check of the bare table is timed
        for campaign in self._campaigns:
            campaign.choose_methods(searchers, checkers.workers)
        self._cells, self._n = statement.table.numerators.size, statement.table.size
        self._kept = inf, inf
        self._dropped: list[str] = []
        self._witness_seconds, self._idle_rounds = 0.0, 0

    @property
    def _upper(self) -> int:
        return sum(campaign.best.count for campaign in self._campaigns)

    @property
    def _lower(self) -> int:
        return sum(campaign.lower for campaign in self._campaigns)

    @property
    def _check_seconds(self) -> float:
        return _OVERHEADS * self._overhead + sum(campaign.best.seconds for campaign in self._campaigns)

    @property
    def _left(self) -> float:
        return self._options.deadline - time.monotonic()

    @property
    def _is_decided(self) -> bool:
        goal = self._options.goal
        if goal is None:
            return self._upper <= self._lower
        if self._campaigns[-1].lower > goal:
            witness = self._subject.witness(self._campaigns[-1].witness())
            return witness is not None and witness.inside > goal
        return self._upper <= goal

    def resume(self, data: bytes) -> Checked:
        started = time.monotonic()
        verified = check(data, mapper=self._checkers.map)
        finding, (campaign,) = verified.finding, self._campaigns
        if finding.witness is not None:
            campaign.offer(finding.witness)
        if finding.status != "proved":
            raise InvalidCertificate("it is a counterexample, and holds no proof to tighten")
        (record,), (rule,) = finding.steps, verified.content["proof"]["steps"]
        seconds = max(time.monotonic() - started - 2 * self._overhead, (time.monotonic() - started) / 4)
        campaign.start_from(Proof(record.count, rule), record, seconds)
        self._kept = finding.statement.at_most, -int((finding.lower or fmpq(0)) * self._n)
        return Checked(
            data, replace(finding, statement=None, steps=[]), int(self._kept[0]), campaign.best.method
        )

    def _improve_witnesses(self) -> None:
        started, before = time.monotonic(), self._lower
        for campaign in self._campaigns:
            if campaign.witnesses is not None:
                campaign.witnesses.improve()
        self._witness_seconds += time.monotonic() - started
        self._idle_rounds = 0 if self._lower > before else self._idle_rounds + 1

    def _checkpoint(self) -> Iterator[Checked]:
        """Have the kernel check the best proofs and witness, if they beat the last that it passed."""
        goal, witness = self._options.goal, self._subject.witness(self._campaigns[-1].witness())
        inside = 0 if witness is None else witness.inside
        disproved = goal is not None and inside > goal
        if not disproved and (self._upper, -inside) >= self._kept:
            return
        proofs = [] if disproved else [c.best.build() or c.proved for c in self._campaigns]
        at_most = goal if goal is not None and disproved else sum(proof.count for proof in proofs)
        rules, direction = [proof.rule for proof in proofs], witness.direction if witness else None
        if disproved or (at_most, -inside) < self._kept:
            data = certificate_bytes(self._subject.json(at_most), rules, direction)
            try:
                finding = check(data, mapper=self._checkers.map).finding
            except (InvalidCertificate, LimitExceeded) as error:
                if self._kept[0] == inf:
                    raise
                self._dropped.append(str(error))
            else:
                self._kept = at_most, -inside
                for campaign, proof in zip(self._campaigns, proofs, strict=False):
                    campaign.proved = proof
                yield Checked(data, replace(finding, statement=None, steps=[]), at_most, self._method)
        for campaign in self._campaigns:
            if campaign.best.count != campaign.proved.count:  # rounding or the check failed
                campaign.fall_back()

    @property
    def _method(self) -> str:
        return self._campaigns[-1].best.method

    def _next_step(self) -> tuple[Campaign, Step] | None:
        """The step that lowers the sum of the counts the fastest."""
        options, upper, steps = self._options, self._upper, []
        tolerance = max(1, int(TOLERANCE * self._n))
        close = options.goal is None and upper - self._lower <= tolerance
        goal = self._lower + tolerance * (not close) if options.goal is None else options.goal
        for campaign in self._campaigns:
            seconds = self._left - self._check_seconds + campaign.best.seconds
            step = campaign.plan(seconds, max(goal - upper + campaign.best.count, campaign.lower))
            if step and not (close and step.seconds > _BRIEF):
                steps.append((campaign, step))
        return max(steps, key=lambda s: (s[0].best.count - s[1].count) / (s[1].seconds + 1e-3), default=None)

    def _witnesses_are_due(self, ahead: float) -> bool:
        """With a named degree they never are, so that the result does not depend on the clock."""
        share = _WITNESS_SHARE * (time.monotonic() - self._started + ahead)
        return not self._options.degree and self._witness_seconds < share and self._idle_rounds < _PATIENCE

    def run(self) -> Iterator[Event]:
        if self._kept[0] == inf:
            started = time.monotonic()
            yield from self._checkpoint()
            self._overhead = time.monotonic() - started
        for _ in range(min(_FIRST_ROUNDS, _ROUND_CELLS // self._cells + 1)):
            if self._is_decided or (not self._options.degree and self._witness_seconds > self._left / 8):
                break
            self._improve_witnesses()
        while not self._is_decided:
            yield Progress(self._campaigns[-1].lower, self._upper)
            planned = self._next_step()
            if (
                self._witnesses_are_due(planned[1].seconds if planned else 0)
                and self._left > self._check_seconds
            ):
                self._improve_witnesses()
            elif planned is None:
                break
            elif self._upper < self._kept[0] and planned[1].seconds > max(self._check_seconds, _BRIEF):
                yield from self._checkpoint()
            else:
                campaign, step = planned
                found: Candidate | None = step.run()
                if found is not None and found.count < campaign.best.count:
                    campaign.best = found
        if self._upper < self._kept[0] or self._check_seconds < min(self._left, 1) or self._is_decided:
            yield from self._checkpoint()
        yield self._review()

    def _review(self) -> Review:
        longer, last = _LONGER * (self._options.deadline - self._started), self._campaigns[-1]
        outlook = sum(
            min([campaign.best.count, *(method.outlook(longer) for method in campaign.methods.values())])
            for campaign in self._campaigns
        )
        blocked = [] if self._options.goal is None or self._is_decided else last.methods.values()
        obstacle = next(filter(None, (method.obstacle() for method in blocked)), None)
        return Review(last.nulls, max(outlook, self._lower), self._lower, obstacle, self._dropped)


def search(statement: Statement, options: Options, earlier: bytes | None = None) -> Iterator[Event]:
    """Ever better certificates of `statement`, whatever its `at_most`. `earlier` is one to go on from."""
    with (
        threadpool_limits(1),  # BLAS threads gain little here, and crawl on a busy machine
        Executor(options.jobs) as local,
        open_executor(None, options.scheduler) if options.scheduler else local as searchers,
    ):
        planner = _Planner(statement, options, searchers, local)
        if earlier is not None:
            yield planner.resume(earlier)
        yield from planner.run()
