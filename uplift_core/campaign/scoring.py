"""Scores one chunk of an audience into a part. Chunks may be scored in any order or place."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from uplift_core.allocation.blocks import Hashes, tiebreak_of
from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.campaign.drift import Profile, pooled, sample_of
from uplift_core.campaign.parts import Assignments, ScoredPart
from uplift_core.campaign.record import Status
from uplift_core.ids import fingerprints, id_keys, id_text
from uplift_core.reading.notes import Note, merged
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import Policy, advise, list_policies, model_policy, models_needed
from uplift_core.study.spending import redemptions
from uplift_core.study.study import Customers, Scorer


@dataclass(frozen=True, eq=False)
class Scoring:
    """All that scoring a chunk needs."""

    dr_scores: DRScores
    policy: Policy
    scorer: Scorer
    seed: int
    random_share: float

    @cached_property
    def columns(self) -> list[str]:
        return columns_needed(self.dr_scores, self.policy)

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.dr_scores.study.eval_rows.features)

    @property
    def value_column(self) -> str | None:
        """Where the value is a column that is known before the send."""
        value = self.dr_scores.economics.value
        return str(value) if value in self.columns else None


@dataclass(frozen=True, eq=False)
class Scored:
    """Some of an audience, to which the next rows can be added. `bins` are `Profile.count`'s."""

    parts: list[ScoredPart]
    bins: dict[str, Ints]
    notes: tuple[Note, ...] = ()
    sample: pd.DataFrame | None = None

    def __add__(self, other: "Scored") -> "Scored":
        bins: dict[str, Ints] = {
            name: counts + other.bins[name] for name, counts in self.bins.items()
        }
        notes, sample = merged(self.notes + other.notes), pooled(self.sample, other.sample)
        return Scored(self.parts + other.parts, bins, notes, sample)

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)


def columns_needed(dr_scores: DRScores, policy: Policy) -> list[str]:
    """The features, a column of the user's own scores, and a value known before the send."""
    study, value = dr_scores.study, dr_scores.economics.value
    own = [study.plan.spec(name).column for name in models_needed(dr_scores, policy)]
    known = isinstance(value, str) and value not in study.out_of_fold.nuisances.order_values
    names = [*study.eval_rows.features, *filter(None, own), *([str(value)] if known else [])]
    return list(dict.fromkeys(names))


def policy_named(dr_scores: DRScores, name: str) -> Policy:
    """A model's policy is made alone: the baselines work on every row, and grow trees."""
    spec = next((each for each in dr_scores.study.plan.models if each.name == name), None)
    return model_policy(dr_scores, spec) if spec else list_policies(dr_scores)[name]


def write_part(scoring: Scoring, customers: Customers, start: int, folder: Path) -> Scored:
    study, features = scoring.dr_scores.study, customers.columns[scoring.columns]
    path = folder / f"part-{start:012d}.parquet"
    part = ScoredPart(path, start, len(customers), len(study.eval_rows.offers))
    ids, tiebreak = id_text(customers.ids), tiebreak_of(customers.ids, study.plan.seed)
    # Whether case matters is not for one chunk to say, so repeats are first sought without it.
    keys = id_keys(ids, keep_case=False)
    lots = _lots(ids, tiebreak, study.plan.seed)
    columns = {
        "position": np.arange(start, start + part.rows),
        "id": ids,
        "tiebreak": tiebreak,
        "lot": lots,
        "fingerprint": fingerprints(keys),
        **_predictions(scoring, customers),
    }
    if scoring.value_column:
        columns["value"] = features[scoring.value_column].to_numpy(np.float32)
    # Not compressed, since allocation reads each part many times.
    pq.write_table(
        pa.table(columns), path, compression="none", use_dictionary=False, write_statistics=False
    )
    assignments = Assignments.undecided(part.rows)
    if scoring.random_share:
        assignments = _with_slice(assignments, scoring, lots)
        drawn = np.flatnonzero(assignments.status)
        features.iloc[drawn].set_axis(drawn).to_parquet(part.slice_path, index=True)
    part.save(assignments.marked(np.asarray(pc.equal(keys, "")), Status.NO_ID))
    return Scored([part], scoring.profile.count(features), sample=sample_of(features, start))


def _lots(ids: pa.Array, tiebreak: Hashes, seed: int) -> Hashes:
    """The same however an ID is spelt. Most IDs are their own key, and need no second hash."""
    keys = id_keys(ids, keep_case=True)
    differs = pc.not_equal(keys, ids)
    lots = tiebreak.copy()
    lots[np.asarray(differs)] = tiebreak_of(keys.filter(differs).to_pandas(), seed)
    return lots


def _predictions(scoring: Scoring, customers: Customers) -> dict[str, Floats]:
    advice = advise(scoring.dr_scores, scoring.policy, customers)
    kinds = {
        "priority": advice.priority,
        "profit": advice.profit,
        "redemption": redemptions(scoring.dr_scores, advice),
        "uplift": advice.uplift,
    }
    return {
        f"{name}_{offer}": by_arm[:, offer].astype(np.float32)
        for name, by_arm in kinds.items()
        for offer in range(1, by_arm.shape[1])
    } | {"control_spend": advice.control_spend.astype(np.float32)}


def _with_slice(assignments: Assignments, scoring: Scoring, lots: Hashes) -> Assignments:
    """Every arm, the control too, is equally likely."""
    arms = len(scoring.dr_scores.study.arm_names)
    drawn = np.flatnonzero(hash_uniform(lots, scoring.seed, Purpose.SLICE) < scoring.random_share)
    arm = (hash_uniform(lots[drawn], scoring.seed, Purpose.SLICE_ARM) * arms).astype(np.int8)
    assignments = assignments.marked(drawn, Status.RANDOM_OFFER, arm)
    return assignments.marked(drawn[arm == 0], Status.RANDOM_CONTROL)
