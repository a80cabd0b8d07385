"""A project's servers and server groups, as Nova reports them now."""

from collections.abc import Iterable, Sequence
from typing import Literal

from attrs import evolve, field, frozen

from hostspread.findings import input_error, suggest
from hostspread.model.backends import Balancer
from hostspread.model.group import Group
from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server


@frozen(kw_only=True)
class Project:
    name: str = ""
    servers: dict[str, Server] = field(factory=dict)
    """By key. A group's member that Nova did not list is here too, with unknown health."""
    groups: dict[str, Group] = field(factory=dict)
    unread: tuple[str, ...] = ()
    """Why parts of it could not be read."""
    unchecked: tuple[str, ...] = ()
    """Why its ports, volumes or load balancers could not be read."""
    balancers: tuple[Balancer, ...] = ()
    octavia: Literal["present", "absent", "forbidden"] = "present"
    in_state: frozenset[str] = frozenset()
    """The keys of the servers that Terraform's state lists."""

    @classmethod
    def of(
        cls, servers: Iterable[Server], groups: Iterable[Group] = (), unread: Iterable[str] = ()
    ) -> "Project":
        """Put each server in the group that lists it."""
        by_id, by_key = {server.id: server for server in servers}, {group.key: group for group in groups}
        for group in by_key.values():
            for key in group.members:
                member = by_id.get(key) or Server(address=key, id=key, name=key)
                by_id[key] = evolve(member, group=group)
        return cls(servers=by_id, groups=by_key, unread=tuple(unread))

    @property
    def complete(self) -> bool:
        return not self.unread and not self.unseen

    @property
    def unseen(self) -> list[Server]:
        """The servers of which Nova does not say whether they run, or where."""
        return [
            each
            for each in self.servers.values()
            if each.live.health == "unknown" or (each.live.up and not each.live.host)
        ]

    def members(self, group: Group) -> list[Server]:
        return [self.servers[member] for member in group.members]

    def __or__(self, other: "Project") -> "Project":
        return Project(
            servers=self.servers | other.servers,
            groups=self.groups | other.groups,
            unread=self.unread + other.unread,
        )

    def with_servers(self, servers: Iterable[Server]) -> "Project":
        """Add these, each in place of the one with its key."""
        return evolve(self, servers=self.servers | {server.key: server for server in servers})

    def with_state(self, managed: Iterable[Server]) -> "Project":
        """Add what only Terraform knows: addresses, who was put in a group, and what has gone missing."""
        managed = [each for each in managed if each.id]
        ids = {each.id for each in managed}
        # A state may be older than a replacement.
        successors = {server.name: server for server in self.servers.values() if server.id not in ids}
        known = []
        for each in managed:
            if live := self.servers.get(each.id):
                live = evolve(live, address=each.address, grouped=live.grouped or each.grouped)
                if not live.stack:  # only metadata can tell a declared status from a refreshed one
                    live = evolve(live, spec=evolve(live.spec, stays_off=each.spec.stays_off))
                known.append(live.expecting(each.spec.attachments))
            elif successor := successors.pop(each.name, None):
                known.append(evolve(successor, address=each.address))
            elif not self.unread:
                group = self.groups.get(each.known_group.id or "") if each.known_group else None
                known.append(evolve(each, live=LiveServer(existence="missing"), group=group, grouped=False))
        return evolve(self.with_servers(known), in_state=frozenset(server.key for server in known))

    def of_stack(self, stack: str) -> "Project":
        return self.around(server.key for server in self.servers.values() if server.stack == stack)

    def around(self, keys: Iterable[str]) -> "Project":
        """Keep these servers, their groups, and whatever shares a group or a load balancer with them."""
        own = set(keys)
        groups = {key: group for key, group in self.groups.items() if own.intersection(group.members)}
        fronts = {name for key in own & self.servers.keys() for name in self.servers[key].balancers}
        kept = own.union(*(group.members for group in groups.values()))
        kept |= {key for key, server in self.servers.items() if fronts.intersection(server.balancers)}
        servers = {key: server for key, server in self.servers.items() if key in kept}
        balancers = [one for one in self.balancers if any(each.server_id in kept for each in one.backends)]
        return evolve(self, servers=servers, groups=groups, balancers=tuple(balancers))


def require_stack(projects: Sequence[Project], stack: str) -> None:
    """Refuse a mistyped `--stack`, for which all would seem well."""
    stacks = sorted({each.stack for project in projects for each in project.servers.values() if each.stack})
    if stack not in stacks:
        fix = suggest(stack, stacks) if stacks else "leave out --stack: no server here names its stack"
        raise input_error("--stack", f"no server belongs to the stack {stack!r}", fix)
