import numpy as np
import pytest

import sosproof

LINES = [[2, 0], [-1, 1]]


def two_lines():
    rng = np.random.default_rng(0)
    x, part = rng.normal(size=300), np.arange(300) % 3
    y = np.choose(part, [2 * x, 1 - x, 2 * rng.normal(size=300)]) + rng.uniform(-0.005, 0.005, 300)
    return {"x": x.round(3), "y": y.round(3)}


def certified(models, **options):
    return sosproof.certify_complete(
        two_lines(), target="y", models=models, tolerance=0.01, radius=0.5, **options
    )


def test_a_full_list_is_certified_and_random_models_respect_the_bound():
    result, table = certified(LINES, alpha=0.2), two_lines()
    assert result.status == "proved" and result.upper < 0.2
    assert sosproof.verify(result, data=table)
    models = np.random.default_rng(1).uniform(-3, 3, (5000, 2))
    far = models[np.linalg.norm(models[:, None] - LINES, axis=2).min(axis=1) >= 0.5]
    fitted = abs(far[:, :1] * table["x"] + far[:, 1:] - table["y"]) <= 0.01
    assert fitted.mean(axis=1).max() <= result.upper


def test_a_missing_model_is_returned_as_the_witness():
    result = certified(LINES[:1], alpha=0.2)
    assert result.status == sosproof.verify(result).status == "disproved"
    assert result.witness == pytest.approx({"x": -1, "intercept": 1}, abs=0.02)


def test_it_does_not_pass_for_a_bound_on_every_model():
    assert not sosproof.verify(certified(LINES, alpha=0.2), target="y", tolerance=0.01, epsilon=0.2)


def test_models_of_the_wrong_length_are_refused():
    with pytest.raises(sosproof.InputError, match="2 numbers"):
        certified([[2]])
