"""The back ends that solve a conic problem. Each is handed the dual, which has the fewer variables."""

import warnings
from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from scipy import sparse

from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.sos import interior
from sosproof.sos.conic import ConicProblem, ConicSolution, Outcome, packed_length, triangle

BUILT_IN = ("interior", "clarabel", "scs")
_DENSE_FLOPS = 3e10  # for one iteration
_DENSE_ENTRIES = 4e7
_CLARABEL_FLOPS = 3e10


def check_solver(name: str | None) -> None:
    """Refuse a name that `solve` could not use. Quick for the built-in ones."""
    if name is None or name.lower() in BUILT_IN:
        return
    import cvxpy

    if name.upper() not in cvxpy.installed_solvers():
        known = ", ".join(sorted({*BUILT_IN, *map(str.lower, cvxpy.installed_solvers())}))
        raise InputError(f"the solver {quoted(name)} is not installed; these are: {known}")
    matrix = cvxpy.Variable((3, 3), PSD=True)
    try:
        cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(matrix))).get_problem_data(name.upper())
    except cvxpy.SolverError:
        raise InputError(f"the solver {quoted(name)} cannot solve semidefinite programs") from None


def default_solver(problem: ConicProblem) -> str:
    """Dense linear algebra while it is affordable, then Clarabel on small blocks and SCS on large ones."""
    rows, columns = problem.a.shape
    dense = rows * rows * columns
    clarabel = sum(20 * packed_length(side) ** 3 + 1e5 for side in problem.sides) + 1e4 * problem.nonnegative
    if dense <= min(_DENSE_FLOPS, max(10 * clarabel, 1e9)) and rows * columns <= _DENSE_ENTRIES:
        return "interior"
    return "clarabel" if clarabel <= _CLARABEL_FLOPS else "scs"


def estimated_seconds(rows: float, scalars: int, sides: Sequence[int]) -> float:
    """Roughly what the default solver takes for a problem of this shape."""
    columns = scalars + sum(map(packed_length, sides))
    rows = min(rows, columns)
    dense = 1.5e-9 * rows**2 * columns + rows * sum(2e-9 * side**3 + 2e-7 * side**2 for side in sides)
    by_blocks = sum(2e-9 * side**6 + 2e-4 for side in sides) + 3e-4 * rows
    return 0.008 + 2e-4 * len(sides) + 5e-6 * columns + min(dense, 0.5 + by_blocks, 10 + dense / 10)


def solve(
    problem: ConicProblem,
    solver: str | None = None,
    tolerance: float = 1e-8,
    time_limit: float = inf,
    warm_start: ConicSolution | None = None,
) -> ConicSolution:
    """Solve with "interior", "clarabel", "scs" or a CVXPY solver. Only SCS uses `warm_start`.

    The time limit, in seconds, is looked at between iterations. A CVXPY solver runs with its own defaults.
    """
    name = (solver or default_solver(problem)).lower()
    time_limit = max(time_limit, 1e-3)
    if name == "interior":
        return interior.solve(problem, tolerance, time_limit)
    if name == "clarabel":
        return _clarabel(problem, tolerance, time_limit)
    if name == "scs":
        return _scs(problem, tolerance, time_limit, warm_start)
    return _cvxpy(problem, name.upper())


def _solution(status: Outcome, x: Any, y: Any, s: Any) -> ConicSolution:
    x, y, s = (np.nan_to_num(np.asarray(v, dtype=float), posinf=0, neginf=0) for v in (x, y, s))
    return ConicSolution(status, x, y, s)


def _scs(
    problem: ConicProblem, tolerance: float, seconds: float, start: ConicSolution | None
) -> ConicSolution:
    import scs

    solver = scs.SCS(
        {"A": sparse.csc_matrix(problem.a.T), "b": problem.c, "c": -problem.b},
        {"z": problem.free, "l": problem.nonnegative, "s": list(problem.sides)},
        eps_abs=tolerance,
        eps_rel=tolerance,
        time_limit_secs=0.0 if seconds == inf else seconds,
        verbose=False,
    )
    found = solver.solve() if start is None else solver.solve(True, start.y, start.x, start.s)
    code = found["info"]["status_val"]
    if code == -5:  # SCS swallows Ctrl-C
        raise KeyboardInterrupt
    outcomes: dict[int, Outcome] = {1: "solved", 2: "inaccurate", -1: "infeasible", -2: "unbounded"}
    return _solution(outcomes.get(code, "failed"), found["y"], found["x"], found["s"])


def _clarabel(problem: ConicProblem, tolerance: float, seconds: float) -> ConicSolution:
    import clarabel

    order = np.arange(len(problem.c))
    for side, entries in zip(problem.sides, problem.block_slices(), strict=True):
        rows, columns, _ = triangle(side)
        order[entries] = entries.start + np.lexsort((rows, columns))  # Clarabel packs by columns
    cones = [clarabel.ZeroConeT(problem.free), clarabel.NonnegativeConeT(problem.nonnegative)]
    cones += [clarabel.PSDTriangleConeT(side) for side in problem.sides]
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = tolerance
    settings.time_limit, settings.max_threads = seconds, 1
    size = len(problem.b)
    matrix = sparse.csc_matrix(sparse.csr_matrix(problem.a.T)[order])
    found = clarabel.DefaultSolver(
        sparse.csc_matrix((size, size)), -problem.b, matrix, problem.c[order], cones, settings
    ).solve()
    outcomes: dict[str, Outcome] = {
        "Solved": "solved",
        "DualInfeasible": "infeasible",
        "AlmostDualInfeasible": "infeasible",
        "PrimalInfeasible": "unbounded",
        "AlmostPrimalInfeasible": "unbounded",
    }
    back = np.argsort(order)
    status = outcomes.get(str(found.status), "inaccurate")
    return _solution(status, np.array(found.z)[back], found.x, np.array(found.s)[back])


def _cvxpy(problem: ConicProblem, name: str) -> ConicSolution:
    import cvxpy

    parts = [cvxpy.Variable(problem.free)] if problem.free else []
    parts += [cvxpy.Variable(problem.nonnegative, nonneg=True)] if problem.nonnegative else []
    for side in problem.sides:
        rows, columns, factors = triangle(side)
        parts.append(cvxpy.multiply(factors, cvxpy.Variable((side, side), PSD=True)[rows, columns]))
    x = cvxpy.hstack(parts)
    equations = problem.a @ x == problem.b
    model = cvxpy.Problem(cvxpy.Minimize(problem.c @ x), [equations])
    outcomes: dict[str, Outcome] = {
        "optimal": "solved",
        "optimal_inaccurate": "inaccurate",
        "infeasible": "infeasible",
        "unbounded": "unbounded",
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            model.solve(solver=name)
    except cvxpy.SolverError:
        return _solution("failed", 0 * problem.c, 0 * problem.b, problem.c)
    y = 0 * problem.b if equations.dual_value is None else -equations.dual_value
    primal = 0 * problem.c if x.value is None else x.value
    return _solution(outcomes.get(model.status, "failed"), primal, y, problem.c - problem.a.T @ y)
