"""Who may not be contacted at all: the suppressed, repeats of an ID, and rows without one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from uplift_core.arrays import Ints
from uplift_core.campaign.audience import Scored
from uplift_core.campaign.database import (
    Database,
    batches,
    connect,
    id_text,
    refuse_rounded,
    view_of,
)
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

# Which of an ID's rows stands for it is settled by their predictions, so not by their order.
REPEATS = """
    WITH shared AS (SELECT hash(tidy(id)) AS print FROM audience GROUP BY 1 HAVING count(*) > 1)
    SELECT position FROM audience WHERE hash(tidy(id)) IN (SELECT print FROM shared)
    QUALIFY row_number() OVER (
        PARTITION BY tidy(id) ORDER BY profit_1, priority_1, redemption_1, id, position
    ) > 1
"""
BLANKS = """
    SELECT position FROM audience WHERE lower(tidy(id)) IN ('', 'null', 'n/a', '#n/a', 'nan')
"""
SUPPRESSED = """
    SELECT position, id IN (SELECT id FROM listed) AS is_exact FROM audience
    WHERE loose(id) IN (SELECT loose(id) FROM listed) AND tidy(id) != ''
"""


@dataclass(frozen=True, eq=False)
class Screening:
    """`status` is NOT_TARGETED for each row that may be contacted."""

    status: Ints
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


def screen(scored: Scored, request: Request, scratch: Path) -> Screening:
    status = np.zeros(scored.parts[-1].place.stop, np.int8)
    screening = Screening(status, [], [])
    with connect(scratch) as database:
        view_of(database, "audience", [part.path for part in scored.parts])
        for source in request.suppress:
            try:
                ids = read_suppression(source, scored.id_name)
            except Unanswered as asked:  # The flag that it names would apply to the audience.
                raise InputError(f"{asked.question.text} Save it as a file of its own.") from None
            if _suppress(database, ids, label(source.path), screening):
                continue
            problem = f"The suppression list {label(source.path)} {NO_MATCH}"
            if not request.allow_no_match:
                example = quoted(ids[0]) if len(ids) else "none"
                raise NoMatch(
                    f"{problem}: its first ID is {example}, and the audience's is "
                    f"{quoted(scored.parts[0].read('id')[0])}. If it is the right list, confirm "
                    "that it may match nobody."
                )
            screening.warnings.append(f"{problem}.")
        for query, mark in ((REPEATS, Status.REPEATED_ID), (BLANKS, Status.NO_ID)):
            for batch in batches(database, query):
                status[batch["position"].to_numpy()] = mark
    if repeats := np.count_nonzero(status == Status.REPEATED_ID):
        screening.notes.append(
            f"{repeats:,} rows repeat an ID. Each customer is contacted once at most."
        )
    if blanks := np.count_nonzero(status == Status.NO_ID):
        screening.warnings.append(f"{blanks:,} rows have no ID, and are left out.")
    return screening


def _suppress(database: Database, ids: pa.Array, name: str, screening: Screening) -> int:
    database.register("listed", pa.table({"id": ids}))
    matched = exact = 0
    for batch in batches(database, SUPPRESSED):
        screening.status[batch["position"].to_numpy()] = Status.SUPPRESSED
        matched += len(batch)
        exact += batch["is_exact"].true_count
    if matched:
        screening.notes.append(
            f"The suppression list {name} matches {matched:,} rows of the audience, "
            f"{matched - exact:,} of them only when leading zeros, case, outer spaces or a "
            "trailing .0 are set aside."
        )
    return matched
