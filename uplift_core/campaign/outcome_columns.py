"""Which columns of a file of outcomes hold the customer, the outcome and the day."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from uplift_core.campaign.record import Record
from uplift_core.campaign.request import EVERY_ROW
from uplift_core.data import orders
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.roles import NO_COLUMN
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.ids import id_text
from uplift_core.reading import names
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.table import Table

PURCHASE_WORDS = names.vocabulary(
    "purchase purchased bought buy buyer ordered order gekauft kauf achat compra"
)
NOT_CUSTOMERS = (
    orders.LINE_WORDS
    | orders.MONEY_WORDS
    | orders.QUANTITY_WORDS
    | names.vocabulary("store shop age zip postcode index")
)
PROBE_ROWS = 1_000
FEWEST_IDS = 20
LEAST_KNOWN = 0.05

# From some IDs of each column to the share of them that are in the campaign's audience.
KnownShares = Callable[[dict[str, pa.Array]], dict[str, float]]


@dataclass(frozen=True, eq=False)
class ColumnFinder:
    """Each method gives a column's name, or the question that would settle it."""

    table: Table
    record: Record
    test: Summary
    known_shares: KnownShares

    def customer(self, given: str | None) -> str | Question:
        usual, columns = self.record.id_name, self.table.names
        name = names.require(given, columns) if given else names.find(usual, columns)
        if usual == ROW_NUMBER:
            if name and ROW_NUMBER in names.words(name):
                return name
            raise InputError(
                "This campaign's audience had no ID column, so it knows customers only by their "
                "row in that file, which is not a customer's own number. Give the outcomes the "
                f"list's column {quoted(ROW_NUMBER)}."
            )
        if name and orders.is_order_id_name(name) and not orders.is_order_id_name(usual):
            raise InputError(f"{quoted(name)} names the order. Choose the customer's column.")
        if name and (given or names.says(name, names.PERSON_WORDS)):
            return name
        # In a table of orders, a plain "id" is the order's.
        others = [each for each in columns if names.says(each, names.PERSON_WORDS)]
        if name and not self._counts_rows(name) and not any(map(names.is_id_name, others)):
            return name
        shares = self._known_columns()
        if name and list(shares) == [name]:
            return name
        if not shares:
            raise InputError(
                f"No column of the file holds IDs like the campaign's {quoted(usual)}. It has "
                f"{listed(columns)}. Check the campaign, or export the customer's ID too."
            )
        evidence = "; ".join(f"{share:.0%} of {quoted(each)}" for each, share in shares.items())
        return Question.of(
            "id",
            f"Which column holds the customer, whom the list calls {quoted(usual)}? Found in the "
            f"campaign's audience: {evidence}.",
            *map(Answer, shares),
            recommended=next(iter(shares)),
        )

    def outcome(self, given: str | None) -> str | Question:
        usual, yes_no = str(self.test.roles.outcome), self.test.is_yes_no
        if given == EVERY_ROW and yes_no:
            return EVERY_ROW
        if given:
            return names.require(given, self.table.names)
        if name := names.find(usual, self.table.names):
            return name
        answers = [Answer(name) for name in self._amounts()]
        if yes_no:
            is_purchase = names.says(usual, PURCHASE_WORDS) and not self.test.roles.lower_is_better
            if is_purchase and any(map(orders.is_order_id_name, self.table.names)):
                return answers[0].choice if len(answers) == 1 else EVERY_ROW
            flags = [n for n, each in self.table.columns.items() if each.reading.kind == "yes_no"]
            answers += [Answer(name) for name in flags if names.is_outcome_name(name)]
            answers.append(Answer(EVERY_ROW, "None: every row counts as a yes"))
        return _choose("outcome", f"the test's outcome, {quoted(usual)}", answers)

    def order_value(self, given: str | None) -> str | Question:
        usual = str(self.record.economics.value)
        if given:
            return names.require(given, self.table.names)
        what = f"each order's {quoted(usual)}, on which this campaign's result rests"
        answers = [Answer(name) for name in self._amounts()]
        return names.find(usual, self.table.names) or _choose("order_value", what, answers)

    def order_date(self, given: str | None, free: list[str]) -> str | Question:
        if given is not None:
            return names.require(given, self.table.names) if given else NO_COLUMN
        likely, possible = orders.date_columns(self.table, free)
        if not likely:
            # Dates that could not be read must not pass for a file without any.
            unread = (name for name in free if self.table.columns[name].reading.kind != "number")
            likely = [
                n for n in unread if "date" in names.words(n) and orders.is_order_date_name(n)
            ]
        if len(likely) == 1 or not possible:
            return likely[0] if likely else NO_COLUMN
        answers = [Answer(name) for name in likely or possible]
        if not likely:
            answers.append(Answer(NO_COLUMN, "None: the file holds only the campaign's period"))
        text = "Which column holds the day of the order? Only those after the send count."
        return Question.of("order_date", text, *answers)

    def _amounts(self) -> list[str]:
        numbers = [
            name
            for name, column in self.table.columns.items()
            if column.reading.kind == "number"
            and not (names.is_id_name(name) or orders.is_order_id_name(name))
            and not names.says(name, names.BEFORE_SEND_WORDS | orders.NOT_AMOUNTS)
        ]
        return [name for name in numbers if names.says(name, orders.MONEY_WORDS)] or numbers

    def _known_columns(self) -> dict[str, float]:
        """Those that could hold the campaign's customers, likeliest first."""
        probe = np.unique(np.linspace(0, len(self.table) - 1, PROBE_ROWS).astype(int))
        samples = {}
        for name, column in self.table.columns.items():
            is_other = orders.is_order_id_name(name) or names.says(name, NOT_CUSTOMERS)
            if is_other or column.reading.kind in ("date", "yes_no") or self._counts_rows(name):
                continue
            ids = id_text(self.table.text(name).iloc[probe]).unique()
            if len(ids) >= min(FEWEST_IDS, len(probe) / 2):
                samples[name] = ids
        shares = self.known_shares(samples) if samples else {}
        known = [name for name in samples if shares[name] >= LEAST_KNOWN]
        known.sort(key=lambda name: (not names.says(name, names.PERSON_WORDS), -shares[name]))
        return {name: shares[name] for name in known}

    def _counts_rows(self, name: str) -> bool:
        """Buyers' numbers have gaps, where orders' have none. Both may match small IDs."""
        values = self.table.columns[name].values
        if not isinstance(values, np.ndarray):
            return False
        distinct = np.unique(values)
        has_no_gaps = bool(distinct[-1] - distinct[0] < 1.05 * len(distinct))
        return has_no_gaps and FEWEST_IDS <= len(distinct) < self.record.rows / 2


def _choose(setting: str, what: str, answers: list[Answer]) -> Question:
    if not answers:
        raise InputError(f"No column of the file can hold {what}. Export that column too.")
    only = answers[0].choice if len(answers) == 1 else None
    return Question.of(setting, f"Which column holds {what}?", *answers, recommended=only)
