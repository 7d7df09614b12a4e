"""Clustering by thin directions: Algorithm 6.2 splits a set in two, and Algorithm 7.4 recurses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sosproof.kernel.errors import InputError
from sosproof.learn import directions
from sosproof.learn.mixtures import Fit, Mixture, fitted, k_means_labels, memberships_of
from sosproof.learn.position import Array, unit_rows, whitening
from sosproof.learn.score import sphere_of
from sosproof.learn.search import Search, Settings, sampled

_KEEP = 3
_POLISH_STEPS = 14
_TRIAL_STEPS = 8
_FINAL_STEPS = 200
_GUESSED_WIDTHS = (0.02, 0.06, 0.2, 0.6)
_RIDGE = 1e-9
_CLEARLY = 1e-3  # log-likelihood for each row
_UNCHANGED = 0.03
_RESTARTS = 4


@dataclass(frozen=True)
class Split:
    """`source` found `direction`, along which `size` rows were cut in two. `gain` is in log-likelihood."""

    direction: Array
    source: str
    size: int
    gain: float


@dataclass(frozen=True)
class Clustering:
    """`source` is "splits", or "k-means" if that did better. `mixture` is of (x − centre)·matrix."""

    labels: Array
    source: str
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
    members: Array
    side: Array
    gain: float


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
        self._rows, self._floor, self._views, self._settings = rows, floor, _views(axes), settings
        self._rng = np.random.default_rng(seed)
        self._cuts: list[_Cut] = []

    def _proposals(self, rows: Array, parts: int) -> Iterator[tuple[str, Array, Array]]:
        """A source, a direction, and which rows it puts on one side."""
        centred, settings, rng = rows - rows.mean(axis=0), self._settings, self._rng
        matrix = whitening(centred)
        white, d = centred @ matrix, matrix.shape[1]
        # A constant coordinate lets a thin component lie off the centre. Eq 93 has none.
        lifted = white if settings.method == "program" else np.column_stack([white, np.ones(len(rows))])
        widths = [width**2 * np.eye(lifted.shape[1]) for width in _GUESSED_WIDTHS]
        count = max(int(0.9 * len(rows) / parts), 1)
        search = Search(lifted, settings, rng, count, widths)
        for source, normals in search.round(_KEEP, _POLISH_STEPS):
            for normal in directions.best_distinct(unit_rows(normals), np.zeros(len(normals)), 2 * _KEEP):
                yield source, matrix @ normal[:d], _thinnest_slab(lifted @ normal)
        if d > 1 and {"relaxation", "program"} & set(settings.sources(d + 1)) and not settings.expired:
            for direction in _flattest(white, rng, settings.deadline):
                yield "relaxation", matrix @ direction, _widest_gap(white @ direction)

    def _plain_proposals(self, rows: Array) -> Iterator[tuple[str, Array, Array]]:
        centred = rows - rows.mean(axis=0)
        for back in self._views:
            direction = back @ np.linalg.eigh(back.T @ (centred.T @ centred) @ back)[1][:, -1]
            yield "principal axis", direction, _widest_gap(rows @ direction)

    def fit(self, rows: Array, labels: Array, steps: int, shrink: bool = False) -> Fit:
        """EM from these labels. If it would leave a part empty, the labels stay."""
        memberships = memberships_of(labels, parts := labels.max() + 1)
        fit = fitted(rows, memberships, self._floor, steps * self._settings.polish, shrink)
        return fit if len(np.unique(fit.labels)) == parts else fitted(rows, memberships, self._floor, 0)

    def _cut(self, members: Array, parts: int) -> _Cut:
        """The split of these rows that gains the most likelihood. `parts` is how many they may hold."""
        rows = self._rows[members]
        proposals = [proposal for proposal in self._proposals(rows, parts) if np.ptp(proposal[2].astype(int))]
        if self._settings.method == "auto" or not proposals:
            proposals += self._plain_proposals(rows)
        whole, cuts = self.fit(rows, np.zeros(len(rows), int), 0).value, []
        for source, direction, side in proposals:
            fit = self.fit(rows, side.astype(int), _TRIAL_STEPS)
            cuts.append(_Cut(source, direction, members, members[fit.labels == 1], fit.value - whole))
        # A later source has to do clearly better to take the credit.
        margin = {source: k for k, source in enumerate(dict.fromkeys(cut.source for cut in cuts))}
        return max(cuts, key=lambda cut: cut.gain - _CLEARLY * len(rows) * margin[cut.source])

    def _known_cut(self, members: Array, parts: int) -> _Cut:
        """A cluster that has hardly changed is not searched again."""
        for cut in self._cuts:
            changed = len(np.setxor1d(cut.members, members, assume_unique=True))
            if changed <= _UNCHANGED * len(members) and 0 < np.isin(members, cut.side).mean() < 1:
                return cut
        self._cuts.append(self._cut(members, parts))
        return self._cuts[-1]

    def divide(self, k: int) -> tuple[Fit, list[_Cut]]:
        """Split the cluster that gains the most, refit them all, and go on until there are k."""
        fit, cuts = self.fit(self._rows, np.zeros(len(self._rows), int), 0), []
        for parts in range(1, k):
            labels = fit.labels
            groups = (np.flatnonzero(labels == j) for j in range(parts))
            varied = [group for group in groups if np.ptp(self._rows[group], axis=0).any()]
            if not varied:
                raise InputError(f"k is {k}, but only {parts} of the points differ by more than rounding")
            options = ((self._known_cut(group, k - parts + 1), group) for group in varied)
            cut, members = max(options, key=lambda option: option[0].gain)
            labels[np.intersect1d(cut.side, members)] = parts
            fit = self.fit(self._rows, labels, _FINAL_STEPS)
            cuts.append(cut)
        return fit, cuts

    def k_means(self, k: int) -> Fit:
        """A rival to the splits, which may cut through one of many round clusters."""
        starts = (k_means_labels(self._rows @ back, k, self._rng) for back in self._views * _RESTARTS)
        best = max(
            (self.fit(self._rows, labels, _TRIAL_STEPS) for labels in starts), key=lambda fit: fit.value
        )
        return self.fit(self._rows, best.labels, _FINAL_STEPS)


def _views(axes: Array) -> list[Array]:
    """Maps from whitened rows back to the table's own units, up to a factor, and to standard units."""
    sizes = np.abs(axes).max(axis=1)
    sizes[sizes == 0] = sizes.max()
    inverse = np.linalg.pinv(axes / sizes[:, None])
    return [inverse * (sizes.min() / sizes), unit_rows(inverse.T).T]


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
    splitter = _Splitter(rows, floor, matrix, settings, seed)
    (fit, cuts), source = splitter.divide(k), "splits"
    if k > 2 and settings.method == "auto" and settings.polish and not settings.expired:
        rival = splitter.k_means(k)
        if len(rival.memberships) == k and rival.value > fit.value + _CLEARLY * len(rows):
            fit, cuts, source = rival, [], "k-means"
    fit = splitter.fit(rows, fit.labels, _FINAL_STEPS, shrink=True)
    normals = [matrix @ cut.direction for cut in cuts]
    splits = [
        Split(unit_rows(v / np.abs(v).max()), cut.source, len(cut.members), cut.gain)
        for v, cut in zip(normals, cuts, strict=True)
    ]
    labels = fit.labels if rows is whole else fit.mixture.log_densities(whole).argmax(axis=0)
    return Clustering(labels, source, splits, fit.mixture, centre, matrix, settings.expired)
