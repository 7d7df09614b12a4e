"""Groups of rebased points of similar length, and their moment forms in floating point."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq
from scipy import sparse

from sosproof.concentration.whitening import Floats
from sosproof.kernel.majorant import group_membership, squared_lengths
from sosproof.kernel.points import Integers
from sosproof.sos.dense import DenseBlock
from sosproof.sos.monomials import monomials, multinomial, packed

_ENTRIES = 2**21  # monomials × points held at once


@dataclass(frozen=True)
class Groups:
    """Squared radii, increasing. Points no longer than the slab is wide are in none, and count in full."""

    radii: list[int]
    membership: Integers

    @property
    def shares(self) -> Floats:
        return np.bincount(self.membership + 1, minlength=len(self.radii) + 1)[1:] / len(self.membership)


def choose_groups(points: Integers, width: int, most: int) -> Groups:
    lengths = squared_lengths(points)
    longer = np.sort(lengths[lengths > width])
    radii = []
    if len(longer):
        # A group's loss grows with its size times its spread of lengths, so each gets an equal root of that.
        samples = longer[np.linspace(0, len(longer) - 1, min(len(longer), 20 * most)).astype(int)]
        effort = np.cumsum(np.sqrt(np.diff(np.log(samples.astype(float)), prepend=np.log(float(samples[0])))))
        ends = np.searchsorted(effort, np.linspace(0, effort[-1], most + 1)[1:], side="right") - 1
        radii = sorted({int(samples[end]) for end in ends} | {int(longer[-1])})
    return Groups(radii, group_membership(lengths, [fmpq(radius) for radius in (width, *radii)]) - 1)


def sphere_block(dimension: int, degree: int) -> DenseBlock:
    """The monomials of one degree, scaled so that their squares sum to nearly ‖v‖^(2·degree)."""
    basis = monomials(dimension, [degree])
    return DenseBlock(basis, [fmpq(round(8 * multinomial(m) ** 0.5), 8) for m in basis])


def power_scales(block: DenseBlock) -> Floats:
    """⟨x,v⟩^t = Σ_β power_scales[β] · x^β · b_β(v)."""
    return np.array(
        [multinomial(m) / float(scale) for m, scale in zip(block.basis, block.scales, strict=True)]
    )


def _times_squared_norm(lower: DenseBlock, upper: DenseBlock) -> sparse.csr_matrix:
    places = {packed(monomial): k for k, monomial in enumerate(upper.products)}
    squares = [2 * packed(variable) for variable in monomials(len(lower.basis[0]), [1])]
    rows = [places[key + square] for key in map(packed, lower.products) for square in squares]
    columns = np.arange(len(rows)) // len(squares)
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape=(len(places), len(lower.norms)))


def moment_forms(points: Integers, groups: Groups, half: int) -> tuple[DenseBlock, Floats]:
    """The block of degree `half`, and forms[g, k] = Σ (⟨x,v⟩/r_g)^(2k)·‖v‖^(2·half−2k) / n over group g."""
    n, d = points.shape
    members = [points[groups.membership == g] / radius**0.5 for g, radius in enumerate(groups.radii)]
    block, forms = sphere_block(d, 0), groups.shares[:, None, None]
    for k in range(1, half + 1):
        lower, block = block, sphere_block(d, k)
        lifted = _times_squared_norm(lower, block) @ forms.reshape(len(members) * k, -1).T
        factors = np.array([np.repeat(np.arange(d), monomial) for monomial in block.basis]).T
        scales, step = power_scales(block)[:, None], _ENTRIES // len(block.basis) + 1
        top = np.zeros((len(members), 1, len(block.norms)))
        for g, rows in enumerate(members):
            for start in range(0, len(rows), step):
                columns = np.ascontiguousarray(rows[start : start + step].T, dtype=float)
                table = scales * columns[factors[0]]
                for variables in factors[1:]:
                    table *= columns[variables]
                top[g, 0] += block.coefficients(table @ table.T) / n
        forms = np.concatenate([lifted.T.reshape(len(members), k, -1), top], axis=1)
    return block, forms
