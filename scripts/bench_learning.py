"""Clustering, list-decodable regression and completeness on planted problems, beside their rivals.

Each rival gets the CPU time that sosproof's default took on that problem. Times are medians.
"""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from statistics import median

import numpy as np
import planted
from benchmark_tools import print_table, timed
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import RANSACRegressor
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import sosproof
from sosproof.learn.clustering import cluster_rows
from sosproof.learn.mixtures import fitted, memberships_of
from sosproof.learn.regression import list_decode
from sosproof.learn.search import Settings

MIXTURES = [
    (3, 500, 2, "thin", 1e-2),
    (10, 1000, 2, "thin", 1e-2, "ball:1.5"),
    (20, 2000, 2, "thin", 1e-4),
    (20, 500, 2, "thin", 1e-4),
    (10, 2000, 2, "axis", 1e-4),
    (10, 2000, 4, "thin", 1e-3),
    (20, 2000, 4, "thin", 1e-3),
    (10, 1500, 3, "means", 1),
    (10, 1500, 3, "frobenius", 0.1),
]
# Each with whether the default and the relaxation alone have a target on it.
REGRESSIONS = [
    ((3, 1000, 0.1, "noise"), True, True),
    ((10, 5000, 0.1, "noise"), True, True),
    ((10, 5000, 0.2, "lever"), True, True),
    ((10, 5000, 0.3, "match4"), True, True),
    ((10, 5000, 0.3, "match9"), True, False),
    ((20, 5000, 0.2, "noise"), True, True),
    ((20, 5000, 0.2, "planes"), True, True),
    ((20, 1000, 0.3, "noise", "ball:1.5"), True, True),
    ((20, 5000, 0.4, "match4"), False, False),
    ((20, 5000, 0.1, "noise"), False, False),
]
COMPLETENESS = [(3, 0.05), (4, 0.1), (5, 0.25)]
TOLERANCE = 0.03  # 3σ
UNTARGETED_SECONDS = 1.5


def cpu_timed(call):
    started = time.process_time()
    return call(), time.process_time() - started


def within(seconds):
    """0, 1, ... until this much CPU time is used."""
    started = time.process_time()
    for turn in count():
        yield turn
        if time.process_time() - started > seconds:
            return


def accuracy(found, true):
    counts = np.zeros((found.max() + 1, true.max() + 1))
    np.add.at(counts, (found, true), 1)
    return counts[linear_sum_assignment(-counts)].sum() / len(true)


def gaussian_fit(x, labels, steps=1):
    return fitted(x, memberships_of(labels, labels.max() + 1), 1e-9 * np.eye(x.shape[1]), steps)


def clustering_trial(row, seed):
    """For each method, whether it came within 0.03 of a classifier given the true labels, and its time."""
    x, true = planted.mixture(*row[:5], seed, *row[5:])
    k, wanted = row[2], accuracy(gaussian_fit(x, true).labels, true) - 0.03
    ours, seconds = cpu_timed(lambda: sosproof.cluster(x, k, seed=seed).labels)

    def likeliest(attempt):
        return max(map(attempt, within(seconds)), key=lambda labels: gaussian_fit(x, labels).value)

    def from_random_labels(turn):
        return gaussian_fit(x, np.random.default_rng([seed, turn]).integers(k, size=len(x)), 500).labels

    def by_source(method, turn):
        return cluster_rows(x, k, Settings(method), 1000 * seed + turn).labels

    rivals = [
        lambda: GaussianMixture(k, n_init=10, random_state=seed).fit_predict(x),
        *(
            partial(likeliest, a)
            for a in (from_random_labels, partial(by_source, "ransac"), partial(by_source, "ascent"))
        ),
    ]
    return [(accuracy(labels, true) >= wanted, t) for labels, t in [(ours, seconds), *map(cpu_timed, rivals)]]


def variance_ratio(seed):
    x, true = planted.mixture(20, 5000, 2, "thin", 1e-4, seed)
    direction = sosproof.cluster(x, 2, method="relaxation", polish=False, seed=seed).splits[0].direction
    return np.var(x[true == 0] @ direction) / np.var(x[true == 1] @ direction)


def regression_trial(case, seed):
    """For each method, whether every planted model is within 0.05 of a listed one, and its time."""
    row, *targeted = case
    x, y, models = planted.regression(*row[:4], seed, *row[4:])
    limits = [30 if flag else UNTARGETED_SECONDS for flag in targeted]

    def solved(found):
        return all(any(np.linalg.norm(slopes - model) < 0.05 for slopes in found) for model in models)

    def by_verb(limit, **options):
        result = sosproof.regress(x, y, row[2], time_limit=limit, seed=seed, **options)
        return solved([model.coefficients for model in result.models])

    def by_source(method):
        settings = Settings(method, deadline=time.monotonic() + default[1])
        found = list_decode(x, y, row[2], TOLERANCE, True, settings, seed)
        return solved([model.coefficients for model in found.models])

    def by_scikit_learn():
        found = []
        for turn in within(default[1]):
            rival = RANSACRegressor(residual_threshold=TOLERANCE, random_state=1000 * seed + turn)
            if solved(found := [*found, rival.fit(x, y).estimator_.coef_]):
                return True
        return False

    default = cpu_timed(partial(by_verb, limits[0], tolerance=TOLERANCE))
    others = [
        partial(by_verb, limits[0]),
        partial(by_verb, limits[1], tolerance=TOLERANCE, method="relaxation"),
        by_scikit_learn,
        partial(by_source, "ransac"),
        partial(by_source, "ascent"),
    ]
    return [default, *map(cpu_timed, others)]


def summary(trials):
    """For each method, its successes and its median time."""
    return [(sum(ok for ok, _ in runs), median(t for _, t in runs)) for runs in zip(*trials, strict=True)]


def cells(scores):
    return [f"{wins} ({seconds:.2f} s)" for wins, seconds in scores]


def name(row):
    return ", ".join(map(str, row))


def regression_row(case, scores, enough):
    row, by_default, by_relaxation = case
    allowed = max(2, 3 * min((seconds for wins, seconds in scores[3:] if wins >= enough), default=0))
    target = f"default ≥ {enough:g} in {allowed:.1f} s" if by_default else "none"
    return [name(row), *cells(scores), target + f"; relaxation ≥ {enough:g}" * by_relaxation]


def completeness_row(d, alpha, seeds):
    results = []
    for seed in seeds:
        x, y, _ = planted.regression(d, 2000, alpha, "noise", seed, sigma=0.003)
        options = {"tolerance": "0.009", "radius": "0.5", "intercept": False, "time_limit": 60}
        results.append(timed(partial(sosproof.regress, x, y, alpha, certify=True, seed=seed, **options)))
    proved = sum(result.status == "proved" and len(result.models) == 1 for result, _ in results)
    bound = max(float(result.upper or 1) for result, _ in results)
    slowest = max(seconds for _, seconds in results)
    return [
        f"d = {d}, α = {alpha}",
        f"{proved} of {len(seeds)} certified, B/n ≤ {bound}",
        f"{slowest:.1f} s",
        "certified in 60 s",
    ]


def left_out_row(seeds):
    results = []
    for seed in seeds:
        x, y, (missing, *listed) = planted.regression(3, 2000, 1 / 4, "planes", seed, sigma=0.003)
        options = {"tolerance": "0.009", "radius": "0.1", "intercept": False, "time_limit": 60}
        result, seconds = timed(
            partial(sosproof.regress, x, y, 0.2, certify=True, models=listed, seed=seed, **options)
        )
        witness = np.array([*(result.completeness.witness or {}).values()], float)
        results.append(
            (
                result.status,
                result.status == "disproved" and np.linalg.norm(witness - missing) < 0.05,
                seconds,
            )
        )
    statuses, named, times = zip(*results, strict=True)
    outcome = (
        f"{statuses.count('proved')} certified; the witness is that model in {sum(named)} of {len(seeds)}"
    )
    return [
        "one of four planes left out",
        outcome,
        f"{max(times):.1f} s",
        "never certified; the witness is that model",
    ]


def quiet_worker():
    threadpool_limits(1)
    warnings.simplefilter("ignore")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["clustering", "regression", "completeness"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--completeness-seeds", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    seeds, enough = range(arguments.first_seed, arguments.first_seed + arguments.seeds), 0.9 * arguments.seeds
    sources = ["RANSAC with our polish", "ascent with our polish"]
    print(f"Successes in {len(seeds)} seeds, with median CPU time.")
    with ProcessPoolExecutor(arguments.jobs, initializer=quiet_worker) as pool:
        if "clustering" in arguments.parts:
            header = [
                "d, n, k, separation, variance",
                "sosproof",
                "GaussianMixture, n_init = 10",
                "EM from random labels",
            ]
            rows = (
                [name(row), *cells(summary(pool.map(partial(clustering_trial, row), seeds))), f"≥ {enough:g}"]
                for row in MIXTURES
            )
            print_table([*header, *sources, "target"], rows)
            ratio = median(pool.map(variance_ratio, seeds))
            print_table(
                ["no polish", "median variance ratio", "target"],
                [["d = 20, n = 5000, true ratio 1e-4", f"{ratio:.4f}", "≤ 0.01"]],
            )
        if "regression" in arguments.parts:
            header = [
                "d, n, α, outliers",
                "default",
                "tolerance estimated",
                "relaxation alone",
                "RANSACRegressor",
            ]
            rows = (
                regression_row(case, summary(pool.map(partial(regression_trial, case), seeds)), enough)
                for case in REGRESSIONS
            )
            print_table([*header, *sources, "target"], rows)
            print(f"\nA run with no target stops after {UNTARGETED_SECONDS} s.")
    if "completeness" in arguments.parts:
        few = range(arguments.first_seed, arguments.first_seed + arguments.completeness_seeds)
        makers = [
            *(partial(completeness_row, *case, few) for case in COMPLETENESS),
            partial(left_out_row, few),
        ]
        print_table(
            ["completeness, n = 2000, τ = 0.009", "result", "slowest", "target"], (make() for make in makers)
        )


if __name__ == "__main__":
    main()
