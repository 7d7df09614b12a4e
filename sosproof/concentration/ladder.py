"""Cell proofs of ever lower bounds, each rung costing a chosen multiple of the one before."""

import time
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log
from statistics import NormalDist

import numpy as np

from sosproof.concentration.frame import Frame, choose_frame, sparsest_rotation
from sosproof.concentration.trees import Order, cells_rule, grow
from sosproof.concentration.whitening import Whitened
from sosproof.concentration.witness import WitnessSearch
from sosproof.kernel import limits
from sosproof.kernel.boxes import Box
from sosproof.kernel.counting import Cells
from sosproof.runtime.encoding import Json
from sosproof.runtime.executor import Executor

_NORMAL = NormalDist()
_RESOLUTIONS = (2**4, 2**7, 2**10, 2**14, 2**20)  # coarse frames fit narrower, faster integers
_TASKS = 48
_TASK_PAIRS = 4 * 10**7  # boxes × points that are worth a task of their own
_MOST_BOXES = 4 * 10**8  # a 70 MB proof


@dataclass(frozen=True)
class Rung:
    bound: int
    boxes: int
    seconds: float


class Ladder:
    """The boxes needed grow as a power of 1 / (how much a box may widen the slab). Rungs fit that power."""

    def __init__(self, white: Whitened, witnesses: WitnessSearch, rng: np.random.Generator) -> None:
        self._white, self._witnesses = white, witnesses
        self._n, self._d = white.rows.shape
        self._rotation = sparsest_rotation(white, rng)
        self._frames: dict[int, Frame] = {}
        self._coarsest = 0  # the least resolution that has not been seen to block a rung
        self._sizes = {Box.face(f, self._d): 1.0 for f in range(self._d)}
        self._power = max(self._d - 1.0, 1.0)
        self._too_low = -1  # a budget whose tree was abandoned
        self.last = Rung(self._n, 1, 0.0)
        self.proof: Json = {"rule": "trivial"}

    def start_from(self, earlier: Cells, seconds: float) -> None:
        """Go on from a checked proof, whose trees took `seconds` to walk."""
        if not earlier.rules:
            self._sizes = {tree.root: float(tree.starts[-1]) for tree in earlier.trees}
            self.last = Rung(earlier.count, int(sum(self._sizes.values())), seconds)

    def _reach(self, count: float) -> float:
        """The half-width of a slab that holds `count` Gaussian points."""
        return _NORMAL.inv_cdf((1 + min(count / self._n, 0.999)) / 2)

    def _room(self, count: float) -> float:
        typical = min(self._witnesses.typical, 0.9 * self._witnesses.count)
        return max(self._reach(count) - self._reach(typical), 1e-9)

    def forecast(self, growth: float) -> int:
        """The bound that `growth` times the last rung's boxes should reach."""
        room = self._room(self.last.bound)
        reach = self._reach(self.last.bound) - room + room * growth ** (-1 / self._power)
        return max(ceil(self._n * (2 * _NORMAL.cdf(reach) - 1)), self._witnesses.count)

    def growth_to(self, budget: int) -> float:
        return float(np.exp(min(self._power * log(self._room(self.last.bound) / self._room(budget)), 200)))

    @property
    def _most_boxes(self) -> int:
        return min(_MOST_BOXES, int(0.9 * limits.BOX_POINTS / (self._n + 16 * self._d)))

    def next_budget(self, growth: float, goal: int, most_growth: float) -> int | None:
        """The budget for about `growth` times the boxes, if one is left that needs at most `most_growth`."""
        most_growth = min(most_growth, self._most_boxes / self.last.boxes)
        budget = max(self.forecast(min(growth, most_growth)), goal)
        if budget <= self._too_low:
            budget = (self._too_low + self.last.bound + 1) // 2
        budget = min(budget, self.last.bound - 1)
        if budget <= self._too_low or budget < self._witnesses.count or self.growth_to(budget) > most_growth:
            return None
        return budget

    def _resolution(self, budget: int) -> int:
        count = self._witnesses.count
        wanted = max(40 * count / (budget - count + 0.5), self._coarsest, *self._frames, 0)
        return next((r for r in _RESOLUTIONS if r >= wanted), _RESOLUTIONS[-1])

    def _tasks(self, growth: float) -> list[Box]:
        """Roots that tile the faces, with the most work first and none with too much of it."""
        sizes = {box: size * growth for box, size in self._sizes.items()}
        largest = max(sum(sizes.values()) / _TASKS, _TASK_PAIRS / self._n, 1000)
        for _ in range(3 if self._d > 1 else 0):
            for box in [box for box, size in sizes.items() if size > largest]:
                sizes |= dict.fromkeys(box.halves(), sizes.pop(box) / 2)
        return sorted(sizes, key=lambda box: -sizes[box])

    def climb(self, budget: int, seconds: float, executor: Executor) -> bool:
        """Try to prove `budget` within `seconds`, and say whether the bound fell."""
        give_up_at, resolution = time.time() + seconds, self._resolution(budget)
        if resolution not in self._frames:
            self._frames = {resolution: choose_frame(self._white, resolution, self._rotation)}
        frame, started = self._frames[resolution], time.monotonic()
        growth = self.growth_to(budget)
        patience = int(min(4 * growth * self.last.boxes + 10**8 // self._n + 2**self._d, self._most_boxes))
        deepest = (self._d - 1) * min(frame.points.largest.bit_length() + 6, limits.HALVINGS)
        order = Order(frame.points.numerators, frame.widths, budget, deepest, patience, give_up_at)
        roots = self._tasks(growth)
        ready = executor.start_up
        grown = executor.map(partial(grow, order), roots)
        waited = executor.start_up - ready

        crowded = sorted(grown, key=lambda tree: -tree.crowd)[:4]
        known = self._witnesses.count
        self._witnesses.offer(frame.to_whitened @ np.array([tree.centre for tree in crowded], dtype=float).T)
        if crowded[0].crowd > known:
            self._witnesses.polish()
        bound, boxes = max(tree.worst for tree in grown), sum(tree.boxes for tree in grown)
        blurred = crowded[0].crowd > max(budget, self._witnesses.count) and resolution < _RESOLUTIONS[-1]
        trees = {root: tree.packed for root, tree in zip(roots, grown, strict=True) if tree.packed}
        if blurred:
            self._coarsest = resolution + 1
        elif len(trees) < len(roots) and time.time() > give_up_at:
            # Forecasts scale the last rung's time, so this prices the budget at twice what it was given.
            self.last = replace(self.last, seconds=max(self.last.seconds, 2 * (seconds - waited) / growth))
        elif bound > budget and self._witnesses.count <= budget:
            self._too_low = budget
        if len(trees) < len(roots) or bound >= self.last.bound or boxes > self._most_boxes:
            return False

        narrowing = log(self._room(self.last.bound) / self._room(bound))
        if narrowing > 0 and self.last.boxes > 8 * self._d:
            measured = log(boxes / self.last.boxes) / narrowing
            self._power = float(np.clip(measured, max(self._power / 2, 0.5), 2 * self._d))
        self._sizes = {root: float(tree.boxes) for root, tree in zip(roots, grown, strict=True)}
        self.last = Rung(bound, boxes, time.monotonic() - started - waited)
        self.proof = frame.rebase(cells_rule(trees, self._d))
        return True
