"""Starting a training, and showing how it goes."""

import hashlib

from pages.ui.shell.progress import show_job
from uplift_core.jobs.queue import Job, latest_job, start_job
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler
from uplift_core.store.choices import read_economics, read_plan
from uplift_core.store.dataset import DATA
from uplift_core.store.project import Project
from uplift_core.workflow.load import training_arguments

INPUTS = "inputs"


def start_training(project: Project) -> None:
    arguments = training_arguments(project, scheduler(), data_file)
    start_job(project, "train", arguments | {INPUTS: _digest_of_inputs(project)})


def show_training(project: Project) -> Job | None:
    """As `show_job`, but a failure goes once the data, the models or the costs have changed."""
    job = latest_job(project)
    if job and not job.active and job.arguments.get(INPUTS) != _digest_of_inputs(project):
        return None
    return show_job(project, "train")


def _digest_of_inputs(project: Project) -> str:
    data = project.current(DATA)
    inputs = data and data.id, read_plan(project), read_economics(project)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
