"""The system of a point set, and the small arguments about it that every unfolding uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from flint import fmpq

from sosproof.kernel.points import PointSet
from sosproof.kernel.polynomial import Fact, Poly, ring
from sosproof.runtime.encoding import Json
from sosproof.runtime.squares import Weighted
from sosproof.sos import steps


@dataclass(frozen=True)
class Unfolded:
    """`proof` refutes the program of `points` at `bound`."""

    points: PointSet
    bound: fmpq
    proof: Json

    def applied(self, values: Sequence[Poly], proofs: Iterable[Json], theorems: int) -> Json:
        """Refute another system, which sees this many `theorems`, by putting `values` for v and w."""
        facts = Context(self.points, self.bound).facts
        return steps.theorem(len(values), facts, self.proof, steps.substitute(theorems, values, proofs))


class Context:
    """Facts i and n + i are point i's, then come the norm, the count and the cone."""

    def __init__(self, points: PointSet, bound: fmpq) -> None:
        self.points, self.bound, self.n, self.d = points, bound, points.size, points.dimension
        self.ring = ring(self.d + self.n)
        self.v, self.w = self.ring.gens()[: self.d], self.ring.gens()[self.d :]
        self.norm, self.count, self.size = 2 * self.n, 2 * self.n + 1, 2 * self.n + 2 + len(points.cone)

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        return self.points.program(self.bound, self.ring).facts

    def restated(self, indices: Iterable[int], negation: int) -> list[Json]:
        return [steps.restated(self.facts[k], k, negation) for k in indices]

    def slab_follows(
        self, i: int, factor: Any, squares: Weighted, facts: dict[int, Poly], negation: int
    ) -> Json:
        """w·g ≥ 0, where g is `factor` times point i's own, plus `squares`, plus the known `facts`."""
        w = self.w[i]
        rest = sum((weight * q * q for weight, q in squares), 0 * w) + sum(facts.values())
        sums = [([self.n + i], steps.constant(factor)), ([], steps.squares((a, w * q) for a, q in squares))]
        sums += [([k], steps.squares([(1, w)])) for k in facts]
        return steps.identity([negation], sums, [(i, -rest)])

    def all_in(self, chosen: Sequence[int], excess: int) -> Json:
        """Refute fact `excess`, which says that the w of these points add up to more than their number."""
        minus_one = self.ring.constant(-1)
        squares = steps.squares((1, 1 - self.w[i]) for i in chosen)
        return steps.identity([excess], [([], squares)], [(i, minus_one) for i in chosen])

    def part_claim(self, chosen: Sequence[int], bound: fmpq) -> Fact:
        return Fact(sum((-self.w[i] for i in chosen), self.ring.constant(bound)), ">=")

    def part_proof(
        self, chosen: Sequence[int], part: Unfolded, known: int, cone: Sequence[Json], theorems: int
    ) -> Json:
        """Prove `part_claim` after `known` facts. `cone` refutes each negated cone fact, at known + 1."""
        own = self.restated([*chosen, *(self.n + i for i in chosen), self.norm], known + 1)
        excess = steps.restated(self.part_claim(chosen, part.bound).negation(), known, known + 1)
        return part.applied([*self.v, *(self.w[i] for i in chosen)], [*own, excess, *cone], theorems)


def lagrange(radius: fmpq, point: Sequence[fmpq], u: Sequence[Poly]) -> Weighted:
    """radius·‖u‖² − ⟨point, u⟩² as squares, where radius ≥ ‖point‖²."""
    spare = radius - sum(x * x for x in point)
    pairs = combinations(zip(point, u, strict=True), 2)
    return [*((spare, a) for a in u), *((fmpq(1), b * x - a * y) for (x, a), (y, b) in pairs)]


def with_theorems_shifted(proof: Any, known: int) -> Any:
    """A stored refutation, moved to where `known` theorems come before its own."""
    if known == 0 or not isinstance(proof, dict | list):
        return proof
    if isinstance(proof, list):
        return [with_theorems_shifted(item, known) for item in proof]
    return {
        key: value + known if key == "theorem" else with_theorems_shifted(value, known)
        for key, value in proof.items()
    }


def nowhere_positive(
    excess: Poly, proof: Json, values: Sequence[Poly], known: int, theorems: int
) -> tuple[Fact, Json]:
    """The lemma step −excess(values) ≥ 0 after `known` facts, from the stored refutation of excess > 0."""
    claim = Fact(-excess.compose(*values), ">=")
    use = steps.substitute(theorems, values, [steps.restated(claim.negation(), known, known + 1)])
    return claim, steps.theorem(len(values), [Fact(excess, ">")], with_theorems_shifted(proof, theorems), use)
