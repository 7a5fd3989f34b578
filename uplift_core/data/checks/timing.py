"""Whether a column is from before or after the send: what its name says, and how to ask."""

import re
from dataclasses import dataclass
from typing import Literal

from uplift_core.reading import names
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import AFTER_SEND, BEFORE_SEND, Answer, Question

RESPONSE_WORDS = names.vocabulary(
    "exposure exposed impression impressions opened open opens click clicks clicked redeemed"
    " redemption used delivered bounced viewed visit visited cart checkout conversion converted"
    " purchase purchased bought ordered responded response gave after post"
)
EARLIER_WORDS = names.vocabulary(
    "past prior previous prev pre before earlier baseline history historic historical year ly"
)
RUNNING_WORDS = names.vocabulary(
    "lifetime total cumulative ytd current now new updated latest last recency count ratio growth"
    " sessions logins views pageviews received status"
)
DIFFERENCE = re.compile("change|diff|delta")
WAVE_WORDS = names.vocabulary("wave batch phase round rollout ramp stratum strata block")
TEST_WORDS = WAVE_WORDS | names.vocabulary("period week day date hour month")
SENDING_WORDS = names.vocabulary("test experiment send sent mailing campaign launch")
FILLER_WORDS = SENDING_WORDS | names.vocabulary("id no nr num number of at on time")
EXEMPT = (
    "If they were exempt from the draw, they have nobody to be compared with, and are set aside."
)
ALL_AFTER = "all after the send"


@dataclass(frozen=True)
class Suspect:
    """Columns that may not be from before the send, the likeliest first.

    kind      leak        it carries the outcome or the arm
              gate        the outcome depends on it outright: an eligibility rule, or a later step
              exemption   some of its customers are in one arm only
    likely    the answer to recommend
    is_sure   the columns cannot all be from before the send
    is_clear  if one of them is not, it is the first; of an exemption, that the split shows it
    """

    columns: tuple[str, ...]
    evidence: str
    kind: Literal["leak", "gate", "exemption"] = "leak"
    likely: str = AFTER_SEND
    is_sure: bool = False
    is_clear: bool = True

    @property
    def blamed(self) -> tuple[str, ...]:
        return self.columns[:1] if self.is_clear else self.columns

    @property
    def question(self) -> Question:
        if len(self.columns) == 1 and self.is_sure:
            (name,) = self.columns
            leave = Answer.adding(AFTER_SEND, "Leave it out", ("after_send", name))
            text = f"{quoted(name)} is among the features that you chose. {self.evidence}"
            return Question.of("timing", text, leave, column=name, recommended=AFTER_SEND)
        if len(self.columns) == 1:
            return timing_question(self.columns[0], self.evidence, self.likely)
        answers = [
            Answer.adding(name, f"Only {quoted(name)}: leave it out", ("after_send", name))
            for name in self.columns
        ]
        after = [("after_send", name) for name in self.columns]
        answers.append(Answer.adding(ALL_AFTER, "Not sure: leave them all out", *after))
        if not self.is_sure:
            before = [("before_send", name) for name in self.columns]
            answers.append(Answer.adding(BEFORE_SEND, "None: all were known before", *before))
        text = f"{self.evidence} Which of {listed(self.columns)} was recorded after the send?"
        advised = self.columns[0] if self.is_clear else ALL_AFTER
        return Question.of("timing", text, *answers, column=self.columns[0], recommended=advised)


def timing_question(name: str, evidence: str, likely: str, *more: Answer) -> Question:
    before = Answer.adding(BEFORE_SEND, "Before the send", ("before_send", name))
    after = Answer.adding(AFTER_SEND, "After the send: leave it out", ("after_send", name))
    text = f"{quoted(name)}: {evidence} When was it recorded?"
    return Question.of("timing", text, before, *more, after, column=name, recommended=likely)


def sounds_like_a_response(name: str) -> bool:
    """As `clicked` does, and `has_app`, `subscribed` and `clicked_last_year` do not."""
    is_answer = names.key(name) in ("yes", "no")
    says_earlier = names.says(name, names.BEFORE_SEND_WORDS | EARLIER_WORDS)
    return is_answer or (names.says(name, RESPONSE_WORDS) and not says_earlier)


def sounds_earlier(name: str) -> bool:
    return names.says(name, EARLIER_WORDS) and not DIFFERENCE.search(names.key(name))


def lateness(name: str) -> int:
    """1 if the name suggests a figure that goes on changing, -1 if one that is fixed, or 0."""
    if sounds_earlier(name):
        return -1
    is_running = names.says(name, RUNNING_WORDS) or bool(DIFFERENCE.search(names.key(name)))
    return int(is_running or sounds_like_a_response(name))


def describes_the_test(name: str) -> bool:
    """As `wave` and `send_week` do. An audience has no such column."""
    words = {word for word in names.words(name) if not word.isdigit()}
    return bool(words & TEST_WORDS) and words <= TEST_WORDS | FILLER_WORDS


def names_a_wave(name: str) -> bool:
    """As `batch` and `send_week` do. A bare `date` or `week` may be that of a purchase."""
    return describes_the_test(name) and names.says(name, WAVE_WORDS | SENDING_WORDS)
