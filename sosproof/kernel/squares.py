"""Sums of squares: stored ones are multiplied out, and those that pay for a remainder are derived."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from struct import Struct

from flint import fmpq, fmpz_mat

from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget, words
from sosproof.kernel.polynomial import (
    Exponents,
    Poly,
    Ring,
    common_denominator,
    read_monomial,
    read_terms,
)

type Terms = dict[Exponents, fmpq]


@dataclass(frozen=True)
class Squares:
    """Σ weight · (row · basis)², plus a diagonally dominant form on the basis. `value` is their sum."""

    basis: list[Terms]
    weights: list[fmpq]
    rows: list[list[int]]
    dominant_weight: fmpq
    dominant: list[list[int]]
    value: Poly


@dataclass(frozen=True)
class Remainder:
    """Derived squares: weight · (left + ratio · right)² for each binomial, and weight · monomial²."""

    binomials: list[tuple[fmpq, Exponents, fmpq, Exponents]]
    monomials: list[tuple[fmpq, Exponents]]


class _Packing:
    """Exponents as the 16-bit digits of one integer, so that monomials multiply by one addition."""

    def __init__(self, variables: int) -> None:
        self._layout = Struct(f"<{variables}H")

    def pack(self, exponents: Exponents) -> int:
        return int.from_bytes(self._layout.pack(*exponents), "little")

    def unpack(self, packed: int) -> Exponents:
        return self._layout.unpack(packed.to_bytes(self._layout.size, "little"))


def _bits(rows: Sequence[Sequence[int]]) -> int:
    return max((max(max(row), -min(row)).bit_length() for row in rows if row), default=0)


def _read_dominant(node: Node, side: int) -> tuple[fmpq, list[list[int]]]:
    weight, triangle = node.fields("weight", "rows")
    rows = [row.integers() for row in triangle.exactly(side, "rows")]
    triangle.require(all(len(row) == i + 1 for i, row in enumerate(rows)), "is not a lower triangle")
    full = [row + [rows[j][i] for j in range(i + 1, side)] for i, row in enumerate(rows)]
    for i, row in enumerate(full):
        triangle.require(2 * row[i] >= sum(map(abs, row)), f"row {i} is not diagonally dominant")
    return weight.nonnegative(), full


def read_squares(node: Node, context: Ring) -> Squares:
    basis_node, weights_node, rows_node = node.fields("basis", "weights", "rows", optional=["dominant"])
    variables, elements = context.nvars(), basis_node.items()
    node.budget.spend(len(elements) * 40 * variables, len(elements) * 8 * variables, "reading a basis")
    basis = [
        {read_monomial(item.value, variables, item): fmpq(1)}
        if isinstance(item.value, str)
        else {monomial: c for monomial, c in read_terms(item, variables).items() if c != 0}
        for item in elements
    ]
    rows = [row.integers() for row in rows_node.items()]
    rows_node.require(all(len(row) <= len(basis) for row in rows), "a row is longer than the basis")
    weights = [weight.nonnegative() for weight in weights_node.exactly(len(rows), "weights")]
    extra_weight, extra = (
        _read_dominant(node["dominant"], len(basis)) if node.has("dominant") else (fmpq(0), [])
    )
    value = _multiply_out(basis, weights, rows, extra_weight, extra, context, node.budget)
    return Squares(basis, weights, rows, extra_weight, extra, value)


def _multiply_out(
    basis: list[Terms],
    weights: list[fmpq],
    rows: list[list[int]],
    extra_weight: fmpq,
    extra: list[list[int]],
    context: Ring,
    budget: Budget,
) -> Poly:
    """Form the Gram matrix on the basis, then on its monomials, and collect like terms."""
    columns = {monomial: k for k, monomial in enumerate({m: None for element in basis for m in element})}
    side, width, count = len(basis), len(columns), len(rows)
    coefficients = [c for element in basis for c in element.values()]
    weight_scale = common_denominator([*weights, extra_weight], budget)
    basis_scale = common_denominator(coefficients, budget)
    scaled = [(weight * weight_scale).p for weight in [*weights, extra_weight]]
    size = words(
        max(weight.bit_length() for weight in scaled)
        + 2
        * (_bits(rows) + basis_scale.bit_length() + max((c.height_bits() for c in coefficients), default=0))
        + _bits(extra)
    )
    entries = side * (2 * count + side + width) + width * width
    budget.spend(
        size * side * (count * side + side * width + width * width) + entries * (300 + 10 * context.nvars()),
        entries * (48 + 8 * size) + width * width * 5 * context.nvars(),
        "a sum of squares",
    )

    padded = [row + [0] * (side - len(row)) for row in rows]
    factor = fmpz_mat(count, side, [entry for row in padded for entry in row])
    weighted = fmpz_mat(
        count, side, [w * entry for w, row in zip(scaled, padded, strict=False) for entry in row]
    )
    gram = factor.transpose() * weighted
    if extra:
        gram += fmpz_mat(extra) * scaled[-1]
    expansion = fmpz_mat(side, width)
    for i, element in enumerate(basis):
        for monomial, coefficient in element.items():
            expansion[i, columns[monomial]] = (coefficient * basis_scale).p
    flat = (expansion.transpose() * gram * expansion).entries()

    packing = _Packing(context.nvars())
    keys = [packing.pack(monomial) for monomial in columns]
    doubled: defaultdict[int, int] = defaultdict(int)
    for i, key in enumerate(keys):
        for other, entry in zip(keys[:i], map(int, flat[i * width : i * width + i]), strict=True):
            doubled[key + other] += 2 * entry
        doubled[2 * key] += int(flat[i * width + i])
    terms = {packing.unpack(key): value for key, value in doubled.items() if value}
    return context.from_dict(terms) / (weight_scale * basis_scale**2)


def _pairs(block: list[tuple[int, fmpq]]) -> Iterator[tuple[int, int, fmpq, fmpq]]:
    for i, (left, left_scale) in enumerate(block):
        for right, right_scale in block[i + 1 :]:
            yield left, right, left_scale, right_scale


def pay_remainder(remainder: Poly, blocks: Sequence[Squares], node: Node) -> Remainder:
    """Write `remainder` as squares of binomials and monomials of the blocks' bases, or refuse."""
    variables = remainder.context().nvars()
    node.require(all(len(element) == 1 for b in blocks for element in b.basis), "needs bases of single terms")
    pairs = sum(len(block.basis) ** 2 for block in blocks)
    node.budget.spend(pairs * (200 + variables) + len(remainder) * 100 * variables, 0, "a remainder")
    packing = _Packing(variables)
    packed = [[(packing.pack(m), s) for element in b.basis for m, s in element.items()] for b in blocks]
    owed = {packing.pack(exponents): c for exponents, c in remainder.terms()}
    diagonal = {2 * key: fmpq(0) for block in packed for key, _ in block}
    for key in diagonal:
        diagonal[key] = owed.pop(key, fmpq(0))
    roots = {key: packing.unpack(key // 2) for key in diagonal}

    binomials = []
    for block in packed:
        for left, right, left_scale, right_scale in _pairs(block):
            if left + right in owed:
                c = owed.pop(left + right)
                ratio = abs(right_scale / left_scale)
                weight = abs(c) / (2 * ratio)
                diagonal[2 * left] -= weight
                diagonal[2 * right] -= weight * ratio * ratio
                binomials.append((weight, roots[2 * left], ratio if c > 0 else -ratio, roots[2 * right]))
    node.require(not owed, f"{len(owed)} terms are left that no pair of basis elements can pay for")
    node.require(
        all(c >= 0 for c in diagonal.values()), "the identity misses by more than its diagonal can pay"
    )
    return Remainder(binomials, [(c, roots[key]) for key, c in diagonal.items() if c != 0])
