"""Choosing the monomials of each block: Newton polytope, sign symmetry, correlative and term sparsity."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import product

import numpy as np

from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.sos.conic import Indices
from sosproof.sos.monomials import exponent_matrix, packed, packed_monomials

_WEIGHED_VARIABLES = 6


def exponent_array(monomials: Sequence[Exponents], variables: int) -> Indices:
    return np.array(monomials, dtype=np.intp).reshape(len(monomials), variables)


class Polytope:
    """An outer bound on the Newton polytope of a polynomial, by its extent along small weight vectors.

    If it is `filled`, it holds every monomial that divides one in it, and its extents are rounded up to even.
    Several variables together then get two degrees more, unless the polynomial is at most quadratic in them.
    """

    def __init__(self, polynomial: Poly, variables: Sequence[int], filled: bool) -> None:
        self._size, count = polynomial.context().nvars(), len(variables)
        if count <= _WEIGHED_VARIABLES:
            signs = (0, 1) if filled else (0, 1, -1, 2)[: 4 if count <= 4 else 3]
            small = np.array(list(product(signs, repeat=count)), dtype=float)
        else:
            small = np.vstack([np.eye(count), np.ones(count)])
            small = small if filled else np.vstack([small, -small])
        self._weights = np.zeros((self._size, len(small)))
        self._weights[list(variables)] = small.T
        self._extents = self._extent(polynomial)
        if filled:
            room = 2 * ((small.sum(axis=1) > 1) & (self._extents > 2))
            self._extents = np.maximum(2 * np.ceil(self._extents / 2), 2) + room

    def _extent(self, polynomial: Poly) -> Indices:
        return (exponent_matrix(polynomial) @ self._weights).max(axis=0)  # type: ignore[no-any-return]

    def fitting(self, monomials: Sequence[Exponents], times: Poly, power: int) -> list[Exponents]:
        """The monomials m for which m^power · times stays inside."""
        extents = power * exponent_array(monomials, self._size) @ self._weights + self._extent(times)
        return [monomials[k] for k in np.flatnonzero((extents <= self._extents).all(axis=1)).tolist()]


class Parities:
    """The sign changes of variables that keep some polynomials. They split every block by its classes."""

    def __init__(self, polynomials: Iterable[Poly], variables: Sequence[int]) -> None:
        self._span: dict[int, int] = {}  # an echelon basis over GF(2), by leading bit
        self._odd = sum(1 << 16 * j for j in variables)
        for polynomial in polynomials:
            for key in packed_monomials(polynomial):
                if len(self._span) == len(variables):
                    self._odd = 0  # there is no symmetry, and so one class
                    return
                if rest := self.class_of(key):
                    self._span[rest.bit_length()] = rest

    def class_of(self, key: int) -> int:
        bits, rest = key & self._odd, 0
        while bits:
            top = bits.bit_length()
            if top in self._span:
                bits ^= self._span[top]
            else:
                bits, rest = bits ^ (1 << top - 1), rest | 1 << top - 1
        return rest

    def split(self, monomials: Sequence[Exponents]) -> list[list[Exponents]]:
        classes = defaultdict(list)
        for monomial in monomials:
            classes[self.class_of(packed(monomial)) if self._odd else 0].append(monomial)
        return list(classes.values())


def cliques[Node: Hashable](nodes: Sequence[Node], groups: Iterable[Iterable[Node]]) -> list[list[Node]]:
    """The maximal cliques of a chordal graph in which each group is a clique, by least-degree elimination."""
    index = {node: k for k, node in enumerate(nodes)}
    neighbours: list[set[int]] = [{k} for k in range(len(nodes))]
    for group in groups:
        members = {index[node] for node in group}
        for k in members:
            neighbours[k] |= members
    queue = sorted((len(near), k) for k, near in enumerate(neighbours))
    within: list[list[set[int]]] = [[] for _ in nodes]
    found = []
    while queue:
        size, k = heapq.heappop(queue)
        if size == len(clique := neighbours[k]):
            neighbours[k], is_maximal = set(), not any(clique <= other for other in within[k])
            found += [[nodes[j] for j in sorted(clique)]] * is_maximal
            for j in clique - {k}:
                neighbours[j] = (neighbours[j] | clique) - {k}
                within[j] += [clique] * is_maximal
                heapq.heappush(queue, (len(neighbours[j]), j))
    return found


def term_cliques(basis: Sequence[Exponents], times: Poly, support: set[int]) -> list[list[Exponents]]:
    """Parts of a basis in which two monomials meet only if their product reaches a term of `support`."""
    keys, shifts = [packed(m) for m in basis], packed_monomials(times)
    edges = (
        (basis[i], basis[j])
        for i, a in enumerate(keys)
        for j, b in enumerate(keys[:i])
        if any(a + b + shift in support for shift in shifts)
    )
    return cliques(basis, edges)
