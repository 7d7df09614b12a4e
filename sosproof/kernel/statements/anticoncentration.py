"""No slab holds more than `at_most` rows of a table."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.cells import Mapper
from sosproof.kernel.counting import count
from sosproof.kernel.document import Node
from sosproof.kernel.limits import words
from sosproof.kernel.points import PointSet
from sosproof.kernel.statements.finding import Finding, read_proof
from sosproof.kernel.statements.table import Table, read_table


@dataclass(frozen=True)
class Slab:
    """⟨row − centre, v⟩² ≤ δ²·vᵀCv + φ‖v‖², where C is `covariance`."""

    center: str | list[fmpq]
    delta: fmpq
    covariance: str | fmpq_mat
    phi: fmpq

    def points(self, table: Table) -> PointSet:
        d = len(table.names)
        identity = fmpq_mat([[int(i == j) for j in range(d)] for i in range(d)])
        if isinstance(self.center, str):
            centre = [fmpq(0)] * d if self.center == "origin" else table.mean
        else:
            centre = self.center
        if isinstance(self.covariance, str):
            covariance = table.moment_about(centre) if self.covariance == "data" else identity
        else:
            covariance = self.covariance
        q = covariance * self.delta**2 + identity * self.phi
        if self.center != "any":
            return PointSet(*table.minus(centre), q)
        padded = fmpq_mat([*([*row, 0] for row in q.tolist()), [0] * (d + 1)])
        return PointSet(np.insert(table.numerators, d, 1, axis=1), (*table.denominators, 1), padded)


@dataclass(frozen=True)
class Fit:
    """A linear model of the other columns predicts column `target` within `tolerance`."""

    target: int
    tolerance: fmpq
    intercept: bool

    def points(self, table: Table) -> PointSet:
        d = len(table.names)
        order = [*(j for j in range(d) if j != self.target), *([d] if self.intercept else []), self.target]
        q = fmpq_mat(len(order), len(order))
        q[len(order) - 1, len(order) - 1] = self.tolerance**2
        denominators = (*table.denominators, 1)
        return PointSet(
            np.insert(table.numerators, d, 1, axis=1)[:, order], tuple(denominators[j] for j in order), q
        )


@dataclass(frozen=True)
class AntiConcentration:
    table: Table
    slab: Slab | Fit
    at_most: int


def read_fit(node: Node, table: Table) -> Fit:
    target, tolerance, intercept = node.fields("target", "tolerance", "intercept")
    return Fit(target.index(len(table.names)), tolerance.positive(), intercept.flag())


def _read_slab(node: Node, table: Table) -> Slab | Fit:
    d = len(table.names)
    if node.has("target"):
        return read_fit(node, table)
    center_node, delta, covariance_node, phi = node.fields("center", "delta", "covariance", "phi")
    numbers = [delta.positive(), phi.nonnegative()]
    center: str | list[fmpq]
    if isinstance(center_node.value, str):
        center = center_node.word("mean", "origin", "any")
    else:
        center = center_node.rationals(d)
        numbers += center
    size = words(max(number.height_bits() for number in numbers))
    cells = table.numerators.size + 8 * d * d
    node.budget.spend(cells * 20 * size * size.bit_length(), cells * 8 * size, "centring the table")
    if isinstance(covariance_node.value, str):
        covariance = covariance_node.word("data", "identity")
    else:
        matrix = covariance_node.square_matrix(d)
        covariance_node.require(matrix == matrix.transpose(), "is not symmetric")
        covariance = matrix
    return Slab(center, numbers[0], covariance, numbers[1])


def read_statement(node: Node) -> AntiConcentration:
    _, table_node, slab_node, at_most = node.fields("kind", "table", "slab", "at_most")
    table = read_table(table_node)
    return AntiConcentration(table, _read_slab(slab_node, table), at_most.count())


def check(node: Node, proof: Node, mapper: Mapper) -> Finding:
    statement = read_statement(node)
    table = statement.table
    points = statement.slab.points(table)
    steps, witness = read_proof(proof, points.dimension)
    lower = None
    if witness is not None:
        proof["witness"].require(any(witness), "the zero vector is no direction")
        proof["witness"].require(isinstance(statement.slab, Slab) or witness[-1] != 0, "is no linear model")
        inside = int(np.count_nonzero(points.in_slab(witness, node.budget)))
        lower = fmpq(inside, table.size)
        if inside > statement.at_most:
            steps.exactly(0, "steps beside a counterexample")
            return Finding(statement, "disproved", [], witness, lower)
    (step,) = steps.exactly(1, "step")
    counted = count(step, points, mapper)
    step.require(
        counted.count <= statement.at_most,
        f"the proof allows {fmpq(counted.count)} points in a slab, but the claim is {statement.at_most}",
    )
    return Finding(
        statement, "proved", [counted], witness, lower, min(fmpq(statement.at_most, table.size), fmpq(1))
    )
