import numpy as np
import pytest

from uplift_core.outcome import Outcome


@pytest.mark.parametrize(
    ("values", "lower_is_better", "turned", "purchases"),
    [
        ([0, 1], False, [0, 1], [0, 1]),
        ([0, 1], True, [1, 0], [1, 0]),
        ([0, 25], False, [0, 25], [0, 1]),
        ([0, 25], True, [0, -25], [0, 1]),
    ],
)
def test_an_outcome_is_turned_so_that_more_is_better(values, lower_is_better, turned, purchases):
    values = np.array(values, float)
    outcome = Outcome.of("y", values, lower_is_better)
    y = outcome.turned(values)
    assert y.tolist() == turned and outcome.purchases(y).tolist() == purchases
    assert outcome.turned(y).tolist() == values.tolist()
    assert (outcome.offset + outcome.sign * y).tolist() == values.tolist()
