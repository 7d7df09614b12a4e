"""The kernel's refutation rules as proofs of False."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from flint import fmpq

from sosproof.export.derivation import Known, Scope, Script
from sosproof.export.formulas import ATOM, Formula, filled, integral, number, ratio, variable, written
from sosproof.kernel.polynomial import Poly, Ring, ring
from sosproof.kernel.refutation import Cases, Identity, Lemma, Refutation, Scale, Substitute, Theorem
from sosproof.runtime.squares import Weighted, derived_squares, stored_squares


@dataclass(frozen=True)
class Proved:
    """A declared theorem: its facts cannot all hold."""

    citation: str
    facts: list[Known]

    def facts_at(self, values: Sequence[Formula], context: Ring) -> list[Formula]:
        texts, polynomials = [value.at(ATOM).text for value in values], [value.value for value in values]
        return [
            replace(
                known.formula,
                text=filled(known.formula.text, texts),
                value=_composed(known.formula.value, polynomials, context),
            )
            for known in self.facts
        ]

    def applied(self, scope: Scope, values: Sequence[Formula], facts: Sequence[Known]) -> str:
        return " ".join([self.citation, *map(scope.term, values), *(known.proof for known in facts)])


def _composed(polynomial: Poly, values: Sequence[Poly], context: Ring) -> Poly:
    return polynomial.compose(*values) if values else context.constant(sum(polynomial.coeffs(), fmpq(0)))


def declare(script: Script, proof: Refutation, theorems: Sequence[Proved] = ()) -> Proved:
    scope = Scope(script, [f"x{k}" for k in range(proof.system.ring.nvars())])
    facts = [scope.assume(integral(fact.polynomial), fact.relation) for fact in proof.system.facts]
    body = _refute(proof, scope, facts, theorems)
    binders = script.dialect.binder(scope.arguments)
    binders += "".join(
        f"\n({known.proof} : {scope.proposition(known.formula, known.relation)})" for known in facts
    )
    return Proved(script.declare(script.fresh("refutation_"), binders, "False", f"exact ({body})"), facts)


def _identity(step: Identity, scope: Scope, facts: Sequence[Known]) -> str:
    def unit(k: int) -> fmpq:
        """The kernel's fact k over the multiple of it that is known here."""
        return ratio(step.system.facts[k].polynomial, facts[k].formula.value)

    weight = prod(
        (unit(k) ** (1 if facts[k].relation == ">" else 2) for k in step.strict_facts),
        start=step.strict_weight,
    )
    grouped: dict[tuple[int, ...], Weighted] = {(): derived_squares(step.remainder, step.system.ring)}
    for used, squares in step.sums:
        factor = prod(map(unit, used))
        grouped.setdefault(tuple(sorted(used)), []).extend(
            (w * factor, q) for w, q in stored_squares(squares)
        )
    return scope.impossible(
        weight,
        [facts[k] for k in step.strict_facts],
        [(squares, [facts[k] for k in used]) for used, squares in grouped.items()],
        [(by * unit(k), facts[k]) for k, by in step.multiples],
    )


def _prove(
    formula: Formula,
    relation: str,
    proof: Refutation,
    scope: Scope,
    facts: Sequence[Known],
    theorems: Sequence[Proved],
) -> Known:
    for known in facts:
        if (known.formula.text, known.relation) == (formula.text, relation):
            return known
    opposite = scope.opposite(formula, relation)
    return scope.refuting(formula, relation, opposite, _refute(proof, scope, [*facts, opposite], theorems))


def _scale(step: Scale, scope: Scope, facts: Sequence[Known], theorems: Sequence[Proved]) -> str:
    """Take t > 0 with t^k·N = 1, and apply the inner proof with t times each scaled variable."""
    script, count = scope.script, len(scope.arguments)
    inner, script.needs_roots = declare(script, step.proof, theorems), True
    context, wider = ring(count + 1), Scope(script, [*scope.arguments, script.fresh("t")])
    t, one = variable(count, context), number(1, context)
    values = [variable(j, context) for j in range(count)]
    values = [t * x if j in step.variables else x for j, x in enumerate(values)]
    lifted = [
        k._replace(formula=replace(k.formula, value=k.formula.value.project_to_context(context)))
        for k in facts
    ]
    degrees = [
        max((sum(int(m[j]) for j in step.variables) for m in known.formula.value.monoms()), default=0)
        for known in facts
    ]
    size = wider.follows(
        written(step.system.facts[step.fact].polynomial.project_to_context(context)), lifted[step.fact]
    )
    positive, unit = (
        wider.assume(t, ">"),
        wider.assume(t ** degrees[step.fact] * size.formula.at(ATOM) - one, "="),
    )
    pairs = zip(inner.facts_at(values, context), [*lifted, unit], [*degrees, 0], strict=True)
    scaled = [wider.follows(target, known, right=[positive] * degree) for target, known, degree in pairs]
    opening = f"with_root {degrees[step.fact] - 1} {size.proof}"
    absurdity = inner.applied(wider, values, scaled)
    return f"{opening} (fun {wider.term(t)} {positive.proof} {unit.proof} =>\n{absurdity})"


def _refute(step: Refutation, scope: Scope, facts: Sequence[Known], theorems: Sequence[Proved]) -> str:
    match step:
        case Identity():
            return _identity(step, scope, facts)
        case Lemma():
            lines, known = list[str](), list(facts)
            for claim, proof in step.steps:
                shown = _prove(integral(claim.polynomial), claim.relation, proof, scope, known, theorems)
                known.append(scope.named(shown, lines))
            return "\n".join([*lines, _refute(step.then, scope, known, theorems)])
        case Cases():
            on = integral(step.on)
            branches = ((scope.assume(on, ">="), step.nonnegative), (scope.opposite(on, ">="), step.negative))
            texts = [
                f"(fun {k.proof} => {_refute(proof, scope, [*facts, k], theorems)})" for k, proof in branches
            ]
            return "\n".join([f"by_sign {scope.term(on)}", *texts])
        case Theorem():
            return _refute(step.then, scope, facts, [*theorems, declare(scope.script, step.proof, theorems)])
        case Substitute():
            theorem, values = theorems[step.theorem], list(map(written, step.values))
            needed = zip(theorem.facts_at(values, step.system.ring), theorem.facts, step.proofs, strict=True)
            shown_facts = [_prove(f, k.relation, proof, scope, facts, theorems) for f, k, proof in needed]
            return theorem.applied(scope, values, shown_facts)
        case Scale():
            return _scale(step, scope, facts, theorems)
