import contextlib
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uplift_core.errors import InputError
from uplift_core.reading.cells import Cells
from uplift_core.reading.column import type_column
from uplift_core.reading.forms import parse_dates
from uplift_core.reading.numbers import parse_numbers
from uplift_core.reading.source import Override

quickly = settings(max_examples=150, deadline=None, derandomize=True, database=None)
PIECES = [*"0123456789.,-+()/: %$€eE'T", "00", "2024", "jan", "999", "inf", "−", "٣", "²", "\0"]
messy_text = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=12).map("".join))


def typed(*cells, **override):
    return type_column(Cells.encode(pa.array(cells)), Override("c", **override), np.arange(99))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$3,241.16", 3241.16),
        ("3.241,16 €", 3241.16),
        ("3\u202f241,16", 3241.16),
        ("CHF 3’241.16", 3241.16),
        ("1,23,456.5", 123456.5),
        ("($12.50)", -12.5),
        ("-$12.50", -12.5),
        ("12,5-", -12.5),
        ("−7", -7),
        ("12.5%", 0.125),
        ("0.125", 0.125),
        ("1.5E+3", 1500),
        ("１２", 12),
    ],
)
def test_numbers_are_read_as_people_write_them(text, value):
    column = typed(text)
    assert column.question is None
    assert column.values[0] == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14",
        "2025/3/14",
        "14.03.2025",
        "3/14/25",
        "14-Mar-25",
        "March 14th, 2025",
        "Fri, 14 Mar 2025 23:10:00 GMT",
        "14. März 2025",
        "20250314",
        "2025-03-14T23:10:00.5-08:00",
        "3/14/2025 11:10 PM",
    ],
)
def test_a_date_is_the_same_day_in_any_spelling(text):
    column = typed(text)
    assert (column.reading.kind, column.question) == ("date", None)
    assert column.values[0] == (date(2025, 3, 14) - date(1970, 1, 1)).days


def test_a_form_that_the_column_never_settles_is_a_question():
    assert typed("1.234", "12").question.flag("comma") == "--decimal c=comma"
    assert typed("03/04/2025").question.flag("day-first") == "--date-order c=day-first"
    assert typed("13/04/2025", "04/13/2025").question is not None
    assert list(typed("1.234", "12", decimal="comma").values) == [1234, 12]
    assert list(typed("1.234", "12,5").values) == [1234, 12.5]


def test_na_is_a_blank_among_numbers_but_a_region_among_regions():
    assert typed("NA", "2", "NULL").reading.blanks == 2
    assert typed("NA", "EMEA", "N/A").reading.levels == ("EMEA", "NA")


@quickly
@given(st.lists(messy_text, min_size=1, max_size=6), st.sampled_from([None, "number", "date"]))
def test_any_text_gives_values_or_an_input_error(cells, kind):
    with contextlib.suppress(InputError):
        values = typed(*cells, kind=kind).values
        assert values is None or len(values) == len(cells)
        assert not (isinstance(values, np.ndarray) and np.isinf(values).any())


@quickly
@given(messy_text, st.sampled_from(["point", "comma"]))
def test_a_number_does_not_depend_on_its_neighbours(text, decimal):
    alone = parse_numbers(pa.array([text]), decimal)[0]
    beside_money = parse_numbers(pa.array([text, "$5"]), decimal)[0]
    np.testing.assert_equal(alone, beside_money)


@quickly
@given(st.integers(-(10**13), 10**13))
def test_amounts_survive_either_decimal_mark(cents):
    text = f"{cents / 100:,.2f}"
    assert parse_numbers(pa.array([text]), "point")[0] == cents / 100
    swapped = text.translate(str.maketrans(".,", ",."))
    assert parse_numbers(pa.array([swapped]), "comma")[0] == cents / 100


@quickly
@given(st.dates(date(1900, 1, 1)), st.sampled_from(["%d/%m/%Y", "%Y-%m-%d", "%b %d, %Y"]))
def test_dates_survive_being_written(day, spelling):
    days = parse_dates(pa.array([day.strftime(spelling)]), "day-first")
    assert days[0] == (day - date(1970, 1, 1)).days
