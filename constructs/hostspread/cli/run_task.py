"""`hostspread run-task`: serve `guard` as a Terraform Cloud run task."""

import asyncio
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial

from hostspread.cli import flags, report
from hostspread.cloud.credentials import has_credentials, settle
from hostspread.files import read_document
from hostspread.findings import input_error
from hostspread.impact.options import GuardOptions
from hostspread.operations.run_task.judge import KEY_VARIABLE, Judging
from hostspread.placement.inventory.parsing import parse_inventory


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--listen",
        type=_address,
        required=True,
        metavar="HOST:PORT",
        help=f"the key is read from {KEY_VARIABLE}",
    )
    add(
        "--origin",
        required=True,
        metavar="URL",
        help="the only service that is called, such as https://app.terraform.io",
    )
    add("--inventory", metavar="FILE", help="also run check on each plan; the file is read anew each time")
    add(
        "--accept-consent",
        action="store_true",
        help="let a run's variables allow what would fail, as roll needs; whoever queues a run sets them",
    )
    add(
        "--workspace-cloud",
        type=_workspace_cloud,
        action="append",
        default=[],
        metavar="[ORGANIZATION/]WORKSPACE=CLOUD",
        help="this workspace's entry of clouds.yaml; * is any text, and the first match counts; repeatable",
    )
    flags.add_guard_options(parser)
    flags.add_offline(parser)
    flags.add_cloud(parser)
    report.add_fail_on(parser)
    report.add_waivers(parser)


def run(arguments: Namespace) -> int:
    if not (key := os.environb.get(KEY_VARIABLE.encode(), b"").strip()):
        fix = "set it to a long random text, and give Terraform Cloud the same as the task's HMAC key"
        raise input_error(KEY_VARIABLE, "there is no key, so anybody could send requests", fix)
    try:
        from hostspread.operations.run_task.protocol import Origin
        from hostspread.operations.run_task.server import Server
    except ImportError:
        raise input_error(
            None, "run-task needs aiohttp", "pip install 'hostspread[run-task]'", rule="missing-extra"
        ) from None
    # A mistake in these shows now, and not at the first run.
    report.waivers(arguments)
    GuardOptions.of(dict(arguments.quorum), arguments.allow_destroy)
    if arguments.inventory:
        parse_inventory(read_document(arguments.inventory))
    for cloud in [arguments.os_cloud, *(cloud for _, cloud in arguments.workspace_cloud)]:
        if has_credentials(cloud) and not arguments.offline:
            settle(cloud)
    judging = Judging(
        quorum=dict(arguments.quorum),
        allow_destroy=arguments.allow_destroy,
        cloud=arguments.os_cloud,
        workspace_clouds=arguments.workspace_cloud,
        offline=arguments.offline,
        accept_consent=arguments.accept_consent,
        inventory=arguments.inventory,
        waivers=arguments.waive,
        fail_on=arguments.fail_on,
    )
    server = Server(
        key=key, origin=Origin.of(arguments.origin), judging=judging, log=partial(print, flush=True)
    )
    asyncio.run(server.serve(*arguments.listen))
    return 0


def _workspace_cloud(text: str) -> tuple[str, str]:
    workspace, _, cloud = text.partition("=")
    if not (workspace and cloud):
        raise ArgumentTypeError("write it as WORKSPACE=CLOUD, such as shop-prod=production")
    return workspace, cloud


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) <= 65535):
        raise ArgumentTypeError("write it as HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]"), int(port)
