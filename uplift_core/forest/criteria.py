"""How good a split is. Statistics only: nothing here knows of trees or bins."""

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.compiled import inner_kernel

EUCLIDEAN, KL, CHI_SQUARED, CTS, VARIANCE = range(5)
CRITERIA = {"euclidean": EUCLIDEAN, "kl": KL, "chi_squared": CHI_SQUARED, "cts": CTS}
NEEDS_RATES = (KL, CHI_SQUARED)
TINY = 1e-6


@inner_kernel
def divergence(criterion: int, p: float, q: float) -> float:
    """Between two yes/no distributions with rates p and q; Euclidean takes any means."""
    if criterion == EUCLIDEAN:
        return 2 * (p - q) ** 2
    p, q = min(max(p, TINY), 1 - TINY), min(max(q, TINY), 1 - TINY)
    if criterion == CHI_SQUARED:
        return (p - q) ** 2 / (q * (1 - q))
    return float(p * np.log2(p / q) + (1 - p) * np.log2((1 - p) / (1 - q)))


@inner_kernel
def node_worth(criterion: int, means: Floats, arms: int) -> float:
    """What a split tries to raise, given the node's mean in each arm."""
    if criterion == VARIANCE:
        return float(means[0] ** 2)
    worth = means[0] if criterion == CTS else 0.0
    for offer in range(1, arms):
        if criterion == CTS:
            worth = max(worth, means[offer])
        else:
            worth += divergence(criterion, means[offer], means[0])
    return float(worth)


@inner_kernel
def impurity(criterion: int, share: float) -> float:
    if criterion != KL:
        return 2 * share * (1 - share)
    share = min(max(share, TINY), 1 - TINY)
    return float(-share * np.log2(share) - (1 - share) * np.log2(1 - share))


@inner_kernel
def normaliser(criterion: int, left_mass: Floats, mass: Floats, arms: int) -> float:
    """At least 1/2, and larger for splits that separate the arms instead of the effects."""
    treated = treated_left = 0.0
    for offer in range(1, arms):
        treated += mass[offer]
        treated_left += left_mass[offer]
    share = treated / (treated + mass[0])
    treated_left /= treated
    control_left = left_mass[0] / mass[0]
    return float(
        impurity(criterion, share) * divergence(criterion, treated_left, control_left)
        + share * impurity(criterion, treated_left)
        + (1 - share) * impurity(criterion, control_left)
        + 0.5
    )
