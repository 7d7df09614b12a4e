"""Point sets, the subject of every counting rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.polynomial import (
    Fact,
    Poly,
    common_denominator,
    linear_form,
    quadratic_form,
    squared_norm,
)
from sosproof.kernel.refutation import System

type Integers = NDArray[Any]  # Python integers, or a NumPy integer type whose range was bounded first

_CHUNK = 1 << 16  # rows at a time, which bounds the memory of intermediate Python integers


def magnitude(values: Integers) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def narrowed(values: Integers, bound: int) -> Integers:
    """`values` in the fastest type that holds every integer up to `bound` in size."""
    for bits, kind in ((15, np.int16), (31, np.int32), (63, np.int64)):
        if bound < 2**bits:
            return values.astype(kind, copy=False)
    return values.astype(object, copy=False)


def _product(rows: Integers, matrix: Integers) -> Integers:
    if len(matrix) < 16:  # too few products to repay the conversion to FLINT
        return np.asarray(rows.astype(object) @ matrix)
    entries = (fmpz_mat(rows.tolist()) * fmpz_mat(matrix.tolist())).entries()
    return np.array(list(map(int, entries)), dtype=object).reshape(len(rows), -1)


@dataclass(frozen=True)
class PointSet:
    """Points `numerators[i] / denominators`. Point i is in the slab of v if ⟨x_i,v⟩² ≤ vᵀQv."""

    numerators: Integers
    denominators: tuple[int, ...]
    q: fmpq_mat
    cone: tuple[tuple[tuple[int, ...], str], ...] = ()  # linear facts about v: coefficients, relation

    @property
    def size(self) -> int:
        return len(self.numerators)

    @property
    def dimension(self) -> int:
        return len(self.denominators)

    @cached_property
    def largest(self) -> int:
        return magnitude(self.numerators)

    def point(self, i: int) -> list[fmpq]:
        return [fmpq(int(x), q) for x, q in zip(self.numerators[i], self.denominators, strict=True)]

    def subset(self, chosen: Integers) -> PointSet:
        return replace(self, numerators=self.numerators[chosen])

    def _integer_map(self, rows: Sequence[Sequence[fmpq]], budget: Budget) -> tuple[Integers, int]:
        """An integer matrix M and a number m with rows · x_i = numerators[i] · M / m."""
        entries = [a / q for row in rows for a, q in zip(row, self.denominators, strict=True)]
        common = common_denominator(entries, budget)
        matrix = np.array([int((a * common).p) for a in entries], dtype=object).reshape(len(rows), -1).T
        own, other = words(self.largest.bit_length()), words(max(magnitude(matrix), common).bit_length())
        work = self.size * matrix.size * (60 + 10 * (own + other) * other)
        budget.spend(work, self.size * len(rows) * 8 * (own + other), "projecting the points")
        return matrix, common

    def rounded_image(self, matrix: fmpq_mat, budget: Budget) -> Integers:
        """The points ⌊A x_i + 1/2⌋."""
        mapping, common = self._integer_map(matrix.tolist(), budget)
        image = np.empty(self.numerators.shape, dtype=object)
        for start in range(0, self.size, _CHUNK):
            rows = slice(start, start + _CHUNK)
            image[rows] = (_product(self.numerators[rows], 2 * mapping) + common) // (2 * common)
        return narrowed(image, magnitude(image))

    def in_slab(self, direction: Sequence[fmpq], budget: Budget) -> Integers:
        """Which points lie in the slab of `direction`, as a mask."""
        mapping, common = self._integer_map([direction], budget)
        v = fmpq_mat(self.dimension, 1, list(direction))
        width = (v.transpose() * self.q * v)[0, 0] * common**2
        projections = self.numerators.astype(object) @ mapping[:, 0]
        return np.asarray(projections * projections <= int(width.floor()), dtype=bool)

    def rebased(self, node: Node) -> tuple[Integers, list[int]]:
        """The points as integers and the diagonal of Q, for the rules that need them so."""
        points, d = self.numerators, self.dimension
        if lcm(*self.denominators) != 1:
            denominators = np.array(self.denominators, dtype=object)
            node.require(not (points % denominators).any(), "needs integer points: rebase first")
            points = points // denominators
        diagonal = [self.q[j, j] for j in range(d)]
        node.require(
            all(self.q[i, j] == 0 for i in range(d) for j in range(i))
            and all(entry >= 0 and entry.q == 1 for entry in diagonal),
            "needs a diagonal Q of nonnegative integers: rebase first",
        )
        return points, [int(entry.p) for entry in diagonal]

    def program(self, bound: fmpq, context: Any) -> System:
        """The system, in variables v then w, that a slab with more than `bound` points would solve."""
        variables: Sequence[Poly] = context.gens()
        v, w = variables[: self.dimension], variables[self.dimension :]
        width = quadratic_form(self.q, v)
        facts = [Fact(chosen * chosen - chosen, "=") for chosen in w]
        facts += [Fact(w[i] * (width - linear_form(self.point(i), v) ** 2), ">=") for i in range(self.size)]
        facts += [Fact(squared_norm(v), ">"), Fact(sum(w, context.constant(-bound)), ">")]
        facts += [Fact(linear_form(coefficients, v), relation) for coefficients, relation in self.cone]
        return System(context, tuple(facts))
