"""One polynomial or relation in known variables, from text, SymPy or FLINT."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

from flint import fmpq, fmpq_mpoly

from sosproof.inputs.numbers import exact
from sosproof.inputs.problems import Draft
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.kernel.polynomial import Fact, Poly, ring


def _read(keyword: str, item: Any, names: Sequence[str]) -> list[Fact]:
    draft, label = Draft(), "the relation" if keyword == "prove" else "the polynomial"
    draft.declared.update(names)
    if isinstance(item, str):
        draft.read(keyword, item, label)
    else:
        from sosproof.inputs.symbolic import SymbolicReader

        SymbolicReader(draft).read(keyword, item, label)
    problem = draft.finish(label).problem
    for name in problem.variables:
        if name not in names:
            raise InputError(f"{label} uses {quoted(name)}, but the variables are {', '.join(names)}")
    if problem.nonzero:
        raise InputError(f"{label} divides by a polynomial")
    context = ring(len(names))
    variables = [context.gen(names.index(name)) for name in problem.variables]
    found = [(goal.quotient, goal.relation) for goal in problem.goals]
    found += [] if problem.objective is None else [(problem.objective, ">=")]
    return [Fact(quotient.numerator.compose(*variables, ctx=context), sign) for quotient, sign in found]


def polynomial_in(names: Sequence[str], item: Any) -> Poly:
    """`item` is a number, text such as "x^2 - y", a SymPy expression, or a polynomial of the same ring."""
    context = ring(len(names))
    if isinstance(item, fmpq_mpoly):
        if item.context() is not context:
            raise InputError(f"the polynomial is not in these {len(names)} variables")
        return item
    if isinstance(item, Number | fmpq):
        return context.constant(exact(item, "a constant"))
    return _read("minimize", item, names)[0].polynomial


def relations_in(names: Sequence[str], item: Any) -> list[Fact]:
    """The facts of a relation or a chain, such as "0 <= x <= 1"."""
    return _read("prove", item, names)
