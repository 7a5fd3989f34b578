"""The sizes of arms: in training, once they are rebalanced, and in the user's next test."""

from dataclasses import dataclass

from uplift_core.data.summary import Summary
from uplift_core.metrics.power import SampleSize, plan_for_amount, plan_for_rate
from uplift_core.models.rebalancing import METHODS, Rebalancing, rebalance
from uplift_core.store.dataset import read_test_array
from uplift_core.store.project import Generation, Project

NEXT_TEST = "next-test"
USUAL_RELATIVE_UPLIFT = 0.1


def rebalancing_methods(summary: Summary, chosen: Rebalancing) -> dict[Rebalancing, str]:
    """Those that suit the outcome, in words."""
    return {m: METHODS[m] for m in METHODS if m != "rare" or summary.is_yes_no or m == chosen}


def rebalanced_sizes(
    data: Generation, rows: int, method: Rebalancing, seed: int
) -> tuple[list[float], int]:
    """Each arm's rows or weight, and the rows that are lost to training."""
    arm, outcome = (read_test_array(data, name, rows) for name in ("arm", "outcome"))
    change = rebalance(method, arm, outcome, seed)
    return change.arm_sizes(arm).tolist(), change.rows_lost(rows)


@dataclass(frozen=True)
class NextTest:
    """`base` is the control's rate for a yes/no outcome, and else the standard deviation."""

    data_id: str
    is_yes_no: bool
    base: float
    uplift: float
    arms: int
    power: float = 0.8
    outcome: str = ""

    @property
    def plan(self) -> SampleSize:
        plan_for = plan_for_rate if self.is_yes_no else plan_for_amount
        return plan_for(self.base, self.uplift, self.arms, self.power)


def read_next_test(project: Project, data: Generation, summary: Summary) -> NextTest:
    """Entries last as long as the outcome that they are about."""
    stored, outcome = project.find(NEXT_TEST, NextTest), str(summary.roles.outcome)
    if stored and (
        stored.data_id == data.id
        or (stored.outcome, stored.is_yes_no) == (outcome, summary.is_yes_no)
    ):
        return stored
    mean = summary.arms[0].mean.value
    base = mean if summary.is_yes_no else read_test_array(data, "outcome", summary.rows).std()
    uplift = USUAL_RELATIVE_UPLIFT * (min(mean, 1 - mean) if summary.is_yes_no else abs(mean))
    uplift *= summary.outcome.sign
    rounded = float(f"{base:.3g}"), float(f"{uplift:.2g}")
    return NextTest(data.id, summary.is_yes_no, *rounded, len(summary.arms), outcome=outcome)
