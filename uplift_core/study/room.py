"""The memory that training takes, beyond the experiment itself."""

from uplift_core import memory
from uplift_core.experiment import Experiment
from uplift_core.models.outcome_model import MAX_ROWS
from uplift_core.study.plan import Plan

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
