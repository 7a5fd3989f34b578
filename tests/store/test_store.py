import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

from uplift_core.errors import InputError
from uplift_core.metrics.estimate import Estimate
from uplift_core.store.project import Project


@dataclass(frozen=True)
class Notes:
    text: str = ""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    arms: tuple[str, ...] = ()


@pytest.fixture
def project(tmp_path):
    return Project.open_or_create(tmp_path / "coupons")


def publish(project, text):
    with project.new_generation("run") as draft:
        draft.write("notes", Notes(text))
    return project.current("run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def disk_with_room_for(size):
    """The system really refuses the write partway, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_document_comes_back_as_it_was_written(project):
    notes = Notes("größe", {"5 off": Estimate(0.1, -math.inf, math.inf)}, ("007", "NA"))
    project.write("notes", notes)
    assert Project.open(project.path).read("notes", Notes) == notes
    assert project.find("other", Notes) is None
    project.write("blank", Estimate(math.nan, 0, 0))
    assert math.isnan(project.read("blank", Estimate).value)


def test_updates_from_threads_and_processes_are_never_lost(project):
    script = (
        "import sys; from uplift_core.store.project import Project, Versioned as Count\n"
        "for _ in range(20):\n"
        "    Project.open(sys.argv[1]).update('count', Count(0), lambda c: Count(c.format + 1))"
    )
    others = [subprocess.Popen([sys.executable, "-c", script, project.path]) for _ in range(2)]

    def append(_):
        project.update("notes", Notes(), lambda notes: Notes(notes.text + "x"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(40)))
    assert [other.wait() for other in others] == [0, 0]
    assert project.read("notes", Notes).text == "x" * 40
    assert json.loads(project.file("count.json").read_text()) == {"_version": 1, "format": 40}


def test_the_last_run_stays_current_until_the_next_succeeds(project):
    first = publish(project, "first")
    with pytest.raises(KeyError), project.new_generation("run") as draft:
        draft.write("notes", Notes("second"))
        assert project.current("run") == first
        raise KeyError
    assert project.current("run").read("notes", Notes).text == "first"


def test_fifty_runs_leave_two_on_disk_besides_the_one_being_read(project):
    publish(project, "first")
    with project.pin("run") as pinned:
        for run in range(50):
            publish(project, str(run))
        assert pinned.read("notes", Notes).text == "first"
        assert len(list(project.path.rglob("notes.json"))) == 3
    publish(project, "last")
    assert len(list(project.path.rglob("notes.json"))) == 2
    assert len(list(project.path.rglob("*"))) < 15


def test_a_linked_file_shares_its_bytes_and_outlives_its_generation(project):
    first = publish(project, "kept")
    for _ in range(3):
        previous = project.current("run")
        with project.new_generation("run") as draft:
            draft.link_from(previous, "notes.json")
        assert project.current("run").file("notes.json").samefile(previous.file("notes.json"))
    assert not first.path.exists()
    assert project.current("run").read("notes", Notes).text == "kept"


def test_a_full_disk_gets_a_message_and_loses_nothing(project):
    first = publish(project, "first")
    project.write("notes", Notes("small"))
    with disk_with_room_for(1_000_000):
        with pytest.raises(InputError, match="disk is full"):
            project.write("notes", Notes("x" * 2_000_000))
        with pytest.raises(InputError, match="disk is full"), project.new_generation("run") as run:
            run.file("big.npy").write_bytes(bytes(2_000_000))
    assert project.read("notes", Notes).text == "small" and project.current("run") == first
    assert sum(map(len, contents(project.path).values())) < 1000


def test_names_stay_text_and_are_never_reused(project):
    names = ["../../escape", "C:\\x", "May", "may"]
    for name in names:
        with project.new_named("campaigns", name) as draft:
            draft.write("notes", Notes(name))
    with pytest.raises(InputError, match="already used"), project.new_named("campaigns", "May"):
        pass
    campaigns = project.named("campaigns")
    assert list(campaigns) == names
    for name, folder in campaigns.items():
        assert folder.read("notes", Notes).text == name
        assert folder.path.parent == project.path / "campaigns"


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"format": 99}', "newer version"), ('{"format": 1}', "damaged"), ("{\0", "damaged")],
)
def test_a_newer_or_damaged_project_is_refused_and_untouched(project, text, words):
    project.file("project.json").write_text(text)
    before = contents(project.path)
    with pytest.raises(InputError, match=words):
        Project.open_or_create(project.path)
    assert contents(project.path) == before


def test_a_stored_name_cannot_lead_out_of_the_project(project):
    publish(project, "first")
    project.file("run/current.json").write_text('{"generation": "../.."}')
    with pytest.raises(InputError, match="damaged"):
        project.current("run")
    with pytest.raises(InputError, match="damaged"):
        project.file("../elsewhere")


def test_a_folder_of_other_files_is_not_made_a_project(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(InputError, match="other files"):
            Project.open_or_create(path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
