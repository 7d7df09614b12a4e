"""What the benchmarks share: test tables, timed commands and Markdown output."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

ROOT = Path(__file__).resolve().parent.parent


def cube(n: int, d: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-1, 1, (n, d))


def named_table(name: str) -> np.ndarray:
    """iris, wine or diabetes, as scikit-learn ships them."""
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")().data


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return call(), time.perf_counter() - started


@dataclass(frozen=True)
class Run:
    """`megabytes` is the peak memory of the process and its children, with shared pages counted once."""

    code: int
    out: str
    seconds: float
    megabytes: float

    @property
    def json(self) -> dict[str, Any]:
        return json.loads(self.out)


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as out:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=subprocess.DEVNULL)
        next_look = started + 0.05
        while process.poll() is None:
            time.sleep(0.002 if time.perf_counter() < started + 2 else 0.02)
            if time.perf_counter() > next_look:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
                next_look = time.perf_counter() + min(0.05 + (next_look - started) / 10, 1)
        seconds = time.perf_counter() - started
        out.seek(0)
        return Run(process.returncode, out.read(), seconds, peak / 1e6)


def sosproof(*arguments: object) -> Run:
    """The command line, in a new process."""
    return run(sys.executable, "-m", "sosproof", *arguments)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, printed a row at a time as `rows` yields them."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
