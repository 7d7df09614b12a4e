import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from slab_truth import points

import sosproof


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("t.csv", points(30, 2), "%g", ",", header="a,b", comments="")
    return tmp_path / "t.csv"


@pytest.fixture
def made(cli, table):
    return cli("certify", "t.csv", "--delta", "0.1", "-o", "c.json", "--json").json


def test_the_default_name_overwrites_nothing_and_verify_repeats_the_bounds(cli, table):
    first, second = (cli("certify", table, "--delta", "0.1", "--json").json for _ in range(2))
    assert [first["output"], second["output"]] == [
        str(table.with_name(n)) for n in ("t.cert.json", "t-2.cert.json")
    ]
    checked = cli("verify", first["output"], "--json")
    assert [checked.json[key] for key in ("status", "lower", "upper")] == [
        "proved",
        first["lower"],
        first["upper"],
    ]
    assert set(first["witness"]) == {"a", "b"} and "No table was compared" in checked.json["report"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--data t.csv --delta 0.1 --center mean --epsilon 0.5", 0),
        ("--delta 0.05", 0),
        ("--delta 0.11", 1),
        ("--epsilon 0.01", 1),
        ("--center any", 1),
        ("--center origin", 1),
        ("--delta 0.1 --absolute", 1),
        ("--target b --tolerance 0.1", 1),
        ("--problem t.csv", 1),
        ("--data missing.csv", 2),
        ("--delta x", 2),
    ],
)
def test_a_referee_confirms_a_claim_by_exit_status(cli, made, options, code):
    assert cli("verify", "c.json", *options.split()).code == code


def test_data_is_compared_in_any_order_and_the_first_difference_named(cli, made, table):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *reversed(rows)]))
    assert cli("verify", "c.json", "--data", table).code == 0
    for changed, message in [
        ([*rows[:3], rows[3] + "1", *rows[4:]], "row 5, column b"),
        (rows[1:], "the table lacks"),
        ([*rows, rows[0]], "the certificate lacks row 32"),
    ]:
        table.write_text("\n".join([header, *changed]))
        outcome = cli("verify", "c.json", "--data", table)
        assert outcome.code == 1 and message in outcome.out


def test_many_files_give_the_worst_status(cli, made, tmp_path):
    content = json.loads((tmp_path / "c.json").read_text())
    content["statement"]["slab"]["delta"] = "1/2"
    (tmp_path / "false.json").write_text(json.dumps(content))
    assert cli("verify", "c.json", "c.json").code == 0
    assert cli("verify", "c.json", "absent.json").code == 2
    outcome = cli("verify", ".", "absent.json", "--json")
    assert outcome.code == 1 and [r["status"] for r in outcome.json["results"]] == [
        "proved",
        "invalid",
        "error",
    ]
    (tmp_path / "empty").mkdir()
    assert cli("verify", "empty").code == cli("verify").code == 2


def test_a_counterexample_exits_one_both_times(cli, table):
    assert cli("certify", table, "--delta", "0.1", "--epsilon", "0.05", "-o", "no.json.gz").code == 1
    outcome = cli("verify", "no.json.gz", "--json")
    assert (outcome.code, outcome.json["status"]) == (1, "disproved")


def test_several_widths_and_the_picture(cli, table, tmp_path):
    outcome = cli(
        "certify", table, "--delta", "0.1,0.3", "--delta", "1/2", "-o", "c.json", "--plot", "p.svg", "--json"
    )
    assert [r["output"] for r in outcome.json["results"]] == ["c-0.1.json", "c-0.3.json", "c-1over2.json"]
    assert cli("verify", "c-1over2.json", "--delta", "0.5").code == 0
    assert "<svg" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--delta 0.1 -o t.csv", "also uses it"),
        ("--delta 0.1 -o nowhere/c.json", "cannot write"),
        ("--delta 0.1 --plot p.bmp", ".png"),
        ("--delta 0,1", "decimal point"),
        ("--delta -1", "positive"),
        ("--delta 0.1 --law cube", "--law with --dim"),
        ("", "give delta"),
    ],
)
def test_bad_commands_are_refused_and_write_nothing(cli, table, tmp_path, options, message):
    before, outcome = table.read_bytes(), cli("certify", "t.csv", *options.split())
    assert outcome.code == 2 and message in outcome.err
    assert list(tmp_path.iterdir()) == [table] and table.read_bytes() == before


def test_the_suggested_command_runs_without_the_dependent_column(cli, tmp_path):
    a, b = np.random.default_rng(0).integers(0, 50, (2, 30))
    np.savetxt(
        path := tmp_path / "my shares.csv", np.c_[a, b, 100 - a - b], "%d", ",", header="a,b,c d", comments=""
    )
    line = next(line for line in cli("certify", path, "--delta", "0.1").out.splitlines() if "rerun" in line)
    outcome = cli(*shlex.split(line.partition(": sosproof ")[2]), "--json")
    assert outcome.json["upper"] != "1" and "Columns left out: c d" in outcome.json["report"]


def test_names_cannot_redraw_the_terminal(cli, table):
    table.write_text(table.read_text().replace("a,b", "a\x1b[2J,b", 1))
    made = cli("certify", table, "--delta", "0.1", "-o", "c.json")
    assert "\\x1b" in made.out and "\x1b" not in made.out + cli("audit", "c.json").out


def test_resume_replaces_its_file_only_with_a_better_proof(cli, table, tmp_path):
    cli("certify", table, "--delta", "0.1", "--degree", "2", "-o", "c.json")
    rough = sosproof.verify("c.json").upper
    assert cli("certify", "--resume", "c.json", "-o", "c.json").code == 0
    assert sosproof.verify("c.json").upper < rough
    best = (tmp_path / "c.json").read_bytes()
    assert cli("certify", "--resume", "c.json", "-o", "c.json", "--epsilon", "0.01").code == 1
    assert (tmp_path / "c.json").read_bytes() == best


def test_verify_loads_no_solver(cli, table):
    cli("certify", table, "--delta", "0.1", "--degree", "2", "-o", "c.json")
    command = [sys.executable, "-X", "importtime", "-m", "sosproof", "verify", "c.json", "--data", "t.csv"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "flint" in loaded and not loaded & {"scipy", "sympy", "scs", "clarabel", "cvxpy", "matplotlib"}
