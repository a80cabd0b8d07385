"""The keys of an inventory file, which docs/inventory.md describes. A lab topology is a valid one."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal

from attrs import field, frozen

from hostspread.files import Check, Node, Problems, between
from hostspread.findings import suggest
from hostspread.model.group import Policy
from hostspread.model.inventory import BALANCER_KINDS, DEFAULT_VOLUME_TYPE, VERSION

Size = Annotated[int, between(0, 2**31 - 1)]
Positive = Annotated[int, between(1, 2**31 - 1)]
Ratio = Annotated[float, between(0, 1_000_000)]
Limit = Annotated[int, Check(lambda limit: limit >= -1, "0 or more, or -1 for no limit")]
Version = Annotated[
    int, Check(lambda version: 1 <= version <= VERSION, f"version 1 to {VERSION}, which this release reads")
]
Section = Literal[
    "hosts",
    "aggregates",
    "zones",
    "flavors",
    "images",
    "volume_zones",
    "volume_types",
    "networks",
    "server_groups",
    "servers",
    "quotas.nova",
    "quotas.neutron",
    "quotas.cinder",
    "quotas.octavia",
    "quotas.nova.instances",
    "quotas.nova.cores",
    "quotas.nova.ram",
    "quotas.nova.server_groups",
    "quotas.nova.server_group_members",
    "quotas.nova.key_pairs",
    "quotas.nova.metadata_items",
]
KINDS = {
    "existing": (
        *(
            "networks",
            "subnets",
            "ports",
            "routers",
            "security_groups",
            "volumes",
            "server_groups",
            "key_pairs",
        ),
        *BALANCER_KINDS,
    ),
    "holds": ("volumes", "security_groups", "ports"),
}
"""The kinds of resource that these sections may list."""


@frozen(kw_only=True)
class HostEntry:
    """Whatever is None comes from `host_defaults`, and failing that from Nova's defaults."""

    origin: Node
    zone: str | None = None
    enabled: bool | None = None
    vcpus: Size | None = None
    ram_mb: Size | None = None
    disk_gb: Size | None = None
    cpu_ratio: Ratio | None = None
    ram_ratio: Ratio | None = None
    disk_ratio: Ratio | None = None
    resources: Mapping[str, Size] | None = None
    ratios: Mapping[str, Ratio] | None = None
    reserved: Mapping[str, Size] | None = None
    used: Mapping[str, Size] | None = None
    min_unit: Mapping[str, Positive] | None = None
    max_unit: Mapping[str, Size] | None = None
    step_size: Mapping[str, Positive] | None = None
    traits: tuple[str, ...] | None = None
    shared_disk: bool | None = None
    architecture: str | None = None
    hypervisor_type: str | None = None


@frozen(kw_only=True)
class AggregateEntry:
    origin: Node
    hosts: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(factory=dict)


@frozen(kw_only=True)
class FlavorEntry:
    name: str | None = None
    id: str | None = None
    vcpus: Size
    ram_mb: Size
    disk_gb: Size
    ephemeral_gb: Size = 0
    swap_mb: Size = 0
    extra_specs: Mapping[str, str] = field(factory=dict)


@frozen(kw_only=True)
class ImageEntry:
    name: str | None = None
    id: str | None = None
    min_ram: Size = 0
    min_disk: Size = 0
    root_volume_gb: Size | None = None
    created_at: str | None = None
    others: Mapping[str, Node]
    """Its properties."""


@frozen(kw_only=True)
class NetworkEntry:
    name: str
    id: str | None = None
    external: bool = False
    shared: bool | None = None
    cidr: str | None = None


@frozen(kw_only=True)
class GroupEntry:
    name: str | None = None
    policy: Policy
    max_server_per_host: Positive = 1


@frozen(kw_only=True)
class ServerEntry:
    origin: Node
    name: str
    id: str | None = None
    host: str | None = None
    zone: str | None = None
    flavor: str | None = None
    vcpus: Size | None = None
    ram_mb: Size | None = None
    disk_gb: Size | None = None
    group: str | None = None
    stack: str | None = None
    status: str | None = None
    project: str | None = None


@frozen(kw_only=True)
class QuotaEntry:
    limit: Limit
    used: Size | None = None


@frozen(kw_only=True)
class InventoryFile:
    origin: Node
    version: Version = VERSION
    project: str | None = None
    unknown: tuple[Section, ...] = ()
    host_defaults: HostEntry | None = None
    hosts: Mapping[str, HostEntry] | None = None
    aggregates: Mapping[str, AggregateEntry] = field(factory=dict)
    zones: tuple[str, ...] | None = None
    flavors: Mapping[str, FlavorEntry] | None = None
    images: Mapping[str, ImageEntry] | None = None
    private: tuple[str, ...] = ()
    volume_zones: tuple[str, ...] | None = None
    volume_types: Node | None = None
    default_volume_type: str = DEFAULT_VOLUME_TYPE
    external_network: NetworkEntry | None = None
    networks: tuple[NetworkEntry, ...] | None = None
    server_groups: Mapping[str, GroupEntry] | None = None
    servers: tuple[ServerEntry, ...] | None = None
    existing: Mapping[str, tuple[str, ...]] = field(factory=dict)
    holds: Mapping[str, Mapping[str, Size]] = field(factory=dict)
    quotas: Mapping[str, Mapping[str, Node]] = field(factory=dict)
    config_is_assumed: bool = False
    extra_filters: tuple[str, ...] = ()
    config: Mapping[str, Mapping[str, Mapping[str, Node]]] = field(factory=dict)


def require(
    name: str | None, among: Collection[str] | None, what: str, node: Node, problems: Problems
) -> None:
    """Hold one entry's mention of another to the section that lists those, if there is one."""
    if name is not None and among is not None and name not in among:
        fix = suggest(name, among) if among else "list it, or leave it out here"
        problems.error(node, f"the inventory has no {what} {name!r}", fix)
