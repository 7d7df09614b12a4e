"""Radial isotropic position: a linear map, then unit length, so that no point has more say than another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

_PASSES = 12
_NEIGHBOURS = 1_000
_CROWDED = 2.5
_REMOTE = 7


def unit_rows(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30))


def whitening(rows: Array) -> Array:
    """A matrix W with a column for each dimension that the rows span, so that rows·W has second moment I."""
    largest = np.abs(rows).max(axis=0)
    sizes = np.where(largest > 0, largest, 1)
    _, values, vectors = np.linalg.svd(np.linalg.qr(rows / sizes, mode="r"), full_matrices=False)
    kept = values > 1e-12 * values[0]
    return np.asarray(vectors[kept].T / values[kept] * np.sqrt(len(rows)) / sizes[:, None])


@dataclass(frozen=True)
class Position:
    """`units` are the rows times `matrix`, at unit length. Their direction v is matrix·v for the rows."""

    units: Array
    matrix: Array

    @property
    def dimension(self) -> int:
        return int(self.units.shape[1])


def radial_position(rows: Array) -> Position:
    matrix = whitening(rows)
    for _ in range(_PASSES):
        units = unit_rows(rows @ matrix)
        values, vectors = np.linalg.eigh(units.T @ units * (units.shape[1] / len(units)))
        if values[0] > 0.99 or values[0] < 1e-9:
            break
        matrix = matrix @ (vectors / np.sqrt(values))
    return Position(unit_rows(rows @ matrix).astype(np.float32), matrix)


def crowded(position: Position, rng: np.random.Generator) -> Array:
    """Which points lie in a tight bunch. Any hyperplane through a bunch looks full, so it is a decoy."""
    units = position.units
    others = rng.permutation(len(units))[:_NEIGHBOURS]
    closeness = units @ units[others].T
    closeness[others, np.arange(len(others))] = 0
    for _ in range(3):
        closeness *= closeness
    density = closeness.mean(axis=1)
    return np.asarray(density > _CROWDED * np.median(density))


def remote(rows: Array) -> Array:
    """Which rows are many median deviations out. A large group of them would flatten all the others."""
    gaps = np.abs(rows - np.median(rows, axis=0))
    scales = np.median(gaps, axis=0)
    return np.asarray((gaps > _REMOTE * scales)[:, scales > 1e-9].any(axis=1))
