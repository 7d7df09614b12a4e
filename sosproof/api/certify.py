"""Anti-concentration of a table: the tightest bound that the time allows, or a verdict on a given one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from time import monotonic
from typing import Any

from flint import fmpq

from sosproof.api.advice import advice
from sosproof.api.counting import CountResult, Watchers, best_count
from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.claims.tables import compare_table
from sosproof.concentration import program, split
from sosproof.concentration.majorant import costs
from sosproof.concentration.methods import METHODS, Options
from sosproof.inputs.numbers import Number, check_search_options
from sosproof.inputs.slabs import SlabOptions, fraction_of_points, positive
from sosproof.inputs.tables import Selection, TableOptions, load_table
from sosproof.kernel import limits
from sosproof.kernel.certificate import open_document
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit, read_statement
from sosproof.runtime.encoding import slab_json
from sosproof.runtime.result import CertificateLike, Result, certificate_data

_HANDOVER = 0.02  # of the time limit, for reporting and writing the result


@dataclass(frozen=True)
class BoxOptions:
    """Any of these, like a law, asks for the paper's Eq 2: one box polynomial and the source's moments."""

    shift: Number | None = None
    dense: Number | None = None
    box: str | None = None


@dataclass(frozen=True)
class Request:
    """`widths` are values of δ, or with a target of the tolerance. Each gets a certificate of its own."""

    data: Any
    widths: Sequence[Number]
    options: Options
    epsilon: Number | None = None
    strict_bounds: bool = False
    resume: CertificateLike | None = None
    slab: SlabOptions = field(default_factory=SlabOptions)
    table: TableOptions = field(default_factory=TableOptions)
    box: BoxOptions = field(default_factory=BoxOptions)


def read_widths(delta: Any, tolerance: Any, target: Any, resuming: bool) -> list[Number]:
    given, name = (delta, "delta") if target is None else (tolerance, "tolerance")
    if (tolerance if target is None else delta) is not None:
        raise InputError("a tolerance goes with a target column, and delta without one")
    if given is None and not resuming:
        raise InputError(f"give {name}, the half-width of the slab, as in --{name} 0.1")
    if given is None:
        return []
    widths = [given] if isinstance(given, str) or not hasattr(given, "__len__") else list(given)
    if not widths:
        raise InputError(f"the list of values of {name} is empty")
    for width in widths:
        positive(width, name)
    return widths


def _settled(options: Options, strict_bounds: bool) -> Options:
    method, degree = options.method, options.degree
    if method not in METHODS:
        raise InputError(f"the method is one of {', '.join(METHODS)}, not {quoted(str(method))}")
    if degree is not None and (isinstance(degree, bool) or degree not in range(2, limits.DEGREE + 1, 2)):
        raise InputError(f"the degree must be an even number from 2 to {limits.DEGREE}, not {degree}")
    if method == "split" and (degree or strict_bounds):
        raise InputError("a case split is no single identity, so it has no degree and no appendix bound")
    if options.solver is not None:
        from sosproof.sos.solvers import check_solver

        check_solver(options.solver)
    return replace(options, method="majorant") if method == "auto" and (degree or strict_bounds) else options


def _require_fit(statement: AntiConcentration, options: Options) -> None:
    slab, (n, d) = statement.slab, statement.table.numerators.shape
    d += slab.intercept if isinstance(slab, Fit) else slab.center == "any"
    if options.method in ("majorant", "program"):
        (costs if options.method == "majorant" else program).require_fit(n, d, (options.degree or 2) // 2)
    if options.method == "split" and d > split.MOST_DIMENSIONS:
        raise LimitExceeded(
            f"a case split in {d} dimensions needs over 2^{d} boxes; "
            f"{split.MOST_DIMENSIONS} dimensions or --method majorant would fit"
        )


def _resumed(request: Request, data: bytes) -> AntiConcentration:
    node = open_document(data)["statement"]
    if node["kind"].text() != "anticoncentration":
        raise InputError("only an anti-concentration certificate of a table can be resumed")
    statement = read_statement(node)
    try:
        compare_table(statement.table, Expectation(request.data, table=request.table))
    except Mismatch as difference:
        raise InputError(f"the certificate to resume is about another table: {difference}") from None
    if not request.widths and request.slab.given():
        raise InputError("the certificate to resume fixes the slab: give its delta too, or no option on it")
    for width in request.widths:
        if slab_json(request.slab.slab(positive(width, "delta"), statement.table.names)) != slab_json(
            statement.slab
        ):
            raise InputError(
                "the certificate to resume is about another slab: leave out delta to keep its own"
            )
    return statement


def _share(options: Options, parts: int) -> float:
    return (1 - _HANDOVER) * (options.deadline - monotonic()) / parts


def _by_box_polynomial(request: Request) -> Iterator[Result]:
    from sosproof.api.mass import certify_mass

    options, box = request.options, request.box
    if request.slab.given() - {"center"} or str(request.slab.center or "mean") != "mean":
        raise InputError("a law or a box polynomial goes with slabs in standard deviations about the mean")
    if request.resume or request.strict_bounds or options.scheduler or options.method in ("program", "split"):
        raise InputError("a law or a box polynomial has no other method, resume, scheduler or appendix bound")
    source = request.data if _is_law(request.data) else load_table(request.data, request.table)
    for k, width in enumerate(request.widths):
        yield certify_mass(
            source,
            width,
            epsilon=request.epsilon,
            shift=box.shift or 0,
            dense=box.dense,
            box=box.box or "optimal",
            degree=options.degree,
            time_limit=max(_share(options, len(request.widths) - k), 1e-3),
            seed=options.seed,
            jobs=options.jobs,
            solver=options.solver,
        )


def _within_printed_bound(
    statement: AntiConcentration, options: Options, watchers: Watchers, earlier: bytes | None
) -> CountResult:
    """Norms grow with the degree, so take the highest degree whose identity is within the bound."""
    from sosproof.api.verify import verify

    kept = None
    for degree in count(2, 2):
        trial = replace(options, degree=degree)
        result = best_count(statement, trial, replace(watchers, checkpoint=None), earlier)
        if kept and (result.upper is None or not verify(result, strict_bounds=True, jobs=1)):
            kept.interrupted = result.interrupted
            break
        kept = result if kept is None or (result.upper or 0) <= (kept.upper or 1) else kept
        try:
            _require_fit(statement, replace(options, degree=degree + 2))
        except LimitExceeded:
            break
        if result.review is None or kept.lower == kept.upper or (options.goal and kept.status != "undecided"):
            break
    return kept or result


def _by_counting(request: Request, watchers: Callable[[int], Watchers]) -> Iterator[Result]:
    options = _settled(request.options, request.strict_bounds)
    epsilon: fmpq | None = None if request.epsilon is None else fraction_of_points(request.epsilon)
    earlier = None if request.resume is None else certificate_data(request.resume)
    if earlier is not None:
        statements = [_resumed(request, earlier)]
    else:
        table = load_table(request.data, request.table)
        slabs = [request.slab.slab(positive(width, "delta"), table.names) for width in request.widths]
        statements = [AntiConcentration(table, slab, table.size) for slab in slabs]
    _require_fit(statements[0], options)
    for k, statement in enumerate(statements):
        goal = None if epsilon is None else int((epsilon * statement.table.size).floor())
        deadline = monotonic() + _share(options, len(statements) - k)
        search = _within_printed_bound if request.strict_bounds and not options.degree else best_count
        result = search(statement, replace(options, deadline=deadline, goal=goal), watchers(k), earlier)
        result.report = "\n".join([result.report, *advice(result, request.data, request.slab, request.table)])
        yield result


def _is_law(data: Any) -> bool:
    return type(data).__module__.startswith("sosproof.theory")  # naming the class would load that package


def results(request: Request, watchers: Callable[[int], Watchers]) -> Iterator[Result]:
    """One for each width, sharing the time. `watchers` are asked for by the width's place in the list."""
    if request.data is None and request.resume is None:
        raise InputError("give a table of points, a law, or a certificate to resume")
    boxed = _is_law(request.data) or request.box != BoxOptions()
    for result in _by_box_polynomial(request) if boxed else _by_counting(request, watchers):
        yield result
        if result.interrupted:
            return


def certify(
    data: Any = None,
    delta: Number | Sequence[Number] | None = None,
    *,
    epsilon: Number | None = None,
    center: str | Sequence[Number] | None = None,
    covariance: Any = None,
    absolute: bool = False,
    phi: Number = 0,
    target: str | int | None = None,
    tolerance: Number | Sequence[Number] | None = None,
    intercept: bool = True,
    method: str = "auto",
    degree: int | None = None,
    strict_bounds: bool = False,
    resume: CertificateLike | None = None,
    shift: Number | None = None,
    dense: Number | None = None,
    box: str | None = None,
    columns: Selection = None,
    exclude: Selection = None,
    drop_missing: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
    solver: str | None = None,
    scheduler: str | None = None,
) -> Any:
    """Bound, in every direction, the fraction of the rows within `delta` standard deviations of the centre.

    `data` is a path, an array, a data frame or a `law`. The answer is a `CountResult`, or a list of them
    for a list of widths. docs/bounds.md explains the options.
    """
    check_search_options(time_limit, seed, jobs)
    request = Request(
        data,
        read_widths(delta, tolerance, target, resume is not None),
        Options(monotonic() + time_limit, None, method, degree, solver, seed, jobs, scheduler),
        epsilon,
        strict_bounds,
        resume,
        SlabOptions(center, covariance, absolute, phi, target, intercept),
        TableOptions(columns, exclude, drop_missing, header, decimal, sheet),
        BoxOptions(shift, dense, box),
    )
    found = list(results(request, lambda _: Watchers()))
    given = delta if target is None else tolerance
    return found if hasattr(given, "__len__") and not isinstance(given, str) else found[0]
