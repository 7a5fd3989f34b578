"""Segments in plain words. They hold users' text, so a page must escape them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from uplift_core.data.calendars import YEAR
from uplift_core.data.send_day import SendDay
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.study.decision import Decision
from uplift_core.study.segments.conditions import Among, Between, Condition, Feature, Rule
from uplift_core.study.segments.effects import PutOff
from uplift_core.study.segments.summary import Finding, Segment, Segmentation

BEFORE, AFTER = " before the send", " after the send"
TOO_FEW = "Too few customers"
NONE_HELPED = "Groups differ in how they respond, but none clearly gains."
NONE_HARMED = "No group clearly does worse with an offer."


def rule_words(rule: Rule) -> str:
    return " and ".join(map(condition_words, rule)) or "Everyone"


def condition_words(condition: Condition) -> str:
    return f"{condition.feature.name} is {values_words(condition)}"


def values_words(condition: Condition) -> str:
    """Blanks are spoken of where the test had any."""
    blanks = condition.feature.has_blanks
    if isinstance(condition, Among):
        levels = " or ".join(f"“{level}”" for level in condition.levels)
        return levels if condition.inside else f"not {levels}{' (or is blank)' * blanks}"
    if condition.only_blanks:
        return "blank"
    return _range_words(condition) + " (or blank)" * (blanks and condition.blank)


def threshold_text(feature: Feature, value: float) -> str:
    if feature.kind == "date":
        return str(np.datetime64(int(value), "D"))
    if feature.unit == "%":
        value *= 100
    # A year or a postcode reads wrongly with a separator.
    figure = f"{abs(value):,.12g}" if abs(value) >= 1e5 else f"{abs(value):.12g}"
    return formats.MINUS * (value < 0) + _as_in_file(feature, figure)


def _as_in_file(feature: Feature, figure: str) -> str:
    reading, unit = feature.reading, feature.unit
    if reading and reading.decimal == "comma":
        figure = figure.translate(str.maketrans(",.", ".,"))
    if not reading or unit in ("", "%"):
        return figure + unit
    if any(text.rstrip(" )-").endswith(unit) for text in reading.examples):
        return f"{figure} {unit}"
    return f"{unit}{' ' * unit[-1].isalpha()}{figure}"


def in_file_direction(uplift: Estimate, eval_rows: Experiment) -> Estimate:
    """The change in the outcome as the file has it: less churn is a fall."""
    return uplift.times(eval_rows.outcome.sign)


def uplift_words(uplift: Estimate | None, eval_rows: Experiment) -> str:
    if uplift is None:
        return TOO_FEW
    return change_words(in_file_direction(uplift, eval_rows), eval_rows)


def change_words(
    change: Estimate, eval_rows: Experiment, among: Sequence[Estimate] = ()
) -> formats.Written:
    if eval_rows.outcome.is_yes_no:
        return formats.points_estimate(change, among)
    return formats.money_estimate(change, signed=True, among=among)


def effects_words(uplifts: Mapping[str, Estimate | None], eval_rows: Experiment) -> str:
    return "; ".join(f"“{name}” {uplift_words(each, eval_rows)}" for name, each in uplifts.items())


def offer_words(segment: Segment, eval_rows: Experiment) -> str:
    sends_nothing = segment.offer == eval_rows.arm_names[0] and eval_rows.control_is_untreated
    return ("Nothing" if sends_nothing else segment.offer) + " (close call)" * segment.close_call


def measure_words(eval_rows: Experiment) -> str:
    """What an uplift is a change in, and against what."""
    reference = "no offer" if eval_rows.control_is_untreated else f"“{eval_rows.arm_names[0]}”"
    unit = "in percentage points" if eval_rows.outcome.is_yes_no else "per customer"
    return f"change in {eval_rows.outcome.name} against {reference}, {unit}"


def basis_words(eval_rows: Experiment, sent: SendDay | None) -> str:
    """Which way is better, and what dates are counted from if a feature is one."""
    return f"{OutcomeWords.of(eval_rows).direction} {sent.description if sent else ''}".strip()


def findings(found: Segmentation, eval_rows: Experiment) -> list[str]:
    """A few sentences: who responds, and who is put off; or that no group stands out."""
    if not found.confirmed:
        everyone = effects_words(found.overall, eval_rows)
        return [_nothing_found(found), f"Change in {eval_rows.outcome.name} overall: {everyone}."]
    gains = _by_group(helped(found), ("works on", "work on"), eval_rows)
    losses = _by_group(harmed(found), _harm_verbs(eval_rows), eval_rows) + singled_out(
        found, eval_rows
    )
    return [*(gains or [NONE_HELPED]), *(losses or [NONE_HARMED])]


def helped(found: Segmentation) -> list[Finding]:
    return [finding for finding in found.findings if finding.uplift.value > 0]


def harmed(found: Segmentation) -> list[Finding]:
    return [finding for finding in found.findings if finding.uplift.value < 0]


def by_rule(found: list[Finding]) -> dict[Rule, list[Finding]]:
    """The largest group first."""
    groups: dict[Rule, list[Finding]] = {}
    for finding in sorted(found, key=lambda each: -each.share):
        groups.setdefault(finding.rule, []).append(finding)
    return groups


def singled_out(found: Segmentation, eval_rows: Experiment) -> list[str]:
    """Those put off whom the model finds, though no short rule does."""
    verb, _ = _harm_verbs(eval_rows)
    return [_flagged(group, verb, eval_rows) for group in found.put_off]


def method_words(found: Segmentation) -> str:
    return (
        f"The rules were chosen on {formats.count(found.choosing_rows)} customers, and measured "
        f"on {formats.count(found.measuring_rows)} others. Ranges are 95% intervals."
    )


def cost_of_simplicity(decision: Decision) -> str:
    size, economics = decision.dr_scores.audience_size, decision.dr_scores.economics
    rules, model = (
        formats.money_estimate(decision.result(policy).profit.times(size), economics.currency)
        for policy in (decision.policies["segments"], decision.lead)
    )
    return (
        f"Across {formats.count(size)} customers, simple rules like these add {rules} of "
        f"{economics.gain_word}, and the model “{decision.lead.title}” adds {model}."
    )


def _nothing_found(found: Segmentation) -> str:
    if len(found.segments) > 1:
        return (
            "No group reliably responds differently. Some stood out in part of the test, but "
            "that did not hold up in the rest."
        )
    return (
        "No group responds differently from the others by more than chance. Either the effect "
        "is much the same for everyone, or this test is too small to show the difference."
    )


def _by_group(found: list[Finding], verbs: tuple[str, str], eval_rows: Experiment) -> list[str]:
    """A sentence for each group. `verbs` are for one offer and for several."""
    sentences = []
    for rule, own in by_rule(found).items():
        share = formats.percent(own[0].share, decimals=0)
        who = f"the {share} whose {rule_words(rule)}" if rule else "every segment"
        offers = " and ".join(f"“{each.offer}”" for each in own)
        effects = " and ".join(uplift_words(each.uplift, eval_rows) for each in own)
        sentences.append(
            f"{offers} {verbs[len(own) > 1]} {who}: {eval_rows.outcome.name} {effects}."
        )
    return sentences


def _harm_verbs(eval_rows: Experiment) -> tuple[str, str]:
    if eval_rows.control_is_untreated:
        return "puts off", "put off"
    worse = f"worse than “{eval_rows.arm_names[0]}” for"
    return f"does {worse}", f"do {worse}"


def _flagged(group: PutOff, verb: str, eval_rows: Experiment) -> str:
    share, matching = (formats.percent(part, decimals=0) for part in (group.share, group.matching))
    typical = f" For {matching} of them, {rule_words(group.typical)}." if group.typical else ""
    return (
        f"“{group.offer}” {verb} the {share} whom the model singles out: "
        f"{eval_rows.outcome.name} {uplift_words(group.uplift, eval_rows)}.{typical}"
    )


def _range_words(condition: Between) -> str:
    feature, low, high = condition.feature, condition.low, condition.high
    if low == -math.inf and high == math.inf:
        return "not blank"
    if feature.kind == "yes_no":
        return "yes" if high == math.inf else "no"
    if feature.send_day is not None:
        return _days_words(condition)
    is_date, counts_whole = feature.kind == "date", feature.kind in ("date", "whole")
    if high == math.inf:
        return f"{threshold_text(feature, low)} or {'later' if is_date else 'more'}"
    if low == -math.inf:
        return f"{'before' if is_date else 'under'} {threshold_text(feature, high)}"
    first, last = threshold_text(feature, low), threshold_text(feature, high - counts_whole)
    if not counts_whole:
        return f"{first} to under {last}"
    return first if first == last else f"{first} to {last}"


def _days_words(condition: Between) -> str:
    feature, low, high = condition.feature, condition.low, condition.high
    most, beyond = feature.days_before_send(low), feature.days_before_send(high)
    if most is not None and beyond is not None:
        fewest = beyond + 1
        if fewest >= 0:
            return _days(fewest, most) + BEFORE
        if most <= 0:
            return _days(-most, -fewest) + AFTER
        return f"from {_days(most)} before to {_days(-fewest)}{AFTER}"
    ends = []
    if most is not None:
        ends.append(f"under {_days(most + 1)}{BEFORE}" if most >= 0 else _over(-most - 1))
    elif math.isfinite(low):
        ends.append(f"{threshold_text(feature, low)} or later")
    if beyond is not None:
        ends.append(f"at least {_days(beyond + 1)}{BEFORE}" if beyond >= 0 else _up_to(-beyond - 1))
    elif math.isfinite(high):
        ends.append(f"before {threshold_text(feature, high)}")
    return " and ".join(ends)


def _over(days: int) -> str:
    return f"over {_days(days)}{AFTER}" if days else AFTER.strip()


def _up_to(days: int) -> str:
    return f"at most {_days(days)}{AFTER}" if days else f"on or{BEFORE}"


def _days(*ends: int) -> str:
    """A number of days or a range of them; and in years, where that is easier to take in."""
    ends = tuple(dict.fromkeys(ends))
    days = " to ".join(f"{end:,}" for end in ends) + (" day" if ends == (1,) else " days")
    years = " to ".join(f"{end / (YEAR + 0.25):.1f}" for end in ends)
    return f"{days} ({years} years)" if ends[0] > 2 * YEAR else days
