"""A column's exact text, held so that each distinct value is stored and parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from uplift_core.arrays import Ints
from uplift_core.errors import InputError
from uplift_core.reading.grid import as_text
from uplift_core.reading.limits import MAX_COLUMN_BYTES
from uplift_core.reading.names import key
from uplift_core.reading.words import BLANKS


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `values[codes[i]]`. Without codes, as for IDs, it holds `values[i]`."""

    values: pa.Array
    codes: Ints | None = None

    @classmethod
    def encode(cls, cells: pa.Array) -> "Cells":
        encoded = cells.dictionary_encode(null_encoding="encode")
        codes = encoded.indices.to_numpy().astype(code_type(len(encoded.dictionary)))
        return cls(as_text(encoded.dictionary), codes)

    @classmethod
    def concatenate(cls, pieces: Sequence["Cells"]) -> "Cells":
        if sum(piece.values.nbytes for piece in pieces) > MAX_COLUMN_BYTES:
            raise InputError(
                "One column holds more than the limit of 2 GB of text. Export the file without "
                "its free text."
            )
        values = pa.concat_arrays([piece.values for piece in pieces])
        if pieces[0].codes is None:
            return cls(values)
        whole = cls.encode(values)
        ends = np.cumsum([len(piece.values) for piece in pieces])[:-1]
        recodings = np.split(np.asarray(whole.codes), ends)
        codes = [piece.spread(new) for piece, new in zip(pieces, recodings, strict=True)]
        return cls(whole.values, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    @cached_property
    def counts(self) -> Ints:
        """Rows for each of `values`."""
        if self.codes is None:
            return np.ones(len(self.values), np.int8)
        return np.bincount(self.codes, minlength=len(self.values))

    def spread(self, by_value: np.ndarray) -> np.ndarray:
        """From one entry a value to one entry a row."""
        return by_value if self.codes is None else by_value.take(self.codes)

    def encoded(self) -> "Cells":
        return Cells.encode(self.values) if self.codes is None else self

    def text(self) -> pa.Array:
        return self.values if self.codes is None else self.values.take(self.codes)

    def take(self, rows: Ints) -> "Cells":
        """Row -1 gives a blank."""
        picked = self.text().take(pa.array(rows, mask=rows < 0))
        return Cells.encode(picked.fill_null(""))

    def labels(self) -> tuple[list[str], Ints, int]:
        """The values, with those that differ only in case or spacing under their commonest form.

        Returns the sorted labels, each value's place among them (-1 for a blank), and the number
        of rows that were spelled another way.
        """
        values = self.values.to_pylist()
        keys = [key(value) for value in values]
        spelling: dict[str, str] = {}
        for place in sorted(range(len(values)), key=lambda at: (-self.counts[at], values[at])):
            if keys[place] not in BLANKS:
                spelling.setdefault(keys[place], " ".join(values[place].split()))
        places = {name: place for place, name in enumerate(sorted(spelling))}
        respelled = sum(
            int(count)
            for value, name, count in zip(values, keys, self.counts, strict=True)
            if spelling.get(name, value) != value
        )
        codes = np.array([places.get(name, -1) for name in keys], code_type(len(places)))
        return [spelling[name] for name in places], codes, respelled


def code_type(values: int) -> np.dtype:
    return np.min_scalar_type(-max(values, 1))
