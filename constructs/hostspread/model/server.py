"""A server, whether it was read from a configuration, a plan, a state, an inventory or a cloud."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from attrs import evolve, field, frozen

from hostspread.model.catalog import Flavor, Image, Lookup, Volume
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.outage import CloudChange, Outage
from hostspread.model.unknown import Unknown

Action = Literal["create", "keep", "replace", "replace-creating-first", "delete"]
"""What an apply does with a resource. `keep` includes an update in place."""

Guest = Literal["running", "paused", "stopped", "crashed", "suspended", "gone"]
HostState = Literal["up", "disabled", "silent", "fenced"]
"""A `silent` host may be dead, or only cut off. For a `fenced` one, the operator vouches that it is off."""

NEW = "NEW"
"""The status of a server that an apply adds. It is no member until it exists."""
MISSING = "MISSING"
"""The status of a server that Terraform made and Nova does not have."""
UNKNOWN = "UNKNOWN"
"""Nova's status for a server whose cell or host does not answer."""
HOST_DOWN = "HOST_DOWN"
"""The status of a server that Nova calls `ACTIVE`, on a host that is fenced."""

_LIVE = {"status", "task", "fault", "guest", "attached", "fixed_ips", "floating_ips"}
_LIVE |= {"host", "host_name", "host_state"}
_NO_FLAVOR = Unknown("no flavor is given")
_RUNNING = frozenset({"ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE"})


@frozen(kw_only=True)
class Server:
    """Each source fills in what it knows. From Terraform, the values are those after the apply."""

    address: str
    """Unique among the servers that were read together: its Terraform address, or else its id."""
    name: str = ""
    """A plan may mark it as sensitive, so findings about a plan use the address."""
    id: str = ""
    region: str = ""
    other_project: str | None = None
    """Its project, where that is not the one being read."""

    # Which servers it belongs with.
    stack: str | None = None
    """From its metadata. A server that is in no pool has this, and no intent."""
    intent: Intent | None = None
    group: Group | Unknown | None = None
    grouped: bool = False
    """Whether it is known to have been put in a group, which may be gone."""
    balancers: tuple[str, ...] = ()
    """The addresses of the load balancers' pools that send it traffic."""

    # How it runs now.
    status: str = "ACTIVE"
    """Nova's status, or one of ours where Nova has none or its `ACTIVE` would mislead."""
    task: str | None = None
    """What Nova is doing to it, such as `powering-off`."""
    fault: str | None = None
    guest: Guest | None = None
    """What the hypervisor last reported, which can differ from the status."""
    host_state: HostState | None = None
    """None where the credentials cannot see it."""
    attached: Mapping[str, bool] | None = field(default=None, hash=False)
    """The ids of the volumes that Nova lists, and whether each is deleted with the server."""
    missing_volumes: tuple[str, ...] = ()
    """The data volumes that it should have, and lacks."""
    zone: str | Unknown | None = None
    host: str | None = None
    """Its name in an inventory, or Nova's `hostId`. A server that is on no host has none."""
    host_name: str | None = None
    """Nova tells only administrators."""
    size: Mapping[str, int] = field(factory=dict, hash=False)
    """What it takes of its host, by resource class."""
    ephemeral_gb: int = 0
    """The size of its second local disk, which shelving and evacuation lose."""
    fixed_ips: tuple[str, ...] = ()
    floating_ips: tuple[str, ...] = ()

    # What it asks of the scheduler.
    flavor: Flavor | Lookup | Unknown = _NO_FLAVOR
    image: Image | Lookup | Unknown | None = None
    """On its local disk."""
    boot_volume: Volume | None = None
    data_volumes: tuple[Volume, ...] = ()
    boot_indexes: tuple[int, ...] = ()
    """Of its block devices. The provider sends 0 for one that sets none."""
    wanted_host: str | Unknown | None = None
    forced: bool = False
    """Whether it names that host as `zone:host`, which skips Nova's filters."""
    hints: tuple[str, ...] = ()
    """The names of its scheduler hints, other than the group."""
    metadata_items: int = 0

    # What an apply does to it.
    action: Action = "keep"
    before: "Server | None" = None
    """Its name, flavor, pool and group before the apply."""
    resized: bool = False
    stays_off: bool = False
    outages: tuple[Outage, ...] = ()
    root_disk: str | None = None
    """What is lost with its root disk, if that is wiped."""
    cloud_changes: tuple[CloudChange, ...] = ()

    @property
    def up(self) -> bool:
        """Whether it serves, as far as the cloud shows. A failed operation can leave a guest running."""
        if self.host_is_down or self.missing_volumes:
            return False
        if self.status == "ERROR":
            return self.guest == "running"
        return self.status in _RUNNING and self.guest in ("running", None)

    @property
    def reliable(self) -> bool:
        """Whether it can be counted on while another member is taken down."""
        return self.up and self.status != "ERROR"

    @property
    def host_is_down(self) -> bool:
        return self.host_state in ("silent", "fenced")

    @property
    def condition(self) -> str:
        """Its status, and whatever makes that misleading."""
        if self.host_is_down:
            return self.status if self.status == HOST_DOWN else f"{self.status}, host down"
        expected = "running" if self.status in _RUNNING else None
        if (expected and self.guest not in (expected, None)) or (self.status == "ERROR" and self.up):
            return f"{self.status}, guest {self.guest}"
        return f"{self.status}, volume missing" if self.missing_volumes else self.status

    @property
    def now(self) -> "Server":
        return self.before or self

    @property
    def names(self) -> tuple[str, ...]:
        """All that a flag may call it."""
        return tuple(filter(None, (self.address, self.name, self.now.name, self.id)))

    @property
    def deleted(self) -> bool:
        return self.action == "delete"

    @property
    def failed_to_boot(self) -> bool:
        return self.status == "ERROR" and not self.host

    @property
    def host_label(self) -> str:
        return self.host_name or (self.host or "")[:8]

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
    def known_group(self) -> Group | None:
        return self.group if isinstance(self.group, Group) else None

    @property
    def group_key(self) -> str | None:
        return self.group.key if isinstance(self.group, Group) else None

    @property
    def known_zone(self) -> str | None:
        return self.zone if isinstance(self.zone, str) else None

    def applied(self) -> "Server":
        """As it is once its change has gone well."""
        well = evolve(self, task=None, guest=None, host_state=None, missing_volumes=())
        return evolve(well, before=None, outages=(), status="SHUTOFF" if self.stays_off else "ACTIVE")

    def seen_as(self, live: "Server") -> "Server":
        """With how it runs now, from Nova's record of it."""
        return evolve(self, **{name: getattr(live, name) for name in _LIVE})

    def expecting(self, volume_ids: Iterable[str]) -> "Server":
        """Note which of the volumes that it should have are not attached, if Nova has said."""
        if self.attached is None:
            return self
        return evolve(self, missing_volumes=tuple(each for each in volume_ids if each not in self.attached))


def by_group(servers: Iterable[Server]) -> dict[Group, list[Server]]:
    members: dict[Group, list[Server]] = defaultdict(list)
    for server in servers:
        if group := server.known_group:
            members[group].append(server)
    return dict(members)
