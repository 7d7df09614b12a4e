"""Which of the users' columns are behind a crowded slab or a dependence."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erf, sqrt

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration.whitening import Floats, as_floats, diagonal, log2
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit, Slab

_NEAR = 1e-3  # the variance of a unit combination of standardised columns
_WEIGHTY = 0.1  # of the largest standardised coefficient
_FEW = 3


@dataclass(frozen=True)
class Cause:
    """`culprit` is the column to leave out, if one can be."""

    sentence: str
    columns: list[str]
    culprit: str | None


def _coordinate_names(statement: AntiConcentration) -> list[str]:
    """The column of each of the first coordinates. A shift, an intercept and a target come after them."""
    target = statement.slab.target if isinstance(statement.slab, Fit) else None
    return [name for j, name in enumerate(statement.table.names) if j != target]


def dependence(statement: AntiConcentration, null: Sequence[fmpq]) -> Cause:
    names = _coordinate_names(statement)
    columns = [name for name, entry in zip(names, null, strict=False) if entry != 0]
    if isinstance(statement.slab, Fit) and null[-1] != 0:
        return Cause("The target is exactly a linear function of the columns", columns, None)
    if statement.table.size < len(null) + (getattr(statement.slab, "center", None) == "mean"):
        return Cause(
            "All points lie in one hyperplane, because there are too few rows for the columns", names, None
        )
    culprit = columns[-1] if columns and len(statement.table.names) > 1 else None
    if len(columns) == 1:
        return Cause("All points lie in one hyperplane, because this column is constant", columns, culprit)
    return Cause("All points lie in one hyperplane, because these columns are dependent", columns, culprit)


def _weighty(names: Sequence[str], weights: Floats) -> list[str]:
    order = np.argsort(-abs(weights), kind="stable")
    return [names[j] for j in order if abs(weights[j]) >= _WEIGHTY * abs(weights).max()]


def suspects(statement: AntiConcentration, witness: Sequence[fmpq], inside: int) -> list[Cause]:
    """A witness far above what Gaussian points would give, if few columns make it; and a near dependence."""
    table, slab, d = statement.table, statement.slab, len(statement.table.names)
    if not isinstance(slab, Slab) or d == 1:
        return []
    covariance = table.moment_about(table.mean)
    if any(covariance[j, j] == 0 for j in range(d)):
        return []
    scaling = diagonal([fmpq(2) ** -(log2(covariance[j, j]) // 2) for j in range(d)])
    scaled = as_floats(scaling * covariance * scaling)
    deviations = np.sqrt(scaled.diagonal())
    causes = []
    if any(witness[:d]) and isinstance(slab.covariance, str) and slab.covariance == "data":
        direction = fmpq_mat([list(witness[:d])]) * scaling.inv()
        weights = as_floats(direction / max(map(abs, direction.entries())))[0] * deviations
        usual = table.size * erf(float(min(slab.delta, fmpq(10))) / sqrt(2))
        columns = _weighty(table.names, weights)
        if inside > 2 * (usual + d + sqrt(2 * d * usual)) and len(columns) <= max(_FEW, d // 2):
            causes.append(Cause("This slab is crowded mainly because of", columns, columns[0]))
    values, vectors = np.linalg.eigh(scaled / deviations / deviations[:, None])
    if values[0] < _NEAR:
        columns = _weighty(table.names, vectors[:, 0])
        sentence = "Rounding or noise decides one direction, because these columns are nearly dependent"
        causes.append(Cause(sentence, columns, columns[0]))
    return causes
