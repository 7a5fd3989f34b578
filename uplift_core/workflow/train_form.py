"""The Train page's work: changes to the plan, each checked against the test, and the job."""

import hashlib
from dataclasses import replace
from typing import Any

from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.jobs.queue import SCHEDULER, Job, start_job
from uplift_core.models.catalogue import ModelSpec, Value
from uplift_core.store.choices import change_plan, read_economics, read_plan
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.drafts import FindDataFile, locate, read_draft
from uplift_core.store.project import Project
from uplift_core.study.trainability import require_trainable_model, require_trainable_models
from uplift_core.workflow.executor import scheduler_for

TRAIN, INPUTS = "train", "inputs"


def add_model(project: Project, summary: Summary, spec: ModelSpec) -> None:
    require_trainable_model(spec, read_plan(project), summary)
    change_plan(project, lambda plan: plan.adding(spec))


def change_setting(
    project: Project, summary: Summary, spec: ModelSpec, setting: str, value: Value | None
) -> None:
    if value is not None:
        # On its own, so that another setting's fault does not stand in its way.
        alone = replace(spec, settings={setting: value})
        require_trainable_model(alone, read_plan(project), summary)
    change_plan(project, lambda plan: plan.with_setting(spec.name, setting, value))


def plan_problem(project: Project, summary: Summary) -> str:
    """Why the stored plan cannot be trained on this test, if it cannot."""
    try:
        require_trainable_models(read_plan(project), summary)
    except InputError as error:
        return str(error)
    return ""


def start_training(project: Project, scheduler: str | None, find_data_file: FindDataFile) -> None:
    start_job(project, TRAIN, job_arguments(project, scheduler, find_data_file))


def job_arguments(
    project: Project, scheduler: str | None, find_data_file: FindDataFile
) -> dict[str, Any]:
    """With the scheduler and the folder, if the data is a cluster's sample."""
    data, draft = project.current(DATA), read_draft(project)
    arguments = {INPUTS: _digest_of_inputs(project)}
    if not (scheduler and data and read_dataset(data).whole):
        return arguments
    if not (draft and draft.confirmed):
        raise InputError("To train this project here, choose its folder on the Data page first.")
    source = locate(project, draft.confirmed.source, find_data_file)
    return arguments | {"folder": source.path, SCHEDULER: scheduler_for(source, scheduler)}


def is_bygone(project: Project, job: Job) -> bool:
    """Whether it has ended, and the data, the models or the costs have changed since."""
    return not job.active and job.arguments.get(INPUTS) != _digest_of_inputs(project)


def _digest_of_inputs(project: Project) -> str:
    data = project.current(DATA)
    inputs = data and data.id, read_plan(project), read_economics(project)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
