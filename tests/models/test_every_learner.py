"""One suite for the contract that all learners share."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import uplift_core
from uplift_core import InputError, load_model, save_model

NAMES = "AutoUplift UpliftForest SLearner TLearner XLearner DRLearner LGWUM CausalKNN"
NAMES += " NetValueXLearner CounterfactualValueEstimator"


@pytest.fixture(params=NAMES.split())
def learner(request):
    return getattr(uplift_core, request.param)(control="none", random_state=0)


def experiment(rows, shares, effects, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    names = np.array(["none", "mail", "call"][: len(shares)])
    arm = rng.choice(len(shares), rows, p=shares)
    uplift = np.column_stack([np.zeros(rows), *(effect(X) for effect in effects)])
    return X, rng.random(rows) < 0.45 + uplift[np.arange(rows), arm], names[arm]


def messy(rows=1500):
    X, y, arms = experiment(rows, [0.4, 0.3, 0.3], [lambda X: 0.3 * (X.a > 0), lambda X: 0 * X.a])
    X["a"] = X["a"].mask(X.index % 7 == 0)
    X["town"] = np.array(["NA", "Zürich", None, "Oslo"])[X.index % 4]
    return X, y, arms


def test_a_pure_crossover_is_recovered_at_its_true_scale(learner):
    X, y, arms = experiment(8000, [0.5, 0.5], [lambda X: 0.3 * np.sign(X.a)])
    uplift = learner.fit(X, y, arms).predict(X)["mail"]
    assert uplift[X.a > 0.3].mean() == pytest.approx(0.3, abs=0.05)
    assert uplift[X.a < -0.3].mean() == pytest.approx(-0.3, abs=0.05)


def test_unequal_arms_keep_the_scale(learner):
    X, y, arms = experiment(16000, [0.15, 0.85], [lambda X: 0.3 * (X.a > 0)])
    uplift = learner.fit(X, y, arms).predict(X)["mail"]
    assert uplift[X.a > 0.3].mean() == pytest.approx(0.3, abs=0.05)
    assert uplift[X.a < -0.3].mean() == pytest.approx(0.0, abs=0.05)


def test_a_split_that_depends_on_a_hidden_segment_shows_no_effect_given_propensities(learner):
    rng = np.random.default_rng(1)
    loyal = rng.random(12000) < 0.5
    chance = np.where(loyal, 0.8, 0.2)
    treated = rng.random(12000) < chance
    y = rng.random(12000) < np.where(loyal, 0.6, 0.1)
    X, arms = rng.normal(size=(12000, 2)), np.where(treated, "mail", "none")
    learner.fit(X, y, arms, propensity=np.where(treated, chance, 1 - chance))
    assert abs(learner.predict(X)["mail"].mean()) < 0.04  # unadjusted, it is 0.3


def test_blanks_text_and_new_categories_survive_saving_pickling_and_renaming(learner, tmp_path):
    X, y, arms = messy()
    new = X.head(50).assign(town="Lima").iloc[::-1, ::-1]
    uplift = learner.fit(X, y, arms).predict(new)
    assert list(uplift.columns) == ["call", "mail"]
    assert uplift.index.equals(new.index)
    assert np.isfinite(uplift.to_numpy()).all()
    assert learner.predict(X.head(0)).shape == (0, 2)

    save_model(learner, tmp_path / "model")
    for twin in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(learner))):
        pd.testing.assert_frame_equal(twin.predict(new), uplift)

    renamed = clone(learner).fit(X, y, pd.Series(arms).replace({"mail": "a", "call": "z"}))
    np.testing.assert_array_equal(renamed.predict(new)[["z", "a"]], uplift)


def test_it_works_in_a_pipeline(learner):
    X, y, arms = experiment(1500, [0.5, 0.5], [lambda X: 0.4 * np.sign(X.a)])
    pipeline = make_pipeline(StandardScaler(), learner)
    pipeline.fit(X, y, **{f"{pipeline.steps[-1][0]}__treatment": arms})
    assert np.corrcoef(pipeline.predict(X)["mail"], np.sign(X.a))[0, 1] > 0.7


def test_a_tiny_test_with_one_buyer_still_gives_numbers(learner):
    X, _, arms = experiment(24, [0.5, 0.5], [lambda X: 0 * X.a])
    assert np.isfinite(learner.fit(X, np.arange(24) == 3, arms).predict(X).to_numpy()).all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y, arms: (X, y[:-1], arms), "rows"),
        (lambda X, y, arms: (X, np.where(X.index == 0, np.nan, y), arms), "blank"),
        (lambda X, y, arms: (X, 0 * y, arms), "same for every row"),
        (lambda X, y, arms: (X, y, np.full(len(y), "none")), "from 2"),
        (lambda X, y, arms: (X, y, np.char.upper(arms)), "not an arm"),
    ],
)
def test_bad_input_is_named(learner, spoil, message):
    with pytest.raises(InputError, match=message):
        learner.fit(*spoil(*messy(200)))


@pytest.mark.parametrize("name", ["SLearner", "TLearner", "XLearner", "DRLearner"])
@pytest.mark.parametrize(
    "base", ["linear", "random_forest", LinearRegression(), RandomForestClassifier(20, max_depth=4)]
)
def test_meta_learners_take_any_base_learner(name, base):
    X, y, arms = experiment(4000, [0.5, 0.5], [lambda X: 0.2 + 0 * X.a])
    model = getattr(uplift_core, name)(control="none", base_learner=base, random_state=0)
    assert model.fit(X, y, arms).predict(X)["mail"].mean() == pytest.approx(0.2, abs=0.05)
