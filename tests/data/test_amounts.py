"""Amounts as Excel's Accounting format saves them, and as people type them."""

import contextlib
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uplift_core.errors import InputError
from uplift_core.reading.numbers import parse_numbers
from uplift_core.reading.typed import typeable, typed_number

quickly = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    "cells",
    [
        (" $1,234.50 ", " $-   ", " $(12.00)"),
        (" £1,234.50 ", " £-   ", "-£12.00 "),
        (" 1,234.50 ", " -   ", " (12.00)"),
        (" 1.234,50 € ", " -   € ", "-12,00 € "),
        (" 1\u202f234,50\u00a0€ ", " -\u00a0\u00a0 € ", " (12,00) €"),
        (" € 1.234,50 ", " € -   ", " € 12,00-"),
        ("1.234,50 €", "-,-- €", "-12,- €"),
        (" CHF 1'234.50 ", " CHF -   ", " CHF -12.00 "),
        ("Fr. 1’234.50", "Fr. –.–", "Fr. -12.–"),
        (" R$ 1.234,50 ", " R$ -   ", "-R$ 12,00 "),
        (" R1 234,50 ", " R-   ", "-R12,00 "),
        (" RM1,234.50 ", " RM-   ", " RM(12.00)"),
        (" Rp1.234,50 ", " Rp- ", "-Rp12,00 "),
        (" 1 234,50 Ft ", " - Ft ", "-12 Ft "),
        (" 1 234,50 лв. ", " -   лв. ", "- 12,00 лв. "),
        (" S/ 1,234.50 ", " S/ -   ", " S/ -12.00 "),
        (" NT$1,234.50 ", " NT$-   ", "-NT$12.00 "),
        (" AED 1,234.50 ", " AED -   ", " AED (12.00)"),
        (" ر.س.\u200f 1,234.50 ", " ر.س.\u200f -   ", " ر.س.\u200f 12.00-"),
        (" ? 1,234.50 ", " ? -   ", " ? -12.00 "),
    ],
)
def test_the_accounting_format_has_a_dash_for_zero(read, cells):
    table = read("id;revenue\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    assert list(table.numbers("revenue")) == [1234.5, 0, -12]


def test_a_large_file_of_mostly_dashes_keeps_its_non_buyers(read, small_blocks):
    rows = [f'{n}," ${n:,.2f} "' if n > 1500 and n % 9 == 0 else f"{n}, $-   " for n in range(9000)]
    table = read("\n".join(["id,revenue", *rows]))
    assert table.numbers("revenue").sum() == sum(range(1503, 9000, 9))
    assert (table.readings[1].blanks, table.readings[1].unit) == (0, "$")


@pytest.mark.parametrize("text", ["-", " -", "?", "R12", "Q1", "TOP10", "1.25k", "1.25 K", "2.50M"])
def test_a_bare_dash_a_code_and_a_multiple_are_not_amounts(text):
    assert np.isnan(parse_numbers(pa.array([text]), "point")[0])


def test_a_reading_records_how_its_numbers_are_written(read):
    table = read("a;b;c;d\n88%;1.200,50 €;1,200.5;1.5\n7.5%;3,00 €;3;-2\n")
    written = [(reading.unit, reading.is_decorated) for reading in table.readings]
    assert written == [("%", True), ("€", True), ("", True), ("", False)]


def test_a_reading_records_its_words_for_a_blank(read, small_blocks):
    rows = [f"{n},{n / 8}" for n in range(4000)]
    table = read("\n".join(["id,spend", "0,N/A", *rows, "1,-", "2,"]))
    assert table.readings[1].blank_words == ("N/A", "-")


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("0,15", {}, 0.15),
        ("0.125", {}, 0.125),
        ("0,125", {}, 0.125),
        (" € 1.234,5", {}, 1234.5),
        ("1,234.5", {}, 1234.5),
        ("5 000", {}, 5000),
        ("1.000.000", {}, 1e6),
        ("12,5 %", {"percent": True}, 12.5),
        ("100.000", {"whole": True}, 100_000),
        ("100,000", {"whole": True}, 100_000),
        ("100.0", {"whole": True}, 100),
    ],
)
def test_a_typed_number_may_have_either_decimal_mark(text, options, value):
    assert typed_number(text, **options) == value


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("1.500", {}, "Type 1500 or 1.5"),
        ("1,125", {}, "Type 1125 or 1.1250"),
        ("2,5", {"whole": True}, "not a whole number"),
        ("10%", {}, "is a percentage"),
        *((text, {}, "not a number") for text in ("", "5k", "$-", "nan", "1e999", "1,2,3")),
    ],
)
def test_a_typed_number_in_doubt_is_refused_with_the_reason(text, options, reason):
    with pytest.raises(InputError, match=reason):
        typed_number(text, **options)


@quickly
@given(st.text() | st.text("0123456789.,-() %$e'R", max_size=9), st.booleans())
def test_any_typing_gives_a_number_that_a_file_would_or_a_refusal(text, whole):
    with contextlib.suppress(InputError):
        value = typed_number(text, whole=whole)
        assert math.isfinite(value) and (value.is_integer() or not whole)
        assert value in [parse_numbers(pa.array([text]), mark)[0] for mark in ("point", "comma")]


@quickly
@given(st.floats(-1e12, 1e12) | st.integers(-(10**6), 10**6).map(lambda n: n / 1000))
def test_a_field_reads_back_the_number_that_it_shows(value):
    assert typed_number(typeable(value)) == value
