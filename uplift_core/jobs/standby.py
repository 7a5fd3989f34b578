"""A worker started ahead of its job, since importing the models takes longer than small jobs do."""

import threading

from uplift_core.jobs.processes import Process, start_module

WORKER_MODULE = "uplift_core.jobs.worker"
SLOW_IMPORTS = ("uplift_core.workflow.train", "uplift_core.workflow.send")


class Standby:
    """Only a server, which outlives its jobs, sets `is_wanted`."""

    def __init__(self) -> None:
        self.is_wanted = False
        self._waiting: Process | None = None
        self._lock = threading.Lock()

    def prepare(self) -> None:
        """Call it when a job may soon be asked for."""
        with self._lock:
            if self.is_wanted and self._waiting is None:
                self._waiting = start_module(WORKER_MODULE, *SLOW_IMPORTS)

    def take(self) -> Process:
        """A worker that waits for a project's path on its standard input, and does one job."""
        with self._lock:
            worker, self._waiting = self._waiting, None
        return worker if worker and worker.poll() is None else start_module(WORKER_MODULE)


STANDBY = Standby()
