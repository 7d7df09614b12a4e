"""The orthogonal polynomials of a sequence of moments, exactly."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from flint import fmpq, fmpq_poly

X = fmpq_poly([0, 1])


def gaussian_moments(degree: int) -> list[fmpq]:
    return [fmpq(0 if k % 2 else prod(range(1, k, 2))) for k in range(degree + 1)]


def expectation(polynomial: Any, moments: Sequence[fmpq]) -> fmpq:
    return sum((c * moments[k] for k, c in enumerate(polynomial.coeffs())), fmpq(0))


def orthogonal_polynomials(moments: Sequence[fmpq]) -> Iterator[tuple[Any, fmpq]]:
    """Each monic one with its mean square, as far as the moments reach or up to the first that has none."""
    previous, current, previous_norm = fmpq_poly([]), fmpq_poly([1]), fmpq(1)
    while True:
        square = current * current
        norm = expectation(square, moments)
        yield current, norm
        if norm <= 0 or square.degree() + 2 >= len(moments):
            return
        following = (X - expectation(X * square, moments) / norm) * current - norm / previous_norm * previous
        previous, current, previous_norm = current, following, norm
