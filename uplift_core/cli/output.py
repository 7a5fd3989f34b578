"""Results to standard output, and progress to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(*paragraphs: str) -> None:
    text = _harmless("\n\n".join(filter(None, paragraphs)))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), end="\n\n")


def warn(*messages: str) -> None:
    for message in messages:
        print(f"Warning: {_harmless(message)}", file=sys.stderr)


def remark(text: str) -> None:
    """To standard error, so that it is seen beside JSON and SQL too."""
    if text:
        print(_harmless(text), file=sys.stderr)


def complain(message: str) -> None:
    print(f"liftboard: {_harmless(message)}", file=sys.stderr)


def _harmless(text: str) -> str:
    """Names come from users' files, and must not reach the terminal as escape codes."""
    return CONTROL_CHARACTERS.sub(" ", text)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=1))


def as_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))
    return "\n".join(lines)


def frame_as_table(text: "pd.DataFrame") -> str:
    return as_table(list(text), text.to_numpy().tolist())


class Progress:
    """One line that is rewritten on a terminal; in a log, a line for each tenth."""

    def __init__(self) -> None:
        self._tenth = -1

    def __call__(self, fraction: float, text: str) -> None:
        line = f"{fraction:4.0%} {_harmless(text)}"
        if sys.stderr.isatty():
            print(f"\r{line:<60}", end="\n" if fraction >= 1 else "", file=sys.stderr, flush=True)
        elif int(fraction * 10) > self._tenth:
            self._tenth = int(fraction * 10)
            print(line, file=sys.stderr, flush=True)
