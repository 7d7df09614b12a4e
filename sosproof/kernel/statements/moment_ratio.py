"""E y^order / (E y²)^(order/2) lies within bounds, for every linear or quadratic form y."""

from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from sosproof.kernel import limits
from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.moment_rules import Target, bound_moments
from sosproof.kernel.statements.projections import Projection, read_projection


@dataclass(frozen=True)
class MomentRatio:
    projection: Projection
    order: int
    at_least: fmpq | None = None
    at_most: fmpq | None = None

    def target(self, bound: fmpq, sign: int) -> Target:
        """sign·(ratio − bound) ≤ 0."""
        return Target(self.projection, [-sign * bound, *[fmpq(0)] * (self.order - 1), fmpq(sign)], False)

    def ratio_at(self, direction: list[fmpq], budget: Budget) -> tuple[fmpq, fmpq] | None:
        """The ratio as an interval, which is a point for exact moments. None if there is no variance."""
        projection, half = self.projection, self.order // 2
        forms = projection.forms({2, self.order}, fmpq_mat(len(direction), 1, direction), budget)
        variance, moment = forms[2][(2,)], forms[self.order][(self.order,)]
        norm = sum((a * a for a in direction), fmpq(0))
        size = words(half * (variance.height_bits() + norm.height_bits() + projection.error(2).height_bits()))
        budget.spend(100 * size * size, 64 * size, "a witness's ratio")
        variance_error, moment_error = projection.error(2) * norm, projection.error(self.order) * norm**half
        if variance <= variance_error:
            return None
        return (
            (moment - moment_error) / (variance + variance_error) ** half,
            (moment + moment_error) / (variance - variance_error) ** half,
        )


def check(node: Node, proof: Node, mapper: Mapper) -> Finding:
    _kind, source, forms, order_node, dense, *bound_nodes = node.fields(
        "kind", "source", "forms", "order", "dense", "at_least", "at_most"
    )
    projection = read_projection(source, forms.word("linear", "quadratic") == "quadratic", dense, mapper)
    order = order_node.count()
    if order > limits.DEGREE:
        raise LimitExceeded(f"{order_node.path}: past the degree limit of {limits.DEGREE}")
    order_node.require(order >= 2 and order % 2 == 0, "must be even and at least 2")
    projection.require_order(order, order_node)
    at_least, at_most = (None if item.value is None else item.rational() for item in bound_nodes)
    statement = MomentRatio(projection, order, at_least, at_most)

    steps, witness_node = proof.fields("steps", "witness")
    witness, lower = projection.read_witness(witness_node), at_least
    if witness is not None:
        ratio = statement.ratio_at(witness, node.budget)
        if ratio is None:
            witness_node.invalid("the variance is 0 in this direction")
        lower = ratio[0]
        if (at_most is not None and ratio[0] > at_most) or (at_least is not None and ratio[1] < at_least):
            steps.exactly(0, "steps beside a counterexample")
            return Finding(statement, "disproved", [], witness, lower)
    targets = [statement.target(b, sign) for b, sign in ((at_least, -1), (at_most, 1)) if b is not None]
    proof.require(bool(targets) or witness is not None, "there is neither a bound nor a witness")
    proofs = zip(steps.exactly(len(targets), "steps, one for each bound"), targets, strict=True)
    checked = [bound_moments(step, target) for step, target in proofs]
    return Finding(statement, "proved" if targets else "undecided", checked, witness, lower, at_most)
