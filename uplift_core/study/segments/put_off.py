"""The customers whom the model expects an offer to put off, measured and described.

Such a group is often too small for the rules, which are grown on part of the test. The model
picks each customer without having seen them, so here every row can be measured.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags
from uplift_core.metrics.estimate import Estimate
from uplift_core.study.segments.bands import REST, Bands
from uplift_core.study.segments.conditions import Condition, Rule, narrowed
from uplift_core.study.segments.measuring import model_to_ask, uplift_scores
from uplift_core.study.study import Study

FEWEST_ROWS = 200
DESCRIBING_ROWS, DESCRIBING_BANDS, MOST_CONDITIONS = 10_000, 10, 3
# Another condition must sharpen the description by this much to be worth reading.
WORTH_A_CONDITION = 0.03


@dataclass(frozen=True)
class PutOff:
    """`typical` describes the group, and `matching` is the share of the group that it fits."""

    offer: str
    share: float
    uplift: Estimate
    typical: Rule
    matching: float


def put_off_by(study: Study, offer: int) -> PutOff | None:
    """None unless the test bears the model out."""
    spec = model_to_ask(study)
    if spec is None:
        return None
    outcomes = study.out_of_fold.predictions[spec.name]
    predicted = outcomes[:, offer] - outcomes[:, 0]
    if not (predicted < 0).any():
        return None
    # Those predicted barely below zero would only dilute the group.
    flagged = predicted < predicted[predicted < 0].mean() / 2
    rows = np.flatnonzero(flagged)
    if len(rows) < FEWEST_ROWS:
        return None
    scores = uplift_scores(study, rows)[:, offer - 1]
    uplift = Estimate.of_mean(scores, study.inflation)
    if uplift.high >= 0:
        return None
    return PutOff(study.arm_names[offer], float(flagged.mean()), uplift, *_describe(study, flagged))


def _describe(study: Study, flagged: Flags) -> tuple[Rule, float]:
    """Adds, one at a time, the condition that makes the rule overlap the group most."""
    sample = slice(None, None, max(1, len(flagged) // DESCRIBING_ROWS))
    features, flagged = study.eval_rows.features.iloc[sample], flagged[sample]
    conditions = [each for _, column in features.items() for each in _conditions(study, column)]
    met = np.array([each.holds(features[each.feature.name]) for each in conditions])
    rule: Rule = ()
    inside, best = np.ones(len(flagged), bool), 0.0
    for _ in range(MOST_CONDITIONS):
        shared = met[:, inside & flagged].sum(axis=1)
        overlap = 2 * shared / (met[:, inside].sum(axis=1) + flagged.sum())
        place = int(overlap.argmax())
        if overlap[place] < best + WORTH_A_CONDITION:
            break
        rule, inside, best = narrowed(rule, conditions[place]), inside & met[place], overlap[place]
    return rule, float(inside[flagged].mean())


def _conditions(study: Study, column: pd.Series) -> list[Condition]:
    bands = Bands.of(column, study.readings, DESCRIBING_BANDS, study.send_day)
    if bands.is_category:
        firsts = [[band] for band in range(1, len(bands))]
    else:
        firsts = [[REST, band] for band in range(len(bands) - 1)]
    return [side for first in firsts for side in bands.sides(first)]
