"""The cache of compiled kernels is never the cause of an error, or of a stale result."""

import runpy

import numba
import pytest

from uplift_core.compiled import source_digest

KERNEL = "from uplift_core.compiled import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


def zeroed_inside(data):
    start = len(data) // 4
    return data[:start] + bytes(64) + data[start + 64 :]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:40], zeroed_inside])
def test_a_damaged_file_is_compiled_again_and_replaced(tmp_path, monkeypatch, ending, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (module := tmp_path / "doubling.py").write_text(KERNEL, encoding="utf-8")

    def is_loaded_from_cache():
        double = runpy.run_path(str(module), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    assert not is_loaded_from_cache()
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()


def test_the_digest_follows_imported_constants_whatever_the_line_endings(tmp_path):
    def digest(name, limit, ending):
        sources = {
            "hull": "from uplift_core.policy import (\n    limits,\n)\n",
            "limits": "from uplift_core.policy.sizes import MOST\n",
            "sizes": f"MOST = {limit}\n",
        }
        (folder := tmp_path / name / "uplift_core" / "policy").mkdir(parents=True)
        for module, text in sources.items():
            (folder / f"{module}.py").write_text(text, encoding="utf-8", newline=ending)
        return source_digest(folder / "hull.py", tmp_path / name)

    assert digest("a", 1, "\n") == digest("b", 1, "\r\n") != digest("c", 2, "\r\n")
