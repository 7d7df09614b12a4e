"""A checked sum of squares, written out one weighted square at a time."""

from collections.abc import Sequence
from typing import TypeGuard

from flint import fmpq

from sosproof.kernel.polynomial import Poly, Ring, squared_norm
from sosproof.kernel.refutation import Identity, Refutation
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


def is_plain(proof: Refutation) -> TypeGuard[Identity]:
    """Whether the refutation of one fact f > 0 only writes −f as a sum of squares."""
    if not isinstance(proof, Identity):
        return False
    return (
        proof.strict_facts == [0] and proof.strict_weight == 1 and not any(facts for facts, _ in proof.sums)
    )


def sphere_multiplier(forms: Sequence[Poly], bound: fmpq) -> Poly:
    """The r with bound − Σ forms = σ + r·(‖v‖² − 1), where σ is the left side made homogeneous.

    The forms have degrees 0, 2, 4 and so on.
    """
    norm = squared_norm(forms[0].context().gens())
    partial, r = forms[0] - bound, forms[0] * 0
    for form in forms[1:]:
        r += partial
        partial = partial * norm + form
    return r
