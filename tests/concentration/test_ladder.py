import time
from types import SimpleNamespace

import numpy as np
from flint import fmpq_mat

from sosproof.concentration import ladder
from sosproof.concentration.whitening import second_moment, whiten
from sosproof.concentration.witness import WitnessSearch
from sosproof.kernel.points import PointSet


class SlowToStart:
    start_up = 0.0

    def map(self, function, items):
        self.start_up = 1000.0
        return list(map(function, items))


def test_the_start_of_the_workers_is_not_charged_to_a_rung(monkeypatch):
    rng, executor = np.random.default_rng(0), SlowToStart()
    points = PointSet(rng.integers(-99, 100, (200, 2)).astype(object), (1, 1), fmpq_mat([[33, 0], [0, 33]]))
    white = whiten(points, second_moment(points))
    witnesses = WitnessSearch(white, rng, False)
    witnesses.improve()
    monkeypatch.setattr(ladder, "time", SimpleNamespace(time=time.time, monotonic=lambda: executor.start_up))
    climber = ladder.Ladder(white, witnesses, rng)
    assert climber.climb(100, 600, executor)
    assert climber.last.bound <= 100 and climber.last.seconds == 0
