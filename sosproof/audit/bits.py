"""The lengths of the numbers that a file stores, by the family of multipliers that they belong to."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from flint import fmpz

FREE, TIMES, EQUATIONS, SPHERE, OTHER = "sigma_0", "sigma_i", "q_i", "r", "other"
_NUMBERS = re.compile(r"[-0-9 /]+")
_TEXT_KEYS = {"name", "variables", "omitted_columns", "source"}
_GROUP_FAMILIES = {"s0": FREE, "s1": TIMES, "s2": FREE, "s3": FREE}


@dataclass
class Bits:
    """The longest numerator and denominator, and the length of all together. Signs are not counted."""

    numerator: int = 0
    denominator: int = 0
    total: int = 0

    def add(self, text: str) -> None:
        top, _, bottom = text.partition("/")
        try:
            lengths = list(map(int.bit_length, map(int, top.split())))
        except ValueError:  # Python refuses to read very long integers
            lengths = [int(fmpz(part).bit_length()) for part in top.split()]
        below = int(fmpz(bottom).bit_length()) if bottom else 0
        self.numerator = max(self.numerator, max(lengths, default=0))
        self.denominator = max(self.denominator, below)
        self.total += sum(lengths) + below


def _visit(value: Any, key: str, family: str, found: dict[str, Bits], on_sphere: bool = False) -> None:
    if isinstance(value, str):
        if key == "faces":
            found[OTHER].total += 6 * len(value.rstrip("="))
        elif key != "basis" and key not in _TEXT_KEYS and _NUMBERS.fullmatch(value):
            found[family].add(value)
    elif isinstance(value, list):
        for item in value:
            _visit(item, key, family, found)
    elif isinstance(value, dict) and value.get("rule") == "identity":
        _visit(value["strict"], "strict", OTHER, found)
        for item in value["sums"]:
            _visit(item["squares"], "squares", TIMES if item["facts"] else FREE, found)
        sphere = max((item["fact"] for item in value["multiples"]), default=0) if on_sphere else None
        for item in value["multiples"]:
            _visit(item["by"], "by", SPHERE if item["fact"] == sphere else EQUATIONS, found)
    elif isinstance(value, dict):
        for name, item in value.items():
            _visit(item, name, _GROUP_FAMILIES.get(name, family), found, value.get("rule") == "scale")


def stored_bits(content: Any) -> dict[str, Bits]:
    """`content` is part of a checked certificate's JSON. A tree of cells adds only to the total."""
    found: dict[str, Bits] = defaultdict(Bits)
    _visit(content, "", OTHER, found)
    return found
