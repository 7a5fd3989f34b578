"""What a campaign earned, by assignment: whether or not each message arrived or was opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.database import Database, connect
from uplift_core.campaign.ledger import files_in
from uplift_core.campaign.matching import Matching, joined, known_shares, match
from uplift_core.campaign.outcome_columns import ColumnFinder
from uplift_core.campaign.outcomes import Orders, OutcomeReading, read_orders
from uplift_core.campaign.plausibility import doubts
from uplift_core.campaign.record import RANDOM, SENT, Record, Status
from uplift_core.campaign.request import Outcomes
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import INDEPENDENT_ROWS
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.table import Table
from uplift_core.study.doubly_robust import DRScores

POWERS = 5


def power_sums(values: Floats, cell: Ints, cells: int) -> Floats:
    """(cells, POWERS): the count, the sum, and so on to the sum of fourth powers."""
    return np.column_stack([np.bincount(cell, values**power, cells) for power in range(POWERS)])


@dataclass(frozen=True, eq=False)
class Cell:
    """The customers of one status and arm. `sums` is a row of `power_sums`."""

    sums: Floats

    @property
    def size(self) -> int:
        return int(self.sums[0])

    @property
    def mean(self) -> float:
        return float(self.sums[1] / self.size)

    def deviations(self, power: int) -> float:
        """The sum of that power of the distances from the mean."""
        terms = (
            comb(power, k) * self.sums[k] * (-self.mean) ** (power - k) for k in range(power + 1)
        )
        return max(float(sum(terms)), 0.0)

    def variance_of_mean(self, rare_event: float) -> float:
        """As if it held one more rare event: a small cell may by luck have seen none."""
        return (self.deviations(2) + rare_event) / (self.size * max(self.size - 1, 1))


def rare_event(cells: list[Cell]) -> float:
    """The squared size of the kind of event that makes the outcome vary, such as a purchase."""
    squares = sum(cell.deviations(2) for cell in cells)
    if squares <= 1e-12 * sum(cell.sums[2] for cell in cells):
        return 0.0
    return sum(cell.deviations(4) for cell in cells) / squares


def total_effect(pairs: list[tuple[Cell, Cell]], event: float) -> tuple[float, float]:
    """Over pairs of (contacted, compared with), and its variance. Pairs may share the latter."""
    total = variance = 0.0
    standing_for: dict[Cell, int] = {}
    for contacted, others in pairs:
        total += contacted.size * (contacted.mean - others.mean)
        variance += contacted.size**2 * contacted.variance_of_mean(event)
        standing_for[others] = standing_for.get(others, 0) + contacted.size
    variance += sum(n**2 * others.variance_of_mean(event) for others, n in standing_for.items())
    return total, variance


IN_THE_TRIAL = (Status.CONTACTED, Status.HELD_OUT, *RANDOM)
FEWEST_HELD_OUT = 10
AS_IS = (
    "As you asked, the file was not compared with the test. If it lacks orders, or holds others "
    "than the test counted, the result is wrong."
)
MEASURES = ("profit", "spend", "outcome")


@dataclass(frozen=True)
class OfferResult:
    """Totals for those who got the offer, without the fixed cost."""

    customers: int
    held_out: int
    spend: float
    profit: Estimate
    outcome: Estimate


@dataclass(frozen=True)
class Measurement:
    """Totals for those contacted, as in the Forecast. `source` says what was read."""

    source: str
    profit: Estimate
    spend: float
    outcome: Estimate
    offers: dict[str, OfferResult]
    matching: Matching
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    reading: OutcomeReading | None = None


@dataclass(frozen=True, eq=False)
class Matched:
    """A file of outcomes whose customers have been found in the `database`'s ledger."""

    source: str
    database: Database
    orders: Orders
    matching: Matching


@dataclass(frozen=True, eq=False)
class Measurer:
    """`dr_scores` and `summary` are those of the campaign's test."""

    record: Record
    dr_scores: DRScores
    summary: Summary
    ledger: Path
    listed_on: date

    @contextmanager
    def matched(self, table: Table, outcomes: Outcomes, scratch: Path) -> Iterator[Matched]:
        """`table` is the outcomes' file. Raises `Unanswered` where it leaves a doubt."""
        record, nuisances = self.record, self.dr_scores.study.out_of_fold.nuisances
        with connect(scratch, ledger=files_in(self.ledger)) as database:
            finder = ColumnFinder(table, record, self.summary, partial(known_shares, database))
            has_value = record.economics.value in nuisances.order_values
            orders = read_orders(finder, outcomes, has_value, self.listed_on)
            matching = match(database, orders)
            if questions := doubts(database, record, self.dr_scores, orders):
                raise Unanswered(*questions)
            yield Matched(outcomes.source.parts[0].file_name, database, orders, matching)

    def measure(self, matched: Matched) -> Measurement:
        """The campaign must be one that `can_be_measured`."""
        record, test, orders = self.record, self.dr_scores.study.eval_rows, matched.orders
        arms, prices = len(record.arm_names), record.economics.prices(record.arm_names)
        # Where the control was an offer, those left alone cost something too.
        statuses = (
            (*IN_THE_TRIAL, Status.NOT_TARGETED) if prices.control_has_costs else IN_THE_TRIAL
        )
        sums = {name: np.zeros((len(Status) * arms, POWERS)) for name in MEASURES}
        typical_order = orders.table["value"].to_pandas().loc[lambda value: value > 0].mean()
        unvalued = 0
        for rows in joined(matched.database, statuses, test.outcome.is_yes_no):
            cell = rows["status"].to_numpy(int) * arms + rows["arm"].to_numpy()
            realised, blanks = _realised(rows, record, test, typical_order)
            unvalued += blanks
            for name in MEASURES:
                sums[name] += power_sums(realised[name], cell, len(Status) * arms)
        profit, spend, outcome = (Trial(sums[name].reshape(-1, arms, POWERS)) for name in MEASURES)
        offers = {
            name: OfferResult(
                customers=record.forecast.offers[name].customers,
                held_out=int(profit.sums[Status.HELD_OUT, offer, 0]),
                spend=float(spend.sums[SENT, offer, 1].sum()),
                profit=profit.effect([offer]),
                outcome=outcome.effect([offer]),
            )
            for offer, name in enumerate(record.arm_names[1:], start=1)
            if record.forecast.offers[name].customers
        }
        every, fixed = list(range(1, arms)), record.economics.fixed_cost
        warnings = _warnings(record, test, offers, matched.matching, outcome, unvalued)
        return Measurement(
            source=matched.source,
            profit=profit.effect(every).plus(-fixed),
            spend=float(spend.sums[..., 1].sum()) + fixed,
            outcome=outcome.effect(every),
            offers=offers,
            matching=matched.matching,
            warnings=(*warnings, *[AS_IS] * orders.reading.options.as_is),
            notes=orders.notes,
            reading=orders.reading,
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """`sums` are one measure's power sums, by (status, arm)."""

    sums: Floats

    def effect(self, offers: list[int]) -> Estimate:
        """Each offer's customers against those held out from it; the slice against its control."""
        all_held_out = Cell(self.sums[Status.HELD_OUT].sum(axis=0))
        slice_control = Cell(self.sums[Status.RANDOM_CONTROL, 0])
        pairs = []
        for offer in offers:
            own = Cell(self.sums[Status.HELD_OUT, offer])
            held_out = own if own.size >= FEWEST_HELD_OUT else all_held_out
            pairs.append((Cell(self.sums[Status.CONTACTED, offer]), held_out))
            pairs.append((Cell(self.sums[Status.RANDOM_OFFER, offer]), slice_control))
        cells = [
            Cell(cell) for cell in self.sums[list(IN_THE_TRIAL)].reshape(-1, POWERS) if cell[0]
        ]
        total, variance = total_effect([pair for pair in pairs if pair[0].size], rare_event(cells))
        return INDEPENDENT_ROWS.around(total, variance**0.5)


def _realised(
    rows: pd.DataFrame, record: Record, test: Experiment, typical_order: float
) -> tuple[dict[str, Floats], int]:
    """Each row's figures, and the number of buyers whose order had no value."""
    outcome = test.outcome.turned(rows["outcome"].to_numpy())
    value, blanks = record.economics.value, 0
    if "value" in rows:
        worth: float | Floats = rows["value"].to_numpy(float)
    elif isinstance(value, str):
        blanks = int((rows["order_value"].isna() & (outcome != 0)).sum())
        if blanks and np.isnan(typical_order):
            raise InputError(f"No order in the file has its {quoted(value)}. Export it again.")
        worth = rows["order_value"].fillna(typical_order).fillna(0).to_numpy(float)
    else:
        worth = value
    arm = rows["arm"].to_numpy() * np.isin(rows["status"], SENT)
    prices = record.economics.prices(record.arm_names, test.outcome)
    profit, spend = prices.realised(worth, outcome, arm)
    return {"profit": profit, "spend": spend, "outcome": outcome}, blanks


def _warnings(
    record: Record,
    test: Experiment,
    offers: dict[str, OfferResult],
    matching: Matching,
    outcome: Trial,
    unvalued: int,
) -> list[str]:
    warnings = []
    if matching.unmatched:
        warnings.append(
            f"{matching.unmatched:,} of the file's {matching.unmatched + matching.matched:,} IDs "
            f"match nobody in the campaign's audience, such as {listed(matching.examples)}, and "
            "are left out. If they are its customers under other IDs, the result misses their "
            "outcomes: correct the file."
        )
    thin = [name for name, offer in offers.items() if offer.held_out < FEWEST_HELD_OUT]
    if thin and record.count(Status.HELD_OUT):
        warnings.append(
            f"Fewer than {FEWEST_HELD_OUT} customers were held out from {listed(thin)}, so those "
            "who got it are compared with everyone held out."
        )
    if _misses_the_held_out(outcome, test):
        warnings.append(
            "Nobody who was held out has an outcome in the file. If it covers only those who were "
            "contacted, or only redeemed coupons, the result is overstated: export all customers."
        )
    if unvalued:
        warnings.append(f"{unvalued:,} buyers have no order value, and count at the average order.")
    return warnings


def _misses_the_held_out(outcome: Trial, test: Experiment) -> bool:
    sizes, _, squares = outcome.sums[Status.HELD_OUT].sum(axis=0)[:3]
    absent = sizes * test.outcome.offset
    return bool(sizes and squares == absent)
