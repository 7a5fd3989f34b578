"""Curves thinned for drawing, with their bands and the lines to hold them against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.curves import (
    curve_frame,
    curves_with_zero_for_empty_arms,
    hindsight_ranking,
    normalising_scale,
)
from uplift_core.metrics.means import BinMeans
from uplift_core.metrics.ranking import Ranking
from uplift_core.metrics.steps import Steps
from uplift_core.metrics.sums import CURVE_NAMES, BinSums
from uplift_core.outcome import is_yes_no

POINTS = 200


@dataclass(frozen=True, eq=False)
class ChartLine:
    """`raw` has the columns share, value, low, high and random.

    The band holds at each point alone, and is NaN until both arms have appeared.
    """

    raw: pd.DataFrame
    scale: float | None

    @property
    def normalised(self) -> pd.DataFrame | None:
        """None when withheld, for the reason in `curves.NO_CLEAR_EFFECT`."""
        if self.scale is None:
            return None
        return (self.raw / self.scale).assign(share=self.raw["share"])


def chart_lines(ranking: Ranking, points: int = POINTS) -> dict[str, ChartLine]:
    """The qini, gain and lift curves, by name."""
    curves = ranking.curves
    kept = _spaced_points(curves.share, points)
    stretch_of_step = np.repeat(np.arange(len(kept) - 1), np.diff(kept))
    means = BinMeans.of(
        ranking.residual,
        ranking.treated,
        ranking.scaled_weight,
        ranking.steps.to_rows(stretch_of_step),
    ).cumulative()
    lift = means.uplift(ranking.inference)
    control, treated = means.weight(0), means.weight(1)
    customers = {"qini": treated, "gain": control + treated, "lift": np.ones_like(treated)}
    share = curves.share[kept]
    lines = {}
    for name in CURVE_NAMES:
        at_origin = np.nan if name == "lift" else 0.0
        raw = {
            "share": share,
            "value": curves.height(name)[kept],
            "low": np.append(at_origin, lift.low * customers[name]),
            "high": np.append(at_origin, lift.high * customers[name]),
            "random": curves.end(name) * (1.0 if name == "lift" else share),
        }
        lines[name] = ChartLine(pd.DataFrame(raw), normalising_scale(ranking, name))
    return lines


def perfect_curve(ranking: Ranking) -> pd.DataFrame | None:
    """Share, qini, gain and lift when ranking on the outcomes themselves; None unless yes/no.

    This is scikit-uplift's perfect Qini curve. No model can reach it.
    """
    if not is_yes_no(ranking.outcome):
        return None
    return curve_frame(curves_with_zero_for_empty_arms(hindsight_ranking(ranking)))


def true_curve(ranking: Ranking, true_uplift: Floats, points: int = POINTS) -> pd.DataFrame:
    """Share, qini, gain and lift, free of noise, when ranking on simulated data's true uplift."""
    sums = BinSums.of_steps(
        Steps.of(true_uplift), true_uplift, ranking.treated, ranking.scaled_weight
    )
    # The truth is known for every row, so each counts toward both arms in their proportions.
    treated_share = ranking.treated.mean()
    expected = BinSums(
        np.outer(sums.weight.sum(axis=1), [1 - treated_share, treated_share]),
        np.outer(sums.outcome.sum(axis=1), [0, treated_share]),
    )
    curves = expected.curves()
    return curve_frame(curves).iloc[_spaced_points(curves.share, points)].reset_index(drop=True)


def _spaced_points(share: Floats, points: int) -> Ints:
    """About `points` evenly spaced points, with both ends of every long tied step."""
    if len(share) <= points + 1:
        return np.arange(len(share))
    after = np.searchsorted(share, np.arange(1, points) / points)
    before_long_steps = after[share[after] - share[after - 1] > 1 / points] - 1
    return np.unique(np.concatenate([[0, len(share) - 1], after, before_long_steps]))
