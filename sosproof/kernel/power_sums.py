"""Exact sums Σ_i weight_i·⟨x_i,v⟩^k, computed modulo several primes and streamed over the points."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import numpy as np
from flint import fmpz

from sosproof.kernel.cells import Mapper
from sosproof.kernel.limits import Budget
from sosproof.kernel.points import Integers, magnitude, narrowed
from sosproof.kernel.polynomial import Poly, ring

# A dot product of _ROWS residues stays below 2^9 · (2^27)² = 2^63, and so fits an int64.
_PRIME_BITS = 27
_ROWS = 2**9
_TASKS = 16
_TASK_WORK = 10**8  # products in a task that is worth sending to a worker


def _primes(beyond: int) -> Iterator[int]:
    """Primes below 2^_PRIME_BITS, until their product exceeds `beyond`."""
    candidate, reached = 2**_PRIME_BITS - 1, 1
    while reached <= beyond:
        if fmpz(candidate).is_prime():
            reached *= candidate
            yield candidate
        candidate -= 2


def _monomials(dimension: int, degree: int) -> list[tuple[int, ...]]:
    """Monomials as sorted lists of variables. Those that start at variable j or later are a suffix."""
    return list(combinations_with_replacement(range(dimension), degree))


def _suffix(dimension: int, degree: int, j: int) -> int:
    """Where the monomials that use no variable below j start."""
    return comb(dimension + degree - 1, degree) - comb(dimension - j + degree - 1, degree)


def _monomial_values(columns: Integers, degree: int, prime: int) -> list[Integers]:
    """For each degree up to `degree`, the residue of each monomial (a row) at each point (a column)."""
    d = len(columns)
    tables = [np.ones((1, columns.shape[1]), dtype=np.int64)]
    for k in range(degree):
        table = np.concatenate([columns[j] * tables[k][_suffix(d, k, j) :] for j in range(d)])
        tables.append(table - table // prime * prime)  # NumPy's // by a scalar is far faster than its %
    return tables


def _residues(
    weights: Sequence[int],
    power: int,
    blocks: list[tuple[list[int], int]],
    primes: list[int],
    chunk: tuple[Integers, Integers],
) -> Integers:
    """The weighted moments of some of the points, up to multiples of each prime (a row)."""
    points, classes = narrowed(chunk[0], max(magnitude(chunk[0]), 2**_PRIME_BITS)), chunk[1]
    low, high = power // 2, power - power // 2
    residues = np.zeros((len(primes), comb(points.shape[1] + power - 1, power)), dtype=np.int64)
    for k, prime in enumerate(primes):
        weight_residues = np.array([weight % prime for weight in weights], dtype=np.int64)
        for start in range(0, len(points), _ROWS):
            rows = slice(start, start + _ROWS)
            tables = _monomial_values(np.ascontiguousarray((points[rows] % prime).T, np.int64), high, prime)
            weighted = tables[low] * weight_residues[classes[rows]]
            weighted -= weighted // prime * prime
            products = [
                np.einsum("ik,jk->ij", weighted[chosen], tables[high][first:]) for chosen, first in blocks
            ]
            residues[k] += np.concatenate([block.ravel() for block in products]) % prime
    return residues


def power_sum(
    points: Integers,
    classes: Integers,
    weights: Sequence[int],
    power: int,
    budget: Budget,
    mapper: Mapper = map,
) -> Poly:
    """Σ_i weights[classes[i]]·⟨points[i], v⟩^power.

    A monomial splits in one way into a head and a tail that starts at or after the head's last variable,
    so one matrix product for each last variable gives each moment exactly once.
    """
    n, d = points.shape
    low, high = power // 2, power - power // 2
    heaviest = max(map(abs, weights), default=0)
    bits = power * magnitude(points).bit_length() + heaviest.bit_length() + n.bit_length() + 1
    terms, side = comb(d + power - 1, power), comb(d + high, high)
    passes = bits // (_PRIME_BITS - 1) + 1
    budget.spend(
        passes * (n * (terms + 10 * side + 50 * d) + terms * (200 + bits // 4)) + terms * 300 * (power + d),
        terms * (200 + 8 * d + bits) + 32 * _ROWS * side,
        f"a power sum of degree {power}",
    )

    heads, tails = _monomials(d, low), _monomials(d, high)
    last = [max(head, default=0) for head in heads]
    blocks = [([k for k, end in enumerate(last) if end == j], _suffix(d, high, j)) for j in sorted(set(last))]
    primes = list(_primes(2**bits))
    step = max(n // _TASKS, _TASK_WORK // (terms * len(primes)), _ROWS)
    chunks = [(points[start : start + step], classes[start : start + step]) for start in range(0, n, step)]
    parts = mapper(partial(_residues, weights, power, blocks, primes), chunks)
    summed = sum(
        (part for _, part in zip(chunks, parts, strict=True)), np.zeros((len(primes), terms), np.int64)
    )
    moments, modulus = np.zeros(terms, dtype=object), 1
    for prime, residues in zip(primes, summed, strict=True):
        # Chinese remaindering: add the multiple of `modulus` that is right modulo this prime too.
        moments += modulus * ((residues.astype(object) - moments) * pow(modulus, -1, prime) % prime)
        modulus *= prime

    factorials = [factorial(k) for k in range(power + 1)]
    order = (heads[k] + tail for chosen, first in blocks for k in chosen for tail in tails[first:])
    polynomial = {}
    for monomial, moment in zip(order, moments.tolist(), strict=True):
        exponents = [0] * d
        for j in monomial:
            exponents[j] += 1
        multinomial = factorials[power] // prod([factorials[exponents[j]] for j in set(monomial)])
        polynomial[tuple(exponents)] = multinomial * (moment - modulus if 2 * moment > modulus else moment)
    return ring(d).from_dict(polynomial)
