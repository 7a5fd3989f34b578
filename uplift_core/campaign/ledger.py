"""The ledger: every row of the audience, and what it was assigned.

id, status, arm   a held-out row's arm is the offer that it would have got
profit, spend     expected, under that arm
uplift_N          for each offer, in the direction in which more is better
value             where the value is a column that is known before the send
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.assignment import Assignment
from uplift_core.campaign.parts import Part, Scoring
from uplift_core.campaign.record import RANDOM, Status

LEDGER, SLICE_FEATURES = "ledger.parquet", "slice.parquet"
PREDICTED = ("profit", "redemption", "uplift")


@dataclass(frozen=True, eq=False)
class Tally:
    """`rows` is by (status, arm). `sums` are of predictions, by (status, arm, arm predicted)."""

    rows: Ints
    sums: dict[str, Floats]


def write_ledger(
    scoring: Scoring, parts: list[Part], assignment: Assignment, folder: Path
) -> Tally:
    arms = len(scoring.accounts.study.arm_names)
    cells = len(Status) * arms
    rows, sums = np.zeros(cells, int), {name: np.zeros((cells, arms)) for name in PREDICTED}
    has_value = scoring.accounts.economics.value in scoring.columns
    schema = _schema(arms, has_value)
    with pq.ParquetWriter(folder / LEDGER, schema, use_dictionary=["status", "arm"]) as writer:
        for part in parts:
            predicted = {name: part.by_arm(name) for name in PREDICTED}
            columns = _columns(part, assignment, predicted)
            values = [part.read("value")] if has_value else []
            writer.write_table(pa.table(columns + values, schema=schema))
            cell = assignment.status[part.place].astype(int) * arms + assignment.arm[part.place]
            rows += np.bincount(cell, minlength=cells)
            for name, by_arm in predicted.items():
                sums[name] += np.column_stack([np.bincount(cell, each, cells) for each in by_arm.T])
    if scoring.random_share:
        _write_slice(parts, assignment.status, folder / SLICE_FEATURES)
    shape = len(Status), arms, arms
    return Tally(rows.reshape(shape[:2]), {name: sums[name].reshape(shape) for name in PREDICTED})


def _schema(arms: int, has_value: bool) -> pa.Schema:
    uplifts = [f"uplift_{offer}" for offer in range(1, arms)]
    numbers = ["profit", "spend", *uplifts, *(["value"] if has_value else [])]
    labels = [("id", pa.string()), ("status", pa.int8()), ("arm", pa.int8())]
    return pa.schema([*labels, *((name, pa.float32()) for name in numbers)])


def _columns(part: Part, assignment: Assignment, predicted: dict[str, Floats]) -> list[pa.Array]:
    status, arm = assignment.status[part.place], assignment.arm[part.place]
    own = np.arange(part.rows), arm
    spend = np.where(
        status == Status.RANDOM_OFFER,
        assignment.slice_costs.cost(predicted["redemption"])[own],
        assignment.costs.cost(predicted["redemption"])[own],
    )
    numbers = [predicted["profit"][own], spend, *predicted["uplift"].T[1:]]
    return [part.read("id"), status, arm, *(column.astype(np.float32) for column in numbers)]


def _write_slice(parts: list[Part], status: Ints, path: Path) -> None:
    """The slice's features, a row for each of its rows in the ledger and in the same order."""
    drawn = (pd.read_parquet(part.slice_path) for part in parts)
    kept = [frame[np.isin(status[frame.index], RANDOM)] for frame in drawn]
    pd.concat([frame for frame in kept if len(frame)] or kept[:1]).to_parquet(path, index=False)
