"""`sosproof sample`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options

_LAWS = (
    "gaussian, sphere, cube, ball:P (uniform on the l_P ball), rademacher, laplace, exponential, or "
    "product:M1,M2,... (independent coordinates with these moments)."
)


def command(
    name: Annotated[str | None, Argument(metavar="LAW", help=_LAWS)] = None,
    law: Annotated[str | None, Option(metavar="NAME", help="The same as LAW.")] = None,
    dim: Annotated[int, Option(metavar="N", help="The number of coordinates.")] = 2,
    size: Annotated[int, Option("-n", "--size", help="The number of rows.")] = 1_000,
    isotropic: Annotated[bool, Option("--isotropic", help="Scale the law to mean 0 and variance 1.")] = False,
    matrix: Annotated[Path | None, Option(metavar="FILE", help="A table A: draw A x + offset.")] = None,
    offset: Annotated[str | None, Option(metavar="A,B", help="Add this point to each row.")] = None,
    independence: Annotated[
        int | None,
        Option(metavar="K", help="Draw nothing: report how near the law is to K-wise independent."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="CSV or .npy.", show_default="standard output"),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Draw a seeded sample of a named law."""
    from sosproof.api.sample import independence_result, sample_bytes, sample_result, source_law
    from sosproof.cli.output import finish
    from sosproof.kernel.errors import InputError
    from sosproof.runtime.files import check_output, write_file

    if (name is None) == (law is None):
        raise InputError(f"name one law: {_LAWS}")
    distribution = source_law(name or law or "", dim, matrix, offset)
    if independence is not None:
        finish(independence_result(distribution, independence), as_json)
    if output is not None:
        check_output(output, [matrix])
    rows = distribution.sample(size, seed, isotropic=isotropic)
    if output is not None:
        write_file(output, sample_bytes(rows, output.suffix == ".npy"))
    elif not as_json:
        sys.stdout.write(sample_bytes(rows, False).decode())
        return
    finish(sample_result(rows, output is None), as_json, output)
