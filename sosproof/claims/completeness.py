"""The claim that a list of linear models is complete: in words, and against a referee's."""

from collections.abc import Sequence

from flint import fmpq

from sosproof.claims.expectation import Expectation
from sosproof.claims.slabs import named_witness, share_text
from sosproof.claims.tables import compare_table, describe_table
from sosproof.kernel.statements.completeness import Completeness
from sosproof.kernel.statements.finding import Finding
from sosproof.runtime.text import listed, number_text, printable

# `--epsilon` and `--tolerance` ask for a bound on every model, and this claim leaves out those near the list.
OPTIONS = frozenset({"data"})


def named_model(statement: Completeness, model: Sequence[fmpq]) -> dict[str, fmpq]:
    return named_witness(statement.fit, statement.table.names, [*model, fmpq(-1)])


def _model_text(statement: Completeness, model: Sequence[fmpq]) -> str:
    return listed([f"{name} = {number_text(x)}" for name, x in named_model(statement, model).items()], 500)


def verdict_lines(finding: Finding) -> list[str]:
    statement: Completeness = finding.statement
    fit, table = statement.fit, statement.table
    claim = (
        f"Every linear model {'with' if fit.intercept else 'without'} an intercept that is at least "
        f"{number_text(statement.radius)} from each of the {len(statement.models)} listed predicts "
        f"{printable(table.names[fit.target])} within {number_text(fit.tolerance)} "
        f"for {share_text(statement.at_most, table.size)}"
    )
    lines = [f'It is false that "{claim}".' if finding.status == "disproved" else f"{claim}."]
    lines += [f"  Listed: {_model_text(statement, model)}" for model in statement.models]
    if finding.witness is not None and finding.lower is not None:
        fits = int((finding.lower * table.size).p)
        lines.append(f"  Not listed, and fits {fits:,}: {_model_text(statement, finding.witness)}")
    return lines


def describe(finding: Finding) -> list[str]:
    statement: Completeness = finding.statement
    formula = (
        f"for all a with |a - a_j| >= {statement.radius} for each listed a_j: "
        f"#{{i : |y_i - <x_i, a>| <= {statement.fit.tolerance}}} <= {statement.at_most}"
    )
    lead = "The false claim" if finding.status == "disproved" else "That is"
    ending = ", where x_i ends in 1 and a in the intercept" * statement.fit.intercept
    return [*verdict_lines(finding), f"  {lead}, {formula}{ending}.", *describe_table(statement.table)]


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    return [compare_table(finding.statement.table, expectation)]
