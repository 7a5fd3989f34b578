"""What a hold-out would cost and show, before the audience has been scored."""

import numpy as np

from uplift_core.policy.holdout_size import HoldoutTradeoff
from uplift_core.policy.limits import Limits
from uplift_core.policy.value import Choice
from uplift_core.study.accounts import Accounts
from uplift_core.study.money import realised_money
from uplift_core.study.peers import peers_by_offer
from uplift_core.study.policies import Policy, advise
from uplift_core.study.rehearsal import rehearse


def holdout_tradeoff(
    accounts: Accounts, policy: Policy, limits: Limits, audience: int
) -> HoldoutTradeoff | None:
    """For an audience like the test's customers. None if the policy targets next to nobody."""
    study, judged = accounts.study, accounts.study.judged
    advice = advise(accounts, policy, study.held_out)
    tried = rehearse(accounts, advice, limits, audience)
    arm = tried.arm.copy()
    for offer, peers in peers_by_offer(judged, advice, tried.arm).items():
        if tried.customers[offer]:
            arm[peers[tried.arm[peers] == 0]] = offer
    targeted = arm > 0
    groups = targeted & (judged.arm == arm), targeted & (judged.arm == 0)
    if min(map(np.count_nonzero, groups)) < 2:
        return None
    realised, _ = realised_money(judged, accounts.economics, accounts.pricing(study.held_out))
    profit = float(Choice(arm).collect(accounts.profit)[targeted].mean())
    with_offer, without = (float(realised[rows].std()) for rows in groups)
    return HoldoutTradeoff(round(tried.customers[1:].sum()), profit, with_offer, without)
