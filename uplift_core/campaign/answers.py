"""What the user has said about an audience that looked wrong. Light to import, and fit to store."""

from dataclasses import dataclass
from datetime import date

from uplift_core.reading.questions import Question

SENT, TEST_SENT, ODD_COLUMN = "sent", "test_sent", "odd_column"


@dataclass(frozen=True)
class Ruling:
    """The answer about one fault of a column, which holds whenever that very fault comes back.

    `factor` turns its numbers into the test's units; at 1 the column is right as it is.
    """

    column: str
    fault: str
    factor: float = 1.0

    @property
    def choice(self) -> str:
        return f"{self.factor!r} {self.fault}"

    @classmethod
    def chosen(cls, question: Question, choice: str) -> "Ruling":
        factor, fault = choice.split(" ", 1)
        return cls(str(question.column), fault, float(factor))


@dataclass(frozen=True)
class AudienceAnswers:
    """test_sent   the day of the test's send, where the test did not say
    factors     by column, for this list and whatever its fault; 1 takes a column as it is
    rulings     the earlier answers
    """

    test_sent: str | None = None
    factors: tuple[tuple[str, float], ...] = ()
    rulings: tuple[Ruling, ...] = ()


@dataclass(frozen=True)
class Alignment:
    """How an audience was brought into line with the test.

    counted_from   the day from which its dates were counted back, if it has any
    gap            the days by which they were moved back to the test's calendar
    """

    counted_from: date | None = None
    gap: int = 0
    rulings: tuple[Ruling, ...] = ()
    notes: tuple[str, ...] = ()
