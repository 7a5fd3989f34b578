"""A cluster's workers read each row as one machine does. No cluster runs here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.local_cluster import write_partitions
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.distributed.rows import RowReader, joined, require_plain_rows
from uplift_core.errors import InputError
from uplift_core.reading.partitions import list_partitions
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table

ROWS = 1_200
rng = np.random.default_rng(8)
BOUGHT, PLACE = rng.random(ROWS) < 0.3, np.arange(ROWS)
TEST = pd.DataFrame(
    {
        "email": [f"Ann{n}@x.com" for n in PLACE],
        "group": rng.choice(["control", "mail", "call"], ROWS),
        "age": rng.integers(18, 80, ROWS),
        "y": BOUGHT.astype(int),
    }
)
ROLES = Roles("group", "control", "y", "email", lower_is_better=False)
AMOUNT = np.where(BOUGHT, rng.lognormal(7, 1, ROWS).round(2), 0)
SEND = pd.Timestamp("2024-03-01") + pd.to_timedelta(PLACE % 3 * 40, "D")


def with_some(values, text, every=7):
    return np.where(PLACE % every == 0, text, np.asarray(values, str))


CASES = {
    "zero is the success": ({}, {"success": "0"}),
    "no is the success": ({"y": np.where(BOUGHT, "yes", "no")}, {"success": "no"}),
    "one of three numbers": ({"y": PLACE % 3}, {"success": "2"}),
    "one of three words": (
        {"y": with_some(np.where(BOUGHT, "won", "lost"), "open")},
        {"success": "WON"},
    ),
    "bad, and zero the success": ({}, {"success": "0", "lower_is_better": True}),
    "a bad amount": ({"y": AMOUNT}, {"lower_is_better": True}),
    "blanks that are the zeros": ({"y": np.where(BOUGHT, AMOUNT, np.nan)}, {}),
    "blanks to drop": ({"y": with_some(AMOUNT, "")}, {"blank_outcome": "drop"}),
    "blanks as zero, and a stray": (
        {"y": with_some(with_some(AMOUNT, "NULL"), "oops", 1_100)},
        {"blank_outcome": "zero"},
    ),
    "a decimal comma": ({"y": [f"{each:.2f} €".replace(".", ",") for each in AMOUNT]}, {}),
    "arms spelt two ways": ({"group": with_some(TEST["group"], " MAIL ")}, {}),
    "arms 7 and 007": ({"group": TEST["group"].replace({"mail": "7", "call": "007"})}, {}),
    "a blank control": ({"group": TEST["group"].replace("control", "")}, {"control": "(blank)"}),
    "blank arms to drop": ({"group": with_some(TEST["group"], "N/A")}, {"blank_arm": "drop"}),
    "merged, dropped and renamed arms": (
        {"group": with_some(TEST["group"], "mial", 400)},
        {
            "merged_arms": (("mial", "mail"),),
            "dropped_arms": ("call",),
            "renamed_arms": (("mail", "Letter"),),
        },
    ),
    "a send day for each row": (
        {"day": SEND, "last_order": SEND - pd.to_timedelta(rng.integers(1, 300, ROWS), "D")},
        {"sent": "day"},
    ),
}


def read_both(table, roles, folder, sample=None):
    """The partitions are sorted, so that most lack some arms and outcomes."""
    write_partitions(table.sort_values(["group", "y"]), folder / "all", 8)
    if sample is not None:
        write_partitions(sample, folder / "sample", 1)
    prepared = prepare(
        read_table(Source(str(folder / ("all" if sample is None else "sample")))), roles
    )
    require_plain_rows(prepared.summary)
    reader = RowReader.like(prepared.experiment, prepared.summary, seed=0)
    partitions = list_partitions(str(folder / "all"))
    return prepared.experiment, [batch for each in partitions for batch in reader.read(each)]


@pytest.mark.parametrize("case", CASES)
def test_partitions_give_the_rows_of_one_machine(case, tmp_path):
    columns, roles = CASES[case]
    here, batches = read_both(TEST.assign(**columns), replace(ROLES, **roles), tmp_path)
    there = joined([batch.rows for batch in batches])
    assert there.ids.tolist() == here.ids.tolist()
    assert (there.arm == here.arm).all()
    assert (there.y == here.y).all()
    pd.testing.assert_frame_equal(there.features, here.features)


def test_a_customers_spellings_fall_together_and_blank_ids_apart(tmp_path):
    ids = np.where(PLACE < 300, with_some(["ann@x.com"] * ROWS, "ANN@x.com\xa0"), "#N/A")
    _, batches = read_both(TEST.assign(email=ids), ROLES, tmp_path, sample=TEST)
    hashes = np.concatenate([batch.hashes for batch in batches])
    assert len(np.unique(hashes)) == 1 + ROWS - 300


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"group": with_some(TEST["group"], "post", 1_100)}, "too rare"),
        ({"y": np.where(PLACE == 5, 2, TEST["y"])}, "other numbers"),
    ],
)
def test_a_value_that_the_sample_lacked_is_refused(columns, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read_both(TEST.assign(**columns), ROLES, tmp_path, sample=TEST)


def test_cancelled_orders_are_refused_and_never_counted(tmp_path):
    status = np.where(BOUGHT, with_some(["paid"] * ROWS, "cancelled"), "")
    with pytest.raises(InputError, match="cancelled"):
        read_both(TEST.assign(order_status=status), ROLES, tmp_path)
