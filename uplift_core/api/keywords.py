"""Python's values, turned into those that requests hold."""

import math
from collections.abc import Hashable, Iterable, Mapping
from contextlib import ExitStack, suppress
from datetime import date
from os import PathLike, fspath
from typing import Any, TypeAlias, get_args

import pandas as pd

from uplift_core.errors import InputError
from uplift_core.reading.frames import frame_source
from uplift_core.reading.names import require
from uplift_core.reading.source import DateOrder, DecimalMark, Kind, Source

Names = Hashable | Iterable[Hashable]
Share = float | str
Day = date | str
ByName = Mapping[Any, Any]
OptOuts: TypeAlias = pd.DataFrame | PathLike[str] | str | Iterable[Any]
NOT_IDS = "`suppress` takes the IDs themselves, as in audience.loc[has_opted_out, 'customer_id']."


def label(value: Hashable) -> str:
    """A column's name or a cell, as the reader spells it: the arm 1.0 is "1"."""
    if not pd.api.types.is_scalar(value):
        raise InputError(f"Give a name here, not a {type(value).__name__}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def optional_label(value: Hashable | None) -> str | None:
    return None if value is None else label(value)


def labels(names: Names | None) -> tuple[str, ...]:
    """One name needs no list around it."""
    if names is None:
        return ()
    several = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(map(label, several))


def day(value: Day | None) -> str | None:
    return f"{value:%Y-%m-%d}" if isinstance(value, date) else optional_label(value)


def one_of(keyword: str, value: Any, choices: Any) -> Any:
    """`choices` is a Literal type."""
    if value is not None and value not in get_args(choices):
        allowed = " or ".join(map(repr, get_args(choices)))
        raise InputError(f"`{keyword}` takes {allowed}, not {value!r}.")
    return value


def number(keyword: str, value: Any) -> float:
    with suppress(TypeError, ValueError):
        if not math.isnan(float(value)):
            return float(value)
    raise InputError(f"`{keyword}` takes a number, not {value!r}.")


def whole_number(keyword: str, value: Any) -> int:
    if not number(keyword, value).is_integer():
        raise InputError(f"`{keyword}` takes a whole number, not {value!r}.")
    return int(value)


def share(keyword: str, value: Share) -> float:
    if isinstance(value, str) and value.endswith("%"):
        return number(keyword, value[:-1]) / 100
    return number(keyword, value)


def by_name(keyword: str, given: ByName | None) -> dict[str, Any]:
    if not isinstance(given, Mapping | pd.Series | None):
        raise InputError(f"`{keyword}` takes a dict, such as {{'name': {given!r}}}.")
    return {} if given is None else {label(name): value for name, value in given.items()}


def by_arm(keyword: str, given: ByName | None, arms: tuple[str, ...]) -> dict[str, Any]:
    """Arms match whatever their case and spacing, as they do in the data."""
    named = by_name(keyword, given)
    found = {require(name, arms, "arm"): value for name, value in named.items()}
    if len(found) < len(named):
        raise InputError(f"`{keyword}` names an arm twice. Keep one.")
    return found


def source_of(files: ExitStack, frame: pd.DataFrame, name: str, **reading: ByName | None) -> Source:
    """It lasts until `files` closes. `reading` holds `kind`, `decimal` and `date_order`."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"`{name}` must be a pandas DataFrame, not a {type(frame).__name__}.")
    source = files.enter_context(frame_source(frame, name))
    choices = {"kind": Kind, "decimal": DecimalMark, "date_order": DateOrder}
    for setting, given in reading.items():
        for column, choice in by_name(setting, given).items():
            checked = one_of(setting, choice, choices[setting])
            source = source.overriding(column, **{setting: checked})
    return source


def opt_out_sources(files: ExitStack, given: OptOuts | None) -> list[Source]:
    """From IDs, a DataFrame or a file, or from a list of DataFrames, Series and Paths."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        raise InputError(NOT_IDS)
    lists: list[Any] = [given]
    if not isinstance(given, pd.DataFrame | pd.Series | PathLike | str):
        entries = list(given) if isinstance(given, Iterable) else [given]
        are_ids = all(map(pd.api.types.is_scalar, entries))
        lists = [entries] if are_ids else entries
    sources = []
    for place, each in enumerate(lists, start=1):
        if isinstance(each, PathLike | str):
            sources.append(Source(fspath(each)))
        elif len(frame := _as_frame(each)):
            sources.append(source_of(files, frame, f"suppress {place}"))
    return sources


def _as_frame(opt_outs: Any) -> pd.DataFrame:
    """A Series gives its values alone, whatever its index."""
    if isinstance(opt_outs, pd.DataFrame):
        return opt_outs if len(opt_outs.columns) else opt_outs.index.to_frame(index=False)
    ids = opt_outs if isinstance(opt_outs, pd.Series) else pd.Series(list(opt_outs))
    if len(ids) and pd.api.types.is_bool_dtype(ids):
        raise InputError(NOT_IDS)
    return ids.reset_index(drop=True).to_frame("id")
