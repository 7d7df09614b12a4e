"""Bringing one's own: CVXPY's Gram matrices, Lyapunov functions, and the bits of the squaring chain.

python scripts/bench_own_solutions.py --corpus problems.jsonl
"""

import argparse
import sys
import warnings
from functools import partial
from pathlib import Path

import benchmark_tools as tools
import cvxpy
import numpy as np
from benchmark_problems import corpus, dense_form, squaring_chain, squaring_proof
from flint import fmpq
from scipy import optimize, sparse

import sosproof
from sosproof.inputs.problems import parse_problem
from sosproof.runtime.text import polynomial_text
from sosproof.sos.dense import DenseBlock
from sosproof.sos.monomials import monomials

# Each system is its vector field, and the states in which V must fall.
SYSTEMS = {
    "A planar cubic system": ({"x": "-x - 2*y^2", "y": "-y - x*y - 2*y^3"}, ["y"]),
    "Lorenz system, ρ = 1/2": (
        {"x": "10*(y - x)", "y": "x/2 - y - x*z", "z": "x*y - 8/3*z"},
        ["x", "y", "z"],
    ),
    "Attitude of a rigid body under feedback": (
        {
            "w1": "(w2*w3 - w1 - r1*(1 + r1^2 + r2^2 + r3^2))/4",
            "w2": "(-3*w1*w3 - w2 - r2*(1 + r1^2 + r2^2 + r3^2))/2",
            "w3": "2*w1*w2 - w3 - r3*(1 + r1^2 + r2^2 + r3^2)",
            "r1": "(w1 + r2*w3 - r3*w2 + r1*(r1*w1 + r2*w2 + r3*w3))/2",
            "r2": "(w2 + r3*w1 - r1*w3 + r2*(r1*w1 + r2*w2 + r3*w3))/2",
            "r3": "(w3 + r1*w2 - r2*w1 + r3*(r1*w1 + r2*w2 + r3*w3))/2",
        },
        ["w1", "w2", "w3"],
    ),
}


def scs_gram(polynomial):
    """A basis and the Gram matrix that plain CVXPY finds with SCS, or None if it finds none."""
    degrees = [int(sum(monomial)) for monomial in polynomial.monoms()]
    basis = monomials(polynomial.context().nvars(), range((min(degrees) + 1) // 2, max(degrees) // 2 + 1))
    if not 0 < len(basis) <= 130:
        return None
    block = DenseBlock(basis, [1] * len(basis))
    if (wanted := block.vector(polynomial)) is None:
        return None
    size = len(basis) ** 2
    collect = sparse.csr_matrix((np.ones(size), (block.index.ravel(), np.arange(size))))
    gram = cvxpy.Variable((len(basis), len(basis)), PSD=True)
    model = cvxpy.Problem(cvxpy.Minimize(0), [collect @ cvxpy.vec(gram, order="C") == wanted])
    with warnings.catch_warnings(action="ignore"):
        model.solve(solver="SCS")
    return (np.array(basis), gram.value) if model.status == "optimal" else None


def spoilt(polynomial):
    """The polynomial less a multiple of a square, so that it is −10⁻⁹ at a point where it is least."""
    context, rng = polynomial.context(), np.random.default_rng(0)
    exponents, coefficients = (
        np.array(polynomial.monoms(), float),
        np.array([*map(float, polynomial.coeffs())]),
    )
    degrees = exponents.sum(axis=1)
    half = int(degrees.max()) // 2 if degrees.min() == degrees.max() else 0

    def value(x):
        return coefficients @ np.prod(x**exponents, axis=1) / (x @ x) ** half

    best = min(
        (optimize.minimize(value, rng.normal(size=context.nvars())) for _ in range(4)), key=lambda r: r.fun
    )
    x = best.x / np.linalg.norm(best.x) if half else best.x
    point, square = [fmpq(round(v * 2**24), 2**24) for v in x], sum(g * g for g in context.gens()) ** half
    return polynomial - square * ((polynomial(*point) + fmpq(1, 10**9)) / square(*point))


def rounding_rows(path):
    ladder = [
        (f"dense {n}, {2 * t}", f"{dense_form(n, t)} >= 0")
        for n, t in [(4, 2), (6, 2), (8, 2), (10, 2), (4, 4), (6, 3)]
    ]
    plain = [
        p
        for p in (corpus(path) if path else [])
        if p["kind"] == "prove" and not p["given"] and p["expect"] == "true"
    ]
    rounded, singular, false, seconds = [], [], [], []
    for name, goal in ladder + [(p["name"], p["goal"]) for p in plain]:
        problem = parse_problem(f"prove {goal}").problem
        polynomial = problem.goals[0].quotient.numerator
        if problem.nonzero or problem.goals[0].relation == "=" or not (found := scs_gram(polynomial)):
            continue
        result, took = tools.timed(partial(sosproof.round_solution, goal, basis=found[0], gram=found[1]))
        if not result:
            exists = sosproof.prove(goal, degree=int(polynomial.total_degree()), static=True, time_limit=5)
            why = "" if exists else "; nor does a fresh search find it as one rational sum of squares"
            print(f"{name} did not round{why}", file=sys.stderr)
        spectrum = np.linalg.eigvalsh(found[1])
        rounded.append(bool(result))
        seconds.append(took)
        singular += [bool(result)] * bool(spectrum[0] < 1e-5 * spectrum[-1])
        wrong = spoilt(polynomial)
        basis, gram = scs_gram(wrong) or found
        text = f"{polynomial_text(wrong, problem.variables)} >= 0"
        false.append(bool(sosproof.round_solution(text, basis=basis, gram=gram, time_limit=5)))
    yield "Rounded", f"{sum(rounded)} of {len(rounded)}", "≥ 90%"
    yield "of them, with a singular Gram matrix", f"{sum(singular)} of {len(singular)}", ""
    yield "Median time", f"{np.median(seconds):.2f} s", ""
    yield "Proved after being spoilt by 10⁻⁹", f"{sum(false)} of {len(false)}", "none"


def lyapunov_problem(field, damped, degree):
    """V grows like a power of the distance from the origin, and falls along the flow like one too."""
    size, fall = (" + ".join(f"{x}^{degree}" for x in states) for states in (field, damped))
    change = " + ".join(f"diff(V, {x})*({rate})" for x, rate in field.items())
    return (
        f"unknown V({', '.join(field)}) degree 2 to {degree}\nprove V >= {size}\nprove {change} <= -({fall})"
    )


def lyapunov_rows():
    for name, (field, damped) in SYSTEMS.items():
        for degree in (2, 4):
            result, seconds = tools.timed(partial(sosproof.prove, lyapunov_problem(field, damped, degree)))
            values = result.unknowns.values() if result else []
            bits = max((max(abs(v.numerator), v.denominator).bit_length() for v in values), default="")
            verified = bool(result) and bool(sosproof.verify(result))
            yield (
                name,
                len(field),
                degree,
                "verified" if verified else result.status,
                f"{seconds:.2f} s",
                bits,
            )


def chain_rows():
    for links in range(1, 11):
        solved = sosproof.prove(squaring_chain(links), degree=2, static=True, time_limit=5)
        written = sosproof.prove(squaring_chain(links) + squaring_proof(links), degree=2, static=True)
        yield (
            links,
            *(
                sosproof.audit(result).to_json()["max_bits"] if result else result.status
                for result in (solved, written)
            ),
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpus", type=Path, help="more problems, in the form that bench_prover.py reads")
    parser.add_argument("--only", choices=["rounding", "lyapunov", "chain"])
    options = parser.parse_args()
    sosproof.prove("x^2 >= 0")  # so that no timing includes the imports
    if options.only in (None, "rounding"):
        tools.print_table(
            ["Gram matrices from CVXPY with SCS", "Result", "Target"], rounding_rows(options.corpus)
        )
    if options.only in (None, "lyapunov"):
        header = [
            "System",
            "States",
            "Degree of V",
            "Result (target: within 30 s)",
            "Time",
            "Bits (target: ≤ 32)",
        ]
        tools.print_table(header, lyapunov_rows())
    if options.only in (None, "chain"):
        tools.print_table(
            ["Links (target: the bits double)", "Bits, from the solver", "Bits, written with by"],
            chain_rows(),
        )


if __name__ == "__main__":
    main()
