"""The connection to a Dask scheduler. No other module imports Dask."""

import os
import pkgutil
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import pyarrow as pa

from uplift_core import __version__
from uplift_core.errors import InputError
from uplift_core.parallel import Item, Progress, Result
from uplift_core.store.disk import explaining_disk_errors

PATIENCE_SECONDS = 10.0


@dataclass(frozen=True)
class Stage:
    """A stretch of a job's progress bar."""

    progress: Progress
    text: str
    start: float
    stop: float

    def report(self, done: int, tasks: int) -> None:
        self.progress(self.start + (self.stop - self.start) * done / tasks, self.text)


@dataclass(frozen=True)
class Workers:
    """`memory` is the fewest bytes that any thread has, or None where no worker has a limit."""

    client: Any
    threads: int
    memory: int | None
    patience: float

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], stage: Stage
    ) -> list[Result]:
        """As `spread`, with progress."""
        results = []
        stage.report(0, len(items))
        for result in self.spread(task, items):
            results.append(result)
            stage.report(len(results), len(items))
        return results

    def spread(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in the order of `items`, however the tasks were placed.

        Dask runs a task again when its worker dies, so each must give the same result every time,
        and must put its files in place whole, or in an `attempt_folder`.
        """
        from distributed import KilledWorker

        # Not as a keyword: Dask files a large one under its name, where other jobs would find it.
        futures = self.client.map(partial(_run, task), list(items), pure=False)
        places = {future.key: place for place, future in enumerate(futures)}
        early: dict[int, Result] = {}
        due = 0
        try:
            for future in self._as_completed(futures):
                early[places[future.key]] = self._fetch(future)
                future.release()
                while due in early:
                    yield early.pop(due)
                    due += 1
        except KilledWorker as error:
            raise InputError(
                "One task killed several workers in turn, most often for want of memory. Earlier "
                "results are unchanged. Give the workers more, or write smaller row groups."
            ) from error
        finally:
            for future in futures:
                future.release()

    def _as_completed(self, futures: list[Any]) -> Iterator[Any]:
        done: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(done.put)
        return (self._wait_for(done) for _ in futures)

    def _fetch(self, future: Any) -> Any:
        """A result is lost with the worker that holds it, and Dask then waits for another."""
        fetched: SimpleQueue[Any] = SimpleQueue()

        def fetch() -> None:
            try:
                fetched.put((future.result(), None))
            except BaseException as error:
                fetched.put((None, error))

        # Not `result(timeout)`, which would also cut short a slow transfer.
        threading.Thread(target=fetch, daemon=True).start()
        result, error = self._wait_for(fetched)
        if error is not None:
            raise error
        return result

    def _wait_for(self, queue: SimpleQueue[Any]) -> Any:
        """Dask would wait for ever for workers that it has paused, or that have all gone."""
        was_stalled = ""
        while True:
            try:
                return queue.get(timeout=self.patience)
            except Empty:
                is_stalled = self._why_stalled()
                if is_stalled and was_stalled:
                    raise InputError(is_stalled) from None
                was_stalled = is_stalled

    def _why_stalled(self) -> str:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        if not workers:
            return (
                "The scheduler has no workers left. Earlier results are unchanged. Start some, "
                "and try again."
            )
        if any(
            each["status"] != "paused" or each["metrics"]["task_counts"].get("executing")
            for each in workers
        ):
            return ""
        return (
            "Every worker has stopped for want of memory. Earlier results are unchanged. Restart "
            "them with a higher --memory-limit, and try again."
        )

    def require_shared(self, path: Path) -> None:
        seen = self.client.run(os.path.exists, str(path), on_error="ignore")
        if blind := [worker for worker, exists in seen.items() if not exists]:
            raise InputError(
                f"The worker {blind[0]} cannot see {path}. Keep the data and the project on "
                "storage that every worker mounts under the same path."
            )


@contextmanager
def connect(address: str, patience: float = PATIENCE_SECONDS) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask, which is not installed. "
            'Install it with: pip install "dask[distributed]"'
        ) from error
    scheme, _, place = address.rpartition("://")
    host, _, port = place.rpartition(":")
    if scheme not in ("", "tcp", "tls") or not host or not port.isdecimal():
        raise InputError(f"--scheduler takes an address like tcp://HOST:8786, not {address!r}.")
    try:
        client = Client(address, timeout=patience, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, and that "
            "`dask scheduler` is running there."
        ) from error
    with client:
        try:
            yield _ready_workers(client, address, patience)
        except Exception as error:
            # Which error Dask raises depends on the call that it was in.
            if client.status == "running":
                raise
            raise InputError(
                "The connection to the scheduler was lost. Earlier results are unchanged. Check "
                "that it is running, and try again."
            ) from error


def _ready_workers(client: Any, address: str, patience: float) -> Workers:
    try:
        client.wait_for_workers(1, timeout=patience)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from error
    versions = client.run(pkgutil.resolve_name, "uplift_core:__version__", on_error="return")
    for worker, found in versions.items():
        # A worker that is just dying answers with a broken connection, and Dask does without it.
        if found != __version__ and not isinstance(found, OSError):
            raise InputError(f"The worker {worker} needs Liftboard {__version__} installed.")
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    limits = [each["memory_limit"] // each["nthreads"] for each in workers if each["memory_limit"]]
    threads = sum(each["nthreads"] for each in workers)
    return Workers(client, max(threads, 1), min(limits, default=None), patience)


def attempt_folder(scratch: Path) -> Path:
    """A task's own, since a worker that was given up for dead may still be writing.

    `mkdtemp` would close it to a caller who is not the workers' user.
    """
    folder = scratch / secrets.token_hex(8)
    folder.mkdir()
    return folder


def _run(task: Callable[[Item], Result], item: Item) -> Result:
    try:
        with explaining_disk_errors():
            return task(item)
    except InputError as error:
        # Only the text is sure to survive the trip back.
        raise InputError(str(error)) from None
    finally:
        # Arrow keeps what it has freed, and Dask counts that against the worker.
        pa.default_memory_pool().release_unused()
