"""The pages, the command line and Python each do the job themselves, and come to the same."""

import time
from dataclasses import asdict

import pandas as pd
import pytest

from tests.api.coupons import AUDIENCE, FLAGS, KEYWORDS, MODEL, TEST, liftboard
from tests.faults.tiny import page_of
from tests.store.uploading import add_file, confirmed, uploaded
from uplift_core import analyse, open_project
from uplift_core.campaign.request import Layout
from uplift_core.data import demo
from uplift_core.jobs.queue import latest_job
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.report import formats
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import ECONOMICS, PLAN, TARGETING
from uplift_core.study.plan import Plan
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.delivery import export

OPT_OUTS = AUDIENCE[["customer_id"]][::7]
BUDGET = 200


@pytest.fixture(scope="module")
def study():
    return analyse(TEST, **KEYWORDS)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, frame in {"test": TEST, "audience": AUDIENCE, "opt-outs": OPT_OUTS}.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def trained(files):
    """What `liftboard train` printed."""
    return liftboard("train", files / "test.csv", "--project", files / "project", *FLAGS)


def assert_same_list(frame, path):
    """A file's amounts are rounded."""
    assert len(frame) > 50 and not frame["customer_id"].isin(OPT_OUTS["customer_id"]).any()
    assert frame["customer_id"].tolist() == AUDIENCE.loc[frame.index, "customer_id"].tolist()
    frame = frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(frame, pd.read_csv(path), check_dtype=False, atol=1e-4)


def press(project, page, button):
    app = page_of(project, page)
    next(each for each in app.button if each.label == button).click().run()
    deadline = time.monotonic() + 120
    while latest_job(project).active and time.monotonic() < deadline:
        time.sleep(0.05)
    assert latest_job(project).state == "done"


def test_python_gives_the_command_lines_verdict_and_policies(study, trained, files):
    for each in (study, open_project(files / "project")):
        assert asdict(each.verdict) == trained["verdict"]
        assert list(each.policies.index) == [policy["name"] for policy in trained["policies"]]
        for policy in trained["policies"]:
            for figure in ("profit", "spend", "erupt"):
                columns = [figure, f"{figure}_low", f"{figure}_high"]
                found = each.policies.loc[policy["name"], columns].tolist()
                assert found == list(policy[figure].values())
        assert each.checks.to_dict("records") == trained["checks"]


def test_python_gives_the_command_lines_segments(study, trained, files):
    printed = liftboard("segments", files / "project")["segments"]
    names = ["rule", "share", "offer"]
    assert study.segments[names].equals(pd.DataFrame(printed)[names])


def test_python_gives_the_command_lines_list_from_either_project(study, trained, files, tmp_path):
    limits = {"policy": "t", "budget": BUDGET, "holdout": 0.1, "seed": 3}
    listed = study.allocate(AUDIENCE, suppress=files / "opt-outs.csv", **limits)
    flags = [word for name, value in limits.items() for word in (f"--{name}", value)]
    flags += ["--suppress", files / "opt-outs.csv", "--out", tmp_path / "list.csv"]
    study.save(tmp_path / "saved")
    for project in (files / "project", tmp_path / "saved"):
        printed = liftboard("score", project, files / "audience.csv", *flags)
        assert_same_list(listed, tmp_path / "list.csv")
        assert {name: printed[name] for name in listed.attrs} == listed.attrs


def test_the_pages_give_pythons_verdict_policies_and_list(study, tmp_path, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    project = confirmed(uploaded(TEST))
    project.write(ECONOMICS, demo.ECONOMICS)
    project.write(PLAN, Plan((ModelSpec.parse(MODEL),)))
    press(project, "train", "Train")

    page = page_of(project, "policy")
    words = " ".join(each.value for each in (*page.subheader, *page.markdown)).replace("\\", "")
    assert all(sentence in words for sentence in study.verdict.text.split(". "))
    table = "".join(each.proto.body for each in page.get("html"))
    for profit in study.policies["profit"]:
        assert formats.money(profit * len(TEST), "$") in table
    pd.testing.assert_frame_equal(open_project(project.path).policies, study.policies)

    project.write(TARGETING, Targeting("t", BUDGET))
    audience = Source(add_file(project, AUDIENCE, "audience.csv"))
    opt_outs = Source(add_file(project, OPT_OUTS, "opt-outs.csv"))
    draft = SendDraft("file", audience, suppress=(opt_outs,), holdout=0.0)
    change_send_draft(project, lambda _: draft)
    press(project, "send", "Make the list")
    (campaign,) = list_campaigns(project).values()
    (written,) = export(campaign, Layout(), tmp_path).files.values()
    assert_same_list(
        study.allocate(AUDIENCE, policy="t", budget=BUDGET, suppress=OPT_OUTS), written
    )
