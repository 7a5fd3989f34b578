"""What the user asks of a list, its files and its measuring. Light to import, and fit to store."""

from dataclasses import dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from uplift_core.data.roles import ORDER_SETTINGS, OrderRules
from uplift_core.errors import InputError
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Source

# The settings of a list's questions. The `column` of one about opt-outs is the key of their list.
AUDIENCE_SETTINGS = SENT, TEST_SENT, ODD_COLUMN = "sent", "test_sent", "odd_column"
OPT_OUT_SETTINGS = COLUMNS, ODD_ENTRIES, NO_MATCH = (
    "suppress_column",
    "skip_odd_ids",
    "allow_no_match",
)
EVERY_ROW = ""  # in place of the outcome's column, where each row is itself a yes
TYPED = "typed"  # in place of an answer that the user must type
LONGEST_WINDOW = 3_650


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


Content = Literal["list", "everyone", "ids", "ledger"]


@dataclass(frozen=True)
class ListRequest:
    """`audience` None is the test's own customers.

    id_column         the audience's ID, where it is not named as the test's
    suppress          opt-outs, beside those that the project remembers
    suppress_columns  which of their columns hold the IDs, each as [FILE=][SHEET!]COLUMN
    forget            the names of remembered opt-outs that are to be removed
    allow_no_match    the user's word that an opt-out list may match nobody
    skip_odd_ids      the user's word that entries unlike the audience's IDs are no customers
    holdout           the share of the targeted who are not contacted
    random_share      the share of the audience that gets an arm at random
    seed              of those two draws; None is a fresh one
    sent              the day that the list is for, as it was typed
    """

    audience: Source | None = None
    id_column: str | None = None
    suppress: tuple[Source, ...] = ()
    allow_no_match: bool = False
    holdout: float = 0.0
    random_share: float = 0.0
    seed: int | None = None
    name: str | None = None
    sent: str | None = None
    suppress_columns: tuple[str, ...] = ()
    forget: tuple[str, ...] = ()
    skip_odd_ids: bool = False
    answers: AudienceAnswers = field(default_factory=AudienceAnswers)

    def __post_init__(self) -> None:
        for name, share in (("hold-out", self.holdout), ("random slice", self.random_share)):
            if not 0 <= share < 1:
                raise InputError(
                    f"The {name} must be a share from 0 to below 1, such as 0.1 or 10%."
                )


@dataclass(frozen=True)
class Layout:
    """How a campaign is written out.

    content    "everyone" is the list and then those left alone; "ids" is the list's first column
    headers    new names for columns, by their usual names
    max_rows   customers in one file
    """

    content: Content = "list"
    excel: bool = False
    per_offer: bool = False
    max_rows: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    parquet: bool = False

    @property
    def suffix(self) -> str:
        return ".xlsx" if self.excel else ".parquet" if self.parquet else ".csv"

    def as_file(self, suffix: str) -> "Layout":
        """In the format that a file's ending stands for. Any that is not known is CSV."""
        return replace(self, excel=suffix == ".xlsx", parquet=suffix in (".parquet", ".pq"))

    def __post_init__(self) -> None:
        if self.max_rows is not None and self.max_rows < 1:
            raise InputError("The most rows in a file must be 1 or more.")
        if self.content == "ledger" and self.per_offer:
            raise InputError("The ledger is not for sending, so it is not split by offer.")


@dataclass(frozen=True)
class Delivery:
    """Where a campaign's files go. Each path's ending gives its format."""

    out: Path
    layout: Layout = field(default_factory=Layout)
    ledger: Path | None = None
    report: Path | None = None


@dataclass(frozen=True)
class OutcomeOptions:
    """What the user has said. None is still to be worked out.

    scale   what the amounts are multiplied by, to be in the test's unit
    window  in days
    as_is   the user vouches for a file that is unlike the test
    """

    order_value: str | None = None
    order_date: str | None = None
    orders: OrderRules = field(default_factory=OrderRules)
    scale: float | None = None
    sent: date | None = None
    window: int | None = None
    as_is: bool = False

    def __post_init__(self) -> None:
        if self.scale is not None and not self.scale > 0:
            raise InputError("Amounts can only be multiplied by a number above zero.")

    def answering(self, question: Question, choice: str) -> "OutcomeOptions":
        setting = question.setting
        if setting in ORDER_SETTINGS:
            return replace(self, orders=self.orders.answering(setting, choice, question.column))
        kinds: dict[str, Any] = {"scale": float, "sent": date.fromisoformat, "as_is": bool}
        return replace(self, **{setting: kinds.get(setting, str)(choice)})


OPTION_SETTINGS = (*ORDER_SETTINGS, *(each.name for each in fields(OutcomeOptions)))


@dataclass(frozen=True)
class Outcomes:
    """Where to find them. A column that is None is still to be worked out."""

    source: Source
    outcome: str | None = None
    id_column: str | None = None
    options: OutcomeOptions = OutcomeOptions()
