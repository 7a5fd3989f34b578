"""Taking in the Results page's file of outcomes: at once if small, and in a worker if large."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from uplift_core.campaign.outcomes import OutcomeOptions, Outcomes
from uplift_core.jobs.queue import Job, start_job
from uplift_core.parallel import Progress
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Source
from uplift_core.store.campaigns import Campaign, open_campaign
from uplift_core.store.project import Project
from uplift_core.store.uploads import delete_uploads
from uplift_core.workflow.load import needs_worker
from uplift_core.workflow.measure import (
    discard_findings,
    examine_outcomes,
    forget_answers,
    keep_findings,
)

MEASURE, OUTCOMES = "measure", "outcomes"
LARGE_AUDIENCE = 1_000_000


@dataclass(frozen=True)
class OutcomesDraft:
    """What the Results page has been told. The file is a reference (see uploads.py).

    is_pending   until the campaign has been measured by these very choices
    question     what the file left in doubt when that was tried; `further` are the rest
    files_taken  counts uploads, to empty the uploader
    """

    source: Source | None = None
    outcome: str | None = None
    id_column: str | None = None
    is_pending: bool = False
    files_taken: int = 0
    question: Question | None = None
    further: tuple[Question, ...] = ()
    options: OutcomeOptions = field(default_factory=OutcomeOptions)

    @property
    def questions(self) -> tuple[Question, ...]:
        return (self.question, *self.further) if self.question else ()


@dataclass(frozen=True)
class MeasureRequest:
    """`source` is the draft's, with its file located."""

    campaign: str
    draft: OutcomesDraft
    source: Source

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "MeasureRequest":
        return TypeAdapter(cls).validate_python(arguments)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(TypeAdapter(MeasureRequest).dump_python(self, mode="json"))

    def is_task_of(self, job: Job) -> bool:
        return job.task == MEASURE and job.arguments == self.arguments


def read_outcomes_draft(campaign: Campaign) -> OutcomesDraft:
    return campaign.folder.find(OUTCOMES, OutcomesDraft) or OutcomesDraft()


def change_outcomes_draft(
    project: Project, campaign: Campaign, change: Callable[[OutcomesDraft], OutcomesDraft]
) -> None:
    """The result goes with the choices that gave it."""
    with project.locked():
        before = read_outcomes_draft(campaign)
        after = change(replace(before, is_pending=True, question=None, further=()))
        discard_findings(campaign)
        campaign.folder.write(OUTCOMES, after)
        if before.source and (after.source is None or after.source.path != before.source.path):
            delete_uploads(project, [before.source.path])


def clear_outcomes_draft(project: Project, campaign: Campaign) -> None:
    """With its file and its result."""
    change_outcomes_draft(
        project, campaign, lambda draft: OutcomesDraft(files_taken=draft.files_taken + 1)
    )


def remove_outcomes(project: Project, campaign: Campaign) -> None:
    """The file, its result, and what was said about it."""
    with project.locked():
        clear_outcomes_draft(project, campaign)
        forget_answers(project, campaign)


def take_in(project: Project, campaign: Campaign, request: MeasureRequest) -> None:
    """Afterwards the draft is no longer pending, or it holds questions about the file."""
    if campaign.record.rows > LARGE_AUDIENCE or needs_worker([request.source.path]):
        start_job(project, MEASURE, request.arguments)
    else:
        _take_in(project, campaign, request)


def measure_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    request = MeasureRequest.from_arguments(arguments)
    progress(0.2, "Measuring")
    _take_in(project, open_campaign(project, request.campaign), request)
    return {}


def _take_in(project: Project, campaign: Campaign, request: MeasureRequest) -> None:
    draft, findings = request.draft, None
    try:
        outcomes = Outcomes(request.source, draft.outcome, draft.id_column, draft.options)
        findings = examine_outcomes(project, campaign, outcomes)
        ended = replace(draft, is_pending=False)
    except Unanswered as asked:
        ended = replace(draft, question=asked.question, further=asked.questions[1:])
    with project.locked():
        # A file that was removed meanwhile, or a choice that was changed, must leave no result.
        if read_outcomes_draft(campaign) == draft:
            if findings:
                keep_findings(project, campaign, findings)
            campaign.folder.write(OUTCOMES, ended)
