"""A table of features as float32, the same way at training and at scoring."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.parallel import thread_map

MAX_LEVELS = 1_000
LARGEST = 1e30
THREADED_ROWS = 100_000
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:.*)?"


@dataclass(frozen=True)
class Encoding:
    """`levels` lists each text column's values from the most frequent; its code is its place.

    Blanks are NaN, and so are levels that are rare or were never seen.
    """

    names: list[str]
    levels: dict[str, list[str]]
    by_name: bool

    @classmethod
    def fit(cls, features: Any) -> "Encoding":
        frame = as_frame(features)
        if frame.shape[1] == 0:
            raise InputError("There are no features, so no model can tell customers apart.")
        levels = {}
        for name, column in frame.items():
            if _is_text(column):
                codes, texts = _as_codes(column)
                counts = pd.Series(np.bincount(codes + 1, minlength=len(texts) + 1)[1:], texts)
                counts = counts[counts > 0].groupby(level=0).sum()
                ranked = counts.sort_values(ascending=False, kind="stable")
                levels[str(name)] = list(ranked.index[:MAX_LEVELS])
        return cls(list(frame.columns), levels, isinstance(features, pd.DataFrame))

    @property
    def categorical(self) -> Flags:
        return np.array([name in self.levels for name in self.names])

    def transform(self, features: Any, rows: Ints | None = None, n_jobs: int | None = 1) -> Floats:
        """(rows, features), each column contiguous. `rows` picks some without copying the table."""
        frame = self._named(features)
        x = np.empty((len(frame if rows is None else rows), len(self.names)), np.float32, order="F")

        def fill(place: int) -> None:
            name = self.names[place]
            column = (
                frame[name] if rows is None else pd.Series(frame[name].array.take(rows), name=name)
            )
            if name in self.levels:
                codes, texts = _as_codes(column)
                known = np.append(pd.Index(self.levels[name]).get_indexer(texts), -1)
                x[:, place] = np.where(known < 0, np.nan, known)[codes]
            else:
                np.clip(as_numbers(column), -LARGEST, LARGEST, out=x[:, place])

        thread_map(fill, range(len(self.names)), n_jobs if len(x) > THREADED_ROWS else 1)
        return x

    def date_columns(self, features: Any, x: Floats) -> dict[str, Floats]:
        """Of `x`, which is `transform(features)`: views of the columns that came from dates."""
        frame = self._named(features)
        return {
            name: x[:, place]
            for place, name in enumerate(self.names)
            if name not in self.levels and holds_dates(frame[name])
        }

    def _named(self, features: Any) -> pd.DataFrame:
        frame = as_frame(features)
        if not (self.by_name and isinstance(features, pd.DataFrame)):
            if frame.shape[1] != len(self.names):
                found, wanted = frame.shape[1], len(self.names)
                raise InputError(
                    f"X has {found} features, but it is expecting {wanted} features as input."
                )
            frame = frame.set_axis(self.names, axis=1)
        if missing := [name for name in self.names if name not in frame]:
            raise InputError(f"These features are missing: {', '.join(missing)}.")
        return frame


def holds_dates(column: pd.Series) -> bool:
    """Text counts if it is in ISO form, as `read_csv` leaves dates."""
    kind = types.infer_dtype(column)
    if kind != "string":
        return kind in ("datetime64", "datetime", "date")
    if (filled := column.dropna()).empty or not re.fullmatch(ISO_DATE, filled.iloc[0]):
        return False
    return bool(filled.str.fullmatch(f"(?:{ISO_DATE})?").all())


def as_frame(features: Any) -> pd.DataFrame:
    if not isinstance(features, pd.DataFrame):
        array = features.toarray() if hasattr(features, "toarray") else features
        array = np.asarray(array) if hasattr(array, "__array__") else array
        if np.ndim(array) != 2:
            raise InputError(
                "Reshape your data: the features must be a table, with one row a customer."
            )
        features = pd.DataFrame(array, copy=False)
    frame = features.rename(columns=str).infer_objects()
    if not frame.columns.is_unique:
        raise InputError("Two features have the same name. Rename one of them.")
    return frame


def _is_text(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    is_text = types.infer_dtype(column) in ("string", "bytes", "mixed", "mixed-integer")
    return is_text and not holds_dates(column)


def _as_codes(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes (-1 for a blank) and their texts. 3.0 is "3": one blank turns integers to floats."""
    codes, values = pd.factorize(column)
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    return codes, pd.Index([str(value) for value in whole], dtype=object)


def as_numbers(column: pd.Series) -> Floats:
    """A date is its days since 1970."""
    if holds_dates(column):
        moments = pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
        column = moments - pd.Timestamp("1970-01-01", tz="UTC")
    if types.is_timedelta64_dtype(column):
        column = column / pd.Timedelta(days=1)
    if types.is_complex_dtype(column):
        raise InputError(f"Complex data not supported: the feature {column.name} holds some.")
    if column.dtype in (np.float32, np.float64):
        return column.to_numpy()
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{column.name} held numbers in training, but holds text here.") from error
