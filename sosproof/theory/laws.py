"""Named laws and their affine images: exact or enclosed moments, and seeded samples."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import comb, factorial, prod, sqrt
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat
from numpy.typing import NDArray

from sosproof.inputs.numbers import Number, exact
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.polynomial import linear_form, ring
from sosproof.kernel.statements.law import DIMENSION, Enclosure, Law, ball_factors
from sosproof.runtime.text import as_fraction
from sosproof.sos.orthogonal import X, expectation, orthogonal_polynomials

type Floats = NDArray[np.float64]
type Sampler = Callable[[np.random.Generator, tuple[int, int]], Any]

# Product laws with a name: the moment of each order about 0, and a sampler.
_MARGINALS: dict[str, tuple[Callable[[int], int], Sampler]] = {
    "rademacher": (lambda k: 1 - k % 2, lambda rng, shape: rng.choice([-1.0, 1.0], shape)),
    "laplace": (lambda k: 0 if k % 2 else factorial(k), lambda rng, shape: rng.laplace(size=shape)),
    "exponential": (factorial, lambda rng, shape: rng.exponential(size=shape)),
}
NAMES = "gaussian, sphere, cube, ball:P, rademacher, laplace, exponential or product:M1,M2,..."
_BALL = re.compile(r"ball(?::(.*))?|(?:l|ℓ|lp:?)([-0-9./]+|inf)(?:[-_ ]?ball)?")
_PRECISION = 256


@dataclass(frozen=True)
class Interval:
    """A moment that is irrational lies between these."""

    lower: Fraction
    upper: Fraction

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)


def _rational(number: Any) -> fmpq:
    mantissa, exponent = number.man_exp()
    return mantissa * fmpq(2) ** exponent


def _published(value: Any) -> Fraction | Interval:
    if isinstance(value, arb):
        return Interval(as_fraction(_rational(value.lower())), as_fraction(_rational(value.upper())))
    return as_fraction(fmpq(value))


def _central(raw: Sequence[fmpq]) -> list[fmpq]:
    """Moments of orders 0, 1, ... about the mean."""
    return [sum(comb(k, j) * raw[j] * (-raw[1]) ** (k - j) for j in range(k + 1)) for k in range(len(raw))]


def _check_moments(raw: Sequence[fmpq]) -> None:
    """Hamburger's condition. Once a polynomial has mean square 0, the law lives on its roots."""
    if len(raw) < 3:
        raise InputError("a product law needs at least the moments of orders 1 and 2")
    *_, (last, norm) = orthogonal_polynomials(raw)
    degree = last.degree()
    wrong = [2 * degree] if norm < 0 else []
    if norm == 0:
        wrong = [degree + j for j in range(len(raw) - degree) if expectation(X**j * last, raw) != 0]
    if wrong:
        raise InputError(
            f"these moments belong to no distribution: the moment of order {wrong[0]}, {raw[wrong[0]]}, "
            "contradicts the lower ones"
        )
    if raw[2] == raw[1] ** 2:
        raise InputError("these moments have variance 0, so the coordinate is constant")


def _atoms(raw: Sequence[fmpq]) -> tuple[Floats, Floats]:
    """Gauss's quadrature: a law on few points that has the given moments."""
    family = [(p, norm) for p, norm in orthogonal_polynomials(raw) if norm > 0]
    centres = [
        expectation(X * p * p, raw) / n if 2 * p.degree() + 1 < len(raw) else raw[1] for p, n in family
    ]
    links = [sqrt(float(family[k][1] / family[k - 1][1])) for k in range(1, len(family))]
    nodes, vectors = np.linalg.eigh(np.diag(list(map(float, centres))) + np.diag(links, -1))
    return nodes, vectors[0] ** 2 / np.sum(vectors[0] ** 2)


@dataclass(frozen=True)
class Distribution:
    """The law of matrix·x + offset, where x has the named law in `dimension` coordinates. See `law`."""

    name: str
    dimension: int
    p: fmpq | None = None
    given: tuple[tuple[fmpq, ...], ...] = ()  # a product's moments about 0, from order 0
    matrix: Any = None
    offset: Any = None

    def _raw(self, order: int) -> Sequence[Sequence[fmpq]]:
        if self.name in _MARGINALS:
            return [[fmpq(_MARGINALS[self.name][0](k)) for k in range(max(order, 2) + 1)]]
        if self.given and order >= (known := min(map(len, self.given))):
            raise InputError(
                f"this needs the law's moments up to order {order}, but they stop at {known - 1}"
            )
        return self.given

    @property
    def highest_order(self) -> int:
        return min(map(len, self.given), default=limits.DEGREE + 1) - 1

    @property
    def is_exact(self) -> bool:
        return self.p is None or self.p == 1 or self.p == 2

    def stated(self, order: int) -> Law:
        """The centred law before its affine map, as a statement holds it, with moments up to `order`."""
        if lists := self._raw(order):
            return Law("product", self.dimension, moments=tuple(tuple(_central(m)[2:]) for m in lists))
        if self.is_exact:
            return Law(self.name, self.dimension, self.p)
        # The kernel magnifies the error by (4D)^(order/2), and a box polynomial's coefficients can be large.
        bits = 64 + order // 2 * (4 * self.dimension).bit_length() + 4 * order
        digits = bits + order * order.bit_length() + 16
        with ctx.workprec(2 * digits + 2 * self.dimension.bit_length()):
            marginal, radial = (
                tuple((_rational(ball.mid()) * 2**digits).floor() / fmpq(2**digits) for ball in balls)
                for balls in ball_factors(self.p, self.dimension, max(order // 2 - 1, 1))
            )
        return Law("ball", self.dimension, self.p, enclosure=Enclosure(marginal, radial, fmpq(1, 2**bits)))

    def _base_moment(self, exponents: Sequence[int]) -> Any:
        if lists := self._raw(max(exponents, default=0)):
            return prod((lists[j % len(lists)][a] for j, a in enumerate(exponents)), start=fmpq(1))
        if self.p is None or self.is_exact:
            return Law(self.name, self.dimension, self.p).moment(exponents)
        if any(a % 2 for a in exponents):
            return fmpq(0)
        p, d = self.p, self.dimension
        logarithm = arb(1 + d / p).lgamma() - arb(1 + (d + sum(exponents)) / p).lgamma()
        return (logarithm + sum(arb((a + 1) / p).lgamma() - arb(1 / p).lgamma() for a in exponents)).exp()

    def moment(self, exponents: Sequence[int]) -> Fraction | Interval:
        """E ∏ x_j^exponents[j]. Exponents left out at the end are 0."""
        width = self.dimension if self.matrix is None else self.matrix.nrows()
        if len(exponents) > width or any(a < 0 for a in exponents) or sum(exponents) > limits.DEGREE:
            raise InputError(
                f"give at most {width} exponents, none negative, with a sum up to {limits.DEGREE}"
            )
        with ctx.workprec(_PRECISION):
            if self.matrix is None:
                return _published(self._base_moment(list(map(int, exponents))))
            if comb(self.dimension + sum(exponents), self.dimension) > 10**6:
                raise LimitExceeded("this moment of an affine image has more than 1,000,000 terms")
            context = ring(self.dimension)
            rows = zip(self.matrix.tolist(), self.offset.entries(), exponents, strict=False)
            factors = ((linear_form(row, context.gens()) + shift) ** int(a) for row, shift, a in rows)
            terms = prod(factors, start=context.constant(1)).terms()
            return _published(sum(c * self._base_moment(list(map(int, powers))) for powers, c in terms))

    def independence(self, k: int) -> Fraction | Interval:
        """E[x_1²⋯x_k²] / (E x_1²⋯E x_k²), which is 1 − γ in Definition 2.20."""
        if self.matrix is not None:
            raise InputError("independence is reported for a named law, not for an affine image")
        if not 1 <= k <= min(self.dimension, limits.DEGREE):
            raise InputError(f"k must be from 1 to {min(self.dimension, limits.DEGREE)}, not {k}")
        with ctx.workprec(_PRECISION):
            singles = (self._base_moment([*[0] * j, 2]) for j in range(k))
            return _published(self._base_moment([2] * k) / prod(singles))

    def affine(self, matrix: Any, offset: Sequence[Number] | None = None) -> Distribution:
        """The law of matrix·x + offset."""
        width = self.dimension if self.matrix is None else self.matrix.nrows()
        rows = [[exact(entry, "each entry of the matrix") for entry in row] for row in matrix]
        shifts = [
            exact(entry, "each entry of the offset")
            for entry in ([0] * len(rows) if offset is None else offset)
        ]
        if not rows or any(len(row) != width for row in rows) or len(shifts) != len(rows):
            raise InputError(
                f"the matrix must have {width} columns, and the offset one entry for each of its rows"
            )
        outer, shift = fmpq_mat(rows), fmpq_mat(len(rows), 1, shifts)
        if self.matrix is None:
            return replace(self, matrix=outer, offset=shift)
        return replace(self, matrix=outer * self.matrix, offset=outer * self.offset + shift)

    def _draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Any:
        if self.name in _MARGINALS:
            return _MARGINALS[self.name][1](rng, shape)
        if len(self.given) == 1:
            nodes, weights = _atoms(self.given[0])
            return rng.choice(nodes, shape, p=weights)
        if self.given:
            return np.column_stack([rng.choice(x, shape[0], p=w) for x, w in map(_atoms, self.given)])
        if self.name == "cube":
            return rng.uniform(-1, 1, shape)
        if self.p is not None:
            # U·Gamma(1 + 1/p)^(1/p) has density exp(−|t|^p), and does not underflow for large p.
            p = float(self.p)
            draws = rng.uniform(-1, 1, shape) * rng.gamma(1 + 1 / p, size=shape) ** (1 / p)
            radii = (np.sum(np.abs(draws) ** p, axis=1) + rng.exponential(size=shape[0])) ** (1 / p)
            return draws / radii[:, None]
        draws = rng.standard_normal(shape)
        return draws / np.linalg.norm(draws, axis=1, keepdims=True) if self.name == "sphere" else draws

    def sample(self, size: int, seed: int = 0, *, isotropic: bool = False) -> Floats:
        """`size` rows. `isotropic` gives the named law mean 0 and variance 1, before any affine map."""
        if size < 1 or seed < 0:
            raise InputError(f"the size must be positive and the seed not negative, not {size} and {seed}")
        if size * self.dimension > limits.TABLE_CELLS:
            raise LimitExceeded(f"the sample is past the limit of {limits.TABLE_CELLS:,} cells")
        rows = self._draw(np.random.default_rng(seed), (size, self.dimension))
        if isotropic:
            first, second = (
                np.array([float(self._base_moment([*[0] * j, k])) for j in range(len(self.given) or 1)])
                for k in (1, 2)
            )
            rows = (rows - first) / np.sqrt(second - first**2)
        if self.matrix is not None:
            matrix, offset = (np.array(part.tolist(), dtype=float) for part in (self.matrix, self.offset))
            rows = rows @ matrix.T + offset.T
        return np.asarray(rows, dtype=float)


def _product(moments: Sequence[Any], dimension: int) -> Distribution:
    lists = moments if len(moments) and np.ndim(moments[0]) else [moments]
    if len(lists) not in (1, dimension):
        raise InputError(f"give one list of moments, or one for each of the {dimension} coordinates")
    if max(map(len, lists)) > limits.DEGREE:
        raise LimitExceeded(f"the moments go past the limit of order {limits.DEGREE}")
    given = tuple((fmpq(1), *(exact(entry, "each moment") for entry in raw)) for raw in lists)
    for raw in given:
        _check_moments(raw)
    return Distribution("product", dimension, given=given)


def law(
    name: str, dimension: int, *, p: Number | None = None, moments: Sequence[Any] | None = None
) -> Distribution:
    """A law by name: gaussian, sphere, cube, ball, rademacher, laplace, exponential or product.

    A ball takes `p` ≥ 1, or is written "ball:1.5". A product takes the `moments` E x, E x², ... of every
    coordinate, or a list of them for each, or is written "product:0,1,0,3".
    """
    if not isinstance(dimension, int | np.integer) or not 1 <= dimension <= DIMENSION:
        raise InputError(f"the dimension must be a whole number from 1 to 10^12, not {dimension}")
    word, dimension = str(name).strip().lower(), int(dimension)
    ball, (family, _, listed) = _BALL.fullmatch(word), word.partition(":")
    if (p is not None and word != "ball") or (moments is not None and word != "product"):
        raise InputError('p goes with the law "ball", and moments with the law "product"')
    if ball:
        typed = p if p is not None else ball[1] or ball[2] or 2
        if str(typed) == "inf":
            return Distribution("cube", dimension)
        if (exponent := exact(typed, "p")) < 1:
            raise InputError(f"p must be at least 1, not {typed}")
        return Distribution("ball", dimension, exponent)
    if family == "product":
        return _product(moments if moments is not None else listed.split(",") if listed else [], dimension)
    if word not in ("gaussian", "sphere", "cube", *_MARGINALS):
        raise InputError(f"there is no law {quoted(word)}; the laws are {NAMES}")
    return Distribution(word, dimension)
