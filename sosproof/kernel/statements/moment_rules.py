"""The two rules that show Σ c_k·E z^k ≤ 0 in every direction, where z is a projection of variance 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from sosproof.kernel import limits
from sosproof.kernel.document import Node
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.polynomial import (
    Exponents,
    Fact,
    Poly,
    Ring,
    common_denominator,
    linear_form,
    multiply,
    read_ring,
    ring,
    total,
)
from sosproof.kernel.refutation import Refutation, System, refute
from sosproof.kernel.squares import Squares, read_squares
from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.projections import Forms, Projection, forms_from_cumulants, powers

INDICES = 64


@dataclass(frozen=True)
class Direct:
    matrix: fmpq_mat | None
    proof: Refutation


@dataclass(frozen=True)
class Symmetric:
    sums: list[tuple[int, Squares]]
    proof: Refutation


type MomentProof = Direct | Symmetric


@dataclass(frozen=True)
class Target:
    """`coefficients` are c_0, ..., c_K for an even K ≥ 2. With `unit`, the variance 1 is a fact."""

    projection: Projection
    coefficients: Sequence[fmpq]
    unit: bool

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def _system(self, forms: Forms, second: Poly, fourth: Poly, budget: Budget) -> System:
        """`second` and `fourth` are the power sums of v."""
        context, half, projection = second.context(), self.degree // 2, self.projection
        variances = powers(forms[2], half, budget)
        terms = [
            multiply(multiply(forms[k], context.constant(c), budget), variances[(2 * half - k) // 2], budget)
            for k, c in enumerate(self.coefficients)
            if c != 0
        ]
        if projection.error(2) != 0:
            budget.spend(50 * half * words(half * projection.error(2).height_bits()) ** 2, 0, "an enclosure")
            error = sum(abs(c) * projection.error(k) for k, c in enumerate(self.coefficients))
            if projection.quadratic:
                error += abs(self.coefficients[0]) * projection.error(2, half)
            terms.append(multiply(powers(second, half, budget)[-1], context.constant(error), budget))
        facts = [Fact(total(terms, context, budget), ">")]
        if projection.dense is not None:
            facts.append(Fact(multiply(second * projection.dense, second, budget) - fourth, ">="))
        if self.unit:
            facts.append(Fact(forms[2] - 1, "="))
        return System(context, tuple(facts))

    @property
    def orders(self) -> set[int]:
        return {2, *(k for k, c in enumerate(self.coefficients) if c != 0)}

    def direct_system(self, forms: Forms, matrix: fmpq_mat | None, budget: Budget) -> System:
        """`forms` are at v = matrix·u."""
        projection = self.projection
        context = forms[2].context()
        squares = []
        if projection.dense is not None or projection.error(2) != 0:
            u = context.gens()
            v = u if matrix is None else [linear_form(row, u) for row in matrix.tolist()]
            squares = [multiply(entry, entry, budget) for entry in v]
        fourths = [multiply(square, square, budget) for square in squares if projection.dense is not None]
        return self._system(forms, total(squares, context, budget), total(fourths, context, budget), budget)

    def symmetric_system(self, forms: Forms, budget: Budget) -> System:
        context = forms[2].context()
        return self._system(forms, context.gen(1), context.gen(3), budget)


def symmetric_forms(law: Law, degree: int, budget: Budget) -> Forms:
    """In the power sums: variable j − 1 is Σ_i v_i^j."""
    context = read_ring(max(degree, 4), budget)
    sums = [context.constant(0), *context.gens()]
    cumulants = [p * c for p, c in zip(sums, law.cumulants(0, degree, budget), strict=False)]
    return forms_from_cumulants(law, cumulants, budget)


class DistinctSums:
    """Sums over tuples of distinct coordinates, in the power sums that `context` stands for."""

    def __init__(self, context: Ring, dimension: int, budget: Budget) -> None:
        self._context, self._budget = context, budget
        self._power_sums = [context.constant(dimension), *context.gens()]
        self._known: dict[Exponents, Poly] = {(): context.constant(1)}

    def monomial(self, exponents: Sequence[int]) -> Poly:
        """Σ v_i^a·v_j^b·...: let the last index run freely, then take off the times that it meets another."""
        key = tuple(sorted(exponents, reverse=True))
        if key not in self._known:
            *rest, last = key
            terms = [multiply(self.monomial(rest), self._power_sums[last], self._budget)]
            terms += [-self.monomial([*rest[:j], a + last, *rest[j + 1 :]]) for j, a in enumerate(rest)]
            self._known[key] = total(terms, self._context, self._budget)
        return self._known[key]

    def of(self, polynomial: Poly) -> Poly:
        """The variables of `polynomial` are the power sums, then the coordinates."""
        context, count = self._context, self._context.nvars()
        terms = [
            multiply(context.term(c, exponents[:count]), self.monomial(exponents[count:]), self._budget)
            for exponents, c in polynomial.terms()
        ]
        return total(terms, context, self._budget)


def _direct(node: Node, target: Target) -> Direct:
    _, matrix_node, proof = node.fields("rule", "matrix", "proof")
    side, budget, matrix = target.projection.variables, node.budget, None
    budget.allow(side, limits.VARIABLES, "variables")
    if matrix_node.value is not None:
        matrix = matrix_node.square_matrix(side)
        entries = matrix.entries()
        size = words(common_denominator(entries, budget).bit_length() + max(a.height_bits() for a in entries))
        budget.spend(side**3 * size * (50 + side + size), side**2 * 8 * (size + side), "a change of basis")
        matrix_node.require(matrix.det() != 0, "the matrix is singular")
    forms = target.projection.forms(target.orders, matrix, budget)
    return Direct(matrix, refute(proof, target.direct_system(forms, matrix, budget)))


def _symmetric(node: Node, target: Target) -> Symmetric:
    _, sums_node, proof = node.fields("rule", "sums", "proof")
    law, budget = target.projection.source, node.budget
    if not isinstance(law, Law) or not law.exchangeable or target.projection.quadratic:
        node.invalid("needs linear forms of a law whose coordinates are alike")
    system = target.symmetric_system(symmetric_forms(law, target.degree, budget), budget)
    count, distinct = system.ring.nvars(), DistinctSums(system.ring, law.dimension, budget)
    sums, facts = [], []
    for item in sums_node.items():
        indices_node, squares_node = item.fields("indices", "squares")
        if indices_node.count() > INDICES:
            raise LimitExceeded(f"{indices_node.path}: past the limit of {INDICES} indices")
        squares = read_squares(squares_node, ring(count + indices_node.count()))
        budget.spend(len(squares.value) * 200 * (count + INDICES), 0, "a sum over coordinates")
        degree = max((sum(exponents[count:]) for exponents in squares.value.monoms()), default=0)
        squares_node.require(degree <= count, f"has degree above {count} in the coordinates")
        sums.append((indices_node.count(), squares))
        facts.append(Fact(distinct.of(squares.value), ">="))
    return Symmetric(sums, refute(proof, System(system.ring, (*system.facts, *facts))))


_RULES: dict[str, Callable[[Node, Target], MomentProof]] = {"direct": _direct, "symmetric": _symmetric}


def bound_moments(node: Node, target: Target) -> MomentProof:
    target.projection.require_order(target.degree, node)
    return node["rule"].choose(_RULES)(node, target)
