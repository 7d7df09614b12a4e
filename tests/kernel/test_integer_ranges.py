"""The kernel's machine integers against Python's, where each type is about to overflow."""

import base64
import random
from collections import deque
from fractions import Fraction
from math import floor, isqrt

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from sosproof.kernel import boxes, power_sums
from sosproof.kernel.boxes import Box
from sosproof.kernel.cells import count_tree, live_points, read_tree
from sosproof.kernel.document import Node
from sosproof.kernel.limits import Budget
from sosproof.kernel.majorant import group_membership, squared_lengths
from sosproof.kernel.points import PointSet, magnitude, narrowed
from sosproof.kernel.polynomial import linear_form, ring

EDGES = [2**bits + step for bits in (7, 15, 31, 63) for step in (-1, 0)]


def near(edge, generator, n, d):
    """Rows with extreme entries of every sign, and some small ones."""
    choices = [edge, -edge, edge - 1, edge // 2, 0, 1]
    rows = [[edge] * d, [-edge] * d, *([generator.choice(choices) for _ in range(d)] for _ in range(n - 2))]
    return np.array(rows, dtype=object)


def live(points, widths, box):
    room = sum(q * (abs(c) + h) ** 2 for q, c, h in zip(widths, box.centre, box.half, strict=True))
    gaps = [abs(x @ box.centre) - abs(x) @ box.half for x in points]
    return [gap <= 0 or gap * gap <= room for gap in gaps]


@pytest.mark.parametrize("edge", EDGES)
def test_narrowing_keeps_values(edge):
    values = np.array([edge, -edge], dtype=object)
    assert abs(narrowed(values, edge)).tolist() == [edge, edge]
    assert magnitude(np.array([-edge, 1], dtype=object)) == edge


@pytest.mark.parametrize("bits", [7, 15, 31, 63])
@pytest.mark.parametrize("batch_bytes", [64, 2**20])
def test_trees(bits, batch_bytes, monkeypatch):
    """Sizes start below an edge, and halving carries them over it. Small batches drop settled points."""
    monkeypatch.setattr(boxes, "_BATCH_BYTES", batch_bytes)
    generator = random.Random(bits)
    for d, below in ((d, below) for d in (2, 3) for below in (0, 1, 2, 4)):
        edge = (2 ** (bits - below) - generator.randrange(2)) // d
        points = near(edge, generator, 9, d)
        widths = [(edge * generator.choice((0, 1, 2, 8)) // 4) ** 2 for _ in range(d)]
        root = Box.face(generator.randrange(d), d)
        queue, stored, leaves = deque([root]), "", []
        while queue:
            box = queue.popleft()
            halve = box.level < 2 or (box.level < 9 and len(stored) < 40 and generator.random() < 0.6)
            stored += str(int(halve))
            (queue.extend if halve else leaves.extend)(box.halves() if halve else [box])
        stored += "0" * (-len(stored) % 8)
        text = base64.b64encode(int(stored, 2).to_bytes(len(stored) // 8)).decode()
        tree = read_tree(Node(text, Budget()), root, points, edge)
        expected = [live(points, widths, box) for box in leaves]
        assert [live_points(points, widths, box).tolist() for box in leaves] == expected
        assert count_tree(points, widths, tree) == max(map(sum, expected))
        assert count_tree(points[:0], widths, tree) == 0


@pytest.mark.parametrize("edge", EDGES)
def test_a_point_on_the_edge_of_a_slab_is_live(edge):
    for width in (edge**2, edge, edge // 2):
        root = isqrt(width)
        points = np.array([[root], [-root], [root + 1]], dtype=object)
        assert live_points(points, [width], Box.face(0, 1)).tolist() == [True, True, False]


@pytest.mark.parametrize("edge", [*EDGES, 2**27 - 40, 2**200])
@pytest.mark.parametrize("power", [0, 1, 2, 5])
def test_power_sums(edge, power):
    points, weights = near(edge, random.Random(edge), 6, 3), [edge, -1]
    classes = np.array([0, 1, 0, 0, 1, 0])
    forms = [
        linear_form(x, ring(3).gens()) ** power * weights[k] for x, k in zip(points, classes, strict=True)
    ]
    assert power_sums.power_sum(narrowed(points, edge), classes, weights, power, Budget()) == sum(forms)


def test_power_sums_of_the_largest_residues():
    """-1 is the largest residue of every prime, so each block's dot product is as near 2^63 as it gets."""
    n = 1500
    found = power_sums.power_sum(np.full((n, 1), -1), np.zeros(n, dtype=int), [-1], 1, Budget())
    assert found == n * ring(1).gen(0)


@pytest.mark.parametrize("edge", [*EDGES, 181, 46_340, 3_037_000_499])
def test_lengths_and_groups(edge):
    points = near(edge, random.Random(edge), 6, 2)
    lengths = [int(x @ x) for x in points]
    found = squared_lengths(narrowed(points, edge))
    radii = [fmpq(4 * edge**2 - 1, 2), fmpq(2 * edge**2), fmpq(2**300)]
    assert found.tolist() == lengths
    assert group_membership(found, radii).tolist() == [int(x == 2 * edge**2) for x in lengths]


@pytest.mark.parametrize("edge", EDGES)
def test_rounding_and_slabs(edge):
    rows = near(edge, random.Random(edge), 8, 2)
    points = PointSet(narrowed(rows, edge), (1, 2), fmpq_mat([[edge**2, 0], [0, 0]]))
    image = points.rounded_image(fmpq_mat([[1, 1], [-1, fmpq(1, 3)]]), Budget())
    exact = [[x + Fraction(y, 2), -x + Fraction(y, 6)] for x, y in rows]
    assert image.tolist() == [[floor(x + Fraction(1, 2)) for x in row] for row in exact]
    assert points.in_slab([fmpq(1), fmpq(2)], Budget()).tolist() == [abs(x + y) <= edge for x, y in rows]
