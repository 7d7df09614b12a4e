"""Checking certificates, and comparing them with the claim that a referee expects."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sosproof.audit.report import Audit, Requirements, measure
from sosproof.claims.compare import compare
from sosproof.claims.describe import describe
from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.inputs.numbers import Number
from sosproof.inputs.slabs import SlabOptions, fraction_of_points, positive
from sosproof.inputs.tables import TableOptions
from sosproof.kernel.cells import Mapper
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InputError, InvalidCertificate
from sosproof.runtime.executor import open_executor
from sosproof.runtime.files import PathLike, file_errors
from sosproof.runtime.result import CertificateLike, Result, certificate_data
from sosproof.runtime.text import bracket, printable

_LARGE_BYTES = 2**20
_BATCH = 64


@dataclass(kw_only=True, repr=False)
class Verdict(Result):
    """`audit` holds the sizes and norms of a valid certificate."""

    audit: Audit | None = None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | (self.audit.summary() if self.audit else {})


@dataclass(frozen=True)
class Examination:
    """With `thorough` the report is the whole audit, and not only its verdict."""

    expectation: Expectation = field(default_factory=Expectation)
    requirements: Requirements = field(default_factory=Requirements)
    limit_factor: int = 1
    thorough: bool = False


def _examined(examination: Examination, certificate: CertificateLike, mapper: Mapper) -> Verdict:
    verified = check(
        certificate_data(certificate, examination.limit_factor), examination.limit_factor, mapper
    )
    finding, audit = verified.finding, measure(verified, examination.thorough)
    lower, upper = bracket(finding)
    verdict = Verdict(status=finding.status, report="", lower=lower, upper=upper, audit=audit)
    heading = {
        "proved": "Proved: every step holds in exact arithmetic.",
        "disproved": "Disproved: the file is a valid counterexample.",
        "undecided": "Undecided: the file is valid, but claims no bound.",
    }[finding.status]
    compared = []
    try:
        compared = [] if examination.thorough else compare(finding, examination.expectation)
    except Mismatch as difference:
        verdict.status, heading = (
            "invalid",
            f"Not the claim that was asked for: {printable(str(difference))}.",
        )
    if verdict.status == "proved" and (breach := examination.requirements.breach(audit)):
        verdict.status, heading = breach
    details = audit.lines() if examination.thorough else audit.verdict_lines()
    verdict.report = "\n".join([heading, describe(finding), *compared, *details])
    return verdict


def examine(examination: Examination, certificate: CertificateLike, mapper: Mapper = map) -> Verdict:
    """A file that cannot be read or checked gives a verdict too, and raises nothing."""
    try:
        return _examined(examination, certificate, mapper)
    except InvalidCertificate as error:
        return Verdict(status="invalid", report=f"Invalid: {printable(str(error))}")
    except InputError as error:
        return Verdict(status="error", report=f"error: {printable(str(error))}")


def certificate_paths(paths: Iterable[PathLike]) -> list[Path]:
    """Each file, and for a folder every .json and .json.gz file below it."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        with file_errors("read", path):
            inside = sorted(
                f for f in path.rglob("*") if f.name.endswith((".json", ".json.gz")) and f.is_file()
            )
        if not inside:
            raise InputError(f"the folder {path} holds no certificate")
        found += inside
    return found


def _small_contents(certificate: CertificateLike) -> bytes | None:
    """The bytes of a small file: a cluster's workers may not see this machine's files."""
    with suppress(InputError, OSError):
        if isinstance(certificate, str | os.PathLike) and os.path.getsize(certificate) < _LARGE_BYTES:
            return certificate_data(certificate)
    return None


def examine_all(
    examination: Examination, certificates: Sequence[CertificateLike], jobs: int | None, scheduler: str | None
) -> list[Verdict]:
    """Small files are shared out among the workers. A large one has them all, in its turn."""
    reads_here = examination.expectation.asked() & {"data", "problem", "covariance"}
    verdicts: dict[int, Verdict] = {}
    with open_executor(jobs, scheduler) as executor:
        if len(certificates) > 1 and not (scheduler and reads_here):
            for start in range(0, len(certificates), _BATCH):
                contents = enumerate(map(_small_contents, certificates[start : start + _BATCH]), start)
                batch = {k: data for k, data in contents if data is not None}
                done = executor.map(partial(examine, examination), list(batch.values()))
                verdicts.update(zip(batch, done, strict=True))
        for k, certificate in enumerate(certificates):
            if k not in verdicts:
                verdicts[k] = examine(examination, certificate, executor.map)
            if scheduler is not None:
                verdicts[
                    k
                ].report += f"\nThis verdict trusts the workers of the scheduler at {printable(scheduler)}."
    return [verdicts[k] for k in range(len(certificates))]


def expecting(
    data: Any,
    problem: PathLike | None,
    delta: Number | None,
    tolerance: Number | None,
    epsilon: Number | None,
    slab: SlabOptions,
    table: TableOptions,
) -> Expectation:
    return Expectation(
        data,
        problem,
        None if delta is None else positive(delta, "delta"),
        None if tolerance is None else positive(tolerance, "the tolerance"),
        None if epsilon is None else fraction_of_points(epsilon),
        slab,
        table,
    )


def verify(
    certificate: CertificateLike,
    *,
    data: Any = None,
    problem: PathLike | None = None,
    delta: Number | None = None,
    epsilon: Number | None = None,
    center: str | Sequence[Number] | None = None,
    covariance: Any = None,
    absolute: bool = False,
    phi: Number = 0,
    target: str | int | None = None,
    tolerance: Number | None = None,
    intercept: bool = True,
    strict_bounds: bool = False,
    max_bits: int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    limit_factor: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Verdict:
    """Check a path, bytes or a result. The verdict is true only if it proves at least what was asked."""
    slab = SlabOptions(center, covariance, absolute, phi, target, intercept)
    table = TableOptions(header=header, decimal=decimal, sheet=sheet)
    expectation = expecting(data, problem, delta, tolerance, epsilon, slab, table)
    examination = Examination(expectation, Requirements(strict_bounds, max_bits), limit_factor)
    return examine_all(examination, [certificate], jobs, scheduler)[0]
