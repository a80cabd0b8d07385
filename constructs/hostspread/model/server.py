"""A server, whether it was read from a configuration, a plan, a state, an inventory or a cloud."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from attrs import evolve, frozen

from hostspread.model.catalog import Flavor, Image, Lookup, Volume
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.live_server import LiveServer
from hostspread.model.outage import CloudChange, Outage
from hostspread.model.unknown import Unknown

Action = Literal["create", "keep", "replace", "replace-creating-first", "delete"]
"""What an apply does with a resource. `keep` includes an update in place."""

_NO_FLAVOR = Unknown("no flavor is given")


@frozen(kw_only=True)
class ServerSpec:
    """What is asked for. From Terraform, the values are those after the apply."""

    flavor: Flavor | Lookup | Unknown = _NO_FLAVOR
    image: Image | Lookup | Unknown | None = None
    """On its local disk."""
    boot_volume: Volume | None = None
    data_volumes: tuple[Volume, ...] = ()
    boot_indexes: tuple[int, ...] = ()
    """Of its block devices. The provider sends 0 for one that sets none."""
    attachments: tuple[str, ...] = ()
    """The ids of the volumes that a state attaches to it."""
    zone: str | Unknown | None = None
    wanted_host: str | Unknown | None = None
    forced: bool = False
    """Whether it names that host as `zone:host`, which skips Nova's filters."""
    hints: tuple[str, ...] = ()
    """The names of its scheduler hints, other than the group."""
    metadata_items: int = 0
    stays_off: bool = False

    @property
    def volumes(self) -> tuple[Volume, ...]:
        return (self.boot_volume, *self.data_volumes) if self.boot_volume else self.data_volumes

    @property
    def boot_image(self) -> Image | Lookup | Unknown | None:
        return self.boot_volume.image if self.boot_volume else self.image

    @property
    def flavor_name(self) -> str | None:
        return None if isinstance(self.flavor, Unknown) else self.flavor.name

    @property
    def known_zone(self) -> str | None:
        return self.zone if isinstance(self.zone, str) else None


@frozen(kw_only=True)
class ServerChange:
    """What an apply does to a server."""

    action: Action = "keep"
    before: "Server | None" = None
    """Its name, flavor, pool and group before the apply."""
    resized: bool = False
    outages: tuple[Outage, ...] = ()
    root_disk: str | None = None
    """What is lost with its root disk, if that is wiped."""
    cloud_changes: tuple[CloudChange, ...] = ()

    @property
    def deleted(self) -> bool:
        return self.action == "delete"


_NOTHING_ASKED, _NOT_SEEN, _NO_CHANGE = ServerSpec(), LiveServer(), ServerChange()


@frozen(kw_only=True)
class Server:
    """Which server it is, and which others it belongs with. Each source fills in the parts that it knows."""

    address: str
    """Unique among the servers that were read together: its Terraform address, or else its id."""
    name: str = ""
    """A plan may mark it as sensitive, so findings about a plan use the address."""
    id: str = ""
    region: str = ""
    other_project: str | None = None
    """Its project, where that is not the one being read."""

    stack: str | None = None
    """From its metadata. A server that is in no pool has this, and no intent."""
    intent: Intent | None = None
    group: Group | Unknown | None = None
    grouped: bool = False
    """Whether it is known to have been put in a group, which may be gone."""
    old_key: bool = False
    """Whether its metadata says that its key pair has had a new key since it was created."""
    balancers: tuple[str, ...] = ()
    """The load balancers' pools that it is in: by address in a plan, and by name in a cloud."""

    spec: ServerSpec = _NOTHING_ASKED
    live: LiveServer = _NOT_SEEN
    change: ServerChange = _NO_CHANGE

    @property
    def key(self) -> str:
        """Its id. A member that is known only from the port that it left has none."""
        return self.id or self.address

    @property
    def now(self) -> "Server":
        return self.change.before or self

    @property
    def names(self) -> tuple[str, ...]:
        """The address, names and id that a flag may use."""
        return tuple(filter(None, (self.address, self.name, self.now.name, self.id)))

    @property
    def known_group(self) -> Group | None:
        return self.group if isinstance(self.group, Group) else None

    @property
    def group_key(self) -> str | None:
        return self.group.key if isinstance(self.group, Group) else None

    def applied(self) -> "Server":
        """As it is imagined to be once its change has gone well."""
        status = "SHUTOFF" if self.spec.stays_off else "ACTIVE"
        live = LiveServer(status=status, zone=self.live.zone, host=self.live.host)
        return evolve(self, live=live, change=evolve(self.change, before=None, outages=()))

    def seen_as(self, live: LiveServer) -> "Server":
        """With Nova's word on how it runs. It still lacks the volumes and addresses that Nova does."""
        seen = evolve(self, live=live).expecting(self.live.missing_volumes)
        return seen.expecting_addresses(self.live.missing_addresses)

    def expecting_addresses(self, addresses: Iterable[str]) -> "Server":
        """Only for a server that runs does Nova's list tell that a port is detached."""
        known = self.live.status == "ACTIVE" and self.live.attached is not None
        missing = dict.fromkeys(each for each in addresses if known and each not in self.live.fixed_ips)
        return evolve(self, live=evolve(self.live, missing_addresses=tuple(missing)))

    def expecting(self, volume_ids: Iterable[str]) -> "Server":
        """Note which of the volumes that it should have are not attached, if Nova has said."""
        if (attached := self.live.attached) is None:
            return self
        missing = tuple(each for each in volume_ids if each not in attached)
        return evolve(self, live=evolve(self.live, missing_volumes=missing))


def by_group(servers: Iterable[Server]) -> dict[Group, list[Server]]:
    members: dict[Group, list[Server]] = defaultdict(list)
    for server in servers:
        if group := server.known_group:
            members[group].append(server)
    return dict(members)
