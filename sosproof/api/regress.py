"""List-decodable regression on a table, and the proof that the list is complete."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq
from threadpoolctl import threadpool_limits

from sosproof.api.learning import CUT_SHORT, omission_lines, settings_until, varying_rows
from sosproof.inputs.numbers import Number, exact
from sosproof.inputs.slabs import positive
from sosproof.inputs.tables import TableOptions, find_column, load_table
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.table import Table
from sosproof.learn.position import Array
from sosproof.learn.regression import Model, ModelList, check_alpha, list_decode, measured_model
from sosproof.runtime.result import Result
from sosproof.runtime.text import csv_text, exact_text, printable

if TYPE_CHECKING:
    from sosproof.api.counting import CountResult

_SEARCH_SHARE = 0.4  # of the time limit, when a proof follows
_RADIUS_TOLERANCES = 50
_ADDITIONS = 5
_LARGEST = fmpq(10**300)


@dataclass(kw_only=True, repr=False)
class RegressResult(Result):
    """The models are estimates. With `completeness`, the status and the certificate are that proof's."""

    models: list[Model]
    tolerance: float
    labels: Array  # for each row the nearest model, or −1 if none is within the tolerance
    columns: tuple[str, ...]
    target: str
    x: Array
    y: Array
    completeness: CountResult | None = None

    def to_json(self) -> dict[str, Any]:
        models = [vars(model) | {"coefficients": model.coefficients.tolist()} for model in self.models]
        found = {"models": models, "columns": self.columns, "tolerance": self.tolerance}
        if self.completeness is not None:
            found["witness"] = self.completeness.to_json()["witness"]
            found["radius"] = exact_text(self.completeness.statement.radius)  # type: ignore[union-attr]
        return super().to_json() | found | {"labels": self.labels.tolist()}

    def to_csv(self) -> str:
        """A line for each model."""
        lines = ([*m.coefficients.tolist(), m.intercept, m.fitted, m.source] for m in self.models)
        return csv_text([*self.columns, "intercept", "fitted", "source"], lines)

    def labels_csv(self) -> str:
        """The rows that were used, each with its model."""
        triples = zip(self.x.tolist(), self.y.tolist(), self.labels.tolist(), strict=True)
        return csv_text([*self.columns, self.target, "model"], ([*x, y, label] for x, y, label in triples))


def _with_target(table: Table, target: Any) -> tuple[Table, int]:
    if isinstance(target, str | int | np.integer):
        return table, find_column(table.names, target if isinstance(target, str) else int(target))
    values = load_table(target)
    if values.numerators.shape != (table.size, 1):
        raise InputError(f"the target must be a column's name or number, or {table.size:,} values")
    name = next("y" + "_" * k for k in range(len(table.names) + 1) if "y" + "_" * k not in table.names)
    joined = np.hstack([table.numerators, values.numerators])
    denominators = (*table.denominators, *values.denominators)
    return replace(table, names=(*table.names, name), numerators=joined, denominators=denominators), len(
        table.names
    )


def _model(
    numbers: Sequence[Any], source: str, x: Array, y: Array, intercept: bool, tolerance: float
) -> Model:
    values, d = [exact(entry, "each coefficient") for entry in numbers], x.shape[1]
    if len(values) != d + intercept:
        raise InputError(f"each model needs {d + intercept} numbers, not {len(values)}")
    if max(map(abs, values)) > _LARGEST:
        raise InputError("a coefficient is past the range of a double")
    floats = np.array(list(map(float, values)))
    return measured_model(floats[:d], floats[-1] if intercept else 0.0, source, x, y, tolerance)


def _default_radius(x: Array, intercept: bool, tolerance: float) -> str:
    """Far enough that such a change of model moves the predictions by many tolerances, in any direction."""
    design = np.column_stack([x, np.ones((len(x), int(intercept)))])
    values = np.linalg.svd(design, compute_uv=False) / np.sqrt(len(x))
    if values[-1] <= 1e-12 * values[0]:
        raise InputError("the columns are linearly dependent, so no finite list is complete: use --exclude")
    return f"{_RADIUS_TOLERANCES * tolerance / values[-1]:.1g}"


def _model_lines(result: RegressResult, alpha: float, estimated: bool) -> list[str]:
    within = f"within {result.tolerance:g}{' (estimated)' * estimated}"
    if not result.models:
        return [f"No model was found that fits a share {alpha:g} of the {len(result.y):,} rows {within}."]
    lines = [f"Estimates, not proofs, with the number of the {len(result.y):,} rows that each fits {within}:"]
    for k, model in enumerate(result.models):
        terms = [
            f"{c:+.6g}*{printable(name)}" for c, name in zip(model.coefficients, result.columns, strict=True)
        ]
        formula = " ".join([*terms, *[f"{model.intercept:+.6g}"] * bool(model.intercept or not terms)])
        formula = formula.replace(" +", " + ").replace(" -", " - ").removeprefix("+")
        lines.append(
            f"  {k}: {printable(result.target)} = {formula}  ({model.fitted:,} rows; {model.source})"
        )
    return lines


def regress(
    data: Any,
    target: Any,
    alpha: Number,
    *,
    tolerance: Number | None = None,
    intercept: bool = True,
    certify: bool = False,
    radius: Number | None = None,
    models: Sequence[Sequence[Number]] | None = None,
    method: str = "auto",
    polish: bool = True,
    degree: int | None = None,
    table: TableOptions | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> RegressResult:
    """A short list of linear models, one for each share `alpha` of the rows that some model fits.

    `target` is a column's name, its number from 1, or its values. `certify` proves that every model `radius`
    or more from those listed fits fewer rows; one that does fit as many joins the list. With `models` (the
    coefficients, then the intercept) there is no search, and that very list is certified.
    """
    started = monotonic()
    settings = settings_until(started, time_limit, method, polish, degree, seed, jobs)
    if not certify and (radius is not None or models is not None):
        raise InputError("a radius and a given list of models go with --certify")
    if models is not None and tolerance is None:
        raise InputError("a given list of models needs a tolerance")
    share, width = exact(alpha, "alpha"), None if tolerance is None else positive(tolerance, "the tolerance")
    if width is not None and not 1 / _LARGEST < width < _LARGEST:
        raise InputError(f"the tolerance {tolerance} is past the range of a double")
    distance = None if radius is None else positive(radius, "the radius")
    loaded, column = _with_target(load_table(data, table or TableOptions()), target)
    others = [j for j in range(len(loaded.names)) if j != column]
    if not others and not intercept:
        raise InputError("there is nothing to fit: no other column and no intercept")
    check_alpha(float(max(min(share, _LARGEST), -_LARGEST)), loaded.size, len(others) + intercept)
    rows = varying_rows(loaded, () if intercept else others)
    x, y, wanted = (
        rows[:, others],
        rows[:, column],
        None if width is None else float(width),
    )

    if models is not None and wanted is not None:
        found = ModelList(
            [_model(numbers, "given", x, y, intercept, wanted) for numbers in models], wanted, False
        )
    else:
        settings = replace(settings, deadline=started + time_limit * (_SEARCH_SHARE if certify else 1))
        with threadpool_limits(jobs or 1):
            found = list_decode(x, y, float(share), wanted, intercept, settings, seed)

    proof = None
    if certify:
        from sosproof.api.complete import certify_complete

        prove = partial(
            certify_complete,
            loaded,
            target=column + 1,
            tolerance=found.tolerance if width is None else width,
            radius=_default_radius(x, intercept, found.tolerance) if distance is None else distance,
            alpha=share,
            intercept=intercept,
            seed=seed,
            jobs=jobs,
        )
        for additions in range(_ADDITIONS + 1):
            lists = [[*m.coefficients.tolist(), *[m.intercept] * intercept] for m in found.models]
            left = max(started + time_limit - monotonic(), 0.05 * time_limit)
            proof = prove(models=lists if models is None else models, time_limit=left)
            late = additions == _ADDITIONS or monotonic() > started + 0.9 * time_limit
            if proof.status != "disproved" or models is not None or late:
                break
            found.models.append(_model(proof.direction or [], "witness", x, y, intercept, found.tolerance))

    result = RegressResult(
        status="ok" if found.models else "undecided",
        report="",
        models=found.models,
        tolerance=found.tolerance,
        labels=found.labels(x, y),
        columns=tuple(loaded.names[j] for j in others),
        target=loaded.names[column],
        x=x,
        y=y,
    )
    lines = [*_model_lines(result, float(share), tolerance is None), *[CUT_SHORT] * found.cut_short]
    if proof is None:
        return replace(result, report="\n".join([*lines, *omission_lines(loaded)]))
    verdict = {
        name: getattr(proof, name) for name in ("status", "lower", "upper", "certificate", "interrupted")
    }
    return replace(result, report="\n".join([*lines, proof.report]), completeness=proof, **verdict)
