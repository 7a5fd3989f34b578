"""Whether a budget will hold, in plain words."""

from uplift_core.report import formats
from uplift_core.study.budgeting import Budgeted

# Below this the range's upper end is inside the budget.
SMALL_CHANCE = 0.025


def budget_risk(budgeted: Budgeted) -> str:
    budget, spend = budgeted.targeting.budget, budgeted.spend
    assert budget is not None
    currency, chance = budgeted.decision.accounts.economics.currency, budgeted.chance_over_budget

    def money(amount: float) -> str:
        return formats.money(amount, currency)

    if spend.low == spend.high:
        fits = "over" if chance else "within"
        return f"Spend is exactly {money(spend.value)}, {fits} the budget of {money(budget)}."
    likely = formats.chance(chance).lower()
    risk = (
        f"Discounts are paid only when they are used, so expect to spend "
        f"{formats.interval(spend, money)}. The chance of going over {money(budget)} is {likely}."
    )
    safe = float(f"{budget - (spend.high - spend.value):.3g}")
    if chance <= SMALL_CHANCE or safe <= 0:
        return risk
    return f"{risk} If that is a hard limit, enter about {money(safe)} instead."
