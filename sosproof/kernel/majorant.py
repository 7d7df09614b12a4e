"""The majorant rule: a polynomial that is at least 1 in the slab and at least 0 outside bounds the count."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from flint import fmpq

from sosproof.kernel import limits
from sosproof.kernel.cells import Mapper
from sosproof.kernel.document import Node
from sosproof.kernel.errors import LimitExceeded
from sosproof.kernel.limits import Budget
from sosproof.kernel.points import Integers, PointSet, magnitude, narrowed
from sosproof.kernel.polynomial import Poly, common_denominator, multiply, ring, squared_norm
from sosproof.kernel.power_sums import power_sum
from sosproof.kernel.refutation import Refutation, refute_fact
from sosproof.kernel.squares import Squares, read_squares


@dataclass(frozen=True)
class Group:
    """p = 1 + s[0] + s[1]·(width/unit² − ζ²) = s[2] + s[3]·(radius/unit² − ζ²), with ζ = ⟨x,v⟩/unit."""

    radius: fmpq
    unit: fmpq
    s: list[Squares]
    p: Poly


@dataclass(frozen=True)
class Majorant:
    points: PointSet
    count: int
    bound: fmpq
    degree: int
    width: int  # squared, like a radius
    groups: list[Group]
    membership: Integers
    sums: list[Poly]  # Σ_i p(ζ_i), as its forms of degree 0, 2, 4, ...
    proof: Refutation


def _read_group(node: Node, width: int, degree: int) -> Group:
    radius_node, unit_node, *squares = node.fields("radius", "unit", "s0", "s1", "s2", "s3")
    radius, unit, line = radius_node.rational(), unit_node.positive(), ring(1)
    s = [read_squares(item, line) for item in squares]
    zeta_squared = line.gen(0) ** 2
    p = 1 + s[0].value + multiply(s[1].value, width / unit**2 - zeta_squared, node.budget)
    other = s[2].value + multiply(s[3].value, radius / unit**2 - zeta_squared, node.budget)
    node.require(p == other, "its two forms of the polynomial p differ")
    node.require(p.total_degree() <= degree, f"p has degree above {degree}")
    node.require(all(exponent % 2 == 0 for (exponent,) in p.monoms()), "p is not even")
    return Group(radius, unit, s, p)


def squared_lengths(points: Integers) -> Integers:
    wide = narrowed(points, points.shape[1] * magnitude(points) ** 2)
    return np.asarray((wide * wide).sum(axis=1))


def group_membership(lengths: Integers, radii: Sequence[fmpq]) -> Integers:
    """For each squared length, the first radius that reaches it, or -1."""
    membership = np.full(len(lengths), -1)
    for k in reversed(range(len(radii))):
        membership[lengths <= int(radii[k].floor())] = k
    return membership


def majorant_sums(
    points: Integers,
    membership: Integers,
    groups: Sequence[tuple[Poly, fmpq]],
    degree: int,
    budget: Budget,
    mapper: Mapper = map,
) -> list[Poly]:
    """Σ_i p(⟨x_i,v⟩/unit), degree by degree, where point i uses the (p, unit) of its group."""
    sums = []
    for power in range(0, degree + 1, 2):
        budget.spend(sum(100 * (1 + power * unit.height_bits()) for _, unit in groups), 0, "a majorant")
        coefficients = [p[(power,)] / unit**power for p, unit in groups]
        common = common_denominator(coefficients, budget)
        weights = [int((coefficient * common).p) for coefficient in coefficients]
        sums.append(power_sum(points, membership, weights, power, budget, mapper) / common)
    return sums


def majorant_excess(sums: Sequence[Poly], bound: fmpq, budget: Budget) -> Poly:
    """The form that equals Σ sums − bound on the unit sphere."""
    norm = squared_norm(sums[0].context().gens())
    excess = sums[0] - bound
    for form in sums[1:]:
        excess = multiply(excess, norm, budget) + form
    return excess


def check_majorant(node: Node, points: PointSet, mapper: Mapper) -> Majorant:
    _, degree_node, bound_node, groups_node, proof = node.fields("rule", "degree", "bound", "groups", "proof")
    degree, bound, budget = degree_node.count(), bound_node.nonnegative(), node.budget
    if degree > limits.DEGREE:
        raise LimitExceeded(f"{degree_node.path}: past the degree limit of {limits.DEGREE}")
    degree_node.require(degree % 2 == 0, "must be even")
    terms = comb(points.dimension + degree - 1, degree)
    budget.spend(1_000 * terms, terms * (200 + 8 * points.dimension), f"a form of degree {degree}")
    integers, widths = points.rebased(node)
    groups = [_read_group(item, max(widths), degree) for item in groups_node.items()]
    budget.spend(30 * len(groups) * points.size, 0, "sorting points into groups")
    membership = group_membership(squared_lengths(integers), [group.radius for group in groups])
    groups_node.require(bool((membership >= 0).all()), "a point is longer than every radius")
    sums = majorant_sums(
        integers, membership, [(group.p, group.unit) for group in groups], degree, budget, mapper
    )
    checked = refute_fact(proof, majorant_excess(sums, bound, budget))
    return Majorant(points, int(bound.floor()), bound, degree, max(widths), groups, membership, sums, checked)
