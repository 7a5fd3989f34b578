"""Experiments and studies for tests, with no file or project behind them."""

import numpy as np
import pandas as pd

from uplift_core.economics import Economics
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.outcome import Outcome
from uplift_core.study.cross_fitting import CrossFitter
from uplift_core.study.folds import assign_folds
from uplift_core.study.plan import Plan
from uplift_core.study.study import Customers, Study


def experiment_of(features, arm, outcome, names=("none", "A", "B"), extras=None, **settings):
    arm = np.asarray(arm, np.int8)
    return Experiment(
        features=pd.DataFrame(features),
        arm=arm,
        y=np.asarray(outcome, float),
        propensity=settings.pop("propensity", share_of_own_arm(arm)),
        arm_names=tuple(names[: arm.max() + 1]),
        outcome=Outcome.of("y", np.asarray(outcome), settings.pop("lower_is_better", False)),
        ids=pd.Series(np.arange(1, len(arm) + 1), name="row"),
        extras=pd.DataFrame(extras, index=range(len(arm))),
        **settings,
    )


def plan_of(*kinds, **settings):
    return Plan(tuple(ModelSpec(kind, kind) for kind in kinds), **settings)


def trainer_of(experiment, *kinds, economics=None, **settings):
    plan = plan_of(*kinds, **settings)
    return CrossFitter(experiment, assign_folds(experiment, plan), plan, economics or Economics())


def untrained_study(experiment, predicted=None, nuisances=None, fold=None, readings=()):
    """Predictions are given, not learned. By default they are the overall mean."""
    rows, arms = len(experiment), len(experiment.arm_names)
    flat = np.full((rows, arms), experiment.y.mean())
    nuisances = nuisances or NuisancePredictions(
        flat, None if experiment.outcome.is_yes_no else np.zeros_like(flat), {}
    )
    predictions = {"t": nuisances.outcome if predicted is None else np.asarray(predicted, float)}
    out_of_fold = Customers(experiment.ids, experiment.columns, nuisances, predictions)
    fold = (np.arange(rows) % 5).astype(np.int8) if fold is None else fold
    return Study(plan_of("t"), experiment, fold, out_of_fold, rows, Economics(), readings=readings)
