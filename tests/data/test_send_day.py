"""The day of a test's send, and the gap from it to an audience's."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uplift_core.data.calendars import Calendar, day_number, in_order, moved
from uplift_core.data.send_day import (
    SendDay,
    dated_after_send,
    known_send_day,
    on_one_day,
    read_day,
    settle_sent,
)
from uplift_core.errors import InputError
from uplift_core.reading.source import Reading

SENT = day_number(date(2024, 3, 1))
TODAY = SENT + 900
NEVER = day_number(date(9999, 12, 31))
HABITS = {
    "even": lambda rng, n: rng.integers(1, 400, n),
    "falling": lambda rng, n: 1 + rng.exponential(70, n).astype(int),
    "long tail": lambda rng, n: 1 + (60 * rng.pareto(1.5, n)).clip(0, 3000).astype(int),
}


def idle(habit="even", seed=0, rows=10_000):
    return HABITS[habit](np.random.default_rng(seed), rows).astype(np.float32)


def calendar(sent=None, **dates):
    return Calendar(in_order(dates), sent)


def place(test, sent=None, today=TODAY, **dates):
    return test.place(in_order(dates), sent, today)


def dates_named(*names):
    return [Reading(name, "date") for name in names]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("gap", [0, 30, 122])
def test_the_same_habits_give_the_gap_without_doubt(habit, gap):
    test = calendar(last_order=SENT - idle(habit))
    placed = place(test, last_order=SENT + gap - idle(habit, seed=1))
    assert (test.day, placed.gap, placed.day, placed.rivals) == (SENT, gap, SENT + gap, ())


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(
    ("share", "odd"),
    [
        (0.6, NEVER),
        (0.3, day_number(date(2030, 12, 31))),
        (0.6, day_number(date(1900, 1, 1))),
        (0.6, 0),
        (0.01, SENT + np.arange(100) * 7 + 3),
    ],
)
def test_placeholders_and_strays_do_not_move_the_day(habit, share, odd):
    days = SENT - idle(habit)
    days[: int(share * len(days))] = odd
    assert calendar(last_order=days).day == SENT


@pytest.mark.parametrize("name", ["renewal_date", "contract"])
def test_days_to_come_and_births_do_not_move_the_day(name):
    dates = {name: SENT + idle(seed=2), "born": SENT - 7000 - 40 * idle(seed=3)}
    assert calendar(last_order=SENT - idle(), **dates).day == SENT


def test_days_to_come_tell_the_day_when_nothing_else_does():
    test = calendar(renewal=SENT - 1 + idle())
    assert test.day == SENT
    assert place(test, renewal=SENT + 89 + idle(seed=1)).gap == 90


def test_births_alone_tell_no_day_and_move_nothing():
    births = SENT - 7000 - 40 * idle()
    placed = place(calendar(dob=births), SENT + 30, dob=births)
    assert placed.gap == 0
    assert [rival.doubts for rival in placed.rivals] == ["test"]
    assert place(calendar(SENT, dob=births), SENT + 30, dob=births).gap == 30


@pytest.mark.parametrize("habit", ["even", "long tail"])
def test_a_lapsed_audience_is_in_doubt_until_its_day_is_given(habit):
    test, days = calendar(last_order=SENT - idle(habit)), idle(habit, seed=1)
    lapsed = SENT + 60 - days[days > 150]
    rival = place(test, last_order=lapsed).rivals[0]
    assert rival.doubts == "audience"
    assert rival.gap == pytest.approx(60, abs=35)
    settled = place(test, SENT + 60, last_order=lapsed)
    assert (settled.gap, settled.rivals) == (60, ())


def test_an_audience_that_seems_older_than_its_test_is_in_doubt():
    test, days = calendar(last_order=SENT - idle("falling")), idle("falling", seed=1)
    assert place(test, last_order=SENT - days[days > 90]).rivals[0].gap == 0


@pytest.mark.parametrize("recent", [0.05, 0.2])
def test_the_few_who_ordered_lately_tell_the_day_of_a_dormant_base(recent):
    days = idle()
    days[int(recent * len(days)) :] += 400
    assert calendar(last_order=SENT - days).day == pytest.approx(SENT, abs=3)


def test_a_test_of_the_lapsed_is_in_doubt_only_beside_a_given_day():
    was, now = SENT - 180 - idle(), SENT + 90 - 180 - idle(seed=1)
    assert place(calendar(last_order=was), last_order=now).gap == 90
    (rival,) = place(calendar(last_order=was), SENT + 90, last_order=now).rivals
    assert (rival.gap, rival.doubts) == (90, "test")
    for sent in (None, SENT + 90):
        placed = place(calendar(SENT, last_order=was), sent, last_order=now)
        assert (placed.gap, placed.rivals) == (90, ())


def test_dates_that_run_up_to_today_leave_no_doubt():
    days = idle(seed=1)
    placed = place(calendar(last_order=SENT - idle()), last_order=TODAY - days[days < 60])
    assert (placed.day, placed.rivals) == (TODAY, ())


def test_a_given_day_before_the_audiences_own_orders_is_in_doubt():
    test = calendar(SENT, last_order=SENT - idle())
    (rival,) = place(test, SENT + 10, last_order=SENT + 375 - idle()).rivals
    assert (rival.gap, rival.doubts) == (375, "audience")


def test_a_handful_of_customers_cannot_tell_the_day():
    test = calendar(last_order=SENT - idle())
    assert place(test, last_order=SENT - np.array([200.0, 310.0])).rivals


def test_placeholders_and_blanks_stay_where_they_are():
    days = np.array([SENT, NEVER, 0, np.nan], np.float32)
    np.testing.assert_array_equal(moved(days, -5), [SENT - 5, NEVER, 0, np.nan])


def test_each_row_is_counted_from_its_own_send_day():
    frame = pd.DataFrame({"wave": SENT + np.array([0.0, 7, 21]), "seen": SENT + np.zeros(3) + 1})
    readings = dates_named("wave", "seen")
    sent = known_send_day("wave", frame)
    assert sent == SendDay(date(2024, 3, 8), "rows", "wave")
    aligned = on_one_day(frame, readings, sent)
    assert list(day_number(sent.day) - aligned["seen"]) == [-1, 6, 20]
    assert list(dated_after_send(aligned, readings, sent)["seen"]) == [True, False, False]


def test_a_send_day_that_the_control_lacks_moves_no_row():
    frame = pd.DataFrame({"wave": SENT + np.array([0, 7, np.nan, np.nan]), "seen": SENT - 3.0})
    sent = known_send_day("wave", frame)
    assert on_one_day(frame, dates_named("wave", "seen"), sent).equals(frame)


def test_what_is_given_is_a_column_or_a_day_that_reads_one_way():
    readings = dates_named("last_email_sent", "Send Date")
    assert settle_sent(None, readings) == settle_sent("send date", readings) == "Send Date"
    assert settle_sent(None, readings[:1]) is None
    assert settle_sent("31/03/2025", readings) == "2025-03-31"
    for text in ("03/04/2025", "age", "9999-12-31"):
        with pytest.raises(InputError, match="neither clearly a day"):
            settle_sent(text, readings)


@given(st.text() | st.from_regex(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}", fullmatch=True))
def test_any_text_is_a_day_or_is_refused(text):
    try:
        assert 1902 <= read_day(text).year < 2070
    except InputError as error:
        assert "not clearly a day" in str(error)


@given(*[st.lists(st.integers(-40_000, 60_000), max_size=40)] * 2, st.none() | st.just(SENT))
def test_any_dates_can_be_placed(was, now, sent):
    for name in ("last_order", "renewal", "dob"):
        test = calendar(sent, **{name: np.array(was, np.float32)})
        for day in (None, SENT + 40):
            placed = place(test, day, **{name: np.array(now, np.float32)})
            assert test.day is None or placed.day == test.day + placed.gap
