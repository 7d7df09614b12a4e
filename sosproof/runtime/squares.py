"""A checked sum of squares, written out one weighted square at a time."""

from flint import fmpq

from sosproof.kernel.polynomial import Poly, Ring
from sosproof.kernel.squares import Remainder, Squares

Weighted = list[tuple[fmpq, Poly]]


def stored_squares(squares: Squares) -> Weighted:
    """Pairs (weight, q) with Σ weight·q² equal to `squares.value`."""
    context = squares.value.context()
    basis = [context.from_dict(element) for element in squares.basis]
    zero = context.constant(0)
    terms = [
        (weight, sum((element * entry for entry, element in zip(row, basis, strict=False) if entry), zero))
        for weight, row in zip(squares.weights, squares.rows, strict=True)
    ]
    weight = squares.dominant_weight
    for i, row in enumerate(squares.dominant):
        terms.append((weight * (2 * row[i] - sum(map(abs, row))), basis[i]))
        terms += [(weight * abs(m), basis[i] + basis[j] * (m // abs(m))) for j, m in enumerate(row[:i]) if m]
    return [(weight, q) for weight, q in terms if weight != 0 and not q.is_zero()]


def derived_squares(remainder: Remainder, context: Ring) -> Weighted:
    """The squares with which the kernel paid for an identity's remainder."""
    return [
        *((w, context.from_dict({left: 1, right: ratio})) for w, left, ratio, right in remainder.binomials),
        *((w, context.from_dict({monomial: 1})) for w, monomial in remainder.monomials),
    ]
