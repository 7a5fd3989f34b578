"""Every release opens the projects that earlier ones saved, and gets the same from them."""

import json
import shutil

import pandas as pd
import pytest

from tests.stored_project.make import HERE, answers
from uplift_core.project.campaigns import open_campaign
from uplift_core.project.store import FORMAT_VERSION, Project


def flat(document):
    return pd.json_normalize(document).iloc[0].to_dict()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_project_gives_its_verdict_lists_and_forecast(version, tmp_path, monkeypatch):
    folder = shutil.copytree(HERE / f"format-{version}", tmp_path / "copy")
    monkeypatch.chdir(folder)
    expected, found = json.loads((folder / "answers.json").read_text()), answers()
    assert found.pop("lists") == expected.pop("lists")
    found, expected = flat(found), flat(expected)
    # Later releases may say more.
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert b"May" in open_campaign(Project.open("project"), "May").report()
