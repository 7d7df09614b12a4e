"""Boxes of directions on the faces of a cube, and the vectorised walk that counts their live points."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isqrt

import numpy as np

from sosproof.kernel.points import Integers, magnitude, narrowed

_BATCH_BYTES = 2**20  # enough to hide Python, few enough to stay in cache


@dataclass(frozen=True)
class Box:
    """The directions v with v[axis] = 1 and |centre[axis]·v[j] − centre[j]| ≤ half[j]."""

    axis: int
    level: int
    centre: tuple[int, ...]
    half: tuple[int, ...]

    @staticmethod
    def face(axis: int, dimension: int) -> Box:
        on_axis = [int(j == axis) for j in range(dimension)]
        return Box(axis, 0, tuple(on_axis), tuple(1 - entry for entry in on_axis))

    def next_cut(self) -> tuple[int, int]:
        """The factor on the centre and half-widths before the next halving, and the axis that it cuts."""
        turn = self.level % (len(self.centre) - 1)
        return 2 if turn == 0 else 1, turn + (turn >= self.axis)

    def halves(self) -> list[Box]:
        factor, cut = self.next_cut()
        half = tuple(1 if j == cut else factor * h for j, h in enumerate(self.half))
        centres = [
            tuple(factor * c + side * (j == cut) for j, c in enumerate(self.centre)) for side in (-1, 1)
        ]
        return [Box(self.axis, self.level + 1, centre, half) for centre in centres]

    def cone(self) -> tuple[tuple[tuple[int, ...], str], ...]:
        axes, scale = range(len(self.centre)), self.centre[self.axis]
        facts = [(tuple(int(k == self.axis) for k in axes), ">")]
        for j in axes:
            for side in (-1, 1) if j != self.axis else ():
                entries = {self.axis: side * self.centre[j] + self.half[j], j: -side * scale}
                facts.append((tuple(entries.get(k, 0) for k in axes), ">="))
        return tuple(facts)


def _isqrt(values: Integers) -> Integers:
    """Newton's method from above, which stops at the floor of the root."""
    roots = np.full_like(values, isqrt(int(values.max())) + 1)
    while True:
        better = np.minimum(roots, (roots + values // np.maximum(roots, 1)) >> 1)
        if (better == roots).all():
            return roots
        roots = better


@dataclass(frozen=True)
class Batch:
    """Boxes of one shape, with the points that may still be live in some of them.

    Leaving out other points changes no count: a point that is dead in a box is dead in its halves, and one
    that is in the slab throughout a box is live in all of them.
    """

    shape: Box  # any box of this face and level
    widths: Sequence[int]
    centres: Integers  # axes × boxes
    columns: Integers  # axes × points
    projections: Integers  # boxes × points: ⟨x, centre⟩
    spread: Integers  # Σ half[j]·|x[j]| for each point
    certain: int  # points left out because they are always live
    longest: int  # at least Σ|x[j]| for each point, and at least √Σ widths

    @staticmethod
    def of(points: Integers, widths: Sequence[int], box: Box) -> Batch:
        coordinates = narrowed(points, points.shape[1] * magnitude(points))
        longest = max(magnitude(abs(coordinates).sum(axis=1)), isqrt(sum(widths)) + 1)
        reach = longest * box.centre[box.axis]
        columns = np.ascontiguousarray(narrowed(coordinates, reach).T)
        centre, half = (np.array(vector, dtype=columns.dtype) for vector in (box.centre, box.half))
        projections, spread = np.einsum("j,ji->i", centre, columns), np.einsum("j,ji->i", half, abs(columns))
        centres = narrowed(centre[:, None], 2 * reach**2)
        return Batch(box, widths, centres, columns, projections[None, :], spread, 0, longest)

    def _squared_widths(self, sign: int) -> Integers:
        """The square of each box's greatest (sign 1) or least (sign -1) slab width."""
        half = np.array(self.shape.half, dtype=self.centres.dtype)[:, None]
        corner = np.maximum(abs(self.centres) + sign * half, 0)
        return np.asarray(np.array(self.widths, dtype=corner.dtype) @ (corner * corner))

    def live(self) -> Integers:
        """A mask, boxes × points, whose rows are padded with False to whole 64-bit words."""
        boxes, points = self.projections.shape
        mask = np.zeros((boxes, -(-points // 8) * 8), dtype=bool)
        gaps = abs(self.projections)
        gaps -= self.spread
        widths = _isqrt(self._squared_widths(1)).astype(gaps.dtype)
        np.less_equal(gaps, widths[:, None], out=mask[:, :points])
        return mask

    def counts(self, live: Integers) -> Integers:
        per_word = np.bitwise_count(live.view(np.uint64))
        return np.asarray(self.certain + np.einsum("ij->i", per_word, dtype=np.int64))

    def select(self, boxes: Integers) -> Batch:
        return replace(self, centres=self.centres[:, boxes], projections=self.projections[boxes])

    def without_settled_points(self, live: Integers) -> Batch:
        points = self.projections.shape[1]
        somewhere = np.bitwise_or.reduce(live.view(np.uint64), axis=0).view(bool)[:points]
        least = isqrt(int(self._squared_widths(-1).min()))
        everywhere = np.zeros(points, dtype=bool)
        if 8 * np.count_nonzero(self.spread < least) > points:  # otherwise too few can be, to be worth a look
            everywhere = abs(self.projections).max(axis=0) + self.spread <= least
        kept = np.flatnonzero(somewhere & ~everywhere)
        if 8 * len(kept) > 7 * points:  # not worth the copy
            return self
        return replace(
            self,
            columns=self.columns.take(kept, axis=1),
            projections=self.projections.take(kept, axis=1),
            spread=self.spread[kept],
            certain=self.certain + int(np.count_nonzero(everywhere)),
        )

    def halved(self) -> Batch:
        """Both halves of every box, the lower one first."""
        factor, cut = self.shape.next_cut()
        shape = self.shape.halves()[0]
        # |centre[j]| + half[j] ≤ scale, so |projection| + spread and each width are at most `reach`.
        reach = self.longest * shape.centre[shape.axis]
        columns, spread = narrowed(self.columns, reach), narrowed(self.spread, reach)
        parents = narrowed(self.projections, reach)
        if factor > 1:
            parents = parents * factor
        projections = np.empty((2 * len(parents), parents.shape[1]), dtype=parents.dtype)
        np.subtract(parents, columns[cut], out=projections[0::2])
        np.add(parents, columns[cut], out=projections[1::2])
        centres = np.repeat(narrowed(self.centres, 2 * reach**2) * factor, 2, axis=1)
        centres[cut, 0::2] -= 1
        centres[cut, 1::2] += 1
        spread = factor * spread - abs(columns[cut])
        return Batch(shape, self.widths, centres, columns, projections, spread, self.certain, self.longest)


type Decide = Callable[[Batch, Integers], Integers]


def walk(root: Batch, decide: Decide) -> int:
    """The most live points in a leaf, where `decide(batch, counts)` says which boxes to halve.

    The boxes of each level reach `decide` from left to right.
    """
    np.empty(2**25 - 2**16, np.uint8)  # once glibc has freed a block this large, it reuses smaller ones
    worst = 0
    stack = [iter([root])]
    while stack:
        batch = next(stack[-1], None)
        if batch is None:
            stack.pop()
            continue
        live = batch.live()
        counts = batch.counts(live)
        halve = decide(batch, counts)
        worst = max(worst, int(counts[~halve].max(initial=0)))
        stack.append(_children(batch, live, np.flatnonzero(halve)))
    return worst


def _children(batch: Batch, live: Integers, parents: Integers) -> Iterator[Batch]:
    size = len(parents) * (batch.projections.shape[1] + 8) * batch.projections.itemsize
    pieces = min(len(parents), size // _BATCH_BYTES + 1)
    for k in range(pieces):
        chosen = parents[k * len(parents) // pieces : (k + 1) * len(parents) // pieces]
        piece = batch.select(chosen)
        yield (piece.without_settled_points(live[chosen]) if 2 * size > _BATCH_BYTES else piece).halved()
