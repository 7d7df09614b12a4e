"""Independent answers about slabs, in plain fractions and trigonometry."""

from fractions import Fraction
from pathlib import Path

import numpy as np

IRIS = Path(__file__).parent.parent / "certificates" / "iris.csv"


def points(n, d, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (n, d)).round(2)


def exact_rows(rows):
    return [[Fraction(str(cell)) for cell in row] for row in np.asarray(rows).tolist()]


def slab_count(rows, direction, delta, center="mean", shift=0):
    """The rows within `delta` standard deviations along `direction`."""
    z = [sum(x * v for x, v in zip(row, direction, strict=True)) for row in exact_rows(rows)]
    middle = 0 if center == "origin" else sum(z) / len(z)
    variance = sum((value - middle) ** 2 for value in z) / len(z)
    middle = -shift if center == "any" else middle
    return sum((value - middle) ** 2 <= Fraction(delta) ** 2 * variance for value in z)


def planar_optimum(rows, delta, slack=0.0):
    """The fullest slab about the mean, by a sweep over the angles at which a point enters or leaves."""
    centred = rows - rows.mean(axis=0)
    white = centred @ np.linalg.inv(np.linalg.cholesky(centred.T @ centred / len(rows))).T
    lengths, angles = np.hypot(*white.T), np.arctan2(white[:, 1], white[:, 0])
    turns = np.arccos(np.minimum(delta / np.maximum(lengths, 1e-300), 1))
    ends = np.sort(np.concatenate([angles + turns, angles - turns]) % np.pi)
    tried = np.concatenate([ends, (ends + np.append(ends[1:], ends[0] + np.pi)) / 2])
    return int((abs(white @ [np.cos(tried), np.sin(tried)]) <= delta + slack).sum(axis=0).max())
