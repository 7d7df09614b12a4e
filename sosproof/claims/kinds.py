"""The module of this package that speaks for each kind of statement.

Each has `describe(finding)` and `compare(finding, expectation)`, which give lines of text, and `OPTIONS`,
the names in `Expectation.asked()` that `compare` tests. Any other option is a mismatch.
"""

from importlib import import_module
from types import ModuleType

from sosproof.kernel.statements.finding import Finding

_MODULES = {
    "AntiConcentration": "slabs",
    "Completeness": "completeness",
    "Problem": "inequalities",
    "MomentRatio": "moments",
    "Mass": "moments",
}


def module_for(finding: Finding) -> ModuleType:
    return import_module(f"sosproof.claims.{_MODULES[type(finding.statement).__name__]}")
