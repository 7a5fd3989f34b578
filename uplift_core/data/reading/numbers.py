"""Text to numbers, given the decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Floats
from uplift_core.data.reading.grid import flags
from uplift_core.data.reading.words import simplified
from uplift_core.data.source import DecimalMark

LARGEST = float(np.finfo(np.float32).max)
PROBE_CELLS = 64
CURRENCY = (
    r"(?:us|au|ca|nz|hk|[racs])?\p{Sc}|usd|euros?|eur|gbp|chf|jpy|cny|inr|aud|cad|nzd|sek|nok|dkk"
    r"|pln|czk|huf|brl|mxn|zar|kr\.?|zł|kč|fr\.|rs\.?|руб\.?|円|元"
)
GRAMMAR = {
    "point": r"(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+",
    "comma": r"(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+",
}


def parse_numbers(cells: pa.Array, decimal: DecimalMark) -> Floats:
    """Each cell's value, or NaN. 12% is 0.12, and (5) and 5- are -5."""
    values = _plain(cells, decimal)
    if values is None:
        values = _decorated(cells, decimal)
    if len(values) and values.min() >= -LARGEST and values.max() <= LARGEST:
        return values
    return np.where(np.abs(values) <= LARGEST, values, np.nan)


def holds(cells: pa.Array, marks: bytes) -> bool:
    """Whether any of the characters may occur. Far quicker than a search of each cell."""
    if not len(cells):
        return False
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    text = data[int(ends[0]) : int(ends[1])].to_pybytes() if data else b""
    return any(mark in text for mark in marks)


def _plain(cells: pa.Array, decimal: DecimalMark) -> Floats | None:
    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    if decimal == "comma":
        if holds(cells, b"."):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    lengths = pc.binary_length(cells)
    if pc.min(lengths).as_py() == 0:
        cells = pc.if_else(pc.equal(lengths, 0), None, cells)
    try:
        cells[:PROBE_CELLS].cast(pa.float64())  # A cast that fails on every cell is slow.
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _decorated(cells: pa.Array, decimal: DecimalMark) -> Floats:
    text = pc.replace_substring(pc.replace_substring(simplified(cells), "’", "'"), "−", "-")
    currency = f"(?:{CURRENCY})? *"
    pattern = (
        rf"^'?(?P<open>\(?) *(?P<sign>[-+–]?) *{currency}(?P<inner>[-(]?) *"
        rf"(?P<digits>(?:{GRAMMAR[decimal]})(?:e[-+]?\d{{1,3}})?) *"
        rf"(?P<percent>%?){currency}(?P<close>[-)]?) *{currency}$"
    )
    found = pc.extract_regex(text, pattern)
    digits = pc.struct_field(found, "digits")
    for mark in ("," if decimal == "point" else ".", " ", "'"):
        digits = pc.replace_substring(digits, mark, "")
    digits = pc.replace_substring(digits, ",", ".")
    values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)

    sign_parts = [pc.struct_field(found, part) for part in ("open", "sign", "inner", "close")]
    signs = pc.binary_join_element_wise(*sign_parts, "")
    negative = flags(pc.is_in(signs, pa.array(["-", "–", "()"])))
    positive = flags(pc.is_in(signs, pa.array(["", "+"])))
    percent = flags(pc.equal(pc.struct_field(found, "percent"), "%").fill_null(False))
    return np.where(negative, -values, np.where(positive, values, np.nan)) / (1 + 99 * percent)
