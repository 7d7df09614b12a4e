"""Proofs that name their facts instead of numbering them.

A derived fact carries its own proof, so a search may derive freely: only what is used gets written.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sosproof.kernel.polynomial import Fact, Poly
from sosproof.runtime.encoding import Json
from sosproof.sos import steps


@dataclass(frozen=True, eq=False)
class Known:
    """`polynomial relation 0`. It is an assumption, or else `proof` refutes its `denial`."""

    polynomial: Poly
    relation: str
    denial: Known | None = None
    proof: Proof | None = None

    @property
    def fact(self) -> Fact:
        return Fact(self.polynomial, self.relation)

    @property
    def degree(self) -> int:
        return int(self.polynomial.total_degree())

    @property
    def is_inequality(self) -> bool:
        return self.relation in (">=", ">")

    @property
    def is_strict(self) -> bool:
        return self.relation in (">", "!=")

    @property
    def positive_part(self) -> Poly:
        """What a strict fact contributes to a strict term."""
        return self.polynomial if self.relation == ">" else self.polynomial**2


type Sum = tuple[Sequence[Known], Json]  # stored squares, times the product of some inequalities
type Multiple = tuple[Known, Poly]


@dataclass(frozen=True, eq=False)
class Identity:
    strict: Sequence[Known]
    sums: Sequence[Sum] = ()
    multiples: Sequence[Multiple] = ()
    weight: Any = 1
    remainder: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Cases:
    """`nonnegative` assumes p ≥ 0 and `negative` assumes −p > 0."""

    nonnegative: Known
    first: Proof
    negative: Known
    second: Proof


@dataclass(frozen=True, eq=False)
class Theorem:
    """`proof` refutes `facts`, which are in variables of their own."""

    facts: Sequence[Known]
    proof: Proof


@dataclass(frozen=True, eq=False)
class Instance:
    """At `values`, each of the theorem's facts becomes the one that `premises` gives for it."""

    theorem: Theorem
    values: Sequence[Poly]
    premises: dict[Known, Known]


type Proof = Identity | Cases | Instance


def assume(fact: Fact) -> Known:
    return Known(fact.polynomial, fact.relation)


def denial_of(polynomial: Poly, relation: str) -> Known:
    return assume(Fact(polynomial, relation).negation())


def derive(polynomial: Poly, relation: str, refute: Callable[[Known], Proof]) -> Known:
    denial = denial_of(polynomial, relation)
    return Known(polynomial, relation, denial, refute(denial))


def times(weight: Any, *facts: Known) -> Sum:
    return facts, steps.constant(weight)


def _cited(proof: Proof) -> Iterator[Known]:
    if isinstance(proof, Identity):
        yield from proof.strict
        yield from (fact for facts, _ in proof.sums for fact in facts)
        yield from (fact for fact, _ in proof.multiples)
    elif isinstance(proof, Cases):
        yield from _cited(proof.first)
        yield from _cited(proof.second)
    else:
        yield from map(proof.premises.__getitem__, _used_facts(proof.theorem))


def support(proof: Proof) -> dict[Known, set[Known]]:
    """Each fact that `proof` rests on, after those that its own proof needs, with its assumptions."""
    found: dict[Known, set[Known]] = {}

    def visit(known: Known) -> set[Known]:
        if known not in found:
            if known.proof is None:
                found[known] = {known}
            else:
                own = {known.denial, *_branch_facts(known.proof)}
                found[known] = {a for cited in _cited(known.proof) for a in visit(cited) if a not in own}
        return found[known]

    for known in _cited(proof):
        visit(known)
    return found


def _branch_facts(proof: Proof) -> Iterator[Known]:
    if isinstance(proof, Cases):
        yield from (proof.nonnegative, proof.negative)
        yield from _branch_facts(proof.first)
        yield from _branch_facts(proof.second)


def _used_facts(theorem: Theorem) -> list[Known]:
    used = support(theorem.proof)
    return [known for known in theorem.facts if known in used] or list(theorem.facts[:1])


def _theorems(proof: Proof) -> Iterator[Theorem]:
    if isinstance(proof, Instance):
        yield proof.theorem
    elif isinstance(proof, Cases):
        yield from _theorems(proof.first)
        yield from _theorems(proof.second)


def to_json(proof: Proof, facts: Iterable[Known], theorems: Sequence[Theorem] = ()) -> Json:
    """The refutation of `facts`, in that order, when `theorems` are in scope."""
    scope, lemmas = {known: k for k, known in enumerate(facts)}, []
    for known, assumptions in support(proof).items():
        if known not in scope and known.denial and known.proof and assumptions <= scope.keys():
            lemmas.append((known.fact, to_json(known.proof, [*scope, known.denial], theorems)))
            scope[known] = len(scope)
    stated = [theorem for theorem in dict.fromkeys(_theorems(proof)) if theorem not in theorems]
    written = _rule(proof, scope, [*theorems, *stated])
    for k, theorem in reversed(list(enumerate(stated))):
        used = _used_facts(theorem)
        inner = to_json(theorem.proof, used, [*theorems, *stated[:k]])
        written = steps.theorem(used[0].polynomial.context().nvars(), [f.fact for f in used], inner, written)
    return steps.lemma(lemmas, written)


def _rule(proof: Proof, scope: dict[Known, int], theorems: Sequence[Theorem]) -> Json:
    if isinstance(proof, Identity):
        return steps.identity(
            [scope[fact] for fact in proof.strict],
            [([scope[fact] for fact in facts], squares) for facts, squares in proof.sums],
            [(scope[fact], by) for fact, by in proof.multiples if not by.is_zero()],
            proof.weight,
            proof.remainder,
        )
    if isinstance(proof, Cases):
        first = to_json(proof.first, [*scope, proof.nonnegative], theorems)
        second = to_json(proof.second, [*scope, proof.negative], theorems)
        return steps.cases(proof.nonnegative.polynomial, first, second)
    premises = [proof.premises[known] for known in _used_facts(proof.theorem)]
    restated = [steps.restated(known.fact, scope[known], len(scope)) for known in premises]
    return steps.substitute(theorems.index(proof.theorem), proof.values, restated)
