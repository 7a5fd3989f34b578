"""What each column is for. Light to import, and fit to store."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from uplift_core.reading.questions import COLUMN_SETTINGS, Question
from uplift_core.reading.source import Source

Amounts = Literal["total", "line", "unit"]
NO_COLUMN = ""


@dataclass(frozen=True)
class OrderRules:
    """None is still to be worked out, and NO_COLUMN says that the file has no such column.

    amounts    whether an amount is its order's total, its own line's, or the price of one unit
    cancelled  statuses whose orders add nothing; `counted` are those whose orders stand
    """

    order_id: str | None = None
    order_status: str | None = None
    amounts: Amounts | None = None
    cancelled: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()

    def answering(self, setting: str, choice: str, about: str | None) -> "OrderRules":
        """`setting` is one of ORDER_SETTINGS. `about` is the status that STANDS asks about."""
        change: dict[str, Any] = {setting: choice}
        if setting == STANDS:
            change = {choice: (*getattr(self, choice), about)}
        return replace(self, **change)


STANDS = "order_stands"
ORDER_SETTINGS = (STANDS, *(field.name for field in fields(OrderRules)))


NO_ID = ""
BLANK_ARM = "(blank)"
ROLES_OF_ONE_COLUMN = ("treatment", "outcome", "id", "propensity")
ROLES_OF_SEVERAL_COLUMNS = ("features", "exclude", "before_send", "after_send", "scores", "strata")


@dataclass(frozen=True)
class Roles:
    """What the user has said. None is still to be guessed.

    id             NO_ID says that no column is the ID
    features       only these columns, taken as known before the send unless one carries the
                   outcome; None is every column that passes the checks
    exclude        never features; says nothing of when they were recorded
    before_send    columns known before the send: put back if they look like leaks, and adjusted
                   for if they differ between the arms
    after_send     columns recorded afterwards: never features or values, and never adjusted for;
                   the day of the send and the test's waves are adjusted for all the same
    scores         the user's own scores or rules: never features, but kept in the extras
    success        the value that counts as yes, for an outcome in words that are not yes and no
    propensity     a column with the chance of the row's own arm, or of getting any offer
    strata         columns within whose groups the arms were drawn at random
    planned_split  (arm, share) pairs, in any unit
    repeats        for IDs on several rows: merge into one row a customer, or keep every row
    sent           the day of the send, as a date or as the name of a column of dates
    merged_arms    (arm, the arm that it joins) pairs, and `dropped_arms`, as the file spells them
    renamed_arms   (arm as the file spells it, its name from here on) pairs
    orders         how to add up rows that are orders
    """

    treatment: str | None = None
    control: str | None = None
    outcome: str | None = None
    id: str | None = None
    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    before_send: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    lower_is_better: bool | None = None
    control_is_untreated: bool | None = None
    success: str | None = None
    blank_outcome: Literal["zero", "drop"] | None = None
    blank_arm: Literal["keep", "drop"] | None = None
    repeats: Literal["merge", "keep"] | None = None
    propensity: str | None = None
    strata: tuple[str, ...] = ()
    planned_split: tuple[tuple[str, float], ...] = ()
    sent: str | None = None
    after_send: tuple[str, ...] = ()
    unreadable_outcome: Literal["zero", "drop"] | None = None
    merged_arms: tuple[tuple[str, str], ...] = ()
    dropped_arms: tuple[str, ...] = ()
    renamed_arms: tuple[tuple[str, str], ...] = ()
    orders: OrderRules = field(default_factory=OrderRules)

    @property
    def known_before(self) -> frozenset[str]:
        """The columns that the user has, in one way or another, placed before the send."""
        named = {*(self.features or ()), *self.before_send, *self.strata}
        return frozenset(named - set(self.after_send))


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
    if question.setting in ORDER_SETTINGS:
        orders = roles.orders.answering(question.setting, choice, question.column)
        return source, replace(roles, orders=orders)
    if question.setting == "encoding":
        return source.with_encoding(column, choice), roles
    if question.setting == "better":
        return source, replace(roles, lower_is_better=choice == "lower")
    if additions := question.additions(choice):
        for role, entry in additions:
            longer: dict[str, Any] = {role: tuple(dict.fromkeys([*getattr(roles, role), entry]))}
            roles = replace(roles, **longer)
        return source, roles
    return source, replace(roles, **setting)
