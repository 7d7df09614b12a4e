"""Monomials as exponent tuples, and as packed integers that multiply by one addition."""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from math import factorial, prod
from struct import pack, unpack

from flint import fmpq

from sosproof.kernel.polynomial import Exponents, Poly, Ring

Packed = dict[int, fmpq]


def monomials(variables: int, degrees: Iterable[int], among: Sequence[int] | None = None) -> list[Exponents]:
    """Every monomial whose degree is one of `degrees`, in all the variables or in those `among`."""
    found = []
    for degree in degrees:
        for chosen in combinations_with_replacement(range(variables) if among is None else among, degree):
            exponents = [0] * variables
            for variable in chosen:
                exponents[variable] += 1
            found.append(tuple(exponents))
    return found


def as_polynomials(exponents: Iterable[Exponents], context: Ring) -> list[Poly]:
    return [context.from_dict({monomial: 1}) for monomial in exponents]


def multinomial(exponents: Exponents) -> int:
    return factorial(sum(exponents)) // prod(factorial(e) for e in exponents if e > 1)


def packed(exponents: Sequence[int]) -> int:
    return int.from_bytes(pack(f"<{len(exponents)}H", *exponents), "little")


def unpacked(key: int, variables: int) -> Exponents:
    return unpack(f"<{variables}H", key.to_bytes(2 * variables, "little"))


def packed_terms(polynomial: Poly) -> Packed:
    return {packed(exponents): coefficient for exponents, coefficient in polynomial.terms()}
