"""Pseudo-distributions on the unit sphere as moment matrices, and ADMM to maximise a form over them.

The basis b holds the monomials of one degree t, scaled so that ‖b‖ = ‖v‖^t. So Ẽ bbᵀ has trace 1, and the
greatest eigenvalue of any Gram matrix of a form bounds that form on the sphere.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import linalg

from sosproof.sos.conic import Floats, Indices
from sosproof.sos.dense import DenseBlock
from sosproof.sos.monomials import monomials, multinomial

_RELAXATION = 1.6


def monomial_values(points: Floats, degree: int) -> Floats:
    """A row for each of `monomials(d, [degree])`, and a column for each point."""
    columns = np.ascontiguousarray(points.T)
    table, starts = np.ones((1, len(points)), dtype=points.dtype), [0] * len(columns)
    for _ in range(degree):
        parts = [column * table[start:] for column, start in zip(columns, starts, strict=True)]
        table, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])]).tolist()
    return table


def root_multinomials(dimension: int, degree: int) -> Floats:
    return np.sqrt([float(multinomial(monomial)) for monomial in monomials(dimension, [degree])])


@dataclass(frozen=True)
class Iterate:
    """`weights` and `vectors` factor a moment matrix that is near feasible. `dual` is near a Gram matrix."""

    weights: Floats
    vectors: Floats
    dual: Floats

    @property
    def matrix(self) -> Floats:
        return (self.vectors * self.weights) @ self.vectors.T  # type: ignore[no-any-return]


def _leading_shares(matrix: Floats, guess: int) -> tuple[Floats, Floats]:
    """The nonzero eigenpairs of the nearest matrix that is positive semidefinite with trace 1."""
    side = len(matrix)
    while True:
        wanted = (side - guess, side - 1) if 5 * guess < side else None
        values, vectors = linalg.eigh(
            matrix, subset_by_index=wanted, driver="evr" if wanted else "evd", check_finite=False
        )
        level = np.max((np.cumsum(values[::-1]) - 1) / np.arange(1, len(values) + 1, dtype=values.dtype))
        if wanted is None or values[0] <= level:
            kept = values > level
            return values[kept] - level, vectors[:, kept]
        guess *= 4


class Sphere:
    """Forms of degree 2·`half` in `dimension` variables."""

    def __init__(self, dimension: int, half: int) -> None:
        self.dimension, self.half = dimension, half
        self.scales = root_multinomials(dimension, half)
        floats: Any = self.scales.tolist()
        self.block = DenseBlock(monomials(dimension, [half]), floats)

    def features(self, points: Floats) -> Floats:
        """b at each point, as a column."""
        return monomial_values(points, self.half) * self.scales[:, None].astype(points.dtype)

    def moments(self, matrix: Floats) -> Floats:
        """The functional on `block.products` whose moment matrix is nearest."""
        return self.block.coefficients(matrix) / self.block.norms

    def symmetrised(self, matrix: Floats) -> Floats:
        """The nearest moment matrix. It is also the shortest Gram matrix of the same form."""
        return self.block.adjoint(self.moments(matrix))

    def maximise(self, gram: Floats, step: float, penalty: float = 0.0) -> Iterator[Iterate]:
        """Iterates, without end, for the greatest ⟨gram, M⟩ − penalty·‖M‖²/2. A penalty keeps M spread."""
        cone, scaled_dual, rank = np.zeros_like(gram), np.zeros_like(gram), len(gram)
        while True:
            pulled = (gram + step * (cone - scaled_dual)) / (step + penalty)
            flat = self.symmetrised(pulled).astype(gram.dtype, copy=False)
            mixed = _RELAXATION * flat + (1 - _RELAXATION) * cone + scaled_dual
            weights, vectors = _leading_shares(mixed, rank + 4 + rank // 4)
            cone, rank = (vectors * weights) @ vectors.T, len(weights)
            scaled_dual = mixed - cone
            yield Iterate(weights, vectors, step * scaled_dual)

    @cached_property
    def _raising(self) -> tuple[Indices, Floats]:
        """Where monomial m of degree t − 1 times v_j stands in b, and its coefficient in ⟨1,v⟩^(t−1)·v_j."""
        variables = range(self.dimension)
        places = {m: k for k, m in enumerate(combinations_with_replacement(variables, self.half))}
        lower = combinations_with_replacement(variables, self.half - 1)
        raised = np.array([[places[tuple(sorted((*m, j)))] for j in variables] for m in lower])
        return raised, root_multinomials(self.dimension, self.half - 1)[:, None] ** 2 / self.scales[raised]

    def lifted(self, gram: Floats) -> Floats:
        """A Gram matrix of ‖v‖² times the form that `gram` gives on the basis of one degree less."""
        raised, _ = self._raising
        factors = root_multinomials(self.dimension, self.half - 1)[:, None] / self.scales[raised]
        result = np.zeros((len(self.scales), len(self.scales)))
        for places, factor in zip(raised.T, factors.T, strict=True):
            result[np.ix_(places, places)] += gram * np.outer(factor, factor)
        return result

    def reweighted_covariances(self, state: Iterate, directions: Floats) -> Floats:
        """For each row g, Ẽ[⟨g,v⟩^(2t−2)·vvᵀ], not normalised."""
        raised, coefficients = self._raising
        factor = (state.vectors * np.sqrt(state.weights))[raised] * coefficients[:, :, None]
        roots = np.tensordot(monomial_values(directions, self.half - 1), factor, (0, 0))
        return np.asarray(roots @ roots.transpose(0, 2, 1))
