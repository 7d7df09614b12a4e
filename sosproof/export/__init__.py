"""Checked certificates as Coq, Lean and LaTeX.

- `formulas`, `claims`: a statement as its author wrote it
- `dialects`, `prelude.v`, `prelude.lean`: the two proof assistants, and the lemmas that both prove first
- `derivation`, `refutations`: proof terms, which read alike in both
- `theorems`: the closing theorem for each kind of statement
- `latex`: the same for a paper
"""
