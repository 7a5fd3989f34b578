"""The version of each stored type, and how to read the earlier ones.

A type is known by a tag that never changes: a document's file name, a learner's name in the
catalogue, or a name from `models/storage.py`. It is upgraded as it is read, so that a sealed run is
never rewritten. To rename, move or drop a stored field, add a step to UPGRADES. A new field needs
only a default.
"""

from collections.abc import Callable
from typing import Any

from uplift_core.errors import InputError

Fields = dict[str, Any]
Upgrade = Callable[[Fields], Fields]


class NewerFormat(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"This {what} was saved by a newer version of Liftboard. Nothing was changed. "
            "Update Liftboard to open it."
        )


def _renamed(**new_names: str) -> Upgrade:
    return lambda fields: {new_names.get(name, name): value for name, value in fields.items()}


def _run_with_named_arrays(run: Fields) -> Fields:
    """Format 1 numbered its arrays, and left the split to two constants of its code."""
    run = dict(run)
    values, split = run.pop("order_values"), run["plan"].get("split", "auto")
    is_holdout = split == "holdout" or (split == "auto" and run["test_rows"] >= 1_000_000)
    return run | {
        "is_holdout": is_holdout,
        "probe_rows": 5_000,
        "arrays": {
            "outcome": "outlook-0",
            "order_values": {name: f"outlook-{n}" for n, name in enumerate(values, start=1)},
            "purchase": f"outlook-{1 + len(values)}",
            "split": None,
        },
    }


def _dataset_with_codes(dataset: Fields) -> Fields:
    """Format 1 knew these notes, checks and columns by their text."""
    summary = dataset["summary"]
    codes = {
        "Rows outside the sample": "outside_sample",
        "Blank outcomes, counted as zero": "blanks_as_zero",
    }
    id_like = "It looks like an ID or a row number, which says nothing about a customer."
    coded = {
        "notes": [{"code": codes.get(note["reason"])} | note for note in summary["notes"]],
        "checks": [
            check | {"undermines_verdict": False} if check["name"] == "Features" else check
            for check in summary["checks"]
        ],
        "id_like": [name for name, reason in summary["left_out"].items() if reason == id_like],
    }
    return dataset | {"summary": summary | coded}


# The steps from version 1 to 2, from 2 to 3, and so on.
UPGRADES: dict[str, tuple[Upgrade, ...]] = {
    "dataset.json": (_dataset_with_codes,),
    "run.json": (_run_with_named_arrays,),
    "net-value-x": (_renamed(footing_="nuisances_"),),
    "cve": (_renamed(footing_="nuisances_"),),
    "erupt": (_renamed(footing_="nuisances_"),),
}

# Format 1 named a model's parts by their places in the code. These are their tags.
FORMAT_1_CLASSES = {
    f"uplift_core.{path}": tag
    for path, tag in {
        "forest.binning:Binning": "binning",
        "forest.trees:Trees": "trees",
        "models.auto.model:AutoUplift": "auto",
        "models.auto.parts:Boosted": "auto-boosted",
        "models.auto.parts:Forest": "auto-forest",
        "models.auto.parts:OutcomeGap": "auto-outcome-gap",
        "models.auto.parts:Shapes": "auto-shapes",
        "models.auto.parts:Slopes": "auto-slopes",
        "models.auto.residuals:Scale": "auto-scale",
        "models.auto.shapes:Factor": "shape-factor",
        "models.auto.shapes:ShapeModel": "shape-model",
        "models.auto.shapes:Term": "shape-term",
        "models.encoding:Encoding": "encoding",
        "models.fitted:Fitted": "fitted",
        "models.footing:Footing": "nuisances",
        "models.forest:UpliftForest": "forest",
        "models.knn:CausalKNN": "knn",
        "models.lgwum:LGWUM": "lgwum",
        "models.linear:Design": "design-matrix",
        "models.linear:Linear": "linear",
        "models.meta:CrossEffect": "cross-effect",
        "models.meta:DRLearner": "dr",
        "models.meta:SLearner": "s",
        "models.meta:TLearner": "t",
        "models.meta:XLearner": "x",
        "models.outcome:OutcomeModel": "outcome-model",
        "models.priced:CounterfactualValueEstimator": "cve",
        "models.priced:EruptMaximiser": "erupt",
        "models.priced:NetValueXLearner": "net-value-x",
        "models.regressors:Regressor": "regressor",
        "models.yardsticks:OwnRule": "rule",
        "models.yardsticks:OwnScore": "score",
        "models.yardsticks:ResponseModel": "response",
    }.items()
}


def version_of(tag: str) -> int:
    return 1 + len(UPGRADES.get(tag, ()))


def upgraded(tag: str, version: Any, fields: Fields) -> Fields:
    """Raises ValueError, LookupError or TypeError if the fields are not of that version."""
    if not isinstance(version, int) or version < 1:
        raise ValueError("its version is not a whole number")
    if version > version_of(tag):
        raise NewerFormat("project or model")
    for upgrade in UPGRADES.get(tag, ())[version - 1 :]:
        fields = upgrade(fields)
    return fields
