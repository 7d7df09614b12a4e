"""Growing the trees of the cells rule, with the kernel's own walk."""

import base64
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np

from sosproof.kernel.boxes import Batch, Box, walk
from sosproof.kernel.points import Integers
from sosproof.runtime.encoding import Json


@dataclass(frozen=True)
class Order:
    """Halve boxes until none has more than `budget` live points, or give up at a limit."""

    points: Integers
    widths: Sequence[int]
    budget: int
    deepest: int
    most_boxes: int
    give_up_at: float  # by `time.time()`, the one clock that a cluster shares


@dataclass(frozen=True)
class Grown:
    """`packed` is None if the tree was abandoned. `centre` had `crowd` points in its own slab."""

    packed: bytes | None
    boxes: int
    worst: int
    crowd: int
    centre: list[int]


class _Abandoned(Exception):
    pass


class _Gardener:
    def __init__(self, order: Order, root: Box) -> None:
        self.order, self.root = order, root
        self.levels: list[list[Integers]] = []
        self.boxes, self.crowd, self.centre = 0, 0, list(root.centre)

    def _look_at_centre(self, batch: Batch, k: int) -> None:
        centre = batch.centres[:, k].tolist()
        width = isqrt(sum(w * c * c for w, c in zip(self.order.widths, centre, strict=True)))
        crowd = batch.certain + int(np.count_nonzero(abs(batch.projections[k]) <= width))
        if crowd > self.crowd:
            self.crowd, self.centre = crowd, centre

    def decide(self, batch: Batch, counts: Integers) -> Integers:
        order, level = self.order, batch.shape.level
        self.boxes += len(counts)
        if self.boxes > order.most_boxes or time.time() > order.give_up_at:
            raise _Abandoned
        fullest = int(counts.argmax())
        if counts[fullest] > self.crowd:
            self._look_at_centre(batch, fullest)
        # No tree gets below the count at a centre, so such a count raises the budget.
        halve = (counts > max(order.budget, self.crowd)) & (level < order.deepest)
        if level - self.root.level == len(self.levels):
            self.levels.append([])
        self.levels[level - self.root.level].append(halve)
        return np.asarray(halve)


def grow(order: Order, root: Box) -> Grown:
    gardener = _Gardener(order, root)
    try:
        worst = walk(Batch.of(order.points, order.widths, root), gardener.decide)
    except _Abandoned:
        return Grown(None, gardener.boxes, len(order.points), gardener.crowd, gardener.centre)
    bits = np.concatenate([part for level in gardener.levels for part in level])
    return Grown(np.packbits(bits).tobytes(), gardener.boxes, worst, gardener.crowd, gardener.centre)


def cells_rule(trees: Mapping[Box, bytes], dimension: int) -> Json:
    """The rule from trees whose roots tile every face."""

    def part(box: Box) -> object:
        return base64.b64encode(trees[box]).decode() if box in trees else [part(h) for h in box.halves()]

    return {"rule": "cells", "faces": [part(Box.face(f, dimension)) for f in range(dimension)]}
