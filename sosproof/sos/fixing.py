"""Reweightings that fix a scalar (Lemma 5.3) or the heavy coordinates of a vector (Algorithm 5.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

import numpy as np
from flint import fmpq
from scipy.linalg import eigvalsh_tridiagonal

from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Poly
from sosproof.sos.conic import Floats
from sosproof.sos.orthogonal import X, expectation, orthogonal_polynomials
from sosproof.sos.pseudo import MomentUnavailable, PseudoDistribution

_BITS = 256


@dataclass(frozen=True)
class FixedScalar:
    """Under `distribution`, Ẽz is `value` and Ẽ(z − value)^2t is (`spread`·value)^2t."""

    distribution: PseudoDistribution
    value: float
    spread: float
    fixed: bool
    report: str


@dataclass(frozen=True)
class FixedCoordinates:
    """What became of the residual v − `centre`: it is "dense" or "small", or the degree is "exhausted"."""

    outcome: Literal["dense", "small", "exhausted"]
    distribution: PseudoDistribution
    centre: Floats
    report: str


def _rounded(polynomial: Any) -> Any:
    largest = max(map(abs, polynomial.coeffs()))
    return type(polynomial)([(c / largest * 2**_BITS).floor() for c in polynomial.coeffs()])


def _kernels(moments: list[fmpq], highest: int) -> Iterator[Any]:
    """For each degree, the polynomial q whose square moves the mean furthest from 0, to a Gauss node."""
    family: list[tuple[Any, fmpq]] = []
    centres, links = [], []
    for p, norm in orthogonal_polynomials(moments):
        if norm <= 0 or p.degree() > highest:
            return
        centres.append(float(expectation(X * p * p, moments) / norm))
        links += [sqrt(float(norm / before)) for _, before in family[-1:]]
        family.append((p, norm))
        nodes = eigvalsh_tridiagonal(np.array(centres), np.array(links))
        node = fmpq(*float(nodes[-1 if nodes[-1] >= -nodes[0] * (1 - 1e-9) else 0]).as_integer_ratio())
        yield _rounded(sum(q * (q(node) / size) for q, size in family))


def fix_scalar(
    distribution: PseudoDistribution, scalar: Any, epsilon: float = 0.1, t: int = 1, *, keep: int = 0
) -> FixedScalar:
    """Lemma 5.3: reweight so that Ẽ(z − m)^2t ≤ (ε·m)^2t, with m = Ẽz about as large as √Ẽz² was.

    It spends the least degree that does so, and leaves at least `keep`. If that is too little, `fixed` is
    false and the result is the nearest that it came.
    """
    z = distribution.polynomial(scalar)
    if not 0 < epsilon < 1 or t < 1 or z.is_constant():
        raise InputError("fixing needs 0 < epsilon < 1, t of at least 1, and a scalar that is not constant")
    unit = int(z.total_degree())
    highest = (distribution.degree - max(keep, 2 * t * unit)) // (2 * unit)
    if highest < 0:
        raise MomentUnavailable(
            f"this needs degree {max(keep, 2 * t * unit)}, and there is only {distribution!r}"
        )
    moments = [distribution.exact_expectation(z**k) for k in range(2 * (highest + t) + 1)]
    tried = []
    for root in _kernels(moments, highest):
        weight = root * root / expectation(root * root, moments)
        mean = expectation(weight * X, moments)
        deviation = abs(expectation(weight * (X - mean) ** (2 * t), moments))
        spread = float(min(deviation / mean ** (2 * t), fmpq(10**300))) ** (0.5 / t) if mean else np.inf
        tried.append((spread, float(mean), root))
        if spread <= epsilon:
            break
    spread, value, root = min(tried, key=lambda attempt: attempt[0])
    result = distribution.reweighted(sum(c * z**k for k, c in enumerate(root.coeffs())))
    spent = f"degree {result.spent - distribution.spent} was spent and {result.degree} is left"
    if spread <= epsilon:
        return FixedScalar(result, value, spread, True, f"Fixed at {value:.6g}; {spent}.")
    cause = "The degree ran out" if moments[2] else "The scalar is 0"
    report = f"{cause}: the relative spread is {spread:.3g}, above {epsilon:g}; {spent}."
    return FixedScalar(result, value, spread, False, report)


def fix_coordinates(
    distribution: PseudoDistribution,
    delta: float,
    eta: float,
    *,
    k: int = 1,
    z: int | None = None,
    epsilon: float = 0.1,
    among: Sequence[str] | None = None,
) -> FixedCoordinates:
    """Algorithm 5.2: fix coordinates of v, into a centre u, until r = v − u is small or dense.

    Small is Ẽ‖r‖^2y ≤ η for all y ≤ k. Dense is Ẽ Σ r_i^2z ≤ (2δ)^2z·Ẽ‖r‖^2z, where 4^z is at least d.
    """
    residual: list[Poly] = [distribution.polynomial(name) for name in among or distribution.variables]
    least = ((len(residual) - 1).bit_length() + 1) // 2
    z = max(least, 2) if z is None else z
    if not (0 < delta < 1 and 0 < eta < 1 and k >= 1):
        raise InputError(
            f"delta and eta must be between 0 and 1 and k at least 1, not {delta}, {eta} and {k}"
        )
    if z < max(least, 1):
        raise InputError(f"z must be at least {max(least, 1)}, so that 4^z reaches the dimension, not {z}")
    centre, needed = np.zeros(len(residual)), 2 * max(z, k)

    def ended(outcome: Literal["dense", "small", "exhausted"], text: str) -> FixedCoordinates:
        fixed = f"{np.count_nonzero(centre)} of {len(centre)} coordinates were fixed"
        spent = f"degree {distribution.spent} is spent and {distribution.degree} is left"
        return FixedCoordinates(outcome, distribution, centre, f"{text} {fixed}; {spent}.")

    if distribution.degree < needed:
        return ended("exhausted", f"The degree ran out: the stopping tests need degree {needed}.")
    while True:
        norm = sum(r * r for r in residual)
        if all(distribution.expectation(norm**y) <= eta for y in range(1, k + 1)):
            return ended("small", "The residual is small.")
        heights = [distribution.expectation(r ** (2 * z)) for r in residual]
        if sum(heights) <= (2 * delta) ** (2 * z) * distribution.expectation(norm**z):
            return ended("dense", "The residual is dense.")
        i = int(np.argmax(heights))
        step = fix_scalar(distribution, residual[i], epsilon, z, keep=needed)
        if not step.fixed:
            return ended(
                "exhausted", f"The degree ran out at coordinate {i + 1}, with spread {step.spread:.3g}."
            )
        distribution = step.distribution
        centre[i] += step.value
        residual[i] -= fmpq(*step.value.as_integer_ratio())
