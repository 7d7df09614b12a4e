"""Whether a finding is at least the claim that a referee expects."""

from sosproof.claims.expectation import Expectation, Mismatch
from sosproof.claims.kinds import module_for
from sosproof.kernel.statements.finding import Finding


def compare(finding: Finding, expectation: Expectation) -> list[str]:
    """Lines that say what was compared and what was not. Raises Mismatch."""
    module = module_for(finding)
    if foreign := expectation.asked() - module.OPTIONS:
        raise Mismatch(f"it is another kind of statement, of which --{min(foreign)} cannot hold")
    return list(module.compare(finding, expectation))
