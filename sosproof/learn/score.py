"""The polynomial F(v) = mean K(⟨u,v⟩), which is large when many unit points u lie near the hyperplane of v.

K is the reproducing kernel at 0 for one coordinate of a uniform unit vector. It takes negative values, so F
is a score and no bound.
"""

from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from sosproof.learn.position import Array
from sosproof.sos.orthogonal import orthogonal_polynomials
from sosproof.sos.sphere import Sphere

sphere_of = lru_cache(maxsize=12)(Sphere)

_CHUNK = 4_096


@cache
def _kernel(dimension: int, degree: int) -> list[float]:
    """The coefficients of K − 1 on 1, s², s⁴, ..."""
    moments = [
        fmpq(0 if k % 2 else prod(range(1, k, 2)), prod(range(dimension, dimension + k, 2)))
        for k in range(2 * degree + 1)
    ]
    kernel: Any = sum(p * (p(0) / norm) for p, norm in orthogonal_polynomials(moments) if norm > 0) - 1
    return [float(kernel[k]) for k in range(0, degree + 1, 2)]


def _horner(coefficients: list[float], squares: Array) -> Array:
    total = np.full_like(squares, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total *= squares
        total += coefficient
    return total


class Score:
    """F less its mean on the sphere, which is then 0. Directions are unit rows."""

    def __init__(self, units: Array, degree: int) -> None:
        self.units, self.degree = units, degree
        self._coefficients = _kernel(units.shape[1], degree)

    def __call__(self, directions: Array) -> Array:
        projections = directions.astype(self.units.dtype) @ self.units.T
        return np.asarray(_horner(self._coefficients, projections * projections).mean(axis=1))

    def gradient(self, directions: Array) -> Array:
        """Along the sphere."""
        projections = directions.astype(self.units.dtype) @ self.units.T
        slopes = _horner([2 * k * c for k, c in enumerate(self._coefficients)][1:], projections * projections)
        slopes *= projections
        full = slopes @ self.units / len(self.units)
        return np.asarray(full - directions * np.sum(full * directions, axis=1, keepdims=True))

    def gram(self) -> Array:
        """The shortest Gram matrix of the score as a form, on the basis of `Sphere`."""
        gram = np.array([self._coefficients[:1]])
        for half, coefficient in enumerate(self._coefficients[1:], 1):
            sphere = sphere_of(self.units.shape[1], half)
            gram = sphere.lifted(gram)
            for start in range(0, len(self.units), _CHUNK):
                features = sphere.features(self.units[start : start + _CHUNK])
                gram += features @ features.T * (coefficient / len(self.units))
        return sphere.symmetrised(gram)
