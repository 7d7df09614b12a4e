"""Directions with a large moment ratio or a crowded slab. Their exact values are the lower bounds."""

from collections.abc import Callable
from fractions import Fraction
from math import comb

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration.directions import normalised
from sosproof.concentration.whitening import as_exact, as_floats, unlimited
from sosproof.kernel.statements.mass import Mass
from sosproof.kernel.statements.moment_ratio import MomentRatio
from sosproof.runtime.text import decimal_text
from sosproof.sos.conic import Floats
from sosproof.theory.direct import DirectSearch

LONGEST_WITNESS = 100_000
_STARTS = 48
_CACHED_ROWS = 1_000
_ROWS_PER_TERM = 20  # past this, a step is cheaper on the table's moments than on its rows


def flat_supports(dimension: int, dense: fmpq | None) -> list[int]:
    """Numbers of equal entries to try. A direction with k of them has ‖v‖₄⁴ = ‖v‖⁴/k."""
    least = 1 if dense is None else int((1 / dense).ceil())
    return sorted({min(least + more, dimension) for more in range(4)} | {dimension})


def best_flat(statement: MomentRatio) -> list[fmpq] | None:
    projection = statement.projection
    supports = flat_supports(min(projection.variables, LONGEST_WITNESS), projection.dense)
    dense = ([fmpq(1)] * k for k in supports if projection.dense is None or projection.dense * k >= 1)
    return max(dense, key=lambda v: (statement.ratio_at(v, unlimited()) or (0,))[0], default=None)


class _Directions:
    """Unit vectors in a search's whitened coordinates, as columns."""

    def __init__(self, search: DirectSearch) -> None:
        self._search, self._dense = search, search.projection.dense
        self._matrix = None if self._dense is None else as_floats(search.matrix)

    def covered(self, directions: Floats) -> Floats:
        """Each moved toward the flat direction of its signs, just far enough to be dense."""
        if self._dense is None or self._matrix is None:
            return normalised(directions)
        v = normalised(self._matrix @ directions)
        flat, low, high = np.where(v < 0, -1, 1) / np.sqrt(len(v)), np.zeros(v.shape[1]), np.ones(v.shape[1])
        for _ in range(20):
            middle = (low + high) / 2
            enough = np.sum(normalised(v + middle * (flat - v)) ** 4, axis=0) < float(self._dense) * (
                1 - 1e-5
            )
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        return normalised(np.linalg.solve(self._matrix, v + high * (flat - v)))

    def exact(self, direction: Floats, score: Callable[[Floats], Floats]) -> list[fmpq]:
        """In the source's coordinates, with as few digits as keep the score."""
        matrix, rank = self._search.matrix, self._search.rank
        padded = np.concatenate([direction, np.zeros(matrix.nrows() - rank)])
        v, wanted = (matrix * as_exact(padded[:, None])).entries(), score(direction[:, None])[0]
        largest = max(v, key=abs)
        for digits in (2, 4, 6, 9, 16, 32):
            texts = (decimal_text(entry / abs(largest), digits) for entry in v)
            short = [fmpq(*Fraction(text).as_integer_ratio()) for text in texts]
            back = as_floats(matrix.solve(fmpq_mat(len(v), 1, short)) * abs(largest))[:rank]
            if self._is_dense(short) and score(normalised(back))[0] >= wanted * (1 - 1e-7):
                return short
        return v if self._is_dense(v) else [fmpq(-1 if entry < 0 else 1) for entry in v]

    def _is_dense(self, v: list[fmpq]) -> bool:
        return self._dense is None or bool(sum(a**4 for a in v) <= self._dense * sum(a * a for a in v) ** 2)


def heaviest_direction(search: DirectSearch, order: int, rng: np.random.Generator) -> list[fmpq]:
    """E y^order is convex, so stepping to its gradient never lowers it."""
    rows, directions = search.rows, _Directions(search)
    starts = [rng.normal(size=(search.rank, _STARTS)), np.eye(search.rank)[:, :_STARTS]]
    if rows is not None:
        starts.append(rows[np.argsort(-np.sum(rows**2, axis=1))[:_STARTS]].T)
    if rows is not None and len(rows) < _ROWS_PER_TERM * comb(search.rank + order - 1, order):
        covariance, chunks = rows.T @ rows / len(rows), np.array_split(rows, len(rows) // _CACHED_ROWS + 1)

        def gradient(u: Floats) -> Floats:
            total = np.zeros_like(u)
            for chunk in chunks:
                y = chunk @ u
                squares = y * y
                for _ in range(order // 2 - 1):
                    y *= squares
                total += chunk.T @ y
            return total / len(rows)

        def variance(u: Floats) -> Floats:
            return np.asarray(np.sum(u * (covariance @ u), axis=0))
    else:
        forms = {
            power: (np.array(form.monoms(), dtype=float)[:, : search.rank], np.array(form.coeffs(), float))
            for power, form in search.forms({2, order}).items()
            if power in (2, order)
        }

        def slope(power: int, u: Floats) -> Floats:
            exponents, coefficients = forms[power]
            u = np.where(np.abs(u) < 1e-30, 1e-30, u)
            terms = np.exp(exponents @ np.log(np.abs(u))) * (1 - 2 * (exponents @ (u < 0) % 2))
            return np.asarray((exponents.T * coefficients) @ terms / (power * u))

        def gradient(u: Floats) -> Floats:
            return slope(order, u)

        def variance(u: Floats) -> Floats:
            return np.asarray(np.sum(u * slope(2, u), axis=0))

    def ratio(u: Floats) -> Floats:
        return np.asarray(np.sum(u * gradient(u), axis=0) / np.maximum(variance(u), 1e-30) ** (order // 2))

    u = directions.covered(np.hstack(starts))
    for keep, turns in ((24, 8), (8, 30), (1, 100)):
        for _ in range(turns):
            pull = normalised(gradient(u))
            # Near-Gaussian forms are almost flat on the sphere, so plain steps would crawl.
            trials = [u, *(directions.covered(u + stride * (pull - u)) for stride in (1, 6))]
            scores = np.array([ratio(trial) for trial in trials])
            u = np.array(trials)[scores.argmax(axis=0), :, np.arange(u.shape[1])].T
        u = u[:, np.argsort(-scores.max(axis=0))[:keep]]
    return directions.exact(u[:, 0], ratio)


def crowded_direction(search: DirectSearch, rows: Floats, slab: Mass, rng: np.random.Generator) -> list[fmpq]:
    directions, covariance = _Directions(search), rows.T @ rows / len(rows)
    sample = rows[rng.permutation(len(rows))[:10_000]]

    def share(u: Floats) -> Floats:
        z = sample @ u / np.sqrt(np.maximum(np.sum(u * (covariance @ u), axis=0), 1e-30))
        return np.asarray(np.mean(np.abs(z - float(slab.shift)) <= float(slab.delta), axis=0))

    u = directions.covered(rng.normal(size=(search.rank, 8 * _STARTS)))
    for blur in np.geomspace(0.5, 0.005, 40):
        elite = u[:, np.argsort(-share(u), kind="stable")[:8]]
        moves = blur * rng.normal(size=(search.rank, 2 * _STARTS)) / np.sqrt(search.rank)
        u = np.hstack([elite, directions.covered(np.tile(elite, _STARTS // 4) + moves)])
    return directions.exact(u[:, share(u).argmax()], share)
