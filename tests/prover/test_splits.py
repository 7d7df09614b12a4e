"""Each split and change of variables on its own, against the kernel."""

import json
from math import inf

import pytest

from sosproof.inputs.problems import parse_problem
from sosproof.kernel.certificate import check
from sosproof.prover import coordinates, splits
from sosproof.prover.decide import denials_of, hypotheses_of, with_denial
from sosproof.prover.proofs import to_json
from sosproof.prover.racing import Effort, finish, race, within
from sosproof.prover.strategy import Strategy
from sosproof.runtime.encoding import certificate_bytes, problem_json
from sosproof.sos.elimination import sparse_pivots, sparse_solve

refute = Strategy(Effort(inf)).refute


def by_centring(case):
    change = coordinates.centred(case, [case.ring.constant(3).coefficient(0)] * case.ring.nvars())
    return change.back((yield from refute(change.case)))


@pytest.mark.parametrize(
    ("text", "split", "rule"),
    [
        (
            "given a >= 0\ngiven b >= 0\ngiven c >= 0\nprove a^3 + b^3 + c^3 >= a^2*b + b^2*c + c^2*a",
            lambda case: splits.by_order(case, refute),
            "substitute",
        ),
        (
            "given a > 0\ngiven b > 0\ngiven a + b <= 2\nprove a*b <= 1",
            lambda case: splits.by_order(case, refute),
            "substitute",
        ),
        (
            "given -1 <= t <= 1\nprove 1 + r^2 >= 2*r*t",
            lambda case: splits.by_ends(case, *splits.linear_variable(case), refute),
            "cases",
        ),
        (
            "given t >= r\nprove t*(r^2 - r + 1) > r^3 - r^2 + r - 1",
            lambda case: splits.by_ends(case, *splits.linear_variable(case), refute),
            "cases",
        ),
        ("given 0 <= x <= 1\nprove x - x^3 <= 2/5", lambda case: splits.by_halves(case, 0, refute), "cases"),
        ("prove x^2 + 9 >= 6*x", by_centring, "theorem"),
    ],
)
def test_the_way_back_is_a_valid_proof(text, split, rule):
    problem = parse_problem(text).problem
    case = with_denial(hypotheses_of(problem), denials_of(problem)[0])
    step = to_json(finish(split(case)), case.facts)
    assert f'"rule": "{rule}"' in json.dumps(step)
    assert check(certificate_bytes(problem_json(problem), [step])).finding.status == "proved"


def steps(costs, result):
    yield from costs
    return result


def test_a_race_is_won_by_the_least_handicapped_cost():
    assert (
        finish(race([(1, steps([5], "slow")), (1, steps([1, 1], "quick")), (1, steps([], None))])) == "quick"
    )
    assert finish(race([(1, steps([5], "slow")), (3, steps([1, 1], "quick"))])) == "slow"
    assert finish(within(1.5, steps([1, 1], "late"))) is None


def test_sparse_elimination_skips_a_dependent_row_and_solves_the_rest():
    rows = {0: {0: 1.0, 1: 2.0}, 1: {1: 1.0, 2: -1.0}, 2: {0: 1.0, 1: 3.0, 2: -1.0}}
    pivots = sparse_pivots({k: dict(row) for k, row in rows.items()})
    chosen = {column for _, column in pivots}
    system = {k: {c: v for c, v in rows[k].items() if c in chosen} | {-1: 4.0} for k, _ in pivots}
    values = sparse_solve({k: dict(row) for k, row in system.items()}, pivots)
    assert len(pivots) == 2
    assert [sum(v * values[c] for c, v in row.items()) for row in system.values()] == [0, 0]
