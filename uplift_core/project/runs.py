"""A finished training run in a project's folder. It stands whole without the project's data.

dataset.json, experiment/   linked from the data that it was trained on
run.json                    the plan, and what the priced models were trained for
judged/                     under a hold-out split, the rows that were held out
fold.npy, outlook-N.npy     for the judged rows
models/<digest>/            a model's held-out predictions, and its fit for each fold
checksums.json              of all of these
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.footing import Outlook
from uplift_core.models.storage import load_model, save_model
from uplift_core.project.checksums import require_intact, seal
from uplift_core.project.dataset import (
    DATA,
    Dataset,
    read_array,
    read_dataset,
    read_experiment,
    write_array,
    write_experiment,
)
from uplift_core.project.disk import unlinked
from uplift_core.project.folder import Folder
from uplift_core.project.store import Generation, Project
from uplift_core.study.customers import Customers, Scorer
from uplift_core.study.folds import probe_rows
from uplift_core.study.forest_report import ForestReport
from uplift_core.study.plan import Plan
from uplift_core.study.refit_check import require_faithful_refit
from uplift_core.study.study import Study
from uplift_core.study.totals import Totals
from uplift_core.study.training import ALL_ROWS, load_scorer

RUN = "run"


@dataclass(frozen=True)
class RunRecord:
    plan: Plan
    priced_for: Economics
    test_rows: int
    order_values: list[str]
    forests: dict[str, ForestReport]
    totals: Totals | None = None


def model_folder(name: str) -> str:
    return f"models/{hashlib.sha256(name.encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class DiskShelf:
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
        held_out_only = record.plan.uses_holdout(record.test_rows)
        judged = read_experiment(folder, "judged" if held_out_only else "experiment")
        rows = len(judged)
        count = 1 + len(record.order_values) + (not judged.is_yes_no)
        arrays = [read_array(folder, f"outlook-{number}", rows) for number in range(count)]
        predictions = {
            spec.name: read_array(folder, f"{model_folder(spec.name)}/held-out", rows)
            for spec in record.plan.models
        }
        outlook = Outlook.from_arrays(arrays, record.order_values)
        held_out = Customers(judged.ids, judged.columns, outlook, predictions)
        fold = read_array(folder, "fold", rows)
        second = {
            name: read_array(folder, f"{model_folder(name)}/second", len(fold[probe_rows(rows)]))
            for name in predictions
            if folder.file(f"{model_folder(name)}/second.npy").exists()
        }
        return Study(
            record.plan,
            judged,
            fold,
            held_out,
            record.test_rows,
            record.priced_for,
            record.forests,
            second,
            self.dataset.summary.readings,
            record.totals,
            self.dataset.summary.sent,
        )

    def experiment(self) -> Experiment:
        """Every row of the test, judged or not; or its sample, if a cluster trained on it."""
        study = self.study
        return (
            study.judged if len(study.judged) == study.test_rows else read_experiment(self.folder)
        )

    def scorer(self, models: list[str], fold: int = ALL_ROWS) -> Scorer:
        scorer = load_scorer(DiskShelf(self.folder), self.study.arm_names, models, fold)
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


def write_study(folder: Folder, study: Study) -> None:
    """All but the fitted models, which training shelves as it goes."""
    if len(study.judged) < study.test_rows:
        write_experiment(Folder(folder.file("judged")), study.judged)
    write_array(folder, "fold", study.fold)
    outlook = study.held_out.outlook
    for number, array in enumerate(outlook.arrays):
        write_array(folder, f"outlook-{number}", array)
    for name, array in study.held_out.predictions.items():
        write_array(folder, f"{model_folder(name)}/held-out", array)
    for name, array in study.second_opinions.items():
        write_array(folder, f"{model_folder(name)}/second", array)
    order_values, forests = list(outlook.order_values), dict(study.forests)
    about = study.plan, study.priced_for, study.test_rows
    folder.write("run", RunRecord(*about, order_values, forests, study.totals))
    seal(folder)
