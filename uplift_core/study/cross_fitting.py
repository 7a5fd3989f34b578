"""Trains each model on every fold, scores the rows that it never saw, then refits on all rows."""

import threading
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from uplift_core.arrays import Floats, Ints
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.fitted import Fitted
from uplift_core.models.forest import UpliftForest
from uplift_core.models.nuisances import NuisanceModels, NuisancePredictions
from uplift_core.parallel import Progress, row_blocks, thread_count, thread_map
from uplift_core.study.customers import Customers, Scorer
from uplift_core.study.fitting import Fitter
from uplift_core.study.folds import NEVER_JUDGED, probe_rows
from uplift_core.study.forest_report import ForestReport, describe_forest
from uplift_core.study.plan import Plan
from uplift_core.study.realised import check_economics
from uplift_core.study.study import Study

NUISANCE = ""  # no model has this name
ALL_ROWS = -1  # in place of a fold's number
# Up to here folds are trained side by side, a thread each; above, memory matters more.
SIDE_BY_SIDE_CELLS = 20_000_000
SCORING_ROWS = 250_000


class ModelStore(Protocol):
    """Where fitted models are kept, by name and by the fold that they never saw."""

    def put(self, name: str, fold: int, model: Any) -> None: ...

    def get(self, name: str, fold: int) -> Any: ...


@dataclass
class MemoryModelStore:
    models: dict[tuple[str, int], Any] = field(default_factory=dict)

    def put(self, name: str, fold: int, model: Any) -> None:
        self.models[name, fold] = model

    def get(self, name: str, fold: int) -> Any:
        return self.models[name, fold]


def load_scorer(
    model_store: ModelStore, arms: tuple[str, ...], names: list[str], fold: int = ALL_ROWS
) -> Scorer:
    return Scorer(
        arms, model_store.get(NUISANCE, fold), {name: model_store.get(name, fold) for name in names}
    )


def kept_from(previous: Study | None, plan: Plan) -> list[ModelSpec]:
    """The plan's models that an earlier study of the same experiment has already trained."""
    if previous is None or not plan.trains_like(previous.plan):
        return []
    return [spec for spec in plan.models if spec in previous.plan.models]


@dataclass(eq=False)
class CrossFitter:
    """`model_store` must hold the nuisance models, and those `kept_from` `previous`."""

    experiment: Experiment
    fold: Ints
    plan: Plan
    economics: Economics = field(default_factory=Economics)
    model_store: ModelStore = field(default_factory=MemoryModelStore)
    previous: Study | None = None
    progress: Progress = lambda fraction, text: None

    def __post_init__(self) -> None:
        self._kept = kept_from(self.previous, self.plan)
        self._todo = [spec for spec in self.plan.models if not self._is_current(spec)]
        self._forests: dict[str, ForestReport] = {}
        self._second: dict[str, Floats] = {}
        self._lock, self._done, self._steps = threading.Lock(), 0, 1

    def train(self, refit: bool = True) -> Study:
        """Without `refit` there are held-out results, but no models to score others with."""
        self._check()
        folds = list(range(int(self.fold.max()) + 1))
        rounds = [ALL_ROWS] * refit + folds
        self._steps = len(rounds) * (len(self._todo) + 2)
        small = self.experiment.features.size <= SIDE_BY_SIDE_CELLS
        workers = min(thread_count(None), len(rounds)) if small else 1
        n_jobs = max(1, thread_count(None) // workers)
        with threadpool_limits(n_jobs, user_api="blas"):
            scored = thread_map(lambda fold: self._round(fold, n_jobs), rounds, workers)
        return self._assemble(scored[-len(folds) :])

    def _is_current(self, spec: ModelSpec) -> bool:
        if self.previous is None or spec not in self._kept:
            return False
        return not self.previous.is_outdated(spec.name, self.economics)

    def _check(self) -> None:
        check_economics(self.experiment, self.economics)
        for spec in self._todo:
            if spec.entry.needs_yes_no and not self.experiment.is_yes_no:
                raise InputError(f"{spec.title} needs a yes/no outcome. Train without it.")

    def _round(self, fold: int, n_jobs: int) -> list[Customers]:
        scorer = self._fit(fold, n_jobs)
        self._step("Scoring held-out customers")
        if fold != ALL_ROWS and self.fold.max() > 0:
            self._predict_for_next_fold(scorer, fold, n_jobs)
        rows = np.flatnonzero(self.fold == fold) if fold != ALL_ROWS else np.arange(0)
        blocks = (
            self.experiment.take(rows[block]) for block in row_blocks(len(rows), SCORING_ROWS)
        )
        return [scorer.score(block.ids, block.columns, n_jobs) for block in blocks]

    def _predict_for_next_fold(self, scorer: Scorer, fold: int, n_jobs: int) -> None:
        probe = np.arange(len(self.fold))[probe_rows(len(self.fold))]
        asked = (self.fold[probe] + 1) % (self.fold.max() + 1) == fold
        some = self.experiment.take(probe[asked])
        for name, by_arm in scorer.score(some.ids, some.columns, n_jobs).predictions.items():
            empty = np.zeros((len(probe), by_arm.shape[1]), np.float32)
            self._second.setdefault(name, empty)[asked] = by_arm

    def _fit(self, fold: int, n_jobs: int) -> Scorer:
        rows = None if fold == ALL_ROWS else np.flatnonzero(self.fold != fold)
        fitter = Fitter(self.experiment, rows, self.plan, n_jobs)
        self._step("Learning the base rate")
        nuisance_models: NuisanceModels = (
            self.model_store.get(NUISANCE, fold) if self._kept else fitter.nuisance_models()
        )
        if not self._kept:
            self.model_store.put(NUISANCE, fold, nuisance_models)
        models: dict[str, Fitted] = {}
        for spec in self._todo:
            self._step(f"Training {spec.title}")
            fitted = (
                self.model_store.get(spec.name, fold) if spec in self._kept else fitter.fit(spec)
            )
            if spec.entry.priced:
                fitted = fitter.price(fitted, nuisance_models, self.economics)
            if fold == ALL_ROWS and isinstance(fitted.model, UpliftForest):
                self._forests[spec.name] = describe_forest(fitted.model, fitter.rebalanced[0])
            self.model_store.put(spec.name, fold, fitted)
            models[spec.name] = fitted
        return Scorer(self.experiment.arm_names, nuisance_models, models)

    def _step(self, text: str) -> None:
        with self._lock:
            self.progress(self._done / self._steps, text)
            self._done += 1

    def _assemble(self, by_fold: list[list[Customers]]) -> Study:
        is_judged = self.fold != NEVER_JUDGED
        eval_rows = self.experiment if is_judged.all() else self.experiment.take(is_judged)
        fold, parts = self.fold[is_judged], [part for own in by_fold for part in own]
        file_order = np.argsort(np.argsort(fold, kind="stable"))

        def join(arrays: list[Floats]) -> Floats:
            return np.asfortranarray(np.concatenate(arrays)[file_order])

        predictions = {}
        for spec in self.plan.models:
            if self.previous is None or spec in self._todo:
                predictions[spec.name] = join([part.predictions[spec.name] for part in parts])
                continue
            predictions[spec.name] = self.previous.out_of_fold.predictions[spec.name]
            if spec.name in self.previous.next_fold_predictions:
                self._second[spec.name] = self.previous.next_fold_predictions[spec.name]
            if spec.name in self.previous.forests:
                self._forests[spec.name] = self.previous.forests[spec.name]
        arrays = [join(list(own)) for own in zip(*(p.nuisances.arrays for p in parts), strict=True)]
        nuisances = NuisancePredictions.from_arrays(arrays, list(parts[0].nuisances.order_values))
        out_of_fold = Customers(eval_rows.ids, eval_rows.columns, nuisances, predictions)
        rows = len(self.experiment)
        return Study(
            self.plan,
            eval_rows,
            fold,
            out_of_fold,
            rows,
            self.economics,
            self._forests,
            self._second,
        )
