"""Taking in the Results page's file of outcomes: at once if small, and in a worker if large."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from uplift_core.campaign.outcomes import Outcomes
from uplift_core.campaign.record import RANDOM
from uplift_core.data.questions import Unanswered
from uplift_core.progress import Progress
from uplift_core.project.campaign_drafts import OutcomesDraft, change_outcomes_draft
from uplift_core.project.campaigns import Campaign, open_campaign
from uplift_core.project.intake import needs_worker
from uplift_core.project.jobs import Job, start_job
from uplift_core.project.measuring import keep_next_test, measure_campaign
from uplift_core.project.store import Project

MEASURE = "measure"
LARGE_AUDIENCE = 1_000_000


@dataclass(frozen=True)
class Request:
    """`outcomes` are what the `draft` comes to, with its file located."""

    campaign: str
    draft: OutcomesDraft
    outcomes: Outcomes

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Request":
        return TypeAdapter(cls).validate_python(arguments)

    def is_task_of(self, job: Job) -> bool:
        return job.task == MEASURE and self.from_arguments(job.arguments) == self


def take_in(project: Project, campaign: Campaign, request: Request) -> None:
    """Afterwards the draft is no longer pending, or it holds a question about the file."""
    if campaign.record.rows > LARGE_AUDIENCE or needs_worker([request.outcomes.source.path]):
        start_job(project, MEASURE, asdict(request))
    else:
        _take_in(project, campaign, request)


def measure_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    request = Request.from_arguments(arguments)
    progress(0.2, "Measuring")
    _take_in(project, open_campaign(project, request.campaign), request)
    return {}


def _take_in(project: Project, campaign: Campaign, request: Request) -> None:
    try:
        if campaign.record.can_be_measured:
            measure_campaign(project, campaign, request.outcomes)
        if campaign.record.count(*RANDOM):
            keep_next_test(project, campaign, request.outcomes)
        ended = replace(request.draft, is_pending=False)
    except Unanswered as asked:
        ended = replace(request.draft, question=asked.question)
    # Choices that were changed meanwhile stay pending.
    change_outcomes_draft(project, campaign, lambda now: ended if now == request.draft else now)
