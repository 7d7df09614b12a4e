"""Box polynomials: sums of squares that are at least 1 on a slab, each with the proof that it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from flint import fmpq, fmpq_poly, fmpz_poly
from scipy.optimize import minimize

from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Poly, ring
from sosproof.runtime.encoding import Json
from sosproof.sos import steps
from sosproof.sos.conic import Floats
from sosproof.sos.orthogonal import X, expectation, gaussian_moments, orthogonal_polynomials
from sosproof.theory.bounds import from_float

type Univariate = Any  # flint.fmpq_poly

_HALVINGS = 14
_GRID = 64


def as_polynomial(univariate: Univariate) -> Poly:
    return ring(1).from_dict({(k,): c for k, c in enumerate(univariate.coeffs()) if c != 0})


def _bernstein(polynomial: Univariate, low: fmpq, high: fmpq) -> list[fmpq]:
    """Its coefficients on C(m, k)·s^k·(1 − s)^(m − k), for s from 0 at `low` to 1 at `high`."""
    m = polynomial.degree()
    reflected = fmpq_poly(polynomial(low + (high - low) * X).coeffs()[::-1])(X + 1)
    return [reflected[m - k] / comb(m, k) for k in range(m + 1)]


def _floor(polynomial: Univariate, low: fmpq, high: fmpq, seen: fmpq, depth: int = 0) -> fmpq:
    """A lower bound on the interval, which is the least value if that is at an end."""
    coefficients = _bernstein(polynomial, low, high)
    seen, least = min(seen, coefficients[0], coefficients[-1]), min(coefficients)
    if least >= seen or depth == _HALVINGS or (depth > 3 and least >= seen * fmpq(2**20 - 1, 2**20)):
        return least
    middle = (low + high) / 2
    return min(_floor(polynomial, *ends, seen, depth + 1) for ends in ((low, middle), (middle, high)))


@dataclass(frozen=True)
class Box:
    """weight · Σ root² is at least 1 from `low` to `high`."""

    weight: fmpq
    roots: list[Univariate]
    low: fmpq
    high: fmpq

    @property
    def polynomial(self) -> Univariate:
        return self.weight * sum(root * root for root in self.roots)

    def nonnegative(self, goal: int) -> Json:
        """Refutes −P > 0, which is fact number `goal`."""
        return steps.identity(
            [goal], [([], steps.squares((self.weight, as_polynomial(r)) for r in self.roots))]
        )

    def covering(self) -> Json:
        """Refutes z − low ≥ 0, high − z ≥ 0 and 1 − P > 0."""
        return self._piece(self.low, self.high, (0, 1), 3)

    def _piece(self, low: fmpq, high: fmpq, edges: tuple[int, int], known: int) -> Json:
        coefficients = _bernstein(self.polynomial, low, high)
        if min(coefficients) < 1:
            middle = (low + high) / 2
            upper = self._piece(middle, high, (known, edges[1]), known + 1)
            lower = self._piece(low, middle, (edges[0], known), known + 1)
            return steps.cases(as_polynomial(X - middle), upper, lower)
        m = len(coefficients) - 1
        terms = [
            (
                (c - 1) * comb(m, k) / (high - low) ** m,
                as_polynomial((X - low) ** (k // 2) * (high - X) ** ((m - k) // 2)),
            )
            for k, c in enumerate(coefficients)
        ]
        return steps.identity([2], [([], steps.squares(terms[::2])), (edges, steps.squares(terms[1::2]))])


def normalised(roots: list[Univariate], low: fmpq, high: fmpq) -> Box | None:
    """Σ root², scaled to reach 1 on the slab. None if it vanishes there."""
    total = sum(root * root for root in roots)
    least = _floor(total, low, high, min(total(low), total(high))) if total != 0 else 0
    return Box(1 / least, roots, low, high) if least > 0 else None


def chebyshev_box(delta: fmpq, shift: fmpq, degree: int, reach: fmpq | None = None) -> Box:
    """Definition 2.25, squared, and 1 at the slab's edge. It is small within `reach` (L) of the shift."""
    if degree % 4:
        raise InputError(f"the degree of the Chebyshev box must be a multiple of 4, not {degree}")
    reach = max(1 / delta, fmpq(1)) + abs(shift) if reach is None else reach
    inner = 1 + max(delta**2, (delta / reach) ** 2) - ((X - shift) / reach) ** 2
    root = fmpq_poly(fmpz_poly.chebyshev_t(degree // 4))(inner)
    return Box(1 / root(shift + delta) ** 2, [root], shift - delta, shift + delta)


def _orthonormal(pool: Sequence[Sequence[fmpq]], degree: int) -> list[Univariate]:
    """Even and odd polynomials that are near orthonormal for the pool. Some Gaussian keeps them finite."""
    gaussian, share = gaussian_moments(degree), fmpq(1, 2**20)
    mixed = [0 * g if k % 2 else (1 - share) * pool[0][k] + share * g for k, g in enumerate(gaussian)]
    family = []
    for polynomial, norm in orthogonal_polynomials(gaussian if pool[0] == gaussian else mixed):
        scaled = polynomial / fmpq(2) ** ((norm.p.bit_length() - norm.q.bit_length()) // 2)
        bits = 64 + (degree // 2 + 1) * degree.bit_length()
        family.append(fmpq_poly([(c * 2**bits).floor() for c in scaled.coeffs()], 2**bits))
    return family


def _least_roots(grams: Floats, values: Floats, used: Any) -> tuple[Floats, float]:
    """Two rows of coefficients, with Σ (row·value)² ≥ 1 for each value, and the least max Σ row·gram·row.

    Every univariate sum of squares is a sum of two, so nothing is lost. `used` masks the free entries.
    """

    def rows(x: Floats) -> Floats:
        full = np.zeros(used.shape)
        full[used] = x[1:]
        return full

    def margins(x: Floats) -> Floats:
        q = rows(x)
        return np.concatenate(
            [x[0] - np.sum(q @ grams * q, axis=(1, 2)), np.sum((values @ q.T) ** 2, axis=1) - 1]
        )

    def slopes(x: Floats) -> Floats:
        q = rows(x)
        parts = np.concatenate([-2 * q @ grams, 2 * (values @ q.T)[:, :, None] * values[:, None, :]])
        return np.column_stack([np.arange(len(parts)) < len(grams), parts[:, used]])

    # The best single square through the edges and the middle, nudged so that the second square can grow.
    inverse = np.linalg.inv(grams.mean(axis=0) + 1e-9 * np.eye(values.shape[1]))
    first = inverse @ values.mean(axis=0)
    first /= max(np.min(np.abs(values @ first)), 0.1 * np.max(np.abs(values @ first)))
    start = np.stack([first, 0.01 * np.abs(first).max() * np.cos(np.arange(len(first)))])[used]
    start = np.concatenate([[0.0], start])
    start[0] = -margins(start)[: len(grams)].min()
    first_entry = np.eye(1, len(start))[0]
    found = minimize(
        lambda x: (x[0], first_entry),
        start,
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": margins, "jac": slopes},
        options={"maxiter": 500, "ftol": 1e-13},
    )
    return np.nan_to_num(rows(found.x)), float(found.x[0])


def optimal_box(delta: fmpq, shift: fmpq, degree: int, pool: Sequence[Sequence[fmpq]]) -> tuple[Box, float]:
    """The box whose greatest mean over the pool's lists of moments is least, and an estimate of that mean."""
    low, high, basis = shift - delta, shift + delta, _orthonormal(pool, degree)
    products = [[p * q for q in basis[: i + 1]] for i, p in enumerate(basis)]
    grams = np.zeros((len(pool), len(basis), len(basis)))
    for gram, moments in zip(grams, pool, strict=True):
        gram[np.tril_indices(len(basis))] = [float(expectation(p, moments)) for row in products for p in row]
    spectra, vectors = np.linalg.eigh(grams)  # a solver's moments may be just outside the cone
    grams = (vectors * np.maximum(spectra, 1e-12)[:, None, :]) @ vectors.transpose(0, 2, 1)

    # Without a shift the best box is even: the square of an even polynomial plus that of an odd one.
    angles = np.linspace(0, np.pi if shift else np.pi / 2, _GRID)
    grid = [shift + delta * from_float(round(c * 2**20) / 2**20) for c in np.cos(angles)]
    values = np.array([[float(p(z)) for p in basis] for z in grid])
    parity = np.arange(len(basis)) % 2
    rows, estimate = _least_roots(grams, values, np.stack([parity == 0, parity == 1]) | bool(shift))
    _, sizes, turned = np.linalg.svd(rows, full_matrices=False)
    rows = turned * sizes[:, None] if shift else rows
    kept = rows[np.abs(rows).max(axis=1) > 1e-5 * np.abs(rows).max()] / max(np.abs(rows).max(), 1e-300)
    roots = [sum(round(c * 2**36) * p for c, p in zip(row, basis, strict=True)) for row in kept.tolist()]
    box = normalised(roots, low, high)
    if box is None or max(expectation(box.polynomial, moments) for moments in pool) >= 1:
        return Box(fmpq(1), [fmpq_poly([1])], low, high), 1.0
    return box, estimate
