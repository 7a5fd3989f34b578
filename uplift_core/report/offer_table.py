"""Each offer's break-even cost, and how much of its discount was not needed."""

from functools import partial

import pandas as pd

from uplift_core.report import formats
from uplift_core.report.estimate_columns import UNKNOWN, Row, as_numbers, as_text
from uplift_core.study.break_even import OfferAccount
from uplift_core.study.doubly_robust import DRScores

FOR_ALL, FOR_PICKED = "Break-even, sent to everyone", "Break-even, sent to those chosen"
DISCOUNT, ANYWAY = "Discounts paid", "Of which paid needlessly"
ESTIMATES = (FOR_ALL, FOR_PICKED, DISCOUNT, ANYWAY)
COST = "Cost per contact"


def offer_table(dr_scores: DRScores, offers: list[OfferAccount]) -> pd.DataFrame:
    """As text. The discounts are totals for the audience."""
    currency = dr_scores.economics.currency
    table = as_text(_rows(dr_scores, offers), partial(formats.money_estimate, currency=currency))
    return table.assign(**{COST: table[COST].map(lambda cost: formats.money(cost, currency))})


def offer_numbers(dr_scores: DRScores, offers: list[OfferAccount]) -> pd.DataFrame:
    return as_numbers(_rows(dr_scores, offers))


def _rows(dr_scores: DRScores, offers: list[OfferAccount]) -> list[Row]:
    return [
        {
            "Offer": account.offer,
            COST: float(account.contact_cost),
            FOR_ALL: account.break_even_for_all,
            FOR_PICKED: account.break_even_for_picked or UNKNOWN,
            DISCOUNT: account.discount.times(dr_scores.audience_size),
            ANYWAY: account.discount_anyway.times(dr_scores.audience_size),
        }
        for account in offers
    ]
