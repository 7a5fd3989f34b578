"""`liftboard`: the dashboard, or one command. Heavy imports wait until a command needs them."""

import argparse
import os
import re
import sys
from typing import NoReturn

from uplift_core import __version__
from uplift_core.cli import backtest, compare, inspect, measure, score, segments, train
from uplift_core.cli.data_options import add_scheduler_option
from uplift_core.cli.output import complain, explain, spell_out_missing_characters
from uplift_core.errors import OUT_OF_MEMORY, InputError

COMMANDS = (inspect, train, segments, score, measure, compare, backtest)
BAD_INPUT, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> Parser:
    parser = Parser(
        prog="liftboard",
        description="Uplift analysis and targeting. With no command, opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"liftboard {__version__}")
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next free one")
    parser.add_argument("--host", default="127.0.0.1", help="any other address demands sign-in")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--data-dir", metavar="DIR", help="offer this folder's files for reading")
    add_scheduler_option(parser, "work on folders of Parquet files")
    parser.set_defaults(run=_dashboard, scheduler=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in COMMANDS:
        command.add_to(commands)
    return parser


def _dashboard(args: argparse.Namespace) -> None:
    from uplift_core.server.launch import launch

    launch(args.port, args.host, not args.no_browser, args.data_dir, args.scheduler)


def _as_text(arguments: list[str]) -> list[str]:
    """Python stands in for bytes that are not text with characters that cannot be stored."""
    for argument in arguments:
        if re.search("[\udc80-\udcff]", argument):
            raise InputError(f"{argument!r} is not valid text in this terminal. Rename it.")
    return arguments


def main(arguments: list[str] | None = None) -> int:
    spell_out_missing_characters()
    try:
        args = build_parser().parse_args(_as_text(sys.argv[1:] if arguments is None else arguments))
        args.run(args)
        sys.stdout.flush()
    except InputError as error:
        explain(error)
        return BAD_INPUT
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        complain(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
        return BAD_INPUT
    except MemoryError:
        complain(OUT_OF_MEMORY)
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("stopped. Earlier results are unchanged.")
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
