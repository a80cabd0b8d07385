"""A cloud as `check` sees it. None stands for a section that is unknown."""

from collections.abc import Mapping

from attrs import field, frozen

from hostspread.model.catalog import Flavor, Image
from hostspread.model.group import Group
from hostspread.model.server import Action, Server

VCPUS, RAM, DISK = "vcpus", "ram_mb", "disk_gb"
CLASSES = {"VCPU": VCPUS, "MEMORY_MB": RAM, "DISK_GB": DISK}
"""Placement's names for those three. Any other resource class goes by Placement's name."""

DEFAULT_FILTERS = (
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
)
WEIGHERS = ("ram", "cpu", "disk", "soft_affinity", "soft_anti_affinity")
BARE_METAL = "ironic"
"""The hypervisor type of a host that is itself the server."""
VERSION = 2
"""Of the inventory files that this release writes."""
ZONE_KEY = "availability_zone"
"""The metadata that makes an aggregate a zone."""
BALANCER_KINDS = "load_balancers", "listeners", "pools", "members", "health_monitors", "l7policies"
DEFAULT_VOLUME_TYPE = "__DEFAULT__"
"""Cinder's, unless the operator names another."""


@frozen(kw_only=True)
class Supply:
    """One resource class of one host, as Placement records it."""

    total: int
    reserved: int = 0
    ratio: float = 1.0
    used: int = 0
    min_unit: int = 1
    max_unit: int
    step_size: int = 1

    @property
    def free(self) -> int:
        return int((self.total - self.reserved) * self.ratio) - self.used

    def allows(self, amount: int) -> bool:
        return self.min_unit <= amount <= self.max_unit and amount % self.step_size == 0


@frozen(kw_only=True)
class Host:
    name: str
    zone: str | None = None
    enabled: bool = True
    supplies: Mapping[str, Supply]
    shared_disk: bool = False
    """Whether its disk comes from storage that it shares with other hosts, and whose room is not known."""
    traits: frozenset[str] = frozenset()
    capabilities: Mapping[str, str] = field(factory=dict)
    """`architecture` and `hypervisor_type`, where they are known."""
    metadata: Mapping[str, frozenset[str]] = field(factory=dict)
    """The union over its aggregates, which `with_aggregates` fills in."""

    def multiplier(self, weigher: str, settings: "Settings") -> float:
        """The lowest that its aggregates set, unless one of those is not a number."""
        try:
            return min(map(float, self.metadata.get(f"{weigher}_weight_multiplier", ())))
        except ValueError:
            return settings.multipliers.get(weigher, 1.0)


@frozen(kw_only=True)
class Settings:
    """What only Nova's configuration tells. The defaults are Nova's."""

    filters: tuple[str, ...] = DEFAULT_FILTERS
    weighers: tuple[str, ...] = WEIGHERS
    multipliers: Mapping[str, float] = field(factory=dict)
    isolated_aggregates: bool = False
    not_modelled: tuple[str, ...] = ()
    """The options that are set, and narrow the hosts in a way that the model does not follow."""
    cross_az_attach: bool = True
    resize_to_same_host: bool = False
    default_zone: str = "nova"
    schedule_zone: str | None = None


@frozen(kw_only=True)
class Aggregate:
    name: str
    address: str | None = None
    """Set on one that the workload manages."""
    hosts: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(factory=dict, hash=False)
    """Holds the zone, if any, as `availability_zone`."""
    action: Action = "keep"


@frozen(kw_only=True)
class Quota:
    limit: int
    """-1 is unlimited."""
    used: int = 0
    stated: bool = False
    """False where OpenStack's default stands in."""


DEFAULT_QUOTAS = {
    "nova.instances": Quota(limit=10),
    "nova.cores": Quota(limit=20),
    "nova.ram": Quota(limit=51200),
    "nova.server_groups": Quota(limit=10),
    "nova.server_group_members": Quota(limit=10),
    "nova.key_pairs": Quota(limit=100),
    "nova.metadata_items": Quota(limit=128),
    "neutron.network": Quota(limit=100),
    "neutron.subnet": Quota(limit=100),
    "neutron.port": Quota(limit=500),
    "neutron.router": Quota(limit=10),
    "neutron.floatingip": Quota(limit=50),
    "neutron.security_group": Quota(limit=10, used=1),  # every project has the group `default`
    "neutron.security_group_rule": Quota(limit=100, used=4),
    "cinder.volumes": Quota(limit=10),
    "cinder.gigabytes": Quota(limit=1000),
    "cinder.per_volume_gigabytes": Quota(limit=-1),
    **{
        f"octavia.{name}": Quota(limit=-1)
        for name in ("load_balancer", "listener", "pool", "member", "health_monitor", "l7policy", "l7rule")
    },
}
"""OpenStack's own, in a project that is new."""


@frozen(kw_only=True)
class VolumeType:
    name: str
    id: str | None = None
    multiattach: bool | None = None
    """None where its extra specs are not known."""

    @classmethod
    def of(cls, name: str, specs: Mapping[str, str]) -> "VolumeType":
        """From its extra specs, with its id among them."""
        multiattach = None if specs.keys() == {"id"} else specs.get("multiattach") == "<is> True"
        return cls(name=name, id=specs.get("id") or None, multiattach=multiattach)


@frozen(kw_only=True)
class Network:
    name: str
    id: str | None = None
    external: bool = False
    shared: bool | None = None


@frozen(kw_only=True)
class Inventory:
    hosts: tuple[Host, ...] | None = None
    aggregates: tuple[Aggregate, ...] = ()
    zones: tuple[str, ...] | None = None
    volume_zones: tuple[str, ...] | None = None
    flavors: tuple[Flavor, ...] | None = None
    images: tuple[Image, ...] | None = None
    volume_types: tuple[VolumeType, ...] | None = None
    private: frozenset[str] = frozenset()
    """The names and ids of flavors and images that only an administrator could use in this project."""
    default_volume_type: str = DEFAULT_VOLUME_TYPE
    networks: tuple[Network, ...] | None = None
    only_external_networks: bool = False
    groups: tuple[Group, ...] | None = None
    servers: tuple[Server, ...] | None = None
    existing: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """The names of the project's other resources, by kind."""
    holds: Mapping[str, Mapping[str, int]] = field(factory=dict)
    """By kind and name: the GiB of a volume, the rules of a security group, the floating IPs of a port."""
    quotas: Mapping[str, Quota] = field(factory=dict)
    """By names like `nova.cores`. One that is missing is unknown."""
    settings: Settings = Settings()
    config_is_assumed: bool = False
    """Whether the settings are only Nova's defaults, which nobody has confirmed."""
    project: str | None = None
