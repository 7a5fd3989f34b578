"""Encodings, sheets, merged cells, totals and Parquet's oddities."""

from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from uplift_core.errors import InputError
from uplift_core.memory import TooLarge
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table
from uplift_core.reading.workbook import filled_sheets


def notes(table):
    return " ".join(note.text for note in table.notes)


def read_answering(source, encoding):
    """Gives the true encoding if asked, provided that it is on offer."""
    try:
        return read_table(source)
    except Unanswered as asked:
        assert encoding in asked.question.choices
        return read_table(source.with_encoding(asked.question.column, encoding))


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        ("cp1252", ["£40.00"]),
        ("cp1252", [" £7.00 ", " £19.00 "]),
        ("cp1252", ["¥500"]),
        ("cp1252", ["Tromsø", "Bodø"]),
        ("cp1252", ["España", "Logroño"]),
        ("cp1250", ["Łódź", "Gdańsk"]),
        ("cp1250", ["50 zł"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1254", ["İstanbul", "Eskişehir"]),
        ("cp932", ["東京都", "大阪府", "北海道"]),
    ],
)
def test_letters_come_out_right_and_the_encoding_is_named(save, encoding, cells):
    rows = [f"{7000 + 3 * n},{cells[n % len(cells)]}\n" for n in range(900)]
    path = save("customer_id,revenue\n" + "".join(rows), encoding=encoding)
    table = read_answering(Source(path), encoding)
    assert set(table.text("revenue")) == set(cells)
    assert "Text read as " in notes(table)


def test_a_chosen_encoding_is_used_or_refused(save):
    path = save("id,city\n1,Rīga\n", encoding="cp1257")
    assert read_table(Source(path, encoding="Windows-1257")).text("city")[0] == "Rīga"
    with pytest.raises(Unanswered, match="letters that are not UTF-8"):
        read_table(Source(path, encoding="utf8"))
    for name in ("klingon", "base64"):
        with pytest.raises(InputError, match="not an encoding"):
            read_table(Source(path, encoding=name))


def test_an_accent_beyond_the_sample_is_read_as_utf_8_or_asked_about(save, monkeypatch):
    monkeypatch.setattr("uplift_core.reading.encodings.SAMPLE_BYTES", 2**10)
    monkeypatch.setattr("uplift_core.reading.limits.MAX_LINE_BYTES", 2**10)
    text = "id,city\n" + "1,Bern\n" * 500 + "2,Zürich\n"
    assert read_table(Source(save(text))).text("city").iloc[-1] == "Zürich"
    with pytest.raises(Unanswered, match=r"--encoding 'Sales 1\.csv=cp1252'"):
        read_table(Source(save(text, encoding="cp1252"), name="Sales 1.csv"))


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = str(tmp_path / "a.xlsx")
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Now").write_column(0, 0, ["id", 1, 2])
        book.add_worksheet("Empty")
        old = book.add_worksheet("Old")
        old.write_column(0, 0, ["id", *range(50, 90)])
        old.write_column(0, 1, ["age", *range(40)])
        old.hide()
    assert list(read_table(Source(path)).text("id")) == ["1", "2"]
    assert len(read_table(Source(path, "Old"))) == 40
    assert (filled_sheets(Part(path)), filled_sheets(Part(path), hidden=True)) == (["Now"], ["Old"])


def test_a_long_list_of_one_column_is_not_passed_over_for_a_short_table(tmp_path):
    path = str(tmp_path / "a.xlsx")
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("List").write_column(0, 0, ["id", *range(99)])
        table = book.add_worksheet("Notes")
        table.write_column(0, 0, ["id", *range(12)])
        table.write_column(0, 1, ["age", *range(12)])
    with pytest.raises(Unanswered, match="--sheet List or --sheet Notes"):
        read_table(Source(path))


def test_a_merged_cell_holds_for_each_of_its_rows_and_an_amount_counts_once(tmp_path):
    path = str(tmp_path / "a.xlsx")
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        merged = {"A1:D1": "Spring test", "A2:A3": "arm", "B2:B3": "id", "C2:D2": "Result"}
        merged |= {"A4:A6": "mail", "A7:A8": "none", "B4:B5": 1, "D4:D5": 50, "D7:D8": 20}
        for cells, value in merged.items():
            sheet.merge_range(cells, value)
        sheet.write_column("C3", ["item", *"abcde"])
        for cell, value in {"D3": "revenue", "B6": 2, "B7": 3, "B8": 4, "D6": 5}.items():
            sheet.write(cell, value)
    table = read_table(Source(path))
    assert table.names == ["arm", "id", "item", "revenue"]
    assert list(table.text("arm")) == ["mail"] * 3 + ["none"] * 2
    assert list(table.text("id")) == ["1", "1", "2", "3", "4"]
    assert list(table.numbers("revenue")) == [50, 0, 5, 20, 20]


def test_a_customer_called_suma_is_kept_wherever_she_stands(read, small_blocks):
    others = ["name,arm,spend", *["Annabel,mail,12"] * 2100]
    # One of these lines ends a block, and the last ends the file.
    for line in (*range(1021, 1027), 2101):
        rows = [*others[:line], "Suma,mail,12", *others[line:]]
        assert len(read("\n".join(rows))) == 2101
    assert len(read("name,email\nAnn,ann@x.com\nTotal,total@x.com\n")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "name,arm,spend\nAnn,mail,1\nBo,none,2\nSuma,,3\n",
        "name;spend\nAnn;1,5\nBo;2\nSumme;3,5\n",
        "id,rate\nC1,0.2\nC2,0.4\nTotal,0.3\n",
        "name,arm,spend\nAnn,mail,1\nBo,none,2\nSubtotal,,3\nGrand total,,3\n",
    ],
)
def test_a_total_at_the_foot_is_skipped(read, text):
    assert len(read(text)) == 2


@pytest.mark.parametrize(
    ("first", "is_customer"),
    [
        (",,-,$", False),
        ("(text),,Jahre,EUR", False),
        ("id,text,years,[€]", False),
        ("C0,,unknown,none", True),
        ("guest,,unknown,", True),
        (",mail,unknown,", True),
        (",,, $-   ", True),
    ],
)
def test_a_row_of_units_is_skipped_but_a_customer_with_gaps_is_not(read, first, is_customer):
    assert len(read(f"id,arm,age,spend\n{first}\nC1,mail,30,5\nC2,none,41,0\n")) == 2 + is_customer


def test_the_nuls_that_pad_a_fixed_width_export_are_not_part_of_a_value(read):
    table = read("id,arm,spend\n1,mail\0,5\0\n" + "2,mail,7\n" * 200)
    assert table.readings[1].levels == ("mail",) and table.numbers("spend")[0] == 5


def test_a_warehouses_last_day_is_still_the_year_9999(tmp_path):
    days = pa.array([datetime(9999, 12, 31), datetime(2025, 3, 14, 9), datetime(1, 1, 1)])
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"ends": days}), path, use_deprecated_int96_timestamps=True)
    table = read_table(Source(str(path)))
    assert list(table.preview()["ends"]) == [date(9999, 12, 31), date(2025, 3, 14), date(1, 1, 1)]


def test_a_column_of_raw_bytes_does_not_refuse_its_file(tmp_path):
    columns = {"id": range(99), "photo": [b"\xff\xd8"] * 99, "late": [b"ok"] * 98 + [b"\xff"]}
    pq.write_table(pa.table(columns), tmp_path / "0.parquet")
    no_photos = columns | {"photo": pa.nulls(99, pa.binary())}
    pq.write_table(pa.table(no_photos), tmp_path / "1.parquet")
    for path, rows in [(tmp_path / "0.parquet", 99), (tmp_path, 198)]:
        table = read_table(Source(str(path)))
        assert (table.names, len(table)) == (["id", "late"], rows)


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_small_parquet_file_that_unpacks_past_memory_says_so(
    tmp_path, monkeypatch, use_dictionary
):
    monkeypatch.setattr("uplift_core.memory.free_bytes", lambda: 2**24)
    text = pa.array(["a", "m" * 20_000, "z"]).take(np.arange(1500) % 3)
    path = tmp_path / "a.parquet"
    pq.write_table(
        pa.table({"id": range(1500), "essay": text}), path, use_dictionary=use_dictionary
    )
    with pytest.raises(InputError, match=r'memory.*"essay"'):
        read_table(Source(str(path)))


def test_more_parquet_rows_than_memory_holds_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("uplift_core.memory.free_bytes", lambda: 10**6)
    pq.write_table(pa.table({"x": np.zeros(10**6, np.int8)}), tmp_path / "a.parquet")
    with pytest.raises(TooLarge, check=lambda error: error.sample == "10%"):
        read_table(Source(str(tmp_path / "a.parquet")))
