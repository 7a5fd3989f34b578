"""Evening out the arms must not cost accuracy. benchmarks/rebalancing.py has the long version."""

import numpy as np
import pytest

from tests.study.studies import experiment_of, plan_of
from uplift_core.models.rebalancing import rebalance
from uplift_core.study.cross_fitting import Fitter

KINDS = ("auto", "forest", "s", "t", "x", "dr")


def squared_errors(method, seed):
    rng = np.random.default_rng(seed)
    x, arm = rng.normal(size=(4_000, 4)).astype(np.float32), rng.random(4_000) < 0.9
    uplift = 0.1 * (x[:, 0] > 0)
    test = experiment_of(x, arm, rng.random(4_000) < 0.2 + 0.1 * (x[:, 1] > 0) + arm * uplift)
    fitter = Fitter(test, None, plan_of(*KINDS, rebalancing=method), 1)
    means = (
        fitter.fit(spec).predict(fitter.sample.x, test.arm_names) for spec in fitter.plan.models
    )
    return [np.mean((each[:, 1] - each[:, 0] - uplift) ** 2) for each in means]


def test_oversampling_is_about_as_accurate_as_none_for_every_learner():
    none, over = (
        np.mean([squared_errors(method, seed) for seed in range(3)], axis=0)
        for method in ("none", "oversample")
    )
    assert dict(zip(KINDS, over / none < 2, strict=True)) == dict.fromkeys(KINDS, True)


def test_oversampling_evens_the_arms_without_a_second_copy_of_any_row():
    arm = np.repeat([0, 1, 2], [30, 100, 70])
    change = rebalance("oversample", arm, np.zeros(200), seed=0)
    assert change.rows.tolist() == list(range(200))
    assert change.arm_sizes(arm).tolist() == [100, 100, 100]


@pytest.mark.parametrize("method", ["rare", "undersample"])
def test_rows_are_not_picked_by_the_stream_that_drew_the_users_data(method):
    rng = np.random.default_rng(0)
    first_draw, arm = rng.random(20_000), (rng.random(20_000) < 0.8).astype(np.int8)
    rows = rebalance(method, arm, 1.0 * (rng.random(20_000) < 0.05), seed=0).rows
    assert first_draw[rows].mean() == pytest.approx(0.5, abs=0.02)
