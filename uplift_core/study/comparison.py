"""The models' rankings for one offer, side by side. Each part is worked out on first use."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from uplift_core.data import demo
from uplift_core.metrics.chart_lines import ChartLine, chart_lines, perfect_curve, true_curve
from uplift_core.metrics.curves import area_table
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.percentiles import top_overlap, uplift_at_top
from uplift_core.metrics.qini import QiniResult, compare_rankings
from uplift_core.metrics.ranking import Ranking
from uplift_core.metrics.sklift_scores import SkliftScores, sklift_scores
from uplift_core.parallel import thread_map
from uplift_core.study.rankings import rankings_for, rows_for
from uplift_core.study.study import Study

TOP_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Comparison:
    """`arm` is the offer's number. Models without a curve are left out, so there may be none."""

    study: Study
    arm: int
    is_demo: bool = False

    @property
    def offer(self) -> str:
        return self.study.arm_names[self.arm]

    def title(self, model: str) -> str:
        return self.study.plan.spec(model).title

    def scores_are_uplift(self, model: str) -> bool:
        return self.study.plan.spec(model).entry.calibrated and not self.scores_are_money(model)

    def scores_are_money(self, model: str) -> bool:
        return bool(self.study.plan.spec(model).entry.learner.yields == "money")

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return rankings_for(self.study, self.arm)

    @cached_property
    def standings(self) -> list[QiniResult]:
        """Best first."""
        if not self.rankings:
            return []
        thread_map(lambda ranking: ranking.curves, self.rankings.values())
        return sorted(compare_rankings(self.rankings), key=lambda standing: -standing.qini.value)

    @cached_property
    def top_and_overall(self) -> tuple[Estimate | None, Estimate | None]:
        """The uplift observed in the best model's `TOP_SHARE`, and among all customers."""
        best = self.rankings[self.standings[0].name]
        return uplift_at_top(best, TOP_SHARE), uplift_at_top(best, 1)

    @cached_property
    def lines(self) -> dict[str, dict[str, ChartLine]]:
        """By model, then by curve."""
        lines = thread_map(chart_lines, self.rankings.values())
        return dict(zip(self.rankings, lines, strict=True))

    @cached_property
    def areas(self) -> dict[str, pd.DataFrame]:
        return {name: area_table(ranking) for name, ranking in self.rankings.items()}

    @cached_property
    def sklift(self) -> dict[str, SkliftScores | None]:
        return {name: sklift_scores(ranking) for name, ranking in self.rankings.items()}

    @property
    def can_normalise(self) -> bool:
        return all(lines["qini"].scale is not None for lines in self.lines.values())

    @property
    def knows_truth(self) -> bool:
        """The demo's true effects hold only for the outcome that they were simulated for."""
        eval_rows = self.study.eval_rows
        as_simulated = (
            eval_rows.outcome_name == demo.ROLES.outcome and not eval_rows.lower_is_better
        )
        return self.is_demo and as_simulated

    @cached_property
    def ceiling(self) -> pd.DataFrame | None:
        """The curves of the true uplift where it is known; else those of hindsight, if any."""
        ranking = next(iter(self.rankings.values()))
        if not self.knows_truth:
            return perfect_curve(ranking)
        chances = demo.true_chances(self.study.eval_rows.columns)
        uplift = (chances[self.offer] - chances[self.study.arm_names[0]]).to_numpy()
        return true_curve(ranking, uplift[rows_for(self.study, self.arm)])

    def overlap(self, first: str, second: str, share: float) -> float:
        return top_overlap(self.rankings[first], self.rankings[second], share)
