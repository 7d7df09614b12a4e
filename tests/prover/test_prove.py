"""Proofs and counterexamples, judged by the standard-library checker and by Python's own fractions."""

import json
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import sosproof

ROOT = Path(__file__).parents[2]
POSITIVE = ["a > 0", "b > 0", "c > 0"]
NONNEGATIVE = ["a >= 0", "b >= 0", "c >= 0"]
MOTZKIN = "x^4*y^2 + x^2*y^4 + z^6 - 3*x^2*y^2*z^2"
PATIENT = {"time_limit": 600}

TRUE = {
    "a tight square": ("x^2 + 1 >= 2*x", []),
    "a denominator that vanishes": (f"{MOTZKIN} >= 0", []),
    "irrational zeros": ("x^4 - 4*x^2 + 4 + y^2 - 2*x*y + x^2 >= 0", []),
    "squares over the reals but not the rationals": (
        "x^4 + x*y^3 + y^4 - 3*x^2*y*z - 4*x*y^2*z + 2*x^2*z^2 + x*z^3 + y*z^3 + z^4 >= 0",
        [],
    ),
    "Schur": ("a*(a - b)*(a - c) + b*(b - a)*(b - c) + c*(c - a)*(c - b) >= 0", NONNEGATIVE),
    "quotients": ("a/b + b/c + c/a >= 3", POSITIVE),
    "a divisor whose sign takes a proof": ("1/(x^2 - x + 1) <= 4/3", []),
    "a negative divisor": ("x + 1/x <= -2", ["x < 0"]),
    "homogenising": ("1/a + 1/b + 1/c >= 3", [*POSITIVE, "a + b + c = 3"]),
    "a product that is 1": ("a + b + c >= 3", [*POSITIVE, "a*b*c = 1"]),
    "a sphere": ("a + 2*b + 2*c <= 3", ["a^2 + b^2 + c^2 = 1"]),
    "a triangle": ("a*b*c >= (a + b - c)*(b + c - a)*(c + a - b)", ["a + b > c", "b + c > a", "c + a > b"]),
    "symmetry": (
        "(a + b + c + d)^5 >= 256*a*b*c*d*(a + b + c + d) + a*b*(a - b)^2*(a + b) + c*d*(c - d)^2*(c + d)",
        [*NONNEGATIVE, "d >= 0"],
    ),
    "a distant box": ("x*y - x - y >= 999999", ["(x - 1001)*(1003 - x) >= 0", "1001 <= y <= 1002"]),
    "bad scaling": ("10^12*x^4 + y^4/10^12 >= 2*x^2*y^2", []),
    "a distant minimum": ("x^2 - 2000*x + 1000000 + y^4 - 4*y + 3 >= 0", []),
    "slack that doubles cannot see": ("x + y <= 1.41421356237309504880168873", ["x^2 + y^2 = 1"]),
    "a strict goal": ("x^2 - x + 1 > 0", []),
    "a strict goal from a strict given": ("x^2 + x*y + y^2 > 0", ["x != 0"]),
    "an equation": ("x^3 + y^3 = 1 - 3*x*y", ["x + y = 1"]),
    "an equation from inequalities": ("x = y", ["x^2 + y^2 <= 2*x*y"]),
    "an equation from a radical": ("x*y = 0", ["x^2*y^3 = 0"]),
    "an inequation": ("x^2 + 1 != x", []),
    "a chain": ("0 <= x*(1 - x) <= 1/4", ["0 <= x <= 1"]),
    "no variables": ("1/3 > 0.333", []),
    "sparsity": (" + ".join(f"x{j}^4 - 2*x{j}^2*x{j + 1} + x{j + 1}^2" for j in range(20)) + " >= 0", []),
    "sparsity beside dense programs that are out of reach": (
        " + ".join(f"x{j}^4 + x{j + 1}^4 + 3*x{j}*x{j + 1} + x{j} + 3" for j in range(20)) + " >= 0",
        [],
    ),
}
FALSE = {
    "at a simple point": (f"{MOTZKIN} >= 1e-15*x^6", []),
    "at an irrational point": ("x^4 - 4*x^2 + 4 >= 1e-15", []),
    "far away": ("(x*y - 1)^2 + x^2 >= 1e-15", []),
    "on a circle": ("x + y <= 1.414213562373094", ["x^2 + y^2 = 1"]),
    "on the edge of a disc": ("x + y <= 1.414213562373094", ["x^2 + y^2 <= 1"]),
    "on a cubic surface": ("a + 2*b + 3*c >= 5.46", [*POSITIVE, "a*b*c = 1"]),
    "only where it is tight": ("x^2 + 1 > 2*x", []),
    "where a factor vanishes": ("y >= 0", ["x^2*y >= 0"]),
    "by the sign of a divisor": ("x + 1/x >= 2", []),
    "as an equation": ("(x + y)^2 = x^2 + y^2", []),
    "as an inequation": ("3*x != 1", []),
    "with no variables": ("1 > 2", []),
}


def holds(relation, point):
    """Evaluate one of this file's own relations in exact fractions."""
    exact = re.sub(r"(?<![\w.])[0-9][0-9.]*(e-[0-9]+)?", r'F("\g<0>")', relation.replace("^", "**"))
    return eval(exact.replace(" = ", " == "), {"F": Fraction, **point})


@pytest.fixture(scope="module")
def second_opinion(tmp_path_factory):
    script = ROOT / "scripts/check_certificate.py"
    path = tmp_path_factory.mktemp("certificates") / "certificate.json"

    def exit_status(result):
        result.save(path)
        return subprocess.run([sys.executable, "-S", script, path], capture_output=True).returncode

    return exit_status


@pytest.mark.parametrize("name", TRUE)
def test_a_true_statement_is_proved(name, second_opinion):
    result = sosproof.prove(*TRUE[name], **PATIENT)
    assert (result.status, result.vacuous) == ("proved", False)
    assert second_opinion(result) == 0


@pytest.mark.parametrize("name", FALSE)
def test_a_false_statement_gets_an_exact_counterexample(name):
    goal, hypotheses = FALSE[name]
    result = sosproof.prove(goal, hypotheses, **PATIENT)
    assert result.status == "disproved"
    assert all(holds(hypothesis, result.counterexample) for hypothesis in hypotheses)
    assert not holds(goal, result.counterexample)


@settings(max_examples=25)
@given(
    st.sampled_from(["a denominator that vanishes", "Schur", "homogenising", "a sphere", "a triangle"]),
    st.permutations(["p", "q2", "q10"]),
    st.sampled_from(["10^12", "10^-12", "7/3"]),
    st.sampled_from(["w^2 <= 5", "p <= 10^9", "w >= p^2 + q2", "p^2 + q2^2 <= 10^6"]),
    st.randoms(use_true_random=False),
)
def test_names_order_scale_and_irrelevant_givens_do_not_matter(name, names, scale, irrelevant, random):
    def renamed(text):
        return re.sub("[abcxyz]", lambda match: names["abcxyz".index(match[0]) % 3], text)

    left, relation, right = re.split("(>=|<=)", renamed(TRUE[name][0]))
    hypotheses = [*map(renamed, TRUE[name][1]), irrelevant]
    random.shuffle(hypotheses)
    assert sosproof.prove(f"{scale}*({left}) {relation} {scale}*({right})", hypotheses, **PATIENT)


FACTORS = st.sampled_from(["x", "y", "x - 1", "x + y", "x - y", "2 - x", "x*y - 1", "x^2 + 1", "-2"])
RELATIONS = st.builds(
    lambda factors, relation: f"{'*'.join(f'({factor})' for factor in factors)} {relation} 0",
    st.lists(FACTORS, min_size=1, max_size=3),
    st.sampled_from([">=", ">", "=", "!=", "<=", "<"]),
)


@settings(max_examples=60)
@given(RELATIONS, st.lists(RELATIONS, max_size=3))
def test_verdicts_on_products_agree_with_a_grid(goal, hypotheses):
    result = sosproof.prove(goal, hypotheses, time_limit=1)
    grid = [{"x": Fraction(i, 2), "y": Fraction(j, 2)} for i in range(-4, 6) for j in range(-4, 6)]
    feasible = [point for point in grid if all(holds(hypothesis, point) for hypothesis in hypotheses)]
    if result.status == "proved":
        assert all(holds(goal, point) for point in feasible)
        assert not (result.vacuous and feasible)
    elif result.status == "disproved":
        assert not holds(goal, result.counterexample)


def test_contradictory_givens_make_a_proof_vacuous():
    result = sosproof.prove("z >= 0", ["x^2 + y^2 <= 1", "x*y >= 1"], **PATIENT)
    assert result.status == "proved" and result.vacuous and "vacuous" in result.report
    assert not sosproof.prove("x^2 >= 1", ["x^2 = 2"], **PATIENT).vacuous


def test_refute_proves_or_finds_a_point():
    assert sosproof.refute(["x^2 + y^2 < 1", "x + y > 3/2"], **PATIENT).status == "proved"
    assert sosproof.refute(["x^2 + y^2 <= 2", "x + y >= 2"], **PATIENT).counterexample == {"x": 1, "y": 1}


def test_a_false_goal_is_found_beside_a_true_one():
    assert sosproof.prove([f"{MOTZKIN} >= 0", "x >= 0"], **PATIENT).status == "disproved"


def test_a_static_proof_is_one_identity_and_a_failure_shows_its_obstruction():
    goal = "x^4*y^2 + x^2*y^4 + 1 - 3*x^2*y^2"
    stuck = sosproof.prove(f"{goal} >= 0", degree=6, static=True, **PATIENT)
    assert stuck.status == "undecided" and stuck.certificate is None and "--degree" in stuck.report
    assert stuck.pseudo_distribution.expectation(goal) < 0
    assert np.linalg.eigvalsh(stuck.pseudo_distribution.moment_matrix())[0] > -1e-9
    found = sosproof.prove(f"{goal} >= 0", degree=8, static=True, **PATIENT)
    assert [step["rule"] for step in json.loads(found.certificate)["proof"]["steps"]] == ["identity"]


def test_the_same_input_gives_the_same_bytes():
    first, second = (sosproof.prove(*TRUE["a triangle"], **PATIENT) for _ in range(2))
    assert first.certificate == second.certificate


@pytest.mark.parametrize("solver", ["scs", "clarabel"])
def test_other_solvers_prove_too(solver):
    assert sosproof.prove(*TRUE["Schur"], solver=solver, **PATIENT)


def test_a_symbols_assumptions_are_hypotheses_and_the_proof_converts_to_sympy():
    x, y = sympy.Symbol("x", positive=True), sympy.Symbol("y")
    result = sosproof.prove(x**3 + x >= 2 * x**2 - x * y**2, **PATIENT)
    assert result.status == "proved" and "x > 0" in result.report
    equations = result.to_sympy()
    assert equations and all(sympy.expand(each.lhs - each.rhs) == 0 for each in equations)
    assert equations[-1].free_symbols == {x, y}
    assert sosproof.prove(y**3 + y >= 2 * y**2, **PATIENT).status == "disproved"


def test_names_are_escaped_for_jupyter():
    symbol = sympy.Symbol("<b>")
    page = sosproof.prove(symbol**2 + 1 >= 2 * symbol, **PATIENT)._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and "<sup>2</sup>" in page


@pytest.mark.parametrize(
    ("verb", "objective", "hypotheses", "optimum"),
    [
        (sosproof.minimize, "x^2 + x*y + y^2 - x", [], Fraction(-1, 3)),
        (sosproof.maximize, "x*y*z", ["x >= 0", "y >= 0", "z >= 0", "x + 2*y + 3*z <= 6"], Fraction(4, 3)),
        (sosproof.minimize, "x + 4/x", ["x > 0"], 4),
        (sosproof.maximize, "x*y + y*z - x*z", ["x^2 = 1", "y^2 = 1", "z^2 = 1"], 1),
        (sosproof.minimize, "5", [], 5),
    ],
)
def test_a_rational_optimum_is_exact(verb, objective, hypotheses, optimum):
    result = verb(objective, hypotheses, **PATIENT)
    assert result.lower == result.upper == optimum
    assert holds(f"{objective} = {optimum}", result.point)


def test_an_irrational_optimum_is_bracketed():
    result = sosproof.maximize("x + y", "x^2 + y^2 = 1", **PATIENT)
    assert result.lower**2 < 2 < result.upper**2 and result.upper - result.lower < 2e-6
    assert holds("x^2 + y^2 = 1", result.point)


def test_an_optimum_with_no_rational_point_still_gets_its_bound():
    result = sosproof.minimize("x", "x^2 = 2", **PATIENT)
    assert result.upper is None and -1.41422 < result.lower < -(2**0.5)


@pytest.mark.parametrize(
    ("objective", "hypotheses"), [("x^3 - x", []), ("-x", ["y >= x^2"]), ("-1/x", ["0 < x <= 1"])]
)
def test_an_unbounded_objective_is_named(objective, hypotheses):
    result = sosproof.minimize(objective, hypotheses, **PATIENT)
    assert result.unbounded and result.lower is None and not result


def test_an_infeasible_problem_gets_a_refutation():
    result = sosproof.minimize("x", ["x^2 + y^2 <= 1", "x + y >= 2"], **PATIENT)
    assert result.infeasible and json.loads(result.certificate)["statement"]["kind"] == "infeasible"


def test_time_runs_out_honestly():
    result = sosproof.prove(*TRUE["symmetry"], time_limit=1e-6)
    assert result.status == "undecided" and result.certificate is None
