"""Makes a campaign from a project's last run, and keeps its files ready to download."""

import hashlib
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from uplift_core.campaign.audience import AudienceFile, score_file
from uplift_core.campaign.planning import Trained, plan_campaign
from uplift_core.campaign.request import Layout, ListRequest
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.parallel import Item, Result, on_threads
from uplift_core.report.exports import Export, Exporter
from uplift_core.store.audience_answers import remember, with_remembered
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft, read_send_draft
from uplift_core.store.campaigns import CAMPAIGNS, RECORD, Campaign, freeze_run, open_campaign
from uplift_core.store.choices import read_economics, read_targeting
from uplift_core.store.disk import move_into_place
from uplift_core.store.drafts import file_name
from uplift_core.store.folder import Folder, seal
from uplift_core.store.opt_out_lists import (
    DOWNLOADS,
    opt_outs_for,
    remember_applied,
    remembered_lists,
)
from uplift_core.store.project import Project, checked_name
from uplift_core.store.runs import RUN, Run, usable_run
from uplift_core.study.cross_fitting import Progress
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Targeting

SCORE, DOWNLOAD, MADE_FROM = "score", "download", "made-from"


class Machine:
    """Where the work on an audience's rows is done. A cluster stands in for this one."""

    def score(
        self, run: Run, scoring: Scoring, file: AudienceFile, folder: Path, progress: Progress
    ) -> Scored:
        return score_file(scoring, file, folder, progress)

    def spread(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return on_threads(task, items)

    def export(self, exporter: Exporter, folder: Path) -> Export:
        return exporter.write(folder)


HERE = Machine()


@contextmanager
def new_campaign(
    project: Project,
    targeting: Targeting,
    request: ListRequest,
    progress: Progress,
    machine: Machine = HERE,
) -> Iterator[Campaign]:
    """A campaign to export, which the project keeps only if the block succeeds."""
    opt_outs = opt_outs_for(project, request)
    with (
        _reserved(project, request.name) as name,
        project.pin(RUN) as generation,
        project.new_named(CAMPAIGNS, name) as draft,
    ):
        run = usable_run(project, generation)
        answers = with_remembered(project, run, request.answers)
        request = replace(request, name=name, answers=answers)
        decision = Decision(DRScores(run.study, read_economics(project)))
        trained = Trained(
            run.id, decision, run.dataset.summary, run.scorer, run.experiment, run.split
        )
        trained = replace(
            trained, score_audience=partial(machine.score, run), spread=machine.spread
        )
        with project.scratch.folder() as scratch:
            record = plan_campaign(
                trained, targeting, request, draft.path, scratch, progress, opt_outs
            )
        draft.write(RECORD, record)
        seal(draft)
        freeze_run(run, draft)
        progress(0.9, "Writing the list")
        yield Campaign(draft)
        remember_applied(project, request, opt_outs, record.opt_outs)
        remember(project, run, answers.test_sent, record.examination.rulings)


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


def score_task(
    project: Project,
    arguments: dict[str, Any],
    progress: Progress,
    machine: Machine = HERE,
) -> dict[str, Any]:
    """The dashboard's job: a Request, under the stored policy and limits.

    The argument MADE_FROM is the page's draft as it was when the button was pressed.
    """
    request = TypeAdapter(ListRequest).validate_python(arguments)
    draft = TypeAdapter(SendDraft).validate_python(
        arguments.get(MADE_FROM) or read_send_draft(project)
    )
    targeting = read_targeting(project)
    with new_campaign(project, targeting, request, progress, machine) as campaign:
        name = campaign.record.name
        campaign.folder.write(MADE_FROM, draft)

    def for_the_next(now: SendDraft) -> SendDraft:
        """A name and a day belong to one campaign, unless others have been typed since."""
        name, sent = now.name != draft.name, now.sent != draft.sent
        return replace(now, name=now.name if name else "", sent=now.sent if sent else None)

    change_send_draft(project, for_the_next)
    prepare_download(project, open_campaign(project, name), Layout(), machine)
    return {"campaign": name}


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


@dataclass(frozen=True)
class Download:
    """One file, which is a zip if the layout makes several."""

    suffix: str
    files: int
    defused: int


def find_download(
    project: Project, campaign: Campaign, layout: Layout
) -> tuple[Path, Download] | None:
    folder = _download_folder(project, campaign, layout)
    download = folder.find(DOWNLOAD, Download)
    return (folder.file("file"), download) if download else None


def prepare_download(
    project: Project, campaign: Campaign, layout: Layout, machine: Machine = HERE
) -> None:
    with project.scratch.folder() as scratch, project.scratch.folder() as draft:
        export = machine.export(campaign.exporter(layout), scratch)
        suffix = layout.suffix
        if list(export.files) == [""]:
            export.files[""].rename(draft / "file")
        else:
            with zipfile.ZipFile(draft / "file", "w") as archive:
                for ending, path in export.files.items():
                    _pack(archive, f"{layout.content}{ending}{suffix}", path)
            suffix = ".zip"
        Folder(draft).write(DOWNLOAD, Download(suffix, len(export.files), export.defused))
        with project.locked():
            if not find_download(project, campaign, layout):
                move_into_place(draft, _download_folder(project, campaign, layout).path)


def _pack(archive: zipfile.ZipFile, name: str, path: Path) -> None:
    """Without the file's date, so that the same list gives the same bytes."""
    with path.open("rb") as file, archive.open(name, "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)


def _download_folder(project: Project, campaign: Campaign, layout: Layout) -> Folder:
    digest = hashlib.sha256(repr((campaign.record.name, layout)).encode()).hexdigest()[:16]
    return Folder(project.work.file(f"{DOWNLOADS}/{digest}"))
