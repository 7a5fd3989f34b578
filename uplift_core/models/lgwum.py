"""Lai's generalised weighted uplift method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.models import boosting
from uplift_core.models.boosting import Target
from uplift_core.models.contract import UpliftModel
from uplift_core.models.lightgbm_settings import checked_settings
from uplift_core.models.regressors import Recipe, default_settings, feature_table
from uplift_core.models.sample import Sample


@dataclass(eq=False, repr=False)
class LGWUM(UpliftModel):
    """One classifier over arm and yes/no outcome together (Kane et al. 2014).

    Each arm's rate is P(arm, yes) / P(arm), with both conditional on the customer. Their difference
    is half the method's usual score, and so on the scale of the uplift. `fit` takes X, (rows,
    features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    lightgbm: dict[str, Any] | None = None

    learned = ("booster_",)

    def _fit(self, sample: Sample, seed: int) -> None:
        if not sample.is_yes_no:
            raise InputError("LGWUM needs a yes/no outcome. Choose another model.")
        target = Target(np.arange(len(sample)), 2 * sample.arm + sample.y, sample.weight)
        settings = default_settings(len(sample), "effect") | {"seed": seed}
        settings |= {"objective": "multiclass", "num_class": 2 * sample.arms}
        given = checked_settings(self.lightgbm, yes_no=True)
        if given.get("objective", "multiclass") not in ("multiclass", "softmax"):
            raise InputError("LGWUM's objective is multiclass. Leave `objective` out.")
        recipe = Recipe("lightgbm", given, seed)
        self.booster_ = recipe.boost(feature_table(sample, self.n_jobs), target, settings)

    def _predict(self, x: Floats) -> Floats:
        joint = boosting.predict(self.booster_, x, self.n_jobs).reshape(-1, len(self.arms_), 2)
        return np.asarray(joint[:, :, 1] / joint.sum(axis=2))
