"""Pseudo-distributions (§2.1, §2.2): the duals of sum-of-squares programs, as objects to query and reweight.

The moments are a solver's estimates, so nothing here is a proof. Arithmetic on them is exact, so that
reweighting by a polynomial of high degree adds no error of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np
from flint import fmpq

from sosproof.inputs.numbers import exact
from sosproof.inputs.polynomials import polynomial_in
from sosproof.inputs.tables import default_names
from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Exponents, Poly, ring, squared_norm
from sosproof.runtime.text import listed, polynomial_text
from sosproof.sos.conic import Floats
from sosproof.sos.monomials import as_polynomials, monomials
from sosproof.sos.program import Program

Functional = Callable[[Poly], fmpq]


class MomentUnavailable(InputError):
    """A pseudo-distribution was asked for a moment that is past its degree, or that its program left out."""


def _rational(value: Any) -> fmpq:
    if not isinstance(value, float | np.floating):
        return exact(value, "each moment")
    if not isfinite(value):
        raise InputError(f"each moment must be finite, but one is {value}")
    return fmpq(*float(value).as_integer_ratio())


def _by_moments(moments: dict[Exponents, fmpq], names: Sequence[str], sparse: bool, f: Poly) -> fmpq:
    total = fmpq(0)
    for exponents, coefficient in f.terms():
        moment = moments.get(tuple(map(int, exponents)))
        if moment is not None:
            total += coefficient * moment
        elif not sparse:
            monomial = polynomial_text(f.context().term(1, exponents), names)
            raise MomentUnavailable(f"this pseudo-distribution has no moment for {monomial}")
    return total


def _on_sphere(top: Functional, degree: int, f: Poly) -> fmpq:
    context, parts = f.context(), dict[int, dict[Exponents, fmpq]]()
    for exponents, coefficient in f.terms():
        parts.setdefault(int(sum(exponents)), {})[exponents] = coefficient
    norm = squared_norm(context.gens())
    lifted = (
        context.from_dict(part) * norm ** ((degree - k) // 2) for k, part in parts.items() if k % 2 == 0
    )
    return sum(map(top, lifted), fmpq(0))


def _at_points(points: list[list[fmpq]], weights: list[fmpq], f: Poly) -> fmpq:
    return sum((weight * f(*point) for point, weight in zip(points, weights, strict=True)), fmpq(0))


def _names(variables: Sequence[str] | None, count: int) -> tuple[str, ...]:
    names = tuple(default_names(count) if variables is None else variables)
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"give {count} different names for the variables, not {listed(names)}")
    return names


@dataclass(frozen=True, repr=False, eq=False)
class PseudoDistribution:
    """A functional Ẽ on the polynomials of up to `degree` in `variables`, with Ẽ 1 = 1.

    Make one with `from_moments`, `from_program` or `from_points`. A polynomial is text such as "x^2*y",
    a SymPy expression or a number. `spent` is the degree that reweighting has used up.
    """

    variables: tuple[str, ...]
    degree: int
    spent: int
    _functional: Functional
    _weight: dict[Exponents, fmpq]  # as terms, since FLINT's polynomials do not pickle

    @classmethod
    def _normalised(cls, names: tuple[str, ...], degree: int, functional: Functional) -> PseudoDistribution:
        one = ring(len(names)).constant(1)
        if not (mass := functional(one)) > 0:
            raise InputError(f"the moment of the constant 1 must be positive, not {float(mass):g}")
        return cls(names, degree, 0, functional, (one / mass).to_dict())

    @classmethod
    def from_moments(
        cls,
        moments: Mapping[Exponents, Any],
        variables: Sequence[str] | None = None,
        *,
        sparse: bool = False,
    ) -> PseudoDistribution:
        """`moments` maps exponents to values, up to a positive factor. With `sparse`, those not listed are 0.

        If all have one even degree, as in the dual of a program about forms, the pseudo-distribution is the
        one on the unit sphere that gives v and −v the same weight.
        """
        known = {tuple(map(int, exponents)): _rational(value) for exponents, value in moments.items()}
        lengths, degrees = set(map(len, known)), set(map(sum, known))
        if len(lengths) != 1 or 0 in lengths or min(map(min, known)) < 0:
            raise InputError("the keys of the moments must be tuples of exponents, all of one length")
        names, degree = _names(variables, lengths.pop()), max(degrees)
        functional: Functional = partial(_by_moments, known, names, sparse)
        if degrees == {degree} and degree % 2 == 0:
            functional = partial(_on_sphere, functional, degree)
        return cls._normalised(names, degree, functional)

    @classmethod
    def from_program(
        cls, program: Program, variables: Sequence[str] | None = None, *, identity: int = 0, **options: Any
    ) -> PseudoDistribution:
        """Solve `program`, with the `options` of `Program.solve`, and take the dual of one identity."""
        return cls.from_moments(program.solve(**options).moments[identity], variables)

    @classmethod
    def from_points(
        cls, points: Any, degree: int, weights: Any = None, variables: Sequence[str] | None = None
    ) -> PseudoDistribution:
        """A true distribution on the rows of `points`, whose moments are known up to `degree`."""
        rows = [[exact(entry, "each coordinate") for entry in row] for row in points]
        shares = [exact(entry, "each weight") for entry in ([1] * len(rows) if weights is None else weights)]
        if len(set(map(len, rows))) != 1 or not rows[0] or len(shares) != len(rows) or min(shares) < 0:
            raise InputError("give points of one length, and for each a weight that is not negative")
        if degree < 0:
            raise InputError(f"the degree must not be negative, but is {degree}")
        return cls._normalised(_names(variables, len(rows[0])), degree, partial(_at_points, rows, shares))

    def __repr__(self) -> str:
        spent = f" ({self.spent} spent on reweighting)" if self.spent else ""
        return f"<pseudo-distribution of degree {self.degree}{spent} over {listed(self.variables)}>"

    def polynomial(self, item: Any) -> Poly:
        """`item` as a FLINT polynomial, which has the usual arithmetic."""
        return polynomial_in(self.variables, item)

    def exact_expectation(self, item: Any) -> fmpq:
        f = self.polynomial(item)
        if f.total_degree() > self.degree:
            raise MomentUnavailable(f"this needs degree {f.total_degree()}, and there is only {self!r}")
        return self._functional(f * f.context().from_dict(self._weight))

    def expectation(self, item: Any) -> float:
        return float(self.exact_expectation(item))

    def reweighted(self, *roots: Any) -> PseudoDistribution:
        """By q = Σ root², so that Ẽ'f = Ẽ[q·f] / Ẽq. The degree of q is spent."""
        context = ring(len(self.variables))
        weight = sum((self.polynomial(root) ** 2 for root in roots), context.constant(0))
        if not (mass := self.exact_expectation(weight)) > 0:
            raise InputError(f"the weight must have a positive pseudo-expectation, not {float(mass):g}")
        cost, terms = int(weight.total_degree()), (context.from_dict(self._weight) * weight / mass).to_dict()
        return replace(self, degree=self.degree - cost, spent=self.spent + cost, _weight=terms)

    def _products(self, basis: list[Poly]) -> Floats:
        matrix = np.zeros((len(basis), len(basis)))
        for i, j in zip(*np.triu_indices(len(basis)), strict=True):
            matrix[i, j] = matrix[j, i] = self.expectation(basis[i] * basis[j])
        return matrix

    def _chosen(self, among: Sequence[str] | None) -> list[Poly]:
        return list(ring(len(self.variables)).gens() if among is None else map(self.polynomial, among))

    def mean(self, among: Sequence[str] | None = None) -> Floats:
        """Ẽ v, where v holds all the variables or those `among`."""
        return np.array([self.expectation(variable) for variable in self._chosen(among)])

    def second_moments(self, among: Sequence[str] | None = None) -> Floats:
        """Ẽ vvᵀ."""
        return self._products(self._chosen(among))

    def covariance(self, among: Sequence[str] | None = None) -> Floats:
        return self._products([v - self.exact_expectation(v) for v in self._chosen(among)])

    def moment_matrix(self, half: int | None = None) -> Floats:
        """Ẽ bbᵀ for the monomials b of degree up to `half`, by degree. It is positive semidefinite."""
        count, half = len(self.variables), self.degree // 2 if half is None else half
        return self._products(as_polynomials(monomials(count, range(half + 1)), ring(count)))

    def gaussian_rounding(
        self, size: int = 1, seed: int = 0, *, among: Sequence[str] | None = None, symmetric: bool = False
    ) -> Floats:
        """Rows from the Gaussian with the same first two moments, or if `symmetric` from N(0, Ẽ vvᵀ)."""
        spread = self.second_moments(among) if symmetric else self.covariance(among)
        return gaussian_rows(spread, size, np.random.default_rng(seed)) + (
            0 if symmetric else self.mean(among)
        )


def gaussian_rows(covariance: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Draws with mean 0. A solver's slightly negative eigenvalues count as 0."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(rng.standard_normal((size, len(values))) * np.sqrt(np.maximum(values, 0)) @ vectors.T)
