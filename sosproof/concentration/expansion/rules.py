"""Any counting rule as a `program`."""

from math import comb

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration.expansion.cells import unfold_cells
from sosproof.concentration.expansion.context import (
    Context,
    Unfolded,
    lagrange,
    nowhere_positive,
    with_theorems_shifted,
)
from sosproof.concentration.expansion.majorant import unfold_majorant
from sosproof.kernel import limits
from sosproof.kernel.counting import Cells, Counting, Partition, Program, Rebase, rebase_excess
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.majorant import Majorant
from sosproof.kernel.points import PointSet
from sosproof.kernel.polynomial import Poly, linear_form
from sosproof.runtime.encoding import Json
from sosproof.runtime.squares import Weighted
from sosproof.sos import steps

_MOST_EXPONENTS = 3 * 10**8  # terms × variables, which is what the time to write and check them follows


def _widening(inner: PointSet, outer: PointSet, u: list[Poly]) -> Weighted:
    """By how much one diagonal Q exceeds another, as squares."""
    return [(outer.q[j, j] - inner.q[j, j], x) for j, x in enumerate(u)]


def _widened(record: Counting, rule: Json, theorems: int) -> Unfolded:
    """For the record's own points, or for those of a majorant with a slab that contains theirs."""
    if isinstance(record, Majorant):
        return unfold_majorant(record, rule, theorems)
    if isinstance(record, Cells):
        return unfold_cells(record, rule, theorems, unfold)
    if isinstance(record, Rebase):
        return _rebase(record, rule, theorems)
    if isinstance(record, Partition):
        return _partition(record, rule, theorems)
    if isinstance(record, Program):
        return Unfolded(record.points, record.bound, with_theorems_shifted(rule["proof"], theorems))
    context = Context(record.points, fmpq(record.count))
    return Unfolded(record.points, context.bound, context.all_in(range(context.n), context.count))


def unfold(record: Counting, rule: Json, theorems: int) -> Unfolded:
    """The proof sees this many `theorems`. `rule` is the JSON that `record` was checked from."""
    found = _widened(record, rule, theorems)
    if found.points.q == record.points.q:
        return found
    context = Context(record.points, found.bound)
    n, wider = context.n, _widening(record.points, found.points, list(context.v))
    slabs = [context.slab_follows(i, 1, wider, {}, context.size) for i in range(n)]
    booleans, others = (
        context.restated(part, context.size) for part in (range(n), range(2 * n, context.size))
    )
    return Unfolded(
        record.points, found.bound, found.applied(context.ring.gens(), [*booleans, *slabs, *others], theorems)
    )


def _partition(record: Partition, rule: Json, theorems: int) -> Unfolded:
    parts = [unfold(part, stored, theorems) for part, stored in zip(record.parts, rule["parts"], strict=True)]
    context = Context(record.points, sum((part.bound for part in parts), fmpq(0)))
    if context.bound >= record.count + 1:
        raise InputError("this partition adds bounds that are rounded down: that has no short identity")
    lemmas = []
    for k, part in enumerate(parts):
        chosen, known = np.flatnonzero(record.labels == k).tolist(), context.size + k
        cone = context.restated(range(context.count + 1, context.size), known + 1)
        lemmas.append(
            (context.part_claim(chosen, part.bound), context.part_proof(chosen, part, known, cone, theorems))
        )
    added = steps.identity(
        [context.count], [([context.size + k], steps.constant(1)) for k in range(len(parts))]
    )
    return Unfolded(record.points, context.bound, steps.lemma(lemmas, added))


def _rebase(record: Rebase, rule: Json, theorems: int) -> Unfolded:
    """With z = ⟨x,v⟩ and e the error of rounding, (1 + θ)z² + (1 + 1/θ)e² − (z + e)² = θ(z − e/θ)²."""
    inner, rebased, slack = _widened(record.proof, rule["proof"], theorems), record.proof.points, record.slack
    context = Context(record.points, inner.bound)
    n, d, negation = context.n, context.d, context.size + 1
    u = [linear_form(column, context.v) for column in record.matrix.inv().transpose().tolist()]
    excess = rebase_excess(record.points.q, record.matrix, slack, [int(rebased.q[j, j].p) for j in range(d)])
    margin = nowhere_positive(excess, rule["margin"], u, context.size, theorems)
    slabs = []
    for i in range(n):
        x = record.points.point(i)
        errors = (fmpq_mat(d, 1, rebased.point(i)) - record.matrix * fmpq_mat(d, 1, x)).entries()
        squares = [(weight * (1 + 1 / slack), q) for weight, q in lagrange(fmpq(d, 4), errors, u)]
        squares += [(slack, linear_form(x, context.v) - linear_form(errors, u) / slack)]
        squares += _widening(rebased, inner.points, u)
        slabs.append(
            context.slab_follows(i, 1 + slack, squares, {context.size: margin[0].polynomial}, negation)
        )
    columns = [(sum(a * a for a in column), column) for column in record.matrix.transpose().tolist()]
    spare = steps.squares(square for length, column in columns for square in lagrange(length, column, u))
    nonzero = steps.identity(
        [context.norm], [([], spare), ([negation], steps.constant(sum(c[0] for c in columns)))]
    )
    proofs = [
        *context.restated(range(n), negation),
        *slabs,
        nonzero,
        *context.restated([context.count], negation),
    ]
    return Unfolded(
        record.points, inner.bound, steps.lemma([margin], inner.applied([*u, *context.w], proofs, theorems))
    )


def _terms(record: Counting) -> int:
    """About how many terms the unfolded proof stores."""
    n, d = record.points.size, record.points.dimension
    own = n * (30 + 3 * d * d)
    if isinstance(record, Rebase):
        return own + _terms(record.proof)
    if isinstance(record, Partition):
        return own + sum(map(_terms, record.parts))
    if isinstance(record, Majorant):
        half = record.degree // 2
        return own + n * (2 * comb(d + 2 * half, d) + 4 * comb(d + half, d))
    if isinstance(record, Cells):
        leaves = sum(tree.starts[-1] // 2 + 1 for tree in record.trees) + len(record.rules)
        return int(
            (d + 2**d) * own
            + leaves * n * (20 + 8 * d + d * d)
            + sum(_terms(part) for _, part in record.rules)
        )
    return own


def as_program(record: Counting, rule: Json) -> Json:
    if isinstance(record, Program):
        return rule
    terms, variables = _terms(record), record.points.size + record.points.dimension
    if terms > limits.JSON_VALUES // 2 or terms * variables > _MOST_EXPONENTS or variables > limits.VARIABLES:
        raise LimitExceeded(
            f"unfolded, this proof would have about {terms:,} terms in {variables:,} variables; the limits "
            f"are {limits.JSON_VALUES // 2:,} terms, and {_MOST_EXPONENTS:,} for terms times variables"
        )
    found = unfold(record, rule, 0)
    return {"rule": "program", "bound": str(found.bound), "proof": found.proof}
