"""What the data cannot settle, put so that a page and the command line can both ask it."""

import shlex
from dataclasses import dataclass

from uplift_core.errors import InputError

BEFORE_SEND = "before the send"
AFTER_SEND = "after the send"
COLUMN_SETTINGS = ("kind", "decimal", "date_order")
MOST_FLAGS_SHOWN = 8
ARM_FLAGS = {"merged_arms": "--merge-arm", "dropped_arms": "--drop-arm"}

# One of the lists in Roles, and what joins it.
Addition = tuple[str, str | tuple[str, str]]


@dataclass(frozen=True)
class Answer:
    """`choice` is the code that is stored, and `label` says it in the user's words.

    `flags` are the command-line words that give it, where they are not `--setting choice`.
    """

    choice: str
    label: str = ""
    flags: str = ""
    additions: tuple[Addition, ...] = ()

    @classmethod
    def adding(cls, choice: str, label: str, *additions: Addition) -> "Answer":
        return cls(choice, label, " ".join(_flag(*each) for each in additions), additions)


def _flag(role: str, entry: str | tuple[str, str]) -> str:
    value = entry if isinstance(entry, str) else "=".join(entry)
    if role in ARM_FLAGS:
        return f"{ARM_FLAGS[role]} {shlex.quote(value)}"
    # Flags that take several names read them as a CSV row.
    item = '"' + value.replace('"', '""') + '"' if "," in value or '"' in value else value
    return f"--{role.replace('_', '-')} {shlex.quote(item)}"


@dataclass(frozen=True)
class Question:
    """`text` holds the evidence. `setting` names the field that the answer goes into."""

    setting: str
    text: str
    choices: tuple[str, ...]
    column: str | None = None
    answers: tuple[Answer, ...] = ()
    recommended: str | None = None

    @classmethod
    def of(
        cls,
        setting: str,
        text: str,
        *answers: Answer,
        column: str | None = None,
        recommended: str | None = None,
    ) -> "Question":
        choices = tuple(each.choice for each in answers)
        return cls(setting, text, choices, column, answers, recommended)

    def label(self, choice: str) -> str:
        """Empty where the choice speaks for itself, as a column's name does."""
        return self._answer(choice).label

    def additions(self, choice: str) -> tuple[Addition, ...]:
        if self.setting == "timing" and not self.answers:
            return (("before_send" if choice == BEFORE_SEND else "after_send", str(self.column)),)
        return self._answer(choice).additions

    def flag(self, choice: str) -> str:
        """The command-line words that give this answer."""
        if flags := self._answer(choice).flags:
            return flags
        if self.setting == "timing":
            return _flag(*self.additions(choice)[0])
        value = f"{self.column}={choice}" if self.setting in COLUMN_SETTINGS else choice
        return f"--{self.setting.replace('_', '-')} {shlex.quote(value)}"

    @property
    def how_to_answer(self) -> str:
        ways = [self._way(choice) for choice in self.choices[:MOST_FLAGS_SHOWN]]
        if len(self.choices) > MOST_FLAGS_SHOWN:
            ways.append("another")
        return f"Answer with {' or '.join(ways)}." if ways else ""

    @property
    def with_flags(self) -> str:
        return f"{self.text} {self.how_to_answer}".strip()

    def _answer(self, choice: str) -> Answer:
        return next((each for each in self.answers if each.choice == choice), Answer(choice))

    def _way(self, choice: str) -> str:
        label = self.label(choice)
        remarks = [label[:1].lower() + label[1:], "recommended" * (choice == self.recommended)]
        remark = "; ".join(filter(None, remarks))
        return f"{self.flag(choice)} ({remark})" if remark else self.flag(choice)


def one_message(points: list[str]) -> str:
    """A command that fails says so on one line, which scripts can log."""
    if len(points) == 1:
        return points[0]
    return " ".join(f"({number}) {point}" for number, point in enumerate(points, 1))


class Unanswered(InputError):
    """Work cannot go on without answers. The text names the flags; a page uses `questions`."""

    def __init__(self, question: Question, *more: Question) -> None:
        self.question, self.questions = question, (question, *more)
        super().__init__(one_message([each.with_flags for each in self.questions]))

    def __reduce__(self) -> tuple[type["Unanswered"], tuple[Question, ...]]:
        """So that it can come back from another process."""
        return type(self), self.questions
