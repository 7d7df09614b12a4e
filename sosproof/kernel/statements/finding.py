"""What checking a statement's proof established."""

from dataclasses import dataclass, field
from typing import Any, Literal

from flint import fmpq

from sosproof.kernel.document import Node


@dataclass(frozen=True)
class Finding:
    """`steps` are the records of the checked rules; `lower` and `upper` bracket the statement's quantity."""

    statement: Any
    status: Literal["proved", "disproved", "undecided"]
    steps: list[Any] = field(default_factory=list)
    witness: list[fmpq] | None = None
    lower: fmpq | None = None
    upper: fmpq | None = None


def read_proof(proof: Node, length: int) -> tuple[Node, list[fmpq] | None]:
    """The steps, and the witness, which has `length` entries."""
    steps, witness = proof.fields("steps", "witness")
    return steps, None if witness.value is None else witness.rationals(length)
