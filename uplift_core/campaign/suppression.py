"""Takes those who opted out off an audience, or asks where it cannot be sure to have them all."""

import hashlib
import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import bdtrc

from uplift_core.arrays import Flags, Ints
from uplift_core.campaign.id_forms import IdForms, entries_in, matches, refuse_rounded
from uplift_core.campaign.id_matching import EXCEL_DIGITS, ZEROED, Found, find_entries
from uplift_core.campaign.opt_outs import (
    OptOutList,
    OptOuts,
    names_customers,
    pick,
)
from uplift_core.campaign.parts import ScoredPart, mark
from uplift_core.campaign.record import Status, Suppression
from uplift_core.campaign.request import COLUMNS, NO_MATCH, ODD_ENTRIES, ListRequest
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.id_lists import Sheet, counts_rows
from uplift_core.errors import InputError
from uplift_core.ids import are_blank, id_text
from uplift_core.reading.layout import UNNAMED
from uplift_core.reading.names import find, words
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question, Unanswered

PROBED_CELLS = 2_000
UNLIKELY = 0.002
MOST_SHOWN, MOST_LINES_OF_PROSE, MOST_TITLE_LINES = 10, 200, 5
STAND_IN_ID, MOST_ADDRESSES = r"^\D*(0+|9{4,})(\.0+)?$|^-\d+$", 3
IDENTIFIES_SOMEONE = r"@|\d{5}|^\W*\d[\d\W]*$"


@dataclass(frozen=True, eq=False)
class OptOutColumn:
    """One that is to be matched, or else that may hold customers too."""

    about: OptOutList
    sheet: Sheet
    name: str
    is_taken: bool
    entries: pa.Array


Findings = dict[OptOutColumn, Found]


def suppress(
    parts: list[ScoredPart], id_name: str, lists: Sequence[OptOuts], request: ListRequest
) -> tuple[Suppression, ...]:
    """Marks the rows that match, unless there is something to ask."""
    if not lists:
        return ()
    forms, rows_of = IdForms.of(id_name, parts), None
    if id_name == ROW_NUMBER:
        name = request.audience.label if request.audience else "the test"
        rows_of = f"{name} ({parts[-1].place.stop:,} rows)"
    for opt_outs in lists:
        _require_same_rows(opt_outs, rows_of)
    columns = [column for opt_outs in lists for column in _columns(opt_outs, forms)]
    found = find_entries(parts, forms, [column.entries for column in columns])
    questions, applied = [], []
    for opt_outs in lists:
        about = opt_outs.about
        own = {c: each for c, each in zip(columns, found, strict=True) if c.about is about}
        taken = {column: each for column, each in own.items() if column.is_taken}
        positions, odd = _positions(taken), _odd_entries(taken)
        is_waived = request.skip_odd_ids or (request.allow_no_match and not len(positions))
        if doubts := list(_ask_about_columns(opt_outs, own, forms)):
            questions += doubts
        elif odd and not is_waived and _digest(odd) not in about.excused:
            questions.append(_ask_about_odd(about, odd, taken, forms))
        elif not (len(positions) or about.is_trusted or request.allow_no_match or odd):
            questions.append(_ask_about_no_match(about, taken, forms))
        mark(parts, positions, Status.SUPPRESSED)
        applied.append(
            Suppression(
                key=about.key,
                name=about.name,
                chosen=about.chosen,
                columns=tuple(pick(column.sheet, column.name) for column in taken),
                entries=sum(len(column.entries) for column in taken),
                matched=len(positions),
                matched_loosely=len(positions) - len(_positions(taken, exactly=True)),
                skipped=len(odd),
                skipped_digest=_digest(odd) if odd else None,
                remarks=about.remarks,
                rows_of=rows_of,
            )
        )
    if questions:
        raise Unanswered(*questions)
    return tuple(applied)


def _require_same_rows(opt_outs: OptOuts, rows_of: str | None) -> None:
    """A customer's number taken for a row's, or a row's for another's, leaves the wrong one out."""
    about = opt_outs.about
    if about.rows_of not in (None, rows_of):
        raise InputError(
            f"The opt-out list {quoted(about.name)} holds row numbers of {about.rows_of}, which "
            "mean nothing in this audience. Remove it, and give the opt-outs by their IDs."
        )
    has_rows = all(
        find(ROW_NUMBER, sheet.columns) or all(name.startswith(UNNAMED) for name in sheet.columns)
        for sheet in opt_outs.sheets
    )
    if rows_of and (not has_rows or (about.is_trusted and about.rows_of is None)):
        raise InputError(
            f"The audience has no ID column, so the opt-out list {quoted(about.name)} cannot be "
            "matched to it. Give an audience with IDs, or a list of row numbers under the header "
            f"{ROW_NUMBER}."
        )


def _columns(opt_outs: OptOuts, forms: IdForms) -> Iterator[OptOutColumn]:
    about = opt_outs.about
    for sheet in opt_outs.sheets:
        taken = about.columns_in(sheet, forms.name)
        is_settled = about.chosen_in(sheet) is not None
        for name in sheet.columns:
            cells = _cells(sheet, name, forms)
            if name in (taken or ()):
                refuse_rounded(cells, f"The opt-out list {quoted(about.name)}")
                _refuse_zeroed(about, sheet, name, forms)
                yield OptOutColumn(about, sheet, name, True, entries_in(cells, forms))
            elif not is_settled and _may_hold_ids(sheet, name, taken, forms):
                yield OptOutColumn(about, sheet, name, False, entries_in(cells, forms))


def _cells(sheet: Sheet, name: str, forms: IdForms) -> pa.Array:
    """What was taken for a lone column's header may be its first ID, or a title."""
    cells = id_text(sheet.cells[name])
    if len(sheet.columns) == 1:
        first = cells[:MOST_TITLE_LINES]
        is_text = ~np.logical_or.accumulate(matches(first, IDENTIFIES_SOMEONE) | forms.fit(first))
        for line, text in enumerate(first.filter(is_text).to_pylist()):
            if find(text, [forms.name]) or names_customers(text):
                cells = id_text(sheet.cells[name])[line + 1 :]
    header = pa.array([name])
    is_id = not (name.startswith(UNNAMED) or find(name, [forms.name])) and forms.fit(header)[0]
    return pa.concat_arrays([header, cells]) if is_id else cells


def _refuse_zeroed(about: OptOutList, sheet: Sheet, name: str, forms: IdForms) -> None:
    """Excel keeps 15 digits and writes zeros for the rest, which a CSV file does not show."""
    long = rf"^\d{{{EXCEL_DIGITS + 1},}}$"
    cells = pc.unique(sheet.cells[name])
    zeroed, out_of = matches(cells, ZEROED).sum(), matches(cells, long).sum()
    usual = max(
        0.1, matches(forms.sample, ZEROED).sum() / max(1, matches(forms.sample, long).sum())
    )
    by_chance = bdtrc(zeroed - 1, out_of, usual) if zeroed else 1.0
    if name in sheet.rounded or by_chance < UNLIKELY:
        raise InputError(
            f"In {about.place(sheet)}, {quoted(name)} has IDs that a spreadsheet has rounded to "
            f"{EXCEL_DIGITS} digits, so they no longer identify anyone. Export the file again, "
            "with the IDs as text."
        )


def _may_hold_ids(sheet: Sheet, name: str, taken: list[str] | None, forms: IdForms) -> bool:
    """Beside a column that is taken, it needs a better reason than being made of numbers."""
    cells = sheet.cells[name]
    probed = entries_in(cells.filter(pc.not_equal(cells, ""))[:PROBED_CELLS], forms)
    if not forms.fit(probed).any():
        return False
    if taken is None:
        return len(sheet.columns) == 1 or names_customers(name) or not counts_rows(cells)
    if not forms.are_numbers or names_customers(name) or set(words(forms.name)) < set(words(name)):
        return True
    if name.startswith(UNNAMED):  # The first may be an index, and any other the list's next lines.
        return name != sheet.columns[0]
    return counts_rows(sheet.cells[taken[0]]) and not names_customers(taken[0])


def _positions(findings: Findings, exactly: bool = False) -> Ints:
    each = (found.exact if exactly else found.positions for found in findings.values())
    return np.unique(np.concatenate([np.zeros(0, np.int64), *each]))


def _odd_entries(taken: Findings) -> list[str]:
    """With whoever is named on a row that has no ID."""
    odd = {entry for found in taken.values() for entry in found.odd.to_pylist()}
    for sheet in {column.sheet for column in taken}:
        own = {column.name: found for column, found in taken.items() if column.sheet is sheet}
        for name in (name for name in sheet.columns if name not in own):
            cells = id_text(sheet.cells[name])
            is_someone = ~are_blank(cells) if names_customers(name) else matches(cells, "@")
            people, rows = cells.filter(is_someone), sheet.cells.filter(is_someone)
            if len(people):
                lacking = [_lack_ids(id_text(rows[each]), people, own[each]) for each in own]
                odd.update(people.filter(np.all(lacking, axis=0)).to_pylist())
    return sorted(odd)


def _lack_ids(ids: pa.Array, people: pa.Array, found: Found) -> Flags:
    """A blank, or a stand-in such as 0 that an export gives to everyone whom it does not know."""
    named = (
        pa.table({"id": ids, "who": people}).group_by("id").aggregate([("who", "count_distinct")])
    )
    sharing = named["who_count_distinct"].to_numpy()[pc.index_in(ids, named["id"].combine_chunks())]
    is_missing = np.asarray(pc.is_in(ids, found.missing))
    is_stand_in = matches(ids, STAND_IN_ID) | (sharing > MOST_ADDRESSES)
    return np.asarray(are_blank(ids) | (is_stand_in & (is_missing | (sharing > MOST_SHOWN))))


def _digest(entries: list[str]) -> str:
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest()[:16]


def _ask_about_columns(opt_outs: OptOuts, own: Findings, forms: IdForms) -> Iterator[Question]:
    about = opt_outs.about
    for sheet in opt_outs.sheets:
        taken = {c: found for c, found in own.items() if c.sheet is sheet and c.is_taken}
        others = {c: found for c, found in own.items() if c.sheet is sheet and not c.is_taken}
        if about.columns_in(sheet, forms.name) is None:
            yield _ask_which_column(opt_outs, sheet, others, forms)
            continue
        covered = _positions(taken)
        more = {c: len(np.setdiff1d(found.positions, covered)) for c, found in others.items()}
        more = {column: rows for column, rows in more.items() if rows}
        named = {column: rows for column, rows in more.items() if names_customers(column.name)}
        if more:
            likely = named if named and forms.are_numbers else more
            yield _ask_about_more_columns(list(taken), likely)


def _ask_which_column(
    opt_outs: OptOuts, sheet: Sheet, others: Findings, forms: IdForms
) -> Question:
    about = opt_outs.about
    text = f"There is no column {quoted(forms.name)} in {about.place(sheet)}."
    likely = [column for column, found in others.items() if len(found.positions)] or list(others)
    named = [column for column in likely if names_customers(column.name)]
    # Any column of numbers may match by accident, so only a name can speak for one of those.
    offered = named if named and forms.are_numbers else likely
    best = named or ([] if forms.are_numbers else likely)
    answers = [_choosing([column], f"Match {quoted(column.name)}") for column in offered]
    for several in dict.fromkeys(map(tuple, (best, offered))):
        if len(several) > 1:
            answers.append(_choosing(several, f"Match {listed(each.name for each in several)}"))
    if len(opt_outs.sheets) > 1:
        picks = [pick(sheet, "")]
        answers.append(_answer(about, picks, "Nobody on this sheet opted out"))
    for column in likely:
        text += (
            f" {quoted(column.name)} has entries such as {listed(column.entries[:2], 2)}, and "
            f"matches {len(others[column].positions):,} rows of the audience."
        )
    if likely:
        text += " Which holds the customers who opted out?"
    else:
        text += (
            f" None of {listed(sheet.columns)} holds IDs like the audience's "
            f"{quoted(forms.example)}. Export the opt-outs with those IDs."
        )
    recommended = _choosing(best, "").choice if best else None
    return Question.of(COLUMNS, text, *answers, column=about.key, recommended=recommended)


def _ask_about_more_columns(taken: list[OptOutColumn], more: dict[OptOutColumn, int]) -> Question:
    (first,), names = taken, listed(column.name for column in more)
    counts = ", and ".join(f"{quoted(c.name)} matches {rows:,}" for c, rows in more.items())
    text = (
        f"In {first.about.place(first.sheet)}, more than one column holds the audience's IDs. "
        f"Beyond the rows that {quoted(first.name)} matches, {counts}. Who opted out?"
    )
    answers = [
        _choosing([first, *more], "All of them"),
        _choosing([first], f"Only those in {quoted(first.name)}"),
        _choosing(list(more), f"Only those in {names}"),
    ]
    is_row_count = counts_rows(first.sheet.cells[first.name]) and not names_customers(first.name)
    recommended = answers[2 if is_row_count else 0].choice
    return Question.of(COLUMNS, text, *answers, column=first.about.key, recommended=recommended)


def _choosing(columns: Sequence[OptOutColumn], label: str) -> Answer:
    return _answer(columns[0].about, [pick(each.sheet, each.name) for each in columns], label)


def _answer(about: OptOutList, picks: list[str], label: str) -> Answer:
    flags = (f"--suppress-column {shlex.quote(f'{about.name}={each}')}" for each in picks)
    return Answer(json.dumps(picks), label, " ".join(flags))


def _ask_about_odd(about: OptOutList, odd: list[str], taken: Findings, forms: IdForms) -> Question:
    """Passing them over is offered only where the user can see that none is a customer."""
    count = "1 entry" if len(odd) == 1 else f"{len(odd):,} entries"
    text = (
        f"The opt-out list {quoted(about.name)} has {count} that cannot be matched to IDs like the "
        f"audience's {quoted(forms.example)}: {listed(odd, MOST_SHOWN)}. Anyone among them could "
        f"be contacted. Correct the list, so that {listed({c.name: 0 for c in taken})} holds an ID "
        "like that for everyone, or give an audience that is known by what the list holds."
    )
    is_prose = not matches(pa.array(odd), IDENTIFIES_SOMEONE).any()
    if len(odd) > (MOST_LINES_OF_PROSE if is_prose else MOST_SHOWN):
        return Question.of(ODD_ENTRIES, text, column=about.key)
    answer = Answer(_digest(odd), "None of those is a customer: go on", "--skip-odd-ids")
    return Question.of(ODD_ENTRIES, text, answer, column=about.key)


def _ask_about_no_match(about: OptOutList, taken: Findings, forms: IdForms) -> Question:
    entries = [column.entries[0] for column in taken if len(column.entries)]
    has = f"IDs such as {quoted(entries[0])}" if entries else "no IDs"
    text = (
        f"The opt-out list {quoted(about.name)} matches nobody in the audience: it has {has}, "
        f"and the audience has {quoted(forms.example)}. Is it the right list?"
    )
    answer = Answer("yes", "It is the right list: go on", "--allow-no-match")
    return Question.of(NO_MATCH, text, answer, column=about.key)
