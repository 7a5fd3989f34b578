"""A trained model as a study keeps it."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.models.contract import UpliftModel
from uplift_core.models.rebalancing import correct_thinning


@dataclass(frozen=True, eq=False)
class Fitted:
    """`non_buyers_kept` is below 1 where it was trained on thinned rows."""

    model: UpliftModel
    non_buyers_kept: float = 1.0

    def predict(self, x: Floats, arm_names: tuple[str, ...]) -> Floats:
        by_arm = self.model.predict_arms(x, arm_names)
        if self.non_buyers_kept < 1:
            by_arm = correct_thinning(by_arm, self.non_buyers_kept)
        return by_arm.astype(np.float32)
