"""Results to standard output, and progress to standard error."""

import codecs
import io
import json
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from uplift_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "±": "+/-", "×": "x", "≤": "<=", "≥": ">=", "→": "->", "…": "..."}
    | {"“": '"', "”": '"', "‘": "'", "’": "'"}
)


def spell_out_missing_characters() -> None:
    """Redirected output is Windows-1252 on Windows, which has no true minus sign."""
    codecs.register_error("spell-out", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")


def _spelt_out(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return missing.translate(IN_ASCII).encode("ascii", "backslashreplace"), error.end


def say(*paragraphs: str) -> None:
    print(_harmless("\n\n".join(filter(None, paragraphs))), end="\n\n")


def print_exactly(text: str) -> None:
    """For text that a program will read, such as SQL: UTF-8 on every system, and never respelt."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(text)


def warn(*messages: str) -> None:
    for message in messages:
        print(f"Warning: {_harmless(message)}", file=sys.stderr)


def remark(text: str) -> None:
    """To standard error, so that it is seen beside JSON and SQL too."""
    if text:
        print(_harmless(text), file=sys.stderr)


def complain(message: str) -> None:
    print(f"liftboard: {_harmless(message)}", file=sys.stderr)


def explain(error: InputError) -> None:
    """The layers below say what would help. Only here is it known which flag does that."""
    from uplift_core.memory import TooLarge

    flag = (
        f" For that, add --sample {error.sample or 'SHARE'}." if isinstance(error, TooLarge) else ""
    )
    complain(f"{error}{flag}")


def _harmless(text: str) -> str:
    """Names come from users' files, and must not reach the terminal as escape codes."""
    return CONTROL_CHARACTERS.sub(" ", text)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=1))


def as_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells stay as they are written: an arm called 007 or 1e3 is not a number."""
    from tabulate import tabulate  # Slow to import, and the help never needs it.

    # tabulate would take an escape code for a colour, and a line break for a taller row.
    cells = [[_harmless(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    return tabulate(cells, tablefmt="plain", disable_numparse=True, preserve_whitespace=True)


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
