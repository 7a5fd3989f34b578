"""Trains a project, on this machine or a cluster, reusing whatever its last run already holds."""

from collections.abc import Callable
from contextlib import nullcontext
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
from uplift_core.reading.partitions import Partitioned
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
from uplift_core.workflow.executor import HERE, Machines, open_executor
from uplift_core.workflow.load import prepare_test, quiet

TRAIN = "train"
ONLY_A_SAMPLE = (
    "This project holds only a sample of its test, which a cluster reads. To train on it, start "
    "Liftboard with --scheduler, and with its folder inside --data-dir."
)


@dataclass(frozen=True)
class TrainRequest:
    """A choice that is None is the default, or with `add` the project's own.

    test        files, a DataFrame by `frame_source`, or None for the data that the project holds
    name        what the project calls the test, if not by its file's name
    economics   a function is called with the test, once that has been read
    add         keep the project's models beside `models`, and each choice that is not given
    folder      with no `test`: where the partitions are, of which the project holds a sample
    """

    test: Source | None = None
    roles: Roles = field(default_factory=Roles)
    name: str = ""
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
    plan = _plan(path, request)
    with open_executor(request.scheduler) as executor:
        trainer = Trainer(request, plan, executor, progress)
        claim = nullcontext if is_claimed else exclusive
        if request.test is None:
            project = Project.open(path)
            with claim(project):
                trainer.on_stored_test(project)
        else:
            prepared, whole = prepare_test(request.test, request.roles, executor, progress)
            prepared.summary.require_trainable()
            economics = _economics(path, request, prepared)
            check_economics(prepared.experiment, economics)
            project = Project.open_or_create(path)
            with claim(project):
                trainer.on_new_test(project, prepared, whole, economics)
    run = current_run(project)
    assert run
    return run


def train_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The dashboard's job: the stored plan, on the stored data, at the stored costs."""
    request = TrainRequest(
        add=True, scheduler=arguments.get(SCHEDULER), folder=arguments.get("folder")
    )
    return {"run": train(project.path, request, progress, is_claimed=True).id}


def train_on(
    project: Project,
    prepared: Prepared,
    file_name: str,
    plan: Plan,
    economics: Economics,
    progress: Progress,
) -> None:
    trainer = Trainer(TrainRequest(name=file_name), plan, HERE, progress)
    trainer.on_new_test(project, prepared, None, economics)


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


def _plan(path: Path | str, request: TrainRequest) -> Plan:
    on_cluster = request.scheduler is not None
    plan = read_plan(Project.open(path)) if request.add else FOREST_PLAN if on_cluster else Plan()
    if request.models is not None:
        names = {spec.name for spec in request.models}
        kept = [spec for spec in plan.models if request.add and spec.name not in names]
        plan = replace(plan, models=(*kept, *request.models))
    given = {name: getattr(request, name) for name in ("seed", "split", "rebalancing")}
    plan = replace(plan, **{name: value for name, value in given.items() if value is not None})
    return cluster_plan(plan) if on_cluster else plan


@dataclass(frozen=True)
class Trainer:
    request: TrainRequest
    plan: Plan
    executor: Machines
    progress: Progress

    @property
    def path(self) -> str | None:
        return self.request.test.path if self.request.test else self.request.folder

    def on_new_test(
        self, project: Project, test: Prepared, whole: Partitioned | None, economics: Economics
    ) -> None:
        name = self.request.name or Path(self.path or "").name or Path.cwd().name
        with batch_of(project) as batch, batch.new_generation(DATA) as data:
            write_dataset(data, test.experiment, test.summary, name, whole=whole)
            self._write_run(batch, data, test.experiment, economics)
            batch.write(ECONOMICS, economics)
            batch.write(PLAN, self.plan)

    def on_stored_test(self, project: Project) -> None:
        """It stores only the choices that it changes, since a page may change others meanwhile."""
        with project.pin(DATA) as data, batch_of(project) as batch:
            if data is None:
                raise InputError("This project has no data yet. Add a file first.")
            test = Prepared(read_experiment(data), read_dataset(data).summary)
            plan, saved = read_plan(project), read_economics(project)
            economics = saved
            if self.request.economics is not None or not self.request.add:
                economics = _economics(project.path, self.request, test)
                check_economics(test.experiment, economics)
            self._write_run(batch, data, test.experiment, economics)
            if economics != saved:
                batch.write(ECONOMICS, economics)
            if self.plan != plan:
                batch.write(PLAN, self.plan)

    def _write_run(
        self, project: Project, data: Folder, experiment: Experiment, economics: Economics
    ) -> None:
        dataset, workers = read_dataset(data), self.executor.workers
        if dataset.whole and not (workers and self.path):
            raise InputError(ONLY_A_SAMPLE)
        dataset.summary.require_trainable()
        require_trainable_models(self.plan, dataset.summary)
        with project.new_generation(RUN) as draft:
            draft.link_from(data, "dataset.json", "experiment")
            if dataset.whole and workers and self.path:
                trainer = ClusterTrainer(workers, self.plan, economics, self.progress)
                with project.scratch.folder() as scratch:
                    study, fold = (
                        trainer.train(self.path, dataset, experiment, draft, scratch),
                        None,
                    )
            else:
                study, fold = self._cross_fit(project, dataset, experiment, economics, draft)
            self.progress(1.0, "Saving")
            write_study(draft, study, fold)

    def _cross_fit(
        self,
        project: Project,
        dataset: Dataset,
        experiment: Experiment,
        economics: Economics,
        draft: Folder,
    ) -> tuple[Study, Ints]:
        plan = self.plan
        require_room(experiment, plan)
        last = _reusable_run(project, dataset.fingerprint)
        previous = last.study if last else None
        if dataset.summary.roles.repeats == "keep":
            experiment = experiment.grouped_by_id()
        fold = assign_folds(experiment, plan)
        if last and (kept := [spec.name for spec in kept_from(previous, plan)]):
            draft.link_from(last.folder, *map(model_folder, [NUISANCE, *kept]))
            fold = last.split(experiment)  # The kept models are honest only on their own.
        store = DiskModelStore(draft)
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
