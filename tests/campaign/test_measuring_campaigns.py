from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uplift_core.campaign.request import OutcomeOptions, Outcomes
from uplift_core.data import demo
from uplift_core.reading.source import Source
from uplift_core.store.campaigns import open_campaign
from uplift_core.store.choices import ECONOMICS, read_economics
from uplift_core.store.dataset import DATA, read_experiment
from uplift_core.store.home import Home
from uplift_core.workflow.measure import examine_outcomes, keep_findings, project_from_slice

EVERYONE = "everyone:5 off"


def send(desk, audience, *flags, policy=EVERYONE):
    """The IDs of those contacted, and of those held out."""
    desk.score(audience, "--campaign", "May", "--holdout", 0.2, *flags, policy=policy)
    by_status = desk.read("ledger.csv").groupby("status")["customer_id"].agg(list)
    return by_status["contacted"], by_status["held_out"]


def measure(desk, outcome="purchased", **columns):
    """These files are made up for their arithmetic, and are unlike the test."""
    name = desk.save(pd.DataFrame(columns), "orders.csv")
    return desk.run("measure", name, "--campaign", "May", "--outcome", outcome, "--as-is")


def test_the_absent_count_as_zero_and_a_repeat_buyer_once(desk, audience):
    desk.project.write(ECONOMICS, replace(demo.ECONOMICS, fixed_cost=100.0))
    contacted, held_out = send(desk, audience[:1000])
    assert (len(contacted), len(held_out)) == (800, 200)
    desk.project.write(ECONOMICS, replace(demo.ECONOMICS, value=1.0))
    buyers = [*contacted[:199], contacted[199].lower(), *contacted[:50], *held_out[:20], "who"]
    result = measure(desk, customer_id=buyers, purchased=1)
    # 200 sales at a margin of 32 less the coupon of 5; 800 contacts; 80 would have bought anyway.
    assert result["profit"]["value"] == pytest.approx(200 * 27 - 80 - 80 * 32 - 100)
    assert result["spend"] == pytest.approx(200 * 5 + 80 + 100)
    assert result["extra_outcome"]["value"] == pytest.approx(120)
    textbook = 1.96 * 800 * (27**2 * 0.25 * 0.75 / 800 + 32**2 * 0.1 * 0.9 / 200) ** 0.5
    assert 1 < (result["profit"]["high"] - result["profit"]["value"]) / textbook < 1.03
    assert (result["matched"], result["matched_loosely"], result["unmatched"]) == (220, 1, 1)
    assert '"who"' in result["warnings"][0]
    frozen = open_campaign(desk.project, "May").record.forecast.profit
    assert result["forecast"]["value"] == frozen.value


def test_order_values_add_up_and_bear_the_discount(desk, audience):
    desk.project.write(ECONOMICS, replace(demo.ECONOMICS, value="order_value"))
    contacted, held_out = send(desk, audience[:1000], policy="everyone:10% off")
    buyers = [*contacted[:100], *contacted[:100], *held_out[:10]]
    result = measure(desk, customer_id=buyers, purchased="yes", order_value=50)
    assert result["profit"]["value"] == pytest.approx(10_000 * 0.3 - 80 - 4 * 500 * 0.4)
    desk.save(pd.DataFrame({"customer_id": buyers, "purchased": 1}), "orders.csv")
    flags = "orders.csv", "--campaign", "May", "--outcome", "purchased"
    assert '"order_value"' in desk.refusal("measure", *flags)


def test_churn_pays_on_those_who_stay_at_their_known_value(desk_for, train, audience):
    test = demo.demo_test(3_000).drop(columns="order_value").assign(worth=100)
    test.loc[::200, "worth"] = 90
    test["churned"] = 1 - test.pop("purchased")
    roles = replace(demo.ROLES, outcome="churned", lower_is_better=True)
    desk = desk_for(train(test, roles, replace(demo.ECONOMICS, value="worth")))
    contacted, held_out = send(desk, audience[:1000].assign(worth=100))
    assert desk.read()["uplift_5 off"].mean() < 0
    result = measure(desk, "churned", customer_id=contacted[:80] + held_out[:60], churned=1)
    assert result["profit"]["value"] == pytest.approx(720 * 35 - 80 - 560 * 40)


def test_revenue_is_summed_and_a_coupon_paid_once(desk_for, train, audience):
    test = demo.demo_test(3_000).drop(columns="purchased")
    roles, economics = replace(demo.ROLES, outcome="order_value"), demo.ECONOMICS
    desk = desk_for(train(test, roles, replace(economics, value=1.0)))
    contacted, held_out = send(desk, audience[:1000])
    buyers = 2 * contacted[:100] + held_out[:10]
    result = measure(desk, "total", customer_id=buyers, total="$30.00")
    assert result["profit"]["value"] == pytest.approx(0.4 * 6_000 - 500 - 80 - 4 * 0.4 * 300)


def test_an_id_that_could_be_either_of_two_customers_is_not_guessed(desk, audience):
    ids = ["07", "007", *map(str, range(100, 198))]
    send(desk, audience[:100].assign(customer_id=ids))
    result = measure(desk, customer_id=["7", "07", "100.0"], purchased=1)
    assert (result["matched"], result["matched_loosely"], result["unmatched"]) == (2, 1, 1)


def test_a_file_without_the_held_out_is_questioned_even_if_vouched_for(desk, audience):
    contacted, _ = send(desk, audience[:1000])
    result = measure(desk, customer_id=contacted[:200], purchased=1)
    assert "Nobody who was held out" in result["warnings"][0]


def test_what_cannot_be_measured_is_refused(desk, audience):
    desk.score(audience[:200], "--campaign", "Whole")
    send(desk, audience[:200])

    def refusal(campaign, ids, value=1):
        name = desk.save(pd.DataFrame({"customer_id": ids, "purchased": value}), "orders.csv")
        return desk.refusal("measure", name, "--campaign", campaign, "--outcome", "purchased")

    assert "held nobody out" in refusal("Whole", ["C1000001"])
    assert 'Choose from "May", "Whole"' in refusal("June", ["C1000001"])
    assert "None of the file's 2 IDs" in refusal("May", ["a", "b"])
    assert "blank on every row" in refusal("May", ["C1000001", "C1000002"], "")
    assert "rounded" in refusal("May", ["C1000001", "1.2E+15"])


def test_the_random_slice_becomes_a_test_with_each_customers_own_row(desk, audience):
    desk.score(audience, "--campaign", "May", "--random", 0.4)
    ledger = desk.read("ledger.csv").set_index("customer_id")
    desk.save(audience.query("age > 50")[["customer_id"]], "orders.csv")
    outcomes = Outcomes(Source("orders.csv"), "", options=OutcomeOptions(as_is=True))
    campaign = open_campaign(desk.project, "May")
    keep_findings(desk.project, campaign, examine_outcomes(desk.project, campaign, outcomes))
    new = project_from_slice(Home(), desk.project, campaign)
    test = read_experiment(new.current(DATA))
    assert set(test.ids) == set(ledger.index[ledger["status"].str.startswith("random")])
    assert list(np.array(test.arm_names)[test.arm]) == list(ledger["offer"][test.ids])
    assert list(test.y == 1) == list(test.features["age"] > 50)
    assert read_economics(new) == demo.ECONOMICS
