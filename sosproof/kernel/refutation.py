"""The rules that show that a system of polynomial facts has no real solution.

Each rule returns a record of what it checked, from which proofs are audited, shown and exported.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from flint import fmpq

from sosproof.kernel.document import Node, quoted
from sosproof.kernel.polynomial import (
    Fact,
    Poly,
    Ring,
    compose,
    multiply,
    product,
    read_fact,
    read_polynomial,
    read_ring,
    total,
)
from sosproof.kernel.squares import Remainder, Squares, pay_remainder, read_squares


@dataclass(frozen=True)
class System:
    """Facts in the variables of `ring`, and the systems already known to have no solution."""

    ring: Ring
    facts: tuple[Fact, ...]
    theorems: tuple[System, ...] = ()

    def assuming(self, fact: Fact) -> System:
        return replace(self, facts=(*self.facts, fact))


@dataclass(frozen=True)
class Identity:
    system: System
    strict_weight: fmpq
    strict_facts: list[int]
    sums: list[tuple[list[int], Squares]]
    multiples: list[tuple[int, Poly]]
    remainder: Remainder


@dataclass(frozen=True)
class Lemma:
    system: System
    steps: list[tuple[Fact, Refutation]]
    then: Refutation


@dataclass(frozen=True)
class Cases:
    system: System
    on: Poly
    nonnegative: Refutation
    negative: Refutation


@dataclass(frozen=True)
class Theorem:
    system: System
    proof: Refutation  # its own `system` is the theorem
    then: Refutation


@dataclass(frozen=True)
class Substitute:
    system: System
    theorem: int
    values: list[Poly]
    proofs: list[Refutation]


@dataclass(frozen=True)
class Scale:
    system: System
    variables: list[int]
    fact: int
    proof: Refutation


type Refutation = Identity | Lemma | Cases | Theorem | Substitute | Scale


def refute(node: Node, system: System) -> Refutation:
    node.budget.spend(10_000 + 10 * (len(system.facts) + len(system.theorems)), 0, "a proof step")
    return node["rule"].choose(_RULES)(node, system)


def refute_fact(node: Node, polynomial: Poly) -> Refutation:
    """Check that `polynomial` is nowhere positive."""
    return refute(node, System(polynomial.context(), (Fact(polynomial, ">"),)))


def _fact_index(node: Node, system: System, relations: Iterable[str]) -> int:
    index = node.index(len(system.facts))
    relation = system.facts[index].relation
    node.require(relation in relations, f"fact {index} is a '{relation}' fact, which cannot be used here")
    return index


def _identity(node: Node, system: System) -> Identity:
    _, strict, sums_node, multiples_node, remainder_node = node.fields(
        "rule", "strict", "sums", "multiples", "remainder"
    )
    context, facts, budget = system.ring, system.facts, node.budget

    weight_node, strict_node = strict.fields("weight", "facts")
    weight = weight_node.positive()
    strict_facts = [_fact_index(item, system, (">", "!=")) for item in strict_node.items()]
    factors = [facts[k].polynomial for k in strict_facts for _ in range(1 if facts[k].relation == ">" else 2)]
    terms = [product(factors, context, budget) * weight]

    sums = []
    for item in sums_node.items():
        used_node, squares_node = item.fields("facts", "squares")
        used = [_fact_index(index, system, (">=", ">")) for index in used_node.items()]
        squares = read_squares(squares_node, context)
        terms.append(product([*(facts[k].polynomial for k in used), squares.value], context, budget))
        sums.append((used, squares))

    multiples = []
    for item in multiples_node.items():
        fact_node, by_node = item.fields("fact", "by")
        index, by = _fact_index(fact_node, system, ("=",)), read_polynomial(by_node, context)
        terms.append(multiply(by, facts[index].polynomial, budget))
        multiples.append((index, by))

    left_over = total(terms, context, budget)
    blocks = [sums[item.index(len(sums))][1] for item in remainder_node.items()]
    if not blocks and not left_over.is_zero():
        leading = str(context.term(left_over.leading_coefficient(), left_over.monomial(0)))
        node.require(
            False, f"the terms do not cancel: {len(left_over)} are left, the first {quoted(leading)}"
        )
    remainder = pay_remainder(-left_over, blocks, remainder_node)
    return Identity(system, weight, strict_facts, sums, multiples, remainder)


def _lemma(node: Node, system: System) -> Lemma:
    _, steps_node, then = node.fields("rule", "steps", "then")
    known, steps = system, []
    for step in steps_node.items():
        claim_node, proof = step.fields("claim", "proof")
        claim = read_fact(claim_node, system.ring)
        steps.append((claim, refute(proof, known.assuming(claim.negation()))))
        known = known.assuming(claim)
    return Lemma(system, steps, refute(then, known))


def _cases(node: Node, system: System) -> Cases:
    _, on, nonnegative, negative = node.fields("rule", "on", "nonnegative", "negative")
    sign = Fact(read_polynomial(on, system.ring), ">=")
    return Cases(
        system,
        sign.polynomial,
        refute(nonnegative, system.assuming(sign)),
        refute(negative, system.assuming(sign.negation())),
    )


def _theorem(node: Node, system: System) -> Theorem:
    _, variables, facts, proof, then = node.fields("rule", "variables", "facts", "proof", "then")
    context = read_ring(variables.count(), node.budget)
    theorem = System(context, tuple(read_fact(fact, context) for fact in facts.items()), system.theorems)
    checked = refute(proof, theorem)
    return Theorem(system, checked, refute(then, replace(system, theorems=(*system.theorems, theorem))))


def _substitute(node: Node, system: System) -> Substitute:
    _, theorem_node, values_node, proofs_node = node.fields("rule", "theorem", "values", "proofs")
    index = theorem_node.index(len(system.theorems))
    theorem = system.theorems[index]
    values = [read_polynomial(v, system.ring) for v in values_node.exactly(theorem.ring.nvars(), "values")]
    proofs = []
    for fact, proof in zip(theorem.facts, proofs_node.exactly(len(theorem.facts), "proofs"), strict=True):
        instance = Fact(compose(fact.polynomial, values, system.ring, node.budget), fact.relation)
        proofs.append(refute(proof, system.assuming(instance.negation())))
    return Substitute(system, index, values, proofs)


def _scale(node: Node, system: System) -> Scale:
    _, variables_node, fact_node, proof = node.fields("rule", "variables", "fact", "proof")
    variables = [item.index(system.ring.nvars()) for item in variables_node.items()]
    variables_node.require(len(set(variables)) == len(variables), "a variable is repeated")
    index = _fact_index(fact_node, system, (">",))
    terms = sum(len(fact.polynomial) for fact in system.facts)
    node.budget.spend(terms * 200 * system.ring.nvars(), 0, "a test of homogeneity")
    for k, fact in enumerate(system.facts):
        degrees = {sum(monomial[j] for j in variables) for monomial in fact.polynomial.monoms()}
        node.require(len(degrees) <= 1, f"fact {k} is not homogeneous in the scaled variables")
        node.require(k != index or max(degrees, default=0) > 0, f"fact {k} does not change with the scale")
    unit = Fact(system.facts[index].polynomial - 1, "=")
    return Scale(system, variables, index, refute(proof, system.assuming(unit)))


_RULES: dict[str, Callable[[Node, System], Refutation]] = {
    "identity": _identity,
    "lemma": _lemma,
    "cases": _cases,
    "theorem": _theorem,
    "substitute": _substitute,
    "scale": _scale,
}
