"""Opt-out files as teams have them: everyone on one is taken off, or there is a stop."""

import shlex
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uplift_core.campaign.opt_outs import OptOutList, OptOuts, answered
from uplift_core.campaign.parts import Assignments, ScoredPart
from uplift_core.campaign.request import ListRequest
from uplift_core.campaign.suppression import suppress
from uplift_core.data.id_lists import Sheet
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.store.opt_out_lists import read_opt_outs

NUMBERS = [str(number) for number in range(1, 6_001)]
ADDRESSES = [f"{name}@x.com" for name in ("ann", "bob", "cy", "o'dea", "eve")]
PHONES = ["+4915112345678", "+14155550100", "+447700900123", "+4915187654321"]
CARDS = [str(4_000_123_400_000_000 + 7 * number) for number in range(400)]
CODES = [f"CUST-{number:05d}" for number in range(1, 500)]
SALESFORCE = ["0035000000abCde", "0035000000ABcde", "0035000000abcde", "0035000000xyZzy"]


def apply(folder, ids, opt_outs, id_name="customer_id", **flags):
    """The IDs that are taken off an audience of two parts."""
    parts, half = [], len(ids) // 2
    for start, own in ((0, ids[:half]), (half, ids[half:])):
        parts.append(ScoredPart(folder / f"part-{start}.parquet", start, len(own), 1))
        pq.write_table(pa.table({"id": pa.array(own, pa.string())}), parts[-1].path)
        parts[-1].save(Assignments.undecided(len(own)))
    suppress(parts, id_name, [opt_outs], ListRequest(**flags))
    return set(
        np.array(ids)[np.concatenate([part.assignments().status for part in parts]) > 0].tolist()
    )


@pytest.fixture
def file(tmp_path):
    def read(content, hidden=()):
        path = tmp_path / ("stop.csv" if isinstance(content, str) else "stop.xlsx")
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8", newline="")
        else:
            with pd.ExcelWriter(path, engine="xlsxwriter") as book:
                for name, columns in content.items():
                    pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
                    if name in hidden:
                        book.sheets[name].hide()
        return read_opt_outs(Source(str(path)), [])

    def ask(ids, opt_outs, **options):
        with pytest.raises(Unanswered) as asked:
            apply(tmp_path, ids, opt_outs, **options)
        return asked.value.question

    def follow(ids, opt_outs, choice=None, **options):
        question = ask(ids, opt_outs, **options)
        choice = question.recommended if choice is None else question.choices[choice]
        about = answered(opt_outs, question, choice)
        return apply(tmp_path, ids, OptOuts(about, opt_outs.sheets), **options)

    def off(ids, opt_outs, **options):
        return apply(tmp_path, ids, opt_outs, **options)

    return SimpleNamespace(read=read, ask=ask, follow=follow, off=off)


def column(*cells, name="customer_id"):
    return pd.DataFrame({name: cells}).to_csv(index=False)


@pytest.mark.parametrize(
    "content",
    [
        "007\nA8\n",
        "A8\n007\n",
        "Customer_ID\n007\n\n A8\n",
        "id\n007\nA8",
        "reason,customer_id\nbounce,007\nasked,A8\n",
        "\ufeff007,\r\nA8,\r\n",
        "Opted out in May\ncustomer_id\n007\nA8\n",
        "Opt-outs May 2026\n\nCustomer number\n007\nA8\n",
        "customer_id,orders_365d\n007,1\nA8,2\n",
        "Unsubscribed\n007\n\\N\nA8\n",
    ],
)
def test_a_list_never_loses_its_first_id(file, content):
    assert file.off(["007", "A8", "A9", "8"], file.read(content)) == {"007", "A8"}


@pytest.mark.parametrize("ids", [["user-key", "total"], ["user@mail.example"]])
def test_ids_that_look_like_a_header_or_a_total_are_kept(file, ids):
    assert file.off([*ids, "other-one", "x@y.org"], file.read("\n".join(ids))) == set(ids)


@pytest.mark.parametrize(
    ("ids", "content", "expected"),
    [
        (NUMBERS, column("5,001", "5002", "5.003", "5\u00a0004", "5'005"), NUMBERS[5000:5005]),
        (NUMBERS, column("5,000", "12"), ["5000", "12"]),
        (NUMBERS, "customer_id\n5,001\n5,002\n5,003\n", NUMBERS[5000:5003]),
        (NUMBERS, "5,001\n5,002\n5,003\n", NUMBERS[5000:5003]),
        (NUMBERS, column('="0007"', "#8", "9;", "10.0", "11,0", "'12"), NUMBERS[6:12]),
        (NUMBERS, column("5001; 5002", "5003, 5004", "5005|5006"), NUMBERS[5000:5006]),
        (NUMBERS, column("5001", "9000001"), ["5001"]),
        (ADDRESSES, column("ANN@x.com;", "Bob B <bob@X.com>", "new@y.org"), ADDRESSES[:2]),
        (ADDRESSES, "email\nann@x.com;\nbob@x.com;\n", ADDRESSES[:2]),
        (ADDRESSES, column("mailto:ann@x.com?subject=stop", "'bob@x.com'."), ADDRESSES[:2]),
        (ADDRESSES, column("ann@x.com, bob@x.com", "Cy <cy@x.com>; o'dea@x.com"), ADDRESSES[:4]),
        (ADDRESSES, column("ann@x.com bob@x.com", "\u200bcy@x.com"), ADDRESSES[:3]),
        (["Ann <ann@x.com>", "bob@x.com"], column("ann@x.com"), ["Ann <ann@x.com>"]),
        (PHONES, column("0151 1234 5678", "(415) 555-0100", "+44 (0)7700 900123"), PHONES[:3]),
        (PHONES, column("004915112345678", "tel:+1-415-555-0100", "+33612345678"), PHONES[:2]),
        (["015112345678", "015187654321"], column("+49 151 12345678", "+49 170 1"
                                                   "2345678"), ["015112345678"]),
        (CODES, column("cust-00001", "CUST-90000"), CODES[:1]),
        (CARDS, column(*CARDS[:50]), CARDS[:50]),
        (SALESFORCE, column(SALESFORCE[0], "0035000000QQqqq"), SALESFORCE[:1]),
        (SALESFORCE, column(SALESFORCE[2]), SALESFORCE[2:3]),
        (SALESFORCE, column(SALESFORCE[0] + "AAE"), SALESFORCE[:1]),
        (SALESFORCE, column("0035000000abcde", "0035000000xyzzy"), SALESFORCE),
    ],
)  # fmt: skip
def test_entries_in_another_form_are_matched(file, ids, content, expected):
    assert file.off(ids, file.read(content)) == set(expected)


@pytest.mark.parametrize(
    ("ids", "odd"),
    [
        (NUMBERS, "ann@x.com"),
        (NUMBERS, "C5001"),
        (NUMBERS, "5001 5002"),
        (NUMBERS, "101,102"),
        (NUMBERS, "+49 151 12345678"),
        (NUMBERS, "Ann Lee"),
        (ADDRESSES, "5001"),
        (ADDRESSES, "ann(at)x.com"),
        (ADDRESSES, "@x.com"),
        (ADDRESSES, "ann@@x.com"),
        (ADDRESSES, "ann@x,com"),
        (ADDRESSES, "5d41402abc4b2a76b9719d911017c592"),
        (CODES, "00002"),
        (CODES, "CUST00002"),
        (PHONES, "12345"),
        (CARDS, CARDS[3][:15] + "0"),
    ],
)
def test_one_match_does_not_silence_an_entry_that_cannot_be_matched(file, ids, odd):
    opt_outs = file.read(column(ids[1], ids[2], odd))
    assert odd in file.ask(ids, opt_outs).text
    assert odd in file.ask(ids, opt_outs, allow_no_match=True).text
    assert file.follow(ids, opt_outs, 0) == set(ids[1:3])


def test_many_addresses_against_numbers_stop_with_no_way_to_mail_them(file):
    addresses = [f"user{number}@x.com" for number in range(50)]
    for cells in (addresses, addresses + NUMBERS[:50]):
        question = file.ask([*NUMBERS, "stray@x.com"], file.read(column(*cells)))
        assert "50 entries" in question.text and not question.choices


def test_someone_named_on_a_row_without_an_id_stops_the_list(file):
    opt_outs = file.read("customer_id,email,note\n5,a@x.com,\n,b@x.com,\n,,checked\n")
    assert "1 entry" in (text := file.ask(NUMBERS, opt_outs).text) and "b@x.com" in text


@pytest.mark.parametrize(
    "content",
    [
        column(*(card[:15] + "0" for card in CARDS[:20])),
        column(*CARDS[:20], *(card[:15] + "0" for card in CARDS[20:60])),
        column(CARDS[1], "4.00012E+15"),
        {"Stop": {"customer_id": [float(CARDS[1])]}},
    ],
)
def test_long_numbers_that_excel_has_rounded_stop_the_list(file, content):
    with pytest.raises(InputError, match="rounded"):
        file.off(CARDS, file.read(content))


def test_every_visible_sheet_counts(file):
    sheets = {
        "Unsubscribed": {"customer_id": [1, 2]},
        "Complaints": {"reason": ["rude"] * 12, "Customer ID": range(10, 22)},
        "Everyone": {"customer_id": range(1, 100)},
    }
    opt_outs = file.read(sheets, hidden=["Everyone"])
    assert file.off(NUMBERS, opt_outs) == {"1", "2", *NUMBERS[9:21]}
    assert opt_outs.about.remarks == ('Hidden sheets are not read: "Everyone".',)


def test_a_sheet_without_ids_is_passed_over_only_on_the_users_word(file):
    about = {"made by": ["CRM"], "contact": ["team@x.com"]}
    opt_outs = file.read({"Stop": {"customer_id": [7]}, "About": about})
    question = file.ask(NUMBERS, opt_outs)
    assert question.flag(*question.choices) == "--suppress-column 'stop.xlsx=About!'"
    assert file.follow(NUMBERS, opt_outs, 0) == {"7"}


@pytest.mark.parametrize("id_name", ["customer_id", "id"])
def test_an_exports_own_id_is_not_taken_for_the_customers(file, id_name):
    export = pd.DataFrame({"id": [1, 2, 3], "recipient": [501, 77, 902], "age": [30, 41, 52]})
    opt_outs = file.read(export.to_csv(index=False))
    question = file.ask(NUMBERS, opt_outs, id_name=id_name)
    assert shlex.split(question.flag(question.recommended))[1] == "stop.csv=recipient"
    assert file.follow(NUMBERS, opt_outs, id_name=id_name) == {"501", "77", "902"}


@pytest.mark.parametrize(
    ("ids", "content", "expected"),
    [
        (NUMBERS, "customer_id,old_customer_id\n5,6\n7,\n", ["5", "6", "7"]),
        (NUMBERS, "customer_id,why,day,\n5,a,Mon,6\n7,b,Tue,8\n", ["5", "6", "7", "8"]),
        (NUMBERS, "user_id,member_no\n5,6\n7,8\n", ["5", "6", "7", "8"]),
        (ADDRESSES, "customer_id,other\nann@x.com,bob@x.com\ncy@x.com,\n", ADDRESSES[:3]),
        (ADDRESSES, "ann@x.com,bounce\nbob@x.com,asked\n", ADDRESSES[:2]),
        (ADDRESSES, "ann@x.com,bob@x.com,cy@x.com", ADDRESSES[:3]),
        (ADDRESSES, "email,reason\nann@x.com,bounce\n", ADDRESSES[:1]),
    ],
)
def test_where_the_column_is_in_doubt_the_recommended_answer_loses_nobody(
    file, ids, content, expected
):
    assert file.follow(ids, file.read(content)) == set(expected)


def test_columns_of_numbers_without_telling_names_can_be_taken_alone_or_together(file):
    assert file.follow(NUMBERS, file.read("May,June\n5,60\n7,80\n"), -1) == {"5", "7", "60", "80"}
    assert file.follow(NUMBERS, file.read("1,501\n2,502\n3,503\n"), 0) == {"501", "502", "503"}


def test_a_lone_column_of_other_numbers_is_not_taken_on_a_guess(file):
    assert "order_id" in file.ask(NUMBERS, file.read(column(55, 90, name="order_id"))).text


def test_a_plain_export_gets_no_question(file):
    content = "id,customer_id,campaign_id,customer_age,email,day\n1,50,7,33,a@x.com,2024-01-05\n"
    assert file.off(NUMBERS, file.read(content)) == {"50"}


@settings(max_examples=40, deadline=None)
@given(
    st.sampled_from([NUMBERS[:40], ADDRESSES, PHONES, SALESFORCE, CARDS[1:9]]),
    st.lists(st.text("05aB@.,;<>+-() \n'\"é|", max_size=8), max_size=4),
)
def test_whatever_else_a_list_holds_an_exact_id_is_taken_off(tmp_path_factory, ids, others):
    sheet = Sheet("", pa.table({"customer_id": [ids[1], *others]}))
    opt_outs = OptOuts(OptOutList("key", "stop.csv", len(sheet.cells), ()), [sheet])
    assert ids[1] in apply(tmp_path_factory.mktemp("parts"), ids, opt_outs, skip_odd_ids=True)


@pytest.mark.parametrize(("stand_in", "rows"), [("0", 1), ("0", 50), ("999999", 2), ("4242", 5)])
def test_people_under_a_stand_in_id_are_not_passed_over(file, stand_in, rows):
    ids = [str(number) for number in range(1, 500)]
    lines = ["7,seven@x.com", *(f"{stand_in},guest{row}@x.com" for row in range(rows))]
    question = file.ask(ids, file.read("\n".join(["customer_id,email", *lines])))
    assert "guest0@x.com" in question.text and "seven@x.com" not in question.text


def test_a_customer_numbered_zero_and_a_stranger_with_two_addresses_are_no_stand_ins(file):
    content = "customer_id,email\n0,zero@x.com\n800,home@x.com\n800,work@x.com"
    assert file.off([str(number) for number in range(500)], file.read(content)) == {"0"}
