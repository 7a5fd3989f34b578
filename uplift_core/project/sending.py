"""Makes a campaign from a project's last run, and keeps its files ready to download."""

import hashlib
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from uplift_core.campaign.audience import AudienceFile, score_file
from uplift_core.campaign.passes import Item, Result, on_threads
from uplift_core.campaign.planning import Trained, plan_campaign
from uplift_core.campaign.request import Layout, Request
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.project.campaign_drafts import SendDraft, change_send_draft, read_send_draft
from uplift_core.project.campaigns import CAMPAIGNS, RECORD, Campaign, freeze_run, open_campaign
from uplift_core.project.checksums import seal
from uplift_core.project.choices import read_economics, read_targeting
from uplift_core.project.disk import move_into_place
from uplift_core.project.folder import Folder
from uplift_core.project.runs import RUN, Run, usable_run
from uplift_core.project.store import Project, checked_name
from uplift_core.report.exports import Export, Exporter
from uplift_core.study.accounts import Accounts
from uplift_core.study.decision import Decision
from uplift_core.study.targeting import Targeting
from uplift_core.study.training import Progress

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
    request: Request,
    progress: Progress,
    machine: Machine = HERE,
) -> Iterator[Campaign]:
    """A campaign to export, which the project keeps only if the block succeeds."""
    name = f"{date.today()}-{secrets.token_hex(2)}" if request.name is None else request.name
    request = replace(request, name=checked_name(name))
    with project.pin(RUN) as generation, project.new_named(CAMPAIGNS, name) as draft:
        run = usable_run(project, generation)
        decision = Decision(Accounts(run.study, read_economics(project)))
        trained = Trained(run.id, decision, run.dataset.summary, run.scorer, run.experiment)
        trained = replace(
            trained, score_audience=partial(machine.score, run), spread=machine.spread
        )
        with project.scratch.folder() as scratch:
            record = plan_campaign(trained, targeting, request, draft.path, scratch, progress)
        draft.write(RECORD, record)
        seal(draft)
        freeze_run(run, draft)
        progress(0.9, "Writing the list")
        yield Campaign(draft)


def score_task(
    project: Project,
    arguments: dict[str, Any],
    progress: Progress,
    machine: Machine = HERE,
) -> dict[str, Any]:
    """The dashboard's job: a Request, under the stored policy and limits."""
    request = TypeAdapter(Request).validate_python(arguments)
    draft = read_send_draft(project)
    targeting = read_targeting(project)
    with new_campaign(project, targeting, request, progress, machine) as campaign:
        name = campaign.record.name
        campaign.folder.write(MADE_FROM, draft)
    change_send_draft(project, lambda now: replace(now, name="") if now.name == draft.name else now)
    prepare_download(project, open_campaign(project, name), Layout(), machine)
    return {"campaign": name}


def is_outdated(project: Project, campaign: Campaign) -> bool:
    """Whether the dashboard would now make another list."""
    record, run = campaign.record, project.current(RUN)
    if run is None or run.id != record.run_id or read_economics(project) != record.economics:
        return True
    then = campaign.folder.find(MADE_FROM, SendDraft)
    if then is None:  # The command line's flags have nothing to do with the pages' choices.
        return False
    now = replace(read_send_draft(project), name=then.name, files_taken=then.files_taken)
    return now != then or read_targeting(project) != record.targeting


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
        suffix = ".xlsx" if layout.excel else ".csv"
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
    return Folder(project.work.file(f"downloads/{digest}"))
