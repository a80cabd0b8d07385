"""`hostspread audit`: compare where servers really are with their groups and intent."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import UTC, datetime

from attrs import asdict
from rich.console import Console

from hostspread.cli import flags, report
from hostspread.cli.maps import page, terminal
from hostspread.cli.maps.layout import lay_out, most_affected
from hostspread.files import write_atomically
from hostspread.findings import Finding
from hostspread.findings.waivers import waive
from hostspread.health.audited import AuditReport
from hostspread.operations.audit import audit


def add_arguments(parser: ArgumentParser) -> None:
    meaning = "a CDKTF project, or one of its stacks, as last synthesized; its pools' ready tests are run"
    parser.add_argument("folder", nargs="?", metavar="PROJECT", help=meaning)
    meaning = (
        "a shell command that passes for a member that serves, as for roll; it beats a pool's own policy"
    )
    parser.add_argument("--ready", metavar="COMMAND", help=meaning)
    meaning = "for each run of a ready test; default: 30"
    parser.add_argument("--time-limit", type=flags.seconds, default=30, metavar="SECONDS", help=meaning)
    flags.add_cloud(parser)
    flags.add_scope(parser)
    parser.add_argument("--html", metavar="FILE", help="also write the audit as a self-contained web page")
    parser.add_argument(
        "--state",
        metavar="FILE",
        help="the output of `terraform show -json`, to find servers, volumes and groups that have gone",
    )
    parser.add_argument(
        "--lose",
        action="append",
        default=[],
        metavar="HOST_OR_ZONE",
        help="fail if a pool would fall below its quorum without this, named as on the map; repeatable",
    )
    flags.add_quorum(parser)
    report.add_arguments(parser, "prometheus")


def run(arguments: Namespace) -> int:
    result = audit(
        arguments.os_cloud,
        folder=arguments.folder,
        ready=arguments.ready,
        time_limit=arguments.time_limit,
        stack=arguments.stack,
        state=arguments.state,
        quorum=dict(arguments.quorum),
        lose=arguments.lose,
        all_projects=arguments.all_projects,
    )
    beside_map = [finding for finding in result.findings if finding.rule != "survival"]  # its table says that
    if arguments.html:
        _write_page(result, waive(beside_map, report.waivers(arguments)), arguments)
    if arguments.format == "json":
        return report.report(result.findings, arguments, data=asdict(result))
    if arguments.format == "prometheus":
        from hostspread.cli import metrics

        findings = waive(result.findings, report.waivers(arguments))
        sys.stdout.buffer.write(metrics.render(result, findings, at=time.time()))  # UTF-8 in any locale
        return report.exit_status(findings, arguments)
    if arguments.format == "markdown":
        return report.report(result.findings, arguments, closing=_closing(result))
    _draw(result)
    return report.report(beside_map, arguments, closing=_closing(result))


def _write_page(result: AuditReport, findings: Sequence[Finding], arguments: Namespace) -> None:
    title = f"Project {result.project}" if result.project else "All projects"
    title = f"Stack {arguments.stack}" if arguments.stack else title
    title += f", region {result.region}" if result.region else ""
    html = page.render(lay_out(result), findings, title=title, complete=result.complete, at=datetime.now(UTC))
    write_atomically(arguments.html, html)


def _draw(result: AuditReport) -> None:
    shown = result if result.project else most_affected(result)
    with (console := Console()).capture() as drawn:  # rich would answer a closed pipe with exit status 1
        terminal.draw(lay_out(shown), console)
    print(drawn.get(), end="")
    if shown != result:
        print(f"Drawn: {len(shown.pools)} of {len(result.pools)} pools, the worst off. --html shows all.\n")


def _closing(result: AuditReport) -> str:
    count = f"{sum(server.up for server in result.servers)} of {len(result.servers)} servers up"
    place = f"project {result.project}" if result.project else "all projects"
    place += f", region {result.region}" if result.region else ""
    if not result.complete:
        return f"{place}: {count}, as far as is known"
    hidden = any(server.host and not server.host_state for server in result.servers)
    return f"{place}: {count}, if their hosts are alive" if hidden else f"{place}: {count}"
