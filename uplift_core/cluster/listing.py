"""Has each worker sort and write one stretch of the list. They are then put end to end."""

import math
import shutil
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from uplift_core.campaign.database import connect, view_of
from uplift_core.campaign.ledger import files_in
from uplift_core.campaign.request import Layout
from uplift_core.cluster.workers import Workers, attempt_folder
from uplift_core.project.campaigns import Campaign
from uplift_core.report.exports import IS_SENT, Export, write_export

# Each stretch reads the whole ledger, so past this more of them gain little.
MOST_STRETCHES = 32
PROBE = f"FROM (SELECT profit FROM ledger WHERE {IS_SENT}) USING SAMPLE 100000 ROWS"


def can_be_joined(layout: Layout) -> bool:
    return layout.content in ("list", "ids") and not layout.excel and not layout.max_rows


def export_list(workers: Workers, campaign: Campaign, layout: Layout, folder: Path) -> Export:
    write = partial(write_export, campaign.record, campaign.ledger, campaign.uplift_sign, layout)
    cuts = _cuts(campaign.ledger, min(workers.threads, MOST_STRETCHES), folder)
    headers = write(folder, (0.0, 0.0))
    header_bytes = {ending: path.stat().st_size for ending, path in headers.files.items()}
    stretches, defused = pairwise([math.inf, *cuts, -math.inf]), headers.defused
    for stretch in workers.spread(partial(_write_stretch, write, folder), stretches):
        for ending, path in stretch.files.items():
            _move_to_end(path, header_bytes[ending], headers.files[ending])
        defused += stretch.defused - headers.defused
    return Export(headers.files, defused)


def _write_stretch(
    write: Callable[..., Export], folder: Path, profits: tuple[float, float]
) -> Export:
    return write(attempt_folder(folder), profits)


def _cuts(ledger: Path, stretches: int, scratch: Path) -> list[float]:
    """Expected profits, highest first, that part the list about evenly."""
    with connect(scratch) as database:
        view_of(database, "ledger", files_in(ledger))
        ordered = np.sort(database.sql(PROBE).fetchnumpy()["profit"])[::-1]
    return [float(part[0]) for part in np.array_split(ordered, stretches)[1:] if len(part)]


def _move_to_end(path: Path, skipped_bytes: int, destination: Path) -> None:
    with path.open("rb") as stretch, destination.open("ab") as whole:
        stretch.seek(skipped_bytes)
        shutil.copyfileobj(stretch, whole)
    path.unlink()
