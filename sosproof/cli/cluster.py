"""`sosproof cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sosproof.cli import learning, options

if TYPE_CHECKING:
    from sosproof.api.cluster import ClusterResult


def _draw(result: ClusterResult, path: Path) -> None:
    import numpy as np

    from sosproof.cli.plots import figure

    directions = [split.direction for split in result.splits[:2]]
    centred = result.rows - result.rows.mean(axis=0)
    names = [
        *(f"direction of split {k + 1}" for k in range(len(directions))),
        "widest axis",
        "next widest axis",
    ]
    axes = np.linalg.svd(centred / np.abs(centred).max(), full_matrices=False)[2]
    across, up = (centred @ direction for direction in [*directions, *axes, *axes][:2])
    with figure(path) as picture:
        points, counts = picture.subplots(1, 2, sharex=True)
        edges = np.histogram_bin_edges(across, 80)
        for label in np.unique(result.labels):
            chosen = result.labels == label
            points.scatter(across[chosen], up[chosen], s=5, alpha=0.6, rasterized=True)
            counts.hist(across[chosen], edges, alpha=0.6, label=f"cluster {label}")
        points.set(xlabel=names[0], ylabel=names[1])
        counts.set(xlabel=names[0], ylabel="rows")
        counts.legend()


def command(
    data: Annotated[Path, Argument(metavar="DATA", help="A table, or - for standard input.")],
    k: Annotated[int, Option("-k", "--clusters", help="The number of clusters.")],
    method: learning.Method = "auto",
    polish: learning.Polish = True,
    degree: learning.Degree = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write each row with its cluster, as CSV.")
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
    """Estimate clusters that differ in their means or covariances."""
    from sosproof.api.cluster import cluster
    from sosproof.cli.output import finish
    from sosproof.cli.plots import check_plot
    from sosproof.inputs.tables import TableOptions
    from sosproof.runtime.files import check_output, write_file

    check_plot(plot, [data, output])
    if output is not None:
        check_output(output, [data])
    result = cluster(
        data,
        k,
        method=method,
        polish=polish,
        degree=degree,
        table=TableOptions(columns, exclude, drop_missing, header, decimal, sheet),
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
    )
    if output is not None:
        write_file(output, result.to_csv().encode())
    if plot is not None:
        _draw(result, plot)
    finish(result, as_json, output)
