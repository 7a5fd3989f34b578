import zipfile
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from uplift_core.campaign.request import Layout, ListRequest
from uplift_core.data import demo
from uplift_core.errors import InputError
from uplift_core.report.list_files import CsvFile
from uplift_core.store.campaigns import list_campaigns, open_campaign
from uplift_core.store.choices import ECONOMICS, PLAN, TARGETING, read_plan
from uplift_core.store.home import Home
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.delivery import finance_report, find_download, prepare_download
from uplift_core.workflow.send import is_outdated, new_campaign, score_task
from uplift_core.workflow.train import train_task

EVERYONE = "everyone:5 off"
AWKWARD = ["00123", "+4915112345678", "1234567890123456789", 'a,"b"', "Zoë", "<r><t>x</t></r>"]
FORMULAS = ["=1+1", "@SUM(A1)", "-2+3"]


def test_ids_come_back_as_read_unless_a_spreadsheet_would_run_them(desk, audience):
    result = desk.score(audience[:9].assign(customer_id=AWKWARD + FORMULAS), policy=EVERYONE)
    assert set(desk.read()["customer_id"]) == {*AWKWARD, *(f"'{cell}" for cell in FORMULAS)}
    assert result["defused"] == 3 and "3 cells" in result["warnings"][-1]


def test_a_workbook_keeps_text_as_text_and_repeats_byte_for_byte(desk, audience):
    for name in ("a.xlsx", "b.xlsx"):
        desk.score(audience[:9].assign(customer_id=AWKWARD + FORMULAS), policy=EVERYONE, out=name)
    sheet = CalamineWorkbook.from_path("a.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    header, *rows = sheet.to_python()
    assert header[0] == "customer_id" and {row[0] for row in rows} == {*AWKWARD, *FORMULAS}
    assert all(isinstance(row[2], float) for row in rows)
    assert b"<f>" not in zipfile.ZipFile("a.xlsx").read("xl/worksheets/sheet1.xml")
    assert (desk.folder / "a.xlsx").read_bytes() == (desk.folder / "b.xlsx").read_bytes()


def test_split_files_hold_the_list_between_them(desk, audience):
    desk.score(audience)
    (desk.folder / "part-5-off-099.csv").write_text("from last month")
    flags = "--per-offer", "--max-rows", 400, "--ids-only", "--header", "customer_id=Key"
    result = desk.score(audience, *flags, out="part.csv")
    for offer, slug in (("5 off", "5-off"), ("10% off", "10-off")):
        parts = [desk.read(name) for name in result["files"] if name.startswith(f"part-{slug}-")]
        assert {len(part) for part in parts[:-1]} <= {400} and list(parts[0]) == ["Key"]
        whole = desk.read().groupby("offer").get_group(offer)
        assert list(pd.concat(parts)["Key"]) == list(whole["customer_id"])
    assert "part-5-off-099.csv" in result["warnings"][-1]


def test_a_policy_that_contacts_nobody_gives_a_header_and_a_report(desk, audience):
    result = desk.score(audience, "--report", "report.html", "--holdout", 0.1, policy="nobody")
    assert desk.read().empty and result["profit"] == {"value": 0, "low": 0, "high": 0}
    assert "Contact none of the 3,000 customers" in (desk.folder / "report.html").read_text()


def test_the_report_agrees_with_the_files_and_keeps_names_as_text(desk, audience):
    flags = "--budget", 2_000, "--holdout", 0.1, "--campaign", "<img src=x>", "--report", "r.html"
    result = desk.score(audience, *flags)
    first_page = (desk.folder / "r.html").read_text().split("</section>")[0]
    assert f"Contact {len(desk.read()):,} of 3,000" in first_page
    assert f"${desk.read('ledger.csv')['expected_spend'].sum():,.0f}" in first_page
    assert f"adds up to ${desk.read()['expected_profit'].sum():,.0f}" in first_page
    assert f"forecast of ${result['profit']['value']:,.0f}" in first_page
    assert "<img" not in first_page and "&lt;img" in first_page


def test_retraining_new_costs_and_copying_do_not_alter_a_campaign(desk):
    project, layout = desk.project, Layout(per_offer=True)
    project.write(TARGETING, Targeting("s", budget=3_000))
    score_task(project, asdict(ListRequest(holdout=0.1, name="May")), lambda *_: None)
    campaign = open_campaign(project, "May")
    prepare_download(project, campaign, layout)
    before = find_download(project, campaign, layout)[0].read_bytes(), finance_report(campaign)
    assert not is_outdated(project, campaign)
    project.write(ECONOMICS, replace(demo.ECONOMICS, value=10.0))
    for seed in (1, 2):
        project.write(PLAN, replace(read_plan(project), seed=seed, split="holdout"))
        train_task(project, {}, lambda *_: None)
    copy = Home().duplicate(project)
    campaign = open_campaign(copy, "May")
    prepare_download(copy, campaign, layout)
    assert (
        find_download(copy, campaign, layout)[0].read_bytes(),
        finance_report(campaign),
    ) == before
    assert is_outdated(copy, campaign)
    assert "already used" in desk.refusal("score", "--out", "list.csv", "--campaign", "May")


def test_a_campaign_keeps_its_models_but_not_the_rows_that_only_trained_them(desk_for, train):
    desk = desk_for(train(demo.demo_test(2_000)))
    desk.score(None, "--campaign", "May")
    campaign = open_campaign(desk.project, "May")
    kept = {path.name for path in campaign.run.folder.path.rglob("*")}
    assert {"judged", "all-rows.npz"} <= kept and not {"experiment", "fold-0.npz"} & kept
    assert b"May" in finance_report(campaign)


@pytest.mark.parametrize("policy", [EVERYONE, "nobody"])
def test_a_parquet_list_and_ledger_hold_what_the_csv_does(desk, audience, policy):
    customers = audience[:9].assign(customer_id=AWKWARD + FORMULAS)
    desk.score(customers, policy=policy)
    desk.score(customers, "--ledger", "ledger.parquet", policy=policy, out="list.parquet")
    for name in ("list", "ledger"):
        table, text = pd.read_parquet(f"{name}.parquet"), desk.read(f"{name}.csv")
        assert list(table) == list(text) and table["expected_profit"].dtype == np.float32
        assert list(table["customer_id"]) == list(text["customer_id"].str.removeprefix("'"))
        assert list(table["expected_profit"]) == pytest.approx(list(text["expected_profit"]))


def test_no_number_is_written_with_an_exponent(tmp_path):
    file = CsvFile(tmp_path / "list.csv", ["profit"])
    file.write([pa.array([8.6e-7, -1.5e-9, 1e-20, 0, 0.25, 1e-5, 2.0**35], pa.float32())])
    file.close()
    expected = ["0.00000086", "-0.0000000015", "0", "0", "0.25", "0.00001", "34359738368"]
    assert file.path.read_text().split()[1:] == expected


def test_lists_made_at_the_same_time_get_names_of_their_own(desk):
    making = partial(
        new_campaign, desk.project, Targeting("nobody"), ListRequest(), lambda *_: None
    )
    with making(), making():
        pass
    desk.score(None)
    assert sorted(name[-2:] for name in list_campaigns(desk.project)) == ["-1", "-2", "-3"]


@pytest.mark.parametrize("failing", ["project", "disk"])
def test_a_list_and_its_campaign_are_both_kept_or_neither(desk, monkeypatch, failing):
    def fail(*_):
        raise InputError("The disk is full.")

    monkeypatch.setattr(f"uplift_core.store.{failing}.move_into_place", fail)
    assert "disk is full" in desk.refusal("score", "--out", "list.csv")
    assert list(desk.folder.iterdir()) == [desk.path] and list_campaigns(desk.project) == {}
