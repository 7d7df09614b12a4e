"""Case splits: on the order of the variables, on the ends of an interval, and on the halves of a box."""

from collections.abc import Sequence
from itertools import pairwise, permutations
from math import factorial

from sosproof.kernel.polynomial import Poly
from sosproof.prover.cases import Case, constant_term, variables_of
from sosproof.prover.coordinates import changed
from sosproof.prover.inference import evident, ratio, rewritten
from sosproof.prover.proofs import Cases, Identity, Instance, Known, Proof, Theorem, denial_of, derive, times
from sosproof.prover.racing import Search
from sosproof.prover.simplify import Prover
from sosproof.prover.symmetry import Permutation, symmetries

_MOST_ORDERED = 5
_MOST_SCANNED = 20
_MOST_THEOREMS = 30


def _on_sign(polynomial: Poly) -> tuple[Known, Known]:
    return Known(polynomial, ">="), denial_of(polynomial, ">=")


def _weakened(known: Known) -> Known:
    return (
        derive(known.polynomial, ">=", lambda denial: Identity([denial], [times(1, known)]))
        if known.is_strict
        else known
    )


def by_order(case: Case, prover: Prover) -> Search[Proof]:
    """Sort nonnegative variables and take their differences as the new ones. Symmetry saves most orders."""
    variables, gens = case.variables, case.ring.gens()
    positive = all(j in case.signs and case.signs[j].polynomial.coefficient(0) > 0 for j in variables)
    if case.equations and not case.homogeneous:
        return None
    if not positive or case.target is None or not 2 <= len(variables) <= _MOST_ORDERED:
        return None
    yield 0.01
    group = symmetries(case)
    if factorial(len(variables)) > _MOST_THEOREMS * len(group):
        return None
    others = Case(
        case.ring, tuple(k for k in case.constraints[:-1] if k not in case.signs.values()), case.target
    )
    proved: dict[tuple[int, ...], tuple[Theorem, list[Known], dict[Known, Known], Permutation]] = {}
    for order in permutations(variables):
        if order in proved:
            continue
        yield 1e-3 + 2e-6 * len(variables) ** min(case.target.degree, 6)
        old = list(gens)
        for k, j in enumerate(order):
            old[j] = sum(gens[i] for i in variables[: k + 1])
        change = changed(others, old, gens)
        gaps = [
            Known(gens[j], case.signs[order[0]].relation if j == variables[0] else ">=") for j in variables
        ]
        inner = change.case.assuming(*gaps)
        if (proof := (yield from prover(inner))) is None:
            return None
        theorem = Theorem(inner.facts, proof)
        for each in group:
            proved[tuple(each.images[j] for j in order)] = theorem, gaps, change.premises, each

    def leaf(order: list[int], compared: dict[tuple[int, int], Known]) -> Proof:
        theorem, gaps, originals, each = proved[tuple(order)]
        least = case.signs[order[0]]
        steps = [rewritten(least, 1 / least.polynomial.coefficient(0))]
        steps += [_weakened(compared[pair]) for pair in pairwise(order)]
        premises, values = dict(zip(gaps, steps, strict=True)), list(gens)
        for inner_fact, known in originals.items():
            image = each.facts[known]
            premises[inner_fact] = _multiple(image, each.of(known.polynomial))
        for j, step in zip(variables, steps, strict=True):
            values[j] = step.polynomial
        return Instance(theorem, values, premises)

    def insert(
        order: list[int], place: int, waiting: Sequence[int], compared: dict[tuple[int, int], Known]
    ) -> Proof:
        """Insertion sort as a tree of cases. Neighbours in the final order have always been compared."""
        if not waiting:
            return leaf(order, compared)
        new = waiting[0]
        if place == len(order):
            return insert([*order, new], 0, waiting[1:], compared)
        above, below = _on_sign(gens[new] - gens[order[place]])
        later = insert(order, place + 1, waiting, compared | {(order[place], new): above})
        here = insert(
            [*order[:place], new, *order[place:]], 0, waiting[1:], compared | {(new, order[place]): below}
        )
        return Cases(above, later, below, here)

    return insert([], 0, variables, {})


def _multiple(known: Known, polynomial: Poly) -> Known:
    return rewritten(known, ratio(polynomial, known.polynomial))


def linear_variable(case: Case) -> tuple[int, dict[bool, Known]] | None:
    """A variable that is linear in the target, and has only one bound or two constant ones on it."""
    if case.target is None or not 1 < len(case.variables) <= _MOST_SCANNED:
        return None
    for j in (j for j, degree in enumerate(case.target.polynomial.degrees()) if degree == 1):
        bounds = [known for known in case.constraints[:-1] if j in variables_of(known.polynomial)]
        slopes = [known.polynomial.derivative(j) for known in bounds]
        interval = len(bounds) == 2 and all(len(variables_of(k.polynomial)) == 1 for k in bounds)
        if all(k.is_inequality for k in bounds) and all(slope.is_constant() for slope in slopes):
            ends = {constant_term(slope) > 0: known for slope, known in zip(slopes, bounds, strict=True)}
            if len(bounds) == 1 or (interval and len(ends) == 2):
                return j, ends
    return None


def by_ends(case: Case, j: int, ends: dict[bool, Known], prover: Prover) -> Search[Proof]:
    """A linear target is largest at an end. `ends` has the lower bound under True, the upper under False."""
    assert case.target is not None
    rest = Case(case.ring, tuple(k for k in case.hypotheses if j not in variables_of(k.polynomial)))
    target = case.target
    yield 1e-3
    is_lower = True in ends
    slope = target.polynomial.derivative(j) * (-1 if is_lower else 1)  # the target grows towards that end
    towards, away = _on_sign(slope)
    if (sign := evident(slope, rest)) is not None:
        return (yield from prover(_at_end(rest, target, j, ends[is_lower], sign)))
    if (first := (yield from prover(_at_end(rest, target, j, ends[is_lower], towards)))) is None:
        return None
    other = (
        _at_end(rest, target, j, ends[False], away)
        if len(ends) == 2
        else Case(rest.ring, rest.hypotheses, away)
    )
    second = yield from prover(other)
    return second and Cases(towards, first, away, second)


def _at_end(rest: Case, target: Known, j: int, bound: Known, slope: Known) -> Case:
    weight = 1 / abs(constant_term(bound.polynomial.derivative(j)))
    gain = times(weight, bound, slope)

    def refute(denial: Known) -> Proof:
        strict, weak = (target, denial) if target.is_strict else (denial, target)
        return Identity([strict], [times(1, weak), gain])

    there = derive(target.polynomial + bound.polynomial * slope.polynomial * weight, target.relation, refute)
    return Case(rest.ring, rest.hypotheses, there)


def by_halves(case: Case, depth: int, prover: Prover) -> Search[Proof]:
    """Bisect one of the variables that have two bounds, taking turns."""
    lower, upper = case.bounds
    boxed = [j for j in case.variables if j in lower and j in upper]
    if not boxed:
        return None
    j = boxed[depth % len(boxed)]
    above, below = _on_sign(case.ring.gen(j) - (lower[j][0] + upper[j][0]) / 2)
    yield 0.01
    if (first := (yield from prover(case.assuming(above)))) is None:
        return None
    second = yield from prover(case.assuming(_weakened(below)))
    return second and Cases(above, first, below, second)
