"""`sosproof export`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli import options as shared


def command(
    certificate: Annotated[Path, Argument(metavar="CERT")],
    to: Annotated[str, Option(metavar="coq|lean|latex", help="The language to write.")],
    output: shared.Output = None,
    limit_factor: shared.LimitFactor = 1,
    as_json: shared.AsJson = False,
) -> None:
    """Write the claim and its proof for Coq or Lean to check, or as LaTeX."""
    from sosproof.api.export import export, suffix_for
    from sosproof.cli.output import finish
    from sosproof.runtime.files import check_output, unused_name

    # Coq takes a file's name for its module's, so it must be an identifier.
    stem = re.sub(r"^(?![A-Za-z])", "claim", re.sub(r"\W", "_", certificate.name.partition(".")[0]))
    output = output or unused_name(certificate.with_name(stem), suffix_for(to), joiner="_")
    check_output(output, [certificate])
    result = export(certificate, to, limit_factor=limit_factor)
    result.save(output)
    finish(result, as_json, output)
