"""The learners count dates as days before the send."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import uplift_core
from uplift_core import InputError, TLearner, load_model, save_model

SENT, LATER = pd.Timestamp("2024-03-01"), pd.Timestamp("2024-07-01")
ROWS = 4_000
rng = np.random.default_rng(5)
IDLE, ARM = rng.integers(1, 365, ROWS), rng.integers(2, size=ROWS)
BOUGHT = rng.random(ROWS) < 0.1 + 0.5 * ARM * (IDLE < 90)


def customers(day):
    return pd.DataFrame({"last_order": day - pd.to_timedelta(IDLE, "D"), "size": IDLE % 3})


def fitted(features=None, **given):
    features = customers(SENT) if features is None else features
    return TLearner(random_state=0).fit(features, BOUGHT, ARM, **given)


@pytest.mark.parametrize("name", ["UpliftForest", "XLearner", "NetValueXLearner", "EruptMaximiser"])
def test_the_same_habits_months_later_get_the_same_answer_from_a_saved_model(name, tmp_path):
    model = getattr(uplift_core, name)(random_state=0).fit(customers(SENT), BOUGHT, ARM)
    save_model(model, tmp_path / "model")
    loaded, then = load_model(tmp_path / "model"), model.predict(customers(SENT))
    assert loaded.sent_ == date(2024, 3, 1)
    assert loaded.predict(customers(LATER)).equals(then)
    assert loaded.predict(customers(LATER), sent=LATER).equals(then)


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days.dt.strftime("%Y-%m-%d"),
        lambda days: days.dt.date,
        lambda days: days.dt.tz_localize("UTC"),
        lambda days: days.dt.strftime("%Y-%m-%d").mask(days.index % 9 == 1, "9999-12-31"),
        lambda days: days.mask(days.index % 9 == 0),
    ],
)
def test_dates_count_in_any_form(form):
    then, later = (
        customers(d).assign(last_order=lambda t: form(t.last_order)) for d in (SENT, LATER)
    )
    model = fitted(then)
    assert model.predict(later).equals(model.predict(then))
    assert model.predict(later)[1][IDLE < 80].mean() > 0.35


def test_some_of_the_tests_own_rows_are_not_moved():
    model, test = fitted(), customers(SENT)
    for rows in (IDLE > 200, np.arange(ROWS) == 7, IDLE < 0):
        assert model.predict(test[rows]).equals(model.predict(test)[rows])


def test_the_rest_of_a_small_test_is_not_taken_for_a_later_audience():
    idle = np.r_[np.arange(30, 1_030, 10), 1, 12]
    test = pd.DataFrame({"signup": SENT - pd.to_timedelta(idle, "D")})
    model = TLearner(random_state=0).fit(test[:100], BOUGHT[:100], ARM[:100])
    assert model.predict(test)[:100].equals(model.predict(test[:100]))
    assert len(model.predict(test[100:])) == 2


def test_a_few_later_customers_need_their_day():
    model, few = fitted(sent=SENT), customers(LATER)[IDLE < 60].head(2)
    with pytest.raises(InputError, match="sent="):
        model.predict(few)
    expected = model.predict(customers(SENT)).loc[few.index]
    assert model.predict(few, sent="2024-07-01").equals(expected)


def test_each_row_may_have_its_own_send_day():
    days = pd.Series(SENT + pd.to_timedelta(np.arange(ROWS) % 3 * 200, "D"))
    model = fitted(customers(days), sent=days)
    uplift = model.predict(customers(days), sent=days)
    assert uplift.equals(fitted().predict(customers(SENT)))


@pytest.mark.parametrize("sent", ["03/04/2024", 20240301, [SENT], pd.NaT])
def test_a_day_that_is_not_clear_is_refused(sent):
    with pytest.raises(InputError, match=r"day|rows"):
        fitted(sent=sent)


@pytest.mark.parametrize("name", ["UpliftForest", "TLearner", "DRLearner", "CausalKNN"])
def test_a_file_saved_without_dates_never_reads_later_ones_as_they_are(name, tmp_path):
    model = getattr(uplift_core, name)(random_state=0).fit(customers(SENT), BOUGHT, ARM)
    then = model.predict(customers(SENT))
    del model.dates_
    save_model(model, path := tmp_path / "model")
    assert load_model(path).predict(customers(SENT)).equals(then)
    with pytest.raises(InputError, match=r"load_model\(path, sent="):
        load_model(path).predict(customers(LATER))
    assert load_model(path, sent=SENT).predict(customers(LATER), sent=LATER).equals(then)
