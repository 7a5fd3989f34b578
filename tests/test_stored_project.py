"""Every release opens what earlier ones saved, and gets the same from it.

format-1 has every model under a hold-out split. format-1-in-use has a numeric outcome on folds,
every document that the pages keep, a backtest, a measured campaign and `save_model`'s files.
"""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.faults.tiny import page_of, results_of
from tests.stored_project.make import HERE, answers, run
from uplift_core import InputError, load_model, save_model
from uplift_core.models.storage import stored_fields, tags
from uplift_core.store.campaigns import open_campaign
from uplift_core.store.choices import read_economics
from uplift_core.store.home import Home
from uplift_core.store.project import FORMAT_VERSION, Project
from uplift_core.store.runs import require_run
from uplift_core.study import plan
from uplift_core.upgrades import FORMAT_1_CLASSES, version_of
from uplift_core.workflow.backtest import current_backtest
from uplift_core.workflow.delivery import finance_report
from uplift_core.workflow.measure import last_measurement

IN_USE = HERE / "format-1-in-use"
RECORDED = json.loads((IN_USE / "answers.json").read_text())
PAGES = "data experiment train compare segments policy send results"


def flat(document):
    return pd.json_normalize(document).iloc[0].to_dict()


def sealed_bytes(folder):
    return {path: path.read_bytes() for path in folder.glob("run/*/**/*.*")}


@pytest.fixture
def in_use(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(IN_USE, tmp_path / "copy"))
    return Project.open("project")


@pytest.mark.parametrize("stored", sorted(HERE.glob("format-?")), ids=lambda path: path.name)
def test_a_stored_project_gives_its_verdict_lists_and_forecast(stored, tmp_path, monkeypatch):
    folder = shutil.copytree(stored, tmp_path / "copy")
    monkeypatch.chdir(folder)
    before = sealed_bytes(folder / "project")
    expected, found = json.loads((folder / "answers.json").read_text()), answers()
    assert found.pop("lists") == expected.pop("lists")
    found, expected = flat(found), flat(expected)
    # Later releases may say more.
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert b"May" in finance_report(open_campaign(Project.open("project"), "May"))
    assert before and sealed_bytes(folder / "project") == before


def test_a_stored_split_holds_whatever_the_code_would_draw_today(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "format-1", tmp_path / "copy"))
    monkeypatch.setattr("uplift_core.splits.Splitter.folds", None)
    trained = require_run(Project.open("project"))
    whole = trained.experiment()
    assert whole.ids[trained.split(whole) == 0].tolist() == trained.study.eval_rows.ids.tolist()
    listed = run("score", "project", "--policy", "everyone:5 off", "--out", "list.csv")
    assert listed["offers"]["5 off"] == pd.read_csv("list.csv")["customer_id"].nunique() == 600


def test_a_project_in_use_keeps_its_results_backtest_and_measurement(in_use, monkeypatch):
    monkeypatch.setattr(plan, "HOLDOUT_FROM_ROWS", 10)
    profits = {each["name"]: each["profit"]["value"] for each in results_of(in_use)["policies"]}
    assert profits == pytest.approx(RECORDED["profits"])
    backtest = current_backtest(in_use, require_run(in_use)).results(read_economics(in_use))
    overall = {name: backtest.overall(name).value for name in backtest.policies}
    assert overall == pytest.approx(RECORDED["backtest"])
    assert vars(last_measurement(open_campaign(in_use, "June")).profit) == RECORDED["measured"]


def test_its_next_list_keeps_the_opt_outs_and_limits_of_its_pages(in_use):
    run("score", "project", "audience.csv", "--policy", "everyone:5 off", "--out", "list.csv")
    listed, audience = (pd.read_csv(name)["customer_id"] for name in ("list.csv", "audience.csv"))
    assert len(listed) == 100 and not listed.isin(audience[:40]).any()
    assert in_use.info.format == FORMAT_VERSION


def test_every_page_opens_it(in_use, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    Home().link(in_use.path)
    for name in PAGES.split():
        assert not page_of(in_use, name).error, name


@pytest.mark.parametrize("learner", RECORDED["predictions"])
def test_a_saved_model_predicts_as_it_did_and_can_be_saved_again(learner, tmp_path):
    rows = pd.read_csv(IN_USE / "audience.csv")[:5]
    save_model(model := load_model(IN_USE / "models" / f"{learner}.npz"), tmp_path / "again.npz")
    for each in (model, load_model(tmp_path / "again.npz")):
        found = np.ravel(each.predict(rows)).tolist()
        assert found == pytest.approx(np.ravel(RECORDED["predictions"][learner]).tolist())


def test_a_document_of_a_later_version_is_refused_and_left_alone(in_use):
    path = in_use.file("economics.json")
    path.write_text(later := '{"_version": 99, "worth": 3}')
    with pytest.raises(InputError, match="newer version"):
        read_economics(in_use)
    assert path.read_text() == later


def test_a_stored_models_fields_change_only_with_its_version():
    """After adding a field with a default, or a step to UPGRADES, bring the file up to date."""
    now = {tag: f"{version_of(tag)}: {' '.join(stored_fields(k))}" for k, tag in tags().items()}
    assert now == json.loads((HERE / "model-fields.json").read_text())
    assert set(FORMAT_1_CLASSES.values()) <= set(now)
