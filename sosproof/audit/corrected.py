"""The bound that every valid identity does obey, on multipliers in normal form. docs/audit.md proves it."""

from collections import defaultdict
from dataclasses import dataclass
from math import comb, prod

from flint import fmpq, fmpq_poly, fmpz_poly

from sosproof.audit.norms import squared_norm
from sosproof.kernel import polynomial
from sosproof.runtime.squares import Weighted


@dataclass(frozen=True)
class Corrected:
    """`squared` is the norm in normal form, or a bound on it if not `exact`. t and τ: degrees in v, w."""

    t: int
    tau: int
    squared: fmpq
    exact: bool
    bound: fmpq | None  # None if the dimension is too small or the slab has no width

    @property
    def verdict(self) -> str:
        if self.bound is None:
            return "not applicable"
        return "within" if self.squared <= self.bound else "exceeds" if self.exact else "not settled"


@dataclass(frozen=True)
class Setting:
    """The identity for `bound`, about n points of mean `variance`. `width` is Q's least entry."""

    n: int
    d: int
    bound: fmpq
    variance: fmpq
    width: fmpq
    longest: fmpq  # squared

    def _factor(self, chebyshev: fmpz_poly, t: int, length: fmpq) -> fmpq:
        in_squares = fmpq_poly((chebyshev * chebyshev).coeffs()[::2])
        return prod(range(self.d, self.d + 2 * t, 2)) * in_squares(max(fmpq(1), length / self.width))

    def free(self, raw: fmpq, t: int, tau: int, w_exponent: int) -> Corrected:
        """σ_0, from its `raw` norm. Each factor of ‖v‖² multiplies a norm by at most d."""
        ceiling = raw * (t // 2 + 1) * self.d ** (t - t % 2) * max(w_exponent, 1) ** tau / self.n
        if self.d <= tau or self.width <= 0:
            return Corrected(t, tau, ceiling, False, None)
        subsets = sum(4**k * comb(self.n, k) for k in range(tau + 1))
        bound = self._factor(fmpz_poly.chebyshev_t(t), t, self.longest) * self.bound * subsets
        return Corrected(t, tau, ceiling, False, bound / self.n)

    def times(self, squares: Weighted, own: int, length: fmpq) -> Corrected:
        """σ_i, whose w is variable `own` and whose point has this squared `length`."""
        d, v = self.d, polynomial.ring(self.d)
        terms = [(weight, list(q.terms())) for weight, q in squares]
        t = max((int(sum(m[:d])) for _, q in terms for m, _ in q), default=0)
        norm, total, tau = polynomial.squared_norm(v.gens()), fmpq(0), 0
        for weight, q in terms:
            parts: dict[tuple[int, ...], polynomial.Poly] = defaultdict(int)
            for m, c in q:
                others = tuple(j for j in range(d, len(m)) if m[j] and j != own)
                parts[others] += v.term(c, m[:d]) * norm ** ((t - sum(m[:d])) // 2)
                tau = max(tau, len(others))
            total += weight * sum(map(squared_norm, parts.values()))
        squared = total * self.variance / self.n
        if d < tau + 2 or self.width <= 0:
            return Corrected(t, tau, squared, True, None)
        subsets = sum(4**k * comb(self.n - 1, k) for k in range(tau + 1))
        bound = self._factor(fmpz_poly.chebyshev_u(t), t, self.longest if tau else length) * subsets
        return Corrected(
            t, tau, squared, True, bound * (self.bound - 1) * self.variance / self.width / self.n
        )
