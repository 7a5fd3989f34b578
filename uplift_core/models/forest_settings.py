"""The forest's defaults, apart from the forest so that the catalogue can read them quickly."""

from dataclasses import dataclass
from typing import Any


@dataclass(eq=False, repr=False)
class ForestSettings:
    control: Any = None
    n_estimators: int = 100
    max_depth: int | None = 12
    min_samples_leaf: int | None = None
    min_samples_arm: int = 5
    max_features: int | float | str | None = None
    max_samples: float | None = None
    criterion: str = "euclidean"
    shrinkage: float | None = None
    honest: bool = True
    centre: bool = True
    normalise: bool = True
