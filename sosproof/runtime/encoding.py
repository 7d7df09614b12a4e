"""Writing the JSON of docs/format.md. Nothing here is trusted: the kernel reads the bytes afresh."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq, fmpz

from sosproof.kernel.certificate import FORMAT, VERSION
from sosproof.kernel.polynomial import Fact, Poly
from sosproof.kernel.statements.anticoncentration import Fit, Slab
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation
from sosproof.kernel.statements.table import Table

type Json = dict[str, Any]


def integers_json(values: Sequence[Any]) -> str:
    try:
        return " ".join(map(str, values))
    except ValueError:  # Python refuses to print very long integers
        return " ".join(str(fmpz(int(value))) for value in values)


def monomial_json(exponents: Iterable[int]) -> str:
    return "*".join([f"x{j}^{e}" if e > 1 else f"x{j}" for j, e in enumerate(exponents) if e]) or "1"


def polynomial_json(polynomial: Poly) -> Json:
    return {monomial_json(exponents): str(coefficient) for exponents, coefficient in polynomial.terms()}


def fact_json(fact: Fact) -> Json:
    return {"polynomial": polynomial_json(fact.polynomial), "relation": fact.relation}


def matrix_json(matrix: Any) -> list[list[str]]:
    return [[str(entry) for entry in row] for row in matrix.tolist()]


def table_json(table: Table) -> Json:
    columns = zip(table.names, table.denominators, table.numerators.T, strict=True)
    return {
        "columns": [
            {"name": name, "denominator": str(fmpz(denominator)), "values": integers_json(values.tolist())}
            for name, denominator, values in columns
        ],
        "omitted_columns": list(table.omitted_columns),
        "omitted_rows": list(table.omitted_rows),
    }


def slab_json(slab: Slab | Fit) -> Json:
    if isinstance(slab, Fit):
        return {"target": slab.target, "tolerance": str(slab.tolerance), "intercept": slab.intercept}
    return {
        "center": slab.center if isinstance(slab.center, str) else list(map(str, slab.center)),
        "delta": str(slab.delta),
        "covariance": slab.covariance if isinstance(slab.covariance, str) else matrix_json(slab.covariance),
        "phi": str(slab.phi),
    }


def _quotient_json(quotient: Quotient) -> Json:
    return {"numerator": polynomial_json(quotient.numerator), "divisors": list(quotient.divisors)}


def _relations_json(relations: Iterable[Relation]) -> list[Json]:
    return [_quotient_json(item.quotient) | {"relation": item.relation} for item in relations]


def problem_json(problem: Problem) -> Json:
    statement: Json = {
        "kind": problem.kind,
        "variables": list(problem.variables),
        "nonzero": [polynomial_json(divisor) for divisor in problem.nonzero],
        "given": _relations_json(problem.given),
    }
    if problem.kind == "polynomial":
        statement["goals"] = _relations_json(problem.goals)
    if problem.objective is not None:
        bound = None if problem.bound is None else str(problem.bound)
        statement |= {"sense": problem.sense, "objective": _quotient_json(problem.objective), "bound": bound}
    if problem.source is not None:
        statement["source"] = problem.source
    return statement


def certificate_bytes(statement: Json, steps: Sequence[Json], witness: Sequence[fmpq] | None = None) -> bytes:
    proof = {"steps": list(steps), "witness": None if witness is None else [str(entry) for entry in witness]}
    content = {"format": FORMAT, "version": VERSION, "statement": statement, "proof": proof}
    return json.dumps(content, separators=(",", ":")).encode() + b"\n"
