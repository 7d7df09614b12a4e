"""What a majorant of a given degree needs, before any of it is built."""

from dataclasses import dataclass
from math import comb

from sosproof.kernel import limits
from sosproof.kernel.errors import LimitExceeded

HIGHEST_HALF = 16  # doubles lose about a digit with every three degrees
_MOST_SIDE = 2_100  # about 2 GB, in the search and in the check
_FORM_ENTRIES = 2 * 10**7
_POINT_BITS = 15


@dataclass(frozen=True)
class Size:
    """A majorant of degree 2·half for n points in d dimensions. Times are rough, for one core."""

    n: int
    d: int
    half: int

    @property
    def side(self) -> int:
        return comb(self.d + self.half - 1, self.half)

    @property
    def terms(self) -> int:
        return comb(self.d + 2 * self.half - 1, 2 * self.half)

    @property
    def groups(self) -> int:
        """Few points gain the most from many groups."""
        return max(1, min(max(60_000 // self.n, 24), 150, _FORM_ENTRIES // (self.terms * (self.half + 1))))

    @property
    def _power_sum_work(self) -> int:
        work = 0
        for k in range(1, self.half + 1):
            passes = (2 * k * _POINT_BITS + 60 + self.n.bit_length()) // 26 + 1
            terms, side = comb(self.d + 2 * k - 1, 2 * k), comb(self.d + k, k)
            work += passes * self.n * (terms + 10 * side + 50 * self.d)
        return work

    @property
    def fits(self) -> bool:
        """Whether memory, doubles and the verifier's default limits all allow it."""
        if self.half > HIGHEST_HALF or self.side > _MOST_SIDE:
            return False
        memory = max(self.terms * (500 + 8 * self.d), self.side**2 * (320 + 5 * self.d))
        return memory < limits.STEP_BYTES and self._power_sum_work + 8 * self.side**3 < 0.8 * limits.WORK

    @property
    def setup_seconds(self) -> float:
        return self.side**2 * (1e-10 * self.n + 1e-8 * self.groups + 4e-7) + 1e-8 * self.n * self.side + 0.02

    @property
    def iteration_seconds(self) -> float:
        small = self.groups * (self.half + 1) * (3e-9 * self.terms + 1e-5)
        return 6e-11 * self.side**3 + 1e-7 * self.side**2 + small + 2e-4

    def closing_seconds(self, workers: int) -> float:
        """Rounding and the check."""
        algebra = 4e-6 * self.side**2 + 2e-9 * self.side**3 + 3e-5 * self.terms + 2e-3 * self.groups
        return algebra + 8e-10 * self._power_sum_work / workers


def require_fit(n: int, d: int, half: int) -> None:
    size = Size(n, d, half)
    if size.fits:
        return
    lower = [k for k in range(1, min(half, HIGHEST_HALF + 1)) if Size(n, d, k).fits]
    advice = f"degree {2 * lower[-1]} would fit" if lower else "no degree fits: use fewer rows or columns"
    if size.side > _MOST_SIDE:
        need = (
            f"a Gram matrix of side {size.side:,} and about {400 * size.side**2 // 10**9 + 1:,} GB of memory"
        )
    elif half > HIGHEST_HALF:
        need = f"more precision than doubles have, which ends at degree {2 * HIGHEST_HALF}"
    else:
        need = f"sums over {n:,} points of {size.terms:,} terms each, past the verifier's limits"
    raise LimitExceeded(f"a majorant of degree {2 * half} in {d} dimensions needs {need}; {advice}")
