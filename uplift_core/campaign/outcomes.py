"""A file of later outcomes, matched to a campaign's ledger."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Floats
from uplift_core.campaign.database import Database, batches
from uplift_core.campaign.ids import id_text, refuse_rounded
from uplift_core.campaign.record import Record, Status
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.names import find, is_id_name, require
from uplift_core.data.notes import listed, quoted
from uplift_core.data.outcome import read_outcome
from uplift_core.data.roles import Roles
from uplift_core.data.source import Source
from uplift_core.data.table import Table, read_table
from uplift_core.errors import InputError
from uplift_core.experiment import is_yes_no

EVERY_ROW = ""  # in place of the outcome's column, where each row is itself a yes
EXAMPLES = 5
# A loose match counts only where it points to one customer.
MATCH = f"""
    CREATE TABLE matched AS
    WITH totals AS (
        SELECT tidy(id) AS given, fsum(outcome) AS outcome, fsum(value) AS value, count(*) AS rows
        FROM orders GROUP BY 1
    ), known AS (
        SELECT tidy(id) AS id, loose(id) AS alike FROM ledger
        WHERE status < {Status.REPEATED_ID.value} AND loose(id) IN (SELECT loose(id) FROM orders)
    ), only_one AS (SELECT alike, min(id) AS id FROM known GROUP BY 1 HAVING count(*) = 1)
    SELECT totals.*, coalesce(known.id, only_one.id) AS id, known.id IS NOT NULL AS is_exact
    FROM totals
    LEFT JOIN known ON known.id = given
    LEFT JOIN only_one ON only_one.alike = loose(given) AND given != ''
"""
JOINED = """
    WITH totals AS (
        SELECT id, fsum(outcome) AS outcome, fsum(value) AS value FROM matched GROUP BY 1
    )
    SELECT ledger.*, coalesce(outcome, 0) AS outcome, totals.value AS order_value
    FROM ledger LEFT JOIN totals ON totals.id = tidy(ledger.id)
"""


@dataclass(frozen=True)
class Outcomes:
    """Where to find them. `id_column` None is the campaign's own name for it."""

    source: Source
    outcome: str
    id_column: str | None = None


@dataclass(frozen=True)
class Matching:
    """Counts of the file's distinct IDs, except `rows`."""

    rows: int
    matched: int
    matched_loosely: int
    unmatched: int
    examples: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Orders:
    """A row for each of the file's, with its id, its outcome and any order value."""

    table: pa.Table
    notes: tuple[str, ...]


def read_orders(
    outcomes: Outcomes, record: Record, roles: Roles, yes_no: bool, value_column: str | None
) -> Orders:
    """`roles` are the test's. `value_column` is an order value, seen only for buyers."""
    table = read_table(outcomes.source)
    id_column = _id_column(table, outcomes.id_column, record.id_name)
    ids = id_text(table.text(id_column))
    on_ids = [note for note in table.notes if note.column == id_column]
    refuse_rounded(ids, "The file of outcomes", on_ids)
    notes = [note.text for note in table.row_notes if note.column is None and note.count]
    outcome = _outcome(table, outcomes.outcome, roles, yes_no, id_column, notes)
    value = np.full(len(table), np.nan)
    if value_column is not None:
        if find(value_column, table.names) is None:
            raise InputError(
                f"This campaign's profit rests on each order's {quoted(value_column)}, but the "
                f"file has only {listed(table.names)}. Export that column too."
            )
        value = table.numbers(value_column)
    columns = {"id": ids, "outcome": outcome, "value": pa.array(value, from_pandas=True)}
    return Orders(pa.table(columns), tuple(notes))


def _id_column(table: Table, given: str | None, usual: str) -> str:
    if given:
        return require(given, table.names)
    # Customers' own numbers must not be taken for row numbers.
    likely = [name for name in table.names if is_id_name(name) and usual != ROW_NUMBER]
    found = find(usual, table.names) or (likely[0] if len(likely) == 1 else None)
    if found is None:
        raise InputError(
            f"The file has no column {quoted(usual)}, only {listed(table.names)}. "
            "Name the column that holds the customer's ID."
        )
    return found


def _outcome(
    table: Table, name: str, roles: Roles, yes_no: bool, id_column: str, notes: list[str]
) -> Floats:
    if name == EVERY_ROW and yes_no:
        return np.ones(len(table))
    name = require(name, table.names)
    if name == id_column:
        raise InputError(f"{quoted(name)} is the ID. Choose the column that holds the outcome.")
    given = Roles(outcome=name, success=roles.success, blank_outcome="zero")
    values, blanks = read_outcome(table, given, np.ones(len(table), bool))
    if len(unreadable := table.lines[np.isnan(values)]):
        raise InputError(
            f"{quoted(name)} cannot be read on {len(unreadable):,} rows, the first on line "
            f"{unreadable[0]}. Correct them, since they would count as customers who did nothing."
        )
    if table.column(name).reading.blanks == len(table):
        raise InputError(f"{quoted(name)} is blank on every row. Choose another column.")
    notes += [note.text for note in blanks if note.count]
    if yes_no and not is_yes_no(values):
        notes.append(
            f"The test's outcome was yes or no, so a customer whose {quoted(name)} adds up to "
            "more than zero counts as one yes."
        )
    return values


def match(database: Database, orders: Orders) -> Matching:
    """The database must have the view `ledger`. After this, `joined` can be read."""
    database.register("orders", orders.table)
    database.execute(MATCH)
    counts = database.sql("SELECT count(id), count(*) FILTER (is_exact), count(*) FROM matched")
    matched, exact, everyone = counts.fetchall()[0]
    strangers = f"SELECT given FROM matched WHERE id IS NULL ORDER BY 1 LIMIT {EXAMPLES}"
    examples = tuple(given for (given,) in database.sql(strangers).fetchall())
    if not matched:
        (own,) = database.sql("SELECT id FROM ledger LIMIT 1").fetchall()[0]
        raise InputError(
            f"None of the file's {everyone:,} IDs is in this campaign: it has {listed(examples)}, "
            f"where the campaign has IDs such as {quoted(own)}. Check the campaign and the file."
        )
    return Matching(len(orders.table), matched, matched - exact, everyone - matched, examples)


def joined(
    database: Database, statuses: tuple[Status, ...], yes_no: bool
) -> Iterator[pd.DataFrame]:
    """Ledger rows with their `outcome` and `order_value`. The absent did nothing."""
    wanted = ", ".join(str(status.value) for status in statuses)
    for batch in batches(database, f"{JOINED} WHERE status IN ({wanted})"):
        rows = batch.to_pandas()
        yield rows.assign(outcome=(rows["outcome"] > 0).astype(float)) if yes_no else rows
