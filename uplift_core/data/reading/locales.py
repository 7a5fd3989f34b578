"""Stacked parts that write numbers or dates differently, as two countries' offices do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.data.names import find
from uplift_core.data.notes import quoted
from uplift_core.data.questions import Question
from uplift_core.data.reading.cells import Cells
from uplift_core.data.reading.column import type_column
from uplift_core.data.reading.forms import parse
from uplift_core.data.reading.grid import Block, Grid, as_text
from uplift_core.data.source import Kind, Override

SETTINGS: dict[Kind, str] = {"number": "decimal", "date": "date_order"}


@dataclass(frozen=True)
class Form:
    """A column's decimal mark or date order in one part. With neither field, either will do."""

    kind: Kind
    known: str | None = None
    doubt: Question | None = None


@dataclass(frozen=True)
class Agreement:
    """The parts, rewritten where they differed, and how to read their columns as one."""

    grids: list[Grid]
    overrides: dict[str, Override]
    questions: dict[str, Question]


def agree_on_forms(
    grids: Sequence[Grid], labels: Sequence[str], given: Mapping[str, Override]
) -> Agreement:
    """`given` has each stacked column. What it says holds where a part leaves its form open."""
    forms = [_forms(grid, given) for grid in grids]
    overrides, questions = dict(given), {}
    rewrites: list[dict[str, Override]] = [{} for _ in grids]
    for name, said in given.items():
        found = {part: own[name] for part, own in enumerate(forms) if name in own}
        if len(kinds := {form.kind for form in found.values()}) != 1:
            continue
        kind = kinds.pop()
        setting = SETTINGS[kind]
        known = {}
        for part, form in found.items():
            if chosen := form.known or getattr(said, setting) or _habit(forms[part], kind):
                known[part] = chosen
            elif form.doubt:
                text = f"In {quoted(labels[part])}: {form.doubt.text}"
                questions.setdefault(name, replace(form.doubt, text=text, column=name))
        if not any(form.known or form.doubt for form in found.values()) or not known:
            continue
        # Rewritten dates start with the year, which reads the same in either order.
        shared = "point" if {"point", "comma"} == set(known.values()) else min(known.values())
        overrides[name] = replace(said, **{setting: shared})
        for part in (part for part in known if known[part] != shared):
            rewrites[part][name] = replace(said, kind=kind, **{setting: known[part]})
    return Agreement(list(map(_rewritten, grids, rewrites)), overrides, questions)


def _forms(grid: Grid, given: Mapping[str, Override]) -> dict[str, Form]:
    """From the part's first block, and from later ones for as long as a column is in doubt."""
    places = {name: grid.names.index(own) for name in given if (own := find(name, grid.names))}
    blocks = (block for block in grid.blocks() if len(block))
    forms = {}
    if first := next(blocks, None):
        for name, place in places.items():
            if grid.names[place] in grid.stored_numbers and given[name].kind in (None, "number"):
                forms[name] = Form("number", "point")
            elif form := _form(first.columns[place], Override(name, given[name].kind)):
                forms[name] = form
    while any(form.doubt for form in forms.values()) and (block := next(blocks, None)):
        for name in [name for name, form in forms.items() if form.doubt]:
            kind = forms[name].kind
            if known := parse(pc.unique(block.columns[places[name]]), kind, Override(name)).form:
                forms[name] = Form(kind, known)
    return forms


def _form(cells: pa.Array, given: Override) -> Form | None:
    distinct = Cells.encode(cells)
    column = type_column(distinct, given, np.arange(len(distinct)))
    reading = column.reading
    if reading.kind not in SETTINGS or reading.blanks == len(distinct):
        return None
    return Form(reading.kind, reading.decimal or reading.date_order, column.question)


def _habit(forms: Mapping[str, Form], kind: Kind) -> str | None:
    """The form that all of a part's other columns have."""
    known = {form.known for form in forms.values() if form.kind == kind and form.known}
    return known.pop() if len(known) == 1 else None


def _rewritten(grid: Grid, forms: Mapping[str, Override]) -> Grid:
    by_own_name = {find(name, grid.names): form for name, form in forms.items()}

    def blocks() -> Iterator[Block]:
        for block in grid.blocks():
            columns = [
                _in_plain_form(cells, by_own_name[name]) if name in by_own_name else cells
                for name, cells in zip(grid.names, block.columns, strict=True)
            ]
            yield replace(block, columns=columns)

    return replace(grid, blocks=blocks) if forms else grid


def _in_plain_form(cells: pa.Array, form: Override) -> pa.Array:
    """With a decimal point, or as year-month-day. What is no value stays as it is."""
    values = pa.array(parse(cells, form.kind or "number", form).values, from_pandas=True)
    plain = values.cast(pa.int32()).cast(pa.date32()) if form.kind == "date" else values
    return pc.if_else(values.is_valid(), as_text(plain), as_text(cells))
