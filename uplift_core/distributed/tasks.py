"""The dashboard's jobs, for a folder of partitions and a scheduler."""

from typing import Any

from uplift_core.distributed.scoring import Cluster
from uplift_core.distributed.workers import connect
from uplift_core.jobs.queue import SCHEDULER
from uplift_core.store.project import Project
from uplift_core.study.cross_fitting import Progress
from uplift_core.workflow import send

Arguments = dict[str, Any]


def score_task(project: Project, arguments: Arguments, progress: Progress) -> Arguments:
    with connect(arguments[SCHEDULER]) as workers:
        return send.score_task(project, arguments, progress, Cluster(workers))
