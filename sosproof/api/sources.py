"""What the verbs about a table or a law share: their options, and keeping the last checked certificate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpq

from sosproof.claims import moments
from sosproof.inputs.numbers import Number, check_search_options, exact
from sosproof.inputs.tables import TableOptions, load_table
from sosproof.kernel import limits
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.table import Table
from sosproof.runtime.anytime import until
from sosproof.runtime.executor import Executor
from sosproof.runtime.result import Result
from sosproof.runtime.text import as_fraction, exact_text, point_json
from sosproof.sos.solvers import check_solver
from sosproof.theory.laws import Distribution
from sosproof.theory.searches import Effort

Source = Table | Distribution


@dataclass(kw_only=True, repr=False)
class SourceResult(Result):
    """With `dense` the claim is conditional. No direction has a moment ratio below `at_least`."""

    witness: dict[str, Fraction] | None = None
    dense: Fraction | None = None
    at_least: Fraction | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {"dense": self.dense, "at_least": self.at_least}
        given = {key: exact_text(value) for key, value in optional.items() if value is not None}
        return (
            super().to_json()
            | {"witness": point_json(self.witness), "conditional": self.dense is not None}
            | given
        )


def read_source(data: Any, table: TableOptions | None) -> Source:
    return data if isinstance(data, Distribution) else load_table(data, table or TableOptions())


def read_order(order: int, what: str) -> int:
    if isinstance(order, bool) or order not in range(2, limits.DEGREE + 1, 2):
        raise InputError(f"the {what} must be an even number from 2 to {limits.DEGREE}, not {order}")
    return int(order)


def read_dense(dense: Number | None, source: Source) -> fmpq | None:
    if dense is None:
        return None
    if isinstance(source, Distribution) and source.matrix is not None:
        raise InputError("dense directions are those of a named law, not of its affine image")
    value, d = exact(dense, "dense"), len(source.names) if isinstance(source, Table) else source.dimension
    if value * d < 1:
        raise InputError(f"dense (λ) is {dense}, below 1/d = 1/{d}: no direction is that dense")
    return value


def effort_until(
    started: float, time_limit: float, seed: int, jobs: int | None, solver: str | None
) -> Effort:
    check_search_options(time_limit, seed, jobs)
    check_solver(solver)
    return Effort(started + time_limit, seed, solver)


def _checked(search: Callable[[], Iterator[bytes]], jobs: int | None) -> Iterator[SourceResult]:
    def fraction(value: fmpq | None) -> Fraction | None:
        return None if value is None else as_fraction(value)

    with Executor(jobs) as executor:
        for data in search():
            finding = check(data, mapper=executor.map).finding
            projection = finding.statement.projection
            named = finding.witness and moments.named_witness(projection, finding.witness)
            yield SourceResult(
                status=finding.status,
                report="\n".join(moments.describe(finding)),
                lower=fraction(finding.lower),
                upper=fraction(finding.upper),
                certificate=data,
                witness={name: as_fraction(value) for name, value in named.items()} if named else None,
                dense=fraction(projection.dense),
                at_least=fraction(getattr(finding.statement, "at_least", None)),
            )


def best_result(search: Callable[[], Iterator[bytes]], effort: Effort, jobs: int | None) -> SourceResult:
    """The last certificate that the search made and the kernel passed in time."""
    result = SourceResult(status="undecided", report="Nothing was proved within the time limit.")
    try:
        for result in until(effort.deadline, partial(_checked, search, jobs)):  # noqa: B007
            pass
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def require_goal(result: SourceResult, goal: fmpq | None) -> SourceResult:
    """A proof of a larger bound than was asked for leaves the question undecided."""
    if goal is not None and result.status == "proved" and (result.upper or 0) > as_fraction(goal):
        result.status, result.report = "undecided", f"{result.report}\nThe bound {goal} was not reached."
    return result
