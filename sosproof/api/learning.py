"""What `cluster` and `regress` share: a table as doubles and their options."""

from collections.abc import Sequence

import numpy as np

from sosproof.inputs.numbers import check_search_options
from sosproof.inputs.tables import float_rows
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.table import Table
from sosproof.learn.position import Array
from sosproof.learn.search import Settings
from sosproof.runtime.text import listed

CUT_SHORT = "The time limit cut the search short: raise --time-limit."


def settings_until(
    started: float,
    time_limit: float,
    method: str,
    polish: bool,
    degree: int | None,
    seed: int,
    jobs: int | None,
) -> Settings:
    check_search_options(time_limit, seed, jobs)
    return Settings(method, polish, degree, started + time_limit)


def varying_rows(table: Table, exempt: Sequence[int] = ()) -> Array:
    """The table as doubles. A constant column is refused, unless it is `exempt` and not 0."""
    rows: Array = float_rows(table.numerators, table.denominators)
    if table.size < 2:
        raise InputError("too few points: the table has 1 row")
    for j in np.flatnonzero((rows == rows[0]).all(axis=0)):
        if j not in exempt or rows[0, j] == 0:
            raise InputError(f"column {quoted(table.names[j])} is constant: leave it out with --exclude")
    return rows


def omission_lines(table: Table) -> list[str]:
    parts = (("columns", table.omitted_columns), ("rows", list(map(str, table.omitted_rows))))
    return [f"Left out, {what}: {listed(items)}." for what, items in parts if items]
