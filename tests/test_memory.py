import pytest

from uplift_core import memory

V2 = {"memory.max": "9000", "memory.current": "5000", "memory.stat": "anon 1\ninactive_file 2000"}
V1 = {
    "memory.limit_in_bytes": "9000",
    "memory.usage_in_bytes": "5000",
    "memory.stat": "total_active_file 500\ntotal_inactive_file 1500",
}


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)

    def write(own, folders):
        memory.OWN_GROUPS.write_text(own)
        for folder, files in folders.items():
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (tmp_path / folder / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("own", "folders"),
    [
        ("0::/", {".": V2}),
        ("0::/pod/app", {"pod": V2, "pod/app": V2 | {"memory.max": "max"}}),
        ("5:cpu:/docker/a\n4:memory:/docker/a\n0::/", {"memory": V1}),
    ],
)
def test_a_containers_limit_counts_and_its_page_cache_does_not(groups, own, folders):
    groups(own, folders)
    assert memory.free_bytes() == memory.USABLE_SHARE * (9000 - 5000 + 2000)


def test_without_a_limit_the_machines_memory_counts(groups):
    assert memory.free_bytes() > 10**7
    groups("0::/", {".": V2 | {"memory.max": "max"}})
    assert memory.free_bytes() > 10**7
