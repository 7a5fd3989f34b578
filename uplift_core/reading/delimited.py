"""CSV and other delimited text, streamed as blocks of text cells."""

import codecs
import csv
import io
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from uplift_core.errors import InputError
from uplift_core.reading import encodings, files, layout, limits
from uplift_core.reading.grid import Block, Grid
from uplift_core.reading.notes import Note
from uplift_core.reading.source import Part

SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
BLOCK_BYTES = 4 * 2**20
# Each column of a block has a fixed cost, so wide files take larger blocks.
COLUMNS_A_BLOCK, MOST_BLOCKS_AS_ONE = 50, 4
DAMAGED = "Damaged rows, with too few or too many cells, left out"
DAMAGED_ROWS_ALLOWED = 10
DAMAGED_SHARE_ALLOWED = 0.01


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    header: list[str]
    lines_above_body: int
    pads_with_nuls: bool


def read_delimited(part: Part, has_header: bool = True) -> Grid:
    with files.explaining_failure(part, csv.Error):
        encoding = encodings.encoding_of(part)
        start = _first_lines(part, encoding)
        separator = _separator(start)
        rows = _split(start, separator)
    position = layout.header_position(rows)
    header = _fit_to_body(rows[position], rows[position + 1 :])
    if not has_header:
        header = [""] * len(header)
    names, notes = layout.column_names(header)
    dialect = Dialect(encoding, separator, header, position + has_header, "\0" in start)
    has_body = len(rows) > dialect.lines_above_body
    notes = encodings.encoding_notes(encoding) + layout.title_notes(rows, position) + notes

    def blocks() -> Iterator[Block]:
        return layout.only_customers(_blocks(part, dialect) if has_body else (), header)

    return Grid(names, blocks, notes)


def _first_lines(part: Part, encoding: str) -> str:
    with files.open_bytes(part) as file:
        data = file.read(limits.MAX_LINE_BYTES)
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data).removeprefix("\ufeff")
    except UnicodeError as error:
        raise encodings.undecodable(part, encoding) from error
    if text.lstrip().startswith(("{", "[{", "<?xml", "<html", "<!DOCTYPE")):
        raise InputError(f"{part.label} is JSON, XML or HTML. Save it as CSV or Excel.")
    if len(data) < limits.MAX_LINE_BYTES:
        return text
    end = max(text.rfind("\n"), text.rfind("\r"))
    if end < 0:
        raise InputError(
            f"The first line of {part.label} is longer than the limit of 1 MiB. "
            "The file needs a header row, then one row a customer."
        )
    return text[:end]


def _split(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return list(islice(reader, layout.SAMPLE_ROWS))


def _separator(text: str) -> str:
    """The one that splits the most lines, a header among them, into the same number of cells."""
    best, best_score = NO_SEPARATOR, (0.0, 0)
    for separator in SEPARATORS:
        widths = [len(row) for row in _split(text, separator) if "".join(row).strip()]
        several = Counter(width for width in widths if width > 1)
        if several.total() <= len(widths) / 2:
            continue
        width, lines = several.most_common(1)[0]
        # Decimal commas split a lone column in two, but not its header.
        if separator == "," and width == 2 and widths[0] == 1 and _is_lone_amount(text):
            continue
        if (lines, width if separator != "," else 0) > best_score:
            best, best_score = separator, (lines, width if separator != "," else 0)
    return best


def _is_lone_amount(text: str) -> bool:
    lines = text.strip().splitlines()[1 : layout.SAMPLE_ROWS]
    return all(layout.FIGURE.fullmatch(line) for line in lines if line.strip())


def _fit_to_body(header: list[str], body: list[list[str]]) -> list[str]:
    """Give the header as many cells as the rows have, where only nameless cells differ."""
    rows = [row for row in body if "".join(row).strip()]
    if not rows:
        return header
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if width <= len(header):
        return header if "".join(header[width:]).strip() else header[:width]
    padding = [""] * (width - len(header))
    if not any("".join(row[len(header) :]).strip() for row in rows if len(row) == width):
        return header + padding
    # R writes row names without a header cell; they are the only extra column that is safe.
    is_row_names = len(padding) == 1 and [row[0] for row in rows[:3]] == ["1", "2", "3"]
    return padding + header if is_row_names else header


class SkippedRows:
    """The rows that do not have the header's number of cells, as the parser reports them."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.lines: list[int] = []
        self.damaged: list[int] = []
        self.refusal: InputError | None = None

    def __call__(self, row: arrow_csv.InvalidRow) -> str:
        self.lines.append(row.number)
        if not row.text.replace(self.dialect.separator, "").strip():
            return "skip"
        self.damaged.append(row.number)
        if row.text.count("\n") > 1:
            self.refusal = _open_quote(row.number)
        # Losing many rows would bias the result: short rows are often the non-buyers.
        elif len(self.damaged) > DAMAGED_ROWS_ALLOWED + DAMAGED_SHARE_ALLOWED * row.number:
            self.refusal = InputError(
                f"Too many rows do not have the header's {row.expected_columns} cells: line "
                f"{row.number} has {row.actual_columns}, and the first such line is "
                f"{self.damaged[0]}. Export the file again, with quotes round any value that "
                "holds the separator."
            )
        return "error" if self.refusal else "skip"

    def number(self, first_line: int, rows: int) -> np.ndarray:
        """The lines of the next `rows` sound rows."""
        skipped = self.lines[bisect_left(self.lines, first_line) :]
        lines = np.arange(first_line, first_line + rows + len(skipped), dtype=np.int32)
        return lines[~np.isin(lines, skipped)][:rows] if skipped else lines


def _open_quote(line: int) -> InputError:
    return InputError(
        f'A quotation mark (") on line {line} is never closed, so the rows after it run '
        "together. Remove it, or export the file again."
    )


def _blocks(part: Part, dialect: Dialect) -> Iterator[Block]:
    skipped = SkippedRows(dialect)
    next_line = dialect.lines_above_body + 1
    with files.explaining_failure(part, pa.ArrowException):
        for batch in _batches(part, dialect, skipped):
            if batch.num_rows:
                columns = batch.columns
                if dialect.pads_with_nuls:
                    columns = [pc.ascii_rtrim(column, "\0") for column in columns]
                block = Block(columns, skipped.number(next_line, batch.num_rows))
                next_line = int(block.lines[-1]) + 1
                _refuse_swallowed_rows(block, dialect)
                yield block
    no_cells = [pa.array([], pa.string())] * len(dialect.header)
    yield Block(
        no_cells, np.empty(0, np.int32), (Note.at(DAMAGED, skipped.damaged, code="damaged"),)
    )


def _batches(part: Part, dialect: Dialect, skipped: SkippedRows) -> Iterator[pa.RecordBatch]:
    places = [str(place) for place in range(len(dialect.header))]
    # The parser only knows a damaged row's number when it runs on one thread.
    reading = arrow_csv.ReadOptions(
        column_names=places,
        # Unlike `skip_rows`, this knows that a quoted line break does not end a row.
        skip_rows_after_names=dialect.lines_above_body,
        encoding=dialect.encoding,
        block_size=BLOCK_BYTES * min(1 + len(places) // COLUMNS_A_BLOCK, MOST_BLOCKS_AS_ONE),
        use_threads=False,
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=dialect.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=skipped,
    )
    converting = arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()))
    is_packed = files.file_format(part) != "text"
    with files.open_bytes(part) if is_packed else pa.OSFile(part.path) as file:
        try:
            yield from arrow_csv.open_csv(file, reading, parsing, converting)
        except UnicodeError as error:
            raise encodings.undecodable(part, dialect.encoding) from error
        except pa.ArrowInvalid as error:
            if skipped.refusal:
                raise skipped.refusal from error
            if "invalid UTF8" in str(error):
                raise encodings.undecodable(part, dialect.encoding) from error
            if "straddl" in str(error):
                raise InputError(
                    f"{part.label} has a row of several MiB, most likely because a "
                    'quotation mark (") is never closed. Export the file again.'
                ) from error
            raise


def _refuse_swallowed_rows(block: Block, dialect: Dialect) -> None:
    """An open quote in the last column leaves a row of the right width that holds later rows."""
    last = block.columns[-1]
    if b"\n" not in last.buffers()[2].to_pybytes():
        return
    has_lines = pc.match_substring(last, "\n")
    separators = pc.count_substring(last, dialect.separator)
    swallowed = pc.and_(has_lines, pc.greater_equal(separators, 2 * (len(dialect.header) - 1)))
    if (row := pc.index(swallowed, True).as_py()) >= 0:
        raise _open_quote(int(block.lines[row]))
