"""The models' out-of-fold rankings for one offer, side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.arrays import Ints
from uplift_core.data import demo
from uplift_core.metrics.chart_lines import ChartLine, chart_lines, perfect_curve, true_curve
from uplift_core.metrics.curves import SkliftScores, area_table, sklift_scores
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.percentiles import top_overlap, uplift_at_top
from uplift_core.metrics.qini import QiniResult, compare_rankings
from uplift_core.metrics.ranking import Ranking, doubly_robust_baseline
from uplift_core.models.sample import balancing_weights
from uplift_core.parallel import thread_map
from uplift_core.study.study import Study


def rows_for(study: Study, offer: int) -> Ints:
    """The evaluation rows that got this offer or the control."""
    return np.flatnonzero((study.eval_rows.arm == 0) | (study.eval_rows.arm == offer))


def rankings_for(study: Study, offer: int) -> dict[str, Ranking]:
    eval_rows, rows = study.eval_rows, rows_for(study, offer)
    treated, outcome, fold = eval_rows.arm[rows] == offer, eval_rows.y[rows], study.fold[rows]
    means = study.out_of_fold.nuisances.outcome
    baseline = doubly_robust_baseline(means[:, 0][rows], means[:, offer][rows], treated.mean())
    plain = balancing_weights(eval_rows.arm, eval_rows.propensity) is None
    weight = None if plain else 1 / eval_rows.propensity[rows]
    groups = None if eval_rows.groups is None else eval_rows.groups[rows]
    rankings = {}
    for spec in study.plan.models:
        if spec.entry.has_curve:
            by_arm = study.out_of_fold.predictions[spec.name]
            score = (by_arm[:, offer] - by_arm[:, 0])[rows]
            rankings[spec.name] = Ranking(outcome, treated, score, weight, fold, baseline, groups)
    return rankings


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
            eval_rows.outcome.name == demo.ROLES.outcome and not eval_rows.outcome.lower_is_better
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
