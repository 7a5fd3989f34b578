"""What each policy earns, and each offer's break-even cost, as tables."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.tables import UNKNOWN, Row, as_numbers, as_text
from uplift_core.study.break_even import OfferAccount
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.doubly_robust import DRScores

SPEND, ERUPT, GAIN = "Spend", "ERUPT", "Gain over best single action"


@dataclass(frozen=True)
class PolicyRow:
    """One policy, with the others that come to the same."""

    result: PolicyResult
    title: str
    same: list[PolicyResult]


def policy_rows(decision: Decision, has_limits: bool = False) -> list[PolicyRow]:
    """The advised policy first, since the top of the rest is partly luck; then by profit.

    The table knows of no limits, so where there are some its mark says so.
    """
    table, advised = decision.table, decision.advised.name
    rows = []
    for name, others in decision.distinct_policies.items():
        marks = {
            "advised with no limits" if has_limits else "advised": name == advised,
            "out of date": table[name].outdated,
        }
        shown = ", ".join(mark for mark, applies in marks.items() if applies)
        title = f"{table[name].title} ({shown})" if shown else table[name].title
        rows.append(PolicyRow(table[name], title, [table[other] for other in others]))
    return sorted(rows, key=lambda row: (row.result.name != advised, -row.result.profit.value))


def estimate_titles(decision: Decision) -> tuple[str, ...]:
    return SPEND, ERUPT, f"Extra {decision.dr_scores.economics.gain_word}", GAIN


def who_gets_what(shares: dict[str, float], between: str = " · ") -> str:
    given = [f"{offer}: {_share(share)}" for offer, share in list(shares.items())[1:] if share > 0]
    return between.join(given) or "Nobody"


def policy_table(decision: Decision, has_limits: bool = False) -> pd.DataFrame:
    """As text, users' own included. Money is the total for the audience."""
    dr_scores = decision.dr_scores
    money = partial(formats.money_estimate, currency=dr_scores.economics.currency)
    is_rate = dr_scores.study.eval_rows.outcome.is_yes_no
    outcome = formats.percent_estimate if is_rate else formats.number_estimate
    rows = [
        {
            "Policy": row.title + (f"\nSame as: {_same(row)}" if row.same else ""),
            "Who gets what": who_gets_what(row.result.shares, "\n"),
        }
        | _estimates(decision, row.result)
        for row in policy_rows(decision, has_limits)
    ]
    return as_text(rows, money, {ERUPT: outcome, GAIN: partial(money, signed=True)})


def policy_numbers(decision: Decision, has_limits: bool = False) -> pd.DataFrame:
    """The same table as numbers, to download."""
    return as_numbers(
        {
            "Policy": row.title,
            **{f"Share on {arm}": share for arm, share in row.result.shares.items()},
            **_estimates(decision, row.result),
            "Same as": _same(row),
        }
        for row in policy_rows(decision, has_limits)
    )


def _same(row: PolicyRow) -> str:
    return "; ".join(other.title for other in row.same)


def _estimates(decision: Decision, result: PolicyResult) -> dict[str, Estimate]:
    size = decision.dr_scores.audience_size
    totals = (
        result.spend.times(size),
        result.erupt,
        result.profit.times(size),
        result.over_single.times(size),
    )
    return dict(zip(estimate_titles(decision), totals, strict=True))


def _share(share: float) -> str:
    """Rounding must not turn a few into none, or most into all."""
    return formats.percent(share, decimals=0 if 0.01 <= share <= 0.99 or share == 1 else None)


FOR_ALL, FOR_PICKED = "Break-even, sent to everyone", "Break-even, sent to those chosen"
DISCOUNT, ANYWAY = "Discounts paid", "Of which paid needlessly"
ESTIMATES = (FOR_ALL, FOR_PICKED, DISCOUNT, ANYWAY)
COST = "Cost per contact"


def offer_table(dr_scores: DRScores, offers: list[OfferAccount]) -> pd.DataFrame:
    """As text. The discounts are totals for the audience."""
    currency = dr_scores.economics.currency
    table = as_text(_rows(dr_scores, offers), partial(formats.money_estimate, currency=currency))
    return table.assign(**{COST: table[COST].map(lambda cost: formats.money(cost, currency))})


def offer_numbers(dr_scores: DRScores, offers: list[OfferAccount]) -> pd.DataFrame:
    return as_numbers(_rows(dr_scores, offers))


def _rows(dr_scores: DRScores, offers: list[OfferAccount]) -> list[Row]:
    return [
        {
            "Offer": account.offer,
            COST: float(account.contact_cost),
            FOR_ALL: account.break_even_for_all,
            FOR_PICKED: account.break_even_for_picked or UNKNOWN,
            DISCOUNT: account.discount.times(dr_scores.audience_size),
            ANYWAY: account.discount_anyway.times(dr_scores.audience_size),
        }
        for account in offers
    ]
