from datetime import date

import pandas as pd
import pytest

from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table

AMERICAN = 'spend,joined,visits\n"1,234.50",04/13/2025,"2,000"\n7.25,03/04/2025,3\n'
GERMAN = "spend;joined;visits\n1.234,50;13/04/2025;2.000\n7,25;04/03/2025;3\n"


def stacked(save, *contents):
    first, *others = map(save, contents)
    return Source(first, stacked=tuple(map(Part, others)))


@pytest.mark.parametrize("contents", [(AMERICAN, GERMAN), (GERMAN, AMERICAN, GERMAN)])
def test_each_file_is_read_in_its_own_locale(save, contents):
    table, files = read_table(stacked(save, *contents)), len(contents)
    assert table.questions == ()
    assert list(table.numbers("spend")) == [1234.5, 7.25] * files
    assert list(table.numbers("visits")) == [2000, 3] * files
    assert list(table.preview()["joined"]) == [date(2025, 4, 13), date(2025, 3, 4)] * files


def test_stored_numbers_do_not_impose_their_point_on_a_text_file(save):
    stored = pd.DataFrame({"spend": [1.234, 2.5]}).to_parquet()
    table = read_table(stacked(save, stored, GERMAN))
    assert list(table.numbers("spend")) == [1.234, 2.5, 1234.5, 7.25]


def test_one_files_evidence_does_not_settle_another_and_the_answer_holds_only_there(save):
    source = stacked(save, "id,spend\n1,7.25\n", "id;spend\n2;1.500\n")
    with pytest.raises(Unanswered, match=r'In "file\[1\]".*--decimal spend=comma'):
        read_table(source).numbers("spend")
    for mark, value in [("comma", 1500), ("point", 1.5)]:
        table = read_table(source.overriding("spend", decimal=mark))
        assert list(table.numbers("spend")) == [7.25, value]


def test_a_files_evidence_may_come_late(save, small_blocks):
    british = "id,sent\n" + "1,04/03/2025\n" * 5000 + "2,13/03/2025\n"
    table = read_table(stacked(save, "id,sent\n3,03/04/2025\n4,03/13/2025\n", british))
    assert table.questions == () and len(set(table.column("sent").values)) == 2


def test_a_file_sorted_with_its_zeros_first_keeps_its_own_mark(save, small_blocks):
    german = "id;spend\n" + "1;0\n" * 9000 + "2;12,5\n"
    assert read_table(stacked(save, "id,spend\n3,7.25\n", german)).numbers("spend").sum() == 19.75


def test_a_file_that_mixes_two_forms_in_one_column_is_still_asked_about(save):
    table = read_table(stacked(save, "a;b\n1.5;1.5\n", "a;b\n1.5;1.5\n2,5;2.5\n"))
    assert [question.column for question in table.questions] == ["a"]
