"""Who gets what: the random slice, then the policy within the limits, then the hold-out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.parts import HOLD_OUT, SLICE, SLICE_ARM, Part, Scoring, draw
from uplift_core.campaign.record import Status
from uplift_core.errors import InputError
from uplift_core.policy.blocks import Block
from uplift_core.policy.budget import allocate_blocks
from uplift_core.policy.limits import CONTACTS, FIRST_ARM, SPEND, Limits
from uplift_core.policy.value import best_arm
from uplift_core.study.policies import advise
from uplift_core.study.spending import CostCalibration, calibrate_costs, calibration_for

DRAW_BINS = 2**16


@dataclass(frozen=True, eq=False)
class Assignment:
    """For every row of the audience. A held-out row's `arm` is the offer that it would have got.

    limits  what the random slice left for those contacted by the policy
    """

    status: Ints
    arm: Ints
    limits: Limits
    costs: CostCalibration
    slice_costs: CostCalibration


@dataclass(frozen=True, eq=False)
class Candidates:
    """The parts as blocks to allocate among. Rows that are spoken for gain nothing."""

    parts: list[Part]
    status: Ints
    costs: CostCalibration

    def __iter__(self) -> Iterator[Block]:
        for part in self.parts:
            gain = part.by_arm("priority")
            gain[self.status[part.place] != Status.NOT_TARGETED, 1:] = -1
            yield Block(gain, self.costs.cost(part.by_arm("redemption")), part.tiebreak())


def assign(
    scoring: Scoring, parts: list[Part], status: Ints, limits: Limits, holdout: float
) -> Assignment:
    """`status` comes from screening, and is filled in. The limits bind those really contacted."""
    accounts, study = scoring.accounts, scoring.accounts.study
    arm = np.zeros_like(status)
    advice = advise(accounts, scoring.policy, study.held_out)
    every_arm_in_turn = np.arange(len(study.judged)) % len(study.arm_names)
    slice_costs = calibration_for(accounts, advice, every_arm_in_turn)
    if scoring.random_share:
        limits = _less(limits, _draw_slice(scoring, parts, status, arm, slice_costs))

    with_held_out = limits.scaled(1 / (1 - holdout))
    eligible = np.count_nonzero(status == Status.NOT_TARGETED)
    costs = calibrate_costs(accounts, scoring.policy, with_held_out, int(eligible))
    candidates = Candidates(parts, status, costs)
    if limits == Limits():
        chosen = np.concatenate([best_arm(block.gain) for block in candidates])
    else:
        chosen = allocate_blocks(candidates, with_held_out)
    status[chosen > 0] = Status.CONTACTED
    arm += chosen

    assignment = Assignment(status, arm, limits, costs, slice_costs)
    if holdout:
        _hold_out(assignment, parts, holdout, scoring.seed)
    return assignment


def _draw_slice(
    scoring: Scoring, parts: list[Part], status: Ints, arm: Ints, costs: CostCalibration
) -> Floats:
    """Every arm, the control too, is equally likely. Returns what the slice uses of each limit."""
    arms = len(costs.contact)
    used = np.zeros(FIRST_ARM + arms)
    for part in parts:
        tiebreak = part.tiebreak()
        drawn = draw(tiebreak, scoring.seed, SLICE) < scoring.random_share
        rows = np.flatnonzero(drawn & (status[part.place] == Status.NOT_TARGETED))
        given = (draw(tiebreak[rows], scoring.seed, SLICE_ARM) * arms).astype(np.int8)
        arm[part.start + rows] = given
        status[part.start + rows] = np.where(given, Status.RANDOM_OFFER, Status.RANDOM_CONTROL)
        used += _use(part, rows, given, costs).sum(axis=0)
    return used


def _use(part: Part, rows: Ints, arm: Ints, costs: CostCalibration) -> Floats:
    """What each of the rows uses of each limit."""
    use = np.zeros((len(rows), FIRST_ARM + len(costs.contact)))
    use[:, SPEND] = costs.cost(part.by_arm("redemption"))[rows, arm].clip(0)
    use[:, CONTACTS] = arm > 0
    use[np.arange(len(rows)), FIRST_ARM + arm] = 1
    return use


def _less(limits: Limits, used: Floats) -> Limits:
    left = limits.room(len(used) - FIRST_ARM) - used
    if (left < 0).any():
        raise InputError(
            "The random slice alone would exceed the budget or a cap. Make it smaller, or raise "
            "the limit."
        )
    return replace(
        limits,
        budget=None if math.isinf(left[SPEND]) else float(left[SPEND]),
        max_contacts=None if math.isinf(left[CONTACTS]) else int(left[CONTACTS]),
        max_per_offer={offer: int(left[FIRST_ARM + offer]) for offer in limits.max_per_offer},
    )


def _hold_out(assignment: Assignment, parts: list[Part], share: float, seed: int) -> None:
    """Those with the lowest draws: `share` of them, or the few more that the limits demand."""

    def targeted() -> Iterator[tuple[Part, Ints, Ints]]:
        for part in parts:
            rows = np.flatnonzero(assignment.status[part.place] == Status.CONTACTED)
            yield part, rows, (draw(part.tiebreak()[rows], seed, HOLD_OUT) * DRAW_BINS).astype(int)

    room = assignment.limits.room(len(assignment.costs.contact))
    by_draw = np.zeros((DRAW_BINS + 1, len(room)))
    for part, rows, bins in targeted():
        use = _use(part, rows, assignment.arm[part.start + rows], assignment.costs)
        for limit, column in enumerate(use.T):
            by_draw[:, limit] += np.bincount(bins, column, DRAW_BINS + 1)
    from_here_up = by_draw[::-1].cumsum(axis=0)[::-1]
    everyone = from_here_up[0, CONTACTS]
    room[CONTACTS] = min(room[CONTACTS], everyone - round(share * everyone))
    cut = np.argmax((from_here_up <= room).all(axis=1))
    for part, rows, bins in targeted():
        assignment.status[part.start + rows[bins < cut]] = Status.HELD_OUT
