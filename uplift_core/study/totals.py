"""Sums over every held-out row, for a study that could keep only a sample of them."""

from dataclasses import dataclass

import numpy as np

from uplift_core.economics import Economics
from uplift_core.metrics.estimate import Estimate, Moments
from uplift_core.study.verdict import VerdictEvidence


@dataclass(frozen=True)
class PolicyMeans:
    """Per customer, before any fixed cost, in the direction in which more is better."""

    shares: list[float]
    spend: Estimate
    outcome: Estimate
    profit: Estimate
    over_single: Estimate


@dataclass(frozen=True)
class PolicySums:
    """Of the doubly robust scores at a policy's choices. Sums of separate partitions add.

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

    def means(self, best_arm: int, choices: int) -> PolicyMeans:
        return PolicyMeans(
            shares=[rows / self.profit.rows for rows in self.rows],
            spend=self.spend.estimate(),
            outcome=self.outcome.estimate(),
            profit=self.profit.estimate(choices=choices),
            over_single=self.over[best_arm].estimate(choices=choices),
        )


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

    def evidence(self, fixed_cost_each: float) -> VerdictEvidence:
        lead, *singles = self.policies.values()
        fixed = fixed_cost_each * (np.arange(len(singles)) > 0)
        own_fixed = fixed_cost_each if any(lead.rows[1:]) else 0.0
        return VerdictEvidence(
            rows=self.held_out_rows,
            averages=np.array([single.profit.mean for single in singles]) - fixed,
            gains=[
                over.estimate().plus(float(cost) - own_fixed)
                for over, cost in zip(lead.over, fixed, strict=True)
            ],
            variance_between=lambda first, second: singles[first].over[second].variance,
        )
