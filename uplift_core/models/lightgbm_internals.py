"""Every use of LightGBM's internals. pyproject.toml bounds its version for their sake."""

import lightgbm
import numpy as np

from uplift_core.arrays import Ints


def lightgbm_aliases(name: str) -> list[str]:
    """A setting's names, of which LightGBM has no public list."""
    return lightgbm.basic._ConfigAliases.get_sorted(name)


def lightgbm_subset(binned: lightgbm.Dataset, rows: Ints) -> lightgbm.Dataset:
    """What `binned.subset` does, less its sorting of the rows as a Python list."""
    data = lightgbm.Dataset(None, reference=binned, params=binned.params)
    data.used_indices = rows.astype(np.int32)  # type: ignore[assignment]
    return data.construct()
