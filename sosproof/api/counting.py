"""What `certify` and `certify_complete` share: running the planner, and turning its events into a result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from flint import fmpq

from sosproof.claims import completeness, slabs
from sosproof.claims.kinds import module_for
from sosproof.claims.tables import describe_table
from sosproof.concentration.methods import Obstacle, Options
from sosproof.concentration.planner import TOLERANCE, Checked, Progress, Review, search
from sosproof.concentration.subjects import Statement
from sosproof.kernel.statements.completeness import Completeness
from sosproof.runtime.anytime import until
from sosproof.runtime.result import Result
from sosproof.runtime.text import as_fraction, bracket, decimal_text, point_json

if TYPE_CHECKING:
    from sosproof.sos.pseudo import PseudoDistribution


@dataclass(kw_only=True, repr=False)
class CountResult(Result):
    """`lower` and `upper` bracket the greatest fraction of the rows in a slab. `witness` attains `lower`."""

    statement: Statement
    witness: dict[str, Fraction] | None = None
    direction: list[fmpq] | None = None  # the witness as the certificate holds it
    method: str | None = None
    review: Review | None = field(default=None, repr=False)

    @property
    def _obstacle(self) -> Obstacle | None:
        return self.review.obstacle if self.review else None

    @property
    def pseudo_distribution(self) -> PseudoDistribution | None:
        """What blocked a semidefinite program short of epsilon. It is over unit vectors u."""
        from sosproof.sos.pseudo import PseudoDistribution

        if self._obstacle is None:
            return None
        names = [f"u{j + 1}" for j in range(len(self._obstacle.matrix))]
        return PseudoDistribution.from_moments(self._obstacle.moments, names)

    @property
    def whitening(self) -> Any:
        """The pseudo-distribution's u is the direction `u @ whitening` in the table's units."""
        return self._obstacle and self._obstacle.matrix

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"witness": point_json(self.witness), "method": self.method}


@dataclass(frozen=True)
class Watchers:
    """`progress` gets the latest counts, unchecked; `checkpoint` each result that the kernel passes."""

    progress: Callable[[int, int, int], None] | None = None
    checkpoint: Callable[[CountResult], None] | None = None


def _result(statement: Statement, checked: Checked, goal: int | None) -> CountResult:
    statement = replace(statement, at_most=checked.at_most)
    finding = replace(checked.finding, statement=statement)
    witness = None
    if finding.witness is not None:
        witness = (
            completeness.named_model(statement, finding.witness)
            if isinstance(statement, Completeness)
            else slabs.named_witness(statement.slab, statement.table.names, finding.witness)
        )
    lines, status = module_for(finding).verdict_lines(finding), finding.status
    if status == "proved" and goal is not None and checked.at_most > goal:
        status = "undecided"
        lines.append(f"Undecided: the bound of {goal:,} points was neither proved nor disproved.")
    elif status == "proved" and goal is None and finding.upper == 1 and finding.lower != 1:
        status = "undecided"
        lines.append("Undecided: only the trivial bound was reached.")
    lower, upper = bracket(finding)
    return CountResult(
        status=status,
        report="\n".join([*lines, *describe_table(statement.table)]),
        lower=lower,
        upper=upper,
        certificate=checked.data,
        statement=statement,
        witness=witness and {name: as_fraction(value) for name, value in witness.items()},
        direction=finding.witness,
        method=None if status == "disproved" else checked.method,
    )


def _why_a_gap_is_left(result: CountResult, options: Options) -> str | None:
    n, review = result.statement.table.size, result.review
    if result.upper is None or result.interrupted or (review and review.nulls):
        return None
    upper, gap = int(result.upper * n), int((result.upper - (result.lower or 0)) * n)
    if gap <= max(1, TOLERANCE * n) or (options.goal is not None and upper <= options.goal):
        return None
    if review is None:
        return "The gap is left for lack of time: raise --time-limit."
    if 2 * (upper - review.floor) < gap:
        return (
            f"The gap is left because the proof must also count about {review.floor:,} rows that no witness "
            "shows, such as those that share the value of a dummy, or that lie near a listed model."
        )
    if options.method in ("majorant", "program"):
        return "The gap is left by the degree: a higher --degree, or --method auto, may narrow it."
    outlook = (
        f"30 times the --time-limit should reach about {decimal_text(fmpq(100 * review.outlook, n), 2)}%"
    )
    if 3 * (upper - review.outlook) >= gap:
        return f"The gap is left for lack of time: {outlook}."
    hope = f"even {outlook}" if review.outlook < upper else "more time is unlikely to help"
    return f"The gap is left by the dimension: {hope}. Fewer --columns give a tighter bound."


def best_count(
    statement: Statement, options: Options, watchers: Watchers, earlier: bytes | None = None
) -> CountResult:
    """The last certificate that the kernel passed before the deadline or Ctrl-C."""
    nothing = "Undecided: nothing was proved within the time limit."
    result = CountResult(status="undecided", report=nothing, statement=statement)
    try:
        for event in until(options.deadline, partial(search, statement, options, earlier)):
            if isinstance(event, Checked):
                result = _result(statement, event, options.goal)
                if watchers.checkpoint:
                    watchers.checkpoint(result)
            elif isinstance(event, Progress):
                if watchers.progress:
                    watchers.progress(event.lower, event.upper, statement.table.size)
            else:
                result.review = event
    except KeyboardInterrupt:
        result.interrupted = True
    dropped = result.review.dropped if result.review else []
    notes = [f"A tighter proof failed its check and was dropped: {why}" for why in dropped[-1:]]
    result.report = "\n".join(filter(None, [result.report, *notes, _why_a_gap_is_left(result, options)]))
    return result
