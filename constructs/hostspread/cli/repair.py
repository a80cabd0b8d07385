"""`hostspread repair`: mend what `audit` finds, one member at a time."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from hostspread.cli import flags, report, stepping
from hostspread.findings import counted
from hostspread.findings.waivers import mark_waived
from hostspread.operations.repair import Request, repair
from hostspread.operations.roll.engine import Account, Waiter


def add_arguments(parser: ArgumentParser) -> None:
    add, hosts = (
        parser.add_argument,
        partial(parser.add_argument, action="append", default=[], metavar="HOST"),
    )
    add("folder", type=Path, nargs="?", metavar="STACK_FOLDER", help="needed only to replace a server")
    hosts("--drain", help="move every server off this host, named as on audit's map; repeatable")
    hosts("--fenced", help="the operator has told you that this host is powered off; repeatable")
    add("--shelve", action="store_true", help="move servers by shelving, even if migration is allowed")
    flags.add_scope(parser)
    stepping.add_arguments(parser)


def run(arguments: Namespace) -> int:
    return stepping.attend("repair", arguments, partial(_repair, arguments))


def _repair(arguments: Namespace, waiter: Waiter, account: Account) -> int:
    settings, approve = stepping.settings(arguments), partial(stepping.approve, arguments)
    request = Request(
        cloud=arguments.os_cloud,
        stack=arguments.stack,
        all_projects=arguments.all_projects,
        drain=arguments.drain,
        fenced=arguments.fenced,
        shelve=arguments.shelve,
    )
    if settings.batch > 1:
        stepping.say("--batch has no effect here: servers that move together can land on one host.")
    with (
        stepping.terraform(arguments.folder, arguments, waiter)
        if arguments.folder
        else nullcontext() as terraform
    ):
        left = repair(request, terraform, settings, approve=approve, waiter=waiter, account=account)
    report.print_findings(left := mark_waived(left, settings.waivers))
    if not account.done and not (settings.ready or settings.health):
        stepping.say(stepping.what_is_tested(arguments))
    done = f"Repaired: {', '.join(dict.fromkeys(account.done))}." if account.done else "Nothing was changed."
    remaining = sum(finding.severity != "info" for finding in left)
    stepping.say(
        f"{done} Left to see to: {counted(remaining, 'finding')}." if remaining else f"{done} audit is quiet."
    )
    return int(any(finding.severity == "error" for finding in left))
