"""Which rows judge which fitted model."""

import numpy as np
import pyarrow.compute as pc

from uplift_core.arrays import Ints
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.ids import are_blank, id_text
from uplift_core.models.sample import deal_folds, in_order_of_appearance
from uplift_core.study.plan import FOLDS, Plan

NEVER_JUDGED = -1
PROBE_ROWS = 5_000


def probe_rows(rows: int, most: int = PROBE_ROWS) -> slice:
    """Judged rows that a second fold's models score too, to show how much the folds disagree."""
    return slice(None, None, 1 + rows // most)


def assign_folds(experiment: Experiment, plan: Plan, ids_repeat: bool = True) -> Ints:
    """A fold for each row; under a hold-out split, 0 or NEVER_JUDGED.

    All rows of one ID share a fold. `ids_repeat=False` skips looking for any.
    """
    arm, _ = in_order_of_appearance(experiment.arm, experiment.arm_names)
    if (customer := (experiment.grouped_by_id() if ids_repeat else experiment).groups) is not None:
        _, first, customer = np.unique(customer, return_index=True, return_inverse=True)
        fold = deal_folds(arm[first], experiment.y[first], FOLDS, plan.seed)[customer]
    else:
        fold = deal_folds(arm, experiment.y, FOLDS, plan.seed)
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
