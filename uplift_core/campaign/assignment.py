"""Who gets what: the random slice, then the policy within the limits, then the hold-out."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.allocation import allocate_parts, limits_within, use_by_row
from uplift_core.campaign.draws import Purpose, draw
from uplift_core.campaign.parts import Fates, Part
from uplift_core.campaign.passes import Spread, total
from uplift_core.campaign.record import Status
from uplift_core.campaign.scoring import Scoring
from uplift_core.errors import InputError
from uplift_core.policy.limits import CONTACTS, Limits
from uplift_core.study.policies import advise
from uplift_core.study.spending import CostCalibration, calibrate_costs, calibration_for

DRAW_BINS = 2**16


@dataclass(frozen=True, eq=False)
class Terms:
    """What the rows were assigned by. `limits` are what the random slice left for the policy."""

    limits: Limits
    costs: CostCalibration
    slice_costs: CostCalibration


def assign(
    scoring: Scoring,
    parts: list[Part],
    open_rows: int,
    limits: Limits,
    holdout: float,
    spread: Spread,
) -> Terms:
    """Fills in the fates of the screened parts. The limits bind those really contacted."""
    accounts, study = scoring.accounts, scoring.accounts.study
    advice = advise(accounts, scoring.policy, study.held_out)
    every_arm_in_turn = np.arange(len(study.judged)) % len(study.arm_names)
    slice_costs = calibration_for(accounts, advice, every_arm_in_turn)
    if scoring.random_share:
        used = total(spread, partial(_used_by_slice, slice_costs), parts)
        limits = _left_by_slice(limits, limits.room(len(study.arm_names)) - used)

    with_held_out = limits.scaled(1 / (1 - holdout))
    costs = calibrate_costs(accounts, advice, with_held_out, open_rows)
    allocate_parts(parts, costs, with_held_out, spread)
    if holdout:
        by_draw = total(spread, partial(_use_by_draw, costs, scoring.seed), parts)
        cut = _first_draw_contacted(by_draw, limits.room(len(study.arm_names)), holdout)
        held_out = spread(partial(_held_out, scoring.seed, cut), parts)
        for part, fates in zip(parts, held_out, strict=True):
            part.save(fates)
    return Terms(limits, costs, slice_costs)


def _use(part: Part, status: Status, costs: CostCalibration) -> Floats:
    """What each of the rows with that status uses of each limit."""
    fates = part.fates()
    rows = fates.status == status
    return use_by_row(costs.cost(part.by_arm("redemption")[rows]), fates.arm[rows])


def _used_by_slice(costs: CostCalibration, part: Part) -> Floats:
    return np.asarray(_use(part, Status.RANDOM_OFFER, costs).sum(axis=0))


def _left_by_slice(limits: Limits, left: Floats) -> Limits:
    if (left < 0).any():
        raise InputError(
            "The random slice alone would exceed the budget or a cap. Make it smaller, or raise "
            "the limit."
        )
    return limits_within(limits, left)


def _draws(part: Part, seed: int) -> tuple[Ints, Ints]:
    """The targeted rows, and the bin of each one's draw for the hold-out."""
    rows = np.flatnonzero(part.fates().status == Status.CONTACTED)
    return rows, (draw(part.tiebreak()[rows], seed, Purpose.HOLD_OUT) * DRAW_BINS).astype(int)


def _use_by_draw(costs: CostCalibration, seed: int, part: Part) -> Floats:
    """(bins, limits). The last bin is empty, and stands for holding everyone out."""
    _, bins = _draws(part, seed)
    use = _use(part, Status.CONTACTED, costs)
    return np.column_stack([np.bincount(bins, column, DRAW_BINS + 1) for column in use.T])


def _first_draw_contacted(by_draw: Floats, room: Floats, share: float) -> int:
    """The lowest draws are held out: `share` of them, or the few more that the limits demand."""
    from_here_up = by_draw[::-1].cumsum(axis=0)[::-1]
    everyone = from_here_up[0, CONTACTS]
    leaves_enough = from_here_up[:, CONTACTS] <= everyone - round(share * everyone)
    return int(np.argmax(leaves_enough & (from_here_up <= room).all(axis=1)))


def _held_out(seed: int, cut: int, part: Part) -> Fates:
    rows, bins = _draws(part, seed)
    fates, held_out = part.fates(), rows[bins < cut]
    return fates.marked(held_out, Status.HELD_OUT, fates.arm[held_out])
