from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uplift_core.campaign import audience as scoring
from uplift_core.campaign import screening
from uplift_core.data import demo
from uplift_core.report import exports
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import ECONOMICS, TARGETING
from uplift_core.store.runs import require_run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Targeting

EVERYONE = "everyone:5 off"


def test_the_list_holds_only_customers_to_contact_best_first(desk, audience):
    result, listed = desk.score(audience), desk.read()
    assert list(listed) == [
        "customer_id",
        "offer",
        "expected_profit",
        "uplift_5 off",
        "uplift_10% off",
    ]
    assert (desk.folder / "list.csv").read_bytes().startswith(b"customer_id,offer,")
    assert listed["expected_profit"].is_monotonic_decreasing
    assert listed["expected_profit"].min() > 0
    assert listed["offer"].value_counts().to_dict() == result["offers"]
    assert (result["rows"], result["held_out"]) == (len(audience), 0)


def test_the_tests_own_list_is_forecast_as_in_the_policy_table(desk):
    desk.project.write(TARGETING, Targeting("nobody", budget=1))
    result = desk.score(None, "--no-limits")
    row = Decision(DRScores(require_run(desk.project).study, demo.ECONOMICS)).table["s"]
    assert result["offers"]["5 off"] == round(6_000 * row.shares["5 off"])
    assert result["profit"]["value"] == pytest.approx(6_000 * row.profit.value, rel=1e-4)
    assert result["profit"]["low"] < 6_000 * row.profit.low


def test_row_order_column_order_and_chunk_size_change_no_byte(desk, audience, monkeypatch):
    flags = "--budget", 2_000, "--holdout", "10%", "--random", 0.05, "--seed", 3
    twice = pd.concat([audience, audience[:200].assign(share_bought_on_sale=0.9)])
    desk.score(twice, *flags)
    monkeypatch.setattr(scoring, "MOST_CHUNK_ROWS", 700)
    monkeypatch.setattr(screening, "ROWS_A_SEARCH", 1_500)
    monkeypatch.setattr(exports, "ROWS_A_SORT", 200)
    desk.score(twice.sample(frac=1, random_state=1).iloc[:, ::-1], *flags, out="again.csv")
    assert (desk.folder / "list.csv").read_bytes() == (desk.folder / "again.csv").read_bytes()


@pytest.mark.parametrize("holdout", [0, 0.3])
def test_exact_costs_fill_the_budget_and_never_pass_it(desk, audience, holdout):
    costs = {"5 off": 0.1, "10% off": 0.1}
    economics = replace(demo.ECONOMICS, conversion_cost={}, discount_share={}, fixed_cost=20.0)
    desk.project.write(ECONOMICS, replace(economics, contact_cost=costs))
    result = desk.score(audience, "--budget", 90, "--holdout", holdout, "--seed", 0)
    assert 698 <= len(desk.read()) <= 700
    assert result["spend"] == pytest.approx(
        dict.fromkeys(result["spend"], 20 + len(desk.read()) / 10)
    )
    assert result["held_out"] == pytest.approx(700 * holdout / (1 - holdout), abs=2)
    assert result["chance_over_budget"] == 0


def test_limits_bind_those_contacted_with_the_random_slice_among_them(desk, audience):
    limits = "--budget", 1_500, "--max-contacts", 600, "--max-offer", "10% off=90"
    limits += "--budget-risk", "50%"
    result = desk.score(audience, *limits, "--holdout", 0.2, "--random", 0.06, "--seed", 0)
    assert len(desk.read()) <= 600 and result["offers"]["10% off"] <= 90
    assert 1_350 < result["spend"]["value"] <= 1_500
    ledger = desk.read("ledger.csv")
    assert ledger["expected_spend"].sum() == pytest.approx(result["spend"]["value"], rel=1e-5)
    drawn = ledger[ledger["status"].str.startswith("random")]
    assert set(drawn["offer"]) == set(demo.ARMS) and len(drawn) == pytest.approx(180, abs=45)
    assert drawn["probability"].to_numpy() == pytest.approx(1 / 3)


def test_no_send_file_holds_anyone_suppressed_or_held_out(desk, audience):
    desk.save(audience[["customer_id"]][:300], "stop.csv")
    flags = "--suppress", "stop.csv", "--holdout", 0.2, "--random", 0.1
    result = desk.score(audience, *flags, "--everyone")
    ledger, listed = desk.read("ledger.csv").set_index("customer_id"), desk.read()
    assert set(ledger["status"][listed["customer_id"]]) == {
        "contacted",
        "random_offer",
        "not_targeted",
    }
    assert listed["offer"].value_counts().to_dict() == result["offers"]
    assert len(ledger) == len(audience) and result["suppressed"] == 300
    held_out = ledger[ledger["status"] == "held_out"]
    assert set(held_out["offer"]) == {"No coupon"} and "" not in set(held_out["targeted_with"])


def test_suppression_matches_ids_that_a_spreadsheet_has_changed(desk, audience):
    ids = ["00123", "456", "Ann@X.org", " k7 ", "789", "+4915112", "55.0", "1230", "45"]
    stop = ["123", "000456", "ann@x.ORG", "k7", "789.0", "4915112", "55"]
    desk.save(pd.DataFrame({"customer_id": stop}), "stop.csv")
    customers = audience[:9].assign(customer_id=ids)
    result = desk.score(customers, "--suppress", "stop.csv", policy=EVERYONE)
    assert set(desk.read()["customer_id"]) == {"1230", "45"}
    assert "7 rows of the audience, 7 of them only when" in result["notes"][0]


def test_the_budget_goes_to_those_who_are_not_suppressed(desk, audience):
    desk.score(audience, "--max-contacts", 100)
    desk.save(desk.read()[["customer_id"]], "stop.csv")
    desk.score(audience, "--max-contacts", 100, "--suppress", "stop.csv", out="next.csv")
    assert len(set(desk.read("next.csv")["customer_id"]) - set(desk.read()["customer_id"])) == 100


def test_a_repeated_id_is_contacted_once_and_a_blank_never(desk, audience):
    customers = audience[:6].assign(customer_id=["a", "a", " a", "b", "", "007"])
    counts = desk.score(customers, policy=EVERYONE)["counts"]
    assert sorted(desk.read()["customer_id"].str.strip()) == ["007", "a", "b"]
    assert (counts["repeated_id"], counts["no_id"]) == (2, 1)


def test_drift_new_categories_and_new_blanks_are_reported(desk, audience):
    assert desk.score(audience)["warnings"] == []
    odd = audience.assign(average_basket=2 * audience["average_basket"])
    odd.loc[:599, "region"] = "Abroad"
    odd.loc[:5, "orders_last_year"] = np.nan
    result = desk.score(odd)
    assert result["drift"]["average_basket"] > 0.5 and result["drift"]["age"] < 0.06
    assert '"region" is blank or unknown for 20%' in result["warnings"][0]
    assert "average_basket" in result["warnings"][1]
    notes = " ".join(result["notes"])
    assert "did not have, read as blanks: 600" in notes and '"orders_last_year" had no' in notes


def test_the_forecast_follows_an_audience_that_differs_from_the_test(desk):
    pool = demo.demo_audience(20_000)
    hunters = pool[pool["share_bought_on_sale"] > 0.55]
    profit = desk.score(hunters, policy=EVERYONE)["profit"]
    chances = demo.true_chances(hunters).sum()
    truth = 27 * chances["5 off"] - 32 * chances["No coupon"] - 0.1 * len(hunters)
    assert profit["low"] < truth < profit["high"]
    usual = desk.score(pool[: len(hunters)], policy=EVERYONE)["profit"]
    assert usual["high"] < profit["low"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--suppress", "rounded.csv"], 'rounded, such as "1.23E+18"'),
        (["--suppress", "strangers.csv"], "--allow-no-match"),
        (["--suppress", "absent.csv"], "There is no file"),
        (["--out", "audience.csv"], "one of the inputs"),
        (["--suppress", "strangers.csv", "--ledger", "strangers.csv"], "one of the inputs"),
        (["--ledger", "list.csv"], "the same name"),
        (["--report", "nowhere/report.html"], "no folder"),
        (["--holdout", "10"], "from 0 to below 1"),
        (["--budget", "-1"], "zero or more"),
        (["--budget", "5", "--random", "0.5"], "random slice alone"),
        (["--policy", "magic"], "There is no policy"),
        (["--header", "offer=customer_id"], "a name of its own"),
    ],
)
def test_a_refused_list_leaves_nothing_behind(desk, audience, flags, words):
    desk.save(pd.DataFrame({"customer_id": ["C1000001", "1.23E+18"]}), "rounded.csv")
    desk.save(pd.DataFrame({"customer_id": ["X1"]}), "strangers.csv")
    desk.save(audience[:200])
    before = {path: path.read_bytes() for path in desk.folder.glob("*.*")}
    assert words in desk.refusal("score", "audience.csv", "--out", "list.csv", *flags)
    assert {path: path.read_bytes() for path in desk.folder.glob("*.*")} == before
    assert list_campaigns(desk.project) == {}


def test_a_missing_feature_is_named(desk, audience):
    name = desk.save(audience.drop(columns="channel"))
    assert 'no column "channel"' in desk.refusal("score", name, "--out", "list.csv")


def test_own_scores_a_known_value_and_a_hold_out_split(desk_for, train, audience):
    test = demo.demo_test(3_000).drop(columns="customer_id").assign(worth=np.arange(3_000) % 90 + 5)
    roles = replace(demo.ROLES, id=None, exclude=("worth",), scores=("age",))
    economics = replace(demo.ECONOMICS, value="worth")
    desk = desk_for(train(test, roles, economics, ("s", "score:column=age", "net-value-x")))
    desk.score(None, policy=EVERYONE)
    assert sorted(map(int, desk.read()["row"])) == list(range(1, 3_001))
    numbers = desk.save(pd.DataFrame({"customer_id": [5, 6]}), "stop.csv")
    assert "no ID column" in desk.refusal("score", "--out", "list.csv", "--suppress", numbers)
    flags = desk.save(audience.drop(columns="age")), "--out", "list.csv", "--policy"
    assert 'no column "age", "worth"' in desk.refusal("score", *flags, "score")
    desk.score(audience.drop(columns="age").assign(worth=50), policy=EVERYONE)
    assert set(desk.read()["customer_id"]) == set(audience["customer_id"])
    desk.project.write(ECONOMICS, replace(economics, margin=0.9))
    assert "trained for other costs" in desk.refusal("score", *flags, "net-value-x")
