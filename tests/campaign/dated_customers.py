"""Customers with the same habits on any day, and a test of a mail on them."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from uplift_core.cli.main import main

SENT, ROWS = date(2023, 5, 2), 3_000
LATER = SENT + timedelta(200)


def customers(rows, seed, day):
    """The offer pays for the lapsed, for big spenders and in the north."""
    rng = np.random.default_rng(seed)
    idle = rng.integers(1, 300, rows)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "last_order": np.datetime64(day) - idle,
            "spend": rng.lognormal(4, 0.5, rows).round(2),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "shoe": rng.integers(36, 47, rows),
        }
    )
    return frame, (idle > 200) | (frame.spend > 100) | (frame.region == "north")


def train(folder, test, responds, *flags):
    rng = np.random.default_rng(9)
    mailed = rng.random(len(test)) < 0.5
    bought = rng.random(len(test)) < 0.1 + 0.8 * mailed * responds
    test = test.assign(group=np.where(mailed, "mail", "control"), purchased=bought.astype(int))
    test.to_csv(folder / "test.csv", index=False)
    paths = [str(folder / "test.csv"), "--project", str(folder / "p"), "--outcome", "purchased"]
    assert main(["train", *paths, "--models", "t", "--contact-cost", "mail=0.4", *flags]) == 0
    return folder / "p"
