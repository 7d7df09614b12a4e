"""Polynomials in floating point, at many points at once, and local minimisation under constraints."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sosproof.kernel.polynomial import Poly
from sosproof.prover.cases import leveller
from sosproof.sos.conic import Floats, Indices
from sosproof.sos.monomials import exponent_matrix

_LENGTHS = np.array([1, 0.4, 0.1, 0.01, 1e-4])


class _Terms(NamedTuple):
    """Term k adds coefficients[k] · Π x[variables[k]] ** powers[k] to output rows[k]."""

    rows: Indices
    coefficients: Floats
    variables: Indices
    powers: Indices

    def derivatives(self, size: int) -> _Terms:
        term, slot = np.nonzero(self.powers)
        powers = self.powers[term]
        powers[np.arange(len(term)), slot] -= 1
        rows = self.rows[term] * size + self.variables[term, slot]
        return _Terms(rows, self.coefficients[term] * self.powers[term, slot], self.variables[term], powers)


class _Map:
    """Evaluates terms, each distinct monomial once."""

    def __init__(self, terms: _Terms, outputs: int, size: int) -> None:
        hashes = np.random.default_rng(0).integers(1, 2**50, size)[terms.variables] * terms.powers
        _, first, columns = np.unique(hashes.sum(axis=1), return_index=True, return_inverse=True)
        self._top = int(terms.powers.max(initial=0)) + 1
        self._places = (terms.powers * size + terms.variables)[first].T
        self.matrix = sparse.csr_matrix((terms.coefficients, (terms.rows, columns)), (outputs, len(first)))

    def monomials(self, points: Floats) -> Floats:
        table = np.ones((self._top, *points.T.shape))
        for power in range(1, self._top):
            table[power] = table[power - 1] * points.T
        rows = table.reshape(-1, len(points))
        values = rows[self._places[0]]
        for places in self._places[1:]:
            values *= rows[places]
        return np.asarray(values)

    def __call__(self, points: Floats) -> Floats:
        return (self.matrix @ self.monomials(points)).T  # type: ignore[no-any-return]


class Landscape:
    """Polynomials in `variables`, each multiplied by one of `units` so that its coefficients are near 1."""

    def __init__(self, polynomials: Sequence[Poly], variables: Sequence[int]) -> None:
        self.count, self.size = len(polynomials), len(variables)
        self.units = [leveller(polynomial) for polynomial in polynomials]
        exponents = np.vstack([exponent_matrix(polynomial) for polynomial in polynomials])[:, variables]
        slots = max(int(np.count_nonzero(exponents, axis=1).max(initial=0)), 1)
        used = np.argsort(exponents == 0, axis=1, kind="stable")[:, :slots]
        coefficients = [
            float(c) for p, u in zip(polynomials, self.units, strict=True) for c in (p * u).coeffs()
        ]
        rows = np.repeat(np.arange(self.count), [len(polynomial) for polynomial in polynomials])
        powers = np.take_along_axis(exponents, used, axis=1).astype(np.intp)
        self._terms = _Terms(rows, np.array(coefficients), used, powers)
        self.values = _Map(self._terms, self.count, self.size)
        self.terms = len(rows)

    def noise(self, points: Floats) -> Floats:
        """How far rounding can have moved each value."""
        return 1e-14 * (abs(self.values.matrix) @ np.abs(self.values.monomials(points))).T  # type: ignore[no-any-return]

    @cached_property
    def _gradients(self) -> _Map:
        return _Map(self._terms.derivatives(self.size), self.count * self.size, self.size)

    @cached_property
    def _hessians(self) -> tuple[_Map, Indices, Any]:
        terms, area = self._terms.derivatives(self.size).derivatives(self.size), self.size**2
        entries, rows = np.unique(terms.rows, return_inverse=True)
        ones, columns = np.ones(len(entries)), np.arange(len(entries))
        scatter = sparse.csr_matrix((ones, (entries % area, columns)), (area, len(entries)))
        return _Map(terms._replace(rows=rows), len(entries), self.size), entries // area, scatter

    def jacobians(self, points: Floats) -> Floats:
        return self._gradients(points).reshape(len(points), self.count, self.size)

    def curvature(self, points: Floats, weights: Floats) -> Floats:
        """The Hessian of Σ weight · polynomial at each point."""
        entries, owners, scatter = self._hessians
        flat: Floats = scatter @ (entries(points) * weights[:, owners]).T
        return flat.T.reshape(len(points), self.size, self.size)


class Descent:
    """An augmented Lagrangian method with Newton steps.

    Polynomial 0 over polynomial 1 is minimised. The others are to be 0 where `equations` says so, else ≥ 0.
    The method sees the objective through arcsinh, so that no unbounded one outruns the penalty.
    """

    def __init__(self, landscape: Landscape, equations: Sequence[bool], points: Floats) -> None:
        self._landscape, self._equations, self.points = landscape, np.array(equations, bool), points.copy()
        self._multipliers = np.zeros((len(points), len(equations)))
        self._penalty = 10.0 ** (1 + np.arange(len(points)) % 3)[:, None]

    def _forces(self, values: Floats) -> Floats:
        pulled = self._multipliers - self._penalty * values[..., 2:]
        return np.where(self._equations, pulled, np.maximum(pulled, 0))

    def _merit(self, values: Floats) -> Floats:
        penalty = ((self._forces(values) ** 2 - self._multipliers**2) / (2 * self._penalty)).sum(axis=-1)
        return np.nan_to_num(np.arcsinh(values[..., 0] / values[..., 1]) + penalty, nan=np.inf)

    def _step(self) -> float:
        landscape, points = self._landscape, self.points
        values, jacobians = landscape.values(points), landscape.jacobians(points)
        forces, objective = self._forces(values), values[:, :1] / values[:, 1:2]
        slope = 1 / (np.hypot(1, objective) * values[:, 1:2])
        weights = np.hstack([slope, -slope * objective, -forces])
        gradient = (weights[:, None, :] @ jacobians)[:, 0]
        active = jacobians[:, 2:] * (self._equations | (forces > 0))[:, :, None]
        hessian = landscape.curvature(points, weights) + self._penalty[:, :, None] * (active.mT @ active)
        cross = (weights[:, None, :2] @ jacobians[:, :2]).mT * jacobians[:, 1:2] / values[:, 1:2, None]
        sizes, axes = np.linalg.eigh(np.nan_to_num(hessian - cross - cross.mT, posinf=0, neginf=0))
        sizes = np.abs(sizes) + 1e-15 * np.abs(sizes).max(axis=1, keepdims=True) + 1e-30
        reach = 1 + np.abs(points).max(axis=1, keepdims=True)
        along = np.clip((gradient[:, None, :] @ axes)[:, 0] / sizes, -reach, reach)
        move = np.nan_to_num(-(axes @ along[:, :, None])[:, :, 0])
        trials = points + _LENGTHS[:, None, None] * move
        merits = self._merit(landscape.values(trials.reshape(-1, landscape.size)).reshape(5, len(points), -1))
        now = self._merit(values)
        merits[0] -= 1e-15 * (1 + np.abs(now))  # near a minimum the values are too coarse to judge a step
        best = merits.argmin(axis=0), np.arange(len(points))
        self.points = np.where((merits[best] <= now)[:, None], trials[best], points)
        return float((np.abs(self.points - points) / reach).max())

    def run(self, rounds: int, steps: int) -> None:
        with np.errstate(all="ignore"):
            for _ in range(rounds):
                moved = [self._step()]
                while len(moved) < steps and moved[-1] > 1e-11:
                    moved.append(self._step())
                self._multipliers = np.nan_to_num(self._forces(self._landscape.values(self.points)))
                self._penalty = np.minimum(self._penalty * 4, 1e7)

    def ranked(self) -> list[tuple[float, Floats]]:
        """The distinct points that nearly meet the constraints, each after its value, the best first."""
        with np.errstate(all="ignore"):
            values = self._landscape.values(self.points)
            misses = np.where(self._equations, np.abs(values[:, 2:]), -values[:, 2:]).max(axis=1, initial=0)
            objective = values[:, 0] / values[:, 1]
        found: list[tuple[float, Floats]] = []
        for k in np.argsort(objective):
            point = self.points[k]
            if misses[k] < 1e-4 and np.isfinite(objective[k]):
                reach = 1e-4 * (1 + np.abs(point).max())
                found += [(float(objective[k]), point)] * all(
                    np.abs(point - p).max() > reach for _, p in found
                )
        return found
