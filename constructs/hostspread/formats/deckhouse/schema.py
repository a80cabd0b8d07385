"""The fields of an `OpenStackClusterConfiguration`, each checked by itself."""

import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface, IPv4Network
from typing import Annotated, Any, Literal

from attrs import field

from hostspread.files import Check, Node, at_least, between, camel_case, strict_converter
from hostspread.formats.records import LocatedRecord, OpenRecord, Record

PLACEHOLDER = re.compile(r"<[^<>]+>|\{\{[^{}]*\}\}|\*?!CHANGE_\w+\*?")
MAX_NETWORKS = 32

_ACRONYMS = {"Cidr": "CIDR", "Dns": "DNS", "Dhcp": "DHCP", "Ip": "IP"}


def _spellings(name: str) -> list[str]:
    return [re.sub("|".join(_ACRONYMS), lambda word: _ACRONYMS[word[0]], camel_case(name))]


def _address(kind: Any, wanted: str, *, needs_prefix: bool = False) -> Any:
    def read(node: Node, _: Any) -> Any:
        with suppress(ValueError):
            if "/" in node.as_text() or not needs_prefix:
                return kind(node.as_text())
        raise node.error(f"{node.shown} is not {wanted}", "correct it; Deckhouse takes IPv4 only")

    return read


CONVERTER = strict_converter(_spellings)
CONVERTER.register_structure_hook(IPv4Address, _address(IPv4Address, "an address, such as 192.0.2.53"))
CONVERTER.register_structure_hook(IPv4Interface, _address(IPv4Interface, "a CIDR, such as 192.0.2.0/24"))
CONVERTER.register_structure_hook(
    IPv4Network, _address(IPv4Network, "a CIDR with no host bits set, such as 10.0.0.0/24", needs_prefix=True)
)


Name = Annotated[
    str,
    Check(lambda text: 0 < len(text) <= 255 and text.strip(), "a name of 1 to 255 characters"),
    Check(lambda text: not PLACEHOLDER.fullmatch(text), "a name in place of the placeholder"),
]
Label = Annotated[
    str,
    Check(
        re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?").fullmatch,
        "up to 63 lower-case letters, digits and inner hyphens",
    ),
]
Gigabytes = Annotated[int, between(1, 2**31 - 1)]
Networks = Annotated[
    tuple[Name, ...], Check(lambda names: len(names) <= MAX_NETWORKS, f"at most {MAX_NETWORKS} networks")
]
Distinct = Annotated[tuple[Name, ...], Check(lambda names: len(set(names)) == len(names), "no name twice")]
Zones = Annotated[Distinct, Check(len, "at least one zone")]
VolumeTypes = Annotated[Mapping[str, Name], Check(len, "a volume type for at least one zone")]


class InstanceClass(LocatedRecord):
    flavor_name: Name
    image_name: Name
    root_disk_size: Gigabytes | None = None
    additional_security_groups: Distinct = ()
    additional_tags: Mapping[str, str] = field(factory=dict)


class MasterClass(InstanceClass):
    etcd_disk_size_gb: Gigabytes = 10


class NodeClass(InstanceClass):
    main_network: Name | None = None
    """Required, but checked later, so that its absence does not hide a group's other faults."""
    additional_networks: Networks = ()
    networks_with_security_disabled: tuple[Name, ...] = ()
    floating_ip_pools: Networks = ()
    config_drive: bool = False


class ManuallyManaged(OpenRecord):
    id: Name


class ServerGroup(OpenRecord):
    policy: Literal["AntiAffinity", "ManuallyManaged"]
    manually_managed: ManuallyManaged | None = None


class Masters(LocatedRecord):
    replicas: Annotated[int, at_least(1)]
    instance_class: MasterClass
    volume_type_map: VolumeTypes
    server_group: ServerGroup | None = None


class Taint(OpenRecord):
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    key: str | None = None
    value: str | None = None


class NodeTemplate(Record):
    annotations: Mapping[str, Node] | None = None
    labels: Mapping[str, Node] | None = None
    taints: tuple[Taint, ...] = ()


class NodeGroup(LocatedRecord):
    name: Name
    replicas: Annotated[int, at_least(0)]
    instance_class: NodeClass
    zones: Zones | None = None
    volume_type_map: VolumeTypes | None = None
    node_template: NodeTemplate | None = None


class BastionClass(OpenRecord):
    flavor_name: Name
    image_name: Name | None = None
    root_disk_size: Gigabytes = 50
    additional_tags: Mapping[str, str] = field(factory=dict)


class Bastion(OpenRecord):
    instance_class: BastionClass
    zone: Name | None = None
    volume_type: Name | None = None


class OwnNetwork(LocatedRecord):
    external_network_name: Name
    internal_network_cidr: IPv4Network
    internal_network_security: bool = True


class Standard(OwnNetwork):
    internal_network_dns_servers: tuple[IPv4Address, ...]
    bastion: Bastion | None = None


class StandardWithNoRouter(OwnNetwork):
    external_network_dhcp: bool = True


PodNetworkMode = Literal["VXLAN", "DirectRouting", "DirectRoutingWithPortSecurityEnabled"]


class Simple(LocatedRecord):
    external_network_name: Name
    external_network_dhcp: bool = True
    pod_network_mode: PodNetworkMode = "VXLAN"


class SimpleWithInternalNetwork(LocatedRecord):
    internal_subnet_name: Name
    external_network_name: Name | None = None
    external_network_dhcp: bool = True
    master_with_external_floating_ip: bool = True
    pod_network_mode: PodNetworkMode = "DirectRoutingWithPortSecurityEnabled"


Layout = Standard | StandardWithNoRouter | Simple | SimpleWithInternalNetwork


class Configuration(LocatedRecord):
    api_version: Literal["deckhouse.io/v1", "deckhouse.io/v1alpha1"]
    kind: Literal["OpenStackClusterConfiguration"]
    layout: Literal["Standard", "StandardWithNoRouter", "Simple", "SimpleWithInternalNetwork"]
    standard: Standard | None = None
    standard_with_no_router: StandardWithNoRouter | None = None
    simple: Simple | None = None
    simple_with_internal_network: SimpleWithInternalNetwork | None = None
    provider: Node | None = field(default=None, repr=False)
    """Left unread here, so that no message can quote it."""
    ssh_public_key: str = field(repr=False)
    ssh_allow_list: tuple[IPv4Interface, ...] | None = None
    master_node_group: Masters
    node_groups: tuple[NodeGroup, ...] = ()
    tags: Mapping[str, str] = field(factory=dict)
    zones: Zones | None = None
