"""The rules that bound how many points of a point set one slab can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.kernel.boxes import Box
from sosproof.kernel.cells import Mapper, Tree, count_trees, limit_level, live_points, read_tree
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.majorant import Majorant, check_majorant
from sosproof.kernel.points import Integers, PointSet, magnitude
from sosproof.kernel.polynomial import Poly, common_denominator, quadratic_form, read_ring, ring
from sosproof.kernel.refutation import Refutation, refute, refute_fact


@dataclass(frozen=True)
class Trivial:
    points: PointSet
    count: int


@dataclass(frozen=True)
class Partition:
    points: PointSet
    count: int
    labels: Integers
    parts: list[Counting]


@dataclass(frozen=True)
class Program:
    points: PointSet
    count: int
    bound: fmpq
    proof: Refutation


@dataclass(frozen=True)
class Rebase:
    points: PointSet
    count: int
    matrix: fmpq_mat
    slack: fmpq
    margin: Refutation
    proof: Counting


@dataclass(frozen=True)
class Cells:
    """`trees` and `rules` together cover every face."""

    points: PointSet
    count: int
    trees: list[Tree]
    rules: list[tuple[Box, Counting]]


type Counting = Trivial | Partition | Program | Rebase | Majorant | Cells


def count(node: Node, points: PointSet, mapper: Mapper) -> Counting:
    node.budget.spend(10_000 + 20 * points.numerators.size + 500 * points.dimension**2, 0, "a counting step")
    return node["rule"].choose(_RULES)(node, points, mapper)


def _trivial(node: Node, points: PointSet, _: Mapper) -> Trivial:
    node.fields("rule")
    return Trivial(points, points.size)


def _partition(node: Node, points: PointSet, mapper: Mapper) -> Partition:
    _, labels_node, parts_node = node.fields("rule", "labels", "parts")
    stored, nodes = labels_node.integers(), parts_node.items()
    labels_node.require(len(stored) == points.size, f"expected {points.size} labels, found {len(stored)}")
    labels_node.require(all(0 <= label < len(nodes) for label in stored), "a label names no part")
    node.budget.spend(len(nodes) * points.size, 0, "a partition")
    labels = np.array(stored, dtype=np.int64)
    parts = [count(part, points.subset(labels == k), mapper) for k, part in enumerate(nodes)]
    return Partition(points, sum(part.count for part in parts), labels, parts)


def _matrix_words(matrix: fmpq_mat, budget: Budget) -> int:
    entries = matrix.entries()
    common = common_denominator(entries, budget)
    return words(common.bit_length() + max(entry.height_bits() for entry in entries))


def _program(node: Node, points: PointSet, _: Mapper) -> Program:
    _rule, bound_node, proof = node.fields("rule", "bound", "proof")
    bound, variables = bound_node.nonnegative(), points.dimension + points.size
    context = read_ring(variables, node.budget)
    size = _matrix_words(points.q, node.budget) + words(2 * points.largest.bit_length()) + variables // 8
    size += words(2 * sum(denominator.bit_length() for denominator in set(points.denominators)))
    terms = (points.size + 1) * points.dimension**2
    node.budget.spend(terms * 100 * size, terms * 8 * size, "the program")
    return Program(points, int(bound.floor()), bound, refute(proof, points.program(bound, context)))


def rebase_excess(q: fmpq_mat, matrix: fmpq_mat, slack: fmpq, widths: list[int]) -> Poly:
    """The quadratic form that is nowhere positive if `widths` make room for the slab and the rounding."""
    d = len(widths)
    excess = matrix * q * matrix.transpose() * (1 + slack)
    for j, width in enumerate(widths):
        excess[j, j] += (1 + 1 / slack) * fmpq(d, 4) - width
    return quadratic_form(excess, ring(d).gens())


def rebased_points(points: PointSet, matrix: fmpq_mat, widths: list[int], budget: Budget) -> PointSet:
    d = points.dimension
    diagonal = fmpq_mat(d, d, [widths[i] if i == j else 0 for i in range(d) for j in range(d)])
    return PointSet(points.rounded_image(matrix, budget), (1,) * d, diagonal)


def _rebase(node: Node, points: PointSet, mapper: Mapper) -> Rebase:
    _, matrix_node, slack_node, widths_node, margin_node, proof_node = node.fields(
        "rule", "matrix", "slack", "widths", "margin", "proof"
    )
    d, budget = points.dimension, node.budget
    matrix, slack, widths = matrix_node.square_matrix(d), slack_node.positive(), widths_node.integers()
    widths_node.require(len(widths) == d, f"expected {d} widths, found {len(widths)}")
    size = 2 * _matrix_words(matrix, budget) + _matrix_words(points.q, budget) + words(slack.height_bits())
    budget.spend(d**3 * size * (50 + d + size), d * d * 8 * (size + d), "a change of basis")
    matrix_node.require(matrix.det() != 0, "the matrix is singular")
    margin = refute_fact(margin_node, rebase_excess(points.q, matrix, slack, widths))
    proof = count(proof_node, rebased_points(points, matrix, widths, budget), mapper)
    return Rebase(points, proof.count, matrix, slack, margin, proof)


def _cells(node: Node, points: PointSet, mapper: Mapper) -> Cells:
    _, faces = node.fields("rule", "faces")
    integers, widths = points.rebased(node)
    d = points.dimension
    pending = [(part, Box.face(f, d)) for f, part in enumerate(faces.exactly(d, "faces"))]
    trees, rules, longest = [], [], max(d * magnitude(integers), isqrt(sum(widths)))
    while pending:
        part, box = pending.pop()
        if isinstance(part.value, str):
            trees.append(read_tree(part, box, integers, longest))
        elif isinstance(part.value, list):
            part.require(d > 1, "a face in one dimension cannot be halved")
            limit_level(part, box.level + 1, d)
            pending += zip(part.exactly(2, "halves"), box.halves(), strict=True)
        else:
            node.budget.spend(50 * integers.size, 0, "the live points of a box")
            live = points.subset(live_points(integers, widths, box))
            rules.append(
                (box, count(part, PointSet(live.numerators, live.denominators, live.q, box.cone()), mapper))
            )
    counts = [*count_trees(integers, widths, trees, mapper), *(rule.count for _, rule in rules)]
    return Cells(points, max(counts), trees, rules)


_RULES: dict[str, Callable[[Node, PointSet, Mapper], Counting]] = {
    "trivial": _trivial,
    "partition": _partition,
    "program": _program,
    "rebase": _rebase,
    "majorant": check_majorant,
    "cells": _cells,
}
