"""Qini, gain and lift curves, the areas under them, and scikit-uplift's scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uplift_core.metrics.ranking import Ranking
from uplift_core.metrics.sums import CURVE_NAMES, Curves
from uplift_core.outcome import is_yes_no

NO_CLEAR_EFFECT = (
    "Normalising divides by the offer's overall effect, which this test cannot tell from zero."
)


def uplift_curve(
    y: ArrayLike, treated: ArrayLike, score: ArrayLike, propensity: ArrayLike | None = None
) -> pd.DataFrame:
    """Columns share, qini, gain and lift: the origin, then a row for each distinct score.

    `propensity` is each row's chance of the arm that it got, or of the offer. Give it if it varies.
    """
    return curve_frame(Ranking.checked(y, treated, score, propensity).curves)


def auuc_table(
    y: ArrayLike, treated: ArrayLike, score: ArrayLike, propensity: ArrayLike | None = None
) -> pd.DataFrame:
    """Rows qini, gain and lift; columns auuc, normalised, random, aecu and note.

    Where `normalised` is withheld it is NaN, and `note` says why.
    """
    return area_table(Ranking.checked(y, treated, score, propensity))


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
