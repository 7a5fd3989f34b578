"""Tables of estimates and of users' text, to read, to show as HTML or to download safely."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jinja2 import Template
from markupsafe import Markup

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.formats import Written

UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Quantity:
    """A number without an interval, and how it reads. A key figure is drawn as an estimate is."""

    number: float
    text: str
    is_key: bool = False

    @classmethod
    def share(cls, share: float, decimals: int | None = None) -> "Quantity":
        return cls(share, formats.percent(share, decimals=decimals))

    @classmethod
    def money(cls, amount: float, currency: str = "", is_key: bool = False) -> "Quantity":
        return cls(amount, formats.money(amount, currency), is_key)

    def __str__(self) -> str:
        return self.text


# An integer is a count.
Cell = str | int | Quantity | Estimate
Row = Mapping[str, Cell]


class Writer(Protocol):
    def __call__(self, estimate: Estimate, /, *, among: Sequence[Estimate] = ()) -> Written: ...


def money_writer(currency: str, signed: bool = False) -> Writer:
    return partial(formats.money_estimate, currency=currency, signed=signed)


TABLE = Template(
    """
<div class="estimates"><table aria-label="{{ table.name }}">
<thead><tr>
  {%- for title in columns -%}
  <th scope="col" class="{{ 'number' if title in figures }}">{{ title }}</th>
  {%- endfor -%}
</tr></thead>
<tbody>
  {%- for row in table.rows %}
  <tr class="{{ 'advised' if table.first_is_advised and loop.first }}">
    {%- set place = loop.index0 %}
    {%- for title, cells in columns.items() -%}
    {%- set cell = cells[place] -%}
    <td class="{{ 'number' if title in figures }}">
      {%- if cell.low -%}
      <b>{{ cell.value }}</b>{# No space: the interval is a block of its own. -#}
      <small><span>{{ cell.low }} to</span> <span>{{ cell.high }}</span></small>
      {%- elif cell.is_key %}<b>{{ cell }}</b>{% else %}{{ cell }}{% endif -%}
    </td>
    {%- endfor -%}
  </tr>
  {%- endfor %}
</tbody>
</table></div>""",
    autoescape=True,
)


@dataclass(frozen=True, eq=False)
class ReportTable:
    """Its figures stay numbers until it is drawn. It may hold users' text.

    name       names its download, and is unique on a page
    write      writes the estimates, except in a column that has its own writer in `by_column`
    detailed   stands in for `numbers`, where these should say more than there is room to show
    """

    name: str
    rows: Sequence[Row]
    write: Writer = formats.number_estimate
    by_column: Mapping[str, Writer] = field(default_factory=dict)
    detailed: pd.DataFrame | None = None
    first_is_advised: bool = False

    @property
    def numbers(self) -> pd.DataFrame:
        return as_numbers(self.rows) if self.detailed is None else self.detailed

    @property
    def text(self) -> pd.DataFrame:
        return pd.DataFrame({title: list(map(str, cells)) for title, cells in self._drawn.items()})

    @property
    def html(self) -> Markup:
        """Figures are aligned right, and each estimate has its interval beneath it."""
        if not self.rows:
            return Markup()
        figures = [title for title, cell in self.rows[0].items() if not isinstance(cell, str)]
        return Markup(TABLE.render(table=self, columns=self._drawn, figures=figures))

    @property
    def _drawn(self) -> dict[str, list[str | Quantity]]:
        return {
            title: _drawn([row[title] for row in self.rows], self.by_column.get(title, self.write))
            for title in (self.rows[0] if self.rows else ())
        }


def _drawn(column: list[Cell], write: Writer) -> list[str | Quantity]:
    known = [cell for cell in column if isinstance(cell, Estimate) and not math.isnan(cell.value)]

    def drawn(cell: Cell) -> str | Quantity:
        if not isinstance(cell, Estimate):
            return cell if isinstance(cell, str | Quantity) else formats.count(cell)
        if math.isnan(cell.value):
            return Quantity(cell.value, formats.MISSING, is_key=True)
        text = write(cell, among=known)
        return text if cell.low < cell.high else Quantity(cell.value, text.value, is_key=True)

    return list(map(drawn, column))


def as_numbers(rows: Iterable[Row]) -> pd.DataFrame:
    """Each estimate becomes three columns."""

    def spread(row: Row) -> dict[str, str | float]:
        cells: dict[str, str | float] = {}
        for name, cell in row.items():
            if isinstance(cell, Estimate):
                cells |= {name: cell.value, f"{name}, low": cell.low, f"{name}, high": cell.high}
            else:
                cells[name] = cell.number if isinstance(cell, Quantity) else cell
        return cells

    return pd.DataFrame(map(spread, rows))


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
