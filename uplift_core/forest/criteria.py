"""How good a split is. Statistics only: nothing here knows of trees or bins.

The arrays have an entry for each candidate, and each loop is plain enough to vectorise.
"""

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.compiled import inner_kernel

EUCLIDEAN, KL, CHI_SQUARED, CTS, VARIANCE = range(5)
CRITERIA = {"euclidean": EUCLIDEAN, "kl": KL, "chi_squared": CHI_SQUARED, "cts": CTS}
NEEDS_RATES = (KL, CHI_SQUARED)
TINY = 1e-6
LEAST_NORMALISER = 0.5
ROOT_HALF_BITS = np.float64(0.5**0.5).view(np.int64)


@inner_kernel
def log2_ratio(p: float, q: float) -> float:
    """log2(p / q) to 1e-10. The library's logarithm is a call, which keeps a loop scalar."""
    bits = np.float64(p / q).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (near_one - 1) / (near_one + 1)
    ss = s * s
    series = 1 + ss * (1 / 3 + ss * (1 / 5 + ss * (1 / 7 + ss * (1 / 9 + ss * (1 / 11)))))
    return float(exponent + s * series * (2 / np.log(2)))


@inner_kernel
def divergence(criterion: int, p: float, q: float) -> float:
    """Between two yes/no distributions with rates p and q; Euclidean takes any means."""
    if criterion == EUCLIDEAN:
        return 2 * (p - q) * (p - q)
    p, q = min(max(p, TINY), 1 - TINY), min(max(q, TINY), 1 - TINY)
    if criterion == CHI_SQUARED:
        return (p - q) * (p - q) / (q * (1 - q))
    return p * log2_ratio(p, q) + (1 - p) * log2_ratio(1 - p, 1 - q)


@inner_kernel
def node_worths(criterion: int, means: Floats, worths: Floats) -> None:
    """What a split tries to raise, for each node of `worths`. means: (arms, as many or more)."""
    control = means[0]
    for node in range(len(worths)):
        own = control[node]
        worths[node] = own * own if criterion == VARIANCE else own if criterion == CTS else 0.0
    for offer in range(1, len(means)):
        # Named one by one, so that each gets a loop of its own.
        if criterion == EUCLIDEAN:
            _add_offer(EUCLIDEAN, means[offer], control, worths)
        elif criterion == KL:
            _add_offer(KL, means[offer], control, worths)
        elif criterion == CHI_SQUARED:
            _add_offer(CHI_SQUARED, means[offer], control, worths)
        else:
            _add_offer(CTS, means[offer], control, worths)


@inner_kernel
def _add_offer(criterion: int, offer: Floats, control: Floats, worths: Floats) -> None:
    for node in range(len(worths)):
        if criterion == CTS:
            worths[node] = max(worths[node], offer[node])
        else:
            worths[node] += divergence(criterion, offer[node], control[node])


@inner_kernel
def impurity(criterion: int, share: float) -> float:
    if criterion != KL:
        return 2 * share * (1 - share)
    share = min(max(share, TINY), 1 - TINY)
    return -share * log2_ratio(share, 1.0) - (1 - share) * log2_ratio(1 - share, 1.0)


@inner_kernel
def normalise(
    criterion: int, left: tuple[Floats, Floats], parent: tuple[float, float], gains: Floats
) -> None:
    """Divide by more for splits that separate the arms instead of the effects.

    `left` and `parent` are the mass of the control, and that of all arms.
    """
    if criterion == EUCLIDEAN:
        _normalise(EUCLIDEAN, left, parent, gains)
    elif criterion == KL:
        _normalise(KL, left, parent, gains)
    else:
        _normalise(CHI_SQUARED, left, parent, gains)


@inner_kernel
def _normalise(
    criterion: int, left: tuple[Floats, Floats], parent: tuple[float, float], gains: Floats
) -> None:
    (left_control, left_all), (control, everyone) = left, parent
    share = 1 - control / everyone
    balance, per_control, per_treated = (
        impurity(criterion, share),
        1 / control,
        1 / (everyone - control),
    )
    for cut in range(len(gains)):
        control_left = left_control[cut] * per_control
        treated_left = (left_all[cut] - left_control[cut]) * per_treated
        gains[cut] /= (
            balance * divergence(criterion, treated_left, control_left)
            + share * impurity(criterion, treated_left)
            + (1 - share) * impurity(criterion, control_left)
            + LEAST_NORMALISER
        )
