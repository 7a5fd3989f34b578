"""Trains a project, reusing whatever its last run already holds."""

from typing import Any

from uplift_core.data.prepare import Prepared
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.ids import are_blank
from uplift_core.parallel import Progress
from uplift_core.store.choices import ECONOMICS, PLAN, read_economics, read_plan
from uplift_core.store.dataset import DATA, read_dataset, read_experiment, write_dataset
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
from uplift_core.study.plan import Plan
from uplift_core.study.trainability import require_room, require_trainable_models


def train_task(project: Project, arguments: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The dashboard's job: the stored plan, on the stored data, at the stored costs."""
    with project.pin(DATA) as data:
        if data is None:
            raise InputError("This project has no data yet. Add a file first.")
        if read_dataset(data).whole:
            raise InputError(
                "This project holds only a sample of its test, which a cluster reads. To train on "
                "it, start Liftboard with --scheduler, and with its folder inside --data-dir."
            )
        plan, economics = read_plan(project), read_economics(project)
        return {"run": _train(project, data, read_experiment(data), plan, economics, progress)}


def train_on(
    project: Project,
    prepared: Prepared,
    file_name: str,
    plan: Plan,
    economics: Economics,
    progress: Progress,
) -> None:
    """New data, plan and costs together. Unless training ends well, the project is as it was."""
    with batch_of(project) as batch, batch.new_generation(DATA) as data:
        write_dataset(data, prepared.experiment, prepared.summary, file_name)
        _train(batch, data, prepared.experiment, plan, economics, progress)
        batch.write(ECONOMICS, economics)
        batch.write(PLAN, plan)


def _train(
    project: Project,
    data: Folder,
    experiment: Experiment,
    plan: Plan,
    economics: Economics,
    progress: Progress,
) -> str:
    dataset = read_dataset(data)
    dataset.summary.require_trainable()
    require_trainable_models(plan, dataset.summary)
    require_room(experiment, plan)
    last = _reusable_run(project, dataset.fingerprint)
    previous = last.study if last else None
    with project.new_generation(RUN) as draft:
        draft.link_from(data, "dataset.json", "experiment")
        fold = assign_folds(experiment, plan, ids_repeat=dataset.summary.roles.repeats == "keep")
        if last and (kept := [spec.name for spec in kept_from(previous, plan)]):
            draft.link_from(last.folder, *map(model_folder, [NUISANCE, *kept]))
            fold = last.split(experiment)  # The kept models are honest only on their own.
        model_store = DiskModelStore(draft)
        study = CrossFitter(
            experiment, fold, plan, economics, model_store, previous, progress
        ).train()
        progress(1.0, "Saving")
        write_study(draft, study, fold)
    return draft.id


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
