"""No split of the rows parts a group."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.study.studies import experiment_of, plan_of
from uplift_core import TLearner, UpliftForest
from uplift_core.data.propensity import estimated
from uplift_core.models.catalogue import CATALOGUE
from uplift_core.models.forest import binned
from uplift_core.models.outcome_model import cross_fit_outcomes
from uplift_core.models.rebalancing import rebalance
from uplift_core.models.sample import Sample
from uplift_core.splits import NEVER_JUDGED, Splitter, cross_fit
from uplift_core.study.cross_fitting import CrossFitter, Fitter
from uplift_core.study.folds import assign_folds

GROUPS = st.lists(st.integers(0, 40), min_size=1, max_size=200).map(np.array)
SEEDS = st.integers(0, 2**32)


def parts_none(groups, values):
    return pd.Series(values).groupby(groups).nunique().max() == 1


@given(GROUPS, SEEDS)
@settings(deadline=None, max_examples=50)
def test_no_draw_parts_a_group(groups, seed):
    random, splitter = np.random.default_rng(seed), Splitter(len(groups), groups)
    arm, y = random.integers(3, size=(2, len(groups)))
    assert parts_none(groups, splitter.folds(arm, y, 5, random))
    assert parts_none(groups, splitter.share(0.2, random))
    assert parts_none(groups, splitter.uniform(random))
    assert parts_none(groups, splitter.one_in(3, random))
    assert parts_none(groups, splitter.alike(arm))
    order = splitter.shuffled(random)
    assert sorted(order) == list(range(len(groups)))
    assert np.count_nonzero(np.diff(groups[order])) == len(set(groups)) - 1


@given(GROUPS, SEEDS)
@settings(deadline=None, max_examples=30)
def test_thinning_and_a_trees_halves_part_no_group(groups, seed):
    rows = np.arange(len(groups))
    x = rows[:, None].astype(np.float32)
    sample = Sample(x, np.array([False]), 0.0 * rows, 0 * rows, (0,), groups=groups)
    assert parts_none(groups, np.isin(rows, sample.at_most(len(rows) // 2).x))
    splitting, filling = binned(sample).seen_by(seed, 0.5, honest=True)
    assert parts_none(groups, np.isin(rows, splitting) + 2 * np.isin(rows, filling))
    assert not set(splitting) & set(filling)


def test_thinning_non_buyers_keeps_every_buyer_and_the_rest_of_a_group_together():
    groups, y = np.arange(4_000) // 4, 1.0 * (np.arange(4_000) % 50 == 0)
    kept = np.isin(np.arange(4_000), rebalance("rare", groups % 2, y, 0, groups).rows)
    assert kept[y == 1].all() and not kept.all() and parts_none(groups[y == 0], kept[y == 0])


def test_without_groups_the_draws_are_numpys_own():
    splitter, seeded = Splitter(100, None), lambda: np.random.default_rng(1)
    assert (splitter.uniform(seeded()) == seeded().random(100)).all()
    assert (splitter.shuffled(seeded()) == seeded().permutation(100)).all()
    assert (splitter.share(0.2, seeded()) == (seeded().permutation(100) < 20)).all()


def test_cross_fitting_answers_in_the_order_of_the_rows_that_are_judged():
    fold, refits = np.array([1, NEVER_JUDGED, 0, 1, 0]), []
    found = cross_fit(fold, lambda k, rows: 10.0 * k + rows, 2, lambda: refits.append(1))
    assert found.tolist() == [10, 2, 13, 4] and refits == [1]


@pytest.fixture(scope="module")
def copies():
    """Noise, with each row six times: what a model finds in it, it found by seeing a copy."""
    random, groups = np.random.default_rng(5), np.arange(3_000) % 500
    features = {name: random.normal(size=500)[groups] for name in "abc"}
    arm, bought = random.integers(2, size=(2, 500))[:, groups]
    return replace(experiment_of(features, arm, bought == 1), groups=groups)


def in_and_out_of_groups(copies):
    return [
        Fitter(replace(copies, groups=g), None, plan_of("t"), 1).sample
        for g in (copies.groups, None)
    ]


def agreement(predicted, actual):
    return np.corrcoef(predicted, actual)[0, 1]


def test_inner_folds_and_out_of_bag_rows_learn_nothing_from_copies(copies):
    def skill(sample):
        inner = cross_fit_outcomes(sample, 0, 1).out_of_fold[np.arange(len(sample)), sample.arm]
        centring = UpliftForest(random_state=0, n_jobs=1).fit_sample(sample).centring_
        bag = binned(sample).out_of_bag(centring, 1)[:, 0]
        return agreement(inner, sample.y), agreement(bag, sample.y)

    grouped, parted = map(skill, in_and_out_of_groups(copies))
    assert max(grouped) < 0.12 and min(parted) > 0.3


def test_early_stopping_is_not_fooled_by_copies(copies):
    grouped, parted = (
        TLearner(random_state=0, n_jobs=1)
        .fit_sample(sample)
        .predict_arms(sample.x, sample.arm_names)
        .std()
        for sample in in_and_out_of_groups(copies)
    )
    assert grouped < parted / 2


def test_estimated_propensities_learn_nothing_from_copies(copies):
    assert estimated(copies.features, copies.arm, copies.groups).own.mean() < 0.52
    assert estimated(copies.features, copies.arm).own.mean() > 0.6


def test_learners_train_on_groups_and_a_hold_outs_segments_keep_them_whole(copies):
    plan = plan_of(
        *(kind for kind in CATALOGUE if kind not in ("score", "rule", "auto")), split="holdout"
    )
    fold = assign_folds(copies, plan)
    study = CrossFitter(copies, fold, plan).train(refit=False)
    assert parts_none(copies.groups, fold)
    assert parts_none(study.eval_rows.groups, study.segment_trees.fold)


def test_a_few_large_groups_still_give_predictions(copies):
    few = replace(copies, groups=np.minimum(np.arange(len(copies)) % 12, 7))
    plan = plan_of("auto", "forest", "x", "erupt", split="holdout")
    study = CrossFitter(few, assign_folds(few, plan), plan).train()
    assert all(np.isfinite(each).all() for each in study.out_of_fold.predictions.values())
