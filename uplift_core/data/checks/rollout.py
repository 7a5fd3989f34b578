"""A split that changed during the test, where no column says so but the order of the rows does.

Files are also sorted by the arm, the outcome or another column, which is harmless. A roll-out
differs from those in leaving neighbouring rows as unlike each other as a draw makes them.
"""

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.checks.balance import arm_gap, group_means
from uplift_core.data.checks.signs import CLEAR_GAP
from uplift_core.data.propensity import numeric_view
from uplift_core.data.summary import Check
from uplift_core.randomness import sample_rows

SAMPLE_ROWS, STRETCHES, FEWEST_IN_A_STRETCH = 100_000, 10, 100
# In standard errors: of the arms' gap in what their stretches predict, and of the A/B difference.
BEYOND_CHANCE, NOTICEABLE_SHIFT = 5, 1
# Neighbours that go together more than this were sorted.
SORTED = 0.5


def check_rollout(
    frame: pd.DataFrame, ids: Floats | None, arm: Ints, outcome: Floats
) -> list[Check]:
    """Nothing for a sound test. `ids` are the customers' numbers, if they are numbers."""
    rows = sample_rows(len(arm), SAMPLE_ROWS)
    if len(rows) < STRETCHES * FEWEST_IN_A_STRETCH:
        return []
    orders = {"the file's rows": rows}
    if ids is not None:
        orders["the customers' IDs"] = rows[np.argsort(ids[rows], kind="stable")]
    for along, order in orders.items():
        shares = _changing_shares(arm[order], outcome[order])
        if shares is not None and not _is_sorted_by_a_column(frame.iloc[order], arm[order]):
            message = (
                f"The share of customers in the control changes along {along}, between "
                f"{shares.min():.0%} and {shares.max():.0%}, and so does the outcome. The split "
                "seems to have changed during the test, which would pass for an effect of the "
                "offer. Add a column with each row's wave or day of the send, and the result will "
                "be adjusted for it."
            )
            return [Check("Changing split", "stop", message)]
    return []


def _changing_shares(arm: Ints, outcome: Floats) -> Floats | None:
    """The control's share of each stretch, if their differences bias the result."""
    stretch = np.arange(len(arm)) * STRETCHES // len(arm)
    shares = group_means(stretch, arm == 0)
    rest = outcome - group_means(arm, outcome)[arm]
    predicted = group_means(stretch, rest)[stretch]
    gap = arm_gap(predicted, arm)
    if gap < BEYOND_CHANCE or gap * predicted.std() < NOTICEABLE_SHIFT * outcome.std():
        return None
    is_sorted = _runs_together(arm, stretch) or _runs_together(outcome, stretch)
    return None if is_sorted else shares


def _runs_together(values: Floats | Ints, stretch: Ints) -> bool:
    """Whether, within the stretches, a row's value tells the next one's."""
    ranks = pd.Series(values).rank().to_numpy()
    own = ranks - group_means(stretch, ranks)[stretch]
    return bool(own[1:] @ own[:-1] >= SORTED * (own @ own))


def _is_sorted_by_a_column(frame: pd.DataFrame, arm: Ints) -> bool:
    """One that differs between the arms, which the checks of that column then answer for."""
    whole = np.zeros(len(frame), np.intp)
    for _, column in frame.items():
        values = np.nan_to_num(numeric_view(column).astype(np.float64))
        if arm_gap(values, arm) > CLEAR_GAP and _runs_together(values, whole):
            return True
    return False
