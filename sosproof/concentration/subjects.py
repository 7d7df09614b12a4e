"""The two statements that are proved by counting, as the planner sees them."""

from collections.abc import Sequence

from flint import fmpq

from sosproof.concentration.whitening import unlimited
from sosproof.concentration.witness import Witness, counted
from sosproof.kernel.points import PointSet
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.kernel.statements.completeness import Completeness
from sosproof.runtime.encoding import Json, slab_json, table_json

type Statement = AntiConcentration | Completeness


class Subject:
    """A count for each of `sets` adds up to the statement's. The last set yields the witnesses."""

    def __init__(self, statement: Statement) -> None:
        self._statement, table = statement, statement.table
        self.sets: Sequence[PointSet]
        self._json: Json
        if isinstance(statement, AntiConcentration):
            self.sets, self.models = [statement.slab.points(table)], isinstance(statement.slab, Fit)
            self._json = {"kind": "anticoncentration", "slab": slab_json(statement.slab)}
        else:
            self.sets, self.models = statement.point_sets(unlimited()), True
            self._json = {
                "kind": "completeness",
                "fit": slab_json(statement.fit),
                "models": [list(map(str, model)) for model in statement.models],
                "radius": str(statement.radius),
            }
        self._table = table_json(table)

    def json(self, at_most: int) -> Json:
        return self._json | {"at_most": at_most, "table": self._table}

    def witness(self, found: Witness | None) -> Witness | None:
        """The statement's own witness, from one of the last set."""
        statement = self._statement
        if found is None or isinstance(statement, AntiConcentration):
            return found
        model: list[fmpq] = found.direction[:-1]
        if not statement.is_far(model):
            return None
        return Witness(model, counted(statement.fit.points(statement.table), found.direction).inside)
