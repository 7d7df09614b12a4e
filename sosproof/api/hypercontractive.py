"""Bounds on the moment ratios of a table or a law."""

from functools import partial
from time import monotonic
from typing import Any

from sosproof.api.sources import (
    SourceResult,
    best_result,
    effort_until,
    read_dense,
    read_order,
    read_source,
    require_goal,
)
from sosproof.inputs.numbers import Number, exact
from sosproof.inputs.tables import TableOptions
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.moment_ratio import MomentRatio
from sosproof.theory import searches


def hypercontractive(
    data: Any,
    order: int = 4,
    *,
    forms: str = "linear",
    at_most: Number | None = None,
    dense: Number | None = None,
    table: TableOptions | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
    solver: str | None = None,
) -> SourceResult:
    """Bracket the greatest E y^order / (E y²)^(order/2) over centred linear or quadratic forms y.

    `data` is a table or a `law`. With `at_most`, that bound is proved, disproved or left undecided.
    """
    effort = effort_until(monotonic(), time_limit, seed, jobs, solver)
    order, goal = read_order(order, "order"), None if at_most is None else exact(at_most, "at_most")
    if forms not in ("linear", "quadratic"):
        raise InputError(f"forms must be linear or quadratic, not {quoted(str(forms))}")
    if forms == "quadratic" and dense is not None:
        raise InputError("dense goes with linear forms only")
    source = read_source(data, table)
    projection = searches.projection_of(source, order, read_dense(dense, source), forms == "quadratic")
    search = partial(searches.hypercontractivity, MomentRatio(projection, order, at_most=goal), effort)
    return require_goal(best_result(search, effort, jobs), goal)


def moment_bounds(
    data: Any,
    order: int = 4,
    *,
    dense: Number | None = None,
    sharp: bool = False,
    table: TableOptions | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
    solver: str | None = None,
) -> SourceResult:
    """Prove `at_least` ≤ E y^order / (E y²)^(order/2) ≤ `upper` for linear forms with ‖v‖₄⁴ ≤ dense·‖v‖⁴.

    A symmetric law gets the constants of Lemmas 4.2 to 4.5, unless `sharp` asks for an SDP's best.
    """
    effort = effort_until(monotonic(), time_limit, seed, jobs, solver)
    order, source = read_order(order, "order"), read_source(data, table)
    statement = MomentRatio(searches.projection_of(source, order, read_dense(dense, source)), order)
    return best_result(partial(searches.moment_bounds, statement, sharp, effort), effort, jobs)
