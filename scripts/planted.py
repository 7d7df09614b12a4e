"""Planted regression and clustering problems for bench_learning.py."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from sosproof import law


def draw(name, n, d, rng):
    return law(name, d).sample(n, int(rng.integers(2**32)), isotropic=True)


def unit(rng, d):
    v = rng.normal(size=d)
    return v / np.linalg.norm(v)


def matched_residuals(count, alpha, order, rng):
    """With a share alpha at 0, they have Gaussian moments up to `order`: Gauss's nodes, and some Gaussian."""
    nodes, weights = hermegauss(order // 2 + 1)
    weights, middle = weights / weights.sum(), len(nodes) // 2
    shares = np.delete(weights, middle) * alpha / weights[middle] / (1 - alpha)
    kinds = rng.choice(len(nodes), count, p=[*shares, 1 - shares.sum()])
    return np.where(
        kinds < len(shares), np.append(np.delete(nodes, middle), 0)[kinds], rng.normal(size=count)
    )


def regression(d, n, alpha, outliers, seed, name="cube", sigma=0.01):
    """x, y and the planted models. The outliers are noise, planes, lever, or matchK."""
    rng, m = np.random.default_rng(seed), round(alpha * n)
    x, y = draw(name, n, d, rng), rng.normal(size=n)
    models = [unit(rng, d) for _ in range(round(1 / alpha) if outliers == "planes" else 1)]
    for j, model in enumerate(models):
        y[j * m : (j + 1) * m] = x[j * m : (j + 1) * m] @ model + sigma * rng.normal(size=m)
    if outliers == "lever":
        decoys = 10 * rng.normal(size=(5, d + 1))[np.arange(n // 5) % 5] + rng.normal(size=(n // 5, d + 1))
        x[-len(decoys) :], y[-len(decoys) :] = decoys[:, :-1], decoys[:, -1]
    if outliers.startswith("match"):
        residuals = matched_residuals(n - m, alpha, int(outliers[5:]), rng)
        x[m:] += np.outer(residuals, unit(rng, d))
        y[m:] = x[m:] @ models[0] + residuals + sigma * rng.normal(size=n - m)
    order = rng.permutation(n)
    return x[order], y[order], models


def rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def mixture(d, n, k, separation, variance, seed, name="cube"):
    """Points and labels, after a random map of condition number 10.

    The separation is thin (a direction each, but for the last), axis (the same on the cube's axes),
    means (8 deviations apart on a line) or frobenius (half of the dimensions each).
    """
    rng = np.random.default_rng(seed)
    x, labels = draw(name, n, d, rng), rng.permutation(np.arange(n) % k)
    axes = np.eye(d) if separation == "axis" else rotation(rng, d)
    for j in range(k):
        if separation == "means":
            x[labels == j] += 8 * j * axes[0]
        elif separation == "frobenius" or j < k - 1:
            thin = rotation(rng, d)[: d // 2] if separation == "frobenius" else axes[j : j + 1]
            x[labels == j] -= (1 - variance**0.5) * x[labels == j] @ thin.T @ thin
    return x @ rotation(rng, d) @ np.diag(np.geomspace(1, 10, d)) @ rotation(rng, d), labels
