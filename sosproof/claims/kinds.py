"""The module of this package that speaks for each kind of statement.

Each has `describe(finding)` and `compare(finding, expectation)`, which give lines of text, and `OPTIONS`,
the names in `Expectation.asked()` that `compare` tests. Any other option is a mismatch.
"""

from types import ModuleType

from sosproof.claims import inequalities, slabs
from sosproof.kernel.statements.anticoncentration import AntiConcentration
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem

_MODULES: dict[type, ModuleType] = {
    AntiConcentration: slabs,
    Problem: inequalities,
}


def module_for(finding: Finding) -> ModuleType:
    return _MODULES[type(finding.statement)]
