"""Ordinary typing must never change the theorem."""

import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

import sosproof
from sosproof import InputError, LimitExceeded
from sosproof.inputs.problems import parse_problem


def goal(text):
    problem = parse_problem(text).problem
    return problem.variables, problem.goals[0].quotient.numerator, problem.goals[0].relation


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("prove x² − 2x ≥ −1", "prove x^2 - 2*x >= -1"),
        ("\ufeff# note\r\nprove x**2 +\r\n  1e-3 > 0 # why\r\n", "prove x^2 + 1/1000 > 0"),
        ("prove -x^2 <= 2^3^2", "prove x*x + 512 >= 0"),
        ("prove 0.1*(x + 1)(x - 1) == 0", "prove x^2/10 - 1/10 = 0"),
        ("let f(t) = t^3\nvariables t\nprove diff(f(x), x) >= 0", "variables t\nprove 3*x^2 >= 0"),
    ],
)
def test_spellings_of_one_statement(typed, plain):
    assert goal(typed) == goal(plain)


def test_any_name_is_a_variable():
    assert set(goal("prove E + I + lambda + α >= x_1")[0]) == {"E", "I", "lambda", "α", "x_1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prove sqrt(x) >= 0", "name the root"),
        ("prove a(b + 1) >= 0", r"write a\*\("),
        ("prove pi*x >= 0", "not a rational number"),
        ("prove 1/2x >= 0", r"\(1/2\)\*x"),
        ("prove x^2 + y^2 >= 2xy", r"write x\*y"),
        ("prove x^(1/2) >= 0", "whole number"),
        ("prove x/(y - y) >= 0", "divisor is 0"),
        ("given x >= 0\nprove x + * 1 >= 0", "line 2, column 11"),
        ("prove __import__('os') >= 0", "not a function"),
        ("given x >= 0", "needs prove lines"),
    ],
)
def test_doubtful_text_is_refused_with_its_fix(text, message):
    with pytest.raises(InputError, match=message):
        parse_problem(text)


@pytest.mark.parametrize("text", ["x^99999999", "9^9^9^9", "(a + b + c + d + e + f)^900", "(" * 500 + "x"])
def test_huge_input_is_refused(text):
    with pytest.raises(LimitExceeded):
        parse_problem(f"prove {text} >= 0")


EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "y", "2", "7", "x**2", "3*x*y"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{} + {}", "{} - {}", "({})*({})", "-({})**2 + {}"]), inner, inner
    ),
    max_leaves=10,
)


@given(EXPRESSIONS)
def test_values_agree_with_pythons(text):
    assert goal(f"variables x y\nprove {text} >= 0")[1](fmpq(3), fmpq(-5)) == eval(text, {"x": 3, "y": -5})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: x == 1, "sympy.Eq"),
        (lambda x: sympy.sqrt(x) >= 1, "whole number"),
        (lambda x: sympy.pi * x >= 1, "not a quotient"),
        (lambda x: x >= sympy.Symbol("n", integer=True), "range over the reals"),
        (lambda x: x >= sympy.Symbol("x", real=True), "two different symbols"),
    ],
)
def test_doubtful_sympy_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        sosproof.prove(make(sympy.Symbol("x")))
