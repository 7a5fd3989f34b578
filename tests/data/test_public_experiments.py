import pytest
from pydantic import TypeAdapter

from uplift_core.data.audience import read_chunks
from uplift_core.data.guessing import guess_roles
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary, inspect_json
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Part, Source
from uplift_core.reading.table import read_table

SAVED = [
    "clean.csv",
    "excel_german.csv",
    "typed_us.csv",
    "excel_unicode.txt",
    "blank_means_zero.csv",
]


@pytest.fixture
def summary_of(shared):
    def summary_of(name, **roles):
        return prepare(read_table(Source(str(shared / "data" / name))), Roles(**roles)).summary

    return summary_of


def stops(summary):
    return {check.name: check for check in summary.stops}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize(
    ("outcome", "totals"), [("bought", [49, 75, 93]), ("revenue", [32274.99, 47211.34, 82577.62])]
)
def test_every_way_of_saving_gives_the_clean_result(shared, name, outcome, totals):
    source, clean_source = (Source(str(shared / "inputs" / n)) for n in (name, "clean.csv"))
    got, clean = (prepare(read_table(s), Roles(outcome=outcome)) for s in (source, clean_source))
    arms = got.summary.arms
    assert [(a.name, a.rows) for a in arms] == [("control", 293), ("5 off", 310), ("10 off", 297)]
    assert [arm.total for arm in arms] == pytest.approx(totals, abs=1e-6)
    features = got.experiment.features
    assert list(features) == ["joined", "region", "past_spend"]
    assert features.equals(clean.experiment.features)
    assert features["past_spend"].isna().sum() == 47
    assert "NA" in features["region"].cat.categories
    assert got.experiment.ids[0] == "0517242"
    (chunk,) = read_chunks(source, clean.summary.readings, "customer_id", list(features))
    assert chunk.features.equals(features)
    assert chunk.ids.equals(got.experiment.ids)


@pytest.mark.parametrize(
    ("outcome", "means"),
    [
        ("visit", [0.10617, 0.18276, 0.15140]),
        ("conversion", [0.00573, 0.01253, 0.00884]),
        ("spend", [0.65279, 1.42262, 1.07720]),
    ],
)
def test_each_hillstrom_outcome_leaves_out_the_other_two(summary_of, outcome, means):
    summary = summary_of("hillstrom.csv", outcome=outcome)
    assert [arm.rows for arm in summary.arms] == [21306, 21307, 21387]
    assert [arm.mean.value for arm in summary.arms] == pytest.approx(means, abs=6e-6)
    assert set(summary.left_out) == {"visit", "conversion", "spend"} - {outcome}
    assert not summary.stops
    adapter = TypeAdapter(Summary)
    assert adapter.validate_json(adapter.dump_json(summary)) == summary


def test_hillstrom_is_prefilled_on_a_page_but_asked_about_in_a_command(shared):
    table = read_table(Source(str(shared / "data" / "hillstrom.csv")))
    roles = guess_roles(table).roles
    assert (roles.treatment, roles.control, roles.outcome) == ("segment", "No E-Mail", "visit")
    lift = prepare(table, roles).summary.arms[1].difference
    assert (lift.value, lift.standard_error) == pytest.approx((0.0766, 0.0034), abs=1e-4)
    with pytest.raises(Unanswered, match="--outcome visit"):
        prepare(table, Roles())


def test_starbucks_and_insurance_need_no_roles(summary_of):
    starbucks = summary_of("starbucks.csv")
    assert [(arm.rows, arm.events) for arm in starbucks.arms] == [(42170, 319), (42364, 721)]
    assert {check.level for check in starbucks.checks} == {"ok"}
    insurance = inspect_json(summary_of("insurance.csv"))
    assert (insurance["id"], insurance["control"], insurance["left_out"]) == ("UNIQUE_ID", "0", {})
    assert insurance["arms"]["1"] == {"rows": 4972, "mean": pytest.approx(0.20374, abs=1e-5)}


def test_the_criteo_sample_has_two_leaks_and_too_few_events(summary_of):
    summary = summary_of("criteo_sample_1k.csv", outcome="visit")
    assert set(summary.leaks) == {"conversion", "exposure"}
    assert set(stops(summary)) == {"Size"}


def test_adsmart_has_a_leak_a_damaged_end_and_a_split_that_changes(summary_of):
    summary = summary_of("adsmart.csv")
    assert summary.rows == 8077
    assert summary.leaks == ("no",)
    assert any(8079 in note.lines for note in summary.notes)
    assert "date" in {question.column for question in stops(summary)["Balance"].questions}


def test_users_in_both_arms_stop_the_revenue_test(summary_of):
    found = stops(summary_of("revenue_ab.xlsx"))
    assert "1,541" in found["Repeated customers"].message
    assert "Features" in found


def test_grocery_features_come_from_another_sheet(shared):
    path = str(shared / "data" / "grocery.xlsx")
    with pytest.raises(Unanswered, match="--sheet campaign_data"):
        read_table(Source(path))
    table = read_table(Source(path, "campaign_data", features=Part(path, "customer_details")))
    summary = prepare(table).summary
    assert [arm.rows for arm in summary.arms] == [159, 375, 336]
    assert summary.features == ("distance_from_store", "gender", "credit_score")


def test_daily_totals_are_refused_as_totals(summary_of):
    with pytest.raises(InputError, match="look like totals"):
        summary_of("daily_totals.csv")
