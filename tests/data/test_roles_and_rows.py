import argparse
import shlex

import numpy as np
import pytest

from uplift_core.cli.data_options import add_data_options, source_and_roles
from uplift_core.data.guessing import guess_roles
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles, answer
from uplift_core.errors import InputError
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Part, Source


def test_a_plain_export_needs_no_roles(prepared, trial, random):
    trial["order_value"] = (trial["purchased"] * random.gamma(2, 30, len(trial))).round(2)
    trial["row"] = random.integers(1, 30, len(trial))
    result = prepared(trial)
    experiment = result.experiment
    assert experiment.arm_names == ("No coupon", "5 off", "10% off")
    assert list(experiment.features) == ["age", "region", "row"]
    assert list(experiment.extras) == ["order_value"]
    assert list(experiment.ids) == list(trial["customer_id"])
    assert prepared(trial[::-1]).experiment.arm_names == experiment.arm_names
    assert experiment.control_is_untreated
    assert not prepared(trial, control="5 OFF").experiment.control_is_untreated


def test_guessing_never_raises(read):
    guess = guess_roles(read("a,b\nx,y\n"), Roles(treatment="gone", control="gone"))
    assert {question.setting for question in guess.questions} >= {"treatment", "outcome"}


def test_a_bad_outcome_is_turned_inside_but_shown_as_in_the_file(prepared, trial):
    result = prepared(trial.rename(columns={"purchased": "churned"}))
    assert list(result.experiment.y) == list(1 - trial["purchased"])
    assert result.summary.arms[0].mean.value == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("change", "roles", "message"),
    [
        ({"offer": "No coupon"}, {}, "one arm only"),
        ({"purchased": 0}, {}, "is the same"),
        ({}, {"outcome": "sales"}, 'no column "sales"'),
        ({}, {"control": "nobody"}, 'no arm "nobody"'),
        ({}, {"treatment": "age"}, "limit of 32 arms"),
        ({}, {"outcome": "purchased", "features": ("purchased",)}, "two roles"),
        ({}, {"outcome": "region"}, "--success APAC"),
    ],
)
def test_unusable_roles_say_what_to_do(prepared, trial, change, roles, message):
    with pytest.raises(InputError, match=message):
        prepared(trial.assign(**change), **roles)


def test_blank_outcomes_beside_zeros_are_asked_about(prepared, trial):
    trial["purchased"] = trial["purchased"].mask(trial.index < 2000)
    with pytest.raises(Unanswered, match="--blank-outcome zero"):
        prepared(trial)
    assert prepared(trial, blank_outcome="zero").summary.rows == 20_000
    assert prepared(trial, blank_outcome="drop").summary.rows == 18_000


def test_a_blank_arm_can_be_the_control(prepared, trial):
    summary = prepared(trial.replace("No coupon", "")).summary
    assert (summary.roles.control, summary.rows) == ("(blank)", 20_000)


def test_an_open_question_blocks_training_only_if_its_column_is_used(prepared, trial):
    trial["weight"] = np.where(trial["age"] > 40, "1.234", "2.345")
    with pytest.raises(InputError, match="--decimal weight=point"):
        prepared(trial).summary.require_trainable()
    assert not prepared(trial, exclude=("weight",)).summary.stops


def test_repeated_customers_count_once_and_those_in_two_arms_not_at_all(read):
    rows = ["a,control,5", "a,control,5", "b,mail,1", "b,mail,2", "c,mail,9", "c,control,0"]
    table = read("\n".join(["user_id,group,revenue", *rows, "d,mail,0"]))
    assert "Repeated customers" in {check.name for check in prepare(table).summary.stops}
    experiment = prepare(table, Roles(repeats="merge")).experiment
    assert dict(zip(experiment.ids, experiment.y, strict=True)) == {"a": 5, "b": 3, "d": 0}


@pytest.mark.parametrize(
    "question",
    [
        Question("decimal", "", ("comma",), "a=b"),
        Question("date_order", "", ("day-first",), "day"),
        Question("kind", "", ("category",), "zip"),
        Question("timing", "", ("before the send", "after the send"), "city, town"),
        Question("sheet", "", ("Sheet 2",)),
        Question("features_sheet", "", ("people",)),
        Question("join_on", "", ("id",)),
        Question("control", "", ("No E-Mail",)),
        Question("blank_outcome", "", ("zero",), "revenue"),
        Question("repeats", "", ("merge",), "id"),
    ],
)
def test_a_flag_gives_the_same_answer_as_a_click(question):
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    add_data_options(parser)
    for choice in question.choices:
        words = ["a.csv", "--features-file", "b.csv", *shlex.split(question.flag(choice))]
        clicked = answer(Source("a.csv", features=Part("b.csv")), Roles(), question, choice)
        assert source_and_roles(parser.parse_args(words)) == clicked


@pytest.mark.parametrize(("no", "yes"), [("Yes", "No"), ("1", "2")])
def test_the_value_that_counts_as_yes_may_be_a_no_or_a_number(prepared, trial, no, yes):
    coded = trial.assign(purchased=np.where(trial["purchased"], yes, no))
    assert list(prepared(coded, success=yes).experiment.y) == list(trial["purchased"])
