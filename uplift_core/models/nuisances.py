"""The predictions that money needs whatever the model: base rates, purchases and order values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats
from uplift_core.economics import Economics, Pricing
from uplift_core.errors import InputError
from uplift_core.models.encoding import Encoding
from uplift_core.models.meta import SLearner
from uplift_core.models.outcome_model import MAX_ROWS, OutcomeModel, cross_fit_outcomes
from uplift_core.models.sample import Sample
from uplift_core.outcome import Outcome


@dataclass(frozen=True, eq=False)
class NuisancePredictions:
    """(rows, arms) arrays. `purchase` is None for a yes/no outcome, which is its own."""

    outcome: Floats
    purchase: Floats | None
    order_values: dict[str, Floats]

    def map(self, change: Callable[[Floats], Floats]) -> "NuisancePredictions":
        return NuisancePredictions.from_arrays(
            [change(array) for array in self.arrays], list(self.order_values)
        )

    @property
    def arrays(self) -> list[Floats]:
        purchase = [] if self.purchase is None else [self.purchase]
        return [self.outcome, *self.order_values.values(), *purchase]

    @classmethod
    def from_arrays(
        cls, arrays: list[Floats], order_value_names: list[str]
    ) -> "NuisancePredictions":
        purchase = arrays[-1] if len(arrays) > 1 + len(order_value_names) else None
        return cls(arrays[0], purchase, dict(zip(order_value_names, arrays[1:], strict=False)))

    def pricing(
        self,
        economics: Economics,
        arm_names: tuple[str, ...],
        known: pd.DataFrame,
        outcome: Outcome,
    ) -> Pricing:
        """`known` holds the value column, if the value is one that is known before the send."""
        value = economics.value
        worth: float | Floats
        if not isinstance(value, str):
            worth = value
        elif value in self.order_values:
            worth = self.order_values[value]
        else:
            worth = known_value(known, value)[:, None]
        return Pricing(economics.prices(arm_names, outcome), worth, self.purchase)


@dataclass(frozen=True, eq=False)
class NuisanceModels:
    encoding: Encoding | None  # None inside a learner, which has its own
    arm_names: list[str]
    outcome: OutcomeModel
    purchase: OutcomeModel | None
    order_values: dict[str, SLearner]

    @classmethod
    def fit(
        cls,
        sample: Sample,
        order_values: dict[str, Floats],
        outcome: Outcome,
        seed: int,
        n_jobs: int | None,
        encoding: Encoding | None = None,
    ) -> "NuisanceModels":
        """`order_values` are columns seen only for buyers."""
        capped = sample.at_most(MAX_ROWS)
        purchase = None
        if not sample.is_yes_no:
            bought = replace(capped, y=outcome.purchases(capped.y))
            purchase = cross_fit_outcomes(bought, seed, n_jobs).model
        value_models = {}
        for name, values in order_values.items():
            buyers = np.flatnonzero((sample.y == 1) & np.isfinite(values))
            orders = replace(sample.take(buyers), y=values[buyers].astype(float))
            value_models[name] = SLearner(n_jobs=n_jobs, random_state=seed).fit_sample(orders)
        outcome_model = cross_fit_outcomes(capped, seed, n_jobs).model
        return cls(encoding, list(sample.arm_names), outcome_model, purchase, value_models)

    def predict(
        self, x: Floats, arm_names: tuple[str, ...], n_jobs: int | None
    ) -> NuisancePredictions:
        order = [self.arm_names.index(name) for name in arm_names]
        return NuisancePredictions(
            self.outcome.predict(x, n_jobs)[:, order],
            self.purchase.predict(x, n_jobs)[:, order].clip(0, 1) if self.purchase else None,
            {name: model.predict_arms(x, arm_names) for name, model in self.order_values.items()},
        )


def known_value(known: pd.DataFrame, name: str) -> Floats:
    if name not in known:
        raise InputError(f"The value is the column {name!r}, but there is no such column here.")
    if not pd.api.types.is_numeric_dtype(known[name]):
        raise InputError(f"The value column {name!r} does not hold numbers. Choose another.")
    values = known[name].to_numpy(float, na_value=np.nan)
    if blanks := int((~np.isfinite(values)).sum()):
        raise InputError(
            f"The value column {name!r} is blank for {blanks:,} customers. Fill them in, or give "
            "one value for everyone."
        )
    return values
