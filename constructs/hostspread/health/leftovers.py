"""Tells what a pool has lost from the ports and volumes that stayed behind.

Members are numbered, and so are their parts. If `db-0` has a port `db-0-net`, a free port `db-1-net` was
that of a member `db-1`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from hostspread.cloud.parts import Part, Port
from hostspread.model.intent import RETIRED
from hostspread.model.project import Project
from hostspread.model.server import MISSING, Server

Shape = tuple[str, str]
"""What comes before and after a member's number in a name."""


def numbered_members(project: Project) -> list[Server]:
    members = (each for each in project.servers.values() if each.intent or each.group)
    return [each for each in members if each.status != MISSING and _numbers(each.name)]


def with_missing_members(project: Project, ports: Sequence[Port]) -> Project:
    held = defaultdict(list)
    for port in ports:
        held[port.server_id].append(port)
    free = [port for port in ports if port.server_id not in project.servers and port.description != RETIRED]
    known, missing = {server.name for server in project.servers.values()}, {}
    for part, _, name, peer in _owners(free, project, lambda member: held[member.id]):
        if name not in known:
            missing[name] = Server(
                address=f"its free port {part.id}",
                id=part.id,
                name=name,
                status=MISSING,
                stack=peer.stack,
                intent=peer.intent,
                group=peer.group,
            )
    return project.with_servers(missing.values())


def with_missing_volumes(project: Project, volumes: Sequence[Part]) -> Project:
    by_id = {volume.id: volume for volume in volumes}

    def held(member: Server) -> list[Part]:
        return [by_id[key] for key in member.attached or () if key in by_id]

    in_use = {key for server in project.servers.values() for key in server.attached or ()}
    free = [volume for volume in volumes if volume.id not in in_use]
    members = {(each.name, each.intent, each.group): each for each in numbered_members(project)}
    candidates = defaultdict(list)
    for volume, shape, name, peer in _owners(free, project, held):
        member = members.get((name, peer.intent, peer.group))
        if member and volume.name not in (each.name for each in held(member)):
            candidates[member.id, shape].append(volume.id)
    for (key, _), ids in candidates.items():
        server = project.servers[key]
        if len(ids) == 1 and ids[0] not in server.missing_volumes:  # of two alike, either may be a copy
            project = project.with_servers([server.expecting([*server.missing_volumes, *ids])])
    return project


def _owners(
    free: Iterable[Part], project: Project, held: Callable[[Server], Iterable[Part]]
) -> Iterator[tuple[Part, Shape, str, Server]]:
    """Each free part that is named like a member's, with its shape, its server's name, and that member."""
    peers: dict[Shape, Server] = {}
    for member in numbered_members(project):
        _, own = _numbers(member.name)[-1]
        for part in held(member):
            shapes = [shape for shape, number in _numbers(part.name) if number == own]
            # `db1-1` has its number twice. The last that stands where it does in the server's name counts.
            same = [shape for shape in shapes if shape[0] == _numbers(member.name)[-1][0][0]]
            peers |= dict.fromkeys((same or shapes)[-1:], member)
    for part in free:
        for shape, number in _numbers(part.name):
            if peer := peers.get(shape):
                (before, after), _ = _numbers(peer.name)[-1]
                yield part, shape, f"{before}{number}{after}", peer


def _numbers(name: str) -> list[tuple[Shape, str]]:
    return [((name[: run.start()], name[run.end() :]), run[0]) for run in re.finditer(r"[0-9]+", name)]
