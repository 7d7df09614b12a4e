"""What a referee expects of a certificate."""

from dataclasses import dataclass, field
from typing import Any

from flint import fmpq

from sosproof.inputs.slabs import SlabOptions
from sosproof.inputs.tables import TableOptions
from sosproof.runtime.files import PathLike


@dataclass(frozen=True)
class Expectation:
    """Each field that is not None must hold. `data` is anything that `load_table` takes."""

    data: Any = None
    problem: PathLike | None = None
    delta: fmpq | None = None
    tolerance: fmpq | None = None
    epsilon: fmpq | None = None
    slab: SlabOptions = field(default_factory=SlabOptions)
    table: TableOptions = field(default_factory=TableOptions)

    def asked(self) -> set[str]:
        """The names of the options that were given."""
        values = {
            "data": self.data,
            "problem": self.problem,
            "delta": self.delta,
            "tolerance": self.tolerance,
            "epsilon": self.epsilon,
        }
        return {name for name, value in values.items() if value is not None} | self.slab.given()


class Mismatch(Exception):
    """A valid certificate claims less than, or something other than, what was expected."""
