"""`sosproof expand`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sosproof.cli import options as shared


def command(
    certificate: Annotated[Path, Argument(metavar="CERT")],
    output: shared.Output = None,
    limit_factor: shared.LimitFactor = 1,
    as_json: shared.AsJson = False,
) -> None:
    """Unfold the point-set rules into plain polynomial identities and case splits."""
    from sosproof.api.expand import expand
    from sosproof.cli.output import finish
    from sosproof.runtime.files import check_output, unused_name

    stem = certificate.name.partition(".")[0] or "certificate"
    output = output or unused_name(certificate.with_name(stem), "-expanded.cert.json")
    check_output(output, [certificate])
    result = expand(certificate, limit_factor=limit_factor)
    result.save(output)
    finish(result, as_json, output)
