"""Has each worker sort and write one stretch of the list. They are then put end to end."""

import shutil
from functools import partial
from pathlib import Path

from uplift_core.campaign.request import Layout
from uplift_core.distributed.workers import Workers, attempt_folder
from uplift_core.report.exports import Export, Exporter, Stretch

# Each stretch reads the whole ledger, so past this many threads more of them gain little.
MOST_THREADS = 32


def can_be_joined(layout: Layout) -> bool:
    return layout.content in ("list", "ids") and layout.suffix == ".csv" and not layout.max_rows


def export_list(workers: Workers, exporter: Exporter, folder: Path) -> Export:
    headers = exporter.write(folder, stretches=[])
    header_bytes = {ending: path.stat().st_size for ending, path in headers.files.items()}
    stretches = exporter.stretches(folder, min(workers.threads, MOST_THREADS))
    defused = headers.defused
    for written in workers.spread(partial(_write_stretch, exporter, folder), stretches):
        for ending, path in written.files.items():
            _move_to_end(path, header_bytes[ending], headers.files[ending])
        defused += written.defused - headers.defused
    return Export(headers.files, defused)


def _write_stretch(exporter: Exporter, folder: Path, stretch: Stretch) -> Export:
    return exporter.write(attempt_folder(folder), [stretch])


def _move_to_end(path: Path, skipped_bytes: int, destination: Path) -> None:
    with path.open("rb") as stretch, destination.open("ab") as whole:
        stretch.seek(skipped_bytes)
        shutil.copyfileobj(stretch, whole)
    path.unlink()
