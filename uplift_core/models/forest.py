"""The uplift forest as a learner."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.forest.binning import MAX_BINS, Binning
from uplift_core.forest.criteria import CRITERIA, NEEDS_RATES
from uplift_core.forest.ensemble import Growth, Rows, grow_centring, grow_forest
from uplift_core.models.contract import UpliftModel
from uplift_core.models.sample import Sample
from uplift_core.models.settings import ForestSettings


@dataclass(eq=False, repr=False)
class UpliftForest(ForestSettings, UpliftModel):
    """A random forest whose splits part customers by how an offer changes their outcome.

    The criteria are those of Rzepakowski and Jaroszewicz (2012), and CTS of Zhao, Fang and Simchi-
    Levi (2017). `fit` takes X, (rows, features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    n_estimators, max_depth, max_bins : int
        The trees, their greatest depth, and the most bins of a feature.
    min_samples_leaf, min_samples_arm : int
        The rows that a leaf needs in all (None follows the data), and of each arm.
    max_features : count, share or "sqrt", optional
        Tried at each split.
    max_samples : share of the rows that a tree draws, without replacement, optional
        By default a half, and less past 100,000 rows, where a tree gains little from more.
    criterion : "euclidean", "kl", "chi_squared" or "cts"
    shrinkage : float, optional
        The rows an arm needs for a node to count as much as its parent. None: chosen out of bag.
    honest : bool, to choose splits on half of a tree's rows and fill its leaves from the rest
    centre : bool, to subtract a cross-fitted mean outcome first
    normalise : bool, to divide a split's gain by how unevenly it parts the arms
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    max_bins: int = MAX_BINS

    learned = ("binning_", "centring_", "trees_", "shrinkage_", "is_yes_no_")

    def _fit(self, sample: Sample, seed: int) -> None:
        growth = self.growth(sample, seed)
        rows = binned(sample, self.max_bins, self.n_jobs)
        self.binning_ = rows.binning
        self.centring_ = grow_centring(rows, growth) if self.centre else None
        baseline = None
        if self.centring_ is not None:
            baseline = rows.out_of_bag(self.centring_, self.n_jobs)[:, 0]
        self.trees_, self.shrinkage_ = grow_forest(rows, growth, baseline)
        self.is_yes_no_ = sample.is_yes_no

    def _predict_differences(self, x: Floats) -> Floats:
        return self.trees_.predict(self.binning_.transform(x, self.n_jobs), self.n_jobs)

    def _predict(self, x: Floats) -> Floats:
        bins = self.binning_.transform(x, self.n_jobs)
        means = self.trees_.predict(bins, self.n_jobs)
        if self.centring_ is not None:
            means += self.centring_.predict(bins, self.n_jobs)
        return as_chances(means) if self.is_yes_no_ else means

    def growth(self, sample: Sample, seed: int) -> Growth:
        self._check(sample)
        smallest_arm = np.bincount(sample.arm).min()
        leaf = self.min_samples_leaf or int(len(sample) / smallest_arm * smallest_arm**0.5 / 12)
        return Growth(
            trees=int(self.n_estimators),
            max_depth=int(self.max_depth or 64),
            max_features=_feature_count(self.max_features, sample.x.shape[1]),
            min_leaf=max(int(leaf), 1),
            min_arm=int(self.min_samples_arm),
            row_share=float(self.max_samples or 0.5 * min(1, 100_000 / len(sample)) ** 0.25),
            criterion=CRITERIA[self.criterion],
            normalise=bool(self.normalise),
            honest=bool(self.honest),
            shrinkage=self.shrinkage,
            seed=seed,
            n_jobs=self.n_jobs,
        )

    def _check(self, sample: Sample) -> None:
        if self.criterion not in CRITERIA:
            raise InputError(f"criterion must be one of {', '.join(CRITERIA)}.")
        if CRITERIA[self.criterion] in NEEDS_RATES and not sample.is_yes_no:
            raise InputError(
                f"The {self.criterion} criterion needs a yes/no outcome. Use euclidean."
            )
        for name in ("n_estimators", "max_depth", "min_samples_leaf", "min_samples_arm"):
            value = getattr(self, name)
            optional = name in ("max_depth", "min_samples_leaf") and value is None
            if not (optional or (isinstance(value, Integral) and int(value) >= 1)):
                raise InputError(f"{name} must be a whole number, 1 or more.")
        if self.max_samples is not None and not 0 < self.max_samples <= 1:
            raise InputError("max_samples must be a share above 0 and at most 1.")
        if not 3 <= self.max_bins <= MAX_BINS:
            raise InputError(f"max_bins must be from 3 to {MAX_BINS}.")
        if self.shrinkage is not None and not self.shrinkage >= 0:
            raise InputError("shrinkage cannot be negative.")


def binned(sample: Sample, max_bins: int = MAX_BINS, n_jobs: int | None = None) -> Rows:
    def bin_rows() -> Rows:
        binning = Binning.fit(sample.x, sample.categorical, max_bins, n_jobs)
        weight = np.empty(0) if sample.weight is None else sample.weights
        bins = binning.transform(sample.x, n_jobs)
        return Rows(bins, binning, sample.y, sample.arm, sample.arms, weight, sample.groups)

    return sample.shared(("bins", max_bins), bin_rows)


def as_chances(means: Floats) -> Floats:
    """Slide each row into the range 0 to 1, which keeps its uplifts as they are."""
    means -= means.min(axis=1, keepdims=True).clip(max=0)
    means -= (means.max(axis=1, keepdims=True) - 1).clip(min=0)
    return means.clip(0, 1)


def _feature_count(wanted: int | float | str | None, features: int) -> int:
    if wanted is None:
        return min(features, int(features**0.5) + 12)
    if wanted == "sqrt":
        return max(1, round(features**0.5))
    if isinstance(wanted, Integral) and int(wanted) >= 1:
        return min(int(wanted), features)
    if isinstance(wanted, Real) and 0 < float(wanted) <= 1:
        return max(1, round(float(wanted) * features))
    raise InputError('max_features must be a count, a share up to 1, "sqrt" or None.')
