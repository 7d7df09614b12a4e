"""`sosproof regress`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sosproof.cli import learning, options

if TYPE_CHECKING:
    from sosproof.api.regress import RegressResult

_PANELS = 6


def _draw(result: RegressResult, path: Path) -> None:
    from sosproof.cli.plots import figure
    from sosproof.runtime.text import printable

    models, reach = result.models[:_PANELS], 10 * result.tolerance
    with figure(path, (4 * max(len(models), 1), 6)) as picture:
        picture.suptitle("Estimated models" if models else "No model was found")
        for k, model in enumerate(models):
            points, counts = (
                picture.add_subplot(2, len(models), k + 1 + row * len(models)) for row in (0, 1)
            )
            predicted = model.predict(result.x)
            near = abs(result.y - predicted) <= result.tolerance
            for chosen, colour in ((~near, "0.75"), (near, f"C{k}")):
                points.scatter(predicted[chosen], result.y[chosen], s=4, color=colour, rasterized=True)
            points.set(xlabel=f"prediction of model {k}", ylabel=printable(result.target))
            counts.hist(result.y - predicted, 60, range=(-reach, reach), color=f"C{k}")
            counts.axvspan(-result.tolerance, result.tolerance, color="0.9", zorder=0)
            counts.set(xlabel="residual, with the tolerance shaded", ylabel="rows")


def command(
    data: Annotated[Path, Argument(metavar="DATA", help="A table, or - for standard input.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    alpha: Annotated[str, Option(metavar="A", help="The least share of the rows that a model must fit.")],
    tolerance: Annotated[
        str | None,
        Option(metavar="T", help="The largest residual of a fitted row.", show_default="estimated"),
    ] = None,
    intercept: Annotated[bool, Option("--intercept/--no-intercept", help="Fit an intercept.")] = True,
    certify: Annotated[
        bool, Option("--certify", help="Prove that no model is missing from the list.")
    ] = False,
    radius: Annotated[
        str | None,
        Option(
            metavar="E",
            help="A model nearer than this to a listed one is not missing.",
            show_default="chosen",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Certify your own list: coefficients, then the intercept. Repeatable."),
    ] = None,
    method: learning.Method = "auto",
    polish: learning.Polish = True,
    degree: learning.Degree = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write the models as CSV, or with --certify the certificate.",
        ),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Write each row with its model, as CSV.")
    ] = None,
    plot: options.Plot = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    drop_missing: options.DropMissing = False,
    header: options.Header = None,
    decimal: options.DecimalMark = None,
    sheet: options.Sheet = None,
    time_limit: options.TimeLimit = options.DEFAULT_TIME_LIMIT,
    seed: options.Seed = 0,
    jobs: learning.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """List the linear models that fit a share of the rows, and prove the list complete."""
    from sosproof.api.regress import regress
    from sosproof.cli.output import finish
    from sosproof.cli.plots import check_plot
    from sosproof.inputs.tables import TableOptions
    from sosproof.runtime.files import check_output, unused_name, write_file

    if output is None and certify and str(data) != "-":
        output = unused_name(data)
    check_plot(plot, [data, output, labels])
    for path, other in ((output, labels), (labels, output)):
        if path is not None:
            check_output(path, [data, other])
    result = regress(
        data,
        target,
        alpha,
        tolerance=tolerance,
        intercept=intercept,
        certify=certify,
        radius=radius,
        models=[typed.split(",") for typed in model] if model else None,
        method=method,
        polish=polish,
        degree=degree,
        table=TableOptions(columns, exclude, drop_missing, header, decimal, sheet),
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
    )
    content = result.certificate if certify else result.to_csv().encode()
    if output is not None and content is not None:
        write_file(output, content)
    if labels is not None:
        write_file(labels, result.labels_csv().encode())
    if plot is not None:
        _draw(result, plot)
    finish(result, as_json, None if content is None else output)
