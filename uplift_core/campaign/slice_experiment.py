"""The random slice and its outcomes, as a new test to train on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from uplift_core.campaign.database import Database
from uplift_core.campaign.ledger import LEDGER, SLICE_FEATURES, files_in
from uplift_core.campaign.matching import joined
from uplift_core.campaign.record import RANDOM, Record
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import date_columns, with_moved_dates
from uplift_core.data.summary import Summary
from uplift_core.reading.names import unused


@dataclass(frozen=True, eq=False)
class SliceExperiment:
    table: pd.DataFrame
    roles: Roles


def slice_as_test(
    record: Record, summary: Summary, folder: Path, database: Database
) -> SliceExperiment:
    """Only the slice, since nobody else had a chance of every arm.

    `folder` is the campaign's, and `database` has its outcomes matched.
    """
    ledger = files_in(folder / LEDGER)
    rows = pd.concat(joined(database, RANDOM, summary.is_yes_no))
    wanted = [("status", "in", [status.value for status in RANDOM])]
    in_order = pq.read_table(ledger, columns=["id"], filters=wanted, partitioning=None).to_pandas()
    rows = in_order.merge(rows, on="id", how="left")
    table = pq.read_table(files_in(folder / SLICE_FEATURES), partitioning=None).to_pandas()
    # The features are stored on the test's calendar.
    dates = date_columns(summary.readings, table)
    table = with_moved_dates(table, dates, record.examination.gap)
    for name in dates:
        table[name] = table[name].to_numpy(float).astype("datetime64[D]").astype(object)
    sent = record.examination.counted_from
    if record.audience is None and summary.sent and summary.sent.is_known:
        sent = summary.sent.day

    def add(name: str, values: object) -> str:
        name = unused(name, table)
        table[name] = values
        return name

    was, value = summary.roles, record.economics.value
    roles = Roles(
        id=add(record.id_name, rows["id"]),
        treatment=add(str(was.treatment), np.array(record.arm_names)[rows["arm"]]),
        control=record.arm_names[0],
        outcome=add(str(was.outcome), rows["outcome"]),
        features=summary.features,
        # They were read from the audience, when the list was made.
        before_send=summary.features,
        lower_is_better=was.lower_is_better,
        control_is_untreated=was.control_is_untreated,
        sent=add("send_date", sent) if sent else None,
    )
    add("probability", 1 / len(record.arm_names))
    if isinstance(value, str) and value not in table:
        add(value, rows["order_value"])
    return SliceExperiment(table, roles)
