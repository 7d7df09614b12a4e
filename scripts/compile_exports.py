"""Export certificates and compile them: compile_exports.py coq|lean CERT_OR_FOLDER... [--seconds N]

Needs `coqc` or `lean` on the PATH. Lean's prelude is the same in every file, so it is compiled only once.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import sosproof
from sosproof.api.export import SUFFIXES
from sosproof.api.verify import certificate_paths
from sosproof.export.dialects import LEAN

COMPILERS = {"coq": ["coqc"], "lean": ["lean", "-j1"]}
_SHARED_UNTIL = "\nvariable (F)\n"


def compiled(command: list[str], folder: Path, seconds: int) -> tuple[bool, float, str]:
    """Success, CPU seconds and the compiler's messages."""
    before = sum(os.times()[2:4])
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"LEAN_PATH": str(folder)},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
    )
    message = "out of time" if done.returncode < 0 else done.stdout + done.stderr
    return done.returncode == 0 and "sorry" not in message, sum(os.times()[2:4]) - before, message


def outcomes(language: str, paths: Iterable[Path], seconds: int) -> Iterator[tuple[Path, bool, float, str]]:
    shared = LEAN.prelude().partition(_SHARED_UNTIL)[0]
    settings = [line for line in shared.split("\n") if line.startswith(("set_option", "variable {F"))]
    opening = "\n".join(["import Shared", "open Lean.Grind (Field OrderedRing)", *settings])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if language == "lean":
            (folder / "Shared.lean").write_text(shared, "utf-8")
            subprocess.run(["lean", "Shared.lean", "-o", "Shared.olean"], cwd=folder, check=True)
        for path in paths:
            try:
                text = sosproof.export(path, language).text
            except sosproof.SosproofError as error:
                yield path, False, 0.0, str(error)
                continue
            file = folder / f"claim{SUFFIXES[language]}"
            file.write_text(text.replace(shared, opening), "utf-8")
            yield path, *compiled([*COMPILERS[language], file.name], folder, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=COMPILERS)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--seconds", type=int, default=300, help="of CPU time for each file")
    args = parser.parse_args()
    paths, good = sorted(certificate_paths(args.paths), key=os.path.getsize), 0
    for path, success, seconds, message in outcomes(args.language, paths, args.seconds):
        good += success
        print(f"{'ok' if success else 'FAILED':6} {seconds:6.1f} s  {path.name}  {message[:400]}", flush=True)
    print(f"{good} of {len(paths)} compile")
    return int(good < len(paths))


if __name__ == "__main__":
    sys.exit(main())
