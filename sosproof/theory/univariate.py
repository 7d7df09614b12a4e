"""Rational sums of squares for a nonnegative polynomial in one variable, from its complex roots."""

from itertools import count
from typing import Any

from flint import acb_poly, ctx, fmpq, fmpq_poly

from sosproof.sos.orthogonal import X

type Univariate = Any  # flint.fmpq_poly
type Squares = list[tuple[fmpq, Univariate]]


def is_positive(polynomial: Univariate) -> bool:
    """On the whole line. Arb isolates the roots, and gives a real one an imaginary part of exactly 0."""
    return bool(polynomial[0] > 0) and not any(root.imag == 0 for root, _ in polynomial.complex_roots())


def _nearby_squares(polynomial: Univariate, bits: int) -> Squares:
    """It is |q|² times its leading coefficient, where q has the roots above the real line."""
    with ctx.workprec(2 * bits + 4 * polynomial.degree()):
        upper = [
            root for root, repeats in polynomial.complex_roots() for _ in range(repeats) if root.imag > 0
        ]
        scaled = [c * 2**bits for c in acb_poly.from_roots(upper).coeffs()]
        parts = [
            [getattr(c, part).mid().floor().unique_fmpz() or 0 for c in scaled] for part in ("real", "imag")
        ]
    return [(polynomial.leading_coefficient(), fmpq_poly(part, 2**bits)) for part in parts]


def positive_squares(polynomial: Univariate) -> Squares:
    """Set aside a little of Σ x^2i, factor the rest approximately, and let that little pay for the error."""
    half = polynomial.degree() // 2
    cushion = sum(X ** (2 * i) for i in range(half + 1)) * polynomial.leading_coefficient() / 2
    while not is_positive(polynomial - cushion):
        cushion /= 16
    for bits in (2**k for k in count(4)):
        squares = _nearby_squares(polynomial - cushion, bits)
        left = polynomial - sum(weight * root**2 for weight, root in squares)
        for i in range(half):
            odd = left[2 * i + 1]
            squares.append((abs(odd) / 2, X**i * (1 + X if odd > 0 else 1 - X)))
            left -= squares[-1][0] * squares[-1][1] ** 2
        if all(c >= 0 for c in left.coeffs()):
            break
    return squares + [(left[2 * i], X**i) for i in range(half + 1)]


def split_square(polynomial: Univariate) -> tuple[Univariate, Univariate]:
    """q and r, with no repeated root, such that it is q²·r."""
    root = fmpq_poly([1])
    for factor, repeats in polynomial.factor_squarefree()[1]:
        root *= factor ** (repeats // 2)
    return root, polynomial // root**2
