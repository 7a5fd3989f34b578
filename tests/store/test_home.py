import io
import stat
import zipfile

import numpy as np
import pytest

from uplift_core.errors import InputError
from uplift_core.store.archive import export_project
from uplift_core.store.home import Home
from uplift_core.store.project import Project


@pytest.fixture
def home():
    return Home()


@pytest.fixture
def project(home):
    project = home.create("../Spring <b>test</b>")
    for run in range(2):
        with project.new_generation("run") as draft:
            draft.file("models").mkdir()
            np.save(draft.file("models/forest.npy"), [run])
    with project.new_named("campaigns", "May") as draft:
        draft.file("list.csv").write_text("id\n007\n")
    return project


@pytest.fixture
def archive(project, tmp_path):
    export_project(project, tmp_path / "project.zip")
    return tmp_path / "project.zip"


def names(home):
    return [listing.info and listing.info.name for listing in home.projects()]


def assert_same_work(copy):
    assert np.load(copy.current("run").file("models/forest.npy")).tolist() == [1]
    assert copy.named("campaigns")["May"].file("list.csv").read_text() == "id\n007\n"
    assert len(list(copy.path.rglob("*.npy"))) == 1


def objects(save):
    stream = io.BytesIO()
    save(stream, np.array([{}], dtype=object))
    return stream.getvalue()


def symbolic_link():
    member = zipfile.ZipInfo("link.json")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def test_projects_are_listed_latest_first_with_damaged_ones_last(home):
    first, _, broken = [home.create("Test") for _ in range(3)]
    first.rename("Renamed")
    broken.file("project.json").write_text("")
    assert names(home) == ["Renamed", "Test (2)", None]
    assert "damaged" in home.projects()[-1].problem
    home.delete(broken.id)
    assert names(home) == ["Renamed", "Test (2)"]


def test_a_duplicate_is_independent_of_its_original(home, project):
    copy = home.duplicate(project)
    assert copy.name == f"{project.name} (2)"
    home.delete(project.id)
    assert not project.path.exists()
    assert_same_work(home.open(copy.id))


def test_an_id_is_never_a_path(home, project):
    for attempt in ("..", str(project.path), project.path.name):
        with pytest.raises(InputError, match="no longer here"):
            home.open(attempt)


def test_a_project_kept_elsewhere_is_listed_but_never_deleted(home, tmp_path):
    outside = Project.open_or_create(tmp_path / "made by hand")
    assert home.open(home.link(outside.path).id) == outside
    home.delete(outside.id)
    assert names(home) == [] and Project.open(outside.path).name == "made by hand"


def test_a_colleague_imports_what_was_exported(archive, tmp_path):
    imported = Home(tmp_path / "colleague").import_archive(io.BytesIO(archive.read_bytes()))
    assert imported.name == "../Spring <b>test</b>"
    assert_same_work(imported)


@pytest.mark.parametrize(
    ("member", "content", "words"),
    [
        ("../escape.json", b"{}", "not allowed"),
        ("/escape.json", b"{}", "not allowed"),
        ("a\\..\\escape.json", b"{}", "not allowed"),
        (".work/job.json", b"{}", "not allowed"),
        (symbolic_link(), b"..", "is a link"),
        ("model.pkl", b"x", "kind of file"),
        ("run/a.npy", objects(np.save), "could run code"),
        ("run/a.npz", objects(np.savez), "could run code"),
        ("run/a.npy", b"\x80\x04N.", "readable"),
        ("project.json/a.txt", b"x", "readable"),
        ("zeros.txt", bytes(5_000_000), "far more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_archive_is_refused_and_leaves_nothing(archive, tmp_path, member, content, words):
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as changed:
        changed.writestr(member, content)
    colleague = Home(tmp_path / "colleague")
    with pytest.raises(InputError, match=words):
        colleague.import_archive(archive)
    assert not list(colleague.path.rglob("*.json"))


def test_a_cut_off_or_newer_archive_gets_a_message(home, archive):
    with pytest.raises(InputError, match="readable"):
        home.import_archive(io.BytesIO(archive.read_bytes()[:-40]))
    with zipfile.ZipFile(archive, "w") as newer:
        newer.writestr("project.json", '{"format": 99}')
    with pytest.raises(InputError, match="newer version"):
        home.import_archive(archive)
    assert len(home.projects()) == 1
