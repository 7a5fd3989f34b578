import pandas as pd
import pytest

from uplift_core.campaign.request import ListRequest
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import SEND, SendDraft
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.drafts import in_data_folder
from uplift_core.store.opt_out_lists import remembered_lists
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.send import SendRequest, allocate, predict_uplift, send


def test_the_tables_hold_what_the_files_do_under_the_remembered_opt_outs(desk, audience):
    stop = desk.save(audience[["customer_id"]][:200], "stop.csv")
    flags = "--suppress", stop, "--holdout", 0.1, "--seed", 3, "--budget", 500
    desk.score(audience, *flags, "--ledger", "ledger.parquet", out="list.parquet")
    request = ListRequest(Source("audience.csv"), holdout=0.1, seed=3)
    allocation = allocate(desk.project, request, Targeting("s", budget=500.0))
    pd.testing.assert_frame_equal(allocation.listed, pd.read_parquet("list.parquet"))
    pd.testing.assert_frame_equal(allocation.table, pd.read_parquet("ledger.parquet"))
    assert len(allocation.listed) and allocation.record.counts["suppressed"] == 200

    uplift = predict_uplift(desk.project, request, "s")
    assert list(uplift["customer_id"]) == list(audience["customer_id"])
    assert uplift.shape[1] == 3
    pd.testing.assert_frame_equal(uplift, allocation.table[list(uplift)])
    assert len(list_campaigns(desk.project)) == 1


def test_a_table_leaves_nothing_in_the_project(desk, audience):
    stop = Source(desk.save(audience[["customer_id"]][:5], "stop.csv"))
    request = ListRequest(Source(desk.save(audience)), suppress=(stop,))
    allocation = allocate(desk.project, request, Targeting("nobody"))
    assert allocation.listed.empty and "offer" in allocation.listed
    assert not list_campaigns(desk.project) and not remembered_lists(desk.project)


def test_a_table_gets_every_check_of_a_list(desk, audience):
    strangers = Source(desk.save(audience[["customer_id"]][-50:], "stop.csv"))
    request = ListRequest(Source(desk.save(audience[:500])), suppress=(strangers,))
    with pytest.raises(Unanswered):
        allocate(desk.project, request)
    with pytest.raises(InputError, match='no model "forest"'):
        predict_uplift(desk.project, request, "forest")
    desk.project.write(SEND, SendDraft(suppress=(Source(in_data_folder("unread.csv")),)))
    for call, asked in ((allocate, ListRequest()), (send, SendRequest())):
        with pytest.raises(InputError, match="has not been read yet"):
            call(desk.project, asked)


def test_predictions_ask_about_other_units_even_at_costs_that_leave_no_list(desk, audience):
    desk.project.write(ECONOMICS, Economics(contact_cost={"5 off": 1e6, "10% off": 1e6}))
    share = audience["share_bought_on_sale"]
    request = ListRequest(Source(desk.save(audience.assign(share_bought_on_sale=100 * share))))
    with pytest.raises(Unanswered, match="other units"):
        predict_uplift(desk.project, request, "s")
