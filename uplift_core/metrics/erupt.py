"""The expected outcome under a policy, from a test's own rows and no model."""

import numpy as np
from numpy.typing import ArrayLike

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.experiment import share_of_own_arm
from uplift_core.metrics import inputs
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.means import BinMeans


def erupt(
    y: ArrayLike, treatment: ArrayLike, policy: ArrayLike, propensity: ArrayLike | None = None
) -> Estimate:
    """The mean outcome of rows that got the arm `policy` names, each weighted by 1 / propensity.

    Parameters
    ----------
    y : array of shape (rows,)
        The outcome.
    treatment, policy : arrays of shape (rows,)
        The arm that each row got, and the one that it would get, by a model that never saw it.
    propensity : array of shape (rows,), optional
        Each row's chance of the arm that it got, or of any offer; by default, the arms' shares.

    Returns
    -------
    Estimate
        `value`, and the `low` and `high` of its 95% interval.

    References
    ----------
    "Plain ERUPT" in docs/methods.md.
    """
    inputs.require_same_index(y=y, treatment=treatment, policy=policy, propensity=propensity)
    outcome = inputs.numbers(y, "y")
    got = inputs.arm_labels(treatment, "treatment")
    wanted = inputs.arm_labels(policy, "policy")
    inputs.require_same_length(y=outcome, treatment=got, policy=wanted)
    arm, names = got.factorize()
    if len(names) < 2:
        raise InputError("`treatment` has fewer than two arms, so no policy can be compared.")
    unknown = wanted[~wanted.isin(names)]
    if len(unknown):
        raise InputError(
            f"`policy` names the arm {unknown.iloc[0]!r}, which nobody in the test got. "
            f"The arms are {', '.join(map(repr, names))}."
        )
    matches = (got == wanted).to_numpy()
    if not matches.any():
        raise InputError("No row got the arm that `policy` names for it. Use a larger test.")
    if propensity is None:
        weight: Floats = 1 / share_of_own_arm(arm)
    else:
        weight = inputs.inverse_propensity(propensity, arm)
    return BinMeans.of(outcome, np.array(matches), weight).mean(1).at(0)
