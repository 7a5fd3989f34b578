"""The flags for rows that are orders, in a test or in a campaign's outcomes."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from uplift_core.data.order_rules import Amounts, OrderRules


def add_order_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("orders", "Those left out are worked out.").add_argument
    add("--order-id", metavar="COL", help="the column that names the order; '' for none")
    add("--order-status", metavar="COL", help="the column that says if it stands; '' for none")
    meaning = "an amount is its order's total, its line's, or the price of one unit"
    add("--amounts", choices=get_args(Amounts), help=meaning)
    add("--cancelled", action="append", metavar="STATUS", help="such orders add nothing")
    add("--counted", action="append", metavar="STATUS", help="such orders count")


def order_rules(args: Namespace) -> OrderRules:
    statuses = tuple(args.cancelled or ()), tuple(args.counted or ())
    return OrderRules(args.order_id, args.order_status, args.amounts, *statuses)
