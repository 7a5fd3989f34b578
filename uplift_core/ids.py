"""When two customer IDs are the same, and when one is blank: the one rule, for every file.

IDs are written back as they were read. Keys are only for comparing them.
"""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uplift_core.arrays import Flags, Ints

Ids: TypeAlias = pa.Array | pa.ChunkedArray | pd.Series

# What databases, spreadsheets and scripts write for a missing value. NA can be someone's code.
BLANKS = (
    r"|null|\n|n/a|n.a.|nan|none|undefined|-|--|–|—|.|?|''|" + '""'
    "|(null)|<null>|[null]|<na>|<nil>|(none)|(blank)|(empty)|(not set)|(unknown)"
    "|#n/a|#ref!|#value!|#div/0!|#name?|#num!|#null!|#spill!|#calc!|#error!"
    "|#nv|#bezug!|#wert!|#zahl!|#valeur!|#n/d|#¡ref!|#¡valor!|#rif!|#n/b|#verw!"
).split("|")
INVISIBLE = r"[\p{Cf}\x00-\x08\x0e-\x1f\x7f\x{fe00}-\x{fe0f}]"
# Only in these can case matter. It never does in an e-mail address or a name with a space.
CODE = r"^[\w+/=|:-]+$"
SALESFORCE_15 = r"^([0-9][0-9A-Za-z]|[a-z][0-9])[0-9A-Za-z]{13}$"
# Its last three characters spell out the case of the rest, so it is unique without case.
SALESFORCE_18 = r"^[0-9A-Za-z]{15}[A-Z0-5]{3}$"
SMALL_THEN_CAPITAL = r"[a-z][0-9]*[A-Z]"
WORDS_THEN_NUMBER = r"^([A-Za-z]+[_-]?[0-9]{4,}|[A-Za-z][a-z]*([_-]?[A-Z][a-z]{2,})+[_-]?[0-9]*)$"
SAMPLE_IDS = 2_000
# Counting in base 62 scrambles a sixth of the codes or more, and drawing at random most of them.
SCRAMBLED_SHARE = 0.05
HASH_BLOCK = 2**16
HASHED_BYTES = 64


def id_text(ids: Ids) -> pa.Array:
    """As read, in one array of text with no nulls."""
    text = (pa.array(ids) if isinstance(ids, pd.Series) else ids).cast(pa.string())
    # Copied, since pyarrow's `ascii_lower` reads the wrong bytes of a slice that has been cast.
    text = pa.concat_arrays([text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text])
    return text.fill_null("") if text.null_count else text


def id_keys(ids: Ids, keep_case: bool | None = None) -> pa.Array:
    """Equal for the same customer, and "" for a blank.

    Outer spaces, invisible characters and Unicode form never count. Case counts only in codes,
    and only where `case_matters` in the column. Pass that as `keep_case` when `ids` are a part of
    the column, or are to be compared with another file's.
    """
    tidy = tidied(ids)
    keys = pc.ascii_lower(tidy) if _is_plain(tidy) else pc.utf8_lower(tidy)
    blank = pc.is_in(keys, pc.utf8_normalize(pa.array(BLANKS), "NFKD"))
    if (case_matters(tidy) if keep_case is None else keep_case) and keys != tidy:
        keys = pc.if_else(pc.match_substring_regex(tidy, CODE), tidy, keys)
    return pc.if_else(blank, "", keys) if blank.true_count else keys


def loose_keys(ids: Ids, keep_case: bool | None = None) -> pa.Array:
    """What survives a trip through a spreadsheet, by which one file is matched to another.

    That sets aside leading zeros, a leading + or ' and a trailing .0 too. Two customers, such as
    007 and 7, can share a loose key.
    """
    keys = id_keys(ids, keep_case)
    has_zeros = pc.ends_with(keys, "0")
    if has_zeros.true_count:
        whole = pc.replace_substring_regex(keys.filter(has_zeros), r"[.,]0+$", "")
        keys = pc.replace_with_mask(keys, has_zeros, whole)
    bare = pc.ascii_ltrim(keys, "'+0")
    return pc.if_else(pc.and_(pc.equal(bare, ""), pc.not_equal(keys, "")), "0", bare)


def are_blank(ids: Ids) -> Flags:
    return np.asarray(pc.equal(id_keys(ids, keep_case=False), ""))


def case_matters(ids: Ids) -> bool:
    """Whether a column holds codes, such as Salesforce's, that can differ by case alone."""
    places = np.linspace(0, len(ids) - 1, min(len(ids), SAMPLE_IDS)).astype(np.int64)
    sample = tidied(ids.take(places))
    sample = sample.filter(~are_blank(sample))
    codes = sample.filter(pc.match_substring_regex(sample, CODE))
    codes = codes.filter(pc.match_substring_regex(codes, "[A-Za-z]"))

    def count(among: pa.Array, pattern: str) -> int:
        return int(pc.match_substring_regex(among, pattern).true_count)

    if count(codes, SALESFORCE_18) > len(codes) / 2:
        return False
    codes = codes.filter(pc.invert(pc.match_substring_regex(codes, WORDS_THEN_NUMBER)))
    scrambled = count(codes, SMALL_THEN_CAPITAL) + count(codes, SALESFORCE_15)
    return scrambled > SCRAMBLED_SHARE * len(sample)


def customer_numbers(ids: Ids) -> Ints:
    """From 0, in order of appearance. Each row without an ID is a customer of its own."""
    keys = id_keys(ids)
    codes = keys.dictionary_encode().indices.to_numpy().astype(np.int64)
    blanks = np.flatnonzero(np.asarray(pc.equal(keys, "")))
    codes[blanks] = -1 - blanks
    return np.asarray(pd.factorize(codes)[0])


def fingerprints(keys: pa.Array) -> NDArray[np.uint64]:
    """Equal keys give equal numbers, in a fraction of a hash table's time and memory.

    Unequal keys may too, so compare the keys of those that collide.
    """
    prints = np.zeros(len(keys), np.uint64)
    for start in range(0, len(keys), HASH_BLOCK):
        ends = pc.binary_slice(keys[start : start + HASH_BLOCK].cast(pa.binary()), -HASHED_BYTES)
        width = -(-max(1, pc.max(pc.binary_length(ends)).as_py()) // 8) * 8
        words = text_bytes(pc.ascii_rpad(ends.view(pa.string()), width, "\0")).view(np.uint64)
        for place, word in enumerate(words.reshape(len(ends), -1).T):
            # Zero stays zero, so the padding, which depends on the block, adds nothing.
            mixed = word * np.uint64(0x9E3779B97F4A7C15 + 2 * place)
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
            prints[start : start + HASH_BLOCK] += mixed ^ (mixed >> np.uint64(29))
    return prints


def tidied(ids: Ids) -> pa.Array:
    """In one Unicode form, without outer spaces or invisible characters."""
    text = id_text(ids)
    if _is_plain(text):
        return text
    # Unicode's rules are slow, and most rows need none of them.
    is_odd = pc.invert(pc.ascii_is_printable(text))
    odd = pc.utf8_normalize(pc.replace_substring_regex(text.filter(is_odd), INVISIBLE, ""), "NFKD")
    text = pc.replace_with_mask(text, is_odd, pc.utf8_trim_whitespace(odd))
    return pc.ascii_trim_whitespace(text)


def _is_plain(text: pa.Array) -> bool:
    """Whether all is visible ASCII."""
    data = text_bytes(text)
    return not len(data) or bool(data.min() > ord(" ") and data.max() <= ord("~"))


def text_bytes(text: pa.Array) -> NDArray[np.uint8]:
    """Of all the cells, end to end, without a copy."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.zeros(0, np.uint8)
    start, stop = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    return np.frombuffer(data, np.uint8)[start:stop]
