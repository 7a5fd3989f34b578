import time
from dataclasses import replace

import pytest

from tests.store.uploading import confirmed, request_of, summary_of, uploaded
from uplift_core.data import demo
from uplift_core.data.prepare import prepare
from uplift_core.errors import InputError
from uplift_core.jobs.queue import latest_job
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.server.settings import DATA_DIR
from uplift_core.store.archive import export_project
from uplift_core.store.choices import read_economics, replace_data
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.drafts import (
    UPLOADS,
    Setup,
    change_setup,
    discard_changes,
    in_data_folder,
    read_draft,
    start_draft,
)
from uplift_core.store.home import Home
from uplift_core.workflow import load
from uplift_core.workflow.demo_project import create_demo


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    (tmp_path / "offered").mkdir()
    monkeypatch.setenv(DATA_DIR, str(tmp_path / "offered"))
    return tmp_path / "offered"


def inspected(project):
    return load.inspect(project, request_of(project))


def finished(project):
    deadline = time.monotonic() + 120
    while (job := latest_job(project)).active and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


@pytest.mark.parametrize("name", ["../März <b>.tsv", "label.json", "данные", "a.npy", "x" * 300])
def test_an_upload_of_any_name_survives_duplicating_and_exporting(name, tmp_path):
    project, home = uploaded(name=name), Home()
    export_project(project, tmp_path / "copy.zip")
    copies = [home.duplicate(project), home.import_archive(tmp_path / "copy.zip")]
    home.delete(project.id)
    for copy in copies:
        assert read_draft(copy).setup.file_name == name
        assert inspected(copy).summary.rows == 900


@pytest.mark.parametrize("form", ["{}", "data-folder:{}", "data-folder:../other.csv", "..:{}"])
def test_a_stored_reference_cannot_reach_a_file_outside(form, tmp_path, data_folder):
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    project = uploaded()
    start_draft(project, Setup(Source(form.format(tmp_path / "other.csv"))))
    with pytest.raises(InputError, match=r"not in the data folder|no longer in this project"):
        request_of(project)


def test_a_file_in_the_data_folder_is_not_copied_and_is_read_again_when_it_changes(data_folder):
    demo.demo_test(900).to_csv(data_folder / "test.csv", index=False)
    project = Home().create("In place")
    start_draft(project, Setup(Source(in_data_folder("test.csv"))))
    found = inspected(project)
    assert load.stored_inspection(project, request_of(project)) == found
    assert project.named(UPLOADS) == {}
    demo.demo_test(600).to_csv(data_folder / "test.csv", index=False)
    assert load.stored_inspection(project, request_of(project)) is None


def test_a_new_file_changes_nothing_until_confirmed_and_unused_uploads_are_deleted():
    project = confirmed(uploaded())
    for rows in (600, 700):
        uploaded(demo.demo_test(rows), project=project)
    assert read_draft(project).is_pending and summary_of(project).rows == 900
    assert len(project.named(UPLOADS)) == 2
    discard_changes(project)
    assert not read_draft(project).is_pending and inspected(project).rows == 900
    confirmed(uploaded(demo.demo_test(600), project=project))
    assert summary_of(project).rows == 600 and len(project.named(UPLOADS)) == 1


def test_data_put_in_by_the_command_line_is_not_shown_as_the_old_upload():
    project, other = confirmed(uploaded()), uploaded(demo.demo_test(600))
    replace_data(project, prepare(read_table(request_of(other).located)), "other.csv")
    assert read_draft(project) is None


def test_what_was_said_of_one_outcome_does_not_carry_over_to_the_next():
    setup = Setup(Source("")).with_role("outcome", "churn").with_role("lower_is_better", True)
    assert setup.with_role("id", "id").roles.lower_is_better
    assert setup.with_role("outcome", "revenue").roles.lower_is_better is None


def test_the_demo_comes_confirmed_and_priced_until_its_outcome_is_changed():
    project = create_demo(Home())
    assert read_dataset(project.current(DATA)).is_demo and not read_draft(project).is_pending
    assert read_economics(project) == demo.ECONOMICS
    assert {check.level for check in summary_of(project).checks} == {"ok"}
    change_setup(project, lambda setup: setup.with_role("outcome", "order_value"))
    confirmed(project)
    assert not read_dataset(project.current(DATA)).is_demo
    assert read_economics(project) == replace(demo.ECONOMICS, value=1.0)


def test_a_worker_reads_and_confirms_a_large_file_as_the_server_does_a_small_one(monkeypatch):
    project = uploaded()
    expected = inspected(uploaded())
    monkeypatch.setattr(load, "LARGE_BYTES", 1000)
    assert inspected(project) is None
    assert request_of(project).is_read_by(finished(project))
    assert load.stored_inspection(project, request_of(project)) == expected
    assert finished(confirmed(project)).state == "done"
    assert summary_of(project) == expected.summary and not read_draft(project).is_pending
