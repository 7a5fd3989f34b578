"""Has each worker sort and write one stretch of the list. They are then put end to end."""

import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.arrays import Flags
from uplift_core.campaign.record import SENT, Record
from uplift_core.campaign.request import Layout
from uplift_core.cluster.workers import Stage, Workers
from uplift_core.project.campaigns import Campaign
from uplift_core.report.exports import Export, write_export
from uplift_core.study.training import Progress

# Each stretch reads the whole ledger, so past this more of them gain little.
MOST_STRETCHES = 32
PROBE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class StretchWriter:
    record: Record
    ledger: Path
    uplift_sign: int
    layout: Layout
    folder: Path

    def write(self, profits: tuple[float, float]) -> Export:
        """The customers from below the first expected profit down to the second, with a header."""
        below, lowest = profits
        folder = Path(mkdtemp(dir=self.folder))  # A second attempt never meets the first's files.
        own = folder / "ledger.parquet"
        with pq.ParquetFile(self.ledger) as file, pq.ParquetWriter(own, file.schema_arrow) as out:
            for batch in file.iter_batches() if lowest < below else ():
                profit = batch["profit"].to_numpy()
                out.write(batch.filter(_is_sent(batch) & (lowest <= profit) & (profit < below)))
        return write_export(self.record, own, self.uplift_sign, self.layout, folder)


def export_list(
    workers: Workers, progress: Progress, campaign: Campaign, layout: Layout, folder: Path
) -> Export:
    """In place of `Campaign.export`, which still writes the layouts that cannot be joined."""
    if layout.content not in ("list", "ids") or layout.excel or layout.max_rows:
        return campaign.export(layout, folder)
    writer = StretchWriter(campaign.record, campaign.ledger, campaign.uplift_sign, layout, folder)
    cuts = _cuts(campaign, min(workers.threads, MOST_STRETCHES))
    stage = Stage(progress, "Writing the list", 0.9, 0.99)
    stretches = workers.map(writer.write, list(pairwise([np.inf, *cuts, -np.inf])), stage)
    headers = writer.write((0.0, 0.0))
    for ending, path in headers.files.items():
        _append(path, [stretch.files[ending] for stretch in stretches])
    defused = sum(stretch.defused - headers.defused for stretch in stretches)
    return Export(headers.files, headers.defused + defused)


def _cuts(campaign: Campaign, stretches: int) -> list[float]:
    """Expected profits, highest first, that part the list about evenly."""
    step = 1 + campaign.record.rows // PROBE_ROWS
    with pq.ParquetFile(campaign.ledger) as file:
        batches = file.iter_batches(columns=["status", "profit"])
        probes = [each["profit"].to_numpy()[_is_sent(each)][::step].copy() for each in batches]
    ordered = np.sort(np.concatenate(probes))[::-1]
    return [float(part[0]) for part in np.array_split(ordered, stretches)[1:] if len(part)]


def _is_sent(rows: pa.RecordBatch) -> Flags:
    return np.isin(rows["status"].to_numpy(), SENT)


def _append(header: Path, stretches: list[Path]) -> None:
    header_bytes = header.stat().st_size
    with header.open("ab") as whole:
        for path in stretches:
            with path.open("rb") as stretch:
                stretch.seek(header_bytes)
                shutil.copyfileobj(stretch, whole)
