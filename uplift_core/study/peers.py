"""The held-out customers whose results speak for those whom a campaign gives each offer."""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.experiment import Experiment
from uplift_core.metrics.policy_value import best_arm
from uplift_core.study.policies import Advice

FEWEST_ROWS = 100
FEWEST_EVENTS = 10
# Those whom only a limit keeps from an offer are much like those who get it, so more may join:
# this many times the fewest, from this best share of them.
TIMES_AS_MANY_SUITED, BEST_OF_SUITED = 5, 0.2


def reference_rows_by_offer(eval_rows: Experiment, advice: Advice, arm: Ints) -> dict[int, Ints]:
    """The rows that `arm` gives each offer. Where they are too few, the next in line join them.

    A handful of rows may hold no purchase at all, and would then look both cheap and certain.
    """
    fewest = _fewest_rows(eval_rows)
    reference_rows: dict[int, Ints] = {}
    for offer in range(1, len(eval_rows.arm_names)):
        reference_rows[offer] = np.flatnonzero(arm == offer)
        if len(reference_rows[offer]) < TIMES_AS_MANY_SUITED * fewest:
            gain, cost = advice.priority[:, offer], advice.spend[:, offer]
            worth = np.divide(gain, cost, out=np.array(gain, float), where=cost > 0)
            has_it, suits = arm == offer, best_arm(advice.priority) == offer
            alike = min(TIMES_AS_MANY_SUITED * fewest, round(BEST_OF_SUITED * suits.sum()))
            for in_line, wanted in ((suits, max(alike, fewest)), (~suits, fewest)):
                missing = max(wanted - len(reference_rows[offer]), 0)
                joining = _best(np.flatnonzero(in_line & ~has_it), worth, missing)
                reference_rows[offer] = np.union1d(reference_rows[offer], joining)
    return reference_rows


def _best(rows: Ints, worth: Floats, count: int) -> Ints:
    if count >= len(rows):
        return rows
    lowness = -worth[rows]
    bar = np.partition(lowness, count)[count]
    # Not in the file's order, which may be that of the arm or the outcome.
    tied = np.random.default_rng(0).permutation(rows[lowness == bar])
    return np.concatenate([rows[lowness < bar], tied])[:count]


def _fewest_rows(eval_rows: Experiment) -> int:
    """Enough to expect a few of the rarer outcome in the smallest arm."""
    share = np.count_nonzero(eval_rows.outcome) / len(eval_rows)
    rarer = min(share, 1 - share) if eval_rows.is_yes_no else share
    events = max(rarer * np.bincount(eval_rows.arm).min(), 1)
    return max(FEWEST_ROWS, round(FEWEST_EVENTS * len(eval_rows) / events))
