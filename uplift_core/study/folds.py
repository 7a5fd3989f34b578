"""Which rows judge which fitted model."""

import numpy as np
import pyarrow.compute as pc

from uplift_core.arrays import Ints
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.ids import are_blank, id_text
from uplift_core.models.sample import in_order_of_appearance
from uplift_core.splits import NEVER_JUDGED, Splitter
from uplift_core.study.plan import FOLDS, Plan

PROBE_ROWS = 5_000


def probe_rows(rows: int, most: int = PROBE_ROWS) -> slice:
    """Judged rows that a second fold's models score too, to show how much the folds disagree."""
    return slice(None, None, 1 + rows // most)


def assign_folds(experiment: Experiment, plan: Plan) -> Ints:
    """A fold for each row, the same throughout a group; under a hold-out, 0 or NEVER_JUDGED."""
    arm, _ = in_order_of_appearance(experiment.arm, experiment.arm_names)
    # Runs that were stored without their folds drew them from this very stream. Dealing within
    # strata makes it safe, even where the arms were drawn from it too.
    random = np.random.default_rng(plan.seed)
    fold = Splitter(len(arm), experiment.groups).folds(arm, experiment.y, FOLDS, random)
    for number, name in enumerate(experiment.arm_names):
        if np.count_nonzero(np.bincount(fold[experiment.arm == number])) < FOLDS:
            raise InputError(f"The arm {name!r} has too few customers to train on and judge by.")
    if plan.uses_holdout(len(experiment)):
        fold[fold > 0] = NEVER_JUDGED
    return fold


def split_by_ids(whole: Experiment, eval_rows: Experiment) -> Ints:
    """A hold-out split that was not stored. It is exact unless some rows have no ID."""
    # Rows spelt alike have always shared a fold, whichever other spellings joined them there.
    ids = id_text(whole.ids)
    rest = ~np.asarray(pc.is_in(ids, id_text(eval_rows.ids)))
    # Rows without an ID are never listed, so only their number matters.
    blanks = np.flatnonzero(are_blank(ids) & ~rest)
    rest[blanks[: len(whole) - len(eval_rows) - rest.sum()]] = True
    return np.where(rest, NEVER_JUDGED, 0).astype(np.int8)
