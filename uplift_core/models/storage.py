"""Fitted models as files that hold data alone: JSON, arrays and LightGBM's text, in one zip.

Opening one can build only the classes of this package's models and forest, and runs no code
from the file.
"""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from uplift_core.errors import InputError
from uplift_core.forest.binning import Binning
from uplift_core.models.boosting import lightgbm
from uplift_core.models.contract import UpliftModel
from uplift_core.models.dating import UnrecordedDates, send_days
from uplift_core.models.linear import Design

PACKAGES = ("uplift_core.models.", "uplift_core.forest.")
DAMAGE = (zipfile.BadZipFile, zlib.error, lightgbm.basic.LightGBMError, ImportError, EOFError)


def save_model(model: Any, path: str | Path) -> None:
    arrays: dict[str, Any] = {}
    outline = json.dumps(_outline(model, arrays))
    with Path(path).open("wb") as file:
        np.savez(file, outline=np.frombuffer(outline.encode(), np.uint8), **arrays)


def load_model(path: str | Path, sent: Any = None) -> Any:
    """`sent` is the day of the test's send, for a file that was saved without its dates."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            model = _rebuild(json.loads(arrays["outline"].tobytes()), arrays)
    except (*DAMAGE, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError("A stored model is damaged or missing. Train it again.") from error
    if isinstance(model, UpliftModel) and isinstance(model.dates_, UnrecordedDates):
        day = model.dates_.sent if sent is None else int(send_days(sent, 1)[0])
        model.dates_ = UnrecordedDates(_largest_values(model), day)
    elif sent is not None:
        raise InputError("This file knows its own dates. Give `sent` to `predict`, not here.")
    return model


def _largest_values(model: UpliftModel) -> dict[str, float]:
    """Of each feature in training, as far as the model's trees and lines have kept them."""
    largest: dict[str, float] = {}
    for place, value in _upper_ends(model):
        if place < len(model.encoding_.names) and np.isfinite(value):
            name = model.encoding_.names[place]
            # The least of them, since only some leave out a placeholder such as the year 9999.
            largest[name] = min(float(value), largest.get(name, np.inf))
    return largest


def _upper_ends(part: Any) -> Iterator[tuple[int, float]]:
    if isinstance(part, lightgbm.Booster):
        features = part.dump_model(num_iteration=1)["feature_infos"]
        yield from ((part.feature_name().index(n), f["max_value"]) for n, f in features.items())
    elif isinstance(part, Binning):
        yield from enumerate(np.where(np.isfinite(part.edges), part.edges, -np.inf).max(axis=1))
    elif isinstance(part, Design):
        yield from zip(part.numeric, part.limits[1], strict=True)
    elif isinstance(part, list) or _is_ours(type(part)):
        for inner in part if isinstance(part, list) else vars(part).values():
            yield from _upper_ends(inner)


def _outline(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_outline(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _outline(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [_outline(list(item), arrays) for item in value.items()]}
    if isinstance(value, np.ndarray):
        arrays[f"array{len(arrays)}"] = value
        return {"array": f"array{len(arrays) - 1}"}
    if isinstance(value, lightgbm.Booster):
        return {"lightgbm": value.model_to_string()}
    if not _is_ours(type(value)):
        raise InputError(f"A {type(value).__name__} cannot be stored as plain data. Use pickle.")
    state = {name: _outline(item, arrays) for name, item in vars(value).items()}
    return {"class": f"{type(value).__module__}:{type(value).__name__}", "state": state}


def _rebuild(outline: Any, arrays: Any) -> Any:
    match outline:
        case list():
            return [_rebuild(item, arrays) for item in outline]
        case {"tuple": items}:
            return tuple(_rebuild(items, arrays))
        case {"dict": items}:
            return dict(_rebuild(items, arrays))
        case {"array": name}:
            return arrays[name]
        case {"lightgbm": text}:
            return lightgbm.Booster(model_str=text)
        case {"class": path, "state": state}:
            return _instance(path, {name: _rebuild(item, arrays) for name, item in state.items()})
    return outline


def _instance(path: str, state: dict[str, Any]) -> Any:
    module, name = path.split(":")
    if not module.startswith(PACKAGES) or not _is_ours(
        kind := getattr(import_module(module), name)
    ):
        raise ValueError(f"{path} is not a model.")
    if not issubclass(kind, UpliftModel):
        return kind(**state)
    model = kind()
    if any(callable(getattr(kind, name, None)) for name in state):
        raise ValueError("A stored value would replace a method.")
    vars(model).update(state)
    return model


def _is_ours(kind: Any) -> bool:
    is_class = isinstance(kind, type) and dataclasses.is_dataclass(kind)
    return is_class and kind.__module__.startswith(PACKAGES)
