"""Files that only list customers, and may have no header."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.names import find, is_id_name
from uplift_core.data.notes import listed, quoted
from uplift_core.data.reading.delimited import DAMAGED
from uplift_core.data.reading.grid import as_text
from uplift_core.data.reading.layout import UNNAMED
from uplift_core.data.reading.parts import open_part
from uplift_core.data.source import Part
from uplift_core.data.table import text_series
from uplift_core.errors import InputError


def read_ids(path: str, id_name: str | None, sheet: str | None = None) -> pd.Series:
    """The IDs on a list such as a suppression list, without blanks or outer spaces."""
    part = Part(path, sheet)
    grid = open_part(part)
    name = find(id_name, grid.names) if id_name else None
    if name is None:
        named = [name for name in grid.names if not name.startswith(UNNAMED)]
        likely = named if len(named) == 1 else [name for name in named if is_id_name(name)]
        if len(likely) != 1:
            raise InputError(
                f"The list has no column {quoted(id_name or ROW_NUMBER)}, only {listed(named)}. "
                "Give its ID column that name, or give a file with the IDs alone."
            )
        name = likely[0]
    place = grid.names.index(name)
    # An unknown header may be the first ID. Keeping a real header as an ID harms nobody.
    is_plain_name = is_id_name(name) and name.replace("_", "").replace(" ", "").isalpha()
    if name != find(id_name or "", grid.names) and not is_plain_name:
        grid = open_part(part, has_header=False)
    pieces = []
    for block in grid.blocks():
        if damaged := [note for note in block.notes if note.count and note.reason == DAMAGED]:
            raise InputError(f"Some IDs on the list would be lost. {damaged[0].text} Correct them.")
        pieces.append(pc.utf8_trim_whitespace(as_text(block.columns[place])))
    ids = pa.chunked_array(pieces, pa.string())
    return text_series(ids.filter(pc.not_equal(ids, "")), id_name or ROW_NUMBER)
