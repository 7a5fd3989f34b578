"""Whether a plan's models can be trained on a test, and in the memory that there is."""

import re

from uplift_core import memory
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.forest.criteria import CRITERIA, NEEDS_RATES
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.knn import MAX_ROWS as MAX_KNN_ROWS
from uplift_core.models.outcome_model import MAX_ROWS
from uplift_core.reading.names import key
from uplift_core.reading.notes import quoted
from uplift_core.study.plan import Plan

ZERO_OR_ONE = re.compile(r"\s*[01]([.,]0*)?\s*")


def require_trainable_models(plan: Plan, summary: Summary) -> None:
    for spec in plan.models:
        require_trainable_model(spec, plan, summary)


def require_trainable_model(spec: ModelSpec, plan: Plan, summary: Summary) -> None:
    if problem := _problem(spec, plan, summary):
        raise InputError(f"{spec.title}: {problem}")


def _problem(spec: ModelSpec, plan: Plan, summary: Summary) -> str | None:
    for setting in spec.entry.settings:
        if setting.name in spec.settings and not setting.allows(spec.settings[setting.name]):
            return f"{quoted(setting.label)} must be {setting.allowed}."
    if not summary.is_yes_no:
        if spec.entry.needs_yes_no:
            return "it needs a yes/no outcome. Train without it."
        if CRITERIA.get(str(spec.settings.get("criterion"))) in NEEDS_RATES:
            return "that split criterion needs a yes/no outcome. Choose euclidean or cts."
    keeps_every_row = plan.rebalancing not in ("undersample", "rare")
    if spec.kind == "knn" and keeps_every_row and summary.rows > MAX_KNN_ROWS:
        return f"it takes at most {MAX_KNN_ROWS:,} rows, not {summary.rows:,}. Train without it."
    return _column_problem(spec, summary)


def _column_problem(spec: ModelSpec, summary: Summary) -> str | None:
    if spec.column is None:
        return None
    name = quoted(spec.column)
    reading = next((each for each in summary.readings if each.column == spec.column), None)
    if reading is None:
        return f"there is no column {name} in this test. Choose another."
    if spec.kind == "score":
        is_score = reading.kind not in ("category", "text")
        return None if is_score else f"the score column {name} must hold numbers."
    if reading.kind == "category":
        arms = {key(arm.name) for arm in summary.arms}
        others = [level for level in reading.levels if key(level) not in arms]
    else:
        others = [each for each in reading.examples if not ZERO_OR_ONE.fullmatch(each)]
    if others and reading.kind != "yes_no":
        return (
            f"the rule column {name} holds {quoted(others[0])}, which is not an arm. It must hold "
            "arm names, or yes and no."
        )
    return None


# Bytes, from the peaks that benchmarks/scale.py reports.
FOREST_PER_CELL, BOOSTED_PER_CELL, PER_ROW = 6, 16, 70
# The outcome model and Auto work on at most MAX_ROWS rows.
CAPPED_PER_CELL, CAPPED_PER_ARM = 16, 80


def require_room(experiment: Experiment, plan: Plan) -> None:
    rows, features = experiment.features.shape
    arms = len(experiment.arm_names)
    boosted = any(spec.kind not in ("forest", "auto") for spec in plan.models)
    judged_share = 0.2 if plan.uses_holdout(rows) else 1.0
    predictions = 12 * arms * (len(plan.models) + 2) * judged_share
    per_row = PER_ROW + predictions + features * (BOOSTED_PER_CELL if boosted else FOREST_PER_CELL)
    per_capped_row = features * CAPPED_PER_CELL + arms * CAPPED_PER_ARM
    free = memory.free_bytes()
    fit = max(free / (per_row + per_capped_row), (free - MAX_ROWS * per_capped_row) / per_row)
    if rows > fit:
        raise memory.too_large(fit, free, rows)
