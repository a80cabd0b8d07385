"""`hostspread guard`: fail a plan that takes down too much at once."""

import gc
from argparse import ArgumentParser, Namespace

from hostspread.cli import flags, report
from hostspread.cloud import connection
from hostspread.cloud.census import with_statuses
from hostspread.placement.guard import guard, tallies
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.plan import read_plan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN.json", help="the output of `terraform show -json PLAN`")
    flags.add_terms(parser)
    parser.add_argument(
        "--offline",
        action="store_true",
        help="do not ask the cloud which members are down, even with credentials",
    )
    flags.add_cloud(parser)
    report.add_arguments(parser)


def run(arguments: Namespace) -> int:
    gc.disable()  # a plan is many objects and no garbage: looking for some would double the time
    try:
        disruption = read_disruption(read_plan(arguments.plan))
    finally:
        gc.enable()
    live = connection.has_credentials(arguments.os_cloud) and not arguments.offline
    if live:
        with connection.connect(arguments.os_cloud) as cloud:
            disruption = with_statuses(disruption, cloud)
    terms = flags.terms(arguments)
    findings = guard(disruption, terms)
    down = [server for server in disruption.servers if server.outages]
    data = {
        "statuses_from": "cloud" if live else "plan",
        "outages": [
            {"address": server.address, "harm": outage.harm, "cause": outage.cause}
            for server in down
            for outage in server.outages
        ],
        "pools": [
            {
                "name": each.cohort.name,
                "kind": each.cohort.kind,
                "members": [member.address for member in each.members],
                "left": each.left,
                "needed": each.needed,
            }
            for each in tallies(disruption, terms)
            if each.members
        ],
    }
    closing = f"servers taken down: {len(down)}, with statuses from the {data['statuses_from']}"
    return report.report(findings, arguments, data=data, closing=closing)
