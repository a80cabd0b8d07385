"""`hostspread audit`: compare where servers really are with their groups and intent."""

from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from attrs import asdict
from rich.console import Console

from hostspread.cli import flags, report
from hostspread.cli.maps import page, terminal
from hostspread.cli.maps.layout import lay_out
from hostspread.cloud import connection
from hostspread.cloud.census import Nova, project_name
from hostspread.files import write_atomically
from hostspread.findings import input_error, suggest
from hostspread.placement.audit import audit
from hostspread.placement.census import Census
from hostspread.placement.standing import Standing, standings
from hostspread.placement.waivers import waive
from hostspread.terraform.state import read_grouped


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_cloud(parser)
    parser.add_argument("--stack", metavar="NAME", help="look at one stack; default: the whole project")
    parser.add_argument("--html", metavar="FILE", help="also write the audit as a self-contained web page")
    parser.add_argument(
        "--state",
        metavar="FILE",
        help="the output of `terraform show -json`, to find servers whose group was deleted",
    )
    flags.add_quorum(parser)
    report.add_arguments(parser)


def run(arguments: Namespace) -> int:
    grouped = read_grouped(arguments.state) if arguments.state else set()
    with connection.connect(arguments.os_cloud) as cloud:
        census = Nova(cloud).census().with_grouped(grouped)
        project = project_name(cloud) if arguments.html else None
    if arguments.stack is not None:
        census = _of_stack(census, arguments.stack)
    pools = standings(census, arguments.quorum)
    layout = lay_out(census, pools)
    findings = audit(census, pools)
    beside_map = [finding for finding in findings if finding.rule != "survival"]  # its table says that
    if arguments.html:
        shown = waive(beside_map, report.waivers(arguments))
        title = f"Stack {arguments.stack}" if arguments.stack else f"Project {project}"
        html = page.render(layout, shown, title=title, complete=census.complete, at=datetime.now(UTC))
        write_atomically(arguments.html, html)
    if arguments.format == "json":
        return report.report(findings, arguments, data=_data(census, pools))
    with (console := Console()).capture() as drawn:  # rich would answer a closed pipe with exit status 1
        terminal.draw(layout, console)
    print(drawn.get(), end="")
    up = sum(server.up for server in census.servers.values())
    closing = f"{up} of {len(census.servers)} servers up{'' if census.complete else ', as far as is known'}"
    return report.report(beside_map, arguments, closing=closing)


def _of_stack(census: Census, stack: str) -> Census:
    stacks = sorted({server.stack for server in census.servers.values() if server.stack})
    if stack not in stacks and census.complete:
        fix = suggest(stack, stacks) if stacks else "leave out --stack: no server here names its stack"
        raise input_error("--stack", f"no server belongs to the stack {stack!r}", fix)
    return census.of_stack(stack)


def _data(census: Census, pools: list[Standing]) -> dict[str, object]:
    return {
        "complete": census.complete,
        "servers": [
            {"id": each.id, "name": each.name, "status": each.status, "zone": each.zone, "host": each.host}
            for each in census.servers.values()
        ],
        "groups": [asdict(group) for group in census.groups.values()],
        "pools": [
            {
                "name": each.cohort.name,
                "kind": each.cohort.kind,
                "members": [server.id for server in each.servers],
                "up": each.up,
                "needed": each.needed,
                "worst_host": each.worst_host and asdict(each.worst_host),
                "worst_zone": each.worst_zone and asdict(each.worst_zone),
            }
            for each in pools
        ],
    }
