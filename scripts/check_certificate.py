#!/usr/bin/env python3
"""A second checker for sosproof certificates: check_certificate.py CERT [--data TABLE.csv]

Written from docs/format.md alone, whose order and letters it follows. It shares no code with sosproof
and needs only the standard library of Python 3.11.

Exit status: 0 proved; 1 disproved, invalid, or the data differs; 2 error; 3 undecided.
"""

import argparse
import base64
import csv
import gzip
import json
import os
import re
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate, chain, combinations, pairwise, repeat, zip_longest
from itertools import combinations_with_replacement as multisets
from math import comb, factorial, floor, isqrt, lcm, prod
from operator import mul
from types import SimpleNamespace as Node
from typing import Any, NamedTuple

Number = Fraction | int
Matrix = Sequence[Sequence[Number]]
Monomial = tuple[int, ...]  # sorted indices with repeats: x0^2*x3 is (0, 0, 3)
Fact = tuple["Poly", str]
Say = Callable[[str], None]  # takes one line of the printed statement

EXIT = {"proved": 0, "disproved": 1, "invalid": 1, "data differs": 1, "error": 2, "undecided": 3}
MAX_WORK = 100_000_000  # for one file, very roughly in microseconds; raise it if you are patient
work_done = 0


class VerdictError(Exception):
    """Ends the check early, with a verdict and a reason."""


def must(holds: object, otherwise: str, verdict: str = "invalid") -> None:
    if not holds:
        raise VerdictError(verdict, otherwise)


def limit(size: int, most: int, what: str) -> None:
    must(size <= most, f"{what} is past the limit of {most}", "error")


def spend(steps: int, bits: int = 0, other_bits: int = 0) -> None:
    """Pay in advance for so many products of numbers of these sizes."""
    global work_done
    work_done += steps + (steps * (bits + 64) * (other_bits + 64) >> 19)
    limit(work_done, MAX_WORK, "the work (MAX_WORK)")


# ---- Exact algebra


class Poly(dict[Monomial, Number]):
    """A polynomial. The operators also take numbers, and leave no zero coefficient."""

    def __add__(self, other: "Poly | Number") -> "Poly":
        return combine([1, 1], [self, poly(other)])

    def __sub__(self, other: "Poly | Number") -> "Poly":
        return combine([1, -1], [self, poly(other)])

    def __neg__(self) -> "Poly":
        return combine([-1], [self])

    def __mul__(self, other: "Poly | Number") -> "Poly":
        other, result = poly(other), Counter[Monomial]()
        (a, b), den, bits = clear([list(self.values()), list(other.values())])
        size = len(a) * len(b) * (1 + (degree(self) + degree(other)) // 16 + bits // 1000)
        limit(size, 10**7, "the size of a product")
        spend(10 + size, bits, bits)
        for m, x in zip(self, a, strict=True):
            for n, y in zip(other, b, strict=True):
                result[tuple(sorted(m + n))] += x * y
        spend(len(result), 2 * bits, 2 * den.bit_length())
        return Poly({m: Fraction(c, den * den) for m, c in result.items() if c})

    def __pow__(self, e: int) -> "Poly":
        return (self * self) ** (e // 2) * self ** (e % 2) if e > 1 else self if e else poly(1)


def poly(x: Poly | Number) -> Poly:
    return x if isinstance(x, Poly) else Poly({(): x} if x else {})


def variables(n: int) -> list[Poly]:
    limit(n, 5000, "the number of variables")
    spend(n)
    return [Poly({(j,): 1}) for j in range(n)]


def degree(p: Poly) -> int:
    return max(map(len, p), default=0)


def length(x: Number) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()


def combine(factors: Iterable[Number], polys: Iterable[Poly]) -> Poly:
    """The linear combination; the shorter of the two lists ends in zeros."""
    result: dict[Monomial, Number] = defaultdict(int)
    for factor, p in zip(factors, polys, strict=False):
        for m, c in p.items() if factor else ():
            spend(4 + len(m) // 16, length(result[m]) + length(factor), length(c) + length(factor))
            result[m] += factor * c
    return Poly({m: c for m, c in result.items() if c})


def total(polys: Iterable[Poly]) -> Poly:
    return combine(repeat(1), polys)


def product(polys: Iterable[Poly]) -> Poly:
    return reduce(mul, polys, poly(1))


def form(matrix: Matrix, basis: Sequence[Poly]) -> Poly:
    """The sum of matrix[i][j] * basis[i] * basis[j]."""
    return total(b * combine(row, basis) for b, row in zip(basis, matrix, strict=False))


def compose(p: Poly, values: Sequence[Poly]) -> Poly:
    return combine(p.values(), (product(values[i] ** e for i, e in Counter(m).items()) for m in p))


def evaluate(p: Poly, point: Sequence[Number]) -> Fraction:
    return Fraction(compose(p, [poly(x) for x in point]).get((), 0))


def clear(matrix: Matrix) -> tuple[list[list[int]], int, int]:
    """Integers over one denominator, which keeps gcds out of inner loops, and their length in bits."""
    den = 1
    for other in {x.denominator for x in chain(*matrix)}:
        spend(1, den.bit_length(), other.bit_length())
        den = lcm(den, other)
    bits = max(map(length, chain(*matrix)), default=0)
    spend(sum(map(len, matrix)), den.bit_length(), bits)
    rows = [[x.numerator * (den // x.denominator) for x in row] for row in matrix]
    return rows, den, max(map(int.bit_length, chain([den], *rows)))


def dots(left: Matrix, right: Matrix) -> list[list[Fraction]]:
    """The inner product of each left row with each right row."""
    (a, a_den, a_bits), (b, b_den, b_bits) = clear(left), clear(right)
    spend(len(a) * (4 * len(b) + sum(map(len, b)) // 8), 3 * a_bits, 3 * b_bits)
    return [[Fraction(sum(map(mul, x, y)), a_den * b_den) for y in b] for x in a]


def power_sum(points: Matrix, weights: Sequence[Number], d: int, k: int) -> Poly:
    """The sum of weight * <x, v>^k over the points, by the multinomial theorem."""
    (rows, den, bits), ((scaled,), w_den, w_bits) = clear(points), clear([weights])
    limit(terms := comb(d + k - 1, k) * (1 + k // 16), 10**7, "the size of a power sum")
    spend(terms * (10 + 2 * len(rows)), k * bits + w_bits, k * bits)
    spend(terms, w_bits, w_bits)
    result, den = Poly(), w_den * den**k
    for m in multisets(range(d), k):
        if c := sum(w * prod(map(x.__getitem__, m)) for w, x in zip(scaled, rows, strict=True)):
            result[m] = Fraction(c * factorial(k) // prod(map(factorial, Counter(m).values())), den)
    return result


def diagonal(entries: Sequence[Number]) -> Matrix:
    spend(len(entries) ** 2)
    return [[x if i == j else 0 for j in range(len(entries))] for i, x in enumerate(entries)]


def must_be_invertible(matrix: Matrix, d: int) -> None:
    must(len(matrix) == d and all(len(row) == d for row in matrix), f"the matrix is not {d} x {d}")
    rows, previous = clear(matrix)[0], 1
    while rows:  # Bareiss elimination, in which every division is exact
        top, *rest = sorted(rows, key=lambda row: row[0] == 0)
        must(top[0], "the matrix is singular")
        spend(len(rows) ** 2, *[2 * max(map(length, chain(*rows)))] * 2)
        rows = [[(r[j] * top[0] - r[0] * top[j]) // previous for j in range(1, len(r))] for r in rest]
        previous = top[0]


# ---- Shapes. All are read before any proof, so "error" comes before "invalid".
# A line is one way to write a type: [t] is a list, a|b a choice, 'w' a word and key? an optional key.

PROBLEM = "variables:[string] nonzero:[polynomial] given:[relation] source?:string"
MOMENTS = "source:source dense:rational|null"
GRAMMAR = f"""
file       format:'sosproof' version:count statement:statement proof:proof
proof      steps:unread witness:[rational]|null
sign       '>='|'>'|'='|'!='
matrix     [[rational]]
fact       polynomial:polynomial relation:sign
squares    basis:[element] weights:[rational] rows:[integers] dominant?:dominant
element    monomial|polynomial
dominant   weight:rational rows:[integers]
refutation rule:'identity' strict:strict sums:[sum] multiples:[multiple] remainder:[count]
strict     weight:rational facts:[count]
sum        facts:[count] squares:squares
multiple   fact:count by:polynomial
refutation rule:'lemma' steps:[claim] then:refutation
claim      claim:fact proof:refutation
refutation rule:'cases' on:polynomial nonnegative:refutation negative:refutation
refutation rule:'theorem' variables:count facts:[fact] proof:refutation then:refutation
refutation rule:'substitute' theorem:count values:[polynomial] proofs:[refutation]
refutation rule:'scale' variables:[count] fact:count proof:refutation
counting   rule:'trivial'
counting   rule:'partition' labels:integers parts:[counting]
counting   rule:'program' bound:rational proof:refutation
counting   rule:'rebase' matrix:matrix slack:rational widths:integers margin:refutation proof:counting
counting   rule:'majorant' degree:count bound:rational proof:refutation groups:[group]
group      radius:rational unit:rational s0:squares s1:squares s2:squares s3:squares
counting   rule:'cells' faces:[part]
part       tree|[part]|counting
statement  kind:'polynomial' {PROBLEM} goals:[relation]
statement  kind:'infeasible' {PROBLEM}
statement  kind:'optimum' {PROBLEM} sense:'minimize'|'maximize' objective:quotient bound:rational|null
quotient   numerator:polynomial divisors:[count]
relation   numerator:polynomial divisors:[count] relation:sign
statement  kind:'anticoncentration' table:table slab:slab|fit at_most:count
table      columns:[column] omitted_columns:[string] omitted_rows:[count]
column     name:string denominator:rational values:integers
slab       center:center delta:rational covariance:'data'|'identity'|matrix phi:rational
center     'mean'|'origin'|'any'|[rational]
fit        target:count tolerance:rational intercept:boolean
statement  kind:'completeness' table:table fit:fit models:matrix radius:rational at_most:count
source     table
source     law:'gaussian'|'sphere'|'cube' dimension:count
source     law:'product' dimension:count moments:matrix
source     law:'ball' dimension:count p:rational enclosure:enclosure|null
enclosure  marginal:[rational] radial:[rational] error:rational
moment     rule:'direct' matrix:matrix|null proof:refutation
moment     rule:'symmetric' sums:[indexed] proof:refutation
indexed    indices:count squares:squares
statement  kind:'moment_ratio' {MOMENTS} forms:forms order:count at_least:rational|null at_most:rational|null
forms      'linear'|'quadratic'
statement  kind:'mass' {MOMENTS} delta:rational shift:rational at_most:rational
box        rule:'box' polynomial:polynomial nonnegative:refutation covering:refutation mean:moment
"""
JSON_TYPES = {"string": str, "boolean": bool, "null": type(None), "unread": list, "polynomial": dict}
FACTOR = r"x(0|[1-9][0-9]*+)(?:\^([1-9][0-9]++|[2-9]))?"  # the longer exponent first, for findall
PATTERNS = {
    "rational": r"-?[0-9]++(?:/0*+[1-9][0-9]*+)?",
    "integers": r"(?:-?[0-9]++(?: -?[0-9]++)*+)?",
    "monomial": rf"1|{FACTOR}(?:\*{FACTOR})*",
    "tree": r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)?",
}


@cache
def options(shape: str) -> list[Any]:
    """The ways to write a shape, each a basic type, a word, a list, or a dict from keys to shapes."""
    if ":" in shape:
        return [dict(field.split(":") for field in shape.split())]
    if "|" in shape:
        return [option for choice in shape.split("|") for option in options(choice)]
    lines = re.findall(rf"(?m)^{re.escape(shape)} +(.*)", GRAMMAR)
    return [option for line in lines for option in options(line)] or [shape]


def fits(option: Any, value: Any) -> bool:
    """Whether the value's outermost layer is written this way."""
    if type(option) is dict:
        keys = {key.rstrip("?") for key in option}
        if type(value) is not dict or not {key for key in option if key[-1] != "?"} <= value.keys() <= keys:
            return False
        tags = option.keys() & {"rule", "kind", "law"}
        return all(fits(option[tag], value[tag]) for tag in tags)
    if option[0] == "'":
        return type(value) is str and f"'{value}'" in option.split("|")
    if option in PATTERNS:
        return type(value) is str and bool(re.fullmatch(PATTERNS[option], value))
    if option == "count":
        return type(value) is int and value >= 0  # isinstance would let true and false in
    return type(value) is (list if option[0] == "[" else JSON_TYPES[option])


def read(shape: str, value: Any, at: str) -> Any:
    """Check a JSON value against its shape, and turn it into numbers, polynomials and nodes."""
    option = next((option for option in options(shape) if fits(option, value)), "")
    must(option, f"{at} is not a well-formed {shape}", "error")
    if type(option) is dict:
        fields = {key: option.get(key) or option[key + "?"] for key in value}
        return Node(at=at, **{key: read(fields[key], value[key], f"{at}.{key}") for key in value})
    if option[0] == "[":
        return [read(option[1:-1], item, f"{at}[{i}]") for i, item in enumerate(value)]
    if option == "polynomial":  # keeps zero coefficients, until `within` has seen their indices
        return Poly({m: read("rational", c, at) for k, c in value.items() for m in read("monomial", k, at)})
    if option == "monomial":
        factors = [(integer(i), integer(e or "1")) for i, e in re.findall(FACTOR, value)]
        must(all(a[0] < b[0] for a, b in pairwise(factors)), f"indices do not increase in {at}", "error")
        limit(size := sum(e for _, e in factors), 1000, "a monomial's degree")
        spend(size)
        return Poly({tuple(i for i, e in factors for _ in range(e)): 1})
    if option == "rational":
        return Fraction(*map(integer, value.split("/")))
    if option == "integers":
        return list(map(integer, value.split()))
    return base64.b64decode(value) if option == "tree" else value


def integer(text: str) -> int:
    limit(len(text.lstrip("-")), 20_000, "a number's length")
    return int(text)


def parse(data: bytes) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        must(len(dict(pairs)) == len(pairs), "an object repeats a key", "error")
        return dict(pairs)

    document = json.loads(data.decode(), object_pairs_hook=unique, parse_int=integer)  # no shape fits a float
    layer, values, depth = [document], 1, 0
    while layer := [x for x in layer if type(x) in (dict, list)]:
        layer = [y for x in layer for y in (x.values() if type(x) is dict else x)]
        limit(values := values + len(layer), 4_000_000, "the number of JSON values")
        limit(depth := depth + 1, 200, "the nesting")
    return document


def pick(items: Sequence[Any], index: int, what: str) -> Any:
    must(index < len(items), f"there is no {what} {index}")
    return items[index]


def within(p: Poly, n: int) -> Poly:
    must(all(m[-1] < n for m in p if m), f"a monomial needs more than {n} variables")
    return total([p])


def apply(rule: Node, *given: Any) -> Any:
    """Check one rule. The grammar has made sure that it is of the sort that belongs here."""
    try:
        return RULES[rule.rule](rule, *given)
    except VerdictError as problem:
        problem.add_note(f"In the {rule.rule} rule at {rule.at}")
        raise


def apply_each(rules: list[Node], tasks: Sequence[Any]) -> list[Any]:
    must(len(rules) == len(tasks), f"expected {len(tasks)} steps, found {len(rules)}")
    return list(map(apply, rules, tasks))


# ---- Refutations. Each returns only if no real point satisfies the system.


class System(NamedTuple):
    """Never changed in place, so that nothing assumed in one branch can leak into another."""

    n: int
    facts: Sequence[Fact]
    theorems: Sequence["System"] = ()

    def plus(self, fact: Fact) -> "System":
        spend(len(self.facts) // 50)
        return System(self.n, [*self.facts, fact], self.theorems)

    def denying(self, fact: Fact) -> "System":
        p, relation = fact
        return self.plus({">=": (-p, ">"), ">": (-p, ">="), "=": (p, "!="), "!=": (p, "=")}[relation])


def squares(node: Node, n: int) -> Poly:
    basis = [within(b, n) for b in node.basis]
    must(len(node.weights) == len(node.rows), "squares need one weight for each row")
    must(all(w >= 0 for w in node.weights), "a weight is negative")
    must(all(len(row) <= len(basis) for row in node.rows), "a row is longer than the basis")
    spend(4 * len(node.rows) * len(basis))
    columns = list(zip_longest(*node.rows, fillvalue=0))
    value = form(dots([list(map(mul, node.weights, column)) for column in columns], columns), basis)
    if not hasattr(node, "dominant"):
        return value
    lower, size = node.dominant.rows, range(len(basis))
    must([len(row) for row in lower] == [i + 1 for i in size], "the dominant rows are not a triangle")
    must(node.dominant.weight >= 0, "the dominant weight is negative")
    matrix = [[lower[max(i, j)][min(i, j)] for j in size] for i in size]
    for i, row in enumerate(matrix):
        must(row[i] >= sum(abs(row[j]) for j in size if j != i), f"row {i} is not diagonally dominant")
    return value + form(matrix, basis) * Fraction(node.dominant.weight)


def identity(rule: Node, system: System) -> None:
    def factor(index: int, *allowed: str) -> Any:
        p, relation = pick(system.facts, index, "fact")
        must(relation in allowed, f"fact {index} is a {relation} fact, not {' or '.join(allowed)}")
        return p * p if relation == "!=" else p

    must(rule.strict.weight > 0, "the strict weight is not positive")
    terms = [product(factor(i, ">", "!=") for i in rule.strict.facts) * rule.strict.weight]
    for node in rule.sums:
        terms.append(squares(node.squares, system.n) * product(factor(i, ">=", ">") for i in node.facts))
    terms += [within(node.by, system.n) * factor(node.fact, "=") for node in rule.multiples]
    rest = defaultdict(Fraction, -total(terms))
    bases = [[total([b]) for b in pick(rule.sums, k, "sum").squares.basis] for k in rule.remainder]
    must(all(len(b) == 1 for b in chain(*bases)), "a remainder's basis element is not one nonzero term")
    squared = {m for b in chain(*bases) for m in b * b}
    for basis in bases:
        spend(len(basis) ** 2)
        for (m, s), (n, t) in combinations([term for b in basis for term in b.items()], 2):
            cross = tuple(sorted(m + n))
            if cross not in squared and (c := rest.pop(cross, 0)):
                for root, ratio in (m, Fraction(s, t)), (n, Fraction(t, s)):
                    square = tuple(sorted(root + root))
                    spend(10, length(rest[square]), length(c) + length(ratio))
                    rest[square] -= abs(c * ratio) / 2
    # With no remainder nothing is diagonal, so this asks for T = 0.
    must(all(c == 0 or (c > 0 and m in squared) for m, c in rest.items()), "the identity fails")


def lemma(rule: Node, system: System) -> None:
    for step in rule.steps:
        claim = within(step.claim.polynomial, system.n), step.claim.relation
        apply(step.proof, system.denying(claim))
        system = system.plus(claim)
    apply(rule.then, system)


def cases(rule: Node, system: System) -> None:
    fact = within(rule.on, system.n), ">="
    apply(rule.nonnegative, system.plus(fact))
    apply(rule.negative, system.denying(fact))


def theorem(rule: Node, system: System) -> None:
    n = len(variables(rule.variables))
    stated = System(n, [(within(fact.polynomial, n), fact.relation) for fact in rule.facts], system.theorems)
    apply(rule.proof, stated)
    apply(rule.then, System(system.n, system.facts, [*system.theorems, stated]))


def substitute(rule: Node, system: System) -> None:
    stated = pick(system.theorems, rule.theorem, "theorem")
    values = [within(p, system.n) for p in rule.values]
    must(len(values) == stated.n, "the theorem needs one value for each variable")
    apply_each(rule.proofs, [system.denying((compose(p, values), relation)) for p, relation in stated.facts])


def scale(rule: Node, system: System) -> None:
    scaled = set(rule.variables)
    must(len(scaled) == len(rule.variables), "a scaled variable is repeated")
    must(all(i < system.n for i in scaled), "a scaled variable does not exist")
    spend(sum(1 + len(p) * degree(p) for p, _ in system.facts))
    degrees = [{sum(i in scaled for i in m) for m in p} for p, _ in system.facts]
    must(all(len(found) <= 1 for found in degrees), "a fact is not homogeneous in the scaled variables")
    p, relation = pick(system.facts, rule.fact, "fact")
    must(relation == ">" and any(degrees[rule.fact]), "the named fact is not N > 0 with N of positive degree")
    apply(rule.proof, system.plus((p - 1, "=")))


# ---- Counting rules. Each returns a bound on the number of points in any slab of the cone.


class Points(NamedTuple):
    rows: Matrix
    q: Matrix  # always d x d, so it gives the dimension even when there are no points
    cone: Sequence[Fact] = ()


def trivial(rule: Node, points: Points) -> int:
    return len(points.rows)


def partition(rule: Node, points: Points) -> int:
    must(len(rule.labels) == len(points.rows), "each point needs one label")
    must(all(0 <= k < len(rule.parts) for k in rule.labels), "a label is not the index of a part")
    shares: list[list[Sequence[Number]]] = [[] for _ in rule.parts]
    for k, row in zip(rule.labels, points.rows, strict=True):
        shares[k].append(row)
    return sum(apply_each(rule.parts, [Points(rows, points.q, points.cone) for rows in shares]))


def program(rule: Node, points: Points) -> int:
    must(rule.bound >= 0, "the bound is negative")
    d, both = len(points.q), variables(len(points.q) + len(points.rows))
    v, w, width = both[:d], both[d:], form(points.q, both[:d])
    facts = [(wi * wi - wi, "=") for wi in w]
    facts += [(wi * (width - combine(x, v) ** 2), ">=") for wi, x in zip(w, points.rows, strict=True)]
    facts += [(total(vj * vj for vj in v), ">"), (total(w) - rule.bound, ">"), *points.cone]
    apply(rule.proof, System(len(both), facts))
    return int(rule.bound)


def rebase(rule: Node, points: Points) -> Any:
    d, a, theta = len(points.q), rule.matrix, rule.slack
    must(theta > 0, "the slack is not positive")
    must(len(rule.widths) == d, f"there are not {d} widths")
    must_be_invertible(a, d)
    u, rounding = variables(d), (1 + 1 / theta) * d / 4
    moved = form(dots(dots(a, points.q), a), u)  # A Q A', since Q is symmetric
    margin = moved * (1 + theta) + form(diagonal([rounding - width for width in rule.widths]), u)
    apply(rule.margin, System(d, [(margin, ">")]))
    rows = [[floor(y + Fraction(1, 2)) for y in image] for image in dots(points.rows, a)]
    return apply(rule.proof, Points(rows, diagonal(rule.widths)))


def rebased(points: Points) -> tuple[list[list[int]], list[int], int]:
    """The integer points, the diagonal of Q, and the longest of them all in bits."""
    widths = [row[j] for j, row in enumerate(points.q)]
    must(points.q == diagonal(widths) and min(widths) >= 0, "Q is not diagonal with entries >= 0")
    (*rows, whole), den, bits = clear([*points.rows, widths])
    must(den == 1, "the points and Q are not integers")
    return rows, whole, bits


def majorant(rule: Node, points: Points) -> int:
    (rows, widths, _), d, zeta2 = rebased(points), len(points.q), Poly({(0, 0): 1})
    must(rule.degree % 2 == 0, "the degree is odd")
    must(rule.bound >= 0, "the bound is negative")
    limit(rule.degree, 1000, "the degree")
    spend(10 * comb(d + rule.degree, d))
    groups = []
    for group in rule.groups:
        must(group.unit > 0, "a unit is not positive")
        s0, s1, s2, s3 = (squares(s, 1) for s in (group.s0, group.s1, group.s2, group.s3))
        p = s0 + 1 - s1 * (zeta2 - max(widths) / group.unit**2)
        must(p == s2 - s3 * (zeta2 - group.radius / group.unit**2), "the two forms of p differ")
        must(all(len(m) % 2 == 0 and len(m) <= rule.degree for m in p), "p has an odd or too high a power")
        groups.append((floor(group.radius), compose(p, [Poly({(0,): 1 / group.unit})])))
    spend(len(rows) * len(groups) // 8)
    lengths = [sum(map(mul, x, x)) for x in rows]
    must(all(any(size <= radius for radius, _ in groups) for size in lengths), "a point has no group")
    chosen = [next(p for radius, p in groups if size <= radius) for size in lengths]
    excess, norm = poly(-rule.bound), total(vj * vj for vj in variables(d))
    for k in range(0, rule.degree + 1, 2):  # Horner's rule in |v|^2
        layer = power_sum(rows, [p.get((0,) * k, 0) for p in chosen], d, k)
        excess = (excess * norm if k else excess) + layer
    apply(rule.proof, System(d, [(excess, ">")]))
    return int(rule.bound)


def cells(rule: Node, points: Points) -> int:
    (rows, widths, bits), d = rebased(points), len(points.q)
    must(len(rule.faces) == d, f"there are not {d} faces")

    def make_box(f: int, level: int, c: list[int], h: list[int], candidates: list[list[int]]) -> Node:
        # Testing only the parent's live points is exact: over c_f, a positive g is the least |<x, v>| on
        # the box and the sum is the greatest v'Qv, so a point that is not live never comes back.
        spend((10 + len(candidates)) * (1 + d // 5), bits, bits)
        reach = isqrt(sum(widths[j] * (abs(c[j]) + h[j]) ** 2 for j in range(d)))  # live means g <= reach
        live = [x for x in candidates if abs(sum(map(mul, x, c))) - sum(map(mul, map(abs, x), h)) <= reach]
        return Node(f=f, level=level, c=c, h=h, live=live)

    def halves(box: Node) -> list[Node]:
        must(d >= 2, "a box in one dimension cannot be halved")
        limit(box.level + 1, 64 * (d - 1), "the depth of a box")
        turn = box.level % (d - 1)
        j, (c, h) = turn + (turn >= box.f), ([x if turn else 2 * x for x in y] for y in (box.c, box.h))
        h[j] = 1
        return [make_box(box.f, box.level + 1, [*c[:j], c[j] + s, *c[j + 1 :]], h, box.live) for s in (-1, 1)]

    def value(part: Any, box: Node) -> Any:
        if type(part) is list:
            must(len(part) == 2, "a list does not have two parts")
            return max(map(value, part, halves(box)))
        if type(part) is Node:
            v, f, c, h = variables(d), box.f, box.c, box.h
            sides = [(v[j] * c[f] - v[f] * c[j], v[f] * h[j]) for j in range(d) if j != f]
            cone = [(side, ">=") for offset, room in sides for side in (room + offset, room - offset)]
            return apply(part, Points(box.live, points.q, [(v[f], ">"), *cone]))
        spend(8 * len(part))
        stream, queue, most = deque("".join(f"{byte:08b}" for byte in part)), deque([box]), 0
        while queue:
            must(stream, "a tree's bits run out")
            if stream.popleft() == "1":
                queue += halves(queue.popleft())
            else:
                most = max(most, len(queue.popleft().live))
        must(len(stream) < 8 and "1" not in stream, "a tree has bits left over")
        return most

    centres = [[int(j == f) for j in range(d)] for f in range(d)]
    roots = (make_box(f, 0, c, [1 - x for x in c], rows) for f, c in enumerate(centres))
    return int(max(map(value, rule.faces, roots)))


# ---- Sources and moment rules


class Source:
    """The forms y of a table or a law, whose moments are wanted up to order K."""

    def __init__(self, statement: Node, forms: str, order: int) -> None:
        node = self.node = statement.source
        self.order, self.dense, self.linear = order, statement.dense, forms == "linear"
        self.law, self.lists = getattr(node, "law", None), getattr(node, "moments", [])
        d = self.d = node.dimension if self.law else len(node.columns)
        self.size = d if self.linear else d * (d + 1) // 2
        limit(d, 10**12, "the dimension")
        must(d >= 1, "the source has no coordinates")
        must(order >= 2 and order % 2 == 0, "the order is not even and at least 2")
        limit(order, 1000, "the order")
        must(self.dense is None or (self.linear and self.dense * d >= 1), "dense is < 1/d or not linear")
        must(self.law != "ball" or node.p in (1, 2), "a ball with no enclosure needs p = 1 or 2")
        must(self.law != "product" or len(self.lists) in (1, d), "a product needs one list or d lists")
        must(all(len(m) + 1 >= order * (1 if self.linear else 2) for m in self.lists), "too few moments")
        must(all(m[0] > 0 for m in self.lists), "a variance is not positive")
        self.rows = [] if self.law else centred(table_rows(node))
        if self.rows and not self.linear:
            spend(10 * len(self.rows) * self.size)
            self.rows = centred([[x[i] * x[j] for i, j in self.pairs()] for x in self.rows])

    def pairs(self) -> Iterator[tuple[int, int]]:
        return ((i, j) for i in range(self.d) for j in range(i, self.d))

    def m(self, a: int, i: int = 0) -> Any:
        if self.law == "product" and a >= 2:
            return self.lists[i % len(self.lists)][a - 2]
        if a % 2:
            return 0
        if self.law == "cube":
            return Fraction(1, a + 1)
        return factorial(a) if self.law == "ball" and self.node.p == 1 else prod(range(1, a, 2))

    def r(self, k: int) -> Fraction:
        if self.law == "ball":
            return Fraction(1, prod(range(self.d + int(self.node.p), self.d + k + 1, int(self.node.p))))
        return Fraction(1, prod(range(self.d, self.d + k - 1, 2)) if self.law == "sphere" else 1)

    def moments(self, a: Matrix) -> list[Poly]:
        """M_0 to M_K at v = Au, as polynomials in u. Rows that A lacks are 0."""
        u, orders = variables(len(a[0])), range(self.order + 1)
        if not self.law:
            images = dots(self.rows, list(zip(*a, strict=True)))
            return [power_sum(images, [Fraction(1, len(images))] * len(images), len(u), k) for k in orders]
        spend(20 * len(a) * comb(len(u) + self.order // 2, len(u)))
        v, found = [combine(row, u) for row in a], [poly(int(k == 0)) for k in orders]
        if self.linear:  # the binomial theorem, one coordinate at a time
            for i, vi in enumerate(v):
                own = [vi**k * self.m(k, i) for k in orders]
                found = [total(own[j] * found[k - j] * comb(k, j) for j in range(k + 1)) for k in orders]
            return [found[k] * self.r(k) for k in orders]

        def mean(p: Poly) -> Poly:  # over x, where x_i is variable number -1 - i
            powers = (Counter(-1 - i for i in m if i < 0) for m in p)
            means = (self.r(x.total()) * prod(self.m(e, i) for i, e in x.items()) for x in powers)
            return combine(means, (Poly({tuple(i for i in m if i >= 0): c}) for m, c in p.items()))

        y = total(vij * Poly({(-1 - j, -1 - i): 1}) for vij, (i, j) in zip(v, self.pairs(), strict=False))
        return [mean(power) for power in accumulate([y - mean(y)] * self.order, mul, initial=poly(1))]

    def at_witness(self, v: list[Fraction]) -> list[Fraction]:
        must(any(v), "the witness is zero")
        must(len(v) <= self.size if self.law else len(v) == self.size, "the witness has the wrong length")
        two, four = (sum(dots([w], [w])[0]) for w in (v, [x * x for x in v]))
        must(self.dense is None or four <= self.dense * two**2, "the witness is not dense")
        found = [evaluate(p, [1]) for p in self.moments([[x] for x in v])]
        must(found[2] > 0, "the witness has N <= 0")
        return found

    def facts(self, c: dict[int, Number], unit: bool, moments: list[Poly], p2: Poly, p4: Poly) -> list[Fact]:
        n = moments[2]
        facts = [(combine(c.values(), (moments[k] * n ** ((self.order - k) // 2) for k in c)), ">")]
        facts += [] if self.dense is None else [(p2 * p2 * self.dense - p4, ">=")]
        return [*facts, (n - 1, "=")] if unit else facts


def direct(rule: Node, source: Source, c: dict[int, Number], unit: bool) -> None:
    if rule.matrix is not None:
        must_be_invertible(rule.matrix, source.size)
    d = len(variables(source.size))
    a = rule.matrix or diagonal([1] * d)
    p2, p4 = (Poly() if source.dense is None else power_sum(a, [1] * d, d, k) for k in (2, 4))
    apply(rule.proof, System(d, source.facts(c, unit, source.moments(a), p2, p4)))


def symmetric(rule: Node, source: Source, c: dict[int, Number], unit: bool) -> None:
    must(source.linear and source.law and len(source.lists) <= 1, "the source is not symmetric and linear")
    size, m = max(source.order, 4), source.m
    spend(2 ** isqrt(7 * size))  # about the number of partitions
    p, kappa, b = [poly(source.d), *variables(size)], [0], [poly(1)]
    for n in range(1, source.order + 1):
        kappa.append(m(n) - sum(comb(n - 1, j - 1) * kappa[j] * m(n - j) for j in range(1, n)))
        b.append(total(p[j] * b[n - j] * (comb(n - 1, j - 1) * kappa[j]) for j in range(1, n + 1)))
    facts = source.facts(c, unit, [bk * source.r(k) for k, bk in enumerate(b)], p[2], p[4])

    @cache
    def distinct(*a: int) -> Poly:  # S, whose arguments are sorted so that the cache meets them again
        merged = (sorted([*a[:j], a[j] + a[-1], *a[j + 1 : -1]]) for j in range(len(a) - 1))
        return distinct(*a[:-1]) * p[a[-1]] - total(distinct(*e) for e in merged) if a else poly(1)

    for node in rule.sums:
        limit(node.indices, 64, "the number of indices")
        terms = []
        for term, factor in squares(node.squares, size + node.indices).items():
            a = sorted(term.count(size + t) for t in range(node.indices))
            must(sum(a) <= size, "a sum has too high a degree in t")
            terms.append(distinct(*a) * Poly({tuple(i for i in term if i < size): factor}))
        facts.append((total(terms), ">="))
    apply(rule.proof, System(size, facts))


CHECKS: list[Any] = [identity, lemma, cases, theorem, substitute, scale, direct, symmetric]
RULES = {rule.__name__: rule for rule in [*CHECKS, trivial, partition, program, rebase, majorant, cells]}

# ---- Statements. Each says its claim, and returns the verdict.


def show(x: Any, names: Sequence[str] = ()) -> str:
    """A number, a list, a polynomial, or a name, which is quoted if it could pose as mathematics."""
    if isinstance(x, Poly):
        terms = []
        for m, c in sorted(x.items(), key=lambda term: (-len(term[0]), term[0])):
            powers = [show(names[i]) + f"^{e}" * (e > 1) for i, e in Counter(m).items()]
            factors = powers if m and abs(c) == 1 else [str(abs(c)), *powers]
            terms.append(("- " if c < 0 else "+ ") + "*".join(factors))
        return " ".join(terms).removeprefix("+ ") or "0"
    if isinstance(x, str):
        spend(len(x))
        return x if x.isascii() and x.isidentifier() else json.dumps(x)
    return f"[{', '.join(map(show, x))}]" if isinstance(x, list) else str(x)


def without_steps(proof: Node, verdict: str) -> str:
    must(proof.witness is not None, "a claim with no bound needs a witness")
    must(not proof.steps, f"a file that is {verdict} must have no steps")
    return verdict


def problem(s: Node, proof: Node, say: Say) -> str:
    """The kinds polynomial, infeasible and optimum."""
    n, witness = len(variables(len(s.variables))), proof.witness
    must(len(set(s.variables)) == n, "two variables have the same name")
    must(witness is None or len(witness) == n, "the witness needs one entry for each variable")

    def quotient(label: str, node: Node, tail: str = "") -> tuple[Poly, Poly]:
        top = within(node.numerator, n)
        bottom = product(within(pick(s.nonzero, i, "divisor"), n) for i in node.divisors)
        above, below = show(top, s.variables), show(bottom, s.variables)
        say(f"{label}: ({above}) / ({below}){tail}" if node.divisors else f"{label}: {above}{tail}")
        return top, bottom

    def fact(label: str, node: Node) -> Fact:
        top, bottom = quotient(label, node, f" {node.relation} 0")
        return top * bottom if node.relation in (">=", ">") else top, node.relation

    def holds(fact: Fact) -> bool:
        x = evaluate(fact[0], witness)
        return {">=": x >= 0, ">": x > 0, "=": x == 0, "!=": x != 0}[fact[1]]

    say(f"Real variables: {show(s.variables)}")
    given = [Node(numerator=p, divisors=[], relation="!=") for p in s.nonzero] + s.given
    system = System(n, [fact("Hypothesis", node) for node in given])
    must(witness is None or all(map(holds, system.facts)), "the witness breaks a hypothesis")
    if s.kind == "infeasible":
        say("Claim: no real point satisfies the hypotheses.")
        tasks, broken = [system], witness is not None
    elif s.kind == "polynomial":
        goals = [fact("Claim, at every such point", node) for node in s.goals]
        must(goals, "there is no goal")
        tasks, broken = [system.denying(g) for g in goals], witness is not None and not all(map(holds, goals))
    else:
        top, bottom = quotient(f"Objective, to {s.sense}", s.objective)
        if witness is not None:
            say(f"At the witness it is {evaluate(top, witness) / evaluate(bottom, witness)}.")
        if s.bound is None:
            return without_steps(proof, "undecided")
        sign, word = (1, "least") if s.sense == "minimize" else (-1, "most")
        say(f"Claim: at every such point the objective is at {word} {s.bound}.")
        tasks, broken = [system.denying(((top - bottom * s.bound) * bottom * sign, ">="))], False
    if broken:
        return without_steps(proof, "disproved")
    apply_each(proof.steps, tasks)
    return "proved"


def table_rows(table: Node) -> list[list[Fraction]]:
    columns = table.columns
    limit(len(columns), 500, "the number of columns")
    spend(10 * sum(len(c.values) for c in columns))
    must(len({len(c.values) for c in columns}) == 1 and columns[0].values, "the table is empty or ragged")
    must(len({c.name for c in columns}) == len(columns), "two columns have the same name")
    must(all(c.denominator > 0 and c.denominator % 1 == 0 for c in columns), "a denominator is not 1, 2, ...")
    return [[c.values[i] / c.denominator for c in columns] for i in range(len(columns[0].values))]


def centred(rows: Matrix, m: Sequence[Number] | None = None) -> Matrix:
    """The rows less m, which is their mean unless it is given."""
    if m is None:
        m = dots([[Fraction(1, len(rows))] * len(rows)], list(zip(*rows, strict=True)))[0]
    must(len(m) == len(rows[0]), "the centre needs one entry for each column")
    spend(4 * len(rows) * len(m), *[max(map(length, m))] * 2)
    return [[x - y for x, y in zip(row, m, strict=True)] for row in rows]


def target_points(table: Node, fit: Node, say: Say) -> Points:
    k, ones = fit.target, [Fraction(1)] * fit.intercept
    must(k < len(table.columns), f"there is no column {k}")
    must(fit.tolerance > 0, "the tolerance is not positive")
    rows = [[*x[:k], *x[k + 1 :], *ones, x[k]] for x in table_rows(table)]
    say(f"In a row, y is {show(table.columns[k].name)} and x is the other columns{', then 1' * len(ones)}.")
    say(f"A model l fits the row if |<x, l> - y| <= {fit.tolerance}.")
    return Points(rows, diagonal([0] * (len(rows[0]) - 1) + [fit.tolerance**2]))


def slab_points(table: Node, slab: Node, say: Say) -> Points:
    rows, d, c = table_rows(table), len(table.columns), slab.covariance
    must(slab.delta > 0 and slab.phi >= 0, "delta must be > 0 and phi >= 0")
    m = None if slab.center in ("mean", "any") else [0] * d if slab.center == "origin" else slab.center
    moved, factor = centred(rows, m), slab.delta**2
    named = "the mean of (x - m)(x - m)' over the rows x" if c == "data" else show(c)
    say(f"Let m be {'the mean of the rows' if m is None else show(m)}, and C be {named}.")
    left = "(<x, v> + s)" if slab.center == "any" else "<x - m, v>"
    say(f"A slab, for a real v != 0, is the x with {left}^2 <= ({slab.delta})^2 v'Cv + {slab.phi} |v|^2.")
    if c == "data":
        c, factor = dots(*[list(zip(*moved, strict=True))] * 2), factor / len(rows)
    c = diagonal([1] * d) if c == "identity" else c
    must([len(row) for row in c] == [d] * d, f"the covariance is not {d} x {d}")
    must(all(c[i][j] == c[j][i] for i in range(d) for j in range(i)), "the covariance is not symmetric")
    spend(5 * d * d, *[length(factor) + length(slab.phi)] * 2)
    q = [[factor * c[i][j] + slab.phi * (i == j) for j in range(d)] for i in range(d)]
    if slab.center == "any":
        say("The shift s is any real number.")
        return Points([[*x, 1] for x in rows], [[*row, 0] for row in q] + [[0] * (d + 1)])
    return Points(moved, q)


def in_slab(points: Points, v: Sequence[Number]) -> list[bool]:
    width = dots(dots([v], points.q), [v])[0][0]
    return [z * z <= width for z in dots([v], points.rows)[0]]


def count_verdict(s: Node, proof: Node, say: Say, held: int | None, tasks: list[Points]) -> str:
    if held is not None:
        say(f"The witness reaches {held}.")
        if held > s.at_most:
            return without_steps(proof, "disproved")
    bound = sum(apply_each(proof.steps, tasks))
    must(bound <= s.at_most, f"the proof yields {bound}, more than {s.at_most}")
    return "proved"


def anticoncentration(s: Node, proof: Node, say: Say) -> str:
    fitted, v = hasattr(s.slab, "target"), proof.witness
    points = (target_points if fitted else slab_points)(s.table, s.slab, say)
    say(f"Claim: every {'real model fits' if fitted else 'slab holds'} at most {s.at_most} rows.")
    must(v is None or len(v) == len(points.q), f"the witness needs {len(points.q)} entries")
    must(v is None or (v[-1] if fitted else any(v)), "the witness is zero, or its entry for the target is")
    return count_verdict(s, proof, say, None if v is None else sum(in_slab(points, v)), [points])


def completeness(s: Node, proof: Node, say: Say) -> str:
    rest, witness, held, tasks = target_points(s.table, s.fit, say), proof.witness, None, []
    d = len(rest.q) - 1
    must(d >= 1 and s.radius > 0, "x needs a coordinate, and the radius must be positive")
    must(all(m is None or len(m) == d for m in [*s.models, witness]), f"a model needs {d} entries")
    say(f"Claim: every real model at least {s.radius} from each of {show(s.models)}")
    say(f"fits at most {s.at_most} rows.")
    if witness is not None:
        gaps = centred(s.models, witness) if s.models else []
        must(all(dots([g], [g])[0][0] >= s.radius**2 for g in gaps), "the witness is near a listed model")
        held = sum(in_slab(rest, [*witness, -1]))
    for model in s.models:
        marked = list(zip(rest.rows, in_slab(rest, [*model, -1]), strict=True))
        q = diagonal([(2 * s.fit.tolerance / s.radius) ** 2] * d)
        tasks.append(Points([row[:-1] for row, fitted in marked if fitted], q))
        rest = Points([row for row, fitted in marked if not fitted], rest.q)
    return count_verdict(s, proof, say, held, [*tasks, rest])


def open_source(s: Node, forms: str, order: int, say: Say) -> Source:
    must(not getattr(s.source, "enclosure", None), "this checker has no rigorous Gamma", "undecided")
    source = Source(s, forms, order)
    law = ", ".join(f"{key} = {show(x)}" for key, x in vars(s.source).items() if key != "at" and x)
    say(f"x is drawn from: {law}." if source.law else "x is a random row, less the mean of the rows.")
    if source.lists:
        say("Its coordinates are independent, with mean 0 and the listed moments of order 2, 3, ...")
    say("y = <x, v>" if source.linear else "y = the sum over i <= j of v_ij (x_i x_j - E x_i x_j)")
    say("for every real v." if s.dense is None else f"ONLY for the v with sum v_i^4 <= {s.dense} |v|^4.")
    return source


def moment_ratio(s: Node, proof: Node, say: Say) -> str:
    source, k = open_source(s, s.forms, s.order, say), s.order
    bounds = [(sign, b) for sign, b in ((-1, s.at_least), (1, s.at_most)) if b is not None]
    for sign, b in bounds:
        say(f"Claim: E y^{k} {'<=' if sign > 0 else '>='} {b} (E y^2)^{k // 2}.")
    if proof.witness is not None:
        found = source.at_witness(proof.witness)
        ratio = found[k] / found[2] ** (k // 2)
        say(f"The witness has the ratio {ratio}.")
        if any(sign * (ratio - b) > 0 for sign, b in bounds):
            return without_steps(proof, "disproved")
    must(len(proof.steps) == len(bounds), f"expected {len(bounds)} steps, found {len(proof.steps)}")
    for step, (sign, b) in zip(proof.steps, bounds, strict=True):
        apply(step, source, {0: -sign * b, k: sign}, False)
    return "proved" if bounds else without_steps(proof, "undecided")


def mass(s: Node, proof: Node, say: Say) -> str:
    source, z = open_source(s, "linear", 2, say), variables(1)[0]
    must(s.delta > 0 and s.at_most >= 0, "delta must be > 0 and at_most >= 0")
    say(f"Claim: if E y^2 > 0, then Pr(|y / sqrt(E y^2) - ({s.shift})| <= {s.delta}) <= {s.at_most}.")
    if proof.witness is not None:
        must(not source.law, "a law takes no witness")
        n, ys = source.at_witness(proof.witness)[2], dots([proof.witness], source.rows)[0]
        low, high = (e * abs(e) * n for e in (s.shift - s.delta, s.shift + s.delta))
        share = Fraction(sum(low <= y * abs(y) <= high for y in ys), len(ys))
        say(f"The witness reaches {share}.")
        if share > s.at_most:
            return without_steps(proof, "disproved")
    must(len(proof.steps) == 1, f"expected 1 step, found {len(proof.steps)}")
    step, p = proof.steps[0], within(proof.steps[0].polynomial, 1)
    apply(step.nonnegative, System(1, [(-p, ">")]))
    edges = [(z - s.shift + s.delta, ">="), (-z + s.shift + s.delta, ">=")]
    apply(step.covering, System(1, [*edges, (-p + 1, ">")]))
    source = Source(s, "linear", max(2, degree(p) + degree(p) % 2))
    apply(step.mean, source, {len(m): c for m, c in (p - s.at_most).items()}, True)
    return "proved"


KINDS = {  # the function that checks each kind, and the shape of its steps
    **dict.fromkeys(["polynomial", "infeasible", "optimum"], (problem, "refutation")),
    "anticoncentration": (anticoncentration, "counting"),
    "completeness": (completeness, "counting"),
    "moment_ratio": (moment_ratio, "moment"),
    "mass": (mass, "box"),
}

# ---- Files


def compare(table: Node, path: str) -> None:
    """The CSV's rows must be the table's, in any order. Only rows that lack a value may be omitted."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        lines = [[cell.strip() for cell in row] for row in csv.reader(file, strict=True) if row]
    header, *records = lines or [[]]
    must(all(len(row) == len(header) for row in records), "a CSV row is not as long as the header", "error")
    names = [c.name for c in table.columns]
    for name in names:
        must(header.count(name) == 1, f"the CSV needs exactly one column {show(name)}", "data differs")
    unmatched, spare = Counter(map(tuple, table_rows(table))), len(table.omitted_rows)
    number = r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]{1,4})?"  # Fraction would expand 1e999999999
    for k, record in enumerate(records, 1):
        texts = [record[header.index(name)] for name in names]
        if spare and any(text.upper() in ("", "NA", "N/A", "NAN") for text in texts):
            spare -= 1
            continue
        row = tuple(Fraction(text) for text in texts if re.fullmatch(number, text))
        must(unmatched[row], f"CSV row {k}, {json.dumps(texts)}, has no match in the table", "data differs")
        unmatched[row] -= 1
    must(not unmatched.total(), f"{unmatched.total()} rows of the table are not in the CSV", "data differs")


def verify(data: bytes, csv_path: str | None, say: Say) -> str:
    file = read("file", parse(data), "file")
    must(file.version == 1, "this is not version 1 of the format", "error")
    s, proof, (check, shape) = file.statement, file.proof, KINDS[file.statement.kind]
    proof.steps = read(f"[{shape}]", proof.steps, "file.proof.steps")
    table: Any = getattr(s, "table", getattr(s, "source", None))
    must(csv_path is None or hasattr(table, "columns"), "--data needs a statement with a table", "error")
    verdict = check(s, proof, say)
    if proof.witness is not None:
        say(f"Witness: {show(proof.witness)}")
    if hasattr(table, "columns"):
        say(f"Table: {len(table.columns[0].values)} rows of {show([c.name for c in table.columns])}")
        say(f"The author left out the columns {show(table.omitted_columns)} and rows {table.omitted_rows}.")
        if csv_path is not None:
            compare(table, csv_path)
        say("No data was compared with it: use --data." if csv_path is None else "It equals the CSV's rows.")
    return verdict


def load(path: str) -> bytes:
    packed = path.endswith(".gz")
    most = min(2**30, max(2**24, 8 * os.path.getsize(path))) if packed else 2**30
    with gzip.open(path) if packed else open(path, "rb") as file:
        limit(len(data := file.read(most + 1)), most, "the unpacked file")
    return data


def judge(source: bytes | str, csv_path: str | None = None) -> tuple[str, list[str]]:
    """The verdict on unpacked bytes or on a path, and the lines that explain it. One thread at a time."""
    global work_done
    work_done, digits, lines = 0, sys.get_int_max_str_digits(), list[str]()
    sys.set_int_max_str_digits(0)  # `integer` applies the format's own, larger limit
    try:
        return verify(load(source) if isinstance(source, str) else source, csv_path, lines.append), lines
    except VerdictError as problem:
        return problem.args[0], [f"Reason: {problem.args[1]}", *getattr(problem, "__notes__", [])[:1]]
    except Exception as problem:  # an unreadable file, no memory, or a bug here: nothing is proved
        return "error", [f"Cannot check this: {type(problem).__name__} {str(problem)!a}"]
    finally:
        sys.set_int_max_str_digits(digits)


def exit_status(data: bytes) -> int:
    """The exit status for an unpacked certificate. Never raises or prints."""
    return EXIT[judge(data)[0]]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Check a sosproof certificate exactly.")
    parser.add_argument("certificate", metavar="CERT", help="JSON, gzipped if the name ends in .gz")
    parser.add_argument(
        "--data", metavar="TABLE.csv", help="compare the table with this comma-separated file"
    )
    args = parser.parse_args(argv)
    try:
        verdict, lines = judge(args.certificate, args.data)
    except KeyboardInterrupt:
        return 130
    try:
        print(verdict, *lines, sep="\n", flush=True)
    except OSError:  # a closed pipe must not change the status when Python flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return EXIT[verdict]


if __name__ == "__main__":
    sys.exit(main())
