"""`hostspread roll`: apply a disruptive change in safe steps."""

import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from hostspread.cli import flags, report
from hostspread.cli.rolling import Stopped, say
from hostspread.cli.rolling.health import Health
from hostspread.cli.rolling.outset import first_plan
from hostspread.cli.rolling.rollout import Rollout, describe, failure, refuse
from hostspread.cloud import connection
from hostspread.cloud.census import with_statuses
from hostspread.findings import input_error
from hostspread.placement.guard import other_harm, tallies
from hostspread.placement.steps import Step, arrange, rehearse, relied_on
from hostspread.placement.waivers import waive
from hostspread.terraform.binary import Terraform, TerraformError, terraform_in
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.plan import Plan
from hostspread.terraform.targets import is_pending, obstacles, read_work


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = [f"-var-file={path.absolute()}" for path in arguments.var_file]
    with terraform_in(
        arguments.folder,
        arguments.terraform,
        plan_options=[*options, *(f"-var={setting}" for setting in arguments.var)],
        environment=_credentials(arguments.os_cloud),
        progress=lambda line: say(f"    {line}"),
    ) as terraform:
        try:
            _roll(terraform, arguments)
            return 0
        except Stopped as stopped:
            report.print_findings(stopped.findings)
        except TerraformError as error:
            report.print_findings([failure(error, terraform)])
        except KeyboardInterrupt:
            say("Interrupted. Run the same command to continue.")
            raise
    return 1


def _roll(terraform: Terraform, arguments: Namespace) -> None:
    terms, waivers = flags.terms(arguments), report.waivers(arguments)
    say(f"Planning {arguments.folder}")
    whole = first_plan(terraform, arguments.os_cloud)
    if whole.empty:
        return say("Nothing to roll: the plan is empty.")
    refuse(list(obstacles(whole.plan, terraform.program)), ())
    with connection.connect(arguments.os_cloud) as cloud:
        disruption = with_statuses(read_disruption(whole.plan), cloud)
        tallies(disruption, terms)  # refuses a name that matches nothing; later, a step may have removed it
        terms = evolve(terms, needs=[evolve(need, must_match=False) for need in terms.needs])
        steps = arrange(disruption, read_work(whole.plan))
        harm = list(other_harm(disruption, terms))
        refusals = {finding.place: finding for finding in reversed([*rehearse(disruption, steps, terms)])}
        findings = [*harm, *refusals.values()]
        refuse(findings, waivers)
        report.print_findings(waive(findings, waivers))
        _show(steps, whole.plan, arguments.health)
        if not arguments.auto_approve:
            _ask()
        health = Health(command=arguments.health, seconds=arguments.time_limit)
        rollout = Rollout(terraform=terraform, cloud=cloud, terms=terms, waivers=waivers, health=health)
        rollout.run(steps, relied_on(disruption, steps, terms))
    return say("Done: the plan is empty.")


def _show(steps: Sequence[Step], plan: Plan, health: str | None) -> None:
    for number, step in enumerate(steps, 1):
        say(f"{number:>3}. {describe(step)}")
    targeted = {target for step in steps for target in step.targets}
    if others := [each for each in plan.changes if is_pending(each) and each.address not in targeted]:
        say("Also, with the first step that needs it or else at the end:")
        for change in others:
            say(f"     {change.address}: {', '.join(change.actions)}")
    elif not steps:
        say("No resource changes; only outputs or imports do.")
    if steps:
        check = "and pass the health command" if health else "(with no --health, nothing tests its software)"
        say(f"After each step the member must be ACTIVE {check}.")
    say()


def _ask() -> None:
    print("Apply these steps? Only 'yes' goes ahead: ", end="", flush=True)
    if not (answer := sys.stdin.readline()):
        say()
        raise input_error(None, "there is nobody to ask, so nothing was changed", "pass --auto-approve")
    if answer.strip() != "yes":
        raise Stopped.by("not-approved", "nothing was changed", "answer yes, or pass --auto-approve")


def _credentials(cloud: str | None) -> dict[str, str]:
    """Give the provider, which runs in the stack's folder, the same cloud as we use."""
    file = Path(os.environ.get("OS_CLIENT_CONFIG_FILE") or "clouds.yaml")
    variables = {"OS_CLOUD": cloud, "OS_CLIENT_CONFIG_FILE": str(file.absolute()) if file.is_file() else None}
    return {name: value for name, value in variables.items() if value}


def _seconds(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 86400:
        raise ArgumentTypeError(f"{text!r} is not a whole number of seconds from 1 to 86400")
    return int(text)
