"""Rewriting a case as an easier one that says the same."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import prod

from sosproof.inputs.quotients import primitive
from sosproof.kernel.polynomial import Poly
from sosproof.prover import inference
from sosproof.prover.cases import Case, constant_term, integral, variables_of
from sosproof.prover.inference import evident, ratio
from sosproof.prover.proofs import Identity, Known, Proof, denial_of, derive, times
from sosproof.prover.racing import Search
from sosproof.sos import steps

Prover = Callable[[Case], Search[Proof]]
_FACTORED_TERMS = 600


def _factors(polynomial: Poly, likely: Iterable[Poly]) -> list[tuple[Poly, int]]:
    """Primitive factors. A large polynomial is only divided by those that are `likely`."""
    found = []
    if polynomial.total_degree() <= 1:
        return [] if polynomial.is_constant() else [(primitive(polynomial)[1], 1)]
    for factor in likely:
        power = 0
        while not factor.is_constant() and not (division := divmod(polynomial, factor))[1]:
            polynomial, power = division[0], power + 1
        found += [(factor, power)] * bool(power)
    small = len(polynomial) <= _FACTORED_TERMS and polynomial.total_degree() <= 60
    if small and len(variables_of(polynomial)) <= 20:
        return found + [(factor, int(power)) for factor, power in polynomial.factor()[1]]
    return found + [(primitive(polynomial)[1], 1)] * (not polynomial.is_constant())


def _nonzero(factor: Poly, case: Case) -> Known | None:
    for known in case.hypotheses:
        if known.is_strict and ratio(factor, known.polynomial):
            return known
    sign = evident(factor, case) or evident(-factor, case)
    return sign if sign and sign.is_strict else None


def _sign(factor: Poly, case: Case, prover: Prover | None) -> Search[Known]:
    found = evident(factor, case) or evident(-factor, case)
    for signed in (factor, -factor) if found is None and prover else ():
        denial = denial_of(signed, ">=")
        if prover and (proof := (yield from prover(Case(case.ring, tuple(case.constraints), denial)))):
            return Known(signed, ">=", denial, proof)
    return found


def _without_factors(known: Known, others: Case, prover: Prover | None) -> Search[list[Known]]:
    """Facts that together say what `known` does, with the factors of known sign taken out. It comes first."""
    divisors = [fact.polynomial for fact in others.hypotheses if fact.relation == "!="]
    factors, one = _factors(known.polynomial, divisors), others.ring.constant(1)
    if known.relation == "!=":
        whole = len(factors) == 1 and factors[0][1] == 1
        return [known] if whole or not factors else [inference.nonzero_factor(f, known) for f, _ in factors]
    if known.relation == "=":
        nonzero = [_nonzero(factor, others) for factor, _ in factors]
        root = prod((f for (f, _), fact in zip(factors, nonzero, strict=True) if not fact), start=one)
        if not known.polynomial or ratio(root, known.polynomial):
            return [known]
        return [inference.radical(root, known, [fact for fact in nonzero if fact])]
    if len(factors) == 1 and factors[0][1] == 1 and not any(ratio(factors[0][0], d) for d in divisors):
        return [known]
    signs, squared, extra = list[Known](), list[Known](), list[Known]()
    for factor, power in factors:
        nonzero_fact = _nonzero(factor, others)
        if nonzero_fact is None and not known.is_strict:
            continue
        doubtful = known.is_strict and factor not in divisors
        sign = (yield from _sign(factor, others, None if doubtful else prover)) if power % 2 else None
        if nonzero_fact is None and (sign or power > 1):
            extra.append(nonzero_fact := inference.nonzero_factor(factor, known))
        if nonzero_fact is not None:
            squared += [nonzero_fact] * (power // 2)
            if sign is not None:
                weak = known.is_strict or sign.is_strict
                signs.append(sign if weak else inference.strengthened(sign, nonzero_fact))
    if not signs and not squared:
        return _from_shape(known, factors)
    root = prod((fact.polynomial for fact in squared), start=one)
    rest = known.polynomial / prod((sign.polynomial for sign in signs), start=root**2)
    weight = rest.leading_coefficient() / integral(rest).leading_coefficient()

    def refute(denial: Known) -> Proof:
        if known.is_strict:
            return Identity([known], [([denial, *signs], steps.squares([(weight, root)]))])
        twice = [fact for fact in squared for _ in range(1 + fact.is_inequality)]
        return Identity([denial, *signs, *twice], [times(1, known)], (), weight)

    return [derive(integral(rest), known.relation, refute), *extra]


def _from_shape(known: Known, factors: list[tuple[Poly, int]]) -> list[Known]:
    """−q² ≥ 0 is an equation, and (x − a)(b − x) ≥ 0 is two bounds."""
    if not factors or known.polynomial.leading_coefficient() > 0:
        return [known]
    if not known.is_strict and all(power % 2 == 0 for _, power in factors):
        return [inference.vanishing(prod(factor for factor, _ in factors), known)]
    if known.degree != 2 or len(factors) != 2:
        return [known]
    first, second = (factor / factor.leading_coefficient() for factor, _ in factors)
    if not (first - second).is_constant():
        return [known]
    width, size = constant_term(first - second), -known.polynomial.leading_coefficient()

    def bound(side: Poly) -> Known:
        unit = integral(side).leading_coefficient() / side.leading_coefficient()
        square = ((), steps.squares([(1, side)]))

        def refute(denial: Known) -> Proof:  # width · side = side² + known / size
            if known.is_strict:
                return Identity([known], [square, times(abs(width) / unit, denial)], (), 1 / size)
            return Identity([denial], [square, times(1 / size, known)], (), abs(width) / unit)

        return derive(side * unit, known.relation, refute)

    return [bound(first), bound(-second)] if width > 0 else [bound(second), bound(-first)]


def _merged(hypotheses: Iterable[Known]) -> list[Known]:
    """One fact for each polynomial, up to a factor, and none that is a true constant."""
    merged: dict[tuple[str, bool], Known] = {}
    for known in hypotheses:
        if known.polynomial.is_constant():
            continue
        key = str(primitive(known.polynomial)[1]), False
        other = merged.setdefault(key, known)
        relations = {known.relation, other.relation}
        opposed = known.polynomial.leading_coefficient() * other.polynomial.leading_coefficient() < 0
        weak, strict = (other, known) if known.is_strict else (known, other)
        if relations == {">=", "!="}:
            merged[key] = inference.strengthened(weak, strict)
        elif relations == {">="} and opposed:
            merged[key] = inference.squeezed(other, known)
        elif ("=" in relations and strict.is_strict) or (opposed and relations <= {">", ">="}):
            merged[key[0], True] = known  # a contradiction, which the next steps find
        elif ("=", ">", ">=", "!=").index(known.relation) < ("=", ">", ">=", "!=").index(other.relation):
            merged[key] = known
    return list(merged.values())


def _without_consequences(case: Case) -> Case:
    """Without the hypotheses that follow from the variables' signs, or from a better bound."""
    best = {known for side in case.bounds for _, known in side.values()} | set(case.signs.values())
    signs, kept = case.replacing(case.signs.values()), []
    for known in case.hypotheses:
        if known.is_inequality and known not in best:
            is_bound = known.degree == 1 and len(variables_of(known.polynomial)) == 1
            sign = None if is_bound else evident(known.polynomial, signs)
            if (is_bound and not known.is_strict) or (sign and sign.is_strict >= known.is_strict):
                continue
        elif known.relation == "!=":
            sign = evident(known.polynomial, signs) or evident(-known.polynomial, signs)
            if sign and sign.is_strict:
                continue
        kept.append(known)
    return case.replacing(kept)


def contradiction(case: Case) -> Proof | None:
    """A refutation that is plain from one fact and the variables' signs, or from dividing by equations."""
    for known in case.facts[::-1]:
        if known.is_inequality and known.polynomial == -1 and isinstance(own := known.proof, Identity):
            sums = [([k for k in facts if k is not known.denial], squares) for facts, squares in own.sums]
            return replace(own, strict=[k for k in own.strict if k is not known.denial], sums=sums)
        if proof := inference.by_signs(known, case):
            return proof
    for known in case.facts if case.equations else ():
        if known.is_strict:
            left, multiples = known.polynomial, []
            for equation in [k for k in case.equations if k.polynomial] * 2:
                by, left = divmod(left, equation.polynomial)
                multiples.append((equation, -by * known.polynomial ** (known.relation == "!=")))
            if not left:
                return Identity([known], (), multiples)
    return None


def simplified(case: Case, prover: Prover | None) -> Search[Case | Proof]:
    """The case with its facts factored and merged, or its refutation. `prover` finds divisors' signs."""
    constants = [known for known in case.facts if known.polynomial.is_constant()]
    if proof := contradiction(Case(case.ring, tuple(constants))):
        return proof
    done: list[Known] = []
    waiting = sorted(case.hypotheses, key=lambda known: (known.relation == "!=", -known.degree))[::-1]
    waiting = [known for known in waiting if not known.polynomial.is_constant()]
    for k, known in enumerate(waiting):
        if known.degree == 1:
            done.append(known)
        else:
            others = Case(case.ring, (*done, *waiting[k + 1 :]))
            done += (yield from _without_factors(known, others, prover)) or []
    target = case.target
    if target is not None:
        found = (yield from _without_factors(target, Case(case.ring, tuple(done)), prover)) or []
        target = found.pop(0) if found[0].is_inequality else None
        done += found
    constants = [known for known in done if known.polynomial.is_constant()]
    merged = Case(case.ring, (*_merged(done), *constants), target)
    if proof := contradiction(merged):
        return proof
    target = None if target is None or target.polynomial.is_constant() else target
    return _without_consequences(Case(case.ring, merged.hypotheses[: -len(constants) or None], target))
