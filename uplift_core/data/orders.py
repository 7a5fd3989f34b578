"""Rows that are orders or their lines, and the one rule for adding up a customer's.

An order counts once however many lines it has, and adds nothing if it was cancelled or refunded.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.cancellations import REFUND_WORDS, Cancellations
from uplift_core.data.roles import Amounts, OrderRules
from uplift_core.errors import InputError
from uplift_core.ids import are_blank, customer_numbers
from uplift_core.reading import names
from uplift_core.reading.forms import serials_to_days
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.table import Table

ORDER_WORDS = names.vocabulary(
    "order invoice transaction trans txn receipt booking basket purchase sale bestellung commande"
    " pedido ordine"
)
ORDER_ID_WORDS = names.vocabulary(
    "orderid orderno ordernumber invoiceno transactionid bestellnummer bestellnr auftragsnummer"
)
NUMBER_WORDS = names.ID_WORDS | names.SERIAL_WORDS | {"reference", "name"}
LINE_WORDS = names.vocabulary("line lineitem item items product sku article position unit")
QUANTITY_WORDS = names.vocabulary("quantity qty units menge anzahl quantité cantidad")
MONEY_WORDS = names.AMOUNT_WORDS | names.vocabulary("value amount total price net gross betrag")
NOT_AMOUNTS = QUANTITY_WORDS | REFUND_WORDS | names.vocabulary("tax vat shipping discount")
TIME_WORDS = names.vocabulary(
    "date datum fecha day time timestamp datetime ts at on of created placed utc local"
)
ORDERED_WORDS = ORDER_WORDS | names.vocabulary("ordered purchased orderdate bestelldatum kaufdatum")
NOT_WHEN_ORDERED = names.BEFORE_SEND_WORDS | names.vocabulary(
    "signup sign joined registered registration birth birthday birthdate dob account member send"
    " sent mail mailed campaign export exported updated modified cancelled canceled refund"
    " refunded return returned"
)
UNIX_2001 = 1e9
NEARLY_ALL = 0.98
# Doubt about less than this cannot change a result, so it is not worth a question.
FEW_ROWS, SMALL_SHARE = 10, 0.02
BEYOND_CHANCE = 3  # Standard errors.


def order_column(table: Table, rules: OrderRules, free: Collection[str]) -> str | None:
    """`free` are the columns with no other role."""
    if rules.order_id is not None:
        return names.require(rules.order_id, table.names) if rules.order_id else None
    named = [name for name in free if is_order_id_name(name)]
    named = [name for name in named if table.columns[name].reading.kind != "yes_no"]
    # An order can have several payments, but a payment has one order.
    return max(named, key=lambda name: "order" in names.key(name), default=None)


def is_order_id_name(name: str) -> bool:
    words = set(names.words(name))
    if words & (LINE_WORDS | names.BEFORE_SEND_WORDS):
        return False
    is_numbered = bool(words & ORDER_WORDS and words & NUMBER_WORDS)
    return is_numbered or bool(words & ORDER_ID_WORDS) or words in ({"order"}, {"invoice"})


def date_columns(table: Table, free: Collection[str]) -> tuple[list[str], list[str]]:
    """Those whose names say that they hold the day of the order, and all that could."""
    possible = [
        name
        for name in free
        if not names.says(name, NOT_WHEN_ORDERED)
        and (names.says(name, ORDERED_WORDS) or not names.says(name, names.PERSON_WORDS))
        and (table.columns[name].reading.kind == "date" or _is_unix_time(table, name))
    ]
    named = [name for name in possible if is_order_date_name(name)]
    return [name for name in named if names.says(name, ORDERED_WORDS)] or named, possible


def is_order_date_name(name: str) -> bool:
    words = set(names.words(name))
    if words & ORDERED_WORDS:
        words -= names.PERSON_WORDS
    return words <= TIME_WORDS | ORDERED_WORDS


def order_days(table: Table, name: str) -> Floats:
    """Days since 1970, with NaN for a blank."""
    column = table.columns[name]
    if column.reading.kind == "date":
        return np.asarray(column.values, np.float64)
    if _is_unix_time(table, name):
        return serials_to_days(table.numbers(name))
    raise InputError(
        f"{quoted(name)} cannot be read as dates: it holds {listed(column.reading.examples)}. "
        "Export it as in 2025-03-31, or choose another column for the order's date."
    )


def _is_unix_time(table: Table, name: str) -> bool:
    column = table.columns[name]
    if column.reading.kind != "number" or not names.says(name, TIME_WORDS):
        return False
    numbers = np.asarray(column.values)
    return bool((numbers > UNIX_2001).any() and not (numbers <= UNIX_2001).any())


def first_lines(table: Table, order_name: str | None) -> Ints:
    """For each row, the first of the run of rows with its order.

    Some shops fill in an order's customer, date and status on that line alone.
    """
    rows = np.arange(len(table))
    if order_name is None:
        return rows
    order = customer_numbers(table.text(order_name))
    return np.maximum.accumulate(np.where(np.diff(order, prepend=-1) != 0, rows, 0))


@dataclass(frozen=True, eq=False)
class OrderTotals:
    """`by_customer` is provisional while there is a `question`.

    `alike` is the question to ask if identical rows of a customer, which were added up since every
    order costs the same, need not be orders. `by_line` is what the rows add up to, where
    repeated amounts were provisionally counted once.
    """

    by_customer: Floats
    amounts: Amounts
    question: Question | None = None
    alike: Question | None = None
    by_line: Floats | None = None


@dataclass(frozen=True, eq=False)
class OrderLines:
    """Some `rows` of a table. The other arrays have an entry for each of those.

    customer  numbered from 0
    order     likewise; None where the table does not name its orders
    day       zero where it does not date them
    void      the `cancelled`, and any others that add nothing
    """

    table: Table
    rows: Ints
    customer: Ints
    order: Ints | None
    day: Floats
    cancelled: Flags
    void: Flags

    @classmethod
    def of(
        cls,
        table: Table,
        rows: Ints,
        customer: Ints,
        order_name: str | None,
        days: Floats | None,
        cancellations: Cancellations,
    ) -> "OrderLines":
        """`days` has an entry for every row of the table."""
        order, void = None, cancellations.rows[rows]
        if order_name:
            ids = table.text(order_name).iloc[rows]
            if not are_blank(ids).all():
                # Some shops number each customer's orders from 1.
                order = _numbered(customer, customer_numbers(ids))
                void = void | (cancellations.unstated[rows] & _any_by(order, void))
        day = np.zeros(len(rows)) if days is None else np.nan_to_num(days[rows])
        return cls(table, rows, customer, order, day, void, void)

    def without_unplaced(self, is_yes: Flags) -> "OrderLines":
        """An order with no yes on any of its lines, such as an abandoned basket, is void."""
        placed = is_yes if self.order is None else _any_by(self.order, is_yes)
        return replace(self, void=self.void | ~placed)

    def add_up(self, name: str, values: Floats, said: Amounts | None) -> OrderTotals:
        """`values` are the column's at these rows. A blank is zero."""
        values = np.nan_to_num(values.astype(np.float64))
        totals = OrderTotals(values, said) if said else self._work_out_amounts(name, values)
        refunded = self._refund_column(name, values)
        if totals.amounts == "unit":
            values = values * self._quantities(name)
        by_customer = self._net(values, totals.amounts)
        if refunded is not None:
            by_customer = (by_customer - self._net(refunded, totals.amounts)).clip(0)
        is_in_doubt = totals.question and totals.amounts == "total"
        by_line = self._net(values, "line") if is_in_doubt else None
        return replace(totals, by_customer=by_customer, by_line=by_line)

    def any_standing(self, is_yes: Flags) -> Flags:
        """For each customer. An order that was paid on one row and refunded on another is not."""
        void = self.void
        if self.order is not None and void.any() and not self._item_columns:
            void = _any_by(self.order, void)
        return self._by_customer(is_yes & ~void) > 0

    def has_any(self, values: Floats) -> Flags:
        """Whether each customer has a value that is not blank."""
        return self._by_customer(~np.isnan(values)) > 0

    def _net(self, values: Floats, amounts: Amounts) -> Floats:
        gross, void, back = values.clip(0), self.void, -values.clip(max=0)
        if amounts == "total":
            order = self._orders_by_total(values)
            void = _any_by(order, void & (values > 0))
            gross, back = _largest_once(order, gross), _largest_once(order, back)
        # A refund on a row of its own takes back an order that stands, if it is not itself void.
        refunds = self._by_customer(back * self.void) - self._by_customer(gross * void)
        standing = self._by_customer(gross * ~void)
        return standing - refunds.clip(0, standing) - self._by_customer(back * ~self.void)

    def _by_customer(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.customer, values).astype(np.float64)

    def _orders_by_total(self, values: Floats) -> Ints:
        """Without names, an order is a customer's rows of one day and one amount."""
        return _numbered(self.customer, self.day, values) if self.order is None else self.order

    def _work_out_amounts(self, name: str, values: Floats) -> OrderTotals:
        if self._is_price_of_several(name):
            text = (
                f"The file has quantities in {quoted(self._quantity_column)}. Is {quoted(name)} "
                "the price of one unit, or of its whole line?"
            )
            answers = Answer("unit", "Of one unit"), Answer("line", "Of the whole line")
            return OrderTotals(
                values, "unit", Question.of("amounts", text, *answers, recommended="unit")
            )
        if self.order is None:
            return self._without_order_names(name, values)
        filled = values > 0
        order, amount = self.order[filled], values[filled]
        lines, sums, largest = (
            np.bincount(order),
            np.bincount(order, amount),
            _largest(order, amount),
        )
        several = lines > 1
        repeats = several & (np.isclose(sums, lines * largest) | np.isclose(sums, 2 * largest))
        orders, repeating = int(several.sum()), int(repeats.sum())
        chance = self._chance_of_equal(values)
        if repeating >= NEARLY_ALL * orders > 0:
            is_named_total = {"order", "total"}.issubset(names.words(name))
            if chance**orders < 0.01 or is_named_total:
                return OrderTotals(values, "total")
        elif not _beyond_chance(repeating, orders, orders * chance):
            return OrderTotals(values, "line")
        if not orders or names.says(name, LINE_WORDS):
            return OrderTotals(values, "line")
        found = f"{repeating:,} of the {orders:,} orders with several lines have the same amount"
        likely: Amounts = "total" if repeating > orders / 2 else "line"
        question = _total_or_line(f"{found} on each.", name, likely)
        matters = _matters(repeating, (sums - largest)[repeats].sum(), amount.sum())
        return OrderTotals(values, likely, question if matters else None)

    def _without_order_names(self, name: str, values: Floats) -> OrderTotals:
        filled = values > 0
        twin = pd.Series(self._orders_by_total(values)).duplicated().to_numpy()
        twins = int((twin & filled).sum())
        if not twins:
            return OrderTotals(values, "line")
        # Someone who bought nothing has no second order, so such a row is a copy.
        has_nothing = self._by_customer(values != 0)[self.customer] == 0
        if (twin & has_nothing & ~self.cancelled).sum() >= twins / 2:
            return OrderTotals(values, "total")
        a_day = np.bincount(_numbered(self.customer[filled], self.day[filled]))
        pairs, chance = float(a_day @ (a_day - 1) / 2), self._chance_of_equal(values)
        is_odd = _beyond_chance(twins, int((a_day - 1).sum()), pairs * chance)
        if not _matters(twins, values[twin & filled].sum(), values[filled].sum()):
            return OrderTotals(values, "total" if is_odd else "line")
        found = (
            f"{twins:,} rows have the same customer and amount as an earlier one, and no column "
            "names the order."
        )
        if is_odd or (chance > 0.5 and self._item_columns):
            return OrderTotals(values, "total", _total_or_line(found, name, "total"))
        alike = _total_or_line(found, name, "line") if chance > 0.5 else None
        return OrderTotals(values, "line", alike=alike)

    def _chance_of_equal(self, values: Floats) -> float:
        """That two customers' amounts are the same."""
        filled = np.flatnonzero(values > 0)
        one_each = values[filled[np.unique(self.customer[filled], return_index=True)[1]]]
        counts = np.unique(one_each, return_counts=True)[1].astype(float)
        pairs = counts.sum() * (counts.sum() - 1)
        return float((counts * (counts - 1)).sum() / pairs) if pairs else 1.0

    @cached_property
    def _item_columns(self) -> list[str]:
        return [name for name in self.table.names if names.says(name, LINE_WORDS)]

    @cached_property
    def _quantity_column(self) -> str | None:
        return next(iter(self._number_columns(QUANTITY_WORDS)), None)

    def _number_columns(self, words: frozenset[str]) -> list[str]:
        return [
            name
            for name, column in self.table.columns.items()
            if column.reading.kind == "number"
            and names.says(name, words)
            and not names.says(name, names.BEFORE_SEND_WORDS)
        ]

    def _is_price_of_several(self, name: str) -> bool:
        words = set(names.words(name))
        is_price = bool(words & {"price", "unitprice", "preis"}) and not words & {"total", "order"}
        return is_price and bool(self._quantity_column) and (self._quantities(name) != 1).any()

    def _quantities(self, name: str) -> Floats:
        if self._quantity_column is None:
            raise InputError(
                f"If {quoted(name)} is the price of one unit, the file needs a column of "
                'quantities too. Export it under the name "quantity".'
            )
        return np.nan_to_num(self.table.numbers(self._quantity_column)[self.rows], nan=1)

    def _refund_column(self, name: str, values: Floats) -> Floats | None:
        """What was paid back of each row, unless the amounts are net of it already."""
        if names.says(name, REFUND_WORDS | {"net"}):
            return None
        for other in self._number_columns(REFUND_WORDS):
            refunded = np.abs(np.nan_to_num(self.table.numbers(other)[self.rows]))
            is_amount = (MONEY_WORDS | REFUND_WORDS).issuperset(names.words(other))
            if is_amount and refunded.any() and (refunded <= values.clip(0) + 0.01).all():
                return refunded
        return None


def _total_or_line(evidence: str, name: str, likely: Amounts) -> Question:
    return Question.of(
        "amounts",
        f"{evidence} Is {quoted(name)} there one order's total, repeated, or do the rows add up?",
        Answer("total", "It is repeated: count it once"),
        Answer("line", "The rows add up"),
        column=name,
        recommended=likely,
    )


def _beyond_chance(seen: int, possible: int, expected: float) -> bool:
    """With room for customers who keep to the same few products."""
    return seen > max(2 * expected + BEYOND_CHANCE * expected**0.5, possible / 5)


def _matters(rows: int, amount: float, total: float) -> bool:
    return rows >= FEW_ROWS and amount > SMALL_SHARE * total


def _numbered(*keys: np.ndarray) -> Ints:
    """A number from 0 for each distinct combination."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        own, distinct = pd.factorize(key)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes


def _any_by(group: Ints, flags: Flags) -> Flags:
    return np.asarray(np.bincount(group, flags)[group] > 0)


def _largest(group: Ints, values: Floats) -> Floats:
    largest = np.zeros(group.max(initial=-1) + 1)
    np.maximum.at(largest, group, values)
    return largest


def _largest_once(group: Ints, values: Floats) -> Floats:
    """Each group's largest value on one of the rows that hold it, and zero on the others."""
    holders = np.flatnonzero(values == _largest(group, values)[group])
    first = holders[np.unique(group[holders], return_index=True)[1]]
    once = np.zeros(len(values))
    once[first] = values[first]
    return once
