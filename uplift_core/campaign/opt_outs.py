"""A list of customers who must never be contacted, and which of its columns hold them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from uplift_core.campaign.id_forms import matches
from uplift_core.campaign.request import COLUMNS, ODD_ENTRIES
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.id_lists import Sheet, counts_rows
from uplift_core.reading.layout import UNNAMED
from uplift_core.reading.names import (
    ID_WORDS,
    PERSON_WORDS,
    SERIAL_WORDS,
    find,
    is_id_name,
    says,
    vocabulary,
    words,
)
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Question

ADDRESSEE_WORDS = PERSON_WORDS | vocabulary(
    "recipient addressee buyer shopper donor supporter lead profile customerid userid address"
    " mobile empfänger kundennummer kundennr"
)
OPT_OUT_WORDS = vocabulary(
    "opt opted out optout unsub unsubscribe unsubscribed suppress suppressed suppression dnc"
)
# Between a sheet and a column, as in Excel. With no column after it, the sheet is passed over.
IN_SHEET = "!"


@dataclass(frozen=True)
class OptOutList:
    """`key` is a digest of its cells, and `name` that of its file.

    remarks     on how its file was read
    chosen      the user's word on its columns, each a `pick`
    excused     digests of sets of odd entries that the user has said are no customers
    is_trusted  it has matched someone, or the user has said that it need not
    rows_of     the audience whose rows it numbers, if that had no IDs
    upload      its reference in a draft of the Send page, if it came from one
    """

    key: str
    name: str
    rows: int
    headers: tuple[str, ...]
    remarks: tuple[str, ...] = ()
    chosen: tuple[str, ...] = ()
    excused: tuple[str, ...] = ()
    is_trusted: bool = False
    rows_of: str | None = None
    upload: str | None = None

    def place(self, sheet: Sheet) -> str:
        """For a message."""
        within = f"the sheet {quoted(sheet.name)} of " if sheet.name else ""
        return f"{within}the opt-out list {quoted(self.name)}"

    def columns_in(self, sheet: Sheet, id_name: str) -> list[str] | None:
        """Those to match, or None if that would be a guess."""
        if (chosen := self.chosen_in(sheet)) is not None:
            return chosen
        if named := find(id_name, sheet.columns):
            return [named]
        if len(sheet.columns) == 1 and not _names_other_things(sheet, id_name):
            return sheet.columns
        return None if sheet.columns else []

    def chosen_in(self, sheet: Sheet) -> list[str] | None:
        return picked(self.chosen, sheet)

    def choosing(self, sheets: list[Sheet], picks: Sequence[str]) -> "OptOutList":
        """What was chosen before stands for the sheets that `picks` say nothing about."""
        chosen = []
        for sheet in sheets:
            columns = picked(picks, sheet)
            if (columns := self.chosen_in(sheet) if columns is None else columns) is not None:
                chosen += [pick(sheet, column) for column in columns or [""]]
        is_trusted = self.is_trusted and tuple(chosen) == self.chosen
        return replace(self, chosen=tuple(chosen), is_trusted=is_trusted)


@dataclass(frozen=True, eq=False)
class OptOuts:
    about: OptOutList
    sheets: list[Sheet]


def answered(opt_outs: OptOuts, question: Question, choice: str) -> OptOutList:
    about = opt_outs.about
    if question.setting == COLUMNS:
        return about.choosing(opt_outs.sheets, json.loads(choice))
    if question.setting == ODD_ENTRIES:
        return replace(about, excused=(*about.excused, choice))
    return replace(about, is_trusted=True)


def pick(sheet: Sheet, column: str) -> str:
    """How a column is named in `OptOutList.chosen`."""
    return f"{sheet.name}{IN_SHEET}{column}" if sheet.name else column


def picked(picks: Sequence[str], sheet: Sheet) -> list[str] | None:
    """The sheet's columns among COLUMN, SHEET!COLUMN and SHEET!, or None if none is about it."""
    prefix = pick(sheet, "")
    if sheet.name and prefix in picks:
        return []
    found = (find(each.removeprefix(prefix), sheet.columns) for each in picks)
    return list(dict.fromkeys(filter(None, found))) or None


def names_customers(column: str) -> bool:
    """Such as "recipient" and "old_customer_id", but not "customer_age"."""
    parts = [word for word in words(column) if not word.isdecimal()]
    ends_well = bool(parts) and parts[-1] in ADDRESSEE_WORDS | ID_WORDS | SERIAL_WORDS
    return says(column, ADDRESSEE_WORDS) and ends_well


def _names_other_things(sheet: Sheet, id_name: str) -> bool:
    """Whether a lone column holds the numbers of orders, of tickets or of its own rows."""
    (column,) = sheet.columns
    if column.startswith(UNNAMED) or names_customers(column) or says(column, OPT_OUT_WORDS):
        return False
    cells = sheet.cells[column]
    if column == ROW_NUMBER or counts_rows(cells):
        return True
    own_words = ID_WORDS | SERIAL_WORDS | set(words(id_name))
    is_numbered = is_id_name(column) or says(column, SERIAL_WORDS)
    is_numbers = len(cells) > 0 and matches(cells, r"^\d*$").all()
    return bool(is_numbered and is_numbers and not own_words.issuperset(words(column)))
