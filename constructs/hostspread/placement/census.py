"""A project's servers and server groups, as Nova reports them now."""

from collections.abc import Set

from attrs import evolve, field, frozen

from hostspread.placement.intent import Intent

RUNNING = frozenset({"ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE"})
"""The statuses in which a guest keeps running."""

UNKNOWN = "UNKNOWN"
"""Nova's status for a server whose cell or host does not answer."""


@frozen(kw_only=True)
class LiveServer:
    id: str
    name: str
    status: str = "ACTIVE"
    """Nova's status, or `DELETING`, `STOPPING` or `HOST_DOWN` where Nova's `ACTIVE` would mislead."""
    host: str | None = None
    """Nova's `hostId`, which a server that is on no host lacks."""
    host_name: str | None = None
    """Only administrators are told."""
    zone: str | None = None
    stack: str | None = None
    intent: Intent | None = None
    grouped: bool = False
    """Whether it is known to have been put in a group."""
    fault: str | None = None
    fixed_ips: tuple[str, ...] = ()
    floating_ips: tuple[str, ...] = ()

    @property
    def up(self) -> bool:
        return self.status in RUNNING

    @property
    def host_label(self) -> str:
        return self.host_name or (self.host or "")[:8]


@frozen(kw_only=True)
class LiveGroup:
    id: str
    name: str
    policy: str
    max_server_per_host: int | None = 1
    """None if the API is too old to say."""
    members: tuple[str, ...] = ()


@frozen(kw_only=True)
class Census:
    servers: dict[str, LiveServer] = field(factory=dict)
    """By id. A group's member that Nova did not list is here too, as `UNKNOWN`."""
    groups: dict[str, LiveGroup] = field(factory=dict)
    gaps: tuple[str, ...] = ()
    """What could not be read."""

    @property
    def complete(self) -> bool:
        return not self.gaps and not self.unseen

    @property
    def unseen(self) -> list[LiveServer]:
        """The servers of which Nova does not say whether they run, or where."""
        return [
            each for each in self.servers.values() if each.status == UNKNOWN or (each.up and not each.host)
        ]

    def members(self, group: LiveGroup) -> list[LiveServer]:
        return [self.servers[member] for member in group.members]

    def __or__(self, other: "Census") -> "Census":
        return Census(
            servers=self.servers | other.servers,
            groups=self.groups | other.groups,
            gaps=self.gaps + other.gaps,
        )

    def with_grouped(self, ids: Set[str]) -> "Census":
        marked = {key: evolve(self.servers[key], grouped=True) for key in ids & self.servers.keys()}
        return evolve(self, servers=self.servers | marked)

    def of_stack(self, stack: str) -> "Census":
        """Keep one stack's servers, their groups, and whatever else is in those groups."""
        own = {server.id for server in self.servers.values() if server.stack == stack}
        groups = {key: group for key, group in self.groups.items() if own.intersection(group.members)}
        kept = own.union(*(group.members for group in groups.values()))
        servers = {key: server for key, server in self.servers.items() if key in kept}
        return Census(servers=servers, groups=groups, gaps=self.gaps)
