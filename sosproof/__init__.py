"""Exact sum-of-squares certificates of anti-concentration and of polynomial inequalities."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from sosproof.api.audit import audit as audit
    from sosproof.api.certify import certify as certify
    from sosproof.api.cluster import cluster as cluster
    from sosproof.api.complete import certify_complete as certify_complete
    from sosproof.api.expand import expand as expand
    from sosproof.api.export import export as export
    from sosproof.api.hypercontractive import hypercontractive as hypercontractive
    from sosproof.api.hypercontractive import moment_bounds as moment_bounds
    from sosproof.api.mass import certify_mass as certify_mass
    from sosproof.api.prove import maximize as maximize
    from sosproof.api.prove import minimize as minimize
    from sosproof.api.prove import prove as prove
    from sosproof.api.prove import refute as refute
    from sosproof.api.prove import round_solution as round_solution
    from sosproof.api.regress import regress as regress
    from sosproof.api.show import show as show
    from sosproof.api.verify import verify as verify
    from sosproof.inputs.symbolic import unknown_polynomial as unknown_polynomial
    from sosproof.inputs.tables import TableOptions as TableOptions
    from sosproof.kernel.errors import InputError as InputError
    from sosproof.kernel.errors import InvalidCertificate as InvalidCertificate
    from sosproof.kernel.errors import LimitExceeded as LimitExceeded
    from sosproof.kernel.errors import SosproofError as SosproofError
    from sosproof.sos.fixing import fix_coordinates as fix_coordinates
    from sosproof.sos.fixing import fix_scalar as fix_scalar
    from sosproof.sos.pseudo import PseudoDistribution as PseudoDistribution
    from sosproof.theory.builder import Axioms as Axioms
    from sosproof.theory.builder import Proof as Proof
    from sosproof.theory.laws import law as law

# Each name loads on first use, so that verifying never imports a solver.
_HOMES = {
    "audit": "api.audit",
    "certify": "api.certify",
    "certify_complete": "api.complete",
    "expand": "api.expand",
    "export": "api.export",
    "verify": "api.verify",
    "prove": "api.prove",
    "refute": "api.prove",
    "minimize": "api.prove",
    "maximize": "api.prove",
    "round_solution": "api.prove",
    "show": "api.show",
    "unknown_polynomial": "inputs.symbolic",
    "PseudoDistribution": "sos.pseudo",
    "fix_scalar": "sos.fixing",
    "fix_coordinates": "sos.fixing",
    "hypercontractive": "api.hypercontractive",
    "moment_bounds": "api.hypercontractive",
    "law": "theory.laws",
    "certify_mass": "api.mass",
    "cluster": "api.cluster",
    "regress": "api.regress",
    "Axioms": "theory.builder",
    "Proof": "theory.builder",
    "TableOptions": "inputs.tables",
    "InputError": "kernel.errors",
    "InvalidCertificate": "kernel.errors",
    "LimitExceeded": "kernel.errors",
    "SosproofError": "kernel.errors",
}
__all__ = list(_HOMES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'sosproof' has no attribute {name!r}")
        return getattr(import_module(f"sosproof.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a subpackage such as `audit` must not hide the verb of the same name.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*__all__, "__version__"]


sys.modules[__name__].__class__ = _Package
