from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.study.studies import experiment_of, trainer_of, untrained_study
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.outcome import Outcome
from uplift_core.reading.source import Reading, Source
from uplift_core.reading.table import read_table
from uplift_core.report import segment_words
from uplift_core.study.cross_fitting import load_scorer
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.segments.bands import Bands
from uplift_core.study.segments.conditions import Among, Between, Feature, narrowed
from uplift_core.study.segments.effects import put_off_by, uplift_along, uplift_among
from uplift_core.study.segments.importance import uplift_importance
from uplift_core.study.segments.summary import find_segments

INF = np.inf


def customers(rng, rows):
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows).astype(float),
            "wealth": rng.random(rows),
            "member": rng.integers(0, 2, rows).astype(float),
            "region": pd.Categorical(rng.choice(list("NSEW"), rows)),
        }
    )


def planted(seed=0, rows=20_000):
    """A lifts the north by 30 points and puts other members off by 15. Wealth only sells."""
    rng = np.random.default_rng(seed)
    x, arm = customers(rng, rows), rng.integers(0, 2, rows)
    uplift = np.where(x.region == "N", 0.3, -0.15 * x.member)
    return experiment_of(x, arm, rng.random(rows) < 0.2 + 0.4 * x.wealth + arm * uplift), uplift


def segments_of(study, **costs):
    return find_segments(DRScores(study, Economics(**costs)))


def rules_policy(study, **costs):
    return Decision(DRScores(study, Economics(**costs))).policies["segments"]


def importance_of(cross_fitter, study):
    return uplift_importance(
        study,
        lambda names, fold: load_scorer(cross_fitter.model_store, study.arm_names, names, fold),
    )


@pytest.mark.parametrize("one_fold", [False, True])
def test_planted_groups_are_found_with_their_uplift_and_offer(one_fold):
    test, uplift = planted()
    study = untrained_study(test, fold=np.zeros(len(test), np.int8) if one_fold else None)
    found = segments_of(study, contact_cost={"A": 0.08})
    assert found.confirmed
    for segment in found.segments:
        members = np.all([each.holds(test.features[each.feature.name]) for each in segment.rule], 0)
        (truth,) = np.unique(uplift[members])
        measured = segment.uplift["A"]
        assert segment.share == members.mean()
        assert abs(measured.value - truth) < 3 * measured.standard_error < 0.1
        assert segment.offer == ("A" if truth > 0.08 else "none")
    responds, put_off = segment_words.findings(found, test)
    assert "works on the 25% whose region is “N”:" in responds
    assert "puts off" in put_off and "region is not “N” and member is yes:" in put_off


def test_less_churn_is_worded_as_a_fall_that_works():
    test = replace(planted()[0], outcome=Outcome("y", True, lower_is_better=True))
    assert (
        "works on the 25% whose region is “N”: y −"
        in (segment_words.findings(segments_of(untrained_study(test)), test)[0])
    )


@pytest.mark.parametrize("outcome", ["common", "rare", "heavy-tailed", "unequal chances"])
def test_one_uplift_for_everyone_seldom_splits_and_is_hardly_ever_confirmed(outcome):
    split = confirmed = 0
    for seed in range(40):
        rng, rows = np.random.default_rng(seed), 4_000
        x = customers(rng, rows)
        chance = 0.2 + 0.6 * x.member.to_numpy() if outcome == "unequal chances" else 0.8
        arm = rng.random(rows) < chance
        y = rng.random(rows) < (
            0.02 * x.wealth if outcome == "rare" else 0.5 * x.wealth + 0.1 * arm
        )
        y = y * rng.lognormal(0, 1.5, rows) if outcome == "heavy-tailed" else y
        test = experiment_of(x, arm, y, propensity=np.where(arm, chance, 1 - chance))
        found = segments_of(untrained_study(test))
        split, confirmed = split + (len(found.segments) > 1), confirmed + found.confirmed
        if not found.confirmed:
            assert segment_words.findings(found, test)[0].startswith("No group")
    assert split <= 5 and confirmed <= 1


def test_a_folds_outcomes_do_not_change_the_offers_that_it_is_judged_by():
    test, _ = planted()
    study = untrained_study(test)
    before = rules_policy(study).out_of_fold.arm
    for fold in range(5):
        own = study.fold == fold
        rigged = np.where(own, 50.0 * (test.arm - 0.5) * (test.features.age - 40), test.y)
        after = rules_policy(replace(study, eval_rows=replace(test, y=rigged))).out_of_fold.arm
        assert (after[own] == before[own]).all()
        assert (after[~own] != before[~own]).any()


def test_the_measuring_rows_do_not_choose_the_rules_nor_the_choosing_rows_measure_them():
    test, _ = planted()
    study = untrained_study(test)
    tree = study.segment_trees.shown
    flipped = np.where(tree.grown_on, test.y, 1 - test.y)
    other = replace(study, eval_rows=replace(test, y=flipped))
    assert other.segment_trees.shown.rules == tree.rules
    found = segments_of(other)
    north = next(each for each in found.segments if len(each.rule) == 1)
    assert north.uplift["A"].value == pytest.approx(-0.3, abs=0.06)
    assert not found.confirmed


def test_offers_follow_the_costs():
    study = untrained_study(planted()[0])
    north = (study.eval_rows.features.region == "N").to_numpy()
    assert (rules_policy(study, contact_cost={"A": 0.1}).choose(study.out_of_fold) == north).all()
    assert not rules_policy(study, contact_cost={"A": 0.5}).choose(study.out_of_fold).any()


def test_a_group_that_the_model_flags_is_reported_only_if_the_test_bears_it_out():
    test, uplift = planted()
    right = np.column_stack([0 * uplift, uplift]) + 0.4
    group = put_off_by(untrained_study(test, predicted=right), 1)
    assert group.uplift.low < -0.15 < group.uplift.high
    assert segment_words.rule_words(group.typical) == "member is yes and region is not “N”"
    assert group.matching == 1
    assert put_off_by(untrained_study(test, predicted=0.8 - right), 1) is None


def test_uplift_along_a_feature_is_the_difference_of_means_in_each_band():
    size = np.repeat([1, 2, np.nan, 3], [40, 40, 40, 4])
    arm = np.arange(124) % 2
    outcome = arm * np.repeat([5.0, -2, 1, 9], [40, 40, 40, 4])
    bands = uplift_along(untrained_study(experiment_of({"size": size}, arm, outcome)), "size")
    words = [segment_words.values_words(band.condition) for band in bands]
    assert words == ["under 2", "2", "3 or more", "blank"]
    values = [band.uplift["A"] and round(band.uplift["A"].value, 9) for band in bands]
    assert values == [5, -2, None, 1]


def test_a_group_without_buyers_is_not_given_a_narrow_interval():
    test = experiment_of({"x": np.arange(1000.0)}, np.arange(1000) % 2, np.arange(1000) < 100)
    uplift = uplift_among(untrained_study(test), np.arange(900, 1000))["A"]
    assert uplift.standard_error == pytest.approx((2 * 0.1 * 0.9 / 50) ** 0.5)


def test_cuts_are_round_and_dates_start_a_year():
    rng = np.random.default_rng(0)
    assert Bands.of(pd.Series(rng.uniform(0, 103, 5000), name="x"), (), 2).cuts == (50,)
    days = pd.Series(rng.integers(17_000, 20_000, 5000).astype(float), name="joined")
    bands = Bands.of(days, [Reading("joined", "date")], 4)
    assert all(
        segment_words.threshold_text(bands.feature, cut)[4:] == "-01-01" for cut in bands.cuts
    )


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (Between(Feature("x", "whole"), 30, 50), "30 to 49"),
        (Between(Feature("x", "number"), 0.3, 0.5), "0.3 to under 0.5"),
        (Between(Feature("x", "number", True), high=2e6, blank=True), "under 2,000,000 (or blank)"),
        (Between(Feature("x", "number", True), -INF, INF), "not blank"),
        (Between(Feature("x", "date"), low=19_723), "2024-01-01 or later"),
        (Between(Feature("x", "yes_no"), high=1, blank=True), "no"),
        (Among(Feature("x", "category", True), ("a", "b"), False), "not “a” or “b” (or is blank)"),
    ],
)
def test_conditions_are_put_in_words(condition, words):
    assert segment_words.values_words(condition) == words


def test_two_conditions_on_one_feature_become_one():
    size, kind = Feature("size", "whole"), Feature("kind", "category")
    rule = (Between(size, high=9, blank=True), Among(kind, ("a", "b", "c")))
    rule = narrowed(narrowed(rule, Between(size, low=3)), Among(kind, ("b",), inside=False))
    assert rule == (Between(size, 3, 9), Among(kind, ("a", "c")))


@pytest.mark.parametrize(("model", "split"), [("t", "folds"), ("net-value-x", "holdout")])
def test_importance_goes_to_what_drives_uplift_and_not_to_what_sells(model, split):
    cross_fitter = trainer_of(planted()[0], model, split=split)
    rises = importance_of(cross_fitter, cross_fitter.train(refit=False)).by_feature
    assert next(name for name, rise in rises.items() if rise.low > 0) == "region"
    assert all(rises[name].low <= 0 for name in ("wealth", "age") if name in rises)


def test_on_hillstrom_the_womens_email_works_on_buyers_of_womens_goods(shared):
    test = prepare(read_table(Source(str(shared / "data/hillstrom.csv"))), Roles(outcome="visit"))
    found = segments_of(untrained_study(test.experiment))
    own = [each for each in found.findings if each.offer == "Womens E-Mail"]
    assert segment_words.rule_words(max(own, key=lambda each: each.share).rule) == "womens is yes"


def test_on_insurance_open_revolving_accounts_drive_the_uplift(shared):
    roles = Roles(treatment="TREATMENT", outcome="PURCHASE")
    test = prepare(read_table(Source(str(shared / "data/insurance.csv"))), roles).experiment
    cross_fitter = trainer_of(test, "forest")
    name, rise = next(
        iter(importance_of(cross_fitter, cross_fitter.train(refit=False)).by_feature.items())
    )
    assert name == "N_OPEN_REV_ACTS" and rise.low > 0


@pytest.mark.parametrize("rows", [30, 600])
def test_awkward_features_give_rules_and_bands_that_cover_everyone(rows):
    rng = np.random.default_rng(0)
    x = {
        "empty": np.full(rows, np.nan),
        "same": np.full(rows, 7.5),
        "one level": pd.Categorical(rng.choice(["a", None], rows)),
        "no level": pd.Categorical([None] * rows, ["a"]),
        "many levels": pd.Categorical(rng.integers(0, 300, rows).astype(str)),
        "extreme": rng.choice([-1e30, -1e-30, 0, 1e-30, 1e30], rows),
        "sometimes": rng.choice([np.nan, 3], rows),
    }
    arm = np.arange(rows) % 2
    study = untrained_study(experiment_of(x, arm, arm * np.isnan(x["sometimes"])))
    rules = [segment_words.rule_words(each.rule) for each in segments_of(study).segments]
    assert rules == (
        ["Everyone"] if rows == 30 else ["sometimes is blank", "sometimes is not blank"]
    )
    for name in x:
        assert sum(band.share for band in uplift_along(study, name)) == pytest.approx(1)
