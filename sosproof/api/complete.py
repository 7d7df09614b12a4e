"""The certificate that a list of linear models is complete."""

from collections.abc import Sequence
from time import monotonic
from typing import Any

from sosproof.api.counting import CountResult, Watchers, best_count
from sosproof.concentration.methods import Options
from sosproof.inputs.numbers import Number, check_search_options, exact
from sosproof.inputs.slabs import positive
from sosproof.inputs.tables import find_column, load_table
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.anticoncentration import Fit
from sosproof.kernel.statements.completeness import Completeness


def certify_complete(
    data: Any,
    *,
    target: str | int,
    models: Sequence[Sequence[Number]],
    tolerance: Number,
    radius: Number,
    alpha: Number | None = None,
    intercept: bool = True,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> CountResult:
    """Bound the rows that a model fits within `tolerance`, if it is `radius` or more from all `models`.

    A model is its coefficients in the order of the columns, then its intercept. With `alpha` the claim is
    that every such model fits fewer than that share of the rows; a disproof's `witness` is a missing model.
    """
    deadline = monotonic() + time_limit
    check_search_options(time_limit, seed, jobs)
    table = load_table(data)
    fit = Fit(find_column(table.names, target), positive(tolerance, "the tolerance"), intercept)
    length, goal = len(table.names) - 1 + intercept, None
    if length == 0 or any(len(model) != length for model in models):
        raise InputError(
            f"each model needs {length or 'an intercept or other columns, so more than 0'} numbers"
        )
    if alpha is not None:
        if not 0 < exact(alpha, "alpha") <= 1:
            raise InputError(
                f"alpha is a share of the rows, so it must be above 0 and at most 1, not {alpha}"
            )
        goal = int((exact(alpha, "alpha") * table.size).ceil()) - 1
    listed = [[exact(entry, "each coefficient") for entry in model] for model in models]
    statement = Completeness(table, fit, listed, positive(radius, "the radius"), table.size)
    return best_count(statement, Options(deadline, goal, seed=seed, jobs=jobs), Watchers())
