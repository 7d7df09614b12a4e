"""What to try after `certify`: the columns to blame, and the commands that go on from here."""

import os
import shlex
from dataclasses import replace
from typing import Any

from sosproof.api.counting import CountResult
from sosproof.concentration.columns import Cause, dependence, suspects
from sosproof.inputs.slabs import SlabOptions
from sosproof.inputs.tables import TableOptions, is_file
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.runtime.text import listed, number_text, printable


def _joined(values: Any) -> Any:
    return values if values is None or isinstance(values, str) else ",".join(map(str, values))


def _command(source: Any, statement: AntiConcentration, slab: SlabOptions, table: TableOptions) -> str:
    fit = statement.slab if isinstance(statement.slab, Fit) else None
    values = {
        "--delta": None if isinstance(statement.slab, Fit) else number_text(statement.slab.delta),
        "--target": fit and statement.table.names[fit.target],
        "--tolerance": fit and number_text(fit.tolerance),
        "--center": _joined(slab.center),
        "--covariance": slab.covariance,
        "--phi": slab.phi if "phi" in slab.given() else None,
        "--columns": _joined(table.columns),
        "--exclude": _joined(table.exclude),
        "--decimal": table.decimal,
        "--sheet": table.sheet,
    }
    flags = {
        "--absolute": slab.absolute,
        "--no-intercept": not slab.intercept,
        "--drop-missing": table.drop_missing,
        "--header": table.header is True,
        "--no-header": table.header is False,
    }
    words = [word for name, value in values.items() if value is not None for word in (name, str(value))]
    return printable(
        shlex.join(["sosproof", "certify", os.fspath(source), *words, *filter(flags.get, flags)])
    )


def _causes(result: CountResult, statement: AntiConcentration) -> list[Cause]:
    if result.review is not None and result.review.nulls:
        return [dependence(statement, null) for null in result.review.nulls]
    if result.direction is None or result.lower is None:
        return []
    return suspects(statement, result.direction, int(result.lower * statement.table.size))


def advice(result: CountResult, source: Any, slab: SlabOptions, table: TableOptions) -> list[str]:
    statement = result.statement
    if not isinstance(statement, AntiConcentration):
        return []
    causes = _causes(result, statement)
    lines = list(dict.fromkeys(f"{cause.sentence}: {listed(cause.columns)}." for cause in causes[:5]))
    typed = is_file(source) and (slab.covariance is None or is_file(slab.covariance))
    culprits = list(dict.fromkeys(cause.culprit for cause in causes if cause.culprit))
    if 0 < len(culprits) < len(statement.table.names):
        earlier = [] if table.exclude is None else [_joined(table.exclude)]
        without = replace(table, exclude=[*earlier, *culprits])
        rerun = _command(source, statement, slab, without) if typed else printable(f"exclude={culprits!r}")
        lines.append(f"To rerun without {listed(culprits)}: {rerun}")
    if result.method == "split":
        rerun = (
            f"{_command(source, statement, slab, table)} --method majorant" if typed else 'method="majorant"'
        )
        lines.append(f"The proof is a case split. For the paper's single identity: {rerun}")
    return lines
