"""`analyse`, `open_project` and what they give."""

import gc
import inspect
import math
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

import uplift_core
from tests.api.coupons import AUDIENCE, KEYWORDS, MODEL, TEST
from tests.store.uploading import add_file
from uplift_core import Analysis, InputError, analyse, open_project
from uplift_core.api.messages import with_keywords
from uplift_core.cli.main import build_parser
from uplift_core.data import demo
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.home import Home
from uplift_core.store.project import Project

STORED = Path(__file__).parents[1] / "stored_project"
SMALL = TEST[:2400]
QUICK = {"models": MODEL, "split": "holdout"}
EVERYONE = "everyone:5 off"
IDS = AUDIENCE["customer_id"]


@pytest.fixture(scope="module")
def study():
    return analyse(TEST, **KEYWORDS | {"models": [MODEL, "forest:n_estimators=20"]})


@pytest.fixture
def in_use(tmp_path):
    return shutil.copytree(STORED / "format-1-in-use", tmp_path / "copy")


def keywords_in(error):
    """Each answer that a message offers, read as Python reads it."""
    written = re.findall(r"\b[a-z_]+=(?:\[.*?\]|\{.*?\}|'[^']*'|True)", str(error.value))
    assert written and "--" not in str(error.value)
    return [eval(f"dict({each})") for each in written]


def test_the_tables_hold_numbers(study):
    assert study.arms["rows"].to_dict() == TEST["offer"].value_counts().to_dict()
    assert study.policies.loc["nobody", "profit"] == 0
    assert (study.models["qini_low"] < study.models["qini"]).all()
    assert study.segments["share"].sum() == pytest.approx(1)
    assert (
        "stop" not in set(study.checks["level"]) and not study.features.loc["order_value", "used"]
    )


def test_predictions_follow_the_truth_under_the_audiences_own_index(study):
    audience = pd.concat([AUDIENCE, AUDIENCE[:3]]).sample(frac=1, random_state=0)
    uplift, truth = study.predict(audience), demo.true_chances(audience)
    assert uplift.index.equals(audience.index) and set(uplift) == {"5 off", "10% off"}
    assert np.corrcoef(uplift["5 off"], truth["5 off"] - truth["No coupon"])[0, 1] > 0.4
    pd.testing.assert_frame_equal(uplift.loc[[7]], study.predict(AUDIENCE).loc[[7]])


def test_a_list_keeps_its_limits(study):
    assert 0 < study.allocate(AUDIENCE, policy="t", budget=200).attrs["spend"]["value"] <= 200
    capped = study.allocate(AUDIENCE, policy="t", max_contacts=90, max_offer={"5 OFF": 10})
    assert len(capped) == 90 and (capped["offer"] == "5 off").sum() <= 10


@pytest.mark.parametrize(
    "opt_outs",
    [
        IDS[:40],
        set(IDS[:40]),
        IDS[:40].to_numpy(),
        AUDIENCE[["customer_id"]][:40],
        AUDIENCE.set_index("customer_id").index[:40],
        AUDIENCE.set_index("customer_id")[[]][:40],
        [IDS[:15], IDS[15:40].to_frame()],
        iter([*IDS[:40], None]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_opt_outs_of_any_form_are_left_out(study, opt_outs):
    listed = study.allocate(AUDIENCE, policy=EVERYONE, suppress=opt_outs)
    assert set(listed["customer_id"]) == set(IDS[40:])


@pytest.mark.parametrize("opt_outs", [AUDIENCE["age"] > 70, {"ids": list(IDS[:40])}])
def test_a_mask_or_a_dict_is_not_taken_for_ids(study, opt_outs):
    with pytest.raises(InputError, match="the IDs themselves"):
        study.allocate(AUDIENCE, suppress=opt_outs, skip_odd_ids=True, allow_no_match=True)


@pytest.mark.filterwarnings("ignore:.*repeat")
@pytest.mark.parametrize("given", [{}, {"id": ""}, {"ledger": True}])
def test_a_list_has_the_audiences_own_index(study, given):
    audience = pd.concat([AUDIENCE, AUDIENCE[:9].set_axis(range(-9, 0))])
    audience = audience.sample(frac=1, random_state=0)
    listed = study.allocate(audience, policy="t", random=0.1, seed=0, **given)
    predicted = study.predict(audience.drop(columns="customer_id")).loc[listed.index, "5 off"]
    assert len(listed) > 100
    assert listed["uplift_5 off"].tolist() == pytest.approx(predicted.tolist(), abs=1e-5)


def test_those_held_out_are_in_the_ledger_and_not_on_the_list(study):
    listed = study.allocate(AUDIENCE, policy=EVERYONE, holdout="20%")
    same = {"policy": EVERYONE, "holdout": 0.2, "seed": listed.attrs["seed"]}
    ledger = study.allocate(AUDIENCE, **same, ledger=True)
    assert len(ledger) == len(AUDIENCE) and len(listed) == pytest.approx(1200, abs=60)
    assert (
        ledger.groupby(ledger["customer_id"].isin(listed["customer_id"]))["status"]
        .nunique()
        .eq(1)
        .all()
    )


def test_questions_about_an_audience_name_keywords_that_answer_them(study):
    with pytest.raises(InputError) as asked:
        study.allocate(AUDIENCE, policy=EVERYONE, suppress=["C9999999"])
    with pytest.warns(UserWarning, match="matches nobody"):
        answer = keywords_in(asked)[0]
        assert (
            len(study.allocate(AUDIENCE, policy=EVERYONE, suppress=["C9999999"], **answer)) == 1500
        )

    in_cents = AUDIENCE.assign(average_basket=AUDIENCE["average_basket"] * 100)
    with pytest.raises(InputError, match=re.escape("rescale={'average_basket': 1/100}")):
        study.predict(in_cents)
    rescaled = study.predict(in_cents, rescale={"average_basket": 1 / 100})
    pd.testing.assert_frame_equal(rescaled, study.predict(AUDIENCE), atol=1e-5)


def test_a_question_about_the_test_names_keywords_that_answer_it():
    blanks = SMALL.assign(offer=SMALL["offer"].mask(SMALL.index % 4 == 0))
    with pytest.raises(InputError) as asked:
        analyse(blanks, **KEYWORDS | QUICK)
    assert {"blank_arm": "drop"} in keywords_in(asked)
    assert analyse(blanks, **KEYWORDS | QUICK, blank_arm="drop").arms["rows"].sum() == 1800


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        (
            "Answer with --better lower (fewer) or --better higher.",
            "Answer with better='lower' (fewer) or better='higher'.",
        ),
        (
            "Use --before-send a.b --before-send '\"c, d\"'. Next",
            "Use before_send=['a.b', 'c, d']. Next",
        ),
        ("--merge-arm 'it'\"'\"'s=a b'", "merge_arm={\"it's\": 'a b'}"),
        ("(1) --id '' or --kind a=date. (2) x", "(1) id='' or kind={'a': 'date'}. (2) x"),
        (
            "with --sample 20%, or --skip-odd-ids (go on)",
            "with sample='20%', or skip_odd_ids=True (go on)",
        ),
        ("or with --before-send.", "or with before_send=...."),
        ('The column "a --b c" or "--d" is odd.', 'The column "a --b c" or "--d" is odd.'),
    ],
)
def test_flags_are_reworded_as_keywords(message, in_python):
    assert with_keywords(message) == in_python


@pytest.mark.parametrize(
    ("command", "call", "of_files_only"),
    [
        (
            ["train", "f", "--project", "p"],
            analyse,
            "file project add sheet encoding arm stack stack_sheet features_file features_sheet "
            "join_on",
        ),
        (
            ["score", "p", "--out", "o"],
            Analysis.allocate,
            "project out campaign forget everyone ids_only per_offer max_rows header report sheet",
        ),
    ],
)
def test_every_flag_has_its_keyword(command, call, of_files_only):
    flags = set(vars(build_parser().parse_args(command))) - {"run", "json", "scheduler", "command"}
    assert flags - set(inspect.signature(call).parameters) <= {*of_files_only.split(), *SERVER}


SERVER = vars(build_parser().parse_args([]))


@pytest.mark.parametrize(
    "wrong",
    [
        {"better": "less"},
        {"split": "fold"},
        {"contact_cost": 1},
        {"contact_cost": {"mail": 1}},
        {"margin": 40},
        {"value": None},
        {"seed": 0.5},
        {"treatment": SMALL["offer"]},
        {"kind": {"age": "integer"}},
        {"models": ["nothing"]},
    ],
    ids=lambda each: next(iter(each)),
)
def test_a_wrong_keyword_is_refused(wrong):
    with pytest.raises(InputError):
        analyse(SMALL, **KEYWORDS | wrong)


@pytest.mark.parametrize(("control", "offer"), [(0, 1), (0.0, 2.5), (False, True)])
def test_arms_and_columns_may_be_named_by_values_that_are_not_text(control, offer):
    frame = SMALL.assign(offer=np.where(SMALL["offer"] == "No coupon", control, offer))
    given = {"treatment": 0, "control": control, "contact_cost": {offer: 2}}
    found = analyse(frame.rename(columns={"offer": 0}), outcome="purchased", **given, **QUICK)
    assert found.arms["rows"].iloc[0] == (SMALL["offer"] == "No coupon").sum()
    assert found.policies["spend"].max() == pytest.approx(2)


@pytest.mark.parametrize(
    "chart",
    [
        "arms",
        "differences",
        "balance",
        "qini",
        "percentiles",
        "scores",
        "calibration",
        "forest",
        "segments",
        "importance",
        "policies",
        "budget",
    ],
)
def test_each_chart_is_a_figure(study, chart):
    figure = getattr(study, f"plot_{chart}")()
    assert isinstance(figure, Figure) and figure.data


def test_charts_take_an_offer_and_refuse_what_is_not_there(study):
    assert study.plot_qini("5 off") != study.plot_qini("10% off")
    assert study.plot_feature("average_basket").data
    for draw in (study.plot_qini, study.plot_feature, study.plot_forest, study.plot_result):
        with pytest.raises(InputError):
            draw("nothing")


def test_a_notebook_shows_users_text_as_text():
    frame = SMALL.replace({"offer": {"5 off": "<img src=x>"}}).rename(columns={"purchased": "<b>"})
    found = analyse(
        frame, treatment="offer", control="No coupon", outcome="<b>", better="higher", **QUICK
    )
    shown = found._repr_html_()
    assert "&lt;img src=x&gt;" in shown and "<img" not in shown and "<b>" not in shown
    assert found.verdict.text in repr(found)


def test_nothing_is_left_anywhere_until_it_is_saved(tmp_path, monkeypatch, liftboard_home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InputError):
        analyse(SMALL, **KEYWORDS | {"control": "nobody"})
    assert not list(tmp_path.iterdir())
    found = analyse(SMALL, **KEYWORDS | QUICK)
    found.allocate(AUDIENCE)
    assert not list(liftboard_home.iterdir())
    verdict = found.verdict
    found.save("kept")
    del found
    gc.collect()
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]
    assert open_project("kept").verdict == verdict
    assert Home().open(Project.open("kept").id).name == "kept"
    with pytest.raises(InputError, match="new or empty"):
        open_project("kept").save("kept")


def test_a_project_of_format_1_keeps_its_limits_and_opt_outs_and_so_does_its_copy(in_use):
    audience = pd.read_csv(in_use / "audience.csv")
    opened = open_project(in_use / "project")
    opened.save(in_use / "again")
    for each in (opened, open_project(in_use / "again")):
        assert len(each.allocate(audience, policy=EVERYONE)) == 100
        lifted = each.allocate(audience, policy=EVERYONE, max_contacts=math.inf, no_limits=True)
        assert set(lifted["customer_id"]) == set(audience["customer_id"][40:])
        assert each.plot_result("June").data


def test_a_test_in_waves_has_a_backtest_and_one_with_uneven_chances_an_overlap():
    days = pd.Timestamp("2025-01-06") + pd.to_timedelta(SMALL.index % 3 * 28, unit="D")
    frame = SMALL.assign(send_date=days)
    frame = frame[
        (frame["offer"] != "No coupon") | (frame["channel"] != "Web") | (frame.index % 2 == 0)
    ]
    found = analyse(frame, **KEYWORDS | QUICK, sent="send_date", strata="channel")
    assert found.plot_overlap().data and found.plot_backtest("send_date", 2).data


def test_an_open_project_follows_what_the_dashboard_changes(study, tmp_path):
    study.save(tmp_path / "p")
    opened, project = open_project(tmp_path / "p"), Project.open(tmp_path / "p")
    assert opened.verdict.policy != "nobody"
    waiting = Source(add_file(project, IDS[:40].to_frame(), "opted out.csv"))
    change_send_draft(project, lambda _: SendDraft(suppress=(waiting,)))
    assert len(opened.allocate(AUDIENCE, policy=EVERYONE)) == len(AUDIENCE) - 40
    project.write(ECONOMICS, demo.Economics(contact_cost=dict.fromkeys(demo.ARMS[1:], 50.0)))
    assert opened.verdict.policy == "nobody"
    assert opened.allocate(AUDIENCE).empty


def test_public_names_load_on_first_use_and_are_documented():
    code = "import sys, uplift_core; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(getattr(uplift_core, name).__doc__ for name in uplift_core.__all__)
