"""A pandas DataFrame as a source. It is read as a Parquet file, so the two cannot differ."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.errors import InputError
from uplift_core.reading.source import Source


@contextmanager
def frame_source(frame: pd.DataFrame, name: str = "DataFrame") -> Iterator[Source]:
    """Messages call it `name`. Use it inside the block, and its Table too, which may read again."""
    with TemporaryDirectory(prefix="liftboard-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "frame.parquet")
        write_frame(frame, path)
        yield Source(str(path), name=name)


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """A named index becomes a column, since it usually holds the IDs. Any other is left out."""
    if frame.empty:
        raise InputError("The DataFrame is empty. It needs one row a customer.")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = frame.reset_index(levels) if levels else frame
    columns = [_as_arrow(column) for _, column in flat.items()]
    pq.write_table(pa.table(columns, names=list(map(str, flat.columns))), path)


def _as_arrow(column: pd.Series) -> pa.Array:
    """What Parquet has no plain type for, such as pd.cut's bands or mixed objects, is text."""
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if not isinstance(values.dtype, pd.IntervalDtype | pd.PeriodDtype):
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, TypeError, OverflowError):
            pass
    return pa.array(column.astype(object).map(str, na_action="ignore"), from_pandas=True)
