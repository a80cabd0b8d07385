"""Servers, groups and pools, whether they come from a configuration, a plan or a cloud."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from attrs import field, frozen

from hostspread.placement.intent import Intent

Policy = Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]

Action = Literal["create", "keep", "replace", "replace-creating-first", "delete"]
"""What an apply does with a resource. `keep` includes an update in place."""

USE_A_PLAN = "give check a plan from `terraform show -json`, or write the value out"


@frozen
class Unknown:
    """A value that cannot be known yet. `reason` completes "it is unknown, because …"."""

    reason: str
    fix: str = field(default=USE_A_PLAN, kw_only=True)

    def plain(self) -> "Unknown":
        """For a value that is made from this one, and so is no longer any resource's id."""
        return Unknown(self.reason, fix=self.fix)


@frozen(kw_only=True)
class Flavor:
    name: str
    id: str | None = None
    vcpus: int
    ram_mb: int
    disk_gb: int = 0
    ephemeral_gb: int = 0
    swap_mb: int = 0
    extra_specs: Mapping[str, str] = field(factory=dict, hash=False)


@frozen(kw_only=True)
class Image:
    name: str
    id: str | None = None
    min_ram: int = 0
    min_disk: int = 0
    properties: Mapping[str, str] = field(factory=dict, hash=False)


@frozen(kw_only=True)
class Lookup:
    """Something that must already exist in the cloud, by name or id."""

    name: str | None = None
    id: str | None = None
    seen: Flavor | Image | None = None
    """What a data source read of it while planning."""
    picks_one: bool = False
    """Whether several of that name will do. The provider otherwise stops at a name that is not unique."""

    def __str__(self) -> str:
        return self.name or self.id or ""


@frozen(kw_only=True)
class Group:
    """A server group. Its policy is None where only its id is known."""

    key: str
    """Its Terraform address, or else its id: names need not be unique."""
    name: str
    id: str | None = None
    policy: Policy | None = None
    max_per_host: int = 1
    members: frozenset[str] = field(default=frozenset(), eq=False)
    """The ids of the servers that were in it while planning."""

    @property
    def hard(self) -> bool:
        return self.policy in ("affinity", "anti-affinity")


@frozen(kw_only=True)
class Volume:
    address: str
    zone: str | Unknown | None = None
    """None leaves the choice to Cinder, which puts every such volume in its one default zone."""
    size_gb: int | Unknown | None = None
    type: str | Unknown | None = None
    image: Image | Lookup | Unknown | None = None
    made_by_nova: bool = False


@frozen(kw_only=True)
class Server:
    address: str
    """Its Terraform address, or its id where it was read from a cloud."""
    name: str | None = None
    id: str | None = None
    block: str | None = None
    """The address without its `count` or `for_each` keys."""
    action: Action = "create"
    zone: str | Unknown | None = None
    host: str | Unknown | None = None
    """The host that it asks for by name."""
    forced: bool = False
    """Whether it names the host as `zone:host`, which skips Nova's filters."""
    flavor: Flavor | Lookup | Unknown = Unknown("no flavor is given")
    resized: bool = False
    old_flavor: str | None = None
    """The name of the flavor that it has before the apply."""
    image: Image | Lookup | Unknown | None = None
    """On its local disk."""
    boot_volume: Volume | None = None
    data_volumes: tuple[Volume, ...] = ()
    boot_indexes: tuple[int, ...] = ()
    """Of its block devices. The provider sends 0 for one that sets none."""
    group: Group | Unknown | None = None
    stack: str | None = None
    """From its metadata. A server that is in no pool has this, and no intent."""
    intent: Intent | None = None
    metadata_items: int = 0
    hints: tuple[str, ...] = ()
    """The names of its scheduler hints, other than the group."""

    @property
    def volumes(self) -> tuple[Volume, ...]:
        return (self.boot_volume, *self.data_volumes) if self.boot_volume else self.data_volumes

    @property
    def boot_image(self) -> Image | Lookup | Unknown | None:
        return self.boot_volume.image if self.boot_volume else self.image

    @property
    def known_group(self) -> Group | None:
        return self.group if isinstance(self.group, Group) else None

    @property
    def known_zone(self) -> str | None:
        return self.zone if isinstance(self.zone, str) else None


@frozen(kw_only=True)
class Pool:
    """Servers that stand in for each other, and how many of them must be up."""

    name: str
    members: tuple[Server, ...]
    needed: int = 1


def pools(servers: Iterable[Server]) -> list[Pool]:
    """Gather servers by their intent, or else their server group, or else the block that declares them."""
    gathered: dict[tuple[str, str], list[Server]] = defaultdict(list)
    for server in servers:
        if server.intent:
            gathered[f"pool of {server.intent.stack}", server.intent.pool].append(server)
        elif group := server.known_group:
            gathered[f"group {group.key}", group.name].append(server)
        elif server.block and server.block != server.address:
            gathered["block", server.block].append(server)
    return [
        Pool(
            name=name,
            members=tuple(members),
            needed=max(each.intent.needed(len(members)) if each.intent else 1 for each in members),
        )
        for (_, name), members in gathered.items()
    ]


def by_group(servers: Iterable[Server]) -> dict[Group, list[Server]]:
    members: dict[Group, list[Server]] = defaultdict(list)
    for server in servers:
        if group := server.known_group:
            members[group].append(server)
    return dict(members)
