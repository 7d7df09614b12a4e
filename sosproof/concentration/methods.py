"""What the planner and its methods say to each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from sosproof.runtime.encoding import Json

METHODS = ("auto", "program", "majorant", "split")


@dataclass(frozen=True)
class Options:
    """`deadline` is by `time.monotonic()`. The search stops once it proves `goal`, a count of rows."""

    deadline: float
    goal: int | None = None
    method: str = "auto"
    degree: int | None = None
    solver: str | None = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Proof:
    """A counting rule, not yet checked, and the count that it should yield."""

    count: int
    rule: Json


@dataclass(frozen=True)
class Candidate:
    """`build` makes the proof, whose count may be above `count`. It and its check take `seconds`."""

    count: int
    method: str
    seconds: float
    build: Callable[[], Proof | None]


@dataclass(frozen=True)
class Step:
    """Work of about `seconds` that should reach `count`, on the way to `promise` when time runs out."""

    promise: int
    count: int
    seconds: float
    run: Callable[[], Candidate | None]


@dataclass(frozen=True)
class Obstacle:
    """A functional on monomials in u that looks like a crowded slab. The users' direction is `matrix`ᵀu."""

    moments: dict[tuple[int, ...], float]
    matrix: Any


class Method(Protocol):
    def plan(self, seconds: float, goal: int) -> Step | None:
        """The next step, if one fits in `seconds` with its check. No count below `goal` is needed."""

    def outlook(self, seconds: float) -> int:
        """The count that a new run of this length should reach."""

    def obstacle(self) -> Obstacle | None:
        """The dual of the last semidefinite program."""
