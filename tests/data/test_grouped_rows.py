"""Rows that are not separate evidence never get a narrow interval unasked."""

import numpy as np
import pandas as pd
import pytest

from uplift_core.data.checks.groups import widening


def in_groups(random, name, groups, size, spread=1.0):
    """Whole groups get an arm, and `spread` makes their outcomes alike."""
    group = random.permutation(np.repeat(np.arange(groups), size))
    noise = random.normal(size=len(group))
    return pd.DataFrame(
        {
            name: [f"G{number}" for number in group],
            "offer": random.choice(["control", "mail"], groups)[group],
            "revenue": (10 + spread * random.normal(size=groups)[group] + noise).round(2),
            "age": random.integers(18, 80, len(group)),
        }
    )


def check_named(name, summary):
    return next((check for check in summary.checks if check.name == name), None)


@pytest.mark.parametrize(("name", "groups", "size"), [("customer_id", 200, 30), ("id", 900, 3)])
def test_a_customers_id_whose_rows_share_an_arm_is_asked_about(
    prepared, random, name, groups, size
):
    check = check_named("Groups", prepared(in_groups(random, name, groups, size)).summary)
    assert check.level == "stop" and f"--id {name}" in check.with_flags


@pytest.mark.parametrize(("name", "groups"), [("shop", 12), ("outlet_no", 4), ("unit", 60)])
@pytest.mark.parametrize("is_number", [False, True])
def test_a_test_by_groups_stops_and_offers_no_way_on(prepared, random, name, groups, is_number):
    test = in_groups(random, name, groups, 200)
    test["offer"] = np.where(pd.factorize(test[name])[0] % 2, "mail", "control")
    if is_number:
        test[name] = test[name].str[1:].astype(int) + 100
    for roles in ({}, {"exclude": (name,)}, {"features": ("age",)}, {"before_send": (name,)}):
        (stop,) = prepared(test, **roles).summary.stops
        assert stop.name == "Groups" and "--" not in stop.with_flags


def test_offers_given_above_a_threshold_are_no_test(prepared, random):
    spend = random.lognormal(4, 0.7, 5000).round(3)
    test = pd.DataFrame({"offer": np.where(spend > 55, "mail", "control"), "past_spend": spend})
    test["revenue"] = (spend * random.gamma(2, 0.5, 5000)).round(2)
    assert "not by chance" in check_named("Groups", prepared(test).summary).message


def test_a_code_for_the_arm_and_the_segment_is_no_group(prepared, trial):
    trial["purchased"] |= trial["region"].eq("EMEA") & (trial["age"] > 50)
    summary = prepared(trial.assign(code=trial["offer"].str[:2] + trial["region"])).summary
    assert not summary.stops and summary.leaks == ("code",)


def test_households_are_found_beside_a_customers_own_id(prepared, random):
    test = in_groups(random, "household_id", 2000, 2).rename_axis("customer_id").reset_index()
    assert "about 1.2 times as wide" in check_named("Groups", prepared(test).summary).message


def test_batches_of_a_send_and_regions_of_a_random_split_pass(prepared, random):
    batches = in_groups(random, "batch_id", 40, 100, spread=0)
    regions = in_groups(random, "region", 40, 100)
    regions["offer"] = random.permutation(regions["offer"])
    for test in (batches, regions):
        assert check_named("Groups", prepared(test).summary) is None


def test_a_file_sorted_by_arm_is_no_different(prepared, random):
    test = in_groups(random, "customer_id", 2000, 30).sort_values(["offer", "customer_id"])
    assert check_named("Groups", prepared(test).summary).level == "stop"


def test_what_customers_did_with_the_mail_is_a_leak_and_no_group(prepared, trial):
    status = np.where(trial["purchased"], "clicked ", "ignored ") + trial["offer"]
    summary = prepared(trial.assign(mail=status.mask(trial["offer"] == "No coupon", "-"))).summary
    assert "mail" in summary.leaks and not summary.stops


def test_the_widening_is_that_of_the_design_effect(random):
    test = in_groups(random, "id", 4000, 9)
    group, arm = pd.factorize(test["id"])[0], (test["offer"] == "mail").to_numpy(np.int8)
    # Half of the variance is shared, so the design effect is 1 + (9 - 1) / 2.
    assert widening(group, arm, test["revenue"].to_numpy()) == pytest.approx(5**0.5, rel=0.03)


def test_any_word_for_a_blank_id_is_not_one_customer(prepared, trial):
    trial.loc[:99, "customer_id"] = ["nan", "\\N"] * 50
    assert prepared(trial).summary.rows == len(trial)
