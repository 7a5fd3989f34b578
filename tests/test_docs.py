"""The manual's commands and snippets run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from uplift_core.cli.main import build_parser, main
from uplift_core.data import demo

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [code for named, code in FENCED.findall(text_of(page)) if named == language]


def commands(script):
    """Without the remarks beside them, or options in brackets."""
    lines = re.sub(r"\s*\\\n\s*", " ", script).splitlines()
    bare = (re.sub(r" \[.*?\]| {3,}.*", "", line.strip()) for line in lines)
    return [shlex.split(line, comments=True) for line in bare if line]


def indented_commands(page):
    shown = re.findall(r"^    liftboard (?:.*\\\n)*.*", text_of(page), re.MULTILINE)
    return commands("\n".join(shown))


def run(program, *arguments):
    if program == "python":
        subprocess.run([sys.executable, *arguments], check=True)
    else:
        assert program == "liftboard" and main(list(arguments)) == 0, arguments


def test_the_python_snippets_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(DOCS / "python.md", "python")), {})
    assert "would buy" in capsys.readouterr().out


def test_the_commands_run_from_a_test_to_a_measured_campaign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in commands("\n".join(blocks(DOCS / "command-line.md", "sh"))):
        run(*command)
    assert len(pd.read_csv("list.csv")) > 0

    audience = demo.demo_audience(2000)
    audience.to_csv("audience.csv", index=False)
    audience[["customer_id"]][:50].to_csv("opted_out.csv", index=False)
    audience[["customer_id"]][::4].assign(purchased=1).to_csv("orders.csv", index=False)
    stand_ins = {"PROJECT": "coupons", "AUDIENCE": "audience.csv"}
    for name in ("campaigns.md", "segments.md", "comparing.md"):
        for command in indented_commands(DOCS / name):
            if command[1] != "backtest":  # The demo's test has no dates.
                run(*(stand_ins.get(word, word) for word in command))
    assert Path("report.html").exists() and Path("LIST.csv").exists()


def test_every_command_shown_anywhere_is_understood():
    shown = [command for page in PAGES for command in indented_commands(page)]
    shown += [c for page in PAGES for script in blocks(page, "sh") for c in commands(script)]
    ours = [command[1:] for command in shown if command[:1] == ["liftboard"]]
    assert len(ours) > 10
    for arguments in ours:
        if "--help" not in arguments:
            build_parser().parse_args(arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", text_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
