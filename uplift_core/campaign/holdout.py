"""What a hold-out would cost and show, before the audience has been scored."""

import numpy as np

from uplift_core.allocation.holdout_size import HoldoutTradeoff
from uplift_core.allocation.limits import Limits
from uplift_core.metrics.policy_value import Choice
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.peers import reference_rows_by_offer
from uplift_core.study.policies import Policy, advise
from uplift_core.study.realised import realised_money
from uplift_core.study.rehearsal import rehearse


def holdout_tradeoff(
    dr_scores: DRScores, policy: Policy, limits: Limits, audience: int
) -> HoldoutTradeoff | None:
    """For an audience like the test's customers. None if the policy targets next to nobody."""
    study, eval_rows = dr_scores.study, dr_scores.study.eval_rows
    advice = advise(dr_scores, policy, study.out_of_fold)
    tried = rehearse(dr_scores, advice, limits, audience)
    arm = tried.arm.copy()
    for offer, reference_rows in reference_rows_by_offer(eval_rows, advice, tried.arm).items():
        if tried.customers[offer]:
            arm[reference_rows[tried.arm[reference_rows] == 0]] = offer
    targeted = arm > 0
    groups = targeted & (eval_rows.arm == arm), targeted & (eval_rows.arm == 0)
    if min(map(np.count_nonzero, groups)) < 2:
        return None
    realised, _ = realised_money(
        eval_rows, dr_scores.economics, dr_scores.pricing(study.out_of_fold)
    )
    profit = float(Choice(arm).collect(dr_scores.profit)[targeted].mean())
    with_offer, without = (float(realised[rows].std()) for rows in groups)
    return HoldoutTradeoff(round(tried.customers[1:].sum()), profit, with_offer, without)
