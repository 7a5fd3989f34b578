"""Each of the user's LightGBM settings is honoured or refused."""

import numpy as np
import pytest

from uplift_core import LGWUM, DRLearner, InputError, SLearner, TLearner, XLearner

rng = np.random.default_rng(2)
X, ARM = rng.normal(size=(3_000, 3)), rng.integers(2, size=3_000)
Y = rng.random(3_000) < 0.2 + 0.2 * np.tanh(X[:, 1] * X[:, 2]) + 0.4 * ARM * (X[:, 0] > 0)


def fitted(learner=TLearner, y=Y, **settings):
    return learner(lightgbm=settings, random_state=0, n_jobs=1).fit(X, y, ARM)


@pytest.mark.parametrize("learner", [SLearner, XLearner, LGWUM])
@pytest.mark.parametrize(
    ("name", "alias", "value"),
    [
        ("min_data_in_leaf", "min_child_samples", 400),
        ("lambda_l2", "reg_lambda", 500),
        ("learning_rate", "eta", 0.5),
        ("num_iterations", "num_boost_round", 3),
        ("max_bin", "max_bins", 3),
    ],
)
def test_a_setting_has_the_same_effect_under_either_name(learner, name, alias, value):
    short = {} if name == "num_iterations" else {"n_estimators": 10}
    uplift = fitted(learner, **short, **{alias: value}).predict(X)
    assert uplift.equals(fitted(learner, **short, **{name: value}).predict(X))
    assert not uplift.equals(fitted(learner, n_estimators=10).predict(X))


def test_two_bins_leave_each_feature_one_cut():
    assert fitted(max_bin=2).predict(X)[1].nunique() <= 2**3


def test_auc_is_maximised():
    """Stumps need many rounds to rank by three features, so the first are the worst."""
    model = fitted(y=X.sum(axis=1) > 0, metric="auc", num_leaves=2)
    assert model.models_[1].model.num_trees() > 50


def test_a_loss_for_chances_leaves_the_effects_their_scale():
    uplift = fitted(XLearner, objective="binary", metric="auc").predict(X)[1]
    assert uplift[X[:, 0] > 0.3].mean() == pytest.approx(0.4, abs=0.08)
    assert uplift[X[:, 0] < -0.3].mean() == pytest.approx(0, abs=0.08)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"linear_tree": True}, "linear_tree"),
        ({"linear_trees": True}, "raw features"),
        ({"num_leafs": 5}, "num_leafs"),
        ({"scale_pos_weight": 9}, "skews"),
        ({"early_stopping_rounds": 9}, "stop early"),
        ({"eta": 0.1, "learning_rate": 0.2}, "twice"),
        ({"metric": "None"}, "metrics"),
        ({"metric": ["auc", "l2"]}, "one of"),
        ({"boosting_type": "dart"}, "n_estimators"),
        ({"n_estimators": 0}, "1 or more"),
        ({"num_leaves": 1}, "cannot use"),
        ({"max_bin": 1}, "cannot use"),
        ({"y": X[:, 0], "objective": "binary"}, "yes/no"),
        ({"learner": DRLearner, "metric": "auc"}, "only effects"),
        ({"learner": LGWUM, "objective": "binary"}, "multiclass"),
    ],
)
def test_what_cannot_be_honoured_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        fitted(**settings)


def test_settings_that_no_stage_would_use_are_refused():
    with pytest.raises(InputError, match="does not use LightGBM"):
        TLearner(base_learner="linear", lightgbm={"max_depth": 2}).fit(X, Y, ARM)
