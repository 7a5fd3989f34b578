"""What is asked and told about an audience's day and its odd columns."""

import shlex
from collections.abc import Iterator

from uplift_core.campaign.odd_columns import Fault
from uplift_core.campaign.request import ODD_COLUMN, SENT, TEST_SENT, Ruling
from uplift_core.data.calendars import Calendar, Placement, Rival, as_date
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Answer, Question

TEST_SENT_FLAG, SENT_FLAG = "--test-sent DATE", "--sent DATE"


def placement_words(placed: Placement) -> str:
    if placed.day is None:
        return ""
    origin = f", worked out from {quoted(placed.column)}" if placed.column else ""
    return f"The audience's dates count as days before {as_date(placed.day)}{origin}."


def ruling_words(ruling: Ruling) -> str:
    if ruling.factor == 1:
        return f"{quoted(ruling.column)} is unlike the test's, and is right as it is, as you said."
    scaled = _scaling(ruling.factor, "multiplied", "divided")
    return f"{quoted(ruling.column)} was {scaled}, as you said."


def _scaling(factor: float, up: str, down: str) -> str:
    return f"{up} by {factor:,.10g}" if factor > 1 else f"{down} by {1 / factor:,.10g}"


def column_question(fault: Fault) -> Question:
    answers, name = [], fault.column
    if factor := fault.factor:
        ratio = f"{factor:.10g}" if factor > 1 else f"1/{1 / factor:.10g}"
        label = f"It is in other units: {_scaling(factor, 'multiply', 'divide')}"
        flags = f"--rescale {shlex.quote(f'{name}={ratio}')}"
        answers.append(Answer(Ruling(name, fault.code, factor).choice, label, flags))
    if fault.may_be_true:
        label = "It is right: I chose these customers"
        answers.append(
            Answer(Ruling(name, fault.code).choice, label, f"--as-is {shlex.quote(name)}")
        )
    if not answers:
        remedy = (
            "Export the audience again, with this column as it was in the test. If the customers "
            "really are like this, the test cannot tell how they respond."
        )
    else:
        remedy = "If the export went wrong, export the audience again."
    text = f"{fault.evidence} The list or its forecast depends on this column. {remedy}"
    recommended = answers[0].choice if len(answers) == 1 and fault.factor else None
    return Question.of(ODD_COLUMN, text, *answers, column=name, recommended=recommended)


def day_questions(calendar: Calendar, placed: Placement, rival: Rival) -> Iterator[Question]:
    if rival.doubts == "test":
        answer = Answer("", "The day on which the test was sent", TEST_SENT_FLAG)
        yield Question.of(TEST_SENT, _doubt_of_test(calendar, placed, rival), answer)
    if rival.doubts == "audience" or placed.day is None:
        answer = Answer("", "The day of the send; for a fresh export, today", SENT_FLAG)
        yield Question.of(SENT, _doubt_of_audience(placed, rival), answer)


def _doubt_of_test(calendar: Calendar, placed: Placement, rival: Rival) -> str:
    asked = "On which day was the test sent? The list depends on it"
    if calendar.anchor is None:
        return f"{asked}, since customers have aged since, and dates of birth do not tell it."
    column, day = calendar.anchor
    earlier = as_date(day + placed.gap - rival.gap)
    return (
        f"{asked}. Going by {quoted(column)} it was {as_date(day)}. But if the test's dates were "
        f"as far from its send as the audience's are, it was {earlier}."
    )


def _doubt_of_audience(placed: Placement, rival: Rival) -> str:
    asked = "Which day is this list for? It depends on how long before the send each date is"
    if placed.day is None:
        return f"{asked}."
    day, other = as_date(placed.day), as_date(placed.day + rival.gap - placed.gap)
    if placed.column is None:
        return f"{asked}. It was taken to be {day}, but the audience's dates suggest {other}."
    return (
        f"{asked}. Going by {quoted(placed.column)} it is {day}. But these dates are unlike the "
        f"test's, as those of lapsed customers would be, and fit a day such as {other} too."
    )
