"""Text to numbers, given the decimal mark."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Floats
from uplift_core.ids import text_bytes
from uplift_core.reading import currencies
from uplift_core.reading.grid import flags
from uplift_core.reading.source import DecimalMark
from uplift_core.reading.words import simplified

LARGEST = float(np.finfo(np.float32).max)
PROBE_CELLS = 64
MARKS: tuple[DecimalMark, ...] = ("point", "comma")
# After a number, these mean thousands or lakhs, and not a currency.
MULTIPLIER = r"\d\s*[kl]\.?$"
FULL_AMOUNT = r"\d[\d.,' ]*[.,' ]\d{2,3}"
DASH = "[-–—]"
GRAMMAR = {
    "point": r"(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+",
    "comma": r"(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+",
}


def parse_numbers(cells: pa.Array, decimal: DecimalMark) -> Floats:
    """Each cell's value, or NaN. 12% is 0.12, (5) and 5- are -5, and a ledger's $- is 0."""
    return read_numbers(cells, decimal)[0]


def read_numbers(cells: pa.Array, decimal: DecimalMark) -> tuple[Floats, bool]:
    """Also whether any cell is more than a plain number or a blank."""
    plain = _plain(cells, decimal)
    values = _as_people_write(cells, decimal) if plain is None else plain
    if not (len(values) and values.min() >= -LARGEST and values.max() <= LARGEST):
        values = np.where(np.abs(values) <= LARGEST, values, np.nan)
    return values, plain is None


def unit_of(numbers: pa.Array) -> str:
    """The percent sign or the currency that most of these cells have, as it is written."""
    signs = (
        re.sub(r"[\d\s()'’+−–—-]|(?<=\d)[.,eE]|[.,](?=\d)", "", n) for n in numbers.to_pylist()
    )
    commonest = Counter(filter(None, signs)).most_common(1)
    return commonest[0][0] if commonest else ""


def holds(cells: pa.Array, marks: bytes) -> bool:
    """Whether any of the characters may occur. Far quicker than a search of each cell."""
    text = text_bytes(cells).tobytes()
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


def _as_people_write(cells: pa.Array, decimal: DecimalMark) -> Floats:
    """The rarer forms are tried only on what the usual ones leave."""
    values = _decorated(cells, decimal)
    left = np.flatnonzero(np.isnan(values) & (pc.binary_length(cells).to_numpy() > 0))
    if len(left):
        rest = cells.take(left).dictionary_encode()
        values[left] = _accounting(rest.dictionary, decimal)[rest.indices.to_numpy()]
    return values


def _accounting(cells: pa.Array, decimal: DecimalMark) -> Floats:
    """Excel's Accounting format, in any currency. Its zero is a dash."""
    padded = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), r"\p{Cf}", "")
    text = simplified(padded)
    # Without a currency, only the format's padding tells its zero from a dash for "unknown".
    is_zero = flags(pc.match_substring_regex(padded, f"^(?: +{DASH} +|{DASH}  +)$"))
    dash = f"(?:{DASH}|{DASH}?[.,]{DASH}{{1,2}})"
    with_currency = f"^(?:{currencies.ANY} *{dash}|{dash} *{currencies.ANY})$"
    is_zero |= flags(pc.match_substring_regex(text, with_currency))
    for pattern, in_dollars in (
        (rf"^([-+(]? *){currencies.OTHER}( +[-(]? *\d| *[-(]? *{FULL_AMOUNT})", r"\1$\2"),
        (rf"(\d[-)]? +|{FULL_AMOUNT}[-)]?){currencies.OTHER}( *[-)]?)$", r"\1$\2"),
        (rf"(\d)[.,]{DASH}{{1,2}}( *{currencies.ANY})?$", r"\1"),  # 12,- has no cents.
    ):
        rewritten = pc.replace_substring_regex(text, pattern, in_dollars)
        text = pc.if_else(pc.match_substring_regex(text, MULTIPLIER), text, rewritten)
    return np.where(is_zero, 0.0, _decorated(text, decimal))


def _decorated(cells: pa.Array, decimal: DecimalMark) -> Floats:
    text = pc.replace_substring(pc.replace_substring(simplified(cells), "’", "'"), "−", "-")
    currency = f"{currencies.COMMON}? *"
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
    has_no_cents = pc.and_(pc.ends_with(digits, "."), pc.equal(sign_parts[-1], "-"))
    negative = flags(pc.is_in(signs, pa.array(["-", "–", "()"])))
    negative &= ~flags(has_no_cents.fill_null(False))
    positive = flags(pc.is_in(signs, pa.array(["", "+"])))
    percent = flags(pc.equal(pc.struct_field(found, "percent"), "%").fill_null(False))
    return np.where(negative, -values, np.where(positive, values, np.nan)) / (1 + 99 * percent)
