"""Finds in the audience the customers whom another system has written down in its own way.

An entry that is not found is harmless only if it has the form of the audience's IDs: then its
customer is just not in this audience. Any other may be someone who is.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uplift_core.arrays import Flags, Ints
from uplift_core.campaign.id_forms import (
    LONGEST_SERIAL,
    THOUSANDS,
    IdForms,
    matches,
    replaced,
    undressed,
    unwrapped,
)
from uplift_core.campaign.parts import ScoredPart
from uplift_core.ids import SALESFORCE_15, fingerprints, id_keys, id_text, loose_keys
from uplift_core.parallel import LOCAL

KEY_COLUMNS = ["row", "spelling", "key"]
EXCEL_DIGITS = 15
ZEROED = rf"^[1-9]\d{{{EXCEL_DIGITS - 1}}}0+$"
WRITTEN_AS_PHONE = r"^(tel:)?'?(\+|\(|00?[1-9]\d{8})|\d[ )/-]+\d"
COUNTRY_CODE = r"^(1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})0?"


class Spelling(IntEnum):
    """Which part of an audience's ID a key stands for."""

    WHOLE = 0
    WITHOUT_COUNTRY = 1
    FIRST_DIGITS = 2


@dataclass(frozen=True, eq=False)
class Found:
    """`positions` are rising places in the audience, and `exact` those that match to the letter.

    missing  the entries that were not found
    odd      those of them that may yet stand for customers of this audience
    """

    positions: Ints
    exact: Ints
    missing: pa.Array
    odd: pa.Array


def find_entries(parts: list[ScoredPart], forms: IdForms, columns: list[pa.Array]) -> list[Found]:
    """For each of the columns of entries, in one pass over the audience."""
    wanted = [_entry_keys(entries, forms) for entries in columns]
    if not any(map(len, wanted)):
        nobody = np.zeros(0, np.int64)
        return [Found(nobody, nobody, entries, entries) for entries in columns]
    every = pa.concat_tables(wanted)
    prints = np.unique(fingerprints(id_text(every["key"])))
    spellings = set(pc.unique(every["spelling"]).to_pylist())
    rows = pa.concat_tables(LOCAL.map(partial(_candidates, prints, spellings), parts))
    return [
        _found(entries, keys.join(rows, ["key", "spelling"], join_type="inner"), forms)
        for entries, keys in zip(columns, wanted, strict=True)
    ]


def _keys(*spellings: tuple[Spelling, Flags, pa.Array]) -> pa.Table:
    """A row for each key. Each spelling comes with the rows that have it, and all rows' keys."""
    tables = []
    for spelling, rows, keys in spellings:
        kinds = np.full(rows.sum(), spelling, np.int8)
        tables.append(pa.table([np.flatnonzero(rows), kinds, keys.filter(rows)], KEY_COLUMNS))
    return pa.concat_tables(tables)


def _entry_keys(entries: pa.Array, forms: IdForms) -> pa.Table:
    given = id_keys(entries, False)
    loose = loose_keys(given, False)
    keys = undressed(given, loose)
    # 5,000 is not customer 5, unless a database has given every ID three decimals.
    is_grouped = matches(given, THOUSANDS) & (not matches(given, r"[.,]000$").all())
    is_phone = matches(keys, r"^\d{7,15}$") & (forms.are_phones | matches(given, WRITTEN_AS_PHONE))
    has_country = is_phone & _may_have_country(given, keys)
    is_salesforce_18 = matches(given, r"^[0-9a-z]{15}[a-z0-5]{3}$") & forms.has(SALESFORCE_15)
    return _keys(
        (Spelling.WHOLE, np.ones(len(keys), bool), keys),
        (Spelling.WHOLE, np.asarray(pc.not_equal(keys, loose)) & ~is_grouped, loose),
        (Spelling.WHOLE, is_salesforce_18, loose_keys(_first(given, 15), False)),
        (Spelling.WHOLE, has_country, replaced(keys, has_country, COUNTRY_CODE)),
        (Spelling.WITHOUT_COUNTRY, is_phone, keys),
        (Spelling.FIRST_DIGITS, matches(keys, ZEROED), _first(keys, EXCEL_DIGITS)),
    )


def _candidates(prints: NDArray[np.uint64], spellings: set[int], part: ScoredPart) -> pa.Table:
    """The part's rows that have a key with one of those fingerprints."""
    ids = id_text(part.read("id"))
    given = id_keys(ids, False)
    loose = loose_keys(given, False)
    keys = undressed(given, loose)
    own = [
        (Spelling.WHOLE, np.asarray(pc.not_equal(keys, "")), keys),
        (Spelling.WHOLE, np.asarray(pc.not_equal(keys, loose)), loose),
    ]
    if Spelling.WITHOUT_COUNTRY in spellings:
        rows = _may_have_country(given, keys)
        own.append((Spelling.WITHOUT_COUNTRY, rows, replaced(keys, rows, COUNTRY_CODE)))
    if Spelling.FIRST_DIGITS in spellings:
        rows = np.asarray(pc.binary_length(keys)) > EXCEL_DIGITS
        own.append((Spelling.FIRST_DIGITS, rows, _first(keys, EXCEL_DIGITS)))
    table = _keys(*own)
    own_prints = fingerprints(id_text(table["key"]))
    table = table.filter(
        prints.take(np.searchsorted(prints, own_prints), mode="clip") == own_prints
    )
    rows = table["row"].to_numpy()
    table = table.drop_columns("row").append_column("id", ids.take(rows))
    return table.append_column("position", pa.array(rows + part.start))


def _may_have_country(given: pa.Array, keys: pa.Array) -> Flags:
    return matches(keys, r"^\d{10,15}$") & ~matches(given, r"^\W*0[1-9]")


def _first(text: pa.Array, characters: int) -> pa.Array:
    return pc.utf8_slice_codeunits(text, 0, characters)


def _found(entries: pa.Array, pairs: pa.Table, forms: IdForms) -> Found:
    is_near = pairs["spelling"].to_numpy() == Spelling.FIRST_DIGITS
    near, pairs = pairs["row"].to_numpy()[is_near], pairs.filter(~is_near)
    if forms.keep_case:
        pairs = pairs.filter(_agree_in_case(entries, pairs))
    rows, positions = pairs["row"].to_numpy(), pairs["position"].to_numpy()
    is_exact = np.asarray(pc.equal(entries.take(rows), pairs["id"]))
    is_missing = np.bincount(rows, minlength=len(entries)) == 0
    is_long = forms.shortest_number >= LONGEST_SERIAL
    if is_long and matches(entries.filter(~is_missing), WRITTEN_AS_PHONE).any():
        forms = replace(forms, are_known_as_phones=True)
    is_odd = np.zeros(len(entries), bool)
    is_odd[is_missing] = ~forms.fit(entries.filter(is_missing))
    is_odd[near] = is_missing[near]  # A customer's ID, had Excel not zeroed its last digits.
    missing, odd = entries.filter(is_missing), entries.filter(is_odd)
    return Found(np.unique(positions), positions[is_exact], missing, odd)


def _agree_in_case(entries: pa.Array, pairs: pa.Table) -> Flags:
    """An entry that has lost its case stands for every customer whom it might have been."""
    rows, ids = pairs["row"].to_numpy(), id_text(pairs["id"])
    given = unwrapped(entries)
    is_same = ~matches(ids, "[A-Za-z]") | matches(ids, "@")
    for spelt in (given, _first(given, 15)):
        is_same |= np.asarray(pc.equal(loose_keys(spelt.take(rows), True), loose_keys(ids, True)))
    has_own = np.bincount(rows[is_same], minlength=len(entries)) > 0
    has_one_case = ~matches(given, "[a-z].*[A-Z]|[A-Z].*[a-z]")
    all_have_lost_it = has_one_case.all() and not has_own[rows].all()
    return np.asarray(is_same | (has_one_case & (~has_own | all_have_lost_it))[rows])
