"""Runs the queued job of the project whose path comes on standard input.

Its arguments name modules to import while it waits for that.
"""

import gc
import os
import pkgutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any

from uplift_core.errors import OUT_OF_MEMORY, InputError
from uplift_core.jobs.processes import exit_with_parent
from uplift_core.jobs.queue import Job, record, record_progress
from uplift_core.parallel import Progress
from uplift_core.reading.questions import Unanswered
from uplift_core.store.disk import explaining_disk_errors
from uplift_core.store.project import Project

# Each is task(project, arguments, progress) -> result, with JSON going in and coming out.
TASKS = {
    "backtest": "uplift_core.workflow.backtest:backtest_task",
    "read": "uplift_core.workflow.load:read_task",
    "confirm": "uplift_core.workflow.load:confirm_task",
    "train": "uplift_core.workflow.train:train_task",
    "score": "uplift_core.workflow.send:score_task",
    "measure": "uplift_core.workflow.measure:measure_task",
}
SECONDS_BETWEEN_REPORTS = 0.2
UNEXPECTED = (
    "The job stopped on an unexpected error. Earlier results are unchanged. "
    "The details are in the terminal where Liftboard was started."
)


def run_task(
    project: Project, task_name: str, arguments: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    task = pkgutil.resolve_name(TASKS[task_name])
    try:
        with explaining_disk_errors():
            return task(project, arguments, progress)
    except MemoryError as error:
        raise InputError(OUT_OF_MEMORY) from error


class StoredProgress:
    """Takes reports from any thread, as often as it likes, and stores a few a second."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.Lock()
        self._text = ""
        self._due = 0.0

    def __call__(self, fraction: float, text: str) -> None:
        with self._lock:
            if text != self._text or time.monotonic() >= self._due:
                record_progress(self._project, fraction, text)
                self._text = text
                self._due = time.monotonic() + SECONDS_BETWEEN_REPORTS


def main() -> None:
    exit_with_parent()
    with suppress(KeyboardInterrupt):  # Ctrl+C in the server's terminal reaches its workers too.
        for module in sys.argv[1:]:
            import_module(module)
        if path := sys.stdin.buffer.read():
            _run_job(Project.open(os.fsdecode(path)))
    gc.freeze()  # The job shows as running until the exit, most of which is a last collection.


def _run_job(project: Project) -> None:
    job = project.work.read("job", Job)
    try:
        record(project, result=run_task(project, job.task, job.arguments, StoredProgress(project)))
    except Unanswered as asked:
        record(project, error=str(asked), questions=asked.questions)
    except InputError as error:
        record(project, error=str(error))
    except Exception:
        traceback.print_exc()
        record(project, error=UNEXPECTED)


if __name__ == "__main__":
    main()
