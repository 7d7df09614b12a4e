"""Small deductions that need no solver."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any

from flint import fmpq

from sosproof.kernel.polynomial import Poly
from sosproof.prover.cases import Case, constant_term, holds
from sosproof.prover.proofs import Identity, Known, Multiple, Proof, Sum, denial_of, derive, times
from sosproof.sos import steps
from sosproof.sos.gram import content


def ratio(polynomial: Poly, other: Poly) -> fmpq | None:
    """The number that `other` must be multiplied by to give `polynomial`, if there is one."""
    if not other or len(polynomial) != len(other) or polynomial.monomial(0) != other.monomial(0):
        return None
    factor = polynomial.leading_coefficient() / other.leading_coefficient()
    return factor if polynomial == other * factor else None


def by_signs(known: Known, case: Case) -> Proof | None:
    """Refute an inequality in which no term can be positive, by the signs of the variables."""
    polynomial, signs = known.polynomial, case.signs
    if not known.is_inequality:
        return _by_constant(known)
    if not signs and any(c > 0 for c in polynomial.coeffs()):
        return None
    groups: defaultdict[tuple[Known, ...], list[tuple[fmpq, Poly]]] = defaultdict(list)
    strict: tuple[list[Known], Any] | None = ([known], 1) if known.is_strict else None
    sums: list[Sum] = [] if known.is_strict else [times(1, known)]
    for k in range(len(polynomial)):
        exponents, weight = polynomial.monomial(k), -polynomial.coefficient(k)
        odd = [j for j, e in enumerate(exponents) if e % 2]
        if not all(j in signs and signs[j] is not known for j in odd):
            return None
        weight /= prod(signs[j].polynomial.leading_coefficient() for j in odd)
        if weight < 0:
            return None
        if strict is None and all(j in signs and signs[j].is_strict for j, e in enumerate(exponents) if e):
            factors = [signs[j] for j, e in enumerate(exponents) for _ in range(e)]
            strict = factors, -polynomial.coefficient(k) / prod(f.polynomial.coefficient(0) for f in factors)
        else:
            root = case.ring.from_dict({tuple(e // 2 for e in exponents): 1})
            groups[tuple(signs[j] for j in odd)].append((weight, root))
    if strict is None:
        return None
    sums += [(facts, steps.squares(terms)) for facts, terms in groups.items()]
    return Identity(strict[0], sums, weight=strict[1])


def _by_constant(known: Known) -> Proof | None:
    value = constant_term(known.polynomial)
    if not known.polynomial.is_constant() or holds(known.relation, value):
        return None
    return Identity([], multiples=[(known, -known.polynomial / value**2)]) if value else Identity([known])


def evident(polynomial: Poly, case: Case) -> Known | None:
    """That `polynomial` is positive, or else nonnegative, if that is a hypothesis or plain from its terms."""
    for relation in (">", ">="):
        for known in case.inequalities:
            if known.relation == relation and (factor := ratio(polynomial, known.polynomial)) and factor > 0:
                return rewritten(known, factor)
        denial = denial_of(polynomial, relation)
        if proof := by_signs(denial, case):
            return Known(polynomial, relation, denial, proof)
    return None


def rewritten(
    known: Known, weight: Any = 1, positive: Sequence[Known] = (), multiples: Sequence[Multiple] = ()
) -> Known:
    """The like fact about weight · Π positive facts · known + Σ polynomial · equation."""
    if weight == 1 and not positive and not multiples:
        return known
    factor = prod(
        (fact.positive_part for fact in positive), start=known.polynomial.context().constant(weight)
    )
    scaled = factor * known.polynomial
    result = sum((by * equation.polynomial for equation, by in multiples), scaled)

    def refute(denial: Known) -> Proof:
        if known.relation == ">":
            return Identity([known, *positive], [times(1, denial)], multiples, weight)
        if known.relation == ">=":
            root = prod((f.polynomial for f in positive if f.relation == "!="), start=factor**0)
            signed = [fact for fact in positive if fact.relation == ">"]
            return Identity([denial], [([known, *signed], steps.squares([(weight, root)]))], multiples)
        if known.relation == "=":
            return Identity(
                [denial], (), [(fact, -by * result) for fact, by in [(known, factor), *multiples]]
            )
        paid = [(denial, -scaled), *((fact, by * scaled) for fact, by in multiples)]
        return Identity([known, *positive, *positive], (), paid, weight**2)

    return derive(result, known.relation, refute)


def reduced(known: Known, positive: Sequence[Known], multiples: Sequence[Multiple]) -> Known:
    """As `rewritten`, scaled to coprime integer coefficients."""
    scaled = prod((fact.positive_part for fact in positive), start=known.polynomial)
    unit = 1 / content(sum((by * equation.polynomial for equation, by in multiples), scaled).coeffs())
    return rewritten(known, unit, positive, [(equation, by * unit) for equation, by in multiples])


def nonzero_factor(factor: Poly, known: Known) -> Known:
    """A factor of a strict fact is not 0."""
    return derive(
        factor, "!=", lambda denial: Identity([known], (), [(denial, -known.positive_part / factor)])
    )


def strengthened(weak: Known, nonzero: Known) -> Known:
    """p ≥ 0 and c · p ≠ 0 give p > 0."""
    weight = (weak.polynomial.leading_coefficient() / nonzero.polynomial.leading_coefficient()) ** 2
    return derive(
        weak.polynomial, ">", lambda denial: Identity([nonzero], [times(1, weak, denial)], (), weight)
    )


def squeezed(above: Known, below: Known) -> Known:
    """p ≥ 0 and −c · p ≥ 0 give p = 0."""
    weight = -above.polynomial.leading_coefficient() / below.polynomial.leading_coefficient()
    return derive(above.polynomial, "=", lambda denial: Identity([denial], [times(weight, above, below)]))


def vanishing(root: Poly, square: Known) -> Known:
    """From −c · q² ≥ 0 for a positive c, or q² = 0: q's square-free part `root` is 0."""
    zero = square
    if square.is_inequality:
        unit, factors = square.polynomial.factor_squarefree()
        half = prod(factor ** (power // 2) for factor, power in factors)
        zero = derive(half, "=", lambda denial: Identity([denial], [times(-1 / unit, square)]))
    return radical(root, zero, [])


def radical(root: Poly, equation: Known, nonzero: Sequence[Known]) -> Known:
    """`root` = 0, where each factor of the equation divides `root` or one of the strict facts `nonzero`."""
    if root == equation.polynomial:
        return equation

    def refute(denial: Known) -> Proof:
        base, strict = [denial, *nonzero], list[Known]()
        while True:
            strict += base
            by, left = divmod(prod(fact.positive_part for fact in strict), equation.polynomial)
            if not left:
                return Identity(strict, (), [(equation, -by)])

    return derive(root, "=", refute)
