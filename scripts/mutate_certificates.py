"""Damage certificates in every field and position, and compare the two checkers on each result.

mutate_certificates.py [--count N] [--seed S] [CERT_OR_FOLDER...]
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import check_certificate as second

from sosproof.api.verify import certificate_paths
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InputError, InvalidCertificate, LimitExceeded, SosproofError

SAMPLES = Path(__file__).resolve().parent.parent / "tests" / "kernel" / "format_v1"
_ODD = [
    None,
    True,
    False,
    0,
    1,
    -1,
    0.5,
    "",
    "0",
    "1",
    "-1",
    "1/0",
    "x0",
    " 1",
    "1\n",
    "١",
    [],
    {},
    [[]],
    ["1"],
    [0],
]
_WORDS = [
    [">=", ">", "=", "!=", "<="],
    ["mean", "origin", "any", "data", "identity"],
    ["minimize", "maximize"],
    ["linear", "quadratic"],
    ["gaussian", "sphere", "cube", "ball", "product"],
    ["polynomial", "infeasible", "optimum", "anticoncentration", "completeness", "moment_ratio", "mass"],
    ["identity", "lemma", "cases", "theorem", "substitute", "scale", "trivial", "cells", "direct", "box"],
]
Route = tuple[str | int, ...]


def positions(value: Any, route: Route = ()) -> Iterator[tuple[Route, Any]]:
    if route:
        yield route, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from positions(value[key], (*route, key))


def replaced(value: Any, route: Route, new: Any) -> Any:
    if not route:
        return new
    copy = value.copy()
    copy[route[0]] = replaced(value[route[0]], route[1:], new)
    return copy


def _near_texts(text: str) -> list[str]:
    near = [word for words in _WORDS if text in words for word in words]
    for match in list(re.finditer("-?[0-9]+", text))[:12]:
        x = int(match[0])
        near += [
            f"{text[: match.start()]}{y}{text[match.end() :]}" for y in (x + 1, x - 1, -x, 0, 2 * x, x << 64)
        ]
    if re.fullmatch("-?[0-9]+(/[1-9][0-9]*)?", text):
        near += [
            str(Fraction(text) + step) for step in (Fraction(1, 10**30), Fraction(-1, 10**30), Fraction(1, 2))
        ]
    if text.endswith("="):
        near += [letter + text[1:] for letter in "Agw48/"] + [
            text[0] + letter + text[2:] for letter in "ABQgw"
        ]
    return [*near, f"{text} 0", f"{text} 1", text.rpartition(" ")[0], text[:-1]]


def near_values(value: Any) -> list[Any]:
    """Small changes that mostly keep the shape, so that they reach the mathematics."""
    if isinstance(value, str):
        return _near_texts(value)
    if isinstance(value, list):
        near = [value[::-1], value[1:] + value[:1], [*value, "1"], [*value, 0], [*value, 1]]
        return near + [value[:k] + value[k + j :] for k in range(len(value)) for j in (1, -1) if k + j >= 0]
    if isinstance(value, dict):
        near = [value | {"extra": 0}, *(value | {key: "1"} for key in ("1", "x0", "x1^2", "x9"))]
        for key in value:
            rest = {other: item for other, item in value.items() if other != key}
            near += [rest, *(rest | {name: value[key]} for name in _near_texts(key)[:6] if key[0] in "x1")]
        return near
    if value is None:
        return ["1/2", "3", ["1", "0"], ["1", "-1"], ["0", "0"], ["1", "1", "1"]]
    return [value + 1, value - 1, value + 2, 2 * value, 10**9]


def mutants(seeds: Sequence[Any], generator: random.Random) -> Iterator[Any]:
    """Every single change in a random order, and then, for ever, two or three at once."""
    by_key: dict[Any, list[Any]] = {}
    for route, value in (pair for seed in seeds for pair in positions(seed)):
        by_key.setdefault(route[-1], []).append(value)
    singles = [
        (seed, route, new)
        for seed in seeds
        for route, value in positions(seed)
        for new in [*near_values(value), *_ODD, *generator.choices(by_key[route[-1]], k=3)]
    ]
    generator.shuffle(singles)
    yield from (replaced(*single) for single in singles)
    while True:
        document = generator.choice(seeds)
        for _ in range(generator.choice((2, 2, 3))):
            route, value = generator.choice(
                [pair for pair in positions(document) if len(pair[0]) > 1] or [((), document)]
            )
            document = replaced(document, route, generator.choice(near_values(value)))
        yield document


def kernel_verdict(data: bytes) -> str:
    try:
        return check(data).finding.status
    except InvalidCertificate:
        return "invalid"
    except LimitExceeded:
        return "limit"
    except InputError:
        return "error"


def is_false(document: Any, generator: random.Random) -> bool:
    """Whether some small point or direction refutes a statement that was accepted."""
    statement = document["statement"]
    sizes = [len(statement["variables"])] if "variables" in statement else [1, 2, 3]
    for _ in range(24):
        witness = [
            f"{generator.randint(-4, 4)}/{generator.choice((1, 1, 2))}"
            for _ in range(generator.choice(sizes))
        ]
        steps = document["proof"]["steps"] if statement["kind"] == "optimum" else []
        with suppress(SosproofError):
            found = check(
                json.dumps(document | {"proof": {"steps": steps, "witness": witness}}).encode()
            ).finding
            if found.status == "disproved" or (steps and found.lower > found.upper):
                return True
    return False


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    faults: list[tuple[str, bytes]] = field(default_factory=list)


def _compared(data: bytes, tally: Tally) -> str:
    try:
        first = kernel_verdict(data)
    except Exception as error:
        tally.faults.append((f"crash: {error!r}", data))
        return "crash"
    other, lines = second.judge(data)
    if first == other:
        return first
    if first == "limit" or "past the limit" in lines[0]:
        return "past a limit of one checker"
    if {first, other} == {"invalid", "error"} and "Cannot check" not in lines[0]:
        return "refused for different faults"
    if other == "undecided" and b'"enclosure": {' in data:
        return "has an enclosure"
    tally.faults.append((f"disagreement: {first} against {other} {lines[:1]}", data))
    return "disagreement"


def campaign(paths: Sequence[Path], count: int, seed: int = 0) -> Tally:
    """`count` different mutants."""
    generator, tally, seen, statements = random.Random(seed), Tally(), set[int](), set[str]()
    patience, second.MAX_WORK = second.MAX_WORK, 300_000
    for document in mutants([json.loads(path.read_bytes()) for path in paths], generator):
        data = json.dumps(document).encode()
        if hash(data) in seen:
            continue
        seen.add(hash(data))
        outcome = _compared(data, tally)
        tally.outcomes[outcome] += 1
        if outcome == "proved" and (statement := json.dumps(document["statement"])) not in statements:
            statements.add(statement)
            if is_false(document, generator):
                tally.faults.append(("a false statement was accepted", data))
        if len(seen) == count:
            break
    second.MAX_WORK = patience
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[SAMPLES])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    tally = campaign(certificate_paths(args.paths), args.count, args.seed)
    for fault, data in tally.faults:
        print(fault, data.decode(), sep="\n")
    print(*(f"{times:8,} {outcome}" for outcome, times in tally.outcomes.most_common()), sep="\n")
    return int(bool(tally.faults))


if __name__ == "__main__":
    sys.exit(main())
