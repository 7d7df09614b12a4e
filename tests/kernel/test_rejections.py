"""Every way in which the kernel says no. Each case is one fault in a sample that is otherwise proved."""

import base64
import json

import pytest
from frozen_samples import GONE, NAMES, identity, relation, sample

from sosproof.kernel import limits
from sosproof.kernel.certificate import Verified, check
from sosproof.kernel.errors import InputError, InvalidCertificate, LimitExceeded

SQUARES = "@sums.0.squares."
NO_STEPS = {"proof.steps": []}
TRIVIAL = {"rule": "trivial"}
FALSE = relation({"1": "-1"})
COLUMN = "$table.columns.0."
TINY = "1/1" + "0" * 40
EMPTY = {"basis": [], "weights": [], "rows": []}


def constant(weight, monomial="1"):
    return {"basis": [monomial], "weights": [weight], "rows": ["1"]}


def tree(bits):
    bits += "0" * (-len(bits) % 8)
    return base64.b64encode(int(bits, 2).to_bytes(len(bits) // 8)).decode()


def nested(depth, wrap, inner):
    for _ in range(depth):
        inner = wrap(inner)
    return inner


INVALID = [
    ("identity", {"@strict.weight": "0", "@sums": []}, "must be positive"),
    ("identity", {"@strict.weight": "-1"}, "must be positive"),
    ("identity", {"@strict.facts": [1]}, "out of range"),
    ("identity", {"$goals.0.relation": ">"}, "cannot be used"),
    ("identity", {"$goals.0.relation": "!="}, "cannot be used"),
    ("identity", {"$goals.0.numerator.1": f"-{TINY}"}, "do not cancel"),
    ("identity", {"$goals.0.numerator.1": "1"}, "do not cancel"),
    ("identity", {"$goals.0.numerator.x2": "0"}, "does not exist"),
    ("identity", {SQUARES + "weights": [f"-{TINY}"]}, "not be negative"),
    ("identity", {SQUARES + "weights": []}, "expected 1 weights"),
    ("identity", {SQUARES + "weights": ["1", "1"]}, "expected 1 weights"),
    ("identity", {SQUARES + "rows": ["1 -1 0"]}, "longer than the basis"),
    ("identity", {SQUARES + "rows": ["1 -1", "0 0 0"]}, "longer than the basis"),
    ("identity", {"@multiples": [{"fact": 0, "by": {}}]}, "cannot be used"),
    ("identity", {"$variables": ["x", "x"]}, "repeated"),
    ("identity", {"$goals": [], **NO_STEPS}, "no goal"),
    ("identity", {"proof.witness": ["1"]}, "expected 2 numbers"),
    ("identity", {"$goals": [FALSE], "proof.witness": ["0", "0"]}, "beside a counterexample"),
    ("dominant", {SQUARES + "dominant.rows": ["1", "-2 2"]}, "row 0 is not diagonally"),
    ("dominant", {SQUARES + "dominant.rows": ["2", "-2 1"]}, "row 1 is not diagonally"),
    ("dominant", {SQUARES + "dominant.rows": ["2", "-2"]}, "lower triangle"),
    ("dominant", {SQUARES + "dominant.rows": ["2 0", "-2 2"]}, "lower triangle"),
    ("dominant", {SQUARES + "dominant.rows": ["2"]}, "expected 2 rows"),
    ("dominant", {SQUARES + "dominant.weight": "-1"}, "not be negative"),
    ("remainder", {"@remainder": [1]}, "out of range"),
    ("remainder", {SQUARES + "basis.0": {"x0": "2", "x1": "1"}}, "single terms"),
    ("remainder", {SQUARES + "basis.0": {"x0": "0"}}, "single terms"),
    ("remainder", {"$goals.0.numerator.x0": "1"}, "no pair"),
    ("remainder", {"$goals.0.numerator.x0^2": "3999/1000"}, "diagonal can pay"),
    ("remainder", {"$goals.0.numerator.x1^2": "999/1000"}, "diagonal can pay"),
    ("infeasible", {"@sums": [{"facts": [1], "squares": EMPTY}]}, "cannot be used"),
    ("infeasible", {"@sums": [{"facts": [0], "squares": EMPTY}]}, "cannot be used"),
    ("infeasible", {"proof.witness": ["0", "0"], **NO_STEPS}, "breaks hypothesis 0"),
    ("infeasible", {"proof.witness": ["1", "0"], **NO_STEPS}, "breaks hypothesis 1"),
    ("infeasible", {"proof.witness": ["-1", "0"], **NO_STEPS}, "breaks hypothesis 1"),
    ("infeasible", {"$given": [], "proof.witness": ["1", "0"]}, "beside a counterexample"),
    ("scale", {"proof.witness": ["0", "0"]}, "breaks hypothesis 0"),
    ("quotient", {"$goals.0.divisors": [1]}, "out of range"),
    ("optimum", {"$bound": "3001/1000"}, "do not cancel"),
    ("optimum", {"$sense": "maximize"}, "do not cancel"),
    ("optimum", {"$bound": None}, "without a bound"),
    ("optimum", {"$bound": None, "proof.witness": None, **NO_STEPS}, "neither"),
    ("lemma", {"@steps.0.claim.relation": ">"}, "cannot be used"),
    ("lemma", {"@steps.0.proof": identity([0], ([2], "1", "1"))}, "out of range"),
    ("lemma", {"@then": identity([1])}, "cannot be used"),
    ("cases", {"@nonnegative": identity([0, 1], ([1, 1, 1], "1", "1"))}, "cannot be used"),
    ("cases", {"@negative": identity([0], ([2, 2], "1", "1"))}, "out of range"),
    ("theorem", {"@proof.strict.facts": [1]}, "out of range"),
    ("theorem", {"@proof": {"rule": "substitute", "theorem": 0, "values": [], "proofs": []}}, "out of range"),
    ("theorem", {"@then.values": []}, "expected 1 values"),
    ("theorem", {"@then.proofs": []}, "expected 1 proofs"),
    ("theorem", {"@then.values": [{"x0": "1"}]}, "do not cancel"),
    ("scale", {"@variables": [0, 0]}, "repeated"),
    ("scale", {"@variables": [2]}, "out of range"),
    ("scale", {"@variables": [1]}, "does not change"),
    ("scale", {"$given.0.numerator": {}}, "does not change"),
    ("scale", {"$given.0.relation": ">="}, "cannot be used"),
    ("scale", {"$goals.0.numerator.1": "-1"}, "not homogeneous"),
    ("program", {"@bound": "-1/2"}, "not be negative"),
    ("program", {COLUMN + "values": "1"}, "do not cancel"),
    ("partition", {"@labels": "1"}, "expected 2 labels"),
    ("partition", {"@labels": "1 0 0"}, "expected 2 labels"),
    ("partition", {"@labels": "2 0"}, "names no part"),
    ("partition", {"@labels": "-1 0"}, "names no part"),
    ("partition", {"@parts.0": TRIVIAL}, "allows 2 points"),
    ("rebase", {"@matrix": [["0"]]}, "singular"),
    ("rebase", {"@matrix": [["2", "0"]]}, "expected 1 numbers"),
    ("rebase", {"@slack": "0"}, "must be positive"),
    ("rebase", {"@widths": "9 9"}, "expected 1 widths"),
    ("rebase", {"@widths": ""}, "expected 1 widths"),
    ("rebase", {"@widths": "8"}, "do not cancel"),
    ("rebase", {"@proof.faces": [tree("100")]}, "one dimension"),
    ("rebase", {"@proof.faces": [[TRIVIAL, TRIVIAL]]}, "one dimension"),
    ("majorant", {"@degree": 3}, "must be even"),
    ("majorant", {"@degree": 0}, "degree above"),
    ("majorant", {"@bound": "-1"}, "not be negative"),
    ("majorant", {"@bound": "1"}, "do not cancel"),
    ("majorant", {"@groups.0.unit": "0"}, "must be positive"),
    ("majorant", {"@groups.0.radius": "10"}, "differ"),
    ("majorant", {COLUMN + "values": "0 3 4"}, "longer than every radius"),
    (
        "majorant",
        {
            "@groups.0.s0": {"basis": ["1", "x0"], "weights": ["1"], "rows": ["1 1"]},
            "@groups.0.s2": {"basis": ["1", "x0"], "weights": ["1"], "rows": ["1 1"]},
        },
        "not even",
    ),
    ("majorant", {COLUMN + "denominator": "2"}, "integer points"),
    ("majorant", {"$slab.delta": "1/2"}, "diagonal Q"),
    ("cells", {"$slab.covariance": [["1", "1"], ["1", "1"]]}, "diagonal Q"),
    ("cells", {"$slab.covariance": [["1", "0"], ["0", "-1"]]}, "diagonal Q"),
    ("cells", {"$slab.covariance": [["1", "1"], ["0", "1"]]}, "not symmetric"),
    ("cells", {"@faces": [tree("1110000")]}, "expected 2 faces"),
    ("cells", {"@faces.1": [TRIVIAL]}, "expected 2 halves"),
    ("cells", {"@faces.0": ""}, "ends before"),
    ("cells", {"@faces.0": tree("11111111")}, "ends before"),
    ("cells", {"@faces.0": tree("11100001")}, "left over"),
    ("cells", {"@faces.0": tree("111000000")}, "left over"),
    ("cells", {"@faces.0": tree("0")}, "allows 3 points"),
    ("cells", {"@faces.1": TRIVIAL}, "allows 3 points"),
    ("cells", {"$slab.delta": "0"}, "must be positive"),
    ("cells", {"$slab.phi": "-1"}, "not be negative"),
    ("cells", {"$slab.center": ["0"]}, "expected 2 numbers"),
    ("cells", {"proof.witness": ["0", "0"]}, "zero vector"),
    ("cells", {"$at_most": 0}, "beside a counterexample"),
    ("cells", {"$table.columns": []}, "empty"),
    ("program", {COLUMN + "values": ""}, "empty"),
    ("cells", {COLUMN + "values": "1"}, "differ in length"),
    ("cells", {COLUMN + "name": "b"}, "repeated"),
    ("cells", {COLUMN + "denominator": "1/2"}, "not an integer"),
    ("cells", {COLUMN + "denominator": "0"}, "must be positive"),
    ("trivial", {"$slab.target": 2}, "out of range"),
    ("trivial", {"$slab.tolerance": "0"}, "must be positive"),
    ("trivial", {"proof.witness": ["1", "1", "0"]}, "no linear model"),
    ("trivial", {"$at_most": 3}, "allows 4 points"),
    ("completeness", {"$at_most": 3}, "allows a model 4"),
    ("completeness", {"$radius": "0"}, "must be positive"),
    ("completeness", {"$models": [["2"]]}, "expected 2 numbers"),
    ("completeness", {"proof.witness": ["2", "1/1000"]}, "within the radius"),
    ("completeness", {"$models": [["9", "9"], ["2", "0"]]}, "within the radius"),
    ("completeness", {"$models": [], "proof.witness": ["2", "1"], "$at_most": 2}, "beside a counterexample"),
    ("completeness", {"$table.columns.0": GONE, "$fit.target": 0, "$fit.intercept": False}, "a coefficient"),
]

MALFORMED = [
    ("identity", {"format": "other"}, "not a certificate"),
    ("identity", {"version": 2}, "version 2"),
    ("identity", {"version": 0}, "version 0"),
    ("identity", {"version": True}, "whole number"),
    ("identity", {"version": 1.0}, "float"),
    ("identity", {"proof": GONE}, "missing"),
    ("identity", {"@trusted": True}, "unknown key"),
    ("identity", {"$kind": "axiom"}, "not one of"),
    ("identity", {"@": TRIVIAL}, "not one of"),
    ("identity", {"$goals.0.relation": "<="}, "not one of"),
    ("identity", {"$source": 1}, "a string"),
    ("identity", {"@strict.facts": [-1]}, "not negative"),
    ("identity", {"@strict.facts": {}}, "a list"),
    ("identity", {"@strict": []}, "an object"),
    ("identity", {"@strict.weight": "1/00"}, "denominator is 0"),
    *(
        ("identity", {"@strict.weight": x}, "not a rational")
        for x in ("1.0", "+1", "1\n", "١", "1_0", "1/-1")
    ),
    *(("identity", {SQUARES + "rows": [x]}, "single spaces") for x in ("1  -1", "1 -", "+1", "1_0", " 1")),
    ("identity", {SQUARES + "rows": ["1" * 700 + " +1"]}, "single spaces"),
    *(("identity", {SQUARES + "basis.0": x}, "not a monomial") for x in ("x0^1", "x00", "", "y", "x0^-2")),
    *(("identity", {SQUARES + "basis.0": x}, "increasing") for x in ("x0*x0", "x1*x0")),
    ("trivial", {"$slab.intercept": 1}, "true or false"),
    ("trivial", {"@bound": "0"}, "unknown key"),
    *(("trivial", {"$table.omitted_rows": [1, x]}, "whole numbers") for x in (-1, True)),
    ("cells", {"@faces.0": "4A"}, "in base64"),
    ("cells", {"@faces.0": "4B=="}, "canonical"),
]

PAST_A_LIMIT = [
    ("identity", {SQUARES + "basis.0": "x0^500*x1^501"}, "degree limit"),
    ("identity", {SQUARES + "basis.0": "x" + "9" * 30}, "degree limit"),
    ("identity", {"$goals.0.numerator": {"x0^1000": "1"}, "@strict.facts": [0] * 5}, "has degree 5000"),
    ("identity", {"@strict.facts": [0] * 4001}, "4000 factors"),
    ("identity", {"$goals.0.numerator.1": "9" * 9000, "@strict.facts": [0] * 1000}, "long product"),
    ("identity", {"@strict.facts": [0] * 100_001}, "entries in one list"),
    ("identity", {"@strict.weight": "1/" + "1" * 20_001}, "digits"),
    ("identity", {SQUARES + "rows": ["1" * 20_001]}, "digits"),
    ("identity", {"@": nested(200, lambda x: {"rule": "lemma", "steps": [], "then": x}, {})}, "nested"),
    ("theorem", {"@variables": 5001}, "variables"),
    ("majorant", {"@degree": 1001}, "degree limit"),
    ("cells", {"@faces.0": tree("1" + "10" * 64 + "00")}, "halvings"),
    ("cells", {"@faces.0": nested(65, lambda x: [x, TRIVIAL], TRIVIAL)}, "halvings"),
]


@pytest.mark.parametrize("name", NAMES)
def test_format_version_1_still_reads(name):
    assert check(sample(name)).finding.status == "proved"


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_proof_proves_nothing(name):
    with pytest.raises(InvalidCertificate, match="found 0"):
        check(sample(name, {"proof.steps": [], "proof.witness": None}))


@pytest.mark.parametrize(
    ("kind", "name", "changes", "reason"),
    [(InvalidCertificate, *case) for case in INVALID]
    + [(InputError, *case) for case in MALFORMED]
    + [(LimitExceeded, *case) for case in PAST_A_LIMIT],
)
def test_refused(kind, name, changes, reason):
    with pytest.raises(kind, match=reason) as refusal:
        check(sample(name, changes))
    assert refusal.type is kind


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("FILE_BYTES", 400, "bytes in the file"),
        ("JSON_VALUES", 20, "JSON values"),
        ("TABLE_CELLS", 7, "cells"),
        ("TABLE_COLUMNS", 1, "columns"),
        ("STEP_BYTES", 100, "memory"),
        ("WORK", 500_000, "units of work"),
        ("BOX_POINTS", 100, "boxes times points"),
    ],
)
def test_the_factor_raises_a_limit(monkeypatch, limit, value, reason):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitExceeded, match=reason):
        check(sample("cells"))
    assert check(sample("cells"), limit_factor=100).finding.status == "proved"


def test_a_repeated_key_is_refused():
    with pytest.raises(InputError, match="repeated"):
        check(sample("identity").replace(b'"given": []', b'"given": [], "given": []'))


def test_a_message_names_the_place():
    with pytest.raises(InvalidCertificate, match=r"^proof\.steps\[0\]\.strict\.facts\[1\]: "):
        check(sample("identity", {"@strict.facts": [0, 5]}))


def test_only_the_kernel_makes_a_verified_result():
    real = check(sample("identity"))
    with pytest.raises(TypeError):
        Verified(real.data, real.content, real.finding, object())


@pytest.mark.parametrize(
    ("name", "changes", "status"),
    [
        ("identity", {"proof.witness": ["1", "1"]}, "proved"),
        ("identity", {"$goals": [relation({}), FALSE], "proof.witness": ["1", "1"], **NO_STEPS}, "disproved"),
        ("identity", {"$goals.0.relation": ">", "proof.witness": ["1", "1"], **NO_STEPS}, "disproved"),
        ("infeasible", {"$given": [], "proof.witness": ["-1", "0"], **NO_STEPS}, "disproved"),
        ("optimum", {"$bound": None, **NO_STEPS}, "undecided"),
        ("cells", {"$at_most": 0, **NO_STEPS}, "disproved"),
        ("program", {COLUMN + "values": "1", "proof.witness": ["1"], **NO_STEPS}, "disproved"),
        (
            "completeness",
            {"$models": [], "proof.witness": ["2", "1"], "$at_most": 2, **NO_STEPS},
            "disproved",
        ),
    ],
)
def test_witnesses(name, changes, status):
    assert check(sample(name, changes)).finding.status == status


def test_a_witness_that_only_meets_the_bound_disproves_nothing():
    changes = {"$models": [], "proof.witness": ["2", "1"], "$at_most": 3, **NO_STEPS}
    for data in (sample("completeness", changes), sample("cells", NO_STEPS)):
        with pytest.raises(InvalidCertificate, match="found 0"):
            check(data)


def test_each_goal_needs_its_own_step():
    """A loop that checked the first step, or the first goal, again and again would pass these."""
    document = json.loads(sample("identity"))
    (goal,), (step,) = document["statement"]["goals"], document["proof"]["steps"]
    for k in range(3):
        goals, steps = [goal] * 3, [step] * 3
        goals[k], steps[k] = FALSE, identity([0])
        for changes in (
            {"$goals": goals, "proof.steps": [step] * 3},
            {"$goals": [goal] * 3, "proof.steps": steps},
        ):
            with pytest.raises(InvalidCertificate, match=rf"steps\[{k}\]"):
                check(sample("identity", changes))


def test_a_hypothesis_ends_with_its_case():
    """Were x ≥ 0 still known in the other case, this would prove that every x is nonnegative."""
    use = identity([0], ([1], "1", "1"))
    changes = {"$goals": [relation({"x0": "1"})], "@nonnegative": use, "@negative": use}
    with pytest.raises(InvalidCertificate, match="negative: the terms do not cancel"):
        check(sample("cases", changes))


def test_a_theorem_does_not_outlive_its_branch():
    theorem = json.loads(sample("theorem"))["proof"]["steps"][0]
    cases = {"rule": "cases", "on": {}, "nonnegative": theorem, "negative": theorem["then"]}
    theorem["then"]["proofs"] = [identity([0], ([2], "1", "1"))]
    with pytest.raises(InvalidCertificate, match=r"negative\.theorem: index 0"):
        check(sample("theorem", {"@": cases}))


def test_a_denominator_may_not_vanish():
    """From x²·y = 0 it does not follow that y ≥ 0, unless x is known not to be 0."""
    changes = {"$given": [relation({"x0^2*x1": "1"}, "=")], "$goals": [relation({"x1": "1"})]}
    forged = identity([1], multiples=[(0, {"1": "1"})])
    forged["sums"] = [{"facts": [1], "squares": constant("1", "x0")}]
    for strict, reason in (([1], "do not cancel"), ([], "do not cancel"), ([0], "cannot be used")):
        with pytest.raises(InvalidCertificate, match=reason):
            check(sample("identity", changes | {"@": forged, "@strict.facts": strict}))
    honest = {"$nonzero": [{"x0": "1"}], "@": identity([0, 2], multiples=[(1, {"1": "1"})])}
    assert check(sample("identity", changes | honest)).finding.status == "proved"
    with pytest.raises(InvalidCertificate, match="breaks hypothesis 0"):
        check(sample("quotient", {"proof.witness": ["0", "0"], **NO_STEPS}))
