"""From a solved identity to a refutation.

If the identity has no strict term, it says that multiplier · target ≤ 0. One never divides by the multiplier,
which may vanish: it follows that each of its terms is 0, and the search goes on with those equations.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from flint import fmpq

from sosproof.prover.cases import Case
from sosproof.prover.proofs import Identity, Known, Multiple, Proof, Sum, derive
from sosproof.prover.relaxation import Parts, Term, value_of
from sosproof.sos import steps
from sosproof.sos.gram import SquareSum


def _sums(terms: Sequence[Term]) -> list[Sum]:
    return [(term.facts, term.squares.to_json()) for term in terms]


def _strict_as_sum(facts: Sequence[Known], weight: fmpq, case: Case) -> Sum:
    root = prod((k.polynomial for k in facts if k.relation == "!="), start=case.ring.constant(1))
    return [known for known in facts if known.is_inequality], steps.squares([(weight, root)])


def with_multiplier(parts: Parts, multiplier: Sequence[Term], target: Known, weight: fmpq) -> Parts:
    """`parts` with weight · multiplier · target among its terms."""
    parts = Parts(list(parts.strict), list(parts.terms), parts.multiples)
    for term in multiplier:
        facts, weights = (*term.facts, target), [weight * w for w in term.squares.weights]
        if term.squares.basis[0] == 1 and all(known.is_strict for known in facts):
            parts.strict.insert(0, (facts, weights[0]))
            weights = [fmpq(0), *weights[1:]]
        if any(weights):
            parts.terms.append(Term(facts, replace(term.squares, weights=weights)))
    return parts


def refutation(parts: Parts, case: Case) -> Proof | None:
    if not parts.strict:
        return None
    (facts, weight), *others = parts.strict
    sums = [*_sums(parts.terms), *(_strict_as_sum(*other, case) for other in others)]
    return Identity(facts, sums, parts.multiples, weight)


def plainly(parts: Parts, case: Case, weight: fmpq) -> Proof | None:
    """The refutation when `parts` and weight · target add up to 0."""
    assert case.target is not None
    return refutation(with_multiplier(parts, unit_multiplier(case), case.target, weight), case)


def unit_multiplier(case: Case) -> list[Term]:
    return [Term((), SquareSum([case.ring.constant(1)], [fmpq(1)], [[1]]))]


def by_multiples(nonzero: Known, multiples: Sequence[Multiple]) -> Proof:
    """Refute p ≠ 0 when p is the sum of `multiples`."""
    return Identity([nonzero], (), [(known, -by * nonzero.polynomial) for known, by in multiples])


def degenerate(parts: Parts, case: Case, target: Known) -> Case:
    """The case with the equations that an identity without a strict term gives."""
    rest = [term for term in parts.terms if target not in term.facts]
    multiplier = [
        Term([k for k in t.facts if k is not target], t.squares) for t in parts.terms if target in t.facts
    ]
    bound = derive(
        -value_of(multiplier), ">=", lambda denial: Identity([denial, target], _sums(rest), parts.multiples)
    )
    equations = []
    for term in multiplier:
        for k, (weight, root) in enumerate(term.squares.terms()):
            weights = [w * (j != k) for j, w in enumerate(term.squares.weights)]
            others = [
                t if t is not term else Term(t.facts, replace(t.squares, weights=weights)) for t in multiplier
            ]
            value = prod((known.polynomial for known in term.facts), start=root)

            def refute(
                denial: Known, weight: fmpq = weight, own: Term = term, others: list[Term] = others
            ) -> Proof:
                one = SquareSum([case.ring.constant(1)], [fmpq(1)], [[1]])
                terms = [Term([*t.facts, *own.facts], t.squares) for t in [*others, Term([bound], one)]]
                return Identity([denial], _sums([t for t in terms if any(t.squares.weights)]), (), weight)

            equations.append(derive(value, "=", refute))
    return case.assuming(*equations)
