"""The rules themselves, and the store under them."""

import mmap
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from filelock import FileLock

from uplift_core.jobs.queue import Job
from uplift_core.jobs.worker import StoredProgress
from uplift_core.store import disk
from uplift_core.store.home import Home

pytestmark = pytest.mark.usefixtures("windows_rules")
HOLD = "import sys; file = open(sys.argv[1]); print(flush=True); sys.stdin.read()"


@contextmanager
def mapped(path):
    with path.open("rb") as file:
        view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with view:
        yield


@contextmanager
def open_elsewhere(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, path], **pipes) as process:
        process.stdout.readline()
        yield


def open_for_a_moment(path):
    threading.Timer(0.3, path.open("rb").close).start()


@pytest.mark.parametrize("hold", [open, mapped, open_elsewhere])
def test_the_rules_pin_a_file_that_is_in_use_and_its_folder(tmp_path, hold):
    folder, other = tmp_path / "folder", tmp_path / "other"
    folder.mkdir()
    other.touch()
    (file := folder / "file").write_text("text")
    with hold(file):
        for change in (
            file.unlink,
            lambda: other.replace(file),
            lambda: folder.rename(tmp_path / "moved"),
            lambda: shutil.rmtree(folder),
        ):
            with pytest.raises(PermissionError):
                change()
    shutil.rmtree(folder)


def test_the_rules_delete_a_lock_file(tmp_path):
    with FileLock(tmp_path / "lock"):
        assert (tmp_path / "lock").exists()
    assert not (tmp_path / "lock").exists()


def test_a_write_and_a_deletion_wait_for_a_reader():
    project = Home().create("May")
    open_for_a_moment(project.file("project.json"))
    project.rename("June")
    assert project.name == "June"
    open_for_a_moment(project.file("project.json"))
    Home().delete(project.id)
    assert Home().projects() == []


def test_a_file_that_stays_open_is_named_and_ends_no_job(monkeypatch):
    monkeypatch.setattr(disk, "PATIENCE_SECONDS", 0.05)
    project = Home().create("May")
    project.work.write("job", Job("id", "train", {}))
    report = StoredProgress(project)
    with project.work.file("job.json").open():
        report(0.1, "Unseen")
        with pytest.raises(disk.FileInUse, match="Close any program"):
            Home().delete(project.id)
    report(0.2, "Seen")
    assert project.work.read("job", Job).text == "Seen"


def test_a_draft_that_could_not_be_cleared_is_in_nobodys_way_and_goes_later():
    scratch = Home().create("May").scratch
    with scratch.folder() as first:
        file = (first / "file").open("w")
    with file, scratch.folder() as second:
        assert first.exists() and list(second.iterdir()) == []
    assert scratch.in_use() == [] and not first.exists()
