import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slab_truth import IRIS, points

import sosproof

POINT_SET_RULES = ["rebase", "majorant", "cells", "partition", "trivial"]


def assert_agrees(certificate):
    expansion = sosproof.expand(certificate)
    before, after = sosproof.audit(certificate), sosproof.audit(expansion)
    assert (after.status, after.lower, after.upper) == ("proved", before.lower, before.upper)
    assert not any(f'"rule":"{rule}"'.encode() in expansion.certificate for rule in POINT_SET_RULES)
    return before.audit, after.audit


@settings(max_examples=6)
@given(st.integers(0, 99), st.integers(1, 3), st.sampled_from([2, 4, 6]), st.sampled_from(["mean", "any"]))
def test_a_majorant_and_its_expansion_have_the_same_norms(seed, d, degree, center):
    result = sosproof.certify(
        points(12, d - (center == "any" and d > 1), seed), 0.1, degree=degree, center=center
    )
    before, after = assert_agrees(result)
    if result.method == "majorant":
        assert (
            before.norms == after.norms and before.appendix_bound == after.appendix_bound != "not applicable"
        )
        assert sosproof.verify(result).audit.appendix_bound == before.appendix_bound


@settings(max_examples=5)
@given(st.integers(0, 99), st.integers(1, 3))
def test_cells_and_their_expansion_agree(seed, d):
    assert_agrees(sosproof.certify(points(9, d, seed), 0.2, method="split", epsilon=0.8))


def about_integers(rows, step, at_most):
    """A certificate with no rebase: integer points, and the slab |<x,v>| <= sqrt(v0^2 + 2 v1^2)."""
    columns = [
        {"name": name, "denominator": "1", "values": " ".join(map(str, values))}
        for name, values in zip("xy", np.transpose(rows), strict=True)
    ]
    statement = {
        "kind": "anticoncentration",
        "table": {"columns": columns, "omitted_columns": [], "omitted_rows": []},
        "slab": {"center": "origin", "delta": "1", "covariance": [["1", "0"], ["0", "2"]], "phi": "0"},
        "at_most": at_most,
    }
    content = {
        "format": "sosproof",
        "version": 1,
        "statement": statement,
        "proof": {"steps": [step], "witness": None},
    }
    return json.dumps(content).encode()


def test_rules_nested_in_cells_and_partitions_unfold():
    rows, trivial = [[20, 1], [1, 20], [20, 20], [20, -20], [30, 2], [2, 30]], {"rule": "trivial"}
    unsplit = {"rule": "cells", "faces": ["AA==", trivial]}
    shared = {"rule": "partition", "labels": "0 1", "parts": [trivial, unsplit]}
    cells = {"rule": "cells", "faces": [[shared, shared], [unsplit, "gA=="]]}
    first = {"rule": "partition", "labels": "0 0 0 0 1 1", "parts": [cells, trivial]}
    assert_agrees(about_integers(rows, first, 4))
    stored = json.loads(sosproof.expand(about_integers(rows[:4], cells, 2)).certificate)["proof"]["steps"][0]
    assert_agrees(about_integers(rows, first | {"parts": [stored, trivial]}, 4))


def test_a_majorant_for_a_slab_that_is_not_round_unfolds():
    content = json.loads(sosproof.certify(points(10, 2), 0.1, degree=4, center="any").certificate)
    rebase = content["proof"]["steps"][0]
    widths = list(map(int, rebase["widths"].split()))
    rebase["widths"] = " ".join(map(str, [widths[0] // 2, *widths[1:]]))
    assert_agrees(json.dumps(content).encode())


def test_too_large_an_expansion_is_refused_with_its_size():
    with pytest.raises(sosproof.LimitExceeded, match=r"about [\d,]+ terms"):
        sosproof.expand(sosproof.certify(IRIS, 0.1))
