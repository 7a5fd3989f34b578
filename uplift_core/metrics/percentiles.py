"""What was observed among the rows that a model put first, next and last."""

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.means import BinMeans
from uplift_core.metrics.ranking import Ranking


def uplift_by_percentile(ranking: Ranking, bins: int = 10) -> pd.DataFrame:
    """Predicted and observed uplift in each bin, best bin first; not cumulative.

    Columns: share_from, share_to, treated_rows, control_rows, predicted (the mean score),
    lacks_arm, and treated_rate, control_rate and uplift, each with its _low and _high.
    Tied rows stay in one bin, so there may be fewer bins, of unequal size.
    """
    if bins < 1:
        raise InputError("Ask for at least one bin.")
    share = ranking.curves.share
    bin_of_step = ((share[:-1] + share[1:]) / 2 * bins).astype(np.intp)
    opens_bin = np.diff(bin_of_step, prepend=-1) > 0
    row_bin = ranking.steps.to_rows(opens_bin.cumsum() - 1)
    edges = np.append(share[:-1][opens_bin], 1.0)

    weight = np.ones(len(ranking)) if ranking.scaled_weight is None else ranking.scaled_weight
    means = BinMeans.of(ranking.outcome, ranking.treated, weight, row_bin)
    columns = {
        "share_from": edges[:-1],
        "share_to": edges[1:],
        "treated_rows": means.rows(1),
        "control_rows": means.rows(0),
        "predicted": np.bincount(row_bin, weight * ranking.score) / np.bincount(row_bin, weight),
    }
    observed = {
        "treated_rate": means.mean(1),
        "control_rate": means.mean(0),
        "uplift": means.uplift(ranking.inference),
    }
    for name, found in observed.items():
        columns |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
    return pd.DataFrame(columns).assign(lacks_arm=(means.rows(0) == 0) | (means.rows(1) == 0))


def uplift_at_top(ranking: Ranking, share: float) -> Estimate | None:
    """The observed uplift among the top `share` of rows, or None if they lack an arm."""
    weight = _part_in_top(ranking, share)
    if ranking.scaled_weight is not None:
        weight = weight * ranking.scaled_weight
    uplift = BinMeans.of(ranking.outcome, ranking.treated, weight).uplift(ranking.inference).at(0)
    return None if np.isnan(uplift.value) else uplift


def top_overlap(first: Ranking, second: Ranking, share: float) -> float:
    """How much of one top list is in the other. Unrelated rankings give about `share`.

    Ties at the cut are taken to fall the same way in both lists.
    """
    in_first, in_second = _part_in_top(first, share), _part_in_top(second, share)
    return float(np.minimum(in_first, in_second).sum() / in_first.sum())


def score_histogram(score: Floats, bins: int = 40) -> pd.DataFrame:
    """Columns score_from, score_to and rows."""
    low, high = float(score.min()), float(score.max())
    if np.isclose(low, high, rtol=1e-9, atol=0):
        return pd.DataFrame({"score_from": [low], "score_to": [high], "rows": [len(score)]})
    rows, edges = np.histogram(score.astype(np.float64), bins, (low, high))
    return pd.DataFrame({"score_from": edges[:-1], "score_to": edges[1:], "rows": rows})


def _part_in_top(ranking: Ranking, share: float) -> Floats:
    """1 for rows above the cut and 0 below. Rows tied at the cut share the places left."""
    if not 0 < share <= 1:
        raise InputError("The top share must be above 0 and at most 1, such as 0.3 for 30%.")
    edges = ranking.curves.share
    # Rounding keeps a cut that falls on a step's edge from taking a sliver of the next step.
    part = np.clip((share - edges[:-1]) / np.diff(edges), 0, 1).round(9)
    return ranking.steps.to_rows(part)
