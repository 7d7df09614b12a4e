"""Problem files, and the same statements given piece by piece."""

import re
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from math import comb
from pathlib import Path

from flint import fmpq

from sosproof.inputs.expressions import Parser
from sosproof.inputs.names import check_names, natural_order
from sosproof.inputs.quotients import Evaluator
from sosproof.inputs.syntax import Comparison, Definition, Expression, Name, Place, Product, Source, Sum
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.statements.inequality import Problem, Quotient, Relation
from sosproof.runtime.files import PathLike, file_errors

_KEYWORDS = "given|prove|refute|minimi[sz]e|maximi[sz]e|by|unknowns?|let|variables?"
_OPENING = re.compile(rf"[^\S\n]*({_KEYWORDS})(?![\w'])[^\S\n]*:?", re.IGNORECASE)
_LINE = re.compile(r"^[^\S\n]*\S.*", re.MULTILINE)
_JOINING = "+-−*/^<>=≤≥"
_FILE_BYTES = 2**26
_SOURCE_CHARACTERS = 10_000
_MOST_UNKNOWNS = 2_000


@dataclass(frozen=True)
class Task:
    """A problem as its author put it. The last `unknowns` of the problem's variables are to be solved for.

    `written` is each goal's left side less its right, or the objective, as typed. `proofs` are the `by`
    lines of each goal. With unknowns, `cost` is to be minimised, and `polynomials` are those named.
    """

    problem: Problem
    evaluator: Evaluator
    written: list[Expression]
    proofs: dict[int, Expression]
    unknowns: int = 0
    cost: Quotient | None = None
    polynomials: dict[str, Quotient] = field(default_factory=dict)


class Draft:
    """The statements of a problem, collected before its variables are known."""

    def __init__(self) -> None:
        self.given: list[Comparison] = []
        self.goals: list[Comparison] = []
        self.objective: tuple[str, Expression] | None = None
        self.declared: set[str] = set()  # variables that are not open to doubt
        self.unknowns: list[str] = []
        self.lines: list[str] | None = []  # None once something has no text
        self._refute = False
        self._proofs: dict[int, list[Expression]] = {}
        self._definitions: dict[str, Definition] = {}
        self._polynomials: list[Name] = []
        self._parameters: set[str] = set()
        self._typed: dict[str, Place] = {}
        self._numbers: dict[str, Place] = {}

    def read_file(self, text: str, label: str) -> None:
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        source = Source(re.sub("#.*", "", text), label)
        statements: list[tuple[str, int, int]] = []
        for line in _LINE.finditer(source.text):
            if opening := _OPENING.match(source.text, line.start()):
                statements.append((opening[1].lower(), opening.end(), line.end()))
            elif statements and _continues(source.text[slice(*statements[-1][1:])][-200:], line[0]):
                statements[-1] = (*statements[-1][:2], line.end())
            else:
                words = "given, prove, refute, minimize, maximize, by, unknown, let or variables"
                Place(source, line.start()).refuse(f"a line starts with {words}")
        for keyword, start, stop in statements:
            self._read(keyword, Place(source, start, stop))

    def read(self, keyword: str, text: str, label: str) -> None:
        """One statement, given without its keyword."""
        self._read(keyword, Place(Source(text, label), 0, len(text)))

    def _read(self, keyword: str, place: Place) -> None:
        parser = Parser(*place, functions={"diff", *self._definitions})
        if keyword == "given":
            self.given += parser.comparisons()
        elif keyword == "prove":
            self.goals += parser.comparisons()
        elif keyword == "refute":
            self._refute = True
        elif keyword == "by":
            if not self.goals and not self._refute:
                place.refuse("a by line must follow the prove or refute line that it proves")
            self._proofs.setdefault(max(len(self.goals) - 1, 0), []).append(parser.sum())
        elif keyword == "let":
            name, parameters = self._signature(parser)
            parser.expect("=")
            self._define(name, Definition(parameters, parser.sum()), parser)
        elif keyword.startswith(("unknown", "variable")):
            self._declare(parser, keyword.startswith("unknown"))
        elif self.objective is None:
            self.objective = keyword.replace("ise", "ize"), parser.sum()
        else:
            place.refuse("there is an objective already")
        parser.finish()
        self._typed, self._numbers = parser.names | self._typed, parser.scientific | self._numbers
        if self.lines is not None:
            self.lines.append(f"{keyword} {place.source.text[place.start : place.stop].strip()}".strip())

    def _signature(self, parser: Parser) -> tuple[Name, list[str]]:
        name, parameters = parser.name(), list[str]()
        while parser.accept("," if parameters else "("):
            parameter = parser.name()
            if parameter.name in (*parameters, *self._definitions, *self.unknowns, name.name):
                parameter.place.refuse(f"the name {quoted(parameter.name)} is taken")
            parameters.append(parameter.name)
        if parameters:
            parser.expect(")")
        return name, parameters

    def _define(self, name: Name, definition: Definition, parser: Parser) -> None:
        taken = ("diff", *self._definitions, *self._typed, *parser.names, *self.declared, *self._parameters)
        if name.name in (*taken, *self.unknowns):
            name.place.refuse(f"{quoted(name.name)} is in use already: define a name once, before its use")
        self._definitions[name.name] = definition
        self._parameters.update(definition.parameters)

    def _declare(self, parser: Parser, unknown: bool) -> None:
        while True:
            name, parameters = self._signature(parser) if unknown else (parser.name(), [])
            if parameters:
                self._unknown_polynomial(name, parameters, parser)
            elif name.name in (*self._definitions, *self.unknowns):
                name.place.refuse(f"{quoted(name.name)} is declared already")
            elif unknown:
                self.unknowns.append(name.name)
            else:
                self.declared.add(name.name)
            if not parser.accept(",") and parser.at_end():
                return

    def _unknown_polynomial(self, name: Name, parameters: list[str], parser: Parser) -> None:
        parser.expect("degree")
        first = parser.count()
        lowest, degree = (first, parser.count()) if parser.accept("to") else (0, first)
        place, terms = name.place, list[tuple[int, Expression]]()
        for coefficient, factors in unknown_terms(name.name, len(parameters), lowest, degree, place):
            if coefficient in (*self.unknowns, *self._definitions):
                place.refuse(f"its coefficient {quoted(coefficient)} is declared already")
            self.unknowns.append(coefficient)
            names = [coefficient, *(parameters[k] for k in factors)]
            terms.append((1, Product([(1, Name(each, place)) for each in names], place)))
        self._define(name, Definition(parameters, Sum(terms, place)), parser)
        self._polynomials.append(name)

    def _kind(self, label: str) -> str:
        if self._refute + bool(self.goals) + bool(self.objective and not self.unknowns) != 1:
            raise InputError(
                f"{label}: a problem needs prove lines, or one refute, minimize or maximize line"
            )
        if self.unknowns and (self._refute or self._proofs):
            raise InputError(f"{label}: unknowns need prove lines, and go with neither refute nor by")
        return "polynomial" if self.goals else "infeasible" if self._refute else "optimum"

    def finish(self, label: str) -> Task:
        kind, settled = self._kind(label), {*self._definitions, *self.unknowns}
        check_names(self._typed, settled | self.declared, self._numbers)
        variables = sorted({*self._typed, *self.declared, *self._parameters} - settled, key=natural_order)
        names = (*variables, *self.unknowns)
        if len(names) > limits.VARIABLES:
            raise LimitExceeded(
                f"{label}: {len(names):,} variables are past the limit of {limits.VARIABLES:,}"
            )
        evaluator = Evaluator(names, self._definitions)
        given, goals = (
            tuple(Relation(evaluator.quotient(tree), relation) for tree, relation in comparisons)
            for comparisons in (self.given, self.goals)
        )
        sense, objective = self.objective or (None, None)
        value = objective and evaluator.quotient(objective)
        text = "\n".join(self.lines or ())
        source = text if 0 < len(text) <= _SOURCE_CHARACTERS else None
        nonzero = tuple(evaluator.nonzero)
        if kind == "optimum":
            problem = Problem(kind, names, nonzero, given, (), source, sense, value)
            return Task(problem, evaluator, [objective] if objective else [], {})
        return Task(
            Problem(kind, names, nonzero, given, goals, source),
            evaluator,
            [goal.difference for goal in self.goals],
            {k: _added(lines) for k, lines in self._proofs.items()},
            len(self.unknowns),
            value and Quotient(value.numerator * fmpq(-1 if sense == "maximize" else 1), value.divisors),
            {name.name: evaluator.quotient(name) for name in self._polynomials},
        )


def _added(lines: list[Expression]) -> Expression:
    return lines[0] if len(lines) == 1 else Sum([(1, line) for line in lines], lines[0].place)


def _continues(before: str, line: str) -> bool:
    """A long statement goes on in the next line if an operator stands on either side of the break."""
    return before.rstrip().endswith((*_JOINING, "(")) or line.lstrip()[0] in _JOINING + ")"


def unknown_terms(
    name: str, variables: int, lowest: int, degree: int, place: Place
) -> list[tuple[str, list[int]]]:
    """The coefficients' names in a polynomial with unknown ones, each with the variables of its monomial."""
    if not 0 <= lowest <= degree:
        place.refuse("the lowest degree must be between 0 and the highest")
    if (
        degree > limits.DEGREE
        or sum(comb(variables + k - 1, k) for k in range(lowest, degree + 1)) > _MOST_UNKNOWNS
    ):
        place.refuse(f"this polynomial has over {_MOST_UNKNOWNS:,} coefficients", LimitExceeded)
    chosen = [
        c for k in range(lowest, degree + 1) for c in combinations_with_replacement(range(variables), k)
    ]
    return [("_".join([name, *(str(c.count(j)) for j in range(variables))]), list(c)) for c in chosen]


def is_problem_text(text: str) -> bool:
    """Whether `text` has the lines of a problem file, and is not just a relation."""
    first = _LINE.search(re.sub("#.*", "", text[:100_000].removeprefix("\ufeff")))
    opening = first and _OPENING.match(first[0])
    return bool(first and opening and not first[0][opening.end() :].startswith(tuple("*/^<>=≤≥")))


def parse_problem(text: str, label: str = "the problem") -> Task:
    draft = Draft()
    draft.read_file(text, label)
    return draft.finish(label)


def problem_text(path: PathLike) -> str:
    with file_errors("read", path), Path(path).open("rb") as file:
        data = file.read(_FILE_BYTES + 1)
    if len(data) > _FILE_BYTES:
        raise LimitExceeded(f"{path} is past the limit of {_FILE_BYTES:,} bytes for a problem file")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start + 1}): save it as UTF-8") from None


def read_problem(path: PathLike) -> Task:
    return parse_problem(problem_text(path), str(path))
