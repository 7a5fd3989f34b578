"""Trains a project, on this machine or a cluster, reusing whatever its last run already holds."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from uplift_core.arrays import Ints
from uplift_core.data.prepare import Prepared
from uplift_core.data.roles import Roles
from uplift_core.distributed.sampling import FOREST_PLAN
from uplift_core.distributed.training import ClusterTrainer, cluster_plan
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.ids import are_blank
from uplift_core.jobs.queue import SCHEDULER, exclusive
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.rebalancing import Rebalancing
from uplift_core.parallel import Progress
from uplift_core.reading.source import Source
from uplift_core.store.choices import ECONOMICS, PLAN, carrying_over, read_economics, read_plan
from uplift_core.store.dataset import DATA, Dataset, read_dataset, read_experiment, write_dataset
from uplift_core.store.folder import Folder
from uplift_core.store.project import Project, batch_of
from uplift_core.store.runs import (
    RUN,
    DiskModelStore,
    Run,
    current_run,
    model_folder,
    write_study,
)
from uplift_core.study.cross_fitting import NUISANCE, CrossFitter, kept_from
from uplift_core.study.folds import PROBE_ROWS, assign_folds
from uplift_core.study.plan import Plan, Split
from uplift_core.study.realised import check_economics
from uplift_core.study.study import Study
from uplift_core.study.trainability import require_room, require_trainable_models
from uplift_core.workflow.executor import Machines, open_executor
from uplift_core.workflow.load import prepare_test, quiet

ONLY_A_SAMPLE = (
    "This project holds only a sample of its test, which a cluster reads. To train on it, start "
    "Liftboard with --scheduler, and with its folder inside --data-dir."
)


@dataclass(frozen=True)
class TrainRequest:
    """A choice that is None is the default, or with `add` the project's own.

    test        files, or a DataFrame by `frame_source`; None keeps the project's data and costs
    economics   a function is called with the test, once that has been read
    add         keep the project's models beside `models`, and each choice that is not given
    folder      with no `test`: where the partitions are, of which the project holds a sample
    """

    test: Source | None = None
    roles: Roles = field(default_factory=Roles)
    models: tuple[ModelSpec, ...] | None = None
    seed: int | None = None
    split: Split | None = None
    rebalancing: Rebalancing | None = None
    economics: Economics | Callable[[Prepared], Economics] | None = None
    add: bool = False
    scheduler: str | None = None
    folder: str | None = None


def train(
    path: Path | str,
    request: TrainRequest,
    progress: Progress = quiet,
    is_claimed: bool = False,
) -> Run:
    """Train the project at `path`, which is made if need be once the test has passed its checks.

    Unless training ends well, the project is as it was. `is_claimed` is for a job, whose server
    holds the project.
    """
    test, stored_plan = request.test, read_plan(Project.open(path)) if request.add else None
    plan = _plan(request, stored_plan)
    with open_executor(request.scheduler) as executor, ExitStack() as held:
        if test:
            prepared, whole = prepare_test(test, request.roles, executor, progress)
            prepared.summary.require_trainable()
            economics = _economics(path, request, prepared)
            check_economics(prepared.experiment, economics)
        project = Project.open_or_create(path) if test else Project.open(path)
        if not is_claimed:
            held.enter_context(exclusive(project))
        batch = held.enter_context(batch_of(project))
        data = held.enter_context(batch.new_generation(DATA) if test else project.pin(DATA))
        if data is None:
            raise InputError("This project has no data yet. Add a file first.")
        if test:
            experiment, name = prepared.experiment, Path(test.path).name or Path.cwd().name
            write_dataset(data, experiment, prepared.summary, name, whole=whole)
        else:
            experiment, economics = read_experiment(data), read_economics(project)
        trainer = Trainer(batch, plan, economics, executor, progress)
        trainer.write_run(data, experiment, test.path if test else request.folder)
        # Only what this request changes, since a page may have changed the rest meanwhile.
        if test:
            batch.write(ECONOMICS, economics)
        if test or plan != stored_plan:
            batch.write(PLAN, plan)
    run = current_run(project)
    assert run
    return run


def train_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The dashboard's job: the stored plan, on the stored data, at the stored costs."""
    request = TrainRequest(
        add=True, scheduler=arguments.get(SCHEDULER), folder=arguments.get("folder")
    )
    return {"run": train(project.path, request, progress, is_claimed=True).id}


def kept_economics(path: Path | str, test: Prepared, are_costs_given: bool = False) -> Economics:
    """The project's costs and value, as far as they hold for another test."""
    project = Project.open(path)
    saved = read_economics(project)
    if not are_costs_given:
        # An arm that was only renamed must not become free unnoticed.
        saved.prices(test.experiment.arm_names)
    return carrying_over(project, test)(saved)


def _economics(path: Path | str, request: TrainRequest, test: Prepared) -> Economics:
    if request.economics is None:
        return kept_economics(path, test) if request.add else Economics()
    return request.economics(test) if callable(request.economics) else request.economics


def _plan(request: TrainRequest, stored: Plan | None) -> Plan:
    on_cluster = request.scheduler is not None
    plan = stored or (FOREST_PLAN if on_cluster else Plan())
    if request.models is not None:
        names = {spec.name for spec in request.models}
        kept = [spec for spec in plan.models if request.add and spec.name not in names]
        plan = replace(plan, models=(*kept, *request.models))
    given = {name: getattr(request, name) for name in ("seed", "split", "rebalancing")}
    plan = replace(plan, **{name: value for name, value in given.items() if value is not None})
    return cluster_plan(plan) if on_cluster else plan


@dataclass(frozen=True)
class Trainer:
    project: Project
    plan: Plan
    economics: Economics
    executor: Machines
    progress: Progress

    def write_run(self, data: Folder, experiment: Experiment, path: str | None) -> None:
        """A cluster reads every row from `path`, where `data` is only a sample."""
        project, dataset, workers = self.project, read_dataset(data), self.executor.workers
        if dataset.whole and not (workers and path):
            raise InputError(ONLY_A_SAMPLE)
        dataset.summary.require_trainable()
        require_trainable_models(self.plan, dataset.summary)
        with project.new_generation(RUN) as draft:
            draft.link_from(data, "dataset.json", "experiment")
            if dataset.whole and workers and path:
                trainer = ClusterTrainer(workers, self.plan, self.economics, self.progress)
                with project.scratch.folder() as scratch:
                    study, fold = (
                        trainer.train(path, dataset, experiment, draft, scratch),
                        None,
                    )
            else:
                study, fold = self._cross_fit(dataset, experiment, draft)
            self.progress(1.0, "Saving")
            write_study(draft, study, fold)

    def _cross_fit(
        self, dataset: Dataset, experiment: Experiment, run: Folder
    ) -> tuple[Study, Ints]:
        plan, economics = self.plan, self.economics
        require_room(experiment, plan)
        last = _reusable_run(self.project, dataset.fingerprint)
        previous = last.study if last else None
        if dataset.summary.roles.repeats == "keep":
            experiment = experiment.grouped_by_id()
        fold = assign_folds(experiment, plan)
        if last and (kept := [spec.name for spec in kept_from(previous, plan)]):
            run.link_from(last.folder, *map(model_folder, [NUISANCE, *kept]))
            fold = last.split(experiment)  # The kept models are honest only on their own.
        store = DiskModelStore(run)
        fitter = CrossFitter(experiment, fold, plan, economics, store, previous, self.progress)
        return fitter.train(), fold


def _reusable_run(project: Project, fingerprint: str) -> Run | None:
    """A damaged run, or one with a bad refit, is not reused: training again is how it is mended."""
    try:
        run = current_run(project)
        if run is None or run.dataset.fingerprint != fingerprint:
            return None
        study, record = run.study, run.record
        is_split_lost = record.is_holdout and record.arrays.split is None
        if record.probe_rows != PROBE_ROWS or (
            is_split_lost and are_blank(study.eval_rows.ids).any()
        ):
            return None
        for fold in range(-1, study.folds):
            run.scorer([spec.name for spec in study.plan.models], fold)
    except InputError:
        return None
    return run
