"""Whole jobs under Windows' rules."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.tiny import page_of
from tests.store.test_jobs import ended
from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.jobs.queue import start_job
from uplift_core.store.archive import export_project
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.home import Home
from uplift_core.store.runs import require_run
from uplift_core.workflow.delivery import finance_report

TRAIN = [
    *("train", "test.csv", "--project", "project", "--models", "t:base_learner=linear"),
    *("--split", "holdout", "--value", "80", "--margin", "40%", "--conversion-cost", "5 off=5"),
]
SCORE = ["score", "project", "audience.csv", "--policy", "everyone:5 off", "--holdout", "20%"]


@pytest.fixture(autouse=True)
def _desk(tmp_path, monkeypatch, windows_rules):
    monkeypatch.chdir(tmp_path)
    demo.demo_test(1500).to_csv("test.csv", index=False)
    audience = demo.demo_audience(1000)
    audience.to_csv("audience.csv", index=False)
    audience[["customer_id"]][::8].assign(purchased=1).to_csv("orders.csv", index=False)


def test_the_command_line_trains_again_scores_and_measures():
    for seed in "123":
        assert main([*TRAIN, "--seed", seed]) == 0
    assert len(list(Path("project/run").glob("*/run.json"))) == 2
    assert main([*SCORE, "--out", "list.csv", "--campaign", "May", "--seed", "1"]) == 0
    assert len(Path("list.csv").read_text().splitlines()) > 700
    measure = ["measure", "project", "orders.csv", "--campaign", "May", "--outcome", "purchased"]
    assert main(measure) == 0
    assert Home().link("project").scratch.in_use() == []
    assert list(Path("project/.work/scratch").glob("0*")) == []


def test_the_dashboard_trains_lists_and_manages_a_project_that_is_open(tmp_path, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    assert main(TRAIN) == 0
    home = Home()
    project = home.duplicate(home.link("project"))
    first = require_run(project).id
    for task in ("train", "score"):
        assert not page_of(project, "policy").error
        start_job(project, task, {})
        job = ended(project)
        assert (job.state, job.error) == ("done", "")
    assert require_run(project).id != first
    (campaign,) = list_campaigns(project).values()
    assert finance_report(campaign)

    project.rename("Renamed")
    for _ in range(2):
        export_project(project, tmp_path / "project.zip")
    copies = [home.duplicate(project), home.import_archive(tmp_path / "project.zip")]
    assert [copy.name for copy in copies] == ["Renamed (2)", "Renamed (3)"]
    for each in (project, *copies):
        assert len(require_run(each).study.eval_rows) and len(list_campaigns(each)) == 1
        home.delete(each.id)
    assert [listing.linked for listing in home.projects()] == [True]
    assert list(home.path.rglob("*.npy")) == []


def test_redirected_output_keeps_its_minus_signs():
    command = [sys.executable, "-m", "uplift_core.cli.main", *TRAIN, "--contact-cost", "5 off=50"]
    printed = subprocess.run(command, capture_output=True, check=True)
    text = printed.stdout.decode("cp1252")
    row = next(line for line in text.splitlines() if "5 off" in line and "veryone" in line)
    assert " -" in row and "?" not in row and "\\u" not in text
