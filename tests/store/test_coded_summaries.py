"""Format 1 knew a summary's notes, checks and columns by their text alone."""

import json

from tests.stored_project.make import HERE
from uplift_core.reading.notes import with_code
from uplift_core.store.dataset import Dataset
from uplift_core.store.folder import Folder

AS_ID = "It looks like an ID or a row number, which says nothing about a customer."


def test_a_format_1_summary_gets_its_codes(tmp_path):
    (stored,) = HERE.glob("format-1/project/data/*/dataset.json")
    dataset = json.loads(stored.read_text(encoding="utf-8"))
    dataset["summary"] |= {
        "notes": [
            {"reason": "Rows outside the sample", "count": 70},
            {"reason": "Blank outcomes, counted as zero", "count": 3, "column": "spend"},
            {"reason": "Empty rows, skipped", "count": 2},
        ],
        "checks": [
            {"name": name, "level": "stop", "message": "No."} for name in ("Features", "Size")
        ],
        "left_out": {"index": AS_ID, "age": "You left it out."},
    }
    (tmp_path / "dataset.json").write_text(json.dumps(dataset), encoding="utf-8")

    summary = Folder(tmp_path).read("dataset", Dataset).summary
    assert [note.code for note in summary.notes] == ["outside_sample", "blanks_as_zero", None]
    assert [note.count for note in with_code(summary.notes, "outside_sample")] == [70]
    assert [check.undermines_verdict for check in summary.stops] == [False, True]
    assert summary.id_like == ("index",)
