"""The identity of the paper's Appendix A within a certificate, divided by n and in whitened coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.audit.bits import EQUATIONS, FREE, SPHERE, TIMES
from sosproof.audit.corrected import Corrected, Setting
from sosproof.audit.majorants import majorant_norms
from sosproof.audit.norms import Norm, largest, multiples_of, sums_of
from sosproof.kernel.counting import Program, Rebase
from sosproof.kernel.limits import Budget
from sosproof.kernel.majorant import Majorant, squared_lengths
from sosproof.kernel.points import PointSet
from sosproof.kernel.polynomial import linear_form, ring
from sosproof.kernel.refutation import Identity, Lemma, Scale, Substitute, Theorem
from sosproof.kernel.statements.table import Table
from sosproof.runtime.squares import is_plain, stored_squares

_CLEARLY = fmpq(1001, 1000)


class NotApplicable(Exception):
    """Why a proof is not that identity."""


@dataclass(frozen=True)
class Appendix:
    """`t` is the highest degree of a polynomial that is squared."""

    setting: Setting
    t: int
    norms: dict[str, Norm]
    corrected: dict[str, Corrected]

    @property
    def printed_bound(self) -> int:
        return int(self.setting.d ** (2 * self.t))

    @property
    def largest(self) -> fmpq:
        return largest(self.norms.values()).squared


def _setting(points: PointSet, bound: fmpq, width: Any) -> Setting:
    n, d = points.size, points.dimension
    diagonal = all(points.q[i, j] == 0 for i in range(d) for j in range(i))
    moment = Table(("",) * d, points.numerators, points.denominators).second_moment
    variance = sum(moment[j, j] for j in range(d)) / d
    strays = [sum(abs(moment[i, j] - variance * (i == j)) for j in range(d)) for i in range(d)]
    if not diagonal or set(points.denominators) != {1} or not 2 * max(strays) < variance:
        raise NotApplicable("its identity is not written in whitened coordinates")
    return Setting(n, d, bound, variance, fmpq(width), fmpq(int(squared_lengths(points.numerators).max())))


def _scaled(setting: Setting, norms: dict[str, Norm], corrected: dict[str, Corrected]) -> Appendix:
    n = fmpq(setting.n)
    factors = {FREE: 1 / n, TIMES: setting.variance / n, EQUATIONS: 1 / n**2, SPHERE: 1 / n**2}
    scaled = {family: largest([norm], factors[family]) for family, norm in norms.items()}
    return Appendix(setting, max(norms[FREE].degree, norms[TIMES].degree) // 2, scaled, corrected)


def _length(points: PointSet, i: int) -> fmpq:
    return sum((x * x for x in points.point(i)), fmpq(0))


def _of_majorant(record: Majorant, exactly: bool) -> Appendix:
    if not is_plain(record.proof):
        raise NotApplicable("its majorant rests on more than one identity")
    points = record.points
    setting = _setting(points, record.bound, record.width)
    try:
        with np.errstate(over="raise", invalid="raise"):
            norms, i = majorant_norms(record, record.proof, exactly)
    except ArithmeticError, ValueError:  # past the range of doubles
        norms, i = majorant_norms(record, record.proof, exactly := True)
    group = record.groups[record.membership[i]]
    zeta = linear_form(points.point(i), ring(setting.d).gens()) / group.unit
    squares = [(weight / group.unit**2, q.compose(zeta)) for weight, q in stored_squares(group.s[1])]
    corrected = {
        FREE: setting.free(norms[FREE].squared, record.degree // 2, 1, 1),
        TIMES: setting.times(squares, setting.d, _length(points, i)),
    }
    found = _scaled(setting, norms, corrected)
    surely = largest(norm for family, norm in found.norms.items() if family != SPHERE).squared
    is_clear = found.largest * _CLEARLY < found.printed_bound or surely > _CLEARLY * found.printed_bound
    return found if exactly or is_clear else _of_majorant(record, True)


def _of_identity(points: PointSet, bound: fmpq, proof: Scale) -> Appendix:
    n, d, identity = points.size, points.dimension, proof.proof
    if not isinstance(identity, Identity) or (proof.fact, sorted(proof.variables)) != (2 * n, list(range(d))):
        raise NotApplicable("its program is not refuted by one identity on the sphere")
    sums, multiples, weight = sums_of(identity), multiples_of(identity), identity.strict_weight
    times = {facts: norm for facts, norm in sums.items() if facts}
    if identity.strict_facts != [2 * n + 1] or any(len(f) > 1 or not n <= f[0] < 2 * n for f in times):
        raise NotApplicable("its identity multiplies constraints together")
    setting = _setting(points, bound, min(points.q[j, j] for j in range(d)))
    norms = {
        FREE: largest([sums[()]], 1 / weight),
        TIMES: largest(times.values(), 1 / weight),
        EQUATIONS: largest([norm for fact, norm in multiples.items() if fact < n], weight**-2),
        SPHERE: largest([norm for fact, norm in multiples.items() if fact >= n], weight**-2),
    }
    free = [squares for facts, squares in identity.sums if not facts]
    monomials = {m for squares in free for element in squares.basis for m in element}
    monomials |= {m for _, m in identity.remainder.monomials}
    monomials |= {m for _, left, _, right in identity.remainder.binomials for m in (left, right)}
    shapes = [(0, 0, 0), *((sum(m[:d]), n - m[d:].count(0), max(m[d:])) for m in monomials)]
    corrected = {FREE: setting.free(norms[FREE].squared, *map(max, zip(*shapes, strict=True)))}
    if times:
        fullest = max(times, key=lambda facts: times[facts].squared)
        own = [stored_squares(squares) for facts, squares in identity.sums if tuple(facts) == fullest]
        squares, i = [(w / weight, q) for part in own for w, q in part], fullest[0] - n
        corrected[TIMES] = setting.times(squares, d + i, _length(points, i))
    return _scaled(setting, norms, corrected)


def _before_expansion(record: Program) -> tuple[PointSet, Any]:
    """The rebased points and their refutation, if `record` is a rebase as `expand` writes it."""
    step, points, d = record.proof, record.points, record.points.dimension
    step = step.then if isinstance(step, Lemma) else step
    if not (
        isinstance(step, Theorem) and isinstance(step.then, Substitute) and isinstance(step.proof, Scale)
    ):
        return points, record.proof
    system, axes = step.proof.system, [v.monomial(0) for v in record.proof.system.ring.gens()[:d]]
    if system.ring is not record.proof.system.ring or len(system.facts) != 2 * points.size + 2:
        return points, record.proof
    inverse = fmpq_mat([[value[axis] for value in step.then.values[:d]] for axis in axes])
    if inverse.det() == 0:
        return points, record.proof
    images = points.rounded_image(inverse.inv(), Budget(10**6))
    q, slab, w = fmpq_mat(d, d), system.facts[points.size].polynomial, system.ring.gen(d)
    for j, v in enumerate(system.ring.gens()[:d]):
        q[j, j] = slab[(w * v * v).monomial(0)] + int(images[0, j]) ** 2
    rebased = PointSet(images, (1,) * d, q)
    same = rebased.program(record.bound, system.ring).facts == system.facts
    return (rebased, step.proof) if same else (points, record.proof)


def appendix_of(record: Any, exactly: bool) -> Appendix:
    """Raises NotApplicable. Unless `exactly`, the norms are only good enough for the verdict."""
    while isinstance(record, Rebase):
        record = record.proof
    if isinstance(record, Majorant):
        return _of_majorant(record, exactly)
    if not isinstance(record, Program):
        raise NotApplicable("its proof is not one identity; certify --strict-bounds gives one")
    points, proof = _before_expansion(record)
    if not isinstance(proof, Scale):
        raise NotApplicable("its program is not refuted by one identity on the sphere")
    return _of_identity(points, record.bound, proof)
