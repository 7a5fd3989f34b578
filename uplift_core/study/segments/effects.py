"""Each offer's measured uplift within a group, such as those whom it may put off.

Such a group is often too small for the rules, which are grown on part of the test. The model
picks each customer without having seen them, so here every row can be measured.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.send_day import SendDay
from uplift_core.economics import over_nothing
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.policy_value import aipw_scores
from uplift_core.models.catalogue import ModelSpec
from uplift_core.study.segments.bands import REST, Bands
from uplift_core.study.segments.conditions import Condition, Rule, narrowed
from uplift_core.study.study import Study

PROFILE_BANDS = 8
# With fewer rows than this in the offer's arm or the control, an interval would mislead.
MIN_ARM_ROWS = 10


@dataclass(frozen=True)
class Band:
    condition: Condition
    share: float
    uplift: dict[str, Estimate | None]


def model_to_ask(study: Study) -> ModelSpec | None:
    """The lead if it predicts outcomes from the features, or else the first model that does."""
    for spec in (study.plan.lead, *study.plan.models):
        if spec.entry.calibrated and spec.entry.learner.yields == "outcomes" and not spec.column:
            return spec
    return None


def uplift_scores(study: Study, rows: Ints) -> Floats:
    """(rows, offers) AIPW scores, whose mean over any rows is their CATE."""
    eval_rows, expected = study.eval_rows, study.out_of_fold.nuisances.outcome[rows]
    scores = aipw_scores(
        expected, eval_rows.arm[rows], eval_rows.y[rows], eval_rows.propensity[rows]
    )
    return over_nothing(scores)[:, 1:]


def uplift_among(study: Study, rows: Ints) -> dict[str, Estimate | None]:
    """By offer; None where the rows are too few."""
    arm, scores = study.eval_rows.arm[rows], uplift_scores(study, rows)
    sizes = np.bincount(arm, minlength=len(study.arm_names))
    least_variance = _expected_variance(study, rows)
    inference = study.inference.unlearned.take(rows)
    uplift: dict[str, Estimate | None] = dict.fromkeys(study.eval_rows.offers)
    for number, offer in enumerate(study.eval_rows.offers, start=1):
        if min(sizes[0], sizes[number]) >= MIN_ARM_ROWS:
            seen = inference.mean(scores[:, number - 1])
            least = inference.around(seen.value, least_variance[[0, number]].sum() ** 0.5)
            uplift[offer] = Estimate(
                seen.value, min(seen.low, least.low), max(seen.high, least.high)
            )
    return uplift


def uplift_along(study: Study, feature: str, sent: SendDay | None = None) -> list[Band]:
    """On every row, since no outcome chose the bands. Blanks and rare levels come last."""
    column = study.eval_rows.features[feature]
    bands = Bands.of(column, study.readings, PROFILE_BANDS, sent or study.send_day)
    band, profile = bands.band_of(column), []
    for number, condition in enumerate(bands.conditions()):
        if len(rows := np.flatnonzero(band == number)):
            profile.append(Band(condition, len(rows) / len(band), uplift_among(study, rows)))
    return profile if band.all() else [*profile[1:], profile[0]]


def _expected_variance(study: Study, rows: Ints) -> Floats:
    """Of each arm's mean. A group in which nobody happened to buy shows no spread of its own."""
    eval_rows, arms = study.eval_rows, len(study.arm_names)
    if not eval_rows.outcome.is_yes_no or not len(rows):
        return np.zeros(arms)
    arm = eval_rows.arm[rows]
    chance = study.out_of_fold.nuisances.outcome[rows, arm].clip(0, 1)
    variance = chance * (1 - chance) / eval_rows.propensity[rows] ** 2
    return np.bincount(arm, variance, arms) / len(rows) ** 2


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
    uplift = study.inference.take(rows).mean(scores)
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
