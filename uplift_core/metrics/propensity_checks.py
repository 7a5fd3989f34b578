"""What a column of chances means: each row's chance of its own arm, or its chance of an offer.

Both are called a propensity, and one taken for the other finds effects where there are none. The
arms that the rows really got tell them apart.
"""

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError

BINS = 20
# Estimated chances are never exact, so a misfit must pass both a share and its own noise.
TOLERANCE, STANDARD_ERRORS = 0.08, 4
# By how much less chi-squared another reading must fit, to displace the chance of the own arm.
CLEARLY_BETTER = 6


def own_chances(chance: Floats, arm: Ints) -> Floats:
    """Each row's chance of the arm that it got, from a `propensity` with either meaning."""
    if not ((chance > 0) & (chance < 1)).all():
        raise InputError(
            "`propensity` must lie between 0 and 1, and be neither of them. Leave out the rows "
            "that could only get one arm: nobody can be compared with them."
        )
    every = chances_if_of_an_offer(chance, arm)
    own = chance if every is None else every[np.arange(len(arm)), arm]
    if not fits_arm_sizes(own, arm):
        raise InputError(
            "`propensity` does not fit the sizes of the arms. Give each row's chance of the arm "
            "that it got, or each row's chance of getting any offer."
        )
    return own


def chances_if_of_an_offer(chance: Floats, arm: Ints) -> Floats | None:
    """Every arm's, as (rows, arms), if `chance` is that of any offer. None if of the own arm.

    Any arm may be the control. With two, that also recognises the chance of the control.
    """
    counts = np.bincount(arm)
    if len(counts) == 2:
        error_as_own = _miscalibration(np.where(arm == 1, chance, 1 - chance), arm == 1)[0]
    else:
        totals, noise = _weighted_sizes(chance, arm)
        could_be_own = (totals >= (1 - TOLERANCE) * len(arm) - STANDARD_ERRORS * noise).all()
        error_as_own = -np.inf if could_be_own else np.inf
    fits = [_miscalibration(chance, arm != control) for control in range(len(counts))]
    control = min(range(len(counts)), key=lambda each: fits[each][0])
    error, is_tolerable = fits[control]
    if not is_tolerable or error > error_as_own - CLEARLY_BETTER:
        return None
    every = np.outer(chance, counts / (len(arm) - counts[control]))
    every[:, control] = 1 - chance
    in_doubt = (chance > 0) & (chance < 1)
    own = every[np.arange(len(arm)), arm]
    return every if fits_arm_sizes(own[in_doubt], arm[in_doubt]) else None


def fits_arm_sizes(own: Floats, arm: Ints) -> bool:
    """Weighted by 1 / chance, every arm stands for the same customers.

    They may be more than the rows, since the rows may be only some of a test's arms.
    """
    totals, noise = _weighted_sizes(own, arm)
    gaps = np.abs(np.subtract.outer(totals, totals))
    allowed = TOLERANCE * np.maximum.outer(totals, totals)
    return bool((gaps <= allowed + STANDARD_ERRORS * np.hypot.outer(noise, noise)).all())


def _weighted_sizes(own: Floats, arm: Ints) -> tuple[Floats, Floats]:
    """With their standard errors."""
    weight = 1 / own.clip(1e-12)
    return np.bincount(arm, weight).astype(float), np.sqrt(np.bincount(arm, weight**2))


def _miscalibration(chance: Floats, happened: Flags) -> tuple[float, bool]:
    """Hosmer and Lemeshow's chi-squared, less its expectation, and whether no bin is far out."""
    bins = np.rint(chance * BINS).astype(np.intp)
    rows, gaps = np.bincount(bins), np.bincount(bins, happened - chance)
    variances = np.bincount(bins, chance * (1 - chance))
    # One is added so that a single surprise in a nearly certain bin does not decide.
    error = ((gaps**2 - variances) / (variances + 1)).sum()
    allowed = TOLERANCE * rows + STANDARD_ERRORS * np.sqrt(variances + 1)
    return float(error), bool((np.abs(gaps) <= allowed).all())
