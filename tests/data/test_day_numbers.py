"""Dates that a spreadsheet exported as its count of days, such as 45730 for 14 March 2025."""

import pytest

from uplift_core.data.audience import read_chunks
from uplift_core.errors import InputError
from uplift_core.reading.source import Source


@pytest.fixture
def score(read, save):
    def score(name, later_cells):
        test = read(f"id,{name}\na,45730\nb,\nc,44000.5\n")
        audience = save(f"id,{name}\n" + "".join(f"d,{cell}\n" for cell in later_cells))
        (chunk,) = read_chunks(Source(audience), test.readings, "id", [name])
        return test.frame([name])[name][0], list(chunk.features[name])

    return score


@pytest.mark.parametrize("cell", ["2025-03-14", "14.03.2025", "20250314", "45730"])
def test_under_a_dates_name_they_mean_the_same_in_a_later_file(score, cell):
    assert score("signup_date", [cell]) == (20_161, [20_161])


def test_under_another_name_they_stay_numbers_and_real_dates_are_refused(score):
    assert score("income", ["45730"]) == (45_730, [45_730])
    with pytest.raises(InputError, match=r'such as "45730".*has "2025-03-14" on line 2'):
        score("income", ["2025-03-14"] * 2)


def test_an_amount_with_a_dates_name_stays_a_number(read):
    assert read("spend_to_date\n45730\n120\n").readings[0].kind == "number"
