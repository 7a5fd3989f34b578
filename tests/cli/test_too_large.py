import json

import pytest

from uplift_core import memory
from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test


@pytest.fixture
def file(tmp_path):
    demo_test(4000).to_csv(tmp_path / "test.csv", index=False)
    return str(tmp_path / "test.csv")


def test_a_file_that_cannot_fit_is_refused_with_the_size_that_would(file, capsys, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 240_000)
    assert main(["inspect", file]) == 2
    assert "about 2,000 rows would" in capsys.readouterr().err
    assert main(["inspect", file, "--sample", "40%", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["rows"] == pytest.approx(1600, abs=100)
    assert any(f"{4000 - result['rows']:,}" in note for note in result["notes"])


def test_training_that_cannot_fit_is_refused_before_it_starts(file, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 1_000_000)
    assert main(["train", file, "--project", str(tmp_path / "p")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "--sample 30%" in message
