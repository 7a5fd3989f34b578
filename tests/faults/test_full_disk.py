"""The disk fills up at one point after another of training, and of making a list."""

import resource
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.faults.tiny import TRAIN, results_of
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.project import Project

STEP = 6 * 4096


@contextmanager
def filled_disk(room):
    with Path("filler").open("wb") as filler:
        filler.write(bytes(max(shutil.disk_usage(".").free - room, 0)))
    try:
        yield
    finally:
        Path("filler").unlink()


@contextmanager
def limited_files(room):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def leaving(project, tmp_path, monkeypatch):
    """Leaves so many bytes: of a small disk where one may be mounted, or else for each file."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        yield limited_files
        return
    try:
        monkeypatch.chdir(shutil.copytree(Path.cwd(), disk / "desk"))
        yield filled_disk
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def refusals_until_it_fits(leaving, command):
    for room in range(0, 200 * STEP, STEP):
        with leaving(room):
            answer = command()
        if not isinstance(answer, str):
            assert room > 0
            return
        yield answer
    pytest.fail("The command never fitted.")


def test_training_says_that_the_disk_is_full_and_keeps_the_last_run(leaving, liftboard):
    project = Project.open("project")
    before = results_of(project)
    for refusal in refusals_until_it_fits(leaving, partial(liftboard, *TRAIN, "--seed", 1)):
        assert "disk is full" in refusal
        assert results_of(project) == before
    assert results_of(project) != before


def test_scoring_says_that_the_disk_is_full_and_leaves_no_half_list(leaving, liftboard):
    project, earlier = Project.open("project"), Path("may.csv").read_bytes()
    files = "--out", "may.csv", "--ledger", "ledger.xlsx", "--policy", "t"
    score = partial(liftboard, "score", "project", "audience.csv", *files)
    for refusal in refusals_until_it_fits(leaving, score):
        assert "disk is full" in refusal or "disk has room" in refusal
        assert list(list_campaigns(project)) == ["May"]
        assert Path("may.csv").read_bytes() == earlier and not Path("ledger.xlsx").exists()
    assert len(list_campaigns(project)) == 2
