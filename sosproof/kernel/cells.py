"""Stored trees of boxes: reading them, and counting the live points of their leaves."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sosproof.kernel import limits
from sosproof.kernel.boxes import Batch, Box, walk
from sosproof.kernel.document import Node
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.points import Integers

# Like `map`: one result for each item, in order. Whatever runs it is trusted as the kernel is.
type Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Tree:
    """One bit a box, level by level: 1 if it is halved. Level k is bits starts[k] to starts[k + 1]."""

    root: Box
    packed: bytes
    starts: list[int]

    def bits(self) -> Integers:
        return np.unpackbits(np.frombuffer(self.packed, dtype=np.uint8)).view(bool)


def limit_level(node: Node, level: int, dimension: int) -> None:
    if level > limits.HALVINGS * (dimension - 1):
        raise LimitExceeded(f"{node.path}: past the limit of {limits.HALVINGS} halvings of each axis")


def _box_cost(n: int, d: int, bits: int) -> int:
    """In points of a machine integer, where projections have `bits` bits. Python integers are far slower."""
    size = limits.words(bits)
    return n * (1 if bits < 64 else 200 + 100 * size) + 16 * d * (1 if bits < 31 else 100 * size * size)


def read_tree(node: Node, root: Box, points: Integers, longest: int) -> Tree:
    """`longest` bounds the points and the widths as in `Batch`. It only sets the price."""
    text = node.text()
    try:
        packed = base64.b64decode(text, validate=True)
    except ValueError:
        node.malformed("a tree is written in base64")
    if base64.b64encode(packed).decode() != text:
        node.malformed("a tree is written in canonical base64")
    n, d = points.shape
    node.budget.spend(200_000 + 20 * points.size, 16 * len(packed), "a tree")
    tree = Tree(root, packed, [0])
    bits, boxes = tree.bits(), 1
    while boxes:
        start = tree.starts[-1]
        node.require(start + boxes <= len(bits), "the tree ends before all its boxes are closed")
        level = root.level + len(tree.starts) - 1
        limit_level(node, level, d)
        node.budget.spend_boxes(boxes * _box_cost(n, d, longest.bit_length() + 1 + level // max(d - 1, 1)))
        tree.starts.append(start + boxes)
        boxes = 2 * int(np.count_nonzero(bits[start : start + boxes]))
        node.require(d > 1 or boxes == 0, "a face in one dimension cannot be halved")
    node.budget.spend(100_000 * len(tree.starts), 0, "a tree")
    unused = bits[tree.starts[-1] :]
    node.require(len(unused) < 8 and not unused.any(), "bits are left over after the tree")
    return tree


def live_points(points: Integers, widths: Sequence[int], box: Box) -> Integers:
    return np.asarray(Batch.of(points, widths, box).live()[0, : len(points)])


def count_tree(points: Integers, widths: Sequence[int], tree: Tree) -> int:
    bits, cursors = tree.bits(), list(tree.starts)

    def as_stored(batch: Batch, counts: Integers) -> Integers:
        level = batch.shape.level - tree.root.level
        cursors[level] += len(counts)
        return bits[cursors[level] - len(counts) : cursors[level]]

    return walk(Batch.of(points, widths, tree.root), as_stored)


def count_trees(points: Integers, widths: Sequence[int], trees: Sequence[Tree], mapper: Mapper) -> list[int]:
    largest_first = sorted(trees, key=lambda tree: -len(tree.packed))  # so that workers finish together
    results = mapper(partial(count_tree, points, widths), largest_first)
    return [count for _, count in zip(trees, results, strict=True)]
