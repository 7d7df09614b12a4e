"""Ever better certificates about a source, as bytes that the kernel has yet to check."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb, inf
from time import monotonic

import numpy as np
from flint import fmpq

from sosproof.concentration.whitening import as_floats, unlimited
from sosproof.kernel import limits
from sosproof.kernel.statements.law import Law
from sosproof.kernel.statements.mass import Mass
from sosproof.kernel.statements.moment_ratio import MomentRatio
from sosproof.kernel.statements.projections import Projection
from sosproof.kernel.statements.table import Table
from sosproof.runtime.encoding import certificate_bytes, polynomial_json
from sosproof.sos.orthogonal import gaussian_moments
from sosproof.theory.bounds import Bound, from_float
from sosproof.theory.boxes import Box, as_polynomial, chebyshev_box, optimal_box
from sosproof.theory.direct import DirectSearch, block_side
from sosproof.theory.laws import Distribution
from sosproof.theory.statements import statement_json
from sosproof.theory.symmetric import SymmetricSearch
from sosproof.theory.witnesses import best_flat, crowded_direction, flat_supports, heaviest_direction

_CLOSE_ENOUGH = 1.002  # a long solve stops this near to the witness
_ROUNDS = 6
_SPHERICAL_DEGREES = (100,)
_SYMMETRIC_DEGREES = (4, 12, 20, 28)
_DIRECT_DEGREES = (4, 6, 8, 12, 16, 20)
_AUTOMATIC_SIDE = 250


@dataclass(frozen=True)
class Effort:
    deadline: float
    seed: int = 0
    solver: str | None = None

    def solver_deadline(self, projection: Projection, degree: int) -> float:
        """Leaves time for rounding, and for the kernel's power sums over a table."""
        left, table = self.deadline - monotonic(), projection.source
        products = (
            table.size * comb(projection.variables + degree - 1, degree) if isinstance(table, Table) else 0
        )
        return self.deadline - min(0.25 * left + 5e-9 * degree * products, 0.7 * left)


def _symmetric(projection: Projection, degree: int) -> SymmetricSearch | None:
    law = projection.source
    if not isinstance(law, Law) or not law.exchangeable or projection.quadratic:
        return None
    search = SymmetricSearch(law, degree, projection.dense)
    return search if search.is_even else None


def _ratio_bytes(statement: MomentRatio, bounds: list[Bound], witness: list[fmpq] | None) -> bytes:
    return certificate_bytes(statement_json(statement), [bound.rule for bound in bounds], witness)


def hypercontractivity(statement: MomentRatio, effort: Effort) -> Iterator[bytes]:
    """First a witness alone. If `statement` has a bound, the search ends once that is proved or broken."""
    projection, wanted, target = statement.projection, statement.at_most, statement.target(fmpq(0), 1)
    search = _symmetric(projection, statement.order) or DirectSearch(projection)
    if isinstance(search, SymmetricSearch):
        witness = best_flat(statement)
    else:
        witness = heaviest_direction(search, statement.order, np.random.default_rng(effort.seed))
    reached = (witness and statement.ratio_at(witness, unlimited())) or (fmpq(0), fmpq(0))
    if wanted is not None and reached[0] > wanted:
        yield _ratio_bytes(statement, [], witness)
        return
    if witness is not None:
        yield _ratio_bytes(replace(statement, at_most=None), [], witness)
    enough = float(reached[0]) * _CLOSE_ENOUGH if wanted is None else float(wanted) * (1 - 1e-3)
    for bound in search.bounds(
        target, effort.solver, effort.solver_deadline(projection, statement.order), enough
    ):
        yield _ratio_bytes(replace(statement, at_most=bound.value), [bound], witness)


def moment_bounds(statement: MomentRatio, sharp: bool, effort: Effort) -> Iterator[bytes]:
    """Both bounds: the lemmas' constants for a symmetric law, or the best that an SDP finds."""
    projection, bounds = statement.projection, []
    search = _symmetric(projection, statement.order) or DirectSearch(projection)
    for sign in (-1, 1):
        target, end = statement.target(fmpq(0), sign), effort.solver_deadline(projection, statement.order)
        if isinstance(search, SymmetricSearch) and projection.dense is not None and not sharp:
            bounds.append(search.lemma(target))
        else:
            deadline = end if sign > 0 else (monotonic() + end) / 2
            bounds += list(search.bounds(target, effort.solver, deadline, -inf))[-1:]
    if len(bounds) == 2:
        yield _ratio_bytes(
            replace(statement, at_least=-bounds[0].value, at_most=bounds[1].value), bounds, None
        )


def projection_of(
    source: Table | Distribution, order: int, dense: fmpq | None, quadratic: bool = False
) -> Projection:
    stated = source if isinstance(source, Table) else source.stated(2 * order if quadratic else order)
    return Projection(stated, quadratic, dense)


@dataclass(frozen=True)
class MassSearch:
    """`box` is "optimal" or "chebyshev". Without a `degree` it climbs, until the bound is `goal` or less."""

    source: Table | Distribution
    delta: fmpq
    shift: fmpq
    dense: fmpq | None
    box: str
    degree: int | None
    goal: fmpq | None
    effort: Effort

    def _degrees(self) -> list[int]:
        if self.degree is not None:
            return [self.degree]
        highest = limits.DEGREE if isinstance(self.source, Table) else self.source.highest_order
        probe = projection_of(self.source, order := min(12, highest // 2 * 2), None)
        search = _symmetric(probe, order)
        if search is None:
            ladder = [
                k for k in _DIRECT_DEGREES if k == 4 or block_side(probe.variables, k) <= _AUTOMATIC_SIDE
            ]
        else:
            spherical = (
                search.is_spherical and isinstance(self.source, Distribution) and not self.source.given
            )
            ladder = list(_SPHERICAL_DEGREES if spherical else _SYMMETRIC_DEGREES)
        step = 4 if self.box == "chebyshev" else 2
        return sorted({max(min(k, highest) // step * step, step) for k in ladder})

    def _pool(self, search: SymmetricSearch | DirectSearch, degree: int) -> list[list[fmpq]]:
        """The moments of some directions, against which the first box is chosen."""
        if isinstance(search, SymmetricSearch):
            supports = [1] if search.is_spherical else flat_supports(search.dimension, self.dense)[::-1]
            return [search.flat_moments(support) for support in supports]
        if search.rows is None:
            return [gaussian_moments(degree)]
        rng = np.random.default_rng(self.effort.seed)
        signs = (
            np.linalg.solve(as_floats(search.matrix), rng.choice([-1, 1], (search.rank, 8)))
            if self.dense
            else None
        )
        y = search.rows @ (rng.normal(size=(search.rank, 8)) if signs is None else signs)
        return [[from_float(np.mean(z**k)) for k in range(degree + 1)] for z in (y / y.std(axis=0)).T]

    def _certificate(self, statement: Mass, box: Box, bound: Bound, witness: list[fmpq] | None) -> bytes:
        step = {
            "rule": "box",
            "polynomial": polynomial_json(as_polynomial(box.polynomial)),
            "nonnegative": box.nonnegative(0),
            "covering": box.covering(),
            "mean": bound.rule,
        }
        return certificate_bytes(statement_json(replace(statement, at_most=bound.value)), [step], witness)

    def _breaks_goal(self, statement: Mass, witness: list[fmpq]) -> bool:
        if self.goal is None or not isinstance(self.source, Table):
            return False
        return bool((statement.share_at(self.source, witness, unlimited()) or 0) > self.goal)

    def __call__(self) -> Iterator[bytes]:
        best, witness, search = None, None, None
        for degree in self._degrees():
            statement = Mass(projection_of(self.source, degree, self.dense), self.delta, self.shift, fmpq(0))
            if search is None or not isinstance(self.source, Table):
                search = _symmetric(statement.projection, degree) or DirectSearch(statement.projection)
                if isinstance(search, DirectSearch) and search.rows is not None:
                    rng = np.random.default_rng(self.effort.seed)
                    witness = crowded_direction(search, search.rows, statement, rng)
                    if self._breaks_goal(statement, witness):
                        yield certificate_bytes(
                            statement_json(replace(statement, at_most=self.goal)), [], witness
                        )
                        return
            for box, bound in self._rounds(statement, search, degree):
                if best is None or bound.value < best:
                    best = bound.value
                    yield self._certificate(statement, box, bound, witness)
                if self.goal is not None and best <= self.goal:
                    return

    def _rounds(
        self, statement: Mass, search: SymmetricSearch | DirectSearch, degree: int
    ) -> Iterator[tuple[Box, Bound]]:
        """The pseudo-distribution that blocks one box joins those against which the next is chosen."""
        pool = self._pool(search, degree)
        for _ in range(_ROUNDS):
            if self.box == "chebyshev":
                box, least = chebyshev_box(self.delta, self.shift, degree), inf
            else:
                box, least = optimal_box(self.delta, self.shift, degree, pool)
            target = statement.target(as_polynomial(box.polynomial))
            if target.degree < degree:  # the best box has a lower degree: it may be the constant 1
                search, least = _symmetric(statement.projection, target.degree) or search, inf
            deadline, bound = self.effort.solver_deadline(statement.projection, degree), None
            enough = least * _CLOSE_ENOUGH if least < inf else -inf
            for bound in search.bounds(target, self.effort.solver, deadline, enough):
                yield box, bound
            if bound is None or not bound.moments or float(bound.value) < least + 2e-4:
                return
            pool.append(bound.moments)
