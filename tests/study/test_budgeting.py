"""Three groups of 200, a conversion worth 20, and a coupon of 5 that costs 0.5 to send.

group        control  coupon   profit each              spend each
persuaded    0.1      0.5      7.5 - 2 - 0.5 = 5        2.5 + 0.5 = 3
lukewarm     0.2      0.4      6 - 4 - 0.5 = 1.5        2 + 0.5 = 2.5
put off      0.6      0.3      4.5 - 12 - 0.5 = -8      1.5 + 0.5 = 2
"""

from dataclasses import replace

import pytest
from pytest import approx

from tests.study.hand_study import study_of_groups
from uplift_core.economics import Economics
from uplift_core.report.campaign_text import budget_risk
from uplift_core.report.policy_table import policy_table
from uplift_core.report.profit_figures import profit_chart, spend_chart
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Budgeted, Targeting

GROUPS = [(0.1, 0.5), (0.2, 0.4), (0.6, 0.3)]
COSTS = Economics(20.0, contact_cost={"Coupon": 0.5}, conversion_cost={"Coupon": 5.0})


def budgeted(costs=COSTS, policy="t", **limits):
    return Budgeted(Decision(DRScores(study_of_groups(GROUPS), costs)), Targeting(policy, **limits))


def risk_words(plan):
    return budget_risk(plan.result.spend, plan.targeting.budget, "")


def test_without_limits_the_two_groups_that_pay_are_contacted():
    plan = budgeted()
    assert plan.result.profit.value == approx(200 * (5 + 1.5))
    assert plan.result.spend.value == approx(200 * (3 + 2.5))
    assert plan.result.extra_outcome.value == approx(200 * (0.4 + 0.2))


@pytest.mark.parametrize(
    "limit",
    [{"budget": 600}, {"max_contacts": 200}, {"max_per_offer": {"Coupon": 200}}, {"min_return": 1}],
)
def test_each_kind_of_limit_keeps_the_group_with_the_best_return(limit):
    plan = budgeted(**limit, budget_risk=0.5)
    assert plan.result.profit.value == approx(1000)
    assert plan.result.spend.value == approx(600)


def test_limits_are_totals_for_the_audience_and_the_fixed_cost_comes_out_first():
    plan = budgeted(
        replace(COSTS, audience_size=6000, fixed_cost=400.0), budget=6400, budget_risk=0.5
    )
    assert plan.result.profit.value == approx(10_000 - 400)
    assert plan.result.spend.value == approx(6400)


def test_a_budget_too_small_for_the_fixed_cost_spends_nothing():
    plan = budgeted(replace(COSTS, fixed_cost=400.0), budget=300)
    assert (plan.result.spend.value, plan.result.profit.value, plan.chance_over_budget) == (0, 0, 0)


def test_a_generous_budget_is_not_spent_past_the_best_spend():
    plan = budgeted(budget=5000)
    assert plan.result.spend.value == approx(1100)
    assert "under 1%" in risk_words(plan)


@pytest.mark.parametrize("risk", [0.01, 0.05, 0.2, 0.5])
def test_a_budget_of_coupons_is_passed_as_often_as_asked_and_not_much_less(risk):
    plan = budgeted(budget=600, budget_risk=risk)
    assert 0.8 * risk < plan.chance_over_budget <= risk + 1e-6


def test_a_budget_of_contact_costs_alone_is_never_exceeded():
    plan = budgeted(replace(COSTS, conversion_cost={}), budget=100)
    assert plan.chance_over_budget == 0
    assert risk_words(plan) == "Spend is exactly 100.00, within the budget of 100.00."


def test_the_curve_runs_from_nothing_to_the_policy_with_its_fixed_cost():
    curve = budgeted(replace(COSTS, fixed_cost=100.0)).curve
    assert curve.iloc[0].tolist() == [0] * 5
    assert curve.iloc[-1][["spend", "profit"]].tolist() == approx([1200, 1200])
    # At random the coupon loses 0.5 a customer, so the best untargeted use is to keep the money.
    assert (curve["untargeted"] == 0).all()


def test_free_offers_have_no_chart_of_spend():
    assert spend_chart(budgeted(Economics(20.0))) is None


def test_break_even_is_the_contact_cost_at_which_profit_is_zero():
    (offer,) = budgeted(replace(COSTS, fixed_cost=60.0)).offers
    assert offer.break_even_for_all.value == approx(0.5 + (5 + 1.5 - 8) / 3 - 0.1)
    assert offer.break_even_for_picked.value == approx(0.5 + (5 + 1.5) / 2)


@pytest.mark.parametrize(
    "costs", [COSTS, replace(COSTS, conversion_cost={}, discount_share={"Coupon": 0.25})]
)
def test_the_needless_discount_is_that_on_purchases_that_the_control_makes_too(costs):
    (offer,) = budgeted(costs).offers
    assert 600 * offer.discount.value == approx(5 * 200 * (0.5 + 0.4))
    assert 600 * offer.discount_anyway.value == approx(5 * 200 * (0.1 + 0.2))


def test_customers_who_are_put_off_are_paid_only_if_they_still_buy():
    (offer,) = budgeted(policy="everyone:Coupon").offers
    assert 600 * offer.discount_anyway.value == approx(5 * 200 * (0.1 + 0.2 + 0.3))


def test_the_table_its_download_and_the_chart_give_the_same_totals():
    decision = budgeted(replace(COSTS, audience_size=6000, currency="$")).decision
    text, numbers = policy_table(decision).text.iloc[0], policy_table(decision).numbers.iloc[0]
    assert text["Policy"] == "T-learner (advised)\nSame as: Simple rules"
    assert text["Who gets what"] == "Coupon: 67%"
    assert text["Extra profit"].startswith("$13,000 (")
    assert text["ERUPT"].startswith("50.0% (")
    assert numbers["Extra profit"] == approx(13_000)
    assert profit_chart(decision).data[0].x == approx((13_000,))
