"""The policy table: who gets what under each policy, and what it spends and earns."""

from functools import partial

import pandas as pd

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.estimate_columns import as_numbers, as_text
from uplift_core.study.decision import Decision, PolicyResult

SPEND, ERUPT, PROFIT, GAIN = "Spend", "ERUPT", "Extra profit", "Gain over best single action"
ESTIMATES = (SPEND, ERUPT, PROFIT, GAIN)


def ranked_policies(decision: Decision) -> list[PolicyResult]:
    """The advised policy first, since the top of the rest is partly luck; then by profit."""
    advised = decision.advised.name
    return sorted(decision.table.values(), key=lambda row: (row.name != advised, -row.profit.value))


def marked_title(decision: Decision, result: PolicyResult) -> str:
    marks = {"advised": result.name == decision.advised.name, "out of date": result.outdated}
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{result.title} ({shown})" if shown else result.title


def who_gets_what(result: PolicyResult, between: str = " · ") -> str:
    offers = list(result.shares.items())[1:]
    given = [f"{offer}: {_share(share)}" for offer, share in offers if share > 0]
    return between.join(given) or "Nobody"


def policy_table(decision: Decision, between_offers: str = " · ") -> pd.DataFrame:
    """As text, users' own included. Money is the total for the audience."""
    accounts = decision.accounts
    money = partial(formats.money_estimate, currency=accounts.economics.currency)
    is_rate = accounts.study.judged.is_yes_no
    outcome = formats.percent_estimate if is_rate else formats.number_estimate
    rows = [
        {
            "Policy": marked_title(decision, result),
            "Who gets what": who_gets_what(result, between_offers),
        }
        | _estimates(result, accounts.audience_size)
        for result in ranked_policies(decision)
    ]
    return as_text(rows, money, {ERUPT: outcome, GAIN: partial(money, signed=True)})


def policy_numbers(decision: Decision) -> pd.DataFrame:
    """The same table as numbers, to download."""
    return as_numbers(
        {
            "Policy": marked_title(decision, result),
            **{f"Share on {arm}": share for arm, share in result.shares.items()},
            **_estimates(result, decision.accounts.audience_size),
        }
        for result in ranked_policies(decision)
    )


def _estimates(result: PolicyResult, audience_size: int) -> dict[str, Estimate]:
    return {
        SPEND: result.spend.times(audience_size),
        ERUPT: result.erupt,
        PROFIT: result.profit.times(audience_size),
        GAIN: result.over_single.times(audience_size),
    }


def _share(share: float) -> str:
    """Rounding must not turn a few into none, or most into all."""
    return formats.percent(share, decimals=0 if 0.01 <= share <= 0.99 or share == 1 else None)
