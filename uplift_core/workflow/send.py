"""Makes a list from a project's last run: as a campaign that is kept, or only as a table."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from uplift_core.campaign.ledger import LEDGER
from uplift_core.campaign.opt_outs import OptOuts
from uplift_core.campaign.record import Record
from uplift_core.campaign.request import Delivery, Layout, ListRequest
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.jobs.queue import SCHEDULER
from uplift_core.parallel import Progress
from uplift_core.reading.notes import listed, quoted
from uplift_core.report.campaign_text import defused_note
from uplift_core.report.exports import Exporter
from uplift_core.store import disk
from uplift_core.store.audience_answers import remember, with_remembered
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft, read_send_draft
from uplift_core.store.campaigns import (
    CAMPAIGNS,
    RECORD,
    Campaign,
    discard_campaign,
    freeze_run,
    open_campaign,
)
from uplift_core.store.choices import read_economics, read_targeting
from uplift_core.store.drafts import FindDataFile, file_name
from uplift_core.store.folder import seal
from uplift_core.store.opt_out_lists import (
    opt_outs_for,
    remember_applied,
    remembered_lists,
    with_drafted_opt_outs,
)
from uplift_core.store.project import Project, checked_name
from uplift_core.store.runs import RUN, require_run, usable_run
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.delivery import Destinations, draft_files, prepare_download
from uplift_core.workflow.executor import HERE, Machines, open_executor
from uplift_core.workflow.load import quiet
from uplift_core.workflow.planning import plan_campaign

SCORE, MADE_FROM = "score", "made-from"


@dataclass(frozen=True)
class SendRequest:
    """targeting  None is the verdict's policy, within the project's saved limits
    delivery   None keeps the campaign, and writes no file outside the project
    made_from  the Send page's draft, as it was when the button was pressed
    """

    customers: ListRequest = field(default_factory=ListRequest)
    targeting: Targeting | None = None
    delivery: Delivery | None = None
    scheduler: str | None = None
    made_from: SendDraft | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.customers.audience is None:
            raise InputError("--scheduler needs an AUDIENCE: a folder of Parquet files.")


@dataclass(frozen=True)
class Sent:
    """`warnings` are the campaign's own, and those about its files."""

    campaign: Campaign
    files: tuple[Path, ...]
    defused: int
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Allocation:
    """`listed` is the list. `table` is the ledger: every row and its fate, so not for sending."""

    listed: pd.DataFrame
    table: pd.DataFrame
    record: Record


def send(
    project: Project,
    request: SendRequest,
    progress: Progress = quiet,
    find_data_file: FindDataFile | None = None,
) -> Sent:
    """Keeps a campaign and writes its files, or does neither.

    Opt-outs that wait on the Send page are read first, or refused without `find_data_file`.
    """
    customers, delivery = request.customers, request.delivery
    if find_data_file:
        customers = with_drafted_opt_outs(project, customers, find_data_file)
    inputs = [Path(each.path) for each in (customers.audience, *customers.suppress) if each]
    destinations = Destinations(project.path, inputs, require_run(project).dataset.file_name)
    if delivery:
        destinations.check(list(filter(None, [delivery.out, delivery.ledger, delivery.report])))
    copies: dict[Path, Path] = {}
    targeting, defused = request.targeting or _by_the_verdict(project), 0
    with open_executor(request.scheduler) as executor, ExitStack() as staging:
        with (
            new_campaign(project, targeting, customers, progress, executor) as draft,
            project.scratch.folder() as scratch,
        ):
            name = draft.record.name
            if request.made_from:
                draft.folder.write(MADE_FROM, request.made_from)
            if delivery:
                files, defused = draft_files(draft, delivery, scratch, executor)
                copies = staging.enter_context(destinations.staged(files))
        campaign = open_campaign(project, name)
        _publish(campaign, copies)
        if request.made_from:
            change_send_draft(project, partial(_for_the_next, request.made_from))
            prepare_download(project, campaign, Layout(), executor)
    warnings = [*campaign.record.warnings, *filter(None, [defused_note(defused)])]
    if delivery and (stale := destinations.left_over(delivery.out, list(copies))):
        warnings.append(f"Not part of this list, so do not send: {', '.join(map(str, stale))}.")
    return Sent(campaign, tuple(copies), defused, tuple(warnings))


def score_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The dashboard's job: a ListRequest, under the stored policy and limits."""
    customers = TypeAdapter(ListRequest).validate_python(arguments)
    draft = arguments.get(MADE_FROM) or read_send_draft(project)
    request = SendRequest(
        customers,
        read_targeting(project),
        scheduler=arguments.get(SCHEDULER),
        made_from=TypeAdapter(SendDraft).validate_python(draft),
    )
    return {"campaign": send(project, request, progress).campaign.record.name}


def allocate(
    project: Project,
    request: ListRequest,
    targeting: Targeting | None = None,
    progress: Progress = quiet,
) -> Allocation:
    """What `send` would list, with the same opt-outs and checks. Nothing is kept or remembered."""
    targeting, opt_outs = targeting or _by_the_verdict(project), opt_outs_for(project, request)
    return _allocation(project, read_economics(project), targeting, request, opt_outs, progress)


def predict_uplift(project: Project, request: ListRequest, model: str) -> pd.DataFrame:
    """Each row's ID and CATE for each offer. It is no list: those who opted out are in it too."""
    plan = require_run(project).study.plan
    sound = [
        spec.name
        for spec in plan.models
        if spec.entry.calibrated and spec.entry.learner.yields == "outcomes"
    ]
    if model not in sound:
        raise InputError(
            f"This project has no model {quoted(model)} that predicts the size of the uplift. "
            f"Those that do: {listed(sound) or 'none'}."
        )
    # An odd column is asked about only if it changes the list, which real costs may leave empty.
    free = _allocation(project, Economics(), Targeting(model), request, (), quiet)
    uplifts = [f"uplift_{offer}" for offer in free.record.arm_names[1:]]
    return free.table[[free.table.columns[0], *uplifts]]


@contextmanager
def new_campaign(
    project: Project,
    targeting: Targeting,
    request: ListRequest,
    progress: Progress,
    executor: Machines = HERE,
) -> Iterator[Campaign]:
    """A campaign to export, which the project keeps only if the block succeeds."""
    opt_outs = opt_outs_for(project, request)
    with (
        _reserved(project, request.name) as name,
        project.pin(RUN) as generation,
        project.new_named(CAMPAIGNS, name) as draft,
    ):
        run, costs = usable_run(project, generation), read_economics(project)
        answers = with_remembered(project, run, request.answers)
        request = replace(request, name=name, answers=answers)
        with project.scratch.folder() as scratch:
            record = plan_campaign(
                run, costs, targeting, request, draft.path, scratch, progress, opt_outs, executor
            )
        draft.write(RECORD, record)
        seal(draft)
        freeze_run(run, draft)
        progress(0.9, "Writing the list")
        yield Campaign(draft)
        remember_applied(project, request, opt_outs, record.opt_outs)
        remember(project, run, answers.test_sent, record.examination.rulings)


def _allocation(
    project: Project,
    economics: Economics,
    targeting: Targeting,
    request: ListRequest,
    opt_outs: Sequence[OptOuts],
    progress: Progress,
) -> Allocation:
    with project.pin(RUN) as generation, project.scratch.folder() as folder:
        run = usable_run(project, generation)
        request = replace(request, answers=with_remembered(project, run, request.answers))
        record = plan_campaign(
            run, economics, targeting, request, folder, folder, progress, opt_outs
        )
        export = partial(Exporter, record, folder / LEDGER, run.study.eval_rows.outcome.sign)
        return Allocation(
            export(Layout()).frame(folder), export(Layout("ledger")).frame(folder), record
        )


def _by_the_verdict(project: Project) -> Targeting:
    return replace(read_targeting(project), policy=None)


def _publish(campaign: Campaign, copies: dict[Path, Path]) -> None:
    """Only once the campaign is kept, since a list that is sent without one cannot be measured."""
    try:
        for path, copy in copies.items():
            disk.move_into_place(copy, path)
    finally:
        if copies and all(copy.exists() for copy in copies.values()):
            discard_campaign(campaign)


def _for_the_next(used: SendDraft, now: SendDraft) -> SendDraft:
    """A name and a day belong to one campaign, unless others have been typed since."""
    name, sent = now.name != used.name, now.sent != used.sent
    return replace(now, name=now.name if name else "", sent=now.sent if sent else None)


@contextmanager
def _reserved(project: Project, name: str | None) -> Iterator[str]:
    """The name given, or today's date and a number that no list has, even one still being made."""
    with ExitStack() as reservation:
        if name is None:
            with project.locked():
                taken = {folder.suffix.removeprefix(".") for folder in project.scratch.in_use()}
                taken.update(project.named(CAMPAIGNS))
                names = (f"{date.today()}-{number}" for number in count(1))
                name = next(each for each in names if each not in taken)
                reservation.enter_context(project.scratch.folder(label=name))
        yield checked_name(name)


def is_outdated(project: Project, campaign: Campaign) -> bool:
    """Whether the dashboard would now make another list."""
    record, run = campaign.record, project.current(RUN)
    if run is None or run.id != record.run_id or read_economics(project) != record.economics:
        return True
    kept = {about.key for about in remembered_lists(project)}
    if ignored_opt_outs(project, campaign) or any(each.key not in kept for each in record.opt_outs):
        return True
    then = campaign.folder.find(MADE_FROM, SendDraft)
    if then is None:  # The command line's flags have nothing to do with the pages' choices.
        return False
    now = read_send_draft(project)
    now = replace(now, name=then.name, files_taken=then.files_taken, sent=now.sent or then.sent)
    return (
        replace(now, suppress=then.suppress) != then or read_targeting(project) != record.targeting
    )


def ignored_opt_outs(project: Project, campaign: Campaign) -> list[str]:
    """The names of the opt-out lists that were added or changed after the campaign was made."""
    applied = {(each.key, each.chosen) for each in campaign.record.opt_outs}
    # A campaign that does not record its opt-outs applied those in the draft it was made from.
    then = campaign.folder.find(MADE_FROM, SendDraft) or SendDraft()
    uploads = {source.path for source in then.suppress}
    waiting = [each.path for each in read_send_draft(project).suppress if each.path not in uploads]
    return [
        about.name
        for about in remembered_lists(project)
        if (about.key, about.chosen) not in applied
        and (about.upload not in uploads or about.chosen)
    ] + [file_name(reference) for reference in waiting]
