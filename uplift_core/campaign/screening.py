"""Who may not be contacted at all: the suppressed, repeats of an ID, and rows without one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.campaign.database import connect
from uplift_core.campaign.opt_outs import OptOuts
from uplift_core.campaign.parts import ScoredPart, count_statuses, mark
from uplift_core.campaign.record import Status, Suppression
from uplift_core.campaign.request import ListRequest
from uplift_core.campaign.suppression import suppress
from uplift_core.parallel import Executor
from uplift_core.reading.notes import listed, quoted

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
    opt_outs: tuple[Suppression, ...]
    warnings: list[str]
    notes: list[str]


def screen(
    parts: list[ScoredPart],
    id_name: str,
    opt_outs: Sequence[OptOuts],
    request: ListRequest,
    scratch: Path,
    executor: Executor,
) -> Screening:
    """Marks those rows in the parts. Scoring has already marked the rows without an ID."""
    applied = suppress(parts, id_name, opt_outs, request)
    notes = [_in_words(each) for each in applied]
    warnings = [
        f"The opt-out list {quoted(each.name)} matches nobody in the audience."
        for each in applied
        if not each.matched
    ]
    searches = math.ceil(parts[-1].place.stop / ROWS_A_SEARCH)
    for positions in executor.map(partial(_repeats, parts, scratch, searches), range(searches)):
        mark(parts, positions, Status.REPEATED_ID)

    counts = count_statuses(parts)
    if repeats := counts[Status.REPEATED_ID]:
        notes.append(f"{repeats:,} rows repeat an ID. Each customer is contacted once at most.")
    if blanks := counts[Status.NO_ID]:
        warnings.append(f"{blanks:,} rows have no ID, and are left out.")
    return Screening(int(counts[Status.NOT_TARGETED]), applied, warnings, notes)


def _in_words(applied: Suppression) -> str:
    text = (
        f"The opt-out list {quoted(applied.name)} has {applied.entries:,} IDs in "
        f"{listed(applied.columns) or 'no column'}, which match {applied.matched:,} rows of the "
        "audience"
    )
    if applied.matched_loosely:
        text += (
            f", {applied.matched_loosely:,} of them only when case, spaces, zeros or punctuation "
            "are set aside"
        )
    if applied.skipped:
        text += f". As you said, {applied.skipped:,} entries of another form are no customers"
    return " ".join([f"{text}.", *applied.remarks])


def _repeats(parts: list[ScoredPart], scratch: Path, searches: int, remainder: int) -> Ints:
    with connect(scratch, n_jobs=1, audience=[part.path for part in parts]) as database:
        query = REPEATS.format(searches=searches, remainder=remainder)
        return np.asarray(database.sql(query).fetchnumpy()["position"])
