"""Qini, gain and lift curves, the areas under them, and scikit-uplift's scores."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uplift_core.metrics import inputs
from uplift_core.metrics.ranking import Ranking
from uplift_core.metrics.sums import CURVE_NAMES, Curves
from uplift_core.outcome import is_yes_no

NO_CLEAR_EFFECT = (
    "Normalising divides by the offer's overall effect, which this test cannot tell from zero."
)
Scores: TypeAlias = ArrayLike | pd.DataFrame | Mapping[Any, ArrayLike | pd.DataFrame]


def uplift_curve(
    y: ArrayLike,
    treated: ArrayLike,
    score: Scores,
    propensity: ArrayLike | None = None,
    *,
    control: Hashable | None = None,
) -> pd.DataFrame:
    """The Qini, gain and lift curves of one or several rankings.

    Parameters
    ----------
    y : array of shape (rows,)
        The outcome, where higher is better.
    treated : array of shape (rows,)
        1 or True for the offer and 0 or False for the control; with `control`, each row's arm.
    score : array of shape (rows,), DataFrame of shape (rows, offers or models), or dict
        Higher means more uplift, by a model that never saw the row. A DataFrame has a column for
        each offer, as `predict` gives, or else for each model. A dict has each model's scores.
    propensity : array of shape (rows,), optional
        Each row's chance of the arm that it got, or of any offer. Give it if it varies.
    control : label, optional
        The arm with which each other arm is compared.

    Returns
    -------
    DataFrame
        Columns share, qini, gain and lift: the origin, then a row for each distinct score. Curves
        follow one another, named by a column `model` if models are named, and `offer` if arms are.

    References
    ----------
    "Curves" in docs/methods.md.
    """
    curves = [
        pd.DataFrame({**names, **curve_frame(ranking.curves)}, copy=False)
        for names, ranking in named_rankings(y, treated, score, propensity, control)
    ]
    return pd.concat(curves, ignore_index=True)


def auuc_table(
    y: ArrayLike,
    treated: ArrayLike,
    score: Scores,
    propensity: ArrayLike | None = None,
    *,
    control: Hashable | None = None,
) -> pd.DataFrame:
    """The areas under the curves of `uplift_curve`.

    Parameters
    ----------
    y, treated, score, propensity, control
        As for `uplift_curve`: each has a value, or a row of scores, for each customer.

    Returns
    -------
    DataFrame
        Rows qini, gain and lift; columns auuc, normalised, random, aecu and note. Where
        `normalised` is withheld it is NaN, and `note` says why. The index starts with a level
        `model` if models are named, and `offer` if arms are.

    References
    ----------
    "Curves" in docs/methods.md.
    """
    tables = [
        area_table(ranking).reset_index().assign(**names).set_index([*names, "curve"])
        for names, ranking in named_rankings(y, treated, score, propensity, control)
    ]
    return pd.concat(tables)


def named_rankings(
    y: ArrayLike,
    treated: ArrayLike,
    score: Scores,
    propensity: ArrayLike | None,
    control: Hashable | None,
) -> Iterator[tuple[dict[str, Any], Ranking]]:
    """Each model's ranking of each offer's rows and the control's, beside what tells it apart."""
    arm, labels = inputs.arms_from(treated, control)
    outcome = inputs.numbers(y, "y")
    weight = None if propensity is None else inputs.inverse_propensity(propensity, arm)
    for model, scores in inputs.scores_by_model(score, labels).items():
        inputs.require_same_index(y=y, treated=treated, score=scores, propensity=propensity)
        for number, offer in enumerate(labels[1:], start=1):
            column = inputs.numbers(inputs.scores_of_offer(scores, offer), "score")
            inputs.require_same_length(outcome=outcome, treated=arm, score=column)
            rows = slice(None) if len(labels) == 2 else (arm == 0) | (arm == number)
            names = {"model": model, "offer": None if control is None else offer}
            pair_weight = None if weight is None else weight[rows]
            yield (
                {level: name for level, name in names.items() if name is not None},
                Ranking(outcome[rows], arm[rows] == number, column[rows], pair_weight),
            )


def curve_frame(curves: Curves) -> pd.DataFrame:
    heights = {name: curves.height(name) for name in CURVE_NAMES}
    return pd.DataFrame({"share": curves.share, **heights}, copy=False)


def area_table(ranking: Ranking) -> pd.DataFrame:
    """`auuc_table` for a ranking."""
    rows = {}
    for name in CURVE_NAMES:
        area = ranking.curves.area(name)
        random = ranking.curves.random_area(name)
        scale = normalising_scale(ranking, name)
        rows[name] = {
            "auuc": area,
            "normalised": np.nan if scale is None else area / scale,
            "random": random,
            "aecu": area - random,
            "note": NO_CLEAR_EFFECT if scale is None else "",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("curve")


def normalising_scale(ranking: Ranking, name: str) -> float | None:
    """What the named curve is divided by, or None if that would be dividing by noise."""
    if name == "lift":
        return 1.0
    effect = ranking.overall_effect
    return None if effect.low <= 0 <= effect.high else abs(ranking.curves.end(name))


@dataclass(frozen=True)
class SkliftScores:
    qini_auc_score: float
    uplift_auc_score: float


def sklift_scores(ranking: Ranking) -> SkliftScores | None:
    """On the observed outcomes. None unless they are yes/no and both answers occur."""
    outcome, treated = ranking.outcome, ranking.treated
    if not is_yes_no(outcome) or outcome.min() == outcome.max():
        return None
    control_buyers = np.count_nonzero((outcome == 1) & ~treated)
    treated_others = np.count_nonzero((outcome == 0) & treated)
    second_key = outcome if control_buyers > treated_others else treated
    best_for_gain = replace(ranking, score=2.0 * (outcome == treated) + second_key, fold=None)
    model = curves_with_zero_for_empty_arms(ranking)
    return SkliftScores(
        _score("qini", model, hindsight_ranking(ranking)), _score("gain", model, best_for_gain)
    )


def hindsight_ranking(ranking: Ranking) -> Ranking:
    """Treated buyers first and control buyers last."""
    score = np.where(ranking.treated, ranking.outcome, -ranking.outcome)
    return replace(ranking, score=score, fold=None)


def _score(name: str, model: Curves, perfect: Ranking) -> float:
    best_area = curves_with_zero_for_empty_arms(perfect).area_over_random(name)
    return model.area_over_random(name) / best_area if best_area else float("nan")


def curves_with_zero_for_empty_arms(ranking: Ranking) -> Curves:
    """scikit-uplift's curves: ours draw a straight line until both arms have appeared."""
    sums = ranking.sums_of(ranking.outcome)
    weight, outcome = sums.weight.cumsum(axis=0), sums.outcome.cumsum(axis=0)
    means = np.divide(outcome, weight, out=np.zeros_like(outcome), where=weight > 0)
    lift = np.pad(means[:, 1] - means[:, 0], (1, 0), mode="edge")
    rows = np.append(0, weight.sum(axis=1))
    return Curves(rows / rows[-1], lift * np.append(0, weight[:, 1]), lift * rows, lift)
