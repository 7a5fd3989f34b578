"""A test's waves are settled before the send, whatever the user says of them."""

import numpy as np
import pandas as pd
import pytest

ROWS = 20_000
DAYS = np.array(["2025-03-03", "2025-03-10"])


@pytest.fixture
def ramp(random):
    """The offer does nothing. The second wave gets it more often, and buys more anyway."""
    wave = random.integers(0, 2, ROWS)
    is_offered = random.random(ROWS) < np.where(wave, 0.9, 0.3)
    table = pd.DataFrame(
        {
            "group": np.where(is_offered, "offer", "control"),
            "converted": (random.random(ROWS) < np.where(wave, 0.3, 0.1)).astype(int),
            "age": random.integers(18, 90, ROWS),
        }
    )
    return table, wave


@pytest.mark.parametrize("name", ["send_date", "wave", "Batch no", "send_week", "ramp_phase"])
def test_the_result_is_adjusted_for_them_all_the_same(prepared, ramp, name):
    table, wave = ramp
    table[name] = DAYS[wave] if name == "send_date" else wave + 1
    summary = prepared(table, after_send=(name,)).summary
    offer = summary.arms[1]
    assert not summary.stops and summary.features == ("age",)
    assert offer.difference.value > 0.1 and abs(offer.adjusted_difference.value) < 0.025


def test_so_is_a_day_of_the_send_under_any_name(prepared, ramp):
    table, wave = ramp
    summary = prepared(table.assign(f1=DAYS[wave]), sent="f1", after_send=("f1",)).summary
    assert abs(summary.arms[1].adjusted_difference.value) < 0.025


@pytest.mark.parametrize(
    ("name", "of_the_control"),
    [("send_date", ""), ("send_date", "1900-01-01"), ("batch", ""), ("batch", "none")],
)
def test_one_that_only_the_offer_has_is_not_adjusted_for(prepared, random, name, of_the_control):
    is_offered, wave = random.random(ROWS) < 0.5, random.integers(0, 2, ROWS)
    own = DAYS[wave] if name == "send_date" else np.array(["a", "b"])[wave]
    table = pd.DataFrame(
        {
            "group": np.where(is_offered, "offer", "control"),
            "converted": (random.random(ROWS) < 0.1).astype(int),
            "age": random.integers(18, 90, ROWS),
            name: np.where(is_offered, own, of_the_control),
        }
    )
    summary = prepared(table, after_send=(name,)).summary
    assert not summary.stops and (summary.design, summary.rows) == ("randomised", ROWS)


@pytest.mark.parametrize("name", ["week", "batch"])
def test_one_that_only_buyers_have_is_not_adjusted_for(prepared, random, name):
    is_offered = random.random(ROWS) < 0.5
    bought = random.random(ROWS) < np.where(is_offered, 0.2, 0.1)
    table = pd.DataFrame(
        {
            "group": np.where(is_offered, "offer", "control"),
            "converted": bought.astype(int),
            "age": random.integers(18, 90, ROWS),
            name: np.where(bought, random.integers(1, 4, ROWS), np.nan),
        }
    )
    summary = prepared(table, after_send=(name,)).summary
    assert not summary.stops and summary.design == "randomised" and name in summary.leaks
