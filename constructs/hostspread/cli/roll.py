"""`hostspread roll`: apply a disruptive change in safe steps."""

from argparse import ArgumentParser, Namespace
from functools import partial

from hostspread.cli import flags, stepping
from hostspread.maintenance.reports import RunReport
from hostspread.operations.roll import roll
from hostspread.projects.cdktf_project import folder_or_stacks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "stacks",
        nargs="*",
        metavar="STACK",
        help="stacks of the project in this folder, or '*' for all; a program of one stack needs no name. "
        "Or else one folder of Terraform files",
    )
    parser.add_argument(
        "--restart",
        action="append",
        default=[],
        metavar="NAME",
        help="restart these servers in turn, with their disks intact; * stands for any text; repeatable",
    )
    parser.add_argument(
        "--batch",
        type=partial(flags.whole_number, "members", 1, 1000),
        metavar="N",
        help="change up to N members at once, as far as their pools can spare them; default: as each pool's "
        "policy says, or 1",
    )
    stepping.add_arguments(parser)


def run(arguments: Namespace) -> int:
    folder, stacks = folder_or_stacks(arguments.stacks)
    work = partial(roll, folder, stacks=stacks, restart=arguments.restart, batch=arguments.batch)
    return stepping.attend(work, arguments, _last_words)


def _last_words(report: RunReport) -> str | None:
    if not report.succeeded:
        return None
    return f"{'Done' if report.acted else 'Nothing to roll'}: the plan is empty. No pool is below its quorum."
