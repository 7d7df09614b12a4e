"""What a file may demand. Each step is priced before it runs, since FLINT aborts when memory runs out."""

from sosproof.kernel.errors import LimitExceeded

NESTING = 200
DEGREE = 1_000
HALVINGS = 64

FILE_BYTES = 2**30
UNPACKED_BYTES = 2**24
UNPACKED_RATIO = 8
JSON_VALUES = 4_000_000
LIST_ENTRIES = 100_000
DIGITS = 20_000
VARIABLES = 5_000
TABLE_CELLS = 50_000_000
TABLE_COLUMNS = 500
STEP_BYTES = 2**31
WORK = 120 * 10**9  # in units of roughly a nanosecond
BOX_POINTS = 2 * 10**12


class Budget:
    """The limits for one file, times `factor`, and what has been spent against them."""

    def __init__(self, factor: int = 1) -> None:
        self.factor = factor
        self._work = 0
        self._box_points = 0

    def allow(self, amount: int, limit: int, what: str) -> None:
        if amount > limit * self.factor:
            shown = f"{amount:,}" if amount < 10**30 else "over 10^30"
            raise LimitExceeded(
                f"{what}: {shown} is past the limit of {limit * self.factor:,} (--limit-factor raises it)"
            )

    def spend(self, work: int, memory: int, what: str) -> None:
        self.allow(memory, STEP_BYTES, f"bytes of memory for {what}")
        self._work += work
        self.allow(self._work, WORK, f"units of work, at {what}")

    def spend_boxes(self, box_points: int) -> None:
        self._box_points += box_points
        self.allow(self._box_points, BOX_POINTS, "boxes times points")


def words(bits: int) -> int:
    return bits // 64 + 1
