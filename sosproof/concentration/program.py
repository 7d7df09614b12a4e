"""The program method: the paper's Eq 12 in (w, v), with one clique {w_i, v} for each point."""

import time
from functools import partial
from math import comb, floor, log2

from flint import fmpq

from sosproof.concentration.frame import choose_frame
from sosproof.concentration.methods import Candidate, Obstacle, Proof, Step
from sosproof.concentration.whitening import Whitened
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.polynomial import Poly, ring
from sosproof.runtime.encoding import Json
from sosproof.sos import steps
from sosproof.sos.monomials import as_polynomials, monomials

_RESOLUTION = 128
_MOST_UNKNOWNS = 400_000
_MOST_POINTS = 1_000
_MARGIN = 1e-3  # in points


def _unknowns(n: int, d: int, half: int) -> int:
    return 2 * n * comb(d + half - 1, half) ** 2


def require_fit(n: int, d: int, half: int) -> None:
    if n > _MOST_POINTS or _unknowns(n, d, half) > _MOST_UNKNOWNS:
        lower = [k for k in range(1, min(half, 50)) if _unknowns(n, d, k) <= _MOST_UNKNOWNS]
        fits = f"degree {2 * lower[-1]} or " if lower and n <= _MOST_POINTS else ""
        raise LimitExceeded(
            f"the program of degree {2 * half} for {n:,} points in {d} dimensions has about "
            f"{_unknowns(n, d, half):,} unknowns, and the limits are {_MOST_UNKNOWNS:,} unknowns and "
            f"{_MOST_POINTS:,} points; {fits}--method majorant would fit"
        )


class ProgramMethod:
    """Without a degree it climbs from 2, while the next one looks affordable."""

    def __init__(self, white: Whitened, degree: int | None, solver: str | None) -> None:
        self._frame, self._solver = choose_frame(white, _RESOLUTION), solver
        self._n, self._d = white.points.size, white.points.dimension
        self._halves = [degree // 2] if degree else list(range(1, 9))
        self._seconds_per_unknown, self._count = 0.0, self._n
        self._obstacle: Obstacle | None = None

    def outlook(self, seconds: float) -> int:
        return self._count

    def obstacle(self) -> Obstacle | None:
        return self._obstacle

    def plan(self, seconds: float, goal: int) -> Step | None:
        if not self._halves:
            return None
        unknowns = _unknowns(self._n, self._d, self._halves[0])
        expected = 2 * unknowns * self._seconds_per_unknown
        if unknowns > _MOST_UNKNOWNS or expected > seconds:
            return None
        return Step(0, goal, expected, partial(self._attempt, time.monotonic() + seconds))

    def _attempt(self, deadline: float) -> Candidate | None:
        started, half = time.monotonic(), self._halves.pop(0)
        proof = self._proof(half, deadline)
        seconds = time.monotonic() - started
        self._seconds_per_unknown = seconds / _unknowns(self._n, self._d, half)
        self._count = min(proof.count, self._count) if proof else self._count
        return Candidate(proof.count, "program", seconds / 10, lambda: proof) if proof else None

    def _proof(self, half: int, deadline: float) -> Proof | None:
        from sosproof.sos.exact import solve_exactly
        from sosproof.sos.program import Program

        n, d, context = self._n, self._d, ring(self._d + self._n)
        facts = [fact.polynomial for fact in self._frame.points.program(fmpq(0), context).facts]
        norm, chosen = facts[2 * n], facts[2 * n + 1]
        top, below, double = (
            as_polynomials(monomials(d + n, [degree], range(d)), context)
            for degree in (half, half - 1, 2 * half)
        )
        unit = 2 ** int(self._frame.scale.p).bit_length()

        def program(bound: fmpq) -> Program:
            """Homogeneous in v, which needs only the monomials of top degree."""
            built = Program((chosen - bound) * norm**half)
            for i, w in enumerate(context.gens()[d:]):
                built.add_squares([w * m for m in top])
                built.add_squares([(1 - w) * m for m in top])
                built.add_squares([m / unit for m in below], facts[n + i], [n + i])
                built.add_multiple(double, facts[i], i)
            return built

        relaxed = program(fmpq(0))
        relaxed.add_scalar(-(norm**half), cost=1)
        solution = relaxed.solve(self._solver, 1e-6, (deadline - time.monotonic()) / 2)
        moments = {m[:d]: value for m, value in solution.moments[0].items() if not any(m[d:])}
        self._obstacle = Obstacle(moments, self._frame.whitening)
        least = max(floor(solution.objective + _MARGIN), 0)
        for count in range(least, min(least + 2, n)):
            bound = count + 1 - fmpq(2) ** min(floor(log2((count + 1 - solution.objective) / 4)), -1)
            if exact := solve_exactly(program(bound), self._solver, deadline - time.monotonic()):
                to_sphere: Poly = (chosen - bound) * sum(norm**k for k in range(half))
                multiples = [*exact.multiples(), (2 * n + 2, to_sphere)]
                sums = [(block.facts, found.to_json()) for block, found in exact.sums]
                on_sphere = steps.scale(range(d), 2 * n, steps.identity([2 * n + 1], sums, multiples))
                rule: Json = {"rule": "program", "bound": str(bound), "proof": on_sphere}
                return Proof(count, self._frame.rebase(rule))
        return None
