import numpy as np
import pandas as pd

from uplift_core.data.checks.leaks import find_leaks


def test_a_name_does_not_turn_a_coincidence_into_a_leak():
    rng = np.random.default_rng(0)
    arm, outcome = rng.integers(2, size=1500), (rng.random(1500) < 0.25).astype(float)
    share = rng.uniform(0.01, 1, 1500)
    share[np.flatnonzero(outcome == 0)[:3]] = 0
    assert find_leaks(pd.DataFrame({"share_bought_on_sale": share}), arm, outcome) == []
