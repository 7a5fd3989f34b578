"""A campaign as it is frozen: what was decided, for whom, and what it should earn."""

from dataclasses import asdict, dataclass, field
from datetime import date
from enum import IntEnum
from typing import Any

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
OPT_OUT_KEYS = ("name", "columns", "entries", "matched", "matched_loosely", "skipped")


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
    def why_unmeasurable(self) -> str:
        if not self.contacted:
            return "This campaign contacted nobody, so there is nothing to measure."
        if not self.can_be_measured:
            return (
                "This campaign held nobody out, so there is nobody to compare its customers with, "
                "and what it earned cannot be measured. Give the next list a hold-out."
            )
        return ""

    @property
    def chance_over_budget(self) -> float | None:
        budget = self.targeting.budget
        return None if budget is None else chance_over_budget(self.forecast.spend, budget)

    def to_json(self, with_control: bool = False) -> dict[str, Any]:
        """`with_control` counts those left alone among the offers."""
        forecast, counted_from = self.forecast, self.examination.counted_from
        offers = {name: offer.customers for name, offer in forecast.offers.items()}
        if with_control:
            offers[self.arm_names[0]] = self.count(Status.NOT_TARGETED)
        return {
            "campaign": self.name,
            "policy": self.policy,
            "rows": self.rows,
            "offers": offers,
            "held_out": self.count(Status.HELD_OUT),
            "suppressed": self.count(Status.SUPPRESSED),
            "opt_outs": [
                {name: getattr(each, name) for name in OPT_OUT_KEYS} for each in self.opt_outs
            ],
            "limits": {name: v for name, v in asdict(self.targeting).items() if name != "policy"},
            "seed": self.seed,
            "sent": self.sent and self.sent.isoformat(),
            "dates_counted_from": counted_from and counted_from.isoformat(),
            "counts": self.counts,
            "spend": asdict(forecast.spend),
            "profit": asdict(forecast.profit),
            "extra_outcome": asdict(forecast.outcome),
            "chance_of_loss": forecast.chance_of_loss,
            "chance_over_budget": self.chance_over_budget,
            "drift": {each.column: each.distance for each in self.drift},
            "notes": list(self.notes),
        }
