"""How a project's last run stands against its present data, plan and costs."""

from dataclasses import dataclass

from uplift_core.errors import InputError
from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.choices import read_economics, read_plan
from uplift_core.store.project import Project
from uplift_core.store.runs import Run, current_run
from uplift_core.study.cross_fitting import kept_from


@dataclass(frozen=True)
class RunStatus:
    """`outdated_by` says in a sentence why the run is not what training would give now."""

    to_train: tuple[ModelSpec, ...]
    kept: tuple[ModelSpec, ...] = ()
    run: Run | None = None
    outdated_by: str = ""

    @property
    def is_current(self) -> bool:
        return self.run is not None and not self.outdated_by


def read_standing(project: Project) -> RunStatus:
    plan, economics = read_plan(project), read_economics(project)
    try:
        run = current_run(project)
        if run is None:
            return RunStatus(plan.models)
        if run.is_outdated(project):
            return RunStatus(plan.models, (), run, "The data has changed since the last training.")
        study = run.study
    except InputError:
        return RunStatus(plan.models, outdated_by="The last results are damaged.")
    if study.totals and study.totals.costs != economics.per_customer:
        reason = "The costs have changed, so the results now rest on a sample of the test."
        return RunStatus(plan.models, (), run, reason)
    kept = tuple(s for s in kept_from(study, plan) if not study.is_outdated(s.name, economics))
    to_train = tuple(spec for spec in plan.models if spec not in kept)
    if not plan.trains_like(study.plan):
        reason = "The seed, the split or the rebalancing has changed since the last training."
    elif plan.lead != study.plan.lead or any(
        spec not in plan.models or spec not in study.plan.models
        for spec in (*plan.models, *study.plan.models)
    ):
        reason = "The models or their settings have changed since the last training."
    elif to_train:
        reason = "The costs have changed since the models that learn from them were trained."
    else:
        reason = ""
    return RunStatus(to_train, kept, run, reason)
