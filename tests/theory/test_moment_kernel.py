"""The kernel's moment forms against direct sums, and each way in which it refuses a file about a source."""

import json
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, permutations, product
from math import prod

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from sosproof import InputError, InvalidCertificate, LimitExceeded, certify_mass, hypercontractive, law
from sosproof.inputs.tables import load_table
from sosproof.kernel.certificate import check
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import ring
from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.moment_rules import DistinctSums, symmetric_forms
from sosproof.kernel.statements.projections import Projection

TABLE = np.random.default_rng(0).integers(-9, 10, (12, 2)).tolist()
ATOMS = [-1, -1, 2]  # mean 0, and skewed
SKEWED = Law("product", 3, moments=(tuple(fmpq(sum(a**k for a in ATOMS), 3) for k in range(2, 11)),))
GRID = list(product(ATOMS, repeat=3))


def direct_moment(rows, v, order, quadratic):
    centred = np.array(rows, object) - np.array(rows, object).sum(axis=0) * Fraction(1, len(rows))
    pairs = combinations_with_replacement(centred.T, 2)
    y = (np.array([a * b for a, b in pairs]).T if quadratic else centred) @ v
    return sum((y - sum(y) / len(y)) ** order) / len(y)


@pytest.mark.parametrize("quadratic", [False, True])
@pytest.mark.parametrize(("source", "rows"), [(load_table(TABLE), TABLE), (SKEWED, GRID)])
def test_forms_are_the_moments(source, rows, quadratic):
    projection, rng = Projection(source, quadratic), np.random.default_rng(1)
    matrix, u = rng.integers(-2, 3, (projection.variables, 2)), rng.integers(1, 5, 2)
    forms = projection.forms(range(6), fmpq_mat(matrix.tolist()), Budget())
    for k in range(6):
        assert Fraction(str(forms[k](*u.tolist()))) == direct_moment(
            rows, (matrix @ u).tolist(), k, quadratic
        )


def test_symmetric_forms_are_the_moments():
    v = [2, -1, 3]
    sums = [sum(a**j for a in v) for j in range(1, 7)]
    for k, form in symmetric_forms(SKEWED, 6, Budget()).items():
        assert Fraction(str(form(*sums))) == direct_moment(GRID, v, k, False)


@pytest.mark.parametrize("exponents", [(2,), (0,), (2, 2), (3, 0, 1), (1, 1, 1, 1), (1, 1, 1, 1, 1)])
def test_distinct_sums_run_over_different_coordinates(exponents):
    v = [2, -1, 3, 5]
    direct = sum(prod(map(pow, chosen, exponents, strict=True)) for chosen in permutations(v, len(exponents)))
    sums = [sum(a**j for a in v) for j in range(1, 7)]
    assert DistinctSums(ring(6), 4, Budget()).monomial(exponents)(*sums) == direct


MAKERS = {
    "table": lambda: hypercontractive(TABLE),
    "cube": lambda: hypercontractive(law("cube", 3)),
    "dense": lambda: hypercontractive(law("laplace", 4), dense="1/2"),
    "ball": lambda: hypercontractive(law("ball:1.5", 3)),
    "product": lambda: hypercontractive(law("product:0,1,0,2", 2)),
    "quadratic": lambda: hypercontractive(law("cube", 2), forms="quadratic"),
    "mass": lambda: certify_mass(law("product:0,1,0,2", 2), "0.1", degree=4),
    "table mass": lambda: certify_mass(TABLE, "0.1", degree=4),
}
SOURCE, STEP = "statement.source.", "proof.steps.0."
SYMMETRIC = {"rule": "symmetric", "sums": [], "proof": {}}
FLAT = {SOURCE + "columns.1.values": " ".join(["1"] * 12), "proof.witness": ["0", "1"]}


@cache
def made(name):
    return MAKERS[name]().certificate


def edited(name, changes):
    content = json.loads(made(name))
    for path, value in changes.items():
        *steps, last = (int(key) if key.isdigit() else key for key in path.split("."))
        node = content
        for step in steps:
            node = node[step]
        node[last] = value
    return json.dumps(content).encode()


def squares_sum(indices, monomial):
    return [{"indices": indices, "squares": {"basis": [monomial], "weights": ["1"], "rows": ["1"]}}]


@pytest.mark.parametrize("name", MAKERS)
def test_the_unedited_files_are_proved(name):
    assert check(made(name)).finding.status == "proved"


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("cube", {SOURCE + "dimension": 0}, "must be positive"),
        ("cube", {SOURCE + "dimension": 4}, "do not cancel"),
        ("product", {SOURCE + "moments": [["1", "0", "2"]] * 3}, "1 or 2 lists"),
        ("product", {SOURCE + "moments": [["0", "0", "2"]]}, "variance is not positive"),
        ("product", {SOURCE + "moments": [["1", "0", "2"], ["0", "0", "2"]]}, "variance is not positive"),
        ("product", {SOURCE + "moments": [[]]}, "variance is not positive"),
        ("product", {SOURCE + "moments": [["1", "0"]]}, "up to order 4"),
        ("product", {"statement.forms": "quadratic"}, "up to order 8"),
        ("product", {SOURCE + "moments": [["1", "0", "2"]] * 2}, "coordinates are alike"),
        ("ball", {SOURCE + "p": "1/2"}, "at least 1"),
        ("ball", {SOURCE + "enclosure": None}, "1 or 2 without"),
        ("ball", {SOURCE + "p": "1501/1000"}, "outside its interval"),
        ("ball", {SOURCE + "enclosure.marginal.0": "3"}, "outside its interval"),
        ("ball", {SOURCE + "enclosure.radial": []}, "expected 1 numbers"),
        ("ball", {SOURCE + "enclosure.error": "0"}, "must be positive"),
        ("ball", {SOURCE + "enclosure.error": "1/1000"}, "do not cancel"),
        ("ball", {SOURCE + "enclosure.error": "1"}, "variance is 0"),
        ("ball", {"statement.order": 6}, "up to order 6"),
        ("cube", {"statement.order": 3}, "even and at least 2"),
        ("cube", {"statement.order": 0}, "even and at least 2"),
        ("cube", {"statement.at_most": "2"}, "beside a counterexample"),
        ("cube", {"statement.at_least": "3"}, "beside a counterexample"),
        ("cube", {"statement.at_most": "2", "proof.witness": None}, "do not cancel"),
        ("cube", {"statement.at_least": "1"}, "one for each bound"),
        ("cube", {"statement.at_most": None, "proof.witness": None}, "neither a bound nor a witness"),
        ("cube", {"proof.witness": ["0"]}, "zero vector"),
        ("cube", {"proof.witness": ["1"] * 4}, "expected 3 numbers"),
        ("table", {"proof.witness": ["1"]}, "expected 2 numbers"),
        ("table", FLAT, "variance is 0"),
        ("dense", {"proof.witness": ["1"]}, "not a dense direction"),
        ("dense", {"statement.dense": "1/5"}, "below 1/d"),
        ("dense", {"statement.dense": None}, "out of range"),
        ("quadratic", {"statement.dense": "1"}, "linear forms only"),
        ("table", {STEP + "matrix": [["1", "2"], ["2", "4"]]}, "singular"),
        ("table", {STEP + "matrix": [["1", "0"]]}, "expected 2 rows"),
        ("table", {"statement.at_most": "1", "proof.witness": None}, "diagonal can pay"),
        ("table", {"proof.steps.0": SYMMETRIC}, "coordinates are alike"),
        ("quadratic", {"proof.steps.0": SYMMETRIC}, "coordinates are alike"),
        ("cube", {STEP + "sums": squares_sum(1, "x4^3")}, "degree above 4"),
        ("mass", {"statement.delta": "0"}, "must be positive"),
        ("mass", {"statement.at_most": "-1"}, "must not be negative"),
        ("mass", {"proof.witness": ["1"]}, "null for a law"),
        ("mass", {"proof.steps": []}, "expected 1 step"),
        ("mass", {SOURCE + "moments": [["1"]]}, "up to order 4"),
        ("mass", {"statement.delta": "1/5"}, "covering"),
        ("mass", {"statement.shift": "1/100"}, "covering"),
        ("mass", {"statement.at_most": "1/10"}, "mean"),
        ("mass", {STEP + "polynomial.x0^4": "0"}, "nonnegative"),
        ("table mass", FLAT, "variance is 0"),
        ("table mass", {"statement.at_most": "0"}, "beside a counterexample"),
    ],
)
def test_a_wrong_file_is_invalid(name, changes, words):
    with pytest.raises(InvalidCertificate, match=words):
        check(edited(name, changes))


@pytest.mark.parametrize(
    ("name", "changes", "error", "words"),
    [
        ("cube", {SOURCE + "law": "torus"}, InputError, "not one of"),
        ("cube", {SOURCE + "p": "2"}, InputError, "unknown key"),
        ("cube", {"statement.forms": "cubic"}, InputError, "not one of"),
        ("cube", {STEP + "rule": "box"}, InputError, "not one of"),
        ("mass", {STEP + "rule": "direct"}, InputError, "not one of"),
        ("cube", {SOURCE + "dimension": 10**12 + 1}, LimitExceeded, "dimension"),
        ("cube", {"statement.order": 1002}, LimitExceeded, "degree limit"),
        ("cube", {STEP + "sums": squares_sum(65, "1")}, LimitExceeded, "64 indices"),
        ("ball", {SOURCE + "enclosure.marginal": ["1"] * 1001}, LimitExceeded, "enclosed moments"),
        ("quadratic", {SOURCE + "dimension": 200, "proof.witness": None}, LimitExceeded, "variables"),
    ],
)
def test_an_unusable_file_is_refused(name, changes, error, words):
    with pytest.raises(error, match=words):
        check(edited(name, changes))


def test_a_witness_alone_is_undecided():
    finding = check(edited("cube", {"statement.at_most": None, "proof.steps": []})).finding
    assert (finding.status, finding.lower, finding.upper) == ("undecided", fmpq(13, 5), None)


def test_an_enclosure_disproves_only_beyond_its_error():
    wide = {SOURCE + "enclosure.error": "1/100000", "proof.steps": []}
    assert check(edited("ball", wide | {"statement.at_most": "234/100"})).finding.status == "disproved"
    with pytest.raises(InvalidCertificate, match="one for each bound"):  # the ratio is 2.34960...
        check(edited("ball", wide | {"statement.at_most": "2349/1000"}))


@pytest.mark.parametrize(
    ("shift", "share"), [("0", "1"), ("1/1000", "1/2"), ("2", "1/2"), ("2001/1000", "0")]
)
def test_a_slab_holds_its_edges(shift, share):
    source = {
        "columns": [{"name": "x", "denominator": "1", "values": "3 5"}],
        "omitted_columns": [],
        "omitted_rows": [],
    }
    changes = {"statement.source": source, "statement.delta": "1", "statement.shift": shift}
    data = edited(
        "table mass", changes | {"statement.at_most": "0", "proof.steps": [], "proof.witness": ["7"]}
    )
    if share == "0":
        with pytest.raises(InvalidCertificate, match="expected 1 step"):
            check(data)
    else:
        assert str(check(data).finding.lower) == share
