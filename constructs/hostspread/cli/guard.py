"""`hostspread guard`: fail a plan that takes down too much at once."""

import gc
import os
from argparse import ArgumentParser, Namespace

from hostspread.cli import needs, report
from hostspread.cloud import connection
from hostspread.cloud.census import with_statuses
from hostspread.placement.cohorts import Pattern
from hostspread.placement.guard import Terms, guard, tallies
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.plan import read_plan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN.json", help="the output of `terraform show -json PLAN`")
    add_terms(parser)
    parser.add_argument("--offline", action="store_true", help="ask no cloud, even with credentials")
    connection.add_arguments(parser)
    report.add_arguments(parser)


def add_terms(parser: ArgumentParser) -> None:
    """Add the flags that `terms` reads."""
    needs.add_arguments(parser)
    parser.add_argument(
        "--allow-destroy",
        action="append",
        default=[],
        type=Pattern,
        metavar="NAME",
        help="these servers may be deleted, and these volumes lost; '*' allows a whole teardown; repeatable",
    )


def terms(arguments: Namespace) -> Terms:
    return Terms(needs=arguments.needs, may_destroy=arguments.allow_destroy)


def run(arguments: Namespace) -> int:
    gc.disable()  # a plan is many objects and no garbage: looking for some would double the time
    try:
        disruption = read_disruption(read_plan(arguments.plan))
    finally:
        gc.enable()
    has_credentials = arguments.os_cloud or os.environ.get("OS_CLOUD") or os.environ.get("OS_AUTH_URL")
    live = bool(has_credentials) and not arguments.offline
    if live:
        with connection.connect(arguments.os_cloud) as cloud:
            disruption = with_statuses(disruption, cloud)
    findings = guard(disruption, terms(arguments))
    down = [server for server in disruption.servers if server.outages]
    data = {
        "statuses_from": "cloud" if live else "plan",
        "outages": [
            {"address": server.address, "harm": outage.harm, "cause": outage.cause}
            for server in down
            for outage in server.outages
        ],
        "pools": [
            {"name": each.cohort.name, "members": len(each.members), "left": each.left, "needed": each.needed}
            for each in tallies(disruption, terms(arguments))
            if each.members
        ],
    }
    closing = f"servers taken down: {len(down)}, with statuses from the {data['statuses_from']}"
    return report.report(findings, arguments, data=data, closing=closing)
