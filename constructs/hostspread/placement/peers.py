"""Which servers of a plan stand in for each other."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from hostspread.placement.cohorts import Cohort, pool
from hostspread.placement.disruption import NEW, Disruption, PlannedGroup, PlannedServer

Key = TypeVar("Key", bound=Hashable)


def cohorts_of(disruption: Disruption) -> Iterator[Cohort]:
    yield from _pools(disruption.servers)
    yield from _groups(disruption)
    siblings = _gathered((s, [s.siblings]) for s in disruption.servers if s.siblings and not s.intents)
    for [name], members in siblings:
        if sum(member.status != NEW for member in members) > 1:
            yield Cohort(kind="resource", name=name, members=_addresses(members))


def _pools(servers: Sequence[PlannedServer]) -> Iterator[Cohort]:
    for _, members in _gathered((s, [(each.stack, each.pool) for each in s.intents]) for s in servers):
        yield pool([(member.address, intent) for member in members for intent in member.intents])


def _groups(disruption: Disruption) -> Iterator[Cohort]:
    gathered = _gathered((server, server.groups) for server in disruption.servers)
    unused = disruption.groups.keys() - {key for keys, _ in gathered for key in keys}
    for keys, members in [*gathered, *(([key], []) for key in sorted(unused))]:
        groups = [disruption.groups.get(key, PlannedGroup(name=key)) for key in keys]
        aliases = (*keys, *(name for group in groups for name in (group.name, *group.aliases)))
        still_empty = len(members) == 1 and not members[0].group  # its first member has yet to join
        addresses = () if still_empty else _addresses(members)
        in_use = {member.group for member in members}
        name = " and ".join(group.name for key, group in zip(keys, groups, strict=True) if key in in_use)
        yield Cohort(kind="group", name=name or groups[0].name, members=addresses, aliases=aliases)


def _gathered(
    keyed: Iterable[tuple[PlannedServer, Sequence[Key]]],
) -> list[tuple[list[Key], list[PlannedServer]]]:
    """Gather servers by their first key. A second key is where a server moves to.

    A cluster that moves member by member is split over both keys for a while, and a plan cannot tell that
    from two clusters. So they count as one only while nothing but a single mover is down in either.
    """
    pairs = [(server, keys) for server, keys in keyed if keys]
    members: dict[Key, list[PlannedServer]] = defaultdict(list)
    for server, keys in pairs:
        members[keys[0]].append(server)
    down = {key: [server for server in servers if _is_down(server)] for key, servers in members.items()}
    known_as = {key: [key] for key in members}
    moves = [(server, keys[0], keys[-1]) for server, keys in pairs if keys[0] != keys[-1]]
    for server, old, new in moves:
        if new not in members:  # the same servers under a new name, so flags may use either
            known_as[old].append(new)
        elif down[old] == [server] and not down[new]:
            known_as[new] = known_as[old] + known_as[new]
            members[new] = members[old] + members[new]
            members[old] = []
    return [(list(dict.fromkeys(known_as[key])), servers) for key, servers in members.items() if servers]


def _is_down(server: PlannedServer) -> bool:
    return bool(server.outages) or not (server.up or server.status == NEW)


def _addresses(servers: Iterable[PlannedServer]) -> tuple[str, ...]:
    return tuple(server.address for server in servers)
