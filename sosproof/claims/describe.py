"""What a finding claims, in words and mathematics, with users' text escaped."""

from sosproof.claims.kinds import module_for
from sosproof.kernel.statements.finding import Finding


def describe(finding: Finding) -> str:
    return "\n".join(module_for(finding).describe(finding))
