"""The learners that Auto blends. Each gives out-of-fold CATEs, and can then be fitted on all rows.

Uplift here is (rows, arms), and only how it varies between rows matters.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.forest.binning import Binning
from uplift_core.forest.ensemble import grow_forest
from uplift_core.forest.trees import Trees
from uplift_core.models import boosting
from uplift_core.models.auto.residuals import Residuals
from uplift_core.models.auto.shape_search import search_shapes
from uplift_core.models.auto.shapes import ShapeModel
from uplift_core.models.boosting import Target, lightgbm
from uplift_core.models.forest import UpliftForest, binned
from uplift_core.models.linear import Design
from uplift_core.models.meta import over_control
from uplift_core.models.outcome_model import INNER_FOLDS, CrossFittedOutcomes
from uplift_core.models.regressors import feature_table
from uplift_core.models.sample import Sample
from uplift_core.parallel import row_blocks, thread_map
from uplift_core.splits import cross_fit

FOLD_SWEEPS, FINAL_SWEEPS, FINAL_WALKS = 12, 24, 2


@dataclass(frozen=True, eq=False)
class Inputs:
    x: Floats
    outcomes: Floats
    scale: Floats
    n_jobs: int | None


class BlendPart(Protocol):
    def predict(self, given: Inputs) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Training:
    sample: Sample
    outcomes: CrossFittedOutcomes
    residuals: Residuals
    seed: int
    n_jobs: int | None

    @property
    def folds(self) -> list[Flags]:
        return [self.outcomes.fold == number for number in range(INNER_FOLDS)]

    def cross_predict(self, fit: Callable[[int], BlendPart], n_jobs: int | None = 1) -> Floats:
        """`fit` takes the number of the fold to leave out."""

        def predict(number: int, rows: Ints) -> Floats:
            x, outcomes = self.sample.x[rows], self.outcomes.out_of_fold[rows]
            own = fit(number).predict(Inputs(x, outcomes, self.residuals.scale[rows], self.n_jobs))
            # Each fold's average comes from the other folds, so it would count against the model.
            return np.asarray(own - own.mean(axis=0), float)

        return cross_fit(self.outcomes.fold, predict, n_jobs)


@dataclass(frozen=True, eq=False)
class Candidate:
    out_of_fold: Floats
    fit: Callable[[], BlendPart]


@dataclass(frozen=True, eq=False)
class Shapes:
    walks: list[ShapeModel]

    def predict(self, given: Inputs) -> Floats:
        each = thread_map(lambda walk: walk.predict(given.x, given.scale), self.walks, given.n_jobs)
        return np.asarray(np.mean(each, axis=0))


def shapes(training: Training) -> Candidate:
    data, seed = training.residuals, training.seed

    def without(number: int) -> BlendPart:
        rest = data.take(training.outcomes.fold != number)
        return Shapes([search_shapes(rest, FOLD_SWEEPS, seed + number)])

    def on_all_rows() -> BlendPart:
        seeds = range(seed + 10, seed + 10 + FINAL_WALKS)
        return Shapes(
            thread_map(lambda s: search_shapes(data, FINAL_SWEEPS, s), seeds, training.n_jobs)
        )

    return Candidate(training.cross_predict(without, training.n_jobs), on_all_rows)


@dataclass(frozen=True)
class OutcomeGap:
    """The outcome model read as an S-learner."""

    def predict(self, given: Inputs) -> Floats:
        return given.outcomes - given.outcomes[:, :1]


def outcome_gap(training: Training) -> Candidate:
    return Candidate(training.cross_predict(lambda _: OutcomeGap()), OutcomeGap)


@dataclass(frozen=True, eq=False)
class Forest:
    binning: Binning
    trees: Trees

    def predict(self, given: Inputs) -> Floats:
        means = self.trees.predict(self.binning.transform(given.x, given.n_jobs), given.n_jobs)
        return means - means[:, :1]


def forest(training: Training) -> Candidate:
    sample, n_jobs = training.sample, training.n_jobs
    growth = UpliftForest(n_estimators=60, n_jobs=n_jobs).growth(sample, training.seed)
    rows = binned(sample, n_jobs=n_jobs)
    trees, _ = grow_forest(rows, growth, sample.y - training.residuals.values)
    means = rows.out_of_bag(trees, n_jobs)
    return Candidate(means - means[:, :1], lambda: Forest(rows.binning, trees))


@dataclass(frozen=True, eq=False)
class Boosted:
    boosters: list[list[lightgbm.Booster]]  # for each offer, some to average

    def predict(self, given: Inputs) -> Floats:
        return over_control(
            [
                np.mean([boosting.predict(booster, given.x, given.n_jobs) for booster in own], 0)
                for own in self.boosters
            ]
        )


def boosted(training: Training) -> Candidate:
    sample, table = training.sample, feature_table(training.sample, training.n_jobs)
    by_offer = []
    for offer in range(1, sample.arms):
        target = _effect_target(training, offer)
        settings = {
            "objective": "regression",
            "learning_rate": 0.1,
            "num_leaves": 6,
            "min_data_in_leaf": int(len(target.rows) ** 0.5) + 5,
            "extra_trees": True,
            "cat_smooth": 50.0,
            "seed": training.seed,
        }
        splits = [(target, part[target.rows]) for part in training.folds]
        by_offer.append(table.cross_boost(splits, settings).boosters)
    out_of_fold = training.cross_predict(
        lambda number: Boosted([[own[number]] for own in by_offer])
    )
    return Candidate(out_of_fold, lambda: Boosted(by_offer))


@dataclass(frozen=True, eq=False)
class Slopes:
    """Many small linear effects, which no single term or split would reveal."""

    design: Design
    slopes: Floats  # (design.width + 1, arms)

    def predict(self, given: Inputs) -> Floats:
        uplift = np.empty((len(given.x), self.slopes.shape[1]))
        for rows in row_blocks(len(given.x), 8_192):
            uplift[rows] = (
                _scaled_design(self.design, given.x[rows], given.scale[rows]) @ self.slopes
            )
        return uplift


def slopes(training: Training) -> Candidate:
    sample, parts = training.sample, training.folds
    design = Design.fit(sample.x, sample.categorical)
    # For each offer and part: X'WX, with X'Wz and z'Wz in its last row and column.
    grams = np.zeros((sample.arms - 1, len(parts), design.width + 3, design.width + 3))
    for offer in range(1, sample.arms):
        target = _effect_target(training, offer)
        for number, part in enumerate(parts):
            own = target.part(part[target.rows])
            for block in row_blocks(len(own.rows), 8_192):
                rows = own.rows[block]
                matrix = _scaled_design(design, sample.x[rows], training.residuals.scale[rows])
                matrix = np.column_stack([np.ones(len(rows)), matrix, own.values[block]])
                grams[offer - 1, number] += matrix.T @ (matrix * own.weights[block, None])

    def fit(left_out: int | None) -> BlendPart:
        kept = [number for number in range(len(parts)) if number != left_out]
        rows = len(sample) * (sample.shares[0] + sample.shares[1:]) * len(kept) / len(parts)
        each = [_ridge(gram[kept].sum(axis=0), n) for gram, n in zip(grams, rows, strict=True)]
        return Slopes(design, over_control(each))

    return Candidate(training.cross_predict(fit), lambda: fit(None))


def _scaled_design(design: Design, x: Floats, scale: Floats) -> Floats:
    return np.column_stack([scale, design.transform(x) * scale[:, None]])


def _ridge(gram: Floats, rows: float) -> Floats:
    """Slopes averaged over penalties by their marginal likelihood. The intercept is free."""
    gram = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    spectrum, axes = np.linalg.eigh(gram[:-1, :-1])
    spectrum, pull = spectrum.clip(0), axes.T @ gram[:-1, -1]
    penalties = (spectrum.mean() + 1e-12) * np.logspace(-3, 2, 16)[:, None]
    unexplained = (gram[-1, -1] - (pull**2 / (spectrum + penalties)).sum(axis=1)).clip(1e-300)
    likelihood = -rows / 2 * np.log(unexplained) - np.log1p(spectrum / penalties).sum(axis=1) / 2
    weight = np.exp(likelihood - likelihood.max())
    return np.asarray(axes @ (weight / weight.sum() @ (pull / (spectrum + penalties))))


def _effect_target(training: Training, offer: int) -> Target:
    """The R-learner's target for one offer: its mean, with these weights, is the uplift."""
    sample, means = training.sample, training.outcomes.out_of_fold
    rows: Ints = sample.rows_of(0, offer)
    share = sample.shares[offer] / (sample.shares[0] + sample.shares[offer])
    lever = (sample.arm[rows] == offer) - share
    level = share * means[rows, offer] + (1 - share) * means[rows, 0]
    weight = training.residuals.precision[rows] * lever**2
    return Target(rows, (sample.y[rows] - level) / lever, weight / weight.mean())
