"""Moves of the search for a crowded slab, on whitened rows. Directions are the columns of a matrix."""

import numpy as np

from sosproof.concentration.whitening import Floats

_EDGE = 1 + 1e-9  # a point on the slab's edge is in it, though doubles may put it just outside
_PAIRS = 2**20


def normalised(directions: Floats) -> Floats:
    return np.asarray(directions / np.maximum(np.linalg.norm(directions, axis=0), 1e-30))


def slab_counts(rows: Floats, widths: Floats, directions: Floats) -> Floats:
    edges = np.sqrt(widths @ directions**2)[:, None] * _EDGE
    step = max(1, _PAIRS // len(edges))
    chunks = (rows[start : start + step] for start in range(0, len(rows), step))
    counts = [np.count_nonzero(abs(directions.T @ chunk.T) <= edges, axis=1) for chunk in chunks]
    return np.asarray(np.sum(counts, axis=0))


def annealed(rows: Floats, widths: Floats, directions: Floats, blurs: Floats) -> Floats:
    """Climb a count whose edges are blurred. Row k of `blurs` has each direction's blur at step k."""
    rows, widths, u = (array.astype(np.float32) for array in (rows, np.minimum(widths, 1e6), directions))
    for blur in blurs.astype(np.float32):
        projections, edges = u.T @ rows.T, np.sqrt(widths @ u**2) + 1e-12
        pull = abs(projections)
        pull -= edges[:, None]
        pull *= pull
        np.subtract(blur[:, None] ** 2, pull, out=pull)
        np.maximum(pull, 0, out=pull)
        widening = widths[:, None] * u * (pull.sum(axis=1) / edges)
        # Within a blur of the centre a point is near both edges, and their pulls cancel.
        pull *= np.clip(projections / blur[:, None], -1, 1, out=projections)
        slope = widening - (pull @ rows).T
        u = normalised(u + 0.6 * blur * normalised(slope - u * (slope * u).sum(axis=0)))
    return u.astype(float)


def best_in_plane(rows: Floats, widths: Floats, first: Floats, second: Floats) -> Floats:
    """The most crowded direction in the plane of two. Each point is in the slab on one arc of the circle."""
    second = normalised(second - first * (first @ second))
    a, b = rows @ first, rows @ second
    qaa, qab, qbb = widths @ (first * first), widths @ (first * second), widths @ (second * second)
    along, across = a * a - qaa, b * b - qbb
    discriminant = a * a * qbb + b * b * qaa - 2 * a * b * qab + (qab * qab - qaa * qbb)
    partly = discriminant > 0
    if not partly.any():
        return first
    half = np.arctan2(np.sqrt(discriminant[partly]), (along + across)[partly] / 2)
    starts = (np.arctan2(a * b - qab, (along - across) / 2)[partly] + np.pi - half) % (2 * np.pi)
    ends = np.sort((starts + 2 * half) % (2 * np.pi))
    starts.sort()
    closed = np.searchsorted(ends, starts)
    k = int((np.arange(len(starts)) - closed).argmax())
    end = ends[closed[k]] if closed[k] < len(ends) else ends[0] + 2 * np.pi
    angle = (starts[k] + end) / 4
    return np.asarray(np.cos(angle) * first + np.sin(angle) * second)
