"""The ledger: every row of the audience, and what it was assigned, in a file for each part.

id, status, arm   a held-out row's arm is the offer that it would have got
profit, spend     expected, under that arm
uplift_N          for each offer, in the direction in which more is better
value             where the value is a column that is known before the send
"""

import secrets
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.assignment import Terms, stored_control_redemptions
from uplift_core.campaign.parts import Assignments, ScoredPart
from uplift_core.campaign.record import RANDOM, Status
from uplift_core.parallel import Executor

LEDGER, SLICE_FEATURES = "ledger", "slice"
PREDICTED = ("profit", "redemption", "uplift")


@dataclass(frozen=True, eq=False)
class Tally:
    """`rows` is by (status, arm). `sums` are of predictions, by (status, arm, arm predicted)."""

    rows: Ints
    sums: dict[str, Floats]

    @classmethod
    def of(cls, assignments: Assignments, predicted: dict[str, Floats]) -> "Tally":
        arms = predicted["profit"].shape[1]
        cell, cells = assignments.status.astype(int) * arms + assignments.arm, len(Status) * arms
        sums: dict[str, Floats] = {}
        for name, by_arm in predicted.items():
            by_cell = np.column_stack([np.bincount(cell, column, cells) for column in by_arm.T])
            sums[name] = by_cell.astype(float).reshape(len(Status), arms, arms)
        return cls(np.bincount(cell, minlength=cells).reshape(len(Status), arms), sums)

    def __add__(self, other: "Tally") -> "Tally":
        sums: dict[str, Floats] = {name: own + other.sums[name] for name, own in self.sums.items()}
        return Tally(self.rows + other.rows, sums)


def files_in(folder: Path) -> list[Path]:
    """Of the ledger or of the slice's features, in the audience's order."""
    return sorted(folder.glob("*.parquet"))


def write_ledger(
    parts: list[ScoredPart], terms: Terms, has_value: bool, folder: Path, executor: Executor
) -> Tally:
    """With the random slice's features: a row for each of its rows in the ledger, in order."""
    tallies = []
    written = executor.map(partial(_write_drafts, terms, has_value), parts)
    for part, (drafts, tally) in zip(parts, written, strict=True):
        for kind, draft in drafts.items():
            (folder / kind).mkdir(exist_ok=True)
            draft.rename(folder / kind / part.path.name)
        tallies.append(tally)
    return reduce(add, tallies)


def _write_drafts(terms: Terms, has_value: bool, part: ScoredPart) -> tuple[dict[str, Path], Tally]:
    def new_draft() -> Path:
        return part.path.with_suffix(f".{secrets.token_hex(8)}")

    assignments, predicted = part.assignments(), {name: part.by_arm(name) for name in PREDICTED}
    control = stored_control_redemptions(part, terms.costs)[:, None]
    predicted["control_redemption"] = np.broadcast_to(control, predicted["profit"].shape)
    columns = {"id": part.read("id"), "status": assignments.status, "arm": assignments.arm}
    columns |= _numbers(assignments, terms, predicted)
    if has_value:
        columns["value"] = part.read("value")
    drafts = {LEDGER: new_draft()}
    pq.write_table(
        pa.table(columns), drafts[LEDGER], use_dictionary=["status", "arm"], write_statistics=False
    )
    if len(drawn := np.flatnonzero(np.isin(assignments.status, RANDOM))):
        drafts[SLICE_FEATURES] = new_draft()
        features = pd.read_parquet(part.slice_path, partitioning=None)
        features.loc[drawn].to_parquet(drafts[SLICE_FEATURES], index=False)
    return drafts, Tally.of(assignments, predicted)


def _numbers(
    assignments: Assignments, terms: Terms, predicted: dict[str, Floats]
) -> dict[str, Floats]:
    own, uplift = (np.arange(len(assignments.arm)), assignments.arm), predicted["uplift"]
    redemption = predicted["redemption"][own] + predicted["control_redemption"][own]
    factor = np.where(
        np.isin(assignments.status, RANDOM), terms.slice_costs.factor, terms.costs.factor
    )
    spend = terms.costs.contact[assignments.arm] + factor * redemption
    numbers = {"profit": predicted["profit"][own], "spend": spend}
    numbers |= {f"uplift_{offer}": uplift[:, offer] for offer in range(1, uplift.shape[1])}
    return {name: column.astype(np.float32) for name, column in numbers.items()}
