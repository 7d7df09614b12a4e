"""Hostile files, mutated certificates, exports, and the size of what must be trusted.

bench_trust.py [--mutants N] [--corpus FOLDER]. The exports are those of the gallery's inequalities, or of the
folder's certificates, for each of Coq and Lean that is on the PATH.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmark_tools import ROOT, print_table, run, sosproof, timed
from compile_exports import COMPILERS, outcomes
from hostile_files import FILES
from mutate_certificates import SAMPLES, campaign

from sosproof.api.verify import certificate_paths


def hostile_rows() -> Iterator[list[object]]:
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, make in FILES.items():
            path = Path(folder) / ("hostile.json.gz" if name.endswith(".gz") else "hostile.json")
            path.write_bytes(make())
            runs[name] = sosproof("verify", path)
    slowest, largest = (
        max(runs, key=lambda name, k=k: getattr(runs[name], k)) for k in ("seconds", "megabytes")
    )
    yield ["refused", f"{sum(r.code in (1, 2) for r in runs.values())} of {len(runs)}", "all"]
    yield ["slowest", f"{runs[slowest].seconds:.2f} s ({slowest})", "2 s"]
    yield ["most memory", f"{runs[largest].megabytes:.0f} MB ({largest})", "500 MB"]


def mutant_rows(count: int) -> Iterator[list[object]]:
    tally, seconds = timed(lambda: campaign(certificate_paths([SAMPLES]), count))
    yield [f"tried, in {seconds:.0f} s", f"{tally.outcomes.total():,}", "100,000"]
    yield from ([outcome, f"{times:,}", ""] for outcome, times in tally.outcomes.most_common())
    yield ["disagreements, crashes and false statements", len(tally.faults), 0]


def export_rows(paths: list[Path]) -> Iterator[list[object]]:
    for language, target in (("coq", "95%"), ("lean", "90%")):
        if shutil.which(COMPILERS[language][0]):
            done = list(outcomes(language, paths, 300))
            good, seconds = sum(success for _, success, _, _ in done), [outcome[2] for outcome in done]
            yield [
                language,
                f"{good} of {len(done)}",
                target,
                f"{median(seconds):.1f}",
                f"{max(seconds):.1f}",
            ]


def checker_rows() -> Iterator[list[object]]:
    iris, script = ROOT / "certificates" / "iris.cert.json", ROOT / "scripts" / "check_certificate.py"
    for name, done, files, target in (
        ("kernel", sosproof("verify", iris), (ROOT / "sosproof" / "kernel").rglob("*.py"), ""),
        ("second checker", run(sys.executable, script, iris), [script], "60 s"),
    ):
        lines = sum(len(path.read_bytes().splitlines()) for path in files)
        yield [name, f"{lines:,}", done.code, f"{done.seconds:.2f} s", target]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=100_000)
    parser.add_argument("--corpus", type=Path)
    args = parser.parse_args()
    gallery = [path.with_suffix(".cert.json") for path in sorted((ROOT / "certificates").glob("*.sos"))]
    print_table(["Checker", "Lines", "Exit on iris", "Time", "Target"], checker_rows())
    print_table(["Hostile files", "Measured", "Target"], hostile_rows())
    print_table(["Mutated certificates", "Measured", "Target"], mutant_rows(args.mutants))
    paths = certificate_paths([args.corpus]) if args.corpus else gallery
    print_table(["Export", "Compiled", "Target", "Median CPU s", "Most CPU s"], export_rows(paths))


if __name__ == "__main__":
    main()
