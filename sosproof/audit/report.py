"""The audit of one certificate: its figures, its verdicts, and both in words."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from flint import fmpq

from sosproof.audit.appendix import Appendix, NotApplicable, appendix_of
from sosproof.audit.bits import EQUATIONS, FREE, OTHER, SPHERE, TIMES, Bits, stored_bits
from sosproof.audit.corrected import Corrected
from sosproof.audit.norms import Norm, raw_norms
from sosproof.kernel.certificate import Verified
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.runtime.result import Status
from sosproof.runtime.text import as_fraction, decimal_text, exact_text, number_text

_LABELS = {
    FREE: "σ_0  free squares",
    TIMES: "σ_i  on inequalities",
    EQUATIONS: "q_i  on equations",
    SPHERE: "r    on the sphere",
    OTHER: "other numbers",
}


@dataclass(frozen=True)
class Audit:
    """`appendix` is the identity of the paper's Appendix A, or the reason why the proof is not that."""

    bits: dict[str, Bits]
    appendix: Appendix | str
    norms: dict[str, Norm] = field(default_factory=dict)
    statement_bits: int | None = None
    shape: dict[str, Any] = field(default_factory=dict)  # n, d, delta and degree, where it has them

    @property
    def max_bits(self) -> int:
        return max((max(bits.numerator, bits.denominator) for bits in self.bits.values()), default=0)

    @property
    def total_bits(self) -> int:
        return sum(bits.total for bits in self.bits.values())

    @property
    def squared_norms(self) -> dict[str, Fraction]:
        return {family: as_fraction(norm.squared) for family, norm in self.norms.items()}

    @property
    def appendix_bound(self) -> str:
        if isinstance(self.appendix, str):
            return "not applicable"
        return "within" if self.appendix.largest <= self.appendix.printed_bound else "exceeds"

    @property
    def corrected(self) -> dict[str, Corrected]:
        return {} if isinstance(self.appendix, str) else self.appendix.corrected

    @property
    def corrected_bound(self) -> str:
        verdicts = {figure.verdict for figure in self.corrected.values()}
        return next((v for v in ("exceeds", "not settled", "within") if v in verdicts), "not applicable")

    def _family(self, family: str) -> dict[str, Any]:
        bits, norm = self.bits.get(family, Bits()), self.norms.get(family)
        figures = {
            "degree": norm and norm.degree,
            "squared_norm": norm and exact_text(norm.squared),
            "numerator_bits": bits.numerator,
            "denominator_bits": bits.denominator,
            "total_bits": bits.total,
        }
        if corrected := self.corrected.get(family):
            figures["normal_form" if corrected.exact else "normal_form_at_most"] = exact_text(
                corrected.squared
            )
            figures["corrected_bound"] = None if corrected.bound is None else exact_text(corrected.bound)
        return figures

    @property
    def _families(self) -> list[str]:
        return [family for family in _LABELS if family in self.norms or family in self.bits]

    def summary(self) -> dict[str, Any]:
        names = ("max_bits", "total_bits", "appendix_bound", "corrected_bound")
        summary = {name: getattr(self, name) for name in names}
        if self.statement_bits is None:
            return summary
        printed = None if isinstance(self.appendix, str) else exact_text(self.appendix.printed_bound)
        families = {family: self._family(family) for family in self._families}
        details = {"statement_bits": self.statement_bits, "printed_bound": printed, "families": families}
        return summary | self.shape | details

    def verdict_lines(self) -> list[str]:
        size = f"Proof size: {self.total_bits:,} bits; the longest number has {self.max_bits:,}."
        if isinstance(self.appendix, str):
            return (
                [size, f"Appendix bound: not applicable, as {self.appendix}."]
                if "n" in self.shape
                else [size]
            )
        printed = f"d^2t = {self.appendix.setting.d}^{2 * self.appendix.t}"
        return [
            size,
            f"Appendix bound {printed}: {self.appendix_bound}. Corrected bound: {self.corrected_bound}.",
        ]

    def _table(self) -> list[str]:
        lines = [
            f"{'':22}{'degree':>7}{'squared norm':>14}{'numerator':>11}{'denominator':>13}{'total bits':>13}"
        ]
        for family in self._families:
            bits, norm = self.bits.get(family), self.norms.get(family)
            measured = f"{norm.degree:7}{decimal_text(norm.squared):>14}" if norm else f"{'':21}"
            stored = (
                f"{bits.numerator:11,}{bits.denominator:13,}{bits.total:13,}"
                if bits
                else f"{'derived, not stored':>37}"
            )
            lines.append(f"{_LABELS[family]:22}{measured}{stored}")
        return lines

    def lines(self) -> list[str]:
        lines = ["", *self._table(), "Each norm is the largest in its family; --json gives it exactly."]
        if not isinstance(self.appendix, str):
            setting = self.appendix.setting
            lines += [
                "The identity is divided by n, on the unit sphere in whitened coordinates.",
                f"It ends at B = {number_text(setting.bound)}; no B below min(n, d - 1) = "
                f"{min(setting.n, setting.d - 1)} is possible.",
                f"Printed bound: d^2t = {decimal_text(fmpq(self.appendix.printed_bound))}, "
                f"where t = {self.appendix.t} is the highest degree that is squared.",
            ]
        for family, figure in self.corrected.items():
            bound = "none" if figure.bound is None else decimal_text(figure.bound)
            lines.append(
                f"Corrected bound on {_LABELS[family][:3]} (t = {figure.t}, τ = {figure.tau}): {bound}; "
                f"its normal form has {'' if figure.exact else 'at most '}{decimal_text(figure.squared)}."
            )
        return [
            *lines,
            "",
            f"Statement size: {self.statement_bits:,} bits.",
            *self.verdict_lines(),
            "These figures describe this certificate. They are no minimum: another proof may be smaller.",
        ]


def _shape(statement: Any, appendix: Appendix | str, norms: dict[str, Norm]) -> dict[str, Any]:
    if not isinstance(statement, AntiConcentration):
        degree = max((norm.degree for norm in norms.values()), default=None)
        return {"degree": degree} | (
            {"d": len(statement.variables)} if hasattr(statement, "variables") else {}
        )
    width = statement.slab.tolerance if isinstance(statement.slab, Fit) else statement.slab.delta
    n, d = statement.table.numerators.shape
    degree = None if isinstance(appendix, str) else 2 * appendix.corrected[FREE].t
    return {"n": n, "d": d, "delta": number_text(width), "degree": degree}


def measure(verified: Verified, thorough: bool) -> Audit:
    """Unless `thorough`, only the proof's bits and the verdicts."""
    statement, steps = verified.finding.statement, verified.finding.steps
    appendix: Appendix | str = "it proves no anti-concentration of a table"
    if isinstance(statement, AntiConcentration) and steps:
        try:
            appendix = appendix_of(steps[0], thorough)
        except NotApplicable as reason:
            appendix = str(reason)
    bits = {family: found for family, found in stored_bits(verified.content["proof"]).items() if found.total}
    if not thorough:
        return Audit(bits, appendix, shape=_shape(statement, appendix, {}))
    norms = raw_norms(steps) if isinstance(appendix, str) else appendix.norms
    statement_bits = sum(found.total for found in stored_bits(verified.content["statement"]).values())
    return Audit(bits, appendix, norms, statement_bits, _shape(statement, appendix, norms))


@dataclass(frozen=True)
class Requirements:
    strict_bounds: bool = False
    max_bits: int | None = None

    def breach(self, audit: Audit) -> tuple[Status, str] | None:
        if self.max_bits is not None and audit.max_bits > self.max_bits:
            return (
                "invalid",
                f"The proof holds, but has a number of {audit.max_bits:,} bits, above {self.max_bits:,}.",
            )
        if self.strict_bounds and audit.appendix_bound == "exceeds":
            return "invalid", "The proof holds, but its norms exceed the appendix's bound."
        if self.strict_bounds and audit.appendix_bound != "within":
            return (
                "undecided",
                f"The proof holds, but the appendix's bound is not applicable: {audit.appendix}.",
            )
        return None
