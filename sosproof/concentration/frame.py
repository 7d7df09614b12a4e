"""The rebase step: from any point set to small integer points with a diagonal Q."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from flint import fmpq, fmpq_mat

from sosproof.concentration.whitening import Floats, Whitened, as_exact, as_floats, log2, unlimited
from sosproof.kernel.counting import rebased_points
from sosproof.kernel.points import PointSet
from sosproof.runtime.encoding import Json, integers_json, matrix_json
from sosproof.sos.steps import identity

_THINNEST = 2.0**-20  # in standard deviations: a thinner slab is resolved no better than one this wide


@dataclass(frozen=True)
class Frame:
    """`points` are the rebased ones. `to_whitened` takes their directions to whitened coordinates."""

    points: PointSet
    widths: list[int]
    matrix: fmpq_mat
    slack: fmpq
    to_whitened: Floats
    scale: fmpq  # the standard deviation of the rebased points

    @property
    def whitening(self) -> Floats:
        return as_floats(self.matrix / self.scale)

    def rebase(self, proof: Json) -> Json:
        """The counting rule for the original points, from one for the rebased points."""
        coordinates = {"basis": [f"x{j}" for j in range(len(self.widths))], "weights": [], "rows": []}
        return {
            "rule": "rebase",
            "matrix": matrix_json(self.matrix),
            "slack": str(self.slack),
            "widths": integers_json(self.widths),
            "margin": identity([0], [([], coordinates)], remainder=[0]),
            "proof": proof,
        }


def choose_frame(
    white: Whitened, resolution: int, rotation: Floats | None = None, ball: bool = False
) -> Frame:
    """A frame in which rounding widens the slab by about one part in `resolution`.

    With `ball`, every width is the greatest one.
    """
    d = white.points.dimension
    rounding, width = sqrt(d) / 2, max(sqrt(white.widths.max()), _THINNEST)
    scale = fmpq(max(1, round(resolution * rounding / min(width, 1))))
    slack = 1 / fmpq(max(1, round(int(scale.p) * width / rounding)))
    ideal = (white.matrix if rotation is None else as_exact(rotation) * white.matrix) * scale
    units = [
        fmpq(2) ** (log2(scale / (4 * d * resolution)) - log2(white.moment[j, j]) // 2) for j in range(d)
    ]
    matrix = fmpq_mat(
        [
            [(a / unit + fmpq(1, 2)).floor() * unit for a, unit in zip(row, units, strict=True)]
            for row in ideal.tolist()
        ]
    )
    # Q is nearly diagonal here, so widths that dominate each row leave a margin that needs no stored square.
    q = matrix * white.points.q * matrix.transpose()
    room = (1 + 1 / slack) * fmpq(d, 4)
    widths = [int(((1 + slack) * sum(map(abs, row)) + room).ceil()) for row in q.tolist()]
    widths = [max(widths)] * d if ball else widths
    to_whitened = as_floats(white.matrix * white.moment * matrix.transpose() / scale)
    return Frame(
        rebased_points(white.points, matrix, widths, unlimited()), widths, matrix, slack, to_whitened, scale
    )


def sparsest_rotation(white: Whitened, rng: np.random.Generator) -> Floats:
    """A rotation that keeps Q diagonal and makes Σ|coordinates| small: a box blurs each point by that sum."""
    d, widths = white.points.dimension, white.widths
    free = abs(widths[:, None] - widths) <= 1e-9 * widths.max()
    rows = white.rows[rng.permutation(len(white.rows))[:1500]]
    rows = rows / np.sqrt(np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)  # long points are seldom live
    eye, steps = np.eye(d), np.geomspace(0.3, 0.01, 10 * d)

    def turned(rotations: Floats, skew: Floats) -> Floats:
        skew = (skew - skew.transpose(0, 2, 1)) * free / 2
        return np.asarray(np.linalg.solve(eye + skew, eye - skew) @ rotations)

    rotations = turned(eye, rng.normal(size=(4, d, d)))
    for step in steps:
        images = rotations @ rows.T
        slopes = np.sign(images) @ images.transpose(0, 2, 1)
        slopes = (slopes - slopes.transpose(0, 2, 1)) * free
        sizes = np.linalg.norm(slopes, axis=(1, 2), keepdims=True) + 1e-9
        rotations = turned(rotations, slopes * (step * sqrt(d) / 2 / sizes))
    return np.asarray(rotations[abs(rotations @ rows.T).sum(axis=(1, 2)).argmin()])
