"""Whether the split was plainly random and, if it was not, what to adjust for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Ints
from uplift_core.data import assignment
from uplift_core.data.assignment import Assignment
from uplift_core.data.checks.balance import BalanceTest
from uplift_core.data.notes import listed, quoted
from uplift_core.data.questions import AFTER_SEND, BEFORE_SEND, Question
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Balance, Check
from uplift_core.errors import InputError

MOST_EXACT_STRATA = 50
HIDDEN_CAUSES = (
    "Causes of the split that are not in the file cannot be ruled out, so confirm the result "
    "with a random hold-out."
)

Gaps = dict[str, tuple[float, bool]]


@dataclass(frozen=True, eq=False)
class Findings:
    """`assignment` is None for a plain random split."""

    assignment: Assignment | None
    balance: tuple[Balance, ...]
    checks: tuple[Check, ...]


def examine_design(frame: pd.DataFrame, features: list[str], arm: Ints, roles: Roles) -> Findings:
    raw = _gaps(frame[features], arm, None)
    confirmed = [n for n in features if n in (*(roles.features or ()), *roles.before_send)]
    chances = _stated_assignment(frame, arm, roles)
    adjusted = _gaps(frame[features], arm, chances) if chances else raw
    causes = [name for name in _differing(adjusted) if name in confirmed]
    if causes and not roles.propensity:
        chances = _adjusting_for(frame, [*roles.strata, *causes], confirmed, arm)
        adjusted = _gaps(frame[features], arm, chances)
    balance = tuple(
        Balance(name, *raw[name], adjusted[name][0] if chances else None) for name in features
    )
    unexplained = [name for name in _differing(adjusted) if name not in confirmed]
    checks = [_balance_check(_differing(adjusted), unexplained, chances is not None)]
    if chances:
        checks.append(_assignment_check(chances, is_stated=not causes or bool(roles.propensity)))
    return Findings(chances, balance, tuple(checks))


def _stated_assignment(frame: pd.DataFrame, arm: Ints, roles: Roles) -> Assignment | None:
    if roles.propensity and roles.strata:
        raise InputError("Give either a column of chances or the strata, not both.")
    for name in filter(None, (roles.propensity, *roles.strata)):
        if name not in frame:
            raise InputError(f"{quoted(name)} is free text, so it cannot describe the split.")
    if roles.propensity:
        chance = frame[roles.propensity]
        if isinstance(chance.dtype, pd.CategoricalDtype):
            raise InputError(f"{quoted(roles.propensity)} should hold chances between 0 and 1.")
        return assignment.from_column(roles.propensity, chance.to_numpy(np.float64), arm)
    return assignment.from_strata(frame[list(roles.strata)], arm) if roles.strata else None


def _adjusting_for(
    frame: pd.DataFrame, causes: list[str], confirmed: list[str], arm: Ints
) -> Assignment:
    """A few large groups are balanced exactly by their own shares. Anything else needs a model."""
    causes = list(dict.fromkeys(causes))
    groups = int(assignment.stratum_codes(frame[causes]).max()) + 1
    if groups <= min(MOST_EXACT_STRATA, len(arm) / (50 * (int(arm.max()) + 1))):
        by_group = assignment.from_strata(frame[causes], arm)
        if not _differing(_gaps(frame[confirmed], arm, by_group)):
            return by_group
    return assignment.estimated(frame[list(dict.fromkeys(causes + confirmed))], arm)


def _gaps(features: pd.DataFrame, arm: Ints, chances: Assignment | None) -> Gaps:
    weights = None
    if chances:
        if not np.bincount(arm[chances.comparable], minlength=int(arm.max()) + 1).all():
            raise InputError(
                f"The arm follows almost entirely from {listed(chances.columns)}, so there are no "
                "alike customers in different arms to compare. If that was recorded after the "
                "send, leave it out. Otherwise run a test with a random control group."
            )
        kept = chances.comparable
        features, arm, weights = features[kept], arm[kept], 1 / chances.own[kept]
    test = BalanceTest(arm, weights, features.shape[1])
    return {name: test.run(features[name]) for name in features}


def _differing(gaps: Gaps) -> list[str]:
    """The largest difference first."""
    return sorted((name for name in gaps if gaps[name][1]), key=lambda name: -gaps[name][0])


def _balance_check(differing: list[str], unexplained: list[str], is_adjusted: bool) -> Check:
    if unexplained:
        message = (
            f"The arms differ in {listed(unexplained)} by more than chance allows. A column that "
            "was recorded after the send must be left out. If it was known before the send, the "
            "split depended on it, and the result must be adjusted for that. Say which it is."
        )
        return Check("Balance", "stop", message, tuple(map(_timing_question, unexplained)))
    if differing:
        message = (
            f"Even after adjusting, the arms differ in {listed(differing)}, so some bias may be "
            "left. If you know how the split was made, give its strata or its chances."
        )
        return Check("Balance", "warning", message)
    after = " after adjusting" if is_adjusted else ""
    return Check("Balance", "ok", f"The arms are alike in every feature{after}, within chance.")


def _timing_question(name: str) -> Question:
    text = f"{quoted(name)} differs between the arms. When was it recorded?"
    return Question("timing", text, (BEFORE_SEND, AFTER_SEND), name)


def _assignment_check(chances: Assignment, is_stated: bool) -> Check:
    how = {
        "column": "is taken from",
        "strata": "is its share within each group of",
        "estimated": "is estimated from",
    }[chances.design]
    message = (
        f"The chance of each arm {how} {listed(chances.columns)}. Every model and estimate is "
        "weighted by it, and the plain A/B difference is not the effect."
    )
    if trimmed := int((~chances.comparable).sum()):
        message += f" {trimmed:,} customers are left out. {assignment.TRIMMING_RULE}"
    if not is_stated:
        message += f" {HIDDEN_CAUSES}"
    return Check("Unequal assignment", "ok" if is_stated and not trimmed else "warning", message)
