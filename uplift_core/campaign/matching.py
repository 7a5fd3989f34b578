"""A file's customers, found in a campaign's ledger. The database must have the view `ledger`."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from uplift_core.campaign.database import Database, batches
from uplift_core.campaign.outcomes import Orders
from uplift_core.campaign.record import Status
from uplift_core.errors import InputError
from uplift_core.reading.notes import listed, quoted

EXAMPLES = 5
# A loose match counts only where it points to one customer.
MATCH = f"""
    CREATE TABLE matched AS
    WITH given AS MATERIALIZED (
        SELECT *, id_key(id) AS key, loose(id) AS alike FROM orders
    ), near AS MATERIALIZED (
        SELECT id, status, arm, alike
        FROM (SELECT id, status, arm, loose(id) AS alike FROM ledger
              WHERE status < {Status.REPEATED_ID.value}) SEMI JOIN given USING (alike)
    ), known AS MATERIALIZED (
        SELECT *, id_key(id) AS key, tidy(id) AS spelling FROM near
    ), only_one AS (
        SELECT alike, min(key) AS key FROM known GROUP BY 1 HAVING count(*) = 1
    )
    SELECT given.id AS given, outcome, value, known.id, status, arm, spelling = given.id AS is_exact
    FROM given
    LEFT JOIN only_one USING (alike)
    LEFT JOIN known ON known.key = coalesce(only_one.key, given.key);

    CREATE TABLE found AS
    SELECT id, status, arm, fsum(outcome) AS outcome, fsum(value) AS value
    FROM matched WHERE id IS NOT NULL GROUP BY ALL
"""
JOINED = """
    SELECT ledger.*, coalesce(outcome, 0) AS outcome, found.value AS order_value
    FROM ledger LEFT JOIN found USING (id)
"""
KNOWN_SHARES = """
    WITH probed AS MATERIALIZED (SELECT place, loose(id) AS alike FROM probe)
    SELECT place, count(*) FROM probed SEMI JOIN (SELECT loose(id) AS alike FROM ledger)
    USING (alike) WHERE alike != '' GROUP BY 1
"""


@dataclass(frozen=True)
class Matching:
    """Counts of the file's distinct IDs, except `rows`."""

    rows: int
    matched: int
    matched_loosely: int
    unmatched: int
    examples: tuple[str, ...]


def known_shares(database: Database, samples: dict[str, pa.Array]) -> dict[str, float]:
    """The share of each sample's IDs that are in the campaign's audience."""
    places = [place for place, ids in enumerate(samples.values()) for _ in range(len(ids))]
    database.register(
        "probe", pa.table({"place": places, "id": pa.concat_arrays(samples.values())})
    )
    counts = dict(database.sql(KNOWN_SHARES).fetchall())
    return {
        name: counts.get(place, 0) / len(ids) for place, (name, ids) in enumerate(samples.items())
    }


def match(database: Database, orders: Orders) -> Matching:
    """Makes the table `found`, with a row for each customer who is in both."""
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
    return Matching(orders.rows, matched, matched - exact, everyone - matched, examples)


def joined(
    database: Database, statuses: tuple[Status, ...], yes_no: bool
) -> Iterator[pd.DataFrame]:
    """After `match`: ledger rows with their `outcome` and `order_value`. The absent did nothing."""
    wanted = ", ".join(str(status.value) for status in statuses)
    for batch in batches(database, f"{JOINED} WHERE ledger.status IN ({wanted})"):
        rows = batch.to_pandas()
        yield rows.assign(outcome=(rows["outcome"] > 0).astype(float)) if yes_no else rows
