"""Clustering a table."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sosproof.api.learning import CUT_SHORT, omission_lines, settings_until, varying_rows
from sosproof.inputs.tables import TableOptions, load_table
from sosproof.kernel.errors import InputError
from sosproof.learn.clustering import Split, cluster_rows
from sosproof.learn.position import Array
from sosproof.runtime.result import Result
from sosproof.runtime.text import csv_text, listed


@dataclass(kw_only=True, repr=False)
class ClusterResult(Result):
    """An estimate. `labels` has an entry from 0 to k − 1 for each of `rows`."""

    labels: Array
    source: str
    splits: list[Split]
    columns: tuple[str, ...]
    rows: Array

    def to_json(self) -> dict[str, Any]:
        splits = [vars(split) | {"direction": split.direction.tolist()} for split in self.splits]
        found = {"labels": self.labels.tolist(), "source": self.source, "splits": splits}
        return super().to_json() | found | {"columns": self.columns}

    def to_csv(self) -> str:
        """The rows that were used, each with its cluster."""
        pairs = zip(self.rows.tolist(), self.labels.tolist(), strict=True)
        return csv_text([*self.columns, "cluster"], ([*row, label] for row, label in pairs))


def cluster(
    data: Any,
    k: int,
    *,
    method: str = "auto",
    polish: bool = True,
    degree: int | None = None,
    table: TableOptions | None = None,
    time_limit: float = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> ClusterResult:
    """Split the rows into `k` clusters that differ in their means or in their covariances."""
    settings = settings_until(monotonic(), time_limit, method, polish, degree, seed, jobs)
    loaded = load_table(data, table or TableOptions())
    rows = varying_rows(loaded)
    n, d = rows.shape
    if isinstance(k, int | np.integer) and k <= n < k * (d + 1):
        raise InputError(
            f"too few points: {k} clusters in {d} columns need {k * (d + 1)} rows, and there are {n}"
        )
    with threadpool_limits(jobs or 1):
        found = cluster_rows(rows, k, settings, seed)
    sizes = listed([f"{size:,}" for size in np.bincount(found.labels)])
    lines = [f"An estimate, not a proof: {n:,} rows fall into clusters of {sizes}."]
    lines += ["  They were found by k-means, which did better than splitting."] * (found.source == "k-means")
    for split in found.splits:
        weights = listed(
            [f"{name} {x:.3g}" for name, x in zip(loaded.names, split.direction, strict=True)], 8
        )
        lines.append(f"  {split.size:,} rows were split along ({weights}); found by {split.source}.")
    return ClusterResult(
        status="ok",
        report="\n".join([*lines, *omission_lines(loaded), *[CUT_SHORT] * found.cut_short]),
        labels=found.labels,
        source=found.source,
        splits=found.splits,
        columns=loaded.names,
        rows=rows,
    )
