import numpy as np
import pandas as pd
import pytest

from uplift_core.data.id_lists import read_sheets
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table

ROWS = 12_000


def drawn(chance, rate, effect=0.0):
    random = np.random.default_rng(3)
    mailed = random.random(ROWS) < chance
    return pd.DataFrame(
        {
            "customer_id": np.arange(ROWS) + 1,
            "age": random.integers(18, 80, ROWS),
            "region": random.choice(["north", "south", "east"], ROWS),
            "group": np.where(mailed, "mail", "control"),
            "purchased": (random.random(ROWS) < rate + effect * mailed).astype(int),
        }
    )


def summary_of(table, folder, **roles):
    table.to_csv(folder / "test.csv", index=False)
    return prepare(read_table(Source(str(folder / "test.csv"))), Roles(**roles)).summary


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_roll_out_with_no_column_stops_until_its_wave_is_added(tmp_path, is_shuffled):
    is_late = np.arange(ROWS) >= ROWS / 2
    table = drawn(np.where(is_late, 0.8, 0.2), np.where(is_late, 0.18, 0.08))
    table = table.assign(wave=1 + is_late).sample(frac=1, random_state=1)
    table = table if is_shuffled else table.sort_index().drop(columns="customer_id")
    stops = summary_of(table.drop(columns="wave"), tmp_path).stops
    assert [check.name for check in stops] == ["Changing split"]
    adjusted = summary_of(table, tmp_path, before_send=("wave",))
    effect = adjusted.arms[1].adjusted_difference
    assert not adjusted.stops and effect.low < 0 < effect.high


@pytest.mark.parametrize(
    "by", ["group", "purchased", "purchased group", "region group", "region purchased", "opened"]
)
def test_a_sound_test_passes_however_it_was_sorted_and_numbered(tmp_path, by):
    table = drawn(0.5, 0.2, effect=0.3)
    opens = np.random.default_rng(4).random(ROWS) < 0.3 + 0.5 * table["purchased"]
    table["opened"] = (opens & (table["group"] == "mail")).astype(int)
    table = table.sort_values(by.split(), kind="stable").assign(customer_id=np.arange(ROWS))
    assert not summary_of(table, tmp_path).stops


@pytest.mark.parametrize("name", ["days_to_purchase", "time_to_churn"])
def test_no_direction_is_recommended_for_a_duration(tmp_path, name):
    table = drawn(0.5, 0.2).drop(columns="purchased").assign(**{name: np.arange(ROWS) * 7 % 31})
    (question,) = summary_of(table, tmp_path, outcome=name).questions
    assert (question.setting, question.recommended) == ("better", None)


def test_opt_outs_pasted_on_one_line_are_one_column(tmp_path):
    ids = [str(number) for number in range(5001, 5101)]
    (tmp_path / "pasted.csv").write_text(", ".join(ids))
    (sheet,) = read_sheets(Part(str(tmp_path / "pasted.csv")))
    assert [column.to_pylist() for column in sheet.cells.columns] == [ids]
