"""The dashboard's jobs, for a folder of partitions and a scheduler."""

from dataclasses import replace
from typing import Any

from uplift_core.distributed.sampling import draw_sample
from uplift_core.distributed.scoring import Cluster
from uplift_core.distributed.training import FOREST_PLAN, ClusterTrainer
from uplift_core.distributed.workers import connect
from uplift_core.jobs.queue import SCHEDULER
from uplift_core.store.choices import PLAN, read_economics, read_plan, replace_data
from uplift_core.store.dataset import DATA
from uplift_core.store.drafts import mark_confirmed
from uplift_core.store.project import Project
from uplift_core.study.cross_fitting import Progress
from uplift_core.study.plan import Plan
from uplift_core.workflow import send
from uplift_core.workflow.load import (
    INSPECTED,
    Inspected,
    LoadRequest,
    inspect_source,
    prepare_as_guessed,
)

Arguments = dict[str, Any]


def read_task(project: Project, arguments: Arguments, progress: Progress) -> Arguments:
    request = LoadRequest.from_arguments(arguments)
    with connect(arguments[SCHEDULER]) as workers:
        sampled = draw_sample(workers, request.located, progress)
    inspection = inspect_source(request.located, request.setup.roles, lambda _: sampled.table)
    summary = inspection.summary and sampled.noted_in(inspection.summary)
    inspection = replace(inspection, rows=sampled.whole.rows, summary=summary)
    project.work.write(INSPECTED, Inspected(request, inspection))
    return {}


def confirm_task(project: Project, arguments: Arguments, progress: Progress) -> Arguments:
    """The project's data becomes the sample, and its models the forest alone."""
    request = LoadRequest.from_arguments(arguments)
    with connect(arguments[SCHEDULER]) as workers:
        sampled = draw_sample(workers, request.located, progress)
    progress(0.5, "Checking the test")
    prepared = sampled.marked(prepare_as_guessed(sampled.table, request.setup.roles))
    replace_data(project, prepared, request.setup.file_name, whole=sampled.whole)
    project.update(PLAN, FOREST_PLAN, _forest_alone)
    mark_confirmed(project, request.setup)
    return {}


def train_task(project: Project, arguments: Arguments, progress: Progress) -> Arguments:
    with connect(arguments[SCHEDULER]) as workers, project.pin(DATA) as data:
        assert data is not None
        plan, economics = read_plan(project), read_economics(project)
        cross_fitter = ClusterTrainer(workers, project, plan, economics, progress)
        return {"run": cross_fitter.train(arguments["folder"], data)}


def score_task(project: Project, arguments: Arguments, progress: Progress) -> Arguments:
    with connect(arguments[SCHEDULER]) as workers:
        return send.score_task(project, arguments, progress, Cluster(workers))


def _forest_alone(plan: Plan) -> Plan:
    forests = tuple(spec for spec in plan.models if spec.kind == "forest")
    return replace(FOREST_PLAN, models=forests[:1] or FOREST_PLAN.models, seed=plan.seed)
