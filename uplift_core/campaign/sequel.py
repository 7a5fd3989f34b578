"""The random slice and its outcomes, as a new test to train on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from uplift_core.campaign.database import connect
from uplift_core.campaign.ledger import LEDGER, SLICE_FEATURES, files_in
from uplift_core.campaign.outcomes import Orders, joined, match
from uplift_core.campaign.record import RANDOM, Record
from uplift_core.data.names import unused
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Sequel:
    table: pd.DataFrame
    roles: Roles


def slice_as_test(
    record: Record, summary: Summary, folder: Path, orders: Orders, scratch: Path
) -> Sequel:
    """Only the slice, since nobody else had a chance of every arm. `folder` is the campaign's."""
    if not record.count(*RANDOM):
        raise InputError(
            "This campaign has no random slice, so it cannot serve as a test. Give the next "
            "list one."
        )
    ledger = files_in(folder / LEDGER)
    with connect(scratch, ledger=ledger) as database:
        match(database, orders)
        rows = pd.concat(joined(database, RANDOM, summary.is_yes_no))
    wanted = [("status", "in", [status.value for status in RANDOM])]
    in_order = pq.read_table(ledger, columns=["id"], filters=wanted, partitioning=None).to_pandas()
    rows = in_order.merge(rows, on="id", how="left")
    table = pq.read_table(files_in(folder / SLICE_FEATURES), partitioning=None).to_pandas()
    for reading in summary.readings:
        if reading.kind == "date" and reading.column in table:
            table[reading.column] = pd.to_datetime(table[reading.column], unit="D").dt.date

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
        lower_is_better=was.lower_is_better,
        control_is_untreated=was.control_is_untreated,
    )
    add("probability", 1 / len(record.arm_names))
    if isinstance(value, str) and value not in table:
        add(value, rows["order_value"])
    return Sequel(table, roles)
