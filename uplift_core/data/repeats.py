"""Customers on several rows, who would otherwise count as independent evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.checks.groups import widening
from uplift_core.data.notes import Note, quoted
from uplift_core.data.questions import Question
from uplift_core.data.reading.grid import flags
from uplift_core.data.reading.words import BLANKS, is_among
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Check
from uplift_core.data.table import Table
from uplift_core.errors import InputError
from uplift_core.experiment import is_yes_no

NAME = "Repeated customers"
# Beyond this share of customers in two arms, the assignment itself is in doubt.
CROSSED_SHARE = 0.05
MERGING = (
    "Customers in two arms are left out. The others count once: identical rows as one, and "
    "differing rows with their outcomes added up and the features of the first."
)


@dataclass(frozen=True, eq=False)
class Customers:
    """For every row of the table: whether it stays, and its outcome."""

    kept: Flags
    outcome: Floats
    check: Check
    notes: tuple[Note, ...] = ()


def one_row_each(table: Table, roles: Roles, arm: Ints, outcome: Floats) -> Customers:
    usable = (arm >= 0) & ~np.isnan(outcome)
    if not roles.id:
        message = "There is no ID column, so every row counts as a different customer."
        return Customers(usable, outcome, Check(NAME, "ok", message))
    rows, customer, blanks = _repeated_rows(table, roles.id, usable)
    notes = (Note.at("Rows without an ID, each counted as a customer", blanks, roles.id),)
    if not len(rows):
        return Customers(usable, outcome, Check(NAME, "ok", "No customer appears twice."), notes)

    if table.is_sample:
        raise InputError(
            f"Customers repeat in {quoted(roles.id)}, so a sample of rows would lose some of their "
            "orders. Export one row a customer, or a sample of customers."
        )
    crossed = pd.Series(arm[rows]).groupby(customer).transform("nunique").to_numpy() > 1
    repeated, in_two_arms = len(np.unique(customer)), len(np.unique(customer[crossed]))
    found = (
        f"{repeated:,} customers appear more than once in {quoted(roles.id)}, and "
        f"{in_two_arms:,} of them are in two arms or more."
    )
    if roles.repeats == "keep":
        group = np.full(len(table), -1)
        group[rows] = customer
        advice = "As asked, every row counts as a customer."
        if (factor := widening(group[usable], arm[usable], outcome[usable])) > 1:
            advice += f" The intervals should be about {factor:.1f} times as wide: merge the rows."
        return Customers(usable, outcome, Check(NAME, "warning", f"{found} {advice}"), notes)

    everyone = int(usable.sum()) - len(rows) + repeated
    if roles.repeats is None and in_two_arms > CROSSED_SHARE * everyone:
        text = f"{found} Merge them, or keep every row as a customer of its own?"
        message = (
            f"{found} Their outcomes cannot be credited to one arm, so the result shown, which "
            "counts every row, cannot be trusted. Check that this is the customer's ID and how "
            f"the arms were assigned. To go on, merge the rows. {MERGING}"
        )
        question = Question("repeats", text, ("merge", "keep"), roles.id)
        return Customers(usable, outcome, Check(NAME, "stop", message, (question,)), notes)

    kept, merged_outcome = usable.copy(), outcome.copy()
    kept[rows] = False
    first, totals = _merge(table, rows[~crossed], customer[~crossed], outcome)
    kept[first] = True
    merged_outcome[first] = np.minimum(totals, 1) if is_yes_no(outcome[usable]) else totals
    later = np.setdiff1d(rows[~crossed], first)
    dropped = (
        Note.at("Rows of customers in two arms, left out", table.lines[rows[crossed]], roles.id),
        Note.at("Later rows of a customer, merged into the first", table.lines[later], roles.id),
    )
    message = f"{found} {MERGING} If that is not right, export one row a customer."
    return Customers(kept, merged_outcome, Check(NAME, "warning", message), notes + dropped)


def _repeated_rows(table: Table, name: str, usable: Flags) -> tuple[Ints, Ints, Ints]:
    """The rows whose ID is on another row too, a code for each one's ID, and blank IDs' lines."""
    ids = table.columns[name].cells().text()
    # Only rows whose fingerprints collide need their text compared.
    prints = _fingerprints(ids)
    ordered = np.sort(prints)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = np.flatnonzero((np.isin(prints, shared) | flags(pc.equal(ids, ""))) & usable)
    blank = is_among(ids.take(rows), BLANKS)
    rows, blank_lines = rows[~blank], table.lines[rows[blank]]
    customer = pc.ascii_trim_whitespace(ids.take(rows)).dictionary_encode().indices.to_numpy()
    is_repeat = np.bincount(customer)[customer] > 1
    return rows[is_repeat], customer[is_repeat], blank_lines


def _fingerprints(ids: pa.Array) -> Ints:
    """Equal text gives equal numbers, in a fraction of a hash table's time and memory."""
    prints = np.zeros(len(ids), np.uint64)
    step = 2**16
    for start in range(0, len(ids), step):
        trimmed = pc.ascii_trim_whitespace(ids[start : start + step])
        ends = pc.binary_slice(trimmed.cast(pa.binary()), -64)
        width = -(-max(1, pc.max(pc.binary_length(ends)).as_py()) // 8) * 8
        padded = pc.ascii_rpad(ends.view(pa.string()), width, "\0")
        words = np.frombuffer(padded.buffers()[2], np.uint64, len(ends) * width // 8)
        for place, word in enumerate(words.reshape(len(ends), -1).T):
            mixed = word * np.uint64(0x9E3779B97F4A7C15 + 2 * place)
            prints[start : start + step] += mixed ^ (mixed >> np.uint64(29))
    return prints


def _merge(table: Table, rows: Ints, customer: Ints, outcome: Floats) -> tuple[Ints, Floats]:
    """Each customer's first row, and the sum of the outcome over their distinct rows."""
    content: list[object] = [customer]
    for column in table.columns.values():
        values = column.values
        content.append(column.cells().take(rows).codes if values is None else values[rows])
    distinct = ~pd.DataFrame(dict(enumerate(content))).duplicated().to_numpy()
    _, first, group = np.unique(customer, return_index=True, return_inverse=True)
    return rows[first], np.bincount(group, outcome[rows] * distinct).astype(float)
