"""The exported rules, run on real engines."""

import json
import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import sqlglot

from uplift_core.cli.main import main
from uplift_core.data.calendars import day_number
from uplift_core.reading.source import Reading, Source
from uplift_core.reading.table import read_table
from uplift_core.report.segment_sql import case_expression
from uplift_core.report.segment_words import values_words
from uplift_core.report.sql_dialects import DIALECTS, STANDARD
from uplift_core.study.segments.conditions import Among, Between, Feature
from uplift_core.study.segments.summary import Segment, Segmentation

INF = np.inf
SHARE, TOWN, ORDERED, MEMBER = 'share "on sale"', "town's `name`", "last order; --", "member"
OFFER = "Kids' \"deal\"'); --"
SENT = date(2024, 3, 1)


def sql_of(condition, dialect=STANDARD, sent=None):
    found = Segmentation([Segment((condition,), 1, "in", False, {})], True, [], [], {}, 0, 0)
    return case_expression(found, dialect, sent)


def met_in_sql(engine, condition, kind, values, sent=None):
    """The same in standard SQL and in the engine's own dialect."""
    table = {condition.feature.name: kind}, [(value,) for value in values]
    standard, own = (
        engine.select(*table, sql_of(condition, dialect, sent))
        for dialect in (STANDARD, engine.dialect)
    )
    assert standard == own
    return [answer == "in" for answer in own]


def assert_stops(engine, condition, columns, row, sent=None):
    for dialect in (STANDARD, engine.dialect):
        with pytest.raises(engine.error):
            engine.select(columns, [row], sql_of(condition, dialect, sent))


def read_as_a_file(tmp_path, cells, kind="number", **about):
    """The feature of a file with these cells, and their values."""
    rows = pd.DataFrame({"other": "x", "cell": cells * 10})
    rows.to_csv(tmp_path / "test.csv", index=False)
    column = read_table(Source(str(tmp_path / "test.csv"))).columns["cell"]
    return Feature("cell", kind, True, column.reading, **about), pd.Series(
        column.values[: len(cells)]
    )


@pytest.mark.parametrize("kind", ["DOUBLE PRECISION", "REAL", "DECIMAL(18, 8)"])
@pytest.mark.parametrize("threshold", [0.45, -0.7, 0, 1234.56, 1.7e9, 3e-5])
def test_values_at_a_threshold_fall_on_the_same_side(engine, kind, threshold):
    single = np.float32(threshold or 1)
    steps = float(np.spacing(abs(single))) * np.array([-2, -1, -0.7, -0.3, 0, 0.3, 1])
    values = [threshold, float(np.float32(threshold)), threshold * (1 - 1e-15), *threshold + steps]
    values = [round(float(v), 8) if kind.startswith("DEC") else float(v) for v in values] + [None]
    feature = Feature(SHARE, "number")
    for condition in (Between(feature, low=threshold), Between(feature, -INF, threshold, True)):
        expected = condition.holds(pd.Series(values, dtype=float)).tolist()
        assert met_in_sql(engine, condition, kind, values) == expected
        assert len(set(expected)) == 2


@pytest.mark.parametrize(
    ("cells", "threshold", "words"),
    [
        (["88%", "60%", "59.9%", "7%", "100%", "", "N/A"], 0.6, "60% or more"),
        (["88,5 %", "60 %", "7,25 %", "-"], 0.075, "7,5% or more"),
        (["$1,200.50", "$999.99", "($20.00)", "$1,000", "NULL"], 1000, "$1000 or more"),
        (["1.200,50 €", "999,99 €", "-20 €", "12 000,00 €"], 1000, "1000 € or more"),
        (["12,5", "3,25", "100", "9"], 12.5, "12,5 or more"),
        (["9", "10", "100", " 8", "1e-05"], 10, "10 or more"),
    ],
)
def test_numbers_are_read_as_the_file_wrote_them_or_as_typed(
    engine, tmp_path, cells, threshold, words
):
    feature, values = read_as_a_file(tmp_path, cells)
    condition = Between(feature, low=threshold)
    expected = condition.holds(values).tolist()
    assert len(set(expected)) == 2
    assert values_words(condition) == words
    assert met_in_sql(engine, condition, "VARCHAR", cells) == expected
    typed = [None if np.isnan(value) else value for value in values]
    assert met_in_sql(engine, condition, "DECIMAL(18, 5)", typed) == expected


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        (["88%", "7%", "12%"], "88"),
        (["0.88", "0.07", "0.5"], "88%"),
        (["5", "7", "12"], "5-7"),
        (["5", "7", "12"], "unknown"),
        (["5", "7", "12"], "-"),
        (["5.5", "7", "12"], "NaN"),
        (["1,200.50", "7", "12"], "12,5"),
        (["1.200,50", "7", "12"], "12.500"),
        (["1.200,50", "7", "12"], "1,200.50"),
    ],
)
def test_a_number_in_another_form_stops_the_query(engine, tmp_path, cells, odd):
    feature, _ = read_as_a_file(tmp_path, cells)
    assert_stops(engine, Between(feature, low=6), {"cell": "VARCHAR"}, [odd])


@pytest.mark.parametrize(
    "condition",
    [
        Between(Feature("cell", "number"), low=1),
        Between(Feature("cell", "date"), low=19_000),
        Between(Feature("cell", "yes_no", reading=Reading("cell", "yes_no")), high=1),
        Among(Feature("cell", "category"), ("a",), inside=False),
    ],
)
def test_a_missing_column_stops_the_query(engine, condition):
    assert_stops(engine, condition, {"other": "INTEGER"}, [1])


@pytest.mark.parametrize(
    ("examples", "kind", "values"),
    [
        (("0", "1"), "INTEGER", [1, 0, None]),
        (("0", "1"), "BOOLEAN", [True, False, None]),
        (("Sí", "No"), "VARCHAR", ["SÍ", "no ", ""]),
    ],
)
@pytest.mark.parametrize("blank", [False, True])
def test_yes_and_no_are_matched_as_the_file_spelled_them(engine, examples, kind, values, blank):
    feature = Feature(MEMBER, "yes_no", True, Reading(MEMBER, "yes_no", examples=examples))
    yes, no = Between(feature, 1, INF, blank), Between(feature, -INF, 1, blank)
    assert met_in_sql(engine, yes, kind, values) == [True, False, blank]
    assert met_in_sql(engine, no, kind, values) == [False, True, blank]
    assert met_in_sql(engine, Between(feature, INF, INF, True), kind, values) == [0, 0, 1]


DAYS = [
    date(2023, 12, 31),
    date(2024, 1, 1),
    date(2024, 1, 31),
    date(2024, 2, 1),
    date(1999, 1, 15),
]


@pytest.mark.parametrize(
    "form",
    [
        "{0:%Y-%m-%d} 23:59:59",
        "{0:%d/%m/%Y}",
        "{0:%d.%m.%y}",
        "{0.month}/{0.day}/{0.year} 9:30",
        "{0:%Y/%m/%d}",
        "{0:%Y%m%d}",
    ],
)
def test_dates_are_read_as_the_file_wrote_them_or_as_typed(engine, tmp_path, form):
    cells = [*map(form.format, DAYS), ""]
    feature, _ = read_as_a_file(tmp_path, cells, "date")
    january = Between(feature, day_number(DAYS[1]), day_number(DAYS[3]))
    expected = [False, True, True, False, False, False]
    assert met_in_sql(engine, january, "VARCHAR", cells) == expected
    assert met_in_sql(engine, january, "TIMESTAMP", [*DAYS, None]) == expected


@pytest.mark.parametrize("odd", ["01/31/2024", "31 Jan 2024", "45322"])
def test_a_date_in_another_form_stops_the_query(engine, tmp_path, odd):
    feature, _ = read_as_a_file(tmp_path, [f"{day:%d/%m/%Y}" for day in DAYS], "date")
    assert_stops(engine, Between(feature, low=19_000), {"cell": "VARCHAR"}, [odd])


def test_dates_count_back_from_the_day_of_the_send(engine):
    sent = day_number(SENT)
    lapsed = Between(Feature(ORDERED, "date", send_day=sent, last_day=sent - 1), high=sent - 89)
    assert values_words(lapsed) == "at least 90 days before the send"
    for given, day in ((None, SENT), ("2025-07-01", date(2025, 7, 1))):
        dates = [day - timedelta(90), day - timedelta(89), "9999-12-31"]
        assert met_in_sql(engine, lapsed, "DATE", dates, given) == [True, False, False]
    # An engine's today may be in another time zone.
    dates = [date.today() - timedelta(days) for days in (91, 88)]
    assert met_in_sql(engine, lapsed, "DATE", dates, "today") == [True, False]
    assert_stops(engine, lapsed, {ORDERED: "DATE"}, [SENT + timedelta(30)])


@pytest.mark.parametrize("inside", [True, False])
def test_categories_are_matched_as_a_files_are(engine, inside):
    levels = ("O'Fallon", "Évry", 'a"\\b', "New York", "01234")
    reading = Reading(TOWN, "category", levels=(*levels, "NewYork"))
    condition = Among(Feature(TOWN, "category", reading=reading), levels, inside)
    among = [" o'fallon", "ÉVRY", "évry", 'a"\\b', "new   york", "New\u00a0York", "1234"]
    others = ["NewYork", "Elsewhere", "", None]
    expected = [inside] * len(among) + [not inside] * len(others)
    assert met_in_sql(engine, condition, "VARCHAR", among + others) == expected


@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != STANDARD])
def test_users_text_stays_text_in_every_dialect(dialect):
    name, level = 'a"; DROP TABLE b; --', "x\\' or 1=1 --"
    tree = sqlglot.parse_one(sql_of(Among(Feature(name, "category"), (level,)), dialect), dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {name}
    assert level in {text.name for text in tree.find_all(sqlglot.exp.Literal)}


def people(rows, seed, towns, day):
    rng = np.random.default_rng(seed)
    share, idle = rng.integers(0, 21, rows) * 5, rng.integers(1, 200, rows)
    town, member = rng.choice(towns, rows), rng.choice(["Yes", "No"], rows)
    responds = np.where(town == "O'Fallon", member == "Yes", (share >= 45) & (idle >= 100))
    ordered = [f"{day - timedelta(int(days)):%d/%m/%Y}" for days in idle]
    cells = {SHARE: [f"{n}%" for n in share], TOWN: town, ORDERED: ordered, MEMBER: member}
    return pd.DataFrame(cells).mask(rng.random((rows, 4)) < 0.03, ""), responds


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("rules"), np.random.default_rng(1), 8_000
    test, responds = people(rows, 0, ["O'Fallon", "Évry", 'The "Bay"'], SENT)
    offered = rng.random(rows) < 0.5
    test["bought"] = (rng.random(rows) < 0.1 + 0.8 * offered * responds).astype(int)
    test.assign(arm=np.where(offered, OFFER, "control")).to_csv(folder / "test.csv", index=False)
    roles = ["--treatment", "arm", "--outcome", "bought", "--contact-cost", f"{OFFER}=0.3"]
    paths = [str(folder / "test.csv"), "--project", str(folder / "project")]
    assert main(["train", *paths, *roles, "--models", "t"]) == 0
    return str(folder / "project")


def test_the_commands_sql_gives_a_later_audience_the_lists_offers(
    project, engine, tmp_path, capsys
):
    towns, day = ["O'Fallon", "O'FALLON", "Évry", 'The  "Bay"', "Unseen"], date(2024, 8, 1)
    audience, _ = people(600, 2, towns, day)
    file, out = tmp_path / "audience.csv", tmp_path / "list.csv"
    audience.to_csv(file, index=False)
    assert main(["score", project, str(file), "--policy", "segments", "--out", str(out)]) == 0
    listed = set(pd.read_csv(out)["row"])
    assert 100 < len(listed) < 400
    for dialect in (STANDARD, engine.dialect):
        capsys.readouterr()
        assert main(["segments", project, "--sql", "--dialect", dialect, "--sent", str(day)]) == 0
        sql, columns = capsys.readouterr().out, dict.fromkeys(audience, "VARCHAR")
        offers = engine.select(columns, audience.to_numpy().tolist(), sql)
        assert offers == [OFFER if row in listed else "control" for row in range(1, 601)]


def test_the_command_prints_the_rules_in_words_or_as_json(project, capsys):
    capsys.readouterr()
    assert main(["segments", project, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["confirmed"]
    assert sum(segment["share"] for segment in document["segments"]) == pytest.approx(1)
    assert document["segments"][0]["uplift"][OFFER]["value"] == pytest.approx(0.8, abs=0.1)
    assert main(["segments", project]) == 0
    text = capsys.readouterr().out
    assert f"{ORDERED} is at least 100 days before the send" in text
    assert re.search(f"{SHARE} is [45][05]% or more", text)
    assert "Higher “bought” counts as better" in text
