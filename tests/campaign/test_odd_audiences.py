"""Audiences from a later day, with a broken column, or of a chosen few."""

import json
import shlex
import shutil
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from tests.campaign.dated_customers import LATER, ROWS, SENT, customers, train
from uplift_core.campaign.drift import pooled, sample_of
from uplift_core.campaign.odd_columns import find_fault
from uplift_core.cli.main import main


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("odd"), *customers(8_000, 0, SENT))


class Sender:
    def __init__(self, project, folder, capsys):
        self.project, self.folder, self.capsys = project, folder, capsys

    def _score(self, audience, flags):
        audience.to_csv(self.folder / "audience.csv", index=False)
        (self.folder / "list.csv").unlink(missing_ok=True)
        self.capsys.readouterr()
        paths = [self.project, self.folder / "audience.csv", "--out", self.folder / "list.csv"]
        return main(["score", *map(str, paths), *shlex.split(flags)])

    def assert_lists(self, audience, responds, flags=""):
        assert self._score(audience, flags) == 0, self.capsys.readouterr().err
        listed = audience["id"].isin(pd.read_csv(self.folder / "list.csv")["id"])
        assert (listed == responds).mean() > 0.97
        return self.capsys.readouterr().out

    def question(self, audience, flags=""):
        assert self._score(audience, flags) == 2
        assert not (self.folder / "list.csv").exists()
        return self.capsys.readouterr().err


@pytest.fixture
def sender(trained, tmp_path, capsys):
    return Sender(shutil.copytree(trained, tmp_path / "p"), tmp_path, capsys)


@pytest.mark.parametrize("day", [SENT, LATER])
def test_the_same_habits_give_the_same_list_on_any_day(sender, day):
    audience, responds = customers(ROWS, 1, day)
    assert f"days before {day}, worked out" in sender.assert_lists(audience, responds)
    told = json.loads(sender.assert_lists(audience, responds, f"--sent {day} --json"))
    assert told["sent"] == told["dates_counted_from"] == str(day)


def test_a_lapsed_audience_is_asked_for_its_day(sender):
    audience, responds = customers(ROWS, 1, LATER)
    lapsed = audience.last_order < pd.Timestamp(LATER - timedelta(150))
    assert "--sent DATE" in sender.question(audience[lapsed])
    sender.assert_lists(audience[lapsed], responds[lapsed], f"--sent {LATER}")


def test_a_test_of_the_lapsed_is_asked_for_its_day_once(tmp_path, capsys):
    project = train(tmp_path, *customers(8_000, 0, SENT - timedelta(90)))
    sender = Sender(project, tmp_path, capsys)
    audience, responds = customers(ROWS, 1, LATER - timedelta(90))
    assert "--test-sent DATE" in sender.question(audience, f"--sent {LATER}")
    sender.assert_lists(audience, responds, f"--sent {LATER} --test-sent {SENT}")
    sender.assert_lists(audience, responds, f"--sent {LATER}")
    assert main(["segments", str(project)]) == 0
    assert "at least 290 days before the send" in capsys.readouterr().out


def test_each_wave_of_a_test_counts_from_its_own_day(tmp_path, capsys):
    test, responds = customers(8_000, 0, SENT)
    delay = pd.to_timedelta(test["id"] % 3 * 60, unit="D")
    test = test.assign(last_order=test.last_order + delay, wave=pd.Timestamp(SENT) + delay)
    sender = Sender(train(tmp_path, test, responds, "--sent", "wave"), tmp_path, capsys)
    sender.assert_lists(*customers(ROWS, 1, LATER))


def test_broken_columns_are_named_at_once_with_no_false_way_out(sender):
    audience, _ = customers(ROWS, 1, SENT)
    asked = sender.question(audience.assign(spend=0, region=audience.region.str[0], shoe=0))
    assert '"spend" is 0 for 100%' in asked
    assert '"region" holds values that the test did not have' in asked
    assert "shoe" not in asked
    assert "--as-is" not in asked


def test_a_column_that_lists_everyone_hides_no_other_question(sender):
    audience, _ = customers(ROWS, 1, LATER)
    lapsed = audience[audience.last_order < pd.Timestamp(LATER - timedelta(150))]
    asked = sender.question(lapsed.assign(spend=lapsed.spend * 100, region="east"))
    assert all(flag in asked for flag in ("--sent DATE", "--rescale spend", "--as-is region"))


def test_other_units_are_converted_whenever_they_come_back(sender):
    audience, responds = customers(ROWS, 1, SENT)
    in_cents = audience.assign(spend=(audience.spend * 100).round())
    assert "--rescale spend=1/100" in sender.question(in_cents)
    sender.assert_lists(in_cents, responds, "--rescale spend=1/100")
    assert "divided by 100" in sender.assert_lists(in_cents, responds)
    assert "divided by 100" not in sender.assert_lists(audience, responds)


def test_one_region_goes_on_by_an_answer_that_covers_nothing_else(sender):
    audience, responds = customers(ROWS, 1, SENT)
    south = audience.region == "south"
    assert "--as-is region" in sender.question(audience[south])
    sender.assert_lists(audience[south], responds[south], "--as-is region")
    sender.assert_lists(audience[south], responds[south])
    assert '"region" is blank' in sender.question(audience.assign(region=None))


DRAWS = {
    "amount": lambda rng, n: rng.lognormal(4, 0.8, n).round(2),
    "days": lambda rng, n: rng.exponential(90, n).round(),
    "share": lambda rng, n: rng.beta(2, 3, n).round(2),
    "count": lambda rng, n: rng.poisson(1.5, n),
    "flag": lambda rng, n: rng.random(n) < 0.1,
}


def fault_of(kind, change, rows=2_000, seed=0):
    rng = np.random.default_rng(seed)
    test, audience = (DRAWS[kind](rng, n).astype(np.float32) for n in (5_000, rows))
    return find_fault(pd.Series(test, name=kind), pd.Series(change(audience), dtype=np.float32))


@pytest.mark.parametrize(
    ("kind", "change", "code"),
    [
        ("amount", lambda x: x * 100, "units 0.01"),
        ("amount", lambda x: x / 4, "units 4e+00"),
        ("amount", lambda x: np.where(np.arange(len(x)) % 2, x, 0), "constant 0"),
        ("amount", lambda x: np.where(np.arange(len(x)) % 5, x, x * 100), "range"),
        ("amount", lambda x: -x, "range"),
        ("amount", lambda x: x * np.nan, "blank"),
        ("days", lambda x: (x / 30.4).round(), "units 30"),
        ("days", lambda x: np.where(np.arange(len(x)) % 6, x, -1), "constant -1"),
        ("share", lambda x: x / 100, "units 100"),
        ("count", lambda x: 0 * x, "constant 0"),
        ("flag", lambda x: 0 * x, "constant 0"),
        ("flag", lambda x: 1 - x, "mostly 1"),
        ("flag", lambda x: x + 1, "constant 2"),
    ],
)
def test_each_kind_of_breakage_is_found(kind, change, code):
    assert fault_of(kind, change).code == code


@pytest.mark.parametrize("rows", [1, 8, 40, 2_000])
def test_ordinary_drift_and_small_audiences_are_no_fault(rows):
    changes = {
        "amount": lambda x: x * 1.5,
        "days": lambda x: x + 30,
        "share": lambda x: np.where(np.arange(len(x)) % 10 == 9, np.nan, x**1.3),
        "count": lambda x: x + np.arange(len(x)) % 2,
        "flag": lambda x: np.maximum(x, np.arange(len(x)) % 4 == 3),
    }
    found = [fault_of(*each, rows, seed) for each in changes.items() for seed in range(10)]
    assert not any(found)


def test_the_sample_does_not_depend_on_the_chunks():
    rows = pd.DataFrame({"place": np.arange(9_000)})
    in_two = pooled(sample_of(rows[:5_500], 0), sample_of(rows[5_500:], 5_500))
    assert in_two.equals(sample_of(rows, 0))
    assert in_two["place"].mean() == pytest.approx(4_500, abs=150)
