"""What must not change a decision: the arms' names, the way they were dealt, or rebalancing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.study.studies import experiment_of, trainer_of
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.metrics.qini import compare_rankings
from uplift_core.models.rebalancing import METHODS
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.study.comparison import rankings_for
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.segments.summary import find_segments


def two_offers(rows, base=0.2, lift=0.3):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.random((rows, 2)), columns=["u", "v"])
    arm = rng.choice(3, rows, p=[0.2, 0.5, 0.3])
    chance = base + lift * np.choose(arm, [0, x.u > 0.5, x.v > 0.7])
    return experiment_of(x, arm, rng.random(rows) < chance)


def decide(test, costs, *models, **settings):
    study = trainer_of(test, *models, economics=costs, **settings).train(refit=False)
    return Decision(DRScores(study, costs))


def test_reordering_and_renaming_the_offers_changes_nothing():
    test, models = two_offers(4_000), ("auto", "forest", "x", "net-value-x")
    swapped = replace(test, arm=np.int8([0, 2, 1])[test.arm], arm_names=("zero", "b", "z"))
    first = decide(test, Economics(10, 1, {"A": 0.5}, {"B": 2}), *models)
    second = decide(swapped, Economics(10, 1, {"z": 0.5}, {"b": 2}), *models)
    assert first.verdict.kind == second.verdict.kind == "personalise"
    renamed = {"everyone:A": "everyone:z", "everyone:B": "everyone:b"}
    for name, result in first.table.items():
        other = second.table[renamed.get(name, name)]
        assert result.shares["A"] == pytest.approx(other.shares["z"]), name
        for figure in ("profit", "spend", "erupt", "over_single"):
            assert vars(getattr(result, figure)) == pytest.approx(vars(getattr(other, figure)))


def test_a_split_that_differs_by_segment_shows_no_effect_where_there_is_none(tmp_path):
    rng, rows = np.random.default_rng(0), 12_000
    keen = rng.random(rows) < 0.5
    offered = rng.random(rows) < np.where(keen, 0.8, 0.2)
    bought = rng.random(rows) < np.where(keen, 0.5, 0.1)
    assert bought[offered].mean() - bought[~offered].mean() > 0.2
    columns = {
        "tier": np.where(keen, "gold", "plain"),
        "age": rng.integers(18, 80, rows),
        "arm": np.where(offered, "A", "control"),
        "bought": bought.astype(int),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "test.csv", index=False)
    table = read_table(Source(str(tmp_path / "test.csv")))
    # The tier is kept from the models, so that only the weights can undo the imbalance.
    roles = Roles("arm", "control", "bought", strata=("tier",), exclude=("tier",))
    decision = decide(prepare(table, roles).experiment, Economics(), "auto", "t")
    study = decision.dr_scores.study
    assert decision.verdict.kind != "personalise"
    for result in decision.table.values():
        assert result.profit.low <= 0 <= result.profit.high < 0.05, result.name
    for predicted in study.out_of_fold.predictions.values():
        assert abs((predicted[:, 1] - predicted[:, 0]).mean()) < 0.03
    assert not any(each.beats_random for each in compare_rankings(rankings_for(study, 1)))
    assert not find_segments(decision.dr_scores).confirmed


@pytest.mark.parametrize("method", METHODS)
def test_rebalancing_leaves_the_judged_rows_alone_and_never_learns_from_them(method):
    test = two_offers(2_000, base=0.05, lift=0.1)
    cross_fitter = trainer_of(test, "t", rebalancing=method, split="holdout")
    study, eval_rows = cross_fitter.train(refit=False), cross_fitter.fold == 0
    assert (study.eval_rows.ids.to_numpy() == test.ids[eval_rows]).all()
    assert (study.eval_rows.y == test.y[eval_rows]).all()
    assert (study.eval_rows.propensity == test.propensity[eval_rows]).all()
    flipped = replace(test, y=np.where(eval_rows, 1 - test.y, test.y))
    other = replace(cross_fitter, experiment=flipped).train(refit=False)
    assert (other.out_of_fold.predictions["t"] == study.out_of_fold.predictions["t"]).all()
    assert (other.out_of_fold.nuisances.outcome == study.out_of_fold.nuisances.outcome).all()


def test_thinning_non_buyers_is_corrected_back_for_every_model():
    test = two_offers(60_000, base=0.01, lift=0.03)
    models = ("auto", "forest", "s", "t", "x", "dr", "lgwum", "cve", "knn")
    study = trainer_of(test, *models, rebalancing="rare", split="holdout").train(refit=False)
    for name, predicted in study.out_of_fold.predictions.items():
        assert predicted.mean(axis=0) == pytest.approx([0.01, 0.025, 0.019], abs=0.005), name
