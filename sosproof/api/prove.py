"""Polynomial statements over the reals: proofs, counterexamples, optima and unknowns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from time import monotonic
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sosproof.api.attempts import Attempt
from sosproof.api.outcomes import ProofResult
from sosproof.inputs.numbers import check_search_options
from sosproof.inputs.requests import Request, several
from sosproof.inputs.solutions import load_solution, plain
from sosproof.kernel import limits
from sosproof.kernel.errors import InputError
from sosproof.prover.racing import Effort
from sosproof.runtime.anytime import until
from sosproof.runtime.files import PathLike
from sosproof.sos.solvers import check_solver

Solution = PathLike | Mapping[str, Any]
Loaded = tuple[Mapping[str, Any], str]  # a solution's entries, and what messages call it


@cache
def _threads() -> Any:
    return ThreadpoolController()


def _loaded(solution: Solution) -> Loaded:
    if isinstance(solution, Mapping):
        return {key: plain(value) for key, value in solution.items()}, "the solution"
    return load_solution(solution), str(solution)


def _results(
    request: Request, effort: Effort, jobs: int | None, solution: Loaded | None, resolve: bool
) -> Iterator[ProofResult]:
    task, symbols = request.task()
    attempt = Attempt(task, effort)

    def found() -> Iterator[ProofResult]:
        result = None
        if solution is not None:
            for result in attempt.rounded(*solution):
                yield result
        if result is None:
            yield from attempt.results()
        elif resolve and result.status == "undecided":
            note = "\nThe numerical solution did not round, so the problem was solved again."
            yield from (replace(each, report=each.report + note) for each in attempt.results())

    with _threads().limit(limits=jobs or 1), np.errstate(all="ignore"):
        yield from (replace(result, _symbols=symbols) for result in found())


def _search(
    statements: list[tuple[str, Any]],
    *,
    variables: Any = (),
    degree: int | None = None,
    static: bool = False,
    solution: Solution | None = None,
    resolve: bool = False,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
    solver: str | None = None,
) -> ProofResult:
    check_search_options(time_limit, seed, jobs)
    effort = Effort(monotonic() + time_limit, seed, solver, degree, static)
    if degree is not None and (isinstance(degree, bool) or degree not in range(1, limits.DEGREE + 1)):
        raise InputError(f"the degree must be a whole number from 1 to {limits.DEGREE}, not {degree}")
    if resolve and solution is None:
        raise InputError("resolve goes with a numerical solution to round (--from)")
    check_solver(solver)
    _threads()
    request = Request([*(("variables", str(name)) for name in several(variables)), *statements])
    result = ProofResult(
        status="undecided", report="Undecided.\nThe time ran out while the problem was being read."
    )
    search = partial(
        _results, request, effort, jobs, None if solution is None else _loaded(solution), resolve
    )
    try:
        for result in until(effort.deadline, search, brief=True):  # noqa: B007
            pass
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _each(keyword: str, items: Any) -> list[tuple[str, Any]]:
    return [(keyword, item) for item in several(items)]


def prove(
    goal: Any,
    given: Any = (),
    *,
    by: Any = (),
    unknowns: Any = (),
    minimize: Any = None,
    maximize: Any = None,
    **options: Any,
) -> ProofResult:
    """Prove `goal` for all real values that meet `given`, or find a counterexample.

    A relation is a text or a SymPy object; `goal` may also be a list of them, a problem file or its text.
    `by` is a proof as text. `unknowns` are solved for, with `minimize` or `maximize` as their objective.

    The options are `time_limit` (30 seconds), `degree` (the highest to try), `static` (one identity only),
    `variables` (names to accept as they are), `seed`, `solver`, `jobs`, and `solution` and `resolve`.
    """
    if not all(isinstance(line, str) for line in several(by)):
        raise InputError("give by as text: SymPy would multiply its squares out or reorder them")
    objective = _each("minimize", minimize) + _each("maximize", maximize)
    statements = _each("unknown", unknowns) + _each("prove", goal) + _each("by", by) + _each("given", given)
    return _search(statements + objective, **options)


def refute(given: Any, **options: Any) -> ProofResult:
    """Prove that no real point meets all of `given`, or find one. The options are those of `prove`."""
    return _search([*_each("given", given), ("refute", "")], **options)


def minimize(objective: Any, given: Any = (), **options: Any) -> ProofResult:
    """Bracket the infimum between a proved bound, `lower`, and the value `upper` at an exact `point`."""
    return _search([("minimize", objective), *_each("given", given)], **options)


def maximize(objective: Any, given: Any = (), **options: Any) -> ProofResult:
    """Bracket the supremum between the value `lower` at an exact `point` and a proved bound, `upper`."""
    return _search([("maximize", objective), *_each("given", given)], **options)


def round_solution(
    goal: Any,
    solution: Solution | None = None,
    given: Any = (),
    *,
    basis: Any = None,
    gram: Any = None,
    **options: Any,
) -> ProofResult:
    """Make a certificate of a numerical solution, without solving again unless `resolve` is set.

    `solution` is a .json, .npz or .mat file, or a mapping with the same keys. With no givens, `basis` and
    `gram` will do in its place.
    """
    if (solution is None) == (basis is None and gram is None):
        raise InputError("give either a solution, or a basis and a gram matrix")
    return prove(
        goal, given, solution={"basis": basis, "gram": gram} if solution is None else solution, **options
    )
