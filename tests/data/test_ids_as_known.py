"""IDs come out of every format as their owner knows them, and deleted customers do not."""

import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from uplift_core.errors import InputError
from uplift_core.reading.cell_formats import is_code_mask, masked
from uplift_core.reading.grid import LOST_DIGITS
from uplift_core.reading.partitions import list_partitions
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table

quickly = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def write_parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return str(path)


def ids_in(path):
    return list(read_table(Source(str(path))).text("id"))


@pytest.mark.parametrize(
    ("values", "kind", "known_as"),
    [
        ([2047, 1000, 0, None], pa.decimal128(38, 9), ["2047", "1000", "0", ""]),
        ([10**28 + 10], pa.decimal256(76, 38), [str(10**28 + 10)]),
        ([1200, 10**37], pa.decimal128(38, 0), ["1200", str(10**37)]),
        ([2047.0, 1e15, None], pa.float64(), ["2047", str(10**15), ""]),
        ([2047.0, 1e7], pa.float32(), ["2047", "10000000"]),
        ([2**64 - 1, None], pa.uint64(), [str(2**64 - 1), ""]),
        ([b"007", None], pa.binary(), ["007", ""]),
    ],
)
def test_parquet_ids_have_no_decimals_or_exponent(tmp_path, values, kind, known_as):
    assert ids_in(write_parquet(tmp_path / "a.parquet", id=pa.array(values, kind))) == known_as


def test_parquet_decimals_keep_their_value(tmp_path):
    amounts = [Decimal(text) for text in ("12.5", "-100", "0", "1e-10", "1.234")]
    path = write_parquet(tmp_path / "a.parquet", x=pa.array(amounts, pa.decimal128(38, 18)))
    assert list(read_table(Source(path)).numbers("x")) == [12.5, -100, 0, 1e-10, 1.234]


@pytest.mark.parametrize(("kind", "large"), [(pa.float64(), 2.0**60), (pa.float32(), 2.0**25)])
def test_ids_too_long_for_their_float_are_noted(tmp_path, kind, large):
    table = read_table(Source(write_parquet(tmp_path / "a.parquet", id=pa.array([5, large], kind))))
    assert [(note.reason, note.count) for note in table.notes] == [(LOST_DIGITS, 1)]


SHOWN = [
    ("00000000", 1170, "00001170"),
    ("00000000;@", 123456789, "123456789"),
    (r"00000\-0000", 21341170, "02134-1170"),
    ('"C-"00000', 42, "C-00042"),
    ('"K"0', 42, "K42"),
    (r"[<=9999999]###\-####;\(###\)\ ###\-####", 2125550199, "(212) 555-0199"),
    (r"[<=9999999]###\-####;\(###\)\ ###\-####", 5550199, "555-0199"),
    ("#,##0", 5001, "5001"),
    ("0.00", 5001, "5001"),
    ('0" days"', 12, "12"),
    ("0.00E+00", 5001, "5001"),
    ("General", 7, "7"),
]


def test_an_xlsx_number_is_the_code_that_its_format_shows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("A & B")
        sheet.write(2, 27, "id")
        for row, (mask, number, _) in enumerate(SHOWN, 3):
            sheet.write(row, 27, number, book.add_format({"num_format": mask}))
    assert ids_in(tmp_path / "a.xlsx") == [shown for *_, shown in SHOWN]


def test_an_xls_number_is_the_code_that_its_format_shows(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("People")
    sheet.write(0, 0, "id")
    for row, (mask, number, _) in enumerate(SHOWN, 1):
        sheet.write(row, 0, number, xlwt.easyxf(num_format_str=mask))
    sheet.write(0, 1, "arm")
    sheet.write_merge(1, len(SHOWN), 1, 1, "mail")
    book.save(tmp_path / "a.xls")
    assert set(read_table(Source(str(tmp_path / "a.xls"))).text("arm")) == {"mail"}
    assert ids_in(tmp_path / "a.xls") == [shown for *_, shown in SHOWN]


def test_an_opendocument_sheet_keeps_its_codes_and_merged_cells(tmp_path):
    def text(words, more=""):
        cell = '<table:table-cell office:value-type="string"'
        return f"{cell} {more}><text:p>{words}</text:p></table:table-cell>"

    def number(value, shown):
        cell = f'<table:table-cell office:value-type="float" office:value="{value}">'
        return f"{cell}<text:p>{shown}</text:p></table:table-cell>"

    rows = [
        text("arm") + text("id"),
        text("mail", 'table:number-rows-spanned="2"') + number(1170, "00001170"),
        "<table:covered-table-cell/>" + number(5001, "5 001"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    table = read_table(Source(str(tmp_path / "a.ods")))
    assert list(table.text("id")) == ["00001170", "5001"]
    assert list(table.text("arm")) == ["mail", "mail"]


@quickly
@given(st.text('0#?-;"\\_*[]<= C.,%@', max_size=14), st.integers(0, 10**15))
def test_no_format_loses_a_digit(mask, number):
    shown = iter(masked(number, mask)) if is_code_mask(mask) else iter(str(number))
    assert all(digit in shown for digit in str(number))


LOGS = {
    "Delta": "_delta_log/00000000000000000000.json",
    "Iceberg": "metadata/00001-5f2c.metadata.json",
    "Hudi": ".hoodie/hoodie.properties",
}


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("named", ["", "t", "t/data", "t/data/c=UK", "t/data/c=UK/0.parquet"])
def test_a_lakehouse_table_is_refused_from_above_and_from_inside(tmp_path, kind, named):
    write_parquet(tmp_path / "t/data/c=UK/0.parquet", id=[1, 2])
    log = tmp_path / "t" / LOGS[kind]
    log.parent.mkdir()
    log.touch()
    for read in (ids_in, list_partitions):  # The second is how a cluster finds its files.
        with pytest.raises(InputError, match=f"{kind} table"):
            read(str(tmp_path / named))


def test_hive_folders_name_columns_as_text(tmp_path):
    write_parquet(tmp_path / "store=007/the%20offer=5%20off/0.parquet", id=[1])
    write_parquet(tmp_path / "store=__HIVE_DEFAULT_PARTITION__/the%20offer=no/0.parquet", id=[2])
    (tmp_path / "metadata").mkdir()
    table = read_table(Source(str(tmp_path)))
    assert table.names == ["id", "store", "the offer"]
    assert list(table.text("store")) == ["007", ""]
    assert list(table.text("the offer")) == ["5 off", "no"]


def joined_ages(save, ids, features):
    test = save("id,arm\n" + "".join(f"{each},a\n" for each in ids))
    known = save("id,age\n" + "".join(f"{each},{age}\n" for each, age in features.items()))
    return read_table(Source(test, features=Part(known))).numbers("age")


def test_features_are_joined_by_the_rule_for_ids(save):
    features = {"ann@x.com\u00a0": 30, "42.0": 40, "NULL": 50, "null": 60}
    ages = joined_ages(save, ["Ann@X.com", "0042", "NULL", "0042"], features)
    np.testing.assert_equal(ages, [30, 40, np.nan, 40])
    with pytest.raises(InputError, match="several rows"):
        joined_ages(save, ["ann@x.com"], {"ann@x.com": 30, "Ann@x.com": 31})


def test_a_join_keeps_different_customers_apart(save):
    ages = joined_ages(save, ["7", "007", "08", "008"], {"7": 30, "8": 40})
    np.testing.assert_equal(ages, [30, np.nan, np.nan, np.nan])
    codes = {"0035g00000aBcDe": 30, "0035g00000AbCdE": 40}
    assert list(joined_ages(save, reversed(codes), codes)) == [40, 30]
