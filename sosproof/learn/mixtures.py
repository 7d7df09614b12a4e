"""Gaussian mixtures by EM, which polishes a split and says how much it gains."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from sosproof.learn.position import Array


@dataclass(frozen=True)
class Mixture:
    """Component j has the share `shares[j]`, and (x − means[j])·whiteners[j] is standard normal under it."""

    shares: Array
    means: Array
    whiteners: Array

    def log_densities(self, rows: Array) -> Array:
        """Of each component (a row) times its share, at each point (a column), up to a constant."""
        parts = zip(self.means, self.whiteners, strict=True)
        standard = (whitener.T @ rows.T - (mean @ whitener)[:, None] for mean, whitener in parts)
        distances = np.array([np.einsum("ij,ij->j", z, z) for z in standard])
        volumes = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return np.asarray((np.log(self.shares) + volumes)[:, None] - distances / 2)


@dataclass(frozen=True)
class Fit:
    """`value` estimates the log-likelihood of as many fresh points. `memberships` has a row for each part."""

    mixture: Mixture
    memberships: Array
    value: float

    @property
    def labels(self) -> Array:
        return np.asarray(self.memberships.argmax(axis=0))


def memberships_of(labels: Array, parts: int) -> Array:
    return np.asarray(labels == np.arange(parts)[:, None], dtype=float)


def _shrunk(covariance: Array, size: float) -> Array:
    """Ledoit and Wolf's quadratic-inverse shrinkage. It evens out noise and keeps thin directions."""
    d = len(covariance)
    if (ratio := d / max(size - 1, 1e-9)) >= 0.9:
        return covariance
    values, vectors = np.linalg.eigh(covariance)
    inverses, blur = 1 / values, (ratio**2 / d) ** 0.35
    transform = np.mean(inverses / (inverses - inverses[:, None] - 1j * blur * inverses), axis=1)
    return np.asarray((vectors * values / np.abs(1 - ratio + ratio * transform) ** 2) @ vectors.T)


def _estimate(rows: Array, memberships: Array, floor: Array, shrink: bool) -> Mixture:
    sizes = memberships.sum(axis=1) + 1e-9
    means = memberships @ rows / sizes[:, None]
    seconds = np.array([(rows.T * weights) @ rows for weights in memberships]) / sizes[:, None, None]
    covariances = seconds - means[:, :, None] * means[:, None, :] + floor
    if shrink:
        covariances = np.array(list(map(_shrunk, covariances, sizes, strict=True)))
    return Mixture(
        sizes / sizes.sum(), means, np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
    )


def _optimism(sizes: Array, d: int) -> float:
    """How far a Gaussian's likelihood on its own points exceeds that on fresh ones. Tiny parts pay most."""
    return float(np.sum(np.maximum(sizes, d + 3) * d * (d + 3) / (2 * np.maximum(sizes - d - 2, 0.02))))


def fitted(rows: Array, memberships: Array, floor: Array, steps: int, shrink: bool = False) -> Fit:
    """With no steps the memberships stay as given. `floor` is added to each covariance.

    `shrink` is for whitened rows: it stops a component from fitting the noise in its own points.
    """
    value = -np.inf
    for _ in range(max(steps, 1)):
        mixture = _estimate(rows, memberships, floor, shrink)
        logs = mixture.log_densities(rows)
        peaks = logs.max(axis=0)
        densities = np.exp(logs - peaks)
        totals = densities.sum(axis=0)
        before, value = value, float(np.sum(peaks + np.log(totals)))
        memberships = densities / totals if steps else memberships
        if abs(value - before) < 2e-5 * len(rows):
            break
    return Fit(mixture, memberships, value - _optimism(memberships.sum(axis=1), rows.shape[1]))


def k_means_labels(rows: Array, k: int, rng: np.random.Generator) -> Array:
    """Lloyd's steps from greedy k-means++ centres. Empty clusters are dropped."""
    centres = rows[rng.integers(len(rows), size=1)]
    nearest = cdist(centres, rows, "sqeuclidean")[0] + 1e-300
    for _ in range(k - 1):
        tried = rows[rng.choice(len(rows), 4, p=nearest / nearest.sum())]
        reached = np.minimum(cdist(tried, rows, "sqeuclidean") + 1e-300, nearest)
        best = reached.sum(axis=1).argmin()
        centres, nearest = np.vstack([centres, tried[best]]), reached[best]
    for _ in range(10):
        labels = np.unique(cdist(centres, rows, "sqeuclidean").argmin(axis=0), return_inverse=True)[1]
        memberships = memberships_of(labels, int(labels.max()) + 1)
        centres = memberships @ rows / memberships.sum(axis=1, keepdims=True)
    return labels  # type: ignore[no-any-return]
