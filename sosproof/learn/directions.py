"""Sources of directions whose hyperplanes hold many points, and the polish that sharpens them."""

from collections.abc import Sequence
from math import comb
from time import monotonic

import numpy as np

from sosproof.learn.position import Array, unit_rows
from sosproof.learn.score import Score, sphere_of
from sosproof.sos.pseudo import gaussian_rows

_ADMM_STEPS = 20
_ROUNDINGS = 24
_FIXINGS = 3
_STARTS = 64
_ASCENT_STEPS = 25
_SAMPLES = 1_024
_SCORED_POINTS = 1_500
_LOCAL_STEPS = 10
_WIDE, _NARROW = 0.7, 0.2


def side(dimension: int, degree: int) -> int:
    """Of the relaxation's moment matrix, whatever the number of points."""
    return comb(dimension + degree // 2 - 1, degree // 2)


def best_distinct(directions: Array, scores: Array, count: int) -> Array:
    kept: list[Array] = []
    for direction in directions[np.argsort(-scores, kind="stable")]:
        if len(kept) < count and all(abs(direction @ other) < 0.95 for other in kept):
            kept.append(direction)
    return np.array(kept)


def pseudo_maximisers(
    gram: Array, units: Array, half: int, rng: np.random.Generator, deadline: float
) -> Array:
    """Round a pseudo-distribution on the sphere that makes a form large. A penalty keeps it spread.

    As in Algorithm 6.2, reweight by a random point and draw from the Gaussian. Then fix the draw, in the
    manner of Algorithm 5.2: reweight by it, and take the leading eigenvector of Ẽ vvᵀ.
    """
    sphere = sphere_of(units.shape[1], half)
    scaled: Array = (gram / max(np.linalg.eigvalsh(gram)[-1], 1e-12)).astype(np.float32)
    iterates = enumerate(sphere.maximise(scaled, step=4.0, penalty=1.0), 1)
    state = next(state for turn, state in iterates if turn == _ADMM_STEPS or monotonic() > deadline)
    spreads = sphere.reweighted_covariances(state, units[rng.integers(len(units), size=_ROUNDINGS)])
    directions = unit_rows(np.concatenate([gaussian_rows(spread, 1, rng) for spread in spreads]))
    for _ in range(_FIXINGS):
        directions = np.linalg.eigh(sphere.reweighted_covariances(state, directions))[1][:, :, -1]
    return directions


class Relaxation:
    """Maximises Ẽ F. Each call first takes the peaks that the last one found out of F."""

    def __init__(self, score: Score) -> None:
        self._score, self._gram = score, score.gram()

    def __call__(self, count: int, rng: np.random.Generator, deadline: float) -> Array:
        units, half = self._score.units, self._score.degree // 2
        sphere = sphere_of(units.shape[1], half)
        directions = pseudo_maximisers(self._gram, units, half, rng, deadline)
        features = sphere.features(directions)
        best = best_distinct(directions, np.sum(features * (self._gram @ features), axis=0), count)
        for peak in sphere.features(best[:3]).T:
            self._gram -= max(peak @ self._gram @ peak, 0) * np.outer(peak, peak)
        return best


def ascent(score: Score, count: int, rng: np.random.Generator) -> Array:
    """Gradient steps on F from random starts."""
    directions = unit_rows(rng.normal(size=(_STARTS, score.units.shape[1])))
    for stride in np.geomspace(0.6, 0.08, _ASCENT_STEPS):
        directions = unit_rows(directions + stride * unit_rows(score.gradient(directions)))
    return best_distinct(directions, score(directions), count)


def _nearness(units: Array, directions: Array, width: float) -> Array:
    """A weight for each direction and point: 1 on the hyperplane, falling off past `width` deviations."""
    weights = directions.astype(units.dtype) @ units.T
    weights *= weights
    weights *= units.shape[1] / float(width) ** 2
    weights += 1
    return np.asarray(np.reciprocal(weights, out=weights))


def ransac(units: Array, count: int, rng: np.random.Generator) -> Array:
    """Hyperplanes through random points, refitted if promising, and ranked by how many points are near."""
    dimension = units.shape[1]
    systems = units[rng.integers(len(units), size=(_SAMPLES, dimension))].astype(float)
    systems[:, -1] = rng.normal(size=dimension)
    systems += 1e-9 * rng.normal(size=(dimension, dimension))  # a point may be drawn twice
    directions = unit_rows(np.linalg.solve(systems, np.eye(dimension)[-1]))
    scored = units[rng.permutation(len(units))[:_SCORED_POINTS]]
    best = np.argsort(-_nearness(scored, directions, _NARROW).mean(axis=1))[:_STARTS]
    directions = _inverse_iteration(scored, directions[best], [_NARROW] * _LOCAL_STEPS)
    return best_distinct(directions, _nearness(units, directions, _NARROW / 2).mean(axis=1), count)


def _inverse_iteration(units: Array, directions: Array, widths: Sequence[float]) -> Array:
    """Toward the thinnest direction of the points near each hyperplane, one step for each width."""
    columns, ridge = np.ascontiguousarray(units.T), 1e-6 * np.eye(units.shape[1])
    for width in widths:
        weights = np.square(_nearness(units, directions, width))
        spreads = np.array([(columns * row) @ units for row in weights], dtype=float)
        spreads /= np.trace(spreads, axis1=1, axis2=2)[:, None, None]
        directions = unit_rows(np.linalg.solve(spreads + ridge, directions[:, :, None])[:, :, 0])
    return directions


def polished(units: Array, directions: Array, steps: int) -> Array:
    """Each direction twice: from a wide and a narrow band, held for half the steps and then shrunk."""
    plans = (
        [start] * (steps // 2) + list(np.geomspace(start, 0.03, steps // 2)) for start in (_WIDE, _NARROW)
    )
    return np.concatenate([_inverse_iteration(units, directions, widths) for widths in plans])
