"""Long tasks in worker processes, with their state on disk so that any page can show it.

A thread of the server looks after each job: it holds the project, waits for its turn, starts the
worker and records how it ended. If the server dies its locks are freed and the worker exits, so a
job that is marked active in a project nobody holds was interrupted.
"""

import secrets
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from uplift_core.errors import InputError
from uplift_core.jobs.processes import STANDBY
from uplift_core.reading.questions import Question
from uplift_core.store.disk import FileInUse, Scratch, explaining_disk_errors, remove
from uplift_core.store.home import home_path
from uplift_core.store.project import Project, ProjectBusy

SCHEDULER = "scheduler"
POLL_SECONDS = 0.1
INTERRUPTED = "The job was interrupted before it finished. Earlier results are unchanged."
KILLED = (
    "The job was stopped from outside, most often because the machine ran out of memory. "
    "Earlier results are unchanged. Close other programs or use a sample, and try again."
)


@dataclass(frozen=True)
class Job:
    id: str
    task: str
    arguments: dict[str, Any]
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    fraction: float = 0.0
    text: str = "Starting"
    result: dict[str, Any] | None = None
    error: str = ""
    questions: tuple[Question, ...] = ()  # what it stopped to ask, which `error` puts with flags

    @property
    def active(self) -> bool:
        return self.state in {"queued", "running"}


def start_job(project: Project, task_name: str, arguments: dict[str, Any]) -> Job:
    """Queue a task and return at once. `arguments` must be JSON."""
    job = Job(secrets.token_hex(8), task_name, arguments)
    claim = project.claim()
    try:
        project.work.write("job", job)
        threading.Thread(target=_look_after, args=(project, job, claim), daemon=True).start()
    except BaseException:
        claim.release()
        raise
    return job


def latest_job(project: Project) -> Job | None:
    """The project's job, running or ended."""
    job = project.work.recall("job", Job)
    if job is None or not job.active:
        return job
    try:
        claim = project.claim(patience=0)
    except ProjectBusy:
        return job
    try:
        job = project.work.read("job", Job)  # It may have ended since the first look.
    finally:
        claim.release()
    return replace(job, state="failed", error=INTERRUPTED) if job.active else job


def cancel_job(project: Project) -> None:
    """Ask for the job to stop. `latest_job` shows when it has."""
    job = latest_job(project)
    if job is not None and job.active:
        with explaining_disk_errors():
            _cancel_marker(project, job).touch()


@contextmanager
def exclusive(project: Project) -> Iterator[None]:
    """Hold the project while a task runs in this process, as the command line does."""
    claim = project.claim()
    try:
        # How the last job ended says nothing about the results that are about to replace its own.
        remove(project.work.file("job.json"))
        with explaining_disk_errors():
            yield
    finally:
        claim.release()


def record(project: Project, **changes: Any) -> None:
    """Change the stored job. The worker does so while it lives, the server before and after."""
    project.work.write("job", replace(project.work.read("job", Job), **changes))


def record_progress(project: Project, fraction: float, text: str) -> None:
    """A report that cannot be stored is no reason to give up the work."""
    with suppress(FileInUse):
        record(project, fraction=min(max(float(fraction), 0.0), 1.0), text=text)


def _look_after(project: Project, job: Job, claim: FileLock) -> None:
    cancel = _cancel_marker(project, job)
    queue = Scratch(home_path() / ".queue")
    try:
        with queue.folder() as ticket:
            _wait_for_turn(project, queue, ticket, cancel)
            if not cancel.exists():
                _run_worker(project, cancel)
        project.scratch.in_use()  # Clears the drafts of a worker that was killed.
        _record_ending(project, cancelled=cancel.exists())
    except InputError as error:
        with suppress(InputError):  # With no room even for this, the job shows as interrupted.
            record(project, state="failed", error=str(error))
    finally:
        with suppress(OSError):  # It names this job alone, so it does no harm if it stays.
            cancel.unlink()
        claim.release()
        STANDBY.prepare()


def _wait_for_turn(project: Project, queue: Scratch, ticket: Path, cancel: Path) -> None:
    shown = 0
    while (ahead := queue.in_use().index(ticket)) and not cancel.exists():
        if ahead != shown:
            others = "1 other job" if ahead == 1 else f"{ahead} other jobs"
            record_progress(project, 0.0, f"Waiting for {others} to finish")
            shown = ahead
        time.sleep(POLL_SECONDS)


def _run_worker(project: Project, cancel: Path) -> None:
    record(project, state="running", text="Starting")
    with STANDBY.take() as worker:
        assert worker.stdin
        # A dead worker's pipe is a BrokenPipeError, but on Windows a plain OSError.
        with suppress(OSError), worker.stdin:
            worker.stdin.write(bytes(project.path))
        while worker.poll() is None:
            if cancel.exists():
                worker.kill()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(POLL_SECONDS)


def _record_ending(project: Project, cancelled: bool) -> None:
    job = project.work.read("job", Job)
    if job.result is not None:
        record(project, state="done", fraction=1.0)
    elif cancelled:
        record(project, state="cancelled")
    else:
        record(project, state="failed", error=job.error or KILLED)


def _cancel_marker(project: Project, job: Job) -> Path:
    return project.work.file(f"cancel-{job.id}")
