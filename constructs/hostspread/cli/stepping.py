"""What `roll` and `repair` share: their flags, the question before the first step, and the last words."""

import shlex
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from hostspread.cli import flags, report
from hostspread.cloud import credentials
from hostspread.findings import input_error
from hostspread.impact.options import GuardOptions
from hostspread.operations.roll.engine import Account, Settings, Waiter
from hostspread.operations.roll.proposal import Proposal
from hostspread.operations.roll.stops import Stopped
from hostspread.terraform.binary import Terraform, stop_signals, terraform_in
from hostspread.terraform.sources import Variables

_COMMANDS = {
    "--ready": "a shell command that passes for a member that serves, whatever its version; "
    "it gets the member in $HOSTSPREAD_NAME, $HOSTSPREAD_IP and others",
    "--health": "one that must pass for each changed member; it may test for the new version",
    "--before": "one to run before a member goes down, such as a switchover; if it fails, the member stays",
    "--after": "one to run when the member serves again",
}


def add_arguments(parser: ArgumentParser) -> None:
    add, repeatable = parser.add_argument, partial(parser.add_argument, action="append", default=[])
    add("--auto-approve", action="store_true", help="do not ask before the first step")
    for flag, meaning in _COMMANDS.items():
        add(flag, metavar="COMMAND", help=meaning)
    repeatable("--last", metavar="NAME", help="keep this server, such as a leader, for the end; repeatable")
    repeatable("--replace", metavar="NAME", help="replace this server, with no edit; repeatable")
    add(
        "--batch",
        type=partial(_whole_number, "members", 1000),
        default=1,
        metavar="N",
        help="change up to N members at once, as far as their pools can spare them; default: 1",
    )
    add(
        "--time-limit",
        type=partial(_whole_number, "seconds", 86400),
        default=300,
        metavar="SECONDS",
        help="for each command, and for each member to serve again; default: 300",
    )
    flags.add_terraform(parser)
    flags.add_guard_options(parser)
    report.add_waivers(parser)
    flags.add_cloud(parser)


def settings(arguments: Namespace) -> Settings:
    for flag in _COMMANDS:  # an unset shell variable would switch the test off
        if (command := getattr(arguments, flag[2:])) is not None and not command.strip():
            raise input_error(flag, "the command is empty", "give a shell command, or leave the flag out")
    return Settings(
        ready=arguments.ready,
        health=arguments.health,
        before=arguments.before,
        after=arguments.after,
        seconds=arguments.time_limit,
        batch=arguments.batch,
        last=arguments.last,
        replace=arguments.replace,
        options=GuardOptions.of(dict(arguments.quorum), arguments.allow_destroy),
        waivers=report.waivers(arguments),
    )


def terraform(folder: Path, arguments: Namespace, waiter: Waiter) -> AbstractContextManager[Terraform]:
    return terraform_in(
        folder,
        arguments.terraform,
        variables=Variables(dict(arguments.var), arguments.var_file).options(),
        environment=credentials.provider_variables(arguments.os_cloud),
        progress=waiter.note,
        lock_seconds=waiter.briefly,
        silence_seconds=waiter.for_cloud,
    )


def attend(command: str, arguments: Namespace, work: Callable[[Waiter, Account], int]) -> int:
    """Run the work. If it stops, say what is done, what is not, and how to go on."""
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)
    account = Account()
    try:
        return work(Waiter(say, arguments.time_limit), account)
    except Stopped as stopped:
        report.print_findings(stopped.findings)
        if lines := list(account.lines()):
            for line in lines:
                say(line)
            say(f"Next: remove the cause, and run the same `hostspread {command}` command{_edit(account)}.")
        return 1
    except KeyboardInterrupt:
        for line in account.lines():
            say(line)
        say(f"Interrupted. Run the same command{_edit(account)} to continue.")
        raise


def approve(arguments: Namespace, proposal: Proposal) -> None:
    report.print_findings(proposal.findings)
    if proposal.new_rules:
        say("Before the first step:")
        for address in proposal.new_rules:
            say(f"     {address}: create")
    for number, step in enumerate(proposal.steps, 1):
        say(f"{number:>3}. {step}")
    if proposal.others:
        say(
            "Also, with the first step that needs it or else at the end:"
            if proposal.steps
            else "In one step:"
        )
        for change in proposal.others:
            say(f"     {change.summary}")
    elif not proposal.steps:
        say("No resource changes; only outputs or imports do.")
    if proposal.steps:
        say(what_is_tested(arguments))
    say()
    if not arguments.auto_approve:
        ask()


def what_is_tested(arguments: Namespace) -> str:
    if arguments.ready:
        return "A member counts as up while it is ACTIVE, has its volumes and passes --ready."
    if arguments.health:
        return (
            "A changed member must be ACTIVE and pass --health. If that fails on all that have not changed, "
            "a dead one among them cannot be seen: --ready would show it."
        )
    return (
        "With neither --ready nor --health, only the cloud's word is taken. A member whose software or host "
        "is dead can still show as ACTIVE, and then counts as up."
    )


def say(line: str = "") -> None:
    print(report.printable(line), flush=True)


def ask() -> None:
    print("Apply these steps? Only 'yes' goes ahead: ", end="", flush=True)
    answer = sys.stdin.buffer.readline() if sys.stdin else b""  # there is none if it was closed
    if not (answer and sys.stdin.isatty()):  # a terminal has echoed the line's end
        say()
    if not answer:
        summary = "cannot ask for confirmation, as standard input is empty; nothing was changed"
        raise input_error(None, summary, "pass --auto-approve")
    if answer.strip() != b"yes":
        raise Stopped.by("not-approved", "nothing was changed", "answer yes, or pass --auto-approve")


def _edit(account: Account) -> str:
    """The command itself is not repeated, as its variables and hooks may hold secrets."""
    if not (names := account.to_leave_out()):
        return ""
    left = [each for name in names for each in account.replaced[name] if each not in account.done]

    def flags_for(some: list[str]) -> str:
        return shlex.join(word for name in some for word in ("--replace", name))

    return f", without {flags_for(names)}" + (f" and with {flags_for(left)}" if left else "")


def _whole_number(unit: str, most: int, text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= most:
        raise ArgumentTypeError(f"{text!r} is not a whole number of {unit} from 1 to {most}")
    return int(text)
