"""Builders for the refutation rules of docs/format.md. Each returns the rule's JSON."""

from collections.abc import Iterable, Sequence
from math import gcd, lcm
from typing import Any

from flint import fmpq

from sosproof.kernel.polynomial import Fact, Poly
from sosproof.runtime.encoding import Json, fact_json, integers_json, monomial_json, polynomial_json


def squares(terms: Iterable[tuple[Any, Poly]]) -> Json:
    """Σ weight · polynomial², as integer rows over the monomials that occur."""
    columns: dict[tuple[int, ...], int] = {}
    weights, rows = [], []
    for weight, polynomial in terms:
        if weight == 0 or polynomial.is_zero():
            continue
        coefficients = polynomial.coeffs()
        content = fmpq(gcd(*(int(c.p) for c in coefficients)), lcm(*(int(c.q) for c in coefficients)))
        entries = {columns.setdefault(m, len(columns)): (c / content).p for m, c in polynomial.terms()}
        weights.append(str(content**2 * weight))
        rows.append(integers_json([entries.get(k, 0) for k in range(max(entries) + 1)]))
    return {"basis": [monomial_json(monomial) for monomial in columns], "weights": weights, "rows": rows}


def constant(weight: Any) -> Json:
    """A nonnegative rational, as squares."""
    return {"basis": ["1"], "weights": [str(fmpq(weight))], "rows": ["1"]}


def identity(
    strict: Sequence[int],
    sums: Iterable[tuple[Sequence[int], Json]] = (),
    multiples: Iterable[tuple[int, Poly]] = (),
    weight: Any = 1,
    remainder: Sequence[int] = (),
) -> Json:
    """weight · Π strict facts + Σ squares · Π facts + Σ polynomial · equation = 0."""
    return {
        "rule": "identity",
        "strict": {"weight": str(fmpq(weight)), "facts": list(strict)},
        "sums": [{"facts": list(facts), "squares": stored} for facts, stored in sums],
        "multiples": [{"fact": fact, "by": polynomial_json(by)} for fact, by in multiples],
        "remainder": list(remainder),
    }


def restated(fact: Fact, known: int, negation: int) -> Json:
    """Refute the negation of `fact`, at index `negation`, when `fact` itself stands at index `known`."""
    if fact.relation == ">":
        return identity([known], [([negation], constant(1))])
    if fact.relation == ">=":
        return identity([negation], [([known], constant(1))])
    equation, inequation = (known, negation) if fact.relation == "=" else (negation, known)
    return identity([inequation], multiples=[(equation, -fact.polynomial)])


def lemma(steps: Sequence[tuple[Fact, Json]], then: Json) -> Json:
    claims = [{"claim": fact_json(claim), "proof": proof} for claim, proof in steps]
    return {"rule": "lemma", "steps": claims, "then": then} if steps else then


def cases(on: Poly, nonnegative: Json, negative: Json) -> Json:
    return {"rule": "cases", "on": polynomial_json(on), "nonnegative": nonnegative, "negative": negative}


def theorem(variables: int, facts: Iterable[Fact], proof: Json, then: Json) -> Json:
    stated = [fact_json(fact) for fact in facts]
    return {"rule": "theorem", "variables": variables, "facts": stated, "proof": proof, "then": then}


def substitute(index: int, values: Iterable[Poly], proofs: Iterable[Json]) -> Json:
    stated = [polynomial_json(value) for value in values]
    return {"rule": "substitute", "theorem": index, "values": stated, "proofs": list(proofs)}


def scale(variables: Iterable[int], fact: int, proof: Json) -> Json:
    return {"rule": "scale", "variables": list(variables), "fact": fact, "proof": proof}
