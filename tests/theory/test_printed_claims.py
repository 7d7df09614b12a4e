"""The paper's claims that are false as printed. The kernel checks each counterexample."""

from fractions import Fraction
from itertools import product

import pytest
import sympy

import sosproof
from sosproof import hypercontractive, law, moment_bounds

SIGNS = [signs for signs in product([-1, 1], repeat=4) if signs[0] * signs[1] * signs[2] * signs[3] == -1]
EVEN_MOMENT = " + ".join(f"({a}*p + {b}*q + {c}*r + {d}*s)^4" for a, b, c, d in SIGNS)
X = sympy.Symbol("x")
PRINTED_BOX = sympy.expand(sympy.chebyshevt(2, 1 + sympy.Rational(1, 100) - X**2 / 100) / 100)

CLAIMS = {
    "Eq 5 without a norm constraint": ("w <= 1/2", ["w^2 = w", "w*(v^2/2 - v^2) >= 0"]),
    "Theorem 3.1 with a bound below (d - 1)/n": (
        "(a + b)/2 <= 0.4",
        ["a^2 = a", "b^2 = b", "u^2 + v^2 = 1", "a*(0.01 - u^2) >= 0", "b*(0.01 - v^2) >= 0"],
    ),
    "Eq 32 widens the slab": ("w <= 1/2", ["w^2 = w", "v^2 = 1", "w*(0.01 - (v^2 - 1)) >= 0"]),
    "Fact 2.14 at k = 1": ("w*f <= f", ["w^2 = w"]),
    "the proof of Fact 2.17": ("a^4 + b^4 <= (a + b)^4", []),
    "Eq 11": ("(u^2)^2 + v^2 <= u^2 + v^2", []),
    "Definition 2.25 is not near 1 on the slab": (f"{PRINTED_BOX} >= 1/2", ["x^2 <= 0.01"]),
    "Lemma 3.5 for a residual": ("(v - u)^2 <= 1", ["v^2 = 1", "u^2 = 1"]),
    "Lemmas 4.2 to 4.5 without sign symmetry": (
        f"({EVEN_MOMENT})/8 >= 3*(1 - 1/4)*(p^2 + q^2 + r^2 + s^2)^2",
        ["p = q", "q = r", "r = s"],
    ),
    "Theorem 4.1 at v = 0": ("(1 - v^2)^2 <= v^4/2", ["v^2 <= 1"]),
    "the threshold of Algorithm 7.4": ("y^2 <= 0.1", ["y <= 0.1"]),
    "the distance in Lemma 8.3": ("(a - b)^2 <= 2", ["a^2 = 1", "b^2 = 1"]),
    "Lemma 8.3 at the true model": ("w <= 1/4", ["w^2 = w", "w*(a - 1)^2 = 0", "a^2 = 1"]),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_printed_inequality_is_disproved(name):
    claim, given = CLAIMS[name]
    assert sosproof.prove(claim, given=given, time_limit=300).status == "disproved"


def test_the_count_of_algorithm_6_2_can_be_infeasible():
    booleans = "".join(f"given {w}^2 = {w}\n" for w in "abcd")
    assert sosproof.prove(f"{booleans}given a + b + c + d = 3/2\nrefute", time_limit=300).status == "proved"


def test_the_constant_of_lemma_4_2_is_too_large():
    flat = hypercontractive(law("cube", 6), 6, dense="1/6", at_most="12.19")
    assert flat.status == "disproved" and flat.lower == Fraction(256, 21) < Fraction(25, 2)
    assert moment_bounds(law("cube", 6), 6, dense="1/6").at_least == Fraction(15, 2)


@pytest.mark.parametrize("printed", ["87/25", "95/25"])
def test_the_constants_of_lemmas_4_3_and_4_5_are_too_small(printed):
    spiky = law("product:0,1,0,25", 25)
    result = hypercontractive(spiky, dense="1/25", at_most=printed)
    assert result.status == "disproved" and result.lower == Fraction(97, 25)
    assert moment_bounds(spiky, dense="1/25").upper == Fraction(97, 25)
