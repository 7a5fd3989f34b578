"""A file of later outcomes, read into what each customer did in the campaign's window."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.campaign.id_forms import refuse_rounded
from uplift_core.campaign.outcome_columns import ColumnFinder
from uplift_core.campaign.request import EVERY_ROW, OutcomeOptions, Outcomes
from uplift_core.campaign.window import Gap, Window, missing_days, settle_window
from uplift_core.data.cancellations import CANCELLED, find_cancellations
from uplift_core.data.orders import OrderLines, OrderTotals, first_lines, order_column, order_days
from uplift_core.data.outcome_column import read_outcome
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.ids import are_blank, id_text, tidied
from uplift_core.outcome import is_yes_no
from uplift_core.reading import names
from uplift_core.reading.notes import Note, listed, quoted
from uplift_core.reading.questions import Answer, Question, Unanswered
from uplift_core.reading.table import Table

CURRENCY_WORDS = names.vocabulary("currency währung waehrung devise moneda")
NOT_OF_AMOUNTS = names.vocabulary("presentment original local preferred")
MOST_UNDATED = 0.01
# Where exports and spreadsheets stop.
ROW_LIMITS = (65_535, 65_536, 1_048_575, 1_048_576)
PAGE_ROWS = 500
LIKELY_SHARE_OF_A_PAGE = 0.8


@dataclass(frozen=True)
class OutcomeReading:
    """How a file of outcomes was read, with all that was worked out filled in.

    `statuses` says of each whether its orders add nothing.
    """

    outcome: str
    id_column: str
    options: OutcomeOptions
    statuses: dict[str, bool]


@dataclass(frozen=True, eq=False)
class Orders:
    """`table` has a row for each of the file's customers: the id, outcome and any order value.

    gaps    signs that the file was cut short
    totals  of its amounts, with any doubt about them, which the test may yet settle
    """

    table: pa.Table
    rows: int
    reading: OutcomeReading
    notes: tuple[str, ...]
    gaps: tuple[Gap, ...]
    totals: OrderTotals | None


def read_orders(
    finder: ColumnFinder, outcomes: Outcomes, has_value: bool, listed_on: date
) -> Orders:
    """`has_value` says that each order's value is needed too. The list was made on `listed_on`."""
    table, test, options = finder.table, finder.test, outcomes.options
    asked: list[Question] = []

    def settled(found: str | Question) -> str | None:
        if isinstance(found, str):
            return found
        asked.append(found)
        return None

    id_column = settled(finder.customer(outcomes.id_column))
    name = settled(finder.outcome(outcomes.outcome))
    value_name = settled(finder.order_value(options.order_value)) if has_value else None
    free = [each for each in table.names if each not in (id_column, name, value_name)]
    date_name = settled(finder.order_date(options.order_date, free))
    asked += [each for each in table.questions if each.column in (name, value_name, date_name)]
    if name is None or any(question.column for question in asked):
        raise Unanswered(*asked)
    if name == id_column:
        raise InputError(f"{quoted(name)} is the ID. Choose the column that holds the outcome.")

    notes = [note for note in table.row_notes if note.column is None]
    outcome = _outcome(table, name, test, notes)
    # Where churn or returns are the outcome, a cancellation is the very thing that is counted.
    statuses = [] if test.roles.lower_is_better else free
    cancelled = find_cancellations(table, options.orders, statuses, outcome != 0, is_log=True)
    asked += cancelled.questions
    order_name = order_column(table, options.orders, free)
    first = first_lines(table, order_name)
    days = _days(table, date_name, first, outcome != 0, notes) if date_name else None
    window = None
    if days is not None:
        found = settle_window(days[~np.isnan(days)], options.sent, options.window, listed_on)
        window, asked = (found, asked) if isinstance(found, Window) else (None, asked + found)
    if id_column is None or asked:
        raise Unanswered(*asked)

    ids = _ids(table, id_column, first)
    counted, gaps = ~are_blank(ids), _row_limit(table)
    notes.append(Note.at("Rows without a customer, left out", table.lines[~counted], id_column))
    if days is not None and window:
        counted &= _in_window(days, window, str(date_name), notes)
        gaps += filter(None, [missing_days(days[~np.isnan(days)], window)])
    rows = np.flatnonzero(counted)
    if not len(rows):
        raise InputError(f"{quoted(id_column)} is blank on every row. Choose another column.")
    customers = tidied(ids.take(rows)).dictionary_encode()
    lines = OrderLines.of(table, rows, customers.indices.to_numpy(), order_name, days, cancelled)
    notes.append(Note.at(CANCELLED, table.lines[rows[lines.void]]))
    sums, values, totals = _add_up(lines, name, outcome[rows], value_name, test, options)

    if totals and not options.as_is:
        _require_one_currency(table, rows)

    rules = replace(
        options.orders,
        order_id=order_name or "",
        order_status=next(iter(cancelled.columns), ""),
        amounts=totals.amounts if totals else None,
    )
    used = replace(options, order_value=value_name, order_date=date_name, orders=rules)
    used = replace(used, sent=window.sent if window else options.sent)
    reading = OutcomeReading(name, id_column, used, cancelled.statuses)
    said = _sentences(reading, window, test.is_yes_no and not is_yes_no(outcome))
    columns = {"id": customers.dictionary, "outcome": sums, "value": values}
    return Orders(
        pa.table(columns),
        len(table),
        reading,
        (*said, *(note.text for note in notes if note.count)),
        tuple(gaps),
        totals,
    )


def _ids(table: Table, name: str, first: Ints) -> pa.Array:
    ids = id_text(table.text(name))
    refuse_rounded(ids, "The file of outcomes", [n for n in table.notes if n.column == name])
    return pc.if_else(are_blank(ids), ids.take(first), ids)


def _outcome(table: Table, name: str, test: Summary, notes: list[Note]) -> Floats:
    if name == EVERY_ROW:
        return np.ones(len(table))
    is_amount = table.columns[name].reading.kind == "number" and name != test.roles.outcome
    success = None if is_amount else test.roles.success
    given = Roles(outcome=name, success=success, blank_outcome="zero")
    values, blanks = read_outcome(table, given, np.ones(len(table), bool))
    if len(unreadable := table.lines[np.isnan(values)]):
        raise InputError(
            f"{quoted(name)} cannot be read on {len(unreadable):,} rows, the first on line "
            f"{unreadable[0]}. Correct them, since they would count as customers who did nothing."
        )
    if table.column(name).reading.blanks == len(table):
        raise InputError(f"{quoted(name)} is blank on every row. Choose another column.")
    notes += blanks
    return values


def _days(
    table: Table, name: str, first: Ints, has_order: Flags, notes: list[Note]
) -> Floats | None:
    days = order_days(table, name)
    days = np.where(np.isnan(days), days[first], days)
    undated = table.lines[np.isnan(days) & has_order]
    if len(undated) > max(1, MOST_UNDATED * has_order.sum()):
        raise InputError(
            f"{quoted(name)} has no date for {len(undated):,} orders, the first on line "
            f"{undated[0]}, so they may be from before the send. Correct them, or choose another "
            "column for the order's date."
        )
    notes.append(Note.at("Orders without a date, counted", undated, name))
    return None if np.isnan(days).all() else days


def _in_window(days: Floats, window: Window, name: str, notes: list[Note]) -> Flags:
    within = window.holds(days)
    if not within.any():
        raise InputError(
            f"The file has no order {window.description}. Check the day of the send, and that "
            f"{quoted(name)} is the day of the order."
        )
    counted = within | np.isnan(days)
    notes.append(Note("Rows from other days, left out", int((~counted).sum()), name))
    return np.asarray(counted)


def _require_one_currency(table: Table, rows: Ints) -> None:
    for name, column in table.columns.items():
        is_currency = names.says(name, CURRENCY_WORDS) and not names.says(name, NOT_OF_AMOUNTS)
        if is_currency and isinstance(column.values, pd.Categorical):
            used = column.values[rows].dropna().unique()
            if len(used) > 1:
                text = (
                    f"{quoted(name)} holds {listed(used)}, and amounts in different currencies "
                    "cannot be added up. Export them in the test's currency."
                )
                converted = Answer("yes", "They are all in that currency already", "--as-is")
                raise Unanswered(Question.of("as_is", text, converted))


def _row_limit(table: Table) -> list[Gap]:
    if len(table) in ROW_LIMITS or len(table) % PAGE_ROWS == 0:
        evidence = f"The file has exactly {len(table):,} rows, as if its export had hit a limit."
        return [Gap(LIKELY_SHARE_OF_A_PAGE, evidence)]
    return []


def _add_up(
    lines: OrderLines,
    name: str,
    outcome: Floats,
    value_name: str | None,
    test: Summary,
    options: OutcomeOptions,
) -> tuple[Floats, pa.Array, OrderTotals | None]:
    """Each customer's outcome and order value, and the totals of whichever is an amount."""
    said, scale = options.orders.amounts, options.scale or 1.0
    no_values = pa.nulls(int(lines.customer.max()) + 1, pa.float64())
    if not test.is_yes_no:
        totals = lines.add_up(name, outcome, said)
        return totals.by_customer * scale, no_values, totals
    if is_yes_no(outcome):
        bought, lines = lines.any_standing(outcome > 0), lines.without_unplaced(outcome > 0)
    else:
        bought = lines.add_up(name, outcome, said).by_customer > 0
    if value_name is None:
        return bought.astype(float), no_values, None
    values = lines.table.numbers(value_name)[lines.rows]
    totals = lines.add_up(value_name, values, said)
    value = pa.array(totals.by_customer * scale, mask=~lines.has_any(values))
    return bought.astype(float), value, totals


def _sentences(reading: OutcomeReading, window: Window | None, is_amount: bool) -> list[str]:
    options, said = reading.options, []
    if window:
        said.append(f"Orders count {window.description}, by {quoted(options.order_date)}.")
    else:
        said.append("The file has no order dates, so all of it counts.")
    if options.orders.amounts == "total":
        said.append("An amount that is repeated on an order's lines counts once.")
    if options.scale not in (None, 1):
        said.append(f"Amounts are multiplied by {options.scale:g}.")
    if is_amount:
        said.append(
            f"The test's outcome was yes or no, so a customer whose {quoted(reading.outcome)} adds "
            "up to more than zero counts as one yes."
        )
    return said
