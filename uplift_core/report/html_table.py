"""A table of text as HTML, for the pages and the report. Each has its own styles for it."""

import re
from collections.abc import Collection

import pandas as pd
from jinja2 import Template
from markupsafe import Markup

from uplift_core.report import formats
from uplift_core.report.estimate_columns import value_and_interval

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
