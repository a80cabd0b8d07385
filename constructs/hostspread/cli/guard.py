"""`hostspread guard`: fail a plan that takes down too much at once."""

import gc
from argparse import ArgumentParser, Namespace

from attrs import asdict

from hostspread.cli import flags, report
from hostspread.operations.guard import guard


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN.json", help="the output of `terraform show -json PLAN`")
    flags.add_guard_options(parser)
    flags.add_offline(parser)
    flags.add_cloud(parser)
    report.add_arguments(parser)


def run(arguments: Namespace) -> int:
    gc.disable()  # a plan is many objects and no garbage: looking for some would double the time
    try:
        result = guard(
            arguments.plan,
            quorum=dict(arguments.quorum),
            allow_destroy=arguments.allow_destroy,
            cloud=arguments.os_cloud,
            offline=arguments.offline,
        )
    finally:
        gc.enable()
    down = len({outage.address for outage in result.outages})
    closing = f"servers taken down: {down}, with statuses from the {result.statuses_from}"
    closing += f" (project {result.project}, region {', '.join(result.regions)})" if result.project else ""
    closing += f"; changes not judged: {len(result.not_judged)}" if result.not_judged else ""
    data = asdict(result) if arguments.format == "json" else None
    return report.report(result.findings, arguments, data=data, closing=closing)
