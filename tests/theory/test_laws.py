"""Laws: their moments against integrals and their own samples, and the `sample` command."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

from sosproof import InputError, law

NAMES = ["gaussian", "sphere", "cube", "ball:1", "ball:1.5", "ball:2", "ball:7", "rademacher", "laplace"]


@pytest.mark.parametrize("name", [*NAMES, "exponential", "product:1,2,4,10"])
def test_a_sample_has_the_moments_of_its_law(name):
    plain = law(name, 3)
    for distribution in (plain, plain.affine([[1, 2, 0], [0, "-1/2", 1]], [1, 0])):
        rows = distribution.sample(40_000, seed=2)
        for exponents in [(1, 0), (2, 0), (1, 1), (0, 3), (2, 2), (4, 0)]:
            values = np.prod(rows[:, :2] ** exponents, axis=1)
            assert abs(values.mean() - float(distribution.moment(exponents))) <= values.std() / 40 + 1e-12
    assert np.cov(plain.sample(40_000, isotropic=True).T) == pytest.approx(np.eye(3), abs=0.07)


def test_an_irrational_moment_is_enclosed():
    def integral(a, b):
        return mpmath.quad(lambda x: x**a * (1 - x**1.5) ** (mpmath.mpf(b + 1) / 1.5) / (b + 1), [0, 1])

    moment = law("ball", 2, p="1.5").moment([4, 2])
    assert 0 < moment.upper - moment.lower < Fraction(1, 10**50)
    assert float(moment) == pytest.approx(float(integral(4, 2) / integral(0, 0)), rel=1e-10)


def test_lemma_9_6():
    assert law("ball:2", 7).independence(2) == Fraction(9, 11)
    assert law("cube", 7).independence(5) == 1
    for p, d, k in [(1, 40, 3), (1.5, 100, 4), (5, 30, 5)]:
        assert 1 - 2 * k * (k - 1) / (p * d) <= float(law("ball", d, p=p).independence(k)) < 1


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: law("ball:0.5", 3), "p must be at least 1, not 0.5"),
        (lambda: law("product:0,1,0,1/2", 3), "order 4, 1/2"),
        (lambda: law("product:2,1", 3), "no distribution"),
        (lambda: law("product:0,1,0,1,0,2", 3), "no distribution"),
        (lambda: law("product:1,1", 3), "variance 0"),
        (lambda: law("product:0,1", 3).moment([4]), "up to order 4"),
        (lambda: law("torus", 3), "no law 'torus'"),
        (lambda: law("cube", 0), "dimension"),
        (lambda: law("cube", 3, p=2), "p goes with"),
        (lambda: law("cube", 3).affine([[1, 2]]), "3 columns"),
        (lambda: law("cube", 3).independence(4), "from 1 to 3"),
        (lambda: law("cube", 3).sample(0), "size"),
        (lambda: law("cube", 10**6).sample(10**6), "limit"),
    ],
)
def test_bad_parameters_are_named(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_the_command_writes_the_seeded_sample(cli, tmp_path):
    expected, words = law("ball:1.5", 3).sample(5, seed=4), ["--dim", 3, "-n", 5, "--seed", 4]
    lines = cli("sample", "ball:1.5", *words).out.splitlines()
    assert lines[0] == "x1,x2,x3" and np.array_equal(np.loadtxt(lines[1:], delimiter=","), expected)
    assert cli("sample", "--law", "ball:1.5", *words, "--json").json["rows"] == expected.tolist()
    (tmp_path / "a.csv").write_text("a,b,c\n2,0,0\n0,1,1\n")
    affine = ["--matrix", tmp_path / "a.csv", "--offset", "1,0", "-o", tmp_path / "x.npy"]
    assert cli("sample", "ball:1.5", *words, *affine).code == 0
    assert np.load(tmp_path / "x.npy") == pytest.approx(expected @ [[2, 0], [0, 1], [0, 1]] + [1, 0])


def test_the_command_reports_independence(cli):
    assert cli("sample", "ball:2", "--dim", 7, "--independence", 2, "--json").json["lower"] == "9/11"
    assert cli("sample").code == 2
