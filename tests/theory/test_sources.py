"""Hypercontractivity, slab mass and dense directions, against known values and brute force."""

import subprocess
import sys
from fractions import Fraction
from math import comb, erf, prod
from pathlib import Path

import numpy as np
import pytest

from sosproof import InputError, certify_mass, hypercontractive, law, moment_bounds

CHECKER = Path(__file__).parents[2] / "scripts" / "check_certificate.py"
TABLE = np.random.default_rng(0).exponential(size=(60, 2)).round(2)
ANGLES = np.linspace(0, 2 * np.pi, 20_000)
DIRECTIONS = np.array([np.cos(ANGLES), np.sin(ANGLES)])


def standardised(y):
    return (y - y.mean(axis=0)) / y.std(axis=0)


@pytest.mark.parametrize("d", [1, 2, 7, 1000])
def test_fourth_moment_ratios_are_exact(d):
    for name, ratio in [
        ("gaussian", 3),
        ("cube", 3 - Fraction(6, 5 * d)),
        ("sphere", Fraction(3 * d, d + 2)),
    ]:
        result = hypercontractive(law(name, d))
        assert (result.status, result.lower, result.upper) == ("proved", ratio, ratio)


@pytest.mark.parametrize("order", [4, 6])
def test_a_table_is_bracketed_around_its_greatest_ratio(order):
    greatest = np.max(np.mean(standardised(TABLE @ DIRECTIONS) ** order, axis=0))
    result = hypercontractive(TABLE @ [[1e6, 0], [1e6, 1e-3]], order)
    assert [float(result.lower), float(result.upper)] == pytest.approx([greatest] * 2, rel=1e-4)


def test_a_larger_table_is_bracketed_within_a_percent():
    result = hypercontractive(law("cube", 9).sample(400).round(3), time_limit=600)
    assert result.lower <= result.upper <= Fraction(101, 100) * result.lower


def test_quadratic_forms_of_the_gaussian_reach_fifteen():
    result = hypercontractive(law("gaussian", 3), forms="quadratic")  # the kurtosis of χ² with one degree
    assert result.lower == pytest.approx(15) and 15 <= result.upper < 15.01


def test_a_quadratic_witness_has_its_stated_ratio():
    result = hypercontractive(TABLE, forms="quadratic")
    x, y = (TABLE - TABLE.mean(axis=0)).T
    form = sum(
        float(result.witness[name]) * z for name, z in [("x1*x1", x * x), ("x1*x2", x * y), ("x2*x2", y * y)]
    )
    assert (
        np.mean(standardised(form) ** 4) == pytest.approx(float(result.lower))
        and result.upper >= result.lower
    )


@pytest.mark.parametrize(
    ("degree", "optimum", "chebyshev"),
    [(4, 0.671, 0.981), (12, 0.466, 0.858), (24, 0.355, 0.660), (40, 0.289, 0.522)],
)
def test_gaussian_boxes_have_their_known_means(degree, optimum, chebyshev):
    for box, mean in (("optimal", optimum), ("chebyshev", chebyshev)):
        assert certify_mass(law("gaussian", 50), "0.1", degree=degree, box=box).upper == pytest.approx(
            mean, abs=1e-3
        )


@pytest.mark.parametrize(("shift", "most"), [(0, 0.21), (1, 0.15), (-3, 0.01)])
def test_the_gaussian_bound_is_above_the_true_mass(shift, most):
    mass = (erf((shift + 0.1) / 2**0.5) - erf((shift - 0.1) / 2**0.5)) / 2
    assert mass < certify_mass(law("gaussian", 3), "0.1", shift=shift, degree=100).upper < most


@pytest.mark.parametrize("name", ["cube", "ball:1.5"])
def test_small_laws_at_degree_twelve(name):
    assert 0.08 < certify_mass(law(name, 4), "0.1", degree=12).upper <= 0.41


def test_density_rules_out_the_atoms_of_a_sparse_direction():
    signs = law("rademacher", 40)
    assert certify_mass(signs, "0.1", degree=20).upper >= Fraction(1, 2)  # along (1, 1, 0, ...)
    dense = certify_mass(signs, "0.1", degree=20, dense="0.05")
    assert comb(20, 10) / 2**20 < dense.upper < 0.45 and "CONDITIONAL" in dense.report


@pytest.mark.parametrize("shift", [0, -0.7])
def test_a_table_mass_is_above_every_slab(shift):
    fullest = np.max(np.mean(np.abs(standardised(TABLE @ DIRECTIONS) - shift) <= 0.1, axis=0))
    result = certify_mass(TABLE, "0.1", shift=shift, degree=8)
    assert 0.7 * fullest <= result.lower <= result.upper and fullest <= result.upper < 1


@pytest.mark.parametrize("k", [2, 3])
def test_lemmas_4_4_and_4_5(k):
    gaussian, dense = prod(range(1, 2 * k, 2)), Fraction(1, 20)
    result = moment_bounds(law("cube", 30), 2 * k, dense=dense)
    assert (result.at_least, result.upper) == (gaussian * (1 - comb(k, 2) * dense), gaussian)
    sharp = moment_bounds(law("cube", 30), 2 * k, dense=dense, sharp=True)
    assert result.at_least < sharp.at_least < sharp.upper < result.upper and sharp.to_json()["conditional"]


def test_dense_bounds_of_a_table_cover_its_dense_directions():
    ratios = np.mean(standardised(TABLE @ DIRECTIONS[:, np.sum(DIRECTIONS**4, axis=0) <= 0.6]) ** 4, axis=0)
    result = moment_bounds(TABLE, dense="0.6")
    assert ratios.min() - 0.05 < result.at_least <= ratios.min()
    assert ratios.max() <= result.upper < ratios.max() + 0.01


def test_a_bound_that_is_asked_for_gets_its_verdict():
    assert hypercontractive(law("cube", 4), at_most="2.7").status == "proved"
    assert hypercontractive(law("cube", 4), at_most="2.69").status == "disproved"
    assert certify_mass(TABLE, "0.1", epsilon="0.05").status == "disproved"
    assert certify_mass(law("cube", 4), "0.1", epsilon="0.2", degree=4).status == "undecided"


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: hypercontractive(TABLE, forms="quadratic"), 0),
        (lambda: hypercontractive(law("exponential", 2), 6), 0),
        (lambda: moment_bounds(law("cube", 10**6), 6, dense="0.01"), 0),
        (lambda: certify_mass(TABLE, "0.2", shift=1, dense="0.9", degree=4, box="chebyshev"), 0),
        (lambda: hypercontractive(TABLE, at_most=2), 1),
        (lambda: certify_mass(law("ball:1.5", 3), "0.1", degree=8), 3),
    ],
)
def test_the_second_checker_agrees(make, code, tmp_path):
    make().save(tmp_path / "c.json")
    assert (
        subprocess.run([sys.executable, CHECKER, tmp_path / "c.json"], capture_output=True).returncode == code
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: hypercontractive(TABLE, 5), "even number .* not 5"),
        (lambda: hypercontractive(TABLE, forms="cubic"), "linear or quadratic"),
        (lambda: hypercontractive([[1, 2]] * 3), "constant"),
        (lambda: hypercontractive(law("product:0,1,0,3", 2), 6), "up to order 6"),
        (lambda: moment_bounds(law("cube", 30), dense="0.03"), "below 1/d"),
        (lambda: certify_mass(law("cube", 3), "0.1", degree=6, box="chebyshev"), "multiple of 4"),
        (lambda: certify_mass(law("cube", 3), "0.1", degree=400), "limit"),
        (lambda: certify_mass(law("cube", 2).affine([[1, 1]]), "0.1", dense=1), "affine image"),
    ],
)
def test_bad_parameters_are_named(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_the_command(cli, tmp_path):
    found = cli("hypercontractive", "--law", "cube", "--dim", 6, "--json").json
    assert (found["status"], found["lower"], found["upper"]) == ("proved", "14/5", "14/5")
    both = cli("hypercontractive", "--law", "cube", "--dim", 30, "--dense", "0.05", "--two-sided")
    assert both.code == 0 and "2.85 <=" in both.out and "CONDITIONAL" in both.out
    np.savetxt(table := tmp_path / "t.csv", TABLE, "%.2f", ",")
    written = cli("hypercontractive", table, "--order", 4, "--json").json
    assert cli("verify", written["output"], "--data", table, "--json").json["upper"] == written["upper"]
    assert cli("hypercontractive", table, "--at-most", 2).code == 1
    for words in (["-o", table], ["--law", "cube"], ["--order", 3], ["--sharp"]):
        assert cli("hypercontractive", table, *words).code == 2
