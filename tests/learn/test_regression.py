"""List-decodable regression on planted models."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sosproof import InputError, regress
from sosproof.learn.regression import list_decode

CHECKER = Path(__file__).parents[2] / "scripts" / "check_certificate.py"
MODELS = np.array([[1.0, -0.5, 0.3, 0.2], [-0.7, 0.1, 0.9, -1.0], [0.2, 0.8, -0.6, 0.5]])  # intercept last


def planted(n, alpha, models, noise=0.01, seed=0):
    rng, m = np.random.default_rng(seed), round(alpha * n)
    x, y = rng.uniform(-2, 2, (n, models.shape[1] - 1)), 1.5 * rng.normal(size=n)
    for j, model in enumerate(models):
        y[j * m : (j + 1) * m] = x[j * m : (j + 1) * m] @ model[:-1] + model[-1] + noise * rng.normal(size=m)
    return x, y


def errors(result, models):
    found = np.array([[*model.coefficients, model.intercept] for model in result.models])
    return np.linalg.norm(found[:, None] - models, axis=2).min(axis=0)


@pytest.mark.parametrize("method", ["auto", "relaxation", "ascent", "ransac"])
def test_every_planted_model_is_listed_with_its_source(method):
    result = regress(*planted(1000, 0.2, MODELS), 0.2, tolerance=0.03, method=method, time_limit=600)
    assert result.status == "ok" and len(result.models) == 3 and errors(result, MODELS).max() < 0.01
    assert method == "auto" or {model.source for model in result.models} == {method}
    assert np.mean(result.labels[:200] == np.median(result.labels[:200])) > 0.9
    assert np.mean(result.labels[600:] == -1) > 0.9 and "not proofs" in result.report


def test_the_relaxation_works_in_twenty_dimensions():
    model = np.random.default_rng(1).normal(size=(1, 21)) / 5
    result = regress(*planted(2500, 0.25, model), 0.25, tolerance=0.03, method="relaxation", time_limit=600)
    assert errors(result, model) < 0.02


@pytest.mark.parametrize("noise", [0.1, 1e-3, 1e-6])
def test_the_tolerance_is_estimated(noise):
    result = regress(*planted(1500, 0.3, MODELS[:1], noise), 0.3, time_limit=600)
    assert 2.4 * noise < result.tolerance < 3.6 * noise
    assert len(result.models) == 1 and errors(result, MODELS[:1]) < noise


@pytest.mark.parametrize(
    ("share", "alpha", "noise"), [(0.3, 0.3, 0), (1, 1, 0), (1, 0.2, 0.1), (0.8, 0.5, 0.05)]
)
def test_exact_fits_and_majorities(share, alpha, noise):
    result = regress(*planted(400, share, MODELS[:1], noise), alpha, time_limit=600)
    assert len(result.models) == 1 and errors(result, MODELS[:1]) <= noise + 1e-9


def test_units_and_offsets_do_not_matter():
    x, y = planted(800, 0.25, MODELS[:1])
    units = np.array([1e-9, 1, 1e7])
    (model,) = regress((x + 1000) * units, 1e12 * (y + 1e5), 0.25, time_limit=600).models
    assert model.coefficients * units / 1e12 == pytest.approx(MODELS[0, :-1], abs=0.01)


def test_a_rare_category_gets_its_coefficient():
    x, y = planted(1500, 0.3, MODELS[:1])
    flags = np.random.default_rng(1).random((1500, 2)) < 0.1
    (model,) = regress(np.hstack([x, flags]), y + flags @ [2, -3], 0.3, time_limit=600).models
    assert model.coefficients[3:] == pytest.approx([2, -3], abs=0.02)


def test_a_dozen_inliers_are_enough():
    line = np.array([[1.0, 0.5]])
    assert errors(regress(*planted(30, 0.4, line), 0.4, time_limit=600), line) < 0.02


def test_bunched_decoys_and_dependent_columns():
    x, y = planted(1000, 0.2, MODELS[:1])
    x[-250:], y[-250:] = 30 + x[-250:] / 3, -20 + y[-250:] / 3
    wide = np.column_stack([x, x[:, 0] - x[:, 1]])
    result = regress(wide, y, 0.2, tolerance=0.03, time_limit=600)
    assert np.abs(result.models[0].predict(wide) - y)[:200].max() < 0.05


def test_without_polish_the_answer_is_only_near():
    result = regress(*planted(1500, 0.4, MODELS[:1]), 0.4, method="relaxation", polish=False, time_limit=600)
    assert 0.005 < errors(result, MODELS[:1]) < 0.5 and len(result.models) <= 5


@pytest.mark.parametrize(("polish", "error"), [(True, 0.02), (False, 0.2)])
def test_the_program_of_the_paper(polish, error):
    models = np.array([[0.6, -0.8, 0], [-1, 0.3, 0]])
    options = {
        "tolerance": 0.01,
        "intercept": False,
        "method": "program",
        "polish": polish,
        "time_limit": 600,
    }
    result = regress(*planted(40, 0.5, models, 0.002), 0.5, **options)
    assert errors(result, models).max() < error and result.models[0].source == "program"


def test_nothing_is_invented():
    result = regress(*planted(300, 0, MODELS), 0.3, tolerance=0.01, method="ascent", time_limit=600)
    assert (result.status, result.models) == ("undecided", [])


LINES = np.array([[1.0, 0.5], [-1.0, 0.0]])


@pytest.fixture
def table(tmp_path):
    rows = np.column_stack(planted(200, 0.3, LINES, 0.003))
    np.savetxt(tmp_path / "t.csv", rows, "%.4f", ",", header="=x,y", comments="")
    return tmp_path / "t.csv"


def test_a_complete_list_is_certified(cli, table):
    found = cli("regress", table, "--target", "y", "--alpha", 0.3, "--certify", "--json", "--time-limit", 600)
    assert (found.code, found.json["status"], len(found.json["models"])) == (0, "proved", 2)
    assert cli("verify", found.json["output"], "--data", table).code == 0
    assert (
        subprocess.run([sys.executable, CHECKER, found.json["output"]], capture_output=True).returncode == 0
    )


def test_a_model_left_out_is_the_witness(cli, table):
    words = ["--target", "y", "--alpha", 0.25, "--tolerance", 0.009, "--radius", 0.5, "--time-limit", 600]
    found = cli("regress", table, *words, "--certify", "--model", "1,0.5", "--json")
    assert (found.code, found.json["status"]) == (1, "disproved")
    witness = [np.divide(*map(int, f"{value}/1".split("/")[:2])) for value in found.json["witness"].values()]
    assert witness == pytest.approx(LINES[1], abs=0.02)


def test_a_model_that_the_search_missed_joins_the_list(table, monkeypatch):
    def forgetful(*arguments):
        found = list_decode(*arguments)
        found.models.pop()
        return found

    monkeypatch.setattr("sosproof.api.regress.list_decode", forgetful)
    result = regress(table, "y", 0.25, tolerance=0.009, certify=True, radius=0.5, time_limit=600)
    assert result.status == "proved" and errors(result, LINES).max() < 0.05
    assert result.models[-1].source == "witness"


def test_the_command_writes_csv_and_a_picture(cli, table):
    files = [table.with_name(name) for name in ("m.csv", "l.csv", "p.png")]
    outputs = ["-o", files[0], "--labels", files[1], "--plot", files[2]]
    assert cli("regress", table, "--target", "y", "--alpha", 0.3, *outputs).code == 0
    header, *models = csv.reader(files[0].read_text().splitlines())
    assert header == ["'=x", "intercept", "fitted", "source"]
    assert sorted(float(model[0]) for model in models) == pytest.approx([-1, 1], abs=0.01)
    assert len(files[1].read_text().splitlines()) == 201 and files[2].read_bytes().startswith(b"\x89PNG")
    assert cli("regress", table, "--target", "y", "--alpha", 0.3, "--labels", table).code == 2


X, Y = planted(400, 0.5, MODELS[:1])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"alpha": 0}, "above 0 and at most 1"),
        ({"alpha": "1.5"}, "not 1.5"),
        ({"alpha": 0.01}, "too few points"),
        ({"target": "price"}, "no column 'price'"),
        ({"target": Y[:5]}, "400 values"),
        ({"target": np.ones(400)}, "'y' is constant"),
        ({"data": np.column_stack([X, np.ones(400)])}, "'x4' is constant"),
        ({"tolerance": 0}, "must be positive"),
        ({"method": "magic"}, "method must be"),
        ({"method": "program"}, "at most 300 points"),
        ({"degree": 5}, "even number"),
        ({"radius": 1}, "go with --certify"),
        ({"certify": True, "models": [[1]], "tolerance": 1}, "needs 4 numbers"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        regress(**{"data": X, "target": Y, "alpha": 0.5} | changes)
