"""Judges the forest on every held-out row, from sums that each partition makes for itself."""

from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.distributed.rows import RowReader
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.policy_value import Choice
from uplift_core.metrics.qini import qini_value
from uplift_core.metrics.ranking import doubly_robust_baseline
from uplift_core.metrics.sums import BinSums
from uplift_core.reading.partitions import Partition
from uplift_core.study.comparison import rankings_for, rows_for
from uplift_core.study.cross_fitting import ModelStore, load_scorer
from uplift_core.study.decision import PolicyRows
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.plan import EVERYONE, Plan
from uplift_core.study.policies import model_policy
from uplift_core.study.study import Scorer, Study
from uplift_core.study.totals import PolicySums

QINI_BINS = 1_000


@dataclass(frozen=True, eq=False)
class Sums:
    """`curves` has an entry for each offer."""

    policies: dict[str, PolicySums]
    curves: list[BinSums]

    def __add__(self, other: "Sums") -> "Sums":
        policies = {name: sums + other.policies[name] for name, sums in self.policies.items()}
        return Sums(policies, [a + b for a, b in zip(self.curves, other.curves, strict=True)])


class PieceScores(DRScores):
    def __post_init__(self) -> None:
        """The costs were checked on the sample. A piece may have no buyer to check them by."""


@dataclass(frozen=True, eq=False)
class Evaluator:
    """`edges` cut each offer's uplift into the bins that all partitions share."""

    reader: RowReader
    model_store: ModelStore
    plan: Plan
    economics: Economics
    edges: list[Floats]

    def evaluate(self, partition: Partition) -> Sums | None:
        """None if no row of it is held out."""
        scorer = load_scorer(self.model_store, self.reader.blank.arm_names, [self.plan.lead.name])
        total = None
        for batch in self.reader.read(partition):
            if batch.is_eval.any():
                rows = batch.rows.take(batch.is_eval)
                sums = self._sums(study_of(rows, scorer, self.plan, self.economics, n_jobs=1))
                total = total + sums if total else sums
        return total

    def _sums(self, study: Study) -> Sums:
        dr_scores, names = PieceScores(study, self.economics), study.arm_names
        choices = {self.plan.lead.name: model_policy(dr_scores, self.plan.lead).out_of_fold}
        for arm, name in enumerate(names):
            choices[EVERYONE + name if arm else "nobody"] = Choice.everyone(arm, len(names))
        return Sums(
            {name: PolicyRows(dr_scores, choice).sums() for name, choice in choices.items()},
            [self._curve(study, offer) for offer in range(1, len(names))],
        )

    def _curve(self, study: Study, offer: int) -> BinSums:
        rows, edges, shares = rows_for(study, offer), self.edges[offer - 1], self.reader.shares
        means = study.out_of_fold.nuisances.outcome
        chance = shares[offer] / (shares[offer] + shares[0])
        baseline = doubly_robust_baseline(means[rows, 0], means[rows, offer], chance)
        best_first = len(edges) - np.searchsorted(edges, _uplift(study, offer)[rows])
        residual, treated = study.eval_rows.y[rows] - baseline, study.eval_rows.arm[rows] == offer
        return BinSums.of_bins(best_first, len(edges) + 1, residual, treated)


def study_of(
    rows: Experiment, scorer: Scorer, plan: Plan, economics: Economics, n_jobs: int | None = None
) -> Study:
    out_of_fold = scorer.score(rows.ids, rows.columns, n_jobs)
    out_of_fold = replace(
        out_of_fold,
        nuisances=out_of_fold.nuisances.map(np.asfortranarray),
        predictions={name: np.asfortranarray(own) for name, own in out_of_fold.predictions.items()},
    )
    return Study(plan, rows, np.zeros(len(rows), np.int8), out_of_fold, len(rows), economics)


def uplift_edges(sample: Study) -> list[Floats]:
    shares = np.arange(1, QINI_BINS) / QINI_BINS
    offers = range(1, len(sample.arm_names))
    return [np.unique(np.quantile(_uplift(sample, offer), shares)) for offer in offers]


def qini_by_offer(sample: Study, curves: list[BinSums]) -> dict[str, Estimate]:
    """The value is from all rows. The sample shows how much one row sways it, for the interval."""
    qini = {}
    for offer, sums in enumerate(curves, start=1):
        ranking = rankings_for(sample, offer)[sample.plan.lead.name]
        own = qini_value(ranking)
        noise = own.plus(-own.value).times(float(sums.weight.sum() / len(ranking)) ** 0.5)
        qini[sample.arm_names[offer]] = noise.plus(sums.curves().area_over_random("qini"))
    return qini


def _uplift(study: Study, offer: int) -> Floats:
    by_arm = study.out_of_fold.predictions[study.plan.lead.name]
    return by_arm[:, offer] - by_arm[:, 0]
