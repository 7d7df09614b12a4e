"""Anti-concentration by one box polynomial: of a law, around a shift, or along dense directions."""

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
from sosproof.inputs.slabs import fraction_of_points, positive
from sosproof.inputs.tables import TableOptions
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.theory.searches import MassSearch

HIGHEST_DEGREE = 200


def certify_mass(
    data: Any,
    delta: Number,
    *,
    epsilon: Number | None = None,
    shift: Number = 0,
    dense: Number | None = None,
    box: str = "optimal",
    degree: int | None = None,
    table: TableOptions | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
    solver: str | None = None,
) -> SourceResult:
    """Bound the share of a table or a `law` within `delta` standard deviations of the mean plus `shift`."""
    effort = effort_until(monotonic(), time_limit, seed, jobs, solver)
    if box not in ("optimal", "chebyshev"):
        raise InputError(f"the box must be optimal or chebyshev, not {quoted(str(box))}")
    if degree is not None and read_order(degree, "degree") > HIGHEST_DEGREE:
        raise LimitExceeded(f"degree {degree} is past the limit of {HIGHEST_DEGREE} for a box polynomial")
    width, centre = positive(delta, "delta"), exact(shift, "the shift")
    if max(width, abs(centre)) > 1000:
        raise LimitExceeded("delta and the shift are in standard deviations, and past the limit of 1,000")
    goal, source = None if epsilon is None else fraction_of_points(epsilon), read_source(data, table)
    search = MassSearch(source, width, centre, read_dense(dense, source), box, degree, goal, effort)
    result = best_result(search, effort, jobs)
    if result.status == "proved" and goal is None and result.upper == 1 and result.lower != 1:
        result.status, result.report = "undecided", f"{result.report}\nOnly the trivial bound 1 was reached."
    return require_goal(result, goal)
