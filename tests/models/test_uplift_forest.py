import numpy as np
import pytest

from uplift_core import InputError, UpliftForest


def crossover(rows=6000, seed=0, treated_share=0.5):
    rng = np.random.default_rng(seed)
    X, arm = rng.normal(size=(rows, 4)), (rng.random(rows) < treated_share).astype(int)
    uplift = 0.4 * np.sign(X[:, 2])
    return X, (rng.random(rows) < 0.5 + (arm - 0.5) * uplift).astype(float), arm, uplift


def test_the_same_seed_gives_the_same_forest_at_any_thread_count():
    X, y, arm, _ = crossover()
    one, three, other = (
        UpliftForest(n_estimators=12, n_jobs=threads, random_state=seed).fit(X, y, arm)
        for threads, seed in ((1, 7), (3, 7), (1, 8))
    )
    np.testing.assert_array_equal(one.trees_.links, three.trees_.links)
    np.testing.assert_array_equal(one.predict_outcomes(X), three.predict_outcomes(X))
    assert not np.array_equal(one.predict(X), other.predict(X))


@pytest.mark.parametrize("criterion", ["euclidean", "kl", "chi_squared", "cts"])
@pytest.mark.parametrize("plain", [True, False])
def test_every_criterion_finds_an_effect_that_the_pooled_outcome_hides(criterion, plain):
    X, y, arm, uplift = crossover()
    forest = UpliftForest(criterion=criterion, honest=not plain, centre=not plain, random_state=0)
    assert np.abs(forest.fit(X, y, arm).predict(X)[1] - uplift).mean() < 0.07


def test_blanks_go_to_the_side_that_they_resemble():
    X, y, arm, _ = crossover()
    X[(X[:, 2] > 1), 2] = np.nan
    predicted = UpliftForest(random_state=0).fit(X, y, arm).predict(X)[1]
    assert predicted[np.isnan(X[:, 2])].mean() == pytest.approx(0.4, abs=0.05)


def test_a_base_rate_is_not_mistaken_for_uplift_when_arms_are_unequal():
    rng = np.random.default_rng(0)
    X, arm = rng.normal(size=(20000, 3)), (rng.random(20000) < 0.85).astype(int)
    y = rng.random(20000) < np.where(X[:, 0] > 0, 0.3, 0.0)
    forest = UpliftForest(centre=False, shrinkage=10, random_state=0).fit(X, y, arm)
    assert abs(forest.predict(X)[1][X[:, 0] < -0.2].mean()) < 0.002


def test_it_predicts_each_arms_numeric_outcome():
    X, _, arm, _ = crossover()
    truth = np.column_stack([5 * (X[:, 0] > 0), 5 * (X[:, 0] > 0) + 2 * (X[:, 1] > 0)]) + 1e6
    y = truth[np.arange(len(X)), arm] + np.random.default_rng(1).normal(size=len(X))
    predicted = UpliftForest(random_state=0).fit(X, y, arm).predict_outcomes(X)
    assert np.abs(predicted - truth).mean(axis=None) < 0.2


def test_weights_decide_which_rows_count():
    X, y, arm, uplift = crossover()
    both = np.vstack([X, X]), np.append(y, 1 - y), np.append(arm, arm)
    forest = UpliftForest(random_state=0).fit(*both, sample_weight=np.repeat([3, 1], len(y)))
    assert (forest.predict(X)[1] * np.sign(uplift)).mean() == pytest.approx(0.2, abs=0.04)


def test_leaves_respect_the_limits_on_rows_and_depth():
    X, y, arm, _ = crossover(treated_share=0.85)
    whole = {"max_samples": 1.0, "honest": False, "n_estimators": 1, "shrinkage": 0.0}
    forest = UpliftForest(max_depth=4, min_samples_leaf=100, min_samples_arm=30, **whole)
    leaf = np.unique(forest.fit(X, y, arm).predict(X)[1], return_inverse=True)[1]
    assert 4 <= leaf.max() + 1 <= 16
    assert np.bincount(leaf).min() >= 100
    assert np.bincount(leaf, arm == 0).min() >= 30


@pytest.mark.parametrize(
    "setting",
    [{"criterion": "gini"}, {"criterion": "kl"}, {"n_estimators": 0}, {"max_features": -1}],
)
def test_a_setting_that_cannot_work_is_refused(setting):
    X, y, arm, _ = crossover(200)
    with pytest.raises(InputError):
        UpliftForest(**setting).fit(X, y * X[:, 0], arm)
