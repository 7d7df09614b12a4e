"""Leaving out hypotheses that a proof cannot need, or probably does not."""

from collections.abc import Iterator

from flint import fmpq

from sosproof.prover.cases import Case, constant_term, is_homogeneous, variables_of
from sosproof.prover.proofs import Known

_FAR = 100


def connected(case: Case) -> Case:
    """Without the hypotheses that cannot bear on the target unless they contradict each other."""
    if case.target is None:
        return case
    used = {known: set(variables_of(known.polynomial)) for known in case.facts}
    while loose := [known for known in case.hypotheses if known in used and _is_loose(known, used)]:
        del used[loose[0]]
    reached, size = set(used[case.target]), 0
    while size < (size := len(reached)):
        reached.update(*(variables for variables in used.values() if variables & reached))
    return case.replacing(known for known in case.hypotheses if used.get(known, set()) & reached)


def _is_loose(known: Known, used: dict[Known, set[int]]) -> bool:
    """Whether a variable that no other fact has can always be chosen to meet this one."""
    for j in used[known]:
        if not any(j in variables for other, variables in used.items() if other is not known):
            degree, top = int(known.polynomial.degrees()[j]), known.polynomial
            for _ in range(degree):
                top = top.derivative(j)
            lead: fmpq = constant_term(top)
            if top.is_constant() and (degree % 2 or (known.relation != "=" and lead > 0)):
                return True
    return False


def _is_far(known: Known) -> bool:
    """Whether an inequality holds by a wide margin near the origin, so that it would spoil the scaling."""
    constant = constant_term(known.polynomial)
    return (
        known.is_inequality
        and all(constant >= _FAR * abs(c) for c in known.polynomial.coeffs()[:-1])
        and constant > 0
    )


def with_fewer_hypotheses(case: Case) -> Iterator[tuple[float, Case]]:
    """Stronger claims with more structure, each after the handicap that it should race under."""
    choices = [(0.5, [known for known in case.hypotheses if not _is_far(known)])]
    if case.target and is_homogeneous(case.target.polynomial):
        choices.append((2, [known for known in case.hypotheses if is_homogeneous(known.polynomial)]))
    elif case.target:
        choices.append((8, list(case.signs.values())))
    seen = [set(case.constraints)]
    for handicap, kept in choices:
        if set((fewer := case.replacing(kept)).constraints) not in seen:
            seen.append(set(fewer.constraints))
            yield handicap, fewer
