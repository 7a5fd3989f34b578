"""Customers on several rows, who would otherwise count as independent evidence.

The rows may be a customer's orders, which add up; or several sends, which cannot be added up.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.cancellations import CANCELLED, Cancellations, find_cancellations
from uplift_core.data.checks.groups import widening
from uplift_core.data.orders import MONEY_WORDS, OrderLines, date_columns, order_column
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import is_send_name
from uplift_core.data.summary import Check
from uplift_core.errors import InputError
from uplift_core.ids import are_blank, fingerprints, id_keys
from uplift_core.outcome import is_yes_no
from uplift_core.reading import names
from uplift_core.reading.grid import flags
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.table import Table

NAME = "Repeated customers"
ABOUT_ORDERS = "It describes the orders, which were placed after the send."
ROUND_WORDS = names.vocabulary("campaign send wave mailing round test experiment")
# Shares of all customers. Up to the first, odd rows cannot sway the result.
FEW, MOST_CROSSED, NEARLY_ALL = 0.05, 0.25, 0.9
# Fewer customers than this show no pattern.
FEWEST = 10
MERGING = "Each customer counts once, with their orders added up and their first row's features."
MERGE = Answer("merge", "They follow one send: count each customer once")
KEEP = Answer("keep", "They are different customers: keep every row")


@dataclass(frozen=True, eq=False)
class MergedRows:
    """For every row of the table: whether it stays, and its outcome.

    table     with each customer's order values added up on their first row
    left_out  the columns that describe orders and so cannot be features, with the reason
    """

    table: Table
    kept: Flags
    outcome: Floats
    check: Check
    notes: tuple[Note, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Repeats:
    """The rows whose ID is on another row too, and the number from 0 of each one's customer."""

    rows: Ints
    customer: Ints

    def __len__(self) -> int:
        return int(self.customer.max(initial=-1)) + 1

    def differ_in(self, values: np.ndarray) -> Flags:
        """For each customer. `values` has an entry for each of `rows`."""
        codes = pd.factorize(values)[0]
        first = np.unique(self.customer, return_index=True)[1]
        return np.bincount(self.customer, codes != codes[first][self.customer]) > 0


def one_row_each(table: Table, roles: Roles, arm: Ints, outcome: Floats) -> MergedRows:
    usable = (arm >= 0) & ~np.isnan(outcome)
    repeats, blanks = _find_repeats(table, roles.id, usable)
    notes = (Note.at("Rows without an ID, each counted as a customer", blanks, roles.id),)
    if len(repeats) and table.is_sample:
        raise InputError(
            f"Customers repeat in {quoted(roles.id)}, so a sample of rows would lose some of their "
            "orders. Export one row a customer, or a sample of customers."
        )
    cancelled = _cancellations(table, roles, outcome, bool(len(repeats)))
    order_name = order_column(table, roles.orders, _free(table, roles))
    about_orders = dict.fromkeys(filter(None, (order_name, *cancelled.columns)), ABOUT_ORDERS)
    check = Check(NAME, "ok", "No customer appears twice.")
    if not roles.id:
        check = replace(check, message="There is no ID column, so each row counts as a customer.")
    crossed = repeats.differ_in(arm[repeats.rows])
    merges = len(repeats) > 0
    if merges:
        evidence = RepeatEvidence(
            table, roles, repeats, crossed, arm, outcome, usable, cancelled.rows
        )
        check = evidence.check(order_name)
        merges = check.level != "stop" and roles.repeats != "keep"
    customers = MergedRows(table, usable, outcome, check, notes, about_orders)
    if merges:
        left = repeats.rows[crossed[repeats.customer]]
        note = Note.at("Rows of customers in two arms, left out", table.lines[left], roles.id)
        kept = usable.copy()
        kept[left] = False
        customers = replace(customers, kept=kept, notes=(*notes, note))
    merged = repeats if merges else Repeats(repeats.rows[:0], repeats.customer[:0])
    if not (merges or cancelled.rows.any() or cancelled.questions):
        return customers
    return _added_up(customers, roles, merged, order_name, cancelled)


def _free(table: Table, roles: Roles) -> list[str]:
    """The columns that could describe orders."""
    taken = {roles.treatment, roles.outcome, roles.id, *roles.before_send, *(roles.features or ())}
    return [name for name in table.names if name not in taken]


def _cancellations(table: Table, roles: Roles, outcome: Floats, is_log: bool) -> Cancellations:
    # Where churn or returns are the outcome, a cancellation is the very thing that is counted.
    free = [] if roles.lower_is_better else _free(table, roles)
    return find_cancellations(table, roles.orders, free, np.nan_to_num(outcome) != 0, is_log)


def _find_repeats(table: Table, name: str | None, usable: Flags) -> tuple[Repeats, Ints]:
    """With the lines of blank IDs."""
    nobody = np.arange(0)
    if not name:
        return Repeats(nobody, nobody), nobody
    keys = id_keys(table.columns[name].cells().text())
    blank = flags(pc.equal(keys, ""))
    # Only rows whose fingerprints collide need their text compared.
    prints = fingerprints(keys)
    ordered = np.sort(prints)
    shared = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    rows = np.flatnonzero(np.isin(prints, shared) & usable & ~blank)
    customer = keys.take(rows).dictionary_encode().indices.to_numpy()
    is_repeat = np.bincount(customer)[customer] > 1
    repeats = Repeats(rows[is_repeat], pd.factorize(customer[is_repeat])[0])
    return repeats, table.lines[blank & usable]


@dataclass(frozen=True, eq=False)
class RepeatEvidence:
    """On what a customer's several rows are. `crossed` says who is in two arms."""

    table: Table
    roles: Roles
    repeats: Repeats
    crossed: Flags
    arm: Ints
    outcome: Floats
    usable: Flags
    void: Flags

    def check(self, order_name: str | None) -> Check:
        found = (
            f"{len(self.repeats):,} customers appear more than once in {quoted(self.roles.id)}, "
            f"and {self.crossed.sum():,} of them are in two arms or more."
        )
        said, is_crossed = self.roles.repeats, self.crossed.sum() > FEW * self._everyone
        if (is_crossed or said == "keep") and self._are_other_people():
            if said == "keep":
                return Check(NAME, "ok", f"{found} As asked, every row counts as a customer.")
            doubt = "Their rows have nothing else in common, as if each arm had its own numbering."
            return _stop(f"{found} {doubt} If they are the same people, export one send.", KEEP)
        if sign := self._sign_of_several_sends(order_name):
            return _stop(
                f"{found} {sign}, so the file seems to hold several sends or periods. Adding them "
                "up would credit one send with the effect of several, and counting each row would "
                "count one customer as many. Export one send, with one row or its orders for each "
                "customer."
            )
        if said == "keep":
            if len(self.repeats.rows) - len(self.repeats) <= FEW / 5 * self._everyone:
                return Check(NAME, "ok", f"{found} As asked, every row counts as a customer.")
            harm = "Keeping every row would count them several times, and misstate the effect."
            return _stop(f"{found} {harm} {MERGING}", MERGE)
        if said is None and is_crossed:
            harm = "Their outcomes cannot be credited to one arm, so going on leaves them out."
            return _stop(f"{found} {harm} Check how the arms were assigned. {MERGING}", MERGE)
        if said is None and self._is_many(self._have_idle_rows(order_name)):
            doubt = (
                "Many have rows with no outcome, so the rows are not orders. They may be visits "
                "after one send. If they are several sends, export one."
            )
            return _stop(f"{found} {doubt} {MERGING}", MERGE)
        left_out = " Those in two arms are left out." * bool(self.crossed.any())
        message = f"{found}{left_out} {MERGING}"
        return Check(NAME, "warning", message, undermines_verdict=bool(is_crossed))

    @property
    def _everyone(self) -> int:
        return int(self.usable.sum()) - len(self.repeats.rows) + len(self.repeats)

    def _is_many(self, customers: Flags, share: float = FEW) -> bool:
        return bool(customers.sum() >= max(FEWEST, share * self._everyone))

    def _values(self, name: str) -> np.ndarray:
        column = self.table.columns[name]
        if column.values is None:
            return np.asarray(column.cells().take(self.repeats.rows).codes)
        return np.asarray(pd.factorize(column.values[self.repeats.rows])[0])

    def _have_idle_rows(self, order_name: str | None) -> Flags:
        """Who has a row with no outcome beside one with. No list of orders has that."""
        rows = self.repeats.rows
        is_order = (self.outcome[rows] != 0) | self.void[rows]
        if order_name:
            is_order |= ~are_blank(self.table.text(order_name).iloc[rows])
        return self.repeats.differ_in(is_order)

    def _sign_of_several_sends(self, order_name: str | None) -> str:
        rows, customer = self.repeats.rows, self.repeats.customer
        for name, column in self.table.columns.items():
            words = set(names.words(name)) - names.ID_WORDS - names.SERIAL_WORDS - {"name"}
            names_send = name == self.roles.sent or is_send_name(name) or words <= ROUND_WORDS
            if not (names_send and words) or name in (self.roles.treatment, self.roles.id):
                continue
            # A campaign can be what each order was credited to, but then non-buyers have one row.
            is_date = column.reading.kind == "date"
            idle = np.bincount(customer, self.outcome[rows] == 0) > 0
            if self._is_many(self.repeats.differ_in(self._values(name)) & (idle | is_date), 0.01):
                return f"Their rows differ in {quoted(name)}"
        if self._is_many(self.crossed):
            stayed = (~self.crossed & (np.bincount(customer, self.outcome[rows] == 0) > 0)).sum()
            if stayed > self.crossed.sum() / 10 or self._is_many(self.crossed, MOST_CROSSED):
                return "Their arms look drawn afresh for each row"
        counts = np.bincount(customer)
        usual = np.bincount(counts).argmax()
        varied = self.repeats.differ_in(self.outcome[rows])
        if not order_name and self._is_many(counts == usual, NEARLY_ALL) and self._is_many(varied):
            return f"Nearly all have exactly {usual} rows, with different outcomes"
        return ""

    def _are_other_people(self) -> bool:
        """Whether rows of one ID agree in nothing more often than any two rows do."""
        rows, customer = self.repeats.rows, self.repeats.customer
        first = np.unique(customer, return_index=True)[1][customer]
        later = first != np.arange(len(rows))
        alikeness = []
        for name in set(self.table.names) - {self.roles.id, self.roles.treatment}:
            values = self._values(name)
            chance = ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum()
            if chance < NEARLY_ALL:
                alikeness.append(((values == values[first])[later].mean() - chance) / (1 - chance))
        group = np.full(len(self.table), -1)
        group[rows] = customer
        return (
            len(self.repeats) >= FEWEST
            and len(alikeness) > 1
            and max(alikeness) < 0.1 + 3 / later.sum() ** 0.5
            and widening(group[self.usable], self.arm[self.usable], self.outcome[self.usable]) == 1
        )


def _stop(message: str, way_out: Answer | None = None) -> Check:
    questions = (Question.of("repeats", "What are these rows?", way_out),) if way_out else ()
    return Check(NAME, "stop", message, questions)


def _added_up(
    customers: MergedRows,
    roles: Roles,
    repeats: Repeats,
    order_name: str | None,
    cancelled: Cancellations,
) -> MergedRows:
    """With each customer's outcome and order values on their first row, and no later row."""
    table, outcome, kept = customers.table, customers.outcome.copy(), customers.kept.copy()
    yes_no = is_yes_no(outcome[kept])
    owner = np.where(kept & ((outcome != 0) | cancelled.rows), np.arange(len(table)), -1)
    owner[repeats.rows] = len(table) + repeats.customer
    rows = np.flatnonzero(kept & (owner >= 0))
    customer = pd.factorize(owner[rows])[0]
    first = rows[np.unique(customer, return_index=True)[1]]
    dated = date_columns(table, _free(table, roles))[0]
    days = np.asarray(table.columns[dated[0]].values) if dated else None
    lines = OrderLines.of(table, rows, customer, order_name, days, cancelled)
    note = Note.at(CANCELLED, table.lines[rows[lines.void]], code="cancelled")

    amounts, columns, doubts = {str(roles.outcome): outcome}, dict(table.columns), {}
    if yes_no:
        is_yes = outcome[rows] != 0
        amounts = _order_values(table, roles, outcome != 0, kept & ~cancelled.rows)
        outcome[first] = lines.any_standing(is_yes)
        lines = lines.without_unplaced(is_yes)
    for name, values in amounts.items():
        totals = lines.add_up(name, values[rows], roles.orders.amounts)
        # A buyer with no value at all is later given a predicted one.
        values[first] = np.where(lines.has_any(values[rows]), totals.by_customer, np.nan)
        doubts[name] = totals.question or totals.alike
        if yes_no:
            columns[name] = replace(columns[name], values=values)
    kept[rows] = False
    kept[first] = True
    later = table.lines[rows[~kept[rows]]]
    merged = Note.at("Later rows of a customer, merged into the first", later, roles.id)

    money = [name for name in doubts if names.says(name, MONEY_WORDS)] or list(doubts)
    about_amounts = [question for name in money if (question := doubts[name])]
    check = customers.check
    if check.level != "stop" and (questions := (*cancelled.questions, *about_amounts[:1])):
        check = Check.asking("Orders", questions)
    notes = (*customers.notes, note, merged)
    table = replace(table, columns=columns)
    return replace(customers, table=table, kept=kept, outcome=outcome, check=check, notes=notes)


def _order_values(table: Table, roles: Roles, bought: Flags, among: Flags) -> dict[str, Floats]:
    """Copies of the columns of amounts that only buyers have, any of which may become the value."""
    found = {}
    for name in _free(table, roles):
        column = table.columns[name]
        if column.reading.kind != "number" or column.question or names.is_id_name(name):
            continue
        values = np.asarray(column.values)
        filled = ~np.isnan(values) & (values != 0)
        buyers, others = (
            (filled & rows).sum() / max(rows.sum(), 1) for rows in (among & bought, among & ~bought)
        )
        # Abandoned baskets have a value too, but so might a description of likely buyers.
        is_money = names.says(name, MONEY_WORDS) and not names.says(name, names.BEFORE_SEND_WORDS)
        if others < buyers * (0.5 if is_money else 0.01):
            found[name] = values.copy()
    return found
