"""Polynomial problems for the benchmarks: generated families, and a corpus's lines as problem files."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np

from sosproof.kernel.polynomial import ring
from sosproof.runtime.text import polynomial_text
from sosproof.sos.dense import DenseBlock
from sosproof.sos.monomials import monomials, multinomial


def corpus(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines() if line.strip()]


def problem_text(problem):
    return (
        "".join(f"given {relation}\n" for relation in problem["given"])
        + f"{problem['kind']} {problem['goal'] or ''}"
    )


def dense_form(variables, half, seed=0):
    """‖x‖^(2·half) plus as many squares as there are monomials, with random coefficients from −5 to 5."""
    basis = monomials(variables, [half])
    rows = np.random.default_rng(seed).integers(-5, 6, (len(basis), len(basis))).astype(float)
    block = DenseBlock(basis, [1] * len(basis))
    coefficients = block.coefficients(rows.T @ rows + np.diag([multinomial(m) for m in basis]))
    form = ring(variables).from_dict(dict(zip(block.products, map(int, coefficients), strict=True)))
    return polynomial_text(form, [f"x{j + 1}" for j in range(variables)])


def rosenbrock(variables):
    return "1" + "".join(f" + 100*(x{j} - x{j - 1}^2)^2 + (1 - x{j})^2" for j in range(2, variables + 1))


def squaring_chain(links):
    """From x_(i+1) = x_i² and x_m² = 0, that x_1 ≤ 1/4."""
    given = "".join(f"given x{j + 1} = x{j}^2\n" for j in range(1, links))
    return f"{given}given x{links}^2 = 0\nprove x1 <= 1/4\n"


def squaring_proof(links):
    """`by` lines of degree 2. Link i has the square cᵢ(xᵢ − aᵢ)², with aᵢ = 4^(−2^(i−1)) and 2cᵢaᵢ = cᵢ₋₁."""
    lines, weight, left = [], Fraction(1), Fraction(1, 4)
    for j in range(1, links + 1):
        centre = Fraction(1, 4 ** (2 ** (j - 1)))
        weight /= 2 * centre
        left -= weight * centre**2
        equation = f"+ {weight}*(x{j + 1} - x{j}^2)" if j < links else f"- {weight}*x{j}^2"
        lines.append(f"by {weight}*(x{j} - {centre})^2 {equation}\n")
    return "".join(lines) + f"by {left}\n"
