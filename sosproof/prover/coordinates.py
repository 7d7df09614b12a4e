"""Changes of variables. The changed case is proved as a theorem, and the original is an instance of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from math import log2

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.polynomial import Poly
from sosproof.prover.cases import Case, Point, constant_term, variables_of
from sosproof.prover.proofs import Instance, Known, Proof, Theorem
from sosproof.sos.gram import combination, magnitude, power_of_two
from sosproof.sos.monomials import exponent_matrix

_MOST_VARIABLES = 30
_MOST_ENTRIES = 200_000
_MOST_TERMS = 5_000_000


@dataclass(frozen=True)
class Change:
    """`values` give the new variables in terms of the old ones, and `premises` each new fact's original."""

    case: Case
    values: Sequence[Poly]
    premises: dict[Known, Known]

    def back(self, proof: Proof) -> Proof:
        return Instance(Theorem(self.case.facts, proof), self.values, self.premises)


def changed(case: Case, old: Sequence[Poly], new: Sequence[Poly]) -> Change:
    """`old` gives each old variable in terms of the new ones, and `new` is its inverse."""
    facts = [Known(known.polynomial.compose(*old), known.relation) for known in case.facts]
    inner = Case(case.ring, tuple(facts[: len(case.hypotheses)]), facts[-1] if case.target else None)
    return Change(inner, new, dict(zip(facts, case.facts, strict=True)))


def _can_shift(case: Case, shifted: Sequence[int]) -> bool:
    """Whether the facts stay small when these variables become sums."""
    exponents = [exponent_matrix(known.polynomial).astype(float)[:, shifted] for known in case.facts]
    return bool(sum(np.prod(e + 1, axis=1).sum() for e in exponents) <= _MOST_TERMS)


def _linear_row(polynomial: Poly, variables: Sequence[int]) -> list[fmpq]:
    return [*(constant_term(polynomial.derivative(j)) for j in variables), constant_term(polynomial)]


def to_orthant(case: Case) -> Change | None:
    """Take linear hypotheses as the variables, if the other linear hypotheses follow from those."""
    linear = [known for known in case.inequalities if known.degree == 1]
    used = sorted({j for known in linear for j in variables_of(known.polynomial)})
    plain = all(len(known.polynomial) == 1 and known.polynomial.coefficient(0) > 0 for known in linear)
    if plain or len(used) > _MOST_VARIABLES or not _can_shift(case, used):
        return None
    rows, size = [_linear_row(known.polynomial, used) for known in linear], len(used)
    rank = fmpq_mat([row[:-1] for row in rows]).rank()
    units = [[fmpq(j == k) for j in range(size + 1)] for k in range(size + 1)]
    for chosen in islice(combinations(rows, rank), 200):
        echelon = fmpq_mat([row[:-1] for row in chosen]).rref()[0].tolist()
        if not any(echelon[-1]):
            continue
        pivots = [row.index(1) for row in echelon]
        forward = fmpq_mat([chosen[pivots.index(k)] if k in pivots else unit for k, unit in enumerate(units)])
        inverse = forward.inv()
        if all(entry >= 0 for entry in (fmpq_mat(rows) * inverse).entries()):
            return changed(case, _mapped(case, used, inverse), _mapped(case, used, forward))
    return None


def _mapped(case: Case, used: list[int], matrix: fmpq_mat) -> list[Poly]:
    values = list(case.ring.gens())
    basis = [*(values[j] for j in used), case.ring.constant(1)]
    for j, row in zip(used, matrix.tolist(), strict=False):
        values[j] = combination(row, basis)
    return values


def _affine(case: Case, frames: dict[int, tuple[fmpq, fmpq]]) -> Change | None:
    """Each variable x of `frames` becomes (x − centre) / radius."""
    frames = {j: frame for j, frame in frames.items() if frame != (0, 1)}
    if not frames or not _can_shift(case, [j for j, (centre, _) in frames.items() if centre]):
        return None
    old, new = list(case.ring.gens()), list(case.ring.gens())
    for j, (centre, radius) in frames.items():
        old[j], new[j] = old[j] * radius + centre, (new[j] - centre) / radius
    return changed(case, old, new)


def to_unit_box(case: Case) -> Change | None:
    """Move each variable that has two bounds to about [−1, 1], unless all are near that already."""
    (lower, upper), frames, needed = case.bounds, {}, False
    for j in sorted(lower.keys() & upper.keys()):
        middle, half = (lower[j][0] + upper[j][0]) / 2, (upper[j][0] - lower[j][0]) / 2
        if half > 0:
            radius = power_of_two(magnitude(half))
            frames[j] = (middle / radius * 4).round() * radius / 4, radius
            needed |= abs(middle) > half or not fmpq(1, 4) <= half <= 2
    return _affine(case, frames) if needed else None


def balanced(case: Case) -> Change | None:
    """Scale the variables so that the terms of each fact have like sizes, if they are far from that."""
    variables, rows, sizes = case.variables, [], []
    if sum(len(known.polynomial) for known in case.constraints) * len(variables) > _MOST_ENTRIES:
        return None
    for known in case.constraints:
        exponents = exponent_matrix(known.polynomial).astype(float)[:, variables]
        logs = np.array([log2(abs(int(c.p))) - log2(int(c.q)) for c in known.polynomial.coeffs()])
        rows.append(exponents - exponents.mean(axis=0))
        sizes.append(logs.mean() - logs)
    if not rows or not variables:
        return None
    powers = np.rint(np.linalg.lstsq(np.vstack(rows), np.concatenate(sizes), rcond=1e-9)[0])
    if np.abs(powers).max() < 2:
        return None
    return _affine(case, {j: (fmpq(0), power_of_two(p)) for j, p in zip(variables, powers, strict=True)})


def centred(case: Case, point: Point) -> Change | None:
    """Put the origin at `point`."""
    return _affine(case, {j: (point[j], fmpq(1)) for j in case.variables})
