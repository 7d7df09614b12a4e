"""The paper's programs in (v, w), Eq 83, 93 and 94, for a small number of points.

They share one shape: w_i² = w_i, Σ w_i = count, w_i·(vᵀQv − ⟨x_i,v⟩²) ≥ 0 and ‖v‖² = 1. The relaxation
keeps the moments of each clique {w_i, v}, so its size is linear in the number of points.
"""

from math import comb

import numpy as np

from sosproof.concentration.whitening import as_exact
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.polynomial import Poly, linear_form, quadratic_form, ring, squared_norm
from sosproof.learn.position import Array, unit_rows
from sosproof.sos.monomials import as_polynomials, monomials
from sosproof.sos.program import Program
from sosproof.sos.pseudo import PseudoDistribution, gaussian_rows

MOST_POINTS = 300
MOST_MOMENTS = 30_000
_ROUNDINGS = 8


def check_size(points: int, dimension: int, degree: int) -> None:
    moments = points * comb(dimension + degree - 1, degree)
    if points > MOST_POINTS or moments > MOST_MOMENTS:
        raise LimitExceeded(
            f"the paper's program takes at most {MOST_POINTS} points and {MOST_MOMENTS:,} moments, and this "
            f"has {points:,} and {moments:,}: use the default method"
        )


def slab_distribution(
    points: Array, q: Array, count: int, degree: int, time_limit: float
) -> PseudoDistribution | None:
    """The solution over v1, ..., w1, ... with the least Σ (Ẽw_i)², or None if the program is infeasible.

    `degree` is that in v. The least norm spreads the weight over all the true solutions.
    """
    n, d = points.shape
    context = ring(d + n)
    v, w = context.gens()[:d], context.gens()[d:]
    top, half, lower = (
        as_polynomials(monomials(d + n, [k], range(d)), context)
        for k in (degree, degree // 2, degree // 2 - 1)
    )
    one, sphere = context.constant(1), squared_norm(v) ** (degree // 2) - 1
    width = quadratic_form(as_exact(q), v)
    # The moment of w_i² is left free, above (Ẽw_i)², and stands for that square in the objective.
    program = Program(-squared_norm(w))
    program.add_scalar(one, -1.0)
    program.add_multiple([one, *w], sphere, 0)
    program.add_multiple(top, (sum(w) - count) / n, 1)
    for weight, row in zip(w, as_exact(points).tolist(), strict=True):
        slab = width - linear_form(row, v) ** 2
        program.add_squares([one, weight])
        program.add_squares(half, weight)
        program.add_squares(half, 1 - weight)
        program.add_squares(lower, weight * slab / max(map(abs, slab.coeffs()), default=1))
    solution = program.solve("scs", 1e-4, time_limit)
    if solution.status not in ("solved", "inaccurate"):
        return None
    names = [f"{letter}{k + 1}" for letter, size in (("v", d), ("w", n)) for k in range(size)]
    return PseudoDistribution.from_moments(solution.moments[0], names)


def rounded(distribution: PseudoDistribution, points: Array, rng: np.random.Generator) -> Array:
    """Algorithm 6.2's draws, reweighted by a power of ⟨x_j,v⟩, and the votes of the heaviest points."""
    d, variables = points.shape[1], ring(len(distribution.variables)).gens()
    v, w, power = variables[:d], variables[d:], (distribution.degree - 3) // 2

    def spread(weight: Poly) -> Array:
        return np.array([[distribution.expectation(a * b * weight) for b in v] for a in v])

    chosen = as_exact(points[rng.integers(len(points), size=_ROUNDINGS)]).tolist()
    draws = [gaussian_rows(spread(linear_form(row, v) ** (2 * power)), 1, rng)[0] for row in chosen]
    heaviest = sorted(w, key=distribution.expectation)[len(w) // 2 :]
    votes = [np.linalg.eigh(spread(weight * squared_norm(v) ** power))[1][:, -1] for weight in heaviest]
    return unit_rows(np.array(draws + votes))
