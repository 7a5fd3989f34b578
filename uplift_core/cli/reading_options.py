"""The flags that say how to read a file: a test, an audience, opt-outs or later outcomes."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import get_args

from uplift_core.errors import InputError
from uplift_core.reading.source import DateOrder, DecimalMark, Kind, Part, Source

COLUMN_SETTINGS = {"kind": Kind, "decimal": DecimalMark, "date_order": DateOrder}


def add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--encoding",
        action="append",
        metavar="[FILE=]NAME",
        help="such as utf-8 or windows-1252; name the file unless it is the command's main one",
    )
    add("--kind", action="append", metavar="COL=KIND", help=", ".join(get_args(Kind)))
    add("--decimal", action="append", metavar="COL=MARK", help="point or comma")
    add("--date-order", action="append", metavar="COL=ORDER", help="day-first or month-first")


def reading_source(path: str, args: Namespace) -> Source:
    """The command's main file, with the flags of `add_reading_options`."""
    return with_reading_options(Source(str(path), args.sheet), args)


def with_reading_options(source: Source, args: Namespace) -> Source:
    """The command's main source, with its files' encodings and what was said of its columns."""

    def encoded(part: Part) -> Part:
        return replace(part, encoding=given_encoding(part.path, args, part.path == source.path))

    source = source.with_each_part(encoded)
    for setting, choices in COLUMN_SETTINGS.items():
        for text in getattr(args, setting) or []:
            column, _, choice = text.rpartition("=")
            if not column or choice not in get_args(choices):
                forms = " or ".join(f"COL={option}" for option in get_args(choices))
                raise InputError(f'--{setting.replace("_", "-")} takes {forms}, not "{text}".')
            source = source.overriding(column, **{setting: choice})
    return source


def given_encoding(path: str, args: Namespace, is_main: bool = False) -> str | None:
    """A bare name is for the main file alone: opt-outs often come from another program."""
    pairs = (text.rpartition("=") for text in args.encoding or [])
    by_file = {file: name for file, _, name in pairs}
    for file in by_file:
        if file and not Path(file).exists() and file not in _names_of_files(args):
            raise InputError(f'--encoding names the file "{file}", and there is no such file.')
    named = by_file.get(str(path)) or by_file.get(Path(path).name)
    return named or (by_file.get("") if is_main else None)


def _names_of_files(args: Namespace) -> set[str]:
    """Any of the command's words may be a file's path, or ARM=path."""
    lists = (value if isinstance(value, list) else [value] for value in vars(args).values())
    return {Path(str(word).rpartition("=")[2]).name for words in lists for word in words}
