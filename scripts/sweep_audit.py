"""Audit majorants over n, d, the degree and δ, varying one at a time.

python scripts/sweep_audit.py docs/images/sweep.png
"""

import csv
import sys
import tempfile
from pathlib import Path

from benchmark_tools import cube, print_table, sosproof

import sosproof as library

BASE = {"n": 500, "d": 3, "degree": 6, "delta": "0.1"}
VARIED = {"n": [50, 5000, 50_000], "d": [2, 5, 8], "degree": [2, 4, 10, 16], "delta": ["0.01", "0.5"]}


def row_of(audit: dict[str, str]) -> list[str]:
    measured = max(float(value) for name, value in audit.items() if name.startswith("norm_"))
    figures = [
        measured,
        *(float(audit[k]) for k in ("printed_bound", "normal_form_sigma_i", "corrected_sigma_i")),
    ]
    shown = [f"{figure:.2g}" for figure in figures]
    return [*(audit[k] for k in (*BASE, "max_bits")), *shown[:2], audit["appendix_bound"], *shown[2:]]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = []
        for case in [BASE, *(BASE | {name: value} for name, values in VARIED.items() for value in values)]:
            paths.append(Path(scratch, "n={n} d={d} degree={degree} δ={delta}.json".format(**case)))
            library.certify(cube(case["n"], case["d"]), case["delta"], degree=case["degree"]).save(paths[-1])
        audits = csv.DictReader(sosproof("audit", *paths, "--csv", "--plot", sys.argv[1]).out.splitlines())
    header = [
        "n",
        "d",
        "Degree",
        "δ",
        "Bits",
        "Largest norm",
        "d^2t",
        "Verdict",
        "σᵢ, normal form",
        "Corrected bound",
    ]
    print_table(header, map(row_of, audits))


if __name__ == "__main__":
    main()
