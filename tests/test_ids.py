"""The one rule for when two IDs are the same, and when one is blank."""

import itertools
import string

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uplift_core.ids import (
    are_blank,
    case_matters,
    customer_numbers,
    fingerprints,
    id_keys,
    loose_keys,
)

BASE_62 = string.digits + string.ascii_letters
COUNTED = ["".join(digits) for digits in itertools.product(BASE_62, repeat=2)]
DRAWN = ["".join(row) for row in np.random.default_rng(0).choice(list(BASE_62), (500, 8))]


@pytest.mark.parametrize(
    "spellings",
    [
        ["ann@x.com", "Ann@X.com", " ann@x.com\u00a0", "\ufeffann@\u200bx.com", "aNn@x.Com\t"],
        ["zoë@x.de", "zoe\u0308@x.de", "ZOË@X.DE"],
        ["1234", "１２３４", "\u200e1234\u202f"],
        ["CUST-0012", "cust-0012", "Cust-0012", "cUST-0012"],
        ["C00000000000001", "c00000000000001"],
        ["JohnSmith", "johnsmith", "jOhnsmith"],
        ["Ann Lee", "ann\u00a0lee"],
        ["9b2f6c1e-07aa-4d3b-8c55-1f0e9d8c7b6a", "9B2F6C1E-07AA-4D3B-8C55-1F0E9D8C7B6A"],
        ["0035000000aBcDeAAK", "0035000000ABCDEAAK"],
    ],
)
def test_spellings_of_one_id_are_one_customer(spellings):
    assert len(set(id_keys(pa.array(spellings)).to_pylist()) - {""}) == 1


@pytest.mark.parametrize(
    "column",
    [
        ["0035000000abcde", "0035000000ABCDE"],
        [f"0035000000001{code}" for code in COUNTED],
        COUNTED,
        [f"cus_{code}" for code in COUNTED],
        DRAWN + [code.swapcase() for code in DRAWN],
        ["007", "7", "7.0", "NA", "0"],
    ],
)
def test_codes_that_differ_by_case_or_zeros_are_different_customers(column):
    assert len(set(id_keys(pa.array(column)).to_pylist()) - {""}) == len(column)


def test_addresses_lose_their_case_even_among_codes_that_keep_it():
    column = pa.array([*DRAWN, "Ann@x.com", "ann@x.com"])
    assert case_matters(column)
    assert id_keys(column).to_pylist() == [*DRAWN, "ann@x.com", "ann@x.com"]


def test_what_exports_write_for_nothing_is_blank():
    nothing = [None, "", "\u00a0", "\u200b", r"\N", "#REF!", "(null)", " NULL", "None", "#¡REF!"]
    assert are_blank(pa.array(nothing)).all()
    assert customer_numbers(pa.array(["a", r"\N", "A", r"\N"])).tolist() == [0, 1, 0, 2]


def test_loose_keys_survive_a_spreadsheet():
    ids = pa.array(["00120", "120.0", "'120", "+120", "120,00", "000", "", "12"])
    assert loose_keys(ids).to_pylist() == [*["120"] * 5, "0", "", "12"]
    assert loose_keys(pd.Series([120, 0])).to_pylist() == ["120", "0"]


@settings(max_examples=100, deadline=None)
@given(st.lists(st.text(max_size=12), max_size=8), st.booleans())
def test_a_key_and_its_fingerprint_do_not_depend_on_the_other_rows(texts, keep_case):
    column = pa.array(texts, pa.string())
    for rule in (id_keys, loose_keys):
        keys = rule(column, keep_case)
        alone = [rule(column[row : row + 1], keep_case) for row in range(len(column))]
        assert keys.to_pylist() == [key[0].as_py() for key in alone]
        assert fingerprints(keys).tolist() == [fingerprints(key)[0] for key in alone]


def test_a_slice_of_a_column_has_its_own_keys():
    column = pd.Series([f"C{number}" for number in range(100)])
    assert id_keys(column.iloc[50:52]).to_pylist() == ["c50", "c51"]
