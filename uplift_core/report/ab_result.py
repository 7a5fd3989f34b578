"""The plain A/B result, in words and as a table. Both hold users' text."""

from functools import partial

from uplift_core.data.summary import ArmResult, Summary
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import INDEPENDENT_ROWS
from uplift_core.reading.notes import with_code
from uplift_core.report import formats
from uplift_core.report.outcome_words import arm_words, capitalised, direction_sentence
from uplift_core.report.tables import UNKNOWN, Cell, Quantity, ReportTable, Writer

PER_CUSTOMERS = 1_000


def effect(arm: ArmResult) -> Estimate:
    """An offer against the control, allowing for the split where it was not plainly random."""
    difference = arm.adjusted_difference or arm.difference
    assert difference is not None
    return difference


def is_in_doubt(summary: Summary) -> bool:
    """A lack of features blocks a model, but leaves the A/B result sound."""
    return any(check.undermines_verdict for check in summary.stops)


def ab_headline(summary: Summary) -> str:
    if is_in_doubt(summary):
        return "Do not rely on this result yet: a check below has failed."
    control, offers = _name(summary, summary.arms[0]), summary.arms[1:]
    better = [arm for arm in offers if _clear_gain(summary, arm) > 0]
    worse = [arm for arm in offers if _clear_gain(summary, arm) < 0]
    if len(better) == len(offers) > 1:
        return f"{'Both' if len(offers) == 2 else 'All'} offers beat {control}."
    if better:
        return f"{_names(summary, better)} beat {control}."
    if worse:
        return f"{_names(summary, worse)} did worse than {control}."
    return f"No offer clearly differs from {control} on average."


def ab_explanation(summary: Summary) -> str:
    control, offers = _name(summary, summary.arms[0]), summary.arms[1:]
    best = max(offers, key=lambda arm: summary.outcome.sign * effect(arm).value)
    total = effect(best).times(PER_CUSTOMERS)
    change = formats.number_estimate(total, signed=True)
    if total.high - total.low >= 10:
        change = formats.with_interval(total, partial(formats.count, signed=True))
    subject = f"The best, “{best.name}”," if len(offers) > 1 else _names(summary, [best])
    adjusted = "" if summary.design == "randomised" else ", adjusted for the split"
    direction = direction_sentence(summary.outcome)
    return (
        f"{subject} changed “{summary.roles.outcome}” by {change} for every "
        f"{PER_CUSTOMERS:,} customers, against {control}{adjusted}. {direction} "
        "Ranges are 95% intervals."
    )


def ab_sample_notice(summary: Summary, whole_rows: int | None = None) -> str:
    """Empty unless the result is of a sample. `whole_rows` is the size of a cluster's table."""
    shown = f"This page shows a random sample of {formats.count(summary.rows)} customers"
    smaller = "so its counts and totals are smaller than the whole test's"
    if whole_rows and whole_rows > summary.rows:
        return f"{shown} from {formats.count(whole_rows)} rows, {smaller}. Training reads them all."
    if left_out := sum(note.count for note in with_code(summary.notes, "outside_sample")):
        return (
            f"{shown} and leaves out {formats.count(left_out)} rows, {smaller}. The models learn "
            "from the same sample, which is set on the Data page."
        )
    return ""


def arms_table(summary: Summary) -> ReportTable:
    rows = []
    for arm in summary.arms:
        row: dict[str, Cell] = {"Arm": arm.name, "Customers": arm.rows}
        if summary.is_yes_no:
            row |= {"With the outcome": arm.events, "Rate": arm.mean}
        else:
            row |= {"Total": Quantity.money(arm.total), "Average": arm.mean}
        row["Against control"] = arm.difference or UNKNOWN
        if summary.design != "randomised":
            row["Adjusted for the split"] = arm.adjusted_difference or UNKNOWN
        rows.append(row)
    levels: dict[str, Writer] = {
        "Rate": formats.percent_estimate,
        "Average": formats.number_estimate,
    }
    return ReportTable("Result by arm", rows, difference_writer(summary), levels)


def difference_writer(summary: Summary) -> Writer:
    if summary.is_yes_no:
        return formats.points_estimate
    return partial(formats.number_estimate, signed=True)


def _clear_gain(summary: Summary, arm: ArmResult) -> int:
    """1, -1 or 0. The interval is widened, since one of many offers may stand out by luck."""
    gain = INDEPENDENT_ROWS.picked(effect(arm).times(summary.outcome.sign), len(summary.arms) - 1)
    return (gain.low > 0) - (gain.high < 0)


def _name(summary: Summary, arm: ArmResult) -> str:
    return arm_words([each.name for each in summary.arms], arm.name)


def _names(summary: Summary, arms: list[ArmResult]) -> str:
    """To start a sentence."""
    if len(arms) > 2:
        return f"{len(arms)} offers"
    return capitalised(" and ".join(_name(summary, arm) for arm in arms))
