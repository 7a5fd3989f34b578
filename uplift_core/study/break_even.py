"""How dear each offer may get before it stops paying, and where its discounts go."""

from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.policy_value import Choice, aipw_scores
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.realised import realised_money

# Among fewer test customers than this, an interval says more about luck than about the offer.
FEWEST_PICKED = 30


@dataclass(frozen=True)
class OfferAccount:
    """One offer under a policy. The discounts are per customer of the whole audience.

    break_even_for_all     the cost per contact at which giving it to everyone earns nothing
    break_even_for_picked  the same for those whom the policy gives it, before the fixed cost;
                           None if it gives it to hardly anyone
    discount_anyway        the most of `discount` that can go to those who convert without the offer
    """

    offer: str
    contact_cost: float
    break_even_for_all: Estimate
    break_even_for_picked: Estimate | None
    discount: Estimate
    discount_anyway: Estimate


def offer_accounts(
    dr_scores: DRScores, choice: Choice, customers: Floats | None = None
) -> list[OfferAccount]:
    """`customers` are the audience's on each arm, where limits leave fewer than `choice` picks."""
    arms = len(dr_scores.study.arm_names)
    picked = dr_scores.audience_size * choice.shares(arms)
    kept = np.ones(arms) if customers is None else customers / picked.clip(1e-9)
    return [_account(dr_scores, choice, arm, kept[arm]) for arm in range(1, arms)]


def _account(dr_scores: DRScores, choice: Choice, arm: int, kept: float) -> OfferAccount:
    study, profit = dr_scores.study, dr_scores.profit[:, arm]
    offer = study.arm_names[arm]
    contact_cost = dr_scores.economics.contact_cost.get(offer, 0.0)
    gets_it = choice.gets(arm, len(profit))
    plain = study.inference.unlearned
    learned = plain if choice.arm is None else study.inference
    picked, for_picked = np.flatnonzero(gets_it), None
    if len(picked) >= FEWEST_PICKED:
        for_picked = learned.take(picked).mean(profit[picked]).plus(contact_cost)
    paid, paid_anyway = _discounts(dr_scores, arm)
    return OfferAccount(
        offer=offer,
        contact_cost=contact_cost,
        break_even_for_all=plain.mean(profit).plus(contact_cost - dr_scores.fixed_cost_each),
        break_even_for_picked=for_picked,
        discount=plain.mean(kept * gets_it * paid),
        discount_anyway=learned.mean(kept * gets_it * paid_anyway),
    )


def _discounts(dr_scores: DRScores, arm: int) -> tuple[Floats, Floats]:
    """Each row's score for the offer's discount, and for the part that it did not need to give.

    The second prices the control's purchases at this offer's discount. Someone whom the offer
    puts off is paid only if they still buy, so for them it is the first.
    """
    study, eval_rows = dr_scores.study, dr_scores.study.eval_rows
    pricing = dr_scores.pricing(study.out_of_fold)
    prices, every_arm = pricing.prices, np.ones(len(study.arm_names))
    amount, share = prices.amount[arm] * every_arm, prices.share[arm] * every_arm
    prices = replace(prices, contact=0 * every_arm, amount=amount, share=share)
    pricing = replace(pricing, prices=prices)
    expected = pricing.spend(study.out_of_fold.nuisances.outcome)
    _, realised = realised_money(eval_rows, dr_scores.economics, pricing)
    scores = aipw_scores(expected, eval_rows.arm, realised, eval_rows.propensity)
    is_put_off = expected[:, arm] < expected[:, 0]
    return scores[:, arm], np.where(is_put_off, scores[:, arm], scores[:, 0])
