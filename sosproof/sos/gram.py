"""From an exact positive definite Gram matrix to stored squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd, lcm
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.runtime.encoding import Json, integers_json, monomial_json, polynomial_json
from sosproof.sos import steps
from sosproof.sos.conic import Floats

_ELIMINATION_BITS = 400  # the side times the entries' length, about what exact elimination grows them to


def power_of_two(exponent: float) -> fmpq:
    return fmpq(2) ** int(exponent)


def magnitude(number: Any) -> int:
    """About log₂ of a nonzero rational's size, however far it is beyond the range of doubles."""
    return int(number.p.bit_length()) - int(number.q.bit_length())


def content(numbers: Sequence[fmpq]) -> fmpq:
    """The largest rational of which all are integer multiples, or 1 if all are 0."""
    return fmpq(gcd(*(int(c.p) for c in numbers)) or 1, lcm(*(int(c.q) for c in numbers)))


def combination(row: Sequence[Any], basis: Sequence[Poly]) -> Poly:
    return sum((element * c for c, element in zip(row, basis, strict=False) if c), 0 * basis[0])


@dataclass(frozen=True)
class SquareSum:
    """Σ weight · (row · basis)², plus `dominant`, a diagonally dominant form on the basis, if any."""

    basis: list[Poly]
    weights: list[fmpq]
    rows: list[list[Any]]
    dominant: list[list[fmpq]] = field(default_factory=list)
    as_written: bool = False  # to be stored with these very numbers

    def terms(self) -> list[tuple[fmpq, Poly]]:
        """Weights and the polynomials that they square, without the dominant part."""
        return [(w, combination(row, self.basis)) for w, row in zip(self.weights, self.rows, strict=True)]

    def value(self) -> Poly:
        parts = [w * q * q for w, q in self.terms()]
        parts += [b * combination(row, self.basis) for b, row in zip(self.basis, self.dominant, strict=False)]
        return sum(parts, 0 * self.basis[0])

    def gram_on(self, places: Mapping[Exponents, int]) -> fmpq_mat:
        """The Gram matrix on the monomials of `places`."""
        side, expansion = len(self.basis), fmpq_mat(len(self.basis), len(places))
        for i, element in enumerate(self.basis):
            for monomial, coefficient in element.terms():
                expansion[i, places[monomial]] = coefficient
        rows = [[*row, *[0] * (side - len(row))] for row in self.rows]
        weighted = [[weight * entry for entry in row] for weight, row in zip(self.weights, rows, strict=True)]
        gram = fmpq_mat(rows).transpose() * fmpq_mat(weighted)
        return expansion.transpose() * (gram + fmpq_mat(self.dominant) if self.dominant else gram) * expansion

    def to_json(self) -> Json:
        if not self.dominant and not self.as_written:
            return steps.squares(self.terms())
        stored: Json = {
            "basis": [
                monomial_json(b.monomial(0)) if b.coeffs() == [1] else polynomial_json(b) for b in self.basis
            ],
            "weights": [str(weight) for weight in self.weights],
            "rows": [integers_json(row) for row in self.rows],
        }
        if self.dominant:
            unit = content([entry for row in self.dominant for entry in row])
            lower = [[(entry / unit).p for entry in row[: i + 1]] for i, row in enumerate(self.dominant)]
            stored["dominant"] = {"weight": str(unit), "rows": [integers_json(row) for row in lower]}
        return stored


def by_elimination(basis: list[Poly], gram: fmpq_mat) -> SquareSum | None:
    """Exact LDLᵀ, which also takes a singular matrix. None if the matrix is not positive semidefinite."""
    rows, weights, squared = gram.tolist(), [], []
    for k, row in enumerate(rows):
        if row[k] < 0 or (row[k] == 0 and any(row[k:])):
            return None
        if row[k] > 0:
            weights.append(row[k])
            squared.append([0] * k + [entry / row[k] for entry in row[k:]])
            for i in range(k + 1, len(rows)):
                if ratio := squared[-1][i]:
                    rows[i][i:] = [a - ratio * b for a, b in zip(rows[i][i:], row[i:], strict=True)]
    return SquareSum(basis, weights, squared)


def _by_rounded_factor(basis: list[Poly], gram: fmpq_mat) -> SquareSum | None:
    side = len(basis)
    if any(gram[i, i] <= 0 for i in range(side)):
        return None
    sizes = [magnitude(gram[i, i]) // 2 for i in range(side)]
    scales = [power_of_two(size - min(sizes)) for size in sizes]
    unit = power_of_two(2 * min(sizes))
    level = fmpq_mat(
        side, side, [gram[i, j] / (scales[i] * scales[j] * unit) for i, j in np.ndindex(side, side)]
    )
    floats: Floats = np.array([float(entry) for entry in level.entries()]).reshape(side, side)
    least = np.linalg.eigvalsh(floats)[0]
    if not least > 1e-14:
        return None
    factor = np.linalg.cholesky((floats - 0.9 * least * np.eye(side))[::-1, ::-1]).T[::-1, ::-1]
    for shift in range(max(int(-np.log2(least)), 0), 60):
        rounded = np.rint(np.ldexp(factor, shift))
        left = floats - np.ldexp(rounded.T @ rounded, -2 * shift)
        if np.all(1.99 * left.diagonal() > np.abs(left).sum(axis=1)):
            rows = rounded.astype(np.int64).tolist()
            exact, weight = fmpz_mat(rows), power_of_two(-2 * shift)
            rest = ((level - fmpq_mat(exact.transpose() * exact) * weight) * unit).tolist()
            if all(2 * row[i] >= sum(map(abs, row)) for i, row in enumerate(rest)):
                scaled = [element * scale for element, scale in zip(basis, scales, strict=True)]
                return SquareSum(
                    scaled, [weight * unit] * side, [r[: k + 1] for k, r in enumerate(rows)], rest
                )
    return None


def as_squares(basis: list[Poly], gram: fmpq_mat) -> SquareSum | None:
    """bᵀ · gram · b as squares, or None if it is not positive semidefinite."""
    side, entries = len(basis), gram.entries()
    unit = content(entries)
    growth = max((entry / unit).height_bits() for entry in entries) * sum(map(bool, entries)) // side
    if side > 3 and growth > _ELIMINATION_BITS and (found := _by_rounded_factor(basis, gram)):
        return found
    return by_elimination(basis, gram) if side**3 * growth < 2e9 else None
