"""Sum-of-squares programs: polynomial identities that are linear in unknown Gram matrices and scalars.

Each identity reads   constant + Σ (bᵀ G b) · times + Σ scalar · polynomial = 0,   with every G ⪰ 0.
That is the shape of the kernel's `identity` rule, whose strict term is the constant:

    program = Program(-f)                 # f ≥ 0 given g ≥ 0 (fact 0), h = 0 (fact 1), −f > 0 (fact 2)
    program.add_squares(basis)
    program.add_squares(smaller_basis, g, facts=[0])
    program.add_multiple(monomials, h, fact=1)
    exact = solve_exactly(program)        # in sosproof.sos.exact
    proof = exact.identity_json(strict=[2])

To optimise, add a scalar with a cost and call `solve`. An optimal Gram matrix is singular, so then choose a
rational bound just beyond the optimum, and solve the program with that bound exactly.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np
from scipy import sparse

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.sos import solvers
from sosproof.sos.conic import ConicProblem, ConicSolution, Floats, Outcome, triangle
from sosproof.sos.monomials import packed_terms, unpacked

Moments = dict[Exponents, float]
Fold = Callable[[int], int]


@dataclass(frozen=True)
class Block:
    """An unknown sum of squares on `basis`, multiplied by `times`, which is the product of `facts`."""

    basis: list[Poly]
    times: Poly
    facts: tuple[int, ...] = ()
    identity: int = 0


@dataclass(frozen=True)
class Scalar:
    """An unknown number, and what it multiplies in each identity. In a multiple, that is `by` · `fact`."""

    polynomials: Mapping[int, Poly]
    cost: float = 0.0
    fact: int | None = None
    by: Poly = None


@dataclass(frozen=True)
class Solution:
    """Floating-point values. `moments[k]` is the dual of identity k, a functional L on its monomials.

    L(q² · times) ≥ 0 for every block, and Σ L(polynomial) = −cost for every scalar. So if a bound b is
    minimised in f − b + ... = 0, L is a pseudo-expectation: L(1) = 1, and L(f) is the optimum.
    """

    status: Outcome
    objective: float
    grams: list[Floats]
    scalars: Floats
    moments: list[Moments]
    conic: ConicSolution


@dataclass
class Rows:
    """Numbers the equations, one for each identity and packed monomial, as they appear.

    Monomials that `fold` sends to the same one share an equation: only their coefficients' sum must vanish.
    """

    fold: Fold | None = None
    places: dict[tuple[int, int], int] = field(default_factory=dict)

    def of(self, identity: int, key: int) -> int:
        return self.places.setdefault((identity, self.fold(key) if self.fold else key), len(self.places))

    def entries(self, polynomials: Mapping[int, Poly]) -> dict[int, Any]:
        found: dict[int, Any] = {}
        for identity, polynomial in polynomials.items():
            for key, coefficient in packed_terms(polynomial).items():
                row = self.of(identity, key)
                found[row] = found[row] + coefficient if row in found else coefficient
        return found

    def moments(self, dual: Floats, identities: int, variables: int) -> list[Moments]:
        moments: list[Moments] = [{} for _ in range(identities)]
        for (identity, key), value in zip(self.places, dual.tolist(), strict=True):
            moments[identity][unpacked(key, variables)] = -value
        return moments


Triplets = tuple[Any, Any, Any]  # rows, columns and values of a sparse matrix


def block_triplets(block: Block, rows: Rows) -> Triplets:
    """The coefficients of bᵀ G b · times, as a linear map of the packed G."""
    elements = [packed_terms(element) for element in block.basis]
    keys = list({key: None for element in elements for key in element})
    left, right, factors = triangle(len(elements))
    products: dict[int, int] = {}
    if len(keys) == len(elements) and all(len(element) == 1 for element in elements):
        sums = [products.setdefault(a + b, len(products)) for i, a in enumerate(keys) for b in keys[i:]]
        scales = np.array([float(c) for element in elements for c in element.values()])
        inner, columns, values = np.array(sums), np.arange(len(sums)), scales[left] * scales[right] * factors
    else:
        sums = [products.setdefault(a + b, len(products)) for a in keys for b in keys]
        expansion = np.array([[float(element.get(key, 0)) for key in keys] for element in elements])
        index = np.reshape(sums, (len(keys), len(keys)))
        pairs = np.zeros((len(left), len(products)))
        for k in range(len(keys)):
            used = np.flatnonzero(expansion[left, k])
            pairs[np.ix_(used, index[k])] += expansion[left[used], k, None] * expansion[right[used]]
        columns, inner = np.nonzero(pairs)
        values = pairs[columns, inner] * factors[columns]
    times = packed_terms(block.times)
    places = np.array([[rows.of(block.identity, key + shift) for key in products] for shift in times], int)
    weights = np.array([float(c) for c in times.values()])
    places = places.reshape(len(times), len(products))
    return places[:, inner].ravel(), np.tile(columns, len(times)), np.outer(weights, values).ravel()


def scalar_triplets(scalar: Scalar, rows: Rows) -> Triplets:
    entries = rows.entries(scalar.polynomials)
    return (
        np.array(list(entries), int),
        np.zeros(len(entries), int),
        np.array([*map(float, entries.values())]),
    )


def side_by_side(parts: Sequence[Triplets], widths: Sequence[int], height: int) -> Any:
    starts = np.cumsum([0, *widths])
    if not parts:
        return sparse.csr_matrix((height, 0))
    rows, values = (np.concatenate([part[k] for part in parts]) for k in (0, 2))
    columns = np.concatenate([part[1] + start for part, start in zip(parts, starts, strict=False)])
    return sparse.csr_matrix((values, (rows, columns)), shape=(height, starts[-1]))


class Program:
    """One identity for each constant. The `add` methods return indices into `blocks` and `scalars`."""

    def __init__(self, *constants: Poly) -> None:
        self.ring = constants[0].context()
        self.constants = list(constants)
        self.blocks: list[Block] = []
        self.scalars: list[Scalar] = []
        self.fold: Fold | None = None

    def add_squares(
        self, basis: Sequence[Poly], times: Poly = None, facts: Sequence[int] = (), identity: int = 0
    ) -> int:
        """An unknown sum of squares of combinations of `basis`, which must be independent and not empty."""
        times = self.ring.constant(1) if times is None else times
        self.blocks.append(Block(list(basis), times, tuple(facts), identity))
        return len(self.blocks) - 1

    def add_multiple(self, basis: Sequence[Poly], equation: Poly, fact: int, identity: int = 0) -> range:
        """`equation`, which is fact number `fact`, times any combination of `basis`."""
        self.scalars += [Scalar({identity: by * equation}, 0.0, fact, by) for by in basis]
        return range(len(self.scalars) - len(basis), len(self.scalars))

    def add_scalar(self, polynomials: Poly | Mapping[int, Poly], cost: float = 0.0) -> int:
        """An unknown number times a polynomial in identity 0, or times one in each identity named."""
        self.scalars.append(
            Scalar(polynomials if isinstance(polynomials, Mapping) else {0: polynomials}, cost)
        )
        return len(self.scalars) - 1

    def conic(self) -> tuple[ConicProblem, Rows]:
        """The scalars are the free entries, and the blocks follow in order."""
        rows = Rows(self.fold)
        constants = rows.entries(dict(enumerate(self.constants)))
        parts = [scalar_triplets(scalar, rows) for scalar in self.scalars]
        parts += [block_triplets(block, rows) for block in self.blocks]
        sides = tuple(len(block.basis) for block in self.blocks)
        widths = [1] * len(self.scalars) + [side * (side + 1) // 2 for side in sides]
        b, c = np.zeros(len(rows.places)), np.zeros(sum(widths))
        b[list(constants)] = [-float(value) for value in constants.values()]
        c[: len(self.scalars)] = [scalar.cost for scalar in self.scalars]
        return ConicProblem(side_by_side(parts, widths, len(b)), b, c, len(self.scalars), 0, sides), rows

    def solve(
        self,
        solver: str | None = None,
        tolerance: float = 1e-8,
        time_limit: float = inf,
        warm_start: Solution | None = None,
    ) -> Solution:
        """Minimise the scalars' cost, in floating point."""
        problem, rows = self.conic()
        start = None if warm_start is None else warm_start.conic
        found = solvers.solve(problem, solver, tolerance, time_limit, start)
        moments = rows.moments(found.y, len(self.constants), self.ring.nvars())
        scalars, objective = found.x[: problem.free], float(problem.c @ found.x)
        return Solution(found.status, objective, problem.matrices(found.x), scalars, moments, found)
