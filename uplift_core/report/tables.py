"""Tables of estimates and of users' text, to read, to show as HTML or to download safely."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jinja2 import Template
from markupsafe import Markup

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats

Cell = str | float | Estimate
Row = Mapping[str, Cell]
UNKNOWN = Estimate(math.nan, math.nan, math.nan)


class Writer(Protocol):
    def __call__(self, estimate: Estimate, /, *, among: Sequence[Estimate] = ()) -> str: ...


def as_text(
    rows: Sequence[Row], write: Writer, by_column: Mapping[str, Writer] | None = None
) -> pd.DataFrame:
    """Estimates are written by `write`, or by their column's own writer. Integers are counts."""
    writers = by_column or {}
    return pd.DataFrame(
        {
            name: _written([row[name] for row in rows], writers.get(name, write))
            for name in (rows[0] if rows else ())
        }
    )


def _written(column: list[Cell], write: Writer) -> list[str | float]:
    known = [cell for cell in column if isinstance(cell, Estimate) and not math.isnan(cell.value)]

    def written(cell: Cell) -> str | float:
        if not isinstance(cell, Estimate):
            return formats.count(cell) if isinstance(cell, int) else cell
        if math.isnan(cell.value):
            return formats.MISSING
        text = write(cell, among=known)
        return text if cell.low < cell.high else value_and_interval(text)[0]

    return list(map(written, column))


def as_numbers(rows: Iterable[Row]) -> pd.DataFrame:
    """Each estimate becomes three columns."""

    def spread(row: Row) -> dict[str, str | float]:
        cells: dict[str, str | float] = {}
        for name, cell in row.items():
            if isinstance(cell, Estimate):
                cells |= {name: cell.value, f"{name}, low": cell.low, f"{name}, high": cell.high}
            else:
                cells[name] = cell
        return cells

    return pd.DataFrame(map(spread, rows))


def value_and_interval(written: str) -> tuple[str, str]:
    """The two parts of an estimate as `formats` writes it. An exact figure has no second."""
    value, _, interval = written.partition(" (")
    return value, interval.removesuffix(")")


FIGURE = re.compile(rf"{formats.MISSING}|[+{formats.MINUS}]?[^\w\s]?[\d,.]+%?")
TABLE = Template(
    """
{%- macro estimate(written) %}
  {%- set value, interval = value_and_interval(written) -%}
  <b>{{ value }}</b>
  {%- if interval %}
    {%- set low, _, high = interval.partition(" to ") -%}
    <small><span>{{ low }} to</span> <span>{{ high }}</span></small>
  {%- endif %}
{%- endmacro -%}
<div class="estimates"><table aria-label="{{ name }}">
<thead><tr>
  {%- for title in text.columns -%}
  <th scope="col" class="{{ 'number' if title in figures }}">{{ title }}</th>
  {%- endfor -%}
</tr></thead>
<tbody>
  {%- for row in text.to_dict("records") %}
  <tr class="{{ 'advised' if first_is_advised and loop.first }}">
    {%- for title, cell in row.items() -%}
    <td class="{{ 'number' if title in figures }}">
      {{- estimate(cell) if title in estimates else cell -}}
    </td>
    {%- endfor -%}
  </tr>
  {%- endfor %}
</tbody>
</table></div>""",
    autoescape=True,
)


def html_table(
    text: pd.DataFrame, name: str, estimates: Collection[str] = (), first_is_advised: bool = False
) -> Markup:
    """Figures are aligned right, and each of the `estimates` has its interval beneath it."""
    if text.empty:
        return Markup()
    counts = [title for title in text.columns[1:] if all(map(FIGURE.fullmatch, text[title]))]
    table = TABLE.render(
        text=text,
        name=name,
        estimates=estimates,
        figures=[*estimates, *counts],
        first_is_advised=first_is_advised,
        value_and_interval=value_and_interval,
    )
    return Markup(table)


# A leading sign is harmless on a phone number or a plain negative, and those must stay as read.
WOULD_RUN = r"(?s)^(?:[=@\t\r]|[+-].*[^\p{L}\p{N} _.\-])"

Cells: TypeAlias = pa.Array | pa.ChunkedArray


def defuse(cells: Cells) -> tuple[Cells, int]:
    """Put an apostrophe before each cell that would run, and count them. Numbers pass through."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.large_string())
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells, 0
    would_run = pc.match_substring_regex(cells, WOULD_RUN)
    changed = pc.sum(would_run, min_count=0).as_py()
    if changed:
        cells = pc.if_else(would_run, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    return cells, changed


def table_csv(frame: pd.DataFrame) -> bytes:
    """A small table for people to open. The byte-order mark tells Excel that it is UTF-8."""
    mixed = [name for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    typed = frame.astype(dict.fromkeys(mixed, "string"))
    table = pa.Table.from_pandas(typed, preserve_index=False)
    names, _ = defuse(pa.array(table.column_names, pa.string()))
    safe = pa.table([defuse(column)[0] for column in table.columns], names=names.to_pylist())
    text = safe.to_pandas(types_mapper=pd.ArrowDtype).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")
