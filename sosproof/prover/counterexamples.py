"""The search for a rational point that meets every fact of a case."""

from itertools import count

from sosproof.prover.cases import Case, Point
from sosproof.prover.points import Terrain
from sosproof.prover.racing import Search

_NEARLY_ZERO = 1e-7
ROUNDS = 12


def simple_point(terrain: Terrain, original: Case) -> Point | None:
    candidates = (point for value, error, point in terrain.grid if value <= error)
    return next(filter(original.is_met_at, candidates), None)


def counterexample(terrain: Terrain, original: Case, rounds: int = ROUNDS) -> Search[Point]:
    """`terrain` is that of `original`, or of a case in the same variables that says the same."""
    yield 1e-3 + 2e-6 * sum(len(known.polynomial) for known in terrain.case.facts)
    if (point := simple_point(terrain, original)) is not None:
        return point
    for turn in count():
        starts = min(12 << turn, 200) if terrain.effort(12) < 1 else 1 + turn
        yield terrain.effort(starts) * (1 + turn)
        for value, size, x in terrain.minima(terrain.starts(starts, 0.5 + turn % 4))[:6]:
            if value <= _NEARLY_ZERO * size + 1e-12:
                for point in filter(original.is_met_at, terrain.approximations(x)):
                    return point
        if turn == 1:
            yield 0.05
            for point in filter(original.is_met_at, map(terrain.on_equations, terrain.far_points())):
                return point
        if turn + 1 >= rounds:
            break
    return None
