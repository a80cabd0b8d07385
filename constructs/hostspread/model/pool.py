"""Servers that stand in for each other, and how many of them must be up."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, TypeVar

from attrs import evolve, frozen

from hostspread.findings import input_error, suggest
from hostspread.model.addresses import without_keys, without_last_key
from hostspread.model.group import Group
from hostspread.model.intent import Intent, Quorum, members_needed
from hostspread.model.quorums import StatedQuorum
from hostspread.model.roles import by_role
from hostspread.model.server import Server

Key = TypeVar("Key", bound=Hashable)
PoolKind = Literal["pool", "group", "resource", "balancer", "servers"]
"""What shows that they belong together: metadata, a server group, one Terraform block, a load
balancer, or a flag."""


@frozen(kw_only=True)
class Pool:
    kind: PoolKind
    name: str
    members: tuple[Server, ...]
    quorums: frozenset[Quorum] = frozenset({1})
    """Members can disagree while their metadata changes. The strictest counts."""
    aliases: tuple[str, ...] = ()
    flagged: bool = False
    """Whether its quorum was given with `--quorum`."""
    declared: bool = True
    """False if it is only a guess, from their Terraform block, that they stand in for each other."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def names(self) -> tuple[str, ...]:
        """The names that a flag may use."""
        return self.name, *self.aliases

    @property
    def short_name(self) -> str:
        """Without the name of its stack."""
        intent = self.members[0].intent
        return intent.pool if intent and self.kind == "pool" else self.name

    @property
    def size(self) -> int:
        """A server that a plan adds is no member until it exists."""
        return sum(not member.live.planned for member in self.members)

    @property
    def needed(self) -> int:
        return max(members_needed(each, self.size) for each in self.quorums)

    @property
    def quorum_is_stated(self) -> bool:
        """The metadata of a pool that declares none says one."""
        return self.flagged or self.quorums != {1}

    @property
    def up(self) -> int:
        return sum(member.live.up for member in self.members)


def find_pools(servers: Sequence[Server], quorums: Iterable[StatedQuorum] = ()) -> list[Pool]:
    """A server can be in several. Those with the same members are one, which has all of their names.

    A quorum that names no pool makes one, from the servers that it names.
    """
    pools: dict[frozenset[str], Pool] = {}
    quorums = list(quorums)
    found = _by_intent(servers), _by_group(servers), _by_block(servers, quorums), _by_balancer(servers)
    for pool in chain(*found):
        first = pools.setdefault(key := _addresses(pool.members), pool)
        if first is not pool:
            aliases, declared = (*first.aliases, *pool.names), first.declared or pool.declared
            pools[key] = evolve(first, aliases=aliases, declared=declared)
    for stated in quorums:
        pattern = stated.pattern
        keys = [key for key, pool in pools.items() if pattern.names(pool.names)]
        if not keys and (members := tuple(server for server in servers if pattern.covers(server.names))):
            keys = [_addresses(members)]
            pool = pools.get(keys[0]) or Pool(kind="servers", name=pattern.text, members=members)
            pools[keys[0]] = evolve(pool, aliases=(*pool.aliases, pattern.text))
        for key in keys:
            pools[key] = evolve(pools[key], quorums=frozenset({stated.quorum}), flagged=True, declared=True)
    return list(pools.values())


def require_matches(
    quorums: Iterable[StatedQuorum],
    pools: Sequence[Pool],
    servers: Sequence[Server],
    groups: Iterable[Group] = (),
) -> None:
    """Refuse a mistyped name, which would switch the protection off without a word. A group may be empty."""
    groups = [*groups, *filter(None, (server.known_group for server in servers))]
    for pattern in (stated.pattern for stated in quorums):
        if not any(pattern.names(each.names) for some in (pools, groups) for each in some):
            fix = suggest(pattern.text, [pool.name for pool in pools] or [each.address for each in servers])
            fix = fix if servers else "remove the flag: there are no servers here"
            raise input_error(None, f"{pattern.text!r} matches no pool, group or server", fix)


def _by_intent(servers: Sequence[Server]) -> Iterator[Pool]:
    for _, members in _gathered((s, [(each.stack, each.pool) for each in _intents(s)]) for s in servers):
        intents = dict.fromkeys(intent for member in members for intent in _intents(member))
        names = [f"{each.stack}/{each.pool}" if each.stack else each.pool for each in intents]
        yield Pool(
            kind="pool",
            name=names[0],
            members=tuple(members),
            quorums=frozenset(each.quorum for each in intents),
            aliases=(*names, *(each.pool for each in intents)),
        )


def _by_group(servers: Sequence[Server]) -> Iterator[Pool]:
    # A group that a plan replaces keeps its key. The old one comes last, to give its name and id.
    groups = {group.key: group for s in servers if (group := s.known_group)}
    groups |= {group.key: group for s in servers if (group := s.now.known_group)}
    for keys, members in _gathered((s, list(filter(None, (s.now.group_key, s.group_key)))) for s in servers):
        in_use = {member.now.group_key for member in members if not member.live.planned}
        if len(members) > 1 or any(in_use):  # the first to join an empty group has nobody to stand in for
            name = " and ".join(groups[key].name for key in keys if key in in_use) or groups[keys[0]].name
            aliases = tuple(alias for key in keys for alias in groups[key].names)
            yield Pool(kind="group", name=name, members=tuple(members), aliases=aliases)


def _by_block(servers: Sequence[Server], quorums: Sequence[StatedQuorum]) -> Iterator[Pool]:
    """Drop an address's last key; where that leaves a server alone, as `count = 1` does, drop them all."""
    nearest = [(server, name) for server in servers if (name := without_last_key(server.address))]
    sizes = Counter(name for server, name in nearest if not server.live.planned)
    blocks: dict[str, list[Server]] = defaultdict(list)
    for server, name in nearest:
        if not _intents(server):
            blocks[name if sizes[name] > 1 else without_keys(name)].append(server)
    for name, members in blocks.items():
        # Whatever their roles, they are one if a flag says so, or if a plan takes down every one.
        declared = any(each.pattern.names([name]) for each in quorums)
        as_one = declared or all(member.change.outages or member.live.planned for member in members)
        roles = {"": members} if as_one else by_role(members)
        for role, some in roles.items():
            if _are_several(some):
                own_name = f"{name} ({role})" if len(roles) > 1 else name
                yield Pool(kind="resource", name=own_name, members=tuple(some), declared=False)


def _by_balancer(servers: Sequence[Server]) -> Iterator[Pool]:
    behind: dict[str, list[Server]] = defaultdict(list)
    for server in servers:
        for name in server.balancers:
            behind[name].append(server)
    for name, members in behind.items():
        if _are_several(members):
            yield Pool(kind="balancer", name=name, members=tuple(members))


def _are_several(servers: Iterable[Server]) -> bool:
    return sum(not server.live.planned for server in servers) > 1


def _gathered(keyed: Iterable[tuple[Server, Sequence[Key]]]) -> list[tuple[list[Key], list[Server]]]:
    """Gather servers by their first key. A second key is where a plan moves a server to.

    A cluster that moves member by member is split over both keys for a while, and a plan cannot tell that
    from two clusters. So they count as one only while nothing but a single mover is down in either.
    """
    pairs = [(server, keys) for server, keys in keyed if keys]
    members: dict[Key, list[Server]] = defaultdict(list)
    for server, keys in pairs:
        members[keys[0]].append(server)
    down = {key: [server for server in servers if _is_down(server)] for key, servers in members.items()}
    in_use = {keys[0] for server, keys in pairs if not server.live.planned}
    known_as = {key: [key] for key in members}
    for server, old, new in [(server, keys[0], keys[-1]) for server, keys in pairs if keys[0] != keys[-1]]:
        if new not in in_use:  # the same servers under a new name, so flags may use either
            known_as[old].append(new)
        elif down[old] == [server] and not down[new]:
            known_as[new] = known_as[old] + known_as[new]
            members[new] = members[old] + members[new]
            members[old] = []
    return [(list(dict.fromkeys(known_as[key])), servers) for key, servers in members.items() if servers]


def _intents(server: Server) -> list[Intent]:
    """Before and after a plan."""
    return [intent for intent in (server.now.intent, server.intent) if intent]


def _is_down(server: Server) -> bool:
    return bool(server.change.outages) or not (server.live.up or server.live.planned)


def _addresses(servers: Iterable[Server]) -> frozenset[str]:
    return frozenset(server.address for server in servers)
