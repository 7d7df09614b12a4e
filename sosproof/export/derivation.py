"""Proof terms. Every step is one polynomial identity, stated by itself, and the signs of its parts."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import gcd, lcm
from typing import NamedTuple

from flint import fmpq

from sosproof.export.dialects import Dialect
from sosproof.export.formulas import (
    ATOM,
    VARIABLE,
    Formula,
    content,
    eliminated,
    filled,
    integral,
    ratio,
    written,
)
from sosproof.kernel.polynomial import Fact, Poly
from sosproof.runtime.squares import Weighted

SUFFIXES = {">=": "ge", ">": "gt", "=": "eq", "!=": "ne", "<=": "le", "<": "lt"}
_RUN = 8  # terms that are added in a row. A proof about a longer row grows with its square
_LONG_BITS = 64


class Known(NamedTuple):
    """`proof` shows that `formula relation 0`."""

    formula: Formula
    relation: str
    proof: str


class Signed(NamedTuple):
    """A text, and the proof of its sign."""

    text: str
    proof: str


def folded(parts: Sequence[Signed], operator: str, lemma: str) -> Signed:
    """One or more parts, joined by an operator that keeps their sign by `lemma`."""
    if len(parts) > _RUN:
        runs = [folded(parts[k : k + _RUN], operator, lemma) for k in range(0, len(parts), _RUN)]
        return folded([Signed(f"({run.text})", run.proof) for run in runs], operator, lemma)
    proof = parts[0].proof
    for part in parts[1:]:
        proof = f"({lemma} {proof} {part.proof})"
    return Signed(f" {operator} ".join(part.text for part in parts), proof)


def _factor(known: Known) -> Signed:
    return Signed(known.formula.at(ATOM).text, known.proof)


def _positive(known: Known) -> Signed:
    text, proof = _factor(known)
    return Signed(text, proof) if known.relation == ">" else Signed(f"{text}^2", f"(square_pos {proof})")


def _nonnegative(known: Known) -> Signed:
    text, proof = _factor(known)
    return Signed(text, proof if known.relation == ">=" else f"(pos_nonneg {proof})")


def _wrapped(text: str) -> str:
    """Short lines, all indented alike: Lean reads a line that starts further left as a new command."""
    wrapper = textwrap.TextWrapper(106, break_long_words=False, break_on_hyphens=False)
    lines = (part for line in text.split("\n") for part in wrapper.wrap(line))
    return "\n    ".join(lines)


class Script:
    """The declarations of one file, in order."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.blocks, self.needs_roots = dialect, list[str](), False
        self._declared: dict[tuple[str, str], str] = {}
        self._counts = Counter[str]()

    def fresh(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def declare(self, name: str, binders: str, statement: str, proof: str) -> str:
        """Gives the way to cite it."""
        header = _wrapped(name + self.dialect.roots * self.needs_roots + binders)
        self.blocks.append(self.dialect.declaration.format(header, _wrapped(statement), _wrapped(proof)))
        return self.dialect.cited.format(name)

    def _once(self, stem: str, binders: str, statement: str, proof: str) -> str:
        key = binders, statement
        if key not in self._declared:
            self._declared[key] = self.declare(self.fresh(stem), binders, statement, proof)
        return self._declared[key]

    def step(self, step: Step, arguments: Sequence[str]) -> str:
        """The proof of a step at `arguments`. One that recurs in other variables is declared once."""
        dialect = self.dialect
        facts = "".join(
            f"\n({k.proof} : {dialect.proposition(k.formula.text, k.relation)})" for k in step.proofs.values()
        )
        used = list(dict.fromkeys(VARIABLE.findall(" ".join([step.left, step.right, facts]))))
        names = {index: f"x{k}" for k, index in enumerate(used)}
        equation = f"{step.left if used else f'({step.left} : {dialect.field})'} = {step.right}"
        equation, facts, conclusion = (
            VARIABLE.sub(lambda match: names[match[1]], text) for text in (equation, facts, step.conclusion)
        )
        binder = dialect.binder(list(names.values()))
        identity = self._once(
            "identity_", binder, equation, dialect.by_field if "/" in equation else dialect.by_ring
        )
        proof = f"exact ({step.lemma} ({' '.join([identity, *names.values()])}) {' '.join(step.signs)})"
        citation = self._once("step_", binder + facts, conclusion, proof)
        return " ".join([citation, *(arguments[int(index)] for index in used), *step.proofs])


@dataclass
class Step:
    """`lemma` gives the conclusion from left = right and from `signs`, which use the facts that were cited.

    It is a theorem by itself, since Coq is slow to infer arguments among many hypotheses.
    """

    lemma: str
    conclusion: str
    left: str = ""
    right: str = "0"
    signs: Sequence[str] = ()
    proofs: dict[str, Known] = field(default_factory=dict)

    def cite(self, known: Known) -> Known:
        if known.proof not in self.proofs:
            self.proofs[known.proof] = known._replace(proof=f"h{len(self.proofs)}")
        return self.proofs[known.proof]


@dataclass(frozen=True)
class Scope:
    """Variable k is the term `arguments[k]`. Each variable in `solved` is fixed by its equation."""

    script: Script
    arguments: list[str]
    solved: dict[int, Known] = field(default_factory=dict)

    def term(self, formula: Formula) -> str:
        return filled(formula.at(ATOM).text, self.arguments)

    def proposition(self, formula: Formula, relation: str) -> str:
        return self.script.dialect.proposition(filled(formula.text, self.arguments), relation)

    def assume(self, formula: Formula, relation: str) -> Known:
        return Known(formula, relation, self.script.fresh("h"))

    def opposite(self, formula: Formula, relation: str) -> Known:
        negation = Fact(formula.value, relation).negation().relation
        return self.assume(formula if relation in ("=", "!=") else -formula.at(ATOM), negation)

    def refuting(self, formula: Formula, relation: str, opposite: Known, absurdity: str) -> Known:
        proof = f"(refuting_{SUFFIXES[relation]} {self.term(formula)} (fun {opposite.proof} =>\n{absurdity}))"
        return Known(formula, relation, proof)

    def named(self, known: Known, lines: list[str]) -> Known:
        """The same fact under a short name, which is defined in `lines`."""
        if " " not in known.proof:
            return known
        name, statement = self.script.fresh("h"), self.proposition(known.formula, known.relation)
        lines.append(self.script.dialect.local.format(name=name, statement=statement, proof=known.proof))
        return known._replace(proof=name)

    def _number(self, value: fmpq) -> Signed:
        return Signed(str(value), self.script.dialect.numeral)

    def _vanishing(self, multiples: Iterable[tuple[Poly, Known]]) -> Signed:
        terms = [
            Signed(f"{written(by).at(ATOM).text} * {_factor(known).text}", f"(times_zero {known.proof})")
            for by, known in multiples
        ]
        return folded(terms or [Signed("0", "zero_zero")], "+", "plus_zero")

    def _squares(self, squares: Weighted) -> Signed:
        """The weights are integers. Coq is slow on long numerals, so neighbours share their factors."""
        numeral, weights = self.script.dialect.numeral, [int(weight.p) for weight, _ in squares]
        common, middle = gcd(*weights), len(squares) // 2
        if middle and common.bit_length() > _LONG_BITS:
            rest = self._squares([(weight / common, root) for weight, root in squares])
            return folded([Signed(str(fmpq(common)), f"(pos_nonneg {numeral})"), rest], "*", "times_nonneg")
        if middle > 1 and max(weights).bit_length() > 2 * _LONG_BITS:
            terms = [self._squares(squares[:middle]), self._squares(squares[middle:])]
        else:
            terms = [
                Signed(f"{weight} * {written(root).at(ATOM).text}^2", f"(square_term {numeral})")
                for weight, root in squares
            ]
        text, proof = folded(terms, "+", "plus_nonneg")
        return Signed(f"({text})", proof)

    def impossible(
        self,
        weight: fmpq,
        strict: Sequence[Known],
        sums: Sequence[tuple[Weighted, Sequence[Known]]],
        multiples: Sequence[tuple[Poly, Known]],
    ) -> str:
        """A proof of False from the kernel's `identity` rule, scaled so that its numbers are integers."""
        step = Step("impossible", "False")
        strict, multiples = list(map(step.cite, strict)), [(by, step.cite(known)) for by, known in multiples]
        sums = [
            ([(w * content(q) ** 2, q / content(q)) for w, q in part], list(map(step.cite, facts)))
            for part, facts in sums
            if part
        ]
        numbers = [weight, *(w for part, _ in sums for w, _ in part), *(content(by) for by, _ in multiples)]
        scale = lcm(*(int(x.q) for x in numbers))
        positive = folded([self._number(weight * scale), *map(_positive, strict)], "*", "times_pos")
        terms = [
            folded(
                [
                    self._squares([(w * scale, q) for w, q in sorted(part, key=lambda term: term[0].q)]),
                    *map(_nonnegative, facts),
                ],
                "*",
                "times_nonneg",
            )
            for part, facts in sums
        ]
        nonnegative = folded(terms or [Signed("0", "zero_nonneg")], "+", "plus_nonneg")
        zero = self._vanishing((by * scale, known) for by, known in multiples)
        step.left = f"{positive.text} + ({nonnegative.text}) + ({zero.text})"
        step.signs = positive.proof, nonnegative.proof, zero.proof
        return self.script.step(step, self.arguments)

    def _multiplier(self, number: fmpq, factors: Sequence[Known], relation: str) -> Signed:
        if relation in (">=", ">"):
            return folded([self._number(number), *map(_positive, factors)], "*", "times_pos")
        proof = f"(pos_nonzero {self.script.dialect.numeral})"
        parts = [
            Signed(str(number), proof) if number > 0 else Signed(f"-({-number})", f"(neg_nonzero {proof})")
        ]
        for known in factors:
            text, proof = _factor(known)
            parts.append(Signed(text, f"(pos_nonzero {proof})" if known.relation == ">" else proof))
        return folded(parts, "*", "times_nonzero")

    def reduced(self, polynomial: Poly) -> tuple[Poly, dict[int, Poly]]:
        return eliminated(polynomial, {j: known.formula.value for j, known in self.solved.items()})

    def follows(
        self, target: Formula, source: Known, left: Sequence[Known] = (), right: Sequence[Known] = ()
    ) -> Known:
        """`target` has the sign of `source`, since target·Π left is a multiple of source·Π right.

        The factors are `>` or `!=` facts. For an inequality, the latter enter as squares.
        """
        relation = source.relation
        if target.text == source.formula.text:
            return source
        sides = []
        for value, factors in ((target.value, left), (source.formula.value, right)):
            for known in factors:
                value = value * known.formula.value ** (
                    2 if known.relation == "!=" and ">" in relation else 1
                )
            sides.append(value)
        factor = ratio(self.reduced(sides[0])[0], self.reduced(sides[1])[0])
        multiples = self.reduced(sides[0] - sides[1] * factor)[1]
        scale = lcm(int(factor.q), *(int(content(by).q) for by in multiples.values()))
        step = Step(f"follows_{SUFFIXES[relation]}", self.script.dialect.proposition(target.text, relation))
        first = self._multiplier(fmpq(scale), list(map(step.cite, left)), relation)
        second = self._multiplier(factor * scale, list(map(step.cite, right)), relation)
        zero = self._vanishing((by * scale, step.cite(self.solved[j])) for j, by in multiples.items())
        step.left = f"{first.text} * {target.at(ATOM).text}"
        step.right = f"{second.text} * {source.formula.at(ATOM).text} + ({zero.text})"
        step.signs = first.proof, second.proof, zero.proof, step.cite(source).proof
        return Known(target, relation, f"({self.script.step(step, self.arguments)})")

    def solve(self, index: int, equation: Known, lines: list[str]) -> None:
        """Fix a variable by an equation, which is first freed of those fixed before."""
        plain = integral(self.reduced(equation.formula.value)[0])
        self.solved[index] = self.named(self.follows(plain, equation), lines)
