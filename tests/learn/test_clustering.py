"""Clustering of planted mixtures, and the score behind it."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.special import eval_legendre

from sosproof import InputError, cluster
from sosproof.learn.position import unit_rows
from sosproof.learn.score import Score, sphere_of


def accuracy(found, true):
    counts = np.histogram2d(found, true, true.max() + 1)[0]
    return counts[linear_sum_assignment(-counts)].sum() / len(true)


def mixture(n, d, k, separation, seed=0):
    rng = np.random.default_rng(seed)
    x, labels = rng.uniform(-1, 1, (n, d)) @ np.linalg.qr(rng.normal(size=(d, d)))[0], np.arange(n) % k
    for j in range(1, k):
        if separation == "mean":
            x[labels == j, 0] += 5 * j
        else:
            x[labels == j] *= np.roll(
                [0.01] + [1] * (d - 1) if separation == "spectral" else [0.2, 1] * (d // 2), j
            )
    return x @ rng.normal(size=(d, d)) + 100, labels


def test_the_score_is_the_legendre_kernel_and_its_gram_matrix_agrees():
    units, directions = np.split(unit_rows(np.random.default_rng(0).normal(size=(60, 3))), [50])
    kernel = sum(
        (2 * k + 1) * eval_legendre(k, 0) * eval_legendre(k, directions @ units.T) for k in (2, 4, 6)
    )
    score, features = Score(units, 6), sphere_of(3, 3).features(directions)
    assert score(directions) == pytest.approx(kernel.mean(axis=1))
    assert np.sum(features * (score.gram() @ features), axis=0) == pytest.approx(kernel.mean(axis=1))


@pytest.mark.parametrize("method", ["auto", "relaxation"])
@pytest.mark.parametrize(
    ("k", "separation"), [(2, "spectral"), (4, "spectral"), (3, "mean"), (3, "frobenius")]
)
def test_each_kind_of_separation(k, separation, method):
    x, labels = mixture(1200, 8, k, separation)
    result = cluster(x, k, method=method, time_limit=600)
    assert accuracy(result.labels, labels) > 0.92 and len(result.splits) == k - 1
    assert result.status == "ok" and "not a proof" in result.report


@pytest.mark.parametrize(
    ("method", "n", "d", "most"), [("relaxation", 2000, 10, 0.01), ("program", 40, 3, 0.05)]
)
def test_the_direction_of_theorem_6_1_without_polish(method, n, d, most):
    x, labels = mixture(n, d, 2, "spectral")
    (split,) = cluster(x, 2, method=method, polish=False, time_limit=600).splits
    assert split.source == method
    assert np.var(x[labels == 1] @ split.direction) < most * np.var(x[labels == 0] @ split.direction)


def test_one_column_one_cluster_and_no_time():
    values = np.concatenate([np.linspace(0, 1, 30), np.linspace(9, 10, 20)])
    assert accuracy(cluster(values, 2).labels, (values > 5).astype(int)) == 1
    assert not cluster(values, 1).labels.any()
    hurried = cluster(mixture(100, 3, 3, "mean")[0], 3, method="relaxation", time_limit=1e-9)
    assert set(hurried.labels) == {0, 1, 2} and "cut the search short" in hurried.report


def test_the_command(cli, tmp_path):
    x, labels = mixture(300, 3, 2, "spectral")
    np.savetxt(table := tmp_path / "t.csv", x, delimiter=",")
    found = cli("cluster", table, "-k", 2, "--json", "-o", tmp_path / "o.csv", "--plot", tmp_path / "p.svg")
    assert found.code == 0 and accuracy(found.json["labels"], labels) > 0.95
    written = np.loadtxt(tmp_path / "o.csv", delimiter=",", skiprows=1)
    assert written[:, -1].tolist() == found.json["labels"] and "<svg" in (tmp_path / "p.svg").read_text()
    assert cli("cluster", table, "-k", 2, "--json").json["labels"] == found.json["labels"]
    assert cli("cluster", table, "-k", 2, "-o", table).code == 2


@pytest.mark.parametrize(
    ("rows", "k", "words"),
    [
        ([[1, 2], [3, 5], [4, 1]], 4, "k is 4, above"),
        ([[1, 2], [3, 5]] * 20, 3, "k is 3, above"),
        ([[1, 2], [3, 5], [4, 1]], 2, "too few points"),
        ([[1, 2]], 1, "too few points"),
        ([[1, 2], [3, 5], [4, 1]], 0, "at least 1"),
        ([[k, 7] for k in range(20)], 2, "'x2' is constant"),
    ],
)
def test_bad_input_is_named(rows, k, words):
    with pytest.raises(InputError, match=words):
        cluster(rows, k)
