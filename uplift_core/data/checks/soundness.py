"""The checks on an experiment's size, split, outcome and choice of features."""

import math

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.data.checks.balance import chi_squared_tail
from uplift_core.data.features import FREE_TEXT, ID_LIKE
from uplift_core.data.names import require
from uplift_core.data.notes import listed, quoted
from uplift_core.data.questions import Question
from uplift_core.data.summary import ArmResult, Check
from uplift_core.errors import InputError

SPLIT_FALSE_ALARMS = 0.001
FEWEST_ROWS, FEW_ROWS = 30, 500
FEWEST_EVENTS, FEW_EVENTS = 5, 50
HUGE_ORDERS = 5
HUGE_SHARE_OF_VARIANCE = 0.5


def check_reading(questions: list[Question]) -> Check:
    if not questions:
        return Check("Reading", "ok", "Every column that is used can be read in one way only.")
    return Check.asking("Reading", questions)


def check_split(rows: dict[str, int], planned: tuple[tuple[str, float], ...]) -> Check:
    total = sum(rows.values())
    actual = ", ".join(f"{quoted(name)} {count / total:.1%}" for name, count in rows.items())
    if not planned:
        return Check("Split", "ok", f"The split is {actual}. Give the planned one to check it.")
    shares = {require(name, rows, "arm"): share for name, share in planned}
    if len(shares) < len(rows) or not all(0 < share < math.inf for share in shares.values()):
        raise InputError(f"The planned split needs a share above zero for each of {listed(rows)}.")
    expected = {name: total * shares[name] / sum(shares.values()) for name in rows}
    statistic = sum((rows[name] - count) ** 2 / count for name, count in expected.items())
    if chi_squared_tail(statistic, len(rows) - 1) >= SPLIT_FALSE_ALARMS:
        return Check("Split", "ok", f"The split is {actual}, as planned within chance.")
    plan = ", ".join(f"{count / total:.1%}" for count in expected.values())
    message = (
        f"The split is {actual}, but the plan was {plan}, and chance cannot explain the gap. "
        "Customers were probably lost from an arm, such as bounced e-mails, which biases the "
        "result. Export everyone who was assigned, or correct the planned split."
    )
    return Check("Split", "stop", message)


def check_size(arms: tuple[ArmResult, ...], yes_no: bool) -> Check:
    def rarer(arm: ArmResult) -> int:
        return min(arm.events, arm.rows - arm.events) if yes_no else arm.events

    def below(rows: int, events: int) -> str:
        return "; ".join(
            f"{quoted(arm.name)} has {arm.rows:,} rows, {arm.events:,} with the outcome"
            for arm in arms
            if arm.rows < rows or rarer(arm) < events
        )

    if short := below(FEWEST_ROWS, FEWEST_EVENTS):
        message = (
            f"There are too few rows or events to model: {short}. Each arm needs {FEWEST_ROWS} "
            f"rows and {FEWEST_EVENTS} events at the very least. Choose a more common outcome, "
            "merge or remove small arms, or run a larger test."
        )
        return Check("Size", "stop", message)
    if short := below(FEW_ROWS, FEW_EVENTS):
        message = (
            f"There are few rows or events: {short}. Only very large differences between "
            "customers can show. A more common outcome or a larger test would tell more."
        )
        return Check("Size", "warning", message)
    return Check("Size", "ok", "Every arm has enough rows and events to model.")


def check_huge_orders(outcome: Floats) -> Check:
    squares = (outcome - outcome.mean()) ** 2
    count = min(HUGE_ORDERS, max(1, int(np.count_nonzero(outcome)) // 20))
    largest = np.flatnonzero(squares >= np.sort(squares)[-count])[:count]
    share = squares[largest].sum() / squares.sum()
    if share < HUGE_SHARE_OF_VARIANCE:
        return Check("Huge orders", "ok", "No handful of customers drives the result.")
    biggest = outcome[np.argmax(squares)]
    message = (
        f"A few huge values drive the result: the largest {count}, up to {biggest:,.2f}, make "
        f"{share:.0%} of the outcome's variance, so the arm that they fell in may win by luck. "
        "Check that they are real. Consider capping them, or using a yes/no outcome."
    )
    return Check("Huge orders", "warning", message)


def check_leaks(left_out: list[str], put_back: list[str]) -> Check:
    sentences = []
    if left_out:
        sentences.append(
            f"Left out because they give away the outcome or the arm: {listed(left_out)}. A model "
            "that saw them would look good here and fail on new customers. Put one back only if "
            "it was known before the send."
        )
    if put_back:
        sentences.append(
            f"Kept on your word, although they look like leaks: {listed(put_back)}. If one was "
            "recorded after the send, leave it out, or the forecast will be far too good."
        )
    message = " ".join(sentences) or "No column gives away the outcome or the arm."
    return Check("Leaks", "warning" if sentences else "ok", message, (), bool(put_back))


def check_features(features: list[str], left_out: dict[str, str]) -> Check:
    if not features:
        message = (
            "There are no features, so the A/B result is all that this file can show: a model "
            "needs something to tell customers apart. Add columns that were known before the "
            "send, or join them from a second file or sheet."
        )
        return Check("Features", "stop", message)
    if varied := [name for name, reason in left_out.items() if reason in (FREE_TEXT, ID_LIKE)]:
        message = (
            f"Left out as free text or IDs: {listed(varied)}. Nearly every row has its own value, "
            "so nothing can be learned from them. To use one, group it into a few categories."
        )
        return Check("Features", "warning", message, undermines_verdict=False)
    return Check("Features", "ok", f"Features that describe the customers: {len(features):,}.")
