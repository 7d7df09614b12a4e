"""Single-identity certificates at δ = 0.1: their bounds, and what exactness and checking cost.

python scripts/bench_certify.py
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmark_tools import cube, named_table, print_table, run, sosproof, timed
from flint import fmpq

import sosproof as library
from sosproof.concentration.frame import choose_frame
from sosproof.concentration.majorant.costs import Size
from sosproof.concentration.majorant.groups import choose_groups
from sosproof.concentration.majorant.problem import MajorantProblem
from sosproof.concentration.whitening import second_moment, whiten
from sosproof.inputs.tables import load_table
from sosproof.kernel.statements.anticoncentration import Slab

CASES = [
    ("iris", partial(named_table, "iris"), "majorant", 12, "≤ 0.36"),
    ("cube 1000×3", partial(cube, 1000, 3), "majorant", 20, "≤ 0.28"),
    ("cube 5000×10", partial(cube, 5000, 10), "majorant", 6, "≤ 0.61"),
    ("cube 40×3", partial(cube, 40, 3), "majorant", 6, ""),
    ("cube 40×3", partial(cube, 40, 3), "program", 6, "≤ the row above + 0.025"),
]


def by_scs(rows: np.ndarray, degree: int) -> tuple[float, float]:
    """The optimum of the same semidefinite program, and the seconds that SCS alone takes to find it."""
    points = Slab("mean", fmpq(1, 10), "data", fmpq(0)).points(load_table(rows))
    frame = choose_frame(whiten(points, second_moment(points)), 128, ball=True)
    integers, width = frame.points.numerators, max(frame.widths)
    groups = choose_groups(integers, width, Size(*rows.shape, degree // 2).groups)
    solved, seconds = timed(
        partial(MajorantProblem(integers, width, groups, degree // 2).solved_by, "scs", 60)
    )
    return solved.objective + float(np.mean(groups.membership < 0)), seconds


def bounds(folder: Path):
    for name, make, method, degree, target in CASES:
        rows = make()
        result, finding = timed(
            partial(library.certify, rows, 0.1, method=method, degree=degree, time_limit=120)
        )
        result.save(path := folder / "c.json")
        np.save(table := folder / "t.npy", rows)
        if sosproof("verify", path, "--data", table, "--delta", "0.1").code:
            raise SystemExit(f"{name} did not verify")
        checking = min(timed(partial(library.verify, path))[1] for _ in range(3))
        optimum, solving = by_scs(rows, degree) if method == "majorant" else (None, None)
        yield (
            name,
            f"{method} {degree}",
            f"{float(result.upper):.4f}",
            target,
            "" if optimum is None else f"{optimum:.4f} in {solving:.1f} s",
            f"{finding:.2f} s",
            f"{checking:.2f} s ({checking / finding:.2f})",
            f"{len(result.certificate) / 1000:,.0f} kB",
        )


def invariance():
    rng = np.random.default_rng(1)
    rows = cube(1000, 4, seed=1)
    turns = [np.linalg.qr(rng.normal(size=(4, 4)))[0] for _ in range(2)]
    changed = [
        rows,
        rows * [1e6, 1, 1e-6, 25.4],
        rows @ turns[0] @ np.diag(np.geomspace(1, 1e-8, 4)) @ turns[1],
    ]
    for name, options in [("majorant 8", {"degree": 8}), ("auto", {})]:
        yield name, *(f"{float(library.certify(table, 0.1, **options).upper):.3f}" for table in changed)


def start_up(folder: Path):
    for name, options in [("cells", {}), ("majorant", {"degree": 4})]:
        library.certify(cube(20, 2), 0.1, **options).save(path := folder / "small.json")
        pairs = [
            (run(sys.executable, "-c", "import numpy, flint"), sosproof("verify", path)) for _ in range(15)
        ]
        floor, ours = (min(one.seconds for one in column) for column in zip(*pairs, strict=True))
        yield f"20×2, {name}", f"{floor:.3f} s", f"{ours:.3f} s", f"{ours / floor:.2f}", "≤ 2"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        header = [
            "Input",
            "Method, degree",
            "Certified",
            "Target",
            "SCS alone",
            "certify",
            "verify (ratio)",
            "File",
        ]
        print_table(header, bounds(Path(scratch)))
        print_table(["cube 1000×4", "As it is", "Other units", "Condition 10⁸"], invariance())
        print_table(
            ["Small file", "import numpy, flint", "sosproof verify", "Ratio", "Target"],
            start_up(Path(scratch)),
        )


if __name__ == "__main__":
    main()
