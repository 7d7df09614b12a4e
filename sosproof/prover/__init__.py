"""The search for proofs and counterexamples of polynomial statements. Nothing in it is trusted."""
