"""Curves of several offers and models, and the scorer that is built on them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from uplift_core import CausalKNN, InputError, TLearner, auuc_table, qini_scorer, uplift_curve

ROWS = 900
rng = np.random.default_rng(0)
INDEX = rng.permutation(ROWS) + 50
X = pd.DataFrame(rng.normal(size=(ROWS, 2)), INDEX, ["first", "second"])
ARM = pd.Series(rng.choice(["none", "a", "b"], ROWS), INDEX)
UPLIFT = pd.DataFrame({"a": X["first"], "b": -X["second"]})
Y = (ARM == "a") * UPLIFT["a"] + (ARM == "b") * UPLIFT["b"] + rng.normal(size=ROWS)
NOISE = pd.Series(rng.normal(size=ROWS), INDEX)


def of_pair(offer, score):
    pair = ARM.isin(["none", offer])
    return Y[pair], ARM[pair] == offer, score[pair]


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("offer", ["a", "b"])
def test_each_model_and_offer_gets_what_its_own_call_gives(offer):
    models = {"true": UPLIFT, "noise": NOISE}
    curves = uplift_curve(Y, ARM, models, control="none").set_index(["model", "offer"])
    areas = auuc_table(Y, ARM, models, control="none").sort_index()
    for model, score in {"true": UPLIFT[offer], "noise": NOISE}.items():
        curve = curves[curves.index.isin([(model, offer)])].reset_index(drop=True)
        pd.testing.assert_frame_equal(curve, uplift_curve(*of_pair(offer, score)))
        alone = auuc_table(*of_pair(offer, score)).sort_index()
        pd.testing.assert_frame_equal(areas.loc[model, offer], alone)


def test_columns_are_offers_if_named_after_them_and_otherwise_models():
    assert auuc_table(Y, ARM, UPLIFT, control="none").index.names == ["offer", "curve"]
    assert auuc_table(*of_pair("a", X)).index.unique("model").tolist() == ["first", "second"]
    assert list(uplift_curve(*of_pair("a", NOISE))) == ["share", "qini", "gain", "lift"]


def test_chances_that_vary_weigh_each_pair():
    chance = np.where(X["first"] > 0, 0.8, 0.4)
    arm = np.where(rng.random(ROWS) < chance, rng.choice(["a", "b"], ROWS), "none")
    own, pair = np.where(arm == "none", 1 - chance, chance / 2), arm != "b"
    together = auuc_table(Y, arm, NOISE, own, control="none").loc["a"]
    alone = auuc_table(Y[pair], arm[pair] == "a", NOISE[pair], own[pair])
    pd.testing.assert_frame_equal(together, alone)


@pytest.mark.parametrize(
    ("score", "control", "message"),
    [
        (NOISE, None, "give `control`"),
        (NOISE, "nobody", "needs the control 'nobody'"),
        (UPLIFT[["a"]], "none", "no column for the offer 'b'"),
        (UPLIFT.assign(none=0), "none", "a column for the control"),
        ({"late": NOISE.sort_index()}, "none", "different indexes"),
        ({"short": NOISE[:5]}, "none", "same number of rows"),
        ({}, "none", "at least one column"),
    ],
)
def test_scores_that_fit_no_arms_are_refused(score, control, message):
    with pytest.raises(InputError, match=message):
        uplift_curve(Y, ARM, score, control=control)


def test_the_score_is_the_mean_qini_value_per_treated_customer():
    model = TLearner(control="none", base_learner="linear").fit(X, Y, ARM)
    areas = auuc_table(Y, ARM, model.predict(X), control="none")["aecu"]
    expected = np.mean([areas[offer, "qini"] / (offer == ARM).sum() for offer in "ab"])
    assert qini_scorer(model, X, Y, treatment=ARM) == pytest.approx(expected)


def test_a_search_finds_the_better_setting(routing):
    search = GridSearchCV(
        CausalKNN(control="none"), {"n_neighbors": [1, 30]}, scoring=qini_scorer, cv=3
    )
    assert search.fit(X, Y, treatment=ARM).best_params_ == {"n_neighbors": 30}


def test_a_pipeline_is_scored_on_each_fold(routing):
    pipeline = make_pipeline(StandardScaler(), TLearner(control="none", base_learner="linear"))
    given = {"treatment": ARM, "propensity": np.full(ROWS, 1 / 3)}
    found = cross_validate(pipeline, X, Y, params=given, scoring={"qini": qini_scorer}, cv=KFold(3))
    # The true order scores the mean of the normal density, 1 / (2 * sqrt(pi)).
    assert found["test_qini"] == pytest.approx([0.28] * 3, abs=0.12)


@pytest.mark.parametrize("scoring", [qini_scorer, {"score": qini_scorer}])
def test_a_search_without_routing_stops_and_says_how_to_turn_it_on(scoring):
    model = TLearner(control="none", base_learner="linear")
    search = GridSearchCV(model, {"random_state": [0]}, scoring=scoring, refit="score")
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        search.fit(X, Y, treatment=ARM)
    with pytest.raises(InputError, match="enable_metadata_routing=True"):
        qini_scorer(model, X, Y)
