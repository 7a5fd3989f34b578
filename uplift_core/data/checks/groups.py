"""Rows that got their arm together, such as a household's, and so are not separate evidence."""

import math

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.checks.sampling import sample_rows
from uplift_core.data.names import is_id_name
from uplift_core.data.notes import quoted
from uplift_core.data.questions import Question
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Check
from uplift_core.data.table import Table

PROBE_RUNS, RUN_ROWS = 400, 50
# Of the rows that a split by row would put in another arm than their group's first.
EXCEPTIONS = 0.1
# A column about the send itself, such as its creative, has one value for all of the control.
FEWEST_GROUPS_OF_AN_ARM = 3
NOTICEABLE_WIDENING = 1.1
BEYOND_CHANCE = 4  # Standard errors.


def check_groups(
    table: Table, roles: Roles, usable: Ints | slice, arm: Ints, outcome: Floats
) -> list[Check]:
    """Nothing, unless some column names such groups. `usable` are the rows that `arm` is for."""
    candidates = [
        name
        for name, column in table.columns.items()
        if name not in (roles.treatment, roles.outcome, roles.id)
        and (column.reading.kind in ("category", "text") or is_id_name(name))
    ]
    rows = np.arange(len(table), dtype=np.int32)[usable]
    probe = _in_runs(len(rows))
    for name in candidates:
        if not _share_arms(_groups(table, name, rows[probe]), arm[probe]):
            continue
        group = _groups(table, name, rows)
        if _share_arms(group, arm) and (factor := widening(group, arm, outcome)) > 1:
            return [_grouped(name, factor, roles)]
    return []


def widening(group: Ints, arm: Ints, outcome: Floats) -> float:
    """How much wider the A/B interval is by group than by row: 1 unless clearly so.

    A row whose group is -1 is on its own.
    """
    residual = outcome - (np.bincount(arm, outcome) / np.bincount(arm).clip(1))[arm]
    pull = residual / np.where(arm > 0, (arm > 0).sum(), -(arm == 0).sum())
    sums, squares, fourths = (np.bincount(group + 1, pull**power)[1:] for power in (1, 2, 4))
    shared = float((sums**2 - squares).sum())
    if shared <= BEYOND_CHANCE * math.sqrt(max(2 * (squares**2 - fourths).sum(), 0)):
        return 1.0
    factor = math.sqrt(1 + shared / (pull**2).sum())
    return factor if factor >= NOTICEABLE_WIDENING else 1.0


def _in_runs(rows: int) -> Ints:
    """A sample from all through the file that keeps neighbours, who may be one group, together."""
    starts = RUN_ROWS * sample_rows(-(-rows // RUN_ROWS), PROBE_RUNS)
    sample = (starts[:, None] + np.arange(RUN_ROWS)).ravel()
    return np.asarray(sample[sample < rows])


def _groups(table: Table, name: str, rows: Ints) -> Ints:
    """Numbered in order of appearance, with -1 for a blank."""
    values = table.columns[name].values
    if values is None:
        text = table.text(name).iloc[rows]
        return np.asarray(pd.factorize(text.mask(text == ""))[0])
    return np.asarray(pd.factorize(values[rows])[0])


def _share_arms(group: Ints, arm: Ints) -> bool:
    shares = np.bincount(arm) / len(arm)
    group, arm = group[group >= 0], arm[group >= 0]
    _, first = np.unique(group, return_index=True)
    if np.bincount(arm[first], minlength=len(shares)).min() < FEWEST_GROUPS_OF_AN_ARM:
        return False
    astray_by_chance = (1 - (shares**2).sum()) * (len(group) - len(first))
    return bool(np.count_nonzero(arm != arm[first][group]) < EXCEPTIONS * astray_by_chance)


def _grouped(name: str, factor: float, roles: Roles) -> Check:
    found = (
        f"Rows with the same {quoted(name)} share their arm and have alike outcomes, so they are "
        f"not separate evidence: the intervals should be about {factor:.1f} times as wide."
    )
    if name in roles.exclude or roles.repeats == "keep":
        return Check("Groups", "warning", f"{found} To count each once, make that column the ID.")
    message = (
        f"{found} Make that column the ID, to count each of its values once. If it was recorded "
        "after the send, leave it out instead."
    )
    question = Question("id", f"Count each {quoted(name)} once, as the ID?", (name,))
    return Check("Groups", "stop", message, (question,))
