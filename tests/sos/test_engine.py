"""The conic solvers against eigenvalues, and exact solutions against the kernel."""

import json

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse

from sosproof import InputError
from sosproof.kernel import document
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import Fact, ring
from sosproof.kernel.refutation import System, refute
from sosproof.sos import solvers, steps
from sosproof.sos.conic import ConicProblem, pack
from sosproof.sos.dense import DenseBlock
from sosproof.sos.exact import solve_exactly
from sosproof.sos.monomials import as_polynomials, monomials
from sosproof.sos.program import Program

R = ring(2)
x, y = R.gens()


def basis(degree):
    return as_polynomials(monomials(2, range(degree + 1)), R)


def check(proof, *facts):
    system = System(facts[0].polynomial.context(), facts)
    return refute(document.parse(json.dumps(proof).encode(), Budget()), system)


def least_eigenvalue_problem():
    """Minimise <C, X> + 2u with trace X = f, f + u = 1 and u >= 0."""
    matrix = np.random.default_rng(1).normal(size=(4, 4))
    matrix += matrix.T
    rows = [[-1, 0, *pack(np.eye(4))], [1, 1, *np.zeros(10)]]
    cost = np.array([0, 2, *pack(matrix)])
    return ConicProblem(sparse.csr_matrix(rows), np.array([0.0, 1.0]), cost, 1, 1, (4,)), matrix


@pytest.mark.parametrize("solver", [*solvers.BUILT_IN, "through CVXPY"])
def test_each_solver_finds_the_least_eigenvalue_and_its_dual(solver):
    problem, matrix = least_eigenvalue_problem()
    found = (
        solvers.solve(problem, solver) if solver in solvers.BUILT_IN else solvers._cvxpy(problem, "CLARABEL")
    )
    values, vectors = np.linalg.eigh(matrix)
    assert found.status == "solved"
    assert problem.b @ found.y == pytest.approx(values[0], abs=1e-5)
    assert problem.matrices(found.x)[0] == pytest.approx(np.outer(vectors[:, 0], vectors[:, 0]), abs=1e-3)
    assert found.s == pytest.approx(problem.c - problem.a.T @ found.y, abs=1e-5)


@pytest.mark.parametrize(("name", "message"), [("nonesuch", "not installed"), ("osqp", "semidefinite")])
def test_an_unusable_solver_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        solvers.check_solver(name)


@pytest.mark.parametrize("solver", solvers.BUILT_IN)
def test_the_dual_of_a_bound_is_a_pseudo_expectation(solver):
    program = Program(3 * x + 4 * y)
    program.add_scalar(R.constant(-1), cost=1)
    program.add_squares(basis(1))
    program.add_multiple(basis(0), x * x + y * y - 1, fact=0)
    found = program.solve(solver)
    assert found.objective == pytest.approx(5, abs=1e-5)
    assert [found.moments[0][m] for m in [(0, 0), (1, 0), (0, 1)]] == pytest.approx([1, 0.6, 0.8], abs=1e-3)


@pytest.mark.parametrize("solver", solvers.BUILT_IN)
@pytest.mark.parametrize(("bound", "holds"), [(6, True), (5, True), (fmpq(4999, 1000), False)])
def test_exact_solutions_with_slack_and_without(solver, bound, holds):
    facts = Fact(1 - x * x - y * y, ">="), Fact(3 * x + 4 * y - bound, ">")
    program = Program(facts[1].polynomial)
    program.add_squares(basis(2))
    program.add_squares(basis(1), facts[0].polynomial, [0])
    found = solve_exactly(program, solver, time_limit=60)
    assert (found is not None) == holds
    if holds:
        check(found.identity_json([1]), *facts)


def test_a_dense_block_rounds_to_squares_whose_remainder_the_kernel_pays():
    context, rng = ring(5), np.random.default_rng(0)
    exponents = monomials(5, [2])
    elements = as_polynomials(exponents, context)
    form = sum(sum(int(rng.integers(-5, 6)) * m for m in elements) ** 2 for _ in elements)
    block = DenseBlock(exponents)
    target = block.vector(form)
    stored = block.round(block.interior_gram(target), target, fmpq(1, 3))
    check(steps.identity([0], [([], stored)], remainder=[0]), Fact(-form / 3, ">"))
    assert block.interior_gram(block.vector(form - 500 * elements[0] ** 2)) is None
