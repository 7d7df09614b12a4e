"""Coverage-guided fuzzing with atheris (the `fuzz` extra): fuzz.py certificate|problem [-max_total_time=60]

Any exception but a refusal is a finding, and so is a certificate that only the kernel accepts.
Further arguments go to libFuzzer, which saves a failing input in the current folder.
"""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import check_certificate

with atheris.instrument_imports(include=["sosproof"]):
    from sosproof.inputs.problems import parse_problem
    from sosproof.kernel import limits
    from sosproof.kernel.certificate import check
    from sosproof.kernel.errors import SosproofError

ROOT = Path(__file__).resolve().parent.parent


def certificate(data: bytes) -> None:
    with suppress(SosproofError):
        status = check(data).finding.status
        verdict, lines = check_certificate.judge(data)
        if verdict != status and b'"marginal"' not in data and "past the limit" not in lines[0]:
            raise RuntimeError(f"the kernel says {status}, and the second checker {verdict}: {lines}")


def problem(data: bytes) -> None:
    with suppress(SosproofError):
        parse_problem(data.decode(errors="replace"))


TARGETS = {
    "certificate": (certificate, "tests/kernel/format_v1/*.json"),
    "problem": (problem, "certificates/*.sos"),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    target, seeds = TARGETS[sys.argv[1]]
    limits.WORK //= 1_000  # the time goes to many inputs, not to a few heavy ones
    check_certificate.MAX_WORK //= 100
    corpus = tempfile.mkdtemp(prefix="sosproof-fuzz-")
    for path in ROOT.glob(seeds):
        shutil.copy(path, corpus)
    atheris.Setup([sys.argv[0], corpus, "-timeout=60", *sys.argv[2:]], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
