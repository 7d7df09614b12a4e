"""The search for the most crowded slab, whose exact count is the lower bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log10

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration.directions import annealed, best_in_plane, normalised, slab_counts
from sosproof.concentration.whitening import (
    Floats,
    Whitened,
    diagonal,
    log2,
    null_directions,
    second_moment,
    unlimited,
)
from sosproof.kernel.points import PointSet

_POPULATION = 32
_ELITE = 8
_SAMPLE = 20_000  # rows that guide a climb; every candidate is then counted on all rows
_SWEPT_ROWS = 300_000  # rows × sweeps in one round


@dataclass(frozen=True)
class Witness:
    direction: list[fmpq]
    inside: int


def counted(points: PointSet, direction: Sequence[fmpq]) -> Witness:
    return Witness(list(direction), int(np.count_nonzero(points.in_slab(direction, unlimited()))))


def as_witness(direction: list[fmpq], models: bool) -> list[fmpq]:
    return [entry / -direction[-1] for entry in direction] if models else direction


class WitnessSearch:
    """An evolving population of directions. With `models`, the last coordinate of a witness is -1."""

    def __init__(self, white: Whitened, rng: np.random.Generator, models: bool = False) -> None:
        self._white, self._rng, self._models = white, rng, models
        rows = white.rows
        self._sample = rows if len(rows) <= _SAMPLE else rows[rng.permutation(len(rows))[:_SAMPLE]]
        self._elite = self._random(_POPULATION)
        self._counts = slab_counts(rows, white.widths, self._elite)
        self.typical = float(np.median(self._counts))
        self._flat = 0  # the best count of a direction that is no model
        self._exact: tuple[int, Witness] | None = None
        self._try_sparse_directions()

    @property
    def count(self) -> int:
        """The best count so far, in floating point. No proof gets below it, even if it is no model's."""
        return max(int(self._counts[0]), self._flat)

    def _random(self, number: int) -> Floats:
        return normalised(self._rng.normal(size=(self._white.points.dimension, number)))

    def offer(self, directions: Floats) -> None:
        """Let these whitened directions compete. Earlier ones win ties, so sparse ones are kept."""
        directions = normalised(directions[:, np.linalg.norm(directions, axis=0) > 1e-12])
        if directions.shape[1] == 0:
            return
        pool = np.hstack([self._elite, directions])
        counts = np.concatenate([self._counts, slab_counts(self._white.rows, self._white.widths, directions)])
        if self._models:
            flat = self._white.widths @ pool**2 < 1e-14 * self._white.widths.max()
            self._flat = int(counts[flat].max(initial=self._flat))
            pool, counts = pool[:, ~flat], counts[~flat]
        kept: list[int] = []
        for k in np.argsort(-counts, kind="stable"):
            if len(kept) < _ELITE and (abs(pool[:, k] @ pool[:, kept]) < 0.98).all():
                kept.append(int(k))
        self._elite, self._counts = pool[:, kept], counts[kept]

    def _try_sparse_directions(self) -> None:
        white, d = self._white, self._white.points.dimension
        axes = white.whitened(diagonal([1] * d))
        self.offer(axes)
        # A shift or a target is among the last two coordinates, so their pairs come first.
        pairs = list(combinations(reversed(range(d)), 2))[: max(2 * d, _SWEPT_ROWS // len(self._sample))]
        swept = [best_in_plane(self._sample, white.widths, axes[:, j], axes[:, k]) for j, k in pairs]
        self.offer(np.array(swept).reshape(-1, d).T)

    def improve(self) -> None:
        """One round: climb from fresh starts and from shaken elite ones, then sweep around the best."""
        white, rng, (n, d) = self._white, self._rng, self._white.rows.shape
        if d == 1 or self._counts[0] == n:
            return
        half = _POPULATION // 2
        width = float(np.sqrt(white.widths @ self._elite[:, 0] ** 2).clip(1e-4, 1))
        shakes = np.exp(rng.uniform(np.log(width / 4), np.log(0.7), half))
        parents = self._elite[:, rng.integers(len(self._counts), size=(2, half)).min(axis=0)]
        chosen = self._sample[rng.integers(len(self._sample), size=(half // 2, d - 1))]
        through_points = np.linalg.svd(chosen)[2][:, -1].T
        self.offer(through_points)
        starts = np.hstack([parents + shakes * self._random(half), through_points, self._random(half // 2)])
        first = np.concatenate([shakes / 2, rng.uniform(0.1, 0.8, half)])
        last = width * min(0.1, 2 / np.sqrt(self.count + 1))
        self.offer(annealed(self._sample, white.widths, normalised(starts), np.geomspace(first, last, 50)))
        self.polish()

    def polish(self) -> None:
        rows, widths = self._white.rows, self._white.widths
        sweeps = min(max(_SWEPT_ROWS // len(rows), 2), 4 * rows.shape[1])
        for k in range(sweeps if rows.shape[1] > 1 else 0):
            start = self._elite[:, k % 2 * self._rng.integers(len(self._counts))]
            self.offer(best_in_plane(rows, widths, start, self._random(1)[:, 0])[:, None])

    def _shortened(self, direction: Floats) -> list[list[fmpq]]:
        """The direction in the points' coordinates, with ever more decimal digits."""
        white, exact = self._white, self._white.original(direction)
        sizes = [log2(white.moment[j, j]) * log10(2) / 2 for j in range(len(exact))]
        weights = [
            log2(abs(x)) * log10(2) + size if x else -np.inf for x, size in zip(exact, sizes, strict=True)
        ]
        lead = len(exact) - 1 if self._models else int(np.argmax(weights))
        pivot = (-exact[lead] if self._models else exact[lead]) or max(map(abs, exact)) / 10**12
        top = max(weights) - log2(abs(pivot)) * log10(2)
        versions = []
        for digits in range(17):
            units = [fmpq(10) ** (int(np.floor(top - size)) - digits) for size in sizes]
            version = [
                (x / pivot / unit + fmpq(1, 2)).floor() * unit for x, unit in zip(exact, units, strict=True)
            ]
            version[lead] = fmpq(-1 if self._models else 1)
            versions.append(version)
        return versions

    def _through_nearest(self) -> list[list[fmpq]]:
        """A direction exactly orthogonal to the nearest points, for a slab too thin for digits."""
        points = self._white.points
        nearest = np.argsort(abs(self._white.rows @ self._elite[:, 0]))
        for number in (min(int(self._counts[0]), 50 * points.dimension), points.dimension - 1):
            nulls = null_directions(second_moment(points.subset(nearest[:number]))) if number else []
            if usable := [null for null in nulls if null[-1] != 0 or not self._models]:
                return [as_witness(usable[0], self._models)]
        return []

    def witness(self) -> Witness:
        """The best direction so far, in as few digits as keep its count, and counted exactly."""
        if self._exact is None or self._exact[0] < self._counts[0]:
            white, versions = self._white, self._shortened(self._elite[:, 0])
            counts = slab_counts(white.rows, white.widths, white.whitened(fmpq_mat(versions)))
            found = [] if self._exact is None else [self._exact[1]]
            for k in np.argsort(-counts, kind="stable")[:4]:
                found.append(counted(white.points, versions[k]))
                if found[-1].inside >= counts[k]:
                    break
            if max(witness.inside for witness in found) < self._counts[0]:
                found += [counted(white.points, direction) for direction in self._through_nearest()]
            self._exact = int(self._counts[0]), max(found, key=lambda witness: witness.inside)
        return self._exact[1]
