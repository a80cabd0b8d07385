"""`hostspread roll`: apply a disruptive change in safe steps."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hostspread.cli import report, stepping
from hostspread.operations.roll import roll
from hostspread.operations.roll.engine import Account, Waiter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="STACK_FOLDER", help="such as cdktf.out/stacks/database")
    stepping.add_arguments(parser)


def run(arguments: Namespace) -> int:
    return stepping.attend("roll", arguments, partial(_roll, arguments))


def _roll(arguments: Namespace, waiter: Waiter, account: Account) -> int:
    settings, approve = stepping.settings(arguments), partial(stepping.approve, arguments)
    with stepping.terraform(arguments.folder, arguments, waiter) as terraform:
        stepping.say(f"Planning {arguments.folder}")
        changed, warnings = roll(
            terraform, arguments.os_cloud, settings, approve=approve, waiter=waiter, account=account
        )
    report.print_findings(warnings)
    if not changed and not (arguments.ready or arguments.health):
        stepping.say(stepping.what_is_tested(arguments))
    stepping.say(
        f"{'Done' if changed else 'Nothing to roll'}: the plan is empty. No pool is below its minimum."
    )
    return 0
