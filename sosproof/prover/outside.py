"""Rounding a numerical solution from another program, without solving again.

The solution is put on the identity's equations and pushed into the cone by alternating projections. If the
cone has no interior there, it is first restricted to the face that equality cases and its own kernel show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import floor, log10, prod
from time import monotonic

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.sparse.linalg import splu

from sosproof.inputs.solutions import Outside
from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.prover import conclusion
from sosproof.prover.cases import Case, leveller
from sosproof.prover.points import Terrain
from sosproof.prover.proofs import Identity, Known, Proof, to_json
from sosproof.prover.racing import Effort
from sosproof.prover.relaxation import Parts, Term
from sosproof.prover.zeros import Zeros
from sosproof.runtime.encoding import Json
from sosproof.sos.conic import Floats, pack
from sosproof.sos.exact import ExactSearch
from sosproof.sos.faces import orthogonal_lattice, smaller_faces
from sosproof.sos.layout import Layout, Piece, nearest_power
from sosproof.sos.monomials import as_polynomials
from sosproof.sos.program import Program
from sosproof.sos.rounding import ExactSolution, round_point

NEAR = 0.02  # how far from a solution, relative to its size, a point may be and still be called one
_FACES = 24


@dataclass(frozen=True)
class Fit:
    """How far a numerical solution is from an exact one, in the user's units."""

    residual: float
    least_eigenvalue: float
    is_near: bool
    constant: float  # the residual's constant term


def _expansion(basis: list[Poly], monomials: list[Exponents]) -> Floats:
    places, matrix = {m: k for k, m in enumerate(monomials)}, np.zeros((len(basis), len(monomials)))
    for row, element in zip(matrix, basis, strict=True):
        for monomial, coefficient in element.terms():
            row[places[monomial]] = float(coefficient)
    return matrix


class _Projections:
    """Onto a layout's equations with the constant's entry fixed, and onto its cone."""

    def __init__(self, layout: Layout, x: Floats) -> None:
        self._layout, self._free = layout, len(layout.scalars)
        anchor = sparse.csr_matrix(([1.0], ([0], [self._free])), (1, len(x)))
        self._matrix = sparse.vstack([layout.matrix, anchor]).tocsr()
        self._transposed = self._matrix.T.tocsr()
        self._wanted = np.append(np.zeros(layout.matrix.shape[0]), x[self._free])
        normal = self._matrix @ self._transposed + 1e-11 * sparse.identity(len(self._wanted))
        self._solve = splu(normal.tocsc()).solve

    def onto_equations(self, x: Floats) -> Floats:
        return x - self._transposed @ self._solve(self._matrix @ x - self._wanted)  # type: ignore[no-any-return]

    def miss(self, x: Floats) -> float:
        return float(np.abs(self._matrix @ x - self._wanted).max())

    def onto_cone(self, x: Floats, floor_: float) -> tuple[Floats, float]:
        """The nearest point with no eigenvalue below `floor_`, and the least eigenvalue of `x`."""
        parts, least = [x[: self._free + 1]], np.inf
        for gram in self._layout.grams(x)[1:]:
            values, vectors = np.linalg.eigh(gram)
            parts.append(pack((vectors * np.maximum(values, floor_)) @ vectors.T))
            least = min(least, values[0])
        return np.concatenate(parts), float(least)

    def pushed_in(self, x: Floats, floor_: float, steps: int) -> tuple[Floats, float]:
        """Douglas-Rachford steps towards the equations and the cone. Also gives the least eigenvalue."""
        for _ in range(steps):
            point = self.onto_equations(x)
            x = x + self.onto_cone(2 * point - x, floor_)[0] - point
            if (least := self.onto_cone(point, 0)[1]) > floor_ / 4 > 0:
                break
        return self.onto_equations(point), least


class Rounder:
    """`outside` claims that `goal` = Σ squares · inequalities + Σ multipliers · equations."""

    def __init__(self, outside: Outside, hypotheses: Case, divisors: int, effort: Effort) -> None:
        self._outside, self._hypotheses, self._effort = outside, hypotheses, effort
        given = hypotheses.hypotheses[divisors:]
        self._facts = [[given[k] for k in gram.given] for gram in outside.grams]
        self._equations = [given[multiplier.given] for multiplier in outside.multipliers]

    def _program(self, goal: Poly, unit: fmpq) -> Program:
        context = self._hypotheses.ring
        program = Program(goal * -unit)
        for k, (gram, facts) in enumerate(zip(self._outside.grams, self._facts, strict=True)):
            times = prod((known.polynomial for known in facts), start=context.constant(unit))
            program.add_squares(as_polynomials(gram.basis, context), times, [k])
        for k, (multiplier, known) in enumerate(zip(self._outside.multipliers, self._equations, strict=True)):
            program.add_multiple(as_polynomials(multiplier.basis, context), known.polynomial * unit, k)
        return program

    def _scalars(self) -> Floats:
        return np.concatenate([[], *(multiplier.values for multiplier in self._outside.multipliers)])

    def fit(self, goal: Poly) -> Fit:
        problem, rows = self._program(goal, fmpq(1)).conic()
        x = np.concatenate([self._scalars(), *(pack(gram.values) for gram in self._outside.grams)])
        residuals = problem.b - problem.a @ x
        spectra = np.concatenate([[], *(np.linalg.eigvalsh(gram.values) for gram in self._outside.grams)])
        residual, least = float(np.abs(residuals).max(initial=0)), float(spectra.min(initial=np.inf))
        size = max(float(np.abs(problem.b).max(initial=0)), 1e-300)
        is_near = residual <= NEAR * size and least >= -NEAR * max(spectra.max(initial=0), size)
        return Fit(
            residual, least, is_near, float(residuals[rows.places[0, 0]]) if (0, 0) in rows.places else 0.0
        )

    def bounds(self, objective: Poly) -> Iterator[fmpq]:
        """Lower bounds on an objective, from the one that the solution shows downwards."""
        shown = self.fit(objective).constant
        for digits in (7, 6, 5, 4, 3, 2):
            grid = fmpq(10) ** (floor(log10(max(abs(shown), 1))) - digits)
            if digits == 7 and abs(round(shown, 2) - shown) < 1e-4:
                yield fmpq(round(shown * 100), 100)
            yield (floor(shown / float(grid)) - 1) * grid

    def round(self, target: Known) -> tuple[Proof, float] | None:
        """The refutation of `target`, and the most that any of the solution's numbers moved."""
        case = Case(self._hypotheses.ring, self._hypotheses.hypotheses, target)
        unit = leveller(target.polynomial)
        program = self._program(-target.polynomial, unit)
        if not target.is_strict:
            program.add_squares([target.polynomial**0], target.polynomial**0 * unit, [-1])
        root = float(nearest_power(np.array(float(unit) ** -0.5)))
        whole = [
            p if p.origin < 0 else replace(p, scales=np.full(p.side, root))
            for p in ExactSearch(program).pieces()
        ]
        self._faces_left = _FACES
        for pieces in self._restrictions(case, whole):
            if solution := self._descend(Layout(program, pieces), None):
                parts = self._parts(solution)
                return (
                    None
                    if (proof := conclusion.plainly(parts, case, fmpq(1))) is None
                    else (proof, self._moved(solution))
                )
        return None

    def step(self, proof: Proof, target: Known, is_number: bool) -> Json:
        """The refutation in the file. Where the target is the number 1 it is no fact, and is left out."""
        assert isinstance(proof, Identity)
        facts = self._hypotheses.facts
        return to_json(replace(proof, strict=()), facts) if is_number else to_json(proof, [*facts, target])

    def _restrictions(self, case: Case, pieces: list[Piece]) -> Iterator[list[Piece]]:
        """The cone without what the equality cases rule out: first the simple ones, then any others."""
        zeros, terrain = Zeros(case), Terrain(case, self._effort.seed)

        def restricted(piece: Piece) -> Piece:
            if not 0 <= piece.origin < len(self._facts):
                return piece
            rows = zeros.conditions(self._outside.grams[piece.origin].basis, self._facts[piece.origin], None)
            return piece.on_span(orthogonal_lattice(rows, piece.side)) if rows else piece

        zeros.add(terrain.simple_zeros())
        yield list(map(restricted, pieces))
        if terrain.effort(24) < 5 and zeros.add(terrain.near_zeros(terrain.minima(terrain.starts(24)))):
            self._faces_left = _FACES
            yield list(map(restricted, pieces))

    def _placed(self, layout: Layout, grams: dict[int, Floats]) -> Floats:
        """The point of a layout that is nearest to these Gram matrices on the monomials."""
        parts = [self._scalars()]
        for piece in layout.pieces:
            if piece.origin in grams:
                inverse = np.linalg.pinv(
                    _expansion(piece.block.basis, self._outside.grams[piece.origin].basis)
                )
                parts.append(pack(inverse.T @ grams[piece.origin] @ inverse))
            else:
                parts.append(np.array([float(piece.origin < 0)]))
        return np.asarray(np.concatenate(parts) / layout.units)

    def _on_monomials(self, layout: Layout, x: Floats) -> dict[int, Floats]:
        found = {}
        for piece, gram in zip(layout.pieces, layout.grams(x * layout.units), strict=True):
            if 0 <= piece.origin < len(self._facts):
                expansion = _expansion(piece.block.basis, self._outside.grams[piece.origin].basis)
                found[piece.origin] = expansion.T @ gram @ expansion
        return found

    def _descend(self, layout: Layout, grams: dict[int, Floats] | None) -> ExactSolution | None:
        layout = layout.pruned()
        if not layout.pieces or layout.pieces[0].origin >= 0:
            return None
        x = self._placed(layout, grams or {k: gram.values for k, gram in enumerate(self._outside.grams)})
        projections = _Projections(layout, x)
        x = projections.onto_equations(projections.onto_equations(x))
        if projections.miss(x) > 1e-9 * np.abs(x).max():
            return None
        size = float(np.abs(x[len(layout.scalars) + 1 :]).max(initial=1e-300))
        for floor_ in (1e-4, 1e-6, 1e-8):
            point, least = projections.pushed_in(x, floor_ * size, 300)
            if least > 1e-11 * size and (solution := round_point(layout, point, coarsest=10)):
                return solution
        x, least = projections.pushed_in(x, 0, 1_000)
        grams = self._on_monomials(layout, x)
        for face in smaller_faces(layout.pieces[1:], layout.grams(x)[1:], max(abs(least), 1e-14 * size)):
            self._faces_left -= 1
            if self._faces_left < 0 or monotonic() > self._effort.deadline:
                break
            if solution := self._descend(layout.with_pieces([layout.pieces[0], *face]), grams):
                return solution
        return None

    def _parts(self, solution: ExactSolution) -> Parts:
        parts = Parts(multiples=[(self._equations[k], by) for k, by in solution.multiples()])
        for block, squares in solution.sums:
            if block.facts[0] < 0:
                parts.strict.append(((), squares.value().coefficient(0)))
            else:
                parts.terms.append(Term(self._facts[block.facts[0]], squares))
        return parts

    def _moved(self, solution: ExactSolution) -> float:
        exact = {block.facts[0]: squares for block, squares in solution.sums}
        changes = [np.array([float(value) for _, value in solution.scalars]) - self._scalars()]
        for k, gram in enumerate(self._outside.grams):
            entries = (
                exact[k].gram_on({m: j for j, m in enumerate(gram.basis)}).entries() if k in exact else [0]
            )
            changes.append(np.array([float(entry) for entry in entries]) - gram.values.ravel())
        return float(np.abs(np.concatenate(changes)).max(initial=0))
