"""The search for a refutation: simplify, then race the ways of putting the case against each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sosproof.prover import coordinates, equations, splits
from sosproof.prover.cases import Case, variables_of
from sosproof.prover.coordinates import Change
from sosproof.prover.ladder import Ladder
from sosproof.prover.points import Terrain, rational
from sosproof.prover.proofs import Identity, Known, Proof, denial_of, times
from sosproof.prover.racing import Effort, Search, race, unless, within
from sosproof.prover.relevance import connected, with_fewer_hypotheses
from sosproof.prover.simplify import contradiction, simplified

_SIGN_SECONDS = 0.15
_MOST_SPLITS = 24
_MOST_HALVED = 10


@dataclass(frozen=True)
class Strategy:
    """Records the steps on the way to a case, which could otherwise be repeated for ever."""

    effort: Effort
    is_whole: bool = True
    finds_signs: bool = True
    changes: int = 0
    orders: int = 0
    halvings: int = 0
    denominators: int = 0

    def refute(self, case: Case) -> Search[Proof]:
        if self.effort.static:
            proof = contradiction(Case(case.ring, tuple(k for k in case.facts if k.degree <= 0)))
            target = case.target if case.target and case.target.degree > 0 else None
            rest = Case(case.ring, tuple(k for k in case.hypotheses if k.degree > 0), target)
            return proof or (yield from Ladder(rest, self.effort, None).search())
        easier = yield from self.simplify(case)
        return (yield from self.refute_simplified(easier)) if isinstance(easier, Case) else easier

    def simplify(self, case: Case) -> Search[Case | Proof]:
        plain = replace(self, finds_signs=False, is_whole=False)
        return simplified(
            case, (lambda sign: within(_SIGN_SECONDS, plain.refute(sign))) if self.finds_signs else None
        )

    def refute_simplified(self, case: Case) -> Search[Proof]:
        near = connected(case)
        entrants = [(1.0, self._reformulated(near))]
        if len(near.hypotheses) < len(case.hypotheses):
            apart = Case(case.ring, tuple(k for k in case.hypotheses if k not in near.hypotheses))
            entrants.append((10, within(1, self.refute(apart))))
        if self.is_whole and not self.changes:
            part = replace(self, is_whole=False)
            entrants += [
                (handicap, part._reformulated(fewer)) for handicap, fewer in with_fewer_hypotheses(near)
            ]
        return (yield from race(entrants))

    def _reformulated(self, case: Case) -> Search[Proof]:
        """Take the steps that lose nothing, and race what is left."""
        linear = any(known.degree == 1 for known in case.equations)
        if self.changes < 3 and (change := coordinates.to_orthant(case)):
            return (yield from race([(1, self._changed(change)), (4, self._as_it_is(case))]))
        if not case.equations:
            if self.changes < 3 and (change := coordinates.to_unit_box(case)):
                return (yield from self._changed(change))
            return (yield from self._as_it_is(case))
        yield 1e-3
        signed = all(j in case.signs for j in case.variables)
        fixed = any(
            known.degree == 1 and len(variables_of(known.polynomial)) == 1 for known in case.equations
        )
        homogeneous = equations.homogenised(case) if not fixed and (signed or not linear) else None
        if homogeneous and linear:
            return (yield from self.refute(homogeneous))
        smaller = equations.eliminated(case)
        if smaller and linear and (fixed or not signed):
            return (yield from self.refute(smaller))
        entrants = [(1.0, self.refute(other)) for other in (homogeneous, smaller) if other]
        return (yield from race([*entrants, (1 + len(entrants) / 2, self._as_it_is(case))]))

    def _changed(self, change: Change) -> Search[Proof]:
        yield 1e-3
        proof = yield from replace(self, changes=self.changes + 1).refute(change.case)
        return proof and change.back(proof)

    def _lazily_changed(self, make: Callable[[], Change | None]) -> Search[Proof]:
        yield 2e-3
        change = make()
        return None if change is None else (yield from self._changed(change))

    def _as_it_is(self, case: Case) -> Search[Proof]:
        deeper = replace(self, denominators=self.denominators + 1)
        ladder = Ladder(case, self.effort, deeper.refute if self.denominators < 3 else None)
        return (yield from unless(lambda: ladder.is_false, race([(1, ladder.search()), *self._splits(case)])))

    def _splits(self, case: Case) -> Iterator[tuple[float, Search[Proof]]]:
        inner, size = replace(self, is_whole=False), len(case.variables)
        if self.changes < 2:
            yield 1, self._lazily_changed(lambda: None if all(case.bounds) else coordinates.balanced(case))
        if self.changes < 2 and case.target and not case.homogeneous and not self.halvings:
            yield 4, self._recentred(case)
        if self.orders < 2 and not self.denominators:
            search = splits.by_order(case, replace(inner, orders=self.orders + 1).refute)
            yield 2 + 6 * self.orders, self._after(0.05, "a split on the order of the variables", search)
        if linear := splits.linear_variable(case):
            search = splits.by_ends(case, *linear, inner.refute)
            yield 0.5, self._after(0.1, "a split on the ends of an interval", search)
        elif self.halvings < _MOST_SPLITS and size <= _MOST_HALVED:
            search = splits.by_halves(
                case, self.halvings, replace(inner, halvings=self.halvings + 1, changes=0).refute
            )
            yield 2, self._after(0.2, "halving the box", search)

    def _recentred(self, case: Case) -> Search[Proof]:
        """Doubles see a narrow gap best when it is at the origin."""
        yield 0.05
        terrain = Terrain(case, self.effort.seed)
        if terrain.effort(12) > 1:
            return None
        yield terrain.effort(12)
        minima = terrain.minima(terrain.starts(12))
        if not minima or not 1e-3 < abs(x := minima[0][2]).max() < 1e9:
            return None
        centre = terrain.point([rational(value, 2**12) for value in x.tolist()])
        return (yield from self._lazily_changed(lambda: coordinates.centred(case, centre)))

    def _after(self, delay: float, method: str, search: Search[Proof]) -> Search[Proof]:
        """A split makes a longer proof, so a single identity gets a start on it."""
        yield delay
        try:
            cost = next(search)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        self.effort.note(method)
        yield cost
        return (yield from search)

    def refute_denial(self, hypotheses: Case, denial: Known) -> Search[Proof]:
        """Refute the hypotheses with the denial of a goal."""
        if denial.is_inequality:
            return (yield from self.refute(Case(hypotheses.ring, hypotheses.hypotheses, denial)))
        case = hypotheses.assuming(denial)
        if denial.relation == "=" or self.effort.static:
            return (yield from self.refute(case))
        return contradiction(case) or (yield from self._both_sides(hypotheses, denial))

    def _both_sides(self, hypotheses: Case, nonzero: Known) -> Search[Proof]:
        sides = []
        for polynomial in (nonzero.polynomial, -nonzero.polynomial):
            denial = denial_of(polynomial, ">=")
            if (proof := (yield from self.refute_denial(hypotheses, denial))) is None:
                return None
            sides.append(Known(polynomial, ">=", denial, proof))
        return Identity([nonzero], [times(1, *sides)])
