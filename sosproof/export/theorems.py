"""The closing theorem of a Coq or Lean file. It states the claim, and is all that a referee has to read."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from sosproof.export.claims import Claim, Comparison, Stated
from sosproof.export.derivation import SUFFIXES, Known, Scope, Script
from sosproof.export.formulas import (
    ATOM,
    Formula,
    added,
    filled,
    integral,
    number,
    variable,
    written,
)
from sosproof.export.refutations import declare
from sosproof.kernel.counting import Program
from sosproof.kernel.limits import Budget
from sosproof.kernel.polynomial import linear_form, quadratic_form, ring, squared_norm
from sosproof.kernel.statements.anticoncentration import AntiConcentration, Fit
from sosproof.kernel.statements.finding import Finding


class _Theorem:
    """For all values of the variables in `names`: hypotheses, then a conclusion."""

    def __init__(self, script: Script, names: Sequence[str]) -> None:
        self.dialect, self.lines, self._hypotheses = script.dialect, list[str](), dict[str, str]()
        self._names, self._bound = names, [f"x{k}" for k in range(len(names))]
        self.scope, self._shown = Scope(script, list(self._bound)), list(names)

    def abbreviate(self, text: str) -> None:
        """Let the next variable stand for the term `text`."""
        self.scope.arguments.append(f"({filled(text, self.scope.arguments)})")
        self._shown.append(filled(text, self._shown))

    def sentence(self, comparison: Comparison) -> str:
        left, right = comparison.left.text, comparison.right.text
        if "#" not in left + right:  # Lean would read it in the natural numbers
            left = f"({left} : {self.dialect.field})"
        return filled(f"{left} {self.dialect.symbols[comparison.relation]} {right}", self._shown)

    def signed(self, comparison: Comparison, proof: str, lines: list[str]) -> Known:
        proof = f"(forward sign_{SUFFIXES[comparison.relation]} {proof})"
        return self.scope.named(Known(comparison.difference, comparison.sign, proof), lines)

    def suppose(self, comparison: Comparison) -> Known:
        name = self.scope.script.fresh("h")
        self._hypotheses[name] = self.sentence(comparison)
        return self.signed(comparison, name, self.lines)

    def compared(self, comparison: Comparison, known: Known) -> str:
        return f"(backward sign_{SUFFIXES[comparison.relation]} {known.proof})"

    def conclude(self, name: str, remark: str, conclusions: Sequence[tuple[str, str]]) -> None:
        """`conclusions` are sentences with their proofs."""
        symbols, script = self.dialect.symbols, self.scope.script
        opening = [f"{symbols['all']}{self.dialect.binder(self._names)},"] if self._names else []
        statement = [*opening, *(f"{text} {symbols['to']}" for text in self._hypotheses.values())]
        statement.append(f" {symbols['and']}\n".join(text for text, _ in conclusions))
        proof = reduce(lambda rest, first: f"both {first}\n({rest})", [p for _, p in reversed(conclusions)])
        bound = " ".join([*self._bound, *self._hypotheses])
        body = "\n".join([f"fun {bound} =>"] * bool(bound) + [*self.lines, proof])
        script.declare(name, "", "\n".join(statement), f"exact ({body})")
        script.blocks[-1] = f"{self.dialect.closing}{self.dialect.remark(remark)}\n{script.blocks[-1]}"


class _Polynomial(_Theorem):
    def __init__(self, script: Script, claim: Claim) -> None:
        wanted = claim.problem.variables
        names = script.dialect.names(wanted)
        super().__init__(script, names)
        self.claim, self.nonzero = claim, list[Known]()
        self.renamed = "".join(
            f" Variable {k + 1} is called {name} in the certificate."
            for k, name in enumerate(wanted)
            if "'" in names[k]
        )
        for division in claim.divisions:
            self.abbreviate(division.numerator.over(division.divisor)[0])
        self.variables = [variable(j, claim.ring) for j in range(len(names))]
        self.divisors = [Comparison(divisor, "!=", number(0, claim.ring)) for divisor in claim.nonzero]

    def divide(self, nonzero: Sequence[Known]) -> None:
        """Once the divisors are known not to be 0, each quotient has its equation."""
        scope, equations = self.scope, {}
        pairs = zip(self.claim.nonzero, nonzero, strict=True)
        self.nonzero = [scope.named(scope.follows(divisor, known), self.lines) for divisor, known in pairs]
        for division in self.claim.divisions:
            first, *others = (self.nonzero[k] for k in division.poles.elements())
            divisor = scope.follows(division.divisor, first, right=others)
            proof = (
                f"(quotient {scope.term(division.numerator)} {scope.term(division.divisor)} {divisor.proof})"
            )
            equations[division.index] = scope.named(Known(division.equation, "=", proof), self.lines)
        scope.solved.update(equations)

    def cleared(self, stated: Stated, known: Known, negated: bool = False) -> Known:
        """The kernel's fact, which has no denominators, from the comparison or from its negation."""
        fact = self.claim.problem.fact(stated.checked, Budget())
        poles, divisors = known.formula.poles, Counter(stated.checked.quotient.divisors)
        if ">" in fact.relation:  # the factors enter as squares
            poles = Counter({k: (times + 1) // 2 for k, times in poles.items()})
        common = poles | divisors
        left, right = ([self.nonzero[k] for k in part.elements()] for part in (common - divisors, common))
        target = integral(self.claim.lifted((fact.negation() if negated else fact).polynomial))
        return self.scope.follows(target, known, left, right)


def _proved(theorem: _Polynomial, finding: Finding) -> None:
    scope, claim = theorem.scope, theorem.claim
    theorem.divide([theorem.suppose(divisor) for divisor in theorem.divisors])
    facts = [scope.follows(integral(known.formula.value), known) for known in theorem.nonzero]
    facts += [theorem.cleared(given, theorem.suppose(given.comparison)) for given in claim.given]
    facts = [scope.named(known, theorem.lines) for known in facts]
    refutations = [declare(scope.script, step) for step in finding.steps]
    conclusions = [] if claim.goals else [("False", refutations[0].applied(scope, theorem.variables, facts))]
    for goal, refutation in zip(claim.goals, refutations, strict=False):
        difference, sign = goal.comparison.difference, goal.comparison.sign
        opposite = scope.opposite(difference, sign)
        absurdity = refutation.applied(
            scope, theorem.variables, [*facts, theorem.cleared(goal, opposite, True)]
        )
        shown = scope.refuting(difference, sign, opposite, absurdity)
        conclusions.append((theorem.sentence(goal.comparison), theorem.compared(goal.comparison, shown)))
    theorem.conclude("claim", f"The claim.{theorem.renamed}", conclusions)


def _false_at_point(scope: Scope, known: Known) -> str:
    """Every variable is fixed, so the fact is one about a number."""
    value = scope.reduced(known.formula.value)[0]
    plain, one = scope.follows(integral(value), known), value**0
    constant = plain.formula.value
    if known.relation == "=":
        return scope.impossible(fmpq(1), [], [], [(-constant, plain)])
    if known.relation == ">=":
        return scope.impossible(fmpq(1), [], [([(fmpq(1), one)], [plain])], [])
    return scope.impossible(fmpq(1), [plain], [([] if constant.is_zero() else [(fmpq(1), one)], [])], [])


def _disproved(theorem: _Polynomial, witness: list[fmpq]) -> None:
    scope, claim = theorem.scope, theorem.claim
    for j, value in enumerate(witness):
        equation = theorem.suppose(Comparison(theorem.variables[j], "=", number(value, claim.ring)))
        scope.solve(j, equation, theorem.lines)

    def holds(comparison: Comparison, stated: Stated | None = None) -> Known:
        opposite = scope.opposite(comparison.difference, comparison.sign)
        fact = opposite if stated is None else theorem.cleared(stated, opposite, True)
        return scope.refuting(comparison.difference, comparison.sign, opposite, _false_at_point(scope, fact))

    nonzero = [scope.named(holds(divisor), theorem.lines) for divisor in theorem.divisors]
    theorem.divide(nonzero)
    shown = [*zip(theorem.divisors, nonzero, strict=True)]
    shown += [(given.comparison, holds(given.comparison, given)) for given in claim.given]
    conclusions = [(theorem.sentence(c), theorem.compared(c, known)) for c, known in shown]
    for goal in claim.goals:
        if not claim.problem.fact(goal.checked, Budget()).holds_at(witness, Budget()):
            name, lines = scope.script.fresh("h"), list[str]()
            known = theorem.signed(goal.comparison, name, lines)
            absurdity = _false_at_point(scope, theorem.cleared(goal, known))
            sentence = f"{theorem.dialect.symbols['not']} ({theorem.sentence(goal.comparison)})"
            conclusions.append((sentence, f"(fun {name} => {lines[0]}\n{absurdity})"))
    remark = f"The claim is false: here is a point that meets its hypotheses and breaks it.{theorem.renamed}"
    theorem.conclude("counterexample", remark, conclusions or [(f"{theorem.dialect.zero} = 0", "zero_zero")])


def state_problem(script: Script, finding: Finding) -> None:
    theorem = _Polynomial(script, Claim(finding.statement))
    if finding.status == "disproved":
        _disproved(theorem, finding.witness or [])
    else:
        _proved(theorem, finding)


def _slab(
    statement: AntiConcentration, v: Sequence[Formula], z: Sequence[Formula], center: Formula
) -> list[Formula]:
    """What the projections z, the centre and the squared half-width are, in the table's own numbers."""
    table, slab, context = statement.table, statement.slab, center.value.context()
    if isinstance(slab, Fit):
        points, values = slab.points(table), [x.value for x in v]
        rows = [written(linear_form(points.point(i), values)) for i in range(table.size)]
        return [*rows, number(0, context), (number(slab.tolerance, context) * v[-1]) ** 2]
    values, size = [x.value for x in v[: len(table.names)]], number(table.size, context)
    rows = [
        written(linear_form(map(fmpq, row, table.denominators, strict=True), values))
        for row in table.numerators
    ]
    if isinstance(slab.center, str):
        middle = number(0, context) if slab.center == "origin" else added([(1, x) for x in z]) / size
    else:
        middle = written(linear_form(slab.center, values))
    norm = written(squared_norm(values))
    if isinstance(slab.covariance, str):
        spread = added([(1, (x - center) ** 2) for x in z]) / size if slab.covariance == "data" else norm
    else:
        spread = written(quadratic_form(slab.covariance, values))
    width = number(slab.delta, context) ** 2 * spread
    return [*rows, middle, width + number(slab.phi, context) * norm if slab.phi else width]


def state_slabs(script: Script, statement: AntiConcentration, program: Program) -> None:
    """The variables are v, the projections z, the centre, the squared half-width, and then the w."""
    n, d, fit = program.points.size, program.points.dimension, isinstance(statement.slab, Fit)
    shifted = getattr(statement.slab, "center", None) == "any"
    names = [
        *(f"v{j + 1}" for j in range(d - shifted)),
        *["shift"] * shifted,
        *(f"z{i + 1}" for i in range(n)),
    ]
    names += ["center", "width2"]
    theorem, context = _Theorem(script, names), ring(len(names) + n)
    scope, everything = theorem.scope, [variable(j, context) for j in range(context.nvars())]
    v, z, (center, width, *w) = everything[:d], everything[d : d + n], everything[d + n :]
    distances = [(x + v[-1] if shifted else x - center) ** 2 for x in z]
    for distance in distances:
        theorem.abbreviate(f"one_if_le {distance.at(ATOM).text} {width.text}")

    norm = theorem.suppose(Comparison(written(squared_norm([x.value for x in v])), ">", number(0, context)))
    for j, value in enumerate(_slab(statement, v, z, center), d):
        scope.solve(j, theorem.suppose(Comparison(everything[j], "=", value)), theorem.lines)
    pairs = [f"{scope.term(distance)} {scope.term(width)}" for distance in distances]
    known = [Known(x * x - x, "=", f"(one_if_le_boolean {pair})") for x, pair in zip(w, pairs, strict=True)]
    known += [Known(w[i] * (width - distances[i]), ">=", f"(one_if_le_room {pairs[i]})") for i in range(n)]
    refutation = declare(script, program.proof)
    *targets, excess = refutation.facts_at([*v, *w], context)
    facts = [
        scope.named(scope.follows(t, k), theorem.lines) for t, k in zip(targets, [*known, norm], strict=True)
    ]

    goal = Comparison(added([(1, x) for x in w]), "<", number(statement.at_most + 1, context))
    many, few = scope.opposite(goal.difference, ">"), scope.opposite(excess, ">")
    unit, one = fmpq(1, program.bound.q), context.constant(1)
    between = [([(fmpq(1), one)], [many]), ([(unit, one)], [few])]
    gap = scope.impossible(statement.at_most + 1 - program.bound, [], between, [])
    absurdity = refutation.applied(scope, [*v, *w], [*facts, scope.refuting(excess, ">", few, gap)])
    shown = scope.refuting(goal.difference, ">", many, absurdity)
    remark = f"The claim: for every v, at most {statement.at_most} of the {n} rows lie in the slab. "
    remark += "Row i projects to zi, and width2 is the square of half the width."
    remark += " A linear model is a v with minus 1 for its last entry, and then zi is its residual." * fit
    theorem.conclude("claim", remark, [(theorem.sentence(goal), theorem.compared(goal, shown))])
