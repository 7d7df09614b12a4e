"""The paper's toolbox: laws, moment bounds, box polynomials, and lemmas built by its rules of proof."""
