"""A majorant as the identity of Appendix A. With z = ⟨x_i,v⟩, each point adds

p(z) − w = w²·s₀ + (1 − w)²·p + s₁·w(W − z²) − (s₀ + p)(w² − w).
"""

from dataclasses import replace

from flint import fmpq

from sosproof.concentration.expansion.context import Context, Unfolded, lagrange, nowhere_positive
from sosproof.concentration.whitening import diagonal, unlimited
from sosproof.kernel.majorant import Majorant, majorant_excess
from sosproof.kernel.polynomial import Poly, linear_form
from sosproof.runtime.encoding import Json
from sosproof.runtime.squares import is_plain, sphere_multiplier, stored_squares
from sosproof.sos import steps


def unfold_majorant(record: Majorant, rule: Json, theorems: int) -> Unfolded:
    """For the record's points with the round slab Q = W·I, which contains their own."""
    points = replace(record.points, q=diagonal([record.width] * record.points.dimension))
    context = Context(points, record.bound)
    v, sphere = context.v, context.size
    sums: list[tuple[list[int], Json]] = []
    lemmas, remainder = [], []
    if is_plain(record.proof):
        sums, remainder = (
            [([], item["squares"]) for item in rule["proof"]["sums"]],
            rule["proof"]["remainder"],
        )
    else:
        excess = majorant_excess(record.sums, record.bound, unlimited())
        lemmas = [nowhere_positive(excess, rule["proof"], v, context.size + 1, theorems)]
        sums = [([sphere + 1], steps.constant(1))]
    r: Poly = sphere_multiplier(record.sums, record.bound).compose(*v)
    multiples, written = [], [list(map(stored_squares, group.s)) for group in record.groups]
    for i, (w, g) in enumerate(zip(context.w, record.membership, strict=True)):
        group, point = record.groups[g], points.point(i)
        zeta, scale = linear_form(point, v) / group.unit, 1 / group.unit**2
        s0, s1, s2, s3 = ([(weight, q.compose(zeta)) for weight, q in part] for part in written[g])
        spare = lagrange(group.radius, point, v)
        free = [(a, w * q) for a, q in s0] + [(a, (1 - w) * q) for a, q in s2]
        free += [(a * b * scale, (1 - w) * q * form) for a, q in s3 for b, form in spare]
        sums += [([], steps.squares(free)), ([context.n + i], steps.squares((a * scale, q) for a, q in s1))]
        multiples.append((i, -(group.s[0].value + group.p).compose(zeta)))
        slab, ball = (group.s[k].value.compose(zeta) * scale for k in (1, 3))
        r -= w * slab * fmpq(record.width) + (1 - w) ** 2 * ball * group.radius
    identity = steps.identity([context.count], sums, [*multiples, (sphere, r)], remainder=remainder)
    return Unfolded(
        points, record.bound, steps.scale(range(context.d), context.norm, steps.lemma(lemmas, identity))
    )
