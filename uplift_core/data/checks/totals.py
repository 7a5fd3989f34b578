"""Recognising a report of totals, given in place of one row a customer."""

import numpy as np

from uplift_core.data.roles import Roles
from uplift_core.reading import names
from uplift_core.reading.notes import quoted
from uplift_core.reading.table import Table

MOST_ROWS = 2_000
SMALLEST_HEAD_COUNT = 20
HEAD_COUNT_WORDS = names.vocabulary(
    "impressions reach users visitors customers recipients sent delivered sends audience"
)
BARE_COUNT_NAMES = names.vocabulary("n count size total rows sessions")


def totals_message(table: Table, roles: Roles) -> str | None:
    if roles.id or len(table) > MOST_ROWS:
        return None
    for name, column in table.columns.items():
        counts_people = names.says(name, HEAD_COUNT_WORDS) or names.key(name) in BARE_COUNT_NAMES
        if not counts_people or column.reading.kind != "number" or name in (roles.features or ()):
            continue
        values = np.asarray(column.values)
        values = values[~np.isnan(values)]
        if len(values) and (values % 1 == 0).all() and np.median(values) >= SMALLEST_HEAD_COUNT:
            if np.quantile(values, 0.1) < SMALLEST_HEAD_COUNT:
                continue
            return (
                f"These {len(table):,} rows look like totals, by day or by group, and not like "
                f"customers: {quoted(name)} counts many people on each. Totals cannot show who "
                "responds. Export one row a customer, for the control and every offer, with the "
                "arm, the outcome and what was known about the customer before the send."
            )
    return None
