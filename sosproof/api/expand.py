"""Unfolding a certificate's point-set rules into the general ones."""

from sosproof.concentration.expansion.rules import as_program
from sosproof.kernel.certificate import Verified, check
from sosproof.kernel.statements.anticoncentration import AntiConcentration
from sosproof.kernel.statements.completeness import Completeness
from sosproof.runtime.encoding import certificate_bytes
from sosproof.runtime.result import CertificateLike, Result, certificate_data
from sosproof.runtime.text import bracket


def expanded(verified: Verified, limit_factor: int = 1) -> Verified:
    """The same statement, with every counting step a `program` that the kernel has checked."""
    finding, stored = verified.finding, verified.content["proof"]["steps"]
    if not isinstance(finding.statement, AntiConcentration | Completeness):
        return verified
    programs = [as_program(record, rule) for record, rule in zip(finding.steps, stored, strict=True)]
    if programs == stored:
        return verified
    return check(certificate_bytes(verified.content["statement"], programs, finding.witness), limit_factor)


def expand(certificate: CertificateLike, *, limit_factor: int = 1) -> Result:
    """Check a path, bytes or a result, and give the certificate that uses only the general rules."""
    before = check(certificate_data(certificate, limit_factor), limit_factor)
    after = expanded(before, limit_factor)
    lower, upper = bracket(after.finding)
    report = (
        "It has no point-set rule to unfold, so it is unchanged."
        if after is before
        else f"Unfolded and checked: {len(before.data):,} bytes became {len(after.data):,}."
    )
    return Result(
        status=after.finding.status, report=report, lower=lower, upper=upper, certificate=after.data
    )
