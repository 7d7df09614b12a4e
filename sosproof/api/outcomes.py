"""What `prove` and its relatives return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq

from sosproof.api.show import Shown, show
from sosproof.claims import inequalities
from sosproof.kernel.certificate import check
from sosproof.kernel.errors import InputError, InvalidCertificate
from sosproof.kernel.polynomial import Exponents, Poly
from sosproof.kernel.statements.inequality import Problem
from sosproof.prover.display import fresh_names, identities, solved_for
from sosproof.runtime.encoding import Json, certificate_bytes, problem_json
from sosproof.runtime.result import Result, certificate_data
from sosproof.runtime.text import as_fraction, bracket, exact_text

if TYPE_CHECKING:
    from sosproof.sos.pseudo import PseudoDistribution

_SHOWN_BYTES = 50_000


@dataclass(kw_only=True, repr=False)
class ProofResult(Result):
    """`point` meets the hypotheses, and for an optimum gives the attained end of the bracket.

    `unknowns` are the values that were solved for. `moved` is the largest change to a rounded solution;
    `residual` and `least_eigenvalue` are that solution's own.
    """

    variables: tuple[str, ...] = ()
    counterexample: dict[str, Fraction] | None = None
    point: dict[str, Fraction] | None = None
    vacuous: bool = False
    infeasible: bool = False
    unbounded: bool = False
    unknowns: dict[str, Fraction] | None = None
    moved: float | None = None
    residual: float | None = None
    least_eigenvalue: float | None = None
    _moments: dict[Exponents, float] | None = None
    _symbols: dict[str, Any] = field(default_factory=dict)

    @property
    def pseudo_distribution(self) -> PseudoDistribution | None:
        """For an undecided goal: pseudo-moments that meet the hypotheses and break it, if some were found."""
        from sosproof.sos.pseudo import PseudoDistribution

        return (
            None if self._moments is None else PseudoDistribution.from_moments(self._moments, self.variables)
        )

    def to_json(self) -> dict[str, Any]:
        named = {"counterexample": self.counterexample, "point": self.point, "unknowns": self.unknowns}
        exact = {
            key: None if values is None else {name: exact_text(v) for name, v in values.items()}
            for key, values in named.items()
        }
        flags = {"vacuous": self.vacuous, "infeasible": self.infeasible, "unbounded": self.unbounded}
        measured = {"moved": self.moved, "residual": self.residual, "least_eigenvalue": self.least_eigenvalue}
        given = {key: value for key, value in measured.items() if value is not None}
        return super().to_json() | {"variables": list(self.variables)} | exact | flags | given

    def _repr_html_(self) -> str:
        if self.status == "proved" and self.certificate and len(self.certificate) <= _SHOWN_BYTES:
            proof = show(self).report.partition("\n\n")[2]
            return Shown(status=self.status, report=f"{self.report}\n\n{proof}")._repr_html_()
        return Shown(status=self.status, report=self.report)._repr_html_()

    def substitute(self, expression: Any) -> Any:
        """A SymPy expression with the values that were found in place of its unknowns."""
        import sympy

        if self.unknowns is None:
            raise InputError(f"this result is {self.status} and has no values for unknowns")
        values = {s: self.unknowns[s.name] for s in expression.free_symbols if s.name in self.unknowns}
        return expression.xreplace({s: sympy.Rational(v.numerator, v.denominator) for s, v in values.items()})

    def to_sympy(self) -> list[Any]:
        """Each identity of the proof as an unevaluated `sympy.Eq`: minus its strict term, and the rest.

        For the usual proof of f ≥ 0 that is one equation, with f on the left.
        """
        import sympy

        found = []
        for identity, nested in (
            i for step in check(certificate_data(self)).finding.steps for i in identities(step)
        ):
            system = identity.system
            names = fresh_names(system.ring.nvars(), self.variables) if nested else self.variables
            symbols = [self._symbols.get(name) or sympy.Symbol(name) for name in names]
            left, terms = solved_for(identity)
            right = [
                sympy.Mul(
                    _as_sympy(term.weight * left**0, symbols),
                    1 if term.root is None else _as_sympy(term.root, symbols) ** 2,
                    *(_as_sympy(system.facts[k].polynomial, symbols) for k in term.facts),
                )
                for term in terms
            ]
            found.append(sympy.Eq(_as_sympy(left, symbols), sympy.Add(*right), evaluate=False))
        return found


def _as_sympy(polynomial: Poly, symbols: Sequence[Any]) -> Any:
    import sympy

    return sympy.Add(
        *(
            sympy.Mul(
                sympy.Rational(int(c.p), int(c.q)), *(s ** int(e) for s, e in zip(symbols, m, strict=True))
            )
            for m, c in polynomial.terms()
        )
    )


def named(names: Sequence[str], values: Sequence[fmpq]) -> dict[str, Fraction]:
    return dict(zip(names, map(as_fraction, values), strict=True))


def checked(
    problem: Problem, steps: Sequence[Json], point: Sequence[fmpq] | None, *notes: str
) -> ProofResult:
    """The result that the kernel finds in the certificate of these steps."""
    data = certificate_bytes(problem_json(problem), steps, point)
    try:
        finding = check(data).finding
    except InvalidCertificate as error:  # no fault of the user's, so it must not read as a verdict
        raise RuntimeError(f"the kernel refused the search's own proof: {error}") from None
    lower, upper = bracket(finding)
    values = None if point is None else named(problem.variables, point)
    is_false = finding.status == "disproved"
    return ProofResult(
        status=finding.status,
        report="\n".join([f"{finding.status.capitalize()}.", *inequalities.describe(finding), *notes]),
        lower=lower,
        upper=upper,
        certificate=data,
        variables=problem.variables,
        counterexample=values if is_false else None,
        point=None if is_false else values,
    )
