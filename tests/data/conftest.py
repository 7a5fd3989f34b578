import itertools

import numpy as np
import pandas as pd
import pytest

from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or a frame to a new file, and gives its path."""
    numbers = itertools.count()

    def save(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"file[{next(numbers)}].csv")
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return str(path)

    return save


@pytest.fixture
def read(save):
    return lambda content, **options: read_table(Source(save(content, **options)))


@pytest.fixture
def prepared(read):
    return lambda content, **roles: prepare(read(content), Roles(**roles))


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def trial(random):
    """A sound randomised test."""
    rows = 20_000
    return pd.DataFrame(
        {
            "customer_id": [f"{number:07}" for number in range(rows)],
            "offer": random.choice(["No coupon", "5 off", "10% off"], rows),
            "purchased": (random.random(rows) < 0.1).astype(int),
            "age": random.integers(18, 80, rows),
            "region": random.choice(["NA", "EMEA", "APAC"], rows),
        }
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file take the path that large ones do."""
    monkeypatch.setattr("uplift_core.reading.delimited.BLOCK_BYTES", 2**14)
