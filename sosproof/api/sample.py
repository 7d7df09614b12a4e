"""Samples of a law as files and reports, and its almost k-wise independence."""

import io
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sosproof.inputs.tables import default_names, load_table
from sosproof.runtime.files import PathLike
from sosproof.runtime.result import Result
from sosproof.runtime.text import decimal_text, exact_text
from sosproof.theory.laws import Distribution, Floats, Interval, law


@dataclass(kw_only=True, repr=False)
class SampleResult(Result):
    rows: Floats | None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | ({} if self.rows is None else {"rows": self.rows.tolist()})


def source_law(name: str, dimension: int, matrix: PathLike | None, offset: str | None) -> Distribution:
    """A named law, or its image under the matrix in a file and an offset such as "1,0.5"."""
    named, shift = law(name, dimension), None if offset is None else offset.split(",")
    if matrix is None:
        return named if shift is None else named.affine(np.eye(len(shift), dtype=int).tolist(), shift)
    table = load_table(matrix)
    rows = [list(map(Fraction, row, table.denominators, strict=True)) for row in table.numerators.tolist()]
    return named.affine(rows, shift)


def sample_bytes(rows: Floats, binary: bool) -> bytes:
    """.npy, or CSV whose numbers read back as the same doubles."""
    if binary:
        np.save(out := io.BytesIO(), rows)
        return out.getvalue()
    lines = [",".join(default_names(rows.shape[1])), *(",".join(map(repr, row)) for row in rows.tolist())]
    return "\n".join([*lines, ""]).encode()


def sample_result(rows: Floats, with_rows: bool) -> SampleResult:
    report = f"Drew {len(rows):,} rows of {rows.shape[1]:,} coordinates."
    return SampleResult(status="ok", report=report, rows=rows if with_rows else None)


def independence_result(distribution: Distribution, k: int) -> Result:
    """Definition 2.20. `lower` and `upper` enclose the ratio."""
    ratio = distribution.independence(k)
    lower, upper = (ratio.lower, ratio.upper) if isinstance(ratio, Interval) else (ratio, ratio)
    value = f"is {exact_text(lower)}" if lower == upper else f"is about {decimal_text(lower, 15)}"
    gamma = decimal_text(max(1 - lower, upper - 1), 6, "ROUND_CEILING")
    report = (
        f"For any {k} coordinates, the mean of the product of their squares, over the product of the means, "
        f"{value}.\nSo the law is almost {k}-wise independent, with γ at most {gamma}."
    )
    return Result(status="ok", report=report, lower=lower, upper=upper)
