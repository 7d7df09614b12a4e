"""The paper's toolbox: moment ratios, slab mass of laws, and dense directions. Times include the check.

The peer for a table's moment ratio is the same semidefinite program in CVXPY with SCS, which proves nothing.
"""

import time
from fractions import Fraction
from functools import partial
from math import factorial

import cvxpy
import numpy as np
from benchmark_tools import cube, print_table, timed
from numpy.polynomial.hermite_e import HermiteE
from scipy import sparse

import sosproof
from sosproof import law
from sosproof.runtime.anytime import until
from sosproof.sos.sphere import Sphere

SECONDS = 60


def bracket(result):
    return f"{float(result.lower):.6g} to {float(result.upper):.6g}" if result else result.status


def gaussian_optimum(degree, delta=0.1):
    """1 / Σ He_j(δ)²/j! over the even j up to half the degree."""
    return 1 / sum(HermiteE.basis(j)(delta) ** 2 / factorial(j) for j in range(0, degree // 2 + 1, 2))


def cvxpy_bound(rows, order):
    centred = rows - rows.mean(axis=0)
    sphere = Sphere(rows.shape[1], order // 2)
    features, block = (
        sphere.features(np.linalg.svd(centred, full_matrices=False)[0] * len(rows) ** 0.5),
        sphere.block,
    )
    side = len(features)
    collect = sparse.csr_matrix((block.weights.ravel(), (block.index.ravel(), np.arange(side * side))))
    gram, bound = cvxpy.Variable((side, side), PSD=True), cvxpy.Variable()
    form = bound * block.coefficients(np.eye(side)) - block.coefficients(features @ features.T / len(rows))
    yield cvxpy.Problem(cvxpy.Minimize(bound), [collect @ cvxpy.vec(gram, "C") == form]).solve(
        "SCS", eps=1e-3
    )


def table_rows():
    for n, d, order in [(5000, 10, 6), (20000, 30, 4)]:
        rows = cube(n, d)
        result, seconds = timed(partial(sosproof.hypercontractive, rows, order, time_limit=SECONDS))
        peer, peer_seconds = timed(
            partial(list, until(time.monotonic() + SECONDS, partial(cvxpy_bound, rows, order)))
        )
        gap = f", {float(result.upper / result.lower - 1):.2%} apart" if result else ""
        theirs = f"{peer[0]:.6g} in {peer_seconds:.1f} s" if peer else f"nothing in {SECONDS} s"
        yield [
            f"order {order}, cube {n}×{d}",
            bracket(result) + gap,
            f"{seconds:.1f} s",
            theirs,
            f"1% in {SECONDS} s",
        ]
    result, seconds = timed(
        partial(sosproof.hypercontractive, cube(2000, 5), forms="quadratic", time_limit=SECONDS)
    )
    yield [
        "quadratic forms, order 4, cube 2000×5",
        bracket(result),
        f"{seconds:.1f} s",
        "",
        f"a bracket in {SECONDS} s",
    ]


def law_rows():
    for name, d in [("gaussian", 10), ("cube", 6), ("cube", 1000)]:
        result, seconds = timed(partial(sosproof.hypercontractive, law(name, d)))
        wanted = 3 if name == "gaussian" else 3 - Fraction(6, 5 * d)
        yield [
            f"fourth-moment ratio, {name}, d = {d}",
            f"{result.lower} to {result.upper}",
            f"{seconds:.2f} s",
            f"exactly {wanted}",
        ]
    runs = [
        timed(partial(sosproof.certify_mass, law("gaussian", 1000), "0.1", degree=k)) for k in range(4, 41, 4)
    ]
    gap = max(abs(result.upper - gaussian_optimum(4 * k)) for k, (result, _) in enumerate(runs, 1))
    slowest = max(seconds for _, seconds in runs)
    yield [
        "Gaussian, δ = 0.1, degrees 4 to 40",
        f"within {gap:.1e} of the optimum",
        f"{slowest:.2f} s",
        "within 0.001",
    ]
    for name, d, degree, most in [
        ("gaussian", 1000, 100, 0.21),
        ("cube", 4, 12, 0.41),
        ("ball:1.5", 4, 12, 0.41),
    ]:
        result, seconds = timed(partial(sosproof.certify_mass, law(name, d), "0.1", degree=degree))
        yield [
            f"{name}, d = {d}, δ = 0.1, degree {degree}",
            f"≤ {float(result.upper):.4f}",
            f"{seconds:.2f} s",
            f"≤ {most}",
        ]
    for k in (2, 3):
        result, seconds = timed(partial(sosproof.moment_bounds, law("cube", 30), 2 * k, dense="0.05"))
        found = f"{result.status}: {result.at_least} to {result.upper}"
        yield [
            f"Lemmas 4.4 and 4.5, cube, d = 30, λ = 0.05, k = {k}",
            found,
            f"{seconds:.2f} s",
            "verified in 30 s",
        ]


if __name__ == "__main__":
    print_table(["law", "proved", "time", "target"], law_rows())
    print_table(["table", "proved", "time", "CVXPY with SCS, unproved", "target"], table_rows())
