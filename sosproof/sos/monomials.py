"""Monomials as exponent tuples, and as packed integers that multiply by one addition."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations_with_replacement, compress, count
from math import factorial, prod
from struct import pack, unpack

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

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
    one, variable = context.constant(1), cache(context.gen)
    return [
        prod((variable(j) ** monomial[j] for j in compress(count(), monomial)), start=one)
        for monomial in exponents
    ]


def multinomial(exponents: Exponents) -> int:
    return factorial(sum(exponents)) // prod(factorial(e) for e in exponents if e > 1)


def packed(exponents: Sequence[int]) -> int:
    return int.from_bytes(pack(f"<{len(exponents)}H", *exponents), "little")


def unpacked(key: int, variables: int) -> Exponents:
    return unpack(f"<{variables}H", key.to_bytes(2 * variables, "little"))


class _Factors(dict[str, int]):
    """The packed form of a factor such as "x3^2". A coefficient counts as 0."""

    def __missing__(self, text: str) -> int:
        if "x" not in text:
            return 0
        variable, _, power = text.lstrip("-x").partition("^")
        return self.setdefault(text, int(power or 1) << 16 * int(variable))


_FACTORS = _Factors()


def packed_monomials(polynomial: Poly) -> list[int]:
    """Read from FLINT's text, which skips absent variables and so is many times faster than its exponents."""
    terms = str(polynomial).split(" ")[::2] if polynomial else []
    return [sum(map(_FACTORS.__getitem__, term.split("*"))) for term in terms]


def packed_terms(polynomial: Poly) -> Packed:
    return dict(zip(packed_monomials(polynomial), polynomial.coeffs(), strict=True))


def exponent_matrix(polynomial: Poly) -> NDArray[np.uint16]:
    """A row of exponents for each term."""
    width = polynomial.context().nvars()
    data = b"".join(key.to_bytes(2 * width, "little") for key in packed_monomials(polynomial))
    return np.frombuffer(data, "<u2").reshape(len(polynomial), width)
