"""Brings a plan's servers up to date with the cloud."""

from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.cloud.nova import Nova
from hostspread.findings import input_error
from hostspread.findings.finding import read_in_part
from hostspread.impact.disruption import Disruption
from hostspread.impact.place import starts_empty, twins
from hostspread.impact.reading.attachments import attached_volumes
from hostspread.impact.reading.storage import ROOT_GOES, root_goes_too, unrecorded_losses
from hostspread.model.group import Group
from hostspread.model.live_server import LiveServer
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import PORT, SERVER

if TYPE_CHECKING:
    from openstack.connection import Connection


def with_statuses(disruption: Disruption, connection: "Connection") -> Disruption:
    """Ask each region that a plan has servers in which of them are up."""
    expected = [server for server in disruption.servers if server.id and not server.live.missing]
    project = Project()
    is_first = starts_empty(disruption.plan.deployment)
    for region in sorted({server.region for server in (disruption.servers if is_first else expected)}):
        project |= Nova(connection, region).project()
    if project.unread:
        raise read_in_part(project.unread[0])
    if expected and not any(server.id in project.servers for server in expected):
        summary = "these credentials see none of the plan's servers"
        fix = "use credentials for the project that Terraform deploys to, or make a fresh plan"
        raise input_error(None, summary, fix, rule="wrong-project")
    if is_first:
        disruption = evolve(disruption, running_already=twins(disruption.servers, project.servers.values()))
    return seen_in(disruption, project)


def seen_in(disruption: Disruption, project: Project) -> Disruption:
    """Take statuses and membership from the cloud, with the groups' members that are managed elsewhere."""
    mentioned = (each.known_group for server in disruption.servers for each in (server, server.now))
    planned = {group.id: group for group in (*filter(None, mentioned), *disruption.groups)}
    groups = {
        key: evolve(planned.get(key, live), aliases=(*planned.get(key, live).aliases, live.name))
        for key, live in project.groups.items()
    }

    def updated(server: Server) -> Server:
        if (found := project.servers.get(server.id)) is None:
            # A plan that takes it down has seen it, so it may be serving where these credentials cannot look.
            live = LiveServer() if server.change.outages else LiveServer(existence="missing")
            return evolve(server, live=live)
        group = groups[found.group_key] if found.group_key else server.now.group
        after = group if server.change.action == "keep" else server.group
        change = evolve(server.change, before=evolve(server.now, group=group))
        return evolve(server.seen_as(found.live), group=after, change=change)

    own = [updated(server) if server.id else server for server in disruption.servers]
    ids = {server.id for server in own}
    regions = {side.group_key: server.region for server in own for side in (server, server.now)}
    others = [
        evolve(live, address=f"server {live.id}", region=regions[group.key], group=group, intent=None)
        for live in project.servers.values()
        if live.id not in ids and (group := groups.get(live.group_key or "")) and group.key in regions
    ]

    def with_members(lost: Group) -> Group:
        live = project.groups.get(lost.id or "")
        return evolve(lost, members=live.members) if live else lost

    seen = evolve(
        disruption,
        servers=(*own, *others),
        groups=(*disruption.groups, *groups.values()),
        lost_groups=tuple(map(with_members, disruption.lost_groups)),
    )
    return _with_volumes(seen)


def _with_volumes(disruption: Disruption) -> Disruption:
    """Compare the volumes that Nova lists for each server with those in the state."""
    plan = disruption.plan
    changes = {change.label: change for change in plan.of(SERVER)}
    servers, lost = [], list(disruption.lost_volumes)
    for server in disruption.servers:
        attached = server.live.attached
        if attached is not None and (change := changes.get(server.address)):
            volumes = dict.fromkeys([*server.live.missing_volumes, *attached_volumes(change, plan)])
            server = server.expecting(volumes)
            server = server.expecting_addresses(_port_addresses(change, server, plan))
            if change.destroyed:
                lost += unrecorded_losses(change, attached, plan)
                if root_goes_too(change, attached):
                    server = evolve(server, change=evolve(server.change, root_disk=ROOT_GOES))
        servers.append(server)
    return evolve(disruption, servers=tuple(servers), lost_volumes=tuple(dict.fromkeys(lost)))


def _port_addresses(change: Resource, server: Server, plan: Index) -> list[str]:
    """A refresh drops a detached port from the server. If that leaves none, the program says which it had."""
    had = plan.drift.get(change.address, change).before if server.live.fixed_ips else change.latest
    ports = filter(None, map(plan.by_id.get, had.of_blocks("network", "port")))
    return [each for port in ports if port.type == PORT for each in port.before.known_texts("all_fixed_ips")]
