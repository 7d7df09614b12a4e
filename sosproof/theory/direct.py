"""The search for the `direct` rule: one Gram block in whitened coordinates, with small multipliers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import comb
from time import monotonic

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import linalg

from sosproof.concentration.whitening import as_floats, diagonal, log2, unlimited
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.polynomial import Poly, ring
from sosproof.kernel.statements.moment_rules import Target
from sosproof.kernel.statements.projections import Forms, Projection
from sosproof.kernel.statements.table import Table
from sosproof.runtime.encoding import matrix_json
from sosproof.sos import steps
from sosproof.sos.conic import Floats
from sosproof.sos.dense import DenseBlock
from sosproof.sos.gram import combination
from sosproof.sos.monomials import as_polynomials, monomials, multinomial, packed, unpacked
from sosproof.sos.program import Moments, Program
from sosproof.sos.sphere import Sphere, monomial_values
from sosproof.theory.bounds import Bound, from_float, lowered, rounded_up

LARGEST_SIDE = 1_000
_SMALL_SIDE = 36
_WHITENING_BITS = 18
_CHUNK = 2**22


def block_side(variables: int, degree: int) -> int:
    return comb(variables + degree // 2 - 1, degree // 2)


def _whitening(variance: Poly) -> tuple[fmpq_mat, int]:
    """A matrix A that makes the form near u₁² + ... + u_r², and r. Its other columns have no variance."""
    d = variance.context().nvars()
    form = fmpq_mat(d, d)
    for exponents, c in variance.terms():
        i, j = (k for k, power in enumerate(exponents) for _ in range(power))
        form[i, j] = form[j, i] = c if i == j else c / 2
    reduced, rank = form.rref()
    if rank == 0:
        raise InputError("every such form is constant, so there is nothing to bound")
    pivots = [next(j for j in range(d) if reduced[i, j] != 0) for i in range(rank)]
    matrix = fmpq_mat([[int(j == p) for p in pivots] for j in range(d)])
    matrix *= diagonal([fmpq(2) ** -(log2(form[p, p]) // 2) for p in pivots])
    # A triangular factor keeps a sparse form sparse. Each pass removes what ill-conditioning doubles can see.
    while np.abs((floats := as_floats(matrix.transpose() * form * matrix)) - np.eye(rank)).max() > 2.0**-15:
        inverse = linalg.inv(linalg.cholesky(floats + 1e-13 * np.eye(rank)))
        matrix *= fmpq_mat(np.rint(np.ldexp(inverse, _WHITENING_BITS)).astype(np.int64).tolist())
        matrix /= 2**_WHITENING_BITS
    places = {p: i for i, p in enumerate(pivots)}
    free = [f for f in range(d) if f not in places]
    null = [[-reduced[places[j], f] if j in places else int(j == f) for f in free] for j in range(d)]
    return fmpq_mat([[*left, *right] for left, right in zip(matrix.tolist(), null, strict=True)]), rank


def _sample_form(rows: Floats, power: int, variables: int) -> Poly:
    """The mean of ⟨row, u⟩^power, to the precision of doubles."""
    halves, width = (power // 2, power - power // 2), rows.shape[1]
    left, right = ([packed(m) for m in monomials(width, [half])] for half in halves)
    sums, step = np.zeros((len(left), len(right))), max(_CHUNK // len(right), 1)
    for start in range(0, len(rows), step):
        low, high = (monomial_values(rows[start : start + step], half) for half in halves)
        sums += low @ high.T
    scaled = np.ldexp(sums / len(rows), 64).tolist()
    means = {
        a + b: mean for a, row in zip(left, scaled, strict=True) for b, mean in zip(right, row, strict=True)
    }
    terms = ((unpacked(key, variables), mean) for key, mean in means.items())
    return ring(variables).from_dict({m: multinomial(m) * round(mean) for m, mean in terms}) / 2**64


@dataclass(frozen=True)
class _Solved:
    """`gram` is on unscaled monomials. `condition` multiplies the dense condition, `multiple` N − 1."""

    value: float
    gram: Floats
    moments: Moments
    condition: list[tuple[fmpq, Poly]]
    multiple: Poly


class DirectSearch:
    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        if projection.variables > LARGEST_SIDE:
            raise LimitExceeded(
                f"a form with {projection.variables:,} coefficients is past the limit of {LARGEST_SIDE:,}"
            )
        self.matrix, self.rank = _whitening(projection.forms({2}, None, unlimited())[2])
        if projection.dense is not None and self.rank < projection.variables:
            raise InputError("the columns are linearly dependent, so a dense direction can have no variance")
        self._ring = ring(projection.variables)
        self._forms: Forms = {}

    @cached_property
    def rows(self) -> Floats | None:
        """A table's whitened rows."""
        if not isinstance(table := self.projection.source, Table):
            return None
        values, scale = self.projection.values(table, self.matrix, unlimited())
        return np.asarray((values[:, : self.rank] / scale).astype(float))

    def forms(self, orders: Collection[int]) -> Forms:
        """A table's are not exact: the kernel derives the squares that pay for the difference."""
        if missing := set(orders) - set(self._forms):
            if self.rows is None:
                self._forms |= self.projection.forms(missing, self.matrix, unlimited())
            else:
                self._forms |= {k: _sample_form(self.rows, k, self.projection.variables) for k in missing}
        return self._forms

    def _monomials(self, *degrees: int) -> list[tuple[int, ...]]:
        return monomials(self.projection.variables, [k for k in degrees if k >= 0], range(self.rank))

    def _facts(self, target: Target) -> list[Poly]:
        system = target.direct_system(self.forms(target.orders), self.matrix, unlimited())
        return [fact.polynomial for fact in system.facts]

    def _by_program(self, target: Target, degrees: list[int], solver: str | None, deadline: float) -> _Solved:
        facts, half = self._facts(target), target.degree // 2
        program = Program(facts[0])
        program.add_scalar(-(self._forms[2] ** half), 1.0)
        basis = self._monomials(*degrees)
        scales = np.rint(np.sqrt([float(multinomial(m)) for m in basis]))
        program.add_squares([self._ring.term(int(s), m) for s, m in zip(scales, basis, strict=True)])
        smaller, size = as_polynomials(self._monomials(*(k - 2 for k in degrees)), self._ring), fmpq(1)
        if conditional := self.projection.dense is not None and bool(smaller):
            size = max(map(abs, facts[1].coeffs()), default=size)
            program.add_squares(smaller, facts[1] / size)
        lower = as_polynomials(self._monomials(2 * half - 2) if len(degrees) > 1 else [], self._ring)
        program.add_multiple(lower, facts[-1], len(facts) - 1)
        found = program.solve(solver, 1e-8 if len(basis) <= _SMALL_SIDE else 1e-5, deadline - monotonic())

        condition = []
        if conditional:
            values, vectors = np.linalg.eigh(found.grams[1])
            factor = np.ldexp(vectors * np.sqrt(np.maximum(values, 0)), 30).T[values > 1e-12].tolist()
            condition = [(1 / (size * 4**30), combination(list(map(round, row)), smaller)) for row in factor]
        multiple = self._ring.from_dict(
            {b.monomial(0): round(x * 2**40) for b, x in zip(lower, found.scalars[1:].tolist(), strict=True)}
        )
        gram = found.grams[0] * np.outer(scales, scales)
        return _Solved(found.objective, gram, found.moments[0], condition, multiple / 2**40)

    def _by_admm(self, target: Target, deadline: float, enough: float) -> Iterator[_Solved]:
        """Ever better solutions, until one is as low as `enough` or they stop improving."""
        sphere, padding = (
            Sphere(self.rank, target.degree // 2),
            (0,) * (self.projection.variables - self.rank),
        )
        block, facts = sphere.block, self._facts(target)
        products, terms = [m + padding for m in block.products], dict(facts[0].terms())
        form = np.array([float(terms.get(m, 0)) for m in products])
        gram, identity = block.project(np.zeros_like(block.weights), form), np.eye(len(block.basis))
        start = sphere.symmetrised(identity)
        centre = np.sum(gram * start) / np.sum(start * start)  # the form's mean on the sphere
        size = np.linalg.norm(gram - centre * start)
        best, earlier, checkpoint = (np.inf, gram), np.inf, monotonic() + (deadline - monotonic()) / 6
        iterates = sphere.maximise((gram - centre * start) / size, 0.5)
        for turn, state in zip(count(1), iterates):
            if turn % 10 and monotonic() < deadline:
                continue
            candidate = block.project(size * state.dual + centre * identity, form)
            best = min(best, (np.linalg.eigvalsh(candidate)[-1], candidate), key=lambda pair: pair[0])
            stalled = turn % 200 == 0 and earlier - best[0] < 1e-5 * abs(best[0])
            earlier = best[0] if turn % 200 == 0 else earlier
            done = stalled or best[0] <= enough or monotonic() > deadline
            if done or monotonic() > checkpoint:
                moments = dict(zip(products, sphere.moments(state.matrix).tolist(), strict=True))
                squares = (best[0] * identity - best[1]) * block.weights
                yield _Solved(best[0], squares, moments, [], self._ring.constant(0))
                checkpoint = np.inf
            if done:
                return

    def _rounded(self, target: Target, degrees: list[int], solved: _Solved) -> Bound | None:
        block, half = DenseBlock(self._monomials(*degrees)), target.degree // 2
        sphere = np.diag([float(multinomial(m)) for m in block.basis])  # the Gram matrix of Σ ‖u‖^2k
        condition = sum((weight * root**2 for weight, root in solved.condition), self._ring.constant(0))
        slack = (1e-7 if len(sphere) <= _SMALL_SIDE else 5e-5) * max(abs(solved.value), 0.01)
        for _ in range(24):
            bound = rounded_up(from_float(solved.value + len(degrees) * slack))
            share = (bound - from_float(solved.value)) / len(degrees)
            facts = self._facts(lowered(target, bound))
            total = facts[0] + (condition * facts[1] if solved.condition else 0)
            multiples = []
            if len(degrees) > 1:
                # A table's N is not exact here, so this multiple may be any polynomial that is near.
                multiples = [(len(facts) - 1, solved.multiple + _short(share * self._forms[2] ** (half - 1)))]
                total += multiples[0][1] * facts[-1]
            vector = block.vector(-total)
            gram = (solved.gram + float(share) * sphere) / block.weights
            if vector is not None and (squares := block.round(gram, vector)) is not None:
                sums = [
                    ([], squares),
                    *([([1], steps.squares(solved.condition))] if solved.condition else []),
                ]
                proof = steps.identity([0], sums, multiples, remainder=[0])
                rule = {"rule": "direct", "matrix": matrix_json(self.matrix), "proof": proof}
                return Bound(bound, rule, self._dual_moments(target, solved.moments) if target.unit else [])
            slack *= 3
        return None

    def _dual_moments(self, target: Target, dual: Moments) -> list[fmpq]:
        moments, forms = [], self.forms(target.orders)
        for k in range(target.degree + 1):
            lifted = forms.get(k, self._ring.constant(0)) * forms[2] ** ((target.degree - k) // 2)
            moments.append(sum(float(c) * dual.get(m, 0.0) for m, c in lifted.terms()))
        return [from_float(moment / moments[0]) for moment in moments] if moments[0] > 0 else []

    def bounds(self, target: Target, solver: str | None, deadline: float, enough: float) -> Iterator[Bound]:
        half, side = target.degree // 2, block_side(self.rank, target.degree)
        if side > LARGEST_SIDE:
            raise LimitExceeded(
                f"degree {target.degree} in {self.rank} variables needs a Gram matrix of side {side:,}, "
                f"past the limit of {LARGEST_SIDE:,}"
            )
        odd = any(not self.forms(target.orders)[k].is_zero() for k in target.orders if k % 2)
        degrees = [half, half - 1] if odd else [half]
        if odd or solver or side <= _SMALL_SIDE or half == 1 or self.projection.dense is not None:
            solutions: Iterator[_Solved] = iter([self._by_program(target, degrees, solver, deadline)])
        else:
            solutions = self._by_admm(target, deadline, enough)
        yield from filter(None, (self._rounded(target, degrees, solved) for solved in solutions))


def _short(polynomial: Poly) -> Poly:
    terms = {m: (c * 2**50).floor() for m, c in polynomial.terms()}
    return polynomial.context().from_dict(terms) / 2**50
