"""What every learner does, the checks on what it is given, and how a study keeps one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.experiment import MAX_ARMS
from uplift_core.metrics.inputs import require_same_index
from uplift_core.metrics.propensity_checks import own_chances
from uplift_core.models.dating import TrainingDates, UnrecordedDates
from uplift_core.models.encoding import Encoding, as_frame
from uplift_core.models.rebalancing import correct_thinning
from uplift_core.models.sample import Sample, balancing_weights
from uplift_core.models.settings import LearnerSettings

# What a model's column for each arm holds:
#   outcomes  the expected outcome
#   money     the expected profit over the control
#   choices   a preference; only the largest of a row means anything
Yields = Literal["outcomes", "money", "choices"]


class UpliftModel(LearnerSettings, BaseEstimator):
    """The contract of every learner, which implements `_fit` and `_predict` on arrays."""

    yields: ClassVar[Yields] = "outcomes"
    # The attributes that `_fit` sets, which are stored beside the settings.
    learned: ClassVar[tuple[str, ...]] = ()
    dates_: TrainingDates | UnrecordedDates = UnrecordedDates()
    # No learner can do without these where they are given, so scikit-learn's routing need not ask.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ("treatment", "sample_weight", "propensity", "sent"), True
    )
    __metadata_request__predict: ClassVar = {"sent": True}

    def _fit(self, sample: Sample, seed: int) -> None:
        raise NotImplementedError

    def _predict(self, x: Floats) -> Floats:
        """(rows, arms), in the order of the sample's arms."""
        raise NotImplementedError

    def _predict_differences(self, x: Floats) -> Floats:
        """Like `_predict`, but free to leave out whatever the arms have in common."""
        return self._predict(x)

    def fit(
        self,
        X: Any,
        y: Any,
        treatment: Any,
        sample_weight: Any = None,
        propensity: Any = None,
        sent: Any = None,
    ) -> Self:
        """Learn from a test. Each argument has an entry a row, paired by position.

        X              (rows, features): a DataFrame or an array of numbers, text and dates
        y              (rows,): the outcome, yes/no or an amount, where more is better
        treatment      (rows,): the name of the arm that each row got
        sample_weight  (rows,): 0 or more
        propensity     (rows,): the chance of the row's arm, or of any offer, where that varies
        sent           the day of the send, or each row's; by default worked out from X's dates
        """
        if y is None:
            raise InputError("Fitting requires y to be passed, but the target y is None.")
        optional = {"sample_weight": sample_weight, "propensity": propensity, "sent": sent}
        require_same_index(X=X, y=y, treatment=treatment, **optional)
        sample = self._sample(X, y, treatment, sample_weight, propensity, sent)
        return self._fit_alone(sample)

    def predict(self, X: Any, sent: Any = None) -> pd.DataFrame:
        """(rows, offers): each offer's uplift, or CATE. `sent` is the day that the rows are for."""
        by_arm = self._predict_differences(self._encode(X, sent))
        return self._frame((by_arm.T[1:] - by_arm.T[0]).T, X, self.arms_[1:])

    def predict_outcomes(self, X: Any, sent: Any = None) -> pd.DataFrame:
        """(rows, arms): the expected outcome under each arm, the control first."""
        if self.yields != "outcomes":
            raise InputError(f"{type(self).__name__} does not predict outcomes.")
        return self._frame(self._predict(self._encode(X, sent)), X, self.arms_)

    @property
    def sent_(self) -> date | None:
        """The day from which the training rows' dates are counted, given or worked out."""
        return self.dates_.day

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns of X, where it was a DataFrame. `predict` finds them by name."""
        if not self.encoding_.by_name:
            raise AttributeError("It was fitted on features without names.")
        return np.array(self.encoding_.names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        takes = tags.input_tags
        takes.allow_nan = takes.categorical = takes.string = takes.sparse = True
        return tags

    def _fit_alone(self, sample: Sample) -> Self:
        """Outside a study, which would supply the prices."""
        return self.fit_sample(sample)

    def fit_sample(self, sample: Sample) -> Self:
        self.arms_ = list(sample.arm_names)
        self._fit(sample, small_seed(self.random_state))
        return self

    def predict_arms(self, x: Floats, arm_names: tuple[Any, ...]) -> Floats:
        """On encoded features, with the columns in the order of `arm_names`."""
        return self._predict(x)[:, [self.arms_.index(name) for name in arm_names]]

    def _sample(
        self, X: Any, y: Any, treatment: Any, weight: Any, propensity: Any, sent: Any
    ) -> Sample:
        self.encoding_, X = Encoding.fit(X), as_frame(X)
        self.n_features_in_ = len(self.encoding_.names)
        with ThreadPoolExecutor(1) as beside:
            arms = beside.submit(_read_arms, treatment, self.control, len(X))
            x = self.encoding_.transform(X, n_jobs=self.n_jobs)
        self.dates_ = TrainingDates.fit(self.encoding_.date_columns(X, x), sent, len(x))
        arm, names = arms.result()
        sample = Sample(x, self.encoding_.categorical, numbers(y, "y", len(x)), arm, names)
        if sample.y.min() == sample.y.max():
            raise InputError("The outcome is the same for every row, so there is nothing to learn.")
        if propensity is not None:
            chance = numbers(propensity, "propensity", len(x))
            sample = replace(sample, weight=balancing_weights(arm, own_chances(chance, arm)))
        if weight is not None:
            weight = numbers(weight, "sample_weight", len(x))
            if weight.min() < 0 or np.bincount(arm, weight).min() == 0:
                raise InputError("A weight cannot be negative, and each arm needs some above zero.")
            sample = replace(sample, weight=weight * sample.weights).take(np.flatnonzero(weight))
        return sample

    def _encode(self, X: Any, sent: Any) -> Floats:
        check_is_fitted(self, "encoding_")
        require_same_index(X=X, sent=sent)
        x = self.encoding_.transform(X, n_jobs=self.n_jobs)
        self.dates_.move_back(self.encoding_.date_columns(X, x), sent, len(x))
        return x

    def _frame(self, values: Floats, X: Any, arms: list[Any]) -> pd.DataFrame:
        """The control's column first, if it has one, and the offers' by name."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        order = sorted(arms, key=lambda name: (name != self.arms_[0], isinstance(name, str), name))
        return pd.DataFrame(values, index, arms, copy=False)[order]


def small_seed(random_state: Any) -> int:
    """Small enough for LightGBM, whatever was given."""
    return int(np.random.default_rng(random_state).integers(2**30))


def numbers(values: Any, what: str, rows: int) -> Floats:
    try:
        array = np.ascontiguousarray(values, dtype=np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers, with no blanks.") from error
    if len(array) != rows:
        raise InputError(f"{what} has {len(array):,} rows, but the features have {rows:,}.")
    if not np.isfinite(array).all():
        raise InputError(f"{what} has blank or infinite values. Fill them in or drop those rows.")
    # A read-only array, as pandas gives, would make numba compile every kernel a second time.
    return array if array.flags.writeable else array.copy()


def _read_arms(treatment: Any, control: Any, rows: int) -> tuple[Ints, tuple[Any, ...]]:
    column = treatment if isinstance(treatment, pd.Series) else np.ravel(treatment)
    if len(column) != rows:
        raise InputError(f"treatment has {len(column):,} rows, but the features have {rows:,}.")
    if rows == 1:
        raise InputError(f"A test needs from 2 to {MAX_ARMS} arms, so one sample is too few.")
    codes, found = pd.factorize(column)
    names = found.tolist()
    if rows and codes.min() < 0:
        raise InputError("Some rows have no arm. Fill them in or drop them.")
    if not 2 <= len(names) <= MAX_ARMS:
        raise InputError(f"A test needs from 2 to {MAX_ARMS} arms; treatment has {len(names):,}.")
    if control is None:
        control = 0 if 0 in names else "control"
    if control not in names:
        listed = ", ".join(map(repr, names))
        raise InputError(f"The control {control!r} is not an arm. Set control to one of {listed}.")
    order = sorted(range(len(names)), key=lambda code: names[code] != control)
    return np.argsort(order).astype(np.int8)[codes], tuple(names[code] for code in order)


@dataclass(frozen=True, eq=False)
class Fitted:
    """`non_buyers_kept` is below 1 where it was trained on thinned rows."""

    model: UpliftModel
    non_buyers_kept: float = 1.0

    def predict(self, x: Floats, arm_names: tuple[str, ...]) -> Floats:
        by_arm = self.model.predict_arms(x, arm_names)
        if self.non_buyers_kept < 1:
            by_arm = correct_thinning(by_arm, self.non_buyers_kept)
        return by_arm.astype(np.float32)
