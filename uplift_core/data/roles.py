"""What each column is for. Light to import, and fit to store."""

from dataclasses import dataclass
from typing import Literal

NO_ID = ""
BLANK_ARM = "(blank)"


@dataclass(frozen=True)
class Roles:
    """What the user has said. None is still to be guessed.

    id             NO_ID says that no column is the ID
    features       only these columns, with the user's word that they were known before the send;
                   None is every column that passes the checks
    before_send    columns known before the send: put back if they look like leaks, and adjusted
                   for if they differ between the arms
    scores         the user's own scores or rules: never features, but kept in the extras
    success        the value that counts as yes, for an outcome in words that are not yes and no
    propensity     a column with the chance of the row's own arm, or of getting any offer
    strata         columns within whose groups the arms were drawn at random
    planned_split  (arm, share) pairs, in any unit
    repeats        for IDs on several rows: merge into one row a customer, or keep every row
    sent           the day of the send, as a date or as the name of a column of dates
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
