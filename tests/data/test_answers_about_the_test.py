"""The split, the arms, the direction and missing outcomes: each answer gives the right result."""

import argparse
import shlex

import numpy as np
import pandas as pd
import pytest

from uplift_core.cli.data_options import add_data_options, source_and_roles
from uplift_core.cli.inspect import describe
from uplift_core.data.checks.split import is_likely
from uplift_core.data.direction import lower_is_better
from uplift_core.data.guessing import guess_roles
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles, answer
from uplift_core.data.summary import inspect_json
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Override, Source
from uplift_core.store.drafts import Setup

ROWS = 10_000


def idle_mail(random, mailed, rate, **columns):
    """The mail does nothing."""
    table = pd.DataFrame({"group": np.where(mailed, "mail", "control"), **columns})
    table["purchased"] = (random.random(ROWS) < rate).astype(int)
    return table.assign(age=random.integers(18, 80, ROWS))


def answered(question, choice):
    """The roles after a click, which must be those that the flag gives."""
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    add_data_options(parser)
    _, typed = source_and_roles(parser.parse_args(["a", *shlex.split(question.flag(choice))]))
    assert answer(Source("a"), Roles(), question, choice)[1] == typed
    return typed


def assert_no_effect(summary):
    found = summary.arms[1].adjusted_difference
    assert not summary.stops and summary.arms[1].difference.low > 0.02
    assert found.low < 0 < found.high


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("send_date", {}),
        ("send_date", {"exclude": ("send_date",)}),
        ("wave", {"exclude": ("wave",)}),
        ("wave", {"before_send": ("wave",)}),
        ("wave", {"strata": ("wave",)}),
        ("f3", {"features": ("age",)}),
    ],
)
def test_a_changed_split_is_adjusted_for_and_its_column_is_no_feature(
    prepared, random, name, roles
):
    late = random.random(ROWS) < 0.5
    values = late + 1 if name == "wave" else np.where(late, "2025-04-22", "2025-04-01")
    mailed = random.random(ROWS) < np.where(late, 0.8, 0.2)
    summary = prepared(idle_mail(random, mailed, 0.05 + 0.1 * late, **{name: values}), **roles)
    assert_no_effect(summary.summary)
    assert summary.summary.features == ("age",)


def test_leaving_out_a_possible_cause_of_the_split_does_not_end_the_question(read, random):
    gold = random.random(ROWS) < 0.5
    mailed = random.random(ROWS) < np.where(gold, 0.7, 0.3)
    table = read(idle_mail(random, mailed, 0.05 + 0.2 * gold, tier=np.where(gold, "gold", "blue")))
    (question,) = prepare(table, Roles(exclude=("tier",))).summary.questions
    assert question.recommended == "before the send"
    (question,) = prepare(table).summary.questions
    for choice, features in zip(question.choices[:2], [("tier", "age"), ("age",)], strict=True):
        summary = prepare(table, answered(question, choice)).summary
        assert_no_effect(summary)
        assert summary.features == features


def test_customers_exempt_from_the_control_are_set_aside(read, random):
    exempt = random.random(ROWS) < 0.15
    mailed = exempt | (random.random(ROWS) < 0.5)
    table = read(idle_mail(random, mailed, 0.05 + 0.3 * exempt, f1=exempt * 1))
    (question,) = prepare(table).summary.questions
    for roles in (answered(question, question.recommended), Roles(exclude=("f1",))):
        summary = prepare(table, roles).summary
        assert_no_effect(summary)
        assert (summary.rows, summary.features) == (ROWS - exempt.sum(), ("age",))
    denied = prepare(table, answered(question, "after the send")).summary
    assert [check.name for check in denied.stops] == ["Split"]


@pytest.mark.parametrize(
    "shares", [(50, 50), (10, 90), (85, 15), (1, 2), (2, 98), (1, 1, 1), (10, 45, 45), (2, 5, 3)]
)
@pytest.mark.parametrize("rows", [700, 30_011, 14_000_003])
def test_splits_that_people_choose_pass(random, shares, rows):
    assert is_likely(random.multinomial(rows, np.array(shares) / sum(shares)))


@pytest.mark.parametrize("counts", [(5701, 4302), (11_003, 9001), (7003, 7010, 5902)])
def test_an_arm_that_lost_rows_does_not(counts):
    assert not is_likely(np.array(counts))


def test_an_unlikely_split_passes_only_with_its_plan(prepared, random):
    table = idle_mail(random, random.random(ROWS) < 0.43, 0.1)
    (stop,) = prepared(table).summary.stops
    assert "--planned-split control=PERCENT" in stop.with_flags
    assert prepared(table, planned_split=(("control", 50),)).summary.stops
    assert not prepared(table, planned_split=(("control", 57),)).summary.stops


def test_outcomes_missing_from_one_arm_cannot_be_dropped(prepared, random):
    table = idle_mail(random, random.random(ROWS) < 0.5, 0.1)
    missing = (table["group"] == "mail") & (table["purchased"] == 0) & (table["age"] < 40)
    table["purchased"] = table["purchased"].mask(missing)
    for given in (None, "drop"):
        with pytest.raises(Unanswered, match="would bias") as asked:
            prepared(table, blank_outcome=given)
        assert asked.value.question.choices == ("zero",)
    assert prepared(table, blank_outcome="zero").summary.rows == ROWS


def test_many_unreadable_outcomes_are_asked_about_with_the_other_questions(read, random):
    table = idle_mail(random, random.random(ROWS) < 0.5, 0.1).rename(columns={"purchased": "left"})
    table["left"] = (table["left"] * table["age"]).astype(str).mask(table["age"] < 20, "pending")
    with pytest.raises(Unanswered, match='such as "pending"') as asked:
        prepare(read(table), Roles(outcome="left"))
    assert [each.setting for each in asked.value.questions] == ["unreadable_outcome", "better"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("purchased revenue visit y outcome converted PURCHASE signup_flag order_value", False),
        ("churn_prevented not_churned retained lapse_avoided spend_30d", False),
        ("churned Unsubscribed is_cancelled churn_30d order_cancelled", True),
        (
            "lapsed Exited returned order_returned not_purchased days_to_purchase lost_sales k9",
            None,
        ),
    ],
)
def test_only_a_plain_name_settles_the_direction(names, expected):
    assert {name: lower_is_better(name) for name in names.split()} == dict.fromkeys(
        names.split(), expected
    )


@pytest.mark.parametrize(
    ("name", "success", "expected"),
    [
        ("churned", "No", False),
        ("churned", "Yes", True),
        ("churn", "Stayed", False),
        ("outcome", "Cancelled", True),
        ("outcome", "Lapsed", None),
    ],
)
def test_the_value_that_counts_as_yes_bears_on_the_direction(name, success, expected):
    assert lower_is_better(name, success) is expected


def test_the_direction_is_asked_and_shown(read, trial):
    table = read(trial.rename(columns={"purchased": "lapsed"}))
    (question,) = prepare(table, Roles(outcome="lapsed")).summary.questions
    assert answered(question, question.recommended).lower_is_better is True
    result = prepare(table, Roles(outcome="lapsed", lower_is_better=True))
    assert list(result.experiment.y) == list(1 - trial["purchased"])
    assert inspect_json(result.summary)["better"] == "lower"
    text = "\n".join(describe(result.summary))
    assert "lapsed (lower is better)" in text and text.count("[ok]") == 1


@pytest.mark.parametrize(
    "values",
    [["NO", "SE", "DK"], ["N", "S"], ["N", "E", "S", "W"], ["NO", "NW", "SO"], ["None", "Cat"]],
)
@pytest.mark.parametrize("name", ["country", "f4"])
def test_a_place_is_not_the_treatment(read, trial, random, name, values):
    table = trial.drop(columns="offer").assign(**{name: random.choice(values, len(trial))})
    assert guess_roles(read(table[:500])).roles.treatment is None


def test_a_mistyped_arm_can_be_merged_or_dropped(read, trial):
    trial.loc[trial.index[trial["offer"] == "5 off"][:3], "offer"] = "5 of"
    table = read(trial)
    (question,) = prepare(table).summary.questions
    assert question.recommended == "merge 5 off"
    for choice, rows in [("merge 5 off", 20_000), ("drop", 19_997)]:
        summary = prepare(table, answered(question, choice)).summary
        assert [arm.name for arm in summary.arms] == ["No coupon", "5 off", "10% off"]
        assert summary.rows == rows and not summary.stops


def test_arms_can_be_renamed_and_whole_offers_merged(read, trial):
    table = read(trial)
    renamed = (("no coupon", "Base"), ("5 off", "Coupon"))
    roles = Roles(merged_arms=(("10% off", "5 off"),), renamed_arms=renamed)
    result = prepare(table, roles)
    assert result.experiment.arm_names == ("Base", "Coupon") and not result.summary.stops
    assert list(result.experiment.arm) == list(trial["offer"] != "No coupon")
    assert result.experiment.control_is_untreated
    assert prepare(table, result.summary.roles).summary == result.summary
    with pytest.raises(InputError, match="fewer than two arms"):
        prepare(table, Roles(dropped_arms=("5 off", "10% off")))


def test_another_file_keeps_what_was_said_of_the_columns_that_it_has():
    roles = Roles(
        outcome="left", lower_is_better=True, exclude=("a", "b"), id="gone", repeats="keep"
    )
    setup = Setup(Source("old", overrides=(Override("a", "category"), Override("b"))), roles)
    kept = setup.for_another_file(Source("new"), ["left", "a", "group"])
    assert kept.roles == Roles(outcome="left", lower_is_better=True, exclude=("a",))
    assert kept.source == Source("new", overrides=(Override("a", "category"),))
