"""Cross-fitting: trains on every fold, scores the rows left out, then refits on all rows."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from uplift_core.arrays import Floats, Ints
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.contract import Fitted, small_seed
from uplift_core.models.encoding import Encoding
from uplift_core.models.forest import UpliftForest
from uplift_core.models.net_value import TwoStage
from uplift_core.models.nuisances import NuisanceModels, NuisancePredictions
from uplift_core.models.rebalancing import rebalance
from uplift_core.models.sample import Sample, balancing_weights, in_order_of_appearance
from uplift_core.parallel import Progress, row_blocks, thread_count
from uplift_core.splits import NEVER_JUDGED, cross_fit
from uplift_core.study.folds import probe_rows
from uplift_core.study.plan import Plan
from uplift_core.study.realised import check_economics, order_value_columns, realised_money
from uplift_core.study.study import Customers, ForestReport, Scorer, Study, describe_forest


@dataclass(frozen=True, eq=False)
class Fitter:
    """`rows` of the experiment are trained on; None is all of them."""

    experiment: Experiment
    rows: Ints | None
    plan: Plan
    n_jobs: int | None

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding.fit(self.experiment.features)

    @cached_property
    def sample(self) -> Sample:
        whole = self.experiment
        arm, names = in_order_of_appearance(whole.arm, whole.arm_names)
        weight = balancing_weights(whole.arm, whole.propensity)
        weight, groups = (None if a is None else self._own(a) for a in (weight, whole.groups))
        x, categorical = (
            self.encoding.transform(whole.features, self.rows),
            self.encoding.categorical,
        )
        return Sample(x, categorical, self._own(whole.y), self._own(arm), names, weight, groups)

    @cached_property
    def rebalanced(self) -> tuple[Sample, float]:
        """The sample that uplift models learn from, and the share of non-buyers in it."""
        sample, plan = self.sample, self.plan
        if plan.rebalancing == "none":
            return sample, 1.0
        change = rebalance(plan.rebalancing, sample.arm, sample.y, plan.seed, sample.groups)
        if change.weight is not None:
            return sample.evened_out(change.weight), 1.0
        return sample.take(change.rows), change.non_buyers_kept

    def _own(self, values: np.ndarray) -> np.ndarray:
        return np.array(values) if self.rows is None else values[self.rows]

    def nuisance_models(self) -> NuisanceModels:
        order_values = {
            name: self._own(self.experiment.column(name).to_numpy(float))
            for name in order_value_columns(self.experiment)
        }
        seed, outcome = small_seed(self.plan.seed), self.experiment.outcome
        return NuisanceModels.fit(
            self.sample, order_values, outcome, seed, self.n_jobs, self.encoding
        )

    def fit(self, spec: ModelSpec) -> Fitted:
        """A priced model gets its first stage only; `price` completes it."""
        model = spec.build(self.plan.seed, self.n_jobs)
        model.encoding_, (sample, kept) = self.encoding, self.rebalanced
        if spec.entry.priced:
            sample, kept = self.sample, 1.0
        if spec.column:
            self.experiment.require_known_before(spec.column, spec.title.lower())
            frame = self.experiment.columns[[spec.column]]
            model.encoding_, kept = Encoding.fit(frame), 1.0
            x = model.encoding_.transform(frame, self.rows)
            sample = replace(self.sample, x=x, categorical=model.encoding_.categorical)
        return Fitted(model.fit_sample(sample), kept)

    def price(
        self, fitted: Fitted, nuisance_models: NuisanceModels, economics: Economics
    ) -> Fitted:
        assert isinstance(fitted.model, TwoStage)
        sample, own = self.sample, self.experiment
        own = own if self.rows is None else own.take(self.rows)
        own = replace(own, arm=sample.arm, arm_names=sample.arm_names)
        nuisances = nuisance_models.predict(sample.x, sample.arm_names, self.n_jobs)
        pricing = nuisances.pricing(economics, own.arm_names, own.columns, own.outcome)
        fitted.model.fit_money(sample, pricing, realised_money(own, economics, pricing)[0])
        return fitted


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
        self._next_fold: dict[str, Floats] = {}
        self._order_values: list[str] = []
        self._lock, self._done, self._steps = threading.Lock(), 0, 1

    def train(self, refit: bool = True) -> Study:
        """Without `refit` there are out-of-fold results, but no models to score others with."""
        self._check()
        rounds = int(self.fold.max()) + 1 + refit
        self._steps = rounds * (len(self._todo) + 2)
        small = self.experiment.features.size <= SIDE_BY_SIDE_CELLS
        workers = min(thread_count(None), rounds) if small else 1
        n_jobs = max(1, thread_count(None) // workers)
        with threadpool_limits(n_jobs, user_api="blas"):
            on_all_rows = partial(self._fit, ALL_ROWS, n_jobs) if refit else None
            scored = cross_fit(self.fold, partial(self._predict, n_jobs), workers, on_all_rows)
        return self._assemble([np.asfortranarray(each) for each in scored.swapaxes(0, 1)])

    def _is_current(self, spec: ModelSpec) -> bool:
        if self.previous is None or spec not in self._kept:
            return False
        return not self.previous.is_outdated(spec.name, self.economics)

    def _check(self) -> None:
        check_economics(self.experiment, self.economics)
        for spec in self._todo:
            if spec.entry.needs_yes_no and not self.experiment.outcome.is_yes_no:
                raise InputError(f"{spec.title} needs a yes/no outcome. Train without it.")

    def _predict(self, n_jobs: int, fold: int, rows: Ints) -> Floats:
        """(rows, arrays, arms): an array for each model to do, and then the nuisances'."""
        scorer = self._fit(fold, n_jobs)
        self._order_values = list(scorer.nuisance_models.order_values)
        if self.fold.max() > 0:
            self._predict_for_next_fold(scorer, fold, n_jobs)

        def score(block: slice) -> Floats:
            some = self.experiment.take(rows[block])
            scored = scorer.score(some.ids, some.columns, n_jobs)
            return np.stack([*scored.predictions.values(), *scored.nuisances.arrays], axis=1)

        return np.concatenate([score(block) for block in row_blocks(len(rows), SCORING_ROWS)])

    def _predict_for_next_fold(self, scorer: Scorer, fold: int, n_jobs: int) -> None:
        probe = np.arange(len(self.fold))[probe_rows(len(self.fold))]
        asked = (self.fold[probe] + 1) % (self.fold.max() + 1) == fold
        some = self.experiment.take(probe[asked])
        for name, by_arm in scorer.score(some.ids, some.columns, n_jobs).predictions.items():
            empty = np.zeros((len(probe), by_arm.shape[1]), np.float32)
            self._next_fold.setdefault(name, empty)[asked] = by_arm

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
        self._step("Scoring held-out customers")
        return Scorer(self.experiment.arm_names, nuisance_models, models)

    def _step(self, text: str) -> None:
        with self._lock:
            self.progress(self._done / self._steps, text)
            self._done += 1

    def _assemble(self, arrays: list[Floats]) -> Study:
        is_judged = self.fold != NEVER_JUDGED
        eval_rows = self.experiment if is_judged.all() else self.experiment.take(is_judged)
        predictions = {}
        for spec in self.plan.models:
            if self.previous is None or spec in self._todo:
                predictions[spec.name] = arrays.pop(0)
                continue
            predictions[spec.name] = self.previous.out_of_fold.predictions[spec.name]
            if spec.name in self.previous.next_fold_predictions:
                self._next_fold[spec.name] = self.previous.next_fold_predictions[spec.name]
            if spec.name in self.previous.forests:
                self._forests[spec.name] = self.previous.forests[spec.name]
        nuisances = NuisancePredictions.from_arrays(arrays, self._order_values)
        out_of_fold = Customers(eval_rows.ids, eval_rows.columns, nuisances, predictions)
        judged, rows = (eval_rows, self.fold[is_judged], out_of_fold), len(self.experiment)
        return Study(self.plan, *judged, rows, self.economics, self._forests, self._next_fold)
