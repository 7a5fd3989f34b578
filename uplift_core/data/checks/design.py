"""Whether the split was plainly random and, if it was not, what to adjust for."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data import propensity
from uplift_core.data.checks import timing
from uplift_core.data.checks.balance import BalanceTest, arm_gap, binned, group_means
from uplift_core.data.checks.leak_search import NOTICEABLE_SHIFT, SAMPLE_ROWS
from uplift_core.data.features import FeatureChoice
from uplift_core.data.propensity import Propensities, numeric_view
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Balance, Check
from uplift_core.errors import InputError
from uplift_core.randomness import sample_rows
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import AFTER_SEND, BEFORE_SEND, Answer, Question

MOST_EXACT_STRATA = 50
FEWEST_ROWS_QUOTED = 30
LEFT_OVER = 0.25
OF_THE_TEST = "describes the test"
HIDDEN_CAUSES = (
    "Causes of the split that are not in the file cannot be ruled out, so confirm the result "
    "with a random hold-out."
)

Gaps = dict[str, tuple[float, bool]]


@dataclass(frozen=True, eq=False)
class DesignFindings:
    """`propensities` are None for a plain random split.

    unsettled     columns that differ between the arms, and are not known to be from before
    is_in_doubt   an open question is likely to change the propensities
    expected      what they would be with the recommended answers, where that is cheap to say
    """

    propensities: Propensities | None
    balance: tuple[Balance, ...]
    checks: tuple[Check, ...]
    unsettled: tuple[str, ...]
    is_in_doubt: bool
    expected: Propensities | None


def examine_design(
    frame: pd.DataFrame, choice: FeatureChoice, arm: Ints, outcome: Floats, roles: Roles
) -> DesignFindings:
    """Columns that are not features are looked at too: leaving one out does not undo a split."""
    columns = frame[[*choice.features, *choice.unused]]

    def differing(gaps: Gaps, propensities: Propensities | None) -> list[str]:
        kept = propensities.comparable if propensities else slice(None)
        exempt = [name for name in choice.exemptions if frame[name][kept].nunique(False) > 1]
        return list(dict.fromkeys([*exempt, *_differing(gaps)]))

    raw = _gaps(columns, arm, None)
    propensities = _stated_propensities(frame, arm, roles)
    gaps = _gaps(columns, arm, propensities) if propensities else raw
    known = [name for name in columns if name in roles.known_before or name in choice.of_the_test]
    causes = [name for name in differing(gaps, propensities) if name in known]
    if causes and not roles.propensity:
        propensities = _adjusting_for(frame, [*roles.strata, *causes], known, arm)
        gaps = _gaps(columns, arm, propensities)

    left = differing(gaps, propensities)
    # What little a model of the chances leaves of a gap is no sign of another cause.
    explained = [name for name in choice.unused if gaps[name][0] < raw[name][0] * LEFT_OVER]
    unsettled = [name for name in left if name not in (*known, *explained)]
    doubts = [_Doubt.about(frame[name], arm, outcome) for name in unsettled]
    asked = [
        _question(doubt, choice)
        for doubt in doubts
        if doubt.name in choice.features or (doubt.moves_the_result and not doubt.seems_later)
    ]
    likely = [str(each.column) for each in asked if each.recommended != AFTER_SEND]
    expected = None if likely else propensities
    for name in [] if roles.propensity else likely:
        # One question does for all the columns that differ only because this one does.
        if expected := _by_groups(frame, [*roles.strata, *causes, name], arm):
            still = differing(_gaps(columns, arm, expected), expected)
            asked = [each for each in asked if each.column in (name, *still)]
            break

    balance = tuple(
        Balance(name, *raw[name], gaps[name][0] if propensities else None)
        for name in columns
        if name in choice.features or name in causes
    )
    checks = [_balance_check(asked, [name for name in left if name in known], bool(propensities))]
    if propensities:
        checks.append(
            _propensity_check(propensities, is_stated=not causes or bool(roles.propensity))
        )
    return DesignFindings(
        propensities, balance, tuple(checks), tuple(unsettled), bool(likely), expected
    )


def _stated_propensities(frame: pd.DataFrame, arm: Ints, roles: Roles) -> Propensities | None:
    if roles.propensity and roles.strata:
        raise InputError("Give either a column of chances or the strata, not both.")
    for name in filter(None, (roles.propensity, *roles.strata)):
        if name not in frame:
            raise InputError(f"{quoted(name)} is free text, so it cannot describe the split.")
    if roles.propensity:
        chance = frame[roles.propensity]
        if isinstance(chance.dtype, pd.CategoricalDtype):
            raise InputError(f"{quoted(roles.propensity)} should hold chances between 0 and 1.")
        return propensity.from_column(roles.propensity, chance.to_numpy(np.float64), arm)
    return propensity.from_strata(frame[list(roles.strata)], arm) if roles.strata else None


def _adjusting_for(
    frame: pd.DataFrame, causes: list[str], known: list[str], arm: Ints
) -> Propensities:
    """A few large groups are balanced exactly by their own shares. Anything else needs a model."""
    by_group = _by_groups(frame, causes, arm)
    if by_group and not _differing(_gaps(frame[known], arm, by_group)):
        return by_group
    return propensity.estimated(frame[list(dict.fromkeys(causes + known))], arm)


def _by_groups(frame: pd.DataFrame, causes: list[str], arm: Ints) -> Propensities | None:
    columns = frame[list(dict.fromkeys(causes))]
    groups = int(propensity.stratum_codes(columns).max()) + 1
    if groups > min(MOST_EXACT_STRATA, len(arm) / (50 * (int(arm.max()) + 1))):
        return None
    return propensity.from_strata(columns, arm)


def _gaps(features: pd.DataFrame, arm: Ints, propensities: Propensities | None) -> Gaps:
    weights = None
    if propensities:
        if not np.bincount(arm[propensities.comparable], minlength=int(arm.max()) + 1).all():
            raise InputError(
                f"The arm follows almost entirely from {listed(propensities.columns)}, so there "
                "are no alike customers in different arms to compare. Run a test in which each "
                "customer has a chance of the control."
            )
        kept = propensities.comparable
        features, arm, weights = features[kept], arm[kept], 1 / propensities.own[kept]
    test = BalanceTest(arm, weights, features.shape[1])
    return {name: test.run(features[name]) for name in features}


def _differing(gaps: Gaps) -> list[str]:
    """The largest difference first."""
    return sorted((name for name in gaps if gaps[name][1]), key=lambda name: -gaps[name][0])


@dataclass(frozen=True)
class _Doubt:
    """A column that differs between the arms: a cause of the split, or a result of the offer."""

    name: str
    evidence: str
    moves_the_result: bool
    seems_later: bool

    @classmethod
    def about(cls, column: pd.Series, arm: Ints, outcome: Floats) -> "_Doubt":
        name, sample = str(column.name), sample_rows(len(arm), SAMPLE_ROWS)
        arm, outcome = arm[sample], outcome[sample]
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        bins, _ = binned(numeric_view(column)[sample], is_category)
        rows = np.bincount(bins).clip(1)
        within_arm = outcome - group_means(arm, outcome)[arm]
        # Shrunk, or a column of many small groups would seem to predict by luck alone.
        predicted = (np.bincount(bins, within_arm) / (rows + FEWEST_ROWS_QUOTED))[bins]
        gap = arm_gap(predicted, arm)
        shift = gap * predicted.std() / outcome.std()
        # A trace of the outcome differs between the arms only as far as the outcome itself does.
        slope = np.cov(predicted, within_arm)[0, 1] / (within_arm.var() or 1)
        is_a_trace = arm_gap(predicted - slope * outcome, arm) < gap / 2

        shares = (np.bincount(bins, arm == 0) / rows)[rows >= FEWEST_ROWS_QUOTED]
        span = f" (from {shares.min():.0%} to {shares.max():.0%})" if len(shares) > 1 else ""
        evidence = (
            f"The share of customers in the control varies with it{span} by more than chance "
            "allows. Either the split depended on it, or the offer changed it."
        )
        seems_later = is_a_trace or timing.sounds_like_a_response(name)
        return cls(name, evidence, bool(shift > NOTICEABLE_SHIFT), bool(seems_later))


def _question(doubt: _Doubt, choice: FeatureChoice) -> Question:
    name = doubt.name
    if exemption := choice.exemptions.get(name):
        return replace(exemption, evidence=f"{exemption.evidence} {timing.EXEMPT}").question
    is_later = doubt.seems_later or timing.lateness(name) > 0
    likely = AFTER_SEND if is_later else BEFORE_SEND
    if name not in choice.features or timing.describes_the_test(name):
        return timing.timing_question(name, doubt.evidence, likely)
    label = "Before, but it describes the test and not the customer"
    of_the_test = Answer.adding(OF_THE_TEST, label, ("before_send", name), ("exclude", name))
    return timing.timing_question(name, doubt.evidence, likely, of_the_test)


def _balance_check(asked: list[Question], differing: list[str], is_adjusted: bool) -> Check:
    if asked:
        return Check.asking("Balance", asked)
    if differing:
        message = (
            f"Even after adjusting, the arms differ in {listed(differing)}, so some bias may be "
            "left. If you know how the split was made, give its strata or its chances."
        )
        return Check("Balance", "warning", message)
    after = " after adjusting" if is_adjusted else ""
    return Check("Balance", "ok", f"The arms are alike in every feature{after}, within chance.")


def _propensity_check(propensities: Propensities, is_stated: bool) -> Check:
    how = {
        "column": "is taken from",
        "strata": "is its share within each group of",
        "estimated": "is estimated from",
    }[propensities.design]
    message = (
        f"The chance of each arm {how} {listed(propensities.columns)}. Every model and estimate "
        "is weighted by it, and the plain A/B difference is not the effect."
    )
    if trimmed := int((~propensities.comparable).sum()):
        message += f" {trimmed:,} customers with almost nobody to be compared with are left out."
    if not is_stated:
        message += f" {HIDDEN_CAUSES}"
    return Check("Unequal assignment", "ok" if is_stated and not trimmed else "warning", message)
