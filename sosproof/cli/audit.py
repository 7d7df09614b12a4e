"""`sosproof audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options as shared


def command(
    certificates: Annotated[list[Path], Argument(metavar="CERT", help="Certificates, or folders of them.")],
    strict_bounds: shared.StrictBounds = False,
    max_bits: shared.MaxBits = None,
    as_csv: Annotated[bool, Option("--csv", help="Print a row for each certificate.")] = False,
    plot: shared.Plot = None,
    limit_factor: shared.LimitFactor = 1,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """Measure the bits and norms of certificates, beside the bounds of the paper's appendix."""
    from sosproof.api.verify import Examination, certificate_paths, examine_all
    from sosproof.audit.report import Requirements
    from sosproof.cli.audit_table import audit_csv, draw_audits
    from sosproof.cli.output import finish, finish_all
    from sosproof.cli.plots import check_plot
    from sosproof.kernel.errors import InputError
    from sosproof.runtime.text import printable

    if as_csv and as_json:
        raise InputError("choose --csv or --json")
    paths = certificate_paths(certificates)
    check_plot(plot, paths)
    examination = Examination(
        requirements=Requirements(strict_bounds, max_bits), limit_factor=limit_factor, thorough=True
    )
    verdicts = examine_all(examination, paths, jobs, None)
    if plot is not None:
        draw_audits(plot, paths, verdicts)
    if paths == certificates[:1] and not as_csv:
        finish(verdicts[0], as_json)
    reports = [
        f"{printable(str(path))}\n{verdict.report}" for path, verdict in zip(paths, verdicts, strict=True)
    ]
    text = audit_csv(paths, verdicts) if as_csv else "\n\n".join(reports)
    finish_all(verdicts, [{"file": str(path)} for path in paths], as_json, text)
