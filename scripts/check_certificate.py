#!/usr/bin/env python3
"""Check a sosproof certificate: check_certificate.py CERT [--data TABLE.csv]

A second checker, written from docs/format.md alone. It shares no code with sosproof, and
needs only the standard library of Python 3.11.

Exit status: 0 proved; 1 disproved, invalid or the table differs; 2 error; 3 undecided.
"""

import argparse
import base64
import csv
import decimal
import gzip
import json
import os
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import accumulate, chain, combinations
from math import comb, floor, isqrt, lcm
from operator import mul
from typing import Any, NamedTuple

Rational = Fraction | int
Monomial = tuple[int, ...]  # sorted indices with repeats: x0^2*x3 is (0, 0, 3)
Poly = dict[Monomial, Rational]  # never holds a zero coefficient
Terms = list[tuple[Monomial, Rational]]  # as written; only `polynomial` makes it a Poly
Fact = tuple[Poly, str]
Rows = Sequence[Sequence[int]]
Matrix = Sequence[Sequence[Rational]]
Node = dict[str, Any]  # a JSON object whose shape has been checked
Outcome = tuple[str, list[str]]  # a verdict and the lines that explain it

# ---- 1. Verdicts and limits

EXIT = {"proved": 0, "disproved": 1, "invalid": 1, "table differs": 1, "error": 2, "undecided": 3}
MAX_FILE, MAX_VALUES, MAX_NESTING, MAX_DIGITS = 2**30, 4_000_000, 200, 20_000
MAX_VARIABLES, MAX_DEGREE, MAX_CELLS, MAX_COLUMNS = 5_000, 1_000, 50_000_000, 500
MAX_HALVINGS, MAX_MEMORY = 64, 2 * 10**9
MAX_WORK = 300_000_000  # a unit is very roughly a microsecond
work_left = MAX_WORK  # reset for each certificate


class RejectedError(Exception):
    """Ends the check; `path` collects the place, innermost first, on the way out."""

    def __init__(self, verdict: str, why: str) -> None:
        self.verdict, self.why = verdict, why
        self.path: list[str] = []


def must(holds: object, why: str) -> None:
    if not holds:
        raise RejectedError("invalid", why)


def expect(holds: object, why: str) -> None:
    if not holds:
        raise RejectedError("error", why)


@contextmanager
def inside(place: str) -> Iterator[None]:
    try:
        yield
    except RejectedError as rejection:
        rejection.path.append(place)
        raise


def afford(units: int) -> None:
    expect(units <= work_left, "checking this would take too much work")


def spend(units: int) -> None:
    global work_left
    afford(units)
    work_left -= units


def cost(a: int, b: int) -> int:
    """The work of one product or gcd of an a-bit and a b-bit number."""
    return 1 + ((a + 256) * (b + 256) >> 19)


def bits(values: Iterable[int]) -> int:
    return max(map(int.bit_length, values), default=0)


# ---- 2. Exact algebra, paid for before it is done


def clear(values: Iterable[Rational]) -> tuple[list[int], int]:
    """Integers over one positive denominator, which keeps gcds out of inner loops."""
    values, den = list(values), 1
    for other in {x.denominator for x in values}:
        spend(cost(den.bit_length(), other.bit_length()))
        den = lcm(den, other)
    size = bits(x.numerator for x in values) + bits(x.denominator for x in values)
    spend(len(values) * cost(den.bit_length(), size))
    return [x.numerator * (den // x.denominator) for x in values], den


def clear_matrix(matrix: Matrix) -> tuple[Rows, int]:
    flat, den = clear(chain(*matrix))
    d = len(matrix)
    return [flat[i * d : (i + 1) * d] for i in range(d)], den


def dots(left: Rows, right: Rows) -> Rows:
    """The matrix product left * transpose(right)."""
    each = cost(bits(chain(*left)), bits(chain(*right)))
    spend(len(left) * (len(right) + sum(map(len, right))) * each)
    return [[sum(map(mul, x, y)) for y in right] for x in left]


def invertible(rows: Rows) -> bool:
    """Bareiss elimination, in which every division is exact."""
    previous = 1
    while rows:
        size = bits(chain(*rows))
        spend(len(rows) ** 2 * cost(2 * size, 2 * size))
        k = next((k for k, row in enumerate(rows) if row[0]), None)
        if k is None:
            return False
        top, rest = rows[k], [*rows[:k], *rows[k + 1 :]]
        rows = [[(r[j] * top[0] - r[0] * top[j]) // previous for j in range(1, len(r))] for r in rest]
        previous = top[0]
    return True


def add_term(p: Poly, m: Monomial, a: Rational, b: Rational = 1) -> None:
    """Add a*b*m to p in place."""
    old = p.pop(m, 0)
    size = sum(x.numerator.bit_length() + x.denominator.bit_length() for x in (old, a, b))
    spend(4 + len(m) // 16 + cost(size, size))
    if new := old + a * b:
        p[m] = new


def combine(parts: Iterable[tuple[Rational, Poly]]) -> Poly:
    total: Poly = {}
    for factor, p in parts:
        for m, c in p.items():
            add_term(total, m, factor, c)
    return total


def degree(p: Poly) -> int:
    return max(map(len, p), default=0)


def times(p: Poly, q: Poly) -> Poly:
    (a, a_den), (b, b_den) = clear(p.values()), clear(q.values())
    length, size = degree(p) + degree(q), bits(a) + bits(b) + bits([a_den, b_den])
    spend(10 + len(p) * len(q) * (length // 16 + cost(bits(a), bits(b))))
    total: dict[Monomial, int] = defaultdict(int)
    for m, x in zip(p, a, strict=True):
        expect((len(total) + len(q)) * (300 + 8 * length + size // 4) <= MAX_MEMORY, "a product is too large")
        for n, y in zip(q, b, strict=True):
            total[tuple(sorted(m + n))] += x * y
    spend(len(total) * (4 + cost(size, size)))
    den = a_den * b_den
    return {m: Fraction(c, den) for m, c in total.items() if c}


def product(factors: Iterable[Poly]) -> Poly:
    result: Poly = {(): 1}
    for p in factors:
        result = times(result, p)
    return result


def power(p: Poly, e: int) -> Poly:
    if e > 2 and p:  # refuse a hopeless power now, not after most of its products
        used, (ints, den) = len(set(chain(*p))), clear(p.values())
        terms = min(comb(len(p) + e - 1, e), comb(used + e * degree(p), used))
        size = e * bits([den, *ints]) // 2
        afford(terms * e * (e * degree(p) // 16 + cost(size, size)))
    return product([p] * e)


def compose(p: Poly, values: Sequence[Poly]) -> Poly:
    return combine((c, product(power(values[i], e) for i, e in Counter(m).items())) for m, c in p.items())


def evaluate(p: Poly, point: Sequence[Rational]) -> Rational:
    spend(len(point))
    return compose(p, [{(): x} if x else {} for x in point]).get((), 0)


def norm(d: int) -> Poly:
    return {(j, j): 1 for j in range(d)}


def quadratic(q: Matrix) -> Poly:
    return combine((x, {(min(i, j), max(i, j)): 1}) for i, row in enumerate(q) for j, x in enumerate(row))


def diagonal(entries: Sequence[Rational]) -> Matrix:
    return [[x if i == j else 0 for j in range(len(entries))] for i, x in enumerate(entries)]


def negation(fact: Fact) -> Fact:
    p, relation = fact
    if relation in ("=", "!="):
        return p, "!=" if relation == "=" else "="
    return combine([(-1, p)]), ">" if relation == ">=" else ">="


def holds(fact: Fact, point: Sequence[Rational]) -> bool:
    x = evaluate(fact[0], point)
    return {">=": x >= 0, ">": x > 0, "=": x == 0, "!=": x != 0}[fact[1]]


# ---- 3. Printing


def show_name(name: str) -> str:
    """Quote all but plain identifiers, so that no name can pose as mathematics."""
    spend(len(name))
    return name if name.isascii() and name.isidentifier() else json.dumps(name)


def show_number(x: Rational) -> str:
    size = bits([x.numerator, x.denominator])
    if size <= 1000:
        return str(x)
    spend(4 * cost(size, size))
    context = decimal.Context(prec=20, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
    return f"(about {context.divide(x.numerator, x.denominator)}, abbreviated)"


def show_list(items: Sequence[Any], show: Callable[[Any], str] = show_number, glue: str = ", ") -> str:
    more = [f"... ({len(items) - 60} more, abbreviated)"] if len(items) > 60 else []
    return glue.join([*map(show, items[:60]), *more])


def show_poly(p: Poly, names: Sequence[str] = ()) -> str:
    def term(m: Monomial) -> str:
        factors = [] if m and abs(p[m]) == 1 else [show_number(abs(p[m]))]
        for i, e in Counter(m).items():
            factors.append((show_name(names[i]) if names else f"x{i}") + (f"^{e}" if e > 1 else ""))
        return ("- " if p[m] < 0 else "+ ") + "*".join(factors)

    spend(len(p) + 10 * sum(map(len, p)) // 16)
    return show_list(sorted(p, key=lambda m: (-len(m), m)), term, " ").removeprefix("+ ") or "0"


# ---- 4. Shapes. The whole file is read before any proof, so "error" comes before "invalid".
# A shape is a dict (an object), a one-item list (a list), a set (of words) or a function.

Table = dict[str, tuple[Node, Callable[..., Any]]]  # word -> (shape, checking function)
REFUTATIONS: Table = {}
COUNTING_RULES: Table = {}
STATEMENTS: Table = {}


def entry(table: Table, word: str, **shape: Any) -> Callable[[Any], Any]:
    """Register a rule or a kind of statement, with the keys that it has."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        table[word] = shape, function
        return function

    return register


def read(shape: Any, value: Any) -> Any:
    if callable(shape):
        return shape(value)
    if isinstance(shape, set):
        expect(type(value) is str and value in shape, f"expected one of {sorted(shape)}")
        return value
    expect(type(value) is type(shape), f"expected a JSON {'list' if type(shape) is list else 'object'}")
    if isinstance(shape, list):
        items = []
        for i, item in enumerate(value):
            with inside(str(i)):
                items.append(read(shape[0], item))
        return items
    fields = {key.rstrip("?"): key for key in shape}
    for key in sorted(fields.keys() ^ value.keys()):
        expect(key in fields, f"unknown key {json.dumps(key[:60])}")
        expect(fields[key].endswith("?"), f"missing key {key}")
    node = {}
    for key, item in value.items():
        with inside(key):
            node[key] = read(shape[fields[key]], item)
    return node


def tagged(key: str, table: Table) -> Callable[[Any], Node]:
    def read_tagged(value: Any) -> Node:
        expect(type(value) is dict and key in value, f"expected an object with a {key}")
        with inside(key):
            word = read(set(table), value[key])
        return read({key: {word}, **table[word][0]}, value)

    return read_tagged


def nullable(shape: Any) -> Callable[[Any], Any]:
    return lambda value: None if value is None else read(shape, value)


def word_or(words: set[str], shape: Any) -> Callable[[Any], Any]:
    return lambda value: read(words if type(value) is str else shape, value)


def string(value: Any) -> str:
    expect(type(value) is str, "expected a string")
    return value


def boolean(value: Any) -> bool:
    expect(type(value) is bool, "expected true or false")
    return value


def count(value: Any) -> int:
    expect(type(value) is int and value >= 0, "expected a count")  # isinstance would let bool in
    return value


def integer(text: str) -> int:
    expect(len(text.lstrip("-")) <= MAX_DIGITS, "a number has too many digits")
    spend(cost(4 * len(text), 4 * len(text)))
    return int(text)


def rational(value: Any) -> Fraction:
    expect(re.fullmatch(r"-?[0-9]++(/0*+[1-9][0-9]*+)?", string(value)), "expected a rational")
    return Fraction(*map(integer, value.split("/")))


def integers(value: Any) -> list[int]:
    expect(re.fullmatch(r"(?:-?[0-9]++(?: -?[0-9]++)*+)?", string(value)), "expected integers")
    expect(value.count(" ") < MAX_CELLS, "a list of integers is too long")
    return list(map(integer, value.split()))


def monomial(text: str) -> Monomial:
    result: list[int] = []
    expect(text.count("*") < MAX_DEGREE, "a monomial's degree is too large")
    for factor in [] if text == "1" else text.split("*"):
        match = re.fullmatch(r"x(0|[1-9][0-9]*+)(?:\^([2-9]|[1-9][0-9]++))?", factor)
        expect(match, "expected a monomial")
        index, exponent = integer(match[1]), integer(match[2] or "1")
        expect(not result or result[-1] < index, "a monomial's indices do not increase")
        expect(len(result) + exponent <= MAX_DEGREE, "a monomial's degree is too large")
        result += [index] * exponent
    spend(len(result))
    return tuple(result)


def terms(value: Any) -> Terms:
    expect(type(value) is dict, "expected a polynomial")
    return [(monomial(m), rational(c)) for m, c in value.items()]


def basis_element(value: Any) -> Terms:
    return [(monomial(value), 1)] if type(value) is str else terms(value)


def part(value: Any) -> bytes | list[Any] | Node:
    if type(value) is not str:
        return read([part] if type(value) is list else COUNTING, value)
    with suppress(ValueError):
        tree = base64.b64decode(value, validate=True)
        if base64.b64encode(tree).decode() == value:
            return tree
    raise RejectedError("error", "expected canonical base64")


REFUTATION, COUNTING = tagged("rule", REFUTATIONS), tagged("rule", COUNTING_RULES)
RELATIONS = {">=", ">", "=", "!="}
FACT = {"polynomial": terms, "relation": RELATIONS}
SQUARES = {"basis": [basis_element], "weights": [rational], "rows": [integers]}
SQUARES["dominant?"] = {"weight": rational, "rows": [integers]}


def parse(data: bytes) -> Any:
    def no_float(_: str) -> None:
        raise RejectedError("error", "the file has a JSON float")

    def unique(pairs: list[tuple[str, Any]]) -> Node:
        expect(len(node := dict(pairs)) == len(pairs), "an object repeats a key")
        return node

    expect(len(data) <= MAX_FILE, "the file is too large")
    # Measure the punctuation outside strings before anything is built from it.
    bare, strings = re.subn(rb'(?s)"(?:[^"\\]++|\\.)*+"?', b"s", data, count=2 * MAX_VALUES)
    bare = bare.translate(bytes.maketrans(b"{}", b"[]"), b" \t\r\n")
    values = 1 + bare.count(b",") + bare.count(b"[") - bare.count(b"[]")
    expect(values <= MAX_VALUES and strings < 2 * MAX_VALUES, "too many JSON values")
    depths = accumulate(1 if m[0] == b"[" else -1 for m in re.finditer(rb"[][]", bare))
    expect(all(0 <= depth <= MAX_NESTING for depth in depths), "brackets are unbalanced or nested too deeply")
    hooks = {"parse_int": integer, "parse_float": no_float, "parse_constant": no_float}
    try:
        return json.loads(data.decode("utf-8"), object_pairs_hook=unique, **hooks)
    except ValueError as problem:
        raise RejectedError("error", f"not JSON in UTF-8: {problem}") from None


# ---- 5. Refutations. Each returns only if no real point satisfies the system.


class System(NamedTuple):
    """Immutable, so that nothing assumed in one branch can leak into another."""

    variables: int
    facts: tuple[Fact, ...]
    theorems: tuple["System", ...] = ()

    def plus(self, fact: Fact) -> "System":
        spend(len(self.facts) // 100)
        return self._replace(facts=(*self.facts, fact))


def refute(rule: Node, system: System, place: str) -> None:
    with inside(f"{place} ({rule['rule']})"):
        expect(system.variables <= MAX_VARIABLES, "too many variables")
        REFUTATIONS[rule["rule"]][1](rule, system)


def pick(items: Sequence[Any], index: int, what: str) -> Any:
    must(index < len(items), f"there is no {what} {show_number(index)}")
    return items[index]


def polynomial(written: Terms, variables: int) -> Poly:
    must(all(m[-1] < variables for m, _ in written if m), f"a monomial needs more than {variables} variables")
    return {m: c for m, c in written if c}


def fact_of(node: Node, variables: int) -> Fact:
    return polynomial(node["polynomial"], variables), node["relation"]


def squares(node: Node, variables: int) -> Poly:
    basis = [polynomial(b, variables) for b in node["basis"]]
    dominant, rows, n = node.get("dominant"), node["rows"], len(basis)
    must(len(node["weights"]) == len(rows), "squares need one weight for each row")
    must(all(len(row) <= n for row in rows), "a row is longer than the basis")
    (*weights, last), den = clear([*node["weights"], dominant["weight"] if dominant else 0])
    must(min([*weights, last]) >= 0, "a weight is negative")
    gram: list[dict[int, int]] = [defaultdict(int) for _ in basis]  # den times the lower triangle
    sparse = [[(j, x) for j, x in enumerate(row) if x] for row in rows]
    size = bits(chain(*rows))
    spend(sum(comb(len(row) + 1, 2) for row in sparse) * cost(bits(weights) + size, size) // 4)
    afford(10 * comb(max(map(len, sparse), default=0), 2))  # what expanding it will cost
    for weight, row in zip(weights, sparse, strict=True):
        for k, (i, x) in enumerate(row):
            line, scaled = gram[i], weight * x
            for j, y in row[: k + 1]:
                line[j] += scaled * y
        expect(sum(len(gram[i]) for i, _ in row) * 100 <= MAX_MEMORY, "a Gram matrix is too large")
    if dominant:
        m = dominant["rows"]
        must([len(row) for row in m] == list(range(1, n + 1)), "dominant rows must form a triangle")
        spend(n * n * cost(last.bit_length(), bits(chain(*m))))
        for i in range(n):
            others = sum(abs(m[max(i, j)][min(i, j)]) for j in range(n) if j != i)
            must(m[i][i] >= others, f"row {i} is not diagonally dominant")
            for j, x in enumerate(m[i]):
                gram[i][j] += last * x
    lines = (combine((g if i == j else 2 * g, basis[j]) for j, g in gram[i].items() if g) for i in range(n))
    total = combine((1, times(b, line)) for b, line in zip(basis, lines, strict=True))
    return combine([(Fraction(1, den), total)])


@entry(
    REFUTATIONS,
    "identity",
    strict={"weight": rational, "facts": [count]},
    sums=[{"facts": [count], "squares": SQUARES}],
    multiples=[{"fact": count, "by": terms}],
    remainder=[count],
)
def identity(rule: Node, system: System) -> None:
    def factor(index: int, *allowed: str) -> Poly:
        p, relation = pick(system.facts, index, "fact")
        must(relation in allowed, f"fact {index} is a {relation} fact, not {' or '.join(allowed)}")
        return times(p, p) if relation == "!=" else p

    def summands() -> Iterator[tuple[Rational, Poly]]:
        with inside("strict"):
            must(rule["strict"]["weight"] > 0, "the weight is not positive")
            yield rule["strict"]["weight"], product(factor(i, ">", "!=") for i in rule["strict"]["facts"])
        for k, node in enumerate(rule["sums"]):
            with inside(f"sum {k}"):
                facts = product(factor(i, ">=", ">") for i in node["facts"])
                yield 1, times(squares(node["squares"], system.variables), facts)
        for k, node in enumerate(rule["multiples"]):
            with inside(f"multiple {k}"):
                yield 1, times(polynomial(node["by"], system.variables), factor(node["fact"], "="))

    rest = combine((-weight, p) for weight, p in summands())  # R = -T
    bases, squared = [], set()
    for k in rule["remainder"]:
        written = pick(rule["sums"], k, "sum")["squares"]["basis"]
        spend(len(written) * sum(1 + len(m) // 16 for m, _ in chain(*written)))
        basis = [polynomial(b, system.variables) for b in written]
        must(all(len(b) == 1 for b in basis), f"a basis element of sum {k} is not one nonzero term")
        bases.append([term for b in basis for term in b.items()])
        squared.update(tuple(sorted(m + m)) for m, _ in bases[-1])
    for basis in bases:
        for (m, s), (n, t) in combinations(basis, 2):
            cross = tuple(sorted(m + n))
            if cross in rest and cross not in squared:
                half, ratio = abs(Fraction(rest.pop(cross), 2)), abs(Fraction(s, t))
                add_term(rest, tuple(sorted(m + m)), -half, ratio)
                add_term(rest, tuple(sorted(n + n)), -half, 1 / ratio)
    # With no remainder nothing is diagonal, so this asks for T = 0.
    if unpaid := {m: c for m, c in rest.items() if m not in squared or c < 0}:
        raise RejectedError("invalid", f"the identity fails: -T leaves {show_poly(unpaid)}")


@entry(REFUTATIONS, "lemma", steps=[{"claim": FACT, "proof": REFUTATION}], then=REFUTATION)
def lemma(rule: Node, system: System) -> None:
    for k, step in enumerate(rule["steps"]):
        claim = fact_of(step["claim"], system.variables)
        refute(step["proof"], system.plus(negation(claim)), f"step {k}")
        system = system.plus(claim)
    refute(rule["then"], system, "then")


@entry(REFUTATIONS, "cases", on=terms, nonnegative=REFUTATION, negative=REFUTATION)
def cases(rule: Node, system: System) -> None:
    fact = polynomial(rule["on"], system.variables), ">="
    refute(rule["nonnegative"], system.plus(fact), "nonnegative")
    refute(rule["negative"], system.plus(negation(fact)), "negative")


@entry(REFUTATIONS, "theorem", variables=count, facts=[FACT], proof=REFUTATION, then=REFUTATION)
def theorem(rule: Node, system: System) -> None:
    facts = tuple(fact_of(node, rule["variables"]) for node in rule["facts"])
    stated = System(rule["variables"], facts, system.theorems)
    refute(rule["proof"], stated, "proof")
    refute(rule["then"], system._replace(theorems=(*system.theorems, stated)), "then")


@entry(REFUTATIONS, "substitute", theorem=count, values=[terms], proofs=[REFUTATION])
def substitute(rule: Node, system: System) -> None:
    stated = pick(system.theorems, rule["theorem"], "theorem")
    must(len(rule["values"]) == stated.variables, "the theorem needs one value for each variable")
    must(len(rule["proofs"]) == len(stated.facts), "the theorem needs one proof for each fact")
    values = [polynomial(value, system.variables) for value in rule["values"]]
    for k, (p, relation) in enumerate(stated.facts):
        refute(rule["proofs"][k], system.plus(negation((compose(p, values), relation))), f"proof {k}")


@entry(REFUTATIONS, "scale", variables=[count], fact=count, proof=REFUTATION)
def scale(rule: Node, system: System) -> None:
    def degrees(p: Poly) -> set[int]:
        spend(1 + len(p) * (1 + degree(p) // 16))
        return {sum(i in scaled for i in m) for m in p}

    scaled = set(rule["variables"])
    must(len(scaled) == len(rule["variables"]), "a scaled variable is repeated")
    must(all(i < system.variables for i in scaled), "a scaled variable does not exist")
    for k, (p, _) in enumerate(system.facts):
        must(len(degrees(p)) <= 1, f"fact {k} is not homogeneous in the scaled variables")
    p, relation = pick(system.facts, rule["fact"], "fact")
    must(relation == ">" and any(degrees(p)), "the named fact is not N > 0 with N of positive degree")
    refute(rule["proof"], system.plus((combine([(1, p), (-1, {(): 1})]), "=")), "proof")


# ---- 6. Counting rules. Each returns a bound on the points in any slab of the cone.


class PointSet(NamedTuple):
    rows: Rows  # point i is rows[i] / den
    den: int
    q: Matrix  # always d x d, so it gives the dimension even when there are no points
    cone: tuple[Fact, ...] = ()


def count_points(rule: Node, points: PointSet, place: str) -> int:
    with inside(f"{place} ({rule['rule']})"):
        return COUNTING_RULES[rule["rule"]][1](rule, points)


@entry(COUNTING_RULES, "trivial")
def trivial(rule: Node, points: PointSet) -> int:
    return len(points.rows)


@entry(COUNTING_RULES, "partition", labels=integers, parts=[COUNTING])
def partition(rule: Node, points: PointSet) -> int:
    labels, parts = rule["labels"], rule["parts"]
    must(len(labels) == len(points.rows), f"each of the {len(points.rows)} points needs one label")
    must(all(0 <= k < len(parts) for k in labels), "a label is not the index of a part")
    shares = defaultdict(list)
    for k, row in zip(labels, points.rows, strict=True):
        shares[k].append(row)
    return sum(count_points(p, points._replace(rows=shares[k]), f"part {k}") for k, p in enumerate(parts))


@entry(COUNTING_RULES, "program", bound=rational, proof=REFUTATION)
def program(rule: Node, points: PointSet) -> int:
    d, n, bound = len(points.q), len(points.rows), rule["bound"]
    must(bound >= 0, "the bound is negative")
    expect(d + n <= MAX_VARIABLES, "too many variables")
    afford(10 * n * d * d)
    form, shrink = quadratic(points.q), Fraction(-1, points.den**2)
    facts: list[Fact] = [({(w, w): 1, (w,): -1}, "=") for w in range(d, d + n)]
    for w, row in enumerate(points.rows, d):
        z: Poly = {(j,): x for j, x in enumerate(row) if x}
        facts.append((times({(w,): 1}, combine([(1, form), (shrink, times(z, z))])), ">="))
    excess = combine([(1, {(w,): 1 for w in range(d, d + n)}), (-bound, {(): 1})])
    refute(rule["proof"], System(d + n, (*facts, (norm(d), ">"), (excess, ">"), *points.cone)), "proof")
    return floor(bound)


@entry(
    COUNTING_RULES,
    "rebase",
    matrix=[[rational]],
    slack=rational,
    widths=integers,
    margin=REFUTATION,
    proof=COUNTING,
)
def rebase(rule: Node, points: PointSet) -> int:
    d, theta = len(points.q), rule["slack"]
    must([len(row) for row in rule["matrix"]] == [d] * d, f"the matrix is not {d} x {d}")
    must(theta > 0, "the slack is not positive")
    must(len(rule["widths"]) == d, f"there are not {d} widths")
    (a, a_den), (q, q_den) = clear_matrix(rule["matrix"]), clear_matrix(points.q)
    must(invertible(a), "the matrix is singular")
    widths = diagonal(rule["widths"])
    moved = (1 + theta) / (a_den**2 * q_den), quadratic(dots(dots(a, q), a))  # Q is symmetric
    margin = combine([moved, ((1 + 1 / theta) * d / 4, norm(d)), (-1, quadratic(widths))])
    refute(rule["margin"], System(d, ((margin, ">"),)), "margin")
    images, den = dots(points.rows, a), a_den * points.den
    spend(len(images) * d * cost(bits(chain(*images)), den.bit_length()))
    rows = [[(2 * y + den) // (2 * den) for y in image] for image in images]
    return count_points(rule["proof"], PointSet(rows, 1, widths), "proof")


def rebased(points: PointSet) -> tuple[Rows, list[int]]:
    """The integer points and the diagonal of Q."""
    rows, den, q, _ = points
    spend(len(q) * (len(q) + len(rows) * cost(bits(chain(*rows)), den.bit_length())))
    must(all(x % den == 0 for x in chain(*rows)), "the points are not integers")
    widths = [floor(q[j][j]) for j in range(len(q))]
    must(q == diagonal(widths) and min(widths) >= 0, "Q is not diagonal with integer entries >= 0")
    return [[x // den for x in row] for row in rows], widths


def power_sums(rows: Rows, d: int, top: int) -> dict[int, Poly]:
    """For each even e <= top, the sum of <x, v>^e over the rows, by the multinomial theorem."""
    size = bits(chain(*rows))
    spend(comb(d + top, d) * (4 + top // 16 + len(rows) * cost(top * size, size) // 4))
    expect(comb(d + top, d) * (200 + top * (8 + size // 8)) <= MAX_MEMORY, "a power sum is too large")
    columns = list(zip(*rows, strict=True))
    sums: dict[int, Poly] = defaultdict(dict)
    # An entry is a monomial, its multinomial coefficient, and two vectors whose product is its values.
    ones = [1] * len(rows)
    stack: list[tuple[Monomial, int, Sequence[int], Sequence[int]]] = [((), 1, ones, ones)]
    while stack:
        m, ways, parent, column = stack.pop()
        values = list(map(mul, parent, column))
        if len(m) % 2 == 0 and (total := sum(values)):
            sums[len(m)][m] = ways * total
        if len(m) < top:
            for j in range(m[-1] if m else 0, d):
                stack.append(((*m, j), ways * (len(m) + 1) // (m.count(j) + 1), values, columns[j]))
    return sums


GROUP = {"radius": rational, "unit": rational, "s0": SQUARES, "s1": SQUARES, "s2": SQUARES, "s3": SQUARES}


@entry(COUNTING_RULES, "majorant", degree=count, bound=rational, proof=REFUTATION, groups=[GROUP])
def majorant(rule: Node, points: PointSet) -> int:
    (rows, widths), top, d = rebased(points), rule["degree"], len(points.q)
    must(top % 2 == 0, "the degree is odd")
    must(rule["bound"] >= 0, "the bound is negative")
    expect(top <= MAX_DEGREE, "the degree is too large")
    afford(comb(d + top, d) * (10 + top // 16))
    layers: dict[int, Poly] = defaultdict(dict)  # layer e multiplies |v|^(top - e)
    add_term(layers[0], (), -rule["bound"])
    waiting = [(dots([row], [row])[0][0], row) for row in rows]
    for k, group in enumerate(rule["groups"]):
        with inside(f"group {k}"):
            radius, unit = group["radius"], group["unit"]
            must(unit > 0, "the unit is not positive")
            s0, s1, s2, s3 = (squares(group[key], 1) for key in ("s0", "s1", "s2", "s3"))
            slab, ball = (combine([(r / unit**2, {(): 1}), (-1, norm(1))]) for r in (max(widths), radius))
            p = combine([(1, {(): 1}), (1, s0), (1, times(s1, slab))])
            must(p == combine([(1, s2), (1, times(s3, ball))]), "the two forms of p differ")
            must(all(len(m) % 2 == 0 and len(m) <= top for m in p), "p has an odd or too high a power")
            spend(len(waiting))
            reach = floor(radius)  # squared lengths are integers
            members = [row for length, row in waiting if length <= reach]
            waiting = [(length, row) for length, row in waiting if length > reach]
            for e, total in power_sums(members, d, degree(p)).items() if members else ():
                factor = evaluate({(0,) * e: p.get((0,) * e, 0)}, [1 / unit])
                for m, c in total.items():
                    add_term(layers[e], m, factor, c)
    must(not waiting, f"{len(waiting)} points have no group")
    excess: Poly = {}
    for e in range(0, top + 1, 2):  # Horner's rule in |v|^2
        excess = combine([(1, times(excess, norm(d))), (1, layers[e])])
    refute(rule["proof"], System(d, ((excess, ">"),)), "proof")
    return floor(rule["bound"])


class Box(NamedTuple):
    face: int
    level: int
    c: list[int]
    h: list[int]


def halves(box: Box) -> list[Box]:
    d = len(box.c)
    must(d >= 2, "a box in one dimension cannot be halved")
    expect(box.level < MAX_HALVINGS * (d - 1), "a box is too deep")
    turn = box.level % (d - 1)
    j, grow = turn if turn < box.face else turn + 1, 1 if turn else 2
    c, h = [grow * x for x in box.c], [grow * x for x in box.h]
    h[j] = 1
    return [Box(box.face, box.level + 1, [*c[:j], c[j] + side, *c[j + 1 :]], h) for side in (-1, 1)]


def box_cone(box: Box) -> tuple[Fact, ...]:
    f, _, c, h = box
    cone: list[Fact] = [({(f,): 1}, ">")]
    for j in range(len(c)):
        if j != f:
            cone.append((combine([(c[f], {(j,): 1}), (h[j] - c[j], {(f,): 1})]), ">="))
            cone.append((combine([(c[j] + h[j], {(f,): 1}), (-c[f], {(j,): 1})]), ">="))
    return tuple(cone)


def first_children(tree: bytes) -> list[int]:
    """For each box in queue order, the position of its lower half, or 0 for a leaf."""
    spend(8 * len(tree))
    stream = "".join(f"{byte:08b}" for byte in tree)
    first, queued = [], 1
    while len(first) < queued:
        must(len(first) < len(stream), "the tree's bits run out")
        split = stream[len(first)] == "1"
        first.append(queued if split else 0)
        queued += 2 * split
    must(len(stream) - queued < 8 and "1" not in stream[queued:], "the tree has bits left over")
    return first


@entry(COUNTING_RULES, "cells", faces=[part])
def cells(rule: Node, points: PointSet) -> int:
    (rows, widths), d = rebased(points), len(points.q)
    must(len(rule["faces"]) == d, f"there are not {d} faces")
    point_cost, root_cost = (1 + d // 4) * cost(bits(chain(*rows)), 64), cost(bits(widths), bits(widths))

    # Only the parent's live points are tested, and that is exact: over c_f, a positive g is the
    # least |<x, v>| on the box and the sum is the greatest v'Qv, so a dead point stays dead.
    def live(box: Box, candidates: Rows) -> Rows:
        spend(5 + d * root_cost + len(candidates) * point_cost)
        _, _, c, h = box
        # For an integer g, "g <= 0 or g^2 <= S" says g <= isqrt(S).
        reach = isqrt(sum(w * (abs(x) + y) ** 2 for w, x, y in zip(widths, c, h, strict=True)))
        return [x for x in candidates if abs(sum(map(mul, x, c))) - sum(map(mul, map(abs, x), h)) <= reach]

    def value(node: Any, box: Box, alive: Rows, place: str) -> int:
        if isinstance(node, dict):
            return count_points(node, PointSet(alive, 1, points.q, box_cone(box)), place)
        with inside(place):
            if isinstance(node, list):
                must(len(node) == 2, "a list does not have two parts")
                pairs = zip(node, halves(box), ("lower", "upper"), strict=True)
                return max([value(sub, half, live(half, alive), side) for sub, half, side in pairs])
            first = first_children(node)
            afford(len(first) * (5 + len(alive) * point_cost // 20))  # hoping that most points die
            most, stack = 0, [(0, box, alive)]
            while stack:  # depth first, which keeps few lists of points in memory
                k, box, alive = stack.pop()
                if first[k]:
                    stack += [(i, half, live(half, alive)) for i, half in enumerate(halves(box), first[k])]
                else:
                    most = max(most, len(alive))
            return most

    roots = [Box(f, 0, [int(j == f) for j in range(d)], [int(j != f) for j in range(d)]) for f in range(d)]
    return max(value(rule["faces"][f], box, live(box, rows), f"face {f}") for f, box in enumerate(roots))


# ---- 7. Statements. A new kind is one more function with an @entry(STATEMENTS, ...).
# It is given the statement and the proof, and reads the steps with `steps_of` before any "must".

QUOTIENT = {"numerator": terms, "divisors": [count]}
RELATION = {**QUOTIENT, "relation": RELATIONS}
PROBLEM = {"variables": [string], "nonzero": [terms], "given": [RELATION], "source?": string}


def steps_of(proof: Node, shape: Any) -> list[Node]:
    with inside("proof"), inside("steps"):
        return read([shape], proof["steps"])


class Problem:
    """What the polynomial kinds share: hypotheses, a checked witness, and words for both."""

    def __init__(self, statement: Node, proof: Node) -> None:
        self.steps, self.witness = steps_of(proof, REFUTATION), proof["witness"]
        self.names = names = statement["variables"]
        expect(len(names) <= MAX_VARIABLES, "too many variables")
        must(len(set(names)) == len(names), "two variables have the same name")
        self.nonzero = [polynomial(p, len(names)) for p in statement["nonzero"]]
        facts = [(p, "!=") for p in self.nonzero] + [self.fact(node) for node in statement["given"]]
        self.system = System(len(names), tuple(facts))
        said = [f"{show_poly(p, names)} != 0" for p in self.nonzero] + list(
            map(self.show, statement["given"])
        )
        self.lines = [f"Real variables: {show_list(names, show_name) or 'none'}"]
        self.lines += [f"Hypothesis: {line}" for line in said] or ["There are no hypotheses."]
        if self.witness is not None:
            must(len(self.witness) == len(names), "the witness needs one entry for each variable")
            for k, fact in enumerate(facts):
                must(holds(fact, self.witness), f"the witness breaks hypothesis {k}: {said[k]}")
            self.lines.append(f"The witness ({show_list(self.witness)}) satisfies the hypotheses.")

    def quotient(self, node: Node) -> tuple[Poly, Poly]:
        divisors = [pick(self.nonzero, i, "divisor") for i in node["divisors"]]
        return polynomial(node["numerator"], len(self.names)), product(divisors)

    def fact(self, node: Node) -> Fact:
        top, bottom = self.quotient(node)
        return times(top, bottom) if node["relation"] in (">=", ">") else top, node["relation"]

    def show(self, node: Node) -> str:
        top, bottom = (show_poly(p, self.names) for p in self.quotient(node))
        text = f"({top}) / ({bottom})" if node["divisors"] else top
        return f"{text} {node['relation']} 0" if "relation" in node else text

    def prove(self, systems: list[System]) -> None:
        must(len(self.steps) == len(systems), f"expected {len(systems)} steps, found {len(self.steps)}")
        for k, system in enumerate(systems):
            refute(self.steps[k], system, f"step {k}")


@entry(STATEMENTS, "polynomial", **PROBLEM, goals=[RELATION])
def polynomial_statement(statement: Node, proof: Node) -> Outcome:
    problem = Problem(statement, proof)
    must(statement["goals"], "there is no goal")
    goals = [problem.fact(node) for node in statement["goals"]]
    lines = [*problem.lines, "Claim: every real point that satisfies the hypotheses satisfies"]
    lines += [f"  goal {k}: {problem.show(node)}" for k, node in enumerate(statement["goals"])]
    for k, goal in enumerate(goals):
        if problem.witness is not None and not holds(goal, problem.witness):
            problem.prove([])
            return "disproved", [*lines, f"The claim is false: the witness breaks goal {k}."]
    problem.prove([problem.system.plus(negation(goal)) for goal in goals])
    return "proved", lines


@entry(STATEMENTS, "infeasible", **PROBLEM)
def infeasible_statement(statement: Node, proof: Node) -> Outcome:
    problem = Problem(statement, proof)
    lines = [*problem.lines, "Claim: no real point satisfies the hypotheses."]
    if problem.witness is not None:
        problem.prove([])
        return "disproved", [*lines, "The claim is false: the witness is such a point."]
    problem.prove([problem.system])
    return "proved", lines


@entry(
    STATEMENTS,
    "optimum",
    **PROBLEM,
    sense={"minimize", "maximize"},
    objective=QUOTIENT,
    bound=nullable(rational),
)
def optimum_statement(statement: Node, proof: Node) -> Outcome:
    problem, bound = Problem(statement, proof), statement["bound"]
    top, bottom = problem.quotient(statement["objective"])
    minimize = statement["sense"] == "minimize"
    sign, end, outer, inner = (1, "infimum", ">=", "<=") if minimize else (-1, "supremum", "<=", ">=")
    lines = [*problem.lines, f"Objective: {problem.show(statement['objective'])}"]
    if problem.witness is not None:
        value = Fraction(evaluate(top, problem.witness), evaluate(bottom, problem.witness))
        lines.append(
            f"Under the hypotheses its {end} is {inner} {show_number(value)}, its value at the witness."
        )
    if bound is None:
        must(problem.witness is not None, "a null bound needs a witness")
        problem.prove([])
        return "undecided", [*lines, "No bound is claimed on the other side."]
    goal = times(combine([(sign, top), (-sign * bound, bottom)]), bottom), ">="
    problem.prove([problem.system.plus(negation(goal))])
    return "proved", [
        *lines,
        f"Claim: wherever the hypotheses hold, the objective is {outer} {show_number(bound)}.",
    ]


COLUMN = {"name": string, "denominator": rational, "values": integers}
TABLE = {"columns": [COLUMN], "omitted_columns": [string], "omitted_rows": [count]}
TARGET = {"target": count, "tolerance": rational, "intercept": boolean}
CENTERED = {
    "center": word_or({"mean", "origin", "any"}, [rational]),
    "delta": rational,
    "covariance": word_or({"data", "identity"}, [[rational]]),
    "phi": rational,
}


def slab_shape(value: Any) -> Node:
    return read(TARGET if type(value) is dict and "target" in value else CENTERED, value)


def table_columns(table: Node) -> tuple[Rows, int]:
    """The columns as integers over one denominator."""
    columns = table["columns"]
    size = sum(len(c["values"]) for c in columns)
    expect(len(columns) <= MAX_COLUMNS and size <= MAX_CELLS, "the table is too large")
    must(size and len({len(c["values"]) for c in columns}) == 1, "the table is empty or ragged")
    must(len({c["name"] for c in columns}) == len(columns), "two columns have the same name")
    dens = [c["denominator"] for c in columns]
    must(all(x > 0 and x.denominator == 1 for x in dens), "a denominator is not a positive integer")
    factors, den = clear(1 / x for x in dens)
    spend(size * cost(bits(factors), max(bits(c["values"]) for c in columns)))
    return [[factor * x for x in c["values"]] for factor, c in zip(factors, columns, strict=True)], den


def target_slab(slab: Node, columns: Rows, den: int, names: list[str]) -> tuple[PointSet, list[str]]:
    k, tau = slab["target"], slab["tolerance"]
    target = pick(columns, k, "column")
    must(tau > 0, "the tolerance is not positive")
    ones = [[den] * len(target)] if slab["intercept"] else []
    columns = [*columns[:k], *columns[k + 1 :], *ones, target]
    q = diagonal([0] * (len(columns) - 1) + [tau**2])
    return PointSet(list(zip(*columns, strict=True)), den, q), [
        f"For a row, y is its column {show_name(names[k])} and x is the vector of its other columns.",
        f"The slab of a linear model, with any real vector a{' and any real b' if ones else ''}, is",
        f"  |y - <a, x>{' - b' if ones else ''}| <= {show_number(tau)}",
    ]


def centered_slab(slab: Node, columns: Rows, den: int) -> tuple[PointSet, list[str]]:
    center, c, delta, phi = slab["center"], slab["covariance"], slab["delta"], slab["phi"]
    d, n = len(columns), len(columns[0])
    must(delta > 0 and phi >= 0, "delta must be > 0 and phi >= 0")
    if center in ("mean", "any"):
        shift, grow, m_text = [sum(column) for column in columns], n, "the mean of the rows"
    else:
        m = [0] * d if center == "origin" else center
        must(len(m) == d, "the centre needs one entry for each column")
        (shift, grow), m_text = clear(x * den for x in m), f"({show_list(m)})"
    spend(n * d * cost(bits(chain(shift, *columns)), grow.bit_length()))
    moved = [[grow * x - s for x in column] for column, s in zip(columns, shift, strict=True)]
    moved_den = den * grow  # row - m is moved / moved_den
    if c == "data":
        c, c_den, c_text = dots(moved, moved), n * moved_den**2, "the mean of (x - m)(x - m)' over the rows x"
    elif c == "identity":
        c, c_den, c_text = diagonal([1] * d), 1, "the identity"
    else:
        must([len(row) for row in c] == [d] * d, f"the covariance is not {d} x {d}")
        must(all(c[i][j] == c[j][i] for i in range(d) for j in range(i)), "the covariance is not symmetric")
        c_text = "[" + show_list(c, lambda row: f"[{show_list(row)}]") + "]"
        c, c_den = clear_matrix(c)
    size = bits(chain(*c)) + 2 * bits([c_den, *delta.as_integer_ratio(), *phi.as_integer_ratio()])
    spend(d * d * (5 + cost(size, size)))
    factor = delta**2 / c_den
    q = [[factor * c[i][j] + (phi if i == j else 0) for j in range(d)] for i in range(d)]
    if center == "any":
        points = PointSet(
            [(*row, den) for row in zip(*columns, strict=True)], den, [[*r, 0] for r in q] + [[0] * (d + 1)]
        )
    else:
        points = PointSet(list(zip(*moved, strict=True)), moved_den, q)
    offset, left = (" and any real s", "(<x, v> + s)") if center == "any" else ("", "<x - m, v>")
    return points, [
        f"Let m be {m_text}, and C {c_text}.",
        f"The slab of any real vector v != 0{offset} is the set of x with",
        f"  {left}^2 <= ({show_number(delta)})^2 * v'Cv + {show_number(phi)} * |v|^2",
    ]


def points_in_slab(points: PointSet, witness: list[Fraction]) -> int:
    v, _ = clear(witness)  # a positive multiple has the same slab
    reach = isqrt(floor(width)) if (width := evaluate(quadratic(points.q), v) * points.den**2) >= 0 else -1
    return sum(abs(z) <= reach for (z,) in dots(points.rows, [v]))


@entry(STATEMENTS, "anticoncentration", table=TABLE, slab=slab_shape, at_most=count)
def anticoncentration_statement(statement: Node, proof: Node) -> Outcome:
    steps, witness = steps_of(proof, COUNTING), proof["witness"]
    table, slab, at_most = statement["table"], statement["slab"], statement["at_most"]
    columns, den = table_columns(table)
    names = [c["name"] for c in table["columns"]]
    spend(len(names) * cost(den.bit_length(), den.bit_length()))
    points, words = (
        target_slab(slab, columns, den, names) if "target" in slab else centered_slab(slab, columns, den)
    )
    lines = [
        f"Table: {len(points.rows)} rows with the columns {show_list(names, show_name)}",
        f"Columns that the author left out: {show_list(table['omitted_columns'], show_name) or 'none'}",
        f"Rows that the author left out: {show_list(table['omitted_rows']) or 'none'}",
        *words,
        f"Claim: every such slab holds at most {show_number(at_most)} of the {len(points.rows)} rows.",
    ]
    if witness is not None:
        must(len(witness) == len(points.q), f"the witness needs {len(points.q)} entries")
        must(any(witness), "the witness is zero")
        must("target" not in slab or witness[-1], "the witness's last entry is zero")
        held = points_in_slab(points, witness)
        lines.append(f"The slab of the witness ({show_list(witness)}) holds {held}.")
        if held > at_most:
            must(not steps, "a counterexample must have no steps")
            return "disproved", [*lines, "So the claim is false."]
    must(len(steps) == 1, f"expected 1 step, found {len(steps)}")
    bound = count_points(steps[0], points, "step 0")
    must(bound <= at_most, f"the proof yields {show_number(bound)}, more than {show_number(at_most)}")
    return "proved", lines


# ---- 8. The table against a CSV file


def csv_number(text: str) -> Fraction | None:
    # The exponent is kept short, because Fraction would expand 1e999999999.
    pattern = r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]{1,4})?"
    return Fraction(text) if len(text) <= MAX_DIGITS and re.fullmatch(pattern, text) else None


def compare_table(table: Node, path: str) -> str:
    def differs(why: str) -> RejectedError:
        return RejectedError("table differs", why)

    columns, omitted = table["columns"], len(set(table["omitted_rows"]))
    rows = list(zip(*([x / c["denominator"] for x in c["values"]] for c in columns), strict=True))
    unmatched, skipped, blank = Counter(rows), [], 0
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True)
        header, places = next(reader, []), []
        for name in (c["name"] for c in columns):
            found = [i for i, h in enumerate(header) if (h if name in header else h.strip()) == name]
            if len(found) != 1 or found[0] in places:
                raise differs(f"the data does not have exactly one column {show_name(name)}")
            places += found
        for record in reader:
            line = f"line {reader.line_num} of the data"
            if not record:
                blank += len(header) == 1  # with one column, a blank line may be an empty cell
                continue
            expect(len(record) == len(header), f"{line} does not have {len(header)} cells")
            texts = [record[i].strip() for i in places]
            if any(text.upper() in ("", "NA", "N/A", "NAN") for text in texts):
                skipped.append(line)
                continue
            row = tuple(map(csv_number, texts))
            if not unmatched[row]:
                raise differs(f"{line}, {json.dumps(texts)}, has no row left to match in the certificate")
            unmatched[row] -= 1
    if skipped and not len(skipped) <= omitted <= len(skipped) + blank:
        raise differs(
            f"{len(skipped)} rows lack a value, first {skipped[0]}, but {omitted} are recorded as omitted"
        )
    for k, row in enumerate(rows):
        if unmatched[row]:
            raise differs(f"row {k} of the certificate, ({show_list(row)}), is missing from the data")
    return f"The table equals the data, up to the order of rows; {len(skipped)} incomplete rows were skipped."


# ---- 9. Entry points


def verify(data: bytes, csv_path: str | None) -> Outcome:
    document = parse(data)
    expect(type(document) is dict and document.get("format") == "sosproof", "not a sosproof certificate")
    expect(document.get("version") == 1, "not version 1 of the format")
    # The shape of a step depends on the kind of statement, which reads the steps itself.
    proof = {"steps": [lambda step: step], "witness": nullable([rational])}
    shape = {"format": string, "version": count, "statement": tagged("kind", STATEMENTS), "proof": proof}
    document = read(shape, document)
    statement = document["statement"]
    expect(csv_path is None or "table" in statement, "--data was given, but the statement has no table")
    verdict, lines = STATEMENTS[statement["kind"]][1](statement, document["proof"])
    if csv_path is not None:
        lines.append(compare_table(statement["table"], csv_path))
    elif "table" in statement:
        lines.append(
            "No table was compared: this is about the certificate's own copy. Use --data to compare."
        )
    return verdict, lines


def load(path: str) -> bytes:
    packed = path.endswith(".gz")
    limit = min(MAX_FILE, max(2**24, 8 * os.path.getsize(path))) if packed else MAX_FILE
    data = bytearray()
    with (gzip.open if packed else open)(path, "rb") as file:
        while chunk := file.read(2**20):  # in pieces, so that a gzip bomb is never unpacked
            data += chunk
            expect(len(data) <= limit, "the unpacked file is too large")
    return bytes(data)


def judge(source: bytes | str, csv_path: str | None = None, work: int = MAX_WORK) -> Outcome:
    """The verdict on unpacked bytes or on a path. Never raises or prints; one thread at a time."""
    global work_left
    work_left, digits = work, sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # `integer` applies the format's own, larger limit
    try:
        return verify(load(source) if isinstance(source, str) else source, csv_path)
    except RejectedError as rejection:
        place = [f"At: {' > '.join(reversed(rejection.path))}"] if rejection.path else []
        return rejection.verdict, [*place, f"Reason: {rejection.why}"]
    except (OSError, EOFError, UnicodeError, zlib.error, csv.Error) as problem:
        return "error", [f"Reason: cannot read a file: {json.dumps(str(problem))}"]
    except Exception as problem:  # out of memory, or a bug here: either way nothing is proved
        return "error", [f"Reason: the checker failed: {problem!a}"]
    finally:
        sys.set_int_max_str_digits(digits)


def check(data: bytes, work: int = MAX_WORK) -> int:
    """The exit status for an unpacked certificate."""
    return EXIT[judge(data, work=work)[0]]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Check a sosproof certificate exactly.")
    parser.add_argument("certificate", metavar="CERT", help="JSON, gzipped if the name ends in .gz")
    parser.add_argument("--data", metavar="TABLE.csv", help="compare the certificate's table with this file")
    parser.add_argument("--work-factor", metavar="F", type=int, default=1, help="allow F times as much work")
    args = parser.parse_args(argv)
    try:
        verdict, lines = judge(args.certificate, args.data, MAX_WORK * args.work_factor)
    except KeyboardInterrupt:
        verdict, lines = "error", ["Reason: interrupted"]
    try:
        print(verdict, *lines, sep="\n", flush=True)
    except OSError:  # a closed pipe must not change the status when Python flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return EXIT[verdict]


if __name__ == "__main__":
    sys.exit(main())
