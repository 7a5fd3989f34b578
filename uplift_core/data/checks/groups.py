"""Rows that got their arm together, such as a household's, and so are not separate evidence."""

import math

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.arms import control_candidates
from uplift_core.data.checks.balance import STRAY_ARM_ROWS, group_means
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Check
from uplift_core.randomness import sample_rows
from uplift_core.reading import names
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.table import Table

RUN_ROWS = 50
# Households are few rows each, and take a longer look than shops that are known by a number.
PROBE_RUNS, NUMBER_PROBE_RUNS = 400, 60
# Of the rows that a split by row would put in another arm than their group's first.
EXCEPTIONS = 0.1
FEWEST_ASTRAY_BY_CHANCE = 15
# A column about the send itself, such as its creative, has one value for all of the control.
FEWEST_GROUPS_OF_AN_ARM = 3
NOTICEABLE_WIDENING = 1.1
BEYOND_CHANCE = 3  # Standard errors.
NO_WAY_ON = (
    "Liftboard cannot yet judge such a test, and leaving the column out would only hide the "
    "fault. Use a test in which each customer was drawn on their own."
)


def check_groups(
    table: Table, roles: Roles, usable: Ints | slice, arm: Ints, outcome: Floats
) -> list[Check]:
    """A stop, if some column names such groups. `usable` are the rows that `arm` is for."""
    rows = np.arange(len(table), dtype=np.int32)[usable]
    probes = {runs: _in_runs(len(rows), runs) for runs in (PROBE_RUNS, NUMBER_PROBE_RUNS)}
    others = [n for n in table.names if n not in (roles.treatment, roles.outcome, roles.id)]
    for name in others:
        is_place, reading = names.says(name, names.PLACE_WORDS), table.columns[name].reading
        if name in roles.after_send and not is_place:
            continue
        is_label = reading.kind in ("category", "text") or names.is_id_name(name)
        probe = probes[PROBE_RUNS if is_label else NUMBER_PROBE_RUNS]
        values = table.columns[name].values
        numbers = values[rows[probe]] if isinstance(values, np.ndarray) and not is_label else None
        if numbers is not None and _is_cut_off(numbers, arm[probe], outcome[probe]):
            return [_cut_off(name)]
        is_surely_place = is_place and not (reading.blanks or control_candidates(reading.levels))
        fewest = 1 if is_surely_place else FEWEST_GROUPS_OF_AN_ARM
        least_astray = 0 if is_label else FEWEST_ASTRAY_BY_CHANCE
        probed = _groups(table, name, rows[probe])
        if not _share_arms(probed, arm[probe], fewest, least_astray):
            continue
        if not is_place and _is_cell_code(table, name, others, rows[probe], arm[probe]):
            continue
        group = _groups(table, name, rows)
        if _share_arms(group, arm, fewest, least_astray):
            factor = widening(group, arm, outcome)
            # Places always differ, even where too few of them are in the test to prove it.
            if factor > 1 or is_place:
                return [_grouped(name, int(group.max()) + 1, factor, roles)]
    return []


def widening(group: Ints, arm: Ints, outcome: Floats) -> float:
    """How much wider the A/B interval is by group than by row: 1 unless clearly so.

    A row whose group is -1 is on its own.
    """
    residual = outcome - group_means(arm, outcome)[arm]
    pull = residual / np.where(arm > 0, (arm > 0).sum(), -(arm == 0).sum())
    sums, squares, fourths = (np.bincount(group + 1, pull**power)[1:] for power in (1, 2, 4))
    shared = float((sums**2 - squares).sum())
    if shared <= BEYOND_CHANCE * math.sqrt(max(2 * (squares**2 - fourths).sum(), 0)):
        return 1.0
    factor = math.sqrt(1 + shared / (pull**2).sum())
    return factor if factor >= NOTICEABLE_WIDENING else 1.0


def _in_runs(rows: int, runs: int) -> Ints:
    """A sample from all through the file that keeps neighbours, who may be one group, together."""
    starts = RUN_ROWS * sample_rows(-(-rows // RUN_ROWS), runs)
    sample = (starts[:, None] + np.arange(RUN_ROWS)).ravel()
    return np.asarray(sample[sample < rows])


def _groups(table: Table, name: str, rows: Ints) -> Ints:
    """Numbered in order of appearance, with -1 for a blank."""
    values = table.columns[name].values
    if values is None:
        text = table.text(name).iloc[rows]
        return np.asarray(pd.factorize(text.mask(text == ""))[0])
    return np.asarray(pd.factorize(values[rows])[0])


def _share_arms(group: Ints, arm: Ints, fewest_groups: int, least_astray: int) -> bool:
    sizes = np.bincount(arm)
    shares, is_stray = sizes / len(arm), sizes < min(STRAY_ARM_ROWS, len(arm) / 100)
    group, arm = group[group >= 0], arm[group >= 0]
    _, first = np.unique(group, return_index=True)
    if np.bincount(arm[first], minlength=len(shares))[~is_stray].min() < fewest_groups:
        return False
    astray_by_chance = (1 - (shares**2).sum()) * (len(group) - len(first))
    astray = np.count_nonzero(arm != arm[first][group])
    return bool(astray_by_chance >= least_astray and astray < EXCEPTIONS * astray_by_chance)


def _is_cell_code(table: Table, name: str, others: list[str], rows: Ints, arm: Ints) -> bool:
    """As "mail-gold" is: it only spells out the arm and another column."""
    group = _groups(table, name, rows)
    for other in others:
        if other != name and table.columns[other].values is not None:
            level = _groups(table, other, rows)
            cell = pd.factorize(level.astype(np.int64) * (int(arm.max()) + 1) + arm)[0]
            if level.max() < group.max() * 0.75 and np.array_equal(cell, group):
                return True
    return False


def _is_cut_off(values: Floats, arm: Ints, outcome: Floats) -> bool:
    """Whether a threshold on something that bears on the outcome decided who got an offer."""
    filled = ~np.isnan(values)
    sides = [filled & (arm == 0), filled & (arm > 0)]
    if min(map(np.count_nonzero, sides)) < STRAY_ARM_ROWS:
        return False
    lower, upper = sorted((values[side] for side in sides), key=np.median)
    if np.quantile(lower, 0.99) >= np.quantile(upper, 0.01):
        return False
    if not all(np.ptp(values[side]) and np.ptp(outcome[side]) for side in sides):
        return False
    links = (np.corrcoef(values[side], outcome[side])[0, 1] * side.sum() ** 0.5 for side in sides)
    return bool(abs(sum(links)) / 2**0.5 > BEYOND_CHANCE)


def _cut_off(name: str) -> Check:
    message = (
        f"Who got an offer was decided by {quoted(name)} and not by chance: the control is all on "
        f"one side of a value. The arms would have differed without any offer. {NO_WAY_ON}"
    )
    return Check("Groups", "stop", message)


def _grouped(name: str, groups: int, factor: float, roles: Roles) -> Check:
    found = (
        f"Rows with the same {quoted(name)} share their arm, so the evidence is {groups:,} groups "
        "and not each row"
    )
    found += f": the intervals should be about {factor:.1f} times as wide." if factor > 1 else "."
    is_customer = names.says(name, names.PERSON_WORDS) or names.key(name) == "id"
    if roles.id or not (is_customer and names.is_id_name(name)):
        return Check("Groups", "stop", f"{found} {NO_WAY_ON}")
    answer = Answer(name, "It is the customer's ID: count each customer once")
    text = f"{found} Is it the customer's ID?"
    return Check.asking("Groups", [Question.of("id", text, answer, recommended=name)])
