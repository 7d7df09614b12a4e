import csv
import json

import numpy as np
import pytest
import sympy
from slab_truth import points

import sosproof
from sosproof.audit.majorants import power_norms


@pytest.fixture(scope="module")
def majorant():
    return sosproof.certify(points(12, 2), 0.1, degree=4)


def test_power_norms_match_an_expansion():
    v = sympy.symbols("a b c")
    powers = [sympy.Poly((2 * v[0] - 3 * v[1] + 5 * v[2]) ** a, *v) for a in range(6)]
    found = power_norms(np.array([[2, -3, 5]], dtype=object), 5)[:, 0]
    assert found.tolist() == [sum(c**2 for c in power.coeffs()) for power in powers]


def test_bits_are_those_of_the_stored_numbers():
    squares = {"basis": ["x0"], "weights": ["1/1024"], "rows": ["-32"]}
    step = {
        "rule": "identity",
        "strict": {"weight": "1", "facts": [0]},
        "sums": [{"facts": [], "squares": squares}],
        "multiples": [],
        "remainder": [],
    }
    goal = {"numerator": {"x0^2": "1"}, "divisors": [], "relation": ">="}
    statement = {"kind": "polynomial", "variables": ["255"], "nonzero": [], "given": [], "goals": [goal]}
    content = {
        "format": "sosproof",
        "version": 1,
        "statement": statement,
        "proof": {"steps": [step], "witness": None},
    }
    audit = sosproof.audit(json.dumps(content).encode()).audit
    assert (audit.max_bits, audit.total_bits, audit.statement_bits) == (11, 1 + 11 + 6 + 1, 1)
    assert audit.squared_norms == {"sigma_0": 1} and audit.appendix_bound == "not applicable"


def test_the_figures_do_not_depend_on_units(majorant):
    other = sosproof.certify(points(12, 2) * 1024, 0.1, degree=4)
    norms = [sosproof.audit(result).audit.squared_norms for result in (majorant, other)]
    assert norms[0] == pytest.approx(norms[1], rel=0.5)


def with_syzygy(certificate, size):
    """Add size·(‖v‖² − 1) to q_1 and take size·(w_1² − w_1) from r: the identity still holds."""
    content = json.loads(sosproof.expand(certificate).certificate)
    multiples = content["proof"]["steps"][0]["proof"]["then"]["proof"]["proof"]["multiples"]
    multiples += [
        {"fact": 0, "by": {"x0^2": f"{size}", "x1^2": f"{size}", "1": f"{-size}"}},
        {"fact": multiples[-1]["fact"], "by": {"x2^2": f"{-size}", "x2": f"{size}"}},
    ]
    return json.dumps(content).encode()


def test_a_valid_certificate_can_break_the_printed_bound(majorant):
    assert sosproof.verify(majorant, strict_bounds=True)
    bloated = with_syzygy(majorant, 10**6)
    verdict = sosproof.verify(bloated)
    assert verdict and (verdict.audit.appendix_bound, verdict.audit.corrected_bound) == ("exceeds", "within")
    assert sosproof.verify(bloated, strict_bounds=True).exit_status == 1


def test_exit_statuses_follow_the_requirements(cli, majorant, tmp_path):
    majorant.save(path := tmp_path / "m.json")
    sosproof.certify(points(12, 2), 0.1).save(cells := tmp_path / "cells.json")
    bits = cli("audit", path, "--json").json["max_bits"]
    assert [cli(verb, path, "--max-bits", bits - k).code for verb in ("verify", "audit") for k in (0, 1)] == [
        0,
        1,
    ] * 2
    assert cli("audit", path, "--strict-bounds", "--json").json["appendix_bound"] == "within"
    assert cli("audit", cells, "--strict-bounds").code == 3
    assert "no minimum" in cli("audit", cells).out


def test_csv_and_picture(cli, majorant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    majorant.save("=sum(1).json")
    (tmp_path / "broken.json").write_text("{")
    outcome = cli("audit", "=sum(1).json", "broken.json", "--csv", "--plot", "audit.png")
    good, bad = csv.DictReader(outcome.out.splitlines())
    assert [good[key] for key in ("file", "n", "d", "delta", "degree")] == [
        "'=sum(1).json",
        "12",
        "2",
        "0.1",
        "4",
    ]
    assert (bad["status"], outcome.code) == ("error", 2)
    assert (tmp_path / "audit.png").read_bytes().startswith(b"\x89PNG")
