"""Names that are probably not what their author meant: reading one as a variable would change the theorem."""

import re
from collections.abc import Collection, Mapping

from sosproof.inputs.expressions import ADVICE
from sosproof.inputs.syntax import Place
from sosproof.kernel.document import quoted

_CONSTANTS = {"pi", "π", "inf", "infinity", "oo", "nan"}
_WORDS = {"sqrt", "abs", "sin", "cos", "tan", "exp", "log", "ln", "diff", "mod", "and", "or", "not", "if"}
_WORDS |= {"implies", "then", "for", "forall", "in", "where", "when", "given", "prove", "true", "false"}
_LONGEST_JOIN = 40


def natural_order(name: str) -> list[tuple[str, int, str]]:
    """A key that puts x2 before x10."""
    return [(text, len(digits), digits) for text, digits in re.findall("([^0-9]*)([0-9]*)", name)]


def _joined(name: str, others: Collection[str]) -> list[str] | None:
    """Two or more other names that spell this one."""
    splits: dict[int, list[str]] = {0: []}
    for stop in range(1, min(len(name), _LONGEST_JOIN) + 1):
        for start, parts in list(splits.items()):
            if name[start:stop] in others and name[start:stop] != name:
                splits[stop] = [*parts, name[start:stop]]
    return splits.get(len(name))


def check_names(typed: Mapping[str, Place], declared: Collection[str], numbers: Mapping[str, Place]) -> None:
    """Refuse a suspect name among those `typed`, unless it is declared. `numbers` are such as 2e-3."""
    known = {*typed, *declared}
    for name, place in typed.items():
        if name in declared:
            continue
        keep = f'If it is one variable, declare it with the line "variables {name}"'
        if name.lower() in _CONSTANTS:
            place.refuse(
                f"{quoted(name)} is not a rational number: use a variable, given bounds on it. {keep}"
            )
        if name.lower() in _WORDS:
            place.refuse(f"{quoted(name)} has no meaning here: {ADVICE.get(name, 'use polynomials')}. {keep}")
        if parts := _joined(name, known):
            place.refuse(f"{quoted(name)} looks like a product: write {'*'.join(parts)}. {keep}")
    for letter, place in numbers.items():
        if letter in known:
            place.refuse(f"this is a number, but {letter} is a variable too: write 2*{letter} - 3 or 2*10^-3")
