"""The moments M_k(v) = E y^k of a centred linear or quadratic form y, as forms in its coefficients v."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.points import Integers, magnitude
from sosproof.kernel.polynomial import (
    Exponents,
    Poly,
    Ring,
    common_denominator,
    from_terms,
    linear_form,
    multiply,
    read_ring,
    total,
)
from sosproof.kernel.power_sums import power_sum
from sosproof.kernel.statements.law import Law, read_law
from sosproof.kernel.statements.table import Table, read_table

type Forms = dict[int, Poly]  # M_k, by k


def powers(base: Poly, highest: int, budget: Budget) -> list[Poly]:
    result = [base.context().constant(1)]
    for _ in range(highest):
        result.append(multiply(result[-1], base, budget))
    return result


def forms_from_cumulants(law: Law, cumulants: Sequence[Poly], budget: Budget) -> Forms:
    """`cumulants[j]` is Σ_i κ_j(i)·v_i^j: cumulants of independent summands add."""
    context: Ring = cumulants[0].context()
    moments = [context.constant(1)]
    for n in range(1, len(cumulants)):
        used = [j for j in range(2, n + 1) if not cumulants[j].is_zero()]
        terms = [multiply(cumulants[j] * comb(n - 1, j - 1), moments[n - j], budget) for j in used]
        moments.append(total(terms, context, budget))
    return {k: multiply(m, context.constant(law.radial(k)), budget) for k, m in enumerate(moments)}


def _linear_law_forms(law: Law, rows: list[list[fmpq]], context: Ring, order: int, budget: Budget) -> Forms:
    alike = Counter((0 if law.exchangeable else i, tuple(row)) for i, row in enumerate(rows))
    cumulants = {i: law.cumulants(i, order, budget) for i in {i for i, _ in alike}}
    terms: list[list[Poly]] = [[] for _ in range(order + 1)]
    for (i, row), repeats in alike.items():
        for j, power in enumerate(powers(linear_form(row, context.gens()), order, budget)):
            terms[j].append(multiply(power, context.constant(cumulants[i][j] * repeats), budget))
    return forms_from_cumulants(law, [total(summands, context, budget) for summands in terms], budget)


def _quadratic_law_forms(
    law: Law, rows: list[list[fmpq]], context: Ring, order: int, budget: Budget
) -> Forms:
    """Multiply y^k out in v and x together, then put each monomial's moment for it."""
    own, d = context.nvars(), law.dimension
    joint = read_ring(own + d, budget)
    v, x = joint.gens()[:own], joint.gens()[own:]
    summands = []
    for row, (i, j) in zip(rows, combinations_with_replacement(range(d), 2), strict=False):
        mean = law.marginal(i, 2) * law.radial(2) if i == j else 0
        summands.append(multiply(linear_form(row, v), x[i] * x[j] - mean, budget))
    size = words(max(law.marginal(i, k).height_bits() for i in range(d) for k in range(2 * order + 1)))
    size = min(d, order) * size + words(law.radial(2 * order).height_bits())
    forms = {}
    for k, power in enumerate(powers(total(summands, joint, budget), order, budget)):
        budget.spend(len(power) * (2_000 * d + 200 * own + 50 * size**2), 0, "a quadratic form's moments")
        terms: defaultdict[Exponents, fmpq] = defaultdict(fmpq)
        for exponents, coefficient in power.terms():
            terms[exponents[:own]] += coefficient * law.moment(list(map(int, exponents[own:])))
        forms[k] = from_terms(terms, context, budget)
    return forms


@dataclass(frozen=True)
class Projection:
    """y = ⟨x − mean, v⟩, or with `quadratic` Σ_{i≤j} v_ij (x − mean)_i (x − mean)_j less its own mean."""

    source: Table | Law
    quadratic: bool = False
    dense: fmpq | None = None  # only directions with ‖v‖₄⁴ ≤ dense·‖v‖⁴ are covered
    mapper: Mapper = map

    @property
    def variables(self) -> int:
        d = self.source.dimension if isinstance(self.source, Law) else len(self.source.names)
        return d * (d + 1) // 2 if self.quadratic else d

    def values(self, table: Table, matrix: fmpq_mat | None, budget: Budget) -> tuple[Integers, int]:
        """Integers Y and m such that, at v = matrix·u, row i of the table has y = ⟨Y_i, u⟩ / m."""
        size = words(magnitude(table.numerators).bit_length() + 2 * table.size.bit_length())
        size *= 2 if self.quadratic else 1
        cells = table.size * self.variables
        budget.spend(cells * (400 + 10 * size * size), cells * (80 + 16 * size), "centring the table")
        numerators, denominators = table.minus(table.mean)
        if self.quadratic:
            left, right = np.triu_indices(len(denominators))
            products = numerators[:, left] * numerators[:, right]
            numerators = products * table.size - products.sum(axis=0)
            pairs = zip(left, right, strict=True)
            denominators = tuple(denominators[i] * denominators[j] * table.size for i, j in pairs)
        rows = [[fmpq(1)]] * len(denominators) if matrix is None else matrix.tolist()
        entries = [a / q for row, q in zip(rows, denominators, strict=True) for a in row]
        common = common_denominator(entries, budget)
        mapping = np.array([int((a * common).p) for a in entries], dtype=object).reshape(len(rows), -1)
        other = words(magnitude(mapping).bit_length())
        work = table.size * mapping.size * (60 + 10 * (size + other) * other)
        budget.spend(work, cells * 8 * (size + other), "projecting the table")
        if matrix is None:
            return numerators * mapping.T, common
        image = fmpz_mat(numerators.tolist()) * fmpz_mat(mapping.tolist())
        return np.array(list(map(int, image.entries())), dtype=object).reshape(table.size, -1), common

    def forms(self, orders: Collection[int], matrix: fmpq_mat | None, budget: Budget) -> Forms:
        """M_k at v = matrix·u, for at least these k. No matrix means v = u."""
        source, order = self.source, max(orders)
        context = read_ring(self.variables if matrix is None else matrix.ncols(), budget)
        if isinstance(source, Table):
            values, scale = self.values(source, matrix, budget)
            budget.spend(20 * len(orders) * words(order * scale.bit_length()) ** 2, 0, "the table's scale")
            classes = np.zeros(source.size, dtype=np.int64)
            sums = {k: power_sum(values, classes, [1], k, budget, self.mapper) for k in orders}
            return {k: form / (source.size * scale**k) for k, form in sums.items()}
        count = context.nvars()
        budget.spend(2_000 * count * (count if matrix is None else matrix.nrows()), 0, "a law's coordinates")
        rows = [[fmpq(int(i == j)) for j in range(count)] for i in range(count if matrix is None else 0)]
        build: Callable[..., Forms] = _quadratic_law_forms if self.quadratic else _linear_law_forms
        return build(source, rows if matrix is None else matrix.tolist(), context, order, budget)

    def error(self, order: int, factors: int = 1) -> fmpq:
        """For a unit v, how far M_order^factors can be from the form that the stored moments give."""
        law = self.source
        if not isinstance(law, Law) or law.enclosure is None or order % 2 or order == 0:
            return fmpq(0)
        fourth = (abs(law.moment([4])), abs(law.radial(4))) if law.knows(4) else ()
        largest, error = max((fmpq(1), *fourth)), law.enclosure.error
        spread = (largest + error) ** factors - largest**factors
        return spread * (4 * self.variables) ** (order * factors // 2)

    def require_order(self, order: int, node: Node) -> None:
        needed = 2 * order if self.quadratic else order
        known = isinstance(self.source, Table) or self.source.knows(needed)
        node.require(known, f"needs the law's moments up to order {needed}")

    def read_witness(self, node: Node) -> list[fmpq] | None:
        """A direction that the statement covers. For a law, zeros at its end may be left out."""
        if node.value is None:
            return None
        given = len(node.items())
        short = isinstance(self.source, Law) and given < self.variables
        witness = node.rationals(given if short else self.variables)
        size = words(common_denominator(witness, node.budget).bit_length())
        size += words(max((entry.height_bits() for entry in witness), default=0))
        node.budget.spend(given * (5_000 + 200 * size * size), 0, "a witness")
        node.require(any(witness), "the zero vector is no direction")
        if self.dense is not None:
            second, fourth = (sum(entry**k for entry in witness) for k in (2, 4))
            node.require(fourth <= self.dense * second**2, "is not a dense direction")
        return witness


def read_projection(source: Node, quadratic: bool, dense: Node, mapper: Mapper) -> Projection:
    projection = Projection(
        read_law(source) if source.has("law") else read_table(source),
        quadratic,
        None if dense.value is None else dense.rational(),
        mapper,
    )
    if projection.dense is not None:
        dense.require(not quadratic, "goes with linear forms only")
        dense.require(projection.dense * projection.variables >= 1, "is below 1/d, so no direction is dense")
    return projection
