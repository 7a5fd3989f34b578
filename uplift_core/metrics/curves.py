"""Qini, gain and lift curves, and the areas under them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uplift_core.metrics.ranking import Ranking
from uplift_core.metrics.sums import CURVE_NAMES, Curves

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
