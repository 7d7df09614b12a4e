"""Refitting one linear model to the rows near it, and estimating its noise when no tolerance is given."""

import numpy as np
from scipy.special import gammaln

from sosproof.learn.position import Array

DEVIATIONS = 3  # an estimated tolerance, in standard deviations of the noise
_WINDOW = 6
_FLANK = 0.6
_STEPS = 25
_LOOSE = 0.3


def least_squares(x: Array, y: Array, weights: Array | None = None) -> Array:
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
    return np.asarray(np.linalg.lstsq(x * roots[:, None], y * roots)[0])


def trimmed(x: Array, y: Array, model: Array, tolerance: float, needed: int) -> Array:
    """Least squares on the rows within the tolerance, or on the nearest that are needed if those are more."""
    before = None
    for _ in range(8):
        gaps = np.abs(y - x @ model)
        near = gaps <= max(tolerance, np.partition(gaps, needed - 1)[needed - 1])
        if np.array_equal(near, before):  # type: ignore[arg-type]
            break
        model, before = least_squares(x[near], y[near]), near
    return model


def _loose_directions(rows: Array) -> Array:
    """Those in which these whitened rows hardly vary, once the few that do so by chance are set aside."""
    for _ in range(2):
        values, vectors = np.linalg.eigh(rows.T @ rows / max(len(rows), 1))
        loose = vectors.T[values < _LOOSE]
        rows = rows[np.sum((rows @ loose.T) ** 2, axis=1) < 1]
    return np.asarray(loose)


def extended(x: Array, y: Array, model: Array, tolerance: float) -> Array:
    """Slide the model, where its rows hardly pin it down, to take in the most others. `x` is whitened.

    That is what a rare category needs: the model fits well enough without any of its rows.
    """
    for _ in range(x.shape[1]):
        gaps = y - x @ model
        near = np.abs(gaps) <= tolerance
        trials = []
        for direction in _loose_directions(x[near]):
            slopes = x @ direction
            if not (moved := np.abs(slopes) > 1e-6).any():
                continue
            centres, reach = gaps[moved] / slopes[moved], tolerance / np.abs(slopes[moved])
            counts = np.searchsorted(np.sort(centres - reach), centres) - np.searchsorted(
                np.sort(centres + reach), centres
            )
            trials.append(model + centres[counts.argmax()] * direction)
        fitted = [np.sum(np.abs(y - x @ trial) <= tolerance) for trial in trials]
        if max(fitted, default=0) <= near.sum():
            break
        model = trimmed(x, y, trials[np.argmax(fitted)], tolerance, 1)
    return model


def _log_choose(n: int, k: Array | int) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def band(gaps: Array, needed: int, unknowns: int) -> float:
    """The least width that holds the rows needed, and clearly more of them than the next such width does."""
    gaps = np.sort(gaps)
    widths = gaps[needed - 1 :]
    inside = np.arange(needed, len(gaps) + 1) - unknowns  # that many can always be fitted
    flank = np.searchsorted(gaps, 2 * widths, side="right") - unknowns - inside
    excess = inside - flank >= (3 + unknowns**0.5) * np.sqrt(np.abs(inside + flank))
    # Few rows can show no such excess. They count if no model would come so near to them by chance.
    chance = np.clip(widths / max(gaps[4 * len(gaps) // 5], 1e-300), 1e-300, 1)
    expected = _log_choose(len(gaps), unknowns) + _log_choose(len(gaps), inside) + inside * np.log(chance)
    clear = (flank <= _FLANK * inside) & (excess | (expected < -3))
    return float(widths[clear.argmax() if clear.any() else -1])


def deviation(
    x: Array, y: Array, model: Array, width: float, floor: float, refit: bool
) -> tuple[Array, float]:
    """EM for Gaussian noise over an even background, among the rows within a few deviations of the model."""
    sigma, share = max(width / 1.5, floor), 0.5
    for _ in range(_STEPS):
        gaps = (y - x @ model) / sigma
        near = np.abs(gaps) <= _WINDOW
        peak = share * np.exp(-(gaps[near] ** 2) / 2) / np.sqrt(2 * np.pi)
        weights = peak / (peak + (1 - share) / (2 * _WINDOW))
        freedom = max(weights.sum() - x.shape[1], 1)
        factor, share = np.sqrt(weights @ gaps[near] ** 2 / freedom), min(weights.mean(), 0.999)
        model = least_squares(x[near], y[near], weights) if refit else model
        sigma = max(sigma * factor, floor)
        if abs(factor - 1) < 0.003 or sigma == floor:
            break
    return model, sigma
