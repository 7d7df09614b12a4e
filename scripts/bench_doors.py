"""Each verb through the command line and Python, on a small input, a large one, and one ten times larger.

python scripts/bench_doors.py [VERB ...] [--seed 7]
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmark_tools import print_table, run, sosproof, timed

import sosproof as library

# The verb is loaded before the clock starts. Libraries that it loads on the way are counted.
PYTHON = """
import sosproof, time
sosproof.{verb}
started = time.perf_counter()
result = sosproof.{verb}{arguments}
print(time.perf_counter() - started)
raise SystemExit(getattr(result, "exit_status", 0))
"""


def save(rows: np.ndarray) -> None:
    np.savetxt("t.csv", rows, "%.6f", ",")


def gaussian(d: int, rng: np.random.Generator, n: int) -> None:
    save(rng.normal(size=(n, d)) @ rng.normal(size=(d, d)))


def mixture(rng: np.random.Generator, n: int) -> None:
    rows = rng.uniform(-1, 1, (n, 8))
    rows[: n // 2, 0] *= 0.01
    save(rows @ rng.normal(size=(8, 8)))


def outliers(rng: np.random.Generator, n: int) -> None:
    x = rng.uniform(-1, 1, (n, 6))
    inliers = x @ rng.normal(size=6) + 0.01 * rng.normal(size=n)
    save(np.c_[x, np.where(np.arange(n) < 0.3 * n, inliers, rng.permutation(inliers))])


def chain(rng: np.random.Generator, n: int) -> None:
    links = [f"x{i}^4 + x{i + 1}^4 + {rng.integers(1, 4)}*x{i}*x{i + 1} + x{i} + 3" for i in range(n - 1)]
    Path("p.sos").write_text(f"prove {' + '.join(links)} >= 0\n")


def cells(rng: np.random.Generator, n: int) -> None:
    gaussian(4, rng, n)
    library.certify("t.csv", 0.1, epsilon=0.25, method="split", time_limit=300).save("c.json")


def majorant(d: int, rng: np.random.Generator, n: int) -> None:
    gaussian(d, rng, n)
    library.certify("t.csv", 0.1, degree=4, time_limit=300).save("c.json")


def proof(rng: np.random.Generator, n: int) -> None:
    chain(rng, n)
    if sosproof("prove", "p.sos", "-o", "c.json").code:
        raise SystemExit("the chain was not proved")


ROWS, VARIABLES = (200, 20_000, 200_000), (3, 30, 300)
# A label, what writes the input, its three sizes, the command, and the same call from Python.
DOORS = [
    (
        "split, n×4, ε = 0.25",
        partial(gaussian, 4),
        ROWS,
        "certify t.csv --delta 0.1 --epsilon 0.25 --method split -o out.json",
        "('t.csv', 0.1, epsilon=0.25, method='split')",
    ),
    (
        "degree 4, n×10",
        partial(gaussian, 10),
        ROWS,
        "certify t.csv --delta 0.1 --degree 4 --time-limit 300 -o out.json",
        "('t.csv', 0.1, degree=4, time_limit=300)",
    ),
    ("that split, with --data", cells, ROWS, "verify c.json --data t.csv", "('c.json', data='t.csv')"),
    ("that majorant", partial(majorant, 10), ROWS, "verify c.json", "('c.json')"),
    ("that majorant", partial(majorant, 10), ROWS, "audit c.json", "('c.json')"),
    ("degree 4, n×2", partial(majorant, 2), (10, 30, 300), "expand c.json -o out.json", "('c.json')"),
    (
        "quartic chain, n variables",
        chain,
        VARIABLES,
        "prove p.sos -o out.json",
        "(__import__('pathlib').Path('p.sos'))",
    ),
    ("that proof", proof, VARIABLES, "show c.json", "('c.json')"),
    ("that proof, to Coq", proof, VARIABLES, "export c.json --to coq -o out.v", "('c.json', 'coq')"),
    (
        "order 4, n×8",
        partial(gaussian, 8),
        ROWS,
        "hypercontractive t.csv --order 4 -o out.json",
        "('t.csv', 4)",
    ),
    ("two parts, n×8", mixture, ROWS, "cluster t.csv -k 2", "('t.csv', 2)"),
    ("α = 0.3, n×6", outliers, ROWS, "regress t.csv --target 7 --alpha 0.3", "('t.csv', 7, 0.3)"),
]


def doors(verbs: list[str], seed: int):
    for label, prepare, sizes, command, arguments in DOORS:
        verb, cells = command.split()[0], []
        if verbs and verb not in verbs:
            continue
        for n in sizes:
            prepare(np.random.default_rng(seed), n)
            typed = sosproof(*command.split())
            called = run(sys.executable, "-c", PYTHON.format(verb=verb, arguments=arguments))
            figures = f"{typed.seconds:.2f} / {float(called.out or 'nan'):.2f} s, {typed.megabytes:.0f} MB"
            cells.append(figures + f" (exit {typed.code}, {called.code})" * bool(typed.code or called.code))
        yield f"`{verb}`", label, ", ".join(f"{n:,}" for n in sizes), *cells


def cores(seed: int):
    """The search alone is `certify` less its closing check; it includes the witness and the earlier rungs."""
    rows = np.random.default_rng(seed).uniform(-1, 1, (2000, 6))
    times = []
    for jobs in (1, 2):
        options = {"epsilon": 0.27, "method": "split", "jobs": jobs, "time_limit": 600}
        result, whole = timed(partial(library.certify, rows, 0.1, **options))
        check = timed(partial(library.verify, result, jobs=jobs))[1]
        times.append((whole - check, check))
    for name, one, two in zip(("search", "check"), *times, strict=True):
        yield name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}", "≥ 1.7"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verbs", nargs="*", help='only these verbs, or "cores"')
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print("Each cell is the command line's time / Python's, and the command's peak memory.")
        print_table(
            ["Verb", "Input", "n", "Small", "Large", "Ten times that"], doors(options.verbs, options.seed)
        )
    if not options.verbs or "cores" in options.verbs:
        print_table(["Cells, cube 2000×6", "One core", "Two cores", "Ratio", "Target"], cores(options.seed))


if __name__ == "__main__":
    main()
