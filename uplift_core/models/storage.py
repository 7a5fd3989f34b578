"""Fitted models as files that hold data alone: JSON, arrays and LightGBM's text, in one zip.

Opening one can build only the catalogue's learners and the PARTS below, and runs no code from
the file.
"""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from uplift_core.errors import InputError
from uplift_core.forest.binning import Binning
from uplift_core.forest.trees import Trees
from uplift_core.models.auto.parts import Boosted, Forest, OutcomeGap, Shapes, Slopes
from uplift_core.models.auto.residuals import Scale
from uplift_core.models.auto.shapes import Factor, ShapeModel, Term
from uplift_core.models.boosting import lightgbm
from uplift_core.models.catalogue import CATALOGUE
from uplift_core.models.contract import Fitted, UpliftModel
from uplift_core.models.dating import TrainingDates, UnrecordedDates, send_days
from uplift_core.models.encoding import Encoding
from uplift_core.models.linear import Design, Linear
from uplift_core.models.meta import CrossEffect
from uplift_core.models.nuisances import NuisanceModels
from uplift_core.models.outcome_model import OutcomeModel
from uplift_core.models.regressors import Regressor
from uplift_core.upgrades import FORMAT_1_CLASSES, NewerFormat, upgraded, version_of

# What learners are made of, by the tags that files know them by.
PARTS: dict[str, type] = {
    "auto-boosted": Boosted,
    "auto-forest": Forest,
    "auto-outcome-gap": OutcomeGap,
    "auto-scale": Scale,
    "auto-shapes": Shapes,
    "auto-slopes": Slopes,
    "binning": Binning,
    "cross-effect": CrossEffect,
    "design-matrix": Design,
    "encoding": Encoding,
    "fitted": Fitted,
    "linear": Linear,
    "nuisances": NuisanceModels,
    "outcome-model": OutcomeModel,
    "regressor": Regressor,
    "shape-factor": Factor,
    "shape-model": ShapeModel,
    "shape-term": Term,
    "training-dates": TrainingDates,
    "trees": Trees,
    "unrecorded-dates": UnrecordedDates,
}
COMMON_STATE = ("arms_", "encoding_", "n_features_in_", "dates_")
DAMAGE = (zipfile.BadZipFile, zlib.error, lightgbm.basic.LightGBMError, EOFError)


def save_model(model: Any, path: str | Path) -> None:
    """Store a fitted learner as data alone, without pickle. See docs/python.md.

    Parameters
    ----------
    model : any learner, unless it is built on a scikit-learn estimator of your own
    path : the file to write, in NumPy's .npz format
    """
    arrays: dict[str, Any] = {}
    outline = json.dumps(_outline(model, arrays))
    with Path(path).open("wb") as file:
        np.savez(file, outline=np.frombuffer(outline.encode(), np.uint8), **arrays)


def load_model(path: str | Path, sent: Any = None) -> Any:
    """The learner that `save_model` stored. No code from the file is run. See docs/python.md.

    Parameters
    ----------
    path : the file to read
    sent : the day of the test's send, only for a file that was saved without its dates
    """
    try:
        with np.load(path, allow_pickle=False) as arrays:
            model = _rebuild(json.loads(arrays["outline"].tobytes()), arrays)
    except NewerFormat:
        raise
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
    elif isinstance(part, list) or type(part) in tags():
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
    if (tag := tags().get(type(value))) is None:
        raise InputError(f"A {type(value).__name__} cannot be stored as plain data. Use pickle.")
    fields = (name for name in stored_fields(type(value)) if name in vars(value))
    state = {name: _outline(getattr(value, name), arrays) for name in fields}
    return {"type": tag, "version": version_of(tag), "state": state}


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
        case {"type": tag, "version": version, "state": state}:
            return _instance(tag, version, state, arrays)
        case {"class": path, "state": state}:
            return _instance(FORMAT_1_CLASSES[path], 1, state, arrays)
    return outline


def _instance(tag: str, version: int, state: dict[str, Any], arrays: Any) -> Any:
    kind = PARTS[tag] if tag in PARTS else CATALOGUE[tag].learner
    state = {name: _rebuild(item, arrays) for name, item in upgraded(tag, version, state).items()}
    if not issubclass(kind, UpliftModel):
        return kind(**state)
    if not set(stored_fields(kind)).issuperset(state):
        raise ValueError(f"{tag} does not store all of these.")
    model = kind()
    vars(model).update(state)
    return model


def stored_fields(kind: type) -> tuple[str, ...]:
    own = tuple(field.name for field in dataclasses.fields(kind))
    return (*own, *COMMON_STATE, *kind.learned) if issubclass(kind, UpliftModel) else own


@cache
def tags() -> dict[type, str]:
    learners = {entry.learner: name for name, entry in CATALOGUE.items()}
    return learners | {kind: tag for tag, kind in PARTS.items()}
