from dataclasses import replace

import numpy as np
import pytest

from uplift_core.data import demo
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.runs import require_run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Budgeted, Targeting

LETTERS = replace(demo.ECONOMICS, conversion_cost={}, discount_share={})
USUAL_COUPON = replace(
    demo.ECONOMICS,
    contact_cost=dict.fromkeys(demo.ARMS, 0.1),
    conversion_cost={"No coupon": 3.0, "5 off": 5.0},
)


@pytest.mark.parametrize("policy", ["s", "everyone:5 off"])
def test_the_policy_page_and_the_list_of_the_same_customers_agree(desk, policy):
    decision = Decision(DRScores(require_run(desk.project).study, demo.ECONOMICS))
    page = Budgeted(decision, Targeting(policy, budget=2_000)).result
    listed = desk.score(None, "--budget", 2_000, policy=policy)
    assert len(desk.read()) == round(page.contacted)
    assert listed["spend"]["value"] == pytest.approx(page.spend.value, rel=1e-5)
    assert listed["profit"]["value"] == pytest.approx(page.profit.value, rel=1e-5)


@pytest.mark.parametrize("draws", [(), ("--holdout", 0.2, "--random", 0.05, "--seed", 1)])
def test_the_list_takes_the_risk_that_is_allowed_and_no_more(desk, audience, draws):
    for flags, risk in ((), 0.05), (("--budget-risk", "20%"), 0.2):
        result = desk.score(audience, "--budget", 1_500, *flags, *draws)
        assert 0.5 * risk < result["chance_over_budget"] <= risk + 1e-3


def test_contact_costs_alone_fill_the_budget_beside_a_slice_and_a_hold_out(desk, audience):
    desk.project.write(ECONOMICS, LETTERS)
    desk.score(audience, "--budget", 90, "--holdout", 0.1, "--random", 0.05, "--seed", 1)
    assert len(desk.read()) == 900


def test_a_control_that_is_an_offer_counts_against_the_budget(desk, audience):
    desk.project.write(ECONOMICS, USUAL_COUPON)
    result = desk.score(audience, "--budget", 3_500, "--holdout", 0.1, "--seed", 1)
    offers = desk.read().set_index("customer_id")["offer"].map(demo.ARMS.index)
    arm = audience["customer_id"].map(offers).fillna(0).to_numpy(int)
    chance = demo.true_chances(audience).to_numpy()[np.arange(len(arm)), arm]
    true_spend = USUAL_COUPON.prices(demo.ARMS).spend(80 * chance, chance, arm).sum()
    assert arm.any() and result["spend"]["low"] < true_spend < min(result["spend"]["high"], 3_500)
    assert 0.025 < result["chance_over_budget"] <= 0.051
    refusal = desk.refusal("score", "audience.csv", "--out", "none.csv", "--budget", 1_000)
    assert "“No coupon”, and that counts against the budget" in refusal


def test_the_list_follows_the_verdict_within_its_limits(desk):
    desk.project.write(ECONOMICS, replace(demo.ECONOMICS, fixed_cost=4_500.0))
    assert desk.run("score", "--out", "list.csv")["policy"] != "nobody"
    assert desk.run("score", "--out", "list.csv", "--budget", 5_000)["policy"] == "nobody"
