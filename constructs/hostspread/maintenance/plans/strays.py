"""What an apply made in the cloud and did not record, because it was killed or a reply was lost."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, frozen

from hostspread.cloud.neutron import Port
from hostspread.findings import Finding, new_finding
from hostspread.maintenance.port_tags import BEGUN
from hostspread.model.live_server import LiveServer
from hostspread.model.outage import Outage
from hostspread.model.server import Server
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import SERVER, VOLUME_ATTACHMENT

_CAUSE = "an interrupted run left its server in no state file"


@frozen
class Stray:
    """A server that holds a port which the plan gives to a new one."""

    address: str
    """Of the server that the plan creates."""
    server_id: str
    ours: bool
    """Whether a roll had begun to change that member. Any other server may be somebody's work."""

    def as_member(self, planned: Server) -> Server:
        """It may be serving, so it is taken down with the same care as any member."""
        outage = Outage(address=self.address, harm="replaced", cause=_CAUSE)
        return evolve(
            planned, id=self.server_id, live=LiveServer(), change=evolve(planned.change, outages=(outage,))
        )

    def refusal(self) -> Finding:
        return new_finding(
            "stray-server",
            f"server {self.server_id} holds the port that this member needs, and is in no state file",
            f"if an interrupted apply left it, run `openstack server delete {self.server_id}`; "
            "if it is to stay, import it",
            self.address,
        )


def stray_servers(plan: Index, ports: Sequence[Port]) -> list[Stray]:
    managed = {each.before.known_text("id") for each in plan.of(SERVER)}
    held = {port.id: port for port in ports if port.server_id and port.server_id not in managed}
    found = {
        port.server_id: Stray(server.label, port.server_id, ours=BEGUN in port.tags)
        for server in plan.of(SERVER)
        if server.action == "create"
        for port in map(held.get, server.after.of_blocks("network", "port"))
        if port
    }
    return list(found.values())


def namesakes(planned: Sequence[Server], live: Mapping[str, Server]) -> Iterator[Finding]:
    """A server whose port Nova makes leaves no other trace."""
    managed = {server.id for server in planned}
    others = {server.name: server for server in live.values() if server.id not in managed}
    for server in planned:
        if (
            server.change.action == "create"
            and not server.change.outages
            and (other := others.get(server.name))
        ):
            summary = f"server {other.id} has the name of this new member, and is not in this state file"
            fix = f"if an interrupted apply left it, run `openstack server delete {other.id}`"
            yield new_finding("stray-server", summary, fix, server.address, severity="warning")


def stray_attachments(plan: Index, live: Mapping[str, Server]) -> dict[str, str]:
    """By address, the id with which to import each attachment that the plan creates and Nova has already."""
    pairs = {
        each.address: (each.after.known_text("instance_id"), each.after.known_text("volume_id"))
        for each in plan.of(VOLUME_ATTACHMENT)
        if each.action == "create"
    }
    return {
        address: f"{server}/{volume}"
        for address, (server, volume) in pairs.items()
        if server in live and volume in (live[server].live.attached or ())
    }
