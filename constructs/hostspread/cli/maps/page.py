"""The map as one web page that needs no other file, no script and no network."""

from collections.abc import Sequence
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from hostspread.cli.maps.layout import Map
from hostspread.cli.report import COLOURS, printable
from hostspread.findings import Finding


def render(layout: Map, findings: Sequence[Finding], *, title: str, complete: bool, at: datetime) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    hosts = [host for hosts in layout.zones.values() for host in hosts]
    servers = [member.server for host in hosts for member in host.members]
    return environment.get_template("page.html").render(
        layout=layout,
        findings=sorted(findings, key=lambda finding: list(COLOURS).index(finding.severity)),
        title=title,
        complete=complete,
        at=f"{at:%d %B %Y, %H:%M %Z}",
        servers=len(servers),
        up=sum(server.up for server in servers),
        hosts=sum(host.real for host in hosts),
        zones=len({server.zone for server in servers if server.host and server.zone}),
    )
