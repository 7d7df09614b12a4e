"""The kernel's door: bytes go in, and a `Verified` comes out or an error is raised."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass, field
from typing import Any

from sosproof.kernel import document
from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.errors import InputError
from sosproof.kernel.limits import Budget
from sosproof.kernel.statements import anticoncentration, completeness, inequality, mass, moment_ratio
from sosproof.kernel.statements.finding import Finding

FORMAT = "sosproof"
VERSION = 1

_KINDS: dict[str, Callable[[Node, Node, Mapper], Finding]] = {
    "polynomial": inequality.check_polynomial,
    "infeasible": inequality.check_infeasible,
    "optimum": inequality.check_optimum,
    "anticoncentration": anticoncentration.check,
    "moment_ratio": moment_ratio.check,
    "mass": mass.check,
    "completeness": completeness.check,
}
_SEAL = object()


@dataclass(frozen=True)
class Verified:
    """What the kernel found in exactly these bytes. `content` is their JSON."""

    data: bytes = field(repr=False)
    content: dict[str, Any] = field(repr=False)
    finding: Finding
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only sosproof.kernel.certificate.check makes a verified result")


def open_document(data: bytes, limit_factor: int = 1) -> Node:
    """The JSON of a file of this format and version. Nothing in it has been checked."""
    root = document.parse(data, Budget(limit_factor))
    if not isinstance(root.value, dict) or root.value.get("format") != FORMAT:
        raise InputError(f'not a certificate: it has no "format": "{FORMAT}"')
    if root["version"].count() != VERSION:
        raise InputError(
            f"this is format version {root['version'].count()}, and this release reads version {VERSION}"
        )
    return root


def check(data: bytes, limit_factor: int = 1, mapper: Mapper = map) -> Verified:
    root = open_document(data, limit_factor)
    _, _, statement, proof = root.fields("format", "version", "statement", "proof")
    return Verified(data, root.value, statement["kind"].choose(_KINDS)(statement, proof, mapper), _SEAL)
