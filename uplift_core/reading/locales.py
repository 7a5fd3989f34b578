"""Stacked parts that write numbers or dates differently, as two countries' offices do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.reading.cells import Cells
from uplift_core.reading.column import type_column
from uplift_core.reading.forms import parse
from uplift_core.reading.grid import Block, Grid, as_text
from uplift_core.reading.names import find
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Kind, Override

SETTINGS: dict[Kind, str] = {"number": "decimal", "date": "date_order"}


@dataclass(frozen=True)
class Form:
    """A column's decimal mark or date order in one part. With no doubt either, any will do."""

    kind: Kind
    known: str | None = None
    doubt: Question | None = None
    is_mixed: bool = False

    @classmethod
    def of(cls, cells: pa.Array, name: str, kind: Kind) -> "Form":
        parsed = parse(pc.unique(cells), kind, Override(name))
        return cls(kind, parsed.form, parsed.question, parsed.is_mixed)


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
    forms = [_first_forms(grid, given) for grid in grids]
    kinds = {n: form.kind for own in forms for n, form in own.items() if form.known or form.doubt}
    forms = [_with_later_evidence(*each, kinds) for each in zip(grids, forms, strict=True)]
    overrides = dict(given)
    questions: dict[str, Question] = {}
    rewrites: list[dict[str, Override]] = [{} for _ in grids]
    for name, kind in kinds.items():
        found = {part: own[name] for part, own in enumerate(forms) if name in own}
        if any(form.kind != kind for form in found.values()):
            continue
        known = {}
        for part, form in found.items():
            habit = None if form.is_mixed else _habit(forms[part], kind)
            if chosen := form.known or getattr(given[name], SETTINGS[kind]) or habit:
                known[part] = chosen
            elif form.doubt:
                text = f"In {quoted(labels[part])}: {form.doubt.text}"
                questions.setdefault(name, replace(form.doubt, text=text))
        if known:
            # Numbers are rewritten with a point, and dates in a way that suits either order.
            shared = "point" if "point" in known.values() else min(known.values())
            overrides[name] = _in_form(given[name], kind, shared)
            for part in (part for part in known if known[part] != shared):
                rewrites[part][name] = _in_form(Override(name, kind), kind, known[part])
    return Agreement(list(map(_rewritten, grids, rewrites)), overrides, questions)


def _in_form(given: Override, kind: Kind, form: Any) -> Override:
    return replace(given, **{SETTINGS[kind]: form})


def _first_forms(grid: Grid, given: Mapping[str, Override]) -> dict[str, Form]:
    """Of the columns that hold numbers or dates in the part's first block."""
    block = next((block for block in grid.blocks() if len(block)), None)
    forms = {}
    for name, said in given.items():
        if block is None or (own := find(name, grid.names)) is None:
            continue
        cells = Cells.encode(block.columns[grid.names.index(own)])
        reading = type_column(cells, Override(name, said.kind), block.lines).reading
        if reading.kind == "number" and own in grid.stored_numbers:
            forms[name] = Form("number", "point")
        elif reading.kind in SETTINGS and reading.blanks < len(cells):
            forms[name] = Form.of(cells.values, name, reading.kind)
    return forms


def _with_later_evidence(
    grid: Grid, first: Mapping[str, Form], kinds: Mapping[str, Kind]
) -> dict[str, Form]:
    """Reads on while a column is unsettled, as in a file that is sorted with its zeros first."""
    forms = dict(first)
    places = {
        name: grid.names.index(own)
        for name, kind in kinds.items()
        if (own := find(name, grid.names)) and forms.setdefault(name, Form(kind)).kind == kind
    }
    blocks = grid.blocks()
    while unsettled := [n for n in places if not (forms[n].known or forms[n].is_mixed)]:
        if (block := next(blocks, None)) is None:
            break
        for name in unsettled:
            later = Form.of(block.columns[places[name]], name, kinds[name])
            if later.known or later.doubt:
                forms[name] = later
    return forms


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
