"""Causal k nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.models.contract import UpliftModel
from uplift_core.models.linear import Design
from uplift_core.models.sample import Sample
from uplift_core.parallel import row_blocks

MAX_ROWS = 200_000


@dataclass(eq=False, repr=False)
class CausalKNN(UpliftModel):
    """Each arm's mean outcome among the nearest rows, on scaled features (Hitsch and Misra).

    `fit` takes X, (rows, features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    n_neighbors : int, optional
        In each arm. By default twice the square root of the arm's rows.
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    n_neighbors: int | None = None

    learned = ("design_", "points_", "y_", "arm_", "weight_")

    def _fit(self, sample: Sample, seed: int) -> None:
        if len(sample) > MAX_ROWS:
            raise InputError(
                f"Causal KNN compares every customer with every other, so it takes at most "
                f"{MAX_ROWS:,} rows, not {len(sample):,}. Choose another model."
            )
        if self.n_neighbors is not None and self.n_neighbors < 1:
            raise InputError("n_neighbors must be 1 or more.")
        self.design_ = Design.fit(sample.x, sample.categorical)
        # Shuffled, so that among equally near rows the file's order does not decide.
        order = np.random.default_rng(seed).permutation(len(sample))
        self.points_ = self.design_.transform(sample.x[order]).astype(np.float32)
        self.y_, self.arm_, self.weight_ = sample.y[order], sample.arm[order], sample.weights[order]

    def _predict(self, x: Floats) -> Floats:
        from sklearn.neighbors import NearestNeighbors  # slow to import, and seldom used

        means = np.empty((len(x), len(self.arms_)))
        for arm in range(len(self.arms_)):
            own = self.arm_ == arm
            y, weight = self.y_[own], self.weight_[own]
            count = min(self.n_neighbors or int(2 * len(y) ** 0.5), len(y))
            index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(self.points_[own])
            for rows in row_blocks(len(x), 4_096):
                points = self.design_.transform(x[rows]).astype(np.float32)
                nearest = index.kneighbors(points, return_distance=False)
                means[rows, arm] = np.average(y[nearest], axis=1, weights=weight[nearest])
        return means
