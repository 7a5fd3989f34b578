"""Who may not be contacted at all: the suppressed, repeats of an ID, and rows without one."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from uplift_core.arrays import Ints
from uplift_core.campaign.database import batches, connect
from uplift_core.campaign.ids import id_text, refuse_rounded
from uplift_core.campaign.parts import Part, by_part, count_statuses
from uplift_core.campaign.passes import Spread
from uplift_core.campaign.record import Status
from uplift_core.campaign.request import NO_MATCH, NoMatch, Request
from uplift_core.data.audience import ROW_NUMBER, read_ids
from uplift_core.data.names import find, is_id_name
from uplift_core.data.notes import quoted
from uplift_core.data.questions import Unanswered
from uplift_core.data.reading.files import label
from uplift_core.data.reading.layout import UNNAMED
from uplift_core.data.reading.parts import open_parts
from uplift_core.data.source import Source
from uplift_core.errors import InputError

# Repeats are sought among this many rows at a time, by the remainder of their fingerprints.
ROWS_A_SEARCH = 4_000_000
# Which of an ID's rows stands for it is settled by their predictions, so not by their order.
REPEATS = """
    WITH shared AS (
        SELECT fingerprint FROM audience WHERE fingerprint % {searches:d} = {remainder:d}
        GROUP BY 1 HAVING count(*) > 1
    )
    SELECT position FROM audience WHERE fingerprint IN (FROM shared)
    QUALIFY row_number() OVER (
        PARTITION BY tidy(id) ORDER BY profit_1, priority_1, redemption_1, id, position
    ) > 1
    ORDER BY position
"""
SUPPRESSED = """
    SELECT position, id IN (SELECT id FROM listed) AS is_exact FROM audience
    WHERE loose(id) IN (SELECT loose(id) FROM listed) AND tidy(id) != ''
    ORDER BY position
"""


@dataclass(frozen=True, eq=False)
class Screening:
    """`open_rows` are those left for the policy to choose among."""

    open_rows: int
    warnings: list[str]
    notes: list[str]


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


def screen(
    parts: list[Part], id_name: str, request: Request, scratch: Path, spread: Spread
) -> Screening:
    """Marks those rows in the parts' fates. Scoring has already marked the rows without an ID."""
    warnings, notes = [], []
    for source in request.suppress:
        ids, name = _suppression_list(source, id_name), label(source.path)
        matched, exact = _suppress(parts, ids, scratch)
        if matched:
            notes.append(
                f"The suppression list {name} matches {matched:,} rows of the audience, "
                f"{matched - exact:,} of them only when leading zeros, case, outer spaces or a "
                "trailing .0 are set aside."
            )
        elif request.allow_no_match:
            warnings.append(f"The suppression list {name} {NO_MATCH}.")
        else:
            raise NoMatch(
                f"The suppression list {name} {NO_MATCH}: its first ID is "
                f"{quoted(ids[0]) if len(ids) else 'none'}, and the audience's is "
                f"{quoted(parts[0].read('id')[0])}. If it is the right list, confirm that it may "
                "match nobody."
            )
    searches = math.ceil(parts[-1].place.stop / ROWS_A_SEARCH)
    for positions in spread(partial(_repeats, parts, scratch, searches), range(searches)):
        _mark(parts, positions, Status.REPEATED_ID)

    counts = count_statuses(parts)
    if repeats := counts[Status.REPEATED_ID]:
        notes.append(f"{repeats:,} rows repeat an ID. Each customer is contacted once at most.")
    if blanks := counts[Status.NO_ID]:
        warnings.append(f"{blanks:,} rows have no ID, and are left out.")
    return Screening(int(counts[Status.NOT_TARGETED]), warnings, notes)


def _suppression_list(source: Source, id_name: str) -> pa.Array:
    try:
        return read_suppression(source, id_name)
    except Unanswered as asked:  # The flag that it names would apply to the audience.
        raise InputError(f"{asked.question.text} Save it as a file of its own.") from None


def _suppress(parts: list[Part], ids: pa.Array, scratch: Path) -> tuple[int, int]:
    """How many rows match, and how many of those exactly."""
    matched = exact = 0
    with connect(scratch, audience=[part.path for part in parts]) as database:
        database.register("listed", pa.table({"id": ids}))
        for batch in batches(database, SUPPRESSED):
            _mark(parts, batch["position"].to_numpy(), Status.SUPPRESSED)
            matched += len(batch)
            exact += batch["is_exact"].true_count
    return matched, exact


def _repeats(parts: list[Part], scratch: Path, searches: int, remainder: int) -> Ints:
    with connect(scratch, n_jobs=1, audience=[part.path for part in parts]) as database:
        query = REPEATS.format(searches=searches, remainder=remainder)
        return np.asarray(database.sql(query).fetchnumpy()["position"])


def _mark(parts: list[Part], positions: Ints, status: Status) -> None:
    for part, rows in by_part(parts, positions):
        part.save(part.fates().marked(rows, status))
