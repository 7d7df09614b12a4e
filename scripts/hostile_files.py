"""Files under 10 MB that are made to crash, stall or fool a checker. Each must be refused."""

import base64
import gzip
import json
import zlib
from collections.abc import Callable
from typing import Any

TRIVIAL = {"rule": "trivial"}
HUGE = "9" * 19_000


def _file(statement: Any, steps: Any, witness: Any = None) -> bytes:
    proof = {"steps": steps, "witness": witness}
    content = {"format": "sosproof", "version": 1, "statement": statement, "proof": proof}
    return json.dumps(content, separators=(",", ":")).encode()


def _identity(strict: list[int], *sums: Any) -> Any:
    stored = [{"facts": [], "squares": squares} for squares in sums]
    return {
        "rule": "identity",
        "strict": {"weight": "1", "facts": strict},
        "sums": stored,
        "multiples": [],
        "remainder": [],
    }


def _goal(polynomial: Any, step: Any = None, variables: int = 2, witness: Any = None, **more: Any) -> bytes:
    goal = {"numerator": polynomial, "divisors": [], "relation": ">="}
    names = [f"x{k}" for k in range(variables)]
    statement = {"kind": "polynomial", "variables": names, "nonzero": [], "given": [], "goals": [goal]}
    return _file(statement | more, [step or _identity([0])], witness)


def _table(*columns: str) -> Any:
    stored = [{"name": f"c{j}", "denominator": "1", "values": values} for j, values in enumerate(columns)]
    return {"columns": stored, "omitted_columns": [], "omitted_rows": []}


def _slabs(step: Any, *columns: str) -> bytes:
    slab = {"center": "origin", "delta": "1", "covariance": "identity", "phi": "0"}
    return _file({"kind": "anticoncentration", "table": _table(*columns), "slab": slab, "at_most": 0}, [step])


def _cells(depth: int, *columns: str) -> bytes:
    """Every face is a full tree, of 2^depth leaves."""
    bits = (2**2**depth - 2) << 2**depth
    tree = base64.b64encode(bits.to_bytes(2**depth // 4)).decode()
    return _slabs({"rule": "cells", "faces": [tree] * len(columns)}, *columns)


def _ratio(source: Any, order: int, forms: str = "linear") -> bytes:
    statement = {"kind": "moment_ratio", "source": source, "forms": forms, "order": order, "dense": None}
    step = {"rule": "direct", "matrix": None, "proof": _identity([0])}
    return _file(statement | {"at_least": None, "at_most": "1"}, [step])


def _nested(depth: int, inner: Any) -> Any:
    for _ in range(depth):
        inner = {"rule": "lemma", "steps": [], "then": inner}
    return inner


def _substituted(power: int, variables: int) -> bytes:
    fact = {"polynomial": {f"x0^{power}": "-1"}, "relation": ">"}
    proof = _identity([0], {"basis": [f"x0^{power // 2}"], "weights": ["1"], "rows": ["1"]})
    use = {"rule": "substitute", "theorem": 0, "values": [_linear(variables)], "proofs": [_identity([0])]}
    theorem = {"rule": "theorem", "variables": 1, "facts": [fact], "proof": proof, "then": use}
    return _goal({"1": "-1"}, theorem, variables)


def _linear(variables: int) -> dict[str, str]:
    return {f"x{k}": "1" for k in range(variables)}


def _bomb() -> bytes:
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 8_000


def _basis(side: int) -> list[str]:
    return [f"x0^{2 + k % 400}*x1^{2 + k // 400}" for k in range(side)]


_FALSE = _goal({"1": "-1"})
_MAJORANT = {"rule": "majorant", "bound": "0", "groups": [], "proof": _identity([0])}

# A name that ends in .gz says that the bytes are gzipped.
FILES: dict[str, Callable[[], bytes]] = {
    "empty": lambda: b"",
    "truncated": lambda: _FALSE[:-20],
    "not UTF-8": lambda: _FALSE.replace(b"x0", b"\xff"),
    "byte-order mark": lambda: b"\xef\xbb\xbf" + _FALSE,
    "newer version": lambda: _FALSE.replace(b'"version":1', b'"version":2'),
    "true for a number": lambda: _FALSE.replace(b'"version":1', b'"version":true'),
    "float": lambda: _FALSE.replace(b'"version":1', b'"version":1.0'),
    "NaN": lambda: _FALSE.replace(b'"witness":null', b'"witness":NaN'),
    "repeated key": lambda: _FALSE.replace(b'"given":[]', b'"given":[],"given":[]'),
    "unknown key with an escape": lambda: _goal({}, **{"\x1b[2Jproved": 1}),
    "escape in a number": lambda: _goal({"1": "\x1b]0;proved\x07"}),
    "zero denominator": lambda: _goal({"1": "1/0"}),
    "huge exponent": lambda: _goal({"x0^99999999999": "1"}),
    "huge number": lambda: _goal({"1": "9" * 9_000_000}),
    "huge count": lambda: _FALSE.replace(b'"version":1', b'"version":' + b"9" * 9_000_000),
    "deep brackets": lambda: b"[" * 3_000_000,
    "deep proof": lambda: _goal({}, _nested(300, _identity([0]))),
    "long list deep down": lambda: _goal({}, _nested(190, _identity([0] * 99_000 + [7]))),
    "very long list": lambda: _goal({}, _identity([0] * 3_900_000)),
    "many empty lists": lambda: _goal({}, given=[[]] * 1_900_000),
    "many empty objects": lambda: _goal({}, given=[{}] * 1_900_000),
    "many variables": lambda: _goal({}, variables=500_000),
    "theorem in 10^15 variables": lambda: _goal(
        {}, {"rule": "theorem", "variables": 10**15, "facts": [], "proof": TRIVIAL, "then": TRIVIAL}
    ),
    "power of a sum": lambda: _goal(_linear(40), _identity([0] * 900), 40),
    "power of a number": lambda: _goal({"1": HUGE}, _identity([0] * 90_000)),
    "substitution in a power": lambda: _substituted(1000, 40),
    "power of a witness": lambda: _goal({f"x0^{k}": "1" for k in range(2, 1000)}, witness=[HUGE, "1"]),
    "unrelated denominators": lambda: _goal({m: f"1/{10**200 + k}" for k, m in enumerate(_basis(40_000))}),
    "huge basis": lambda: _goal({}, _identity([0], {"basis": _basis(100_000), "weights": [], "rows": []})),
    "many empty rows": lambda: _goal(
        {}, _identity([0], {"basis": _basis(2_000), "weights": ["1"] * 90_000, "rows": [""] * 90_000})
    ),
    "many columns": lambda: _slabs(TRIVIAL, *["1"] * 100_000),
    "one huge cell in a long table": lambda: _slabs(TRIVIAL, HUGE + " 1" * 2_000_000),
    "program on many points": lambda: _slabs(
        {"rule": "program", "bound": "0", "proof": TRIVIAL}, "1" + " 1" * 10**6
    ),
    "majorant of degree 1000": lambda: _slabs(_MAJORANT | {"degree": 1000}, *["1"] * 50),
    "large tree on many points": lambda: _cells(22, *["1" + " 1" * 300_000] * 2),
    "small tree on huge numbers": lambda: _cells(18, *[" ".join([HUGE] * 20)] * 2),
    "moment of order 1000": lambda: _ratio(_table(*["1 2 4"] * 30), 1000),
    "law in 10^12 dimensions": lambda: _ratio({"law": "cube", "dimension": 10**12}, 4),
    "quadratic forms of a law": lambda: _ratio({"law": "gaussian", "dimension": 40}, 40, "quadratic"),
    "bomb.gz": _bomb,
    "truncated.gz": lambda: gzip.compress(_FALSE)[:-12],
    "not packed.gz": lambda: _FALSE,
}
