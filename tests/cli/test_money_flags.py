import json
import re
from dataclasses import replace

import pytest

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test
from uplift_core.economics import Economics
from uplift_core.store.choices import ECONOMICS, TARGETING, read_economics
from uplift_core.store.project import Project
from uplift_core.study.targeting import Targeting

SAVED = Economics(80.0, 0.4, {"5 off": 0.1, "10% off": 0.2}, {"5 off": 5.0}, {"10% off": 0.1}, 9.0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("money")
    demo_test(2_000).drop(columns="order_value").to_csv(folder / "test.csv", index=False)
    assert main([*train(folder), "--models", "t", "--split", "holdout"]) == 0
    return folder


@pytest.fixture
def project(folder):
    project = Project.open(folder / "project")
    project.write(ECONOMICS, SAVED)
    project.write(TARGETING, Targeting())
    return project


def train(folder, *flags):
    return ["train", str(folder / "test.csv"), "--project", str(folder / "project"), *flags]


@pytest.mark.parametrize(
    ("flags", "changes"),
    [
        (["--audience-size", "100.000"], {"audience_size": 100_000}),
        (["--contact-cost", "5 off=0,15"], {"contact_cost": {"5 off": 0.15, "10% off": 0.2}}),
        (["--value", "79,5", "--margin", "12,5%"], {"value": 79.5, "margin": 0.125}),
        (["--fixed-cost", "1.234,50"], {"fixed_cost": 1234.5}),
        (
            ["--conversion-cost", "10% off=1.125"],
            {"conversion_cost": {"5 off": 5.0, "10% off": 1.125}, "discount_share": {}},
        ),
    ],
)
def test_a_flag_changes_only_what_it_names(folder, project, flags, changes):
    assert main(train(folder, "--add", *flags)) == 0
    assert read_economics(project) == replace(SAVED, **changes)


@pytest.mark.parametrize(
    "flags", [["--fixed-cost", "4,500"], ["--contact-cost", "5 off=1,500"], ["--value", "1,500"]]
)
def test_an_amount_with_two_readings_is_refused(folder, project, flags, capsys):
    assert main(train(folder, "--add", *flags)) == 2
    assert "can be read two ways" in capsys.readouterr().err
    assert read_economics(project) == SAVED


def test_the_verdict_is_that_of_the_saved_limits(folder, project, capsys):
    project.write(TARGETING, Targeting(budget=5_000, max_per_offer={"gone": 1}))
    assert main(train(folder, "--add", "--fixed-cost", "4999", "--json")) == 0
    verdict = json.loads(capsys.readouterr().out)["verdict"]
    assert (verdict["policy"], verdict["profit"]["value"]) == ("nobody", 0)
    assert "with a budget of 5,000" in verdict["text"]


def test_without_costs_nothing_is_called_profit(folder, project, capsys):
    project.write(ECONOMICS, Economics())
    assert main(train(folder, "--add")) == 0
    out, report = str(folder / "list.csv"), folder / "report.html"
    assert main(["score", str(project.path), "--out", out, "--report", str(report)]) == 0
    page = re.sub(r"<script>/\*.*?</script>", "", report.read_text("utf-8"), flags=re.DOTALL)
    first_page = page[: page.index('id="evidence"')]
    for text in (capsys.readouterr().out, first_page):
        assert "No costs have been entered" in text and "counts as better" in text
        assert "profit" not in text.lower().replace(folder.name, "")
    assert "profit" not in page.lower() and re.search(r"written on \d+ \w+ \d{4}", first_page)
