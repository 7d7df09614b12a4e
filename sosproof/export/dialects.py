"""What differs between Coq and Lean. Their preludes prove the same lemmas, so proof terms read alike."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

# Keywords of Coq, and names that a statement uses. Lean takes any name between guillemets.
_RESERVED = re.compile(
    "as|at|by|cofix|else|end|exists2?|fix|for|forall|fun|if|IF|in|let|match|mod|return|then|using|where|with"
    "|Axiom|CoFixpoint|Definition|Fixpoint|Hypothesis|Parameter|S?Prop|Set|Theorem|Type|Variable|False|F|R"
)


@dataclass(frozen=True)
class Dialect:
    """The fields with braces are format strings."""

    prelude_file: str
    field: str
    zero: str
    numeral: str  # proves that a written integer is positive
    symbols: dict[str, str]
    comment: str
    declaration: str
    cited: str
    closing: str  # what comes just before the claim
    roots: str  # the assumption that positive numbers have roots
    local: str
    by_ring: str
    by_field: str
    unusual_name: str

    def prelude(self) -> str:
        return files("sosproof.export").joinpath(self.prelude_file).read_text("utf-8")

    def proposition(self, text: str, relation: str) -> str:
        if relation in (">=", ">"):
            return f"{self.zero} {self.symbols[relation.replace('>', '<')]} {text}"
        return f"{text} {self.symbols[relation]} {self.zero}"

    def binder(self, names: Sequence[str]) -> str:
        return f" ({' '.join(names)} : {self.field})" if names else ""

    def remark(self, text: str) -> str:
        """A comment. Only plain characters are kept, so that no text can end it."""
        plain = re.sub(r"[^A-Za-z0-9 ,.:;=_+]", lambda match: f"\\u{ord(match[0]):04x}", text)
        return self.comment.format(textwrap.fill(plain, 104, subsequent_indent="   "))

    def names(self, wanted: Sequence[str]) -> list[str]:
        """Users' names where they are safe. The others get a prime, which no safe name has."""
        names = []
        for k, name in enumerate(wanted):
            if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,60}", name) or _RESERVED.fullmatch(name):
                names.append(f"x{k + 1}'")
            else:
                names.append(
                    name if re.fullmatch("[A-Za-z][0-9_]*", name) else self.unusual_name.format(name)
                )
        return names


_COMMON = {"<": "<", ">": ">", "=": "="}

COQ = Dialect(
    prelude_file="prelude.v",
    field="R",
    zero="0",
    numeral="numeral",
    symbols=_COMMON
    | {"<=": "<=", ">=": ">=", "!=": "<>", "all": "forall", "to": "->", "and": "/\\", "not": "~"},
    comment="(* {} *)",
    declaration="Theorem {} :\n    {}.\nProof.\n  {}.\nQed.",
    cited="{}",
    closing="",
    roots="",
    local="let {name} : {statement} := {proof} in",
    by_ring="ring",
    by_field="field",
    unusual_name="{}",
)

LEAN = Dialect(
    prelude_file="prelude.lean",
    field="F",
    zero="(0 : F)",
    numeral="(numeral rfl)",
    symbols=_COMMON | {"<=": "≤", ">=": "≥", "!=": "≠", "all": "∀", "to": "→", "and": "∧", "not": "¬"},
    comment="/- {} -/",
    declaration="theorem {} :\n    {} := by\n  {}",
    cited="{} F",
    closing="end Steps\n\n",
    roots=" [HasRoots F]",
    local="have {name} : {statement} := {proof};",
    by_ring="expand",
    by_field="first | expand | grind",
    unusual_name="«{}»",
)

DIALECTS = {"coq": COQ, "lean": LEAN}
