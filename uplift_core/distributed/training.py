"""Trains a project's forest on every partition, and scores every held-out row."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np

from uplift_core.distributed.evaluation import Evaluator, qini_by_offer, study_of, uplift_edges
from uplift_core.distributed.rows import RowReader, is_held_out, joined, require_plain_rows
from uplift_core.distributed.sampling import SAMPLING_SHARE, bounded_rows, shared_partitions
from uplift_core.distributed.shards import (
    MOST_SHARD_ROWS,
    Dealer,
    Dealt,
    Grower,
    count_shards,
    join_trees,
    stretches_of,
)
from uplift_core.distributed.workers import Stage, Workers
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.forest import UpliftForest
from uplift_core.parallel import Progress
from uplift_core.reading.notes import Note, merged, quoted
from uplift_core.reading.partitions import Partition, Partitioned
from uplift_core.reading.source import Source
from uplift_core.store.dataset import (
    Dataset,
)
from uplift_core.store.folder import Folder
from uplift_core.store.runs import DiskModelStore
from uplift_core.study.cross_fitting import ALL_ROWS, NUISANCE, Fitter, load_scorer
from uplift_core.study.folds import assign_folds
from uplift_core.study.plan import FOLDS, Plan
from uplift_core.study.realised import check_economics
from uplift_core.study.study import Study
from uplift_core.study.totals import Totals

KEPT_ROWS = 500_000
# Up to this share of repeated IDs is too small to narrow an interval visibly.
FEW_REPEATS = 0.001


def cluster_plan(plan: Plan) -> Plan:
    if [spec.kind for spec in plan.models] != ["forest"]:
        raise InputError(
            "Only the forest trains on a cluster, and one at a time. Choose it alone (--models "
            "forest). Other models train on one machine, and can then score on a cluster."
        )
    if plan.split == "folds" or plan.rebalancing != "none":
        raise InputError(
            "A cluster holds out a fifth of the rows, and trains on all the rest. Leave out the "
            "folds and the rebalancing."
        )
    return replace(plan, split="holdout")


@dataclass(frozen=True, eq=False)
class ClusterTrainer:
    """`kept_rows` bounds the held-out rows that the run keeps for the pages to draw from."""

    workers: Workers
    plan: Plan
    economics: Economics
    progress: Progress
    kept_rows: int = KEPT_ROWS
    shard_rows: int = MOST_SHARD_ROWS

    def train(
        self, path: str, dataset: Dataset, sample: Experiment, run: Folder, scratch: Path
    ) -> Study:
        """On the partitions at `path`, which `sample` was drawn from. The models go in `run`."""
        assert dataset.whole
        require_plain_rows(dataset.summary)
        check_economics(sample, self.economics)
        assign_folds(sample, self.plan)  # It refuses an arm that is too small.
        partitions = self._unchanged_partitions(path, dataset.whole)
        self.workers.require_shared(scratch)
        model_store = DiskModelStore(Folder(run.path))
        reader = RowReader.like(sample, dataset.summary, self.plan.seed)
        dealt, repeats = self._fit(sample, reader, partitions, model_store, scratch)
        return self._evaluate(reader, partitions, model_store, dealt, repeats)

    def _unchanged_partitions(self, path: str, whole: Partitioned) -> list[Partition]:
        partitions = shared_partitions(self.workers, Source(path))
        if Partitioned.of(partitions) != whole:
            name = quoted(Path(path).name)
            raise InputError(f"The files in {name} have changed since they were read. Add it anew.")
        return partitions

    def _fit(
        self,
        sample: Experiment,
        reader: RowReader,
        partitions: list[Partition],
        model_store: DiskModelStore,
        scratch: Path,
    ) -> tuple[list[Dealt], int]:
        """Stores the models. Returns what was dealt, and the training rows that repeat an ID."""
        spec, seed = self.plan.lead, self.plan.seed
        self.progress(SAMPLING_SHARE, "Learning the base rate from the sample")
        hashes = reader.hashes(sample.ids, np.arange(1, len(sample) + 1))
        training = np.flatnonzero(~is_held_out(hashes, seed))
        fitter = Fitter(sample, training, self.plan, None)
        nuisance_models, fitted = fitter.nuisance_models(), fitter.fit(spec)
        forest = fitted.model
        assert isinstance(forest, UpliftForest)
        forest.trees_ = forest.trees_.first(1)  # They are replaced, so need not travel.

        rows = sum(partition.rows for partition in partitions)
        training_rows, features = rows - rows // FOLDS, sample.features.shape[1]
        shards = count_shards(training_rows, features, self.workers.memory, self.shard_rows)
        kept_share = bounded_rows(self.kept_rows, sample.columns.shape[1]) / (rows / FOLDS)
        dealer = Dealer(reader, forest, shards, kept_share, scratch)
        dealt = self.workers.map(dealer.deal, partitions, self._stage("Binning rows", 0.25, 0.5))

        grower = Grower(forest, shards)
        orders = grower.orders([stretches_of(shard, dealt) for shard in range(shards)], seed)
        grown = self.workers.map(grower.grow, orders, self._stage("Growing trees", 0.5, 0.75))
        repeats = sum(each.repeated_ids for each in grown)
        if repeats > FEW_REPEATS * training_rows and reader.summary.roles.repeats != "keep":
            raise InputError(
                f"At least {repeats:,} rows repeat an ID, and a cluster does not add up a "
                "customer's rows. Export one row a customer, or train on one machine."
            )
        forest.trees_ = join_trees([each.trees for each in grown])
        for fold in (ALL_ROWS, 0):
            model_store.put(NUISANCE, fold, nuisance_models)
            model_store.put(spec.name, fold, fitted)
        return dealt, repeats

    def _evaluate(
        self,
        reader: RowReader,
        partitions: list[Partition],
        model_store: DiskModelStore,
        dealt: list[Dealt],
        repeats: int,
    ) -> Study:
        arm_rows = np.sum([each.arm_rows for each in dealt], axis=0)
        means = np.sum([each.arm_sums for each in dealt], axis=0) / arm_rows
        reader = replace(reader, shares=arm_rows / arm_rows.sum())
        kept = joined([each.kept for each in dealt])
        kept = replace(kept, propensity=reader.shares[kept.arm])
        scorer = load_scorer(model_store, kept.arm_names, [self.plan.lead.name])
        study = study_of(kept, scorer, self.plan, self.economics)

        evaluator = Evaluator(reader, model_store, self.plan, self.economics, uplift_edges(study))
        stage = self._stage("Scoring held-out customers", 0.75, 0.98)
        each_sums = self.workers.map(evaluator.evaluate, partitions, stage)
        sums = reduce(operator.add, filter(None, each_sums))
        repeated = Note("Training rows that repeat an ID, each counted as a customer", repeats)
        notes = merged([*(note for each in dealt for note in each.notes), repeated])
        totals = Totals(
            costs=self.economics.per_customer,
            policies=sums.policies,
            qini=qini_by_offer(study, sums.curves),
            arm_rows=arm_rows.tolist(),
            # Turning an outcome twice gives it back.
            arm_means=kept.outcome.turned(means).tolist(),
            notes=[note.text for note in notes],
        )
        return replace(study, test_rows=int(arm_rows.sum()), totals=totals)

    def _stage(self, text: str, start: float, stop: float) -> Stage:
        return Stage(self.progress, text, start, stop)
