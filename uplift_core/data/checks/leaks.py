"""Columns that were recorded after the send, and so give the outcome or the arm away."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.assignment import numeric_view
from uplift_core.data.checks.sampling import sample_rows
from uplift_core.data.names import is_after_send_name

# The chance, over all of a file's sound columns, that luck makes one look like a leak.
FALSE_ALARMS = 1e-4
# A name may decide only where luck would give the pattern less often than this.
SUGGESTIVE = 0.05
# Real exports have a few exceptions, such as refunds: this share of what chance would give.
EXCEPTIONS = 0.01
COPY_CORRELATION = 0.999
SAMPLE_ROWS = 5_000
PUT_BACK = "If it was known before the send, such as an eligibility flag, put it back."

COPY_OF_OUTCOME = "It is a copy of the outcome, or gives it away."
COPY_OF_ARM = "It is a copy of the arm, or gives it away."
ONLY_BUYERS = "It exists only for customers with the outcome, so it was recorded afterwards."
ONLY_TREATED = f"It exists only for customers who got an offer. {PUT_BACK}"
ONLY_CONTROL = f"It exists only for the control. {PUT_BACK}"
NEVER_WITHOUT = f"The outcome never occurs without it, so it looks like a later step. {PUT_BACK}"
NEVER_WITH = f"The outcome never occurs with it, so it looks like another outcome. {PUT_BACK}"
THIN_EVIDENCE = "There are too few cases to be sure, but its name suggests the same."


@dataclass(frozen=True, eq=False)
class Targets:
    """What a leak gives away, on every row and on a sample."""

    event: Flags
    treated: Flags
    sample: Ints
    sampled_arm: Ints
    sampled_outcome: Floats
    without_event: Ints
    in_control: Ints


def find_leaks(features: pd.DataFrame, arm: Ints, outcome: Floats) -> dict[str, str]:
    """The reason for each column that looks like a leak. `outcome` is as the file has it."""
    event, treated = outcome != 0, arm > 0
    sample = sample_rows(len(arm), SAMPLE_ROWS)
    without_event, in_control = sample[~event[sample]], sample[~treated[sample]]
    targets = Targets(
        event, treated, sample, arm[sample], outcome[sample], without_event, in_control
    )
    threshold = math.log(FALSE_ALARMS / max(1, features.shape[1]))
    leaks = {}
    for name in features:
        patterns = list(_patterns(features[name], targets))
        if sure := [reason for reason, log_chance in patterns if log_chance < threshold]:
            leaks[name] = sure[0]
        elif patterns and is_after_send_name(name):
            reason, log_chance = min(patterns, key=lambda pattern: pattern[1])
            if log_chance < math.log(SUGGESTIVE):
                leaks[name] = f"{reason} {THIN_EVIDENCE}"
    return leaks


def _patterns(column: pd.Series, targets: Targets) -> Iterator[tuple[str, float]]:
    """Each sign of a leak that the column shows, with the log of its chance by luck alone."""
    values = numeric_view(column)
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    sampled = values[targets.sample]
    yield from _copies(sampled, is_category, targets)
    for flag in _flags(values, sampled, is_category):
        yield from _gaps(flag, targets.event, COPY_OF_OUTCOME, _OUTCOME_GAPS)
        yield from _gaps(flag, targets.treated, COPY_OF_ARM, _ARM_GAPS)
    # A stand-in such as -1 or "none" may mark those for whom the column does not exist.
    for rows, target, reason in [
        (targets.without_event, targets.event, ONLY_BUYERS),
        (targets.in_control, targets.treated, ONLY_TREATED),
    ]:
        if len(rows) and (values[rows] == values[rows[0]]).all():
            yield from _gaps(values != values[rows[0]], target, reason, {(True, False): reason})


# Keyed by the combination of (flag, target) that never occurs.
_OUTCOME_GAPS = {
    (True, False): ONLY_BUYERS,
    (False, True): NEVER_WITHOUT,
    (True, True): NEVER_WITH,
    (False, False): NEVER_WITH.replace("never occurs with", "always occurs without"),
}
_ARM_GAPS = {
    (True, False): ONLY_TREATED,
    (True, True): ONLY_CONTROL,
    (False, True): ONLY_CONTROL.replace("exists only for", "is blank or zero only in"),
    (False, False): ONLY_TREATED.replace("exists only", "is blank or zero only"),
}


def _flags(values: Floats, sampled: Floats, is_category: bool) -> Iterator[Flags]:
    """The column's natural splits in two: filled or blank, non-zero or zero, one of two values."""
    blank = np.isnan(values)
    if blank.any():
        yield ~blank
    if len(np.unique(sampled[~np.isnan(sampled)])) <= 2 and not blank.all():
        low, high = np.nanmin(values), np.nanmax(values)
        if ((values == low) | (values == high) | blank).all():
            yield values == (low if high == 0 else high)
            return
    if not is_category and (zero := values == 0).any():
        yield ~(zero | blank)


def _gaps(
    flag: Flags, target: Flags, copy: str, reasons: dict[tuple[bool, bool], str]
) -> Iterator[tuple[str, float]]:
    rows, both = len(flag), int(np.count_nonzero(flag & target))
    flagged, targeted = int(np.count_nonzero(flag)), int(np.count_nonzero(target))
    counts = {
        (True, True): both,
        (True, False): flagged - both,
        (False, True): targeted - both,
        (False, False): rows - flagged - targeted + both,
    }
    empty = {}
    for (has_flag, has_target), count in counts.items():
        one = flagged if has_flag else rows - flagged
        other = targeted if has_target else rows - targeted
        if one and other and count <= EXCEPTIONS * one * other / rows:
            ways = _log_choose(other, count) + _log_choose(rows - other, one - count)
            empty[has_flag, has_target] = ways - _log_choose(rows, one)
    for cell, log_chance in empty.items():
        if cell in reasons:
            yield copy if len(empty) > 1 else reasons[cell], log_chance


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _copies(values: Floats, is_category: bool, targets: Targets) -> Iterator[tuple[str, float]]:
    """Columns from which the arm or the outcome can be read off, whatever their coding."""
    outcome = targets.sampled_outcome
    levels, codes = np.unique(values, return_inverse=True)
    for target, reason in [(targets.sampled_arm, COPY_OF_ARM), (outcome != 0, COPY_OF_OUTCOME)]:
        # In order of the column's value, a copy's target changes only where that value does.
        order = np.argsort(codes, kind="stable")
        changes = target[order][1:] != target[order][:-1]
        if not changes.any() or (changes & (np.diff(codes[order]) == 0)).any():
            continue
        sizes = np.bincount(target)
        arrangements = math.lgamma(len(target) + 1) - sum(math.lgamma(n + 1) for n in sizes)
        if is_category or len(levels) <= 32:
            yield reason, len(levels) * math.log(len(sizes)) - arrangements
        elif changes.sum() < len(sizes):
            yield reason, math.lgamma(len(sizes) + 1) - arrangements
    filled = ~np.isnan(values)
    if not is_category and len(levels) > 2 and len(np.unique(outcome[filled])) > 2:
        _, outcome_codes = np.unique(outcome[filled], return_inverse=True)
        for pair in [(values[filled], outcome[filled]), (codes[filled], outcome_codes)]:
            if np.ptp(pair[0]) and abs(np.corrcoef(*pair)[0, 1]) > COPY_CORRELATION:
                yield COPY_OF_OUTCOME, -min(len(levels), int(outcome_codes.max())) * 2.0
