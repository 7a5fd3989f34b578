"""Every page of a finished project, in which every name tries to be markup, a formula or a path."""

import re
from collections import Counter
from dataclasses import replace

import duckdb
import pandas as pd
import pytest
from playwright.sync_api import expect

from pages.ui.shell.steps import STEPS
from tests.browser.driving import assert_no_error, go_to, settle, visit
from tests.store.uploading import add_file, confirmed
from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.store.choices import ECONOMICS, PLAN
from uplift_core.store.drafts import Setup, start_draft
from uplift_core.study.plan import Plan
from uplift_core.workflow.train import train_task


def hostile(word):
    """If any of it is taken for markup, some element holds "zq" alone."""
    return f"={word} <b>zq</b> *zq* $zq$ [zq](//a.invalid) \"'../\\"


ARMS = dict(zip(demo.ARMS, map(hostile, ("none", "five", "ten")), strict=True))
ID, OFFER, OUTCOME, HABIT, KEEN = map(hostile, ("id", "offer", "bought", "habit", "keen"))
CAMPAIGN = hostile("May")
ESCAPE_SHOWING = re.compile(r"&lt;|&quot;|\\[*$]")
FIELD = re.compile(r"""- '?(?:textbox|spinbutton|combobox|checkbox|switch|slider)(?: "(.*)")?""")
IS_WHOLE_ON_ONE_LINE = """nodes => nodes.map(node => node.scrollWidth <= node.clientWidth
    && node.clientHeight < 2 * parseFloat(getComputedStyle(node).fontSize))"""
CLICK_ALL = "nodes => nodes.forEach(node => node.click())"
MARKUP_AT_WORK = """() => [...document.body.querySelectorAll(':not(pre *)')]
    .filter(node => node.textContent === 'zq' || node.matches('.katex, [href*=invalid]'))
    .map(node => node.parentNode.outerHTML.slice(0, 300))"""


def disguised(customers):
    habit = (customers["share_bought_on_sale"] > 0.45).map({True: KEEN, False: hostile("cool")})
    kept = customers[["customer_id", "average_basket", "loyalty_member"]].assign(**{HABIT: habit})
    return kept.rename(columns={"customer_id": ID, "average_basket": hostile("basket")})


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return tmp_path_factory.mktemp("desk")


@pytest.fixture(scope="module")
def project(server, desk):
    test = demo.demo_test(4000)
    test = disguised(test).assign(**{OFFER: test["offer"].map(ARMS), OUTCOME: test["purchased"]})
    project = server.home.create(hostile("project"))
    source = Source(add_file(project, test, f"{hostile('file')}{hostile('name')[:-6]}.csv"))
    roles = Roles(treatment=OFFER, control=hostile("none"), outcome=OUTCOME, id=ID)
    start_draft(project, Setup(source, roles))
    costs = {hostile("five"): 1.5, hostile("ten"): 2.5}
    confirmed(project).write(ECONOMICS, Economics(value=30.0, contact_cost=costs, currency="$"))
    models = ModelSpec(hostile("model"), "t"), ModelSpec.parse("forest:n_estimators=8")
    project.write(PLAN, Plan(models))
    train_task(project, {}, lambda *_: None)

    audience = disguised(demo.demo_audience(2000))
    audience.to_csv(desk / "audience.csv", index=False)
    audience[[ID]][::4].assign(**{OUTCOME: 1}).to_csv(desk / "orders.csv", index=False)
    (desk / "out").mkdir()
    files = "--out", desk / "out/list.csv", "--per-offer", "--report", desk / "report.html"
    campaign = "--campaign", CAMPAIGN
    run("score", project.path, desk / "audience.csv", *files, *campaign, "--holdout", "20%")
    run("measure", project.path, desk / "orders.csv", *campaign, "--outcome", OUTCOME)
    return project


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


def shown(page):
    return page.get_by_test_id("stMain").inner_text()


def open_everything(page):
    main_part = page.get_by_test_id("stMain")
    main_part.locator("details:not([open]) > summary").evaluate_all(CLICK_ALL)
    settle(page)
    yield
    for tab in main_part.get_by_role("tab").all()[1:]:
        tab.click()
        settle(page)
        yield


def fields_without_their_own_name(page):
    """As a screen reader hears them."""
    names = Counter(FIELD.findall(page.get_by_test_id("stMain").aria_snapshot()))
    return [name for name, count in names.items() if count > 1 or not name]


def answer(page):
    return page.get_by_test_id("stMain").locator("h1, h3, [data-testid=stMetric]").all_inner_texts()


def test_every_page_survives_a_deep_link_back_and_a_refresh(page, server, project):
    for step in reversed(STEPS.values()):
        visit(page, server, step.name, project)
        first = answer(page)
        assert first[0] == step.title and "Go to " not in shown(page)
        go_to(page, "Projects" if step.name == "train" else "Train")
        for come_back in (page.go_back, page.reload):
            come_back()
            expect(page.get_by_role("heading", level=1)).to_have_text(step.title)
            settle(page)
            assert answer(page) == first
            assert_no_error(page)


def test_names_stay_text_and_fields_are_told_apart_on_every_page_and_in_every_tab(
    page, server, project
):
    visit(page, server, "projects", project)
    expect(page.get_by_test_id("stSidebar")).to_contain_text(hostile("project"))
    mangled, namesakes = [], []
    for step in STEPS.values():
        go_to(page, step.title)
        for _ in open_everything(page):
            assert_no_error(page)
            mangled += page.evaluate(MARKUP_AT_WORK)
            namesakes += [(step.name, name) for name in fields_without_their_own_name(page)]
            mangled += filter(ESCAPE_SHOWING.search, shown(page).splitlines())
        assert "<b>zq</b> *zq* $zq$ [zq](//a.invalid)" in shown(page), step.title
    assert mangled == []
    assert namesakes == []


def test_no_card_breaks_inside_its_figure_on_a_tablet(new_page, server, project):
    page, copy = new_page(viewport={"width": 820, "height": 1180}), server.home.duplicate(project)
    copy.update(ECONOMICS, Economics(), lambda costs: replace(costs, audience_size=50_000_000))
    visit(page, server, "policy", copy)
    figures = page.get_by_test_id("stMetricValue")
    expect(figures.first).to_be_visible()
    assert set(figures.evaluate_all(IS_WHOLE_ON_ONE_LINE)) == {True}


def test_two_tabs_keep_each_others_costs_and_agree_on_the_verdict(new_page, server, project):
    copy, tabs = server.home.duplicate(project), (new_page(), new_page())
    for tab in tabs:
        visit(tab, server, "policy", copy)
    before = answer(tabs[0])
    for tab, label in zip(tabs, ("Margin, %", "Fixed cost"), strict=True):
        tab.get_by_role("textbox", name=label).fill("60")
        tab.keyboard.press("Enter")
        settle(tab)
    expect(tabs[1].get_by_role("textbox", name="Margin, %")).to_have_value("60")
    tabs[0].reload()
    settle(tabs[0])
    assert answer(tabs[0]) == answer(tabs[1]) != before
    go_to(tabs[0], "Send")
    expect(tabs[0].get_by_text("changed since this list was made")).to_be_visible()


def test_names_stay_text_in_the_report(page, project, desk):
    page.set_content((desk / "report.html").read_text(encoding="utf-8"))
    expect(page.locator(".js-plotly-plot .trace").first).to_be_attached()
    assert page.evaluate(MARKUP_AT_WORK) == []
    assert hostile("five") in page.locator("body").inner_text()


def test_names_stay_text_in_downloads_and_file_names(page, server, project, desk):
    per_offer = sorted((desk / "out").rglob("*"))
    assert [path.parent for path in per_offer] == [desk / "out"] * 2
    visit(page, server, "send", project)
    downloads = []
    for title, role, name in (("Send", "link", "Download the list"), ("Policy", "button", "CSV")):
        go_to(page, title)
        with page.context.expect_event("download") as started:
            page.get_by_role(role, name=name).first.click()
        assert not set(started.value.suggested_filename) & set('/\\<>"')
        downloads.append(started.value.path())
    for path in (*per_offer, *downloads):
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).stack()
        assert cells.str.contains("zq").any() and not cells.str.startswith("=").any()
    assert pd.read_csv(downloads[0]).columns[0] == f"'{ID}"


def test_names_stay_text_in_sql(project, desk, capfd):
    capfd.readouterr()
    run("segments", project.path, "--sql")
    sql, customers = capfd.readouterr().out, pd.read_csv(desk / "audience.csv")
    offers = duckdb.from_df(customers).query("customers", f"SELECT {sql} FROM customers").df()
    assert "habit" in sql and hostile("five") in set(offers.iloc[:, 0])
    assert set(offers.iloc[:, 0].dropna()) <= set(ARMS.values())
