"""The forms in which IDs are written: the audience's own, and what other systems make of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Ints
from uplift_core.campaign.parts import ScoredPart
from uplift_core.errors import InputError
from uplift_core.ids import are_blank, case_matters, id_keys, id_text, loose_keys, tidied
from uplift_core.reading.names import says, vocabulary
from uplift_core.reading.notes import Note, quoted, with_code
from uplift_core.reading.numbers import holds

ROUNDED = r"^\s*[+-]?\d+([.,]\d+)?[eE]\+\d+\s*$"


def refuse_rounded(ids: pa.Array, where: str, notes: Sequence[Note] = ()) -> None:
    """`notes` are the reader's on the ID column."""
    rounded = ids.filter(pc.match_substring_regex(ids, ROUNDED)) if holds(ids, b"+") else []
    if len(rounded) or with_code(notes, "lost_digits"):
        example = f", such as {quoted(rounded[0])}" if len(rounded) else ""
        raise InputError(
            f"{where} has IDs that a spreadsheet has rounded{example}, so they no longer identify "
            "anyone. Export the file again, with the IDs as text."
        )


SAMPLE_ROWS, SAMPLE_PARTS = 4_000, 8
# A stray address among the audience's numbers must not make a list of addresses look right.
LEAST_SHARE_OF_A_FORM = 0.01
MOST_PATTERNS = 12
LONGEST_SERIAL, LONGEST_PHONE = 9, 15
PHONE_WORDS = vocabulary("phone telephone tel mobile msisdn cell sms telefon handy telefono")

ADDRESS = r"""[^\s<>()\[\],;:"|@]+@[^\s<>()\[\],;:"'|?@]*[\pL\pN]"""
THOUSANDS = r"^[1-9]\d{0,2}(([.,'’ ]\d{3})+|(,\d\d)+,\d{3})$"
PHONE = r"^'?[+(]*\d([ ()./‐–-]*\d){6,14}$"
WRAPPING = r"""^(tel:|mailto:|=?["'{<\[#]+)+|["'}>\];,.]+$"""
# Anything but a bare code or a bare address.
BARE = r"^(\w*|[\w.+-]+@[\w.-]*\w|[\w-]*[a-z][\w-]*)$"
SEPARATORS = r"\s*[;,|\n]\s*"


def matches(text: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(text, pattern))


def replaced(text: pa.Array, rows: Flags, pattern: str, replacement: str = "") -> pa.Array:
    changed = pc.replace_substring_regex(text.filter(rows), pattern, replacement)
    return pc.replace_with_mask(text, pa.array(rows, pa.bool_()), changed)


def undressed(keys: pa.Array, loose: pa.Array | None = None) -> pa.Array:
    """Loose keys of what is inside `Ann <a@x.com>`, `5,001`, `+1 (415) 555-0100` and `"7";`.

    `loose` saves time, where the caller has the keys' `loose_keys`.
    """
    loose = loose_keys(keys, False) if loose is None else loose
    is_dressed = ~matches(keys, BARE)
    if not is_dressed.any():
        return loose
    text = pc.replace_substring_regex(keys.filter(is_dressed), WRAPPING, "")
    text = replaced(text, matches(text, "@"), rf"(?s)^.*?({ADDRESS}).*$", r"\1")
    is_figure = matches(text, THOUSANDS) | (matches(text, PHONE) & ~matches(text, r"^\d+\.0+$"))
    text = replaced(text, is_figure, r"\(0\)|\D")
    return pc.replace_with_mask(loose, pa.array(is_dressed), loose_keys(text, False))


@dataclass(frozen=True, eq=False)
class IdForms:
    """What the audience's IDs look like. `sample` has no blanks."""

    name: str
    sample: pa.Array
    are_known_as_phones: bool = False

    @classmethod
    def of(cls, name: str, parts: list[ScoredPart]) -> "IdForms":
        pieces = []
        for part in _spread(len(parts), SAMPLE_PARTS):
            ids = parts[part].read("id")
            pieces.append(tidied(ids.take(_spread(len(ids), SAMPLE_ROWS))))
        sample = pa.concat_arrays(pieces)
        return cls(name, sample.filter(~are_blank(sample)))

    @property
    def example(self) -> str:
        return str(self.sample[len(self.sample) // 2]) if len(self.sample) else ""

    @cached_property
    def keep_case(self) -> bool:
        return case_matters(self.sample)

    @cached_property
    def are_phones(self) -> bool:
        is_said = says(self.name, PHONE_WORDS) or self.has(r"^'?[+(]\d")
        return self.has(PHONE) and (is_said or self.are_known_as_phones)

    @property
    def are_numbers(self) -> bool:
        """So that any column of numbers, such as ages, may seem to hold them."""
        return 0 < self.shortest_number <= LONGEST_SERIAL

    @property
    def shortest_number(self) -> int:
        return int(self._digits.min()) if len(self._digits) else 0

    def has(self, pattern: str) -> bool:
        return self._is_usual(matches(self.sample, pattern))

    def fit(self, entries: pa.Array) -> Flags:
        """Whether each could be the ID of a customer who is not in the audience."""
        given = id_keys(entries, False)
        keys = undressed(given)
        is_address, is_number = matches(keys, "@"), matches(keys, r"^\d+$")
        fits = matches(keys, rf"^{ADDRESS}$") & self.has("@")
        fits &= matches(keys, r"@.*\.") | self.has("@[^.]*$")
        fits &= np.asarray(pc.count_substring(given, "@")) == 1
        fits[is_number] = self._fit_as_numbers(keys.filter(is_number), given.filter(is_number))
        is_code = ~is_address & ~is_number
        fits[is_code] = self._fit_as_codes(unwrapped(given.filter(is_code)))
        return fits

    def _fit_as_numbers(self, keys: pa.Array, given: pa.Array) -> Flags:
        digits = np.asarray(pc.binary_length(keys))
        if not len(self._digits):
            return np.zeros(len(keys), bool)
        fewest, most = self._digits.min(), self._digits.max()
        is_long_enough = digits >= (fewest - 3 if fewest > LONGEST_SERIAL else 0)
        if self.are_phones:
            return np.asarray(is_long_enough & (digits <= LONGEST_PHONE))
        # Newer customers have longer numbers, but 101,102 may well be two of them.
        longest = np.where(matches(given, r"^'?\d+([.,]0+)?$"), max(LONGEST_SERIAL, most + 1), most)
        return np.asarray(is_long_enough & (digits <= longest))

    def _fit_as_codes(self, codes: pa.Array) -> Flags:
        own = unwrapped(id_keys(self.sample, False))
        own = own.filter(~matches(self._keys, r"@|^\d+$"))
        if len(own) <= LEAST_SHARE_OF_A_FORM * len(self.sample):
            return np.zeros(len(codes), bool)
        patterns = pc.unique(_patterns(own))
        is_word_and_number = matches(patterns, r"^[^9]+9$").all()
        if is_word_and_number and len(patterns) <= MOST_PATTERNS:
            return np.asarray(pc.is_in(_patterns(codes), patterns))
        # Random codes and user names have only their marks, and perhaps their length, in common.
        marks = {mark for code in own.to_pylist() for mark in code if not mark.isalnum()}
        allowed = "".join(rf"\x{{{ord(mark):x}}}" for mark in marks)
        lengths = Counter(pc.utf8_length(own).to_pylist())
        fits = matches(codes, rf"^[\pL\pN\pM{allowed}]+$")
        if len(lengths) == 1 < len(own):
            fits &= np.asarray(pc.utf8_length(codes)) == next(iter(lengths))
        return fits

    @cached_property
    def _keys(self) -> pa.Array:
        return undressed(id_keys(self.sample, False))

    @cached_property
    def _digits(self) -> Ints:
        """The lengths of the IDs that are numbers. Random codes are sometimes all digits too."""
        is_number = matches(self._keys, r"^\d+$")
        lengths = np.asarray(pc.binary_length(self._keys))[is_number]
        return lengths if self._is_usual(is_number) else lengths[:0]

    def _is_usual(self, rows: Flags) -> bool:
        return bool(rows.sum() > LEAST_SHARE_OF_A_FORM * len(rows))


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def unwrapped(keys: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(keys, WRAPPING, "")


def _patterns(codes: pa.Array) -> pa.Array:
    """CUST-0012 has the pattern aaaa-9."""
    return pc.replace_substring_regex(pc.replace_substring_regex(codes, r"\pL", "a"), r"\d+", "9")


def entries_in(cells: pa.Array, forms: IdForms) -> pa.Array:
    """The distinct entries of a column, with those that share a cell taken apart."""
    cells = pc.unique(id_text(cells))
    cells = cells.filter(~are_blank(cells))
    several = matches(cells, r"@[^@]*@|[^;,|]\s*[;,|\n]\s*[^;,|]")
    pieces = []
    shared = cells.filter(several)
    for cell, fits in zip(shared.to_pylist(), forms.fit(shared), strict=True):
        if "@" in cell:
            addresses = re.findall(r"""[^\s<>()\[\],;:"|@]+@[^\s<>()\[\],;:"|@]+""", cell)
            is_split = len(addresses) == cell.count("@") > 1
            pieces += addresses if is_split else [cell]
        else:
            is_one = fits or re.fullmatch(rf"{THOUSANDS}|\d+,0+", cell)
            pieces += [cell] if is_one else re.split(SEPARATORS, cell)
    entries = pc.unique(pa.concat_arrays([cells.filter(~several), pa.array(pieces, pa.string())]))
    return entries.filter(~are_blank(entries))
