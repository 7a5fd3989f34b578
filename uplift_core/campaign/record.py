"""A campaign as it is frozen: what was decided, for whom, and what it should earn."""

from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum

from uplift_core.campaign.request import Alignment
from uplift_core.economics import Economics
from uplift_core.metrics.estimate import Estimate
from uplift_core.study.spending import chance_above, chance_over_budget
from uplift_core.study.targeting import Targeting


class Status(IntEnum):
    """What became of a row of the audience. Where two apply, the later one outranks."""

    NOT_TARGETED = 0
    CONTACTED = 1
    HELD_OUT = 2
    RANDOM_OFFER = 3
    RANDOM_CONTROL = 4
    SUPPRESSED = 5
    REPEATED_ID = 6
    NO_ID = 7

    @property
    def label(self) -> str:
        return self.name.lower()


SENT = (Status.CONTACTED, Status.RANDOM_OFFER)
RANDOM = (Status.RANDOM_OFFER, Status.RANDOM_CONTROL)


@dataclass(frozen=True)
class OfferForecast:
    """Totals for those who get the offer, without the fixed cost."""

    customers: int
    spend: float
    profit: Estimate


@dataclass(frozen=True)
class Forecast:
    """Totals for those contacted, over contacting nobody, with the fixed cost.

    outcome           the gain in the outcome; where less is better, its reduction
    predicted_profit  the sum of the list's `expected_profit`
    simple_offer      the best offer to give at random within the same limits; None is nothing
    over_simple       what the targeting adds to that; None where the policy is that very one
    """

    offers: dict[str, OfferForecast]
    spend: Estimate
    profit: Estimate
    outcome: Estimate
    predicted_profit: float
    simple_offer: str | None
    over_simple: Estimate | None

    @property
    def chance_of_loss(self) -> float:
        return chance_above(self.profit.times(-1), 0)


@dataclass(frozen=True)
class Drift:
    """`distance` is the share of the audience that would have to change to look like the test."""

    column: str
    distance: float
    beyond_chance: bool
    test_blanks: float
    audience_blanks: float


@dataclass(frozen=True)
class Suppression:
    """What one opt-out list did. `key`, `chosen` and `rows_of` are those of an `OptOutList`.

    matched  rows of the audience, `matched_loosely` of them under another spelling
    skipped  entries unlike the audience's IDs, which the user has said are no customers
    """

    key: str
    name: str
    chosen: tuple[str, ...]
    columns: tuple[str, ...]
    entries: int
    matched: int
    matched_loosely: int
    skipped: int
    skipped_digest: str | None
    remarks: tuple[str, ...]
    rows_of: str | None


@dataclass(frozen=True)
class Record:
    """`audience` is its file's name, or None for the test's own customers.

    counts    rows of the audience, by the label of their Status
    warnings  what should be looked at before sending; `notes` only inform
    sent      the day that the list is for
    """

    name: str
    version: str
    run_id: str
    audience: str | None
    id_name: str
    arm_names: tuple[str, ...]
    policy: str
    policy_title: str
    economics: Economics
    targeting: Targeting
    seed: int
    holdout: float
    random_share: float
    counts: dict[str, int]
    forecast: Forecast
    drift: tuple[Drift, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    opt_outs: tuple[Suppression, ...] = ()
    sent: date | None = None
    examination: Alignment = field(default_factory=Alignment)

    def count(self, *statuses: Status) -> int:
        return sum(self.counts[status.label] for status in statuses)

    @property
    def rows(self) -> int:
        return self.count(*Status)

    @property
    def contacted(self) -> int:
        return self.count(*SENT)

    @property
    def can_be_measured(self) -> bool:
        """Whether all those contacted have others to be compared with."""
        pairs = (Status.CONTACTED, Status.HELD_OUT), RANDOM
        compared = all(self.count(unsent) or not self.count(sent) for sent, unsent in pairs)
        return compared and self.contacted > 0

    @property
    def chance_over_budget(self) -> float | None:
        budget = self.targeting.budget
        return None if budget is None else chance_over_budget(self.forecast.spend, budget)
