"""The undocumented names of Streamlit, numba and LightGBM that are relied on still do their job."""

import ast
import dataclasses
import re
import tomllib
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import streamlit
from numba.core import caching, cpu
from streamlit import net_util
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.fragment import MemoryFragmentStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext

from uplift_core.models.lightgbm_internals import lightgbm_aliases, lightgbm_subset
from uplift_core.server import streamlit_internals
from uplift_core.server.streamlit_internals import ADDRESS_LOOKUPS

ROOT = Path(__file__).parent.parent
# The types that Streamlit's documented functions return or raise.
DOCUMENTED = re.compile(r"streamlit(\.errors\.\w+|.*\.(DeltaGenerator|UploadedFile))?")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (module + each.name for each in node.names)


def test_one_file_holds_every_import_of_streamlit_s_internals():
    sources = [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("uplift_core/**/*.py")]
    users = {
        path.name
        for path in sources
        for name in imported_by(path)
        if name.startswith("streamlit") and not DOCUMENTED.fullmatch(name)
    }
    assert users == {"streamlit_internals.py"}


def test_streamlit_has_the_names_that_are_only_reached_in_a_running_server():
    fields = {field.name for field in dataclasses.fields(ScriptRunContext)}
    assert {"session_id", "uploaded_file_mgr", "fragment_storage"} <= fields
    assert callable(MemoryFragmentStorage.clear) and callable(MemoryUploadedFileManager.remove_file)
    assert "_LIFECYCLE_MSG_TYPES" in vars(forward_msg_queue)
    assert streamlit_internals.signed_in_user({}) == {}


def test_the_patch_covers_every_address_lookup_and_every_caller():
    """By reading Streamlit's source: calling a lookup that the patch had missed would go out."""
    home = Path(net_util.__file__)
    defined = re.findall(r"^(?:async )?def ([^_]\w*)", home.read_text(encoding="utf-8"), re.M)
    assert sorted(defined) == sorted(ADDRESS_LOOKUPS)
    texts = [
        path.read_text(encoding="utf-8")
        for path in Path(streamlit.__file__).parent.rglob("*.py")
        if path != home
    ]
    # A caller that imported a lookup by name would keep the real one.
    assert not any(re.search(r"net_util import", text) for text in texts)
    uses = {use for text in texts for use in re.findall(r"[\w.]*get_(?:in|ex)ternal_ip", text)}
    assert uses == {f"net_util.{name}" for name in ADDRESS_LOOKUPS}


def test_the_lookups_are_replaced_and_a_renamed_one_stops_the_server(monkeypatch):
    for name in ADDRESS_LOOKUPS:
        monkeypatch.setattr(net_util, name, lambda: "an address")
    streamlit_internals.forbid_address_lookups()
    assert [getattr(net_util, name)() for name in ADDRESS_LOOKUPS] == [None, None]
    monkeypatch.delattr(net_util, ADDRESS_LOOKUPS[0])
    with pytest.raises(AttributeError):
        streamlit_internals.forbid_address_lookups()


def test_numba_has_the_options_and_the_cache_that_kernels_are_compiled_with():
    for option in ("_nrt", "forceinline", "no_cfunc_wrapper"):
        assert hasattr(cpu.CPUTargetOptions, option)
    for name in ("_impl_class", "load_overload", "save_overload", "flush"):
        assert hasattr(caching.FunctionCache, name)
    assert {"reduce", "rebuild"} <= set(vars(caching.CompileResultCacheImpl))


def test_lightgbm_lists_its_aliases():
    assert {"learning_rate", "eta"} <= set(lightgbm_aliases("learning_rate"))


def test_a_subset_holds_the_rows_that_lightgbm_s_own_does():
    x, rows = np.arange(200.0)[:, None], np.arange(0, 200, 3)
    binned = lightgbm.Dataset(x, x[:, 0], params={"verbose": -1}).construct()
    own = binned.subset(rows.tolist()).construct()
    assert list(lightgbm_subset(binned, rows).get_label()) == list(own.get_label()) == list(rows)


@pytest.mark.parametrize("name", ["streamlit", "numba", "lightgbm"])
def test_each_has_an_upper_bound(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert any(re.match(rf"{name}>=.*,<", each) for each in project["dependencies"])
