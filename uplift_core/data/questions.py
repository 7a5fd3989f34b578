"""What the data cannot settle, put so that a page and the command line can both ask it."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from uplift_core.data.roles import Roles
from uplift_core.data.source import Source
from uplift_core.errors import InputError

BEFORE_SEND = "before the send"
AFTER_SEND = "after the send"
COLUMN_SETTINGS = ("kind", "decimal", "date_order")
MOST_FLAGS_SHOWN = 8


@dataclass(frozen=True)
class Question:
    """`setting` is the field of Source, Override or Roles that the answer goes into."""

    setting: str
    text: str
    choices: tuple[str, ...]
    column: str | None = None

    def flag(self, choice: str) -> str:
        """The command-line words that give this answer."""
        if self.setting == "timing":
            option = "--before-send" if choice == BEFORE_SEND else "--exclude"
            return f"{option} {shlex.quote(_as_list_item(str(self.column)))}"
        value = f"{self.column}={choice}" if self.setting in COLUMN_SETTINGS else choice
        return f"--{self.setting.replace('_', '-')} {shlex.quote(value)}"

    @property
    def with_flags(self) -> str:
        flags = [self.flag(choice) for choice in self.choices[:MOST_FLAGS_SHOWN]]
        if len(self.choices) > MOST_FLAGS_SHOWN:
            flags.append("another")
        return f"{self.text} Answer with {' or '.join(flags)}."


def _as_list_item(name: str) -> str:
    """Flags that take several names read them as a CSV row."""
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


class Unanswered(InputError):
    """Work cannot go on without an answer. The text names the flags; a page uses `question`."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.with_flags)
        self.question = question


def answer(source: Source, roles: Roles, question: Question, choice: str) -> tuple[Source, Roles]:
    """The source and the roles with one of the question's choices filled in."""
    setting: dict[str, Any] = {question.setting: choice}
    column = str(question.column)
    if question.setting in COLUMN_SETTINGS:
        return source.overriding(column, **setting), roles
    if question.setting in ("sheet", "join_on"):
        return replace(source, **setting), roles
    if question.setting == "features_sheet" and source.features:
        return replace(source, features=replace(source.features, sheet=choice)), roles
    if question.setting == "timing" and choice == BEFORE_SEND:
        return source, replace(roles, before_send=(*roles.before_send, column))
    if question.setting == "timing":
        return source, replace(roles, exclude=(*roles.exclude, column))
    return source, replace(roles, **setting)
