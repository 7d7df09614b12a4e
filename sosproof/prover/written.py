"""Proofs as people write them: weighted squares times hypotheses, and multiples of equations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NoReturn

from flint import fmpq

from sosproof.inputs.problems import Task
from sosproof.inputs.quotients import factored, spelt_out
from sosproof.inputs.syntax import Expression, Place, Power, Product, Sum, Terms
from sosproof.kernel.errors import LimitExceeded, SosproofError
from sosproof.kernel.polynomial import Poly
from sosproof.prover import conclusion
from sosproof.prover.cases import Case, constant_term
from sosproof.prover.inference import ratio
from sosproof.prover.proofs import Known, Proof
from sosproof.prover.racing import Search
from sosproof.prover.relaxation import Parts, Term
from sosproof.prover.simplify import Prover
from sosproof.runtime.text import polynomial_text
from sosproof.sos.gram import SquareSum

_MOST_PIECES = 50_000


class WrongIdentity(SosproofError):
    """A written identity does not prove its goal, which may well be true."""


@dataclass(frozen=True)
class _Piece:
    """weight · root² · Π facts · other. With an equation among the facts, nothing else needs a sign."""

    place: Place
    weight: fmpq
    root: Poly
    facts: tuple[Known, ...] = ()
    other: Poly = 1

    @property
    def equation(self) -> Known | None:
        return next((known for known in self.facts if known.relation == "="), None)

    @property
    def is_evident(self) -> bool:
        return self.equation is not None or (self.other == 1 and self.weight > 0)

    def value(self) -> Poly:
        return prod((known.polynomial for known in self.facts), start=self.root**2 * self.weight * self.other)


@dataclass(frozen=True)
class _Fraction:
    above: list[_Piece]
    below: list[_Piece] | None = None


def _product(left: Sequence[_Piece], right: Sequence[_Piece] | None, place: Place) -> list[_Piece]:
    if right is None:
        return list(left)
    if len(left) * len(right) > _MOST_PIECES:
        place.refuse(f"this multiplies out to over {_MOST_PIECES:,} terms", LimitExceeded)

    def where(a: _Piece, b: _Piece) -> Place:
        return a.place if len(left) > 1 and not a.is_evident else b.place if len(right) > 1 else place

    return [
        _Piece(where(a, b), a.weight * b.weight, a.root * b.root, a.facts + b.facts, a.other * b.other)
        for a in left
        for b in right
    ]


class _Reader:
    def __init__(self, task: Task, case: Case) -> None:
        self._evaluator, self._one = task.evaluator, case.ring.constant(1)
        self._usable = [known for known in case.hypotheses if known.relation != "!=" and known.degree > 0]
        self._usable.sort(key=lambda known: (known.relation != "=", not known.is_strict))

    def _value(self, tree: Expression) -> Poly:
        """The polynomial, or None for a true quotient."""
        value = self._evaluator.quotient(tree)
        return None if value.divisors else value.numerator

    def _whole(self, value: Poly, place: Place) -> list[_Piece] | None:
        """A number, or a hypothesis times one."""
        if value.is_constant():
            return [_Piece(place, constant_term(value), self._one)] * bool(value)
        for known in self._usable:
            if factor := ratio(value, known.polynomial):
                return [_Piece(place, factor, self._one, (known,))]
        return None

    def read(self, tree: Expression, is_all: bool = False) -> _Fraction:
        """A sum that `is_all` of a proof is taken term by term, even where it adds up to a number."""
        value, place = self._value(tree), tree.place
        is_plain = value is not None and (value.is_constant() or not isinstance(tree, Product | Power))
        if (
            is_plain
            and not (is_all and isinstance(tree, Sum))
            and (whole := self._whole(value, place)) is not None
        ):
            return _Fraction(whole)
        match tree:
            case Terms():
                return self.read(spelt_out(tree))
            case Sum(parts, _):
                return self._sum([(sign, self.read(part)) for sign, part in parts], place)
            case Product(parts, _):
                return self._product([(power, self.read(part)) for power, part in parts], value, place)
            case Power(base, exponent, _) if value is not None and (inner := self._value(base)) is not None:
                half, odd = divmod(self._evaluator.exponent(exponent), 2)
                square = [_Piece(place, fmpq(1), inner**half)]
                return _Fraction(_product(square, self.read(base).above if odd else None, place))
        if value is None:
            place.refuse("write this quotient with / between sums of squares")
        return _Fraction([_Piece(place, fmpq(1), self._one, (), value)])

    def _sum(self, parts: list[tuple[int, _Fraction]], place: Place) -> _Fraction:
        above: list[_Piece] = []
        below = None
        for sign, part in parts:
            pieces = [replace(piece, weight=sign * piece.weight) for piece in part.above]
            if _total(below) == _total(part.below):
                above += pieces
            else:
                above = _product(above, part.below, place) + _product(pieces, below, place)
                below = below if part.below is None else _product(part.below, below, place)
        return _Fraction(above, below)

    def _product(self, parts: list[tuple[int, _Fraction]], value: Poly, place: Place) -> _Fraction:
        for power, part in parts if value is not None else ():
            if power > 0 and len(part.above) == 1 and (equation := part.above[0].equation):
                return _Fraction(
                    [_Piece(place, fmpq(1), self._one, (equation,), value / equation.polynomial)]
                )
        above, below = [_Piece(place, fmpq(1), self._one)], None
        for power, part in parts:
            if power < 0 and part.below is None and (divisor := _total(part.above)).is_constant():
                above = [replace(piece, weight=piece.weight / constant_term(divisor)) for piece in above]
                continue
            top, bottom = (part.above, part.below) if power > 0 else (part.below, part.above)
            above, below = (
                _product(above, top, place),
                below if bottom is None else _product(bottom, below, place),
            )
        if value is not None and below is None and not all(piece.is_evident for piece in above):
            whole = self.by_factors(_Piece(place, fmpq(1), self._one, (), value))
            above = [whole] if whole.other == 1 or whole.equation else above
        return _Fraction(above, below)

    def by_factors(self, piece: _Piece) -> _Piece:
        """The piece with the hypotheses and squares that divide it taken out, if it is not evident."""
        if piece.is_evident:
            return piece
        other, facts = piece.other * piece.root**2, list(piece.facts)
        for known in self._usable:
            if not (division := divmod(other, known.polynomial))[1]:
                if known.relation == "=":
                    return _Piece(piece.place, piece.weight, self._one, (*facts, known), division[0])
                if (
                    divmod(division[0], known.polynomial)[1]
                    or not divmod(division[0], known.polynomial**2)[1]
                ):
                    other, facts = division[0], [*facts, known]
        weight, factors = factored(other)
        if any(power % 2 for _, power in factors):
            return piece
        root = prod((factor ** (power // 2) for factor, power in factors), start=self._one)
        return _Piece(piece.place, piece.weight * weight, root, tuple(facts))

    def tidied(self, pieces: Sequence[_Piece]) -> list[_Piece]:
        """With the constants added up, and each other piece made evident if its factors allow."""
        constants = [piece for piece in pieces if not piece.facts and piece.other == 1 and piece.root == 1]
        total = sum((piece.weight for piece in constants), fmpq(0))
        skipped = set(map(id, constants))
        rest = [self.by_factors(piece) for piece in pieces if id(piece) not in skipped]
        return [replace(piece, weight=total) for piece in constants[: bool(total)]] + rest


def _total(pieces: Sequence[_Piece] | None) -> Poly:
    return 1 if pieces is None else sum(piece.value() for piece in pieces)


def _term(piece: _Piece) -> Term:
    return Term(piece.facts, SquareSum([piece.root], [piece.weight], [[1]], as_written=True))


def _strict_factors(piece: _Piece, case: Case) -> tuple[tuple[Known, ...], fmpq] | None:
    """The piece as a positive number times strict facts, if it is one."""
    facts, root = list(piece.facts), piece.root
    for known in case.hypotheses:
        while known.is_strict and known.degree > 0 and not (division := divmod(root, known.polynomial))[1]:
            facts, root = facts + [known] * (1 + known.is_inequality), division[0]
    usable = root.is_constant() and all(known.is_strict for known in facts)
    return (tuple(facts), piece.weight * constant_term(root) ** 2) if usable else None


def _parts(pieces: Sequence[_Piece], case: Case, wants_strict: bool) -> Parts:
    parts = Parts()
    for piece in pieces:
        if equation := piece.equation:
            parts.multiples.append((equation, piece.value() / equation.polynomial))
        elif wants_strict and not parts.strict and (strict := _strict_factors(piece, case)):
            parts.strict.append(strict)
        else:
            parts.terms.append(_term(piece))
    return parts


def _wrong(place: Place, problem: str) -> NoReturn:
    raise WrongIdentity(place.located(problem))


def by_identity(
    task: Task, tree: Expression, case: Case, denial: Known | None, finish: Prover
) -> Search[Proof]:
    """The refutation that a `by` line gives. There is a search only where its denominator vanishes."""
    reader, names, one = _Reader(task, case), task.problem.variables, case.ring.constant(1)
    fraction = reader.read(tree, is_all=case.target is None)
    above, below = (
        reader.tidied(fraction.above),
        reader.tidied(fraction.below or [_Piece(tree.place, fmpq(1), one)]),
    )
    target = case.target
    value = _total(above) * one
    if target is None and (denial is None or denial.relation == "="):
        difference, wanted = value - min(constant_term(value), 0), "-1, or 0 with a strict term"
        above = reader.tidied([*above, _Piece(tree.place, -constant_term(value - difference), one)])
    else:
        goal = -target.polynomial if target else denial and denial.polynomial
        if target and (divisors := _divisors(task, target)):
            above = _product(above, [_Piece(tree.place, fmpq(1), divisors)], tree.place)
        difference = goal * _total(below) - _total(above)
        wanted = (
            "the goal's larger side less its smaller" if target else "the goal's left side less its right"
        )
    if difference:
        _wrong(
            tree.place,
            f"this should equal {wanted}. It falls short by {polynomial_text(difference, names, 40)}",
        )
    for piece in [*above, *below]:
        if not piece.is_evident or (piece.equation and piece in below):
            text = polynomial_text(piece.value(), names, 12)
            _wrong(
                piece.place,
                f"the term {text} is not evidently nonnegative: write a weight times a square times givens",
            )
    if denial is not None and denial.relation == "!=":
        if fraction.below or not all(piece.equation for piece in above):
            _wrong(tree.place, "an equation needs a sum of multiples of the given equations")
        return conclusion.by_multiples(denial, _parts(above, case, False).multiples)
    parts = _parts(above, case, target is None or not target.is_strict or fraction.below is not None)
    if target is not None:
        times_target = _parts([replace(piece, facts=(*piece.facts, target)) for piece in below], case, True)
        parts = Parts(times_target.strict + parts.strict, times_target.terms + parts.terms, parts.multiples)
    if (proof := conclusion.refutation(parts, case)) is not None:
        return proof
    if target is None or not target.is_strict:
        _wrong(
            tree.place,
            "no term is evidently positive: a strict claim needs a number, or a product of strict givens",
        )
    return (yield from finish(conclusion.degenerate(parts, case, target)))


def _divisors(task: Task, target: Known) -> Poly:
    """The denominator of the goal that `target` denies, if it has one."""
    problem = task.problem
    for goal in problem.goals:
        denominator = prod(problem.nonzero[k] for k in goal.quotient.divisors)
        if goal.quotient.divisors and goal.quotient.numerator * denominator == -target.polynomial:
            return denominator
    return None


def evident_bound(task: Task, tree: Expression, case: Case, sign: int = 1) -> tuple[fmpq, Parts] | None:
    """If sign · `tree` is typed as a number plus evidently nonnegative terms: that number, and the terms."""
    if task.problem.nonzero or not _has_bracketed_power(tree):
        return None
    reader = _Reader(task, case)
    try:
        pieces = reader.tidied([replace(p, weight=sign * p.weight) for p in reader.read(tree).above])
    except LimitExceeded:
        return None
    has_number = bool(pieces) and pieces[0].value().is_constant()
    number = pieces.pop(0).weight if has_number else fmpq(0)
    return (number, _parts(pieces, case, False)) if all(piece.is_evident for piece in pieces) else None


def as_typed(task: Task, tree: Expression, case: Case) -> Proof | None:
    """The proof of a goal that is typed as a sum of squares already."""
    if case.target is None or (found := evident_bound(task, tree, case)) is None or found[0] < 0:
        return None
    number, parts = found
    return conclusion.plainly(replace(parts, strict=[((), number)] * (number > 0)), case, fmpq(1))


def _has_bracketed_power(tree: Expression) -> bool:
    if isinstance(tree, Sum | Product):
        return any(_has_bracketed_power(part) for _, part in tree.parts)
    return isinstance(tree, Power) and isinstance(tree.base, Sum)
