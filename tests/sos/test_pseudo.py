"""Pseudo-distributions against true finite distributions, where reweighting can be computed directly."""

import pickle
from itertools import product

import numpy as np
import pytest
import sympy

from sosproof import InputError, PseudoDistribution, fix_coordinates, fix_scalar
from sosproof.kernel.polynomial import ring
from sosproof.sos.monomials import as_polynomials, monomials
from sosproof.sos.program import Program

POINTS = np.random.default_rng(0).normal(size=(7, 2))
SHARES = np.arange(1, 8) / 28


def moments_of(points, shares, degrees):
    return {m: shares @ np.prod(points**m, axis=1) for m in monomials(points.shape[1], degrees)}


@pytest.fixture(params=["moments", "points"])
def finite(request):
    if request.param == "points":
        return PseudoDistribution.from_points(POINTS, 8, SHARES, ["x", "y"])
    return PseudoDistribution.from_moments(moments_of(POINTS, 3 * SHARES, range(9)), ["x", "y"])


def test_expectations_are_those_of_the_points(finite):
    x, y = POINTS.T
    assert finite.expectation("x^3*y - y/2 + 1") == pytest.approx(SHARES @ (x**3 * y - y / 2 + 1))
    assert finite.expectation(sympy.Symbol("y") ** 2) == pytest.approx(SHARES @ y**2)
    assert finite.mean() == pytest.approx(SHARES @ POINTS)
    assert finite.covariance() == pytest.approx(np.cov(POINTS.T, aweights=SHARES, bias=True))
    assert np.linalg.eigvalsh(finite.moment_matrix(2))[0] > 0


def test_reweighting_twice_multiplies_the_weights_and_spends_degree(finite):
    x, y = POINTS.T
    shares = SHARES * ((x + 1) ** 2 + (x * y) ** 2) * y**2
    result = pickle.loads(pickle.dumps(finite.reweighted("x + 1", "x*y").reweighted("y")))
    assert (result.degree, result.spent) == (2, 6)
    assert result.second_moments() == pytest.approx(POINTS.T * shares @ POINTS / shares.sum())
    with pytest.raises(InputError, match="needs degree 3"):
        result.expectation("x^3")


def test_even_reweighting_raises_the_second_moment(finite):
    assert finite.reweighted("x^2").expectation("x^2") > finite.expectation("x^2")


def test_gaussian_rounding_matches_two_moments(finite):
    draws = finite.gaussian_rounding(40_000, seed=1)
    assert draws.mean(axis=0) == pytest.approx(finite.mean(), abs=0.03)
    assert np.cov(draws.T) == pytest.approx(finite.covariance(), abs=0.03)
    draws = finite.gaussian_rounding(40_000, symmetric=True)
    assert draws.T @ draws / len(draws) == pytest.approx(finite.second_moments(), abs=0.03)


def test_moments_of_one_degree_live_on_the_sphere():
    units = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
    sphere = PseudoDistribution.from_moments(moments_of(units, SHARES, [6]))
    assert sphere.second_moments() == pytest.approx(units.T * SHARES @ units)
    assert not sphere.mean().any()


def test_the_dual_of_a_program_sits_on_the_minimisers():
    x, y = ring(2).gens()
    program = Program(-((x**2 - 1) ** 2) - (y - x) ** 2 - 2)
    program.add_scalar(ring(2).constant(1), -1.0)
    program.add_squares(as_polynomials(monomials(2, range(3)), ring(2)))
    dual = PseudoDistribution.from_program(program, ["x", "y"])
    assert dual.second_moments() == pytest.approx(np.ones((2, 2)), abs=1e-3)
    assert fix_scalar(dual, "x").distribution.mean() ** 2 == pytest.approx([1, 1], abs=1e-2)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: PseudoDistribution.from_moments({}), "tuples of exponents"),
        (lambda: PseudoDistribution.from_moments({(0,): -1, (1,): 1}), "must be positive"),
        (lambda: PseudoDistribution.from_moments({(0,): np.nan}), "finite"),
        (lambda: PseudoDistribution.from_moments({(0,): 1}, ["x", "y"]), "1 different names"),
        (lambda: PseudoDistribution.from_moments({(0,): 1, (2,): 1}).mean(), "no moment for x1"),
        (lambda: PseudoDistribution.from_points([[0]], 4).reweighted("x1"), "positive pseudo-expectation"),
        (lambda: PseudoDistribution.from_points([[0]], 4).expectation("y"), "uses 'y'"),
        (lambda: PseudoDistribution.from_points([[1]], 4).expectation("1/x1"), "divides"),
        (lambda: PseudoDistribution.from_points([[0], [1]], 4, [1, -1]), "not negative"),
        (lambda: fix_scalar(PseudoDistribution.from_points([[1]], 1), "x1"), "needs degree 2"),
        (lambda: fix_coordinates(PseudoDistribution.from_points(np.eye(5), 9), 0.1, 0.1, z=1), "4\\^z"),
    ],
)
def test_bad_requests_are_named(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_fixing_a_scalar_finds_the_furthest_atom():
    atoms = np.array([[-1.5], [-0.2], [0.9], [1.4]])
    result = fix_scalar(PseudoDistribution.from_points(atoms, 12), "x1", 0.01, t=2)
    assert result.fixed and result.value == pytest.approx(-1.5) and result.distribution.spent == 6
    assert result.distribution.expectation("(x1 + 1.5)^4") < (0.01 * 1.5) ** 4


def test_fixing_a_scalar_says_when_the_degree_runs_out():
    result = fix_scalar(PseudoDistribution.from_points(np.linspace(-1, 1, 9)[:, None], 4), "x1", 0.01)
    assert not result.fixed and "ran out" in result.report and result.spread > 0.01


def test_algorithm_5_2_breaks_the_sign_of_a_symmetric_distribution():
    axes = np.vstack([np.eye(4), -np.eye(4)])
    result = fix_coordinates(PseudoDistribution.from_points(axes, 12), 0.2, 0.01)
    assert result.outcome == "small"
    assert np.sort(np.abs(result.centre)) == pytest.approx([0, 0, 0, 1])
    assert result.distribution.mean() == pytest.approx(result.centre, abs=1e-9)


def test_algorithm_5_2_leaves_a_dense_residual():
    points = [[0.8 * first, *(0.6 / 6**0.5 * s for s in rest)] for first, *rest in product([-1, 1], repeat=7)]
    result = fix_coordinates(PseudoDistribution.from_points(points, 8), 0.35, 0.01)
    assert result.outcome == "dense" and np.abs(result.centre) == pytest.approx([0.8] + [0] * 6)


@pytest.mark.parametrize("degree", [2, 4])
def test_algorithm_5_2_reports_exhaustion(degree):
    result = fix_coordinates(PseudoDistribution.from_points([[1, 0], [-1, 0]], degree), 0.2, 0.01)
    assert result.outcome == "exhausted" and "ran out" in result.report
