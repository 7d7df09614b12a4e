"""`sosproof show`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli.options import AsJson, LimitFactor


def command(
    certificate: Annotated[Path, Argument(metavar="CERT")],
    full: Annotated[bool, Option("--full", help="Print every term, however many.")] = False,
    limit_factor: LimitFactor = 1,
    as_json: AsJson = False,
) -> None:
    """Check a certificate, and print its claim and its proof for people."""
    from sosproof.api.show import show
    from sosproof.cli.output import finish

    finish(show(certificate, full=full, limit_factor=limit_factor), as_json)
