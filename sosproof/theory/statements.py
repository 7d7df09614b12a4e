"""The JSON of the statements about sources."""

from flint import fmpq

from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.mass import Mass
from sosproof.kernel.statements.moment_ratio import MomentRatio
from sosproof.kernel.statements.table import Table
from sosproof.runtime.encoding import Json, table_json


def _optional(number: fmpq | None) -> str | None:
    return None if number is None else str(number)


def source_json(source: Table | Law) -> Json:
    if isinstance(source, Table):
        return table_json(source)
    stated: Json = {"law": source.name, "dimension": source.dimension}
    if source.moments:
        stated["moments"] = [list(map(str, moments)) for moments in source.moments]
    if source.p is not None:
        stated |= {"p": str(source.p), "enclosure": None}
    if (enclosure := source.enclosure) is not None:
        marginal, radial = (list(map(str, part)) for part in (enclosure.marginal, enclosure.radial))
        stated["enclosure"] = {"marginal": marginal, "radial": radial, "error": str(enclosure.error)}
    return stated


def statement_json(statement: MomentRatio | Mass) -> Json:
    projection = statement.projection
    shared = {
        "source": source_json(projection.source),
        "dense": _optional(projection.dense),
        "at_most": _optional(statement.at_most),
    }
    if isinstance(statement, Mass):
        return {"kind": "mass", "delta": str(statement.delta), "shift": str(statement.shift), **shared}
    return {
        "kind": "moment_ratio",
        "forms": "quadratic" if projection.quadratic else "linear",
        "order": statement.order,
        "at_least": _optional(statement.at_least),
        **shared,
    }
