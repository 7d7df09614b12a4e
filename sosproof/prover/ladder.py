"""Climbing through the relaxations of one case."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from math import comb

from sosproof.kernel import limits
from sosproof.prover import conclusion
from sosproof.prover.cases import Case, leveller
from sosproof.prover.points import Terrain
from sosproof.prover.proofs import Identity, Proof
from sosproof.prover.racing import Effort, Search, race
from sosproof.prover.relaxation import Relaxation, Rung, Structure, Term, value_of
from sosproof.sos.dense import DenseBlock
from sosproof.sos.exact import ExactSearch
from sosproof.sos.layout import Layout
from sosproof.sos.monomials import monomials
from sosproof.sos.program import Program
from sosproof.sos.rounding import ExactSolution
from sosproof.sos.solvers import estimated_seconds

_MOST_MONOMIALS = 3_000
_MOST_SECONDS = 600
_EXTRA_DEGREES = 12
_DENSE_SIDE = 15
_MANY = 99


class Ladder:
    """`finish` goes on with the case where a multiplier vanishes. It is None if that is not allowed."""

    def __init__(self, case: Case, effort: Effort, finish: Callable[[Case], Search[Proof]] | None) -> None:
        self._case, self._effort, self._finish = case, effort, finish
        self._structure, self._terrain = Structure(case), Terrain(case, effort.seed)
        self._seen: set[object] = set()
        self._narrow: list[tuple[float, ExactSearch, Relaxation, list[Term] | None]] = []
        self._explored, self._climbing = 0, True
        self.is_false = False

    def search(self) -> Search[Proof]:
        case = self._case
        if proof := (yield from self._dense()):
            return proof
        if case.target is not None:
            yield 3e-3 + 2e-5 * len(case.target.polynomial)
            grid = self._terrain.grid
            self._structure.zeros.add(self._terrain.simple_zeros())
            self.is_false = any(value < -error and case.is_met_at(point) for value, error, point in grid[:60])
        return (yield from race([(1, self._climb_all()), (2, self._refine())]))

    def _families(self) -> Iterator[tuple[float, Rung]]:
        case, structure = self._case, self._structure
        lowest = case.target.degree if case.target else min((k.degree for k in case.constraints), default=0)
        plain, products = Rung(lowest), Rung(lowest, _MANY)
        if self._effort.static:
            yield from [(1, plain), (2, products), (2, replace(products, multiplier="unknown"))][
                : 3 if case.target else 2
            ]
            return
        if case.target and len(case.variables) > 3:
            if len(structure.cliques) > 1:
                yield 1, replace(plain, sparsity="variables")
            if comb(len(case.variables) + lowest // 2, lowest // 2) > 30:
                yield 2, replace(plain, sparsity="terms")
        if (
            case.target
            and case.target.degree > 3
            and case.inequalities
            and not case.homogeneous
            and not case.equations
        ):
            yield 2, replace(plain, sparsity="degrees")
        if not (structure.is_orthant and case.homogeneous):
            yield 1, plain
        yield 1, products
        if case.target and case.variables:
            bounded = all(j in side for side in case.bounds for j in case.variables)
            if not bounded and (case.homogeneous or not case.hypotheses or structure.is_orthant):
                yield 1.5, replace(products, multiplier="fixed")
            yield 3, replace(products, multiplier="unknown")

    def _climb(self, first: Rung) -> Search[Proof]:
        case, effort = self._case, self._effort
        top = max(known.degree for known in case.facts) if case.facts else 0
        highest = min(top + _EXTRA_DEGREES if effort.degree is None else effort.degree, limits.DEGREE)
        if first.multiplier == "one" and case.target and (case.homogeneous or not case.hypotheses):
            highest = min(highest, first.degree) if case.target.is_strict or case.homogeneous else highest
        width = (
            max(map(len, self._structure.cliques)) if first.sparsity == "variables" else len(case.variables)
        )
        for degree in count(first.degree + (first.multiplier != "one")):
            side = comb(width + degree // 2 - case.homogeneous, degree // 2) if width else 1
            if degree > highest or side > _MOST_MONOMIALS * (1 + 9 * (not case.hypotheses)) or self.is_false:
                break
            if degree % 2 and not any(
                known.degree % 2 or known.relation == "=" for known in case.constraints
            ):
                continue
            usable = len(case.inequalities)
            products = sum(comb(usable, k) for k in range(min(first.factors, degree) + 1))
            pairs = side**2 * (1 + usable / 8) if first.sparsity == "terms" else 0
            yield 3e-4 + 2e-6 * pairs + min(products, 6_000) * (4e-5 + 1e-6 * side) + 2e-5 * side
            rung, multiplier = replace(first, degree=degree), None
            if case.target and rung.multiplier == "one":
                multiplier = conclusion.unit_multiplier(case)
            elif case.target and rung.multiplier == "fixed":
                multiplier = self._structure.fixed_multiplier(degree - case.target.degree)
                if multiplier is None:
                    continue
            relaxation = Relaxation(self._structure, rung, multiplier and value_of(multiplier))
            if relaxation.cost() > _MOST_SECONDS:
                break  # higher rungs cost more, even to lay out
            if proof := (yield from self._attempt(relaxation, multiplier)):
                return proof
            if first.sparsity in ("terms", "degrees") and degree > first.degree:
                break
        return None

    def _attempt(self, relaxation: Relaxation, multiplier: list[Term] | None) -> Search[Proof]:
        rung, cost = relaxation.rung, relaxation.cost()
        if (signature := (relaxation.signature(), rung.multiplier)) in self._seen:
            return None
        self._seen.add(signature)
        while True:
            yield relaxation.building_cost() + cost / 50
            search, layout = self._prepared(relaxation)
            if layout is not None:
                cost = estimated_seconds(
                    layout.matrix.shape[0], len(layout.scalars), [p.side for p in layout.pieces]
                )
                yield cost
            self._effort.note(_described(rung), rung.degree)
            if layout is None:
                return None
            if solution := search.descend(layout):
                return (yield from self._proof(relaxation, solution, multiplier))
            yield cost * (search.solves - 1) / 2
            if not search.narrow:
                return None
            if not (yield from self._explore()):
                break
        if (seconds := search.refinement_seconds()) is not None:
            self._narrow.append((seconds, search, relaxation, multiplier))
        return None

    def _refine(self) -> Search[Proof]:
        """Go back, with more digits, to the programs that looked feasible. The cheapest comes first."""
        idle = 0.0
        while self._climbing or self._narrow:
            if not self._narrow:
                yield (idle := 1e-3 + 1.5 * idle) / 10
                continue
            entry = min(self._narrow, key=lambda each: each[0])
            self._narrow.remove(entry)
            seconds, search, relaxation, multiplier = entry
            yield seconds
            self._effort.note("high precision")
            if (solution := search.refine()) and (
                proof := (yield from self._proof(relaxation, solution, multiplier))
            ):
                return proof
        return None

    def _climb_all(self) -> Search[Proof]:
        proof = yield from race((handicap, self._climb(rung)) for handicap, rung in self._families())
        self._climbing = False
        return proof

    def _prepared(self, relaxation: Relaxation) -> tuple[ExactSearch, Layout | None]:
        target, constant = self._case.target, self._case.ring.constant(0)
        if target is not None and relaxation.multiplier is not None:
            constant = self._structure.levelled([target]) * relaxation.multiplier
        program = Program(constant)
        relaxation.add_to(program)
        is_strict = target is not None and target.is_strict
        needed = relaxation.strict_blocks + relaxation.target_blocks * (
            is_strict and self._finish is not None
        )
        search = ExactSearch(program, self._effort.solver, self._effort.deadline)
        return search, search.prepare(None, *([] if is_strict and constant else [needed]))

    def _proof(
        self, relaxation: Relaxation, solution: ExactSolution, multiplier: list[Term] | None
    ) -> Search[Proof]:
        case, target = self._case, self._case.target
        if (parts := relaxation.parts(solution)) is None:
            return None
        if target and multiplier:
            weight = self._structure.units[target] * max(len(relaxation.group), 1)
            parts = conclusion.with_multiplier(parts, multiplier, target, weight)
        proof = conclusion.refutation(parts, case)
        if proof is None and target and self._finish:
            return (yield from self._finish(conclusion.degenerate(parts, case, target)))
        return proof

    def _explore(self) -> Search[bool]:
        """Look for equality cases numerically. Returns whether there is a new one."""
        terrain = self._terrain
        if self._explored >= 2 or self._case.target is None:
            return False
        self._explored += 1
        starts = 24 * self._explored if terrain.effort(24) < 1 else 2
        yield terrain.effort(starts)
        minima = terrain.minima(terrain.starts(starts))
        for value, size, x in minima[:4]:
            self.is_false |= value < -1e-6 * size and any(
                map(self._case.is_met_at, terrain.approximations(x))
            )
        return not self.is_false and self._structure.zeros.add(terrain.near_zeros(minima))

    def _dense(self) -> Search[Proof]:
        """A large polynomial with slack needs no solver."""
        case, target = self._case, self._case.target
        if target is None or target.degree % 2 or not target.is_strict or self._effort.solver:
            return None
        half, size = target.degree // 2, len(case.variables)
        side = comb(size + half - case.homogeneous, half)
        every = comb(size + target.degree - case.homogeneous, target.degree)
        if not _DENSE_SIDE <= side <= _MOST_MONOMIALS or len(target.polynomial) < every // 4:
            return None
        if target.degree > (self._effort.degree or target.degree):
            return None
        yield 1e-6 * side**2
        self._effort.note("one large sum of squares", target.degree)
        block = DenseBlock(
            monomials(case.ring.nvars(), range(half * case.homogeneous, half + 1), case.variables)
        )
        unit = leveller(target.polynomial)
        wanted = block.vector(target.polynomial * -unit)
        gram = None if wanted is None else block.interior_gram(wanted, deadline=self._effort.deadline)
        stored = None if gram is None or wanted is None else block.round(gram, wanted, 1 / unit)
        return None if stored is None else Identity([target], [((), stored)], remainder=[0])


def _described(rung: Rung) -> str:
    if rung.multiplier != "one":
        return "a denominator"
    if rung.sparsity != "none":
        return "sparse sums of squares"
    return "products of hypotheses" if rung.factors > 1 else "sums of squares"
