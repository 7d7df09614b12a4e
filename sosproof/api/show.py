"""A certificate's claim and proof, for people."""

from dataclasses import dataclass
from html import escape
from re import sub

from sosproof.claims.describe import describe
from sosproof.kernel.certificate import check
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem
from sosproof.prover.display import Printer, indented
from sosproof.prover.outline import outline
from sosproof.runtime.result import CertificateLike, Result, certificate_data
from sosproof.runtime.text import bracket

_MOST_LINES = 400


@dataclass(kw_only=True, repr=False)
class Shown(Result):
    def _repr_html_(self) -> str:
        return "<pre>" + sub(r"\^([0-9]+)", r"<sup>\1</sup>", escape(self.report)) + "</pre>"


def _proof_lines(finding: Finding, full: bool) -> list[str]:
    statement, lines = finding.statement, list[str]()
    for k, step in enumerate(finding.steps):
        lines += ["", f"Proof, part {k + 1}:" if len(finding.steps) > 1 else "Proof:"]
        if not isinstance(statement, Problem):
            lines += indented(outline(step, full))
        else:
            printer = Printer(statement.variables, full)
            lines += indented(
                printer.refutation(step) if statement.kind == "infeasible" else printer.claim(step)
            )
    if len(lines) > _MOST_LINES and not full:
        return [
            *lines[:_MOST_LINES],
            f"... ({len(lines) - _MOST_LINES:,} more lines; --full prints them all)",
        ]
    return lines


def show(certificate: CertificateLike, *, full: bool = False, limit_factor: int = 1) -> Shown:
    """Check a certificate, and write out what it claims and why. Unless `full`, long parts are cut short."""
    data = certificate_data(certificate, limit_factor)
    finding = check(data, limit_factor).finding
    lower, upper = bracket(finding)
    report = "\n".join([describe(finding), *_proof_lines(finding, full)])
    status = "ok" if finding.status == "undecided" else finding.status
    return Shown(status=status, report=report, lower=lower, upper=upper, certificate=data)
