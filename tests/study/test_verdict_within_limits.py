"""Three groups, as in test_budgeting.py: a coupon earns 5, 1.5 and -8 in them."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from tests.study.hand_study import study_of_groups
from tests.study.hand_verdict import reach_verdict
from tests.study.test_budgeting import COSTS, GROUPS
from uplift_core.economics import Economics
from uplift_core.report.key_figures import limited_figures
from uplift_core.report.policy_table import policy_table
from uplift_core.report.verdict import headline, verdict_text
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Budgeted, Targeting

LETTERS = Economics(20.0, contact_cost={"Coupon": 3.0})


def budgeted(costs=COSTS, groups=GROUPS, **limits):
    study = study_of_groups(groups, rows_each=1_000)
    return Budgeted(Decision(DRScores(study, costs)), Targeting(**limits))


def test_a_fixed_cost_that_takes_most_of_the_budget_turns_the_verdict_and_the_list():
    costs = replace(COSTS, fixed_cost=4_500.0)
    assert budgeted(costs).limited.verdict.kind == "personalise"
    tight = budgeted(costs, budget=5_000)
    assert headline(tight) == "Send nothing."
    assert "With no limits the advice would be to follow “T-learner”" in verdict_text(tight)
    assert [card.value for card in limited_figures(tight.limited.advised)] == ["0"] * 4
    assert tight.targeting.chosen(tight.decision).name == "nobody"


def test_limits_that_bind_nothing_leave_the_verdict_and_its_figures_alone():
    free, roomy = budgeted(), budgeted(budget=10**6, max_contacts=10**6)
    assert roomy.limited.verdict == free.limited.verdict
    assert roomy.result.profit == free.result.profit


@pytest.mark.parametrize("audience", [6_000, 10**6, 10**9])
@pytest.mark.parametrize(
    "limit", [{"max_contacts": 50}, {"max_per_offer": {"Coupon": 50}}, {"budget": 151}]
)
def test_a_small_limit_goes_to_the_best_customers_of_any_audience(audience, limit):
    plan = budgeted(replace(LETTERS, audience_size=audience), **limit)
    assert headline(plan) == "Personalise: give “Coupon” to 50 customers, and nothing to the rest."
    assert plan.result.spend.value == approx(150)
    assert plan.result.profit.value == approx(50 * (8 - 3), rel=0.3)


def test_an_offer_that_pays_for_all_goes_to_as_many_as_the_budget_allows():
    plan = budgeted(LETTERS, [(0.1, 0.5)], budget=900)
    assert headline(plan) == "Give “Coupon” to the 300 customers your limits allow."


def test_policies_that_make_the_same_choices_share_a_row():
    decision = budgeted(LETTERS, [(0.1, 0.5)]).decision
    assert set(decision.distinct_policies) == {"everyone:Coupon", "nobody"}
    assert {"t", "best-single", "random"} < set(decision.distinct_policies["everyone:Coupon"])
    assert len(policy_table(decision).rows) == 2 < len(decision.table)


def verdict_of(rng, rows, gain_of_half, costs=(0, 3.0), noise=1.0):
    """The offer earns `gain_of_half` in the half that the policy picks, and loses it elsewhere."""
    picked = np.arange(rows) % 2
    offer = np.where(picked, gain_of_half, -gain_of_half) + rng.normal(0, noise, rows)
    single = np.column_stack([np.zeros(rows), offer])
    return reach_verdict(picked * offer, single, 1.0, np.array(costs), rows)


def test_little_or_no_gain_is_never_said_of_a_gain_that_matters():
    rng = np.random.default_rng(0)
    verdicts = [verdict_of(rng, 2_000, 1.0, noise=20) for _ in range(200)]
    assert not any(each.conclusive for each in verdicts if each.kind != "personalise")
    assert verdict_of(rng, 2_000, 0.0, noise=0.5).conclusive


def test_luck_alone_is_seldom_personalised():
    rng = np.random.default_rng(0)
    assert sum(verdict_of(rng, 200, 0.0).kind == "personalise" for _ in range(2_000)) < 50


@pytest.mark.parametrize(("second", "is_clear"), [(0.29, False), (0.1, True)])
def test_the_best_offer_is_held_against_the_second(second, is_clear):
    single = np.random.default_rng(0).normal([0, second, 0.3, -1], [0, 1, 1, 1], (2_000, 4))
    verdict = reach_verdict(single[:, 2], single, 1.0, np.zeros(4), 2_000)
    assert set(verdict.best_offers[:2]) == {1, 2}
    assert (verdict.over_second.low > 0) == is_clear
