"""Columns that carry the outcome are found by what they do, and honest ones are left alone."""

import numpy as np
import pandas as pd
import pytest

from uplift_core.errors import InputError

ROWS = 8000
SENT = pd.Timestamp("2025-03-03")


def days(offsets):
    return (SENT + pd.to_timedelta(offsets, "D")).strftime("%Y-%m-%d")


@pytest.fixture
def appeal(random):
    """A letter that does nothing, so no difference between the arms can give a leak away."""
    gave = random.random(ROWS) < 0.06
    earlier = random.lognormal(3.5, 0.9, ROWS).round()
    table = pd.DataFrame(
        {
            "group": random.choice(["control", "letter"], ROWS),
            "converted": gave.astype(int),
            "age": random.integers(18, 90, ROWS),
            "prior_gift": earlier,
        }
    )
    return table, (gave * earlier * random.lognormal(0, 0.5, ROWS)).round(), earlier


LEAKS = {
    "sum": lambda gift, earlier, rng: gift + earlier,
    "difference": lambda gift, earlier, rng: gift - earlier,
    "difference with wild values": lambda gift, earlier, rng: np.where(
        rng.random(ROWS) < 0.01, -rng.lognormal(9, 2, ROWS).round(), gift - earlier
    ),
    "sum with blanks": lambda gift, earlier, rng: np.where(
        rng.random(ROWS) < 0.4, np.nan, gift + earlier
    ),
    "points": lambda gift, earlier, rng: 7 * (gift + earlier) + 100,
    "near copy": lambda gift, earlier, rng: np.where(rng.random(ROWS) < 0.002, 30, gift),
    "date": lambda gift, earlier, rng: days(
        np.where(gift > 0, rng.integers(0, 20, ROWS), -rng.integers(1, 700, ROWS))
    ),
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("is_amount", [False, True])
def test_a_trace_of_the_outcome_is_never_a_feature(prepared, appeal, random, leak, is_amount):
    table, gift, earlier = appeal
    table["f7"] = LEAKS[leak](gift, earlier, random)
    if is_amount:
        table = table.drop(columns="converted").assign(revenue=gift)
    summary = prepared(table).summary
    assert summary.features == ("age", "prior_gift") and summary.leaks == ("f7",)
    assert {question.column for question in summary.questions} <= {"f7"}


def test_leaks_that_hide_each_other_among_many_columns_are_all_found(prepared, appeal, random):
    table, gift, earlier = appeal
    noise = pd.DataFrame(random.lognormal(0, 1, (ROWS, 60)).round(2)).add_prefix("n")
    online, orders = random.gamma(2, 40, ROWS).round(), 1 + random.poisson(6, ROWS)
    table = table.join(noise).assign(prior_online=online, prior_orders=orders)
    leaks = {
        "total": earlier + online + gift,
        "amountchange": gift - earlier,
        "order_count": orders + (gift > 0),
        "current_average": ((online + gift) / (orders + (gift > 0))).round(4),
    }
    assert set(prepared(table.assign(**leaks)).summary.leaks) == set(leaks)


def test_a_ratio_to_a_steady_amount_is_found(prepared, random):
    before = random.lognormal(4, 1, ROWS).round(2)
    revenue = (before**0.5 * random.lognormal(2, 0.7, ROWS)).round(2)
    table = pd.DataFrame({"group": random.choice(["control", "mail"], ROWS), "revenue": revenue})
    table = table.assign(past_spend=before, growth=(revenue / before - 1).round(4))
    assert prepared(table).summary.leaks == ("growth",)


def test_a_partial_trace_is_found_by_what_it_does_to_the_effect(prepared, random):
    mailed = random.random(ROWS) < 0.5
    revenue = (random.gamma(4, 10, ROWS) + 3 * mailed).round(2)
    other = random.normal(0, 200, ROWS)
    table = pd.DataFrame({"group": np.where(mailed, "mail", "control"), "revenue": revenue})
    table = table.assign(past=other, f2=other + revenue + random.normal(0, 10, ROWS)).round(2)
    (question,) = prepared(table).summary.questions
    assert question.recommended == "f2"


@pytest.mark.parametrize("zero_share", [0, 0.4])
@pytest.mark.parametrize("lift", [0, 0.1])
def test_a_strong_honest_predictor_gets_no_question(prepared, random, lift, zero_share):
    mailed = random.random(ROWS) < 0.5
    last_year = random.gamma(3, 50, ROWS) * (random.random(ROWS) >= zero_share)
    revenue = last_year * random.gamma(16, 1 / 16, ROWS) * (1 + lift * mailed)
    table = pd.DataFrame({"group": np.where(mailed, "mail", "control"), "revenue": revenue})
    table["last_year_spend"] = last_year
    assert np.corrcoef(last_year, revenue)[0, 1] > 0.88
    summary = prepared(table.round(2)).summary
    assert summary.features == ("last_year_spend",) and not summary.stops


def test_a_date_after_a_known_send_goes_but_a_renewal_date_stays(prepared, appeal, random):
    table, offsets = appeal[0], random.integers(-300, 60, ROWS)
    table = table.assign(last_login=days(offsets), renewal_date=days(offsets[::-1]))
    summary = prepared(table, sent="2025-03-03").summary
    assert summary.leaks == ("last_login",) and not summary.stops


def test_naming_a_leak_among_the_features_is_asked_about(prepared, appeal):
    table, gift, _ = appeal
    chosen = {"features": ("age", "gift")}
    (question,) = prepared(table.assign(gift=gift), **chosen).summary.questions
    assert "--after-send gift" in question.with_flags and len(question.choices) == 1
    assert not prepared(table.assign(gift=gift), after_send=("gift",), **chosen).summary.stops


@pytest.mark.parametrize(
    "roles",
    [{}, {"exclude": ("total",)}, {"after_send": ("total",)}, {"features": ("prior_gift",)}],
)
def test_a_leak_that_is_left_out_is_no_value_either(prepared, appeal, roles):
    table, gift, earlier = appeal
    experiment = prepared(table.assign(total=gift + earlier), **roles).experiment
    experiment.require_known_before("prior_gift", "the value")
    with pytest.raises(InputError, match="recorded after the send"):
        experiment.require_known_before("total", "the value")


def test_a_rule_on_who_can_respond_is_asked_about_and_a_later_step_is_not(prepared, appeal, random):
    table, mailed = appeal[0], appeal[0]["group"] == "letter"
    rule = table.assign(f1=table["converted"] | (random.random(ROWS) < 0.3))
    (question,) = prepared(rule).summary.questions
    assert (question.column, question.recommended) == ("f1", "before the send")
    kept = prepared(rule, before_send=("f1",)).summary
    assert "f1" in kept.features and not kept.stops and not kept.caveats

    step = table.assign(f1=table["converted"] | (random.random(ROWS) < 0.2 + 0.2 * mailed))
    summary = prepared(step).summary
    assert summary.leaks == ("f1",) and not summary.stops


def test_columns_that_spell_out_the_offer_go_unasked(prepared, appeal, random):
    table = appeal[0]
    match = random.integers(1, 4, ROWS) * (table["group"] == "letter")
    table = table.assign(match=match, match2=(match == 2) * 1, match3=(match == 3) * 1)
    summary = prepared(table).summary
    assert set(summary.leaks) == {"match", "match2", "match3"} and not summary.stops


def test_a_status_that_every_buyer_has_is_asked_about(prepared, appeal, random):
    table = appeal[0]
    status = np.where(table["converted"], "active", random.choice(["active", "idle", "lost"], ROWS))
    (question,) = prepared(table.assign(status=status)).summary.questions
    assert (question.column, question.recommended) == ("status", "after the send")


def test_a_column_that_two_checks_doubt_is_asked_about_once(prepared, appeal, random):
    table, has_app = appeal[0], random.random(ROWS) < 0.5
    table["group"] = np.where(random.random(ROWS) < 0.38 + 0.35 * has_app, "letter", "control")
    table = table.assign(has_app=has_app * 1, converted=table["converted"] * has_app)
    assert [each.column for each in prepared(table).summary.questions] == ["has_app"]


def test_an_amount_that_is_the_outcome_but_for_a_few_rows_is_asked_about(prepared, appeal, random):
    table, revenue = appeal[0].drop(columns="converted"), random.gamma(4, 20, ROWS).round(2)
    table = table.assign(revenue=revenue, f3=revenue * (random.random(ROWS) > 0.05))
    assert [each.column for each in prepared(table).summary.questions] == ["f3"]
