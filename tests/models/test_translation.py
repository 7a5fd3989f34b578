import numpy as np
import pytest

from uplift_core.models.boosting import BinnedTable, Target
from uplift_core.models.lightgbm_predict import translate


def features(rng, rows, levels):
    x = rng.normal(size=(rows, 5)).astype(np.float32)
    x[:, 1] = rng.integers(-2, 3, rows)
    x[:, 4] = rng.integers(levels, size=rows)
    x[rng.random(rows) < 0.2, 2] = np.nan
    x[rng.random(rows) < 0.1, 4] = np.nan
    return x


def boost(x, rng, categorical, **settings):
    signal = (
        x[:, 0] + x[:, 1] * np.isnan(x[:, 2]) + np.sin(np.nan_to_num(x[:, 4]) * 3) + x[:, 3] ** 2
    )
    y = (signal + rng.normal(size=len(x)) > 1).astype(float)
    table = BinnedTable(x, (np.arange(5) == 4) & categorical)
    return table.boost(Target(np.arange(len(x)), y), {"min_data_per_group": 5} | settings, 30)


@pytest.mark.parametrize("objective", ["binary", "regression"])
@pytest.mark.parametrize("categorical", [False, True])
def test_our_kernel_predicts_what_lightgbm_does(objective, categorical):
    rng = np.random.default_rng(0)
    booster = boost(features(rng, 4000, 12), rng, categorical, objective=objective)
    translation = translate(booster.model_to_string())
    new = features(rng, 4000, 400)
    new[rng.random(new.shape) < 0.1] = np.nan
    # Right on each threshold, and the next number above it.
    edges = translation.binning.edges[0][np.isfinite(translation.binning.edges[0])]
    new[: 2 * len(edges), 0] = np.append(edges, np.nextafter(edges, np.float32(9)))
    for raw in (False, True):
        expected = booster.predict(new, raw_score=raw)
        np.testing.assert_allclose(translation.predict(new, 1, raw), expected, atol=1e-14)


@pytest.mark.parametrize(
    ("levels", "settings"),
    [(12, {"objective": "poisson"}), (12, {"min_data_in_leaf": 4000}), (300, {"cat_smooth": 1})],
)
def test_what_it_cannot_express_is_left_to_lightgbm(levels, settings):
    rng = np.random.default_rng(0)
    booster = boost(features(rng, 4000, levels), rng, True, **{"objective": "binary"} | settings)
    assert translate(booster.model_to_string()) is None


@pytest.mark.parametrize("seed", range(12))
def test_boosters_of_any_shape_translate_exactly(seed):
    rng = np.random.default_rng(seed)
    settings = {
        "objective": rng.choice(["binary", "regression"]),
        "num_leaves": rng.choice([2, 5, 400]),
        "min_data_in_leaf": rng.choice([1, 30]),
        "min_data_per_group": 1,
        "extra_trees": seed % 3 == 0,
        "min_gain_to_split": rng.choice([0, 1]),
    }
    booster = boost(features(rng, 3000, rng.choice([2, 40, 200])), rng, seed % 2 == 0, **settings)
    new = features(rng, 5000, 260)
    new[rng.random(new.shape) < 0.1] = np.nan
    translated = translate(booster.model_to_string()).predict(new, 1, False)
    np.testing.assert_allclose(translated, booster.predict(new), atol=1e-13)
