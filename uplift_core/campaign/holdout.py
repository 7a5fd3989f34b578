"""What a hold-out would cost and show, before the audience has been scored."""

import numpy as np

from uplift_core.policy.holdout_size import HoldoutTradeoff
from uplift_core.policy.limits import Limits
from uplift_core.policy.value import Choice
from uplift_core.study.accounts import Accounts
from uplift_core.study.money import realised_money
from uplift_core.study.policies import Policy, advise
from uplift_core.study.spending import calibrate_costs


def holdout_tradeoff(
    accounts: Accounts, policy: Policy, limits: Limits, audience: int
) -> HoldoutTradeoff | None:
    """For an audience like the test's customers. None if the policy targets next to nobody."""
    study, judged = accounts.study, accounts.study.judged
    arm = calibrate_costs(accounts, advise(accounts, policy, study.held_out), limits, audience).arm
    targeted = arm > 0
    groups = targeted & (judged.arm == arm), targeted & (judged.arm == 0)
    if min(map(np.count_nonzero, groups)) < 2:
        return None
    realised, _ = realised_money(judged, accounts.economics, accounts.pricing(study.held_out))
    profit = float(Choice(arm).collect(accounts.profit)[targeted].mean())
    with_offer, without = (float(realised[rows].std()) for rows in groups)
    return HoldoutTradeoff(round(audience * targeted.mean()), profit, with_offer, without)
