"""Sum-of-squares proofs built by the rules of §2.1: addition, multiplication, substitution and transitivity.

A proof is one identity, conclusion = Σ weight·root²·(a product of axioms) + Σ polynomial·(an equation),
so its degree is measured, not estimated. Nothing here is trusted: `check` hands the identity to the kernel.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import mul
from typing import Any, NamedTuple

from flint import fmpq

from sosproof.claims import inequalities
from sosproof.inputs.numbers import exact
from sosproof.inputs.polynomials import polynomial_in, relations_in
from sosproof.kernel import limits
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.polynomial import Fact, Poly, ring
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation
from sosproof.runtime.encoding import certificate_bytes, problem_json
from sosproof.runtime.result import Result
from sosproof.runtime.text import listed, polynomial_text
from sosproof.sos import steps

MOST_SQUARES = 100_000
MOST_PRODUCTS = 10**8  # of two terms, in one step
_SHOWN_TERMS = 12


class Term(NamedTuple):
    """weight · root² · the product of the axioms numbered `used`."""

    weight: fmpq
    root: Poly
    used: tuple[int, ...] = ()


def check_size(squares: int = 0, products: int = 0) -> None:
    if squares > MOST_SQUARES or products > MOST_PRODUCTS:
        raise LimitExceeded(
            f"this proof is past the limit of {MOST_SQUARES:,} squares or {MOST_PRODUCTS:,} products of terms"
        )


def times(left: Poly, right: Poly) -> Poly:
    check_size(products=len(left) * len(right))
    return left * right


def power(base: Poly, exponent: int) -> Poly:
    return reduce(times, [base] * exponent, base.context().constant(1))


class Axioms:
    """Named variables, and relations `given` about them as text or SymPy. Every proof starts here."""

    def __init__(self, variables: str | Sequence[str], given: str | Iterable[Any] = ()) -> None:
        names = variables.replace(",", " ").split() if isinstance(variables, str) else map(str, variables)
        self.variables = tuple(names)
        if not 0 < len(set(self.variables)) == len(self.variables) <= limits.VARIABLES:
            raise InputError(f"give 1 to {limits.VARIABLES:,} different names, not {listed(self.variables)}")
        self.facts = [
            fact
            for item in ([given] if isinstance(given, str) else given)
            for fact in ([item] if isinstance(item, Fact) else relations_in(self.variables, item))
        ]
        if any(fact.relation == "!=" for fact in self.facts):
            raise InputError("the rules of the proof builder have no use for a != axiom")

    def polynomial(self, item: Any) -> Poly:
        """Text, SymPy or a number as a FLINT polynomial, which has the usual arithmetic."""
        return polynomial_in(self.variables, item)

    @property
    def generators(self) -> tuple[Poly, ...]:
        return tuple(ring(len(self.variables)).gens())

    @property
    def given(self) -> list[Proof]:
        """Each axiom as a proof of itself."""
        one = self.polynomial(1)
        return [
            Proof(self, fact.polynomial, "=", [], {k: one})
            if fact.relation == "="
            else Proof(self, fact.polynomial, ">=", [Term(fmpq(1), one, (k,))], {})
            for k, fact in enumerate(self.facts)
        ]

    def square(self, root: Any, weight: Any = 1) -> Proof:
        """weight · root² ≥ 0."""
        if (factor := exact(weight, "a weight")) < 0:
            raise InputError(
                f"an inequality can be multiplied only by a number that is not negative: {weight}"
            )
        polynomial = self.polynomial(root)
        terms = [Term(factor, polynomial)] if factor and not polynomial.is_zero() else []
        return Proof(self, factor * times(polynomial, polynomial), ">=", terms, {})

    def sum(self, proofs: Iterable[Proof]) -> Proof:
        """The addition rule, for any number of proofs."""
        total, terms, multiples, relation = self.polynomial(0), list[Term](), dict[int, Poly](), "="
        for proof in proofs:
            self.require_own(proof)
            total, relation = total + proof.conclusion, relation if proof.relation == "=" else ">="
            terms += proof.terms
            check_size(len(terms))
            for k, by in proof.multiples.items():
                multiples[k] = multiples.get(k, 0) + by
        return Proof(self, total, relation, terms, multiples)

    def require_own(self, proof: Proof) -> None:
        if proof.axioms is not self and (proof.axioms.variables, proof.axioms.facts) != (
            self.variables,
            self.facts,
        ):
            raise InputError("these proofs start from different axioms: bring them together with `chain`")


@dataclass(frozen=True, repr=False, eq=False)
class Proof:
    """The axioms imply `conclusion relation 0`. Proofs add and multiply with + and *."""

    axioms: Axioms
    conclusion: Poly
    relation: str
    terms: list[Term]
    multiples: dict[int, Poly]

    @cached_property
    def degree(self) -> int:
        """Of the largest term of the identity, before any cancels."""
        sizes = [int(fact.polynomial.total_degree()) for fact in self.axioms.facts]
        squares = (
            2 * int(term.root.total_degree()) + sum(sizes[k] for k in term.used) for term in self.terms
        )
        multiples = (
            int(by.total_degree()) + sizes[k] for k, by in self.multiples.items() if not by.is_zero()
        )
        return max((0, *squares, *multiples))

    def _text(self, polynomial: Poly) -> str:
        return polynomial_text(polynomial, self.axioms.variables, _SHOWN_TERMS)

    def __repr__(self) -> str:
        return f"<unchecked proof, degree {self.degree}: {self._text(self.conclusion)} {self.relation} 0>"

    def _proof(self, other: Any) -> Proof:
        return other if isinstance(other, Proof) else self.axioms.square(1, other)

    def __add__(self, other: Any) -> Proof:
        return self.axioms.sum([self, self._proof(other)])

    def __mul__(self, other: Any) -> Proof:
        """By a proof or a number that is not negative. An equation may be multiplied by any polynomial."""
        if isinstance(other, Proof):
            self.axioms.require_own(other)
        if self.relation == "=":
            factor = other.conclusion if isinstance(other, Proof) else self.axioms.polynomial(other)
            multiples = {k: times(by, factor) for k, by in self.multiples.items()}
            return replace(self, conclusion=times(self.conclusion, factor), multiples=multiples)
        if (other := self._proof(other)).relation == "=":
            return other * self  # type: ignore[no-any-return]
        left, right = (sum(len(term.root) for term in proof.terms) for proof in (self, other))
        check_size(len(self.terms) * len(other.terms), left * right)
        terms = [
            Term(a.weight * b.weight, a.root * b.root, tuple(sorted(a.used + b.used)))
            for a in self.terms
            for b in other.terms
        ]
        # (s + e)(s' + e') = s·s' + e·(s' + e') + s·e', where s stands for squares and e for equations.
        multiples = {k: times(by, other.conclusion) for k, by in self.multiples.items()}
        own_squares = self.conclusion - sum(
            by * self.axioms.facts[k].polynomial for k, by in self.multiples.items()
        )
        for k, by in other.multiples.items():
            multiples[k] = multiples.get(k, 0) + times(by, own_squares)
        return Proof(self.axioms, times(self.conclusion, other.conclusion), ">=", terms, multiples)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Proof:
        if exponent not in range(limits.DEGREE + 1):
            raise InputError(f"the exponent must be a whole number from 0 to {limits.DEGREE}, not {exponent}")
        even = self.axioms.square(power(self.conclusion, exponent // 2))
        return even * self if exponent % 2 else even

    def substitute(self, values: Mapping[str, Any], variables: str | Sequence[str] | None = None) -> Proof:
        """The substitution rule: put polynomials in `variables` for the old ones, in the axioms too."""
        if unknown := set(values) - set(self.axioms.variables):
            raise InputError(f"there is no variable {listed(sorted(unknown))} to substitute for")
        plain = Axioms(self.axioms.variables if variables is None else variables)
        images = [plain.polynomial(values.get(name, name)) for name in self.axioms.variables]

        def image(polynomial: Poly) -> Poly:
            return polynomial.compose(*images, ctx=ring(len(plain.variables)))

        facts = [Fact(image(fact.polynomial), fact.relation) for fact in self.axioms.facts]
        terms = [term._replace(root=image(term.root)) for term in self.terms]
        multiples = {k: image(by) for k, by in self.multiples.items()}
        return Proof(Axioms(plain.variables, facts), image(self.conclusion), self.relation, terms, multiples)

    def chain(self, *premises: Proof, axioms: Axioms | None = None) -> Proof:
        """The transitivity rule: given a proof of each of this one's axioms, a proof from their axioms.

        With no axioms to prove, name the new `axioms`.
        """
        axioms = axioms or (premises[0].axioms if premises else self.axioms)
        if len(premises) != len(self.axioms.facts) or axioms.variables != self.axioms.variables:
            raise InputError(
                f"give {len(self.axioms.facts)} proofs in the same variables, one for each axiom"
            )
        for fact, premise in zip(self.axioms.facts, premises, strict=True):
            if premise.conclusion != fact.polynomial or (fact.relation == "=" and premise.relation != "="):
                raise InputError(
                    f"{premise!r} does not prove {self._text(fact.polynomial)} {fact.relation} 0"
                )
        parts = [
            reduce(mul, (premises[k] for k in term.used), axioms.square(term.root, term.weight))
            for term in self.terms
        ]
        total = axioms.sum([*parts, *(premises[k] * by for k, by in self.multiples.items())])
        return replace(total, relation=self.relation)

    def concludes(self, relation: Any) -> Proof:
        """The same proof, of `relation`. It may differ from the conclusion by multiples of the equations."""
        facts = [relation] if isinstance(relation, Fact) else relations_in(self.axioms.variables, relation)
        if len(facts) != 1 or facts[0].relation not in (">=", self.relation):
            raise InputError(f"this proof can conclude one relation, with >=, <= or {self.relation}")
        gap, multiples = facts[0].polynomial - self.conclusion, dict(self.multiples)
        for k, fact in enumerate(self.axioms.facts):
            if fact.relation == "=" and not fact.polynomial.is_zero():
                quotient, gap = divmod(gap, fact.polynomial)
                multiples[k] = multiples.get(k, 0) + quotient
        if not gap.is_zero():
            raise InputError(f"that is not what was proved: the two differ by {self._text(gap)}")
        return Proof(self.axioms, facts[0].polynomial, facts[0].relation, self.terms, multiples)

    def check(self) -> Result:
        """Write an ordinary certificate, and have the kernel check it."""
        axioms, groups = self.axioms, dict[tuple[int, ...], list[tuple[fmpq, Poly]]]()
        for term in self.terms:
            groups.setdefault(term.used, []).append((term.weight, term.root))
        # The negation of an equation enters the identity squared.
        factor = -self.conclusion if self.relation == "=" else 1
        step = steps.identity(
            [len(axioms.facts)],
            [(used, steps.squares(part)) for used, group in groups.items() for part in _batches(group)],
            [(k, by * factor) for k, by in self.multiples.items() if not by.is_zero()],
        )
        given = tuple(Relation(Quotient(fact.polynomial), fact.relation) for fact in axioms.facts)
        goal = Relation(Quotient(self.conclusion), self.relation)
        data = certificate_bytes(
            problem_json(Problem("polynomial", axioms.variables, (), given, (goal,))), [step]
        )
        finding = check(data).finding
        report = "\n".join([*inequalities.describe(finding), f"The proof has degree {self.degree}."])
        return Result(status=finding.status, report=report, certificate=data)


def _batches(squares: list[tuple[fmpq, Poly]]) -> Iterable[list[tuple[fmpq, Poly]]]:
    """Squares stored together share a basis, and checking costs the cube of its length."""
    batch, basis = list[tuple[fmpq, Poly]](), set[tuple[int, ...]]()
    for weight, root in squares:
        monomials = set(root.monoms())
        if batch and len(basis | monomials) > max(24, 1.2 * len(monomials)):
            yield batch
            batch, basis = [], set()
        batch.append((weight, root))
        basis |= monomials
    yield batch
