"""From a floating-point majorant to the exact rule, in as few bits as keep its count."""

from dataclasses import dataclass
from math import ceil, floor, frexp, isqrt, log2

import numpy as np
from flint import fmpq, fmpq_poly

from sosproof.concentration.majorant import gegenbauer
from sosproof.concentration.majorant.problem import Iterate, MajorantProblem
from sosproof.concentration.methods import Proof
from sosproof.concentration.whitening import Floats
from sosproof.runtime.encoding import Json, integers_json, monomial_json
from sosproof.sos.steps import constant, identity

_BITS = (8, 12, 16, 24, 40)
_MARGIN = 2e-5  # the least slack, as a fraction of n
_LOSS = 2e-4  # what fewer bits may cost, as a fraction of n

_Squares = list[tuple[fmpq, fmpq_poly]]


def count_of(problem: MajorantProblem, bound: float) -> int:
    """The count that a bound on the groups' share proves. Points in no group count in full."""
    membership = problem.groups.membership
    return floor(len(membership) * (bound + _MARGIN)) + int(np.count_nonzero(membership < 0))


def _rounded_up(value: float, bits: int) -> fmpq:
    mantissa, exponent = frexp(value)
    return ceil(mantissa * 2**bits) * fmpq(2) ** (exponent - bits)


def _stored(squares: _Squares) -> Json:
    side = max((len(q) for _, q in squares), default=0)
    return {
        "basis": [monomial_json([k]) for k in range(side)],
        "weights": [str(weight / q.denom() ** 2) for weight, q in squares],
        "rows": [integers_json(q.numer().coeffs()) for _, q in squares],
    }


def _value(squares: _Squares) -> fmpq_poly:
    return sum((q * q * weight for weight, q in squares), fmpq_poly())


@dataclass(frozen=True)
class _Group:
    """`powers` are the coefficients of p on 1, x², x⁴, ..., where x is ζ·unit/√radius."""

    radius: int
    unit: int
    s: list[_Squares]
    powers: list[float]

    def json(self) -> Json:
        stored = {f"s{k}": _stored(squares) for k, squares in enumerate(self.s)}
        return {"radius": str(self.radius), "unit": str(self.unit), **stored}


def _factors(problem: MajorantProblem, small: Floats) -> Floats:
    """groups × blocks × squares × powers of x."""
    powers = gegenbauer.coefficients(problem.dimension, problem.half)
    bases = np.zeros((*small.shape[1:3], problem.half + 1))
    for k, degrees in enumerate(problem.degrees):
        bases[k, : len(degrees)] = powers[degrees]
    values, vectors = np.linalg.eigh(small)
    return np.asarray((vectors * np.sqrt(np.maximum(values, 0))[..., None, :]).swapaxes(-1, -2) @ bases)


def _rounded_group(factors: Floats, radius: int, width: int, dimension: int, bits: int) -> _Group:
    half, unit = factors.shape[-1] - 1, 2 ** isqrt(radius - 1).bit_length()
    stretch = unit / radius**0.5
    multipliers = np.repeat([1, stretch * dimension**0.5, 1, stretch], 2)[:, None, None]
    rows = np.rint(np.ldexp(factors * multipliers * stretch ** np.arange(half + 1), bits))
    s: list[_Squares] = [
        [(fmpq(1, 4**bits), fmpq_poly(list(map(int, row)))) for row in part if any(row)]
        for part in rows.reshape(4, -1, half + 1).tolist()
    ]
    zeta = fmpq_poly([0, 1])
    p = _value(s[2]) + _value(s[3]) * (fmpq(radius, unit**2) - zeta**2)
    owed = p - 1 - _value(s[0]) - _value(s[1]) * (fmpq(width, unit**2) - zeta**2)
    # The squares of monic, nearly orthogonal polynomials pay for what is owed, and raise p the least.
    monic = [fmpq_poly(), fmpq_poly([1])]
    for step in gegenbauer.recurrence(dimension, half):
        monic.append(zeta * monic[-1] - monic[-2] * _rounded_up(step / stretch**2, 5))
    for q in reversed(monic[1:]):
        weight = owed[2 * q.degree()]
        owed -= q * q * weight
        if weight < 0:
            lift = _rounded_up(-float(weight) * (1 + 1e-9), 6)
            s[2].append((lift, q))
            p, weight = p + q * q * lift, weight + lift
        if weight != 0:
            s[0].append((weight, q))
    return _Group(radius, unit, s, [float(p[2 * k] * fmpq(radius, unit**2) ** k) for k in range(half + 1)])


def exact_majorant(problem: MajorantProblem, iterate: Iterate, width: int, count: int) -> Proof | None:
    """The rule for the rebased points, at `count` or as near it as rounding allows."""
    n, factors = len(problem.groups.membership), _factors(problem, iterate.small)
    for bits in _BITS:
        groups = [
            _rounded_group(part, radius, width, problem.dimension, bits)
            for part, radius in zip(factors, problem.groups.radii, strict=True)
        ]
        polynomials = np.linalg.solve(problem.to_powers.T, np.array([group.powers for group in groups]).T).T
        least, gram = problem.bound(polynomials, iterate.gram)
        if count_of(problem, least) <= count + _LOSS * n:
            break
    count, short = count_of(problem, least), int(np.count_nonzero(problem.groups.membership < 0))
    gap = count + 1 - short - n * least
    bound = count + 1 - fmpq(2) ** min(floor(log2(gap / 4)), -1)
    slack = 0.9 * (float(bound - short) / n - least)  # the rest covers the error in these doubles
    target = (least + slack) * problem.sphere - polynomials.ravel() @ problem.forms
    squares = problem.block.round(gram + slack * np.diag(problem.sphere_gram), target, n)
    if squares is None:
        return None
    whole = _Group(width, 1, [[], [], [], []], []).json() | {"s2": constant(1)}
    rule = {
        "rule": "majorant",
        "degree": 2 * problem.half,
        "bound": str(bound),
        "groups": [whole] * (short > 0) + [group.json() for group in groups],
        "proof": identity([0], [([], squares)], remainder=[0]),
    }
    return Proof(count, rule)
