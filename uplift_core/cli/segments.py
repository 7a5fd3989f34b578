"""`liftboard segments`"""

import sys
from argparse import Namespace
from functools import partial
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
    from uplift_core.report import formats, segment_tables, segment_words
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.report.segment_sql import case_expression, day_words
    from uplift_core.report.tables import as_text
    from uplift_core.store.audience_answers import send_day_of_test
    from uplift_core.store.choices import read_economics
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.study.doubly_robust import DRScores
    from uplift_core.study.segments.importance import uplift_importance
    from uplift_core.study.segments.summary import find_segments

    project = Project.open(args.project)
    trained = require_run(project)
    eval_rows = trained.study.eval_rows
    economics = read_economics(project)
    remark(sample_notice(trained.study, economics))
    sent = send_day_of_test(project, trained)
    found = find_segments(DRScores(trained.study, economics)).counted_from(sent)
    findings = segment_words.findings(found, eval_rows)
    sql = case_expression(found, args.dialect, args.sent)
    if args.sql:
        if not found.confirmed:
            complain(findings[0])
        if args.sent is None and (counted := day_words(found, args.dialect, None)):
            remark(f"{counted} For another send, add --sent DATE or --sent today.")
        _print_exactly(sql)
        return
    importance = uplift_importance(trained.study, trained.scorer)
    if args.json:
        print_json(segment_tables.segments_json(found, importance, eval_rows, sql))
        return
    write = partial(segment_words.change_words, eval_rows=eval_rows)
    tables = [
        as_text(segment_tables.segment_rows(found, eval_rows) if found.confirmed else [], write),
        as_text(segment_tables.importance_rows(importance), formats.percent_estimate),
    ]
    written = [frame_as_table(table) for table in tables if len(table)]
    method = segment_words.method_words(found) if found.confirmed else ""
    say("\n".join(findings), segment_words.basis_words(eval_rows, sent), *written, method)


def _print_exactly(sql: str) -> None:
    """A file must get every character of a name, though a terminal must not."""
    if sys.stdout.isatty():
        say(sql)
    else:
        print_exactly(sql)
