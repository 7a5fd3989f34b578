"""Which column a backtest takes for the day of the send."""

import json

import pandas as pd

from tests.campaign.dated_customers import SENT, customers, train
from uplift_core.cli.main import main


def test_the_sends_date_is_taken_over_others_and_named(tmp_path, capsys):
    test, responds = customers(2_000, 0, SENT)
    sent = pd.Timestamp(SENT) + pd.to_timedelta(test["id"] % 2 * 7, unit="D")
    test = test.assign(signup_date=test.last_order - pd.Timedelta(days=400), send_date=sent)
    project = train(tmp_path, test, responds, "--exclude", "signup_date")
    capsys.readouterr()
    assert main(["backtest", str(project), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["date"] == "send_date"
    assert "follow “send_date”. Higher “purchased” counts as better" in found["text"]


def test_a_lone_date_of_another_kind_is_not_taken_unasked(tmp_path, capsys):
    assert main(["backtest", str(train(tmp_path, *customers(2_000, 0, SENT)))]) == 2
    assert "--date" in capsys.readouterr().err
