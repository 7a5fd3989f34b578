"""How far an audience's features are from the test's, and a sample of its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.record import Drift
from uplift_core.data.propensity import numeric_view
from uplift_core.reading.notes import quoted

BINS = 10
MOST_TEST_ROWS = 200_000
LARGE_DISTANCE = 0.1
MANY_MORE_BLANKS = 0.05


@dataclass(frozen=True, eq=False)
class Profile:
    """The test's features in bins. Bin 0 holds the blanks."""

    edges: dict[str, Floats]
    test_counts: dict[str, Ints]

    @classmethod
    def of(cls, features: pd.DataFrame) -> "Profile":
        sample = features.iloc[:: 1 + len(features) // MOST_TEST_ROWS]
        edges = {str(name): _edges(column) for name, column in sample.items()}
        return cls(edges, cls(edges, {}).count(sample))

    def count(self, features: pd.DataFrame) -> dict[str, Ints]:
        counts: dict[str, Ints] = {}
        for name, edges in self.edges.items():
            # Sorting is quicker than a search for each value. It puts the blanks last.
            values = np.sort(numeric_view(features[name]))
            filled = np.count_nonzero(~np.isnan(values))
            ends = np.searchsorted(values, edges, side="right")
            counts[name] = np.append(len(values) - filled, np.diff([0, *ends, filled]))
        return counts

    def drift(self, counts: dict[str, Ints]) -> tuple[Drift, ...]:
        """From the audience's `count`. The furthest first."""
        found = [_compare(name, test, counts[name]) for name, test in self.test_counts.items()]
        return tuple(sorted(found, key=lambda drift: -drift.distance))


def _edges(column: pd.Series) -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.arange(len(column.cat.categories), dtype=np.float32)
    values = column.dropna().to_numpy()
    if not len(values):
        return values
    return np.unique(np.quantile(values, np.arange(1, BINS + 1) / BINS, method="lower"))


def _compare(name: str, test: Ints, audience: Ints) -> Drift:
    was, now = test / test.sum(), audience / audience.sum()
    distance = float(np.abs(now - was).sum() / 2)
    errors = np.sqrt(was * (1 - was) * (1 / test.sum() + 1 / audience.sum()))
    by_chance = 0.4 * errors.sum() + 1.5 * np.linalg.norm(errors)
    return Drift(name, distance, bool(distance > by_chance), float(was[0]), float(now[0]))


def drift_warnings(drifts: tuple[Drift, ...]) -> list[str]:
    moved = [each for each in drifts if each.beyond_chance and each.distance >= LARGE_DISTANCE]
    warnings = [
        f"{quoted(each.column)} is blank or unknown for {each.audience_blanks:.0%} of the "
        f"audience, against {each.test_blanks:.0%} in the test. Check the export."
        for each in drifts
        if each.beyond_chance and each.audience_blanks - each.test_blanks >= MANY_MORE_BLANKS
    ]
    if moved:
        names = ", ".join(f"{quoted(each.column)} ({each.distance:.0%})" for each in moved[:5])
        warnings.append(
            f"The audience has drifted from the test in {names}. The forecast allows for a "
            "different mix of customers, but not for kinds that the test did not have."
        )
    return warnings


def new_blank_notes(drifts: tuple[Drift, ...]) -> list[str]:
    return [
        f"{quoted(each.column)} had no blanks in the test, but is blank or unknown for "
        f"{100 * each.audience_blanks:.2g}% of the audience."
        for each in drifts
        if each.test_blanks == 0 and 0 < each.audience_blanks < MANY_MORE_BLANKS
    ]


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
