"""The trusted part: it reads a certificate's bytes and checks them in exact arithmetic.

`docs/format.md` specifies what is checked and why each rule is sound. Read in this order:

- `errors`, `limits`, `document`: how a file is refused, and how its JSON is read
- `polynomial`, `squares`: facts and sums of squares
- `refutation`: the rules that show that a polynomial system has no solution
- `points`, `counting`, `majorant`, `power_sums`, `cells`, `boxes`: the rules that count points in slabs
- `statements/`: what each kind of statement claims, and which proofs it needs
- `certificate`: `check`, the one way to obtain a `Verified`
"""
