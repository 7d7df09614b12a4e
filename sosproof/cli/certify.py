"""`sosproof certify`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options as shared
from sosproof.kernel.errors import InputError

_START_UP = 0.15  # seconds that pass before this command runs, and after it ends


def _widths(typed: list[str] | None) -> list[str] | None:
    widths = [width for text in typed or () for width in text.replace(",", " ").split()]
    if len(widths) > 1 and "0" in widths:
        raise InputError(f"commas separate several widths, so write a decimal point in {','.join(widths)}")
    return widths if typed else None


@contextmanager
def _status_line() -> Iterator[None]:
    try:
        yield
    finally:
        if sys.stderr.isatty():
            print(f"\r{'':79}\r", end="", file=sys.stderr)


def _show_progress(started: float, lower: int, upper: int, n: int) -> None:
    if sys.stderr.isatty():
        found, bound = (f"{count:,} ({count / n:.1%})" for count in (lower, upper))
        line = f"{monotonic() - started:4.0f} s   found {found}   bound {bound}"
        print(f"\r{line:79}", end="", file=sys.stderr, flush=True)


def command(
    data: Annotated[
        str | None, Argument(metavar="DATA", help="A table: CSV, TSV, .xlsx, .npy, or - for standard input.")
    ] = None,
    delta: Annotated[
        list[str] | None,
        Option(
            metavar="D[,D...]",
            help="The slab's half-width, in standard deviations. A list gives a result each.",
        ),
    ] = None,
    epsilon: Annotated[str | None, Option(metavar="E", help="Prove or disprove this fraction.")] = None,
    center: shared.Center = None,
    method: Annotated[str, Option(metavar="NAME", help="auto, program, majorant or split.")] = "auto",
    degree: Annotated[int | None, Option(metavar="K", help="The even degree in the direction v.")] = None,
    resume: Annotated[Path | None, Option(metavar="CERT", help="Tighten this certificate.")] = None,
    output: shared.Output = None,
    plot: shared.Plot = None,
    covariance: shared.Covariance = None,
    absolute: shared.Absolute = False,
    phi: shared.Phi = "0",
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Bound the rows on which a linear model predicts this column."),
    ] = None,
    tolerance: Annotated[
        list[str] | None, Option(metavar="T[,T...]", help="The error allowed that model.")
    ] = None,
    intercept: shared.Intercept = True,
    law: Annotated[
        str | None,
        Option(metavar="NAME", help="A law in place of a table: gaussian, sphere, cube, ball:P, ..."),
    ] = None,
    dim: Annotated[int | None, Option(metavar="N", help="The law's dimension.")] = None,
    shift: Annotated[
        str | None, Option(metavar="Z", help="Move the slab by this many standard deviations.")
    ] = None,
    dense: Annotated[
        str | None, Option(metavar="LAMBDA", help="Cover only directions with sum v_i^4 <= LAMBDA |v|^4.")
    ] = None,
    box: Annotated[
        str | None, Option(metavar="NAME", help="Use one box polynomial: optimal or chebyshev.")
    ] = None,
    strict_bounds: Annotated[
        bool, Option("--strict-bounds", help="Use only methods whose proof is the paper's single identity.")
    ] = False,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    drop_missing: shared.DropMissing = False,
    header: shared.Header = None,
    decimal: shared.DecimalMark = None,
    sheet: shared.Sheet = None,
    time_limit: shared.TimeLimit = shared.DEFAULT_TIME_LIMIT,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    solver: shared.Solver = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Prove that no thin slab, in any direction, holds many of the points.

    The certificate holds the table: sharing it shares the data.
    """
    started = monotonic()
    from functools import partial

    from sosproof.api.certify import BoxOptions, Request, read_widths, results
    from sosproof.api.counting import Watchers
    from sosproof.cli.destinations import destinations
    from sosproof.cli.output import finish, finish_all
    from sosproof.cli.plots import check_plot
    from sosproof.concentration.methods import Options
    from sosproof.inputs.numbers import check_search_options
    from sosproof.inputs.slabs import SlabOptions
    from sosproof.inputs.tables import TableOptions
    from sosproof.runtime.text import printable

    check_search_options(time_limit, seed, jobs)
    if (law is None) != (dim is None) or (law is not None and data is not None):
        raise InputError("give either a table, or --law with --dim")
    source: object = data
    if law is not None and dim is not None:
        from sosproof.theory.laws import law as named_law

        source = named_law(law, dim)
    widths = read_widths(_widths(delta), _widths(tolerance), target, resume is not None)
    deadline = started + max(time_limit - _START_UP, 0.8 * time_limit)
    request = Request(
        source,
        widths,
        Options(deadline, None, method.lower(), degree, solver, seed, jobs, scheduler),
        epsilon,
        strict_bounds,
        resume,
        SlabOptions(center, covariance, absolute, phi, target, intercept),
        TableOptions(columns, exclude, drop_missing, header, decimal, sheet),
        BoxOptions(shift, dense, box),
    )
    inputs = [None if data == "-" else data, covariance]
    files = destinations(output, inputs[0] or resume or ("law" if law else "table"), widths, inputs, resume)
    check_plot(plot, [*inputs, resume, *(file.path for file in files)])

    found = []
    with _status_line():
        for result, file in zip(
            results(request, lambda k: Watchers(partial(_show_progress, started), files[k].checkpoint)),
            files,
            strict=False,
        ):
            file.save(result)
            found.append(result)
    if plot is not None:
        from sosproof.cli.slab_plot import draw_slabs

        draw_slabs(plot, found, widths)
    if len(files) == 1:
        finish(found[0], as_json, files[0].written)
    details = [
        {"delta" if target is None else "tolerance": width, "output": file.written and str(file.written)}
        for width, file, _ in zip(widths, files, found, strict=False)
    ]
    reports = [
        result.report + (f"\nWrote {printable(str(file.written))}" if file.written else "")
        for result, file in zip(found, files, strict=False)
    ]
    finish_all(found, details, as_json, "\n\n".join(reports))
