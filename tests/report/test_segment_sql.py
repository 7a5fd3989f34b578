"""The exported rules, run on real engines."""

import json
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

from uplift_core.cli.main import main
from uplift_core.data.audience import read_chunks
from uplift_core.data.source import Source
from uplift_core.project.choices import read_economics
from uplift_core.project.runs import require_run
from uplift_core.project.store import Project
from uplift_core.report.segment_sql import case_expression
from uplift_core.study.accounts import Accounts
from uplift_core.study.customers import Customers
from uplift_core.study.decision import Decision
from uplift_core.study.segments.conditions import Among, Between, Feature
from uplift_core.study.segments.summary import Segment, Segmentation

INF = np.inf
SHARE, TOWN, JOINED, MEMBER = 'share "on sale"', "town's name", "joined; --", "member"
OFFER = "Kids' \"deal\"'); --"


def run_sql(engine, columns, rows, expression):
    """`columns` maps names to SQL types."""
    database = sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()
    declared = ", ".join('"{}" {}'.format(n.replace('"', '""'), t) for n, t in columns.items())
    database.execute(f"CREATE TABLE customers ({declared})")
    database.executemany(f"INSERT INTO customers VALUES ({', '.join('?' * len(columns))})", rows)
    answers = database.execute(f"SELECT {expression} FROM customers ORDER BY rowid").fetchall()
    database.close()
    return [answer for (answer,) in answers]


def met_in_sql(engine, condition, kind, values):
    found = Segmentation([Segment((condition,), 1, "in", False, {})], True, [], [], {}, 0, 0)
    rows = [(value,) for value in values]
    answers = run_sql(engine, {condition.feature.name: kind}, rows, case_expression(found))
    return [answer == "in" for answer in answers]


@pytest.fixture(params=["sqlite", "duckdb"])
def engine(request):
    return request.param


@pytest.mark.parametrize("kind", ["DOUBLE", "FLOAT", "DECIMAL(18, 8)"])
@pytest.mark.parametrize("threshold", [0.45, 0.1, -0.7, 0, 70, 1234.56, 2e7, 1.7e9, 3e-5])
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
    ("examples", "kind", "values"),
    [
        (("0", "1"), "INTEGER", [1, 0, None]),
        (("0", "1"), "BOOLEAN", [True, False, None]),
        (("True", "False"), "BOOLEAN", [True, False, None]),
        (("Ja", "Nein"), "VARCHAR", ["JA", "nein ", None]),
    ],
)
@pytest.mark.parametrize("blank", [False, True])
def test_yes_and_no_are_matched_as_the_file_spelled_them(engine, examples, kind, values, blank):
    feature = Feature(MEMBER, "yes_no", True, examples)
    assert met_in_sql(engine, Between(feature, 1, INF, blank), kind, values) == [True, False, blank]
    assert met_in_sql(engine, Between(feature, -INF, 1, blank), kind, values) == [
        False,
        True,
        blank,
    ]
    assert met_in_sql(engine, Between(feature, INF, INF, True), kind, values) == [
        False,
        False,
        True,
    ]


def test_a_date_holds_to_the_end_of_its_day(engine):
    january = Between(Feature(JOINED, "date"), 19_723, 19_754)
    times = [
        "2023-12-31 23:59:59",
        "2024-01-01 00:00:00",
        "2024-01-31 23:59:59",
        "2024-02-01",
        None,
    ]
    assert met_in_sql(engine, january, "TIMESTAMP", times) == [False, True, True, False, False]


@pytest.mark.parametrize("inside", [True, False])
def test_blank_and_unseen_values_are_outside_any_set(engine, inside):
    condition = Among(Feature(TOWN, "category"), ("O'Fallon", "Évry", 'a"\\b'), inside)
    values = ["O'Fallon", " o'fallon", "Évry", 'a"\\b', "Elsewhere", "", None]
    assert met_in_sql(engine, condition, "VARCHAR", values) == [inside] * 4 + [not inside] * 3


def people(rows, seed, towns):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            SHARE: rng.integers(0, 21, rows) / 20,
            TOWN: rng.choice(towns, rows),
            JOINED: (np.datetime64("2023-12-29") + rng.integers(0, 6, rows)).astype(str),
            MEMBER: rng.choice(["Yes", "No"], rows),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("rules"), np.random.default_rng(1), 8_000
    test = people(rows, 0, ["O'Fallon", "Évry", 'The "Bay"'])
    elsewhere = (test[SHARE] >= 0.45) & (test[JOINED] >= "2024-01-01")
    responds = np.where(test[TOWN] == "O'Fallon", test[MEMBER] == "Yes", elsewhere)
    offered = rng.random(rows) < 0.5
    test["bought"] = (rng.random(rows) < 0.1 + 0.8 * offered * responds).astype(int)
    test.assign(arm=np.where(offered, OFFER, "control")).to_csv(folder / "test.csv", index=False)
    roles = ["--treatment", "arm", "--outcome", "bought", "--contact-cost", f"{OFFER}=0.3"]
    paths = [str(folder / "test.csv"), "--project", str(folder / "project")]
    assert main(["train", *paths, *roles, "--models", "t"]) == 0
    return Project.open(folder / "project")


def test_the_commands_sql_gives_an_audience_the_policys_offers(project, engine, tmp_path, capsys):
    audience = people(600, 2, ["O'Fallon", "O'FALLON", "Évry", 'The "Bay"', "Unseen"])
    audience.to_csv(tmp_path / "audience.csv", index=False)
    run = require_run(project)
    source = Source(str(tmp_path / "audience.csv"))
    (chunk,) = read_chunks(source, run.study.readings, None, list(audience))
    policy = Decision(Accounts(run.study, read_economics(project))).policies["segments"]
    chosen = policy.choose(Customers(chunk.ids, chunk.features, None, {}))

    capsys.readouterr()
    assert main(["segments", str(project.path), "--sql"]) == 0
    sql = capsys.readouterr().out
    columns = {SHARE: "DECIMAL(4, 2)", TOWN: "VARCHAR", JOINED: "DATE", MEMBER: "VARCHAR"}
    rows = audience.astype(object).where(audience.notna(), None).to_numpy().tolist()
    assert run_sql(engine, columns, rows, sql) == [run.study.arm_names[arm] for arm in chosen]
    assert set(chosen) == {0, 1}
    assert all(name.replace('"', '""') in sql for name in columns)


def test_the_command_prints_the_rules_in_words_or_as_json(project, capsys):
    capsys.readouterr()
    assert main(["segments", str(project.path), "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["confirmed"]
    assert sum(segment["share"] for segment in document["segments"]) == pytest.approx(1)
    assert document["segments"][0]["uplift"][OFFER]["value"] == pytest.approx(0.8, abs=0.1)
    assert main(["segments", str(project.path)]) == 0
    assert f"{JOINED} is 2024-01-01 or later" in capsys.readouterr().out
