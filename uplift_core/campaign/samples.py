"""A random sample of an audience, which is the same however the audience is cut into chunks."""

import numpy as np
import pandas as pd

SAMPLE_ROWS = 4_000


def sample_of(rows: pd.DataFrame, start: int) -> pd.DataFrame:
    """`start` is the place of the first row in the audience."""
    return _lowest(rows.set_axis(pd.util.hash_array(np.arange(start, start + len(rows)))))


def pooled(one: pd.DataFrame | None, other: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if one is None or other is None else _lowest(pd.concat([one, other]))


def _lowest(rows: pd.DataFrame) -> pd.DataFrame:
    draws = rows.index.to_numpy()
    kept = np.argpartition(draws, min(SAMPLE_ROWS, len(draws) - 1))[:SAMPLE_ROWS]
    return rows.iloc[kept].sort_index()
