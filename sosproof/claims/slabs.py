"""Anti-concentration claims: in words, and against the claim that a referee expects."""

from collections.abc import Sequence

from flint import fmpq

from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.claims.tables import compare_table, describe_table
from sosproof.inputs.numbers import exact
from sosproof.inputs.slabs import read_centre
from sosproof.inputs.tables import find_column
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit, Slab
from sosproof.kernel.statements.finding import Finding
from sosproof.runtime.text import decimal_text, listed, number_text, printable

OPTIONS = frozenset(
    {"data", "delta", "tolerance", "epsilon", "center", "covariance", "absolute", "phi", "target"}
)


def _centre_text(center: str | list[fmpq]) -> str:
    if isinstance(center, str):
        return {"mean": "the mean", "origin": "the origin", "any": "any one value"}[center]
    return f"the point ({listed([number_text(entry) for entry in center], 500)})"


def _nearness(slab: Slab) -> str:
    """Such as "within 0.1 standard deviations of the mean"."""
    if not isinstance(slab.covariance, str):
        unit = " standard deviations (by the given covariance)"
    elif slab.covariance == "identity":
        unit = " (in the table's units)"
    else:
        unit = " standard deviations" if slab.center in ("mean", "any") else " root mean squares"
    widened = f", widened by φ = {number_text(slab.phi)}," if slab.phi != 0 else ""
    return f"within {number_text(slab.delta)}{unit}{widened} of {_centre_text(slab.center)}"


def share_text(at_most: int, n: int) -> str:
    bound = min(at_most, n)
    return f"at most {bound:,} of {n:,} points ({decimal_text(fmpq(100 * bound, n), 3)}%)"


def headline(statement: AntiConcentration) -> str:
    slab, share = statement.slab, share_text(statement.at_most, statement.table.size)
    if isinstance(slab, Slab):
        return f"In every direction {share} lie {_nearness(slab)}"
    model = f"Every linear model {'with' if slab.intercept else 'without'} an intercept"
    target = printable(statement.table.names[slab.target])
    return f"{model} predicts {target} within {number_text(slab.tolerance)} for {share}"


def _formula(statement: AntiConcentration) -> str:
    slab, bound = statement.slab, statement.at_most
    if isinstance(slab, Fit):
        unknowns, constant = ("a and b", " - b") if slab.intercept else ("a", "")
        return f"for all {unknowns}: #{{i : |y_i - <x_i, a>{constant}| <= {slab.tolerance}}} <= {bound}"
    width = f"({slab.delta})^2 v'Cv" + (f" + {slab.phi} |v|^2" if slab.phi != 0 else "")
    if not isinstance(slab.covariance, str):
        rows = [f"[{listed(list(map(number_text, row)), 12)}]" for row in slab.covariance.tolist()]
        matrix = f"C = [{listed(rows, 12)}]"
    elif slab.covariance == "identity":
        matrix = "C = I"
    else:
        matrix = "C the covariance" if slab.center in ("mean", "any") else "C the second moment about m"
        matrix += " (divisor n)"
    if slab.center == "any":
        return f"for all v != 0 and all s: #{{i : (<x_i, v> + s)^2 <= {width}}} <= {bound}, with {matrix}"
    centre = _centre_text(slab.center)
    return f"for all v != 0: #{{i : <x_i - m, v>^2 <= {width}}} <= {bound}, with m {centre} and {matrix}"


def named_witness(slab: Slab | Fit, names: Sequence[str], witness: Sequence[fmpq]) -> dict[str, fmpq]:
    """The witness by column name. For a target it is the model: its coefficients and intercept."""
    if isinstance(slab, Fit):
        keys = [name for j, name in enumerate(names) if j != slab.target]
        extra, values = ["intercept"] * slab.intercept, [-entry / witness[-1] for entry in witness[:-1]]
    else:
        keys, extra, values = list(names), ["shift"] * (slab.center == "any"), list(witness)
    for name in extra:
        while name in names:
            name = f"({name})"
        keys.append(name)
    return dict(zip(keys, values, strict=True))


def witness_text(statement: AntiConcentration, witness: Sequence[fmpq]) -> str:
    entries = named_witness(statement.slab, statement.table.names, witness)
    shown = [f"{name} = {number_text(value)}" for name, value in entries.items()]
    return f"{'Model' if isinstance(statement.slab, Fit) else 'Direction'}: {listed(shown, 500) or 'y = 0'}"


def verdict_lines(finding: Finding) -> list[str]:
    """The claim with its witness, for people."""
    statement: AntiConcentration = finding.statement
    if finding.witness is None or finding.lower is None:
        return [f"{headline(statement)}."]
    inside = int((finding.lower * statement.table.size).p)
    example = f"this {'model' if isinstance(statement.slab, Fit) else 'direction'} has {inside:,}"
    if finding.status == "disproved":
        sentence = f'It is false that "{headline(statement)}": {example}.'
    else:
        sentence = f"{headline(statement)}; {example}."
    return [sentence, f"  {witness_text(statement, finding.witness)}"]


def describe(finding: Finding) -> list[str]:
    statement: AntiConcentration = finding.statement
    lead = "The false claim" if finding.status == "disproved" else "That is"
    return [*verdict_lines(finding), f"  {lead}, {_formula(statement)}.", *describe_table(statement.table)]


def _compare_fit(fit: Fit, names: Sequence[str], expectation: Expectation) -> None:
    wanted = expectation.slab
    if other := expectation.asked() - {"data", "epsilon", "tolerance", "target"}:
        raise Mismatch(f"it is about linear models, so --{min(other)} does not hold of it")
    if wanted.target is not None and find_column(names, wanted.target) != fit.target:
        raise Mismatch(f"its target is {printable(names[fit.target])}")
    if expectation.asked() & {"target", "tolerance"} and wanted.intercept and not fit.intercept:
        raise Mismatch("it covers only models without an intercept; --no-intercept accepts that")
    if expectation.tolerance is not None and fit.tolerance < expectation.tolerance:
        raise Mismatch(
            f"its tolerance is {number_text(fit.tolerance)}, below {number_text(expectation.tolerance)}"
        )


def _compare_slab(slab: Slab, dimension: int, expectation: Expectation) -> None:
    wanted, asked = expectation.slab, expectation.asked()
    if asked & {"target", "tolerance"}:
        raise Mismatch("it is about slabs, not about linear models of a target")
    if wanted.center is not None:
        centre = read_centre(wanted.center, dimension)
        # Every shift covers another centre, unless the width is measured about that centre.
        covered = slab.center == "any" and (
            centre == "mean" or not isinstance(slab.covariance, str) or slab.covariance != "data"
        )
        if slab.center != centre and not covered:
            raise Mismatch(f"its slabs are about {_centre_text(slab.center)}, not {_centre_text(centre)}")
    elif "delta" in asked and not isinstance(slab.center, str):
        raise Mismatch(
            f"its slabs are about {_centre_text(slab.center)}; name that with --center to accept it"
        )
    if asked & {"delta", "covariance", "absolute"}:
        scale = wanted.scale(dimension)
        if type(scale) is not type(slab.covariance) or scale != slab.covariance:
            raise Mismatch(f"it measures width otherwise: {_nearness(slab)}. See --absolute and --covariance")
    if expectation.delta is not None and slab.delta < expectation.delta:
        raise Mismatch(f"its δ is {number_text(slab.delta)}, below {number_text(expectation.delta)}")
    if slab.phi < exact(wanted.phi, "phi"):
        raise Mismatch(f"its φ is {number_text(slab.phi)}, below {wanted.phi}")


def compare_fraction(finding: Finding, expectation: Expectation) -> None:
    if expectation.epsilon is not None and finding.upper is not None and finding.upper > expectation.epsilon:
        raise Mismatch(f"it proves a fraction of {finding.upper}, above {number_text(expectation.epsilon)}")


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    statement: AntiConcentration = finding.statement
    if isinstance(statement.slab, Fit):
        _compare_fit(statement.slab, statement.table.names, expectation)
    else:
        _compare_slab(statement.slab, len(statement.table.names), expectation)
    compare_fraction(finding, expectation)
    return [compare_table(statement.table, expectation)]
