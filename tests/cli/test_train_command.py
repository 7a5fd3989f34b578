import json
import subprocess
import sys

import numpy as np
import pytest

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test
from uplift_core.economics import Economics
from uplift_core.models.meta import MetaLearner
from uplift_core.store.project import Project
from uplift_core.store.runs import DiskModelStore, require_run
from uplift_core.study.cross_fitting import CrossFitter
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores


@pytest.fixture
def train(tmp_path, capsys):
    test = demo_test(2500).assign(own_rule=lambda t: np.where(t.age > 40, "5 OFF", "no coupon"))
    test.to_csv(tmp_path / "test.csv", index=False)

    def run(*flags, file=tmp_path / "test.csv"):
        status = main(["train", str(file), "--project", str(tmp_path / "p"), "--json", *flags])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else (status, printed.err)

    return run


def by_name(result):
    return {policy["name"]: policy for policy in result["policies"]}


def test_every_model_of_the_catalogue_trains_and_is_judged(train):
    models = "auto,forest,s,t,x,dr,lgwum,knn,net-value-x,cve,erupt,response"
    own = "score:column=share_bought_on_sale,rule:column=own_rule,stumps=forest:max_depth=1"
    costs = "--value", "order_value", "--margin", "40%", "--conversion-cost", "10% off=10%"
    result = train("--models", f"{models},{own}", "--split", "holdout", *costs)
    names = {*models.split(","), "score", "rule", "stumps"}
    assert names <= set(by_name(result))
    assert {model["name"] for model in result["models"]} == names - {"erupt"}
    assert by_name(result)["rule"]["shares"]["5 off"] == pytest.approx(0.55, abs=0.08)
    assert by_name(result)["nobody"]["profit"] == {"value": 0, "low": 0, "high": 0}
    for policy in result["policies"]:
        assert policy["profit"]["low"] <= policy["profit"]["value"] <= policy["profit"]["high"]


def test_adding_a_model_keeps_the_others_and_matches_training_them_together(train, tmp_path):
    first = train("--models", "t")
    project = Project.open(tmp_path / "p")
    fit = DiskModelStore(require_run(project).folder).path("t", 0).stat().st_ino
    both = train("--add", "--models", "s")
    assert DiskModelStore(require_run(project).folder).path("t", 0).stat().st_ino == fit
    assert by_name(both)["t"] == by_name(first)["t"]
    train("--models", "t", "--seed", "1")
    assert train("--models", "t,s") == both


def test_new_costs_outdate_a_priced_model_and_refit_only_its_second_stage(
    train, tmp_path, monkeypatch
):
    free = train("--models", "t,net-value-x", "--split", "holdout")
    run = require_run(Project.open(tmp_path / "p"))
    dearer = Economics(contact_cost={"5 off": 0.1})
    table = Decision(DRScores(run.study, dearer)).table
    assert (table["t"].outdated, table["net-value-x"].outdated) == (False, True)

    monkeypatch.delattr(MetaLearner, "_arm_models")
    priced = by_name(train("--add", "--contact-cost", "5 off=0.1"))["net-value-x"]
    assert not priced["outdated"]
    assert priced["shares"]["5 off"] < by_name(free)["net-value-x"]["shares"]["5 off"]


def test_a_run_that_fails_leaves_the_last_one_whole(train, tmp_path, monkeypatch):
    train("--models", "t", "--value", "7")
    project = Project.open(tmp_path / "p")
    before = (
        project.current("run"),
        project.current("data"),
        project.file("economics.json").read_text(),
    )

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(CrossFitter, "_assemble", interrupt)
    assert train("--models", "s", "--exclude", "age")[0] == 130
    after = (
        project.current("run"),
        project.current("data"),
        project.file("economics.json").read_text(),
    )
    assert after == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--models", "magic"], "no model 'magic'"),
        (["--models", "forest:leaves=3"], "no setting 'leaves'"),
        (["--models", "s,s"], "Two models"),
        (["--models", "score:column=order_value"], "after the send"),
        (["--contact-cost", "6 off=1"], "'5 off'"),
        (["--contact-cost", "5 off=-1"], "zero or more"),
        (["--conversion-cost", "5 off=five"], "must be a number"),
        (["--value", "age"], "blank"),
        (["--value", "nan"], "above zero"),
        (["--outcome", "missing"], "missing"),
        (["--seed", "x"], "--seed"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(train, flags, message):
    status, error = train(*flags)
    assert status == 2
    assert message in error.splitlines()[-1]


def test_help_loads_no_heavy_library():
    script = "import sys, uplift_core.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "streamlit"} & set(loaded)


def test_hillstrom_with_free_mail_gives_the_mens_mail_to_everyone(train, shared):
    result = train("--outcome", "visit", "--models", "auto", file=shared / "data" / "hillstrom.csv")
    verdict = result["verdict"]
    assert (verdict["kind"], verdict["offer"]) == ("single_offer", "Mens E-Mail")
    assert verdict["conclusive"]
    assert verdict["profit"]["value"] == pytest.approx(0.0766, abs=0.002)
    assert set(result["left_out"]) == {"conversion", "spend"}


def test_starbucks_pays_for_about_a_third_of_its_customers(train, shared):
    costs = "--value", "10", "--contact-cost", "Yes=0.15"
    result = train(*costs, "--models", "auto", file=shared / "data" / "starbucks.csv")
    assert result["verdict"]["kind"] == "personalise"
    assert 0.25 < by_name(result)["auto"]["shares"]["Yes"] < 0.42
    assert by_name(result)["everyone:Yes"]["profit"]["high"] < 0
