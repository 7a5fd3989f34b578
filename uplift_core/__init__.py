"""Uplift models, curves and policy values. Names load on first use, so that start-up is quick."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "AutoUplift": "models.auto.model",
    "UpliftForest": "models.forest",
    "SLearner": "models.meta",
    "TLearner": "models.meta",
    "XLearner": "models.meta",
    "DRLearner": "models.meta",
    "LGWUM": "models.lgwum",
    "CausalKNN": "models.knn",
    "NetValueXLearner": "models.net_value",
    "CounterfactualValueEstimator": "models.net_value",
    "EruptMaximiser": "models.net_value",
    "ResponseModel": "models.baselines",
    "save_model": "models.storage",
    "load_model": "models.storage",
    "uplift_curve": "metrics.curves",
    "auuc_table": "metrics.curves",
    "erupt": "metrics.erupt",
    "InputError": "errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
