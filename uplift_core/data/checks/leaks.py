"""Columns that give the outcome or the arm away by a plain pattern, such as being a copy of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.checks.balance import arm_gap
from uplift_core.data.checks.split import is_likely
from uplift_core.data.checks.timing import Suspect, lateness, sounds_earlier, sounds_like_a_response
from uplift_core.data.propensity import numeric_view, stratum_codes
from uplift_core.outcome import is_yes_no
from uplift_core.randomness import sample_rows
from uplift_core.reading.names import is_after_send_name
from uplift_core.reading.questions import AFTER_SEND, BEFORE_SEND

# The chance, over all of a file's sound columns, that luck makes one look like a leak.
FALSE_ALARMS = 1e-4
# A name may decide only where luck would give the pattern less often than this.
SUGGESTIVE = 0.05
# Real exports have a few exceptions, such as refunds: this share of what chance would give.
EXCEPTIONS = 0.01
COPY_CORRELATION = 0.999
ARMS_DIFFER = 3.5  # Standard errors.
SAMPLE_ROWS = 5_000
FEW_LEVELS = 32
THIN_EVIDENCE = "There are too few cases to be sure, but its name suggests the same."
GATE = "That fits a rule on who could respond, and also a step on the way to the outcome."


class Pattern(Enum):
    COPY_OF_OUTCOME = "It is a copy of the outcome, or gives it away."
    COPY_OF_ARM = "It is a copy of the arm, or gives it away."
    ONLY_BUYERS = "It exists only for customers with the outcome."
    NEVER_WITHOUT = "The outcome never occurs without it."
    NEVER_WITH = "The outcome never occurs with it."
    ALWAYS_WITHOUT = "The outcome always occurs without it."
    ONLY_TREATED = "It exists only for customers who got an offer."
    ONLY_CONTROL = "It exists only for the control."
    BLANK_IN_CONTROL = "It is blank or zero only in the control."
    BLANK_IF_TREATED = "It is blank or zero only for customers who got an offer."


COUNTED = {
    Pattern.ONLY_BUYERS: "The {} customers who have it all have the outcome.",
    Pattern.NEVER_WITHOUT: "The outcome never occurs among the {} customers who lack it.",
    Pattern.NEVER_WITH: "The outcome never occurs among the {} customers who have it.",
    Pattern.ALWAYS_WITHOUT: "The {} customers who lack it all have the outcome.",
    Pattern.ONLY_TREATED: "The {} customers who have it all got an offer.",
    Pattern.ONLY_CONTROL: "The {} customers who have it are all in the control.",
    Pattern.BLANK_IN_CONTROL: "The {} customers who lack it are all in the control.",
    Pattern.BLANK_IF_TREATED: "The {} customers who lack it all got an offer.",
}
# Keyed by the combination of (flag, target) that never occurs.
OUTCOME_GAPS = {
    (True, False): Pattern.ONLY_BUYERS,
    (False, True): Pattern.NEVER_WITHOUT,
    (True, True): Pattern.NEVER_WITH,
    (False, False): Pattern.ALWAYS_WITHOUT,
}
ARM_GAPS = {
    (True, False): Pattern.ONLY_TREATED,
    (True, True): Pattern.ONLY_CONTROL,
    (False, True): Pattern.BLANK_IN_CONTROL,
    (False, False): Pattern.BLANK_IF_TREATED,
}


@dataclass(frozen=True, eq=False)
class Match:
    """`log_chance` is by luck alone. The `marked` rows all have one outcome, or one arm."""

    pattern: Pattern
    log_chance: float
    marked: Flags | None = None


@dataclass(frozen=True, eq=False)
class Targets:
    """What a leak gives away, on every row and on a sample."""

    arm: Ints
    outcome: Floats
    is_split_likely: bool
    event: Flags
    treated: Flags
    sample: Ints

    @cached_property
    def is_yes_no(self) -> bool:
        return is_yes_no(self.outcome)


def find_leaks(
    frame: pd.DataFrame, arm: Ints, outcome: Floats, is_split_likely: bool = True
) -> list[Suspect]:
    """`outcome` is as the file has it."""
    sample = sample_rows(len(arm), SAMPLE_ROWS)
    targets = Targets(arm, outcome, is_split_likely, outcome != 0, arm > 0, sample)
    threshold = math.log(FALSE_ALARMS / max(1, frame.shape[1]))
    suspects, copies_of_arm = {}, []
    for name in frame:
        matches = list(_matches(frame[name], targets))
        if beyond_luck := [match for match in matches if match.log_chance < threshold]:
            readings = filter(None, (_judged(frame[name], each, targets) for each in beyond_luck))
            if found := max(readings, key=lambda suspect: suspect.is_sure, default=None):
                suspects[name] = found
            if any(match.pattern is Pattern.COPY_OF_ARM for match in beyond_luck):
                copies_of_arm.append(name)
        elif matches and is_after_send_name(name) and sounds_like_a_response(name):
            best = min(matches, key=lambda match: match.log_chance)
            if best.log_chance < math.log(SUGGESTIVE):
                evidence = f"{best.pattern.value} {THIN_EVIDENCE}"
                suspects[name] = Suspect((name,), evidence, is_sure=True)
    sampled = frame[list(suspects)].iloc[sample]
    for name, suspect in suspects.items():
        may_be_later = suspect.kind == "exemption" and is_split_likely
        if may_be_later and any(_follows_from(sampled, name, copy) for copy in copies_of_arm):
            suspects[name] = Suspect((name,), "It describes the offer itself.", is_sure=True)
    return list(suspects.values())


def _follows_from(frame: pd.DataFrame, name: str, other: str) -> bool:
    kinds = stratum_codes(frame[[other]]).max()
    return bool(kinds < FEW_LEVELS and stratum_codes(frame[[other, name]]).max() == kinds)


def _judged(column: pd.Series, match: Match, targets: Targets) -> Suspect | None:
    """Sure, unless something that was known before the send could show the same pattern."""
    name, pattern, marked = str(column.name), match.pattern, match.marked
    sure = Suspect((name,), pattern.value, is_sure=True)
    if pattern is Pattern.COPY_OF_ARM or marked is None:
        return sure
    evidence = COUNTED.get(pattern, pattern.value).format(f"{np.count_nonzero(marked):,}")
    if pattern in ARM_GAPS.values():
        if sounds_like_a_response(name) and targets.is_split_likely:
            return sure
        # Those who were exempt leave a round split behind them. Those who responded do not.
        was_drawn = is_likely(np.bincount(targets.arm[~marked]))
        likely = BEFORE_SEND if was_drawn or not targets.is_split_likely else AFTER_SEND
        is_clear = was_drawn and not targets.is_split_likely
        return Suspect((name,), evidence, "exemption", likely, False, is_clear)

    arms_differ = targets.is_split_likely and arm_gap(marked * 1.0, targets.arm) > ARMS_DIFFER
    if arms_differ or sounds_like_a_response(name):
        return sure
    is_amount = column.iloc[targets.sample].nunique() > 2 or column.hasnans
    if not targets.is_yes_no and is_earlier_amount(name, numeric_view(column), targets.outcome):
        return None
    if pattern is Pattern.COPY_OF_OUTCOME and (targets.is_yes_no or not sounds_earlier(name)):
        return sure
    is_rare = targets.event.mean() < 0.5
    if pattern is Pattern.ONLY_BUYERS and is_amount and is_rare and not sounds_earlier(name):
        return sure
    is_later = lateness(name) > 0 or pattern is Pattern.ONLY_BUYERS or is_after_send_name(name)
    likely = AFTER_SEND if is_later else BEFORE_SEND
    return Suspect((name,), f"{evidence} {GATE}", "gate", likely)


def is_earlier_amount(name: str, values: Floats, amounts: Floats) -> bool:
    """Last year's spend is zero for many whose spend is zero now. Unlike a total that includes
    this year's, it is often the smaller; unlike a count, it is often the larger."""
    event = amounts != 0
    return sounds_earlier(name) and bool(0.1 < np.mean(values[event] < amounts[event]) < 0.9)


def _matches(column: pd.Series, targets: Targets) -> Iterator[Match]:
    values, sample = numeric_view(column), targets.sample
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    yield from _copies(values[sample], is_category, targets)
    for flag in _flags(values, values[sample], is_category):
        yield from _gaps(flag, targets.event, Pattern.COPY_OF_OUTCOME, OUTCOME_GAPS)
        yield from _gaps(flag, targets.treated, Pattern.COPY_OF_ARM, ARM_GAPS)
    # A stand-in such as -1 or "none" may mark those for whom the column does not exist.
    for target, copy, only in [
        (targets.event, Pattern.COPY_OF_OUTCOME, Pattern.ONLY_BUYERS),
        (targets.treated, Pattern.COPY_OF_ARM, Pattern.ONLY_TREATED),
    ]:
        others = values[sample[~target[sample]]]
        if len(others) and (others == others[0]).all():
            yield from _gaps(values != others[0], target, copy, {(True, False): only})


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
    flag: Flags, target: Flags, copy: Pattern, patterns: dict[tuple[bool, bool], Pattern]
) -> Iterator[Match]:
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
        if cell in patterns:
            yield Match(copy if len(empty) > 1 else patterns[cell], log_chance, flag == cell[0])


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _copies(values: Floats, is_category: bool, targets: Targets) -> Iterator[Match]:
    """Columns from which the arm or the outcome can be read off, whatever their coding."""
    outcome = targets.outcome[targets.sample]
    levels, codes = np.unique(values, return_inverse=True)
    read_off = [(targets.arm[targets.sample], Pattern.COPY_OF_ARM)]
    # An amount's zeros are matched by `_gaps`, which allows for an honest earlier amount.
    if is_category or targets.is_yes_no or not np.array_equal(values == 0, outcome == 0):
        read_off.append((outcome != 0, Pattern.COPY_OF_OUTCOME))
    for target, pattern in read_off:
        # In order of the column's value, a copy's target changes only where that value does.
        order = np.argsort(codes, kind="stable")
        changes = target[order][1:] != target[order][:-1]
        if not changes.any() or (changes & (np.diff(codes[order]) == 0)).any():
            continue
        sizes = np.bincount(target)
        arrangements = math.lgamma(len(target) + 1) - sum(math.lgamma(n + 1) for n in sizes)
        if is_category or len(levels) <= max(FEW_LEVELS, len(values) / 10):
            yield Match(pattern, len(levels) * math.log(len(sizes)) - arrangements)
        elif changes.sum() < len(sizes):
            yield Match(pattern, math.lgamma(len(sizes) + 1) - arrangements)
    filled = ~np.isnan(values)
    if not is_category and len(levels) > 2 and len(np.unique(outcome[filled])) > 2:
        _, outcome_codes = np.unique(outcome[filled], return_inverse=True)
        for pair in [(values[filled], outcome[filled]), (codes[filled], outcome_codes)]:
            if np.ptp(pair[0]) and abs(np.corrcoef(*pair)[0, 1]) > COPY_CORRELATION:
                log_chance = -min(len(levels), int(outcome_codes.max())) * 2.0
                yield Match(Pattern.COPY_OF_OUTCOME, log_chance)
