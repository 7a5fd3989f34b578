"""Which columns may be used, and how the arms were drawn. Each answer bears on the other."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.arms import Arms
from uplift_core.data.checks import soundness
from uplift_core.data.checks.design import examine_design
from uplift_core.data.checks.leak_search import LeakSearch
from uplift_core.data.checks.leaks import find_leaks
from uplift_core.data.checks.split import check_split, is_likely
from uplift_core.data.features import (
    OF_THE_TEST,
    FeatureChoice,
    is_about_the_test,
    is_constant,
    without_leaks,
)
from uplift_core.data.propensity import Propensities
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import SendDay, dated_after_send
from uplift_core.data.summary import Balance, Check
from uplift_core.reading.table import Table

SET_ASIDE = "The customers whom it marks had no chance of another arm, and are left out."


@dataclass(frozen=True, eq=False)
class Examination:
    """`propensities` are None for a plain random split."""

    choice: FeatureChoice
    propensities: Propensities | None = None
    balance: tuple[Balance, ...] = ()
    checks: tuple[Check, ...] = ()


def examine(
    table: Table,
    roles: Roles,
    frame: pd.DataFrame,
    choice: FeatureChoice,
    arms: Arms,
    arm: Ints,
    outcome: Floats,
    sent: SendDay | None,
) -> Examination:
    """Each step goes on as if the earlier ones' questions were answered as recommended, so that
    all are asked at once."""
    is_round = is_likely(np.bincount(arm))
    is_round |= bool(roles.merged_arms or roles.dropped_arms) and is_likely(arms.drawn)
    examined = frame[[*choice.features, *choice.unused]]
    search = LeakSearch(examined, arm, outcome, roles.before_send, choice.unused)
    patterns = find_leaks(examined, arm, outcome, is_round or bool(roles.planned_split))
    late = dated_after_send(frame, table.readings, sent)
    choice = without_leaks(choice, table, roles, search, patterns, late)

    design = examine_design(frame, choice, arm, outcome, roles)
    propensities, expected = design.propensities, design.expected
    # One answer settles a column, so it is asked about once.
    asked = {each.column for check in design.checks for each in check.questions}
    choice = replace(choice, questions=[q for q in choice.questions if q.column not in asked])
    if expected or not design.is_in_doubt:
        causes = expected.columns if expected else ()
        balanced = set(choice.features) - {*design.unsettled, *choice.put_back, *causes}
        balanced -= {each.column for each in choice.questions}
        shifts = search.shifts(balanced, expected.weights if expected else None)
        choice = choice.weighing(shifts, roles)
    choice = choice.with_leaks(name for name in design.unsettled if name in choice.unused)
    if propensities:
        choice = _without_the_design(choice, table, frame, propensities)

    def split_of(kept: Ints) -> Check:
        counts = np.bincount(kept, minlength=len(arms.labels)).tolist()
        rows = dict(zip(arms.labels, counts, strict=True))
        is_explained = is_round or design.is_in_doubt or propensities is not None
        return check_split(rows, roles.planned_split, is_explained)

    split = split_of(arm)
    if split.level == "stop" and expected:
        # The plan may be that of the customers who were drawn, without those who were exempt.
        among_drawn = split_of(arm[expected.comparable])
        split = among_drawn if among_drawn.level == "ok" else split
    checks = (split, soundness.check_leaks(choice), *design.checks)
    return Examination(choice, propensities, design.balance, checks)


def _without_the_design(
    choice: FeatureChoice, table: Table, frame: pd.DataFrame, propensities: Propensities
) -> FeatureChoice:
    """An audience must have every feature, and it has no column about how the test was run."""
    causes = [name for name in propensities.columns if name in choice.features]
    choice = choice.without((n for n in causes if is_about_the_test(table, n, frame)), OF_THE_TEST)
    if propensities.comparable.all():
        return choice
    return choice.without(
        (n for n in causes if is_constant(frame[n][propensities.comparable])), SET_ASIDE
    )
