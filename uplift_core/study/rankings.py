"""Each model's held-out ranking for one offer, in the form that the metrics take."""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.metrics.ranking import Ranking, doubly_robust_baseline
from uplift_core.models.sample import balancing_weights
from uplift_core.study.study import Study


def rows_for(study: Study, offer: int) -> Ints:
    """The judged rows that got this offer or the control."""
    return np.flatnonzero((study.eval_rows.arm == 0) | (study.eval_rows.arm == offer))


def rankings_for(study: Study, offer: int) -> dict[str, Ranking]:
    eval_rows, rows = study.eval_rows, rows_for(study, offer)
    treated, outcome, fold = eval_rows.arm[rows] == offer, eval_rows.outcome[rows], study.fold[rows]
    means = study.out_of_fold.nuisances.outcome
    baseline = doubly_robust_baseline(means[:, 0][rows], means[:, offer][rows], treated.mean())
    plain = balancing_weights(eval_rows.arm, eval_rows.propensity) is None
    weight = None if plain else 1 / eval_rows.propensity[rows]
    rankings = {}
    for spec in study.plan.models:
        if spec.entry.has_curve:
            by_arm = study.out_of_fold.predictions[spec.name]
            score = (by_arm[:, offer] - by_arm[:, 0])[rows]
            rankings[spec.name] = Ranking(outcome, treated, score, weight, fold, baseline)
    return rankings
