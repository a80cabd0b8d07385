"""`hostspread roll`: apply a disruptive change in safe steps."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hostspread.cli import stepping
from hostspread.maintenance.reports import RunReport
from hostspread.operations.roll import roll


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="STACK_FOLDER", help="such as cdktf.out/stacks/database")
    parser.add_argument(
        "--batch",
        type=partial(stepping.whole_number, "members", 1, 1000),
        default=1,
        metavar="N",
        help="change up to N members at once, as far as their pools can spare them; default: 1",
    )
    stepping.add_arguments(parser)


def run(arguments: Namespace) -> int:
    return stepping.attend(partial(roll, arguments.folder, batch=arguments.batch), arguments, _last_words)


def _last_words(report: RunReport) -> str | None:
    if not report.succeeded:
        return None
    return (
        f"{'Done' if report.acted else 'Nothing to roll'}: the plan is empty. No pool is below its minimum."
    )
