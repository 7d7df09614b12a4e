"""`sosproof verify`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options as shared


def command(
    certificates: Annotated[list[Path], Argument(metavar="CERT", help="Certificates, or folders of them.")],
    data: Annotated[str | None, Option(metavar="TABLE", help="Require this table, in any row order.")] = None,
    problem: Annotated[Path | None, Option(metavar="FILE", help="Require this problem file's claim.")] = None,
    delta: Annotated[str | None, Option(metavar="D", help="Require slabs at least this wide.")] = None,
    epsilon: Annotated[str | None, Option(metavar="E", help="Require at most this fraction.")] = None,
    center: shared.Center = None,
    covariance: shared.Covariance = None,
    absolute: shared.Absolute = False,
    phi: shared.Phi = "0",
    target: Annotated[str | None, Option(metavar="COLUMN", help="Require models of this column.")] = None,
    tolerance: Annotated[str | None, Option(metavar="T", help="Require at least this tolerance.")] = None,
    intercept: shared.Intercept = True,
    strict_bounds: shared.StrictBounds = False,
    max_bits: shared.MaxBits = None,
    header: shared.Header = None,
    decimal: shared.DecimalMark = None,
    sheet: shared.Sheet = None,
    limit_factor: shared.LimitFactor = 1,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Check certificates in exact arithmetic, and say what each proves.

    The exit status is 0 only if every file proves its statement, and all that the options require.
    """
    from sosproof.api.verify import Examination, certificate_paths, examine_all, expecting
    from sosproof.audit.report import Requirements
    from sosproof.cli.output import finish, finish_all
    from sosproof.inputs.slabs import SlabOptions
    from sosproof.inputs.tables import TableOptions
    from sosproof.kernel.errors import InputError
    from sosproof.runtime.text import printable

    paths = certificate_paths(certificates)
    if data == "-" and len(paths) > 1:
        raise InputError("standard input can be compared with only one certificate")
    slab = SlabOptions(center, covariance, absolute, phi, target, intercept)
    table = TableOptions(header=header, decimal=decimal, sheet=sheet)
    expectation = expecting(data, problem, delta, tolerance, epsilon, slab, table)
    examination = Examination(expectation, Requirements(strict_bounds, max_bits), limit_factor)
    verdicts = examine_all(examination, paths, jobs, scheduler)
    if paths == certificates[:1]:
        finish(verdicts[0], as_json)
    reports = [
        f"{printable(str(path))}\n{verdict.report}" for path, verdict in zip(paths, verdicts, strict=True)
    ]
    tally = ", ".join(f"{count} {status}" for status, count in Counter(v.status for v in verdicts).items())
    summary = f"{len(paths)} file{'s' * (len(paths) > 1)}: {tally}."
    finish_all(verdicts, [{"file": str(path)} for path in paths], as_json, "\n\n".join([*reports, summary]))
