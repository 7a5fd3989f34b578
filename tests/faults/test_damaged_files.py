from pathlib import Path

import pytest

from tests.faults.tiny import MEASURE, TRAIN, page_of, results_of
from tests.store.uploading import confirmed, uploaded
from uplift_core.errors import InputError
from uplift_core.jobs.queue import latest_job
from uplift_core.store.archive import export_project
from uplift_core.store.campaigns import open_campaign
from uplift_core.store.home import Home
from uplift_core.store.runs import open_run
from uplift_core.store.standing import read_standing
from uplift_core.workflow.delivery import finance_report
from uplift_core.workflow.train import train_task


def cut_short(content):
    return content[: len(content) // 2]


def one_bit_flipped(content):
    """A digit where there is one past the middle, so that JSON stays JSON."""
    middle = len(content) // 2
    place = next((k for k in range(middle, len(content)) if content[k] in b"23456789"), middle)
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def each_damaged(folder, harm):
    """Harms one file at a time, and mends it afterwards."""
    paths = [path for path in sorted(folder.rglob("*.*")) if path.name != "label.json"]
    assert {".json", ".npy", ".parquet"} <= {path.suffix for path in paths}
    for path in paths:
        content = path.read_bytes()
        path.write_bytes(harm(content))
        open_run.cache_clear()
        yield path
        path.write_bytes(content)


HARMS = pytest.mark.parametrize("harm", [cut_short, one_bit_flipped])


@HARMS
def test_no_list_is_made_from_a_run_with_any_file_damaged(project, liftboard, harm):
    for path in each_damaged(project.current("run").path, harm):
        assert "is damaged" in liftboard("score", "project", "--out", "list.csv"), path
        assert read_standing(project).outdated_by == "The last results are damaged.", path
    assert not Path("list.csv").exists()


@HARMS
def test_no_campaign_is_measured_with_any_file_damaged(project, liftboard, harm):
    for path in each_damaged(open_campaign(project, "May").folder.path, harm):
        assert "is damaged" in liftboard(*MEASURE, "--next-test", "next.parquet"), path


@HARMS
def test_nothing_is_trained_on_damaged_data(project, harm):
    for _ in each_damaged(project.current("data").path, harm):
        with pytest.raises(InputError, match="is damaged"):
            train_task(project, {}, lambda *_: None)


def damage_predictions(project):
    (path,) = project.current("run").path.rglob("held-out.npy")
    path.write_bytes(one_bit_flipped(path.read_bytes()))


def test_training_again_mends_a_damaged_run(project, liftboard):
    before = results_of(project)
    damage_predictions(project)
    assert liftboard(*TRAIN)["policies"] == before["policies"]


@pytest.mark.parametrize("page", ["train", "compare", "segments", "policy", "send"])
def test_a_page_says_that_the_run_is_damaged(project, monkeypatch, page):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    damage_predictions(project)
    app = page_of(project, page)
    assert any("damaged" in alert.value for alert in (*app.error, *app.warning))
    assert not any("Clear the costs" in button.label for button in app.button)


def test_a_colleague_who_imports_the_project_gets_the_same_numbers(project, liftboard):
    export_project(project, Path("project.zip"))
    imported = Home().import_archive(Path("project.zip"))
    assert results_of(imported) == results_of(project)
    assert finance_report(open_campaign(imported, "May")) == finance_report(
        open_campaign(project, "May")
    )
    assert (
        liftboard(MEASURE[0], imported.path, *MEASURE[2:])["profit"]
        == (liftboard(*MEASURE)["profit"])
    )


SETTINGS = {
    "economics.json": ("contact_cost", '{"margin": 7}', '{"contact_cost": {"5 off": "x"}}'),
    "plan.json": ("seed", '{"models": []}', '{"models": [{"name": "a", "kind": "nothing"}]}'),
    "project.json": ("name", '{"format": "one"}'),
    "run/current.json": ("generation", '{"generation": "0000000000000000"}'),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_that_were_edited_badly_are_refused_and_left_alone(project, liftboard, name):
    key, *wrong_values = SETTINGS[name]
    path = project.file(name)
    text = path.read_text()
    misspelt = text.replace(f'"{key}"', f'"{key}s"')
    for harmed in ("", "null", "[]", cut_short(text), misspelt, *wrong_values):
        path.write_text(harmed)
        command = (*TRAIN[:6], "--add") if name == "plan.json" else ("compare", "project")
        assert "is damaged at" in liftboard(*command), harmed
        assert path.read_text() == harmed


def test_new_data_is_not_taken_while_the_costs_are_damaged(project):
    data = project.current("data")
    project.file("economics.json").write_text("{")
    with pytest.raises(InputError, match=r"economics\.json.*line 1"):
        confirmed(uploaded(project=project))
    assert project.current("data") == data


def test_damaged_working_notes_are_forgotten(project):
    other = Home().create("Other")
    for path in (*Home().path.glob("*.link.json"), other.work.file("job.json")):
        path.parent.mkdir(exist_ok=True)
        path.write_text("{")
    assert [listing.id for listing in Home().projects()] == [other.id]
    assert latest_job(other) is None
