import os
import random
import secrets
import sys
from pathlib import Path

import pytest

from tests.windows import rules

MAIN_MODULE = sys.modules["__main__"]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """AppTest leaves its page as the main module, which Dask's workers would run as they start."""
    sys.modules["__main__"] = MAIN_MODULE


@pytest.fixture(scope="session")
def shared():
    """The folder of public experiments and sample inputs."""
    folder = os.environ.get("LIFTBOARD_SHARED")
    if not folder:
        pytest.skip("LIFTBOARD_SHARED does not name the folder of test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Keeps fixtures of a wider scope, too, away from the user's own projects and settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LIFTBOARD_") and name != "LIFTBOARD_SHARED":
                patch.delenv(name)
        patch.setenv("LIFTBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def liftboard_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LIFTBOARD_HOME", str(home))
    return home


@pytest.fixture
def windows_rules(monkeypatch):
    """Windows' rules for files and redirected output, here and in every process started here."""
    if os.name == "nt":
        return
    monkeypatch.setenv(rules.VARIABLE, str(os.getpid()))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("PYTHONPATH", str(Path(rules.__file__).with_name("site")), os.pathsep)
    rules.install(monkeypatch.setattr)


@pytest.fixture(autouse=True)
def _repeatable_campaigns(monkeypatch):
    """Each campaign still draws a fresh seed, but a test sees the same ones on every run."""
    monkeypatch.setattr(secrets, "randbelow", random.Random(0).randrange)
