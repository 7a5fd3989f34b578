"""Which files to read, and how each column was read. Light to import, and fit to store."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from uplift_core.errors import InputError
from uplift_core.reading.notes import quoted

Kind = Literal["number", "yes_no", "date", "category", "text"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]
ENDINGS = re.compile(r"(\.(csv|tsv|tab|txt|dat|xls[xmb]?|ods|parquet|snappy|gz|zip))+$", re.I)


@dataclass(frozen=True)
class Part:
    """A file, or one sheet of it.

    arm        labels its rows when parts are stacked
    encoding   the user's word on a text file's encoding
    name       what the user calls the file, where `path` is that of a copy
    """

    path: str
    sheet: str | None = None
    arm: str | None = None
    encoding: str | None = None
    name: str | None = None

    @property
    def file_name(self) -> str:
        return self.name or Path(self.path).name

    @property
    def stem(self) -> str:
        """The file's name without its folder and its endings, as in "2025.03 test.csv.gz"."""
        name = self.file_name.rstrip("/").rpartition("/")[2]
        return ENDINGS.sub("", name) or name

    @property
    def label(self) -> str:
        """For a message."""
        return quoted(self.file_name)


@dataclass(frozen=True)
class Override:
    """The user's word on how to read a column. None leaves that point to the evidence."""

    column: str
    kind: Kind | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Source:
    """Everything needed to read a table again.

    path, sheet, arm, encoding and name are those of the first part
    stacked    more parts to put below the first; a new column says which part each row is from
    features   a part whose columns are joined on `join_on`, or on the one ID that both share
    sample     the share of rows to keep, drawn at random, of a test too large for the machine
    """

    path: str
    sheet: str | None = None
    arm: str | None = None
    stacked: tuple[Part, ...] = ()
    features: Part | None = None
    join_on: str | None = None
    overrides: tuple[Override, ...] = ()
    sample: float = 1.0
    encoding: str | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.sample <= 1:
            raise InputError("A sample must be above 0% and at most 100% of the rows.")

    @property
    def parts(self) -> tuple[Part, ...]:
        return (Part(self.path, self.sheet, self.arm, self.encoding, self.name), *self.stacked)

    @property
    def label(self) -> str:
        return self.parts[0].label

    def with_each_part(self, change: Callable[[Part], Part]) -> "Source":
        """The features are a part too."""
        first, *stacked = map(change, self.parts)
        features = change(self.features) if self.features else None
        return replace(self, **asdict(first), stacked=tuple(stacked), features=features)

    def with_encoding(self, file_name: str, encoding: str | None) -> "Source":
        """The name may follow a folder, or the colon in a project's reference to the file."""
        endings = tuple(f"{mark}{file_name}" for mark in "/\\:")

        def encoded(part: Part) -> Part:
            is_meant = part.file_name == file_name or part.path.endswith(endings)
            return replace(part, encoding=encoding) if is_meant else part

        return self.with_each_part(encoded)

    def overriding(self, column: str, **settings: Any) -> "Source":
        """A copy with some of one column's settings changed."""
        current = next((o for o in self.overrides if o.column == column), Override(column))
        others = tuple(o for o in self.overrides if o.column != column)
        return replace(self, overrides=(*others, replace(current, **settings)))


@dataclass(frozen=True)
class Reading:
    """How a column was read.

    levels         a category's values, in the order of their codes
    unit           "%" if numbers are written as percentages, or else their currency as written
    is_decorated   whether a number column holds more than digits, a sign and the decimal mark
    blank_words    the commonest words that were read as blanks among numbers, dates or yes/no
    """

    column: str
    kind: Kind
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    levels: tuple[str, ...] = ()
    blanks: int = 0
    examples: tuple[str, ...] = ()
    # Not compared, so that a stored reading without them equals a fresh one of the same file.
    unit: str = field(default="", compare=False)
    is_decorated: bool = field(default=False, compare=False)
    blank_words: tuple[str, ...] = field(default=(), compare=False)

    @property
    def description(self) -> str:
        if self.kind == "category":
            return f"category, {len(self.levels):,} value{'' if len(self.levels) == 1 else 's'}"
        if self.kind == "number" and self.decimal:
            return f"number, decimal {self.decimal}"
        if self.kind == "date" and self.date_order:
            return f"date, {self.date_order.replace('-', ' ')}"
        return self.kind.replace("_", "/")
