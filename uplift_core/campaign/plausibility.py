"""Whether a file of outcomes is whole, judged by what such customers did in the test.

Those who were not contacted should buy about as often, and as much, as their like did in the
test's control. A change of season is allowed for, and then chance on top of it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.campaign.database import Database
from uplift_core.campaign.outcomes import Orders
from uplift_core.campaign.record import Record, Status
from uplift_core.campaign.scoring import policy_named
from uplift_core.campaign.window import WINDOW_ANSWER, Gap
from uplift_core.data.orders import OrderTotals
from uplift_core.metrics.policy_value import best_arm
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import advise
from uplift_core.study.projection import reference_rows_by_offer

# What a season can do to the odds of buying, and to the amount that a buyer spends.
SEASON_ODDS, SEASON_AMOUNT = 1.55, 1.45
LEAST_ROOM = 0.05
BEYOND_CHANCE = 2.5  # Standard errors, for several comparisons at once.
# Beyond this many times the usual room, no season is offered as the explanation.
WILDEST_SEASON = 2
# A file that shows signs of being cut passes only with at least this share of the test's buyers.
FULL_DESPITE_GAP = 0.8
WIDE_GAP = 0.6
CENTS = (30, 300)
FEWEST_BUYERS = 5
NEARLY_ALL = 0.9
EXPORT_AGAIN = "Export every order of all customers, contacted or not, over the test's period."
CUT_SHORT = f"So the file seems cut short. {EXPORT_AGAIN}"
SEEN = """
    WITH sized AS (SELECT *, ln(nullif(abs({amount}), 0)) AS size FROM found),
    customers AS (SELECT status, arm, count(*) AS customers FROM ledger GROUP BY ALL),
    bought AS (
        SELECT status, arm, count(*) AS in_file, count(*) FILTER (outcome != 0) AS buyers,
            count(size) FILTER (outcome != 0) AS sized,
            sum(size) FILTER (outcome != 0) AS sizes
        FROM sized GROUP BY ALL
    )
    SELECT * FROM customers LEFT JOIN bought USING (status, arm)
"""
# In this order numbers sort by size, and so do codes of one form.
SPAN_OF_IDS = f"""
    WITH ends AS (SELECT min((strlen(id), id)) AS low, max((strlen(id), id)) AS high FROM found)
    SELECT avg(((strlen(id), id) BETWEEN low AND high)::INT), any_value(low)[2], any_value(high)[2]
    FROM ledger, ends WHERE status IN ({Status.CONTACTED.value}, {Status.HELD_OUT.value})
"""


@dataclass(frozen=True)
class Habits:
    """Of some of the test's rows: the share who bought, and a buyer's log amount."""

    rate: float
    rows: int
    size: float
    size_variance: float
    buyers: int


@dataclass(frozen=True)
class AgainstTest:
    """Customers of the campaign beside their like in the test. A "buyer" has any outcome.

    size_excess  the mean log of a buyer's amount, less the test's
    """

    customers: int = 0
    in_file: int = 0
    buyers: int = 0
    expected: float = 0.0
    test_rows: float = math.inf
    usual_size: float = math.nan
    size_excess: float = 0.0
    size_error: float = math.inf

    @classmethod
    def of(cls, cells: list[tuple[pd.Series, Habits]]) -> "AgainstTest":
        """Each cell is a row of SEEN, with the habits of its like."""
        customers = sum(int(cell["customers"]) for cell, _ in cells)
        if not customers:
            return cls()
        pooled = cls(
            customers,
            sum(int(cell["in_file"]) for cell, _ in cells),
            sum(int(cell["buyers"]) for cell, _ in cells),
            sum(cell["customers"] * like.rate for cell, like in cells),
            1 / sum((cell["customers"] / customers) ** 2 / like.rows for cell, like in cells),
        )
        cells = [(c, like) for c, like in cells if c["sized"] and like.buyers >= FEWEST_BUYERS]
        if not (sized := sum(cell["sized"] for cell, _ in cells)):
            return pooled
        usual = sum(cell["sized"] * like.size for cell, like in cells) / sized
        variance = sum(
            like.size_variance * cell["sized"] * (1 + cell["sized"] / like.buyers)
            for cell, like in cells
        )
        excess = sum(cell["sizes"] for cell, _ in cells) / sized - usual
        error = math.sqrt(variance) / sized if sized >= FEWEST_BUYERS else math.inf
        return replace(pooled, usual_size=usual, size_excess=excess, size_error=error)

    @property
    def ratio(self) -> float:
        return self.buyers / self.expected if self.expected else 1.0

    def rate_departure(self, room: float) -> int:
        """-1 or 1 if the rate is lower or higher than that factor on the odds can explain."""
        if not self.customers:
            return 0
        usual = self.expected / self.customers
        # Few test rows may by luck have held hardly any buyer.
        generous = min(usual + 1 / self.test_rows, 1)
        low, high = _with_odds_times(usual, 1 / room), _with_odds_times(generous, room)
        low, high = min(low, usual * (1 - LEAST_ROOM)), min(max(high, usual * (1 + LEAST_ROOM)), 1)
        # On this scale a rate's error depends only on the number of rows.
        seen, least, most = 2 * np.arcsin(np.sqrt([self.buyers / self.customers, low, high]))
        reach = BEYOND_CHANCE * math.sqrt(1 / self.customers + 1 / self.test_rows)
        # The scale flatters a count of nearly nothing, so one buyer is given the doubt.
        lenient = 2 * math.asin(math.sqrt(min((self.buyers + 0.5) / self.customers, 1)))
        return int(seen > most + reach) - int(lenient < least - reach)

    def size_departs(self, room: float) -> bool:
        return abs(self.size_excess) > math.log(room) + BEYOND_CHANCE * self.size_error


def _with_odds_times(rate: float, factor: float) -> float:
    return rate * factor / (1 - rate + rate * factor)


def doubts(
    database: Database, record: Record, dr_scores: DRScores, orders: Orders
) -> list[Question]:
    """After `match`. A question with no answers can only be met with another file."""
    options, test = orders.reading.options, dr_scores.study.eval_rows
    amount = "value" if test.outcome.is_yes_no else "outcome"
    seen = database.sql(SEEN.format(amount=amount)).df().astype(float).fillna(0)
    groups = _compare(seen, record, dr_scores, options.order_value)
    # An audience that is unlike the test may buy unlike it too.
    unlike = 1 + max((each.distance for each in record.drift if each.beyond_chance), default=0)
    name = orders.reading.outcome or test.outcome.name
    found = [_about_amounts(groups, SEASON_AMOUNT * unlike, orders)]
    if not options.as_is:
        gaps = [*orders.gaps, *_missing_ids(database, groups)]
        found.append(_about_rate(groups, SEASON_ODDS * unlike**2, gaps, name, orders))
    return [question for question in found if question]


@dataclass(frozen=True)
class ComparedGroups:
    """`untreated` pools those held out with those left alone, if the file covers them too."""

    held_out: AgainstTest
    untreated: AgainstTest
    not_contacted: AgainstTest
    contacted: AgainstTest
    contacted_in_vain: AgainstTest


def _compare(
    seen: pd.DataFrame, record: Record, dr_scores: DRScores, value_name: str | None
) -> ComparedGroups:
    test = dr_scores.study.eval_rows
    outcome = test.outcome.turned(test.y)
    amounts = np.zeros(len(test)) if test.outcome.is_yes_no else outcome
    if value_name:
        amounts = np.nan_to_num(test.column(str(record.economics.value)).to_numpy(float))
    reference_rows = _reference_rows(seen, record, dr_scores)

    def compare(*statuses: Status, as_sent: bool = False) -> AgainstTest:
        cells = []
        for _, cell in seen[seen["status"].isin(statuses)].iterrows():
            arm = int(cell["arm"])
            is_drawn = cell["status"] in (Status.RANDOM_OFFER, Status.RANDOM_CONTROL)
            rows = np.arange(len(test)) if is_drawn else reference_rows[arm]
            rows = rows[test.arm[rows] == (arm if as_sent else 0)]
            if len(rows):
                cells.append(
                    (cell, _habits(outcome[rows] != 0, amounts[rows], test.propensity[rows]))
                )
        return AgainstTest.of(cells)

    unsent, sent = (Status.HELD_OUT, Status.RANDOM_CONTROL), (Status.CONTACTED, Status.RANDOM_OFFER)
    held_out, everyone = compare(*unsent), compare(*unsent, Status.NOT_TARGETED)
    untreated = everyone if everyone.buyers > held_out.buyers else held_out
    return ComparedGroups(
        held_out, untreated, everyone, compare(*sent, as_sent=True), compare(*sent)
    )


def _reference_rows(seen: pd.DataFrame, record: Record, dr_scores: DRScores) -> dict[int, Ints]:
    """The test's rows that the campaign's policy would give each arm, under its limits."""
    study = dr_scores.study
    advice = advise(dr_scores, policy_named(dr_scores, record.policy), study.out_of_fold)
    arm = best_arm(advice.priority).copy()
    pool = seen[seen["status"] <= Status.HELD_OUT]
    shares = pool.groupby("arm")["customers"].sum() / pool["customers"].sum()
    limits = record.targeting
    if limits.budget or limits.max_contacts or limits.max_per_offer or limits.min_return:
        for offer in range(1, len(study.arm_names)):
            rows = np.flatnonzero(arm == offer)
            gain, cost = advice.priority[rows, offer], advice.spend[rows, offer]
            by_return = (limits.budget or limits.min_return) and (cost > 0).all()
            in_line = rows[np.argsort(-(gain / cost if by_return else gain), kind="stable")]
            arm[in_line[round(shares.get(offer, 0) * len(arm)) :]] = 0
    reference_rows = reference_rows_by_offer(study.eval_rows, advice, arm)
    return {0: np.flatnonzero(arm == 0), **reference_rows}


def _habits(bought: Flags, amounts: Floats, propensity: Floats) -> Habits:
    sizes = np.log(np.abs(amounts[bought & (amounts != 0)]))
    size, variance = (float(sizes.mean()), float(sizes.var())) if len(sizes) else (0.0, 0.0)
    rate = float(np.average(bought, weights=1 / propensity))
    return Habits(rate, len(bought), size, variance, len(sizes))


def _missing_ids(database: Database, groups: ComparedGroups) -> list[Gap]:
    """An export in the order of its customers that was cut short has no buyers beyond some ID."""
    share, low, high = database.sql(SPAN_OF_IDS).fetchall()[0]
    buyers = groups.contacted.buyers + groups.held_out.buyers
    if share is None or share > NEARLY_ALL or buyers * (1 - share) < 20:
        return []
    evidence = (
        f"The file's customers run from {quoted(low)} to {quoted(high)}, which is only "
        f"{share:.0%} of the campaign's."
    )
    return [Gap(share, evidence)]


def _is_whole_despite(gap: Gap, seen: AgainstTest, room: float) -> bool:
    if seen.ratio < max((1 + gap.share) / 2, FULL_DESPITE_GAP):
        return False
    # After so wide a gap, a good season must not be able to explain the buyers that are there.
    if_cut = replace(seen, expected=seen.expected * gap.share)
    return gap.share > WIDE_GAP or if_cut.rate_departure(room) > 0


def _about_rate(
    groups: ComparedGroups, room: float, gaps: list[Gap], name: str, orders: Orders
) -> Question | None:
    held_out, contacted = groups.held_out, groups.contacted
    lists_all = contacted.in_file > NEARLY_ALL * contacted.customers
    is_absent = lists_all and not held_out.in_file and held_out.customers >= FEWEST_BUYERS
    nobody = held_out if groups.not_contacted.buyers else groups.not_contacted
    if contacted.buyers and (is_absent or (not nobody.buyers and nobody.rate_departure(room))):
        return Question.of(
            "as_is",
            f"Nobody who was held out has an outcome in the file, where the test suggests about "
            f"{held_out.expected:,.0f} would. It seems to cover only those who were contacted, or "
            f"only redeemed coupons, which would overstate the result. {EXPORT_AGAIN}",
        )
    untreated = groups.untreated
    for gap in gaps:
        if untreated.customers and not _is_whole_despite(gap, untreated, room):
            text = f"{gap.evidence} {_rates(untreated, name)} {CUT_SHORT}"
            return Question.of(gap.setting or "as_is", text, *gap.answers)
    # A file can miss just those held out, but one that is too long is so for everyone.
    odd = [held_out] if held_out.rate_departure(room) < 0 else []
    odd += [untreated] if untreated.rate_departure(room) else []
    # The offer may have done nothing this time, or as much as before.
    is_low = [each.rate_departure(room) < 0 for each in (contacted, groups.contacted_in_vain)]
    if not odd and not all(is_low):
        return None
    worst = odd[0] if odd else contacted
    evidence = _rates(worst, name, "not contacted" if odd else "contacted")
    cause = f"The file may be cut short, or cover fewer days than the test did. {EXPORT_AGAIN}"
    if worst.ratio > 1:
        cause = "The file may cover more days than the test did. Export those after the send."
        if orders.reading.options.order_date:
            cause = "The test may have counted fewer days after its send."
    if worst.ratio > 1 and orders.reading.options.order_date and not orders.reading.options.window:
        return Question.of("window", f"{evidence} {cause} How many?", WINDOW_ANSWER)
    return Question.of("as_is", f"{evidence} {cause}", *_season(worst.ratio, room))


def _rates(group: AgainstTest, name: str, who: str = "not contacted") -> str:
    seen, usual = group.buyers / group.customers, group.expected / group.customers
    return (
        f"Of {group.customers:,} customers who were {who}, {seen:.1%} have any {quoted(name)} in "
        f"the file, against {usual:.1%} of such customers in the test."
    )


def _settles(groups: ComparedGroups, room: float, totals: OrderTotals) -> bool:
    """Whether amounts are like the test's if repeats count once, and not if they add up."""
    if totals.by_line is None:
        return False
    once, added, seen = totals.by_customer, totals.by_line, groups.untreated
    both = (once > 0) & (added > 0)
    more = float(np.log(added[both] / once[both]).mean()) if both.any() else 0.0
    adding = replace(seen, size_excess=seen.size_excess + more)
    return abs(seen.size_excess) < min(more / 3, math.log(room)) and adding.size_departs(room)


def _about_amounts(groups: ComparedGroups, room: float, orders: Orders) -> Question | None:
    options, totals = orders.reading.options, orders.totals
    if totals and totals.question and (options.as_is or not _settles(groups, room, totals)):
        return totals.question
    odd = [each for each in (groups.held_out, groups.untreated) if each.size_departs(room)]
    if groups.contacted.size_departs(room) and groups.contacted_in_vain.size_departs(room):
        odd.append(groups.contacted)
    if not odd:
        return None
    usual, ratio = math.exp(odd[-1].usual_size), math.exp(odd[-1].size_excess)
    name = options.order_value or orders.reading.outcome
    evidence = (
        f"A typical buyer's {quoted(name)} comes to {usual * ratio:,.2f} in the file, against "
        f"{usual:,.2f} for such customers in the test."
    )
    for factor, who in ((ratio, "The file's"), (1 / ratio, "The test's")):
        if CENTS[0] < factor < CENTS[1] and not (options.as_is and options.scale):
            scale = f"{(options.scale or 1) * (0.01 if ratio > 1 else 100):g}"
            label = f"{who} amounts are in cents" if scale != "1" else "Take them as they are"
            text = f"{evidence} Are they in different units?"
            return Question.of("scale", text, Answer(scale, label), recommended=scale)
    if options.as_is:
        return None
    if ratio > 1 and (alike := orders.totals and orders.totals.alike):
        return replace(alike, text=f"{evidence} {alike.text}", recommended="total")
    cause = (
        "It may be another measure or currency than the test's, cover another period, or hold "
        "orders twice. Check the column and the export."
    )
    return Question.of("as_is", f"{evidence} {cause}", *_season(ratio, room))


def _season(ratio: float, room: float) -> list[Answer]:
    if not 1 / (WILDEST_SEASON * room) < ratio < WILDEST_SEASON * room:
        return []
    return [Answer("yes", "The file is right: business really changed so much", "--as-is")]
