"""Polynomials on [-1, 1] that are orthonormal for one coordinate of a random unit vector."""

import numpy as np

from sosproof.concentration.whitening import Floats


def recurrence(dimension: int, length: int) -> Floats:
    """β with monic Q[k+1] = x·Q[k] − β[k]·Q[k−1]. A line is treated as a plane."""
    d, k = max(dimension, 2), np.arange(2, length + 1)
    return np.concatenate([[0, 1 / d], k * (k + d - 3) / ((2 * k + d - 2) * (2 * k + d - 4))])[:length]


def values(dimension: int, degree: int, x: Floats) -> Floats:
    """Row k is P_k at x, for k up to `degree`."""
    roots = np.sqrt(recurrence(dimension, degree + 1))
    rows = [0 * x, 1 + 0 * x]
    for k in range(degree):
        rows.append((x * rows[-1] - roots[k] * rows[-2]) / roots[k + 1])
    return np.array(rows[1:])


def coefficients(dimension: int, degree: int) -> Floats:
    """Row k is P_k in powers of x."""
    roots = np.sqrt(recurrence(dimension, degree + 1))
    rows = [np.zeros(degree + 1), np.eye(degree + 1)[0]]
    for k in range(degree):
        rows.append((np.roll(rows[-1], 1) - roots[k] * rows[-2]) / roots[k + 1])
    return np.array(rows[1:])


def quadrature(dimension: int, degree: int) -> tuple[Floats, Floats]:
    """Nodes and weights that integrate polynomials up to `degree` exactly."""
    count = degree // 2 + 1
    nodes = np.linalg.eigvalsh(np.diag(np.sqrt(recurrence(dimension, count)[1:]), -1))
    return nodes, 1 / (values(dimension, count - 1, nodes) ** 2).sum(axis=0)


def best_case(dimension: int, degree: int, edges: Floats) -> float:
    """About the least mean of a majorant of [-edge, edge] under a uniform direction."""
    even = values(dimension, degree // 2 + 1, np.minimum(edges, 1))[::2]
    partly = min(0.5, degree / dimension)  # what a polynomial past half the degree is worth
    weights = np.where(np.arange(len(even)) * 4 > degree, partly, 1)
    return float(np.mean(1 / (weights @ even**2)))
