"""Customers with the models' predictions for them: held-out test rows, or an audience."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats
from uplift_core.models.encoding import Encoding
from uplift_core.models.fitted import Fitted
from uplift_core.models.nuisances import NuisanceModels, NuisancePredictions


@dataclass(frozen=True, eq=False)
class Customers:
    """`predictions` has a (rows, arms) array for each model, by its name."""

    ids: pd.Series
    columns: pd.DataFrame
    nuisances: NuisancePredictions
    predictions: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: slice) -> "Customers":
        return Customers(
            self.ids.iloc[rows],
            self.columns.iloc[rows],
            self.nuisances.map(lambda array: array[rows]),
            {name: array[rows] for name, array in self.predictions.items()},
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    """The models that were trained on one set of rows."""

    arm_names: tuple[str, ...]
    nuisance_models: NuisanceModels
    models: Mapping[str, Fitted]

    def score(self, ids: pd.Series, columns: pd.DataFrame, n_jobs: int | None = None) -> Customers:
        encoded: dict[tuple[str, ...], Floats] = {}

        def encode(encoding: Encoding | None) -> Floats:
            assert encoding is not None
            names = tuple(encoding.names)
            if names not in encoded:
                encoded[names] = encoding.transform(columns)
            return encoded[names]

        nuisances = self.nuisance_models.predict(
            encode(self.nuisance_models.encoding), self.arm_names, n_jobs
        )
        predictions = {}
        for name, fitted in self.models.items():
            fitted.model.n_jobs = n_jobs
            predictions[name] = fitted.predict(encode(fitted.model.encoding_), self.arm_names)
        return Customers(ids, columns, nuisances.map(lambda a: a.astype(np.float32)), predictions)
