"""The laws that a statement can name. Each is centred: E ∏ x_j^a_j = radial(Σ a_j) · ∏ marginal(j, a_j)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, factorial, prod
from typing import Any

from flint import arb, ctx, fmpq

from sosproof.kernel import limits
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words

DIMENSION = 10**12


@dataclass(frozen=True)
class Enclosure:
    """Factors of orders 4, 6, ... for variance 1. Each even moment is within `error` of their product."""

    marginal: tuple[fmpq, ...]
    radial: tuple[fmpq, ...]
    error: fmpq


@dataclass(frozen=True)
class Law:
    """A product law has `moments`, of orders 2, 3, ...: one list for all coordinates, or one for each."""

    name: str
    dimension: int
    p: fmpq | None = None
    moments: tuple[tuple[fmpq, ...], ...] = ()
    enclosure: Enclosure | None = None

    @property
    def exchangeable(self) -> bool:
        return len(self.moments) <= 1

    def knows(self, order: int) -> bool:
        if self.enclosure is not None:
            return order <= 2 * len(self.enclosure.radial) + 2
        return all(order <= len(moments) + 1 for moments in self.moments)

    def marginal(self, coordinate: int, order: int) -> fmpq:
        if self.moments and order >= 2:
            return self.moments[0 if self.exchangeable else coordinate][order - 2]
        if order == 0 or order % 2:
            return fmpq(int(order == 0))
        if self.enclosure is not None:
            return (fmpq(1), *self.enclosure.marginal)[order // 2 - 1]
        if self.name == "cube":
            return fmpq(1, order + 1)
        return fmpq(factorial(order) if self.p == 1 else prod(range(1, order, 2)))

    def radial(self, order: int) -> fmpq:
        d = self.dimension
        if self.enclosure is not None:
            return (fmpq(1), fmpq(1), *self.enclosure.radial)[order // 2]
        if self.name == "sphere":
            return fmpq(1, prod(range(d, d + order, 2)))
        if self.name == "ball":
            step = 1 if self.p == 1 else 2
            return fmpq(1, prod(range(d + step, d + order + 1, step)))
        return fmpq(1)

    def moment(self, exponents: Sequence[int]) -> fmpq:
        return prod((self.marginal(j, a) for j, a in enumerate(exponents)), start=self.radial(sum(exponents)))

    def cumulants(self, coordinate: int, order: int, budget: Budget) -> list[fmpq]:
        """Of the marginal factors, for the orders from 0 to `order`."""
        moments = [self.marginal(coordinate, k) for k in range(order + 1)]
        cumulants = [fmpq(0)]
        for n in range(1, order + 1):
            size = words(sum(number.height_bits() for number in (*moments[n - 1 : n + 1], *cumulants[-2:])))
            budget.spend(n * (2_000 + 50 * size * size), 8 * n * size, "a law's cumulants")
            known = (comb(n - 1, j - 1) * cumulants[j] * moments[n - j] for j in range(1, n))
            cumulants.append(moments[n] - sum(known, fmpq(0)))
        return cumulants


def ball_factors(p: fmpq, dimension: int, count: int) -> tuple[list[Any], list[Any]]:
    """Arb balls around the marginal and radial factors of orders 4, 6, ... of the ℓp ball of variance 1."""
    marginal = [arb((2 * k + 1) / p).lgamma() - arb(1 / p).lgamma() for k in range(1, count + 2)]
    whole = arb(1 + dimension / p).lgamma()
    radial = [whole - arb(1 + (dimension + 2 * k) / p).lgamma() for k in range(1, count + 2)]
    return (
        [(marginal[k] - (k + 1) * marginal[0]).exp() for k in range(1, count + 1)],
        [(radial[k] - (k + 1) * radial[0]).exp() for k in range(1, count + 1)],
    )


def _read_enclosure(node: Node, p: fmpq, dimension: int) -> Enclosure:
    marginal_node, radial_node, error_node = node.fields("marginal", "radial", "error")
    count, error = len(marginal_node.items()), error_node.positive()
    marginal, radial = marginal_node.rationals(count), radial_node.rationals(count)
    bits = 128 + 2 * max(number.height_bits() for number in (p, error, *marginal, *radial))
    node.budget.spend((count + 1) * 2_000 * words(bits) ** 3, 0, "a law's Gamma functions")
    with ctx.workprec(bits):
        true_marginal, true_radial = ball_factors(p, dimension, count)
        true_marginal, stored_marginal = [arb(1), *true_marginal], [arb(1), *map(arb, marginal)]
        # A mixed moment: the sum, the last and the number of its halved exponents, and two products.
        pending = [(0, count + 1, 0, arb(1), arb(1))]
        while pending:
            half, last, used, true, stored = pending.pop()
            node.budget.spend(10_000 + 200 * words(bits) ** 2, 0, "a law's moments")
            if half >= 2:
                gap = abs(true * true_radial[half - 2] - stored * arb(radial[half - 2]))
                node.require(bool(gap <= arb(error)), f"a moment of order {2 * half} is outside its interval")
            for a in range(1, min(last, count + 1 - half) + 1) if used < dimension else ():
                factors = true * true_marginal[a - 1], stored * stored_marginal[a - 1]
                pending.append((half + a, a, used + 1, *factors))
    return Enclosure(tuple(marginal), tuple(radial), error)


def read_law(node: Node) -> Law:
    name = node["law"].word("gaussian", "sphere", "cube", "ball", "product")
    own = {"ball": ["p", "enclosure"], "product": ["moments"]}.get(name, [])
    node.fields("law", "dimension", *own)
    d = node["dimension"].count()
    node.budget.allow(d, DIMENSION, "a law's dimension")
    node["dimension"].require(d > 0, "must be positive")
    if name == "product":
        lists = node["moments"].items()
        node["moments"].require(len(lists) in (1, d), f"expected 1 or {d} lists of moments")
        moments = tuple(tuple(item.rationals(len(item.items()))) for item in lists)
        node["moments"].require(all(m and m[0] > 0 for m in moments), "a variance is not positive")
        return Law(name, d, moments=moments)
    if name != "ball":
        return Law(name, d)
    p = node["p"].rational()
    node["p"].require(p >= 1, "must be at least 1")
    if node["enclosure"].value is None:
        node["p"].require(p == 1 or p == 2, "must be 1 or 2 without an enclosure")
        return Law(name, d, p)
    node.budget.allow(len(node["enclosure"]["marginal"].items()), limits.DEGREE, "enclosed moments")
    return Law(name, d, p, enclosure=_read_enclosure(node["enclosure"], p, d))
