"""Real spend against the budget, over many simulated tests whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.limits import Limits
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.outcome import Outcome
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.plan import Plan
from uplift_core.study.policies import advise, model_policy
from uplift_core.study.rehearsal import limits_on_targeted, rehearse
from uplift_core.study.spending import control_redemptions, redemptions
from uplift_core.study.study import Customers, Study

ROWS, TESTS = 4_000, 300
ARMS = ("Usual", "Coupon")


def customers(rng, spread):
    """With their true chances. The model is noisy and a fifth too low; orders vary by `spread`."""
    base = rng.uniform(0.05, 0.25, ROWS)
    chances = np.column_stack([base, base + rng.uniform(-0.05, 0.3, ROWS)])
    predicted = 0.8 * chances * rng.lognormal(0, 0.2, chances.shape)
    nuisances = NuisancePredictions(predicted, predicted if spread else None, {})
    ids = pd.Series(np.arange(ROWS), name="row")
    return Customers(ids, pd.DataFrame({"base": base}), nuisances, {"t": predicted}), chances


def outcomes(rng, chances, arm, spread):
    bought = rng.random(ROWS) < chances[np.arange(ROWS), arm]
    return bought * rng.lognormal(-(spread**2) / 2, spread, ROWS)


def spend_over_budget(seed, costs, budget, risk, spread):
    rng = np.random.default_rng(seed)
    tested, chances = customers(rng, spread)
    arm = rng.integers(2, size=ROWS).astype(np.int8)
    outcome, columns = outcomes(rng, chances, arm, spread), tested.columns
    test = Experiment(
        columns,
        arm,
        outcome,
        share_of_own_arm(arm),
        ARMS,
        Outcome.of("y", outcome),
        tested.ids,
        columns[[]],
    )
    study = Study(Plan((ModelSpec("t", "t"),)), test, np.zeros_like(arm), tested, ROWS, costs)
    dr_scores, limits = DRScores(study, costs), Limits(budget, budget_risk=risk)
    policy = model_policy(dr_scores, study.plan.lead)
    charges = rehearse(dr_scores, advise(dr_scores, policy, tested), limits, ROWS).charges

    audience, chances = customers(rng, spread)
    advice = advise(dr_scores, policy, audience)
    block, saved = charges.block(advice.priority, redemptions(dr_scores, advice), study.tiebreak)
    left = charges.left_for_offers(ROWS, control_redemptions(dr_scores, advice).sum())
    if left + saved < 0:
        return np.nan  # The list is refused.
    arm = allocate_blocks([block.contiguous()], limits_on_targeted(limits, left, saved, 0))
    outcome = outcomes(rng, chances, arm, spread)
    return costs.prices(ARMS).spend(costs.value * outcome, outcome > 0, arm).sum() / budget


COUPON = Economics(40.0, contact_cost={"Coupon": 0.1}, discount_share={"Coupon": 0.1})
BOTH_OFFERS = Economics(40.0, conversion_cost={"Usual": 3.0, "Coupon": 6.0})
DEARER_CONTROL = Economics(40.0, conversion_cost={"Usual": 5.0, "Coupon": 2.5})


@pytest.mark.parametrize(
    ("costs", "budget", "risk", "spread"),
    [
        (COUPON, 1_500, 0.05, 0.0),
        (COUPON, 1_500, 0.25, 0.0),
        (COUPON, 400, 0.05, 1.0),
        (BOTH_OFFERS, 3_500, 0.05, 0.0),
        (DEARER_CONTROL, 3_000, 0.05, 0.0),
    ],
)
def test_the_budget_is_passed_about_as_often_as_asked(costs, budget, risk, spread):
    ratios = np.array([spend_over_budget(n, costs, budget, risk, spread) for n in range(TESTS)])
    assert np.isnan(ratios).mean() < 0.2
    luck = 2.5 * (risk * (1 - risk) / TESTS) ** 0.5
    assert np.mean(ratios > 1) < risk + luck
    # What a perfect allowance would leave unspent is the gap from the mean to this quantile.
    mean = np.nanmean(ratios)
    assert 1 - mean < 1.6 * (np.nanquantile(ratios, 1 - risk) - mean)
