"""`sosproof hypercontractive`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options


def command(
    data: Annotated[Path | None, Argument(metavar="DATA", help="A table, or - for standard input.")] = None,
    order: Annotated[int, Option(metavar="2H", help="The even order of the moment.")] = 4,
    forms: Annotated[str, Option(metavar="linear|quadratic", help="Which forms y of a point.")] = "linear",
    law: Annotated[
        str | None, Option(metavar="NAME", help="A law in place of DATA: see sample --help.")
    ] = None,
    dim: Annotated[int | None, Option(metavar="N", help="The law's dimension.")] = None,
    at_most: Annotated[
        str | None, Option(metavar="C", help="Prove or disprove this bound on the ratio.")
    ] = None,
    dense: Annotated[
        str | None, Option(metavar="LAMBDA", help="Conditional: only the v with |v|_4^4 <= LAMBDA |v|^4.")
    ] = None,
    two_sided: Annotated[
        bool, Option("--two-sided", help="Bound the ratio of every linear form from below too.")
    ] = False,
    sharp: Annotated[
        bool, Option("--sharp", help="With --two-sided: the best constants, not those of Lemmas 4.2 to 4.5.")
    ] = False,
    output: options.Output = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    drop_missing: options.DropMissing = False,
    header: options.Header = None,
    decimal: options.DecimalMark = None,
    sheet: options.Sheet = None,
    time_limit: options.TimeLimit = options.DEFAULT_TIME_LIMIT,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    solver: options.Solver = None,
    as_json: options.AsJson = False,
) -> None:
    """Bracket the greatest moment ratio E y^2h / (E y^2)^h of a table or a law."""
    from functools import partial

    from sosproof.api.hypercontractive import hypercontractive, moment_bounds
    from sosproof.cli.output import finish
    from sosproof.inputs.tables import TableOptions
    from sosproof.kernel.errors import InputError
    from sosproof.runtime.files import check_output, unused_name
    from sosproof.theory import laws

    if (data is None) == (law is None) or (law is None) != (dim is None):
        raise InputError("give either a table, or --law NAME with --dim N")
    if (forms != "linear" or at_most is not None) if two_sided else sharp:
        raise InputError("--two-sided takes neither quadratic forms nor --at-most, and --sharp needs it")
    if output is None and data is not None and str(data) != "-":
        output = unused_name(data)
    if output is not None:
        check_output(output, [data])
    verb = (
        partial(moment_bounds, sharp=sharp)
        if two_sided
        else partial(hypercontractive, forms=forms, at_most=at_most)
    )
    result = verb(
        data if law is None or dim is None else laws.law(law, dim),
        order,
        dense=dense,
        table=TableOptions(columns, exclude, drop_missing, header, decimal, sheet),
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
        solver=solver,
    )
    written = None if result.certificate is None else output
    if written is not None:
        result.save(written)
    finish(result, as_json, written)
