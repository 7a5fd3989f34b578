"""What each policy earns, and each offer's break-even cost, as tables."""

from dataclasses import dataclass

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.tables import (
    UNKNOWN,
    Quantity,
    ReportTable,
    Row,
    Writer,
    as_numbers,
    money_writer,
)
from uplift_core.study.break_even import OfferAccount
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.doubly_robust import DRScores

ERUPT, GAIN = "ERUPT", "Gain over best single action"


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


def who_gets_what(shares: dict[str, float], between: str = " · ") -> str:
    given = [f"{offer}: {_share(share)}" for offer, share in list(shares.items())[1:] if share > 0]
    return between.join(given) or "Nobody"


def policy_table(decision: Decision, has_limits: bool = False) -> ReportTable:
    """Money is the total for the audience."""
    economics, policies = decision.dr_scores.economics, policy_rows(decision, has_limits)
    rows: list[Row] = []
    detailed: list[Row] = []
    for row in policies:
        result, same = row.result, "; ".join(other.title for other in row.same)
        totals = _estimates(decision, result)
        title = f"{row.title}\nSame as: {same}" if same else row.title
        given = who_gets_what(result.shares, "\n")
        rows.append({"Policy": title, "Who gets what": given, **totals})
        shares = {f"Share on {arm}": Quantity.share(share) for arm, share in result.shares.items()}
        detailed.append(
            {"Policy": row.title, **shares, **totals, "Same as": same, "Name": result.name}
        )
    is_rate = decision.dr_scores.study.eval_rows.outcome.is_yes_no
    writers: dict[str, Writer] = {
        ERUPT: formats.percent_estimate if is_rate else formats.number_estimate,
        GAIN: money_writer(economics.currency, signed=True),
    }
    money = money_writer(economics.currency)
    return ReportTable("Policies", rows, money, writers, as_numbers(detailed), not has_limits)


def brief_policy_table(decision: Decision, has_limits: bool) -> ReportTable:
    """A line for each policy, by the name that `--policy` takes, for a terminal."""
    table, reported = policy_table(decision, has_limits), reported_policies(decision)
    rows: list[Row] = [
        {
            "Policy, with no limits" if has_limits else "Policy": row.result.name,
            "Contacted": Quantity.share(sum(list(row.result.shares.values())[1:]), decimals=0),
            **{k: cell for k, cell in _estimates(decision, row.result).items() if k != GAIN},
            "Same as": ", ".join(other.name for other in row.same),
        }
        for row in policy_rows(decision)
        if row.result in reported
    ]
    return ReportTable(table.name, rows, table.write, table.by_column)


def reported_policies(decision: Decision) -> list[PolicyResult]:
    """After a cluster's training, only those that were judged on every held-out row."""
    names = decision.totals.policies if decision.totals else decision.table
    return [decision.table[name] for name in names]


def _estimates(decision: Decision, result: PolicyResult) -> dict[str, Estimate]:
    size = decision.dr_scores.audience_size
    return {
        "Spend": result.spend.times(size),
        ERUPT: result.erupt,
        f"Extra {decision.dr_scores.economics.gain_word}": result.profit.times(size),
        GAIN: result.over_single.times(size),
    }


def _share(share: float) -> str:
    """Rounding must not turn a few into none, or most into all."""
    return formats.percent(share, decimals=0 if 0.01 <= share <= 0.99 or share == 1 else None)


def break_even_table(dr_scores: DRScores, offers: list[OfferAccount]) -> ReportTable:
    """The discounts are totals for the audience."""
    currency, size = dr_scores.economics.currency, dr_scores.audience_size
    rows: list[Row] = [
        {
            "Offer": account.offer,
            "Cost per contact": Quantity.money(account.contact_cost, currency, is_key=True),
            "Break-even, sent to everyone": account.break_even_for_all,
            "Break-even, sent to those chosen": account.break_even_for_picked or UNKNOWN,
            "Discounts paid": account.discount.times(size),
            "Of which paid needlessly": account.discount_anyway.times(size),
        }
        for account in offers
    ]
    return ReportTable("Break-even and discounts", rows, money_writer(currency))
