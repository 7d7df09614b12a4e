from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from slab_truth import IRIS, exact_rows, planar_optimum, points, slab_count

import sosproof
from sosproof import InputError, LimitExceeded

planar = st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=4, max_size=25).map(np.array)
deltas = st.sampled_from(["0.05", "0.1", "0.3", "0.8"])


@settings(max_examples=12)
@given(planar, deltas, st.sampled_from([{}, {"method": "majorant", "degree": 4}]))
def test_the_bracket_holds_the_optimum_of_an_angular_sweep(rows, delta, options):
    assume(np.linalg.matrix_rank(rows - rows.mean(axis=0)) == 2)
    result, n = sosproof.certify(rows, delta, jobs=1, **options), len(rows)
    assert result.upper * n >= planar_optimum(rows, float(delta), -1e-9)
    assert result.lower * n == slab_count(rows, list(result.witness.values()), delta)
    assert result.lower * n <= planar_optimum(rows, float(delta), 1e-9)
    assert options or (result.upper - result.lower) * n <= 1
    assert sosproof.verify(result, data=rows, delta=delta)


def test_iris_closes_to_within_a_point():
    result = sosproof.certify(IRIS, 0.1)
    rows = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=range(4))
    assert result.lower * 150 == slab_count(rows, list(result.witness.values()), "0.1") >= 28
    assert result.upper - result.lower <= Fraction(1, 150)
    assert "species" in result.report and "--method majorant" in result.report


def test_grouped_majorants_beat_the_prototype_on_iris():
    assert sosproof.certify(IRIS, 0.1, method="majorant", degree=8).upper <= Fraction(63, 150)


def test_in_many_dimensions_the_planner_does_as_well_as_a_named_degree():
    rows = points(1000, 20)
    named = sosproof.certify(rows, 0.1, degree=4)
    assert sosproof.certify(rows, 0.1, time_limit=20).upper <= named.upper + Fraction(1, 500)


def test_the_literal_program_is_as_tight_as_the_majorant():
    rows = points(10, 2)
    program, majorant = (sosproof.certify(rows, 0.1, method=m, degree=4) for m in ("program", "majorant"))
    assert planar_optimum(rows, 0.1) <= program.upper * 10 <= majorant.upper * 10 + 1 < 10
    assert program.method == "program" and sosproof.verify(program, strict_bounds=True)


@pytest.mark.parametrize("method", [{"method": "split"}, {"degree": 4}])
@pytest.mark.parametrize("center", ["origin", "any"])
def test_other_centres(center, method):
    rows = points(30, 2) + 0.5
    result = sosproof.certify(rows, 0.2, center=center, **method)
    *direction, shift = [*result.witness.values(), 0][:3]
    assert result.lower * 30 == slab_count(rows, direction, "0.2", center, shift)
    assert result.lower <= result.upper < 1
    assert sosproof.verify(result, data=rows, center=center, delta=0.2)


def test_an_absolute_width_about_a_given_centre_with_phi():
    rows = points(30, 2)
    result = sosproof.certify(rows, 0.3, center=[0.25, 0], absolute=True, phi="0.16")
    a, b = result.witness.values()
    inside = sum(((x - Fraction(1, 4)) * a + y * b) ** 2 <= (a * a + b * b) / 4 for x, y in exact_rows(rows))
    assert result.lower * 30 == inside >= result.upper * 30 - 1


def test_a_given_covariance_scales_the_width():
    rows = points(30, 2)
    scaled, absolute = (
        sosproof.certify(rows, 0.1, covariance=4 * np.eye(2)),
        sosproof.certify(rows, 0.2, absolute=True),
    )
    assert scaled.lower <= absolute.upper and absolute.lower <= scaled.upper


def test_a_planted_line_is_the_witness_among_linear_models():
    x = points(40, 1)[:, 0]
    y = np.where(np.arange(40) < 15, 2 * x + 1, 3 * points(40, 1, seed=1)[:, 0]).round(2)
    result = sosproof.certify({"x": x, "y": y}, target="y", tolerance=0.01)
    assert 15 <= result.lower * 40 <= result.upper * 40 <= 17
    assert result.witness == pytest.approx({"x": 2, "intercept": 1}, abs=0.05)


def test_a_direction_that_is_no_model_disproves_nothing():
    rows = np.c_[np.full(20, 3), points(20, 2)]
    result = sosproof.certify(rows, target=3, tolerance=0.01, epsilon=0.9)
    assert (result.status, result.upper) == ("undecided", 1)
    assert result.lower < 0.5 and "x1" in result.report


def test_a_dummy_explains_the_gap_and_does_not_stall_the_witness():
    rows = np.c_[points(60, 2), np.arange(60) < 5]
    result = sosproof.certify(rows, target=1, tolerance=0.1)
    level = max((abs(rows[:, 0] - y) < 0.1).sum() for y in rows[:, 0])
    assert result.upper * 60 >= 55 and result.lower * 60 >= level and "dummy" in result.report


def test_a_slab_of_no_width_counts_the_points_on_a_hyperplane():
    rows = np.random.default_rng(0).normal(size=(20, 3))
    result = sosproof.certify(rows, "1e-40")
    assert result.lower * 20 == slab_count(rows, list(result.witness.values()), "1e-40") == 2


def test_dependent_columns_are_named_and_fill_a_slab():
    a, b, other = points(20, 3).T
    result = sosproof.certify({"a": a, "other": other, "b": b, "total": (a + b).round(2)}, 0.1)
    assert (result.status, result.lower, result.upper) == ("proved", 1, 1)
    assert result.witness == {"a": 1, "other": 0, "b": 1, "total": -1}
    assert "dependent: a, b, total" in result.report


def test_a_constant_column_matters_about_the_mean_but_not_the_origin():
    rows = np.c_[points(20, 1), np.full(20, 2)]
    assert sosproof.certify(rows, 0.1).lower == 1
    assert sosproof.certify(rows, 0.1, center="origin").upper < 1


def test_a_rare_dummy_is_blamed():
    table = dict(zip("abc", points(600, 3).T, strict=True)) | {"rare": np.arange(600) < 4}
    result = sosproof.certify(table, 0.1)
    assert result.lower >= Fraction(596, 600) and "without rare" in result.report


@pytest.mark.parametrize(("epsilon", "status"), [(0.5, "proved"), (0.1, "disproved")])
def test_epsilon_is_proved_or_disproved(epsilon, status):
    rows = points(30, 2)
    assert 3 < planar_optimum(rows, 0.1) <= 15
    result = sosproof.certify(rows, 0.1, epsilon=epsilon)
    assert result.status == sosproof.verify(result).status == status


def test_a_bound_out_of_reach_is_undecided_and_shows_its_obstacle():
    result = sosproof.certify(points(40, 3), 0.1, epsilon=0.3, degree=2)
    assert result.status == "undecided" and result.upper > 0.3
    assert sosproof.verify(result) and not sosproof.verify(result, epsilon=0.3)
    assert result.pseudo_distribution.expectation("u1^2 + u2^2 + u3^2") == pytest.approx(1)
    assert -1e-9 <= result.pseudo_distribution.expectation("u1^2") <= 1 + 1e-9
    assert result.whitening.shape == (3, 3)


@pytest.mark.parametrize("options", [{}, {"degree": 4}])
def test_units_and_a_terrible_basis_change_nothing(options):
    rows = np.random.default_rng(0).integers(-999, 999, (200, 3))
    basis = np.array([[1, 1, 1], [10**8, 10**8 + 1, 10**8], [0, 3, 7]])
    assert np.linalg.cond(basis) > 1e8
    plain, skewed = (sosproof.certify(table, 0.1, **options) for table in (rows, rows @ basis.T))
    assert abs(plain.upper - skewed.upper) <= 0.01


@pytest.mark.parametrize("kind", ["heavy", "discrete", "duplicated", "line"])
def test_awkward_points_close(kind):
    rng = np.random.default_rng(1)
    rows = {
        "heavy": rng.standard_cauchy((100, 3)),
        "discrete": rng.integers(0, 3, (100, 3)),
        "duplicated": np.repeat(points(10, 3), 10, axis=0),
        "line": rng.normal(size=(100, 1)),
    }[kind]
    result = sosproof.certify(rows, 0.1)
    assert (
        result.upper * 100 - 1 <= result.lower * 100 == slab_count(rows, list(result.witness.values()), "0.1")
    )


def test_a_named_method_and_degree_give_the_same_bytes():
    first, second = (
        sosproof.certify(points(50, 3), 0.1, method="majorant", degree=4, jobs=j) for j in (1, 2)
    )
    assert first.certificate == second.certificate


@pytest.mark.parametrize("solver", ["scs", "clarabel"])
def test_other_solvers_agree(solver):
    ours, theirs = (sosproof.certify(points(30, 2), 0.1, degree=4, solver=name) for name in (None, solver))
    assert abs(ours.upper - theirs.upper) * 30 <= 1


def test_a_list_of_widths_gives_a_list_of_growing_bounds():
    narrow, wide = sosproof.certify(points(40, 2), [0.05, "1/2"])
    assert narrow.upper < wide.lower


def test_resuming_tightens_and_never_loosens():
    rows = points(300, 3)
    rough = sosproof.certify(rows, 0.1, epsilon=0.3)
    tight = sosproof.certify(resume=rough)
    assert tight.upper < rough.upper and tight.lower >= rough.lower
    assert sosproof.certify(rows[::-1], 0.1, resume=tight, degree=2).upper == tight.upper
    with pytest.raises(InputError, match="another table"):
        sosproof.certify(rows + 1, resume=rough)
    with pytest.raises(InputError, match="another slab"):
        sosproof.certify(rows, 0.2, resume=rough)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0}, "delta must be positive"),
        ({"delta": None}, "give delta"),
        ({"epsilon": 1.5}, "from 0 to 1"),
        ({"degree": 3}, "even"),
        ({"method": "magic"}, "the method is one of"),
        ({"method": "split", "strict_bounds": True}, "no single identity"),
        ({"solver": "nothing"}, "not installed"),
        ({"center": "middle"}, "the center is"),
        ({"center": [1, 2, 3]}, "3 coordinates"),
        ({"covariance": [[1, 2], [2, 1]]}, "semidefinite"),
        ({"tolerance": 1}, "goes with a target"),
        ({"time_limit": 0}, "time limit"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        sosproof.certify(points(5, 2), **{"delta": 0.1} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"degree": 12}, r"side 1,623,160 .* degree 4 would fit"),
        ({"method": "program", "degree": 6}, "unknowns"),
        ({"method": "split"}, "boxes"),
    ],
)
def test_a_request_that_cannot_fit_says_what_would(options, message):
    with pytest.raises(LimitExceeded, match=message):
        sosproof.certify(points(100, 30), 0.1, **options)
