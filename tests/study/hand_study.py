"""Studies made by hand, whose predictions are given and not trained."""

import numpy as np
import pandas as pd

from uplift_core.economics import Economics
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.outcome import Outcome
from uplift_core.study.plan import Plan
from uplift_core.study.study import Customers, Study


def study_of_groups(groups, rows_each=100, **options):
    """Each group is (control's rate, offer's rate). Just that many buy, and the model knows it."""
    rates = np.array(groups)
    group = np.repeat(np.arange(len(rates)), 2 * rows_each)
    arm = np.tile(np.repeat(np.array([0, 1], np.int8), rows_each), len(rates))
    place = np.tile(np.arange(rows_each), 2 * len(rates))
    outcome = (place < np.round(rates[group, arm] * rows_each)).astype(float)
    features = pd.DataFrame({"group": group.astype(np.float32)})
    ids = pd.Series(np.arange(1, len(arm) + 1), name="row")
    names, extras = ("None", "Coupon"), features[[]]
    test = Experiment(
        features,
        arm,
        outcome,
        share_of_own_arm(arm),
        names,
        Outcome("bought", True, options.pop("lower_is_better", False)),
        ids,
        extras,
        **options,
    )
    out_of_fold = Customers(
        ids, features, NuisancePredictions(rates[group], None, {}), {"t": rates[group]}
    )
    plan = Plan((ModelSpec("t", "t"),))
    return Study(plan, test, np.zeros(len(arm), np.int8), out_of_fold, len(arm), Economics())
