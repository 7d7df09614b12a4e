"""What a checked certificate claims: in words, and against what a referee expects."""
