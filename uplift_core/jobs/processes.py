"""Child processes that run this copy of Liftboard and end with it, and one kept on standby."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

import uplift_core

PARENT_VARIABLE = "LIFTBOARD_PARENT"
Process = subprocess.Popen[bytes]


def start_module(module: str, *arguments: str) -> Process:
    """Run `python -m module`. multiprocessing would run the dashboard's script again."""
    package_parent = str(Path(uplift_core.__file__).parents[1])
    search_path = os.pathsep.join(filter(None, [package_parent, os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search_path, PARENT_VARIABLE: str(os.getpid())}
    # -P keeps the current folder, which may hold anyone's files, off the import path.
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, bufsize=0)


def exit_with_parent() -> None:
    """End this process soon after the one that called `start_module` is gone."""
    threading.Thread(target=_watch, args=(int(os.environ[PARENT_VARIABLE]),), daemon=True).start()


def _watch(parent_id: int) -> None:
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    finally:
        os._exit(1)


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
