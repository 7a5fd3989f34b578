"""Whether a budget will hold, in plain words."""

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.study.spending import chance_over_budget


def budget_risk(spend: Estimate, budget: float, currency: str) -> str:
    def money(amount: float) -> str:
        return formats.money(amount, currency)

    chance = chance_over_budget(spend, budget)
    if spend.low == spend.high:
        fits = "over" if chance else "within"
        return f"Spend is exactly {money(spend.value)}, {fits} the budget of {money(budget)}."
    return (
        f"Discounts are paid only when they are used, so expect to spend "
        f"{formats.money_estimate(spend, currency)}. The chance of going over the budget of "
        f"{money(budget)} is {formats.chance(chance).lower()}."
    )
