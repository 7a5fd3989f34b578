"""Where work is done: on this machine's threads, or on a Dask cluster. Only this module chooses."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uplift_core.distributed.workers import Workers, connect
from uplift_core.parallel import Executor, Item, Result
from uplift_core.reading.source import Source


@dataclass(frozen=True)
class Machines(Executor):
    """`workers` is None on this machine. A step that has a form for partitions hands it them."""

    workers: Workers | None = None

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self.workers.spread(task, items) if self.workers else super().map(task, items)


HERE: Machines = Machines()


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Machines]:
    if scheduler is None:
        yield HERE
    else:
        with connect(scheduler) as workers:
            yield Machines(workers)


def scheduler_for(source: Source | None, scheduler: str | None) -> str | None:
    """A dashboard has one scheduler for all its projects, and sends it only the folders."""
    return scheduler if source and Path(source.path).is_dir() else None
