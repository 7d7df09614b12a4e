"""Where `certify` writes each certificate, and when."""

import os
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from sosproof.runtime.files import PathLike, check_output, read_certificate, unused_name
from sosproof.runtime.result import Result

_QUIET_SECONDS = 1  # a run that ends this soon writes only once


class Destination:
    """If `path` is the file being resumed, only a proof replaces it. The search yields none that is worse."""

    def __init__(self, path: Path, resumed: bool) -> None:
        self.path, self._resumed, self._since = path, resumed, monotonic()
        self._held = read_certificate(path) if resumed else None
        self.written: Path | None = None

    def checkpoint(self, result: Result) -> None:
        if monotonic() > self._since + _QUIET_SECONDS and result.upper != 1:
            self.save(result)

    def save(self, result: Result) -> None:
        if result.certificate is None or result.certificate == self._held:
            return
        path = unused_name(self.path) if self._resumed and result.status == "disproved" else self.path
        result.save(path)
        self._held, self.written = result.certificate, path


def destinations(
    output: Path | None,
    beside: PathLike,
    widths: Sequence[object],
    inputs: Sequence[PathLike | None],
    resume: Path | None,
) -> list[Destination]:
    """One for each width, checked for writing. Several are told apart by the width in their names."""
    tags = [f"-{str(width).replace('/', 'over')}" for width in widths] if len(widths) > 1 else [""]
    if output is None:
        paths = [unused_name(beside, f"{tag}.cert.json") for tag in tags]
    else:
        check_output(output)
        stem, dot, suffixes = output.name.partition(".")
        paths = [output.with_name(f"{stem}{tag}{dot}{suffixes}") for tag in tags]
    for path in paths:
        check_output(path, inputs)
    return [
        Destination(
            path, bool(resume and path.exists() and resume.exists() and os.path.samefile(path, resume))
        )
        for path in paths
    ]
