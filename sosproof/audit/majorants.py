"""The norms of the identity that a majorant stands for, without unfolding its n multipliers.

Powers of ⟨y,v⟩ share no monomial, so each norm is linear in the numbers N_a(y) = ‖⟨y,v⟩^a‖².
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, lcm

import numpy as np
from flint import fmpq

from sosproof.audit.bits import EQUATIONS, FREE, SPHERE, TIMES
from sosproof.audit.norms import Norm, largest, squared_norm, sums_of
from sosproof.kernel import polynomial
from sosproof.kernel.limits import Budget
from sosproof.kernel.majorant import Group, Majorant
from sosproof.kernel.points import Integers
from sosproof.kernel.polynomial import Poly
from sosproof.kernel.power_sums import power_sum
from sosproof.kernel.refutation import Identity
from sosproof.runtime.squares import Weighted, sphere_multiplier, stored_squares

_CHUNK = 2**14


def power_norms(points: Integers, highest: int) -> Integers:
    """N_a for each a up to `highest` (a row) and each point (a column), in the points' own arithmetic."""
    squares = (points * points).T
    norms = [squares[0] ** a for a in range(highest + 1)]
    for column in squares[1:]:
        for a in range(highest, 0, -1):
            tail = norms[0] * column
            for k in range(1, a):
                tail = (tail + norms[k] * comb(a, k) ** 2) * column
            norms[a] = norms[a] + tail
    return np.array(norms)


@dataclass(frozen=True)
class _Figures:
    """A group's norms, each as its coefficients on N_0, N_1, ..., and the multiplier h that joins r."""

    coefficients: list[list[fmpq]]  # of σ_0's share, σ_i, q_i, r's terms in w_i, and h
    degrees: list[int]
    h: Poly


def _figures(group: Group, width: int, d: int, length: int) -> _Figures:
    unit = group.unit**2

    def on_norms(squares: Weighted) -> list[fmpq]:
        found = [fmpq(0)] * (length + 1)
        for weight, q in squares:
            for (a,), c in q.terms():
                found[a] += weight * c * c
        return [c / unit**a if c else c for a, c in enumerate(found)]

    def whole(*polynomials: Poly) -> list[fmpq]:
        return on_norms([(fmpq(1), q) for q in polynomials])

    values = [s.value for s in group.s]
    s0, s1, s2, s3 = (on_norms(stored_squares(s)) for s in group.s)
    # (1 − w) doubles a norm, and Lagrange's squares turn N_a into R·d·N_a − N_(a+1).
    lagrange = [(c * group.radius * d - below) / unit for c, below in zip(s3, [0, *s3], strict=False)]
    free = [a + 2 * (b + c) for a, b, c in zip(s0, s2, lagrange, strict=True)]
    h, q = values[3] * group.radius / unit, values[0] + group.p
    on_w = 2 * h - values[1] * width / unit
    degrees = [int(p.total_degree()) if p else -4 for p in (*values, q, on_w)]
    return _Figures(
        [free, [c / unit for c in s1], whole(q), whole(on_w, h), whole(h)],
        [
            max(degrees[0] + 2, degrees[2] + 2, degrees[3] + 4),
            degrees[1],
            degrees[4],
            max(degrees[5] + 1, degrees[3] + 2),
        ],
        h,
    )


def _values(coefficients: list[list[fmpq]], norms: Integers) -> tuple[Integers, int]:
    """The figures of each point, over a common denominator."""
    if norms.dtype != object:
        return np.array([list(map(float, row)) for row in coefficients]) @ norms, 1
    common = lcm(*(int(c.q) for row in coefficients for c in row))
    return np.array(
        [[int((c * common).p) for c in row] for row in coefficients], dtype=object
    ) @ norms, common


def _rational(value: float | int, denominator: int) -> fmpq:
    return fmpq(*value.as_integer_ratio()) / denominator


def _summed(record: Majorant, points: Integers, polynomials: Sequence[Poly]) -> Poly:
    """Σ_i h(⟨y_i,v⟩/unit), where each point has the h and the unit of its group."""
    total, budget = polynomial.ring(points.shape[1]).constant(0), Budget(10**6)
    for power in sorted({int(a) for h in polynomials for (a,) in h.monoms()}):
        shares = [
            h[(power,)] / group.unit**power for h, group in zip(polynomials, record.groups, strict=True)
        ]
        common = polynomial.common_denominator(shares, budget)
        weights = [int((share * common).p) for share in shares]
        total += power_sum(points, record.membership, weights, power, budget) / common
    return total


def majorant_norms(record: Majorant, main: Identity, exactly: bool) -> tuple[dict[str, Norm], int]:
    """Each family's norm before any scaling, and the point whose σ_i is the largest.

    Unless `exactly`, the figures come from doubles, and that of r is only an upper estimate.
    """
    points, d = record.points.numerators, record.points.dimension
    length = max(int(s.value.total_degree()) for group in record.groups for s in group.s) + 2
    figures = [_figures(group, record.width, d, length) for group in record.groups]
    highest = max(a for f in figures for row in f.coefficients for a, c in enumerate(row) if c)
    sums, tops, fullest = [fmpq(0)] * 5, [fmpq(0)] * 5, 0
    order = np.argsort(record.membership, kind="stable")
    for start in range(0, len(order), _CHUNK):
        rows = order[start : start + _CHUNK]
        norms = power_norms(points[rows].astype(object if exactly else float), highest)
        groups, starts = np.unique(record.membership[rows], return_index=True)
        for g, first, part in zip(groups, starts, np.split(norms, starts[1:], axis=1), strict=True):
            values, common = _values([row[: highest + 1] for row in figures[g].coefficients], part)
            most = [_rational(value, common) for value in values.max(axis=1).tolist()]
            fullest = int(rows[first + values[1].argmax()]) if most[1] > tops[1] else fullest
            sums = [a + _rational(b, common) for a, b in zip(sums, values.sum(axis=1).tolist(), strict=True)]
            tops = list(map(max, tops, most, strict=True))
    used = [figures[g].degrees for g in np.flatnonzero(np.bincount(record.membership))]
    degrees = [max(0, *column) for column in zip(*used, strict=True)]
    free, r = sums_of(main)[()], sphere_multiplier(record.sums, record.bound)
    if exactly:
        r -= _summed(record, points, [f.h for f in figures])
    of_v = squared_norm(r) if exactly else 2 * (squared_norm(r) + len(points) * sums[4])
    return {
        FREE: Norm(max(free.degree, degrees[0]), free.squared + sums[0]),
        TIMES: Norm(degrees[1], tops[1]),
        EQUATIONS: Norm(degrees[2], tops[2]),
        SPHERE: largest([Norm(degrees[3], of_v + sums[3]), Norm(int(r.total_degree()), fmpq(0))]),
    }, fullest
