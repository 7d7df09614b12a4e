"""The module of this package that speaks for each kind of statement.

Each has `describe(finding)` and `compare(finding, expectation)`, which give lines of text, and `OPTIONS`,
the names in `Expectation.asked()` that `compare` tests. Any other option is a mismatch.
"""

from types import ModuleType

from sosproof.claims import completeness, inequalities, moments, slabs
from sosproof.kernel.statements.anticoncentration import AntiConcentration
from sosproof.kernel.statements.completeness import Completeness
from sosproof.kernel.statements.finding import Finding
from sosproof.kernel.statements.inequality import Problem
from sosproof.kernel.statements.mass import Mass
from sosproof.kernel.statements.moment_ratio import MomentRatio

_MODULES: dict[type, ModuleType] = {
    AntiConcentration: slabs,
    Completeness: completeness,
    Problem: inequalities,
    MomentRatio: moments,
    Mass: moments,
}


def module_for(finding: Finding) -> ModuleType:
    return _MODULES[type(finding.statement)]
