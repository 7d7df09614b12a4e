"""Sharing time between searches.

A search is a generator. It yields the estimated seconds of its next step, and returns what it found or None.
Turns follow these estimates and never the clock, so a run repeats itself however busy the machine is.
"""

import heapq
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field

type Search[T] = Generator[float, None, T | None]


@dataclass
class Effort:
    """The user's settings for a search, and what it has `tried`."""

    deadline: float
    seed: int = 0
    solver: str | None = None
    degree: int | None = None
    static: bool = False
    tried: dict[str, int] = field(default_factory=dict)

    def note(self, method: str, degree: int = 0) -> None:
        self.tried[method] = max(self.tried.get(method, 0), degree)


def race[T](entrants: Iterable[tuple[float, Search[T]]]) -> Search[T]:
    """What the first search to succeed returns. One with handicap h gets 1/h of the time of one with 1."""
    searches = list(entrants)
    queue = [(0.0, k, 0.0) for k in range(len(searches))]
    while queue:
        spent, k, cost = heapq.heappop(queue)
        handicap, search = searches[k]
        if cost:
            yield cost
        try:
            cost = next(search)
        except StopIteration as stop:
            if stop.value is not None:
                return stop.value  # type: ignore[no-any-return]
        else:
            heapq.heappush(queue, (spent + handicap * cost, k, cost))
    return None


def within[T](seconds: float, search: Search[T]) -> Search[T]:
    """Give up before the step that would pass this estimated time."""
    try:
        while (seconds := seconds - (cost := next(search))) >= 0:
            yield cost
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    return None


def unless[T](pointless: Callable[[], bool], search: Search[T]) -> Search[T]:
    """Give up as soon as there is no point in going on."""
    try:
        while not pointless():
            yield next(search)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    return None


def borrowed[T](search: Search[T]) -> Search[T]:
    """A view of a search, which can go on after the view is dropped."""
    return unless(lambda: False, search)


def later[T](delay: float, search: Search[T]) -> Search[T]:
    """Give the others in a race a start."""
    yield delay
    return (yield from search)


def finish[T](search: Search[T]) -> T | None:
    try:
        while True:
            next(search)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
