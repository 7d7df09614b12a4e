"""Using up an equation: to remove a variable, or to make every other fact homogeneous."""

from collections.abc import Callable, Iterator

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.prover.cases import Case, is_homogeneous, variables_of
from sosproof.prover.inference import evident, reduced
from sosproof.prover.proofs import Identity, Known, derive, times

_MOST_TERMS = 20_000


def _graded(polynomial: Poly, grade: Callable[[Exponents], int]) -> dict[int, Poly]:
    parts: dict[int, dict[Exponents, object]] = {}
    for exponents, coefficient in polynomial.terms():
        parts.setdefault(int(grade(exponents)), {})[exponents] = coefficient
    return {key: polynomial.context().from_dict(terms) for key, terms in parts.items()}


def _cleared(
    known: Known, parts: dict[int, Poly], above: Poly, below: Known, equation: Known
) -> Known | None:
    """Σ partₖ · aboveᵏ · below^(top − k), which by the equation is a positive multiple of the fact."""
    top = max(parts)
    if len(above) ** min(top, 3) * len(known.polynomial) > 100 * _MOST_TERMS or top * equation.degree > 100:
        return None
    result: Poly = sum(part * above**k * below.polynomial ** (top - k) for k, part in parts.items())
    if len(result) > _MOST_TERMS:
        return None
    by = (result - known.polynomial * below.polynomial**top) / equation.polynomial
    return reduced(known, [below] * top * (below.degree > 0), [(equation, by)])


def _all_rewritten(case: Case, equation: Known, rewrite: Callable[[Known], Known | None]) -> Case | None:
    facts = []
    for known in case.facts:
        if known is not equation:
            if (changed := rewrite(known)) is not None:
                facts.append(changed)
            elif known.relation != "!=":
                return None
    return Case(case.ring, tuple(facts[:-1]), facts[-1]) if case.target else Case(case.ring, tuple(facts))


def _positive(polynomial: Poly, case: Case) -> Known | None:
    """A strict fact about a multiple of `polynomial`, which is 1 if that is constant."""
    if polynomial.is_constant():
        return Known(polynomial**0, ">")
    sign = evident(polynomial, case) or evident(-polynomial, case)
    return sign if sign and sign.is_strict else None


def _solvable(case: Case) -> Iterator[tuple[tuple[int, ...], Known, int, Known]]:
    """Equations that are linear in a variable whose coefficient is not 0, with how much that would cost."""
    degrees = [known.polynomial.degrees() for known in case.facts]
    for equation in case.equations:
        for j in variables_of(equation.polynomial):
            slope = equation.polynomial.derivative(j)
            if equation.polynomial.degrees()[j] == 1 and (sign := _positive(slope, case)):
                cost = equation.degree, sign.degree, j in case.signs, sum(int(d[j]) for d in degrees), -j
                yield cost, equation, j, sign


def eliminated(case: Case) -> Case | None:
    """The case without one equation and one variable."""
    if (chosen := min(_solvable(case), key=lambda option: option[0], default=None)) is None:
        return None
    _, equation, j, below = chosen
    variable, slope = case.ring.gen(j), equation.polynomial.derivative(j)
    above = (slope * variable - equation.polynomial) / (slope / below.polynomial)

    def rewrite(known: Known) -> Known | None:
        if known.polynomial.degrees()[j] <= 0:
            return known
        parts = {k: part / variable**k for k, part in _graded(known.polynomial, lambda e: e[j]).items()}
        return _cleared(known, parts, above, below, equation)

    return _all_rewritten(case, equation, rewrite)


def homogenised(case: Case) -> Case | None:
    """The case without an equation between two forms of different degrees, and with all else homogeneous."""
    for equation in sorted(case.equations, key=lambda known: known.degree):
        sides = sorted(_graded(equation.polynomial, sum).items())
        if len(sides) == 2 and (below := _positive(sides[0][1], case)):
            above = -sides[1][1] / (sides[0][1] / below.polynomial)
            if found := _with_ratio_one(case, equation, above, below):
                return found
    return None


def _with_ratio_one(case: Case, equation: Known, above: Poly, below: Known) -> Case | None:
    step = equation.degree - below.degree

    def rewrite(known: Known) -> Known | None:
        if is_homogeneous(known.polynomial):
            return known
        parts = {known.degree - degree: part for degree, part in _graded(known.polynomial, sum).items()}
        if any(gap % step for gap in parts):
            return None
        return _cleared(known, {gap // step: part for gap, part in parts.items()}, above, below, equation)

    by = (above - below.polynomial) / equation.polynomial
    strict = [below] * (below.degree > 0)
    positive = derive(above, ">", lambda denial: Identity(strict, [times(1, denial)], [(equation, by)]))
    found = _all_rewritten(case, equation, rewrite)
    return found and found.assuming(positive)
