"""A certificate as a Coq or Lean theorem, or as LaTeX."""

from dataclasses import dataclass, field
from hashlib import sha256

from sosproof.api.expand import expanded
from sosproof.export.derivation import Script
from sosproof.export.dialects import DIALECTS, Dialect
from sosproof.export.latex import article
from sosproof.export.theorems import state_problem, state_slabs
from sosproof.kernel.certificate import Verified, check
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.anticoncentration import AntiConcentration
from sosproof.kernel.statements.inequality import Problem
from sosproof.runtime.files import PathLike, write_file
from sosproof.runtime.result import CertificateLike, Result, certificate_data
from sosproof.runtime.text import printable

SUFFIXES = {"coq": ".v", "lean": ".lean", "latex": ".tex"}


@dataclass(kw_only=True, repr=False)
class Exported(Result):
    """`text` is the whole file, which `save` writes."""

    text: str = field(repr=False)

    def save(self, path: PathLike) -> None:
        write_file(path, self.text.encode())


def suffix_for(language: str) -> str:
    if language not in SUFFIXES:
        raise InputError(f"cannot export to '{printable(language)}': choose coq, lean or latex")
    return SUFFIXES[language]


def _formal(verified: Verified, dialect: Dialect, digest: str, limit_factor: int) -> str:
    finding, script = verified.finding, Script(dialect)
    if isinstance(finding.statement, Problem):
        state_problem(script, finding)
    elif isinstance(finding.statement, AntiConcentration) and finding.status == "proved":
        state_slabs(script, finding.statement, expanded(verified, limit_factor).finding.steps[0])
    else:
        raise InputError(
            "Coq and Lean take polynomial statements and proofs of anti-concentration, and this is a "
            f"{finding.status} {verified.content['statement']['kind']} statement: export it to latex"
        )
    header = f"Written by sosproof from the certificate with SHA256 {digest}. The claim is the last theorem."
    return "\n\n".join([dialect.remark(header), dialect.prelude().rstrip(), *script.blocks]) + "\n"


def export(certificate: CertificateLike, to: str, *, limit_factor: int = 1) -> Exported:
    """Check a path, bytes or a result, and write what it proves for `to`: "coq", "lean" or "latex"."""
    suffix_for(to)
    verified = check(certificate_data(certificate, limit_factor), limit_factor)
    if verified.finding.status == "undecided":
        raise InputError("this certificate claims no bound, so there is no theorem to export")
    digest = sha256(verified.data).hexdigest()
    if to == "latex":
        text, reader = article(verified.finding, digest), "pdflatex"
    else:
        text, reader = _formal(verified, DIALECTS[to], digest, limit_factor), "coqc" if to == "coq" else to
    subject = "claim" if verified.finding.status == "proved" else "counterexample to the claim"
    return Exported(status="ok", report=f"Exported the {subject}, with its proof, for {reader}.", text=text)
