"""Numerical solutions from elsewhere, written identities, and unknowns."""

import json
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy.io import savemat

import sosproof
from sosproof import InputError

PATIENT = {"time_limit": 600}
BASIS = ["x^2", "x*y", "y^2"]
INSIDE = "2*x^4 + 2*x^3*y - x^2*y^2 + 5*y^4 >= 0", [[2, 1, -1.7], [1, 2.4, 0], [-1.7, 0, 5]]
SINGULAR = "x^4 - 4*x^2*y^2 + 4*y^4 >= 0", [[1, 0, -2], [0, 0, 0], [-2, 0, 4]]


def noisy(gram):
    noise = np.random.default_rng(0).normal(size=np.shape(gram)) * 1e-5
    return gram + noise + noise.T


@pytest.mark.parametrize(("goal", "gram"), [INSIDE, SINGULAR])
def test_a_noisy_gram_matrix_is_rounded_nearby(goal, gram):
    result = sosproof.round_solution(goal, basis=BASIS, gram=noisy(gram), **PATIENT)
    assert result.status == "proved" and 0 < result.moved < 0.02


def test_a_claim_that_is_barely_false_does_not_round():
    goal = "x^4 - 4.000000001*x^2*y^2 + 4*y^4 >= 0"
    result = sosproof.round_solution(goal, basis=BASIS, gram=noisy(SINGULAR[1]), **PATIENT)
    assert result.status == "undecided" and result.residual < 1e-3 and "--resolve" in result.report
    assert (
        sosproof.round_solution(goal, basis=BASIS, gram=SINGULAR[1], resolve=True, **PATIENT).status
        == "disproved"
    )


def test_a_matrix_for_another_problem_is_not_silently_replaced():
    result = sosproof.round_solution(INSIDE[0], basis=BASIS, gram=np.eye(3), **PATIENT)
    assert result.status == "undecided" and result.residual == pytest.approx(4)


def save_json(path, entries):
    path.write_text(json.dumps({key: np.asarray(value).tolist() for key, value in entries.items()}))


@pytest.mark.parametrize(
    ("suffix", "save"), [("json", save_json), ("npz", lambda path, e: np.savez(path, **e)), ("mat", savemat)]
)
def test_each_file_format_with_an_inequality_and_an_equation(suffix, save, tmp_path, cli):
    # 2 − x = ½(x − 1)² + ½y² + 1 + ½(1 − x² − z²) − ½(y + z)(y − z)
    entries = {
        "variables": ["z", "y", "x"],
        "basis": [[0, 0, 0], [0, 0, 1], [0, 1, 0]],
        "gram": noisy([[1.5, -0.5, 0], [-0.5, 0.5, 0], [0, 0, 0.5]]),
        "basis1": ["1"],
        "gram1": [[0.50001]],
        "basis2": ["y", "z"],
        "coefficients2": [-0.5, -0.49999],
    }
    save(path := tmp_path / f"solution.{suffix}", entries)
    run = cli("prove", "x <= 2", "--given", "x^2 + z^2 <= 1", "--given", "y = z", "--from", path, "--json")
    assert (run.code, run.json["status"]) == (0, "proved") and run.json["moved"] < 0.01


def test_a_bound_and_a_refutation_are_rounded_too():
    bound = sosproof.minimize(
        "x^2 - 2*x + 4", solution={"basis": ["1", "x"], "gram": noisy([[1, -1], [-1, 1]])}
    )
    assert bound.lower == 3
    solution = {"basis": ["1", "x"], "gram": noisy(np.eye(2)), "basis1": ["1"], "coefficients1": [-1]}
    assert sosproof.refute("x^2 + 2 = 0", solution=solution).status == "proved"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gram": [[2, 1, 0], [0, 2, 0], [0, 0, 5]]}, "not symmetric.*row 1, column 2"),
        ({"gram": np.eye(2)}, "wrong size"),
        ({"gram": np.diag([1, np.nan, 1])}, "NaN at row 2, column 2"),
        ({"gram": None}, "no value"),
        ({"gram": [[1, 2], [3]]}, "real numbers"),
        ({"basis": ["x^2", "x*y", "x + y"]}, "not a monomial"),
        ({"basis": ["x^2", "x*y", "w"]}, "variables are x, y"),
        ({"basis": [[2, 0], [1, 1], [0.5, 2]]}, "whole exponents"),
        ({"basis": ["x^2", "x*y", "y*x"]}, "repeats"),
        ({"gram3": [[1]], "basis3": ["1"]}, "given that is not there"),
        ({"Q": 1}, "not one of the keys"),
    ],
)
def test_a_malformed_solution_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        sosproof.round_solution(INSIDE[0], {"basis": BASIS, "gram": INSIDE[1]} | changes)


@pytest.mark.parametrize(
    "text",
    [
        "given 0 <= x <= 1\nprove x - x^3 >= 0\nby x*(1 - x)^2 + 2*x^2*(1 - x)",
        "given x + y = 1\nprove x*y <= 1/4\nby (x - y)^2/4\nby -(x + y + 1)/4*(x + y - 1)",
        "given x > 0\nprove x^2 + x > 0\nby x + x*x",
        "given x > 0\nprove x + 1/x >= 2\nby (x - 1)^2/x",
        "given x + y = 1\nprove x^2 - y^2 = x - y\nby (x - y)*(x + y - 1)",
        "given x^2 + 1 <= 0\nrefute\nby x^2 + (-x^2 - 1)",
        "prove x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2\n"
        "by (x^2*y^2*(x^2 + y^2 + 1)*(x^2 + y^2 - 2)^2 + (x^2 - y^2)^2)/(x^2 + y^2)^2",
    ],
)
def test_a_written_identity_is_a_proof(text):
    result = sosproof.prove(text, **PATIENT)
    assert result.status == "proved", result.report


def test_a_written_identity_keeps_its_numbers():
    result = sosproof.prove("x^2 + 2*x + 1 >= 0", by="1/49*(7*x + 7)^2")
    (only,) = json.loads(result.certificate)["proof"]["steps"][0]["sums"]
    assert only["squares"] == {"basis": [{"x0": "7", "1": "7"}], "weights": ["1/49"], "rows": ["1"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prove x^2 + 1 >= 2*x\nby (x + 1)^2", "falls short by -4*x"),
        ("prove x^2 - y^2 >= 0\nby x^2 - y^2", "the term -y^2 is not evidently nonnegative"),
        ("prove x^3 >= 0\nby x*x^2", "the term x^3 is not evidently nonnegative"),
        ("prove x^2 > 0\nby x^2", "no term is evidently positive"),
    ],
)
def test_a_wrong_identity_says_what_is_wrong(text, message):
    result = sosproof.prove(text)
    assert (result.status, result.exit_status, result.certificate) == ("invalid", 1, None)
    assert message in result.report


def test_the_squaring_chain_needs_bits_that_double():
    def bits(links):
        chain = [f"x{j + 1} = x{j}^2" for j in range(1, links)] + [f"x{links}^2 = 0"]
        result = sosproof.prove("x1 <= 1/4", chain, degree=2, static=True, **PATIENT)
        return sosproof.audit(result).to_json()["max_bits"]

    assert bits(4) >= 1.8 * bits(3) >= 1.8**2 * bits(2)


def test_a_lyapunov_function_from_python():
    x, y = sympy.symbols("x y")
    v = sosproof.unknown_polynomial("V", [x, y], 4, lowest=2)
    change = v.diff(x) * y + v.diff(y) * (-x - x**3 - y)
    result = sosproof.prove([v >= x**2 + y**2, change <= -(y**2)], **PATIENT)
    found = sympy.lambdify([x, y], [result.substitute(v), result.substitute(change)])
    points = np.random.default_rng(0).normal(size=(2, 500)) * 3
    values, changes = found(*points)
    assert (values > 0).all() and (changes <= 0).all()


def test_unknowns_with_an_objective_givens_and_strict_and_exact_goals():
    best = sosproof.prove("x^4 - 2*x^2 >= c", unknowns="c", maximize="c", **PATIENT)
    assert best.unknowns == {"c": -1}
    near = sosproof.prove("x + y <= c", "x^2 + y^2 <= 1", unknowns="c", minimize="c", **PATIENT)
    assert 0 < near.unknowns["c"] - 2**0.5 < 1e-5
    mixed = sosproof.prove(
        ["a*x + b*(x - 1) = 3*x - 1/2", "x^2 + c > x"], unknowns="a b c", **PATIENT
    ).unknowns
    assert (mixed["a"], mixed["b"]) == (Fraction(5, 2), Fraction(1, 2)) and mixed["c"] > Fraction(1, 4)
    assert sosproof.prove("a*x >= 1", unknowns="a", **PATIENT).status == "undecided"


def test_a_product_of_unknowns_is_refused_by_name():
    with pytest.raises(InputError, match=r"a\*b"):
        sosproof.prove("a*b*x^2 >= 0", unknowns="a b")
