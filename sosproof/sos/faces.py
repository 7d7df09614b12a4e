"""Facial reduction: recognising the rational face on which a singular numerical solution lies.

Every exact solution has the kernel of a solution of greatest rank. Integer vectors in that kernel are found
by lattice reduction. If it is irrational, rational solutions also kill its conjugates, and what is left
is spanned by the integer vectors in the range.
"""

from collections.abc import Iterator
from math import lgamma, log, pi

import numpy as np
from flint import fmpz_mat

from sosproof.sos.conic import Floats
from sosproof.sos.layout import Piece

Vectors = list[list[int]]

_CHANCE = log(1e-3)  # how likely a lattice vector may be to lie that close by accident


def _log_ball(dimension: int, radius: float) -> float:
    return dimension * (log(pi) / 2 + log(radius)) - lgamma(dimension / 2 + 1)


def integer_relations(normals: Floats, accuracy: float) -> Vectors:
    """Independent short integer vectors that the orthonormal columns of `normals` send to almost 0."""
    side, count = normals.shape
    weighted = np.rint(normals * (16 / accuracy)).astype(np.int64)
    lattice = np.hstack([16 * np.eye(side, dtype=np.int64), weighted])
    vectors = np.array(fmpz_mat(lattice.tolist()).lll().tolist(), dtype=float)[:, :side] / 16
    found = []
    for vector in vectors:
        length, miss = float(np.linalg.norm(vector)), float(np.linalg.norm(vector @ normals))
        by_chance = _log_ball(side - count, length) + _log_ball(count, max(miss, 1e-16 * length))
        if miss <= 10 * accuracy * length and by_chance < _CHANCE:
            found.append([int(entry) for entry in vector])
    return found


def orthogonal_lattice(vectors: Vectors, side: int) -> Vectors:
    """A reduced basis of the integer vectors that are orthogonal to all of `vectors`."""
    used = [j for j in range(side) if any(vector[j] for vector in vectors)]
    found = [[int(j == k) for j in range(side)] for k in range(side) if k not in used]
    if used:
        weight = 2 ** (20 + len(vectors) * max(abs(e) for vector in vectors for e in vector).bit_length())
        lattice = [[int(j == k) for j in range(side)] + [weight * v[k] for v in vectors] for k in used]
        found += [
            list(map(int, row[:side])) for row in fmpz_mat(lattice).lll().tolist() if not any(row[side:])
        ]
    return found


def _orthonormal(columns: Floats) -> Floats:
    return np.linalg.qr(columns)[0]


def _longest(vectors: Vectors) -> int:
    return max((abs(entry) for vector in vectors for entry in vector), default=0)


def rational_kernel(piece: Piece, spanning: Floats, accuracy: float) -> Piece:
    """The piece without the rational vectors that are orthogonal to the numerical range `spanning`."""
    side, rank = spanning.shape
    if rank in (0, side):
        return piece if rank else piece.keeping([])
    used = np.flatnonzero(np.linalg.norm(spanning, axis=1) > accuracy)
    piece = piece.keeping(used.tolist())
    if piece.side <= rank:
        return piece
    normals = _orthonormal(spanning[used] * piece.scales[:, None])
    best: Vectors = []
    for level in (1e-12, 1e-9, 1e-6, 1e-4, 1e-3, 1e-2):
        if level <= 100 * accuracy and (len(best) < piece.side - rank or _longest(best) > 1_000):
            found = integer_relations(normals, level)
            best = max(best, found, key=lambda vectors: (len(vectors), -_longest(vectors)))
    return piece.on_span(orthogonal_lattice(best, piece.side)) if best else piece


def rational_range(piece: Piece, kernel: Floats, accuracy: float) -> Piece:
    """The piece on the rational vectors that are orthogonal to the numerical `kernel`."""
    if kernel.shape[1] in (0, piece.side):
        return piece.keeping([]) if kernel.size else piece
    return piece.on_span(integer_relations(_orthonormal(kernel / piece.scales[:, None]), accuracy))


def thresholds(spectra: list[Floats], noise: float) -> Iterator[tuple[float, float]]:
    """Likely borders between zero and nonzero eigenvalues, each with the ratio across it, best first."""
    values = np.sort(np.maximum(np.concatenate([[noise], *spectra]), noise))
    ratios = values[:-1] / values[1:]
    for k in np.argsort(ratios)[:3]:
        if ratios[k] < 0.05 and values[k] < 1e-2 * values[-1]:
            yield float(np.sqrt(values[k] * values[k + 1])), float(ratios[k])


def smaller_faces(pieces: list[Piece], grams: list[Floats], noise: float) -> Iterator[list[Piece]]:
    """Guesses at the face of `grams`, whose zero eigenvalues are about `noise` or a root of it."""
    decompositions = [np.linalg.eigh(gram) for gram in grams]
    seen = [[piece.side for piece in pieces]]
    for border, ratio in thresholds([values for values, _ in decompositions], noise):
        accuracy = min(max(ratio**0.5, 1e-7), 1e-2)
        for by_range in (False, True):
            face = [
                rational_range(piece, vectors[:, values < border], max(10 * ratio, 1e-13))
                if by_range
                else rational_kernel(piece, vectors[:, values >= border], accuracy)
                for piece, (values, vectors) in zip(pieces, decompositions, strict=True)
            ]
            sides = [piece.side for piece in face]
            if sides not in seen and any(sides):
                seen.append(sides)
                yield face
