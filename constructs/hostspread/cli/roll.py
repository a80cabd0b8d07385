"""`hostspread roll`: apply a disruptive change in safe steps."""

import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from hostspread.cli import flags, report
from hostspread.cloud import connection
from hostspread.cloud.census import with_statuses
from hostspread.findings import input_error
from hostspread.rolling.health import Health
from hostspread.rolling.outset import first_plan
from hostspread.rolling.proposal import Proposal, propose
from hostspread.rolling.rollout import Rollout
from hostspread.rolling.stops import Stopped, terraform_failed
from hostspread.terraform.binary import Terraform, TerraformError, stop_signals, terraform_in
from hostspread.terraform.disruption import read_disruption


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="STACK_FOLDER", help="such as cdktf.out/stacks/database")
    add("--auto-approve", action="store_true", help="do not ask before the first step")
    add(
        "--health",
        metavar="COMMAND",
        help="a shell command that must pass for each member before the next one changes; "
        "it gets the member in $HOSTSPREAD_NAME, $HOSTSPREAD_IP and others",
    )
    add(
        "--time-limit",
        type=_seconds,
        default=300,
        metavar="SECONDS",
        help="for each member to become active and healthy; default: 300",
    )
    add(
        "--terraform",
        default=os.environ.get("TERRAFORM_BINARY_NAME") or "terraform",
        metavar="PROGRAM",
        help="such as tofu; default: TERRAFORM_BINARY_NAME, or terraform",
    )
    add("--var", action="append", default=[], metavar="NAME=VALUE", help="passed to each plan; repeatable")
    add(
        "--var-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="passed to each plan; repeatable",
    )
    flags.add_terms(parser)
    report.add_waivers(parser)
    flags.add_cloud(parser)


def run(arguments: Namespace) -> int:
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)
    options = [f"-var-file={path.absolute()}" for path in arguments.var_file]
    with terraform_in(
        arguments.folder,
        arguments.terraform,
        plan_options=[*options, *(f"-var={setting}" for setting in arguments.var)],
        environment=connection.provider_variables(arguments.os_cloud),
        progress=_say_within_step,
    ) as terraform:
        try:
            _roll(terraform, arguments)
            return 0
        except Stopped as stopped:
            report.print_findings(stopped.findings)
        except TerraformError as error:
            report.print_findings([terraform_failed(error)])
        except KeyboardInterrupt:
            _say("Interrupted. Run the same command to continue.")
            raise
    return 1


def _roll(terraform: Terraform, arguments: Namespace) -> None:
    terms, waivers = flags.terms(arguments), report.waivers(arguments)
    _say(f"Planning {arguments.folder}")
    whole = first_plan(terraform, arguments.os_cloud)
    if whole.empty:
        unchecked = " No member's health was checked." if arguments.health else ""
        return _say(f"Nothing to roll: the plan is empty.{unchecked}")
    with connection.connect(arguments.os_cloud) as cloud:
        proposal = propose(whole.plan, with_statuses(read_disruption(whole.plan), cloud), terms, waivers)
        _show(proposal, arguments.health)
        if not arguments.auto_approve:
            _ask()
        health = Health(command=arguments.health, seconds=arguments.time_limit, progress=_say_within_step)
        Rollout(proposal=proposal, terraform=terraform, cloud=cloud, health=health, progress=_say).run()
    return _say("Done: the plan is empty.")


def _show(proposal: Proposal, health: str | None) -> None:
    report.print_findings(proposal.findings)
    if proposal.new_rules:
        _say("Before the first step:")
        for address in proposal.new_rules:
            _say(f"     {address}: create")
    for number, step in enumerate(proposal.steps, 1):
        _say(f"{number:>3}. {step}")
    if proposal.others:
        _say(
            "Also, with the first step that needs it or else at the end:"
            if proposal.steps
            else "In one step:"
        )
        for change in proposal.others:
            _say(f"     {change.address}: {', '.join(change.actions)}")
    elif not proposal.steps:
        _say("No resource changes; only outputs or imports do.")
    if proposal.steps:
        check = "and pass the health command" if health else "(with no --health, nothing tests its software)"
        _say(f"After each step the member must be ACTIVE {check}.")
    _say()


def _say(line: str = "") -> None:
    print(report.printable(line), flush=True)


def _say_within_step(line: str) -> None:
    _say(f"    {line}")


def _ask() -> None:
    print("Apply these steps? Only 'yes' goes ahead: ", end="", flush=True)
    answer = sys.stdin.buffer.readline() if sys.stdin else b""  # there is none if it was closed
    if not (answer and sys.stdin.isatty()):  # a terminal has echoed the line's end
        _say()
    if not answer:
        raise input_error(None, "there is nobody to ask, so nothing was changed", "pass --auto-approve")
    if answer.strip() != b"yes":
        raise Stopped.by("not-approved", "nothing was changed", "answer yes, or pass --auto-approve")


def _seconds(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 86400:
        raise ArgumentTypeError(f"{text!r} is not a whole number of seconds from 1 to 86400")
    return int(text)
