"""An audience scored a chunk at a time, into a file for each chunk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.database import id_text
from uplift_core.campaign.drift import Profile
from uplift_core.policy.blocks import Hashes, tiebreak_of
from uplift_core.study.accounts import Accounts
from uplift_core.study.customers import Customers, Scorer
from uplift_core.study.policies import Policy, advise
from uplift_core.study.spending import redemptions

HOLD_OUT, SLICE, SLICE_ARM = range(3)


def draw(tiebreak: Hashes, seed: int, purpose: int) -> Floats:
    """From 0 to below 1. It depends on the ID and the seeds, and on no other purpose's draw."""
    salt = tiebreak_of(pd.Series([purpose]), seed)
    return np.asarray((pd.util.hash_array(tiebreak ^ salt) >> np.uint64(11)) / 2.0**53)


@dataclass(frozen=True, eq=False)
class Scoring:
    """All that scoring a chunk needs. `columns` are those that the audience must have."""

    accounts: Accounts
    policy: Policy
    scorer: Scorer
    columns: list[str]
    profile: Profile
    seed: int
    random_share: float


@dataclass(frozen=True, eq=False)
class Part:
    """`start` is the place of its first row in the audience; `bins` are from `Profile.count`."""

    path: Path
    start: int
    rows: int
    offers: int
    bins: dict[str, Ints]

    @property
    def place(self) -> slice:
        return slice(self.start, self.start + self.rows)

    @property
    def slice_path(self) -> Path:
        """The features of the rows drawn for the random slice."""
        return self.path.with_suffix(".slice")

    def read(self, name: str) -> pa.ChunkedArray:
        with pa.OSFile(str(self.path)) as file:
            return pq.ParquetFile(file).read([name], use_threads=False).column(0)

    def tiebreak(self) -> Hashes:
        return np.array(self.read("tiebreak"))

    def by_arm(self, name: str) -> Floats:
        """(rows, arms) of priority, profit, redemption or uplift."""
        values = np.zeros((self.rows, 1 + self.offers))
        for offer in range(1, 1 + self.offers):
            values[:, offer] = self.read(f"{name}_{offer}")
        return values


def score_part(
    scoring: Scoring, ids: pd.Series, columns: pd.DataFrame, start: int, folder: Path
) -> Part:
    """It shares nothing with other chunks, so chunks may be scored in any order or place."""
    return write_part(scoring, scoring.scorer.score(ids, columns), start, folder)


def write_part(scoring: Scoring, customers: Customers, start: int, folder: Path) -> Part:
    accounts, rows = scoring.accounts, len(customers)
    advice, study = advise(accounts, scoring.policy, customers), accounts.study
    features = customers.columns[scoring.columns]
    tiebreak = tiebreak_of(customers.ids, study.plan.seed)
    columns = {
        "position": np.arange(start, start + rows),
        "id": id_text(customers.ids),
        "tiebreak": tiebreak,
    }
    value = accounts.economics.value
    if value in scoring.columns:
        columns["value"] = features[value].to_numpy(np.float32)
    for name, by_arm in {
        "priority": advice.priority,
        "profit": advice.profit,
        "redemption": redemptions(accounts, advice),
        "uplift": advice.uplift,
    }.items():
        for offer in range(1, len(study.arm_names)):
            columns[f"{name}_{offer}"] = by_arm[:, offer].astype(np.float32)
    path = folder / f"part-{start:012d}.parquet"
    part = Part(path, start, rows, len(study.judged.offers), scoring.profile.count(features))
    # Not compressed, since allocation reads each part many times.
    pq.write_table(pa.table(columns), path, compression="none", use_dictionary=False)
    if scoring.random_share:
        drawn = np.flatnonzero(draw(tiebreak, scoring.seed, SLICE) < scoring.random_share)
        features.iloc[drawn].set_axis(start + drawn).to_parquet(part.slice_path, index=True)
    return part
