"""The wheel, away from the checkout, where neither it nor any cache folder can be written."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from tests.browser.driving import ROOT, Server, assert_no_error, visit
from tests.faults.tiny import TRAIN
from uplift_core.data.demo import demo_test

# Root may write anywhere, unless it gives that right up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
PYTHON = [*OBEYING_PERMISSIONS, sys.executable]
LIFTBOARD = [*PYTHON, "-m", "uplift_core.cli.main"]


@pytest.fixture
def installed(tmp_path):
    """The environment that runs the unpacked wheel."""
    site = tmp_path / "site"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    subprocess.run(["chmod", "-R", "a-w", site], check=True)
    search_path = os.pathsep.join([str(site), str(Path(__file__).with_name("offline"))])
    caches = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(site))
    yield {"PYTHONPATH": search_path, **caches}
    subprocess.run(["chmod", "-R", "u+w", site], check=True)


def test_a_read_only_install_trains_scores_and_serves_its_theme(installed, tmp_path, page):
    def run(*command):
        options = {"cwd": tmp_path, "env": os.environ | installed, "stdout": subprocess.PIPE}
        return subprocess.run(command, text=True, check=True, **options).stdout

    where = run(*PYTHON, "-c", "import uplift_core; print(uplift_core.__file__)")
    assert Path(where.strip()).is_relative_to(tmp_path)
    files = set((tmp_path / "site").rglob("*"))
    demo_test(1500).to_csv(tmp_path / "test.csv", index=False)
    run(*LIFTBOARD, *TRAIN)
    run(*LIFTBOARD, "score", "project", "--policy", "t", "--out", "a.csv", "--report", "a.html")
    assert len(pd.read_csv(tmp_path / "a.csv")) > 0
    assert "<h1>" in (tmp_path / "a.html").read_text(encoding="utf-8")

    command = [*LIFTBOARD, "--no-browser", "--port", "{port}"]
    with Server(tmp_path, command, cwd=tmp_path, **installed) as server:
        visit(page, server)
        config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
        primary = tuple(bytes.fromhex(config["theme"]["light"]["primaryColor"][1:]))
        demo = page.get_by_role("button", name="Try the demo")
        expect(demo).to_have_css("background-color", f"rgb{primary}")
        assert page.get_by_alt_text("Liftboard").evaluate("logo => logo.naturalWidth") > 0
        assert_no_error(page)
    assert set((tmp_path / "site").rglob("*")) == files and not list(tmp_path.rglob("*.nbi"))


def test_the_pins_meet_the_declared_dependencies():
    def pins(name):
        lines = map(Requirement, (ROOT / name).read_text().splitlines())
        return {pin.name: next(iter(pin.specifier)).version for pin in lines}

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    extras = declared["project"]["optional-dependencies"].values()
    for_tests = [*declared["dependency-groups"]["dev"], *(each for e in extras for each in e)]
    for_users, for_developers = pins("requirements.txt"), pins("requirements-dev.txt")
    assert for_users.items() <= for_developers.items()
    for pinned, needs in (
        (for_users, declared["project"]["dependencies"]),
        (for_developers, for_tests),
    ):
        for need in map(Requirement, needs):
            assert pinned[canonicalize_name(need.name)] in need.specifier, need
