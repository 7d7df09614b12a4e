"""The pseudo-moments that stand in the way of a proof of low degree."""

from math import comb

from sosproof.prover.cases import Case, leveller
from sosproof.prover.racing import Effort
from sosproof.sos.exact import ExactSearch
from sosproof.sos.monomials import as_polynomials, monomials
from sosproof.sos.program import Moments, Program

_MOST_MOMENTS = 500


def blocking_moments(case: Case, effort: Effort) -> Moments | None:
    """Moments that meet the hypotheses and break the goal as far as squares of their degree can tell."""
    size, context = case.ring.nvars(), case.ring
    degree = effort.degree or max((known.degree for known in case.constraints), default=0)
    degree += degree % 2
    if not size or comb(size + degree, size) > _MOST_MOMENTS or (case.target and case.target.degree > degree):
        return None
    constant = (
        case.target.polynomial * leveller(case.target.polynomial) if case.target else context.constant(1)
    )
    program = Program(constant)
    program.add_squares(as_polynomials(monomials(size, range(degree // 2 + 1)), context))
    for k, known in enumerate(case.hypotheses):
        room, polynomial = degree - known.degree, known.polynomial * leveller(known.polynomial)
        if known.is_inequality and room >= 0 and polynomial:
            program.add_squares(as_polynomials(monomials(size, range(room // 2 + 1)), context), polynomial)
        elif known.relation == "=" and polynomial:
            program.add_multiple(as_polynomials(monomials(size, range(room + 1)), context), polynomial, k)
    found = ExactSearch(program, effort.solver, effort.deadline).blocking_moments()
    return found[0] if found and found[0][(0,) * size] > 0 else None
