"""`liftboard segments`"""

import sys
from argparse import Namespace
from typing import Any

from uplift_core.cli.output import complain, frame_as_table, print_exactly, print_json, remark, say
from uplift_core.report.sql_dialects import DIALECTS, STANDARD


def add_to(commands: Any) -> None:
    parser = commands.add_parser("segments", help="say who responds, as a few rules")
    parser.add_argument("project", metavar="PROJECT", help="the folder of a trained project")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--sql", action="store_true", help="print only the rules, as a SQL CASE expression")
    form("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--dialect", choices=DIALECTS, default=STANDARD, help="the database that the SQL is for"
    )
    parser.add_argument(
        "--sent",
        metavar="DATE",
        help="the day from which the SQL counts dates back; today is the day on which it runs",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.report.segment_sql import day_words
    from uplift_core.store.project import Project
    from uplift_core.workflow.segments import segments

    result = segments(Project.open(args.project))
    remark(sample_notice(result.decided.run.study, result.decided.economics))
    sql = result.sql(args.dialect, args.sent)  # A wrong day is refused whatever is printed.
    if args.sql:
        if not result.found.confirmed:
            complain(result.findings[0])
        if args.sent is None and (counted := day_words(result.found, args.dialect, None)):
            remark(f"{counted} For another send, add --sent DATE or --sent today.")
        _print_exactly(sql)
    elif args.json:
        print_json(result.to_json(args.dialect, args.sent))
    else:
        say(*result.paragraphs(frame_as_table))


def _print_exactly(sql: str) -> None:
    """A file must get every character of a name, though a terminal must not."""
    if sys.stdout.isatty():
        say(sql)
    else:
        print_exactly(sql)
