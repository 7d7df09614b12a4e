"""The picture of `certify --plot`: both bounds against δ, and the points along the worst direction."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.api.counting import CountResult
from sosproof.cli.plots import figure
from sosproof.concentration.whitening import log2, second_moment, unlimited
from sosproof.inputs.numbers import exact
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.runtime.result import Result
from sosproof.runtime.text import decimal_text, listed

_PROVED, _FOUND = "#1f5fa8", "#d1495b"
_PRECISION = 2**20


def _bounds(axes: Any, results: Sequence[Result], widths: Sequence[float], name: str) -> None:
    order = np.argsort(widths)
    upper, lower = (
        np.array([np.nan if bound is None else 100 * float(bound) for bound in bounds])[order]
        for bounds in ([r.upper for r in results], [r.lower for r in results])
    )
    x = np.array(widths)[order]
    axes.fill_between(x, lower, upper, color="0.9")
    axes.plot(x, upper, "v-", color=_PROVED, label="proved: no slab holds more")
    axes.plot(x, lower, "^--", color=_FOUND, label="found: one slab holds this many")
    axes.set(xlabel=name, ylabel="% of the points", title="The truth lies between the two bounds")
    axes.set_xlim(0, 1.1 * x[-1])
    axes.set_ylim(0, min(1.3 * np.nan_to_num([*upper, *lower, 1]).max(), 105))
    axes.legend(frameon=False, loc="lower right")


def _projection(axes: Any, result: CountResult, statement: AntiConcentration, direction: list[fmpq]) -> None:
    points, v = statement.slab.points(statement.table), fmpq_mat([direction])
    squared_edge, spread = (
        (v * matrix * v.transpose())[0, 0] for matrix in (points.q, second_moment(points))
    )
    fit = isinstance(statement.slab, Fit)
    width = statement.slab.tolerance if isinstance(statement.slab, Fit) else statement.slab.delta
    unit = fmpq(2) ** (log2(squared_edge or spread or fmpq(1)) // 2)
    edge = float(squared_edge / unit**2) ** 0.5
    rows = fmpq_mat([[entry * _PRECISION / unit for entry in direction]] * points.dimension)
    values = points.rounded_image(rows, unlimited())[:, 0].astype(float) / _PRECISION
    values, edge = (values * float(width) / edge, float(width)) if edge else (values, 0.0)
    inside = points.in_slab(direction, unlimited())
    reach = max(float(np.quantile(abs(values), 0.995)), 2 * edge, 1e-9)
    step = 2 * edge / np.ceil(80 * edge / reach) if 150 * edge > reach else reach / 75
    bins = np.arange(-np.ceil(reach / step), np.ceil(reach / step) + 2) * step - max(edge, step / 2)
    parts = [np.clip(values[inside], -0.999 * edge, 0.999 * edge), values[~inside]]
    axes.hist(parts, bins, stacked=True, color=[_FOUND, "0.6"])
    axes.axvspan(-edge, edge, color=_FOUND, alpha=0.15, linewidth=0)
    entries = [f"{name}={decimal_text(x, 3)}" for name, x in (result.witness or {}).items() if x]
    label = "residual of the model" if fit else "distance from the centre, in the units of δ, along"
    axes.set(ylabel="points", title=f"The fullest slab found holds {inside.sum():,} of {points.size:,}")
    axes.set_xlabel(fill(f"{label} {listed(entries, 6)}", 70), fontsize=9)


def draw_slabs(path: Path, results: Sequence[Result], widths: Sequence[Any]) -> None:
    """The projection is that of the first width. A law has no points, and so only the bounds."""
    first = results[0]
    statement = first.statement if isinstance(first, CountResult) else None
    slab = getattr(statement, "slab", None)
    typed = widths or [slab.tolerance if isinstance(slab, Fit) else getattr(slab, "delta", 1)]
    with figure(path) as picture:
        if isinstance(first, CountResult) and isinstance(statement, AntiConcentration) and first.direction:
            left, right = picture.subplots(1, 2)
            _projection(right, first, statement, first.direction)
        else:
            left = picture.subplots()
        name = "tolerance" if isinstance(slab, Fit) else "half-width δ"
        _bounds(left, results, [float(exact(width, name)) for width in typed[: len(results)]], name)
