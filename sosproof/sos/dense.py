"""One large Gram block with slack, without an SDP solver.

On a monomial basis each Gram entry feeds one coefficient, so the projection onto the coefficient equations
is diagonal. The rounding stores a Cholesky factor and leaves the remainder for the kernel to derive.
"""

import time
from collections.abc import Sequence
from math import inf, isqrt

import numpy as np
from flint import fmpq

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.runtime.encoding import Json, integers_json, monomial_json
from sosproof.sos.conic import Floats
from sosproof.sos.monomials import multinomial, packed, packed_terms, unpacked


class DenseBlock:
    """The basis bᵢ = scalesᵢ · monomialᵢ. The default scales are root multinomials, rounded to integers.

    A polynomial is a vector of coefficients on `products`, the distinct products of two monomials.
    `index[i, j]` is the place of monomialᵢ · monomialⱼ, and `weights[i, j]` is scalesᵢ · scalesⱼ.
    """

    def __init__(self, basis: Sequence[Exponents], scales: Sequence[int | fmpq] | None = None) -> None:
        self.basis = list(basis)
        self.scales = [(isqrt(4 * multinomial(m)) + 1) // 2 for m in basis] if scales is None else scales
        keys = [packed(monomial) for monomial in basis]
        places: dict[int, int] = {}
        upper = [places.setdefault(a + b, len(places)) for i, a in enumerate(keys) for b in keys[i:]]
        self._places = places
        self._rows, self._columns = np.triu_indices(len(keys))
        self.index = np.empty((len(keys), len(keys)), dtype=np.intp)
        self.index[self._rows, self._columns] = self.index[self._columns, self._rows] = upper
        self._floats = np.array([float(scale) for scale in self.scales])
        self.weights = np.outer(self._floats, self._floats)
        self.norms = self.coefficients(self.weights)  # the diagonal of coefficients ∘ adjoint

    @property
    def products(self) -> list[Exponents]:
        return [unpacked(key, len(self.basis[0])) for key in self._places]

    def vector(self, polynomial: Poly) -> Floats | None:
        """The coefficients of `polynomial`, or None if one of its monomials is no product."""
        vector = np.zeros(len(self._places))
        for key, coefficient in packed_terms(polynomial).items():
            place = self._places.get(key)
            if place is None:
                return None
            vector[place] = float(coefficient)
        return vector

    def coefficients(self, gram: Floats) -> Floats:
        """The polynomial bᵀ · gram · b."""
        return np.bincount(self.index.ravel(), (gram * self.weights).ravel()).astype(float, copy=False)

    def adjoint(self, moments: Floats) -> Floats:
        """The moment matrix of a functional on `products`."""
        return np.asarray(moments[self.index] * self.weights)

    def project(self, gram: Floats, target: Floats) -> Floats:
        """The nearest matrix whose polynomial is `target`."""
        return gram + self.adjoint((target - self.coefficients(gram)) / self.norms)

    def interior_gram(self, target: Floats, iterations: int = 200, deadline: float = inf) -> Floats | None:
        """A positive definite Gram matrix of `target`, by over-relaxed alternating projections."""
        gram = self.project(np.zeros_like(self.weights), target)
        floor, previous = 0.1 * np.trace(gram) / len(gram), inf
        for _ in range(iterations):
            values, vectors = np.linalg.eigh(gram)
            if values[0] > 0.1 * floor > 0:
                return gram
            low = values < floor
            distance = float(np.linalg.norm(floor - values[low]))
            if floor < 1e-7 * values[-1] or time.monotonic() > deadline:
                break
            lift = (vectors[:, low] * (floor - values[low])) @ vectors[:, low].T
            gram = self.project(gram + 1.9 * lift, target)
            if distance > 0.93 * previous:  # no Gram matrix is that deep
                floor, distance = floor / 3, inf
            previous = distance
        return None

    def is_payable(self, remainder: Floats, noise: Floats) -> bool:
        """Whether the kernel's pairing pays for `remainder`, even if it is off by `noise`."""
        _, first = np.unique(self.index[self._rows, self._columns], return_index=True)
        rows, columns, diagonal = self._rows[first], self._columns[first], self.index.diagonal()
        owed = (np.abs(remainder) + noise) / (2 * self.weights[rows, columns])
        owed[diagonal] = 0
        cost = np.bincount(rows, owed, len(diagonal)) + np.bincount(columns, owed, len(diagonal))
        return bool(np.all((remainder - noise)[diagonal] / self._floats**2 >= cost))

    def round(self, gram: Floats, target: Floats, unit: int | fmpq = 1) -> Json | None:
        """Stored squares, with as few bits as work, for the polynomial `unit` · `target`.

        `gram` needs to be only near a positive definite Gram matrix of `target`. List the sum in the
        identity's `remainder`. None if there is no slack.
        """
        gram = self.project(gram, target)
        least = np.linalg.eigvalsh(gram)[0]
        if not least > 1e-14 * np.abs(gram).max():
            return None
        # Reversed, so that row k ends after k + 1 entries and its zeros need not be stored.
        factor = np.linalg.cholesky((gram - 0.9 * least * np.eye(len(gram)))[::-1, ::-1]).T[::-1, ::-1]
        noise = 2e-15 * self.coefficients(np.abs(gram))
        largest = np.abs(factor).max()
        coarsest = int(np.floor(np.log2(largest / least)))
        for shift in range(coarsest - 1, int(52 - np.log2(largest))):
            rows = np.rint(np.ldexp(factor, shift))
            if self.is_payable(target - np.ldexp(self.coefficients(rows.T @ rows), -2 * shift), noise):
                return self._stored(rows, unit * fmpq(4) ** -shift)
        return None

    def _stored(self, rows: Floats, weight: fmpq) -> Json:
        basis = [
            monomial_json(monomial) if scale == 1 else {monomial_json(monomial): str(scale)}
            for monomial, scale in zip(self.basis, self.scales, strict=True)
        ]
        kept = [integers_json(np.trim_zeros(row, "b").tolist()) for row in rows.astype(np.int64) if row.any()]
        return {"basis": basis, "weights": [str(weight)] * len(kept), "rows": kept}
