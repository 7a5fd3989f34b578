"""Who may not be contacted at all: the suppressed, repeats of an ID, and rows without one."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.campaign.database import connect
from uplift_core.campaign.parts import Part, count_statuses, mark
from uplift_core.campaign.passes import Spread
from uplift_core.campaign.record import Status
from uplift_core.campaign.request import NO_MATCH, NoMatch, Request
from uplift_core.campaign.suppression import read_suppression, suppress
from uplift_core.data.notes import quoted
from uplift_core.data.questions import Unanswered
from uplift_core.data.reading.files import label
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
        PARTITION BY id_key(id) ORDER BY profit_1, priority_1, redemption_1, id, position
    ) > 1
    ORDER BY position
"""


@dataclass(frozen=True, eq=False)
class Screening:
    """`open_rows` are those left for the policy to choose among."""

    open_rows: int
    warnings: list[str]
    notes: list[str]


def screen(
    parts: list[Part], id_name: str, request: Request, scratch: Path, spread: Spread
) -> Screening:
    """Marks those rows in the parts' fates. Scoring has already marked the rows without an ID."""
    warnings, notes = [], []
    for source in request.suppress:
        try:
            ids, name = read_suppression(source, id_name), label(source.path)
        except Unanswered as asked:  # The flag that it names would apply to the audience.
            raise InputError(f"{asked.question.text} Save it as a file of its own.") from None
        matched, exact = suppress(parts, ids, scratch)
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
        mark(parts, positions, Status.REPEATED_ID)

    counts = count_statuses(parts)
    if repeats := counts[Status.REPEATED_ID]:
        notes.append(f"{repeats:,} rows repeat an ID. Each customer is contacted once at most.")
    if blanks := counts[Status.NO_ID]:
        warnings.append(f"{blanks:,} rows have no ID, and are left out.")
    return Screening(int(counts[Status.NOT_TARGETED]), warnings, notes)


def _repeats(parts: list[Part], scratch: Path, searches: int, remainder: int) -> Ints:
    with connect(scratch, n_jobs=1, audience=[part.path for part in parts]) as database:
        query = REPEATS.format(searches=searches, remainder=remainder)
        return np.asarray(database.sql(query).fetchnumpy()["position"])
