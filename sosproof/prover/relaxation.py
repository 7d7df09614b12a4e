"""One semidefinite relaxation of a case: its blocks, its cost, and the identity that a solution gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement, islice
from math import comb, prod
from operator import ge
from typing import Literal

import numpy as np
from flint import fmpq

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.prover.bases import Parities, Polytope, cliques, exponent_array, term_cliques
from sosproof.prover.cases import Case, is_homogeneous, leveller, variables_of
from sosproof.prover.proofs import Known, Multiple
from sosproof.prover.symmetry import Orbits, Permutation, spread, spread_multiples, symmetries
from sosproof.prover.zeros import Zeros
from sosproof.sos.faces import orthogonal_lattice
from sosproof.sos.gram import SquareSum, combination
from sosproof.sos.monomials import as_polynomials, exponent_matrix, monomials, packed, packed_monomials
from sosproof.sos.program import Program
from sosproof.sos.rounding import ExactSolution
from sosproof.sos.solvers import estimated_seconds

Facts = tuple[Known, ...]
_MOST_PRODUCTS = 3_000
_MOST_COUNTED = 200_000
_MOST_COUNTED_SIDE = 400  # a wider block is out of reach whatever its rows
_MOST_STRICT_TERMS = 12
_SYMMETRY_WORTH = 0.03  # seconds


@dataclass(frozen=True)
class Rung:
    """The shape of an identity. A term has at most `factors` hypotheses, or both bounds of one variable.

    The target's `multiplier` is 1, a fixed polynomial of known sign, or an unknown one.
    """

    degree: int
    factors: int = 1
    multiplier: Literal["one", "fixed", "unknown"] = "one"
    sparsity: Literal["none", "variables", "terms", "degrees"] = "none"


@dataclass(frozen=True)
class Term:
    """`squares` times the product of `facts`."""

    facts: Sequence[Known]
    squares: SquareSum


@dataclass
class Parts:
    """Σ strict terms + Σ terms + Σ multiples + a multiple of the target = 0."""

    strict: list[tuple[Facts, fmpq]] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    multiples: list[Multiple] = field(default_factory=list)


class Structure:
    """What all the relaxations of a case share. `shape` has every monomial that the target may have."""

    def __init__(self, case: Case, shape: Poly = None) -> None:
        self.case, self.zeros = case, Zeros(case)
        self.shape = case.target.polynomial if shape is None and case.target else shape
        self.units = {known: leveller(known.polynomial) for known in case.facts}
        self.used = {known: frozenset(variables_of(known.polynomial)) for known in case.facts}
        self.tops = {k: exponent_matrix(k.polynomial)[:1].sum(axis=0, dtype=int) for k in case.constraints}
        self.leading = [tuple(map(int, k.polynomial.monomial(0))) for k in case.equations if k.polynomial]

    @cached_property
    def parities(self) -> Parities:
        return Parities([known.polynomial for known in self.case.constraints], self.case.variables)

    @cached_property
    def group(self) -> list[Permutation]:
        return symmetries(self.case)

    @cached_property
    def cliques(self) -> list[list[int]]:
        case = self.case
        groups = [self.used[known] for known in case.constraints if known is not case.target]
        if case.target is not None:
            groups += {
                frozenset(row.nonzero()[0].tolist()) for row in exponent_matrix(case.target.polynomial)
            }
        return cliques(case.variables, groups)

    @cached_property
    def is_orthant(self) -> bool:
        return all(j in self.case.signs for j in self.case.variables)

    def levelled(self, facts: Sequence[Known]) -> Poly:
        return prod((k.polynomial * self.units[k] for k in facts), start=self.case.ring.constant(1))

    def fixed_multiplier(self, degree: int) -> list[Term] | None:
        """A power of the sum of the variables where they have signs, or else of their squares."""
        case, one = self.case, self.case.ring.constant(1)
        items: list[Known | None] = [None] * (not case.homogeneous)
        if self.is_orthant:
            items += [case.signs[j] for j in case.variables]
            chosen = [[k for k in c if k] for c in combinations_with_replacement(items, degree)]
            return [
                Term(c, SquareSum([one], [_ways(c, degree) * prod(self.units[k] for k in c)], [[1]]))
                for c in chosen
            ]
        if degree % 2:
            return None
        basis = monomials(
            case.ring.nvars(), range(degree // 2 * case.homogeneous, degree // 2 + 1), case.variables
        )
        weights = [_ways([j for j, e in enumerate(m) for _ in range(e)], degree // 2) for m in basis]
        rows = [[0] * k + [1] for k in range(len(basis))]
        return [Term((), SquareSum(as_polynomials(basis, case.ring), weights, rows))]


def _ways(chosen: Sequence[object], count: int) -> fmpq:
    """The multinomial coefficient of `chosen`, padded to `count` items."""
    ways = 1
    for repeats in Counter(chosen).values():
        ways, count = ways * comb(count, repeats), count - repeats
    return fmpq(ways)


def value_of(terms: Sequence[Term]) -> Poly:
    return sum(prod((k.polynomial for k in term.facts), start=term.squares.value()) for term in terms)


class Relaxation:
    """The blocks of one rung. `multiplier` is the target's, or None if that is unknown."""

    def __init__(self, structure: Structure, rung: Rung, multiplier: Poly, symmetric: bool = True) -> None:
        self._structure, self._case, self.rung, self.multiplier = structure, structure.case, rung, multiplier
        self._scopes = structure.cliques if rung.sparsity == "variables" else [self._case.variables]
        self._monomials: dict[tuple[int, int, int], list[Exponents]] = {}
        self._polytope = self._bounding_polytope()
        self.group: Sequence[Permutation] = ()
        self.blocks = list(self._blocks())
        self.multiples = list(self._multiples())
        if rung.sparsity == "terms":
            parts = list(self._by_terms())
            saved = sum(len(b) ** 2 for _, b in parts) < sum(len(b) ** 2 for _, b in self.blocks) / 2
            self.blocks = parts if saved else []
        self._rows = self._count_rows()
        if (
            symmetric
            and len(self.blocks) < _MOST_PRODUCTS
            and self.cost() > _SYMMETRY_WORTH
            and len(structure.group) > 1
        ):
            self.group = structure.group
            self.blocks = list(self._representatives())
        self.strict = self._strict_terms()

    def _bounding_polytope(self) -> Polytope | None:
        case = self._case
        if self.multiplier is None or len(case.variables) > 60:
            return None
        only_signs = len(case.constraints) == len(case.signs) + 1
        if not only_signs and self.rung.sparsity != "degrees":
            return None
        return Polytope(self._structure.shape * self.multiplier, case.variables, not only_signs)

    def _basis(self, scope: int, degree: int, halved: bool) -> list[Exponents]:
        """The monomials of a polynomial of this degree, or if `halved` of its root modulo the equations."""
        case, top = self._case, degree // 2 if halved else degree
        if degree < 0 or (case.homogeneous and halved and degree % 2):
            return []
        if (key := (scope, top, halved)) not in self._monomials:
            found = monomials(case.ring.nvars(), range(top * case.homogeneous, top + 1), self._scopes[scope])
            leading = self._structure.leading if halved else ()
            self._monomials[key] = [
                m for m in found if not any(all(map(ge, m, e, strict=True)) for e in leading)
            ]
        return self._monomials[key]

    def _products(self, scope: list[int]) -> Iterator[Facts]:
        case, rung, inside = self._case, self.rung, set(scope)
        usable = [known for known in case.inequalities if self._structure.used[known] <= inside]
        lower, upper = case.bounds
        pairs = [(lower[j][1], upper[j][1]) for j in scope if j in lower and j in upper and rung.factors == 1]
        if rung.degree > 1:  # the product of two bounds, with squares, implies each of them
            usable = [known for known in usable if not any(known in pair for pair in pairs)]
            yield from pairs
        usable.sort(key=lambda known: known.degree)
        level: list[tuple[Facts, int, int]] = [((), 0, 0)]
        for _ in range(rung.factors + 1):
            yield from (facts for facts, _, _ in level)
            longer = (
                ((*facts, known), k + 1, degree + known.degree)
                for facts, start, degree in level
                for k, known in enumerate(usable[start:], start)
                if degree + known.degree <= rung.degree
            )
            if len(level := list(islice(longer, _MOST_PRODUCTS))) == _MOST_PRODUCTS:
                break

    def _blocks(self) -> Iterator[tuple[Facts, list[Exponents]]]:
        target = self._case.target
        extras: list[Facts] = [(), (target,)] if target and self.multiplier is None else [()]
        for k, scope in enumerate(self._scopes):
            for facts in ((*product, *extra) for product in self._products(scope) for extra in extras):
                basis = self._basis(k, self.rung.degree - sum(known.degree for known in facts), True)
                if basis and self._polytope:
                    basis = self._polytope.fitting(basis, self._structure.levelled(facts), 2)
                yield from ((facts, part) for part in self._structure.parities.split(basis))

    def _multiples(self) -> Iterator[tuple[Known, list[Exponents]]]:
        for known in self._case.equations:
            scopes = [k for k, scope in enumerate(self._scopes) if self._structure.used[known] <= set(scope)]
            basis = dict.fromkeys(
                m for k in scopes for m in self._basis(k, self.rung.degree - known.degree, False)
            )
            yield known, [m for m in basis if not self._structure.parities.class_of(packed(m))]

    def _by_terms(self) -> Iterator[tuple[Facts, list[Exponents]]]:
        known = [fact.polynomial for fact in self._case.constraints]
        support = {key for polynomial in known for key in packed_monomials(polynomial)}
        support |= {2 * packed(m) for facts, basis in self.blocks if not facts for m in basis}
        for facts, basis in self.blocks:
            yield from (
                (facts, part) for part in term_cliques(basis, self._structure.levelled(facts), support)
            )

    def _representatives(self) -> Iterator[tuple[Facts, list[Exponents]]]:
        seen: set[tuple[frozenset[Known], frozenset[Exponents]]] = set()
        for facts, basis in self.blocks:
            if (frozenset(facts), frozenset(basis)) not in seen:
                for each in self.group:
                    seen.add(
                        (
                            frozenset(map(each.facts.__getitem__, facts)),
                            frozenset(map(each.of_monomial, basis)),
                        )
                    )
                yield facts, basis

    def _strict_terms(self) -> list[Facts]:
        """Products of strict facts that may stand in for the strict term, where the target does not."""
        case, degree = self._case, self.rung.degree
        if case.target and case.target.is_strict and self.multiplier is not None:
            return []
        strict = [k for k in case.facts[::-1] if k.is_strict and (k.is_inequality or not self.group)]
        strict = [k for k in strict if not case.homogeneous or is_homogeneous(k.polynomial)][
            :_MOST_STRICT_TERMS
        ]
        found: list[Facts] = []
        for count in range(min(degree, 6) + 1):
            for facts in islice(combinations_with_replacement(strict, count), 300):
                total = sum(known.degree * (1 + (known.relation == "!=")) for known in facts)
                if total == degree or (total < degree and not case.homogeneous):
                    found.append(facts)
        with_target = [facts for facts in found if case.target in facts]
        return list(dict.fromkeys([*with_target[:_MOST_STRICT_TERMS], *found[: 2 * _MOST_STRICT_TERMS]]))

    def signature(self) -> object:
        blocks = frozenset((frozenset(facts), tuple(basis)) for facts, basis in self.blocks)
        return blocks, sum(len(basis) for _, basis in self.multiples), self.multiplier is None

    def _count_rows(self) -> float:
        """How many monomials the identity has. If it is large, those of its first few blocks will do."""
        weights = np.random.default_rng(0).integers(1, 2**50, self._case.ring.nvars())
        keys, work = [np.zeros(0, int)], 0
        for done, (facts, basis) in enumerate(self.blocks):
            if (work := work + len(basis) ** 2 + 3_000) > _MOST_COUNTED and done:
                return len(np.unique(np.concatenate(keys))) * (
                    len(self.blocks) / done if len(self._scopes) > 1 else 1
                )
            own = exponent_array(basis[:_MOST_COUNTED_SIDE], len(weights)) @ weights
            shift = sum(int(self._structure.tops[known] @ weights) for known in facts)
            keys.append(np.unique(own[:, None] + own) + shift)
        return len(np.unique(np.concatenate(keys)))

    def cost(self) -> float:
        """Estimated seconds for one solution, if nothing can be pruned."""
        scalars, sides = sum(len(b) for _, b in self.multiples), [len(basis) for _, basis in self.blocks]
        return estimated_seconds(self._rows / max(len(self.group), 1), scalars, sides)

    def building_cost(self) -> float:
        sizes = (
            len(basis) ** 2 * prod(len(known.polynomial) for known in facts) for facts, basis in self.blocks
        )
        return (
            1e-3
            + sum(3e-4 + 1e-6 * min(size, size**0.8 * 10) for size in sizes)
            + self._structure.zeros.cost()
        )

    def add_to(self, program: Program, identity: int = 0) -> None:
        """Add the unknowns. Afterwards `strict_blocks` and `target_blocks` hold some of their indices."""
        structure, case = self._structure, self._case
        self._identity, self._origins = identity, list[tuple[Facts, bool]]()
        self.strict_blocks, self.target_blocks = list[int](), list[int]()
        program.fold = Orbits(self.group) if self.group else None
        for facts, basis in self.blocks:
            elements = as_polynomials(basis, case.ring)
            if conditions := structure.zeros.conditions(basis, facts, self.multiplier):
                elements = [combination(row, elements) for row in orthogonal_lattice(conditions, len(basis))]
            if elements:
                block = program.add_squares(
                    elements, structure.levelled(facts), [len(self._origins)], identity
                )
                self._origins.append((facts, False))
                self.target_blocks += [block] * (case.target in facts)
        for facts in self.strict:
            value = structure.levelled([*facts, *(known for known in facts if known.relation == "!=")])
            if not structure.zeros.exclude(value):
                self.strict_blocks.append(
                    program.add_squares([value**0], value, [len(self._origins)], identity)
                )
                self._origins.append((facts, True))
        for k, (known, basis) in enumerate(self.multiples):
            program.add_multiple(as_polynomials(basis, case.ring), structure.levelled([known]), k, identity)

    def parts(self, solution: ExactSolution) -> Parts | None:
        """The solution in terms of the facts as they stand, summed over the group."""
        units, parts = self._structure.units, Parts()
        for block, squares in solution.sums:
            if block.identity != self._identity:
                continue
            facts, is_strict = self._origins[block.facts[0]]
            images = spread(facts, squares, self.group) if self.group else [(list(facts), squares)]
            if images is None:
                return None
            for image, moved in images:
                unit = prod((units[k] ** (1 + (k.relation == "!=")) for k in image), start=fmpq(1))
                if is_strict:
                    parts.strict.append((tuple(image), moved.value().coefficient(0) * unit))
                else:
                    dominant = [[entry * unit for entry in row] for row in moved.dominant]
                    weights = [weight * unit for weight in moved.weights]
                    parts.terms.append(Term(image, replace(moved, weights=weights, dominant=dominant)))
        equations = [known for known, _ in self.multiples]
        parts.multiples = [
            (equations[k], by * units[equations[k]]) for k, by in solution.multiples(self._identity)
        ]
        if self.group:
            parts.multiples = spread_multiples(parts.multiples, self.group)
        return parts
