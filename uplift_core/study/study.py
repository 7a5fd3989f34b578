"""A finished training run. Every curve, table and policy is arithmetic on this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.allocation.blocks import Hashes, tiebreak_of
from uplift_core.arrays import Floats, Ints
from uplift_core.data.send_day import SendDay, worked_out_send_day
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.forest.ensemble import spread_blocks
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.ranking import Ranking
from uplift_core.models.contract import Fitted
from uplift_core.models.encoding import Encoding
from uplift_core.models.forest import UpliftForest, binned
from uplift_core.models.nuisances import NuisanceModels, NuisancePredictions
from uplift_core.models.sample import Sample
from uplift_core.reading.source import Reading
from uplift_core.study.folds import PROBE_ROWS
from uplift_core.study.plan import Plan
from uplift_core.study.segments.trees import RuleTrees, grow_trees
from uplift_core.study.totals import Totals


@dataclass(frozen=True, eq=False)
class Customers:
    """`predictions` has a (rows, arms) array for each model, by its name."""

    ids: pd.Series
    columns: pd.DataFrame
    nuisances: NuisancePredictions
    predictions: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: slice) -> "Customers":
        return Customers(
            self.ids.iloc[rows],
            self.columns.iloc[rows],
            self.nuisances.map(lambda array: array[rows]),
            {name: array[rows] for name, array in self.predictions.items()},
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    """The models that were trained on one set of rows."""

    arm_names: tuple[str, ...]
    nuisance_models: NuisanceModels
    models: Mapping[str, Fitted]

    def score(self, ids: pd.Series, columns: pd.DataFrame, n_jobs: int | None = None) -> Customers:
        encoded: dict[tuple[str, ...], Floats] = {}

        def encode(encoding: Encoding | None) -> Floats:
            assert encoding is not None
            names = tuple(encoding.names)
            if names not in encoded:
                encoded[names] = encoding.transform(columns)
            return encoded[names]

        nuisances = self.nuisance_models.predict(
            encode(self.nuisance_models.encoding), self.arm_names, n_jobs
        )
        predictions = {}
        for name, fitted in self.models.items():
            fitted.model.n_jobs = n_jobs
            predictions[name] = fitted.predict(encode(fitted.model.encoding_), self.arm_names)
        return Customers(ids, columns, nuisances.map(lambda a: a.astype(np.float32)), predictions)


CHECKPOINTS = 10


@dataclass(frozen=True)
class ForestReport:
    """`qini` is out of bag and per 1,000 rows, for each offer, at each count in `trees`.

    It is empty when every tree saw every row. `depths` and `leaves` have an entry a tree.
    """

    trees: list[int]
    qini: dict[str, list[float]]
    depths: list[int]
    leaves: list[int]
    shrinkage: float


def describe_forest(forest: UpliftForest, sample: Sample) -> ForestReport:
    """`sample` holds the rows that it was trained on."""
    trees, depths = forest.trees_, forest.trees_.leaf_depths()
    counts = np.unique(np.geomspace(1, len(trees), CHECKPOINTS).round().astype(int)).tolist()
    blocks = spread_blocks(len(sample))
    seen = sample.take(np.r_[tuple(blocks)])
    trained_on = binned(sample, forest.max_bins, forest.n_jobs)
    qini: dict[str, list[float]] = {}
    for count in counts if trees.row_share < 1 else ():
        means = trained_on.out_of_bag(trees.first(count), forest.n_jobs, blocks)
        for offer in range(1, sample.arms):
            rows = seen.rows_of(0, offer)
            treated = seen.arm[rows] == offer
            if treated.any() and not treated.all():
                score, weight = means[rows, offer] - means[rows, 0], seen.weights[rows]
                area = Ranking(seen.y[rows], treated, score, weight).curves.area_over_random("qini")
                qini.setdefault(sample.arm_names[offer], []).append(1000 * area / len(rows))
    deepest, leaves = [int(tree.max()) for tree in depths], [len(tree) for tree in depths]
    return ForestReport(counts, qini, deepest, leaves, forest.shrinkage_)


@dataclass(frozen=True, eq=False)
class Study:
    """eval_rows   the rows that have out-of-fold predictions: all of them, unless under a hold-out
    fold        for each of those, which fitted models scored it
    test_rows   the size of the whole experiment
    priced_for  the costs that the priced models were trained for
    next_fold_predictions  each model's, for the `probe_rows`, by the next fold's fit
    readings    how the file's columns were read, where there was a file
    totals      sums over every held-out row, where `eval_rows` is only a sample of those
    """

    plan: Plan
    eval_rows: Experiment
    fold: Ints
    out_of_fold: Customers
    test_rows: int
    priced_for: Economics
    forests: Mapping[str, ForestReport] = field(default_factory=dict)
    next_fold_predictions: Mapping[str, Floats] = field(default_factory=dict)
    readings: tuple[Reading, ...] = ()
    totals: Totals | None = None
    sent: SendDay | None = None
    probe_rows: int = PROBE_ROWS

    @property
    def arm_names(self) -> tuple[str, ...]:
        return self.eval_rows.arm_names

    @cached_property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @cached_property
    def inference(self) -> Inference:
        return Inference.of(self.eval_rows.groups, has_folds=self.folds > 1)

    @cached_property
    def send_day(self) -> SendDay | None:
        """A run that was stored without one has it worked out from its features."""
        return self.sent or worked_out_send_day(self.eval_rows.features, self.readings)

    @cached_property
    def tiebreak(self) -> Hashes:
        return tiebreak_of(self.out_of_fold.ids, self.plan.seed)

    @cached_property
    def segment_trees(self) -> RuleTrees:
        expected = self.out_of_fold.nuisances.outcome
        seed = self.plan.seed
        return grow_trees(self.eval_rows, expected, self.fold, self.readings, seed, self.send_day)

    def is_outdated(self, model: str, economics: Economics) -> bool:
        priced = self.plan.spec(model).entry.priced
        return priced and economics.per_customer != self.priced_for.per_customer

    def outdated_models(self, economics: Economics) -> list[str]:
        return [spec.name for spec in self.plan.models if self.is_outdated(spec.name, economics)]
