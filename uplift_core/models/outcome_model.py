"""Each arm's expected outcome, cross-fitted: the nuisance model of DR, Auto and AIPW scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from uplift_core.arrays import Floats, Ints
from uplift_core.models import boosting
from uplift_core.models.boosting import Target, lightgbm
from uplift_core.models.linear import Design, Linear
from uplift_core.models.regressors import default_settings, table_with_arm, with_arm
from uplift_core.models.sample import Sample
from uplift_core.splits import cross_fit

INNER_FOLDS = 3
# More rows sharpen these models too little to pay for their time.
MAX_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class OutcomeModel:
    """Boosted trees that correct a linear model, since trees alone are poor at slopes."""

    linear: Linear
    booster: lightgbm.Booster | None
    arms: int

    def predict(self, x: Floats, n_jobs: int | None) -> Floats:
        """(rows, arms)"""
        first = with_arm(x, 0, self.arms)
        line = self.linear.raw(first)
        anyone = np.zeros((self.arms, x.shape[1]), np.float32)
        shifts = self.linear.raw(with_arm(anyone, np.arange(self.arms), self.arms))
        raw = line[:, None] + shifts - shifts[0]
        if self.booster is not None:
            for arm in range(self.arms):
                rows = with_arm(x, arm, self.arms) if arm else first
                raw[:, arm] += boosting.predict(self.booster, rows, n_jobs, raw=True)
        return np.asarray(expit(raw)) if self.linear.logistic else raw


@dataclass(frozen=True, eq=False)
class CrossFittedOutcomes:
    model: OutcomeModel  # fitted on all rows
    out_of_fold: Floats  # (rows, arms), each row by a model that did not see it
    fold: Ints


def cross_fit_outcomes(sample: Sample, seed: int, n_jobs: int | None) -> CrossFittedOutcomes:
    # Evening out the arms can only blur a base rate: it leans on the small arm's few buyers.
    sample = sample.uneven or sample
    return sample.shared(("outcomes", seed), lambda: _cross_fit(sample, seed, n_jobs))


def out_of_fold_outcomes(sample: Sample, seed: int, n_jobs: int | None) -> Floats:
    """Past MAX_ROWS, one row sways the model too little for leaving it out to matter."""
    outcomes = cross_fit_outcomes(sample.at_most(MAX_ROWS), seed, n_jobs)
    return (
        outcomes.out_of_fold
        if len(sample) <= MAX_ROWS
        else outcomes.model.predict(sample.x, n_jobs)
    )


def _cross_fit(sample: Sample, seed: int, n_jobs: int | None) -> CrossFittedOutcomes:
    table = table_with_arm(sample, n_jobs)
    design = Design.fit(table.x, table.categorical)
    fold = sample.splitter.folds(sample.arm, sample.y, INNER_FOLDS, np.random.default_rng(seed))
    parts = [fold == k for k in range(INNER_FOLDS)]
    everyone = Target(np.arange(len(sample)), sample.y, sample.weight)
    targets = [everyone, *(everyone.part(~part) for part in parts)]
    lines = [Linear.fit(design, table, target, sample.is_yes_no) for target in targets]
    models = [OutcomeModel(own, None, sample.arms) for own in lines]
    # With hardly a buyer, some fold has no logistic line for trees to correct.
    if len(sample) >= 50 and all(model.linear.logistic == sample.is_yes_no for model in models):
        settings = default_settings(len(sample), "chance" if sample.is_yes_no else "amount")
        settings |= {"seed": seed}
        starts = [replace(everyone, start=own.raw(table.x)) for own in lines]
        boosters, rounds, _ = table.cross_boost(list(zip(starts[1:], parts, strict=True)), settings)
        boosters.insert(0, table.boost(starts[0], settings, rounds))
        models = [replace(m, booster=b) for m, b in zip(models, boosters, strict=True)]
    out_of_fold = cross_fit(fold, lambda k, rows: models[1 + k].predict(sample.x[rows], n_jobs))
    return CrossFittedOutcomes(models[0], out_of_fold, fold)
