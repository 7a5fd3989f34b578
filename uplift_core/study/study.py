"""A finished training run. Every curve, table and policy is arithmetic on this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from uplift_core.allocation.blocks import Hashes, tiebreak_of
from uplift_core.arrays import Floats, Ints
from uplift_core.data.send_day import SendDay, worked_out_send_day
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import FOLD_INFLATION
from uplift_core.reading.source import Reading
from uplift_core.study.customers import Customers
from uplift_core.study.folds import PROBE_ROWS
from uplift_core.study.forest_report import ForestReport
from uplift_core.study.plan import Plan
from uplift_core.study.segments.trees import RuleTrees, grow_trees
from uplift_core.study.totals import Totals


@dataclass(frozen=True, eq=False)
class Study:
    """eval_rows      the rows that have held-out predictions: all of them, unless under a hold-out
    fold        for each of those, which fitted models scored it
    test_rows   the size of the whole experiment
    priced_for  the costs that the priced models were trained for
    second_opinions  each model's predictions for the `probe_rows`, by the next fold's fit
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

    @property
    def inflation(self) -> float:
        return FOLD_INFLATION if self.folds > 1 else 1.0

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
