"""`prove`, `show` and `verify --problem` on the command line."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import sosproof

EXAMPLES = Path(__file__).parents[2] / "certificates"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.sos")), ids=lambda path: path.stem)
def test_each_example_is_proved_tied_to_its_file_and_shown(example, tmp_path, cli):
    problem = shutil.copy(example, tmp_path)
    run = cli("prove", problem, "--json", "--time-limit", 600)
    assert (run.code, run.json["output"]) == (0, str(tmp_path / f"{example.stem}.cert.json"))
    assert cli("verify", run.json["output"], "--problem", problem).code == 0
    other = EXAMPLES / ("motzkin.sos" if example.stem != "motzkin" else "lagrange.sos")
    assert cli("verify", run.json["output"], "--problem", other).code == 1
    assert "Proof" in cli("show", run.json["output"]).out


def test_an_extra_hypothesis_does_not_pass_for_the_problem(tmp_path, cli):
    (tmp_path / "asked.sos").write_text("prove x^3 >= 0")
    sosproof.prove("x^3 >= 0", "x >= 0").save(tmp_path / "weaker.json")
    run = cli("verify", tmp_path / "weaker.json", "--problem", tmp_path / "asked.sos")
    assert run.code == 1 and "assumes x >= 0" in run.out + run.err


def test_exit_statuses_and_json(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("prove", "-x^2 - h^2 <= 0").code == 0
    assert cli("prove", "x*y >= 0", "--given", "-x <= 0", "--given", "y >= 0").code == 0
    false = cli("prove", "2*x != 1", "--json")
    assert (false.code, false.json["counterexample"]) == (1, {"x": "1/2"})
    optimum = cli("prove", "minimize x^2 - x", "--json").json
    assert (optimum["lower"], optimum["upper"]) == ("-1/4", "-1/4")
    assert cli("prove", EXAMPLES / "motzkin.sos", "--degree", 6, "--static", "-o", "no.json").code == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.sos"], "cannot read"),
        (["x >= 0", "--degree", 0], "degree"),
        (["x >= 0", "--resolve"], "--from"),
        (["x >= 0", "--statik"], "statik"),
        (["x >= 0", "--from", EXAMPLES / "motzkin.sos"], "not JSON"),
        ([EXAMPLES / "motzkin.sos", "-o", EXAMPLES / "motzkin.sos"], "also uses it"),
    ],
)
def test_unusable_input_exits_2(arguments, message, cli):
    run = cli("prove", *arguments)
    assert run.code == 2 and message in run.err


def test_show_prints_the_identity_factored():
    assert "x^2 - 2*x + 1 = (x - 1)^2" in sosproof.show(sosproof.prove("x^2 + 1 >= 2*x")).report


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda x: sosproof.certify(x, "0.1", method="majorant", degree=4), "Majorant of degree 4"),
        (lambda x: sosproof.certify(x, "0.1", method="split", epsilon="0.5"), "boxes"),
        (lambda x: sosproof.certify(x[:5], "0.1", method="program", degree=4), "w_i = 1"),
        (lambda x: sosproof.certify(sosproof.law("gaussian", 3), "0.1", degree=4), "P is nowhere negative"),
        (lambda x: sosproof.hypercontractive(x, 4), "moments are forms"),
    ],
)
def test_show_outlines_the_other_kinds(make, words):
    result = make(np.random.default_rng(0).integers(-50, 50, (30, 2)))
    assert words in sosproof.show(result).report and words in sosproof.show(result, full=True).report
