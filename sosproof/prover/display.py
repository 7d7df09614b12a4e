"""A checked refutation as text for people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from flint import fmpq

from sosproof.inputs.quotients import factored
from sosproof.kernel.polynomial import Fact, Poly
from sosproof.kernel.refutation import Cases, Identity, Lemma, Refutation, Scale, Substitute, Theorem
from sosproof.runtime.squares import derived_squares, stored_squares
from sosproof.runtime.text import polynomial_text

_MOST_TERMS = 40
_MOST_SQUARES = 40
_INLINE = 40  # characters of a fact that is written out wherever it is used
_FACTORED_TERMS = 60


@dataclass(frozen=True)
class Summand:
    """weight · root² · Π facts, or if there is no root, `weight` (a polynomial) times one equation."""

    weight: Poly
    root: Poly
    facts: Sequence[int]


def summands(identity: Identity) -> list[Summand]:
    """All terms but the strict one."""
    found = [Summand(w, q, facts) for facts, squares in identity.sums for w, q in stored_squares(squares)]
    found += [Summand(w, q, ()) for w, q in derived_squares(identity.remainder, identity.system.ring)]
    return found + [Summand(by, None, [fact]) for fact, by in identity.multiples]


def solved_for(identity: Identity) -> tuple[Poly, list[Summand]]:
    """The identity as `left` = Σ summands, where minus `left` is the strict term without its weight."""
    facts, weight = identity.system.facts, identity.strict_weight
    left = identity.system.ring.constant(-1)
    for k in identity.strict_facts:
        left *= facts[k].polynomial ** (1 if facts[k].relation == ">" else 2)
    return left, [replace(term, weight=term.weight / weight) for term in summands(identity)]


def identities(step: Refutation, nested: bool = False) -> Iterator[tuple[Identity, bool]]:
    """Those of a refutation in order, each with whether it is in a theorem's own variables."""
    inner: list[Refutation] = []
    match step:
        case Identity():
            yield step, nested
        case Lemma():
            inner = [*(proof for _, proof in step.steps), step.then]
        case Cases():
            inner = [step.nonnegative, step.negative]
        case Theorem():
            yield from identities(step.proof, True)
            inner = [step.then]
        case Substitute():
            inner = step.proofs
        case Scale():
            inner = [step.proof]
    for proof in inner:
        yield from identities(proof, nested)


def fresh_names(size: int, taken: Sequence[str]) -> list[str]:
    stems = (letter + "'" * primes for primes in count() for letter in "uvwst")
    stem = next(s for s in stems if not any(name.startswith(s) for name in taken))
    return [f"{stem}{k + 1}" for k in range(size)]


@dataclass(frozen=True)
class Printer:
    """Unless it is `full`, long polynomials and long sums are cut short."""

    names: Sequence[str]
    full: bool = False
    taken: Sequence[str] = ()

    def polynomial(self, polynomial: Poly) -> str:
        return polynomial_text(polynomial, self.names, None if self.full else _MOST_TERMS)

    def fact(self, fact: Fact) -> str:
        return f"{self.polynomial(fact.polynomial)} {fact.relation} 0"

    def _factor(self, polynomial: Poly, power: int = 1) -> str:
        text = self.polynomial(polynomial)
        bare = polynomial.coeffs() == [1] and (power == 1 or polynomial.total_degree() == 1)
        return (text if bare else f"({text})") + (f"^{power}" if power > 1 else "")

    def _cited(self, facts: Sequence[Fact], k: int) -> str:
        text = self._factor(facts[k].polynomial)
        return text if len(text) <= _INLINE else f"[{k + 1}]"

    def _summand(self, term: Summand, facts: Sequence[Fact]) -> str:
        inner, power = (term.weight, 1) if term.root is None else (term.root, 2)
        unit, factors = factored(inner) if 0 < len(inner) <= _FACTORED_TERMS else (fmpq(1), [(inner, 1)])
        number = unit**power * (1 if term.root is None else term.weight)
        texts = [self._factor(factor, times * power) for factor, times in factors]
        texts = sorted(texts + [self._cited(facts, k) for k in term.facts], key=lambda text: text[0] in "([")
        return ("- " if number < 0 else "+ ") + "*".join(
            [str(abs(number))] * (abs(number) != 1 or not texts) + texts
        )

    def _sum(self, terms: Sequence[Summand], facts: Sequence[Fact]) -> list[str]:
        shown = terms if self.full else terms[:_MOST_SQUARES]
        texts = [self._summand(term, facts) for term in shown] or ["+ 0"]
        texts[0] = texts[0].removeprefix("+ ") if texts[0][0] == "+" else "-" + texts[0][2:]
        return texts + [f"+ ... ({len(terms) - len(shown):,} more terms)"] * (len(shown) < len(terms))

    def _identity(self, identity: Identity, direct: bool = False) -> list[str]:
        """If it is `direct`, it reads as a positive multiple of the claim that equals nonnegative terms."""
        facts, strict, (left, terms) = identity.system.facts, identity.strict_facts, solved_for(identity)
        last, cited = len(facts) - 1, {k for term in terms for k in term.facts} | set(strict)
        if direct:
            one = left**0
            own = [Summand(fmpq(1), one, strict), *(term for term in terms if last in term.facts)]
            factor = self._sum([replace(t, facts=[k for k in t.facts if k != last]) for t in own], facts)
            terms, claim = [term for term in terms if last not in term.facts], -facts[last].polynomial
            head = (
                self.polynomial(claim) if factor == ["1"] else f"({' '.join(factor)})*{self._factor(claim)}"
            )
            cited.discard(last)
        elif not strict or (len(strict) == 1 and facts[strict[0]].relation == ">"):
            head, cited = self.polynomial(left), {k for term in terms for k in term.facts}
        else:
            head = "-" + "*".join(self._cited(facts, k) + "^2" * (facts[k].relation == "!=") for k in strict)
        texts = self._sum(terms, facts)
        one_line = f"{head} = {' '.join(texts)}"
        lines = [one_line] if len(one_line) <= 90 else [head, f"  = {texts[0]}", *indented(texts[1:])]
        labelled = [k for k in sorted(cited) if any(f"[{k + 1}]" in line for line in lines)]
        lines += [f"where [{k + 1}] is the left side of {self.fact(facts[k])}" for k in labelled]
        return lines + ["which is absurd: the left side is negative, and no term on the right is."] * (
            not direct
        )

    def _assuming(self, fact: Fact, proof: Refutation) -> list[str]:
        """A proof of `fact`. One that goes by contradiction says so."""
        last = len(proof.system.facts) - 1
        if isinstance(proof, Identity) and fact.relation == ">=" and proof.strict_facts.count(last) == 1:
            uses = [used.count(last) for used, _ in proof.sums]
            if max(uses, default=0) <= 1 and all(
                proof.system.facts[k].relation == ">" for k in proof.strict_facts
            ):
                return self._identity(proof, direct=True)
        return [f"Suppose that {self.fact(fact.negation())}.", *self.refutation(proof)]

    def _lemma(self, fact: Fact, proof: Refutation) -> list[str]:
        """One that only rearranges known facts is stated without its proof."""
        if (
            not self.full
            and isinstance(proof, Identity)
            and all(len(t.root or [0]) == 1 for t in summands(proof))
        ):
            return [f"By the facts so far, {self.fact(fact)}."]
        return [f"Lemma: {self.fact(fact)}.", *indented(self._assuming(fact, proof))]

    def claim(self, proof: Refutation) -> list[str]:
        """The proof of the fact whose negation comes last in its system."""
        return self._assuming(proof.system.facts[-1].negation(), proof)

    def refutation(self, step: Refutation) -> list[str]:
        match step:
            case Identity():
                return self._identity(step)
            case Lemma():
                lines = [line for fact, proof in step.steps for line in self._lemma(fact, proof)]
                return lines + self.refutation(step.then)
            case Cases():
                on = self.polynomial(step.on)
                first, second = (
                    indented(self.refutation(step.nonnegative)),
                    indented(self.refutation(step.negative)),
                )
                return [f"Case {on} >= 0:", *first, f"Case {on} < 0:", *second]
            case Theorem():
                system, taken = step.proof.system, [*self.taken, *self.names]
                inner = Printer(fresh_names(system.ring.nvars(), taken), self.full, taken)
                stated = [inner.fact(fact) for fact in system.facts]
                title = f"Theorem {len(system.theorems) + 1}: no real {', '.join(inner.names)} have"
                return [
                    title,
                    *indented([*stated, "Proof:", *indented(inner.refutation(step.proof))]),
                    *self.refutation(step.then),
                ]
            case Substitute():
                values = ", ".join(map(self.polynomial, step.values))
                lines = [f"That goes against Theorem {step.theorem + 1} at ({values})."]
                for proof in step.proofs:
                    fact = proof.system.facts[-1].negation()
                    if fact not in step.system.facts:
                        lines += indented([f"There {self.fact(fact)}:", *indented(self.claim(proof))])
                return lines
            case Scale():
                scaled = ", ".join(self.names[j] for j in step.variables)
                unit = self.polynomial(step.system.facts[step.fact].polynomial)
                return [
                    f"All facts are homogeneous in {scaled}, so let {unit} = 1.",
                    *self.refutation(step.proof),
                ]


def indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
