"""Cells as case splits: a tournament finds the face, each halving is a split, and each leaf one identity."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq

from sosproof.concentration.expansion.context import Context, Unfolded
from sosproof.kernel.boxes import Box
from sosproof.kernel.cells import live_points
from sosproof.kernel.counting import Cells, Counting
from sosproof.kernel.polynomial import Fact, linear_form, quadratic_form
from sosproof.runtime.encoding import Json
from sosproof.runtime.squares import Weighted
from sosproof.sos import steps

Unfold = Callable[[Counting, Json, int], Unfolded]


def _halved_boxes(record: Cells) -> set[Box]:
    halved = set()
    for tree in record.trees:
        queue = deque([tree.root])
        for bit in tree.bits()[: tree.starts[-1]]:
            box = queue.popleft()
            if bit:
                halved.add(box)
                queue += box.halves()
    return halved


@dataclass(frozen=True)
class _Walls:
    """Of `known` facts, `sides[j, s]` says s·(edge·v_f − v_j) ≥ 0 at the box's edge s = ±1."""

    sides: dict[tuple[int, int], int]
    known: int


class _Face:
    """The refutation for the directions of one face. `leaves` are those with a rule, already unfolded."""

    def __init__(
        self, context: Context, halved: set[Box], leaves: dict[Box, Unfolded], theorems: int
    ) -> None:
        self._context, self._halved, self._leaves, self._theorems = context, halved, leaves, theorems
        self._positive = context.count + 1  # v_f > 0
        self._widths = [int(context.points.q[j, j].p) for j in range(context.d)]
        self._integers = context.points.numerators // np.array(context.points.denominators, dtype=object)

    def proof(self, axis: int) -> Json:
        walls = [(j, side) for j in range(self._context.d) if j != axis for side in (1, -1)]
        sides = {(j, -side): k for k, (j, side) in enumerate(walls, self._positive + 1)}
        return self._within(Box.face(axis, self._context.d), _Walls(sides, self._context.size))

    def _within(self, box: Box, walls: _Walls) -> Json:
        if box not in self._halved:
            return self._leaf(box, walls)
        v, cut = self._context.v, box.next_cut()[1]
        lower, upper = (
            self._within(half, _Walls(walls.sides | {(cut, side): walls.known}, walls.known + 1))
            for half, side in zip(box.halves(), (1, -1), strict=True)
        )
        return steps.cases(v[cut] - v[box.axis] * fmpq(box.centre[cut], box.centre[box.axis]), upper, lower)

    def _live_lemma(self, box: Box, walls: _Walls, live: list[int]) -> tuple[fmpq, Json]:
        context, part, negation = self._context, self._leaves.get(box), walls.known + 1
        if part is None:
            return fmpq(len(live)), context.all_in(live, walls.known)
        cone = context.restated([self._positive], negation)
        for j, side in sorted(walls.sides):
            cone.append(
                steps.identity([negation], [([walls.sides[j, side]], steps.constant(box.centre[box.axis]))])
            )
        return part.bound, context.part_proof(live, part, walls.known, cone, self._theorems)

    def _room(self, box: Box, walls: _Walls) -> tuple[fmpq, dict[tuple[int, ...], fmpq]]:
        """K with vᵀQv ≤ K·v_f² on the box, and K·v_f² − vᵀQv as multiples of products of facts."""
        scale, greatest = box.centre[box.axis], fmpq(self._widths[box.axis])
        products: dict[tuple[int, ...], fmpq] = defaultdict(fmpq)
        for j in {j for j, _ in walls.sides}:
            centre, width = fmpq(box.centre[j], scale), self._widths[j]
            greatest += width * (abs(centre) + fmpq(box.half[j], scale)) ** 2
            products[walls.sides[j, -1], walls.sides[j, 1]] += width
            products[self._positive, walls.sides[j, 1 if centre > 0 else -1]] += 2 * width * abs(centre)
        return greatest, products

    def _leaf(self, box: Box, walls: _Walls) -> Json:
        """On the box ±z = gap·v_f + slope for a dead point, where slope ≥ 0 and gap² exceeds the slab."""
        context, scale = self._context, box.centre[box.axis]
        top, mask = context.v[box.axis], live_points(self._integers, self._widths, box)
        live = np.flatnonzero(mask).tolist()
        allowed, live_proof = self._live_lemma(box, walls, live)
        greatest, room = self._room(box, walls)
        width = quadratic_form(context.points.q, context.v)
        sums: dict[tuple[int, ...], Weighted] = defaultdict(list)
        sums[(walls.known,)], sums[()] = [(fmpq(1), top)], [(context.bound - allowed, top)]
        multiples = []
        for i in np.flatnonzero(~mask).tolist():
            x, w = self._integers[i].tolist(), context.w[i]
            middle = sum(a * c for a, c in zip(x, box.centre, strict=True))
            x = x if middle > 0 else [-a for a in x]
            gap = fmpq(abs(middle) - sum(abs(a) * h for a, h in zip(x, box.half, strict=True)), scale)
            z, weight = linear_form(x, context.v), 1 / (gap * gap - greatest)
            sums[(context.n + i,)].append((weight, context.ring.constant(1)))
            sums[()].append((weight, w * (z - top * gap)))
            products = defaultdict(fmpq, room)
            for j in {j for j, _ in walls.sides}:
                products[self._positive, walls.sides[j, -1 if x[j] > 0 else 1]] += 2 * gap * abs(x[j])
            for facts, factor in products.items():
                sums[facts].append((weight * factor, w))
            multiples.append((i, top * top - (z * z - width) * weight))
        stored = [(facts, steps.squares(squares)) for facts, squares in sums.items()]
        identity = steps.identity([self._positive, self._positive, context.count], stored, multiples)
        return steps.lemma([(context.part_claim(live, allowed), live_proof)], identity)


class _Tournament:
    """Splits on v_j² − v_k² until one coordinate is the largest, and then applies that face's theorem."""

    def __init__(self, context: Context, first_theorem: int) -> None:
        self._context, self._first_theorem = context, first_theorem

    def proof(self, leader: int = 0, chains: tuple[tuple[int, ...], ...] = ((),)) -> Json:
        """The facts of `chains[j]` add up to v_leader² − v_j²."""
        context, rival = self._context, len(chains)
        known = context.size + rival - 1
        if rival == context.d:
            return self._on_face(leader, chains, known)
        kept = self.proof(leader, (*chains, (known,)))
        beaten = self.proof(rival, (*((*chain, known) for chain in chains), ()))
        return steps.cases(context.v[leader] ** 2 - context.v[rival] ** 2, kept, beaten)

    def _on_face(self, axis: int, chains: tuple[tuple[int, ...], ...], known: int) -> Json:
        context, one = self._context, steps.constant(1)
        top, negation = context.v[axis], known + 2
        every = [([k], one) for chain in chains for k in chain]

        def with_sign(sign: int) -> Json:
            """Fact `known` says v_f² > 0, and the next one gives v_f this sign."""
            positive = steps.identity([known], [([known + 1, negation], one)])
            cone = [positive]
            for j in (j for j in range(context.d) if j != axis):
                # With a = |v_f| ± v_j < 0:  a² + 2·|v_f|·(−a) + (v_f² − v_j²) = 0.
                parts = [([negation, known + 1], steps.constant(2)), *(([k], one) for k in chains[j])]
                cone += [steps.identity([negation, negation], parts)] * 2
            proofs = [*context.restated(range(context.count + 1), negation), *cone]
            return steps.substitute(
                self._first_theorem + axis, [*(sign * x for x in context.v), *context.w], proofs
            )

        nonzero = steps.identity([context.norm], [*every, ([known], steps.constant(context.d))])
        return steps.lemma([(Fact(top * top, ">"), nonzero)], steps.cases(top, with_sign(1), with_sign(-1)))


def _stored_rules(rule: Json, dimension: int) -> tuple[set[Box], dict[Box, Json]]:
    """The boxes that a list halves, and those that hold a counting rule."""
    pending: list[tuple[Any, Box]] = [(part, Box.face(f, dimension)) for f, part in enumerate(rule["faces"])]
    halved, rules = set(), {}
    while pending:
        part, box = pending.pop()
        if isinstance(part, list):
            halved.add(box)
            pending += zip(part, box.halves(), strict=True)
        elif isinstance(part, dict):
            rules[box] = part
    return halved, rules


def unfold_cells(record: Cells, rule: Json, theorems: int, unfold: Unfold) -> Unfolded:
    d = record.points.dimension
    halved, rules = _stored_rules(rule, d)
    halved |= _halved_boxes(record)
    leaves = {box: unfold(part, rules[box], theorems + box.axis) for box, part in record.rules}
    bound = max([fmpq(record.count), *(leaf.bound for leaf in leaves.values())])
    proof = _Tournament(Context(record.points, bound), theorems).proof()
    for axis in reversed(range(d)):
        face = Context(replace(record.points, cone=Box.face(axis, d).cone()), bound)
        refutation = _Face(face, halved, leaves, theorems + axis).proof(axis)
        proof = steps.theorem(d + face.n, face.facts, refutation, proof)
    return Unfolded(record.points, bound, proof)
