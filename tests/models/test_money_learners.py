import numpy as np
import pandas as pd
import pytest

from uplift_core import (
    CausalKNN,
    CounterfactualValueEstimator,
    EruptMaximiser,
    InputError,
    NetValueXLearner,
    UpliftForest,
    XLearner,
    load_model,
    save_model,
)
from uplift_core.models import knn


def coupon_test(rows=12000, shares=(0.5, 0.5)):
    """Regulars buy at 60% with or without the coupon; others rise from 10% to 40%."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"regular": rng.random(rows) < 0.5, "basket": rng.choice([20, 40], rows)})
    arms = rng.choice(["none", "coupon"], rows, p=shares)
    chance = np.where(X.regular, 0.6, np.where(arms == "coupon", 0.4, 0.1))
    return X, rng.random(rows) < chance, arms


@pytest.mark.parametrize("learner", [NetValueXLearner, CounterfactualValueEstimator])
@pytest.mark.parametrize("discount", [5, "25%"])
def test_the_discount_is_paid_to_those_who_would_have_bought_anyway(learner, discount):
    X, y, arms = coupon_test()
    costs = {"contact_cost": {"coupon": 0.5}, "conversion_cost": {"coupon": discount}}
    net = learner("none", value=20, random_state=0, **costs).fit(X, y, arms).predict(X)["coupon"]
    assert net[X.regular].mean() == pytest.approx(15 * 0.6 - 20 * 0.6 - 0.5, abs=0.6)
    assert net[~X.regular].mean() == pytest.approx(15 * 0.4 - 20 * 0.1 - 0.5, abs=0.6)


@pytest.mark.parametrize("learner", [NetValueXLearner, CounterfactualValueEstimator])
def test_the_value_may_be_a_column(learner):
    X, y, arms = coupon_test()
    net = learner("none", value="basket", random_state=0).fit(X, y, arms).predict(X)["coupon"]
    by_basket = net[~X.regular].groupby(X.basket).mean()
    np.testing.assert_allclose(by_basket, [0.3 * 20, 0.3 * 40], atol=1.3)


def test_with_no_costs_the_net_value_learner_is_the_plain_one():
    X, y, arms = coupon_test(3000)
    net, plain = (
        kind("none", random_state=0).fit(X, y, arms) for kind in (NetValueXLearner, XLearner)
    )
    pd.testing.assert_frame_equal(net.predict(X), plain.predict(X))


def test_the_value_estimator_prices_any_learner():
    X, y, arms = coupon_test()
    forest = UpliftForest(n_estimators=20, random_state=0)
    model = CounterfactualValueEstimator("none", value=10, uplift_model=forest).fit(X, y, arms)
    assert model.predict(X)["coupon"][~X.regular].mean() == pytest.approx(3, abs=0.3)


def test_the_erupt_maximiser_is_not_drawn_to_the_largest_arm(tmp_path):
    X, y, arms = coupon_test(shares=(0.15, 0.85))
    model = EruptMaximiser("none", value=20, conversion_cost={"coupon": 5}, random_state=0)
    save_model(model.fit(X, y, arms), tmp_path / "model")
    choice = load_model(tmp_path / "model").predict(X)
    assert (choice == np.where(X.regular, "none", "coupon")).all()


def test_a_cost_for_an_unknown_arm_is_refused():
    with pytest.raises(InputError, match="not an arm"):
        NetValueXLearner("none", contact_cost={"cupon": 1}).fit(*coupon_test(300))


def test_knn_refuses_more_rows_than_its_limit(monkeypatch):
    monkeypatch.setattr(knn, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="at most 100 rows"):
        CausalKNN("none").fit(*coupon_test(101))
