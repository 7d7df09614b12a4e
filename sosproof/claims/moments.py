"""Claims about a table's or a law's moments and slabs: in words, and against what a referee expects."""

from itertools import combinations_with_replacement

from flint import fmpq

from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.claims.slabs import compare_fraction
from sosproof.claims.tables import compare_table, describe_table
from sosproof.inputs.tables import default_names
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.mass import Mass
from sosproof.kernel.statements.moment_ratio import MomentRatio
from sosproof.kernel.statements.projections import Projection
from sosproof.kernel.statements.table import Table
from sosproof.runtime.text import decimal_text, listed, number_text

OPTIONS = frozenset({"data", "delta", "epsilon", "center"})


def law_text(law: Law) -> str:
    names = {
        "gaussian": "the Gaussian law",
        "sphere": "the uniform law on the sphere",
        "cube": "the uniform law on the solid cube",
        "product": "any product law with the given moments",
    }
    name = names[law.name] if law.p is None else f"the uniform law on the ℓ{number_text(law.p)} ball"
    return f"{name} in dimension {law.dimension:,}"


def _source_text(projection: Projection) -> str:
    source = projection.source
    return law_text(source) if isinstance(source, Law) else f"the table's {source.size:,} rows"


def _source_lines(source: Table | Law) -> list[str]:
    if isinstance(source, Table):
        return describe_table(source)
    if source.enclosure is not None:
        error = decimal_text(source.enclosure.error, 2, "ROUND_CEILING")
        return [f"Its moments are enclosed within {error}. The claim covers every law with such moments."]
    lists = [f"({listed(list(map(number_text, moments)), 100)})" for moments in source.moments]
    return [f"Central moments of a coordinate, from order 2: {listed(lists)}."] if lists else []


def _bound_text(bound: fmpq, rounding: str) -> str:
    exact = number_text(bound)
    return exact if len(exact) <= 14 else decimal_text(bound, 8, rounding)


def named_witness(projection: Projection, witness: list[fmpq]) -> dict[str, fmpq]:
    """A direction by coordinate, or a quadratic form by pair. A law's missing entries are 0."""
    source = projection.source
    names = source.names if isinstance(source, Table) else default_names(min(source.dimension, len(witness)))
    if projection.quadratic:
        names = [f"{left}*{right}" for left, right in combinations_with_replacement(names, 2)]
    return dict(zip(names, witness, strict=False))


def _claim(statement: MomentRatio | Mass) -> str:
    projection = statement.projection
    if isinstance(statement, Mass):
        direction = "direction" if projection.dense is None else "dense direction"
        share, shift = _bound_text(statement.at_most, "ROUND_CEILING"), statement.shift
        moved = f", after a shift by {number_text(shift)} standard deviations" if shift != 0 else ""
        return (
            f"in every {direction}, for {_source_text(projection)}, a share of at most {share} lies within "
            f"{number_text(statement.delta)} standard deviations of the mean{moved}"
        )
    half = statement.order // 2
    chain = [f"E y^{statement.order} / (E y^2)^{half}"]
    if statement.at_least is not None:
        chain.insert(0, _bound_text(statement.at_least, "ROUND_FLOOR"))
    if statement.at_most is not None:
        chain.append(_bound_text(statement.at_most, "ROUND_CEILING"))
    forms = (
        "quadratic" if projection.quadratic else "dense linear" if projection.dense is not None else "linear"
    )
    claim = " <= ".join(chain) if len(chain) > 1 else f"no bound is claimed on {chain[0]}"
    return f"for every centred {forms} form y of {_source_text(projection)}, {claim}"


def verdict_lines(finding: Finding) -> list[str]:
    statement: MomentRatio | Mass = finding.statement
    projection, claim = statement.projection, _claim(statement)
    lines = [
        f"It is false that, {claim}." if finding.status == "disproved" else f"{claim[0].upper()}{claim[1:]}."
    ]
    if projection.dense is not None:
        condition = f"|v|_4^4 <= {number_text(projection.dense)} |v|^4"
        lines.append(f"  CONDITIONAL: dense directions only. Nothing is claimed unless {condition}.")
    if finding.witness is not None and finding.lower is not None:
        entries = named_witness(projection, finding.witness)
        shown = listed([f"{name} = {number_text(value)}" for name, value in entries.items()], 12)
        lines.append(f"  The value {_bound_text(finding.lower, 'ROUND_FLOOR')} is reached at {shown}.")
    return lines


def describe(finding: Finding) -> list[str]:
    return [*verdict_lines(finding), *_source_lines(finding.statement.projection.source)]


def _compare_mass(finding: Finding, expectation: Expectation) -> None:
    statement: Mass = finding.statement
    if statement.projection.dense is not None:
        raise Mismatch("it is conditional: it covers dense directions only")
    if expectation.slab.center not in (None, "mean"):
        raise Mismatch("its slabs are placed by the mean, and by no other center")
    if statement.shift != 0:
        raise Mismatch(f"its slabs are shifted by {number_text(statement.shift)} standard deviations")
    if expectation.delta is not None and statement.delta < expectation.delta:
        raise Mismatch(f"its δ is {number_text(statement.delta)}, below {number_text(expectation.delta)}")
    compare_fraction(finding, expectation)


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    if asked := expectation.asked() - {"data"}:
        if not isinstance(finding.statement, Mass):
            raise Mismatch(f"it is about moments, so --{min(asked)} does not hold of it")
        _compare_mass(finding, expectation)
    source = finding.statement.projection.source
    if isinstance(source, Table):
        return [compare_table(source, expectation)]
    if expectation.data is not None:
        raise Mismatch(f"it is about {law_text(source)}, not about a table")
    return []
