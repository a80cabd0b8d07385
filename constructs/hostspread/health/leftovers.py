"""Tells what a pool has lost from the ports and volumes that stayed behind.

Members are numbered, and so are their parts. If `db-0` has a port `db-0-net`, a free port `db-1-net` was
that of a member `db-1`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.neutron import Port
from hostspread.model.intent import RETIRED
from hostspread.model.live_server import LiveServer
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.model.siblings import Numbered, numbering, numbers_in

Part = Port | LiveVolume
Shape = tuple[str, str]
"""What comes before and after a member's number in a name."""


def numbered_members(project: Project) -> list[Server]:
    """None of a project that was not read whole, where any part may belong to a server that was missed."""
    if project.unread:
        return []
    members = (each for each in project.servers.values() if each.intent or each.group)
    return [each for each in members if not each.live.missing and numbering(each.name)]


def with_missing_members(project: Project, ports: Sequence[Port]) -> Project:
    held = defaultdict(list)
    for port in ports:
        held[port.server_id].append(port)
    free = [port for port in ports if port.server_id not in project.servers and port.description != RETIRED]
    known, missing = {server.name: server for server in project.servers.values()}, {}
    addresses = {port.id: [each.ip_address for each in port.fixed_ips] for port in free}
    for part, _, name, peer in _owners(free, project, lambda member: held[member.id]):
        if name not in known:
            missing[name] = Server(
                address=f"free port {part.id}",
                name=name,
                live=LiveServer(existence="missing"),
                stack=peer.stack,
                intent=peer.intent,
                group=peer.group,
            )
        elif known[name].intent == peer.intent and len(held[known[name].id]) < len(held[peer.id]):
            missing[name] = known[name].expecting_addresses(addresses[part.id])
    return project.with_servers(missing.values())


def with_missing_volumes(project: Project, volumes: Sequence[LiveVolume]) -> Project:
    by_id = {volume.id: volume for volume in volumes}

    def held(member: Server) -> list[LiveVolume]:
        return [by_id[key] for key in member.live.attached or () if key in by_id]

    in_use = {key for server in project.servers.values() for key in server.live.attached or ()}
    free = [volume for volume in volumes if volume.id not in in_use]
    members = {(each.name, each.intent, each.group): each for each in numbered_members(project)}
    candidates = defaultdict(list)
    for volume, shape, name, peer in _owners(free, project, held):
        member = members.get((name, peer.intent, peer.group))
        if member and volume.name not in (each.name for each in held(member)):
            candidates[member.id, shape].append(volume.id)
    for (key, _), ids in candidates.items():
        server = project.servers[key]
        if len(ids) == 1 and ids[0] not in server.live.missing_volumes:  # of two alike, either may be a copy
            project = project.with_servers([server.expecting([*server.live.missing_volumes, *ids])])
    return project


def _owners(
    free: Iterable[Part], project: Project, held: Callable[[Server], Iterable[Part]]
) -> Iterator[tuple[Part, Shape, str, Server]]:
    """Each free part that is named like a member's, with its shape, its server's name, and that member."""
    peers: dict[Shape, tuple[Server, Numbered]] = {}
    for member in numbered_members(project):
        own = numbers_in(member.name)[-1]
        for part in held(member):
            splits = [each for each in numbers_in(part.name) if each.number == own.number]
            # `db1-1` has its number twice. The last that stands where it does in the server's name counts.
            same = [each for each in splits if each.before == own.before]
            peers |= {each.shape: (member, own) for each in (same or splits)[-1:]}
    for part in free:
        for split in numbers_in(part.name):
            if split.shape in peers:
                peer, name = peers[split.shape]
                yield part, split.shape, f"{name.before}{split.number}{name.after}", peer
