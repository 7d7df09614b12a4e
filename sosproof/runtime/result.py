"""What every verb returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from sosproof.kernel.errors import InputError
from sosproof.runtime.files import PathLike, read_certificate, write_file
from sosproof.runtime.text import exact_text

type Status = Literal["proved", "ok", "disproved", "invalid", "error", "undecided"]
EXIT_STATUS = {"proved": 0, "ok": 0, "disproved": 1, "invalid": 1, "error": 2, "undecided": 3}
INTERRUPTED = 130


@dataclass(kw_only=True, repr=False)
class Result:
    """`report` says it for people, with users' text already escaped. `lower` and `upper` are exact."""

    status: Status
    report: str
    lower: Fraction | None = None
    upper: Fraction | None = None
    certificate: bytes | None = field(default=None, repr=False)
    interrupted: bool = False

    def __repr__(self) -> str:
        return self.report

    def __bool__(self) -> bool:
        """True only on success, so that `if verify(...)` cannot pass a bad certificate."""
        return EXIT_STATUS[self.status] == 0

    @property
    def exit_status(self) -> int:
        return INTERRUPTED if self.interrupted else EXIT_STATUS[self.status]

    def save(self, path: PathLike) -> None:
        if self.certificate is None:
            raise InputError(f"there is no certificate to save: the result is {self.status}")
        write_file(path, self.certificate)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "status": self.status,
            "lower": None if self.lower is None else exact_text(self.lower),
            "upper": None if self.upper is None else exact_text(self.upper),
            "report": self.report,
        }


type CertificateLike = PathLike | bytes | Result


def certificate_data(certificate: CertificateLike, limit_factor: int = 1) -> bytes:
    """The bytes of a certificate that is given as a path, as bytes or as a result."""
    if isinstance(certificate, Result):
        if certificate.certificate is None:
            raise InputError(f"this result is {certificate.status} and has no certificate")
        return certificate.certificate
    return certificate if isinstance(certificate, bytes) else read_certificate(certificate, limit_factor)


def worst(results: Iterable[Result]) -> Result:
    """The result whose exit status speaks for them all: 1 outranks 2, and 2 outranks 3."""
    return min(results, key=lambda result: (INTERRUPTED, 1, 2, 3, 0).index(result.exit_status))
