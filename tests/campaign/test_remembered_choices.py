"""What a project carries from one list to the next: its opt-outs and limits, but not its draws."""

import io
import shlex
from dataclasses import asdict

import pandas as pd
import pytest

from uplift_core.campaign.request import Layout, ListRequest
from uplift_core.cli.main import main
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import SEND, SendDraft, change_send_draft, read_send_draft
from uplift_core.store.campaigns import list_campaigns, open_campaign
from uplift_core.store.choices import TARGETING, read_targeting
from uplift_core.store.drafts import in_data_folder, store_upload
from uplift_core.store.home import Home
from uplift_core.store.opt_out_lists import remembered_lists
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.delivery import find_download
from uplift_core.workflow.send import ignored_opt_outs, is_outdated, score_task

EVERYONE = "everyone:5 off"


@pytest.fixture
def few(audience):
    return audience[:400]


def stop_list(desk, customers, name="stop.csv"):
    return "--suppress", desk.save(customers[["customer_id"]], name)


def test_opt_outs_outlive_their_file_until_they_are_removed(desk, few):
    desk.score(few, *stop_list(desk, few[:50]))
    (desk.folder / "stop.csv").unlink()
    result = desk.score(few, policy=EVERYONE)
    assert set(desk.read()["customer_id"]) == set(few["customer_id"][50:])
    assert result["opt_outs"][0].items() >= {"name": "stop.csv", "columns": ["customer_id"]}.items()
    assert len(remembered_lists(Home().duplicate(desk.project))) == 1
    assert 'It has "stop.csv"' in desk.refusal("score", "--out", "l.csv", "--forget", "other.csv")
    assert desk.score(few, "--forget", "stop.csv")["suppressed"] == 0
    assert remembered_lists(desk.project) == []


def test_a_new_export_replaces_the_last_only_if_nobody_is_lost(desk, few):
    for rows, suppressed, lists in ((few[:10], 10, 1), (few[:20], 20, 1), (few[30:35], 25, 2)):
        result = desk.score(few, *stop_list(desk, rows))
        assert (result["suppressed"], len(result["opt_outs"])) == (suppressed, lists)
        assert len(remembered_lists(desk.project)) == lists


def test_forgetting_and_giving_a_list_at_once_replaces_it(desk, few):
    for rows in (few[:20], few[:20], few[50:55]):
        result = desk.score(few, "--forget", "stop.csv", *stop_list(desk, rows))
        assert result["suppressed"] == len(rows) == remembered_lists(desk.project)[0].rows


def test_a_remembered_list_may_match_nobody_but_not_be_of_another_form(desk, few):
    flags = stop_list(desk, few[:50])
    desk.score(few, *flags)
    assert desk.score(few[50:])["suppressed"] == desk.score(few[50:], *flags)["suppressed"] == 0
    name = desk.save(few.assign(customer_id=few["customer_id"] + "@x.com"))
    assert "cannot be matched" in desk.refusal("score", name, "--out", "list.csv")


def test_a_question_stores_nothing_and_its_answer_holds_for_the_next_export(desk, few):
    def export(rows):
        frame = pd.DataFrame({"id": range(1, rows + 1), "recipient": few["customer_id"][:rows]})
        return "--suppress", desk.save(frame, "export.csv")

    message = desk.refusal("score", desk.save(few), "--out", "list.csv", *export(10))
    assert remembered_lists(desk.project) == [] and list_campaigns(desk.project) == {}
    answer = shlex.split(message.split("Answer with ")[1].split(" (")[0])
    assert desk.score(few, *export(10), *answer)["suppressed"] == 10
    assert desk.score(few, *export(30))["suppressed"] == 30


def test_row_numbers_are_not_applied_to_another_audience(desk, few):
    flags = "--suppress", desk.save(pd.DataFrame({"row": [1, 2]}), "rows.csv")
    assert desk.score(few, "--id", "", *flags)["suppressed"] == 2
    name = desk.save(few[100:])
    assert "row numbers of" in desk.refusal("score", name, "--id", "", "--out", "list.csv")


def test_opt_outs_in_the_send_pages_draft_carry_over(desk, few):
    content = io.BytesIO(few[["customer_id"]][:30].to_csv(index=False).encode())
    upload, lost = store_upload(desk.project, "old.csv", content), in_data_folder("lost.csv")
    desk.project.write(SEND, SendDraft(suppress=(Source(upload), Source(lost))))
    assert "--forget lost.csv" in desk.refusal("score", "--out", "list.csv")
    assert desk.score(few, "--forget", "lost.csv")["suppressed"] == 30
    assert read_send_draft(desk.project).suppress == ()


def test_a_list_made_before_an_opt_out_is_outdated_and_its_file_withdrawn(desk, few):
    request = ListRequest(Source(desk.save(few)), name="May")
    score_task(desk.project, asdict(request), lambda *_: None)
    may = open_campaign(desk.project, "May")
    assert find_download(desk.project, may, Layout()) and not is_outdated(desk.project, may)
    desk.score(few, *stop_list(desk, few[:5]), "--campaign", "June")
    assert ignored_opt_outs(desk.project, may) == ["stop.csv"] and is_outdated(desk.project, may)
    assert find_download(desk.project, may, Layout()) is None
    assert not is_outdated(desk.project, open_campaign(desk.project, "June"))


def test_a_file_is_withdrawn_even_while_new_opt_outs_cannot_be_read(desk):
    score_task(desk.project, asdict(ListRequest(name="May")), lambda *_: None)
    may, waiting = open_campaign(desk.project, "May"), (Source(in_data_folder("lost.csv")),)
    assert find_download(desk.project, may, Layout())
    change_send_draft(desk.project, lambda _: SendDraft(suppress=waiting))
    assert find_download(desk.project, may, Layout()) is None


def test_saved_limits_hold_until_a_flag_overrides_or_lifts_them(desk, few, capsys):
    saved = Targeting(budget=9_000.0, max_contacts=100, max_per_offer={"5 off": 60})
    desk.project.write(TARGETING, saved)
    for flags, listed in (
        ([], 60),
        (["--max-offer", "5 off=none"], 100),
        (["--max-offer", "5 off=300", "--max-contacts", "200"], 200),
        (["--no-limits"], 400),
    ):
        result = desk.score(few, *flags, policy=EVERYONE)
        assert len(desk.read()) == listed
    result = desk.score(few, "--budget", "none", "--budget-risk", "20%")
    assert result["limits"].items() >= {"budget": None, "max_contacts": 100}.items()
    assert result["limits"]["budget_risk"] == 0.2 and read_targeting(desk.project) == saved
    main(["score", str(desk.path), "audience.csv", "--out", "l.csv", *stop_list(desk, few[:5])])
    printed = capsys.readouterr().out
    assert "at most 100 contacts" in printed and 'Opt-outs: "stop.csv" (5 matched)' in printed


def test_each_campaign_draws_afresh_and_a_seed_repeats_a_draw(desk, few):
    def drawn(customers, *flags):
        result = desk.score(customers, "--holdout", 0.2, "--random", 0.2, *flags, policy=EVERYONE)
        ledger = desk.read("ledger.csv")
        ids, status = ledger["customer_id"].str.lower(), ledger["status"]
        return result["seed"], set(ids[status == "held_out"]), set(ids[status.str.contains("rand")])

    addresses = few.assign(customer_id=few["customer_id"] + "@x.com")
    first, second = drawn(addresses), drawn(addresses)
    assert all(len(a & b) < 0.6 * len(a) for a, b in zip(first[1:], second[1:], strict=True))
    lowered = addresses.assign(customer_id=addresses["customer_id"].str.lower())
    assert drawn(lowered, "--seed", first[0]) == first


def test_an_audience_lists_a_customer_once_however_the_id_is_spelt(desk, few):
    ids = ["ann@x.com", "Ann@X.com", "ann@x.com\u00a0", r"\N", "#REF!", "(null)", "bob@x.com"]
    counts = desk.score(few[:7].assign(customer_id=ids), policy=EVERYONE)["counts"]
    assert (counts["contacted"], counts["repeated_id"], counts["no_id"]) == (2, 2, 3)
    twins = ["0035000000abCde", "0035000000ABcde"]
    desk.score(few[:2].assign(customer_id=twins), policy=EVERYONE)
    assert set(desk.read()["customer_id"]) == set(twins)
