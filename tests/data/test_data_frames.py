from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from uplift_core.data.audience import read_chunks
from uplift_core.errors import InputError
from uplift_core.reading.frames import frame_source
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table

FRAME = pd.DataFrame(
    {
        "customer_id": ["007", "008", "009", "010"],
        "spend": [1.234, np.nan, 3.5, 1000.0],
        "orders": pd.array([1, None, 3, 4], "Int64"),
        "member": [True, False, True, False],
        "region": pd.Categorical(["north", "south", None, "north"]),
        "joined": pd.to_datetime(["2024-01-02", "2024-02-01", None, "2024-03-04"]),
    }
)
FEATURES = list(FRAME)[1:]


def table_of(frame):
    with frame_source(frame) as source:
        return read_table(source)


def test_a_frame_is_typed_as_its_parquet_file(tmp_path):
    FRAME.to_parquet(tmp_path / "test.parquet")
    from_file, from_frame = read_table(Source(str(tmp_path / "test.parquet"))), table_of(FRAME)
    assert from_frame.readings == from_file.readings
    pd.testing.assert_frame_equal(from_frame.frame(FEATURES), from_file.frame(FEATURES))


def test_no_copy_of_the_customers_is_left_behind():
    with frame_source(FRAME) as source:
        assert read_table(source).text("customer_id").tolist() == ["007", "008", "009", "010"]
    assert not Path(source.path).parent.exists()


def test_a_frame_is_an_audience():
    table = table_of(FRAME)
    with frame_source(FRAME) as source:
        (chunk,) = read_chunks(source, table.readings, "customer_id", FEATURES)
    pd.testing.assert_frame_equal(chunk.features, table.frame(FEATURES))


def test_only_a_named_index_is_a_column():
    assert table_of(FRAME.set_index("customer_id")).names == list(FRAME)
    assert table_of(FRAME.set_index("customer_id", drop=False)).names == list(FRAME)
    assert table_of(FRAME.iloc[[3, 0, 1]]).names == list(FRAME)


def test_what_parquet_cannot_hold_is_read_as_text():
    table = table_of(
        pd.DataFrame(
            {
                0: [1, "b", None],
                "band": pd.cut([1, 5, np.nan], [0, 2, 9]),
                "month": pd.period_range("2024-01", periods=3, freq="M"),
            }
        )
    )
    assert table.text("0").tolist() == ["1", "b", ""]
    assert table.text("band").tolist() == ["(0, 2]", "(2, 9]", ""]
    assert table.text("month").tolist() == ["2024-01", "2024-02", "2024-03"]


def test_an_empty_frame_is_refused():
    with pytest.raises(InputError, match="empty"):
        table_of(FRAME[:0])
