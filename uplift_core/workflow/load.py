"""Reading a test's files and confirming them: at once if small, and in a worker if large.

No table outlives the call that read it, so the server never holds a large file's contents.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from uplift_core.data import demo
from uplift_core.data.arms import arm_labels, edited_labels
from uplift_core.data.guessing import guess_roles
from uplift_core.data.prepare import Prepared, prepare
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary
from uplift_core.distributed.sampling import FOREST_PLAN, Sampled, draw_sample
from uplift_core.errors import InputError
from uplift_core.jobs.processes import STANDBY
from uplift_core.jobs.queue import SCHEDULER, Job, start_job
from uplift_core.parallel import Progress
from uplift_core.reading import encodings
from uplift_core.reading.files import explaining_failure, file_format, likely_size
from uplift_core.reading.notes import Note
from uplift_core.reading.partitions import Partitioned
from uplift_core.reading.parts import open_part
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Part, Reading, Source
from uplift_core.reading.table import Table, read_table
from uplift_core.reading.workbook import sheet_names
from uplift_core.store.choices import PLAN, replace_data
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.drafts import (
    FindDataFile,
    Setup,
    all_parts,
    delete_uploads,
    locate,
    mark_confirmed,
    read_draft,
    start_draft,
)
from uplift_core.store.project import Project
from uplift_core.study.plan import Plan
from uplift_core.workflow.executor import HERE, Machines, open_executor, scheduler_for


def quiet(fraction: float, text: str) -> None:
    """Progress that nobody watches."""


def read_test(test: Source, executor: Machines, progress: Progress) -> Sampled:
    """Every row on this machine, and a sample of them on a cluster."""
    workers = executor.workers
    return draw_sample(workers, test, progress) if workers else Sampled(read_table(test))


def prepare_test(
    test: Source, roles: Roles, executor: Machines = HERE, progress: Progress = quiet
) -> tuple[Prepared, Partitioned | None]:
    """With the whole that it is a sample of, if any. A guess that is doubtful raises a question."""
    sampled = read_test(test, executor, progress)
    return sampled.marked(prepare(sampled.table, roles)), sampled.whole


def check_test(test: Source, roles: Roles) -> Summary:
    """What a test holds and whether it can be trusted. Nothing is stored."""
    return prepare_test(test, roles)[0].summary


@dataclass(frozen=True)
class Inspection:
    """Filled in as far as the work got: to a summary, a question or a problem.

    sheets   those in the file of each of the source's parts, the features last
    roles    as given, with the best guess for the rest
    doubts   a question for each guess that could have gone another way
    arms     after merging, dropping and renaming the `file_arms`
    """

    sheets: tuple[tuple[str, ...], ...] = ()
    rows: int = 0
    readings: tuple[Reading, ...] = ()
    preview: dict[str, list[float | str | None]] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    roles: Roles = field(default_factory=Roles)
    doubts: tuple[Question, ...] = ()
    arms: tuple[str, ...] = ()
    summary: Summary | None = None
    questions: tuple[Question, ...] = ()
    file_arms: tuple[str, ...] = ()
    problem: str = ""

    @property
    def question(self) -> Question | None:
        return next(iter(self.questions), None)

    @property
    def columns(self) -> list[str]:
        return [reading.column for reading in self.readings]


def inspect_source(source: Source, given: Roles, sample: Sampled | None = None) -> Inspection:
    found = Inspection()
    try:
        found = Inspection(tuple(tuple(sheet_names(part)) for part in all_parts(source)))
        sampled = sample or Sampled(read_table(source))
        table = sampled.table
        guess = guess_roles(table, given)
        in_file = arm_labels(table, guess.roles.treatment) if guess.roles.treatment else ()
        found = replace(
            found,
            rows=sampled.whole.rows if sampled.whole else len(table),
            readings=table.readings,
            preview=_preview(table),
            notes=table.notes,
            roles=guess.roles,
            doubts=guess.questions,
            arms=edited_labels(in_file, given),
            file_arms=in_file,
        )
        summary = sampled.noted_in(prepare(table, guess.roles).summary)
        return replace(found, summary=summary, notes=summary.notes)
    except Unanswered as asked:
        return replace(found, questions=asked.questions)
    except InputError as error:
        return replace(found, problem=str(error))


def _preview(table: Table) -> dict[str, list[float | str | None]]:
    def stored(cell: object) -> float | str | None:
        if pd.isna(cell):
            return None
        return cell if isinstance(cell, float) else str(cell)

    return {name: list(map(stored, cells.tolist())) for name, cells in table.preview().items()}


READ, CONFIRM = "read", "confirm"
INSPECTED = "inspected"
LARGE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class LoadRequest:
    """A setup, with where its files are now and the size and time of change of each."""

    setup: Setup
    located: Source
    stamps: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, project: Project, setup: Setup, find_data_file: FindDataFile) -> "LoadRequest":
        located = locate(project, setup.source, find_data_file)
        return cls(setup, located, tuple(map(stamp_of, all_parts(located))))

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "LoadRequest":
        return TypeAdapter(cls).validate_python(arguments)

    def arguments(self, scheduler: str | None) -> dict[str, Any]:
        return asdict(self) | {SCHEDULER: scheduler_for(self.located, scheduler)}

    @property
    def is_large(self) -> bool:
        return needs_worker(part.path for part in all_parts(self.located))

    def is_read_by(self, job: Job | None) -> bool:
        return job is not None and job.task == READ and self.from_arguments(job.arguments) == self


@dataclass(frozen=True)
class Inspected:
    request: LoadRequest
    inspection: Inspection


def stamp_of(part: Part) -> tuple[int, int]:
    """Its size and time of change, since a file in the data folder may change."""
    status = Path(part.path).stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=32)
def encoding_choices(part: Part, stamp: tuple[int, int]) -> dict[str, str]:
    """Titles by name, in which "" is automatic. Workbooks and Parquet have none to choose."""
    if file_format(part) not in ("text", "gzip", "zip"):
        return {}
    titles = {"": "Automatic", **encodings.ENCODINGS}
    # Whatever reads the file shows its question or its fault.
    with suppress(InputError), explaining_failure(part):
        titles[""] += f": {encodings.title(encodings.encoding_of(replace(part, encoding=None)))}"
    if part.encoding:
        titles.setdefault(part.encoding, encodings.title(part.encoding))
    return titles


def needs_worker(paths: Iterable[str]) -> bool:
    return sum(map(likely_size, paths)) > LARGE_BYTES


def take_file(project: Project, reference: str, find_data_file: FindDataFile) -> None:
    """Start a draft from the file. One that cannot be read is refused, and changes nothing."""
    draft = read_draft(project)
    try:
        start_draft(project, _setup_for(project, Source(reference), find_data_file))
    except InputError:
        delete_uploads(project, {reference} - (draft.references if draft else set()))
        raise


def _setup_for(project: Project, source: Source, find_data_file: FindDataFile) -> Setup:
    """With what was said about the project's earlier file, as far as this one has its columns."""
    setup, draft, data = Setup(source), read_draft(project), project.current(DATA)
    request = LoadRequest.of(project, setup, find_data_file)
    columns = _columns_of(project, request)
    summary = read_dataset(data).summary if data else None
    earlier = draft.setup if draft else Setup(source, summary.roles) if summary else None
    if earlier is None:
        return setup
    # While a question or a worker hides the columns, the earlier file's are the best guess.
    known = [reading.column for reading in summary.readings] if summary else []
    return earlier.for_another_file(source, columns or known)


def _columns_of(project: Project, request: LoadRequest) -> list[str]:
    """Nothing if they are not known yet. A small file's inspection is kept for the Data page."""
    if not request.is_large:
        found = inspect_source(request.located, request.setup.roles)
        if found.problem and not found.readings:
            raise InputError(found.problem)
        project.work.write(INSPECTED, Inspected(request, found))
        return found.columns
    part = request.located.parts[0]
    with suppress(Unanswered):
        # A workbook is read whole, which is for a worker.
        return [] if file_format(part) == "workbook" else open_part(part).names
    return []


def stored_inspection(project: Project, request: LoadRequest) -> Inspection | None:
    stored = project.work.recall(INSPECTED, Inspected)
    return stored.inspection if stored and stored.request == request else None


def inspect(
    project: Project, request: LoadRequest, scheduler: str | None = None
) -> Inspection | None:
    """None if a job was started, after which `stored_inspection` has the answer."""
    if request.is_large:
        start_job(project, READ, request.arguments(scheduler))
        return None
    return _inspect(project, request)


def confirm(project: Project, request: LoadRequest, scheduler: str | None = None) -> None:
    """Make the request's files the project's data, now or by a job."""
    if request.is_large:
        start_job(project, CONFIRM, request.arguments(scheduler))
    else:
        STANDBY.prepare()  # Training comes next.
        _confirm(project, request, Sampled(read_table(request.located)), quiet)


def read_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    request = LoadRequest.from_arguments(arguments)
    with open_executor(arguments.get(SCHEDULER)) as executor:
        # What is wrong with a file that is read here is part of its inspection.
        sample = read_test(request.located, executor, progress) if executor.workers else None
    progress(0.2, "Reading and checking the file")
    _inspect(project, request, sample)
    return {}


def confirm_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    request = LoadRequest.from_arguments(arguments)
    progress(0.0, "Reading the file")
    with open_executor(arguments.get(SCHEDULER)) as executor:
        sampled = read_test(request.located, executor, progress)
    _confirm(project, request, sampled, progress)
    return {}


def _inspect(project: Project, request: LoadRequest, sample: Sampled | None = None) -> Inspection:
    inspection = inspect_source(request.located, request.setup.roles, sample)
    with project.locked():  # It also makes the folder, which an imported project lacks.
        project.work.write(INSPECTED, Inspected(request, inspection))
    return inspection


def _confirm(project: Project, request: LoadRequest, sampled: Sampled, progress: Progress) -> None:
    """A doubtful guess is taken too, since the user has seen it."""
    setup, table = request.setup, sampled.table
    progress(0.5, "Checking the test")
    prepared = sampled.marked(prepare(table, guess_roles(table, setup.roles).roles))
    progress(0.8, "Saving")
    is_demo = setup.is_demo and _asks_as_the_demo_does(prepared.summary.roles)
    replace_data(project, prepared, setup.file_name, is_demo, sampled.whole)
    if sampled.whole:
        project.update(PLAN, FOREST_PLAN, _forest_alone)
    mark_confirmed(project, setup)


def _forest_alone(plan: Plan) -> Plan:
    forests = tuple(spec for spec in plan.models if spec.kind == "forest")
    return replace(FOREST_PLAN, models=forests[:1] or FOREST_PLAN.models, seed=plan.seed)


def _asks_as_the_demo_does(roles: Roles) -> bool:
    """The demo's audience and its later outcomes fit no other roles."""
    main_roles = ("treatment", "control", "outcome", "id")
    return all(getattr(roles, role) == getattr(demo.ROLES, role) for role in main_roles)
