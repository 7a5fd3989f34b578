"""The Qini value as a scikit-learn scorer, which gets the arms by metadata routing."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from uplift_core.errors import InputError
from uplift_core.metrics import inputs
from uplift_core.metrics.curves import named_rankings

NO_TREATMENT = (
    "qini_scorer was given no `treatment`. Call sklearn.set_config(enable_metadata_routing=True), "
    "then search.fit(X, y, treatment=arm) or cross_validate(..., params={'treatment': arm})."
)
CROSS_VALIDATION = ("sklearn.model_selection.", "sklearn.metrics.")


class QiniScorer:
    """`scoring=qini_scorer`, for `GridSearchCV` and `cross_validate` with metadata routing on.

    Parameters
    ----------
    estimator : a fitted learner, or a pipeline that ends in one
    X : DataFrame or array of shape (rows, features)
    y, treatment : arrays of shape (rows,)
        The outcome, where higher is better, and each row's arm.
    propensity, sent : optional
        As for a learner's `fit`.

    Returns
    -------
    float
        The Qini curve's mean height above random, per customer who got the offer, so that folds
        of any size compare. With several offers, the mean of theirs. A random order scores 0.

    References
    ----------
    "Curves" in docs/methods.md.
    """

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        treatment: ArrayLike | None = None,
        propensity: ArrayLike | None = None,
        sent: Any = None,
    ) -> float:
        if treatment is None:
            # A search turns what a scorer raises into NaN, and then names its first candidate the
            # best. It does stop for a score that is not a number, and it shows that score.
            if inspect.stack(0)[1].frame.f_globals.get("__name__", "").startswith(CROSS_VALIDATION):
                return InputError(NO_TREATMENT)  # type: ignore[return-value]
            raise InputError(NO_TREATMENT)
        inputs.require_same_index(X=X, y=y, treatment=treatment, propensity=propensity)
        uplift = estimator.predict(X) if sent is None else estimator.predict(X, sent=sent)
        control = _control(treatment, uplift)
        # By position, since a pipeline's steps may have dropped X's index.
        chance = None if propensity is None else np.asarray(propensity)
        rankings = named_rankings(np.asarray(y), np.asarray(treatment), uplift, chance, control)
        values = [each.curves.area_over_random("qini") / each.treated.sum() for _, each in rankings]
        return float(np.mean(values))

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=self)
        for name in ("treatment", "propensity", "sent"):
            request.score.add_request(param=name, alias=True)
        return request

    def __repr__(self) -> str:
        return "qini_scorer"


def _control(treatment: ArrayLike, uplift: object) -> Any:
    """The one arm that has no column, which holds however deeply the learner is wrapped."""
    if not isinstance(uplift, pd.DataFrame):
        raise InputError("qini_scorer needs a learner whose `predict` has a column for each offer.")
    arms = inputs.arm_labels(treatment, "treatment").unique()
    others = [arm for arm in arms if arm not in uplift.columns]
    if len(others) != 1:
        raise InputError(
            "The rows to score need the control, and no arm that the learner has not seen. "
            "Shuffle the folds, as with cv=KFold(5, shuffle=True)."
        )
    return others[0]


qini_scorer = QiniScorer()
