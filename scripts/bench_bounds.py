"""`certify` with no options at δ = 0.1, beside SCIP given the same time. The whole run takes 25 minutes.

python scripts/bench_bounds.py [--time-limit 60] [--no-peer] [--others] [NAME ...]
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
from benchmark_tools import cube, named_table, print_table, sosproof

DELTA = 0.1
SCIP_ROWS = 100_000


def mixed(n: int) -> np.ndarray:
    """Twelve columns as a survey has them: measurements, incomes, counts, ratings and dummies."""
    rng = np.random.default_rng(0)
    parts = (
        rng.normal(size=(n, 4)),
        rng.lognormal(size=(n, 2)),
        rng.poisson(3, (n, 2)),
        rng.integers(1, 6, (n, 2)),
    )
    return np.hstack([*parts, rng.random((n, 2)) < [0.5, 0.3]]).round(2)


def seeded() -> np.random.Generator:
    return np.random.default_rng(0)


# Each has its table, its target, and how many times the time limit it gets.
CASES = {
    "iris": (partial(named_table, "iris"), "closed", 1),
    "cube 1000×3": (partial(cube, 1000, 3), "closed", 1),
    "cube 100000×3": (partial(cube, 100_000, 3), "0.085", 1),
    "cube 2000×5": (partial(cube, 2000, 5), "0.15", 1),
    "cube 2000×6": (partial(cube, 2000, 6), "0.26", 1),
    "wine, 6 columns": (lambda: named_table("wine")[:, :6], "0.27", 1),
    "cube 5000×8": (partial(cube, 5000, 8), "0.46", 1),
    "cube 5000×10": (partial(cube, 5000, 10), "0.52", 1),
    "diabetes": (partial(named_table, "diabetes"), "0.71", 1),
    "wine": (partial(named_table, "wine"), "0.76", 1),
    "cube 5000×20": (partial(cube, 5000, 20), "0.70", 1),
    "cube 20000×30": (partial(cube, 20_000, 30), "0.70", 1),
    "cube 1000000×5": (partial(cube, 10**6, 5), "0.42", 5),
}
OTHERS = {
    "Gaussian 2000×4": (lambda: seeded().normal(size=(2000, 4)), "", 1),
    "Student t₂ 2000×4": (lambda: seeded().standard_t(2, (2000, 4)), "", 1),
    "ratings 1 to 5, 2000×4": (lambda: seeded().integers(1, 6, (2000, 4)), "", 1),
    "100×4, each row 20 times": (lambda: np.repeat(cube(100, 4), 20, axis=0), "", 1),
    "mixed 2000×12": (partial(mixed, 2000), "", 1),
}


def scip(rows: np.ndarray, seconds: float) -> tuple[float, float]:
    """The bracket that SCIP reaches on the big-M form of Eq 12, in whitened coordinates."""
    from pyscipopt import Model, quicksum

    centred = rows - rows.mean(axis=0)
    white = centred @ np.linalg.inv(np.linalg.cholesky(centred.T @ centred / len(rows))).T
    model = Model()
    model.hideOutput()
    model.setParam("limits/time", seconds)
    v = [model.addVar(lb=-1 if j else 0, ub=1) for j in range(rows.shape[1])]
    w = [model.addVar(vtype="B") for _ in rows]
    model.addCons(quicksum(x * x for x in v) == 1)
    for point, chosen in zip(white, w, strict=True):
        projection = quicksum(float(a) * x for a, x in zip(point, v, strict=True))
        reach = DELTA + max(float(np.linalg.norm(point)) - DELTA, 0) * (1 - chosen)
        model.addCons(projection <= reach)
        model.addCons(-projection <= reach)
    model.setObjective(quicksum(w), "maximize")
    model.optimize()
    return max(model.getPrimalbound(), 0) / len(rows), min(model.getDualbound() / len(rows), 1)


def measured(cases: dict, seconds: float, with_peer: bool, folder: Path):
    tables = {name: make() for name, (make, _, _) in cases.items()}
    peers = {}
    if with_peer:
        with ProcessPoolExecutor(2) as pool:  # SCIP uses one core, so two tables run side by side
            small = [name for name, rows in tables.items() if len(rows) < SCIP_ROWS]
            peers = dict(
                zip(small, pool.map(partial(scip, seconds=seconds), map(tables.get, small)), strict=True)
            )
    for name, (_, target, factor) in cases.items():
        np.save(table := folder / "t.npy", tables[name])
        options = ["--delta", DELTA, "--time-limit", seconds * factor, "-o", folder / "c.json", "--json"]
        made = sosproof("certify", table, *options)
        checked = sosproof("verify", folder / "c.json", "--delta", DELTA, "--epsilon", made.json["upper"])
        if checked.code:
            raise SystemExit(f"{name} did not verify: {checked.out}")
        lower, upper = (float(Fraction(made.json[end])) for end in ("lower", "upper"))
        yield (
            name,
            f"{lower:.4f}",
            f"{upper:.4f}",
            target,
            "{:.3f} to {:.3f}".format(*peers[name]) if name in peers else "",
            made.json["method"],
            f"{made.seconds:.1f} s",
            f"{made.megabytes:,.0f} MB",
            f"{checked.seconds:.1f} s",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these tables")
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--others", action="store_true", help="tables of other shapes, which have no target")
    options = parser.parse_args()
    cases = {name: (CASES | OTHERS)[name] for name in options.names} or (OTHERS if options.others else CASES)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Input", "Found", "Proved", "Target", "SCIP", "Method", "certify", "Memory", "verify"],
            measured(cases, options.time_limit, not options.no_peer, Path(scratch)),
        )


if __name__ == "__main__":
    main()
