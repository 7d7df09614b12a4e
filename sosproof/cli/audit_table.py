"""Many audits at a glance: as CSV, and as a picture."""

from collections.abc import Sequence
from math import log10
from pathlib import Path
from typing import Any

from flint import fmpq

from sosproof.api.verify import Verdict
from sosproof.audit.appendix import Appendix
from sosproof.audit.bits import EQUATIONS, FREE, SPHERE, TIMES
from sosproof.cli.plots import figure
from sosproof.runtime.text import csv_text, decimal_text, printable

_NORMS = {f"norm_{family}": family for family in (FREE, TIMES, EQUATIONS, SPHERE)}
_COLUMNS = [
    *("file", "status", "n", "d", "delta", "degree", "max_bits", "total_bits", "statement_bits", *_NORMS),
    *("printed_bound", "appendix_bound", "normal_form_sigma_i", "corrected_sigma_i", "corrected_bound"),
]


def _figures(verdict: Verdict) -> dict[str, Any]:
    audit = verdict.audit
    if audit is None:
        return {}
    figures = audit.summary() | {
        name: audit.norms[f].squared for name, f in _NORMS.items() if f in audit.norms
    }
    if isinstance(audit.appendix, Appendix):
        figures["printed_bound"] = fmpq(audit.appendix.printed_bound)
    if corrected := audit.corrected.get(TIMES):
        figures |= {"normal_form_sigma_i": corrected.squared, "corrected_sigma_i": corrected.bound}
    return figures


def audit_csv(paths: Sequence[Path], verdicts: Sequence[Verdict]) -> str:
    rows = []
    for path, verdict in zip(paths, verdicts, strict=True):
        figures = _figures(verdict) | {"file": str(path), "status": verdict.status}
        rows.append([decimal_text(x, 6) if isinstance(x, fmpq) else x for x in map(figures.get, _COLUMNS)])
    return csv_text(_COLUMNS, rows).rstrip("\n")


def _log(value: Any) -> float:
    return log10(int(value.p)) - log10(int(value.q)) if value else float("nan")


def draw_audits(path: Path, paths: Sequence[Path], verdicts: Sequence[Verdict]) -> None:
    rows, places = list(map(_figures, verdicts)), range(len(paths))
    series = [
        ("largest measured norm", "o", [max(row.get(name, 0) for name in _NORMS) for row in rows]),
        ("printed bound d^2t", "|", [row.get("printed_bound") for row in rows]),
        ("σ_i in normal form", ".", [row.get("normal_form_sigma_i") for row in rows]),
        ("corrected bound on it", "<", [row.get("corrected_sigma_i") for row in rows]),
    ]
    with figure(path, (10, min(2 + 0.22 * len(rows), 40))) as picture:
        norms, bits = picture.subplots(1, 2, sharey=True, width_ratios=[2, 1])
        for label, marker, values in series:
            if any(values):
                norms.plot(list(map(_log, values)), places, marker, label=label, markeredgewidth=2)
        names = [
            printable(file.name.removesuffix(".gz").removesuffix(".json").removesuffix(".cert"))
            for file in paths
        ]
        norms.set_yticks(places, [name[-40:] for name in names], fontsize=8)
        norms.set(xlabel="log10 of the squared norm", ylim=(len(rows) - 0.5, -0.5))
        norms.grid(axis="y", color="0.92")
        bits.barh(places, [row.get("max_bits", 0) for row in rows], color="0.6")
        bits.set_xlabel("bits in the longest number")
        if norms.lines:
            picture.legend(loc="outside upper center", ncols=4, frameon=False)
