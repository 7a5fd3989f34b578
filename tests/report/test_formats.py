import math

import pytest

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.tables import ReportTable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "$0"),
        (0.1, "$0.10"),
        (12.5, "$12.50"),
        (-12340.4, "−$12,340"),
        (999.999, "$1,000"),
        (0.04312, "$0.0431"),
        (0.000123456, "$0.000123"),
        (math.nan, "–"),
    ],
)
def test_money_keeps_the_digits_that_matter(value, text):
    assert formats.money(value, "$") == text


def test_shares_counts_and_signs_read_plainly():
    assert formats.percent(0.1234) == "12.3%"
    assert formats.percent(0.00042) == "0.042%"
    assert formats.points(0.012) == "+1.2 pts"
    assert formats.count(1234567.6) == "1,234,568"
    assert formats.count(-0.2) == "0"
    assert formats.number(0.012345) == "0.0123"
    assert formats.money(5, "CHF", signed=True) == "+CHF 5.00"


def test_an_estimate_and_its_ends_share_their_decimals():
    assert formats.money_estimate(Estimate(0.05, -0.012, 0.112)) == "0.050 (−0.012 to 0.112)"
    assert formats.points_estimate(Estimate(0.01, -0.002, 0.022)) == "+1.0 pts (−0.2 to +2.2)"
    assert formats.money_estimate(Estimate(535.12, 101.5, 968.74), "$") == "$535 ($102 to $969)"
    narrow = Estimate(0.047, 0.0469, 0.0471)
    assert formats.percent_estimate(narrow) == "4.70% (4.69% to 4.71%)"


def test_a_column_shares_the_decimals_that_suit_most_of_it():
    amounts = [Estimate(0.653, 0.5, 0.83), Estimate(1.42, 1.18, 1.68), Estimate(40, 2, 300)]
    table = ReportTable("Means", [{"Mean": each, "Rows": 1200} for each in amounts]).text
    assert table["Mean"].tolist() == [
        "0.65 (0.50 to 0.83)",
        "1.42 (1.18 to 1.68)",
        "40.00 (2.00 to 300.00)",
    ]
    assert set(table["Rows"]) == {"1,200"}


def test_zeros_in_a_column_do_not_round_its_small_amounts_away():
    zero, small = Estimate(0, 0, 0), Estimate(0.05, 0.04, 0.06)
    assert formats.money_estimate(small, among=[zero, zero, small]).startswith("0.0500")
