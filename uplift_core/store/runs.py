"""A finished training run in a project's folder. It stands whole without the project's data.

dataset.json, experiment/   linked from the data that it was trained on
run.json                    the plan, the costs that net-value models learned, the arrays' names
judged/                     under a hold-out split, the rows that were held out
split.npy                   each row's fold, or that it was only trained on
fold.npy, nuisance-*.npy    for the evaluation rows
models/<digest>/            a model's out-of-fold predictions, and its fit for each fold
checksums.json              of all of these
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from uplift_core.arrays import Ints
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.models.storage import load_model, save_model
from uplift_core.store.dataset import (
    DATA,
    Dataset,
    read_array,
    read_dataset,
    read_experiment,
    write_array,
    write_experiment,
)
from uplift_core.store.disk import unlinked
from uplift_core.store.folder import Folder, require_intact, seal
from uplift_core.store.project import Generation, Project
from uplift_core.study.cross_fitting import ALL_ROWS, load_scorer
from uplift_core.study.folds import probe_rows, split_by_ids
from uplift_core.study.plan import Plan
from uplift_core.study.refit_check import require_faithful_refit
from uplift_core.study.study import Customers, ForestReport, Scorer, Study
from uplift_core.study.totals import Totals

RUN = "run"


@dataclass(frozen=True)
class ArrayNames:
    """`purchase` is read only for a numeric outcome. A run that has no `split` knows it by IDs."""

    outcome: str
    order_values: dict[str, str]
    purchase: str
    split: str | None


@dataclass(frozen=True)
class RunRecord:
    plan: Plan
    priced_for: Economics
    test_rows: int
    is_holdout: bool
    probe_rows: int
    arrays: ArrayNames
    forests: dict[str, ForestReport]
    totals: Totals | None = None


def model_folder(name: str) -> str:
    return f"models/{hashlib.sha256(name.encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class DiskModelStore:
    folder: Folder

    def path(self, name: str, fold: int) -> Path:
        fit = "all-rows" if fold == ALL_ROWS else f"fold-{fold}"
        return self.folder.file(f"{model_folder(name)}/{fit}.npz")

    def put(self, name: str, fold: int, model: Any) -> None:
        save_model(model, unlinked(self.path(name, fold)))

    def get(self, name: str, fold: int) -> Any:
        return load_model(self.path(name, fold))


@dataclass(frozen=True)
class Run:
    folder: Generation

    @property
    def id(self) -> str:
        return self.folder.id

    @cached_property
    def dataset(self) -> Dataset:
        return read_dataset(self.folder)

    @cached_property
    def record(self) -> RunRecord:
        require_intact(self.folder)
        return self.folder.read("run", RunRecord)

    @cached_property
    def study(self) -> Study:
        record, folder = self.record, self.folder
        eval_rows = read_experiment(folder, "judged" if record.is_holdout else "experiment")
        rows, names = len(eval_rows), record.arrays
        nuisances = NuisancePredictions(
            read_array(folder, names.outcome, rows),
            None if eval_rows.outcome.is_yes_no else read_array(folder, names.purchase, rows),
            {column: read_array(folder, name, rows) for column, name in names.order_values.items()},
        )
        predictions = {
            spec.name: read_array(folder, f"{model_folder(spec.name)}/held-out", rows)
            for spec in record.plan.models
        }
        out_of_fold = Customers(eval_rows.ids, eval_rows.columns, nuisances, predictions)
        fold = read_array(folder, "fold", rows)
        probed = len(fold[probe_rows(rows, record.probe_rows)])
        second = {
            name: read_array(folder, f"{model_folder(name)}/second", probed)
            for name in predictions
            if folder.file(f"{model_folder(name)}/second.npy").exists()
        }
        return Study(
            record.plan,
            eval_rows,
            fold,
            out_of_fold,
            record.test_rows,
            record.priced_for,
            record.forests,
            second,
            self.dataset.summary.readings,
            record.totals,
            self.dataset.summary.sent,
            record.probe_rows,
        )

    def experiment(self) -> Experiment:
        """Every row of the test, evaluated or not; or its sample, if a cluster trained on it."""
        study = self.study
        return (
            study.eval_rows
            if len(study.eval_rows) == study.test_rows
            else read_experiment(self.folder)
        )

    def split(self, whole: Experiment) -> Ints:
        """The fold of each row of `experiment`, as it was in training."""
        study, name = self.study, self.record.arrays.split
        if not self.record.is_holdout:
            return study.fold
        if name is None:
            return split_by_ids(whole, study.eval_rows)
        return read_array(self.folder, name, len(whole))

    def scorer(self, models: list[str], fold: int = ALL_ROWS) -> Scorer:
        scorer = load_scorer(DiskModelStore(self.folder), self.study.arm_names, models, fold)
        if fold == ALL_ROWS:
            require_faithful_refit(self.study, scorer)
        return scorer

    def is_outdated(self, project: Project) -> bool:
        """Whether the project's data has changed since."""
        data = project.current(DATA)
        return data is not None and read_dataset(data).fingerprint != self.dataset.fingerprint


def current_run(project: Project) -> Run | None:
    generation = project.current(RUN)
    return None if generation is None else open_run(generation)


def require_run(project: Project) -> Run:
    return usable_run(project, project.current(RUN))


def usable_run(project: Project, generation: Generation | None) -> Run:
    """Refuses unless `generation` was trained on the project's present data."""
    if generation is None:
        raise InputError("This project has no trained models yet. Train it first.")
    run = open_run(generation)
    if run.is_outdated(project):
        raise InputError("The data has changed since the last training. Train again first.")
    return run


@lru_cache(maxsize=3)
def open_run(generation: Generation) -> Run:
    """The same object for the same run, so that what it has read is read once."""
    return Run(generation)


def write_study(folder: Folder, study: Study, split: Ints | None = None) -> None:
    """All but the fitted models, which training stores as it goes. `split` is of all rows."""
    nuisances, is_holdout = study.out_of_fold.nuisances, len(study.eval_rows) < study.test_rows
    names = ArrayNames(
        outcome="nuisance-outcome",
        order_values={name: f"nuisance-value-{n}" for n, name in enumerate(nuisances.order_values)},
        purchase="nuisance-purchase",
        split="split" if is_holdout and split is not None else None,
    )
    if is_holdout:
        write_experiment(Folder(folder.file("judged")), study.eval_rows)
    arrays = {
        "fold": study.fold,
        names.outcome: nuisances.outcome,
        names.purchase: nuisances.purchase,
    }
    arrays |= {name: nuisances.order_values[column] for column, name in names.order_values.items()}
    for name, array in (arrays | ({names.split: split} if names.split else {})).items():
        if array is not None:
            write_array(folder, name, array)
    for name, array in study.out_of_fold.predictions.items():
        write_array(folder, f"{model_folder(name)}/held-out", array)
    for name, array in study.next_fold_predictions.items():
        write_array(folder, f"{model_folder(name)}/second", array)
    about = study.plan, study.priced_for, study.test_rows, is_holdout, study.probe_rows
    folder.write("run", RunRecord(*about, names, dict(study.forests), study.totals))
    seal(folder)
