"""`liftboard inspect`"""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from uplift_core.cli.data_options import add_data_options, source_and_roles
from uplift_core.cli.output import frame_as_table, print_json, say

if TYPE_CHECKING:
    from uplift_core.data.summary import Summary


def add_to(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="read and check a test, without training")
    parser.add_argument("file", metavar="FILE", help="the test, with a row for each customer")
    add_data_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.data.summary import inspect_json
    from uplift_core.workflow.load import check_test

    summary = check_test(*source_and_roles(args))
    if args.json:
        print_json(inspect_json(summary))
    else:
        say(*describe(summary))


def describe(summary: "Summary") -> list[str]:
    from uplift_core.report.ab_result import arms_table

    roles = summary.roles
    is_open = roles.lower_is_better is None
    direction = (
        "which way is better is not yet known" if is_open else f"{summary.outcome.better} is better"
    )
    passed = [check.name for check in summary.checks if check.level == "ok"]
    findings = [f"[{c.level}] {c.name}: {c.with_flags}" for c in summary.checks if c.level != "ok"]
    return [
        frame_as_table(arms_table(summary).text),
        f"Treatment: {roles.treatment} (control: {roles.control})\n"
        f"Outcome: {roles.outcome} ({direction})\n"
        f"ID: {summary.id_column or 'none'}\nFeatures: {', '.join(summary.features) or 'none'}",
        "\n".join(f"Left out {name}: {reason}" for name, reason in summary.left_out.items()),
        "\n".join(summary.remarks),
        "\n".join([*findings, f"[ok] Checks passed: {', '.join(passed) or 'none'}."]),
    ]
