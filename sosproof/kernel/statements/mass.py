"""In every direction, a slab about a shift of the mean holds at most a given share of a table or a law."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.points import magnitude
from sosproof.kernel.polynomial import Fact, Poly, read_polynomial, ring
from sosproof.kernel.refutation import Refutation, System, refute, refute_fact
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.moment_rules import MomentProof, Target, bound_moments
from sosproof.kernel.statements.projections import Projection, read_projection
from sosproof.kernel.statements.table import Table


@dataclass(frozen=True)
class Mass:
    """Pr(|z − shift| ≤ delta) ≤ at_most, where z is any projection with mean 0 and variance 1."""

    projection: Projection
    delta: fmpq
    shift: fmpq
    at_most: fmpq

    def target(self, box: Poly) -> Target:
        """E box(z) − at_most ≤ 0."""
        degree = max(2, int(box.total_degree()))
        coefficients = [(box - self.at_most)[(k,)] for k in range(degree + degree % 2 + 1)]
        return Target(self.projection, coefficients, True)

    def share_at(self, table: Table, direction: list[fmpq], budget: Budget) -> fmpq | None:
        """The share of the rows in the slab of `direction`. None if there is no variance."""
        y = self.projection.values(table, fmpq_mat(len(direction), 1, direction), budget)[0][:, 0]
        size = words(magnitude(y).bit_length() + self.delta.height_bits() + self.shift.height_bits())
        budget.spend(table.size * (500 + 40 * size * size), table.size * 32 * size, "a witness's slab")
        variance = fmpq((y * y).sum(), table.size)
        if variance == 0:
            return None
        # t·|t| increases with t, so the edges are compared without a square root.
        low, high = (
            edge * abs(edge) * variance for edge in (self.shift - self.delta, self.shift + self.delta)
        )
        signed = y * abs(y)
        inside = (signed >= int(low.ceil())) & (signed <= int(high.floor()))
        return fmpq(int(np.count_nonzero(inside)), table.size)


@dataclass(frozen=True)
class BoxProof:
    polynomial: Poly
    nonnegative: Refutation
    covering: Refutation
    mean: MomentProof


def _box(node: Node, statement: Mass) -> BoxProof:
    rule, polynomial, nonnegative, covering, mean = node.fields(
        "rule", "polynomial", "nonnegative", "covering", "mean"
    )
    rule.word("box")
    box, offset = read_polynomial(polynomial, ring(1)), ring(1).gen(0) - statement.shift
    facts = Fact(statement.delta + offset, ">="), Fact(statement.delta - offset, ">="), Fact(1 - box, ">")
    return BoxProof(
        box,
        refute_fact(nonnegative, -box),
        refute(covering, System(ring(1), facts)),
        bound_moments(mean, statement.target(box)),
    )


def check(node: Node, proof: Node, mapper: Mapper) -> Finding:
    _kind, source, dense, delta, shift, at_most = node.fields(
        "kind", "source", "dense", "delta", "shift", "at_most"
    )
    projection = read_projection(source, False, dense, mapper)
    statement = Mass(projection, delta.positive(), shift.rational(), at_most.nonnegative())
    steps, witness_node = proof.fields("steps", "witness")
    witness, lower = projection.read_witness(witness_node), None
    if witness is not None:
        if not isinstance(projection.source, Table):
            witness_node.invalid("must be null for a law")
        lower = statement.share_at(projection.source, witness, node.budget)
        if lower is None:
            witness_node.invalid("the variance is 0 in this direction")
        if lower > statement.at_most:
            steps.exactly(0, "steps beside a counterexample")
            return Finding(statement, "disproved", [], witness, lower)
    (step,) = steps.exactly(1, "step")
    return Finding(
        statement, "proved", [_box(step, statement)], witness, lower, min(statement.at_most, fmpq(1))
    )
