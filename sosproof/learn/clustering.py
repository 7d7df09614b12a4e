"""Clustering by thin directions: Algorithm 6.2 splits a set in two, and Algorithm 7.4 recurses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sosproof.kernel.errors import InputError
from sosproof.learn import directions
from sosproof.learn.mixtures import Fit, Mixture, fitted, memberships_of
from sosproof.learn.position import Array, unit_rows, whitening
from sosproof.learn.score import sphere_of
from sosproof.learn.search import Search, Settings, sampled

_KEEP = 3
_POLISH_STEPS = 14
_TRIAL_STEPS = 8
_FINAL_STEPS = 200
_GUESSED_WIDTHS = (0.02, 0.06, 0.2, 0.6)
_RIDGE = 1e-9


@dataclass(frozen=True)
class Split:
    """`source` found `direction`, along which `size` rows were cut in two. `gain` is in log-likelihood."""

    direction: Array
    source: str
    size: int
    gain: float


@dataclass(frozen=True)
class Clustering:
    """An estimate. `mixture` is of (x − centre)·matrix."""

    labels: Array
    splits: list[Split]
    mixture: Mixture
    centre: Array
    matrix: Array
    cut_short: bool

    def log_densities(self, rows: Array) -> Array:
        return self.mixture.log_densities((rows - self.centre) @ self.matrix).T


@dataclass(frozen=True)
class _Cut:
    source: str
    direction: Array
    fit: Fit


def _widest_gap(values: Array) -> Array:
    """The cut of a line that leaves the least variance within the two sides."""
    order = np.argsort(values)
    sums, sizes = np.cumsum(values[order] - values.mean())[:-1], np.arange(1, len(values))
    side = np.zeros(len(values), bool)
    side[order[: 1 + np.argmax(sums**2 / (sizes * (len(values) - sizes)))]] = True
    return side


def _thinnest_slab(values: Array) -> Array:
    """The threshold that Algorithm 7.4 guesses: the slab that best fits a narrow and a wide Gaussian."""
    squares, n = np.sort(values**2), len(values)
    inner, sizes = np.cumsum(squares)[:-1] + 1e-12 * squares.sum(), np.arange(1, n)
    outer = np.maximum(squares.sum() - inner, 1e-300)
    costs = sizes * np.log(inner / sizes**3.0) + (n - sizes) * np.log(outer / (n - sizes) ** 3.0)
    first = n // 10
    return np.asarray(values**2 <= squares[first + np.argmin(costs[first : n - 1 - n // 5])])


def _flattest(rows: Array, rng: np.random.Generator, deadline: float) -> Array:
    """Directions that minimise Ẽ mean ⟨x,v⟩⁴ for whitened rows, as those between separated means do."""
    sphere = sphere_of(rows.shape[1], 2)
    features = sphere.features(rows)
    gram = sphere.symmetrised(3 * np.eye(len(features)) - features @ features.T / len(rows))
    found = directions.pseudo_maximisers(gram, unit_rows(rows), 2, rng, deadline)
    return directions.best_distinct(found, -np.mean(np.square(np.square(found @ rows.T)), axis=1), _KEEP)


class _Splitter:
    def __init__(self, rows: Array, floor: Array, axes: Array, settings: Settings, seed: int) -> None:
        """`axes` takes a direction for the whitened `rows` to the table's own units."""
        self._rows, self._floor, self._axes, self._settings = rows, floor, axes, settings
        self._rng = np.random.default_rng(seed)

    def _proposals(self, rows: Array, parts: int) -> Iterator[tuple[str, Array, Array]]:
        """A source, a direction, and which rows it puts on one side."""
        centred, settings, rng = rows - rows.mean(axis=0), self._settings, self._rng
        matrix = whitening(centred)
        white, d = centred @ matrix, matrix.shape[1]
        # A constant coordinate lets a thin component lie off the centre.
        widths = [np.diag([width**2] * d + [0]) for width in _GUESSED_WIDTHS]
        count = max(int(0.9 * len(rows) / parts), 1)
        search = Search(np.column_stack([white, np.ones(len(rows))]), settings, rng, count, widths)
        for source, normals in search.round(_KEEP, _POLISH_STEPS):
            for normal in directions.best_distinct(unit_rows(normals), np.zeros(len(normals)), 2 * _KEEP):
                yield source, matrix @ normal[:-1], _thinnest_slab(white @ normal[:-1] + normal[-1])
        if d > 1 and "relaxation" in settings.sources(d + 1) and not settings.expired:
            for direction in _flattest(white, rng, settings.deadline):
                yield "relaxation", matrix @ direction, _widest_gap(white @ direction)

    def _plain_proposals(self, rows: Array) -> Iterator[tuple[str, Array, Array]]:
        for direction in _principal_axes(rows - rows.mean(axis=0), self._axes):
            yield "principal axis", direction, _widest_gap(rows @ direction)

    def fit(self, rows: Array, labels: Array, steps: int, shrink: bool = False) -> Fit:
        """EM from these labels. If it would leave a part empty, the labels stay."""
        memberships = memberships_of(labels, parts := labels.max() + 1)
        fit = fitted(rows, memberships, self._floor, steps * self._settings.polish, shrink)
        return fit if len(np.unique(fit.labels)) == parts else fitted(rows, memberships, self._floor, 0)

    def best_cut(self, members: Array, parts: int) -> tuple[float, _Cut] | None:
        """The split of these rows that gains the most likelihood. `parts` is how many they may hold."""
        rows = self._rows[members]
        if not np.ptp(rows, axis=0).any():
            return None
        proposals = [proposal for proposal in self._proposals(rows, parts) if np.ptp(proposal[2].astype(int))]
        if self._settings.method == "auto" or not proposals:
            proposals += self._plain_proposals(rows)
        cuts = [_Cut(name, v, self.fit(rows, side.astype(int), _TRIAL_STEPS)) for name, v, side in proposals]
        # A later source has to do clearly better to take the credit.
        margin = {source: k for k, source in enumerate(dict.fromkeys(cut.source for cut in cuts))}
        best = max(cuts, key=lambda cut: cut.fit.value - 1e-3 * len(rows) * margin[cut.source])
        return best.fit.value - self.fit(rows, np.zeros(len(rows), int), 0).value, best


def _principal_axes(centred: Array, axes: Array) -> Iterator[Array]:
    """The widest direction in the table's own units, and in standard units: what k-means would cut across."""
    inverse = np.linalg.pinv(axes / np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-300))
    own = inverse / np.linalg.norm(axes, axis=1).clip(1e-300)
    for back in (own / np.abs(own).max(), unit_rows(inverse.T).T):
        yield back @ np.linalg.eigh(back.T @ (centred.T @ centred) @ back)[1][:, -1]


def _resolution(column: Array) -> Any:
    """The variance of rounding to the column's grid. Without it, rows that share a value look thin."""
    steps = np.diff(np.unique(column))
    return steps.min() ** 2 / 12 if len(steps) else 0.0


def cluster_rows(table: Array, k: int, settings: Settings, seed: int) -> Clustering:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k}")
    if k > len(np.unique(table[:, 0])) and k > (distinct := len(np.unique(table, axis=0))):
        raise InputError(
            f"k is {k}, above the number of different points: there are {distinct} (n_samples={len(table)})"
        )
    sizes = np.abs(table).max(axis=0).clip(1e-300)
    centre = (table / sizes).mean(axis=0) * sizes
    matrix = whitening(table - centre)
    if matrix.shape[1] == 0:
        raise InputError("too few points: there is only 1 sample, or all are the same")
    whole = (table - centre) @ matrix
    rows = sampled(whole, np.random.default_rng(seed))
    unitless = matrix * sizes[:, None]
    floor = unitless.T * [_resolution(c) for c in (table / sizes).T] @ unitless + _RIDGE * np.eye(
        rows.shape[1]
    )
    splitter, splits = _Splitter(rows, floor, matrix, settings, seed), []
    fit = splitter.fit(rows, np.zeros(len(rows), int), 0)
    for parts in range(1, k):
        groups = [np.flatnonzero(fit.labels == j) for j in range(parts)]
        options = [(found, j) for j, g in enumerate(groups) if (found := splitter.best_cut(g, k - parts + 1))]
        if not options:
            raise InputError(f"k is {k}, but only {parts} of the points differ by more than rounding")
        (gain, cut), j = max(options, key=lambda option: option[0][0])
        labels = fit.labels
        labels[groups[j][cut.fit.labels == 1]] = parts
        fit = splitter.fit(rows, labels, _FINAL_STEPS)
        splits.append(Split(unit_rows(matrix @ cut.direction), cut.source, len(groups[j]), gain))
    fit = splitter.fit(rows, fit.labels, _FINAL_STEPS, shrink=True)
    labels = fit.labels if rows is whole else fit.mixture.log_densities(whole).argmax(axis=0)
    return Clustering(labels, splits, fit.mixture, centre, matrix, settings.expired)
