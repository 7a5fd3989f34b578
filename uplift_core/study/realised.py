"""What each customer of the test really earned and cost."""

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats
from uplift_core.economics import Economics, Pricing
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.models.nuisances import known_value

# A few refunds or late orders do not stop a column from being an order value.
STRAY_SHARE = 0.01
# Nor do many abandoned baskets, unless the column is a feature and so known before the send.
# Modelling a known value costs a little precision; deciding on a later one invents profit.
UNVOUCHED_STRAY_SHARE = 0.5


def is_buyers_only(experiment: Experiment, name: str) -> bool:
    """Whether a column is an amount that exists only because the customer bought."""
    column = experiment.column(name)
    if not pd.api.types.is_numeric_dtype(column):
        return False
    filled = np.nan_to_num(column.to_numpy()) != 0
    bought = experiment.y != 0
    among_buyers = (filled & bought).sum() / (bought.sum() or 1)
    among_others = (filled & ~bought).sum() / ((~bought).sum() or 1)
    strays = STRAY_SHARE if name in experiment.features else UNVOUCHED_STRAY_SHARE
    return bool(among_buyers > 0 and among_others < strays * among_buyers and not bought.all())


def order_value_columns(experiment: Experiment) -> list[str]:
    """The columns that, used as the value, must be modelled because they come after the send."""
    if not experiment.outcome.is_yes_no:
        return []
    return [name for name in experiment.columns if is_buyers_only(experiment, name)]


def value_columns(experiment: Experiment) -> list[str]:
    """The columns that could serve as the value of a conversion."""
    numbers = experiment.columns.select_dtypes("number")
    complete = {name for name in numbers if numbers[name].notna().all()} - set(experiment.leaks)
    known = {name for name in complete if not is_buyers_only(experiment, name)}
    return [name for name in numbers if name in {*known, *order_value_columns(experiment)}]


def check_economics(experiment: Experiment, economics: Economics) -> None:
    economics.prices(experiment.arm_names)
    value = economics.value
    if not isinstance(value, str):
        return
    if value in experiment.columns and is_buyers_only(experiment, value):
        if not experiment.outcome.is_yes_no:
            raise InputError(
                f"The outcome is already an amount, so {value!r} cannot be its value as well. "
                "Give a value of 1 and a margin."
            )
        return
    experiment.require_known_before(value, "the value")
    known_value(experiment.columns, value)


def realised_money(
    experiment: Experiment, economics: Economics, pricing: Pricing
) -> tuple[Floats, Floats]:
    """Each row's profit and spend under the arm that it got."""
    value = pricing.value
    if isinstance(economics.value, str):
        value = experiment.column(economics.value).to_numpy(float)
        # A buyer whose order value is blank counts at the predicted one.
        predicted = np.broadcast_to(pricing.value, (len(value), len(experiment.arm_names)))
        value = np.where(np.isnan(value), predicted[np.arange(len(value)), experiment.arm], value)
    return pricing.prices.realised(value, experiment.y, experiment.arm)
