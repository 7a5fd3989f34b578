"""Each row's chance of its arm, where the test was not one plain random split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.summary import Design, Overlap
from uplift_core.errors import InputError
from uplift_core.metrics.propensity_checks import chances_if_of_an_offer, fits_arm_sizes
from uplift_core.randomness import random_stream
from uplift_core.reading.notes import listed, quoted
from uplift_core.splits import Splitter, cross_fit

LOWEST_CHANCE = 0.02
TRIMMING_RULE = (
    "Customers are left out if their chance of any one arm is below 2%, or below a fifth of that "
    "arm's overall share if that is less: the test has almost nobody to compare them with."
)
NO_TRIMMING = "Nobody is left out, since the column does not give the chances of the other arms."
OVERLAP_BINS = 40
FEWEST_STRATUM_ROWS = 10
FOLDS = 5
MOST_TRAINING_ROWS = 200_000
STOPPING_SHARE = 1 / 6


@dataclass(frozen=True, eq=False)
class Propensities:
    """`own` is each row's chance of the arm that it got; `of_offer` of any arm but the control."""

    design: Design
    columns: tuple[str, ...]
    own: Floats
    comparable: Flags
    of_offer: Floats | None

    @classmethod
    def of(cls, design: Design, columns: list[str], chances: Floats, arm: Ints) -> "Propensities":
        """From the chances of every arm, shaped (rows, arms)."""
        floor = np.minimum(LOWEST_CHANCE, np.bincount(arm) / len(arm) / 5)
        own = chances[np.arange(len(arm)), arm].astype(np.float64)
        # The margin keeps a planned chance of exactly 2% from being lost to rounding.
        comparable = (chances >= floor * (1 - 1e-5)).all(axis=1)
        return cls(design, tuple(columns), own, np.asarray(comparable), 1 - chances[:, 0])

    @property
    def weights(self) -> Floats:
        """Those that undo the split: zero for customers who are left out."""
        return np.divide(1, self.own, out=np.zeros(len(self.own)), where=self.comparable)

    def overlap(self, arm: Ints, arm_names: tuple[str, ...]) -> Overlap:
        is_known = self.of_offer is not None
        chance = np.clip(self.own if self.of_offer is None else self.of_offer, 0, 1)
        edges = np.linspace(0, 1, OVERLAP_BINS + 1)
        counts = {
            name: tuple(np.histogram(chance[arm == code], edges)[0].tolist())
            for code, name in enumerate(arm_names)
        }
        return Overlap(
            axis="Chance of getting an offer" if is_known else "Chance of the arm received",
            edges=tuple(edges.tolist()),
            counts=counts,
            trimmed=int((~self.comparable).sum()),
            rule=TRIMMING_RULE if is_known else NO_TRIMMING,
        )


def from_column(name: str, chance: Floats, arm: Ints) -> Propensities:
    """The column may hold the chance of the row's own arm or of any offer: the data says which."""
    if wrong := int((~((chance >= 0) & (chance <= 1))).sum()):
        raise InputError(
            f"{quoted(name)} should hold a chance between 0 and 1 on every row, but {wrong:,} rows "
            "are blank or outside that range. Correct them, or name the strata instead."
        )
    every = chances_if_of_an_offer(chance, arm)
    if every is None and arm.max() == 1:
        of_control = np.where(arm == 0, chance, 1 - chance)
        every = np.column_stack([of_control, 1 - of_control])
    if every is None:
        best = Propensities("column", (name,), chance, np.ones(len(arm), bool), None)
    else:
        best = Propensities.of("column", [name], every, arm)
    kept = best.comparable
    if not kept.any() or (best.own <= 0).any() or not fits_arm_sizes(best.own[kept], arm[kept]):
        raise InputError(
            f"The chances in {quoted(name)} do not fit the arms that customers got. The column "
            "must hold each row's chance of its own arm, or its chance of getting any offer. "
            "Correct it, or name the strata instead."
        )
    return best


def stratum_codes(columns: pd.DataFrame) -> Ints:
    return columns.groupby(list(columns), observed=True, dropna=False).ngroup().to_numpy()


def from_strata(columns: pd.DataFrame, arm: Ints) -> Propensities:
    stratum, arms = stratum_codes(columns), int(arm.max()) + 1
    strata = int(stratum.max()) + 1
    if strata * FEWEST_STRATUM_ROWS > len(arm):
        raise InputError(
            f"The strata {listed(columns)} make {strata:,} groups, too many for {len(arm):,} "
            "customers. Name fewer or coarser columns, or confirm that they were known before the "
            "send to have the chances estimated."
        )
    counts = np.bincount(stratum * arms + arm, minlength=strata * arms).reshape(strata, arms)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return Propensities.of("strata", list(columns), shares[stratum], arm)


def estimated(columns: pd.DataFrame, arm: Ints, groups: Ints | None = None) -> Propensities:
    """Each row's propensities come from a model that never saw its group."""
    import lightgbm  # Slow to import, and most tests never need it.

    categories = np.flatnonzero(columns.dtypes == "category").tolist()
    matrix = np.column_stack([numeric_view(columns[name]) for name in columns])
    settings = {
        "objective": "multiclass",
        "num_class": int(arm.max()) + 1,
        "learning_rate": 0.1,
        "num_leaves": 6,
        "min_data_in_leaf": 50,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    splitter, random = Splitter(len(arm), groups), random_stream("propensity folds")
    fold = splitter.folds(arm, None, FOLDS, random)
    is_used = splitter.uniform(random) * len(arm) * (1 - 1 / FOLDS) < MOST_TRAINING_ROWS

    def predict(number: int, rows: Ints) -> Floats:
        others = np.flatnonzero(is_used & (fold != number))
        among = Splitter(len(others), None if groups is None else groups[others])
        stopping = among.share(STOPPING_SHARE, random)
        watching, learning = others[stopping], others[~stopping]
        data = lightgbm.Dataset(matrix[learning], arm[learning], categorical_feature=categories)
        model = lightgbm.train(
            settings,
            data,
            num_boost_round=300,
            valid_sets=[data.create_valid(matrix[watching], arm[watching])],
            callbacks=[lightgbm.early_stopping(15, verbose=False)],
        )
        return np.asarray(model.predict(matrix[rows]), np.float32)

    return Propensities.of("estimated", list(columns), cross_fit(fold, predict), arm)


def numeric_view(column: pd.Series) -> Floats:
    """A feature as float32, with a category as its codes and NaN for every blank."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy()
    codes = column.cat.codes.to_numpy()
    return np.where(codes < 0, np.float32(np.nan), codes.astype(np.float32))
