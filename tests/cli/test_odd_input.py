import subprocess
import sys

import pytest

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test

MEASURE = "measure", "project", "test.csv", "--campaign", "May", "--outcome", "purchased"


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo_test(900).to_csv("test.csv", index=False)
    (tmp_path / "colours.csv").write_text("a\x1b[31m,b\n1,2\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", ""], 'no file ""'),
        (["inspect", "colours.csv", "--outcome", "b"], "--treatment 'a [31m'"),
        (["inspect", "test.csv", "--stack-sheet", "Mailed"], "not a workbook"),
        (["train", "test.csv", "--project", "test.csv/project"], "cannot be used"),
        (["train", "test.csv", "--project", "M\udce4rz"], "not valid text"),
        (["compare", "x" * 300], "cannot be used"),
        ([*MEASURE, "--next-test", "next.csv"], "ends in .parquet"),
    ],
)
def test_it_gets_one_plain_message_and_status_2(capsys, arguments, message):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_reader_that_stops_early_causes_no_traceback():
    command = [sys.executable, "-m", "uplift_core.cli.main", "inspect", "test.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
