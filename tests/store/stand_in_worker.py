"""The real worker, with small tasks in its table."""

import errno
import os
import time

from uplift_core.errors import InputError
from uplift_core.jobs import worker
from uplift_core.reading.questions import Question, Unanswered

PARTS = 5


def publish(project, arguments, progress):
    """Publishes generations whose files all hold the generation's id."""
    for _ in range(arguments["times"]):
        with project.new_generation("run") as draft:
            for part in range(PARTS):
                draft.file(f"{part}.txt").write_text(draft.id * 1000)
        progress(0.5, str(os.getpid()))
    return {"run": draft.id}


def hold(project, arguments, progress):
    with project.new_generation("run") as draft:
        draft.file("half.txt").write_text("unfinished")
        progress(0.25, str(os.getpid()))
        time.sleep(120)


def take_turn(project, arguments, progress):
    start = time.time()
    time.sleep(0.1)
    return {"start": start, "end": time.time(), "name": project.name}


def fail(project, arguments, progress):
    raise {
        "input": InputError("Choose another column."),
        "question": Unanswered(Question("sheet", "Which sheet?", ("May", "June"))),
        "disk": OSError(errno.ENOSPC, "No space left on device"),
        "memory": MemoryError(),
        "bug": KeyError("a customer's secret"),
    }[arguments["with"]]


if __name__ == "__main__":
    for name in ("publish", "hold", "take_turn", "fail"):
        worker.TASKS[name] = f"__main__:{name}"
    worker.main()
