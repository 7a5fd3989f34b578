"""The user's `lightgbm={...}`: each setting is either honoured or refused.

LightGBM itself passes over a name that it does not know, and an alias beside its main name.
"""

from functools import cache
from numbers import Integral
from typing import Any

from uplift_core.errors import InputError
from uplift_core.models.boosting import BINNING, Settings
from uplift_core.models.lightgbm_internals import lightgbm_aliases
from uplift_core.reading.names import vocabulary

HONOURED = BINNING | vocabulary(
    "num_iterations learning_rate num_leaves max_depth boosting data_sample_strategy objective"
    " metric seed num_threads verbosity deterministic force_col_wise histogram_pool_size"
    " min_data_in_leaf min_sum_hessian_in_leaf min_gain_to_split lambda_l1 lambda_l2"
    " max_delta_step path_smooth bagging_fraction bagging_freq bagging_seed feature_fraction"
    " feature_fraction_bynode feature_fraction_seed extra_trees extra_seed drop_rate max_drop"
    " skip_drop xgboost_dart_mode uniform_drop drop_seed top_rate other_rate min_data_per_group"
    " max_cat_threshold cat_l2 cat_smooth max_cat_to_onehot monotone_constraints"
    " monotone_constraints_method monotone_penalty interaction_constraints feature_contri"
    " cegb_tradeoff cegb_penalty_split boost_from_average reg_sqrt alpha fair_c"
    " poisson_max_delta_step tweedie_variance_power sigmoid use_quantized_grad num_grad_quant_bins"
    " quant_train_renew_leaf stochastic_rounding"
)
# These change nothing at these values, which is how they come from another model's `get_params`.
IDLE: Settings = {
    "linear_tree": False,
    "is_unbalance": False,
    "scale_pos_weight": 1,
    "feature_pre_filter": False,
    "device_type": "cpu",
    "importance_type": "split",
}
SKEWS = "it skews the predicted chances, whose difference is then not the uplift"
REASONS = {
    "linear_tree": "it needs raw features, and these learners share binned ones",
    "is_unbalance": SKEWS,
    "scale_pos_weight": SKEWS,
    "early_stopping_round": "the learners stop early by themselves, unless given n_estimators",
    "categorical_feature": "give those columns of X the dtype category instead",
}
# Objectives and metrics for a chance, and for an amount that is never negative.
FOR_CHANCES = vocabulary(
    "binary binary_logloss binary_error auc average_precision cross_entropy xentropy"
    " cross_entropy_lambda xentlambda kullback_leibler kldiv"
)
FOR_OUTCOMES = FOR_CHANCES | {"poisson", "gamma", "gamma_deviance", "tweedie"}
LOSSES = ("objective", "metric")


def checked_settings(given: Settings | None, yes_no: bool) -> Settings:
    """Under LightGBM's main names. `yes_no` is about the outcome."""
    settings: Settings = {}
    for alias, value in (given or {}).items():
        name = _main_names().get(alias, alias)
        if value is None or (name in IDLE and value == IDLE[name]):
            continue
        if name not in HONOURED:
            reason = REASONS.get(name, "it is no setting of how LightGBM grows its trees here")
            raise InputError(f"lightgbm cannot take {alias!r}: {reason}.")
        value = _one_name(alias, value) if name in LOSSES else value
        if settings.setdefault(name, value) != value:
            raise InputError(f"lightgbm has {name} twice, once as {alias!r}. Keep one.")
        if name in LOSSES and value in FOR_CHANCES and not yes_no:
            raise InputError(f"The {name} {value!r} needs a yes/no outcome.")
    rounds = settings.get("num_iterations")
    if rounds is None and settings.get("boosting") in ("dart", "rf", "random_forest"):
        raise InputError(f"{settings['boosting']!r} cannot stop early. Give n_estimators too.")
    if rounds is not None and not (isinstance(rounds, Integral) and int(rounds) >= 1):
        raise InputError("n_estimators must be a whole number, 1 or more.")
    return settings


def for_effects(settings: Settings) -> Settings:
    """Without the losses that only an outcome can have: an effect may be any number."""
    return {
        name: value
        for name, value in settings.items()
        if not (name in LOSSES and value in FOR_OUTCOMES)
    }


def _one_name(alias: str, value: Any) -> str:
    names = value if isinstance(value, list | tuple) else [value]
    if len(names) != 1 or not isinstance(names[0], str) or "," in names[0]:
        raise InputError(f"lightgbm's {alias!r} must be one of LightGBM's own, by its name.")
    return names[0].strip().lower()


@cache
def _main_names() -> dict[str, str]:
    return {
        alias: name for name in (*HONOURED, *IDLE, *REASONS) for alias in lightgbm_aliases(name)
    }
