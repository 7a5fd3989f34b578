"""Measures a campaign from later outcomes, and makes the next test from its slice."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from uplift_core.campaign.measurement import Measurement, Measurer
from uplift_core.campaign.record import RANDOM
from uplift_core.campaign.request import OutcomeOptions, Outcomes
from uplift_core.campaign.slice_experiment import SliceExperiment, slice_as_test
from uplift_core.campaign.window import read_window
from uplift_core.data.roles import OrderRules, Roles
from uplift_core.data.send_day import read_day
from uplift_core.errors import InputError
from uplift_core.jobs.queue import Job, start_job
from uplift_core.parallel import Progress
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.reading.typed import typed_number
from uplift_core.store.campaigns import Campaign, open_campaign
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.disk import remove, replacing
from uplift_core.store.drafts import Setup, delete_uploads, start_draft, store_upload
from uplift_core.store.home import Home
from uplift_core.store.opt_out_lists import copy_opt_outs
from uplift_core.store.project import Label, Project
from uplift_core.study.doubly_robust import DRScores
from uplift_core.workflow.delivery import Destinations
from uplift_core.workflow.load import LoadRequest, confirm, needs_worker

RESULT, ANSWERS, HABITS = "result", "answers", "measuring"
NEXT_ROLES, NEXT_ROWS = "next-test", "next-test.parquet"
MEASURE, OUTCOMES = "measure", "outcomes"
LARGE_AUDIENCE = 1_000_000
Choices = TypeVar("Choices", OutcomeOptions, OrderRules)


@dataclass(frozen=True)
class ExportAnswers:
    """What the user said about a file with these columns, which holds for next month's too."""

    columns: tuple[str, ...]
    test_outcome: str
    outcome: str | None = None
    id_column: str | None = None
    options: OutcomeOptions = field(default_factory=OutcomeOptions)

    def are_about(self, other: "ExportAnswers") -> bool:
        return (self.columns, self.test_outcome) == (other.columns, other.test_outcome)


@dataclass(frozen=True)
class MeasuringHabits:
    """What a project has been told, for all of its campaigns. `window` is in days."""

    window: int | None = None
    exports: tuple[ExportAnswers, ...] = ()

    def without(self, export: ExportAnswers) -> "MeasuringHabits":
        return replace(self, exports=tuple(e for e in self.exports if not e.are_about(export)))


@dataclass(frozen=True)
class CampaignAnswers:
    """What its result rests on. `sent` is there if it was given in place of the campaign's own."""

    export: ExportAnswers
    sent: date | None = None


@dataclass(frozen=True, eq=False)
class OutcomeFindings:
    """There is a `result` if anyone was held out, and a `next_test` if there was a random slice."""

    result: Measurement | None
    next_test: SliceExperiment | None
    answers: CampaignAnswers
    window: int | None


@dataclass(frozen=True)
class Measured:
    """`result` is None if nobody was held out, so that only the next test was written."""

    campaign: Campaign
    result: Measurement | None

    def to_json(self) -> dict[str, Any]:
        campaign, result = self.campaign, self.result
        if result is None:
            raise InputError(campaign.record.why_unmeasurable)
        forecast, options = campaign.record.forecast, result.reading and result.reading.options
        return {
            "campaign": campaign.record.name,
            "better": campaign.run.dataset.summary.outcome.better,
            "sent": options.sent.isoformat() if options and options.sent else None,
            "window": options.window if options else None,
            "profit": asdict(result.profit),
            "forecast": asdict(forecast.profit),
            "spend": result.spend,
            "extra_outcome": asdict(result.outcome),
            "offers": {
                name: asdict(offer) | {"forecast": asdict(forecast.offers[name].profit)}
                for name, offer in result.offers.items()
            },
            "matched": result.matching.matched,
            "matched_loosely": result.matching.matched_loosely,
            "unmatched": result.matching.unmatched,
            "warnings": list(result.warnings),
            "notes": list(result.notes),
        }


@dataclass(frozen=True)
class OutcomesDraft:
    """What the Results page has been told. The file is a reference (see store/drafts.py).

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
class MeasureJob:
    """`source` is the draft's, with its file located."""

    campaign: str
    draft: OutcomesDraft
    source: Source

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(TypeAdapter(MeasureJob).dump_python(self, mode="json"))

    def is_task_of(self, job: Job) -> bool:
        return job.task == MEASURE and job.arguments == self.arguments


def measure(
    project: Project, campaign_name: str, outcomes: Outcomes, next_test: Path | None = None
) -> Measured:
    """Keeps the result in place of the last, and writes the slice to `next_test` as Parquet."""
    campaign = open_campaign(project, campaign_name)
    if next_test and not campaign.record.count(*RANDOM):
        raise InputError(
            "This campaign has no random slice, so it cannot serve as a test. Give the next "
            "list one."
        )
    if not (next_test or campaign.record.can_be_measured):
        raise InputError(campaign.record.why_unmeasurable)
    findings = examine_outcomes(project, campaign, outcomes)
    if next_test and findings.next_test:
        inputs, test_name = [Path(outcomes.source.path)], campaign.run.dataset.file_name
        Destinations(project.path, inputs, test_name).check([next_test])
        with replacing(next_test) as draft:
            findings.next_test.table.to_parquet(draft, index=False)
    with project.locked():
        clear_outcomes_draft(project, campaign)
        keep_findings(project, campaign, findings)
    return Measured(campaign, findings.result)


def with_typed(
    options: OutcomeOptions, scale: str | None, sent: str | None, window: str | None
) -> OutcomeOptions:
    """From text such as "0,01", "31 March 2025" and "2w"."""
    return replace(
        options,
        scale=None if scale is None else typed_number(scale),
        sent=None if sent is None else read_day(sent),
        window=None if window is None else read_window(window),
    )


def read_habits(project: Project) -> MeasuringHabits:
    return project.find(HABITS, MeasuringHabits) or MeasuringHabits()


def examine_outcomes(project: Project, campaign: Campaign, outcomes: Outcomes) -> OutcomeFindings:
    """Writes nothing. What `outcomes` leave open is taken from earlier answers."""
    record, run, table = campaign.record, campaign.run, read_table(outcomes.source)
    summary, habits = run.dataset.summary, read_habits(project)
    export = _with_earlier_answers(outcomes, tuple(table.names), str(summary.roles.outcome), habits)
    before, given = campaign.folder.find(ANSWERS, CampaignAnswers), outcomes.options
    sent, window = given.sent or (before.sent if before else None), given.window or habits.window
    options = replace(export.options, sent=sent or record.sent, window=window, as_is=given.as_is)
    settled = Outcomes(outcomes.source, export.outcome, export.id_column, options)

    listed_on = campaign.folder.read("label", Label).created.astimezone().date()
    dr_scores = DRScores(run.study, record.economics)
    measurer = Measurer(record, dr_scores, summary, campaign.ledger, listed_on)
    result = next_test = None
    with project.scratch.folder() as scratch, measurer.matched(table, settled, scratch) as matched:
        if record.can_be_measured:
            result = measurer.measure(matched)
        if record.count(*RANDOM):
            next_test = slice_as_test(record, summary, campaign.folder.path, matched.database)
    return OutcomeFindings(result, next_test, CampaignAnswers(export, sent), window)


def keep_findings(project: Project, campaign: Campaign, findings: OutcomeFindings) -> None:
    """In place of any earlier ones."""
    folder, export = campaign.folder, findings.answers.export
    with project.locked():
        if findings.next_test:
            with replacing(folder.file(NEXT_ROWS)) as draft:
                findings.next_test.table.to_parquet(draft, index=False)
            folder.write(NEXT_ROLES, findings.next_test.roles)
        if findings.result:
            folder.write(RESULT, findings.result)
        folder.write(ANSWERS, findings.answers)
        others = read_habits(project).without(export).exports
        project.write(HABITS, MeasuringHabits(findings.window, (*others, export)))


def last_measurement(campaign: Campaign) -> Measurement | None:
    return campaign.folder.find(RESULT, Measurement)


def has_next_test(campaign: Campaign) -> bool:
    return campaign.folder.file(f"{NEXT_ROLES}.json").exists()


def project_from_slice(home: Home, project: Project, campaign: Campaign) -> Project:
    """A new project with the slice as its confirmed test, and the same costs and opt-outs."""
    roles = campaign.folder.read(NEXT_ROLES, Roles)
    with campaign.folder.file(NEXT_ROWS).open("rb") as rows:
        new = home.create(f"{campaign.record.name}, random slice")
        setup = Setup(Source(store_upload(new, "random_slice.parquet", rows)), roles)
    copy_opt_outs(project, new)
    start_draft(new, setup)
    new.write(ECONOMICS, campaign.record.economics)
    confirm(new, LoadRequest.of(new, setup, new.file))
    return new


def read_outcomes_draft(campaign: Campaign) -> OutcomesDraft:
    return campaign.folder.find(OUTCOMES, OutcomesDraft) or OutcomesDraft()


def change_outcomes_draft(
    project: Project, campaign: Campaign, change: Callable[[OutcomesDraft], OutcomesDraft]
) -> None:
    """The result goes with the choices that gave it."""
    with project.locked():
        before = read_outcomes_draft(campaign)
        after = change(replace(before, is_pending=True, question=None, further=()))
        for name in (f"{RESULT}.json", f"{NEXT_ROLES}.json", NEXT_ROWS):
            remove(campaign.folder.file(name))
        campaign.folder.write(OUTCOMES, after)
        if before.source and (after.source is None or after.source.path != before.source.path):
            delete_uploads(project, [before.source.path])


def clear_outcomes_draft(project: Project, campaign: Campaign) -> None:
    """With its file and its result."""
    change_outcomes_draft(
        project, campaign, lambda draft: OutcomesDraft(files_taken=draft.files_taken + 1)
    )


def remove_outcomes(project: Project, campaign: Campaign) -> None:
    """The file, its result, and what was said about it, where the mistake may lie."""
    with project.locked():
        clear_outcomes_draft(project, campaign)
        if answers := campaign.folder.find(ANSWERS, CampaignAnswers):
            project.write(HABITS, read_habits(project).without(answers.export))
            remove(campaign.folder.file(f"{ANSWERS}.json"))


def take_in(project: Project, campaign: Campaign, request: MeasureJob) -> None:
    """Afterwards the draft is no longer pending, or it holds questions about the file."""
    if campaign.record.rows > LARGE_AUDIENCE or needs_worker([request.source.path]):
        start_job(project, MEASURE, request.arguments)
    else:
        _take_in(project, campaign, request)


def measure_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    request = TypeAdapter(MeasureJob).validate_python(arguments)
    progress(0.2, "Measuring")
    _take_in(project, open_campaign(project, request.campaign), request)
    return {}


def _take_in(project: Project, campaign: Campaign, request: MeasureJob) -> None:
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


def _with_earlier_answers(
    outcomes: Outcomes, columns: tuple[str, ...], test_outcome: str, habits: MeasuringHabits
) -> ExportAnswers:
    given = replace(outcomes.options, sent=None, window=None, as_is=False)
    now = ExportAnswers(columns, test_outcome, outcomes.outcome, outcomes.id_column, given)
    earlier = next((each for each in habits.exports if each.are_about(now)), None)
    # What was said of one column's amounts need not hold for another's.
    if earlier is None or any(
        new is not None and old is not None and new != old
        for new, old in (
            (now.outcome, earlier.outcome),
            (given.order_value, earlier.options.order_value),
        )
    ):
        return now
    was, said = earlier.options.orders, {*given.orders.cancelled, *given.orders.counted}
    rules = replace(
        _filled(given.orders, was),
        cancelled=(*given.orders.cancelled, *(each for each in was.cancelled if each not in said)),
        counted=(*given.orders.counted, *(each for each in was.counted if each not in said)),
    )
    return replace(
        now,
        outcome=earlier.outcome if now.outcome is None else now.outcome,
        id_column=now.id_column or earlier.id_column,
        options=replace(_filled(given, earlier.options), orders=rules),
    )


def _filled(given: Choices, earlier: Choices) -> Choices:
    unsaid = [each.name for each in fields(given) if getattr(given, each.name) is None]
    return replace(given, **{name: getattr(earlier, name) for name in unsaid})
