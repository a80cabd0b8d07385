"""Neutron's kinds, but for security groups."""

import re
from collections.abc import Iterator
from ipaddress import ip_interface
from typing import Annotated, ClassVar

from hostspread.files import Check
from hostspread.findings import Finding

from ..fields import (
    Block,
    FloatingAddress,
    NetworkId,
    PortId,
    RouterId,
    SecurityGroupId,
    Size,
    Spec,
    SubnetId,
    Tags,
    Text,
)

_CIDR = Check(re.compile(r"[0-9a-fA-F.:]+/[0-9]{1,3}").fullmatch, "a CIDR, such as 10.0.0.0/24")


class Network(Spec):
    TYPE = "networking_network_v2"
    OUTPUTS = "network_id=id name"
    ZERO_IS_UNSET = ("shared", "external", "mtu")

    description: str = ""
    admin_state_up: bool = True
    shared: bool = False
    external: bool = False
    mtu: Size = 0
    dns_domain: Annotated[str, Check(lambda name: name[-1:] in ("", "."), "a name that ends in a dot")] = ""
    port_security_enabled: bool | None = None
    tags: Tags = ()


class AllocationPool(Block):
    start: Text
    end: Text


class Subnet(Spec):
    TYPE = "networking_subnet_v2"
    OUTPUTS = "subnet_id=id name cidr gateway_ip network_id"
    RENAMED: ClassVar = {"allocation_pools": "allocation_pool"}
    ZERO_IS_UNSET = ("no_gateway",)

    network_id: NetworkId
    cidr: Annotated[str, _CIDR]
    ip_version: Annotated[int, Check(lambda version: version in (4, 6), "4 or 6")] = 4
    gateway_ip: str = ""
    no_gateway: bool = False
    enable_dhcp: bool = True
    dns_nameservers: tuple[str, ...] = ()
    allocation_pools: tuple[AllocationPool, ...] = ()
    description: str = ""
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        yield from self.one_of("gateway_ip", "no_gateway", required=False)
        try:
            network = ip_interface(self.cidr).network
        except ValueError:
            yield self.refusal("cidr", f"{self.cidr!r} is not a range of addresses", f"give {_CIDR.wanted}")
            return
        if network.version != self.ip_version:
            summary = f"this range is IPv{network.version}, but ipVersion is {self.ip_version}"
            yield self.warning("cidr", summary, f"set ipVersion: {network.version}")
        if str(network) != self.cidr:
            summary = f"Neutron stores this as {network}, so every plan will replace the subnet"
            yield self.warning("cidr", summary, f"write {network}", rule="will-drift")


class ExternalFixedIp(Block):
    subnet_id: str = ""
    ip_address: str = ""


class Router(Spec):
    TYPE = "networking_router_v2"
    OUTPUTS = "router_id=id name external_network_id external_gateway_ip=external_fixed_ip[0].ip_address"
    RENAMED: ClassVar = {"external_fixed_ips": "external_fixed_ip"}

    external_network_id: NetworkId | None = None
    admin_state_up: bool = True
    enable_snat: bool | None = None
    distributed: bool | None = None
    external_fixed_ips: tuple[ExternalFixedIp, ...] = ()
    description: str = ""
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        yield from self.needs("enable_snat", "external_network_id")
        yield from self.needs("external_fixed_ips", "external_network_id")


class RouterInterface(Spec):
    TYPE = "networking_router_interface_v2"
    OUTPUTS = "port_id router_id subnet_id"
    NAMED = False

    router_id: RouterId
    subnet_id: SubnetId


class FixedIp(Block):
    subnet_id: SubnetId | None = None
    ip_address: str = ""


class NetworkPort(Spec):
    TYPE = "networking_port_v2"
    OUTPUTS = "port_id=id mac_address all_fixed_ips all_security_group_ids"
    RENAMED: ClassVar = {"fixed_ips": "fixed_ip"}
    ZERO_IS_UNSET = ("no_security_groups",)

    network_id: NetworkId
    fixed_ips: tuple[FixedIp, ...] = ()
    security_group_ids: tuple[SecurityGroupId, ...] = ()
    no_security_groups: bool = False
    admin_state_up: bool = True
    mac_address: str = ""
    port_security_enabled: bool | None = None
    description: str = ""
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        return self.one_of("security_group_ids", "no_security_groups", required=False)


class FloatingIp(Spec):
    TYPE = "networking_floatingip_v2"
    OUTPUTS = "floating_ip_id=id address floating_network_id=pool port_id fixed_ip"
    NAMED = False
    RENAMED: ClassVar = {"floating_network_id": None}

    floating_network_id: NetworkId
    port_id: PortId | None = None
    fixed_ip: str = ""
    subnet_id: str = ""
    address: str = ""
    description: str = ""
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        return self.needs("fixed_ip", "port_id")


class FloatingIpAssociate(Spec):
    TYPE = "networking_floatingip_associate_v2"
    OUTPUTS = "id floating_ip port_id fixed_ip"
    NAMED = False

    floating_ip: FloatingAddress
    port_id: PortId
    fixed_ip: str = ""

    def findings(self) -> Iterator[Finding]:
        if "-" in (self.floating_ip.value or ""):
            summary = "the provider finds a floating IP only by its address, and this looks like an id"
            yield self.warning("floating_ip", summary, "give the address")
