import pandas as pd
import pyarrow as pa
import pytest

from uplift_core.report.tables import defuse, table_csv

RUNS = ["=1+1", "@SUM(A1)", "\tx", "\rx", "+cmd|' /C calc'!A0", "-2+3", "-a\n=b", "+SUM(A1)"]
STAYS = ["00123", "+4915112345678", "-12.5", "-ab_c 1.2-3", "+müller", "a=b", "-", "", None]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_only_cells_that_would_run_get_an_apostrophe(kind):
    cells, changed = defuse(pa.array(RUNS + STAYS, kind))
    assert cells.to_pylist() == [f"'{cell}" for cell in RUNS] + STAYS
    assert changed == len(RUNS)


def test_a_tables_headers_and_categories_are_defused_and_its_numbers_are_not():
    frame = pd.DataFrame(
        {"=offer": pd.Categorical(["@a", "b"]), "profit": [-1.5, None], "mixed": [1, "=x"]}
    )
    lines = table_csv(frame).decode("utf-8-sig").splitlines()
    assert lines == ["'=offer,profit,mixed", "'@a,-1.5,1", "b,,'=x"]
