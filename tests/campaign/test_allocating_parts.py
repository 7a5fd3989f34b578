"""Allocation from each part's sums, against allocation with every row at hand."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from uplift_core.allocation import cutoff
from uplift_core.allocation.blocks import tiebreak_of
from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.limits import Limits
from uplift_core.campaign import assignment
from uplift_core.campaign.assignment import Candidates, allocate_parts
from uplift_core.campaign.parts import Assignments, ScoredPart
from uplift_core.campaign.record import Status
from uplift_core.parallel import LOCAL, Executor
from uplift_core.study.spending import Charges, CostCalibration

COSTS = Charges(CostCalibration(np.array([0, 0.1, 0.3])), Limits())


@pytest.fixture(autouse=True)
def always_by_cutoff(monkeypatch):
    monkeypatch.setattr(assignment, "MOST_ROWS_WHOLE", 0)
    monkeypatch.setattr(cutoff, "SORTABLE_MOVES", 200)


def write_parts(folder, rows, size, kinds):
    """Each customer is one of `kinds`. Every seventh is suppressed."""
    random = np.random.default_rng(0)
    kind = random.integers(kinds, size=rows)
    columns = {"tiebreak": tiebreak_of(pd.Series(np.arange(rows)), 0)}
    for offer in (1, 2):
        columns[f"priority_{offer}"] = random.uniform(-0.2, offer, kinds)[kind]
        columns[f"redemption_{offer}"] = random.uniform(0, offer, kinds)[kind]
    parts = [ScoredPart(folder / f"{at}.parquet", at, size, 2) for at in range(0, rows, size)]
    for part in parts:
        pq.write_table(pa.table(columns)[part.place], part.path)
        suppressed = np.arange(part.start, part.place.stop) % 7 == 0
        part.save(Assignments.undecided(size).marked(suppressed, Status.SUPPRESSED))
    return parts


@pytest.mark.parametrize("kinds", [3, 5_000])
@pytest.mark.parametrize(
    "limits",
    [Limits(900), Limits(10**6), Limits(max_contacts=700), Limits(400, min_return=0.5)],
)
def test_sums_of_parts_choose_as_all_rows_together_do(tmp_path, limits, kinds):
    parts = write_parts(tmp_path, 5_000, 500, kinds)
    cost = np.concatenate([block.cost for block in Candidates(parts, COSTS)])
    expected = allocate_blocks(Candidates(parts, COSTS), limits)
    allocate_parts(parts, COSTS, limits, LOCAL)
    arm = np.concatenate([part.assignments().arm for part in parts])
    status = np.concatenate([part.assignments().status for part in parts])
    assert np.array_equal(status == Status.CONTACTED, arm > 0)
    assert set(status[::7]) == {Status.SUPPRESSED} and arm.any()
    spend = cost[np.arange(len(arm)), arm].sum()
    assert spend <= (limits.budget or np.inf)
    # What is left after the cut is less than one dear offer, and buys a few cheap ones.
    assert spend == pytest.approx(cost[np.arange(len(arm)), expected].sum(), abs=cost.max())
    assert np.count_nonzero(arm != expected) <= (cost.max() / 0.1 if limits.budget else 0)


class OneAtATime(Executor):
    def map(self, task, items):
        return map(task, items)


def test_allocation_under_a_budget_holds_nothing_for_each_row(tmp_path, monkeypatch):
    monkeypatch.setattr(cutoff, "DIGIT_BITS", 8)  # Or the histograms would hide all else.

    def peak(rows):
        parts = write_parts(tmp_path, rows, 20_000, rows)
        tracemalloc.start()
        allocate_parts(parts, COSTS, Limits(rows / 10), OneAtATime())
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(20_000)  # It loads the kernels.
    assert peak(600_000) - peak(200_000) < 200_000
