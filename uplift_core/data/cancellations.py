"""Which rows of a table are orders that were cancelled or refunded."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Ints
from uplift_core.data.roles import NO_COLUMN, STANDS, OrderRules
from uplift_core.errors import InputError
from uplift_core.reading import names
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.table import Table
from uplift_core.reading.words import YES

STATUS_WORDS = names.vocabulary("status state statut estado stato bestellstatus orderstatus type")
OF_AN_ORDER = names.vocabulary(
    "order payment financial transaction purchase invoice booking sale refund line item"
    " bestellstatus orderstatus"
)
REFUND_WORDS = names.vocabulary("refund refunds refunded erstattet")
CANCEL_WORDS = REFUND_WORDS | names.vocabulary(
    "cancel cancelled canceled cancellation void voided storniert storno chargeback"
)
VOID_WORDS = CANCEL_WORDS | names.vocabulary(
    "return returned failed declined rejected denied reversed abandoned expired fraud deleted"
    " retoure retourniert abgebrochen annulé annulée remboursé remboursée cancelado cancelada"
    " anulado reembolsado devuelto annullato rimborsato geannuleerd terugbetaald"
)
STANDING_WORDS = names.vocabulary(
    "complete completed paid shipped delivered fulfilled unfulfilled processing processed pending"
    " placed confirmed success successful succeeded ok approved authorized authorised captured"
    " settled invoiced dispatched sent transit open new created closed done accepted received hold"
    " awaiting sale order purchase payment charge valid bezahlt versendet geliefert abgeschlossen"
    " offen payé payée livré livrée expédié expédiée pagado enviado entregado completado"
)
# "Partially refunded" and "not cancelled" stand, and "refund rejected" is left to the user.
QUALIFIERS = names.vocabulary("partial partially part teilweise not no")
CANCELLED = "Rows of cancelled or refunded orders, which add nothing"
MOST_STATUSES = 30
STRAY_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Cancellations:
    """`rows` is provisional while there are `questions`. `columns` are those that describe orders.

    `unstated` are the rows with a blank in all of them, as an order's later lines may have.
    `statuses` says of each label whether it is void.
    """

    rows: Flags
    unstated: Flags
    columns: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    statuses: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class StatusColumn:
    """`codes` index `labels`, with -1 for a blank. `is_void` is None for an unknown label."""

    name: str
    labels: list[str]
    codes: Ints
    is_void: list[bool | None]

    @property
    def void(self) -> Flags:
        return np.array([*map(bool, self.is_void), False])[self.codes]

    def unknown(self, rows: Flags) -> dict[str, int]:
        counts = np.bincount(self.codes[rows & (self.codes >= 0)], minlength=len(self.labels))
        each = zip(self.labels, self.is_void, counts.tolist(), strict=True)
        return {label: count for label, is_void, count in each if is_void is None and count}


def find_cancellations(
    table: Table, rules: OrderRules, free: Collection[str], has_order: Flags, is_log: bool
) -> Cancellations:
    """`free` are the columns with no other role. `has_order` are the rows with an outcome.

    `is_log` says that rows are known to be orders, and not customers, who have statuses too.
    """
    columns, questions = [], []
    if rules.order_status:
        columns.append(_read(table, names.require(rules.order_status, table.names), rules))
    for name in free if rules.order_status is None else ():
        if not _may_be_status(table, name):
            continue
        column = _read(table, name, rules)
        if _describes_customers(column, has_order):
            continue
        known_orders = is_log or (~has_order).mean() > STRAY_SHARE
        if _is_clear(column, has_order) and (known_orders or names.says(name, OF_AN_ORDER)):
            columns.append(column)
        elif column.void.any() or (known_orders and _is_plain_status(column)):
            questions.append(_about_column(column))
    for column in columns:
        if rules.order_status or column.void.any() or _is_plain_status(column):
            unknown = column.unknown(has_order).items()
            questions += [_about_status(column.name, *each) for each in unknown]
    void, unstated = np.zeros(len(table), bool), np.ones(len(table), bool)
    for column in columns:
        void |= column.void
        unstated &= column.codes < 0
    statuses = {
        label: bool(is_void)
        for column in columns
        if not _is_flag(table, column.name)
        for label, is_void in zip(column.labels, column.is_void, strict=True)
    }
    used = tuple(column.name for column in columns)
    return Cancellations(void, unstated, used, tuple(questions), statuses)


def _is_flag(table: Table, name: str) -> bool:
    """Such as `is_refunded`, or `cancelled_at`, which is blank unless it was."""
    return table.columns[name].reading.kind in ("yes_no", "date") and names.says(name, CANCEL_WORDS)


def _may_be_status(table: Table, name: str) -> bool:
    if names.says(name, names.BEFORE_SEND_WORDS | names.PERSON_WORDS | QUALIFIERS):
        return False
    if _is_flag(table, name):
        return True
    is_named = names.says(name, STATUS_WORDS) and table.columns[name].reading.kind != "text"
    return is_named and len(table.columns[name].cells().encoded().values) <= MOST_STATUSES


def _read(table: Table, name: str, rules: OrderRules) -> StatusColumn:
    column = table.columns[name]
    if column.reading.kind == "date":
        return StatusColumn(name, ["a date"], np.where(pd.isna(column.values), -1, 0), [True])
    cells = column.cells().encoded()
    if len(cells.values) > MOST_STATUSES:
        raise InputError(
            f"{quoted(name)} has {len(cells.values):,} different values, so it cannot be the "
            "orders' status. Choose another column."
        )
    labels, places, _ = cells.labels()
    said = {names.key(each): False for each in rules.counted}
    said |= {names.key(each): True for each in rules.cancelled}
    if _is_flag(table, name):
        said = {names.key(label): names.key(label) in YES for label in labels} | said
    is_void = [said.get(names.key(label), _is_void(label)) for label in labels]
    return StatusColumn(name, labels, cells.spread(places), is_void)


def _is_void(label: str) -> bool | None:
    void_words = VOID_WORDS.intersection(names.words(label))
    if not void_words:
        is_standing = names.says(label, STANDING_WORDS)
        return False if is_standing and not names.says(label, names.NOTHING_WORDS) else None
    if names.says(label, QUALIFIERS):
        return False
    return None if void_words & REFUND_WORDS and void_words - CANCEL_WORDS - {"returned"} else True


def _describes_customers(column: StatusColumn, has_order: Flags) -> bool:
    """Such as a subscription's status, every value of which is found on non-buyers too."""
    rows = np.bincount(column.codes + 1, minlength=len(column.labels) + 1)[1:]
    orders = np.bincount(column.codes + 1, has_order, len(column.labels) + 1)[1:]
    on_orders_only = orders >= (1 - STRAY_SHARE) * rows
    return bool(orders[on_orders_only].sum() <= orders.sum() / 2) and not any(
        only and is_void for only, is_void in zip(on_orders_only, column.is_void, strict=True)
    )


def _is_clear(column: StatusColumn, has_order: Flags) -> bool:
    """Whether its name or its words are those of orders."""
    if names.says(column.name, OF_AN_ORDER) and not names.says(column.name, frozenset({"type"})):
        return True
    unknown = column.unknown(has_order)
    has_known = column.void.any() or _is_plain_status(column)
    return bool(has_known) and (not unknown or False in column.is_void)


def _is_plain_status(column: StatusColumn) -> bool:
    """Named as orders' own status is, and with more than one value."""
    words = set(names.words(column.name)) - OF_AN_ORDER
    is_named = words <= STATUS_WORDS - {"type"} and names.key(column.name) != "state"
    return is_named and len(column.labels) > 1


def _about_column(column: StatusColumn) -> Question:
    text = (
        f"{quoted(column.name)} holds {listed(column.labels, 6)}. Does it say whether an order "
        "was cancelled or refunded, or is it about something else, such as the customer?"
    )
    answers = Answer(column.name, "It is the order's status"), Answer(NO_COLUMN, "Something else")
    return Question.of("order_status", text, *answers, column=column.name)


def _about_status(name: str, label: str, rows: int) -> Question:
    return Question.of(
        STANDS,
        f"{quoted(name)} is {quoted(label)} on {rows:,} rows. Do such orders count?",
        Answer("counted", "They count", f"--counted {shlex.quote(label)}"),
        Answer("cancelled", "They were cancelled or refunded", f"--cancelled {shlex.quote(label)}"),
        column=label,
    )
