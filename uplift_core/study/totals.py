"""Sums over every held-out row, for a study that could keep only a sample of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from uplift_core.economics import Economics
from uplift_core.metrics.estimate import Estimate, Moments

Measure = Literal["spend", "outcome", "uplift", "profit"]


@dataclass(frozen=True)
class PolicySums:
    """Of the AIPW scores at a policy's choices. Sums of separate partitions add.

    rows   given each arm
    over   its profit less that of giving everyone each arm
    """

    rows: list[int]
    spend: Moments
    outcome: Moments
    profit: Moments
    over: list[Moments]

    def __add__(self, other: "PolicySums") -> "PolicySums":
        return PolicySums(
            np.add(self.rows, other.rows).tolist(),
            self.spend + other.spend,
            self.outcome + other.outcome,
            self.profit + other.profit,
            [mine + theirs for mine, theirs in zip(self.over, other.over, strict=True)],
        )

    @property
    def shares(self) -> list[float]:
        return [rows / self.profit.rows for rows in self.rows]

    def moments(self, measure: Measure, over: int | None = None) -> Moments:
        """Only profit is kept over each arm. One hold-out has no folds, which ask for the rest."""
        if over is None:
            return {"spend": self.spend, "outcome": self.outcome, "profit": self.profit}[measure]
        return {"profit": self.over}[measure][over]


@dataclass(frozen=True)
class Totals:
    """costs      the costs per customer that the sums hold for
    policies   by name: the lead, then each arm for everyone, the control first
    qini       the lead's, by offer
    arm_rows, arm_means   of the whole test, in the file's own direction
    notes      what reading every row found
    """

    costs: Economics
    policies: dict[str, PolicySums]
    qini: dict[str, Estimate]
    arm_rows: list[int]
    arm_means: list[float]
    notes: list[str]

    @property
    def held_out_rows(self) -> int:
        return next(iter(self.policies.values())).profit.rows
