"""The paper's basic facts as parametrised proofs. Each is in closed form, and `check` verifies it."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly

from sosproof.inputs.numbers import Number, exact
from sosproof.kernel import limits
from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Fact, Poly, quadratic_form, squared_norm
from sosproof.sos.orthogonal import X
from sosproof.theory.bounds import from_float, rounded_up
from sosproof.theory.builder import Axioms, Proof, check_size, power
from sosproof.theory.univariate import Univariate, is_positive, positive_squares, split_square

__all__ = [
    "almost_square_root",
    "almost_triangle",
    "holder",
    "norm_interpolation",
    "operator_norm",
    "quadratic",
    "subtract_coordinate",
    "univariate",
]


def _require_counts(**counts: int) -> None:
    for name, value in counts.items():
        if not isinstance(value, int | np.integer) or not 1 <= value <= limits.DEGREE // 4:
            raise InputError(f"{name} must be a whole number from 1 to {limits.DEGREE // 4}, not {value}")


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{k + 1}" for k in range(count)]


def _squares(axioms: Axioms, roots: Sequence[Poly]) -> Proof:
    return axioms.sum(map(axioms.square, roots))


def _homogenised(coefficients: Sequence[fmpq], degree: int, top: Any, bottom: Any) -> Any:
    return sum(c * top**k * bottom ** (degree - k) for k, c in enumerate(coefficients))


def _on_interval(axioms: Axioms, rest: Univariate, low: fmpq, high: fmpq) -> Proof | None:
    """With t² = (x − low)/(high − x), positive on the interval means positive for every real t."""
    (above, below), known = axioms.given, axioms.square(1)
    for edge, factor, proof in ((low, X - low, above), (high, high - X, below)):
        if rest(edge) == 0:
            rest, known = rest // factor, known * proof
    n = rest.degree()
    moved = _homogenised(rest.coeffs(), n, low + high * X**2, 1 + X**2)
    if not is_positive(moved):
        return None
    parts = []
    for weight, root in positive_squares(moved):
        for odd in (0, 1):  # the cross terms of a root's even and odd parts cancel in the sum
            if any(coefficients := root.coeffs()[odd::2]):
                half, spare = divmod(n - odd, 2)
                lifted = _homogenised(coefficients, half, above.conclusion, below.conclusion)
                parts.append(axioms.square(lifted, weight / (high - low) ** n) * above**odd * below**spare)
    return known * axioms.sum(parts)


def univariate(polynomial: Any, interval: tuple[Number, Number] | None = None, variable: str = "x") -> Proof:
    """Fact 2.10: nonnegativity on the line, or on an interval, has a proof of the polynomial's degree."""
    axioms = Axioms([variable])
    (x,), target = axioms.generators, axioms.polynomial(polynomial)
    if interval is not None:
        low, high = (exact(end, "each end of the interval") for end in interval)
        if low >= high:
            raise InputError(f"the interval must have its lower end first, not {low} and {high}")
        axioms = Axioms([variable], [Fact(x - low, ">="), Fact(high - x, ">=")])
    if target.is_zero():
        return axioms.square(0)

    def lifted(p: Univariate) -> Poly:
        return _homogenised(p.coeffs() or [0], p.degree() + 1, x, 1)

    root, rest = split_square(fmpq_poly([target[(k,)] for k in range(target.total_degree() + 1)]))
    proof = None if interval is None else _on_interval(axioms, rest, low, high)
    if interval is None and is_positive(rest):
        proof = axioms.sum(axioms.square(lifted(p), weight) for weight, p in positive_squares(rest))
    if proof is None:
        raise InputError(f"the polynomial is negative somewhere on the {'interval' if interval else 'line'}")
    return (axioms.square(lifted(root)) * proof).concludes(Fact(target, ">="))


def _completed_squares(axioms: Axioms, target: Poly) -> Proof | None:
    parts = []
    for j, variable in enumerate(axioms.generators):
        slope = target.derivative(j)
        if slope.is_zero():
            continue
        if (curvature := slope[variable.monomial(0)]) <= 0:
            return None
        parts.append(axioms.square(slope, 1 / (2 * curvature)))
        target = target - parts[-1].conclusion
    left = sum(target.coeffs(), fmpq(0))
    return None if left < 0 else axioms.sum([*parts, axioms.square(1, left)])


def quadratic(polynomial: Any, variables: str | Sequence[str]) -> Proof:
    """Fact 2.11: a nonnegative quadratic is a sum of squares, found by completing them."""
    axioms = Axioms(variables)
    if (target := axioms.polynomial(polynomial)).total_degree() > 2:
        raise InputError(f"the polynomial has degree {target.total_degree()}, not 2")
    if (proof := _completed_squares(axioms, target)) is None:
        raise InputError("the quadratic is negative somewhere")
    return proof


def operator_norm(matrix: Any, bound: Number | None = None) -> Proof:
    """Fact 2.12: vᵀAv ≤ bound·‖v‖². The default bound is ‖A‖₂, rounded up to 7 digits if it has more."""
    rows = [[exact(entry, "each entry of the matrix") for entry in row] for row in matrix]
    if not rows or any(len(row) != len(rows) for row in rows) or fmpq_mat(rows) != fmpq_mat(rows).transpose():
        raise InputError("the matrix must be square and symmetric")
    axioms = Axioms(_numbered("v", len(rows)))
    form, norm = quadratic_form(fmpq_mat(rows), axioms.generators), squared_norm(axioms.generators)
    if bound is None:
        largest = np.linalg.norm(np.array(rows, dtype=float), 2)
        bounds = [rounded_up(from_float(largest * (1 + error))) for error in (-1e-12, 1e-12)]
    else:
        bounds = [exact(bound, "the bound")]
    for value in bounds:
        if proof := _completed_squares(axioms, value * norm - form):
            return proof
    raise InputError(f"the matrix has an eigenvalue above {bound}")


def almost_triangle(r: int, t: int) -> Proof:
    """Fact 2.13: (f1 + ... + fr)^2t ≤ r^(2t−1)·Σ fi^2t.

    Each a = r·fi has a^2t above the tangent at b = Σ fi, and the tangents' slopes cancel in the sum.
    """
    _require_counts(r=r, t=t)
    check_size(products=r * t * comb(r + t - 1, t) ** 2)
    axioms = Axioms(_numbered("f", r))
    b, parts = sum(axioms.generators), []
    for a in (r * f for f in axioms.generators):
        parts.append(axioms.square(b ** (t - 1) * (a - b), fmpq(t, r)))
        parts += [
            axioms.square((a * a - b * b) * a ** (t - 2 - j) * b**j, fmpq(j + 1, r)) for j in range(t - 1)
        ]
    return axioms.sum(parts).concludes(
        Fact(r ** (2 * t - 1) * sum(f ** (2 * t) for f in axioms.generators) - b ** (2 * t), ">=")
    )


def holder(n: int, k: int) -> Proof:
    """Fact 2.14: if wi² = wi, then mean(wi·fi)^k ≤ mean(wi)^(k−1)·mean(fi^k), for k = 2, 4, 8, ...

    The fi are variables: `substitute` puts polynomials for them. Cauchy-Schwarz doubles k at each step.
    """
    _require_counts(n=n, k=k)
    if k < 2 or k & (k - 1):
        raise InputError(f"k must be a power of 2 and at least 2, not {k}")
    plain = Axioms(_numbered("w", n) + _numbered("f", n))
    w, f = plain.generators[:n], plain.generators[n:]
    axioms = Axioms(plain.variables, [Fact(weight**2 - weight, "=") for weight in w])
    count, mean, j = _squares(axioms, w), sum(a * b for a, b in zip(w, f, strict=True)), 1
    proof = axioms.square(0)
    while j < k:
        g = [b**j if 2 * j == k else a * b**j for a, b in zip(w, f, strict=True)]
        cauchy = _squares(axioms, [w[i] * g[m] - w[m] * g[i] for i, m in combinations(range(n), 2)])
        if j > 1:
            moment = _squares(axioms, [a * b ** (j // 2) for a, b in zip(w, f, strict=True)])
            proof *= count ** (j - 1) * moment + axioms.square(power(mean, j // 2))
        proof, j = proof + count ** (2 * j - 2) * cauchy, 2 * j
    goal = power(sum(w), k - 1) * sum(b**k for b in f) - power(mean, k)
    return (proof * axioms.square(1, fmpq(1, n**k))).concludes(Fact(goal / n**k, ">="))


def almost_square_root() -> tuple[Proof, Proof]:
    """Fact 2.15: v² ≤ 1 gives −1 ≤ v, and v ≤ 1."""
    axioms = Axioms("v", "v^2 <= 1")
    lower, upper = ((axioms.square(root) + axioms.given[0]) * fmpq(1, 2) for root in ("1 + v", "1 - v"))
    return lower, upper


def subtract_coordinate(d: int, y: int, i: int = 1) -> Proof:
    """Fact 2.17: (‖v‖² − vi²)^y ≤ ‖v‖^2y − vi^2y. What is left of the binomial expansion is all squares."""
    _require_counts(d=d, y=y, i=i)
    if i > d:
        raise InputError(f"i must be from 1 to d = {d}, not {i}")
    axioms = Axioms(_numbered("v", d))
    others = list(axioms.generators)
    own = others.pop(i - 1)
    rest = _squares(axioms, others)
    return axioms.sum(
        [axioms.square(0), *(rest ** (y - j) * axioms.square(own**j, comb(y, j)) for j in range(1, y))]
    )


def norm_interpolation(d: int, z: int) -> Proof:
    """The inequality in Lemma 3.5: (Σ vi⁴)^z ≤ Σ vi^(2z+2) · ‖v‖^(2z−2)."""
    _require_counts(d=d, z=z)
    check_size(comb(d, 2) * d ** min(z // 2, 2) * (z - 1))
    axioms = Axioms(_numbered("v", d))
    v, parts = axioms.generators, [axioms.square(0)]
    second, fourth = _squares(axioms, v), _squares(axioms, [a * a for a in v])
    for m in range(1, z):
        # Chebyshev's sum inequality: Σv^(2m+2)·Σv⁴ ≤ Σv^(2m+4)·Σv².
        roots = [
            (a * a - b * b) * a ** (j + 1) * b ** (m - j) for a, b in combinations(v, 2) for j in range(m)
        ]
        parts.append(second ** (m - 1) * fourth ** (z - 1 - m) * _squares(axioms, roots))
    return axioms.sum(parts)
