"""Lists of customers who must never be contacted."""

from pathlib import Path

import pyarrow as pa

from uplift_core.campaign.database import batches, connect
from uplift_core.campaign.ids import id_text, refuse_rounded
from uplift_core.campaign.parts import Part, mark
from uplift_core.campaign.record import Status
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.id_lists import read_ids
from uplift_core.data.names import find, is_id_name
from uplift_core.data.reading.files import label
from uplift_core.data.reading.layout import UNNAMED
from uplift_core.data.reading.parts import open_parts
from uplift_core.data.source import Source
from uplift_core.errors import InputError

SUPPRESSED = """
    SELECT position, id IN (SELECT id FROM listed) AS is_exact FROM audience
    WHERE loose(id) IN (SELECT loose(id) FROM listed) AND tidy(id) != ''
    ORDER BY position
"""


def read_suppression(source: Source, id_name: str) -> pa.Array:
    ids = id_text(read_ids(source.path, id_name, source.sheet))
    grid = open_parts(source.parts)
    has_rows = find(ROW_NUMBER, grid.names) or grid.names[0].startswith(UNNAMED)
    if id_name == ROW_NUMBER and not (has_rows or grid.names[0].isdecimal()):
        # A customer's number would be taken for a row's, and the wrong person left out.
        raise InputError(
            f"The audience has no ID column, so {label(source.path)} cannot be matched to it. Give "
            f"an audience with IDs, or a list of row numbers under the header {ROW_NUMBER}."
        )
    on_ids = [
        note
        for note in grid.notes
        if len(grid.names) == 1 or note.column == id_name or is_id_name(note.column or "")
    ]
    refuse_rounded(ids, f"The suppression list {label(source.path)}", on_ids)
    return ids


def suppress(parts: list[Part], ids: pa.Array, scratch: Path) -> tuple[int, int]:
    """Marks the rows that match. Returns how many do, and how many of those exactly."""
    matched = exact = 0
    with connect(scratch, audience=[part.path for part in parts]) as database:
        database.register("listed", pa.table({"id": ids}))
        for batch in batches(database, SUPPRESSED):
            mark(parts, batch["position"].to_numpy(), Status.SUPPRESSED)
            matched += len(batch)
            exact += batch["is_exact"].true_count
    return matched, exact
