"""The proof builder's rules, and the lemmas against statements written out independently."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from sosproof import Axioms, InputError, LimitExceeded
from sosproof.kernel.certificate import check
from sosproof.theory import lemmas

CHECKER = Path(__file__).parents[2] / "scripts" / "check_certificate.py"


def assert_proves(proof, polynomial, degree=None):
    """The kernel's own reading of the certificate has this goal."""
    finding = check(proof.check().certificate).finding
    assert finding.status == "proved"
    assert finding.statement.goals[0].quotient.numerator == proof.axioms.polynomial(polynomial)
    assert degree is None or proof.degree == degree


def test_addition_and_multiplication_track_degree():
    axioms = Axioms("x, y", ["x >= 1", "y > 1"])
    a, b = axioms.given
    assert_proves(a + 2 * b + 3, "x + 2*y", 1)
    assert_proves(a * b * axioms.square("x - y") + a**3, "(x-1)*(y-1)*(x-y)^2 + (x-1)^3", 4)


def test_degree_is_counted_before_terms_cancel():
    assert_proves(lemmas.almost_square_root()[0], "1 + v", 2)
    assert_proves(lemmas.almost_square_root()[1], "1 - v", 2)


def test_equations_take_any_multiplier_and_survive_products():
    axioms = Axioms("w u", ["w^2 = w", "u^2 = u"])
    w, u = axioms.square("w").concludes("w >= 0"), axioms.square("1 - u").concludes("u <= 1")
    assert_proves(w * u, "w*(1 - u)", 4)
    cube = axioms.given[0] * "w + 1"
    assert cube.relation == "=" and (w * cube).relation == "="
    assert_proves(cube, "w^3 - w", 3)


def test_substitution_then_transitivity(tmp_path):
    circle = Axioms("a b", "a^4 + b^2 = 1")
    premise = circle.square("b").concludes("a^4 <= 1")
    step = lemmas.almost_square_root()[1].substitute({"v": "a^2"}, "a b").chain(premise)
    assert_proves(step, "1 - a^2", 4)
    assert step.axioms is circle
    step.check().save(tmp_path / "step.json")
    assert (
        subprocess.run([sys.executable, CHECKER, tmp_path / "step.json"], capture_output=True).returncode == 0
    )


def test_a_lemma_without_axioms_joins_any():
    axioms = Axioms("f1 f2", "f1^2 + f2^2 <= 2")
    total = lemmas.almost_triangle(2, 1).chain(axioms=axioms) + 2 * axioms.given[0]
    assert_proves(total, "4 - (f1 + f2)^2", 2)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda a: a.square("x") * -1, "not negative"),
        (lambda a: a.square("x") * "x", "must be a number"),
        (lambda a: a.square("z"), "uses 'z'"),
        (lambda a: a.square("x") + Axioms("x").square("x"), "different axioms"),
        (lambda a: a.square("x").concludes("x^2 >= 1"), "differ by -1"),
        (lambda a: a.square("x").concludes("x^2 > 0"), "one relation"),
        (lambda a: a.square("x").concludes("x^2 = 0"), "one relation"),
        (lambda a: a.given[0].chain(a.square("x")), "does not prove"),
        (lambda a: Axioms("x", "x = 0").given[0].chain(a.given[0]), "does not prove"),
        (lambda a: a.given[0].chain(), "one for each axiom"),
        (lambda a: a.given[0].substitute({"y": 1}), "no variable y"),
        (lambda a: a.given[0] ** -1, "exponent"),
        (lambda a: Axioms("x x"), "different names"),
        (lambda a: Axioms("x", "x != 0"), "!="),
        (lambda a: lemmas.univariate("x^4 - x^2"), "negative somewhere"),
        (lambda a: lemmas.univariate("-1"), "negative somewhere"),
        (lambda a: lemmas.univariate("x - 1/100", (0, 1)), "negative somewhere"),
        (lambda a: lemmas.univariate("x", (1, 0)), "lower end first"),
        (lambda a: lemmas.quadratic("x*y", "x y"), "negative somewhere"),
        (lambda a: lemmas.quadratic("x^2 - 2*x", "x"), "negative somewhere"),
        (lambda a: lemmas.quadratic("x^4", "x"), "degree 4"),
        (lambda a: lemmas.operator_norm([[1, 2], [3, 4]]), "symmetric"),
        (lambda a: lemmas.operator_norm([[2, 1], [1, 2]], "2.99"), "eigenvalue above"),
        (lambda a: lemmas.holder(2, 1), "power of 2"),
        (lambda a: lemmas.holder(2, 6), "power of 2"),
        (lambda a: lemmas.almost_triangle(0, 1), "r must be"),
        (lambda a: lemmas.subtract_coordinate(2, 2, 3), "i must be"),
    ],
)
def test_misuse_is_named(misuse, words):
    with pytest.raises(InputError, match=words):
        misuse(Axioms("x", "x >= 0"))


def test_a_huge_lemma_is_refused():
    with pytest.raises(LimitExceeded):
        lemmas.almost_triangle(100, 20)


@pytest.mark.parametrize(
    ("polynomial", "interval", "degree"),
    [
        ("x^2 + 1", None, 2),
        ("3", None, 0),
        ("0", None, 0),
        ("(x^2 - 2)^2 * (x^4 - x + 1)", None, 8),
        ("(x^2 - 2)^2 * (x - 7)^4 + 1/10^40", None, 8),
        ("x^40 - 3*x^17 + 5", None, 40),
        ("1 - x^2", (-1, 1), 2),
        ("x^3", (0, 5), 3),
        ("2 - x^2", (-1, "1.41421356"), 2),
        ("(3 - x)*(x - 1/2)^2*(x + 2)*(x^2 + x + 1)*(5 - x)", (-1, 3), 7),
    ],
)
def test_fact_2_10(polynomial, interval, degree):
    assert_proves(lemmas.univariate(polynomial, interval), polynomial, degree)


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=6))
def test_fact_2_10_agrees_with_counting_roots(coefficients):
    x = sympy.Symbol("x")
    p = sympy.Poly(coefficients, x)
    candidates = [0, 1, *(r for r in p.diff().real_roots() if 0 < r < 1)] if p.degree() > 0 else [0]
    if min(sympy.N(p.as_expr().subs(x, r), 30, chop=True) for r in candidates) >= 0:
        assert_proves(lemmas.univariate(p, (0, 1)), p)
    else:
        with pytest.raises(InputError):
            lemmas.univariate(p, (0, 1))


def test_facts_2_11_and_2_12():
    assert_proves(lemmas.quadratic("(x - y + 1)^2 + (z - 2)^2", "x y z"), "(x - y + 1)^2 + (z - 2)^2", 2)
    assert_proves(lemmas.operator_norm([[2, 1], [1, 2]]), "(v1 - v2)^2", 2)
    half = np.random.default_rng(0).integers(-5, 6, (6, 6))
    proof = lemmas.operator_norm(half + half.T)
    bound = Fraction(str(proof.conclusion[(2, 0, 0, 0, 0, 0)])) + 2 * int(half[0, 0])
    assert proof.check() and float(bound) == pytest.approx(np.linalg.norm(half + half.T, 2), rel=2e-6)


def total(pattern, n):
    return "(" + " + ".join(pattern.replace("#", str(k + 1)) for k in range(n)) + ")"


@pytest.mark.parametrize(("r", "t"), [(1, 2), (2, 1), (3, 3), (5, 2), (2, 8)])
def test_fact_2_13(r, t):
    claim = f"{r}^{2 * t - 1} * {total(f'f#^{2 * t}', r)} - {total('f#', r)}^{2 * t}"
    assert_proves(lemmas.almost_triangle(r, t), claim, 2 * t if r > 1 else 0)


@pytest.mark.parametrize(("n", "k"), [(1, 2), (4, 2), (3, 4), (2, 8)])
def test_fact_2_14(n, k):
    claim = f"({total('w#', n)}^{k - 1} * {total(f'f#^{k}', n)} - {total('w#*f#', n)}^{k}) / {n}^{k}"
    assert_proves(lemmas.holder(n, k), claim, 4 if k == 2 else None)


def test_fact_2_14_takes_polynomials():
    proof = lemmas.holder(2, 2).substitute({"f1": "x^2", "f2": "1 - x"}, "w1 w2 x")
    assert_proves(proof, "((w1 + w2)*(x^4 + (1 - x)^2) - (w1*x^2 + w2*(1 - x))^2) / 4", 6)


@pytest.mark.parametrize(("d", "y", "i"), [(1, 2, 1), (3, 1, 1), (3, 4, 2), (6, 3, 6)])
def test_fact_2_17(d, y, i):
    norm = total("v#^2", d)
    assert_proves(lemmas.subtract_coordinate(d, y, i), f"{norm}^{y} - v{i}^{2 * y} - ({norm} - v{i}^2)^{y}")


@pytest.mark.parametrize(("d", "z"), [(3, 1), (2, 2), (4, 3), (3, 5)])
def test_lemma_3_5(d, z):
    claim = f"{total(f'v#^{2 * z + 2}', d)} * {total('v#^2', d)}^{z - 1} - {total('v#^4', d)}^{z}"
    assert_proves(lemmas.norm_interpolation(d, z), claim, 4 * z if z > 1 else 0)
