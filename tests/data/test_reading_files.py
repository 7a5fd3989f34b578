import gzip
import io
import zipfile
from datetime import date
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from uplift_core.data.prepare import prepare
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table

PLAIN = "id,city,spend\n007,Zürich,1.5\n008,São Paulo,20\n009,Köln,300.25\n"


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/test.csv", content)
        archive.writestr("__MACOSX/._test.csv", "clutter")
    return buffer.getvalue()


def notes(table):
    return " ".join(note.text for note in table.notes)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("cp1252"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "|").replace("\n", "\r"),
        PLAIN.replace("\n", ",\r\n"),
        "Spring test\nExported,3 May\n\n" + PLAIN + "\n,,\nTotal,,321.75\n",
        PLAIN.replace("008", "id,city,spend\n008"),
        gzip.compress(PLAIN.encode("cp1252"), mtime=0),
        zipped(PLAIN),
    ],
    ids=range(10),
)
def test_encodings_separators_titles_and_packing_change_nothing(read, content):
    table = read(content)
    assert table.names == ["id", "city", "spend"]
    assert list(table.text("id")) == ["007", "008", "009"]
    assert list(table.text("city")) == ["Zürich", "São Paulo", "Köln"]
    assert list(table.numbers("spend")) == [1.5, 20, 300.25]


def test_repeated_and_missing_names_are_told_apart(read):
    assert read(",a,a\n0,1,2\n1,3,4\n").names == ["unnamed column 1", "a", "a (2)"]


def test_a_first_decimal_accent_or_word_may_come_late(read, small_blocks):
    rows = [f"{n},{n % 700},town,{n / 4}" for n in range(40_000)]
    text = "\n".join(["id,count,city,spend", *rows, "x1,12.75,Zürich,unknown"])
    table = read(text, encoding="cp1252")
    assert table.numbers("count")[-1] == 12.75
    assert (table.text("city").iloc[-1], table.text("id").iloc[-1]) == ("Zürich", "x1")
    assert table.text("count")[699] == "699"
    assert np.isnan(table.numbers("spend")[-1])
    assert "not a number, read as blanks: 1 (line 40002)" in notes(table)


def test_damaged_rows_are_named_by_line(read, small_blocks):
    lines = ["a,b", *(f"{n},x" for n in range(2, 9001))]
    lines[4], lines[6999], lines[10] = "5", "7000,x,y", ""
    table = read("\n".join(lines))
    assert "left out: 2 (lines 5, 7000)" in notes(table)
    assert list(table.lines) == list(table.numbers("a"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a table"),
        (gzip.compress(PLAIN.encode())[:-12], "cut short"),
        (b"PAR1 broken", "damaged"),
        (b"PK\x03\x04 broken", "damaged"),
        ("a,b,c\n" + "1,2,3\n1,2\n" * 50, "Too many rows"),
        ('a,b\n1,"x\n' + "2,y\n" * 50, "line 2 is never closed"),
        ('a,b,c\n1,"x,3\n' + "2,y,3\n" * 50, "line 2 is never closed"),
        ("c," * 6000 + "\n" + "1," * 6000, "limit is 5,000"),
        ("x" * 2**21, "limit of 1 MiB"),
    ],
    ids=range(12),
)
def test_an_unreadable_file_says_why(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_file_that_unpacks_without_end_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr("uplift_core.reading.limits.FREELY_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="times its size"):
        read(pack(b"a,b\n" + b"0,0\n" * 2**20))


def test_parquet_keeps_long_ids_dates_and_stored_numbers(read):
    ids = [9223372036854775807, 9223372036854775806]
    frame = pd.DataFrame({"id": ids, "day": [date(1970, 1, 3), None], "x": [1.234, np.nan]})
    table = read(frame.to_parquet())
    assert list(table.text("id")) == [str(number) for number in ids]
    assert table.frame(["day"])["day"][0] == 2
    assert table.numbers("x")[0] == 1.234


def test_sheets_are_chosen_or_stacked_one_for_each_arm(tmp_path):
    path = str(tmp_path / "test.xlsx")
    with xlsxwriter.Workbook(path) as workbook:
        for name, bought in [("Mailed", 6), ("Control", 3)]:
            sheet = workbook.add_worksheet(name)
            sheet.write_row(2, 1, ["customer_id", "bought", "score"])
            for row in range(12):
                sheet.write_row(3 + row, 1, [f"0{bought}{row}", row < bought, 1.234])
    with pytest.raises(Unanswered, match="--sheet Mailed"):
        read_table(Source(path))
    table = read_table(Source(path, "Mailed", stacked=(Part(path, "Control"),)))
    arms = prepare(table).summary.arms
    assert [(arm.name, arm.events) for arm in arms] == [("Control", 3), ("Mailed", 6)]
    assert (table.numbers("score")[0], table.lines[0], table.questions) == (1.234, 4, ())


def test_joined_features_count_what_did_not_match(save):
    test = save("id,arm\n01,a\n02,b\n03,a\n")
    table = read_table(Source(test, features=Part(save("ID,age\n03,30\n01,10\n09,90\n"))))
    np.testing.assert_equal(table.numbers("age"), [10, np.nan, 30])
    assert "kept with blanks: 1 (line 3)" in notes(table)
    assert "no match in the experiment: 1" in notes(table)
    with pytest.raises(InputError, match="several rows"):
        read_table(Source(test, features=Part(save("id,age\n01,1\n01,2\n"))))


def test_a_lone_column_of_decimal_commas_is_one_column(read):
    assert list(read("amount\n1,5\n2,25\n").numbers("amount")) == [1.5, 2.25]


def test_a_row_of_group_names_above_a_narrow_header_is_skipped(read):
    assert read("Details,Values,\n" + PLAIN).names == ["id", "city", "spend"]


def test_a_line_break_in_a_title_or_a_name_makes_no_row(read):
    table = read('"Spring\ntest"\n\n"Customer\nID",spend\n01,2\n02\n03,4\n')
    assert list(table.text("Customer ID")) == ["01", "03"] and list(table.lines) == [4, 6]
    assert "left out: 1 (line 5)" in notes(table)


def test_parquet_uuids_are_text_and_raw_bytes_are_skipped(read):
    customer, buffer = UUID(int=2**127), io.BytesIO()
    ids, hashes = pa.array([customer.bytes, None], pa.uuid()), pa.array([b"\xff"] * 2, pa.binary(1))
    pq.write_table(pa.table({"id": ids, "hash": hashes}), buffer)
    table = read(buffer.getvalue())
    assert list(table.text("id")) == [str(customer), ""] and table.names == ["id"]
