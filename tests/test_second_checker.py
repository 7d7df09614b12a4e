"""The second checker, on certificates built from docs/format.md alone."""

import base64
import copy
import gzip
import importlib.util
import json
import random
import subprocess
import sys
from collections import Counter, deque
from fractions import Fraction
from itertools import combinations_with_replacement, permutations, product
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "check_certificate.py"
spec = importlib.util.spec_from_file_location("check_certificate", SCRIPT)
checker = importlib.util.module_from_spec(spec)
spec.loader.exec_module(checker)


def poly(text):
    """'2 x0, -1 1' is 2*x0 - 1."""
    return {term.split()[1]: term.split()[0] for term in text.split(",") if term}


def sq(basis=(), weights=(), rows=(), **more):
    return {"basis": list(basis), "weights": [str(w) for w in weights], "rows": list(rows), **more}


def const(weight):
    return sq(["1"], [weight], ["1"])


def identity(strict, sums=(), multiples=(), remainder=(), weight=1):
    return {
        "rule": "identity",
        "strict": {"weight": str(weight), "facts": strict},
        "sums": [{"facts": facts, "squares": squares} for facts, squares in sums],
        "multiples": [{"fact": k, "by": poly(by)} for k, by in multiples],
        "remainder": list(remainder),
    }


def rel(text, relation=">=", divisors=()):
    return {"numerator": poly(text), "divisors": list(divisors), "relation": relation}


def fact(text, relation):
    return {"polynomial": poly(text), "relation": relation}


def cert(statement, steps, witness=None):
    proof = {"steps": steps, "witness": witness}
    return {"format": "sosproof", "version": 1, "statement": statement, "proof": proof}


def problem(kind, step, given=(), nonzero=(), witness=None, **more):
    statement = {"kind": kind, "variables": ["x", "y"], "given": list(given), **more}
    return cert({**statement, "nonzero": [poly(p) for p in nonzero]}, [step], witness)


def slab(rows, step, at_most, witness=None, **shape):
    columns = [
        {"name": "abcd"[j], "denominator": "1", "values": " ".join(map(str, column))}
        for j, column in enumerate(zip(*rows, strict=True))
    ]
    table = {"columns": columns, "omitted_columns": [], "omitted_rows": []}
    if "target" not in shape:
        shape = {"center": "origin", "delta": "1", "covariance": "identity", "phi": "0", **shape}
    statement = {"kind": "anticoncentration", "table": table, "slab": shape, "at_most": at_most}
    return cert(statement, [step] if step else [], witness)


def ratio(source, steps, at_most, witness=None, forms="linear", order=4):
    statement = {"kind": "moment_ratio", "source": source, "forms": forms, "order": order, "dense": None}
    return cert({**statement, "at_least": None, "at_most": at_most}, steps, witness)


def direct(proof, matrix=None):
    return {"rule": "direct", "matrix": matrix, "proof": proof}


def independent(*lists, dimension=2):
    return {"law": "product", "dimension": dimension, "moments": [[str(x) for x in m] for m in lists]}


def edit(document, changes):
    document = json.loads(json.dumps(document))  # also separates shared parts
    for path, value in changes.items():
        path = path.replace("@", "proof.steps.0.").replace("$", "statement.")
        *route, last = [int(key) if key.isdigit() else key for key in path.split(".")]
        node = document
        for key in route:
            node = node[key]
        node[last] = copy.deepcopy(value)
    return document


def judge(document, csv_path=None):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    verdict, lines = checker.judge(data, csv_path)
    text = "\n".join(lines)
    assert "Cannot check" not in text or isinstance(document, bytes)  # no fault inside the checker
    return verdict, text


def tree(bits):
    bits += "0" * (-len(bits) % 8)
    return base64.b64encode(int(bits, 2).to_bytes(len(bits) // 8, "big")).decode()


def cells(*faces):
    return {"rule": "cells", "faces": list(faces)}


TRIVIAL = {"rule": "trivial"}
AM_GM = rel("1 x0^2, -2 x0*x1, 1 x1^2")
AM_GM_STEP = identity([0], [([], sq(["x0", "x1"], [1], ["1 -1"]))])
X_SQUARED = sq(["x0"], [1], ["1"])
SQUARE = problem("polynomial", AM_GM_STEP, goals=[AM_GM])
DOMINANT = edit(
    SQUARE, {"@sums.0.squares": sq(["x0", "x1"], dominant={"weight": "1/2", "rows": ["2", "-2 2"]})}
)
REMAINDER = problem(
    "polynomial",
    identity([0], [([], sq([poly("2 x0"), "x1"]))], remainder=[0]),
    goals=[rel("4 x0^2, -4 x0*x1, 1 x1^2")],
)
INFEASIBLE = problem("infeasible", identity([0], multiples=[(1, "-1 x0")]), [rel("1 x0", "=")], ["1 x0"])
QUOTIENT = problem(
    "polynomial", identity([2], [([1], const(1))]), [rel("1 x0")], ["1 x0"], goals=[rel("1 1", ">=", [0])]
)
OPTIMUM = problem(
    "optimum",
    identity([0], [([], X_SQUARED)]),
    witness=["1", "0"],
    sense="minimize",
    objective={"numerator": poly("1 x0^2, 3 1"), "divisors": []},
    bound="3",
)
LEMMA = problem(
    "polynomial",
    {
        "rule": "lemma",
        "steps": [{"claim": fact("1 x0^2", ">="), "proof": identity([1], [([], X_SQUARED)])}],
        "then": identity([0], [([1], const(1))]),
    },
    goals=[rel("1 x0^2")],
)
CASES = problem(
    "polynomial",
    {
        "rule": "cases",
        "on": poly("1 x0"),
        "nonnegative": identity([0], [([1, 1], const(1))]),
        "negative": identity([0, 1], [([1, 1, 1], const(1))]),
    },
    goals=[rel("1 x0^2")],
)
THEOREM = problem(
    "polynomial",
    {
        "rule": "theorem",
        "variables": 1,
        "facts": [fact("-1 x0^2", ">")],
        "proof": identity([0], [([], X_SQUARED)]),
        "then": {
            "rule": "substitute",
            "theorem": 0,
            "values": [poly("1 x0, -1 x1")],
            "proofs": [identity([0], [([1], const(1))])],
        },
    },
    goals=[AM_GM],
)
SCALE = problem(
    "polynomial",
    {
        "rule": "scale",
        "variables": [0],
        "fact": 0,
        "proof": identity([1], [([], const(1))], [(2, "1 x0^2, 1 x0, 1 1")]),
    },
    [rel("1 x0", ">")],
    goals=[rel("1 x0^3")],
)
# The point 2 is in no slab: v^2 (w - 1/2) + w (v^2 - 4 v^2) / 3 + v^2 / 2 = 0.
PROGRAM_STEP = {
    "rule": "program",
    "bound": "1/2",
    "proof": identity([2, 3], [([1], const("1/3")), ([], sq(["x0"], ["1/2"], ["1"]))]),
}
PROGRAM = slab([[2]], PROGRAM_STEP, 0)
PARTITION = slab([[0], [2]], {"rule": "partition", "labels": "1 0", "parts": [PROGRAM_STEP, TRIVIAL]}, 1)
# The margin is 2*4 + 2/4 - 9 = -1/2, and the points become 0, 4 and -10.
REBASE = slab(
    [[0], [2], [-5]],
    {
        "rule": "rebase",
        "matrix": [["2"]],
        "slack": "1",
        "widths": "9",
        "margin": identity([0], [([], sq(["x0"], ["1/2"], ["1"]))]),
        "proof": cells(tree("0")),
    },
    1,
)
# With U = 2, p = 1 + (1/4 - z^2)/2 = (9/4 - z^2)/2 is 9/8 at the point 0, and 0 at 3 and -3.
GROUP = {"radius": "9", "unit": "2", "s0": sq(), "s1": const("1/2"), "s2": sq(), "s3": const("1/2")}
MAJORANT = slab(
    [[0], [3], [-3]],
    {
        "rule": "majorant",
        "degree": 2,
        "bound": "3/2",
        "groups": [GROUP],
        "proof": identity([0], [([], sq(["x0"], ["3/8"], ["1"]))]),
    },
    1,
)
CROSS = [[10, 0], [0, 10], [10, 10], [10, -10]]
CELLS = slab(CROSS, cells(tree("1110000"), [tree("100"), [TRIVIAL, tree("0")]]), 1, ["1", "0"])
# Facts 2 to 4 are the cone of the lower half of face 0: v0 > 0, v1 + v0 >= 0 and -v1 >= 0, doubled.
CONE_STEP = {
    "rule": "program",
    "bound": "0",
    "proof": {
        "rule": "lemma",
        "steps": [
            {"claim": fact("1 x0", ">"), "proof": identity([2], [([5], const(1))])},
            {"claim": fact("2 x0, 2 x1", ">="), "proof": identity([6], [([3], const(1))])},
            {"claim": fact("-2 x1", ">="), "proof": identity([7], [([4], const(1))])},
        ],
        "then": identity([1]),
    },
}
CONE = slab([[10, -10]], cells([CONE_STEP, TRIVIAL], TRIVIAL), 1)
LINE = slab(
    [[0, 1], [1, 3], [2, 5], [3, 0]], TRIVIAL, 4, ["2", "1", "-1"], target=1, tolerance="1/2", intercept=True
)
# The model 2x + 1 fits the first three rows; its own step may count them all, and the last step the fourth.
COMPLETE = cert(
    {
        "kind": "completeness",
        "table": LINE["statement"]["table"],
        "fit": {"target": 1, "tolerance": "1/2", "intercept": True},
        "models": [["2", "1"]],
        "radius": "1",
        "at_most": 4,
    },
    [{"rule": "partition", "labels": "0 0 0", "parts": [TRIVIAL]}, TRIVIAL],
    ["2", "0"],
)
# On the square, M4 = 3 N^2 - 2/15 (v0^4 + v1^4).
CUBE = {"law": "cube", "dimension": 2}
RATIO = ratio(CUBE, [direct(identity([0], [([], sq(["x0^2", "x1^2"], ["2/15"] * 2, ["1", "0 1"]))]))], "3")
# The same in any dimension, where the sum over t of t^4 is p4.
SYMMETRIC = ratio(
    {"law": "cube", "dimension": 10**12},
    [
        {
            "rule": "symmetric",
            "sums": [{"indices": 1, "squares": sq(["x4^2"], [1], ["1"])}],
            "proof": identity([0], [([1], const("2/15"))]),
        }
    ],
    "3",
    ["1"],
)
# With p4 <= p2^2 / 2 the ratio is at least 12/5: (12/5) N^2 - M4 = -2/15 (p2^2 / 2 - p4).
DENSE = ratio(CUBE, [direct(identity([0], [([1], const("2/15"))]))], None, ["1", "1"])
DENSE["statement"].update(dense="1/2", at_least="12/5")
# Chebyshev: P = z^2/4 is at least 1 on [2, 4], since P - 1 = (z - 2)^2/4 + (z - 2), and has the mean 1/4.
MASS = cert(
    {
        "kind": "mass",
        "source": slab([[0], [0], [0], [0], [5]], None, 0)["statement"]["table"],
        "dense": None,
        "delta": "1",
        "shift": "3",
        "at_most": "1/3",
    },
    [
        {
            "rule": "box",
            "polynomial": poly("1/4 x0^2, 0 x0^9"),
            "nonnegative": identity([0], [([], sq(["x0"], ["1/4"], ["1"]))]),
            "covering": identity([2], [([0, 0], const("1/4")), ([0], const(1))]),
            "mean": direct(identity([0], [([], sq(["x0"], ["1/3"], ["1"]))])),
        }
    ],
    ["1"],
)
ENCLOSURE = {"marginal": ["3"], "radial": ["1"], "error": "1/100"}
BALL = {"law": "ball", "dimension": 2, "p": "3/2", "enclosure": None}
VALID = [SQUARE, DOMINANT, REMAINDER, INFEASIBLE, QUOTIENT, OPTIMUM, LEMMA, CASES, THEOREM, SCALE]
VALID += [PROGRAM, PARTITION, REBASE, MAJORANT, CELLS, CONE, LINE, COMPLETE, RATIO, SYMMETRIC, DENSE, MASS]
NO_STEPS = {"proof.steps": []}


@pytest.mark.parametrize("document", VALID)
def test_proved(document, capsys):
    assert judge(document)[0] == "proved", judge(document)
    assert checker.exit_status(json.dumps(document).encode()) == 0
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("document", "changes", "reason"),
    [
        (SQUARE, {"@sums.0.squares.rows": ["1 1"]}, "identity fails"),
        (SQUARE, {"@strict.weight": "0", "@sums": []}, "not positive"),
        (SQUARE, {"@strict.facts": [1]}, "no fact 1"),
        (SQUARE, {"@strict.facts": [10**4000]}, "no fact"),
        (SQUARE, {"$goals.0.relation": ">"}, "is a >= fact"),
        (SQUARE, {"@sums.0.squares.weights": ["-1"]}, "negative"),
        (SQUARE, {"@sums.0.squares.weights": []}, "one weight"),
        (SQUARE, {"@sums.0.squares.rows": ["1 -1 0"]}, "longer"),
        (SQUARE, {"$goals.0.numerator.x2": "0"}, "2 variables"),
        (SQUARE, {"$variables": ["x", "x"]}, "same name"),
        (SQUARE, {"$goals": [], **NO_STEPS}, "no goal"),
        (SQUARE, {"$goals": [AM_GM, rel("-1 1")]}, "expected 2 steps"),
        (SQUARE, {"proof.witness": []}, "one entry"),
        (SQUARE, {"$goals": [rel("-1 1")], "proof.witness": ["0", "0"]}, "no steps"),
        (DOMINANT, {"@sums.0.squares.dominant.rows": ["1", "-2 2"]}, "row 0"),
        (DOMINANT, {"@sums.0.squares.dominant.rows": ["2"]}, "triangle"),
        (DOMINANT, {"@sums.0.squares.dominant.weight": "-1"}, "negative"),
        (REMAINDER, {"@remainder": []}, "identity fails"),
        (REMAINDER, {"@remainder": [1]}, "no sum"),
        (REMAINDER, {"@sums.0.squares.basis.0": "x0"}, "identity fails"),
        (REMAINDER, {"@sums.0.squares.basis.0": poly("0 x0")}, "one nonzero term"),
        (REMAINDER, {"$goals.0.numerator.x0": "1"}, "identity fails"),
        (INFEASIBLE, {"$given.0.relation": ">="}, "not ="),
        (INFEASIBLE, {"proof.witness": ["0", "0"], **NO_STEPS}, "breaks a hypothesis"),
        (QUOTIENT, {"$given.0.relation": "!="}, "is a != fact"),
        (QUOTIENT, {"$goals.0.divisors": [1]}, "no divisor"),
        (OPTIMUM, {"$bound": "4"}, "identity fails"),
        (OPTIMUM, {"$sense": "maximize"}, "identity fails"),
        (OPTIMUM, {"$bound": None}, "no steps"),
        (OPTIMUM, {"$bound": None, "proof.witness": None, **NO_STEPS}, "needs a witness"),
        (LEMMA, {"@steps.0.claim.relation": ">"}, "at file.proof.steps[0].steps[0].proof"),
        (LEMMA, {"@then": identity([1], [([], X_SQUARED)])}, "then"),
        (CASES, {"@nonnegative": CASES["proof"]["steps"][0]["negative"]}, "nonnegative"),
        (CASES, {"@negative.sums": []}, ".negative"),
        (THEOREM, {"@proof": THEOREM["proof"]["steps"][0]["then"]}, "no theorem 0"),
        (THEOREM, {"@variables": 2, "@facts": [], "@proof": AM_GM_STEP}, "no fact 0"),
        (THEOREM, {"@then.values": []}, "one value"),
        (THEOREM, {"@then.proofs": []}, "expected 1 steps"),
        (THEOREM, {"@then.values": [poly("1 x0")]}, "identity fails"),
        (SCALE, {"@variables": [0, 0]}, "repeated"),
        (SCALE, {"@variables": [0, 2]}, "does not exist"),
        (SCALE, {"@variables": [1]}, "positive degree"),
        (SCALE, {"$given.0.relation": ">="}, "positive degree"),
        (SCALE, {"$goals.0.numerator.x0": "1"}, "homogeneous"),
        (PROGRAM, {"@bound": "-1"}, "negative"),
        (PROGRAM, {"$table.columns.0.denominator": "2"}, "identity fails"),
        (PARTITION, {"@labels": "1"}, "one label"),
        (PARTITION, {"@labels": "-1 0"}, "index"),
        (PARTITION, {"@labels": "0 1"}, "parts[0]"),
        (PARTITION, {"$at_most": 0}, "yields 1"),
        (REBASE, {"@matrix": [["0"]]}, "singular"),
        (REBASE, {"@matrix": [["2", "0"]]}, "1 x 1"),
        (REBASE, {"@slack": "0"}, "slack"),
        (REBASE, {"@widths": "8"}, "margin"),
        (REBASE, {"@widths": ""}, "widths"),
        (REBASE, {"@proof.faces": [tree("100")]}, "halved"),
        # 2 * 7/4 rounds up to 4, which is dead; 2 * -7/4 rounds up to -3, which is live.
        (REBASE, {"$table.columns.0.values": "0 7 -7", "$table.columns.0.denominator": "4"}, "yields 2"),
        (MAJORANT, {"@degree": 3}, "odd"),
        (MAJORANT, {"@degree": 0}, "too high"),
        (MAJORANT, {"@bound": "-1"}, "negative"),
        (MAJORANT, {"@bound": "1"}, "identity fails"),
        (MAJORANT, {"@groups.0.unit": "-2"}, "unit"),
        (MAJORANT, {"@groups.0.radius": "10"}, "differ"),
        (MAJORANT, {"@groups.0.s0": sq(["x1"])}, "1 variables"),
        (MAJORANT, {f"@groups.0.s{k}": sq(["1", "x0"], [1], ["1 1"]) for k in (0, 2)}, "odd"),
        (MAJORANT, {"$table.columns.0.values": "0 3 4"}, "no group"),
        (MAJORANT, {"$table.columns.0.denominator": "2"}, "not integers"),
        (CELLS, {"$slab.delta": "1/2"}, "not integers"),
        (CELLS, {"$slab.covariance": [["1", "1"], ["1", "1"]]}, "Q is not"),
        (CELLS, {"$slab.covariance": [["1", "0"], ["0", "-1"]]}, "Q is not"),
        (CELLS, {"$slab.covariance": [["1", "0"], ["1", "1"]]}, "symmetric"),
        (CELLS, {"$slab.center": ["0"]}, "centre"),
        (CELLS, {"$slab.phi": "-1"}, "phi"),
        (CELLS, {"@faces": [tree("0")]}, "2 faces"),
        (CELLS, {"@faces.0": tree("0")}, "yields 3"),
        (CELLS, {"@faces.0": [TRIVIAL]}, "two parts"),
        (CELLS, {"@faces.0": ""}, "run out"),
        (CELLS, {"@faces.0": tree("11100001")}, "left over"),
        (CELLS, {"@faces.0": tree("111000000")}, "left over"),
        (CELLS, {"proof.witness": ["0", "0"]}, "zero"),
        (CONE, {"@faces.0": [TRIVIAL, CONE_STEP], "$table.columns.1.values": "10"}, "identity fails"),
        (LINE, {"proof.witness": ["1", "1", "0"]}, "for the target"),
        (LINE, {"$at_most": 2}, "no steps"),
        (LINE, {"$slab.target": 2}, "no column"),
        (LINE, {"$slab.tolerance": "0"}, "tolerance"),
        (CELLS, {"$table.columns": []}, "empty"),
        (LINE, {"$table.columns.0.values": "1"}, "ragged"),
        (LINE, {"$table.columns.0.name": "b"}, "same name"),
        (LINE, {"$table.columns.0.denominator": "1/2"}, "denominator"),
        (COMPLETE, {"$radius": "0"}, "radius"),
        (COMPLETE, {"$radius": "101/100"}, "near a listed model"),
        (COMPLETE, {"$models.0": ["2"]}, "2 entries"),
        (COMPLETE, {"proof.witness": ["2", "0", "-1"]}, "2 entries"),
        (COMPLETE, {"$models": []}, "expected 1 steps"),
        (COMPLETE, {"$models.0": ["2", "2"]}, "one label"),
        (COMPLETE, {"$at_most": 3}, "yields 4"),
        (
            COMPLETE,
            {"$table": PROGRAM["statement"]["table"], "$fit.target": 0, "$fit.intercept": False},
            "x needs",
        ),
        *[(RATIO, {"$order": k}, "order") for k in (0, 3)],
        (RATIO, {"$at_most": "29/10"}, "identity fails"),
        (RATIO, {"$at_least": "1"}, "expected 2 steps"),
        (RATIO, {"$at_most": None, **NO_STEPS}, "needs a witness"),
        (RATIO, {"$at_most": "1", "proof.witness": ["1"]}, "no steps"),
        (RATIO, {"$source.dimension": 0}, "no coordinates"),
        (RATIO, {"$source": BALL}, "p = 1 or 2"),
        (RATIO, {"$source": independent()}, "one list"),
        (RATIO, {"$source": independent([1, 0])}, "too few"),
        (RATIO, {"$source": independent([1, 0, 3]), "$forms": "quadratic"}, "too few"),
        (RATIO, {"$source": independent([0, 0, 3])}, "variance"),
        (RATIO, {"@matrix": [["1", "1"], ["1", "1"]]}, "singular"),
        (RATIO, {"@matrix": []}, "2 x 2"),
        (RATIO, {"proof.witness": ["1", "1", "1"]}, "length"),
        (RATIO, {"proof.witness": []}, "zero"),
        (DENSE, {"$dense": "1/3"}, "dense is"),
        (DENSE, {"$forms": "quadratic"}, "dense is"),
        (DENSE, {"$dense": None}, "no fact 1"),
        (DENSE, {"proof.witness": ["1"]}, "not dense"),
        (SYMMETRIC, {"$forms": "quadratic"}, "not symmetric"),
        (SYMMETRIC, {"$source": CELLS["statement"]["table"], "proof.witness": None}, "not symmetric"),
        (SYMMETRIC, {"$source": independent([1, 0, 2], [1, 0, 2])}, "not symmetric"),
        (SYMMETRIC, {"@sums.0.squares.basis": ["x4^3"]}, "degree in t"),
        (SYMMETRIC, {"@sums.0.indices": 0}, "4 variables"),
        (SYMMETRIC, {"@sums.0.indices": 2}, "identity fails"),
        (MASS, {"$delta": "0"}, "delta"),
        (MASS, {"$at_most": "-1"}, "at_most"),
        (MASS, {"$at_most": "1/5"}, "mean"),
        (MASS, {"$at_most": "1/6"}, "no steps"),
        (MASS, {"$delta": "2"}, "covering"),
        (MASS, {"@polynomial": poly("1/4 x0^2, -1 1")}, "nonnegative"),
        (MASS, {"@polynomial": poly("1 x1")}, "1 variables"),
        (MASS, {"$source": CUBE}, "no witness"),
        (MASS, {"$source.columns.0.values": "1 1"}, "N <= 0"),
        (MASS, NO_STEPS, "expected 1 step"),
    ],
)
def test_invalid(document, changes, reason):
    verdict, text = judge(edit(document, changes))
    assert verdict == "invalid"
    assert reason in text


@pytest.mark.parametrize(
    ("document", "changes", "verdict"),
    [
        (SQUARE, {"$goals.0.relation": ">", "proof.witness": ["1/2", "1/2"], **NO_STEPS}, "disproved"),
        (INFEASIBLE, {"$nonzero": [], "proof.witness": ["0", "5"], **NO_STEPS}, "disproved"),
        (LINE, {"$at_most": 2, **NO_STEPS}, "disproved"),
        (OPTIMUM, {"$bound": None, **NO_STEPS}, "undecided"),
        (COMPLETE, {"$models": [], "proof.witness": ["2", "1"], "$at_most": 2, **NO_STEPS}, "disproved"),
        (SYMMETRIC, {"$at_most": "179/100", **NO_STEPS}, "disproved"),
        (DENSE, {"$at_least": "5/2", **NO_STEPS}, "disproved"),
        (MASS, {"$at_most": "1/6", **NO_STEPS}, "disproved"),
        (SYMMETRIC, {"$at_most": None, **NO_STEPS}, "undecided"),
        (RATIO, {"$source": {**BALL, "enclosure": ENCLOSURE}}, "undecided"),
        (RATIO, {"$source": {**BALL, "enclosure": ENCLOSURE}, "@rule": "trivial"}, "error"),
        (RATIO, {"$source.law": "other"}, "error"),
        (OPTIMUM, {"$sense": "maximize", "$objective.numerator": poly("-1 x0^2, 3 1")}, "proved"),
        (SQUARE, {"@strict.weight": "9" * 20_000, "@sums.0.squares.weights": ["9" * 20_000]}, "proved"),
        (SQUARE, {"@strict.weight": "0", "@remainder": [True]}, "error"),
        *[(SQUARE, {"version": x}, "error") for x in (2, True, 1.0, "1")],
        *[(SQUARE, {"@strict.facts": [x]}, "error") for x in (False, -1, 0.0, "0", float("nan"))],
        *[(SQUARE, {"@strict.weight": x}, "error") for x in (1, "1/00", "1\n", "+1", "\u0661", "9" * 20_001)],
        *[(SQUARE, {"@sums.0.squares.rows": [x]}, "error") for x in ("1  -1", " 1", "1 ", "1_0")],
        *[(SQUARE, {"@sums.0.squares.basis.0": x}, "error") for x in ("", "x01", "x0^1", "x0*x0", "x0^1001")],
        *[(SQUARE, {key: "other"}, "error") for key in ("format", "$kind", "@rule", "@extra", "@sums")],
        (SQUARE, {"proof": {"steps": []}}, "error"),
        (SQUARE, {"proof.steps": [TRIVIAL]}, "error"),
        *[(CELLS, {"@faces.0": x}, "error") for x in ("AB==", "AA", "AA==\n", "\u00e9")],
        (CELLS, {"@faces.0": tree("1" + "10" * 64 + "00")}, "error"),
        (CELLS, {"@faces.0": tree("1" + "10" * 63 + "00"), "$at_most": 4}, "proved"),
    ],
)
def test_other_verdicts(document, changes, verdict):
    assert judge(edit(document, changes))[0] == verdict


def test_unreadable_json():
    good = json.dumps(SQUARE).encode()
    repeated = good.replace(b'"version": 1', b'"version": 1, "version": 1')
    bad = [b"", b"[]", b"\xff", b"[" * 10**6, b"[" + b"0," * 4_000_000 + b"0]", b"9" * 30_000, b'"\\' * 10**5]
    for data in [*bad, repeated, good + b"x", good.decode().encode("utf-16")]:
        assert judge(data)[0] == "error"


@pytest.mark.parametrize("exponent", [2, 9, 10, 20, 99, 500, 999])
def test_exponents_are_read_whole(exponent):
    changes = {"$objective.numerator": poly(f"1 x0^{exponent}*x1"), "proof.witness": ["2", "3"]}
    assert f"it is {2**exponent * 3}." in judge(edit(OPTIMUM, {**changes, "$bound": None, **NO_STEPS}))[1]


def test_nesting_limit():
    def nested(levels):
        step = AM_GM_STEP
        for _ in range(levels):
            step = {"rule": "lemma", "steps": [], "then": step}
        return edit(SQUARE, {"proof.steps": [step]})

    assert judge(nested(192))[0] == "proved"
    assert judge(nested(193))[0] == "error"


def test_hopeless_work_is_refused(monkeypatch):
    monkeypatch.setattr(checker, "MAX_WORK", 10**6)
    power = {
        "@facts": [fact("-1 x0^1000", ">")],
        "@proof.sums.0.squares.basis": ["x0^500"],
        "@then.values": [poly("1 1, 1 x0, 1 x1, 1 x0*x1, 1 x0^7")],
    }
    wide = slab([[1, 1, 1, 1]], {**MAJORANT["proof"]["steps"][0], "degree": 1000}, 1)
    boxes = slab([[1, 1]] * 500, cells(tree("1" * 10**6 + "0" * (10**6 + 1)), TRIVIAL), 1)
    witness = edit(SQUARE, {"$goals": [rel("1 x0^1000")], "proof.witness": ["9" * 20_000, "0"]})
    huge = [edit(RATIO, {"$source.dimension": d}) for d in (10**6, 10**12 + 1)]
    huge += [edit(RATIO, {"$order": 10**9}), edit(SYMMETRIC, {"@sums.0.indices": 65})]
    for document in (edit(THEOREM, power), wide, boxes, witness, *huge):
        verdict, text = judge(document)
        assert verdict == "error"
        assert "past the limit" in text


@pytest.mark.parametrize("center", ["mean", "origin", "any", ["1/3", "-2"]])
def test_witness_counts_follow_the_definition(center):
    rng = random.Random(1)
    for _ in range(30):
        cells_ = [[rng.randint(-9, 9), rng.randint(-9, 9)] for _ in range(12)]
        rows = [(Fraction(a, 2), Fraction(b, 3)) for a, b in cells_]
        v = [Fraction(rng.randint(1, 5), 2), rng.randint(-3, 3), rng.randint(-3, 3)]
        m = [0, 0] if center == "origin" else [sum(c) / 12 for c in zip(*rows, strict=True)]
        m = list(map(Fraction, center)) if isinstance(center, list) else m
        z = [(a - m[0]) * v[0] + (b - m[1]) * v[1] for a, b in rows]
        width = sum(x * x for x in z) / 12 / 4 + Fraction(v[0] ** 2 + v[1] ** 2, 5)
        z = [a * v[0] + b * v[1] + v[2] for a, b in rows] if center == "any" else z
        witness = [str(x) for x in v[: 3 if center == "any" else 2]]
        document = slab(
            cells_, TRIVIAL, 12, witness, center=center, delta="1/2", covariance="data", phi="1/5"
        )
        document = edit(document, {"$table.columns.0.denominator": "2", "$table.columns.1.denominator": "3"})
        assert f"reaches {sum(x * x <= width for x in z)}." in judge(document)[1]


def test_rebase_margin_uses_the_transpose():
    # A Q A' = [[5, 2], [2, 1]], so D - 2 A Q A' - I = [[4, -4], [-4, 4]].
    step = {
        **REBASE["proof"]["steps"][0],
        "matrix": [["1", "2"], ["0", "1"]],
        "widths": "15 7",
        "margin": identity([0], [([], sq(["x0", "x1"], [4], ["1 -1"]))]),
        "proof": TRIVIAL,
    }
    document = slab(CROSS, step, 4)
    assert judge(document)[0] == "proved"
    assert "margin" in judge(edit(document, {"@matrix": [["1", "0"], ["2", "1"]]}))[1]
    assert "singular" in judge(edit(document, {"@matrix": [["1/2", "1"], ["1", "2"]]}))[1]


@pytest.mark.parametrize("d", [2, 3, 4])
def test_cells_agree_with_testing_every_point_in_every_leaf(d):
    rng = random.Random(d)
    for _ in range(10):
        rows = [[rng.randint(-30, 30) for _ in range(d)] for _ in range(40)]
        faces, most = [], 0
        for f in range(d):
            bits, queue = "", deque([(0, [int(j == f) for j in range(d)], [int(j != f) for j in range(d)])])
            while queue:
                level, c, h = queue.popleft()
                bits += "1" if level < 4 or (level < 8 and rng.random() < 0.5) else "0"
                if bits[-1] == "0":
                    width = sum(9 * (abs(c[j]) + h[j]) ** 2 for j in range(d))
                    gaps = [
                        abs(sum(x[j] * c[j] for j in range(d))) - sum(h[j] * abs(x[j]) for j in range(d))
                        for x in rows
                    ]
                    most = max(most, sum(g <= 0 or g * g <= width for g in gaps))
                    continue
                if level % (d - 1) == 0:
                    c, h = [2 * x for x in c], [2 * x for x in h]
                axis = [j for j in range(d) if j != f][level % (d - 1)]
                h = [1 if j == axis else h[j] for j in range(d)]
                queue += [(level + 1, [c[j] + s * (j == axis) for j in range(d)], h) for s in (-1, 1)]
            faces.append(tree(bits))
        assert f"yields {most}," in judge(slab(rows, cells(*faces), 0, delta="3"))[1]


def test_a_large_tree():
    rng = random.Random(0)
    rows = [[rng.randint(-999, 999) for _ in range(4)] for _ in range(150)]
    faces = [tree("1" * 1000 + "0" * 1001)] * 4
    assert judge(slab(rows, cells(*faces), 149, delta="100"))[0] == "proved"


def test_majorant_at_full_size(monkeypatch):
    """p = 1 + z^12 in 40 groups, so the fact is (n - b)|v|^12 + sum (<x, v>/U)^12 > 0."""
    rng = random.Random(0)
    rows = [[rng.randint(-99, 99) for _ in range(4)] for _ in range(150)]
    both = sq(["1", "x0^6"], [1, 1], ["1", "0 1"])
    groups = [
        {
            "radius": str(1000 * k),
            "unit": str(200 + k),
            "s0": sq(["x0^6"], [1], ["1"]),
            "s1": sq(),
            "s2": both,
            "s3": sq(),
        }
        for k in range(1, 41)
    ]
    units = [200 + max(1, -(-sum(x * x for x in row) // 1000)) for row in rows]
    basis = list(combinations_with_replacement(range(4), 6))
    names = ["*".join(f"x{j}" + f"^{e}" * (e > 1) for j, e in Counter(m).items()) for m in basis]
    # A dense but tiny Gram matrix; the remainder pays for the rest out of the generous bound.
    dense = [" ".join(str(rng.randint(-(2**40), 2**40)) for _ in basis) for _ in basis]
    proof = identity([0], [([], sq(names, [Fraction(1, 2**110)] * 84, dense))], remainder=[0])
    step = {"rule": "majorant", "degree": 12, "bound": "2000", "groups": groups, "proof": proof}
    assert judge(slab(rows, step, 2000))[0] == "proved"
    systems, v = [], [3, -1, 4, 2]
    monkeypatch.setitem(checker.RULES, "identity", lambda rule, system: systems.append(system))
    judge(slab(rows, step, 2000))
    zs = [
        Fraction(sum(a * b for a, b in zip(x, v, strict=True)), u) for x, u in zip(rows, units, strict=True)
    ]
    assert checker.evaluate(systems[0].facts[0][0], v) == sum(z**12 for z in zs) + (150 - 2000) * 30**6


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"law": "gaussian", "dimension": 3}, "3"),
        ({"law": "sphere", "dimension": 3}, "9/5"),  # by Archimedes, a coordinate is uniform
        ({**BALL, "p": "2"}, "2"),  # the semicircle law
        ({**BALL, "p": "1"}, "12/5"),  # the triangular law
    ],
)
def test_known_kurtoses(source, expected):
    assert f"ratio {expected}." in judge(ratio(source, [], None, ["7"]))[1]


@pytest.mark.parametrize("forms", ["linear", "quadratic"])
def test_moments_follow_the_definition(forms):
    """A product of two skewed laws, given by its moments and as the table of its outcomes."""
    first, second, v = [-1, -1, 2], [-3, 1, 1, 1], [2, -3, 5][: 2 if forms == "linear" else 3]
    rows = list(product(first, second))
    ys = [2 * a - 3 * b if forms == "linear" else 2 * a * a - 3 * a * b + 5 * b * b for a, b in rows]
    m2, m6 = (sum((y - Fraction(sum(ys), 12)) ** k for y in ys) / 12 for k in (2, 6))
    law = independent(
        *([Fraction(sum(x**k for x in xs), len(xs)) for k in range(2, 13)] for xs in (first, second))
    )
    table = slab([(a + 9, b) for a, b in rows], None, 0)["statement"]["table"]
    for source in (law, table):
        assert f"ratio {m6 / m2**3}." in judge(ratio(source, [], None, list(map(str, v)), forms, 6))[1]


def test_symmetric_facts_follow_the_definition(monkeypatch):
    values, v, systems = [-1, -1, 2], [2, -3, 5, 1], []
    monkeypatch.setitem(checker.RULES, "identity", lambda rule, system: systems.append(system))
    law = independent([Fraction(sum(x**k for x in values), 3) for k in range(2, 7)], dimension=4)
    node = {"indices": 3, "squares": sq(["x6*x7^2", "x0*x8", "1"], [1], ["1 -2 3"])}
    judge(ratio(law, [{"rule": "symmetric", "sums": [node], "proof": identity([])}], "2", order=6))
    sums = [sum(x**j for x in v) for j in range(1, 7)]
    ys = [sum(a * b for a, b in zip(x, v, strict=True)) for x in product(values, repeat=4)]
    m2, m6 = (Fraction(sum(y**k for y in ys), 81) for k in (2, 6))
    spread = sum((a * b * b - 2 * sums[0] * c + 3) ** 2 for a, b, c in permutations(v, 3))
    assert [checker.evaluate(p, sums) for p, _ in systems[0].facts] == [m6 - 2 * m2**3, spread]


def test_completeness_hands_out_each_row_once(monkeypatch):
    seen = []
    monkeypatch.setitem(checker.RULES, "trivial", lambda rule, points: seen.append(points[:2]) or 0)
    changes = {"$models": [["1", "1"], ["2", "1"]], "$radius": "1/3", "proof.steps": [TRIVIAL] * 3}
    judge(edit(COMPLETE, {**changes, "$fit.tolerance": "1"}))
    assert seen == [
        ([[0, 1], [1, 1]], [[36, 0], [0, 36]]),
        ([[2, 1]], [[36, 0], [0, 36]]),
        ([[3, 1, 0]], [[0, 0, 0], [0, 0, 0], [0, 0, 1]]),
    ]


def test_every_small_mutation_gets_a_verdict():
    def paths(node, prefix=""):
        items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
        for key, child in items:
            if key != "1":
                yield f"{prefix}{key}"
                yield from paths(child, f"{prefix}{key}.")

    for document in VALID:
        for path in paths(document):
            for value in (None, 0, 7, "0", "-1", "", [], {}):
                judge(edit(document, {path: value}))


def test_names_are_escaped_and_the_source_is_not_shown():
    verdict, text = judge(edit(SQUARE, {"$variables": ["\x1b[2J\n\x7f", "\ud800 + 1"], "$source": "P = NP"}))
    assert verdict == "proved"
    assert text.isascii()
    assert all(line.isprintable() for line in text.split("\n"))
    assert "P = NP" not in text
    assert "x^2 - 2*x*y + y^2 >= 0" in judge(SQUARE)[1]


@pytest.mark.parametrize(
    ("text", "omitted", "verdict", "reason"),
    [
        ("b,id,a\n2,u,-2.5e-1\n1,v,0.1\n1.0,w,.10\n", [], "proved", "equals"),
        ("a,b\n.1,1\n.1,1\nNA,7\n-.25,2\n", [2], "proved", "equals"),
        ("a,b\n.1,1\n.1,1\n,7\n-.25,2\n", [], "data differs", "row 3"),
        ("a,b\n.1,1\n.1,1\n9,7\n-.25,2\n", [2], "data differs", "row 3"),
        ("a,b\n.1,1\n-.25,2\n-.25,2\n", [], "data differs", "row 3"),
        ("a,b\n.1,1\n.1,1\n", [], "data differs", "1 rows"),
        ("a,b\n0.10000000000000001,1\n", [], "data differs", "row 1"),
        ("a,b\n1e999999999,1\n", [], "data differs", "row 1"),
        ("", [], "data differs", "column a"),
        ("a,c\n", [], "data differs", "column b"),
        ("a,a,b\n", [], "data differs", "column a"),
        ("a,b\n1\n", [], "error", "header"),
    ],
)
def test_data(tmp_path, text, omitted, verdict, reason):
    document = slab([[2, 1], [2, 1], [-5, 2]], TRIVIAL, 3)
    document = edit(document, {"$table.columns.0.denominator": "20", "$table.omitted_rows": omitted})
    (tmp_path / "t.csv").write_text(text)
    result = judge(document, str(tmp_path / "t.csv"))
    assert result[0] == verdict
    assert reason in result[1]
    assert "No data was compared" in judge(document)[1]


def test_command_line(tmp_path):
    good = json.dumps(SQUARE).encode()
    files = {
        "good.json": (good, 0),
        "good.gz": (gzip.compress(good), 0),
        "invalid.json": (json.dumps(edit(SQUARE, NO_STEPS)).encode(), 1),
        "open.json": (json.dumps(edit(OPTIMUM, {"$bound": None, **NO_STEPS})).encode(), 3),
        "plain.gz": (good, 2),
        "cut.gz": (gzip.compress(good)[:-5], 2),
        "bomb.gz": (gzip.compress(good + b" " * 2**24), 2),
        "missing.json": (None, 2),
    }
    for name, (data, status) in files.items():
        if data is not None:
            (tmp_path / name).write_bytes(data)
        run = subprocess.run(
            [sys.executable, "-I", SCRIPT, tmp_path / name], capture_output=True, check=False
        )
        assert (run.returncode, run.stderr) == (status, b"")
    assert checker.main([str(tmp_path / "good.json"), "--data", "t.csv"]) == 2
