import numpy as np
import pandas as pd
import pytest

from uplift_core.data.checks.design import examine_design
from uplift_core.data.checks.leaks import find_leaks
from uplift_core.data.features import FeatureChoice
from uplift_core.data.roles import Roles
from uplift_core.errors import InputError


def level(summary, name):
    return next(check.level for check in summary.checks if check.name == name)


def test_leaks_with_neutral_names_go_and_sound_features_stay(random):
    rows = 100_000

    def chance(share):
        return random.random(rows) < share

    arm, loyal, amount = random.integers(0, 3, rows), chance(0.3), random.gamma(2, 30, rows)
    bought = chance(np.where(loyal, 0.15, 0.01))
    tier = np.where(bought, random.integers(1, 6, rows), random.integers(0, 6, rows))
    leaks = [
        1 + bought,
        bought * amount,
        np.where(bought, amount, np.nan),
        np.where(bought & chance(0.5), amount, -1),
        bought | chance(0.1),
        (bought & chance(0.997)) | chance(0.1),
        ~bought & chance(0.1),
        bought * 1000 + amount % 100,
        pd.Categorical(np.where(bought, random.choice(["a", "c"], rows), "b")),
        np.array([7, 5, 10])[arm],
        pd.Categorical(arm * 2 + loyal),
        (arm > 0) & chance(0.05),
        np.where(arm > 0, amount, np.nan),
    ]
    sound = [
        loyal,
        amount,
        loyal * amount,
        pd.Categorical(tier),
        pd.Categorical(random.integers(0, 9000, rows)),
        np.where(chance(0.99), np.nan, amount),
        *(chance(share) for share in np.geomspace(1e-5, 1e-2, 100)),
    ]
    columns = [c if isinstance(c, pd.Categorical) else c.astype("f4") for c in leaks + sound]
    frame = pd.DataFrame({f"c{place}": column for place, column in enumerate(columns)})
    found = find_leaks(frame, arm, bought.astype(float))
    assert [suspect.columns[0] for suspect in found] == list(frame)[: len(leaks)]
    # Steps that the arms share, and marks of the treated, could be rules known beforehand.
    assert [each.columns[0] for each in found if not each.is_sure] == ["c4", "c5", "c6", "c11"]


def test_a_rescaled_numeric_outcome_is_a_copy_but_a_good_predictor_is_not(random):
    outcome = random.gamma(2, 30, 5000)
    columns = {"a": outcome * 1.19, "b": np.log(outcome), "c": outcome + random.normal(0, 5, 5000)}
    leaks = find_leaks(pd.DataFrame(columns, dtype="f4"), random.integers(0, 2, 5000), outcome)
    assert [suspect.columns for suspect in leaks] == [("a",), ("b",)]


def test_a_leak_can_be_put_back(prepared, trial):
    trial["clicked"] = trial["purchased"] | (trial["age"] > 30)
    assert prepared(trial).summary.leaks == ("clicked",)
    put_back = prepared(trial, before_send=("clicked",)).summary
    assert "clicked" in put_back.features
    assert [check.name for check in put_back.caveats] == ["Leaks"]


def test_sound_tests_with_200_features_are_not_asked_about(random):
    rows = 3000
    draws = [random.lognormal(0, 2, (rows, 100)), random.random((rows, 100)) < 0.01]
    frame = pd.DataFrame(np.hstack(draws), dtype="f4").rename(columns=str)
    for _ in range(15):
        arm = random.choice(3, rows, p=[0.1, 0.45, 0.45])
        found = examine_design(frame, FeatureChoice(list(frame)), arm, random.random(rows), Roles())
        assert found.checks[0].level == "ok"


@pytest.fixture
def uneven(random):
    """Loyal customers buy more and were mailed more, but the mail does nothing."""
    rows = 20_000
    loyalty = random.random(rows)
    chance = np.where(loyalty > 0.5, 0.8, 0.3)
    mailed = random.random(rows) < chance
    return pd.DataFrame(
        {
            "treatment": mailed.astype(int),
            "bought": (random.random(rows) < 0.05 + 0.3 * (loyalty > 0.5)).astype(int),
            "loyalty": loyalty,
            "tier": np.where(loyalty > 0.5, "gold", "basic"),
            "of_mail": chance,
            "of_own": np.where(mailed, chance, 1 - chance).round(2),
            "noise": random.normal(size=rows),
        }
    )


def test_a_column_that_differs_between_arms_is_asked_about(prepared, uneven):
    summary = prepared(uneven[["treatment", "bought", "tier", "noise"]]).summary
    (stop,) = summary.stops
    assert [question.column for question in stop.questions] == ["tier"]
    assert "--before-send tier (before the send; recommended)" in stop.with_flags
    assert "--after-send tier" in stop.with_flags


@pytest.mark.parametrize(
    ("roles", "design"),
    [
        ({"propensity": "of_mail", "exclude": ("of_own",)}, "column"),
        ({"propensity": "of_own"}, "column"),
        ({"strata": ("tier",), "exclude": ("of_own",)}, "strata"),
        ({"features": ("tier", "noise")}, "strata"),
        ({"features": ("loyalty", "noise")}, "estimated"),
    ],
)
def test_a_split_that_differs_by_segment_shows_no_false_effect(prepared, uneven, roles, design):
    result = prepared(uneven, **roles)
    summary, mailed = result.summary, result.summary.arms[1]
    assert (summary.design, summary.stops) == (design, ())
    assert mailed.difference.low > 0.1
    assert mailed.adjusted_difference.low < 0 < mailed.adjusted_difference.high
    assert np.abs(result.experiment.propensity - uneven["of_own"]).mean() < 0.025
    assert sum(map(sum, summary.overlap.counts.values())) == len(uneven)


def test_customers_with_nobody_to_compare_with_are_trimmed(prepared, uneven):
    uneven.loc[:999, ["tier", "treatment"]] = ["always mailed", 1]
    result = prepared(uneven[["treatment", "bought", "tier"]], strata=("tier",))
    assert (result.summary.overlap.trimmed, result.summary.rows) == (1000, 19_000)
    assert sum(arm.rows for arm in result.summary.arms) == 20_000
    assert result.experiment.ids[0] == 1001


def test_chances_that_do_not_fit_the_arms_are_refused(prepared, uneven):
    with pytest.raises(InputError, match="do not fit"):
        prepared(uneven.assign(of_own=0.1), propensity="of_own")


def test_the_split_is_checked_against_the_plan(prepared, trial):
    for control, expected in [(1, "ok"), (1.2, "stop")]:
        plan = (("no coupon", control), ("5 off", 1), ("10% off", 1))
        assert level(prepared(trial, planned_split=plan).summary, "Split") == expected


def test_huge_orders_and_free_text_are_pointed_out(prepared, trial, random):
    trial["revenue"] = (trial.pop("purchased") * random.gamma(2, 30, len(trial))).round(2)
    assert level(prepared(trial).summary, "Huge orders") == "ok"
    trial.loc[3, "revenue"] = 50_000
    trial["comment"] = "call back " + trial["customer_id"]
    summary = prepared(trial).summary
    assert level(summary, "Huge orders") == level(summary, "Features") == "warning"
    assert list(summary.left_out) == ["comment"]
