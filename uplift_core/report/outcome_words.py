"""Words that fit a test's outcome and its reference arm. They may hold users' text."""

from collections.abc import Sequence
from dataclasses import dataclass

from uplift_core.experiment import Experiment
from uplift_core.outcome import Outcome
from uplift_core.reading.words import NO, YES

# A headline that names more offers than this is no longer taken in at a glance.
MOST_OFFERS_NAMED = 3


def arm_words(arm_names: Sequence[str], name: str) -> str:
    """An arm in a sentence. Where the file only says yes or no, its label would read oddly."""
    if len(arm_names) == 2 and all(arm.lower() in YES | NO for arm in arm_names):
        return "the control" if name == arm_names[0] else "the offer"
    return f"“{name}”"


def in_a_sentence(phrases: Sequence[str], last_word: str = "and") -> str:
    *others, last = phrases
    return f"{', '.join(others)} {last_word} {last}" if others else last


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def direction_sentence(outcome: Outcome) -> str:
    """Goes with every result, since a direction that is set wrong reverses the advice."""
    return f"{outcome.better.title()} “{outcome.name}” counts as better."


@dataclass(frozen=True)
class OutcomeWords:
    """event      what a conversion cost is paid on
    unit       what a value is the value of
    extra      more of the good outcome, or less of the bad, as a heading
    uplift     the same for one customer
    reference  what profit is measured against
    direction  the sentence that says which way is better
    """

    event: str
    unit: str
    extra: str
    uplift: str
    reference: str
    direction: str

    @classmethod
    def of(cls, test: Experiment) -> "OutcomeWords":
        name = f"“{test.outcome.name}”"
        control = arm_words(test.arm_names, test.arm_names[0])
        reference = "sending nothing" if test.control_is_untreated else control
        direction = direction_sentence(test.outcome)
        if test.outcome.lower_is_better:
            event = "customer kept" if test.outcome.is_yes_no else "case"
            unit = "case avoided" if test.outcome.is_yes_no else "unit avoided"
            return cls(event, unit, f"Reduction in {name}", "Reduction", reference, direction)
        if test.outcome.is_yes_no:
            return cls(
                "conversion", "conversion", "Extra conversions", "Uplift", reference, direction
            )
        return cls("purchase", "unit", f"Extra {name}", "Uplift", reference, direction)
