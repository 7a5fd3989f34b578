"""The count and the reason for every row that is dropped and every value that is changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # The command line's help must not wait for NumPy.
    from uplift_core.arrays import Ints

MOST_LINES_KEPT = 10
LONGEST_QUOTE = 60
# The notes that code looks for. Projects store these, so a `reason` may be reworded and they not.
NoteCode = Literal[
    "outside_sample", "lost_digits", "damaged", "unknown_values", "blanks_as_zero", "cancelled"
]


@dataclass(frozen=True)
class Note:
    """`lines` are the first few that it applies to, counted from 1 as a spreadsheet does."""

    reason: str
    count: int
    column: str | None = None
    lines: tuple[int, ...] = ()
    is_remark: bool = False
    code: NoteCode | None = None

    @classmethod
    def remark(cls, reason: str) -> "Note":
        """On a whole file, so there is nothing to count."""
        return cls(reason, 1, is_remark=True)

    @classmethod
    def at(
        cls,
        reason: str,
        lines: "Sequence[int] | Ints",
        column: str | None = None,
        code: NoteCode | None = None,
    ) -> "Note":
        return cls(reason, len(lines), column, tuple(map(int, lines[:MOST_LINES_KEPT])), code=code)

    @property
    def text(self) -> str:
        if self.is_remark:
            return f"{self.reason}."
        subject = f"{quoted(self.column)}: " if self.column else ""
        if not self.lines:
            return f"{subject}{self.reason}: {self.count:,}."
        word = "line" if self.count == 1 else "lines"
        more = ", ..." if self.count > len(self.lines) else ""
        where = ", ".join(map(str, self.lines))
        return f"{subject}{self.reason}: {self.count:,} ({word} {where}{more})."


def with_code(notes: Iterable[Note], code: NoteCode) -> list[Note]:
    """Without those that count nothing."""
    return [note for note in notes if note.code == code and note.count]


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    """One note for each reason and column, without those that count nothing."""
    by_subject: dict[tuple[str, str | None], Note] = {}
    for note in notes:
        if earlier := by_subject.get((note.reason, note.column)):
            lines = (earlier.lines + note.lines)[:MOST_LINES_KEPT]
            note = replace(note, count=earlier.count + note.count, lines=lines)
        if note.count:
            by_subject[note.reason, note.column] = note
    return tuple(by_subject.values())


def quoted(text: object) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text)[:LONGEST_QUOTE])
    return f'"{shown}..."' if len(str(text)) > LONGEST_QUOTE else f'"{shown}"'


def listed(names: Iterable[object], most: int = 12) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(quoted(name) for name in names[:most]) + rest
