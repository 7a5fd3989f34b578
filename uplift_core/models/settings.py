"""Learners' defaults, apart from the learners so that the catalogue can read them quickly."""

from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(eq=False, repr=False)
class LearnerSettings:
    control: Any = None
    _: KW_ONLY
    n_jobs: int | None = None
    random_state: int | None = None


@dataclass(eq=False, repr=False)
class ForestSettings(LearnerSettings):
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
