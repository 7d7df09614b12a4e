"""List-decodable regression (§8): find a model that fits many rows, set those aside, and look again."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from sosproof.kernel.errors import InputError
from sosproof.learn import noise
from sosproof.learn.position import Array, whitening
from sosproof.learn.search import Search, Settings

ACCEPTED_SHARE = 0.8  # of α·n: a sample may hold fewer inliers than α says, and noise hides some
_PROGRAM_SHARE = 0.95  # the paper's program weakens quickly as its count falls
_KEEP = 6
_POLISH_STEPS = 30
_ROUNDS = 24
_PATIENCE = 3
_MAJORITY = 0.6
_GUESSED_WIDTHS = (0.01, 0.03, 0.1, 0.3, 1.0)


@dataclass(frozen=True)
class Model:
    """An estimate. `fitted` counts the rows within the tolerance, and `source` says what found it."""

    coefficients: Array
    intercept: float
    fitted: int
    source: str

    def predict(self, x: Array) -> Array:
        return np.asarray(x @ self.coefficients + self.intercept)


def measured_model(slopes: Array, offset: float, source: str, x: Array, y: Array, tolerance: float) -> Model:
    return Model(slopes, float(offset), int(np.sum(np.abs(y - x @ slopes - offset) <= tolerance)), source)


@dataclass(frozen=True)
class ModelList:
    models: list[Model]
    tolerance: float
    cut_short: bool

    def labels(self, x: Array, y: Array) -> Array:
        """For each row the nearest model, or −1 if none is within the tolerance."""
        gaps = [np.abs(y - model.predict(x)) for model in self.models]
        return np.asarray(
            np.argmin([np.full(len(y), np.nextafter(self.tolerance, np.inf)), *gaps], axis=0) - 1
        )


def check_alpha(alpha: float, rows: int, unknowns: int) -> None:
    if not 0 < alpha <= 1:
        raise InputError(f"alpha is the share of inliers, so it must be above 0 and at most 1, not {alpha:g}")
    if alpha * rows <= unknowns:
        raise InputError(
            f"too few points: a share {alpha:g} of {rows} sample{'s' * (rows != 1)} must be more than the "
            f"{unknowns} unknowns of a model, since that many rows can always be fitted"
        )


class _Decoder:
    """Works on whitened columns `x`, with any intercept among them, and a target of unit size."""

    def __init__(
        self, x: Array, y: Array, alpha: float, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._x, self._y, self._settings, self._rng = x, y, settings, rng
        self._inliers = max(int(alpha * len(y) + 1e-9), x.shape[1] + 1)
        self._needed = max(ceil(ACCEPTED_SHARE * alpha * len(y)), x.shape[1] + 1)

    def _search(self, left: Array, tolerance: float | None) -> Search:
        last = np.diag(np.eye(self._x.shape[1] + 1)[-1])
        widths = [
            last * min(width, 1e6) ** 2 for width in (_GUESSED_WIDTHS if tolerance is None else [tolerance])
        ]
        rows = np.column_stack([self._x[left], self._y[left]])
        return Search(
            rows, self._settings, self._rng, min(ceil(_PROGRAM_SHARE * self._inliers), len(rows)), widths
        )

    def _round(self, search: Search) -> Iterator[list[tuple[str, Array]]]:
        for source, normals in search.round(_KEEP, _POLISH_STEPS):
            sloped = (v for v in normals if abs(v[-1]) > 1e-12 * np.abs(v).max())
            yield [(source, -v[:-1] / v[-1]) for v in sloped]

    def _plain(self, left: Array) -> tuple[str, Array]:
        return "least squares", noise.least_squares(self._x[left], self._y[left])

    def _gaps(self, model: Array) -> Array:
        return np.asarray(np.abs(self._y - self._x @ model))

    def _band(self, candidate: tuple[str, Array]) -> float:
        return noise.band(self._gaps(candidate[1]), self._needed, self._x.shape[1])

    def tightest(self, floor: float) -> tuple[tuple[str, Array], float]:
        """The model with the least noise, and a tolerance for it.

        A wide band about any model holds most rows. So one that holds a minority ends the search at once.
        """
        everything, polish = np.ones(len(self._y), bool), self._settings.polish
        search = self._search(everything, None)

        def measured(candidate: tuple[str, Array]) -> tuple[tuple[str, Array], float]:
            model, sigma = noise.deviation(
                self._x, self._y, candidate[1], self._band(candidate), floor, polish
            )
            return (candidate[0], model), noise.DEVIATIONS * sigma

        best, plain = (first := measured(self._plain(everything))), first[1]
        hard = self._inliers < _MAJORITY * len(self._y) and len(self._y) > 20 * self._x.shape[1]
        for _ in range(_ROUNDS // 2 if polish and hard else 1):
            for candidates in filter(None, self._round(search)):
                found = measured(min(candidates, key=self._band))
                best = found if found[1] < 0.9 * best[1] else best
                share = np.mean(self._gaps(best[0][1]) <= best[1])
                if share < _MAJORITY or best[1] < max(0.05 * plain, 4 * floor):
                    return best
        return best

    def _accept(
        self, candidates: list[tuple[str, Array]], left: Array, tolerance: float
    ) -> list[tuple[str, Array]]:
        """Those that fit enough of the rows left, the best first. Their rows are taken out of `left`."""
        x, y, accepted = self._x[left], self._y[left], []
        reach = [
            np.partition(np.abs(y - x @ model), self._needed - 1)[self._needed - 1] for _, model in candidates
        ]
        for k in np.argsort(reach):
            source, model = candidates[k]
            if left.sum() < self._needed or (k != np.argmin(reach) and reach[k] > 4 * tolerance):
                break
            model = noise.trimmed(self._x[left], self._y[left], model, tolerance, self._needed)
            model = noise.extended(self._x[left], self._y[left], model, tolerance)
            if np.sum(left & (near := self._gaps(model) <= tolerance)) >= self._needed:
                accepted.append((source, model))
                left &= ~near
        return accepted

    def decode(self, tolerance: float, known: list[tuple[str, Array]]) -> list[tuple[str, Array]]:
        """It stops when the rows run out, or after as many barren rounds as any model has taken."""
        left = np.ones(len(self._y), bool)
        models, patience = self._accept(known, left, tolerance), _PATIENCE
        while left.sum() >= self._needed:
            search, found = self._search(left, tolerance), list[tuple[str, Array]]()
            for turn in range(1, 1 + (patience if models else _ROUNDS)):
                batches = (self._accept(batch, left, tolerance) for batch in self._round(search))
                found = next(filter(None, batches), [])
                if found := found or self._accept([self._plain(left)] * (turn == 1), left, tolerance):
                    patience = max(patience, turn)
                    break
            if not found:
                break
            models += found
        return models

    def unpolished(self, tolerance: float | None) -> list[tuple[str, Array]]:
        """Raw candidates rarely fit within a tolerance, so none is asked to. The tightest come first."""
        search = self._search(np.ones(len(self._y), bool), tolerance)
        candidates = [candidate for batch in self._round(search) for candidate in batch]
        candidates.sort(key=lambda candidate: np.sort(self._gaps(candidate[1]))[self._needed - 1])
        return candidates[: ceil(2 * len(self._y) / self._inliers)]


def list_decode(
    x: Array, y: Array, alpha: float, tolerance: float | None, intercept: bool, settings: Settings, seed: int
) -> ModelList:
    """At most 1/(0.8·α) models, each fitting 0.8·α·n rows that no earlier one fits."""
    check_alpha(alpha, len(y), x.shape[1] + intercept)
    centre, level = (np.median(x, axis=0), float(np.median(y))) if intercept else (np.zeros(x.shape[1]), 0.0)
    design = np.column_stack([x - centre, np.ones((len(y), int(intercept)))])
    matrix, size = whitening(design), float(np.median(np.abs(y - level)) or np.abs(y - level).max() or 1)
    decoder = _Decoder(design @ matrix, (y - level) / size, alpha, settings, np.random.default_rng(seed))

    known = []
    if tolerance is None:
        best, width = decoder.tightest(1e-9 + 1e-14 * abs(level) / size)
        known, tolerance = [best], float(f"{width * size:.2g}")
    if settings.polish:
        found = decoder.decode(tolerance / size, known)
    else:
        found = decoder.unpolished(None if known else tolerance / size)

    models = []
    for source, whitened in found or known:
        full = matrix @ whitened * size
        slopes = full[: x.shape[1]]
        offset = float(full[-1] + level - centre @ slopes) if intercept else 0.0
        models.append(measured_model(slopes, offset, source, x, y, tolerance))
    return ModelList(sorted(models, key=lambda model: -model.fitted), tolerance, settings.expired)
