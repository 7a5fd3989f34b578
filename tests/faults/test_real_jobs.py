"""Several users, Cancel and long use, with the real training task."""

import gc
import shutil
from dataclasses import replace

import psutil
import pytest

from tests.faults.tiny import TRAIN, results_of
from tests.store.test_jobs import ended, until
from uplift_core.data.demo import ROLES, demo_test
from uplift_core.data.prepare import prepare
from uplift_core.jobs.queue import cancel_job, latest_job, start_job
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.store.choices import PLAN, read_plan, replace_data
from uplift_core.store.home import Home
from uplift_core.store.project import Project
from uplift_core.store.runs import require_run
from uplift_core.study.plan import Plan
from uplift_core.workflow.train import train_task


def reseed(project, seed):
    project.write(PLAN, replace(read_plan(project), seed=seed))


def train_here(project):
    train_task(project, {}, lambda *_: None)


def test_five_users_training_together_each_get_what_they_would_alone(project, tmp_path):
    users = [Home().duplicate(project) for _ in range(5)]
    alone = []
    for seed, user in enumerate(users, start=1):
        reseed(user, seed)
        twin = Project.open(shutil.copytree(user.path, tmp_path / f"twin {seed}"))
        train_here(twin)
        alone.append(results_of(twin)["policies"])
    for user in users:
        start_job(user, "train", {})
    assert [ended(user).state for user in users] == ["done"] * 5
    assert [results_of(user)["policies"] for user in users] == alone
    assert len(set(map(str, alone))) == 5


def test_while_the_dashboard_trains_the_command_line_uses_the_last_run_which_cancel_keeps(
    project, liftboard
):
    before, run = results_of(project), require_run(project).id
    slow = (ModelSpec.parse(f"t{k}=t:base_learner=random_forest") for k in range(20))
    project.write(PLAN, Plan(tuple(slow)))
    start_job(project, "train", {})
    until(lambda: latest_job(project).fraction > 0)

    assert "busy" in liftboard(*TRAIN)
    listed = liftboard("score", "project", "--out", "list.csv")
    assert listed["policy"] == before["verdict"]["policy"]
    cancel_job(project)
    assert ended(project).state == "cancelled"
    assert require_run(project).id == run and results_of(project) == before
    assert project.scratch.in_use() == []
    again = liftboard(*TRAIN)["verdict"]
    assert {key: again[key] for key in before["verdict"]} == before["verdict"]


@pytest.mark.parametrize("command", ["compare", "segments", "score --out list.csv"])
def test_no_command_reports_on_data_that_the_dashboard_has_replaced(project, liftboard, command):
    demo_test(1200, seed=1).to_csv("newer.csv", index=False)
    replace_data(project, prepare(read_table(Source("newer.csv")), ROLES), "newer.csv")
    assert "data has changed" in liftboard(*command.split(), "project")


def test_disk_and_file_handles_do_not_creep_over_fifty_runs(project):
    used = []
    for number in range(1, 51):
        seed = number % 2  # Each run fits afresh, and the models' own sizes repeat.
        reseed(project, seed)
        train_here(project)
        assert require_run(project).study.plan.seed == seed
        if number in {4, 50}:
            gc.collect()
            files = [path for path in project.path.rglob("*") if path.is_file()]
            size = sum(path.stat().st_size for path in files)
            used.append((len(files), size, psutil.Process().num_fds()))
    (early_files, early_size, early_handles), (files, size, handles) = used
    assert files == early_files and handles <= early_handles
    assert size == pytest.approx(early_size, rel=0.001)
