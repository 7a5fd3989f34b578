"""The checks on an experiment's size, split, outcome and choice of features."""

from difflib import get_close_matches

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.data.features import FeatureChoice
from uplift_core.data.summary import ArmResult, Check
from uplift_core.reading.names import key
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question

FEWEST_ROWS, FEW_ROWS = 30, 500
FEWEST_EVENTS, FEW_EVENTS = 5, 50
HUGE_ORDERS = 5
HUGE_SHARE_OF_VARIANCE = 0.5


def check_reading(questions: list[Question]) -> Check:
    if not questions:
        return Check("Reading", "ok", "Every column that is used can be read in one way only.")
    return Check.asking("Reading", questions)


def check_size(arms: tuple[ArmResult, ...], yes_no: bool, in_file: dict[str, list[str]]) -> Check:
    """`in_file` gives each arm's labels in the file, by which it is merged or dropped."""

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
            "or run a larger test."
        )
        fit = [a.name for a in arms if a.rows >= FEWEST_ROWS and rarer(a) >= FEWEST_EVENTS]
        if arms[0].name not in fit or len(fit) < 2:
            return Check("Size", "stop", message)
        small = [arm for arm in arms if arm.name not in fit]
        return Check.asking("Size", [_small_arm_question(arm, fit, in_file) for arm in small])
    if short := below(FEW_ROWS, FEW_EVENTS):
        message = (
            f"There are few rows or events: {short}. Only very large differences between "
            "customers can show. A more common outcome or a larger test would tell more."
        )
        return Check("Size", "warning", message)
    return Check("Size", "ok", "Every arm has enough rows and events to model.")


def _small_arm_question(arm: ArmResult, fit: list[str], in_file: dict[str, list[str]]) -> Question:
    """Only an arm that is spelt alike is offered: merging two different offers blurs both."""
    labels, by_key = in_file[arm.name], {key(name): name for name in fit}
    answers = [Answer.adding("drop", "Drop its rows", *(("dropped_arms", old) for old in labels))]
    # A slip of the keys leaves the figures alone: "15 off" is no way to spell "5 off".
    alike = [name for name in by_key if _digits(name) == _digits(arm.name)]
    for close in get_close_matches(key(arm.name), alike, n=2):
        other = by_key[close]
        merges = (("merged_arms", (old, in_file[other][0])) for old in labels)
        answers.append(Answer.adding(f"merge {other}", f"It means {quoted(other)}: merge", *merges))
    is_typo = len(answers) == 2 and arm.rows < FEWEST_ROWS
    text = (
        f"The arm {quoted(arm.name)} has {arm.rows:,} rows, {arm.events:,} with the outcome, and "
        f"needs {FEWEST_ROWS} and {FEWEST_EVENTS} to be modelled. What should become of it?"
    )
    advised = answers[1 if is_typo else 0].choice
    return Question.of("small_arm", text, *answers, column=arm.name, recommended=advised)


def _digits(text: str) -> list[str]:
    return [letter for letter in text if letter.isdigit()]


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


def check_leaks(choice: FeatureChoice) -> Check:
    if choice.questions:
        return Check.asking("Leaks", choice.questions)
    left_out, put_back, sentences = choice.dropped, choice.put_back, []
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


def check_features(choice: FeatureChoice) -> Check:
    if not choice.features:
        message = (
            "There are no features, so the A/B result is all that this file can show: a model "
            "needs something to tell customers apart. Add columns that were known before the "
            "send, or join them from a second file or sheet."
        )
        return Check("Features", "stop", message, undermines_verdict=False)
    if varied := choice.unfit_as("free_text", "id_like"):
        message = (
            f"Left out as free text or IDs: {listed(varied)}. Nearly every row has its own value, "
            "so nothing can be learned from them. To use one, group it into a few categories."
        )
        return Check("Features", "warning", message, undermines_verdict=False)
    return Check(
        "Features", "ok", f"Features that describe the customers: {len(choice.features):,}."
    )
