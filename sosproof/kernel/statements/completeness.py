"""A list of linear models is complete: every model far from all of them fits at most `at_most` rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.cells import Mapper
from sosproof.kernel.counting import count
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget
from sosproof.kernel.points import PointSet
from sosproof.kernel.statements.anticoncentration import Fit, read_fit
from sosproof.kernel.statements.finding import Finding, read_proof
from sosproof.kernel.statements.table import Table, read_table


@dataclass(frozen=True)
class Completeness:
    table: Table
    fit: Fit
    models: list[list[fmpq]]
    radius: fmpq
    at_most: int

    def is_far(self, model: Sequence[fmpq]) -> bool:
        return all(
            sum((a - b) ** 2 for a, b in zip(model, listed, strict=True)) >= self.radius**2
            for listed in self.models
        )

    def point_sets(self, budget: Budget) -> list[PointSet]:
        """One for the rows that each listed model is the first to fit, then one for the other rows."""
        rest = self.fit.points(self.table)
        d, width = rest.dimension - 1, (2 * self.fit.tolerance / self.radius) ** 2
        ball = fmpq_mat([[width if i == j else 0 for j in range(d)] for i in range(d)])
        sets = []
        for model in self.models:
            fitted = rest.in_slab([*model, fmpq(-1)], budget)
            sets.append(PointSet(rest.numerators[fitted, :d], rest.denominators[:d], ball))
            rest = rest.subset(~fitted)
        return [*sets, rest]


def check(node: Node, proof: Node, mapper: Mapper) -> Finding:
    _, table_node, fit_node, models, radius, at_most = node.fields(
        "kind", "table", "fit", "models", "radius", "at_most"
    )
    table = read_table(table_node)
    fit = read_fit(fit_node, table)
    d = len(table.names) - 1 + fit.intercept
    fit_node.require(d > 0, "a model needs a coefficient or an intercept")
    node.budget.spend(len(models.items()) * (50_000 + 20 * table.numerators.size), 0, "the listed models")
    listed = [model.rationals(d) for model in models.items()]
    statement = Completeness(table, fit, listed, radius.positive(), at_most.count())
    steps, witness = read_proof(proof, d)
    lower = None
    if witness is not None:
        bits = sum(entry.height_bits() for entry in witness)
        for model in listed:
            size = (bits + sum(entry.height_bits() for entry in model)) // 32 + 1
            node.budget.spend(d * size * (100 + size), 0, "a distance between models")
        proof["witness"].require(statement.is_far(witness), "is within the radius of a listed model")
        inside = int(np.count_nonzero(fit.points(table).in_slab([*witness, fmpq(-1)], node.budget)))
        lower = fmpq(inside, table.size)
        if inside > statement.at_most:
            steps.exactly(0, "steps beside a counterexample")
            return Finding(statement, "disproved", [], witness, lower)
    pairs = zip(steps.exactly(len(listed) + 1, "steps"), statement.point_sets(node.budget), strict=True)
    counted = [count(step, points, mapper) for step, points in pairs]
    allowed = sum(record.count for record in counted)
    steps.require(
        allowed <= statement.at_most,
        f"the proof allows a model {fmpq(allowed)} rows, but the claim is {statement.at_most}",
    )
    upper = min(fmpq(statement.at_most, table.size), fmpq(1))
    return Finding(statement, "proved", counted, witness, lower, upper)
