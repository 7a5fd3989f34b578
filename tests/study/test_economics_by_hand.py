"""Eight customers, four in each arm, whose money can be added up on paper."""

import numpy as np
import pytest

from tests.study.studies import experiment_of, untrained_study
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.realised import is_buyers_only

ARM = [0, 0, 0, 0, 1, 1, 1, 1]
BOUGHT = np.array([1, 0, 0, 0, 1, 1, 1, 0])
AMOUNT = np.array([40, 0, 0, 0, 10, 20, 90, 0])
FEATURES = {"x": np.arange(8.0)}
NAN = np.nan


def decide(outcome, costs, predicted=None, nuisances=None, **settings):
    test = experiment_of(FEATURES, ARM, outcome, **settings)
    return Decision(DRScores(untrained_study(test, predicted, nuisances), costs))


def for_all(control, offer):
    return np.tile([float(control), offer], (8, 1))


def offer_to_all(decision):
    result = decision.table["everyone:A"]
    return pytest.approx((result.profit.value, result.spend.value, result.erupt.value))


@pytest.mark.parametrize(
    ("costs", "profit", "spend"),
    [
        ({}, 0.5, 0),
        ({"value": 100}, 75 - 25, 0),
        ({"value": 100, "margin": 0.4}, 30 - 10, 0),
        ({"value": 100, "contact_cost": {"A": 2}}, 50 - 2, 2),
        # A discount is paid to all three buyers, though one would have bought anyway.
        ({"value": 100, "conversion_cost": {"A": 8}}, 50 - 6, 6),
        # A percentage comes off the price, not off the margin.
        ({"value": 100, "margin": 0.4, "discount_share": {"A": 0.1}}, 20 - 7.5, 7.5),
        ({"value": 100, "fixed_cost": 80}, 50 - 10, 10),
        ({"value": 100, "fixed_cost": 80, "audience_size": 40}, 50 - 2, 2),
    ],
)
def test_a_conversion_with_one_value(costs, profit, spend):
    decision = decide(BOUGHT, Economics(**costs))
    assert offer_to_all(decision) == (profit, spend, 0.75)
    nobody = decision.table["nobody"]
    assert (nobody.profit.value, nobody.spend.value, nobody.erupt.value) == (0, 0, 0.25)


def test_a_control_that_is_an_offer_has_its_own_spend():
    decision = decide(BOUGHT, Economics(100, conversion_cost={"none": 4, "A": 8}))
    assert offer_to_all(decision) == (50 - 6 + 1, 6, 0.75)
    assert decision.table["nobody"].spend.value == pytest.approx(1)


def test_a_fixed_cost_can_turn_the_verdict_to_sending_nothing():
    assert decide(BOUGHT, Economics(100, fixed_cost=399)).verdict.kind == "single_offer"
    assert decide(BOUGHT, Economics(100, fixed_cost=401)).verdict.kind == "no_offer"


def test_a_discount_is_withheld_from_those_who_would_buy_anyway():
    # The same uplift of 0.1 earns 10, and the discount costs 20 x 0.2 or 20 x 0.9.
    predicted = [[0.1, 0.2], [0.8, 0.9]] * 4
    decision = decide(BOUGHT, Economics(100, conversion_cost={"A": 20}), predicted)
    assert decision.lead.out_of_fold.arm.tolist() == [1, 0] * 4


def test_a_value_known_before_the_send_decides_and_is_earned():
    worth = np.array([10.0, 20, 30, 40] * 2)
    costs = Economics("worth", contact_cost={"A": 12})
    decision = decide(BOUGHT, costs, for_all(0.25, 0.75), extras={"worth": worth})
    assert offer_to_all(decision) == ((10 + 20 + 30 - 10) / 4 - 12, 12, 0.75)
    assert decision.lead.out_of_fold.arm.tolist() == [0, 0, 1, 1] * 2
    # Half get the offer, and among them one more order of 30 came from two customers.
    assert decision.table["t"].profit.value == pytest.approx(0.5 * (30 / 2 - 12))


@pytest.mark.parametrize(
    ("order", "offer_revenue"),
    [
        (AMOUNT, 120 / 4),
        ([40, NAN, NAN, NAN, 10, 20, 90, NAN], 120 / 4),
        # A buyer's blank counts at the predicted 50.
        ([40, NAN, NAN, NAN, 10, NAN, 90, NAN], 150 / 4),
    ],
)
def test_an_order_value_is_earned_as_it_came_but_decided_on_as_predicted(order, offer_revenue):
    nuisances = NuisancePredictions(for_all(0.25, 0.75), None, {"order": for_all(50, 50)})
    costs = Economics("order", contact_cost={"A": 15}, discount_share={"A": 0.1})
    decision = decide(BOUGHT, costs, None, nuisances, extras={"order": np.array(order, float)})
    spend = 15 + 0.1 * offer_revenue
    assert offer_to_all(decision) == (offer_revenue - 40 / 4 - spend, spend, 0.75)
    assert decision.lead.out_of_fold.arm.tolist() == [1] * 8


def test_an_order_value_that_some_non_buyers_have_too_is_still_not_known_beforehand():
    rng = np.random.default_rng(0)
    bought = rng.random(2000) < 0.2
    basket = 50.0 * (bought | (rng.random(2000) < 0.1))
    arm, x = np.arange(2000) % 2, {"x": rng.random(2000)}
    assert is_buyers_only(experiment_of(x, arm, bought, extras={"basket": basket}), "basket")
    assert not is_buyers_only(experiment_of({"basket": basket}, arm, bought), "basket")


@pytest.mark.parametrize(
    ("costs", "profit", "spend"),
    [
        ({}, 30 - 10, 0),
        ({"margin": 0.5, "discount_share": {"A": 0.1}}, 15 - 5 - 3, 3),
        ({"margin": 0.5, "conversion_cost": {"A": 4}, "contact_cost": {"A": 1}}, 10 - 4, 3 + 1),
    ],
)
def test_revenue_pays_an_amount_for_each_order_and_a_share_of_each_unit(costs, profit, spend):
    assert offer_to_all(decide(AMOUNT, Economics(**costs))) == (profit, spend, 30)


def test_revenue_cannot_be_valued_at_an_order_value_as_well():
    with pytest.raises(InputError, match="already an amount"):
        decide(AMOUNT, Economics("order"), extras={"order": AMOUNT})


def test_churn_pays_the_discount_to_those_who_stay_and_is_reported_as_churn():
    stayed = BOUGHT
    decision = decide(stayed, Economics(100, conversion_cost={"A": 8}), lower_is_better=True)
    assert offer_to_all(decision) == (50 - 6, 6, 0.25)
    assert decision.table["nobody"].erupt.value == pytest.approx(0.75)


def test_a_bad_amount_turns_the_sign_of_the_value_and_of_no_cost():
    costs = Economics(2, 1, {"A": 1}, {"A": 4}, {"A": 0.1})
    decision = decide(-AMOUNT, costs, lower_is_better=True)
    spend = 1 + 4 * 0.75 + 0.1 * 2 * 30
    assert offer_to_all(decision) == (-2 * (30 - 10) - spend, spend, 30)
    assert decision.verdict.kind == "no_offer"


def test_rows_are_weighted_by_their_own_chance_of_their_arm():
    # Keen customers always buy, and three in four of them got the offer; of the others, one.
    keen, chance = np.array([1, 0, 0, 0, 1, 1, 1, 0]), np.array([1, 3, 3, 3, 3, 3, 3, 1]) / 4
    assert offer_to_all(decide(keen, Economics(100), propensity=chance)) == (0, 0, 0.5)
