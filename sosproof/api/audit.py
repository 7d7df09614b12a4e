"""The sizes and norms of a certificate, beside the bounds of the paper's appendix."""

from sosproof.api.verify import Examination, Verdict, examine_all
from sosproof.audit.report import Requirements
from sosproof.runtime.result import CertificateLike


def audit(
    certificate: CertificateLike,
    *,
    strict_bounds: bool = False,
    max_bits: int | None = None,
    limit_factor: int = 1,
    jobs: int | None = None,
) -> Verdict:
    """Check a path, bytes or a result, and measure it. The figures are in the verdict's `audit`."""
    examination = Examination(
        requirements=Requirements(strict_bounds, max_bits), limit_factor=limit_factor, thorough=True
    )
    return examine_all(examination, [certificate], jobs, None)[0]
