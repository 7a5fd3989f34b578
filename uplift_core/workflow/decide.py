"""What to do: a project's verdict and policies, at some costs and within some limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from uplift_core.allocation.limits import Limits
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.metrics.qini import QiniResult
from uplift_core.report import verdict as words
from uplift_core.report.comparison import models_table
from uplift_core.report.policy_table import break_even_table, brief_policy_table, policy_table
from uplift_core.report.profit_figures import profit_chart, spend_chart
from uplift_core.report.tables import ReportTable
from uplift_core.report.training_json import standings_by_offer, training_json
from uplift_core.store.choices import TARGETING, read_economics, read_targeting
from uplift_core.store.project import Project
from uplift_core.store.runs import Run, require_run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.realised import check_economics, order_value_columns, value_columns
from uplift_core.study.targeting import Budgeted, Targeting
from uplift_core.study.verdict import Verdict

__all__ = ["Budgeted", "Decided", "Decision", "Targeting"]


@dataclass(frozen=True, eq=False)
class Decided:
    """Each part is worked out when it is first asked for. The verdict minds the limits."""

    run: Run
    budgeted: Budgeted

    @classmethod
    def at(cls, run: Run, economics: Economics) -> "Decided":
        """With no limits."""
        return cls(run, Budgeted(Decision(DRScores(run.study, economics)), Targeting()))

    def within(self, targeting: Targeting) -> "Decided":
        """Whatever does not depend on the limits is shared. Refuses an unknown policy."""
        if targeting.policy is not None:
            targeting.chosen(self.decision)
        return Decided(self.run, Budgeted(self.decision, targeting))

    @property
    def decision(self) -> Decision:
        return self.budgeted.decision

    @property
    def economics(self) -> Economics:
        return self.decision.dr_scores.economics

    @property
    def verdict(self) -> Verdict:
        return self.budgeted.limited.verdict

    @property
    def text(self) -> str:
        return words.verdict_text(self.budgeted)

    @property
    def caveats(self) -> list[str]:
        return words.caveats(self.budgeted, self.run.dataset.summary)

    @property
    def policies(self) -> ReportTable:
        """What each would earn with no limits."""
        return policy_table(self.decision, self.budgeted.limits.are_set)

    @property
    def break_even(self) -> ReportTable:
        return break_even_table(self.decision.dr_scores, self.budgeted.offers)

    @property
    def models(self) -> ReportTable:
        return models_table(self._standings)

    def profit_chart(self) -> Figure:
        return profit_chart(self.decision, self.budgeted.limits.are_set)

    def spend_chart(self) -> Figure | None:
        """None if the policy pays for nothing."""
        return spend_chart(self.budgeted)

    def to_json(self) -> dict[str, Any]:
        results = training_json(self.decision, self.budgeted, self._standings)
        results["verdict"]["caveats"] = self.caveats
        return results

    def paragraphs(self, draw: Callable[[pd.DataFrame], str]) -> list[str]:
        """As plain text, in which `draw` lays out a table. Some may be empty."""
        return [
            self.text,
            "\n".join(f"Before you act on it: {caveat}" for caveat in self.caveats),
            words.departure(self.budgeted),
            draw(brief_policy_table(self.decision, self.budgeted.limits.are_set).text),
            words.runner_up(self.budgeted.limited),
            draw(self.models.text) if self.models.rows else "",
        ]

    @cached_property
    def _standings(self) -> dict[str, list[QiniResult]]:
        return standings_by_offer(self.run.study)


def decide(
    project: Project,
    run: Run | None = None,
    economics: Economics | None = None,
    targeting: Targeting | None = None,
) -> Decided:
    """What is not given is the project's own."""
    run = run or require_run(project)
    decided = Decided.at(run, checked_costs(project, run, economics))
    return decided.within(targeting or read_targeting(project).fitted_to(decided.decision))


def checked_costs(project: Project, run: Run, economics: Economics | None = None) -> Economics:
    """Those given, or else the project's. Refuses costs that do not fit the test."""
    economics = economics or read_economics(project)
    check_economics(run.study.eval_rows, economics)
    return economics


def value_choices(test: Experiment) -> dict[str, bool]:
    """The columns that can be the value, and whether only buyers have it. Those come first."""
    of_buyers = order_value_columns(test)
    names = sorted(value_columns(test), key=lambda name: name not in of_buyers)
    return {name: name in of_buyers for name in names}


def change_targeting(project: Project, **changes: Any) -> None:
    if "budget_risk" in changes:
        Limits(budget_risk=changes["budget_risk"])  # Refuses a risk that is out of range.
    project.update(TARGETING, Targeting(), lambda old: replace(old, **changes))
