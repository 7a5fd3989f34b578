"""One call trains a project from new files, or again from what it holds."""

from dataclasses import replace

import pytest

from uplift_core.data import demo
from uplift_core.errors import InputError
from uplift_core.jobs.queue import exclusive
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.store.choices import change_plan, read_economics, read_plan
from uplift_core.store.project import Project, ProjectBusy
from uplift_core.workflow.train import TrainRequest, train, train_task

S, T = ModelSpec("s", "s"), ModelSpec("t", "t")


@pytest.fixture
def first(tmp_path):
    demo.demo_test(3_000).to_csv(tmp_path / "test.csv", index=False)
    source = Source(str(tmp_path / "test.csv"))
    return TrainRequest(source, demo.ROLES, (S,), split="holdout", economics=demo.ECONOMICS)


def test_costs_that_do_not_fit_leave_no_project(first, tmp_path):
    unfit = replace(demo.ECONOMICS, contact_cost={"No such arm": 1.0})
    with pytest.raises(InputError, match="No such arm"):
        train(tmp_path / "p", replace(first, economics=unfit))
    assert not (tmp_path / "p").exists()


def test_a_model_is_added_to_the_stored_test_at_the_stored_costs(first, tmp_path):
    before = train(tmp_path / "p", first)
    after = train(tmp_path / "p", TrainRequest(models=(T,), add=True))
    project = Project.open(tmp_path / "p")
    assert after.dataset == before.dataset
    assert after.record.plan == read_plan(project) == replace(before.record.plan, models=(S, T))
    assert read_economics(project) == demo.ECONOMICS
    with exclusive(project), pytest.raises(ProjectBusy):
        train(project.path, TrainRequest(add=True))


def test_a_job_does_not_undo_what_a_page_changed_meanwhile(first, tmp_path):
    train(tmp_path / "p", first)
    project = Project.open(tmp_path / "p")
    with exclusive(project):
        train_task(project, {}, lambda *_: change_plan(project, lambda p: replace(p, seed=7)))
    assert read_plan(project).seed == 7
