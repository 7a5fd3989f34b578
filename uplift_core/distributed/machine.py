"""A cluster in the place of this machine, for making a campaign."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from uplift_core.campaign.audience import AudienceFile
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.distributed.listing import can_be_joined, export_list
from uplift_core.distributed.scoring import score_partitions
from uplift_core.distributed.workers import Workers
from uplift_core.parallel import Item, Result
from uplift_core.report.exports import Export, Exporter
from uplift_core.store.runs import Run
from uplift_core.study.cross_fitting import Progress
from uplift_core.workflow.send import Machine


@dataclass(frozen=True)
class Cluster(Machine):
    workers: Workers

    def score(
        self, run: Run, scoring: Scoring, file: AudienceFile, folder: Path, progress: Progress
    ) -> Scored:
        return score_partitions(self.workers, run, scoring, file, folder, progress)

    def spread(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self.workers.spread(task, items)

    def export(self, exporter: Exporter, folder: Path) -> Export:
        if can_be_joined(exporter.layout):
            return export_list(self.workers, exporter, folder)
        return super().export(exporter, folder)
