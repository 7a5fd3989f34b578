"""Rows written to CSV files, workbooks or Parquet files, with a new file at each row limit."""

from datetime import datetime
from pathlib import Path
from types import TracebackType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from uplift_core.campaign.request import Layout
from uplift_core.report.tables import defuse

EXCEL_ROWS = 1_048_575
# Outside these bounds pyarrow may write an exponent.
SMALLEST_PLAIN, LARGEST_PLAIN, DECIMALS = 2e-6, 9e9, 12
# A workbook records when it was made, and the same list must give the same bytes.
WORKBOOK_DATE = datetime(2000, 1, 1)


class CsvFile:
    def __init__(self, path: Path, header: list[str]) -> None:
        self.path, self.rows, self.defused = path, 0, 0
        self._file = path.open("wb")
        self._write_lines([pa.array([name]) for name in header])

    def write(self, columns: list[pa.Array]) -> None:
        self._write_lines(columns)
        self.rows += len(columns[0])

    def close(self) -> None:
        self._file.close()

    def _write_lines(self, columns: list[pa.Array]) -> None:
        # pyarrow's own writer quotes all text or none, and some mailing tools keep the quotes.
        lines = pc.binary_join_element_wise(*map(self._cells, columns), ",")
        as_one = pa.ListArray.from_arrays([0, len(lines)], lines)
        self._file.write(pc.binary_join(as_one, "\n")[0].as_buffer())
        self._file.write(b"\n")

    def _cells(self, column: pa.Array) -> pa.Array:
        if not pa.types.is_string(column.type):
            return _without_exponent(column)
        text, changed = defuse(column)
        self.defused += changed
        needs_quotes = pc.match_substring_regex(text, '[",;\t\r\n]')
        if not needs_quotes.true_count:
            return text
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(needs_quotes, quoted, text)


def _without_exponent(numbers: pa.Array) -> pa.Array:
    """Mailing tools take 8.6e-7 for text."""
    values = numbers.to_numpy(zero_copy_only=False).astype(np.float64)
    size, text = np.abs(values), numbers.cast(pa.string())
    is_tiny = (size > 0) & (size < SMALLEST_PLAIN)
    digits = pa.array(np.round(size[is_tiny] * 10**DECIMALS).astype(np.int64)).cast(pa.string())
    decimals = pc.ascii_rtrim(pc.ascii_lpad(digits, DECIMALS, "0"), "0")
    start = pa.array(np.where(values[is_tiny] < 0, "-0.", "0."), pa.string())
    tiny = pc.binary_join_element_wise(start, decimals, "")
    tiny = pc.if_else(pc.equal(decimals, ""), "0", tiny)
    is_huge = size >= LARGEST_PLAIN
    huge = pa.array([f"{value:.0f}" for value in values[is_huge]], pa.string())
    for rows, plain in ((is_tiny, tiny), (is_huge, huge)):
        if rows.any():
            text = pc.replace_with_mask(text, pa.array(rows), plain)
    return text


class ParquetFile:
    """IDs are text, as they were read. No spreadsheet opens it, so nothing needs an apostrophe."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self.path, self.rows, self.defused = path, 0, 0
        self._schema = schema
        self._file = path.open("wb")
        self._writer = pq.ParquetWriter(self._file, self._schema)

    def write(self, columns: list[pa.Array]) -> None:
        self._writer.write_table(pa.table(columns, self._schema.names).cast(self._schema))
        self.rows += len(columns[0])

    def close(self) -> None:
        with self._file:
            self._writer.close()


class ExcelFile:
    """Text is stored as text, so it needs no apostrophe and keeps its zeros."""

    def __init__(self, path: Path, header: list[str]) -> None:
        import xlsxwriter  # Most lists are CSV.

        self.path, self.rows, self.defused = path, 0, 0
        self._book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent})
        self._book.set_properties({"created": WORKBOOK_DATE})
        self._text = self._book.add_format({"num_format": "@"})
        # In the General format, Excel shows and exports a small number as 8.6E-07.
        self._number = self._book.add_format({"num_format": "0.0#######"})
        self._sheet = self._book.add_worksheet("Customers")
        self._sheet.freeze_panes(1, 0)
        bold = self._book.add_format({"num_format": "@", "bold": True})
        for place, name in enumerate(header):
            self._sheet.set_column(place, place, max(len(name) + 2, 20))
            self._write_text(0, place, name, bold)

    def write(self, columns: list[pa.Array]) -> None:
        is_text = [pa.types.is_string(column.type) for column in columns]
        for cells in zip(*(c.cast(pa.string()).to_pylist() for c in columns), strict=True):
            self.rows += 1
            for place, cell in enumerate(cells):
                if is_text[place]:
                    self._write_text(self.rows, place, cell, self._text)
                else:
                    self._sheet.write_number(self.rows, place, float(cell), self._number)

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, which tells a full disk from the rest.

    def _write_text(self, row: int, place: int, text: str, style: object) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such text for its own markup, and would write it unescaped.
            self._sheet.write_rich_string(row, place, text[0], text[1], text[2:], style)
        else:
            self._sheet.write_string(row, place, text, style)


ListFile = CsvFile | ExcelFile | ParquetFile


class ListFiles:
    """A series of files for each group of rows, such as an offer's."""

    def __init__(self, folder: Path, schema: pa.Schema, layout: Layout) -> None:
        self._folder, self._schema, self._layout = folder, schema, layout
        most = EXCEL_ROWS if layout.excel else 2**62
        self._most_rows = min(layout.max_rows or most, most)
        self._series: dict[str, list[ListFile]] = {}

    def __enter__(self) -> "ListFiles":
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        for series in self._series.values():
            series[-1].close()

    def start(self, group: str) -> None:
        """Begin the group's next file."""
        path = self._folder / f"file-{sum(map(len, self._series.values()))}"
        series = self._series.setdefault(group, [])
        if series:
            series[-1].close()
        kind = ExcelFile if self._layout.excel else CsvFile
        is_parquet = self._layout.suffix == ".parquet"
        series.append(
            ParquetFile(path, self._schema) if is_parquet else kind(path, self._schema.names)
        )

    def write(self, group: str, columns: list[pa.Array]) -> None:
        while len(columns[0]):
            if self._series[group][-1].rows == self._most_rows:
                self.start(group)
            file = self._series[group][-1]
            room = min(self._most_rows - file.rows, len(columns[0]))
            file.write([column[:room] for column in columns])
            columns = [column[room:] for column in columns]

    @property
    def defused(self) -> int:
        return sum(file.defused for series in self._series.values() for file in series)

    def paths(self) -> dict[str, Path]:
        paths = {}
        for group, series in self._series.items():
            is_numbered = self._layout.max_rows is not None or len(series) > 1
            for number, file in enumerate(series, start=1):
                paths[f"{group}-{number:03d}" if is_numbered else group] = file.path
        return paths
