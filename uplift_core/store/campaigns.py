"""Campaigns in a project's folder. Nothing that was frozen with one ever changes.

campaign.json   the costs, the limits, the counts and the forecast
ledger/         every row of the audience
slice/          the features of the random slice
checksums.json  of those three
run/            what it needs of the training run, sharing its bytes with the project's
result.json     the last measurement
"""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uplift_core.campaign.ledger import LEDGER
from uplift_core.campaign.record import Record
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.reading.names import find
from uplift_core.reading.notes import listed, quoted
from uplift_core.store.disk import remove
from uplift_core.store.folder import CHECKSUMS, Folder, require_intact, seal
from uplift_core.store.project import Generation, Project
from uplift_core.store.runs import RUN, Run, open_run

CAMPAIGNS, RECORD = "campaigns", "campaign"


@dataclass(frozen=True)
class Campaign:
    folder: Folder

    @cached_property
    def record(self) -> Record:
        require_intact(self.folder, RECORD)
        return self.folder.read(RECORD, Record)

    @property
    def run(self) -> Run:
        return open_run(Generation(self.folder.file(RUN), self.record.run_id))

    @property
    def test(self) -> Experiment:
        return self.run.study.eval_rows

    @cached_property
    def ledger(self) -> Path:
        require_intact(self.folder)
        return self.folder.file(LEDGER)


def freeze_run(run: Run, campaign: Folder) -> None:
    """Without the folds' own models and the rows that only trained them, which are most of it."""
    unneeded = ["fold-*.npz", f"{CHECKSUMS}.json"]
    if len(run.study.eval_rows) < run.study.test_rows:
        unneeded.append("experiment/*")
    files = (path.relative_to(run.folder.path) for path in run.folder.path.rglob("*.*"))
    frozen = Folder(campaign.file(RUN))
    frozen.link_from(
        run.folder, *(str(path) for path in files if not any(map(path.match, unneeded)))
    )
    seal(frozen)


def list_campaigns(project: Project) -> dict[str, Campaign]:
    """By name, oldest first."""
    return {name: Campaign(folder) for name, folder in project.named(CAMPAIGNS).items()}


def open_campaign(project: Project, name: str) -> Campaign:
    campaigns = list_campaigns(project)
    found = find(name, campaigns)
    if found is None:
        choices = f"Choose from {listed(reversed(campaigns), 30)}." if campaigns else ""
        raise InputError(
            f"This project has no campaign {quoted(name)}. {choices or 'Make a list first.'}"
        )
    return campaigns[found]


def discard_campaign(campaign: Campaign) -> None:
    remove(campaign.folder.file("label.json"))  # With this gone, so is the campaign.
    shutil.rmtree(campaign.folder.path, ignore_errors=True)
