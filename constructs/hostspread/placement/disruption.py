"""What a plan does to running servers and their data. No text here holds a sensitive value."""

from typing import Literal

from attrs import evolve, field, frozen

from hostspread.placement.census import RUNNING, Census
from hostspread.placement.intent import Intent

Harm = Literal["deleted", "replaced", "rebuilt", "resized", "stopped", "cut off"]

NEW = "NEW"
"""The status of a server that the plan adds. It is no member until it exists."""
MISSING = "MISSING"
"""The status of a server that Terraform made and Nova does not have."""


@frozen(kw_only=True)
class Outage:
    harm: Harm
    cause: str
    """Completes "because …"."""
    source: str
    """The address whose change does it: the server's own, or that of its port, volume or attachment."""

    def __str__(self) -> str:
        return f"{self.harm}, because {self.cause}"


@frozen(kw_only=True)
class CloudChange:
    """Something that happened in the cloud, and that Terraform answers with an outage."""

    what: str
    fix: str
    certain: bool = True
    """Whether the plan shows that the code did not change as well."""


@frozen(kw_only=True)
class PlannedServer:
    address: str
    id: str = ""
    name: str = ""
    """For flags to match. It may be sensitive, so findings use the address."""
    region: str = ""
    status: str = "ACTIVE"
    stays_off: bool = False
    intents: tuple[Intent, ...] = ()
    """Before and after the change."""
    group: str | None = None
    """The server group that it is in, as a key of `Disruption.groups`."""
    next_group: str | None = None
    """The one that it will be in, if the plan shows that."""
    siblings: str | None = None
    """The address that it shares with other instances of one resource."""
    outages: tuple[Outage, ...] = ()
    root_disk: str | None = None
    """What is lost with its root disk, if that is wiped."""
    cloud_changes: tuple[CloudChange, ...] = ()

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.group, self.next_group))))

    @property
    def up(self) -> bool:
        return self.status in RUNNING

    @property
    def deleted(self) -> bool:
        return any(outage.harm == "deleted" for outage in self.outages)


@frozen(kw_only=True)
class PlannedGroup:
    name: str
    aliases: tuple[str, ...] = ()


@frozen(kw_only=True)
class LostVolume:
    address: str
    name: str = ""
    cause: str


@frozen(kw_only=True)
class StuckSubnet:
    address: str
    cause: str
    users: tuple[str, ...]


@frozen(kw_only=True)
class Disruption:
    servers: tuple[PlannedServer, ...] = ()
    groups: dict[str, PlannedGroup] = field(factory=dict)
    """By id, or by address if it is new."""
    lost_volumes: tuple[LostVolume, ...] = ()
    stuck_subnets: tuple[StuckSubnet, ...] = ()

    def seen_in(self, census: Census) -> "Disruption":
        """Take statuses and membership from the cloud, with group members that are managed elsewhere."""
        group_of = {member: group.id for group in census.groups.values() for member in group.members}

        def updated(server: PlannedServer) -> PlannedServer:
            live = census.servers.get(server.id)
            status = live.status if live else MISSING
            return evolve(server, status=status, group=group_of.get(server.id, server.group))

        own = [updated(server) if server.id else server for server in self.servers]
        ids = {server.id for server in own}
        regions = {group: server.region for server in own for group in server.groups}
        others = [
            PlannedServer(
                address=f"server {key}",
                id=key,
                region=regions[group],
                status=census.servers[key].status,
                group=group,
            )
            for key, group in group_of.items()
            if group in regions and key not in ids
        ]
        groups = dict(self.groups)
        for key in regions.keys() & census.groups.keys():
            known = groups.get(key, PlannedGroup(name=key))
            groups[key] = evolve(known, aliases=(*known.aliases, census.groups[key].name))
        return evolve(self, servers=(*own, *others), groups=groups)

    def as_part_of(self, whole: "Disruption") -> "Disruption":
        """A targeted plan does not show that the servers it leaves out are bound for a group as well."""
        keys = {alias: key for key, group in self.groups.items() for alias in group.aliases}
        bound_for = {s.address: keys.get(s.next_group, s.next_group) for s in whole.servers if s.next_group}
        servers = (evolve(s, next_group=s.next_group or bound_for.get(s.address)) for s in self.servers)
        return evolve(self, servers=tuple(servers))
